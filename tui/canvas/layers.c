#include "canvas/layers.h"

#include <limits.h>

#define MAX_PASSAGES 50000

/* Each box goes below its inputs. Then those with readers sink to just above the first of them, so that a Lookup's
 * reference stands by the Lookup rather than at the top. */
static bool assign_layers(struct weir_arena *arena, const struct weir_flow *flow, int *layer_of)
{
    size_t count = flow->component_count;
    int *lowest = WEIR_ARENA_NEW(arena, int, count);
    if (!lowest)
        return false;
    for (size_t i = 0; i < count; i++) {
        const struct weir_component *component = &flow->components[flow->upstream_first[i]];
        lowest[component->index] = INT_MAX;
        for (size_t j = 0; j < component->input_count; j++)
            if (component->inputs[j].from)
                layer_of[component->index] =
                    larger(layer_of[component->index], layer_of[component->inputs[j].from->index] + 1);
    }
    for (size_t i = count; i-- > 0;) {
        const struct weir_component *component = &flow->components[flow->upstream_first[i]];
        if (lowest[component->index] != INT_MAX)
            layer_of[component->index] = lowest[component->index];
        for (size_t j = 0; j < component->input_count; j++)
            if (component->inputs[j].from) {
                int *limit = &lowest[component->inputs[j].from->index];
                *limit = smaller(*limit, layer_of[component->index] - 1);
            }
    }
    return true;
}

/* The passages of one net, and the links into them. */
struct trunk {
    int length;
    struct link *links;
};

static void join(struct link *link, const struct trunk *trunk, int passages, struct node *source,
                 const struct port *output, struct node *target)
{
    link->before = passages ? &trunk->links[passages - 1] : NULL;
    link->nodes[ABOVE] = passages ? link->before->nodes[BELOW] : source;
    link->offsets[ABOVE] = passages ? 0 : output->x;
    link->nodes[BELOW] = target;
    link->net = output->net;
    link->next[BELOW] = link->nodes[ABOVE]->links[BELOW];
    link->nodes[ABOVE]->links[BELOW] = link;
    link->next[ABOVE] = target->links[ABOVE];
    target->links[ABOVE] = link;
}

/* Works from the last wire to the first, so that each node lists the links above it from left to right. */
static void link_wires(struct layers *layers, const struct diagram *diagram, struct trunk *trunks)
{
    for (size_t i = diagram->wire_count; i-- > 0;) {
        const struct drawn_wire *wire = &diagram->wires[i];
        struct trunk *trunk = &trunks[wire->output->net];
        struct node *source = &layers->nodes[wire->from];
        struct node *target = &layers->nodes[wire->to];
        if (!trunk->links) {
            trunk->links = &layers->links[layers->link_count];
            for (int j = 0; j < trunk->length; j++) {
                struct node *passage = &layers->nodes[layers->node_count++];
                passage->layer = source->layer + 1 + j;
                join(&layers->links[layers->link_count++], trunk, j, source, wire->output, passage);
            }
        }
        join(&layers->links[i], trunk, target->layer - source->layer - 1, source, wire->output, target);
        layers->links[i].offsets[BELOW] = wire->input->x;
    }
}

static void list_node(struct layers *layers, struct node *node)
{
    if (node->is_listed)
        return;
    node->is_listed = true;
    for (const struct link *link = node->links[ABOVE]; link; link = link->next[ABOVE])
        list_node(layers, link->nodes[ABOVE]);
    struct layer *layer = &layers->layers[node->layer];
    node->place = layer->count;
    if (WEIR_ARENA_EXTEND(&layers->arena, layer->nodes, (size_t)layer->count))
        layer->nodes[layer->count++] = node;
}

/* The first box in the file of those that are joined to `box` by any wires. */
static size_t first_of_part(size_t *earlier, size_t box)
{
    while (earlier[box] != box)
        box = earlier[box] = earlier[earlier[box]];
    return box;
}

/* Walking up from each end of the flow gives a first order in which a tree has no crossings. Parts that are not
 * joined go in the order of their first boxes, so that adding to one does not move it past another. */
static bool list_nodes(struct layers *layers, const struct diagram *diagram)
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
            if (!layers->nodes[i].links[BELOW] && first_of_part(earlier, i) == part)
                list_node(layers, &layers->nodes[i]);
    return !layers->arena.exhausted;
}

bool layers_build(struct layers *layers, struct diagram *diagram, const struct weir_flow *flow)
{
    struct weir_arena *arena = &layers->arena;
    size_t net_count = 1;
    for (size_t i = 0; i < diagram->box_count; i++)
        net_count += diagram->boxes[i].output_count;
    int *layer_of = WEIR_ARENA_NEW(arena, int, diagram->box_count);
    struct trunk *trunks = WEIR_ARENA_NEW(arena, struct trunk, net_count);
    if (!layer_of || !trunks || !assign_layers(arena, flow, layer_of))
        return false;

    size_t passages = 0;
    for (size_t i = 0; i < diagram->wire_count; i++) {
        const struct drawn_wire *wire = &diagram->wires[i];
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
    layers->nodes = WEIR_ARENA_NEW(arena, struct node, diagram->box_count + passages);
    layers->links = WEIR_ARENA_NEW(arena, struct link, diagram->wire_count + passages);
    if (!layers->layers || !layers->nodes || !layers->links)
        return false;

    for (size_t i = 0; i < diagram->box_count; i++)
        layers->nodes[i] = (struct node){.box = &diagram->boxes[i], .layer = layer_of[i]};
    layers->node_count = diagram->box_count;
    if (!diagram->omits_wires) {
        layers->link_count = diagram->wire_count;
        link_wires(layers, diagram, trunks);
    }

    return list_nodes(layers, diagram);
}
