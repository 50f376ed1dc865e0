/* Boxes whose nodes have a position go there first. Any box that would then touch one placed before it slides
 * the shortest way to a free spot. */
#include "canvas/diagram.h"

#include <stdlib.h>

/* Routing takes memory for the cells between the boxes, so positions that spread them wider are ignored. */
#define MAX_CELLS 4000000
#define MAX_COORDINATE 100000
#define ROOM_FOR_WIRES 3 /* the lines that a box leaves to the one it slides away from */

struct placed_box {
    struct drawn_box *box;
    struct area area;
    bool is_pinned;
};

static int compare_placed_boxes(const void *left_address, const void *right_address)
{
    const struct placed_box *left = left_address;
    const struct placed_box *right = right_address;
    if (left->is_pinned != right->is_pinned)
        return left->is_pinned ? -1 : 1;
    if (left->area.y != right->area.y)
        return left->area.y - right->area.y;
    return left->box < right->box ? -1 : 1;
}

static const struct area *obstacle(struct area area, const struct placed_box *placed, size_t count)
{
    struct area with_gap = {area.x - BOX_GAP, area.y - 1, area.width + 2 * BOX_GAP, area.height + 2};
    for (size_t i = 0; i < count; i++)
        if (area_overlap(with_gap, placed[i].area).width)
            return &placed[i].area;
    return NULL;
}

static struct area slide(struct area area, enum direction direction, const struct placed_box *placed, size_t count)
{
    for (const struct area *other; (other = obstacle(area, placed, count));) {
        if (direction == DIRECTION_UP)
            area.y = other->y - ROOM_FOR_WIRES - area.height;
        else if (direction == DIRECTION_DOWN)
            area.y = other->y + other->height + ROOM_FOR_WIRES;
        else if (direction == DIRECTION_LEFT)
            area.x = other->x - BOX_GAP - area.width;
        else
            area.x = other->x + other->width + BOX_GAP;
    }
    return area;
}

static struct area nearest_free_spot(struct area wanted, const struct placed_box *placed, size_t count)
{
    static const enum direction others[] = {DIRECTION_RIGHT, DIRECTION_LEFT, DIRECTION_UP};
    struct area best = slide(wanted, DIRECTION_DOWN, placed, count);
    for (size_t i = 0; i < WEIR_COUNT(others) && area_distance(wanted, best); i++) {
        struct area spot = slide(wanted, others[i], placed, count);
        if (area_distance(wanted, spot) < area_distance(wanted, best))
            best = spot;
    }
    return best;
}

static int64_t cells_in(struct area area)
{
    return (int64_t)area.width * area.height;
}

bool diagram_pin(struct diagram *diagram, struct weir_arena *scratch)
{
    struct placed_box *boxes = WEIR_ARENA_NEW(scratch, struct placed_box, diagram->box_count);
    if (!boxes)
        return false;
    struct area before = {0};
    struct area after = {0};
    bool has_pins = false;
    for (size_t i = 0; i < diagram->box_count; i++) {
        struct drawn_box *box = &diagram->boxes[i];
        boxes[i] = (struct placed_box){box, box->area, box->node->has_position};
        if (boxes[i].is_pinned) {
            boxes[i].area.x = clamped(box->node->position.x, -MAX_COORDINATE, MAX_COORDINATE);
            boxes[i].area.y = clamped(box->node->position.y, -MAX_COORDINATE, MAX_COORDINATE);
            has_pins = true;
        }
        before = area_union(before, box->area);
        after = area_union(after, boxes[i].area);
    }
    diagram->has_pins = has_pins && cells_in(after) <= MAX_CELLS + cells_in(before);
    if (!diagram->has_pins)
        return true;

    qsort(boxes, diagram->box_count, sizeof *boxes, compare_placed_boxes);
    for (size_t i = 0; i < diagram->box_count; i++) {
        boxes[i].area = nearest_free_spot(boxes[i].area, boxes, i);
        boxes[i].box->is_moved = area_distance(boxes[i].box->area, boxes[i].area) != 0;
        boxes[i].box->area = boxes[i].area;
    }
    return true;
}
