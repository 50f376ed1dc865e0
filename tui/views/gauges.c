#include "views/gauges.h"

#include "views/charts.h"
#include "views/labels.h"
#include "widgets/table.h"

#include <string.h>

enum { NAME, ROWS, BUFFERS, HELD, MEMORY, OVER_TIME, DISK, HITS, UNMATCHED, STATE, COLUMN_COUNT };

enum { BUFFER_BAR_WIDTH = 5, BUFFERS_A_BLOCK = 2, SHORT_NAME = 9, LONG_NAME = 28 };

/* A sparkline's top is at least this, so that a few buffers do not look like a flood. */
#define MIN_CHART_BYTES ((uint64_t)8 << 20)

struct gauge_table {
    struct surface *surface;
    struct area body;
    struct run_sample sample;
    struct wait_chain chain;
    struct table_column columns[COLUMN_COUNT];
    uint64_t chart_bytes;
};

static void plan_columns(struct gauge_table *table, int width)
{
    /* The latest sample decides, so that the columns hold still while the run is scrubbed. */
    const struct weir_snapshot *latest = sample_gauges(sample_latest(table->sample.recording));
    bool is_live = sample_is_live(table->sample);
    bool has_cache = false, has_unmatched = false;
    int names = 1;
    table->chart_bytes = MIN_CHART_BYTES;
    WEIR_EACH (gauge, latest->components, latest->component_count) {
        names = larger(names, text_width(gauge->name));
        has_cache |= hit_rate_label(gauge).text[0] != '\0';
        has_unmatched |= gauge->counters[WEIR_UNMATCHED_ROWS] > 0;
        if (gauge->peak_bytes > table->chart_bytes)
            table->chart_bytes = gauge->peak_bytes;
    }
    const struct table_column columns[COLUMN_COUNT] = {
        [NAME] = {"", smaller(names, width < 50 ? SHORT_NAME : 2 * SHORT_NAME), smaller(names, LONG_NAME), 9, false, 0},
        [ROWS] = {"rows", 5, 0, 8, true, 0},
        [BUFFERS] = {"buffers", is_live ? BUFFER_BAR_WIDTH + 5 : 0, 0, 3, false, 0},
        [HELD] = {is_live ? "held" : "most held", is_live ? 5 : 9, 0, 1, true, 0},
        [MEMORY] = {is_live ? "memory" : "peak", 6, 0, 7, true, 0},
        [OVER_TIME] = {"", is_too_short_to_chart(table->sample.recording) ? 0 : 7, 24, 5, false, 0},
        [DISK] = {"on disk", table->sample.recording->summary.spilled_bytes ? 7 : 0, 0, 4, true, 0},
        [HITS] = {"hits", has_cache ? 4 : 0, 0, 2, true, 0},
        [UNMATCHED] = {"no match", has_unmatched ? 8 : 0, 0, 2, true, 0},
        [STATE] = {"", is_live ? 22 : 0, 40, 0, false, 0},
    };
    memcpy(table->columns, columns, sizeof columns);
    table_fit(table->columns, COLUMN_COUNT, 1, width - 1);
}

static void put(const struct gauge_table *table, int y, int column, enum style style, struct weir_label label)
{
    table_put(table->surface, table->body, y, &table->columns[column], style, label.text);
}

static void draw_buffers(const struct gauge_table *table, int y, size_t component, enum style style)
{
    const struct weir_snapshot *gauges = sample_gauges(table->sample);
    uint64_t buffers = 0;
    bool has_input = false;
    for (size_t i = 0; i < gauges->wire_count; i++)
        if (gauges->wires[i].to == component) {
            buffers += gauges->wires[i].queued_buffers;
            has_input = true;
        }
    if (!has_input)
        return;
    struct area cell = table_cell(table->body, y, &table->columns[BUFFERS]);
    struct weir_label count =
        buffers < 10000 ? weir_label_format("%u", (unsigned)buffers) : weir_short_count_label(buffers);
    draw_bar(table->surface, cell, 0, 0, BUFFER_BAR_WIDTH, buffers, BUFFER_BAR_WIDTH * BUFFERS_A_BLOCK, style);
    surface_text_before(table->surface, cell, cell.width, 0, buffers ? STYLE_PLAIN : STYLE_DIM, count.text);
}

static void draw_line(const struct gauge_table *table, int y, size_t component, bool is_selected)
{
    const struct weir_snapshot *gauges = sample_gauges(table->sample);
    const struct weir_component_gauge *gauge = &gauges->components[component];
    bool is_live = sample_is_live(table->sample);
    bool is_holder = table->chain.wire_count && table->chain.holder == component;
    enum style figures = is_holder ? STYLE_WAITING : STYLE_PLAIN;
    enum style blocks = is_holder ? STYLE_WAITING : STYLE_GAUGE;
    uint64_t held = is_live ? gauge->held_rows : gauge->peak_held_rows;

    if (is_selected)
        surface_put(table->surface, table->body, 0, y, U'▸', STYLE_FOCUS);
    if (is_holder)
        surface_put(table->surface, table->body, table->body.width - 1, y, '!', STYLE_WAITING);
    table_put(table->surface, table->body, y, &table->columns[NAME], is_selected ? STYLE_FOCUS : figures, gauge->name);
    put(table, y, ROWS, STYLE_PLAIN, weir_short_count_label(gauge_rows(gauge)));
    draw_buffers(table, y, component, blocks);
    put(table, y, HELD, held ? figures : STYLE_DIM, weir_short_count_label(held));
    put(table, y, MEMORY, figures, weir_size_label(is_live ? gauge->bytes : gauge->peak_bytes));
    struct memory_chart chart = {table->sample,      component, table->sample.recording->summary.seconds,
                                 table->chart_bytes, blocks,    false};
    draw_memory_chart(table->surface, table_cell(table->body, y, &table->columns[OVER_TIME]), &chart);
    put(table, y, DISK, STYLE_WARNING, spill_label(gauge->spilled_bytes));
    put(table, y, HITS, STYLE_PLAIN, hit_rate_label(gauge));
    if (gauge->counters[WEIR_UNMATCHED_ROWS])
        put(table, y, UNMATCHED, STYLE_PLAIN, weir_short_count_label(gauge->counters[WEIR_UNMATCHED_ROWS]));
    if (table->columns[STATE].width)
        put(table, y, STATE, is_holder ? STYLE_WAITING : STYLE_DIM, activity_label(gauges, component));
}

/* Draws who waits for whom at the foot of the area, in short if need be, and returns the lines that it took. */
static int draw_chain(const struct gauge_table *table, struct area area)
{
    if (!table->chain.wire_count)
        return 0;
    struct weir_text words = {.memory = table->sample.recording->arena.memory};
    wait_chain_describe(&words, table->sample, &table->chain);
    const struct weir_snapshot *gauges = sample_gauges(table->sample);
    int spare = area.height - 1 - (int)gauges->component_count;
    int room = larger(spare, area.height / 4);
    if (paragraph_height(weir_text_string(&words), area.width - 4) > room) {
        weir_text_truncate(&words, 0);
        weir_text_format(&words, "%s %s", gauges->components[table->chain.holder].name,
                         activity_label(gauges, table->chain.holder).text);
    }
    int lines = smaller(paragraph_height(weir_text_string(&words), area.width - 4), room);
    int top = smaller(area.height - lines, area.height - spare + 1);
    struct area place = area_part(area, (struct area){3, top, area.width - 4, lines});
    if (lines)
        surface_put(table->surface, area, 1, top, '!', STYLE_WAITING);
    surface_paragraph(table->surface, place, 0, STYLE_PLAIN, weir_text_string(&words));
    weir_text_free(&words);
    return lines;
}

void gauges_draw(struct scroll *scroll, struct surface *surface, struct area area, struct run_sample sample,
                 const char *selected, bool follow)
{
    const struct weir_snapshot *gauges = sample_gauges(sample);
    surface_fill(surface, area, STYLE_PLAIN);
    if (!gauges) {
        scroll_fit(scroll, area.height, 0);
        draw_placeholder(surface, area, STYLE_DIM, "Run the flow to see its rows, buffers and memory.");
        return;
    }
    struct gauge_table table = {.surface = surface, .sample = sample, .chain = sample_wait_chain(sample)};
    plan_columns(&table, area.width);
    table_draw_headings(surface, area, 0, table.columns, COLUMN_COUNT);
    table.body = area_part(area, (struct area){0, 1, area.width, area.height - 1 - draw_chain(&table, area)});

    size_t chosen = sample_find_component(sample, selected, 0);
    scroll_fit(scroll, table.body.height, (int)gauges->component_count);
    if (follow && chosen != NO_GAUGE)
        scroll_reveal(scroll, (int)chosen);
    for (int row = scroll->top; row < scroll_end(scroll); row++)
        draw_line(&table, row - scroll->top, (size_t)row, (size_t)row == chosen);
}
