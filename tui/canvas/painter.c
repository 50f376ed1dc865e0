#include "canvas/painter.h"

#define REVEAL_COLUMNS 4
#define REVEAL_LINES 2

void paint_character(const struct painter *painter, int x, int y, uint32_t character, enum style style)
{
    surface_put(painter->surface, painter->canvas->view, x - painter->visible.x, y - painter->visible.y, character,
                style);
}

int paint_text(const struct painter *painter, struct area room, bool at_right, enum style style, const char *text)
{
    int width = clamped(text_width(text), 0, larger(room.width, 0));
    struct area view = painter->canvas->view;
    int x = at_right ? room.x + room.width - width : room.x;
    struct area place = {view.x + x - painter->visible.x, view.y + room.y - painter->visible.y, width, 1};
    struct area shown = area_overlap(place, view);
    surface_text(painter->surface, shown, place.x - shown.x, 0, style, text);
    return width;
}

const char *phrase_within(const struct phrase *phrase, int width)
{
    return phrase->brief.text[0] && text_width(phrase->text.text) > width ? phrase->brief.text : phrase->text.text;
}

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
    struct area boxes = {0};
    for (size_t i = 0; i < canvas->diagram->box_count; i++)
        boxes = area_union(boxes, canvas->diagram->boxes[i].area);
    if (boxes.width <= view.width)
        canvas->corner.x = keep_on(canvas->corner.x, view.width, (struct interval){boxes.x, boxes.width});
    if (boxes.height <= view.height)
        canvas->corner.y = keep_on(canvas->corner.y, view.height, (struct interval){boxes.y, boxes.height});
}

static void position_view(struct canvas *canvas, struct area view)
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

void canvas_draw(struct canvas *canvas, struct surface *surface, struct area area)
{
    surface_fill(surface, area, STYLE_PLAIN);
    if (canvas->diagram)
        position_view(canvas, area);
    canvas->view = area;
    if (!canvas->diagram)
        return;
    struct painter painter = {
        .canvas = canvas,
        .diagram = canvas->diagram,
        .surface = surface,
        .visible = {canvas->corner.x, canvas->corner.y, area.width, area.height},
        .selected_wire = diagram_wire(canvas->diagram, canvas->selected),
    };
    paint_wires(&painter);
    WEIR_EACH (box, painter.diagram->boxes, painter.diagram->box_count)
        if (area_overlap(box->area, painter.visible).width)
            paint_box(&painter, box);
    paint_ports(&painter);
}

void canvas_draw_overflow(const struct canvas *canvas, struct surface *surface, struct area frame)
{
    int hidden[4] = {0};
    for (size_t i = 0; canvas->diagram && i < canvas->diagram->box_count; i++) {
        struct area box = canvas->diagram->boxes[i].area;
        hidden[DIRECTION_UP] += box.y + 1 < canvas->corner.y;
        hidden[DIRECTION_DOWN] += box.y + 1 >= canvas->corner.y + canvas->view.height;
        hidden[DIRECTION_LEFT] += box.x < canvas->corner.x;
        hidden[DIRECTION_RIGHT] += box.x + box.width > canvas->corner.x + canvas->view.width;
    }
    if (canvas->diagram && canvas->diagram->omits_wires)
        surface_text(surface, frame, 1, frame.height - 1, STYLE_WARNING, " too many wires to draw ");
    if (hidden[DIRECTION_UP])
        surface_text_before(surface, frame, frame.width - 2, 0, STYLE_DIM,
                            weir_label_format(" ▲ %d more ", hidden[DIRECTION_UP]).text);
    if (hidden[DIRECTION_DOWN])
        surface_text_before(surface, frame, frame.width - 2, frame.height - 1, STYLE_DIM,
                            weir_label_format(" ▼ %d more ", hidden[DIRECTION_DOWN]).text);
    if (hidden[DIRECTION_LEFT])
        surface_put(surface, frame, 0, frame.height / 2, U'◀', STYLE_KEY);
    if (hidden[DIRECTION_RIGHT])
        surface_put(surface, frame, frame.width - 1, frame.height / 2, U'▶', STYLE_KEY);
}
