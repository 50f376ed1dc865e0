/* Which part of the picture is in view. */
#include "canvas/painter.h"

enum { REVEAL_COLUMNS = 4, REVEAL_LINES = 2 };

/* What must stay in view: the selected box, the end of the selected wire, or the box that a new wire would go to. */
static struct area focus_area(const struct canvas *canvas)
{
    const struct diagram *diagram = canvas->diagram;
    if (canvas->new_wire && canvas->new_wire->target != NO_PORT)
        return diagram->boxes[canvas->new_wire->target].area;
    const struct drawn_wire *wire = diagram_wire(diagram, canvas->selected);
    if (wire) {
        struct point end = input_point(&diagram->boxes[wire->to], wire->input);
        return (struct area){end.x - REVEAL_COLUMNS, end.y - 1, 2 * REVEAL_COLUMNS + 1, 3};
    }
    return canvas->selected.kind == ITEM_BOX ? diagram->boxes[canvas->selected.node].area : (struct area){0};
}

/* One axis of an area. */
struct interval {
    int start, length;
};

/* Keeps the view within the picture, or a small picture within the view. */
static int keep_on(int corner, int room, struct interval picture)
{
    int flush_with_end = picture.start + picture.length - room;
    return clamped(corner, smaller(picture.start, flush_with_end), larger(picture.start, flush_with_end));
}

static int reveal(int corner, int room, struct interval picture, struct interval focus, int margin)
{
    margin = clamped((room - focus.length) / 2, 0, margin);
    int start = larger(focus.start - margin, picture.start);
    int end = smaller(focus.start + focus.length + margin, picture.start + picture.length);
    return smaller(larger(corner, end - room), start);
}

/* Captions and wires may run off the edge, if that lets every box be seen whole. */
static void show_boxes_whole(struct canvas *canvas, struct area view)
{
    struct area boxes = area_union(canvas->diagram->heading, canvas->diagram->footing);
    for (size_t i = 0; i < canvas->diagram->box_count; i++)
        boxes = area_union(boxes, canvas->diagram->boxes[i].area);
    if (boxes.width <= view.width)
        canvas->corner.x = keep_on(canvas->corner.x, view.width, (struct interval){boxes.x, boxes.width});
    if (boxes.height <= view.height)
        canvas->corner.y = keep_on(canvas->corner.y, view.height, (struct interval){boxes.y, boxes.height});
}

void canvas_position_view(struct canvas *canvas, struct area view)
{
    struct area extent = canvas->diagram->extent;
    struct area focus = focus_area(canvas);
    struct interval across = {extent.x, extent.width};
    struct interval down = {extent.y, extent.height};
    bool is_resized = view.width != canvas->view.width || view.height != canvas->view.height;
    struct point *corner = &canvas->corner;
    if (canvas->needs_centring || is_resized) {
        if (extent.width <= view.width)
            corner->x = extent.x - (view.width - extent.width) / 2;
        else if (is_resized && focus.width)
            corner->x = focus.x - (view.width - focus.width) / 2;
        if (extent.height <= view.height)
            corner->y = extent.y - (view.height - extent.height >= 2);
        *corner = (struct point){keep_on(corner->x, view.width, across), keep_on(corner->y, view.height, down)};
    }
    if ((canvas->follows_selection || is_resized) && focus.width) {
        corner->x = reveal(corner->x, view.width, across, (struct interval){focus.x, focus.width}, REVEAL_COLUMNS);
        corner->y = reveal(corner->y, view.height, down, (struct interval){focus.y, focus.height}, REVEAL_LINES);
    }
    if (canvas->needs_centring || canvas->follows_selection || is_resized)
        show_boxes_whole(canvas, view);
    canvas->needs_centring = canvas->follows_selection = false;
}

void canvas_scroll(struct canvas *canvas, int columns, int lines)
{
    struct area extent = canvas_extent(canvas);
    columns = clamped(columns, -extent.width, extent.width);
    lines = clamped(lines, -extent.height, extent.height);
    if (columns)
        canvas->corner.x =
            keep_on(canvas->corner.x + columns, canvas->view.width, (struct interval){extent.x, extent.width});
    if (lines)
        canvas->corner.y =
            keep_on(canvas->corner.y + lines, canvas->view.height, (struct interval){extent.y, extent.height});
    canvas->follows_selection = false;
}

struct area canvas_selection_area(const struct canvas *canvas)
{
    if (!canvas->diagram || canvas->selected.kind != ITEM_BOX)
        return (struct area){0};
    struct area box = canvas->diagram->boxes[canvas->selected.node].area;
    int line = box.y - canvas->corner.y;
    if (canvas->uncovered_lines)
        line = clamped(line, 0, canvas->uncovered_lines - box.height);
    return (struct area){canvas->view.x + box.x - canvas->corner.x, canvas->view.y + line, box.width, box.height};
}
