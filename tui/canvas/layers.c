#include "canvas/layers.h"

#include <limits.h>

#define MAX_PASSAGES 50000

/* Each box goes below those that lead into it. Then it sinks to just above the highest that it leads to, so that a
 * side input stands by the box that takes it rather than at the top. */
static bool assign_layers(struct weir_arena *arena, const struct diagram *diagram, const size_t *upstream_first,
                          int *layer_of)
{
    int *lowest = WEIR_ARENA_NEW(arena, int, diagram->box_count);
    if (!lowest)
        return false;
    for (size_t i = 0; i < diagram->box_count; i++) {
        size_t box = upstream_first[i];
        lowest[box] = INT_MAX;
        WEIR_EACH (input, diagram->boxes[box].inputs, diagram->boxes[box].input_count)
            if (input->wire)
                layer_of[box] = larger(layer_of[box], layer_of[input->wire->from] + 1);
    }
    for (size_t i = diagram->box_count; i-- > 0;) {
        size_t box = upstream_first[i];
        if (lowest[box] != INT_MAX)
            layer_of[box] = lowest[box];
        WEIR_EACH (input, diagram->boxes[box].inputs, diagram->boxes[box].input_count)
            if (input->wire)
                lowest[input->wire->from] = smaller(lowest[input->wire->from], layer_of[box] - 1);
    }
    return true;
}

/* The passages of one net, and the links into them. */
struct trunk {
    int length;
    struct link *links;
};

static void join(struct link *link, const struct trunk *trunk, int passages, struct vertex *source,
                 const struct box_port *output, struct vertex *target)
{
    link->before = passages ? &trunk->links[passages - 1] : NULL;
    link->vertices[ABOVE] = passages ? link->before->vertices[BELOW] : source;
    link->offsets[ABOVE] = passages ? 0 : output->x;
    link->vertices[BELOW] = target;
    link->net = output->net;
    link->next[BELOW] = link->vertices[ABOVE]->links[BELOW];
    link->vertices[ABOVE]->links[BELOW] = link;
    link->next[ABOVE] = target->links[ABOVE];
    target->links[ABOVE] = link;
}

/* Works from the last wire to the first, so that each vertex lists the links above it from left to right. */
static void link_wires(struct layers *layers, const struct diagram *diagram, struct trunk *trunks)
{
    for (size_t i = diagram->wire_count; i-- > 0;) {
        const struct drawn_wire *wire = &diagram->wires[i];
        struct trunk *trunk = &trunks[wire->output->net];
        struct vertex *source = &layers->vertices[wire->from];
        struct vertex *target = &layers->vertices[wire->to];
        if (!trunk->links) {
            trunk->links = &layers->links[layers->link_count];
            for (int j = 0; j < trunk->length; j++) {
                struct vertex *passage = &layers->vertices[layers->vertex_count++];
                passage->layer = source->layer + 1 + j;
                join(&layers->links[layers->link_count++], trunk, j, source, wire->output, passage);
            }
        }
        join(&layers->links[i], trunk, target->layer - source->layer - 1, source, wire->output, target);
        layers->links[i].offsets[BELOW] = wire->input->x;
    }
}

static void list_vertex(struct layers *layers, struct vertex *vertex)
{
    if (vertex->is_listed)
        return;
    vertex->is_listed = true;
    for (const struct link *link = vertex->links[ABOVE]; link; link = link->next[ABOVE])
        list_vertex(layers, link->vertices[ABOVE]);
    struct layer *layer = &layers->layers[vertex->layer];
    vertex->place = layer->count;
    if (WEIR_ARENA_EXTEND(&layers->arena, layer->vertices, (size_t)layer->count))
        layer->vertices[layer->count++] = vertex;
}

/* The first box in the graph of those that are joined to `box` by any wires. */
static size_t first_of_part(size_t *earlier, size_t box)
{
    while (earlier[box] != box)
        box = earlier[box] = earlier[earlier[box]];
    return box;
}

/* Walking up from each end of the graph gives a first order in which a tree has no crossings. Parts that are not
 * joined go in the order of their first boxes, so that adding to one does not move it past another. */
static bool list_vertices(struct layers *layers, const struct diagram *diagram)
{
    size_t *earlier = WEIR_ARENA_NEW(&layers->arena, size_t, diagram->box_count);
    if (!earlier)
        return false;
    for (size_t i = 0; i < diagram->box_count; i++)
        earlier[i] = i;
    for (size_t i = 0; i < diagram->wire_count; i++) {
        size_t from = first_of_part(earlier, diagram->wires[i].from);
        size_t to = first_of_part(earlier, diagram->wires[i].to);
        earlier[from > to ? from : to] = from > to ? to : from;
    }
    for (size_t part = 0; part < diagram->box_count; part++)
        for (size_t i = part; earlier[part] == part && i < diagram->box_count; i++)
            if (!layers->vertices[i].links[BELOW] && first_of_part(earlier, i) == part)
                list_vertex(layers, &layers->vertices[i]);
    return !layers->arena.exhausted;
}

bool layers_build(struct layers *layers, struct diagram *diagram, const size_t *upstream_first)
{
    struct weir_arena *arena = &layers->arena;
    size_t net_count = 1;
    WEIR_EACH (wire, diagram->wires, diagram->wire_count)
        net_count = (size_t)larger((int)net_count, wire->output->net + 1);
    int *layer_of = WEIR_ARENA_NEW(arena, int, diagram->box_count);
    struct trunk *trunks = WEIR_ARENA_NEW(arena, struct trunk, net_count);
    if (!layer_of || !trunks || !assign_layers(arena, diagram, upstream_first, layer_of))
        return false;

    size_t passages = 0;
    WEIR_EACH (wire, diagram->wires, diagram->wire_count) {
        struct trunk *trunk = &trunks[wire->output->net];
        int more = larger(0, layer_of[wire->to] - layer_of[wire->from] - 1 - trunk->length);
        trunk->length += more;
        passages += (size_t)more;
    }
    diagram->omits_wires |= passages > MAX_PASSAGES;
    passages = diagram->omits_wires ? 0 : passages;
    for (size_t i = 0; i < diagram->box_count; i++)
        layers->count = larger(layers->count, layer_of[i] + 1);
    layers->layers = WEIR_ARENA_NEW(arena, struct layer, (size_t)layers->count);
    layers->vertices = WEIR_ARENA_NEW(arena, struct vertex, diagram->box_count + passages);
    layers->links = WEIR_ARENA_NEW(arena, struct link, diagram->wire_count + passages);
    if (!layers->layers || !layers->vertices || !layers->links)
        return false;

    for (size_t i = 0; i < diagram->box_count; i++)
        layers->vertices[i] = (struct vertex){.box = &diagram->boxes[i], .layer = layer_of[i]};
    layers->vertex_count = diagram->box_count;
    if (!diagram->omits_wires) {
        layers->link_count = diagram->wire_count;
        link_wires(layers, diagram, trunks);
    }

    return list_vertices(layers, diagram);
}
