#include "canvas/diagram.h"

#include "canvas/layers.h"

#include <stdlib.h>

#define MAX_ATTEMPTS 4
#define MAX_HEADING_WIDTH 60 /* unless the picture is wider */
#define MAX_WIRE_CELLS 1000000

struct point output_point(const struct drawn_box *box, const struct box_port *port)
{
    return (struct point){box->area.x + port->x, box->area.y + box->area.height - 1};
}

struct point input_point(const struct drawn_box *box, const struct box_port *port)
{
    return (struct point){box->area.x + port->x, box->area.y};
}

struct area caption_area(const struct drawn_box *box, const struct box_port *port, int length)
{
    struct point start = output_point(box, port);
    return (struct area){port->faces_left ? start.x - 1 - length : start.x + 2, start.y + 1, length, 1};
}

struct area path_segment(const struct wire_path *path, size_t index)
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

int area_distance(struct area from, struct area to)
{
    return abs(to.x - from.x) + 2 * abs(to.y - from.y);
}

const struct drawn_wire *diagram_wire(const struct diagram *diagram, struct canvas_item item)
{
    for (size_t i = 0; item.kind == ITEM_WIRE && i < diagram->wire_count; i++)
        if (diagram->wires[i].to == item.node && diagram->wires[i].input->id == item.port)
            return &diagram->wires[i];
    return NULL;
}

struct canvas_item wire_item(const struct drawn_wire *wire)
{
    return (struct canvas_item){ITEM_WIRE, wire->to, wire->input->id};
}

struct canvas_item box_item(size_t node)
{
    return (struct canvas_item){ITEM_BOX, node, 0};
}

bool box_is_reachable(const struct diagram *diagram, size_t index)
{
    const struct drawn_box *fold = diagram->boxes[index].fold;
    return index < diagram->node_count && (!fold || fold->node->face == index);
}

const struct drawn_box *diagram_box_at(const struct diagram *diagram, struct point point)
{
    for (size_t i = diagram->box_count; i-- > 0;)
        if (box_is_reachable(diagram, i) && area_holds(diagram->boxes[i].area, point.x, point.y))
            return &diagram->boxes[i];
    return NULL;
}

static struct box_port *find_port(struct box_port *ports, size_t count, size_t id)
{
    WEIR_EACH (port, ports, count)
        if (port->id == id)
            return port;
    return NULL;
}

struct box_port *box_output(const struct drawn_box *box, size_t id)
{
    return find_port(box->outputs, box->output_count, id);
}

static bool shape_boxes(struct diagram *diagram, const struct canvas_graph *graph)
{
    diagram->boxes = WEIR_ARENA_NEW(&diagram->arena, struct drawn_box, graph->node_count + graph->group_count);
    if (!diagram->boxes)
        return false;
    diagram->node_count = graph->node_count;
    diagram->box_count = graph->node_count + graph->group_count;
    int nets = 0;
    for (size_t i = 0; i < diagram->box_count; i++) {
        struct drawn_box *box = &diagram->boxes[i];
        if (!box_shape(box, &diagram->arena, &graph->nodes[i], diagram->compact))
            return false;
        for (size_t j = 0; j < box->output_count; j++)
            box->outputs[j].net = ++nets;
    }
    return true;
}

/* The many inputs of one box would each need a column all the way down, so their wires join instead. One whose output
 * has other readers stays apart, or the bus would seem to feed those too. */
static bool form_buses(struct diagram *diagram)
{
    int nets = 0;
    WEIR_EACH (box, diagram->boxes, diagram->box_count)
        nets += (int)box->output_count;
    int *readers = WEIR_ARENA_NEW(&diagram->arena, int, (size_t)nets + 1);
    if (!readers)
        return false;
    WEIR_EACH (wire, diagram->wires, diagram->wire_count)
        readers[wire->output->net]++;
    WEIR_EACH (wire, diagram->wires, diagram->wire_count) {
        const struct graph_node *node = diagram->boxes[wire->to].node;
        if (node->inputs_are_a_list && node->input_count > MAX_ROOMY_INPUTS && readers[wire->output->net] == 1)
            wire->input->bus = nets + 1 + (int)wire->to;
    }
    return true;
}

static bool list_wires(struct diagram *diagram, const struct canvas_graph *graph)
{
    diagram->wires = WEIR_ARENA_NEW(&diagram->arena, struct drawn_wire, graph->edge_count);
    if (!diagram->wires)
        return false;
    WEIR_EACH (edge, graph->edges, graph->edge_count) {
        const struct drawn_box *target = &diagram->boxes[edge->to];
        struct drawn_wire *wire = &diagram->wires[diagram->wire_count++];
        *wire = (struct drawn_wire){.look = &edge->look,
                                    .from = edge->from,
                                    .to = edge->to,
                                    .is_aside = edge->is_aside,
                                    .output = box_output(&diagram->boxes[edge->from], edge->output),
                                    .input = find_port(target->inputs, target->input_count, edge->input)};
        wire->input->wire = wire;
        if (!wire->output->wire)
            wire->output->wire = wire;
    }
    return form_buses(diagram);
}

static struct area measure(const struct diagram *diagram)
{
    struct area extent = {0};
    WEIR_EACH (box, diagram->boxes, diagram->box_count) {
        struct area drawn = box->area;
        if (diagram->compact && !box->input_count && !box->node->is_frame && !box->gate)
            drawn = (struct area){drawn.x, drawn.y + 1, drawn.width, 1};
        extent = area_union(extent, drawn);
        WEIR_EACH (port, box->outputs, box->output_count)
            extent = area_union(extent, caption_area(box, port, smaller(port->caption_wanted, port->caption_room)));
    }
    for (size_t i = 0; i < diagram->wire_count; i++)
        for (size_t j = 0; j + 1 < diagram->wires[i].path.count; j++)
            extent = area_union(extent, path_segment(&diagram->wires[i].path, j));
    return extent;
}

static bool place(struct diagram *diagram, struct layers *layers)
{
    return layers_place(layers, diagram) && (diagram->compact || diagram_pin(diagram, &layers->arena));
}

static size_t wire_cells(const struct layers *layers)
{
    size_t cells = 0;
    WEIR_EACH (link, layers->links, layers->link_count) {
        const struct layer *upper = &layers->layers[link->vertices[ABOVE]->layer];
        cells += (size_t)abs(link_x(link, BELOW) - link_x(link, ABOVE)) + (size_t)(upper[1].y - upper->y);
    }
    return cells;
}

/* Now and then the wires between two layers cannot be kept apart. They are then given more room. */
static bool route(struct diagram *diagram, struct layers *layers)
{
    bool ok = diagram_route(diagram, layers);
    for (int attempt = 1; ok && diagram->overlaps && !diagram->has_pins && attempt < MAX_ATTEMPTS; attempt++) {
        for (int i = 0; i < layers->count; i++) {
            layers->layers[i].jams += layers->layers[i].is_jammed;
            layers->layers[i].is_jammed = false;
        }
        ok = place(diagram, layers) && diagram_route(diagram, layers);
    }
    return ok;
}

bool diagram_lay_out(struct diagram *diagram, const size_t *upstream_first)
{
    struct layers layers = {.arena = {.memory = diagram->arena.memory}};
    bool ok = layers_build(&layers, diagram, upstream_first) && layers_order(&layers) && place(diagram, &layers);
    if (ok && wire_cells(&layers) > MAX_WIRE_CELLS) {
        diagram->omits_wires = true;
        ok = diagram_lay_out(diagram, upstream_first);
    } else if (ok && !diagram->omits_wires) {
        ok = route(diagram, &layers);
    }
    weir_arena_clear(&layers.arena);
    if (ok)
        diagram->extent = measure(diagram);
    return ok;
}

/* Widens the extent by the text, which goes above or below it with a blank line between. */
static struct area add_heading(struct diagram *diagram, const char *text, bool is_above)
{
    if (!text)
        return (struct area){0};
    struct area extent = diagram->extent;
    int width = smaller(text_width(text), larger(extent.width, MAX_HEADING_WIDTH));
    int height = paragraph_height(text, width);
    struct area area = {extent.x + (extent.width - width) / 2,
                        is_above ? extent.y - height - 1 : extent.y + extent.height + 1, width, height};
    diagram->extent = area_union(extent, area);
    return area;
}

struct diagram *diagram_create(struct weir_memory *memory, const struct canvas_graph *graph, bool compact)
{
    struct diagram *diagram = weir_alloc_zeroed(memory, 1, sizeof *diagram);
    if (!diagram)
        return NULL;
    diagram->arena.memory = memory;
    diagram->compact = compact;
    diagram->graph_name = weir_arena_text(&diagram->arena, graph->name);
    bool has_frames = graph->group_count;
    WEIR_EACH (node, graph->nodes, graph->node_count)
        has_frames |= node->is_frame;

    if (!diagram->graph_name || !shape_boxes(diagram, graph) || !list_wires(diagram, graph) ||
        !(has_frames ? diagram_lay_out_frames(diagram, graph) : diagram_lay_out(diagram, graph->upstream_first))) {
        diagram_free(diagram);
        return NULL;
    }
    diagram->heading = add_heading(diagram, graph->heading, true);
    diagram->footing = add_heading(diagram, graph->footing, false);
    return diagram;
}

void diagram_free(struct diagram *diagram)
{
    if (diagram)
        weir_arena_clear(&diagram->arena);
    weir_free(diagram);
}
