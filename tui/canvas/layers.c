#include "canvas/layers.h"

#include <limits.h>

#define MAX_PASSAGES 50000

static void stack_boxes(const struct diagram *diagram, const size_t *upstream_first, int *layer_of)
{
    WEIR_EACH (index, upstream_first, diagram->box_count) {
        int layer = -1;
        WEIR_EACH (input, diagram->boxes[*index].inputs, diagram->boxes[*index].input_count)
            if (input->wire)
                layer = larger(layer, layer_of[input->wire->from] + 1);
        if (layer >= 0 || diagram->boxes[*index].gate == GATE_IN)
            layer_of[*index] = larger(layer, 0);
    }
}

/* Each box goes just below those that lead into it, so that a handler stands by the box that it serves. A source sinks
 * as far as the joins below it allow, so that a side input stands by the box that takes it. */
static bool assign_layers(struct weir_arena *arena, const struct diagram *diagram, const size_t *upstream_first,
                          int *layer_of)
{
    int *lowest = WEIR_ARENA_NEW(arena, int, diagram->box_count);
    if (!lowest)
        return false;
    stack_boxes(diagram, upstream_first, layer_of);
    for (size_t i = 0; i < diagram->box_count; i++)
        lowest[i] = INT_MAX;
    for (size_t i = diagram->box_count; i-- > 0;) {
        size_t box = upstream_first[i];
        if (lowest[box] != INT_MAX)
            layer_of[box] = lowest[box];
        else if (diagram->boxes[box].input_count < 2)
            continue;
        WEIR_EACH (input, diagram->boxes[box].inputs, diagram->boxes[box].input_count)
            if (input->wire)
                lowest[input->wire->from] = smaller(lowest[input->wire->from], layer_of[box] - 1);
    }
    stack_boxes(diagram, upstream_first, layer_of);
    int last = 0;
    for (size_t i = 0; i < diagram->box_count; i++)
        last = larger(last, layer_of[i]);
    for (size_t i = 0; i < diagram->box_count; i++)
        if (diagram->boxes[i].gate == GATE_OUT)
            layer_of[i] = last;
    return true;
}

/* The passages of one net, counted from the box that all its wires share, and the links that lead to them from there.
 */
struct trunk {
    int length;
    struct link *links;
};

/* Joins the trunk, that many passages from its root, to `other`. A bus has its root below, and any other net above. */
static void join(struct layers *layers, struct link *link, const struct drawn_wire *wire, const struct trunk *trunk,
                 int passages, struct vertex *other)
{
    enum link_side root = wire->input->bus ? BELOW : ABOVE;
    struct link *shared = passages ? &trunk->links[passages - 1] : NULL;
    *(root == ABOVE ? &link->before : &link->after) = shared;
    link->vertices[root] = shared ? shared->vertices[!root] : &layers->vertices[root == ABOVE ? wire->from : wire->to];
    link->vertices[!root] = other;
    link->net = wire_net(wire);
    for (enum link_side side = ABOVE; side <= BELOW; side++) {
        struct vertex *vertex = link->vertices[side];
        link->ports[side] = !vertex->box ? NULL : side == ABOVE ? wire->output : wire->input;
        link->next[!side] = vertex->links[!side];
        vertex->links[!side] = link;
    }
}

/* Works from the last wire to the first, so that each vertex lists the links above it from left to right. */
static void link_wires(struct layers *layers, const struct diagram *diagram, struct trunk *trunks)
{
    for (size_t i = diagram->wire_count; i-- > 0;) {
        const struct drawn_wire *wire = &diagram->wires[i];
        struct trunk *trunk = &trunks[wire_net(wire)];
        struct vertex *source = &layers->vertices[wire->from];
        struct vertex *target = &layers->vertices[wire->to];
        if (!trunk->links) {
            trunk->links = &layers->links[layers->link_count];
            for (int j = 0; j < trunk->length; j++) {
                struct vertex *passage = &layers->vertices[layers->vertex_count++];
                passage->layer = wire->input->bus ? target->layer - 1 - j : source->layer + 1 + j;
                passage->part = source->part;
                join(layers, &layers->links[layers->link_count++], wire, trunk, j, passage);
            }
        }
        join(layers, &layers->links[i], wire, trunk, target->layer - source->layer - 1,
             wire->input->bus ? source : target);
    }
}

struct path_end {
    int boxes; /* on the longest path to here from a source that never turns aside; 0 if there is none */
    const struct drawn_wire *wire;
};

static size_t path_worth(const struct layers *layers, const struct path_end *ends, size_t box)
{
    return (size_t)ends[box].boxes + (ends[box].wire && !layers->vertices[box].links[BELOW] ? layers->vertex_count : 0);
}

/* In each part, the main path is the longest that leads from a source to an end without turning aside. */
static bool find_main_paths(struct layers *layers, const struct diagram *diagram, const size_t *upstream_first)
{
    struct path_end *ends = WEIR_ARENA_NEW(&layers->arena, struct path_end, diagram->box_count);
    size_t *best = WEIR_ARENA_NEW(&layers->arena, size_t, diagram->box_count);
    if (!ends || !best)
        return false;
    for (size_t i = 0; i < diagram->box_count; i++)
        best[i] = i;
    WEIR_EACH (index, upstream_first, diagram->box_count) {
        struct path_end *end = &ends[*index];
        end->boxes = !layers->vertices[*index].links[ABOVE];
        WEIR_EACH (input, diagram->boxes[*index].inputs, diagram->boxes[*index].input_count)
            if (input->wire && !input->wire->is_aside && ends[input->wire->from].boxes >= larger(end->boxes, 1))
                *end = (struct path_end){ends[input->wire->from].boxes + 1, input->wire};
    }
    for (size_t i = 0; i < diagram->box_count; i++)
        if (path_worth(layers, ends, i) > path_worth(layers, ends, best[layers->vertices[i].part]))
            best[layers->vertices[i].part] = i;
    for (size_t part = 0; part < diagram->box_count; part++) {
        if (layers->vertices[part].part != part)
            continue;
        for (const struct drawn_wire *wire = ends[best[part]].wire; wire; wire = ends[wire->from].wire) {
            wire->input->is_main = wire->output->is_main = true;
            for (const struct link *link = &layers->links[wire - diagram->wires]; link; link = link_onward(link))
                link->vertices[ABOVE]->is_main = link->vertices[BELOW]->is_main = true;
        }
    }
    WEIR_EACH (layer, layers->layers, (size_t)layers->count)
        for (int i = 0; i < layer->count; i++)
            for (const struct link *link = layer->vertices[i]->links[ABOVE]; link; link = link->next[ABOVE])
                layer->vertices[i]->is_fed |= link->vertices[ABOVE]->is_main || link->vertices[ABOVE]->is_fed;
    return true;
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

static size_t first_of_part(struct vertex *vertices, size_t box)
{
    while (vertices[box].part != box)
        box = vertices[box].part = vertices[vertices[box].part].part;
    return box;
}

static void find_parts(struct vertex *vertices, const struct diagram *diagram)
{
    WEIR_EACH (wire, diagram->wires, diagram->wire_count) {
        size_t from = first_of_part(vertices, wire->from);
        size_t to = first_of_part(vertices, wire->to);
        vertices[from > to ? from : to].part = from > to ? to : from;
    }
    for (size_t i = 0; i < diagram->box_count; i++)
        vertices[i].part = first_of_part(vertices, i);
}

/* Walking up from each end of the graph gives a first order in which a tree has no crossings. Parts that are not
 * joined go in the order of their first boxes, so that adding to one does not move it past another. */
static bool list_vertices(struct layers *layers, const struct diagram *diagram)
{
    for (size_t part = 0; part < diagram->box_count; part++)
        for (size_t i = part; layers->vertices[part].part == part && i < diagram->box_count; i++)
            if (!layers->vertices[i].links[BELOW] && layers->vertices[i].part == part)
                list_vertex(layers, &layers->vertices[i]);
    return !layers->arena.exhausted;
}

bool layers_build(struct layers *layers, struct diagram *diagram, const size_t *upstream_first)
{
    struct weir_arena *arena = &layers->arena;
    size_t net_count = 1;
    WEIR_EACH (wire, diagram->wires, diagram->wire_count)
        net_count = (size_t)larger((int)net_count, wire_net(wire) + 1);
    int *layer_of = WEIR_ARENA_NEW(arena, int, diagram->box_count);
    struct trunk *trunks = WEIR_ARENA_NEW(arena, struct trunk, net_count);
    if (!layer_of || !trunks || !assign_layers(arena, diagram, upstream_first, layer_of))
        return false;

    size_t passages = 0;
    WEIR_EACH (wire, diagram->wires, diagram->wire_count) {
        struct trunk *trunk = &trunks[wire_net(wire)];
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
        layers->vertices[i] = (struct vertex){.box = &diagram->boxes[i], .layer = layer_of[i], .part = i};
    layers->vertex_count = diagram->box_count;
    if (!diagram->omits_wires) {
        layers->link_count = diagram->wire_count;
        find_parts(layers->vertices, diagram);
        link_wires(layers, diagram, trunks);
    }
    return list_vertices(layers, diagram) && (diagram->omits_wires || find_main_paths(layers, diagram, upstream_first));
}
