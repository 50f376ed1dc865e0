/* Few crossings, by the barycentre method: sweep down and up, sorting each layer by where its vertices' neighbours are
 * in the layer before, and keep the best order seen. */
#include "canvas/layers.h"

#include <stdlib.h>

#define SWEEPS 8

/* A place in a layer, with a fraction that tells one port of a box from another. */
static double end_place(const struct link *link, enum link_side side)
{
    const struct vertex *vertex = link->vertices[side];
    return vertex->place + (vertex->box ? (double)link->offsets[side] / vertex->box->area.width : 0.5);
}

static int compare_keys(const void *left_address, const void *right_address)
{
    const struct vertex *left = *(struct vertex *const *)left_address;
    const struct vertex *right = *(struct vertex *const *)right_address;
    return left->key < right->key ? -1 : left->key > right->key ? 1 : left->place - right->place;
}

/* Nodes with no neighbour on that side keep their places. */
static void sort_layer(struct layer *layer, enum link_side side, struct vertex **moving)
{
    size_t count = 0;
    for (int i = 0; i < layer->count; i++) {
        struct vertex *vertex = layer->vertices[i];
        double sum = 0;
        int neighbours = 0;
        for (const struct link *link = vertex->links[side]; link; link = link->next[side], neighbours++)
            sum += end_place(link, side);
        if (neighbours) {
            vertex->key = sum / neighbours;
            moving[count++] = vertex;
        }
    }
    qsort(moving, count, sizeof(struct vertex *), compare_keys);
    for (int i = 0; i < layer->count; i++) {
        if (layer->vertices[i]->links[side])
            layer->vertices[i] = *moving++;
        layer->vertices[i]->place = i;
    }
}

/* Takes the links by their lower ends, and insertion-sorts their upper ends: each step of that is one crossing. */
static size_t count_crossings(const struct layer *lower, double *ends)
{
    size_t count = 0;
    size_t crossings = 0;
    for (int i = 0; i < lower->count; i++)
        for (const struct link *link = lower->vertices[i]->links[ABOVE]; link; link = link->next[ABOVE]) {
            double end = end_place(link, ABOVE);
            size_t at = count++;
            for (; at > 0 && ends[at - 1] > end; at--, crossings++)
                ends[at] = ends[at - 1];
            ends[at] = end;
        }
    return crossings;
}

static size_t count_all_crossings(struct layers *layers, double *ends)
{
    size_t total = 0;
    for (int i = 0; i + 1 < layers->count; i++) {
        layers->layers[i].crossings = count_crossings(&layers->layers[i + 1], ends);
        total += layers->layers[i].crossings;
    }
    return total;
}

bool layers_order(struct layers *layers)
{
    struct vertex **moving = WEIR_ARENA_NEW(&layers->arena, struct vertex *, layers->vertex_count);
    int *best_places = WEIR_ARENA_NEW(&layers->arena, int, layers->vertex_count);
    double *ends = WEIR_ARENA_NEW(&layers->arena, double, layers->link_count);
    if (!moving || !best_places || !ends)
        return false;

    size_t fewest = SIZE_MAX;
    for (int sweep = 0;; sweep++) {
        size_t crossings = count_all_crossings(layers, ends);
        for (size_t i = 0; crossings < fewest && i < layers->vertex_count; i++)
            best_places[i] = layers->vertices[i].place;
        fewest = crossings < fewest ? crossings : fewest;
        if (!fewest || sweep == SWEEPS)
            break;
        bool downward = sweep % 2 == 0;
        for (int i = 0; i < layers->count; i++)
            sort_layer(&layers->layers[downward ? i : layers->count - 1 - i], downward ? ABOVE : BELOW, moving);
    }
    for (size_t i = 0; i < layers->vertex_count; i++) {
        struct vertex *vertex = &layers->vertices[i];
        vertex->place = best_places[i];
        layers->layers[vertex->layer].vertices[vertex->place] = vertex;
    }
    count_all_crossings(layers, ends);
    return true;
}
