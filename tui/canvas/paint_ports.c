#include "canvas/painter.h"

#include "views/labels.h"

/* Captions keep these columns for their figures, so that what follows them holds still. */
enum { ROWS_WIDTH = 6, RATE_WIDTH = 8, COMPACT_FIGURE_WIDTH = 5 };

/* Writes a port's name or figure into the border beside it. */
static void paint_beside(const struct painter *painter, struct point at, const struct port *port, enum style style,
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

/* What waits on a wire, for its lower end. */
static struct weir_label queue_label(const struct weir_wire_gauge *wire, int room)
{
    uint64_t buffers = wire->queued_buffers;
    if (buffers >= 1000)
        return weir_label_format("%uk buf", (unsigned)(buffers / 1000));
    if (buffers)
        return weir_label_format("%u buf", (unsigned)buffers);
    if (!wire->partial_rows)
        return (struct weir_label){0};
    int share = percentage(wire->partial_rows, wire->buffer_rows);
    struct weir_label label = weir_label_format("%d%% full", share);
    return text_width(label.text) <= room ? label : weir_label_format("%d%% buf", share);
}

static void paint_wire_end(const struct painter *painter, const struct drawn_wire *wire)
{
    struct point at = input_point(&painter->diagram->boxes[wire->to], wire->input);
    if (at.y < painter->visible.y || at.y >= painter->visible.y + painter->visible.height)
        return;
    const struct weir_input *input = &painter->canvas->flow->components[wire->to].inputs[wire->input->index];
    size_t index = painter_wire_gauge(painter, wire);
    const struct weir_wire_gauge *gauge = index == NO_GAUGE ? NULL : &painter->gauges->wires[index];
    bool is_held_up = gauge && (painter_is_awaited(painter, index) || wire_is_backed_up(gauge));
    enum style style = is_held_up                  ? STYLE_WAITING
                       : painter->diagram->compact ? STYLE_WIRE
                                                   : box_style(painter, wire->to);
    bool is_selected = wire == diagram_wire(painter->diagram, painter->canvas->selected);
    paint_character(painter, at.x, at.y, U'▼', is_selected ? STYLE_SELECTED : style);

    const struct box *box = &painter->diagram->boxes[wire->to];
    struct weir_label queue = gauge ? queue_label(gauge, wire->input->name_room) : (struct weir_label){0};
    if (painter->diagram->compact) {
        bool is_last = wire->input == &box->inputs[box->input_count - 1];
        struct area room = {is_last ? at.x + 1 : at.x - COMPACT_FIGURE_WIDTH, at.y, COMPACT_FIGURE_WIDTH, 1};
        if (gauge && (is_last || wire->input->faces_left))
            paint_text(painter, room, !is_last, STYLE_DIM, weir_short_count_label(gauge->rows).text);
    } else if (queue.text[0]) {
        paint_beside(painter, at, wire->input, is_held_up ? STYLE_WAITING : STYLE_DIM, queue.text);
    } else if (input->lacks_order.count) {
        paint_beside(painter, at, wire->input, STYLE_ERROR, "no sort");
    } else {
        paint_beside(painter, at, wire->input, STYLE_DIM, wire->input->name);
    }
}

static size_t output_gauge(const struct painter *painter, const struct port *port)
{
    for (size_t i = 0; painter->gauges && i < painter->diagram->wire_count; i++)
        if (painter->diagram->wires[i].output == port)
            return painter_wire_gauge(painter, &painter->diagram->wires[i]);
    return NO_GAUGE;
}

/* Draws one part of a caption nearest the wire, and takes `width` columns from the room. */
static void paint_caption_part(const struct painter *painter, struct area *room, bool faces_left, int width,
                               enum style style, const char *text)
{
    paint_text(painter, *room, faces_left, style, text);
    room->x += faces_left ? 0 : width;
    room->width -= width;
}

/* Rows, rate and order, as many of them as fit. */
static void paint_caption(const struct painter *painter, size_t index, const struct port *port)
{
    const struct box *box = &painter->diagram->boxes[index];
    struct area room = caption_area(box, port, port->caption_room);
    struct area in_view = area_overlap(room, painter->visible);
    if (!in_view.width)
        return;
    struct weir_label order = order_label(&painter->canvas->flow->components[index].outputs[port->index]);
    size_t gauge = output_gauge(painter, port);
    if (gauge != NO_GAUGE) {
        const struct weir_wire_gauge *wire = &painter->gauges->wires[gauge];
        bool is_moving =
            sample_is_live(painter->moment) && painter->gauges->components[wire->from].activity != WEIR_FINISHED;
        room = in_view;
        paint_caption_part(painter, &room, port->faces_left, ROWS_WIDTH, STYLE_PLAIN,
                           weir_short_count_label(wire->rows).text);
        if (is_moving && room.width >= RATE_WIDTH - 1) {
            uint64_t rate = sample_wire_rate(painter->moment, gauge);
            paint_caption_part(painter, &room, port->faces_left, RATE_WIDTH, STYLE_DIM,
                               weir_label_format("%s/s", weir_short_count_label(rate).text).text);
        }
        if (text_width(order.text) > room.width)
            return;
    }
    paint_text(painter, room, port->faces_left, STYLE_ORDER, order.text);
}

static void paint_outputs(const struct painter *painter, size_t index)
{
    const struct box *box = &painter->diagram->boxes[index];
    const struct wire_draft *draft = painter->canvas->draft;
    for (size_t i = 0; i < box->output_count; i++) {
        const struct port *port = &box->outputs[i];
        struct point at = output_point(box, port);
        bool is_drafted = draft && draft->from == index && draft->output == port->index;
        uint32_t mark = !port->is_wired && !is_drafted ? U'○' : box_is_selected(painter, index) ? U'┯' : U'┬';
        paint_character(painter, at.x, at.y, mark, is_drafted ? STYLE_FOCUS : box_style(painter, index));
        paint_beside(painter, at, port, is_drafted ? STYLE_FOCUS : STYLE_DIM, port->name);
        paint_caption(painter, index, port);
    }
}

static void paint_open_inputs(const struct painter *painter, const struct box *box)
{
    for (size_t i = 0; i < box->input_count; i++) {
        const struct port *port = &box->inputs[i];
        if (port->is_wired)
            continue;
        struct point at = input_point(box, port);
        paint_character(painter, at.x, at.y, port->index == NO_PORT ? U'○' : '?', STYLE_ERROR);
        paint_beside(painter, at, port, STYLE_ERROR, port->name);
    }
}

void paint_ports(const struct painter *painter)
{
    const struct diagram *diagram = painter->diagram;
    for (size_t i = 0; i < diagram->box_count; i++) {
        struct area area = diagram->boxes[i].area;
        if (area.y + area.height < painter->visible.y || area.y >= painter->visible.y + painter->visible.height)
            continue;
        paint_open_inputs(painter, &diagram->boxes[i]);
        if (!diagram->compact)
            paint_outputs(painter, i);
    }
    for (size_t i = 0; i < diagram->wire_count; i++)
        paint_wire_end(painter, &diagram->wires[i]);
    const struct wire_draft *draft = painter->canvas->draft;
    if (draft)
        paint_character(painter, draft->end.x, draft->end.y, U'▼', STYLE_SELECTED);
}
