#include "canvas/painter.h"

#include "views/charts.h"
#include "views/labels.h"

#include <string.h>
#include <uchar.h>

/* A box that has held less than this keeps its subtitle during a run, rather than show a bar. */
#define NOTABLE_BYTES ((uint64_t)16 << 20)

#define SHORTEST_CUT_DETAIL 12

enum { TOP_LEFT, TOP_RIGHT, BOTTOM_LEFT, BOTTOM_RIGHT, ACROSS, DOWN };

static const struct weir_component_gauge *gauge_of_box(const struct painter *painter, size_t index)
{
    size_t gauge = painter_box_gauge(painter, index);
    return gauge == NO_GAUGE ? NULL : &painter->gauges->components[gauge];
}

/* The connection that does the box's work, or NULL. */
static const char *database_of(const struct painter *painter, size_t index)
{
    return painter->canvas->places ? painter->canvas->places[index].connection : NULL;
}

static bool has_failed(const struct painter *painter, size_t index)
{
    const char *failed = painter->gauges ? painter->moment.recording->summary.failed_component : NULL;
    return failed && !sample_is_live(painter->moment) && strcmp(failed, painter->diagram->boxes[index].name) == 0;
}

static bool is_holder(const struct painter *painter, size_t index)
{
    return painter->chain.wire_count && painter->chain.holder == painter_box_gauge(painter, index);
}

static bool is_in_chain(const struct painter *painter, size_t index)
{
    for (size_t i = 0; i < painter->chain.wire_count; i++)
        if (painter->gauges->wires[painter->chain.wires[i]].from == painter_box_gauge(painter, index))
            return true;
    return is_holder(painter, index);
}

bool box_is_selected(const struct painter *painter, size_t index)
{
    const struct canvas *canvas = painter->canvas;
    if (canvas->draft && canvas->draft->target != NO_PORT)
        return canvas->draft->target == index;
    return canvas->selected.kind == ITEM_BOX && canvas->selected.component == index;
}

enum style box_style(const struct painter *painter, size_t index)
{
    static const enum style by_group[] = {[WEIR_SOURCE] = STYLE_SOURCE,
                                          [WEIR_TRANSFORMATION] = STYLE_TRANSFORMATION,
                                          [WEIR_DESTINATION] = STYLE_DESTINATION};
    const struct weir_component *component = &painter->canvas->flow->components[index];
    if (!component->type || component->problem_count || has_failed(painter, index))
        return STYLE_ERROR;
    return is_in_chain(painter, index) ? STYLE_WAITING : by_group[component->type->group];
}

/* The one thing that most needs saying about a box. */
struct badge {
    struct weir_label label;
    enum style style;
};

static struct badge badge_of(const struct painter *painter, size_t index)
{
    const struct weir_component *component = &painter->canvas->flow->components[index];
    const struct weir_component_gauge *gauge = gauge_of_box(painter, index);
    if (component->problem_count > 1 && !painter->diagram->compact)
        return (struct badge){weir_label_format("✗%zu", component->problem_count), STYLE_ERROR};
    if (component->problem_count || has_failed(painter, index))
        return (struct badge){{"✗"}, STYLE_ERROR};
    if (is_holder(painter, index))
        return (struct badge){{"!"}, STYLE_WAITING};
    if (component->caution)
        return (struct badge){{"!"}, STYLE_WARNING};
    if (gauge && gauge->activity == WEIR_FINISHED && sample_is_live(painter->moment))
        return (struct badge){{"✓"}, STYLE_GOOD};
    return (struct badge){{""}, STYLE_PLAIN};
}

static void paint_border(const struct painter *painter, size_t index)
{
    const char32_t *lines = box_is_selected(painter, index) ? U"┏┓┗┛━┃"
                            : database_of(painter, index)   ? U"╭╮╰╯╌╎"
                                                            : U"╭╮╰╯─│";
    enum style style = box_style(painter, index);
    struct area area = painter->diagram->boxes[index].area;
    int right = area.x + area.width - 1;
    int bottom = area.y + area.height - 1;
    for (int x = area.x; x <= right; x++) {
        paint_character(painter, x, area.y, lines[x == area.x ? TOP_LEFT : x == right ? TOP_RIGHT : ACROSS], style);
        paint_character(painter, x, bottom,
                        lines[x == area.x  ? BOTTOM_LEFT
                              : x == right ? BOTTOM_RIGHT
                                           : ACROSS],
                        style);
    }
    for (int y = area.y + 1; y < bottom; y++) {
        paint_character(painter, area.x, y, lines[DOWN], style);
        paint_character(painter, right, y, lines[DOWN], style);
    }
}

static struct area box_line(const struct box *box, int line)
{
    return (struct area){box->area.x + BOX_PADDING, box->area.y + line, box->area.width - 2 * BOX_PADDING, 1};
}

static void paint_name(const struct painter *painter, size_t index, struct area room)
{
    const struct box *box = &painter->diagram->boxes[index];
    enum style style = box_is_selected(painter, index) ? STYLE_SELECTED : STYLE_STRONG;
    int width = paint_text(painter, room, false, style, box->name);
    if (style == STYLE_SELECTED) {
        paint_character(painter, room.x - 1, room.y, ' ', style);
        paint_character(painter, room.x + width, room.y, ' ', style);
    }
    if (box->is_marked)
        paint_character(painter, room.x - 1, room.y, U'●', style == STYLE_SELECTED ? style : STYLE_KEY);
}

/* Paints where the work is done if that is a database, else the memory in a run, else the box's tag if it fits beside
 * `taken` columns. Returns the room that is left. */
static struct area paint_tag(const struct painter *painter, size_t index, struct area room, int taken)
{
    const struct weir_component_gauge *gauge = gauge_of_box(painter, index);
    const char *database = database_of(painter, index);
    int spare = room.width - 1 - taken;
    struct weir_label tag = box_tag(&painter->canvas->flow->components[index]);
    if (database) {
        tag = weir_label_format("in %s", database);
        tag = text_width(tag.text) <= spare ? tag : weir_label_format("SQL");
    } else if (gauge) {
        tag = weir_size_label(sample_is_live(painter->moment) ? gauge->bytes : gauge->peak_bytes);
    }
    enum style style = database ? STYLE_ORDER : is_holder(painter, index) ? STYLE_WAITING : STYLE_DIM;
    if (database || gauge || (tag.text[0] && text_width(tag.text) <= spare))
        room.width -= 1 + paint_text(painter, room, true, style, tag.text);
    return room;
}

static void paint_name_line(const struct painter *painter, size_t index)
{
    const struct box *box = &painter->diagram->boxes[index];
    struct area room = box_line(box, BOX_NAME_LINE);
    paint_name(painter, index,
               box->tag_line == BOX_NAME_LINE ? paint_tag(painter, index, room, text_width(box->name)) : room);
}

static void paint_bar(const struct painter *painter, struct area room, uint64_t value, uint64_t full, enum style style)
{
    draw_bar(painter->surface, painter->canvas->view, room.x - painter->visible.x, room.y - painter->visible.y,
             room.width, value, full, style);
}

/* Returns whether the run had something to say in the subtitle's place. */
static bool paint_activity(const struct painter *painter, size_t index, struct area room)
{
    const struct weir_component_gauge *gauge = gauge_of_box(painter, index);
    const char *detail = painter->canvas->flow->components[index].detail;
    if (!gauge)
        return false;
    bool is_busy = sample_is_live(painter->moment) && gauge->activity != WEIR_FINISHED;
    uint64_t total = gauge->counters[WEIR_SOURCE_TOTAL];
    if (gauge->spilled_bytes) {
        struct weir_label spill = weir_label_format("%s to disk", weir_size_label(gauge->spilled_bytes).text);
        paint_text(painter, room, false, STYLE_WARNING, text_width(spill.text) <= room.width ? spill.text : "spills");
    } else if (gauge->counters[WEIR_CACHE_MISSES]) {
        room.width -=
            1 + paint_text(painter, room, true, STYLE_GAUGE, weir_label_format("%d%% hit", gauge_hit_rate(gauge)).text);
        paint_text(painter, room, false, STYLE_DIM, detail ? detail : "");
    } else if (is_busy && total) {
        uint64_t done = gauge->counters[WEIR_SOURCE_DONE];
        room.width -=
            1 + paint_text(painter, room, true, STYLE_DIM, weir_label_format("%3d%%", percentage(done, total)).text);
        paint_bar(painter, room, done, total, STYLE_SOURCE);
    } else if (is_busy && gauge->peak_bytes >= NOTABLE_BYTES) {
        paint_bar(painter, room, gauge->bytes, painter->gauges->peak_bytes,
                  is_holder(painter, index) ? STYLE_WAITING : STYLE_GAUGE);
    } else {
        return false;
    }
    return true;
}

static void paint_subtitle_line(const struct painter *painter, size_t index)
{
    const struct weir_component *component = &painter->canvas->flow->components[index];
    struct area room = box_line(&painter->diagram->boxes[index], BOX_SUBTITLE_LINE);
    struct badge badge = badge_of(painter, index);
    if (badge.label.text[0])
        room.width -= 1 + paint_text(painter, room, true, badge.style, badge.label.text);
    struct weir_label subtitle = box_subtitle(component);
    if (painter->diagram->boxes[index].tag_line == BOX_SUBTITLE_LINE)
        room = paint_tag(painter, index, room, text_width(subtitle.text));
    if (paint_activity(painter, index, room))
        return;
    /* A title alone reads better than one with a stump of its detail. */
    const char *dot = strstr(subtitle.text, " · ");
    if (dot && text_width(subtitle.text) > room.width && dot - subtitle.text + SHORTEST_CUT_DETAIL > room.width)
        subtitle.text[dot - subtitle.text] = '\0';
    paint_text(painter, room, false, STYLE_DIM, subtitle.text);
}

static void paint_note(const struct painter *painter, size_t index)
{
    const struct box *box = &painter->diagram->boxes[index];
    const char *note = weir_node_text(painter->canvas->flow->components[index].node, "note");
    for (int line = BOX_NOTE_LINE; note && line < box->area.height - 1; line++) {
        struct area room = box_line(box, line);
        const char *rest;
        size_t length = paragraph_line(note, room.width, &rest);
        bool is_cut = *rest && line == box->area.height - 2;
        paint_text(painter, room, false, STYLE_NULL,
                   weir_label_format("%.*s%s", (int)length, note, is_cut ? "…" : "").text);
        note = rest;
    }
}

static void paint_compact_box(const struct painter *painter, size_t index)
{
    const struct box *box = &painter->diagram->boxes[index];
    struct area room = box_line(box, BOX_NAME_LINE);
    struct badge badge = badge_of(painter, index);
    bool is_selected = box_is_selected(painter, index);
    const char32_t *brackets = database_of(painter, index) ? U"()" : U"[]";
    paint_character(painter, box->area.x, room.y, is_selected ? U'▶' : brackets[0], box_style(painter, index));
    paint_character(painter, box->area.x + box->area.width - 1, room.y, is_selected ? U'◀' : brackets[1],
                    box_style(painter, index));
    paint_text(painter, (struct area){room.x + 1, room.y, room.width, 1}, true, badge.style, badge.label.text);
    int slack = larger(1, (room.width - text_width(box->name)) / 2);
    paint_name(painter, index, (struct area){room.x + slack, room.y, room.width - slack - 1, 1});
}

void paint_box(const struct painter *painter, size_t index)
{
    if (painter->diagram->compact) {
        paint_compact_box(painter, index);
        return;
    }
    paint_border(painter, index);
    paint_name_line(painter, index);
    paint_subtitle_line(painter, index);
    paint_note(painter, index);
}
