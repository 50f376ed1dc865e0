/* Few crossings, by the barycentre method: sweep down and up, sorting each layer by where its vertices' neighbours are
 * in the layer before, and keep the best order seen. While crossings remain, ports may change places too, then
 * the side branches are parted by the main path, and last a small graph starts afresh from shuffled orders. */
#include "canvas/layers.h"

#include <stdlib.h>

enum { FIRST_SWEEPS = 2, SWEEPS = 6, MAX_SHUFFLES = 40, SHUFFLED_VERTICES = 2000 };

struct link_ends {
    double upper, lower;
};

struct ordering {
    struct layers *layers;
    struct vertex **moving;
    struct link_ends *ends;
    int *best; /* the places of each vertex and its ports */
    size_t fewest;
    double side_weight; /* more than any place, while vertices must stay on their usual sides; else 0 */
};

static struct box_port *ports_of(const struct vertex *vertex, enum link_side side, size_t *count)
{
    const struct drawn_box *box = vertex->box;
    *count = !box ? 0 : side == ABOVE ? box->input_count : box->output_count;
    return !box ? NULL : side == ABOVE ? box->inputs : box->outputs;
}

/* A place in a layer, with a fraction that tells one port of a box from another. */
static double end_place(const struct link *link, enum link_side side)
{
    size_t count;
    const struct box_port *port = link->ports[side];
    ports_of(link->vertices[side], !side, &count);
    return link->vertices[side]->place + (port && !port->bus ? (port->place + 0.5) / (double)count : 0.5);
}

static int compare_keys(const void *left_address, const void *right_address)
{
    const struct vertex *left = *(struct vertex *const *)left_address;
    const struct vertex *right = *(struct vertex *const *)right_address;
    if (left->part != right->part)
        return left->part < right->part ? -1 : 1;
    return left->key < right->key ? -1 : left->key > right->key ? 1 : left->place - right->place;
}

/* What feeds the main path belongs on its left, and what it feeds on its right. */
static int usual_side(const struct vertex *vertex)
{
    return vertex->is_main ? 0 : vertex->is_fed ? 1 : -1;
}

/* Nodes with no neighbour on that side keep their places. */
static void sort_layer(const struct ordering *ordering, struct layer *layer, enum link_side side)
{
    struct vertex **moving = ordering->moving;
    size_t count = 0;
    for (int i = 0; i < layer->count; i++) {
        struct vertex *vertex = layer->vertices[i];
        double sum = 0;
        int neighbours = 0;
        for (const struct link *link = vertex->links[side]; link; link = link->next[side], neighbours++)
            sum += end_place(link, side);
        if (neighbours) {
            vertex->key = sum / neighbours + ordering->side_weight * usual_side(vertex);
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

/* How many crossings it would save to exchange two neighbours, if ports may follow. */
static int exchange_gain(const struct vertex *left, const struct vertex *right)
{
    int gain = 0;
    for (enum link_side side = ABOVE; side <= BELOW; side++)
        for (const struct link *one = left->links[side]; one; one = one->next[side])
            for (const struct link *other = right->links[side]; other; other = other->next[side]) {
                int apart = one->vertices[side]->place - other->vertices[side]->place;
                gain += (apart > 0) - (apart < 0);
            }
    return gain;
}

static void exchange_neighbours(struct layer *layer)
{
    for (int i = 1; i < layer->count; i++)
        for (int at = i; at > 0 && exchange_gain(layer->vertices[at - 1], layer->vertices[at]) > 0; at--) {
            struct vertex *left = layer->vertices[at - 1], *right = layer->vertices[at];
            layer->vertices[left->place = at] = left;
            layer->vertices[right->place = at - 1] = right;
        }
}

/* Each port goes toward the far end of a link that it has. One with none stays beside the port before it. */
static void sort_ports(const struct vertex *vertex, enum link_side side)
{
    size_t count;
    struct box_port *ports = ports_of(vertex, side, &count);
    if (count < 2 || vertex->box->has_fixed_ports)
        return;
    WEIR_EACH (port, ports, count) {
        port->key = -1;
        vertex->box->row[port->place] = port;
    }
    for (const struct link *link = vertex->links[side]; link; link = link->next[side])
        link->ports[!side]->key = end_place(link, side);
    for (size_t i = 1; i < count; i++)
        if (vertex->box->row[i]->key < 0)
            vertex->box->row[i]->key = vertex->box->row[i - 1]->key;
    box_sort_ports(vertex->box, ports, count);
}

/* Takes the links by their lower ends, and insertion-sorts their upper ends: each step of that is one crossing. */
static size_t count_crossings(const struct layer *lower, struct link_ends *ends)
{
    size_t count = 0;
    size_t crossings = 0;
    for (int i = 0; i < lower->count; i++)
        for (const struct link *link = lower->vertices[i]->links[ABOVE]; link; link = link->next[ABOVE]) {
            struct link_ends end = {end_place(link, ABOVE), end_place(link, BELOW)};
            size_t at = count++;
            for (; at > 0 && (ends[at - 1].lower > end.lower ||
                              (ends[at - 1].lower == end.lower && ends[at - 1].upper > end.upper));
                 at--)
                ends[at] = ends[at - 1];
            ends[at] = end;
        }
    for (size_t i = 1; i < count; i++) {
        struct link_ends end = ends[i];
        size_t at = i;
        for (; at > 0 && ends[at - 1].upper > end.upper; at--, crossings++)
            ends[at] = ends[at - 1];
        ends[at] = end;
    }
    return crossings;
}

static size_t count_all_crossings(struct layers *layers, struct link_ends *ends)
{
    size_t total = 0;
    for (int i = 0; i + 1 < layers->count; i++) {
        layers->layers[i].crossings = count_crossings(&layers->layers[i + 1], ends);
        total += layers->layers[i].crossings;
    }
    return total;
}

/* Stores the places in `best`, or takes them from there. */
static void copy_places(struct ordering *ordering, bool restores)
{
    int *kept = ordering->best;
    WEIR_EACH (vertex, ordering->layers->vertices, ordering->layers->vertex_count) {
        vertex->place = *kept = restores ? *kept : vertex->place;
        kept++;
        ordering->layers->layers[vertex->layer].vertices[vertex->place] = vertex;
        for (enum link_side side = ABOVE; side <= BELOW; side++) {
            size_t count;
            struct box_port *ports = ports_of(vertex, side, &count);
            for (size_t i = 0; i < count; i++, kept++)
                ports[i].place = *kept = restores ? *kept : ports[i].place;
        }
    }
}

static void keep_if_best(struct ordering *ordering)
{
    size_t crossings = count_all_crossings(ordering->layers, ordering->ends);
    if (crossings < ordering->fewest) {
        ordering->fewest = crossings;
        copy_places(ordering, false);
    }
}

static void sweep(struct ordering *ordering, int sweeps, bool moves_ports)
{
    struct layers *layers = ordering->layers;
    for (int done = 0; done < sweeps && ordering->fewest; done++) {
        enum link_side side = done % 2 ? BELOW : ABOVE;
        for (int i = 0; i < layers->count; i++) {
            struct layer *layer = &layers->layers[side == ABOVE ? i : layers->count - 1 - i];
            sort_layer(ordering, layer, side);
            if (moves_ports && done > 1)
                exchange_neighbours(layer);
        }
        for (size_t i = 0; moves_ports && i < layers->vertex_count; i++) {
            sort_ports(&layers->vertices[i], ABOVE);
            sort_ports(&layers->vertices[i], BELOW);
        }
        keep_if_best(ordering);
    }
}

/* Starts afresh. Without a seed, each vertex goes to its usual side. */
static void restart(struct layers *layers, unsigned *seed)
{
    WEIR_EACH (layer, layers->layers, (size_t)layers->count) {
        for (int i = 0; i < layer->count; i++) {
            struct vertex *vertex = layer->vertices[i];
            vertex->key = seed ? rand_r(seed) : usual_side(vertex);
        }
        if (layer->count)
            qsort(layer->vertices, (size_t)layer->count, sizeof(struct vertex *), compare_keys);
        for (int i = 0; i < layer->count; i++)
            layer->vertices[i]->place = i;
        for (int i = 0; i < layer->count; i++)
            sort_ports(layer->vertices[i], ABOVE);
    }
    WEIR_EACH (vertex, layers->vertices, layers->vertex_count)
        sort_ports(vertex, BELOW);
}

bool layers_order(struct layers *layers)
{
    size_t places = 0;
    WEIR_EACH (vertex, layers->vertices, layers->vertex_count)
        places += 1 + (vertex->box ? vertex->box->input_count + vertex->box->output_count : 0);
    struct ordering ordering = {layers,
                                WEIR_ARENA_NEW(&layers->arena, struct vertex *, layers->vertex_count),
                                WEIR_ARENA_NEW(&layers->arena, struct link_ends, layers->link_count),
                                WEIR_ARENA_NEW(&layers->arena, int, places),
                                SIZE_MAX,
                                0};
    if (layers->arena.exhausted)
        return false;
    keep_if_best(&ordering);
    sweep(&ordering, FIRST_SWEEPS, false);
    sweep(&ordering, FIRST_SWEEPS, true);
    if (ordering.fewest) {
        restart(layers, NULL);
        ordering.side_weight = (double)layers->vertex_count;
        sweep(&ordering, FIRST_SWEEPS, false);
        ordering.side_weight = 0;
        sweep(&ordering, SWEEPS, true);
    }
    /* The seed is fixed, so that one graph has one picture. */
    unsigned seed = 1;
    for (size_t i = 1; ordering.fewest && i <= MAX_SHUFFLES && i * layers->vertex_count <= SHUFFLED_VERTICES; i++) {
        restart(layers, &seed);
        sweep(&ordering, SWEEPS, true);
    }
    copy_places(&ordering, true);
    count_all_crossings(layers, ordering.ends);
    return true;
}
