#include "canvas/diagram.h"

#include <stdlib.h>

enum {
    MIN_WIDTH = 21,
    MIN_COMPACT_WIDTH = 11,
    MAX_NAME_WIDTH = 32,

    MAX_PORT_NAME_WIDTH = 16,
    MAX_CAPTION_WIDTH = 20,
    MAX_NOTE_LINES = 2,
    BADGE_WIDTH = 2,
    EDGE_LABEL_WIDTH = 7, /* 630 buf */
    PORT_PITCH = 4
};

static struct box_port *copy_ports(struct weir_arena *arena, const struct graph_port *given, size_t count)
{
    struct box_port *ports = WEIR_ARENA_NEW(arena, struct box_port, count);
    for (size_t i = 0; ports && i < count; i++)
        ports[i] =
            (struct box_port){.id = given[i].id, .name = given[i].name, .caption = given[i].caption, .place = (int)i};
    return ports;
}

static int compare_ports(const void *left_address, const void *right_address)
{
    const struct box_port *left = *(struct box_port *const *)left_address;
    const struct box_port *right = *(struct box_port *const *)right_address;
    return left->key < right->key ? -1 : left->key > right->key ? 1 : left->place - right->place;
}

void box_sort_ports(const struct drawn_box *box, struct box_port *ports, size_t count)
{
    for (size_t i = 0; i < count; i++)
        box->row[i] = &ports[i];
    qsort(box->row, count, sizeof(struct box_port *), compare_ports);
    for (size_t i = 0; i < count; i++)
        box->row[i]->place = (int)i;
}

/* The ports of one border. */
struct port_row {
    struct box_port *first, *last, *main;
    int before, width; /* the columns that it needs before its first port, and in all */
};

/* Spaces the ports from column 0, as `first ▼───▼ second ─▼ last`. */
static struct port_row space_ports(const struct drawn_box *box, struct box_port *ports, size_t count, int min_room,
                                   bool compact)
{
    struct port_row row = {0};
    WEIR_EACH (port, ports, count)
        box->row[port->place] = port;
    const struct box_port *bus = NULL;
    int x = 0;
    for (size_t i = 0; i < count; i++) {
        struct box_port *port = box->row[i];
        row.main = port->is_main ? port : row.main;
        if (port->bus && bus) {
            port->x = bus->x;
            continue;
        }
        bus = port->bus ? port : bus;
        port->x = x;
        port->faces_left = i == 0 && count > 1;
        port->name_room = compact ? 0 : clamped(port->name ? text_width(port->name) : 0, min_room, MAX_PORT_NAME_WIDTH);
        x += compact ? 2 : i == 0 || !port->name_room ? PORT_PITCH : (port->name_room + PORT_PITCH) & ~1;
        row.first = row.first ? row.first : port;
        row.last = port;
    }
    if (count) {
        int margin = compact ? 1 : 3;
        row.before = margin + row.first->name_room;
        row.width = row.before + row.last->x + 1 + row.last->name_room + margin;
    }
    return row;
}

/* Puts the main port at `axis`. Without one it centres the ports, as far as the names at their ends allow. Those
 * names then get all the room there is. */
static void shift_ports(struct box_port *ports, size_t count, struct port_row row, int width, int axis, bool compact)
{
    if (!count)
        return;
    int shift = row.main ? axis - row.main->x
                         : clamped((width - 1 - row.last->x) / 2, row.before, width - row.width + row.before);
    WEIR_EACH (port, ports, count)
        port->x += shift;
    if (!compact) {
        row.last->name_room = row.last->bus ? 0 : width - 4 - row.last->x;
        if (row.first != row.last)
            row.first->name_room = row.first->bus ? 0 : row.first->x - 3;
    }
}

/* Call it while `row` has the outputs. */
static void size_captions(struct drawn_box *box)
{
    for (size_t i = 0; i < box->output_count; i++) {
        struct box_port *port = box->row[i];
        /* Of several outputs, one with no wire does not show its caption. */
        int width = port->caption && (port->wire || box->output_count == 1) ? text_width(port->caption) : 0;
        port->caption_wanted = clamped(width, port->wire ? FIGURE_WIDTH : 0, MAX_CAPTION_WIDTH);
        if (!port->faces_left && i + 1 < box->output_count)
            port->caption_wanted = smaller(port->caption_wanted, box->row[i + 1]->x - port->x - 3);
    }
}

static void number_inputs(struct drawn_box *box)
{
    static const char *const ordinals[MAX_ROOMY_INPUTS] = {"1st", "2nd", "3rd", "4th"};
    bool is_shuffled = false;
    for (size_t i = 0; i < box->input_count; i++)
        is_shuffled |= box->inputs[i].place != (int)i;
    for (size_t i = 0; is_shuffled && box->input_count <= MAX_ROOMY_INPUTS && i < box->input_count; i++)
        if (!box->inputs[i].name)
            box->inputs[i].name = ordinals[i];
}

void box_space_ports(struct drawn_box *box, bool compact)
{
    if (box->node->inputs_are_a_list)
        number_inputs(box);
    int label_room = box->input_count <= MAX_ROOMY_INPUTS ? EDGE_LABEL_WIDTH : 0;
    struct port_row inputs = space_ports(box, box->inputs, box->input_count, label_room, compact);
    struct port_row outputs = space_ports(box, box->outputs, box->output_count, FIGURE_WIDTH, compact);
    /* The main path enters and leaves in one column, which needs this many before it, and from it on. */
    int left = 0, right = 0;
    const struct port_row rows[] = {inputs, outputs};
    WEIR_EACH (row, rows, WEIR_COUNT(rows)) {
        if (row->main) {
            left = larger(left, row->before + row->main->x);
            right = larger(right, row->width - row->before - row->main->x);
        }
    }
    /* An odd width has a middle column. */
    int width = box->area.width =
        larger(larger(box->area.width, left + right), larger(inputs.width, outputs.width)) | 1;
    int axis = clamped(width / 2, left, width - right);
    shift_ports(box->inputs, box->input_count, inputs, width, axis, compact);
    shift_ports(box->outputs, box->output_count, outputs, width, axis, compact);
    if (!compact)
        size_captions(box);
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
                              .output_count = node->output_count,
                              .row = WEIR_ARENA_NEW(arena, struct box_port *, node->input_count + node->output_count)};
    if (arena->exhausted)
        return false;

    box->area.width = content_width(box, node, compact) | 1;
    int note_lines = node->note ? paragraph_height(node->note, box->area.width - 2 * BOX_PADDING) : 0;
    box->head_height = compact ? 2 : BOX_NOTE_LINE + smaller(note_lines, MAX_NOTE_LINES);
    box->area.height = box->head_height + !compact;
    return true;
}

struct point box_enclose(struct drawn_box *frame, struct area contents)
{
    int width = frame->area.width = larger(frame->area.width, contents.width + 2 * BOX_PADDING) | 1;
    frame->area.height = frame->head_height + larger(contents.height, 1) + 1;
    return (struct point){(width - contents.width) / 2, frame->head_height};
}
