#include "canvas/diagram.h"

enum {
    MIN_WIDTH = 21,
    MIN_COMPACT_WIDTH = 11,
    MAX_NAME_WIDTH = 32,

    MAX_PORT_NAME_WIDTH = 16,
    MAX_CAPTION_WIDTH = 20,
    MAX_NOTE_LINES = 2,
    BADGE_WIDTH = 2,
    EDGE_LABEL_WIDTH = 7, /* 630 buf */
    MAX_ROOMY_INPUTS = 4, /* more inputs than this stand close together, with no labels between them */
    PORT_PITCH = 4
};

static struct box_port *copy_ports(struct weir_arena *arena, const struct graph_port *given, size_t count)
{
    struct box_port *ports = WEIR_ARENA_NEW(arena, struct box_port, count);
    for (size_t i = 0; ports && i < count; i++)
        ports[i] = (struct box_port){.id = given[i].id, .name = given[i].name, .caption = given[i].caption};
    return ports;
}

/* Spaces the ports from column 0, as `first ▼───▼ second ─▼ last`. Returns the width of box that they need. */
static int space_ports(struct box_port *ports, size_t count, int min_room, bool compact)
{
    int x = 0;
    int ends = 0;
    for (size_t i = 0; i < count; i++) {
        bool is_end = i == 0 || i + 1 == count;
        ports[i].x = x;
        ports[i].faces_left = i == 0 && count > 1;
        ports[i].name_room =
            compact ? 0 : clamped(ports[i].name ? text_width(ports[i].name) : 0, min_room, MAX_PORT_NAME_WIDTH);
        ends += is_end ? ports[i].name_room : 0;
        x += compact ? 2 : is_end || !ports[i].name_room ? PORT_PITCH : (ports[i].name_room + PORT_PITCH) & ~1;
    }
    if (!count)
        return 0;
    int margins = compact ? 2 : 6;
    return ports[count - 1].x + 1 + margins + (count == 1 ? 2 * ends : ends);
}

/* Centres the ports, as far as the names at their ends allow, and gives those names all the room there is. */
static void centre_ports(struct box_port *ports, size_t count, int width, bool compact)
{
    if (!count)
        return;
    struct box_port *first = &ports[0];
    struct box_port *last = &ports[count - 1];
    int shift = (width - 1 - last->x) / 2;
    if (count > 1 && !compact)
        shift = clamped(shift, first->name_room + 3, width - 4 - last->name_room - last->x);
    for (size_t i = 0; i < count; i++)
        ports[i].x += shift;
    if (!compact) {
        first->name_room = first->x - 3;
        last->name_room = width - 4 - last->x;
    }
}

void box_size_captions(struct drawn_box *box)
{
    for (size_t i = 0; i < box->output_count; i++) {
        struct box_port *port = &box->outputs[i];
        /* Of several outputs, one with no wire does not show its caption. */
        int width = port->caption && (port->wire || box->output_count == 1) ? text_width(port->caption) : 0;
        port->caption_wanted = clamped(width, port->wire ? FIGURE_WIDTH : 0, MAX_CAPTION_WIDTH);
        if (!port->faces_left && i + 1 < box->output_count)
            port->caption_wanted = smaller(port->caption_wanted, port[1].x - port->x - 3);
    }
}

static int content_width(struct drawn_box *box, const struct graph_node *node, bool compact)
{
    int name = smaller(text_width(node->name), MAX_NAME_WIDTH);
    if (compact)
        return larger(MIN_COMPACT_WIDTH, name + 2 * BOX_PADDING + BADGE_WIDTH);
    int subtitle = text_width(node->subtitle);
    int inside = larger(MIN_WIDTH - 2 * BOX_PADDING, name);
    bool tag_goes_below = name + 1 + FIGURE_WIDTH > inside && subtitle + 1 + FIGURE_WIDTH + BADGE_WIDTH <= inside;
    box->tag_line = tag_goes_below ? BOX_SUBTITLE_LINE : BOX_NAME_LINE;
    if (!tag_goes_below)
        inside = larger(inside, name + 1 + FIGURE_WIDTH);
    return larger(inside, node->subtitle_width) + 2 * BOX_PADDING;
}

bool box_shape(struct drawn_box *box, struct weir_arena *arena, const struct graph_node *node, bool compact)
{
    *box = (struct drawn_box){.node = node,
                              .name = weir_arena_text(arena, node->name),
                              .inputs = copy_ports(arena, node->inputs, node->input_count),
                              .input_count = node->input_count,
                              .outputs = copy_ports(arena, node->outputs, node->output_count),
                              .output_count = node->output_count};
    if (arena->exhausted)
        return false;

    int label_room = box->input_count <= MAX_ROOMY_INPUTS ? EDGE_LABEL_WIDTH : 0;
    int width = content_width(box, node, compact);
    width = larger(width, space_ports(box->inputs, box->input_count, label_room, compact));
    width = larger(width, space_ports(box->outputs, box->output_count, FIGURE_WIDTH, compact));
    box->area.width = width | 1; /* so that it has a middle column */
    centre_ports(box->inputs, box->input_count, box->area.width, compact);
    centre_ports(box->outputs, box->output_count, box->area.width, compact);
    int note_lines = node->note ? paragraph_height(node->note, box->area.width - 2 * BOX_PADDING) : 0;
    box->head_height = compact ? 2 : BOX_NOTE_LINE + smaller(note_lines, MAX_NOTE_LINES);
    box->area.height = box->head_height + !compact;
    return true;
}

struct point box_enclose(struct drawn_box *frame, struct area contents)
{
    int width = larger(frame->area.width, contents.width + 2 * BOX_PADDING) | 1,
        shift = (width - frame->area.width) / 2;
    frame->area.width = width;
    frame->area.height = frame->head_height + larger(contents.height, 1) + 1;
    WEIR_EACH (port, frame->inputs, frame->input_count)
        port->x += shift;
    WEIR_EACH (port, frame->outputs, frame->output_count)
        port->x += shift;
    return (struct point){(width - contents.width) / 2, frame->head_height};
}
