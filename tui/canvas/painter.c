#include "canvas/painter.h"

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

static void paint_heading(const struct painter *painter, struct area room, const char *text)
{
    for (int end = room.y + room.height; room.y < end; room.y++) {
        const char *line = text;
        size_t length = paragraph_line(line, room.width, &text);
        paint_text(painter, room, false, STYLE_ORDER, weir_label_format("%.*s", (int)length, line).text);
    }
}

void canvas_draw(struct canvas *canvas, struct surface *surface, struct area area)
{
    surface_fill(surface, area, STYLE_PLAIN);
    if (canvas->diagram)
        canvas_position_view(canvas, area);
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
    struct area selection = canvas_selection_area(canvas);
    if (selection.width)
        painter.visible.y = canvas->diagram->boxes[canvas->selected.node].area.y - (selection.y - area.y);
    paint_heading(&painter, painter.diagram->heading, canvas->graph->heading);
    paint_heading(&painter, painter.diagram->footing, canvas->graph->footing);
    paint_wires(&painter);
    WEIR_EACH (box, painter.diagram->boxes, painter.diagram->box_count)
        if (!box->fold && area_overlap(box->area, painter.visible).width)
            paint_box(&painter, box);
    paint_ports(&painter);
}

void canvas_draw_overflow(const struct canvas *canvas, struct surface *surface, struct area frame)
{
    int hidden[4] = {0};
    for (size_t i = 0; canvas->diagram && i < canvas->diagram->box_count; i++) {
        if (!box_is_reachable(canvas->diagram, i))
            continue;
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
