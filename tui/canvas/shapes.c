#include "canvas/diagram.h"

#include "views/labels.h"

#include <string.h>

enum {
    MIN_WIDTH = 21,
    MIN_COMPACT_WIDTH = 11,
    LONGEST_NAME = 32,
    LONGEST_SUBTITLE = 19,
    LONGEST_PORT_NAME = 16,
    LONGEST_CAPTION = 20,
    MAX_NOTE_LINES = 2,
    BADGE_WIDTH = 2,
    FIGURE_WIDTH = 6,     /* 156 MB, or 6.3 M */
    QUEUE_WIDTH = 7,      /* 630 buf */
    MAX_ROOMY_INPUTS = 4, /* more inputs than this stand close together, with no figures between them */
    PORT_PITCH = 4
};

static bool is_transformation(const struct weir_component *component)
{
    return component->type && component->type->group == WEIR_TRANSFORMATION;
}

/* The length of "CSV" in "CSV Source", since the box's place and colour say the rest; 0 for any other title. */
static int short_title_length(const struct weir_component *component)
{
    const char *title = component->type->title;
    const char *last_word = strrchr(title, ' ');
    bool names_group = last_word && (strcmp(last_word, " Source") == 0 || strcmp(last_word, " Destination") == 0);
    return names_group && component->detail ? (int)(last_word - title) : 0;
}

struct weir_label box_tag(const struct weir_component *component)
{
    if (!component->type)
        return (struct weir_label){0};
    if (is_transformation(component))
        return weir_label_format("%s", component->blocking == WEIR_BLOCKING ? "blocks" : "");
    return weir_label_format("%.*s", short_title_length(component), component->type->title);
}

struct weir_label box_subtitle(const struct weir_component *component)
{
    if (!component->type)
        return weir_label_format("unknown type");
    if (!component->detail)
        return weir_label_format("%s", component->type->title);
    if (!is_transformation(component))
        return weir_label_format("%s", component->detail);
    return weir_label_format("%s · %s", component->type->title, component->detail);
}

static bool add_port(struct weir_arena *arena, struct port **ports, size_t *count, size_t index, const char *name)
{
    if (!WEIR_ARENA_EXTEND(arena, *ports, *count))
        return false;
    (*ports)[(*count)++] = (struct port){.index = index, .name = name};
    return true;
}

static bool add_given_input(struct box *box, struct weir_arena *arena, const struct weir_component *component,
                            size_t index)
{
    const struct weir_input *input = &component->inputs[index];
    bool has_role = strcmp(input->property, "input") != 0 && strcmp(input->property, "inputs") != 0;
    const char *name = !input->from ? input->written : has_role ? input->property : NULL;
    return add_port(arena, &box->inputs, &box->input_count, index, name);
}

/* The inputs that the file gives, with an open port in the place of each one that it must still give. */
static bool list_inputs(struct box *box, struct weir_arena *arena, const struct weir_component *component)
{
    size_t next = 0;
    for (size_t i = 0; component->type && component->type->properties[i]; i++) {
        const struct weir_property *property = component->type->properties[i];
        if (property->kind != WEIR_PROPERTY_INPUT && property->kind != WEIR_PROPERTY_INPUTS)
            continue;
        size_t needed = !property->required ? 0 : property->kind == WEIR_PROPERTY_INPUTS ? 2 : 1;
        size_t first = next;
        for (; next < component->input_count && strcmp(component->inputs[next].property, property->key) == 0; next++)
            add_given_input(box, arena, component, next);
        for (size_t given = next - first; given < needed; given++)
            add_port(arena, &box->inputs, &box->input_count, NO_PORT, needed > 1 ? "input" : property->key);
    }
    for (; next < component->input_count; next++)
        add_given_input(box, arena, component, next);
    return !arena->exhausted;
}

static bool list_outputs(struct box *box, struct weir_arena *arena, const struct weir_component *component)
{
    for (size_t i = 0; i < component->output_count; i++) {
        const struct weir_output *output = &component->outputs[i];
        if (output->active || output->reader_count)
            add_port(arena, &box->outputs, &box->output_count, i, output->name);
    }
    if (box->output_count == 1 && box->outputs[0].index == 0)
        box->outputs[0].name = NULL;
    return !arena->exhausted;
}

static int name_width(const struct port *port, int least)
{
    return clamped(port->name ? text_width(port->name) : 0, least, LONGEST_PORT_NAME);
}

/* Spaces the ports from column 0, as `first ▼───▼ second ─▼ last`. Returns the width of box that they need. */
static int space_ports(struct port *ports, size_t count, int min_room, bool compact)
{
    int x = 0;
    int ends = 0;
    for (size_t i = 0; i < count; i++) {
        bool is_end = i == 0 || i + 1 == count;
        ports[i].x = x;
        ports[i].faces_left = i == 0 && count > 1;
        ports[i].name_room = compact ? 0 : name_width(&ports[i], min_room);
        ends += is_end ? ports[i].name_room : 0;
        x += compact ? 2 : is_end || !ports[i].name_room ? PORT_PITCH : (ports[i].name_room + PORT_PITCH) & ~1;
    }
    if (!count)
        return 0;
    int margins = compact ? 2 : 6;
    return ports[count - 1].x + 1 + margins + (count == 1 ? 2 * ends : ends);
}

/* Centres the ports, as far as the names at their ends allow, and gives those names all the room there is. */
static void centre_ports(struct port *ports, size_t count, int width, bool compact)
{
    if (!count)
        return;
    struct port *first = &ports[0];
    struct port *last = &ports[count - 1];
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

static void size_captions(struct box *box, const struct weir_component *component)
{
    for (size_t i = 0; i < box->output_count; i++) {
        struct port *port = &box->outputs[i];
        const struct weir_output *output = &component->outputs[port->index];
        /* An output that nothing reads shows its order only where the flow ends. */
        int order_width = output->reader_count || box->output_count == 1 ? text_width(order_label(output).text) : 0;
        port->caption_wanted = clamped(order_width, output->reader_count ? FIGURE_WIDTH : 0, LONGEST_CAPTION);
        if (!port->faces_left && i + 1 < box->output_count)
            port->caption_wanted = smaller(port->caption_wanted, port[1].x - port->x - 3);
    }
}

static int content_width(struct box *box, const struct weir_component *component, bool compact)
{
    int name = smaller(text_width(component->name), LONGEST_NAME);
    if (compact)
        return larger(MIN_COMPACT_WIDTH, name + 2 * BOX_PADDING + BADGE_WIDTH);
    int subtitle = text_width(box_subtitle(component).text);
    int inside = larger(MIN_WIDTH - 2 * BOX_PADDING, name);
    bool tag_goes_below = name + 1 + FIGURE_WIDTH > inside && subtitle + 1 + FIGURE_WIDTH + BADGE_WIDTH <= inside;
    box->tag_line = tag_goes_below ? BOX_SUBTITLE_LINE : BOX_NAME_LINE;
    if (!tag_goes_below)
        inside = larger(inside, name + 1 + FIGURE_WIDTH);
    /* A transformation's title always shows, and its detail if that takes only a little more. */
    if (is_transformation(component))
        inside = larger(inside, subtitle <= LONGEST_SUBTITLE ? subtitle : text_width(component->type->title));
    return inside + 2 * BOX_PADDING;
}

bool box_shape(struct box *box, struct weir_arena *arena, const struct weir_component *component, bool compact)
{
    box->name = weir_arena_text(arena, component->name);
    if (!list_inputs(box, arena, component) || !list_outputs(box, arena, component))
        return false;

    int queue_room = box->input_count <= MAX_ROOMY_INPUTS ? QUEUE_WIDTH : 0;
    int width = content_width(box, component, compact);
    width = larger(width, space_ports(box->inputs, box->input_count, queue_room, compact));
    width = larger(width, space_ports(box->outputs, box->output_count, FIGURE_WIDTH, compact));
    box->area.width = width | 1; /* so that it has a middle column */
    centre_ports(box->inputs, box->input_count, box->area.width, compact);
    centre_ports(box->outputs, box->output_count, box->area.width, compact);
    if (compact) {
        box->area.height = 2;
        return true;
    }

    const char *note = weir_node_text(component->node, "note");
    int note_lines = note ? paragraph_height(note, box->area.width - 2 * BOX_PADDING) : 0;
    box->area.height = BOX_NOTE_LINE + smaller(note_lines, MAX_NOTE_LINES) + 1;
    size_captions(box, component);
    return true;
}
