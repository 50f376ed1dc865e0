#include "canvas/diagram.h"

#include "canvas/layers.h"

#include <stdlib.h>

#define MAX_ATTEMPTS 4
#define MAX_WIRE_CELLS 1000000

struct point output_point(const struct box *box, const struct port *port)
{
    return (struct point){box->area.x + port->x, box->area.y + box->area.height - 1};
}

struct point input_point(const struct box *box, const struct port *port)
{
    return (struct point){box->area.x + port->x, box->area.y};
}

struct area caption_area(const struct box *box, const struct port *port, int length)
{
    struct point start = output_point(box, port);
    return (struct area){port->faces_left ? start.x - 1 - length : start.x + 2, start.y + 1, length, 1};
}

struct area path_segment(const struct path *path, size_t index)
{
    struct point from = path->points[index];
    struct point to = path->points[index + 1];
    return (struct area){smaller(from.x, to.x), smaller(from.y, to.y), abs(to.x - from.x) + 1, abs(to.y - from.y) + 1};
}

struct area area_union(struct area left, struct area right)
{
    if (!left.width || !right.width)
        return left.width ? left : right;
    int x = smaller(left.x, right.x);
    int y = smaller(left.y, right.y);
    return (struct area){x, y, larger(left.x + left.width, right.x + right.width) - x,
                         larger(left.y + left.height, right.y + right.height) - y};
}

const struct drawn_wire *diagram_wire(const struct diagram *diagram, struct canvas_item item)
{
    for (size_t i = 0; item.kind == ITEM_WIRE && i < diagram->wire_count; i++)
        if (diagram->wires[i].to == item.component && diagram->wires[i].input->index == item.port)
            return &diagram->wires[i];
    return NULL;
}

struct canvas_item wire_item(const struct drawn_wire *wire)
{
    return (struct canvas_item){ITEM_WIRE, wire->to, wire->input->index};
}

static bool shape_boxes(struct diagram *diagram, const struct weir_flow *flow)
{
    diagram->boxes = WEIR_ARENA_NEW(&diagram->arena, struct box, flow->component_count);
    if (!diagram->boxes)
        return false;
    diagram->box_count = flow->component_count;
    int nets = 0;
    for (size_t i = 0; i < diagram->box_count; i++) {
        struct box *box = &diagram->boxes[i];
        if (!box_shape(box, &diagram->arena, &flow->components[i], diagram->compact))
            return false;
        for (size_t j = 0; j < box->output_count; j++)
            box->outputs[j].net = ++nets;
    }
    return true;
}

static struct port *feeding_port(const struct diagram *diagram, const struct weir_input *input)
{
    const struct box *box = input->from ? &diagram->boxes[input->from->index] : NULL;
    for (size_t i = 0; box && i < box->output_count; i++)
        if (box->outputs[i].index == input->output)
            return &box->outputs[i];
    return NULL;
}

static bool list_wires(struct diagram *diagram, const struct weir_flow *flow)
{
    for (size_t to = 0; to < diagram->box_count; to++)
        for (size_t i = 0; i < diagram->boxes[to].input_count; i++) {
            struct port *port = &diagram->boxes[to].inputs[i];
            const struct weir_input *input = port->index == NO_PORT ? NULL : &flow->components[to].inputs[port->index];
            struct port *output = input ? feeding_port(diagram, input) : NULL;
            if (!output)
                continue;
            if (!WEIR_ARENA_EXTEND(&diagram->arena, diagram->wires, diagram->wire_count))
                return false;
            diagram->wires[diagram->wire_count++] =
                (struct drawn_wire){.from = input->from->index, .to = to, .output = output, .input = port};
            port->is_wired = output->is_wired = true;
        }
    return true;
}

static struct area measure(const struct diagram *diagram)
{
    struct area extent = {0};
    for (size_t i = 0; i < diagram->box_count; i++) {
        const struct box *box = &diagram->boxes[i];
        struct area drawn = box->area;
        if (diagram->compact && !box->input_count)
            drawn = (struct area){drawn.x, drawn.y + 1, drawn.width, 1};
        extent = area_union(extent, drawn);
        for (size_t j = 0; j < box->output_count; j++) {
            const struct port *port = &box->outputs[j];
            extent = area_union(extent, caption_area(box, port, smaller(port->caption_wanted, port->caption_room)));
        }
    }
    for (size_t i = 0; i < diagram->wire_count; i++)
        for (size_t j = 0; j + 1 < diagram->wires[i].path.count; j++)
            extent = area_union(extent, path_segment(&diagram->wires[i].path, j));
    return extent;
}

static bool place(struct diagram *diagram, struct layers *layers, const struct weir_node *root)
{
    return layers_place(layers, diagram) && (diagram->compact || diagram_pin(diagram, &layers->arena, root));
}

static size_t wire_cells(const struct layers *layers)
{
    size_t cells = 0;
    for (size_t i = 0; i < layers->link_count; i++) {
        const struct link *link = &layers->links[i];
        const struct layer *upper = &layers->layers[link->nodes[ABOVE]->layer];
        cells += (size_t)abs(link_x(link, BELOW) - link_x(link, ABOVE)) + (size_t)(upper[1].y - upper->y);
    }
    return cells;
}

/* Now and then the wires between two layers cannot be kept apart. They are then given more room. */
static bool route(struct diagram *diagram, struct layers *layers, const struct weir_node *root)
{
    bool ok = diagram_route(diagram, layers);
    for (int attempt = 1; ok && diagram->overlaps && !diagram->has_pins && attempt < MAX_ATTEMPTS; attempt++) {
        for (int i = 0; i < layers->count; i++) {
            layers->layers[i].jams += layers->layers[i].is_jammed;
            layers->layers[i].is_jammed = false;
        }
        ok = place(diagram, layers, root) && diagram_route(diagram, layers);
    }
    return ok;
}

static bool lay_out(struct diagram *diagram, const struct weir_flow *flow, const struct weir_node *root)
{
    struct layers layers = {.arena = {.memory = diagram->arena.memory}};
    bool ok = layers_build(&layers, diagram, flow) && layers_order(&layers) && place(diagram, &layers, root);
    if (ok && wire_cells(&layers) > MAX_WIRE_CELLS) {
        diagram->omits_wires = true;
        ok = lay_out(diagram, flow, root);
    } else if (ok && !diagram->omits_wires) {
        ok = route(diagram, &layers, root);
    }
    weir_arena_clear(&layers.arena);
    return ok;
}

struct diagram *diagram_create(struct weir_memory *memory, const struct weir_flow *flow, const struct weir_node *root,
                               bool compact)
{
    struct diagram *diagram = weir_alloc_zeroed(memory, 1, sizeof *diagram);
    if (!diagram)
        return NULL;
    diagram->arena.memory = memory;
    diagram->compact = compact;
    diagram->flow_name = weir_arena_text(&diagram->arena, flow->name);

    if (!diagram->flow_name || !shape_boxes(diagram, flow) || !list_wires(diagram, flow) ||
        !lay_out(diagram, flow, root)) {
        diagram_free(diagram);
        return NULL;
    }
    diagram->extent = measure(diagram);
    return diagram;
}

void diagram_free(struct diagram *diagram)
{
    if (diagram)
        weir_arena_clear(&diagram->arena);
    weir_free(diagram);
}
