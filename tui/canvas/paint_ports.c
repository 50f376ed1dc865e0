#include "canvas/painter.h"

/* Captions keep these columns for their figures, so that what follows them holds still. */
enum { RATE_WIDTH = 8, COMPACT_FIGURE_WIDTH = 5 };

/* Writes a port's name or figure into the border beside it. */
static void paint_beside(const struct painter *painter, struct point at, const struct box_port *port, enum style style,
                         const char *text)
{
    if (!text || !*text || port->name_room <= 0)
        return;
    int width = smaller(text_width(text), port->name_room);
    int x = port->faces_left ? at.x - 1 - width : at.x + 2;
    paint_character(painter, x - 1, at.y, ' ', STYLE_PLAIN);
    paint_text(painter, (struct area){x, at.y, width, 1}, false, style, text);
    paint_character(painter, x + width, at.y, ' ', STYLE_PLAIN);
}

static void paint_wire_end(const struct painter *painter, const struct drawn_wire *wire)
{
    const struct drawn_box *box = &painter->diagram->boxes[wire->to];
    const struct edge_look *look = wire->look;
    struct point at = input_point(box, wire->input);
    bool is_hidden = box->fold && box->fold == painter->diagram->boxes[wire->from].fold;
    if (is_hidden || at.y < painter->visible.y || at.y >= painter->visible.y + painter->visible.height)
        return;
    enum style style = wire == painter->selected_wire     ? STYLE_SELECTED
                       : look->arrow_style != STYLE_PLAIN ? look->arrow_style
                       : painter->diagram->compact        ? look->style
                                                          : box->node->look.style;
    paint_character(painter, at.x, at.y, U'▼', style);

    if (painter->diagram->compact) {
        bool is_last = wire->input->place + 1 == (int)box->input_count;
        struct area room = {is_last ? at.x + 1 : at.x - COMPACT_FIGURE_WIDTH, at.y, COMPACT_FIGURE_WIDTH, 1};
        if (!wire->input->bus && (is_last || wire->input->faces_left))
            paint_text(painter, room, !is_last, STYLE_DIM, look->count.text);
    } else if (look->label.text.text[0]) {
        paint_beside(painter, at, wire->input, look->label.style, phrase_within(&look->label, wire->input->name_room));
    } else {
        paint_beside(painter, at, wire->input, STYLE_DIM, wire->input->name);
    }
}

/* Draws one part of a caption nearest the wire, and takes `width` columns from the room. */
static void paint_caption_part(const struct painter *painter, struct area *room, bool faces_left, int width,
                               enum style style, const char *text)
{
    paint_text(painter, *room, faces_left, style, text);
    room->x += faces_left ? 0 : width;
    room->width -= width;
}

/* The count, the rate and the caption, as many of them as fit. */
static void paint_caption(const struct painter *painter, const struct drawn_box *box, const struct box_port *port)
{
    struct area room = caption_area(box, port, port->caption_room);
    struct area in_view = area_overlap(room, painter->visible);
    if (!in_view.width)
        return;
    const char *caption = port->caption ? port->caption : "";
    const struct edge_look *look = port->wire ? port->wire->look : NULL;
    if (look && look->count.text[0]) {
        room = in_view;
        paint_caption_part(painter, &room, port->faces_left, FIGURE_WIDTH, STYLE_PLAIN, look->count.text);
        if (look->rate.text[0] && room.width >= RATE_WIDTH - 1)
            paint_caption_part(painter, &room, port->faces_left, RATE_WIDTH, STYLE_DIM, look->rate.text);
        if (text_width(caption) > room.width)
            return;
    }
    paint_text(painter, room, port->faces_left, STYLE_ORDER, caption);
}

static void paint_outputs(const struct painter *painter, const struct drawn_box *box)
{
    const struct new_wire *new_wire = painter->canvas->new_wire;
    WEIR_EACH (port, box->outputs, box->output_count) {
        struct point at = output_point(box, port);
        bool starts_new_wire =
            new_wire && &painter->diagram->boxes[new_wire->from] == box && new_wire->output == port->id;
        uint32_t symbol = !port->wire && !starts_new_wire ? U'○' : box_is_selected(painter, box) ? U'┯' : U'┬';
        paint_character(painter, at.x, at.y, symbol, starts_new_wire ? STYLE_FOCUS : box->node->look.style);
        paint_beside(painter, at, port, starts_new_wire ? STYLE_FOCUS : STYLE_DIM, port->name);
        paint_caption(painter, box, port);
    }
}

static void paint_open_inputs(const struct painter *painter, const struct drawn_box *box)
{
    WEIR_EACH (port, box->inputs, box->input_count) {
        if (port->wire)
            continue;
        struct point at = input_point(box, port);
        paint_character(painter, at.x, at.y, port->id == NO_PORT ? U'○' : '?', STYLE_ERROR);
        paint_beside(painter, at, port, STYLE_ERROR, port->name);
    }
}

/* Wires run through a group's frame unbroken. */
static void paint_crossings(const struct painter *painter, const struct drawn_box *frame)
{
    for (size_t i = 0; i < frame->input_count + frame->output_count; i++) {
        bool is_input = i < frame->input_count;
        const struct box_port *port = is_input ? &frame->inputs[i] : &frame->outputs[i - frame->input_count];
        struct point at = is_input ? input_point(frame, port) : output_point(frame, port);
        paint_character(painter, at.x, at.y, U'│', port->wire->look->style);
    }
}

void paint_ports(const struct painter *painter)
{
    const struct diagram *diagram = painter->diagram;
    WEIR_EACH (box, diagram->boxes, diagram->box_count) {
        if (box->fold || box->area.y + box->area.height < painter->visible.y ||
            box->area.y >= painter->visible.y + painter->visible.height)
            continue;
        paint_open_inputs(painter, box);
        if (box->has_fixed_ports)
            paint_crossings(painter, box);
        else if (!diagram->compact)
            paint_outputs(painter, box);
    }
    WEIR_EACH (wire, diagram->wires, diagram->wire_count)
        paint_wire_end(painter, wire);
    const struct new_wire *new_wire = painter->canvas->new_wire;
    if (new_wire)
        paint_character(painter, new_wire->end.x, new_wire->end.y, U'▼', STYLE_SELECTED);
}
