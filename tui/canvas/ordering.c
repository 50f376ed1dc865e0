/* Few crossings, by the barycentre method: sweep down and up, sorting each layer by where its nodes' neighbours are
 * in the layer before, and keep the best order seen. */
#include "canvas/layers.h"

#include <stdlib.h>

#define SWEEPS 8

/* A place in a layer, with a fraction that tells one port of a box from another. */
static double end_place(const struct link *link, enum side side)
{
    const struct node *node = link->nodes[side];
    return node->place + (node->box ? (double)link->offsets[side] / node->box->area.width : 0.5);
}

static int compare_keys(const void *left_address, const void *right_address)
{
    const struct node *left = *(struct node *const *)left_address;
    const struct node *right = *(struct node *const *)right_address;
    return left->key < right->key ? -1 : left->key > right->key ? 1 : left->place - right->place;
}

/* Nodes with no neighbour on that side keep their places. */
static void sort_layer(struct layer *layer, enum side side, struct node **moving)
{
    size_t count = 0;
    for (int i = 0; i < layer->count; i++) {
        struct node *node = layer->nodes[i];
        double sum = 0;
        int neighbours = 0;
        for (const struct link *link = node->links[side]; link; link = link->next[side], neighbours++)
            sum += end_place(link, side);
        if (neighbours) {
            node->key = sum / neighbours;
            moving[count++] = node;
        }
    }
    qsort(moving, count, sizeof(struct node *), compare_keys);
    for (int i = 0; i < layer->count; i++) {
        if (layer->nodes[i]->links[side])
            layer->nodes[i] = *moving++;
        layer->nodes[i]->place = i;
    }
}

/* Takes the links by their lower ends, and insertion-sorts their upper ends: each step of that is one crossing. */
static size_t count_crossings(const struct layer *lower, double *ends)
{
    size_t count = 0;
    size_t crossings = 0;
    for (int i = 0; i < lower->count; i++)
        for (const struct link *link = lower->nodes[i]->links[ABOVE]; link; link = link->next[ABOVE]) {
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
    struct node **moving = WEIR_ARENA_NEW(&layers->arena, struct node *, layers->node_count);
    int *best_places = WEIR_ARENA_NEW(&layers->arena, int, layers->node_count);
    double *ends = WEIR_ARENA_NEW(&layers->arena, double, layers->link_count);
    if (!moving || !best_places || !ends)
        return false;

    size_t fewest = SIZE_MAX;
    for (int sweep = 0;; sweep++) {
        size_t crossings = count_all_crossings(layers, ends);
        for (size_t i = 0; crossings < fewest && i < layers->node_count; i++)
            best_places[i] = layers->nodes[i].place;
        fewest = crossings < fewest ? crossings : fewest;
        if (!fewest || sweep == SWEEPS)
            break;
        bool downward = sweep % 2 == 0;
        for (int i = 0; i < layers->count; i++)
            sort_layer(&layers->layers[downward ? i : layers->count - 1 - i], downward ? ABOVE : BELOW, moving);
    }
    for (size_t i = 0; i < layers->node_count; i++) {
        struct node *node = &layers->nodes[i];
        node->place = best_places[i];
        layers->layers[node->layer].nodes[node->place] = node;
    }
    count_all_crossings(layers, ends);
    return true;
}
