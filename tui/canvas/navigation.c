/* Finding things on the canvas: by direction, along wires, and under the mouse. */
#include "canvas/diagram.h"

#include <limits.h>
#include <stdlib.h>

/* What a step to the side costs against one ahead, and what outweighs any distance. */
enum { LINE_COST = 2, ASIDE_COST = 3, LAYER_COST = 256, LAST_RESORT = 1 << 28 };

/* A frame counts as wired to what lies in it. */
static bool are_wired(const struct diagram *diagram, size_t one, size_t other)
{
    const struct graph_node *first = diagram->boxes[one].node, *second = diagram->boxes[other].node;
    if (first->frame == second || second->frame == first)
        return true;
    const struct drawn_box *ends[] = {box_shown(&diagram->boxes[one]), box_shown(&diagram->boxes[other])};
    for (int end = 0; end < 2; end++)
        WEIR_EACH (input, ends[end]->inputs, ends[end]->input_count)
            if (input->wire && box_shown(&diagram->boxes[input->wire->from]) == ends[!end])
                return true;
    return false;
}

/* Up and down follow a wire if there is one that way, to the nearest layer. */
static int distance_along(const struct diagram *diagram, size_t from, size_t to, int way)
{
    struct area here = diagram->boxes[from].area;
    struct area there = diagram->boxes[to].area;
    int ahead = way * (there.y - here.y);
    int aside = abs(there.x + there.width / 2 - (here.x + here.width / 2));
    if (ahead <= 0)
        return INT_MAX;
    return are_wired(diagram, from, to) ? ahead * LAYER_COST + smaller(aside, LAYER_COST - 1)
                                        : LAST_RESORT + ahead * LINE_COST * ASIDE_COST + aside;
}

/* Left and right keep to the same lines if there is a box on them. */
static int distance_across(struct area here, struct area there, int way)
{
    int ahead = way * (there.x + there.width / 2 - (here.x + here.width / 2));
    int aside = abs(there.y - here.y);
    if (ahead < here.width / 3)
        return INT_MAX;
    return (aside < here.height ? 0 : LAST_RESORT) + ahead + aside * LINE_COST * ASIDE_COST;
}

static struct canvas_item neighbour_of_box(const struct diagram *diagram, size_t box, enum direction direction)
{
    bool is_vertical = direction == DIRECTION_UP || direction == DIRECTION_DOWN;
    int way = direction == DIRECTION_DOWN || direction == DIRECTION_RIGHT ? 1 : -1;
    size_t best = box;
    int min_distance = INT_MAX;
    for (size_t i = 0; i < diagram->box_count; i++) {
        int distance = is_vertical ? distance_along(diagram, box, i, way)
                                   : distance_across(diagram->boxes[box].area, diagram->boxes[i].area, way);
        if (distance < min_distance && box_is_reachable(diagram, i)) {
            min_distance = distance;
            best = i;
        }
    }
    return box_item(best);
}

/* The nearest wire to that side among those that share a box with this one. */
static struct canvas_item neighbour_of_wire(const struct diagram *diagram, const struct drawn_wire *wire, int way)
{
    const struct drawn_wire *best = wire;
    int min_distance = INT_MAX;
    WEIR_EACH (other, diagram->wires, diagram->wire_count) {
        int distance = way * (input_point(&diagram->boxes[other->to], other->input).x -
                              input_point(&diagram->boxes[wire->to], wire->input).x);
        if ((other->to == wire->to || other->from == wire->from) && distance > 0 && distance < min_distance) {
            min_distance = distance;
            best = other;
        }
    }
    return wire_item(best);
}

struct canvas_item canvas_neighbour(const struct canvas *canvas, struct canvas_item item, enum direction direction)
{
    const struct diagram *diagram = canvas->diagram;
    if (!diagram || item.node >= diagram->box_count)
        return item;
    if (item.kind == ITEM_NONE)
        return box_item(canvas->graph->upstream_first[0]);
    const struct drawn_wire *wire = diagram_wire(diagram, item);
    if (!wire)
        return neighbour_of_box(diagram, item.node, direction);
    if (direction == DIRECTION_UP || direction == DIRECTION_DOWN)
        return box_item(direction == DIRECTION_UP ? wire->from : wire->to);
    return neighbour_of_wire(diagram, wire, direction == DIRECTION_RIGHT ? 1 : -1);
}

static bool is_wire_of(const struct diagram *diagram, const struct drawn_wire *wire, size_t box)
{
    const struct drawn_box *shown = box_shown(&diagram->boxes[box]);
    return (box_shown(&diagram->boxes[wire->from]) == shown) != (box_shown(&diagram->boxes[wire->to]) == shown);
}

void canvas_cycle_wires(struct canvas *canvas, int way)
{
    const struct diagram *diagram = canvas->diagram;
    if (canvas->selected.kind == ITEM_NONE)
        return;
    const struct drawn_wire *wire = diagram_wire(diagram, canvas->selected);
    if (!wire || canvas->cycled_box >= diagram->node_count || !is_wire_of(diagram, wire, canvas->cycled_box))
        canvas->cycled_box = canvas->selected.node;

    /* The box itself has the place after the last wire. */
    size_t places = diagram->wire_count + 1;
    size_t place = wire ? (size_t)(wire - diagram->wires) : diagram->wire_count;
    do {
        place = (place + (way < 0 ? places - 1 : 1)) % places;
        wire = place < diagram->wire_count ? &diagram->wires[place] : NULL;
    } while (wire && !is_wire_of(diagram, wire, canvas->cycled_box));
    canvas_select(canvas, wire ? wire_item(wire) : box_item(canvas->cycled_box));
}

struct point canvas_point_at(const struct canvas *canvas, int x, int y)
{
    return (struct point){canvas->corner.x + x - canvas->view.x, canvas->corner.y + y - canvas->view.y};
}

static struct canvas_item item_on_box(const struct diagram *diagram, size_t index, struct point point)
{
    const struct drawn_box *box = &diagram->boxes[index];
    WEIR_EACH (port, box_shown(box)->inputs, box_shown(box)->input_count) {
        struct point at = input_point(box, port);
        if (port->wire && at.x == point.x && at.y == point.y)
            return wire_item(port->wire);
    }
    for (size_t i = 0; !diagram->compact && i < box->output_count; i++) {
        struct point at = output_point(box, &box->outputs[i]);
        if (abs(at.x - point.x) <= 1 && at.y == point.y)
            return (struct canvas_item){ITEM_OUTPUT, index, box->outputs[i].id};
    }
    return box_item(index);
}

struct canvas_item canvas_item_at(const struct canvas *canvas, int x, int y)
{
    const struct diagram *diagram = area_holds(canvas->view, x, y) ? canvas->diagram : NULL;
    struct point point = canvas_point_at(canvas, x, y);
    const struct drawn_box *box = diagram ? diagram_box_at(diagram, point) : NULL;
    struct canvas_item item = box ? item_on_box(diagram, (size_t)(box - diagram->boxes), point) : NO_ITEM;
    if (box && (!box->node->is_frame || item.kind != ITEM_BOX))
        return item;
    for (size_t i = 0; diagram && i < diagram->wire_count; i++)
        for (size_t j = 0; j + 1 < diagram->wires[i].path.count; j++)
            if (area_holds(path_segment(&diagram->wires[i].path, j), point.x, point.y))
                return wire_item(&diagram->wires[i]);
    return item;
}
