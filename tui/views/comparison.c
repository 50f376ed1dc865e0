#include "views/comparison.h"

#include "views/charts.h"
#include "views/job_panes.h"
#include "views/labels.h"
#include "widgets/table.h"

#include <inttypes.h>
#include <string.h>

enum { ROWS, HELD, PEAK, DISK, HITS, BUSY, FIGURE_COUNT };
enum {
    HEADING_LINES = 3,
    CHART_LINES = 4,
    TABLE_TOP = HEADING_LINES + CHART_LINES + 1,
    MAX_NAME_WIDTH = 24,
    SIDE_GAP = 2
};

/* A figure is pointed out when it is this many times the other run's, and large enough to matter. */
#define STRIKING_RATIO 2
#define NOTABLE_ROWS 100000
#define NOTABLE_BYTES ((uint64_t)8 << 20)

struct compared_run {
    const struct weir_recording *recording;
    struct run_sample sample; /* the run's last; none if either run is a job */
    struct area area;
    struct table_column columns[FIGURE_COUNT];
};

struct run_comparison {
    struct surface *surface;
    struct area area;
    int top; /* where the first line is, once scrolled */
    struct compared_run sides[2];
    int side_count, name_width;
};

static const struct weir_run_summary *summary_of(const struct compared_run *side)
{
    return &side->recording->summary;
}

static const struct compared_run *other_side(const struct run_comparison *view, const struct compared_run *side)
{
    return &view->sides[side == view->sides ? view->side_count - 1 : 0];
}

static enum style contrast(uint64_t own, uint64_t other, uint64_t notable)
{
    if (own >= notable && own / STRIKING_RATIO >= other)
        return STYLE_WARNING;
    return other >= notable && other / STRIKING_RATIO >= own ? STYLE_GOOD : STYLE_PLAIN;
}

static void draw_heading(const struct run_comparison *view, const struct compared_run *side)
{
    const struct weir_run_summary *run = summary_of(side);
    struct surface *surface = view->surface;
    struct weir_label name = run->id ? weir_label_format("run %" PRId64, run->id) : weir_label_format("this run");
    int x = surface_text(surface, side->area, 0, view->top, STYLE_STRONG, name.text);
    surface_text(surface, side->area, x + 2, view->top, STYLE_DIM, date_label(run->started).text);
    x = surface_text(surface, side->area, 0, view->top + 1, outcome_style(run->outcome), outcome_label(run).text);
    surface_text(surface, side->area, x + 2, view->top + 1, STYLE_WARNING, run_kind_label(run).text);
    x = surface_format(surface, side->area, 0, view->top + 2, STYLE_PLAIN, run->budget ? "%s, " : "%s",
                       duration_label(run->seconds).text);
    if (!run->budget)
        return;
    x = surface_format(surface, side->area, x, view->top + 2,
                       contrast(run->peak_bytes, summary_of(other_side(view, side))->peak_bytes, NOTABLE_BYTES),
                       "peak %s", weir_size_label(run->peak_bytes).text);
    surface_format(surface, side->area, x, view->top + 2, STYLE_DIM, " of %s", weir_size_label(run->budget).text);
}

static void draw_chart(const struct run_comparison *view, const struct compared_run *side)
{
    const struct weir_run_summary *own = summary_of(side);
    const struct weir_run_summary *other = summary_of(other_side(view, side));
    struct memory_chart chart = {.until = side->sample,
                                 .component = NO_GAUGE,
                                 .seconds = own->seconds > other->seconds ? own->seconds : other->seconds,
                                 .full = own->peak_bytes > other->peak_bytes ? own->peak_bytes : other->peak_bytes,
                                 .style = STYLE_GAUGE};
    int top = view->top + HEADING_LINES;
    if (top < 0 || top + CHART_LINES > view->area.height)
        return;
    draw_memory_chart(view->surface, area_part(side->area, (struct area){0, top, side->area.width, CHART_LINES}),
                      &chart);
    surface_text_before(view->surface, view->area, view->name_width, top, STYLE_DIM, weir_size_label(chart.full).text);
    surface_text_before(view->surface, view->area, view->name_width, top + CHART_LINES - 1, STYLE_DIM, "0");
}

static const struct weir_component_gauge *gauge_named(const struct compared_run *side, const char *name)
{
    size_t index = sample_find_component(side->sample, name, 0);
    return index == NO_GAUGE ? NULL : &sample_gauges(side->sample)->components[index];
}

static void draw_figures(const struct run_comparison *view, const struct compared_run *side, int y, const char *name)
{
    const struct weir_component_gauge *own = gauge_named(side, name);
    const struct weir_component_gauge *other = gauge_named(other_side(view, side), name);
    if (!own) {
        surface_text(view->surface, side->area, 0, y, STYLE_NULL, "not in this run");
        return;
    }
    other = other ? other : own;
    const struct {
        struct weir_label label;
        enum style style;
    } cells[FIGURE_COUNT] = {
        [ROWS] = {weir_short_count_label(gauge_rows(own)), STYLE_PLAIN},
        [HELD] = {weir_short_count_label(own->peak_held_rows),
                  contrast(own->peak_held_rows, other->peak_held_rows, NOTABLE_ROWS)},
        [PEAK] = {weir_size_label(own->peak_bytes), contrast(own->peak_bytes, other->peak_bytes, NOTABLE_BYTES)},
        [DISK] = {spill_label(own->spilled_bytes), STYLE_WARNING},
        [HITS] = {hit_rate_label(own), STYLE_PLAIN},
        [BUSY] = {duration_label((double)own->busy_nanoseconds / 1e9), STYLE_PLAIN},
    };
    for (size_t i = 0; i < FIGURE_COUNT; i++)
        table_put(view->surface, side->area, y, &side->columns[i], cells[i].style, cells[i].label.text);
}

/* Goes through the first run's components, and then those that only the second has. Returns how many there are. */
static int draw_components(const struct run_comparison *view, bool only_count)
{
    int count = 0;
    for (int i = 0; i < view->side_count; i++) {
        const struct weir_snapshot *gauges = sample_gauges(view->sides[i].sample);
        for (size_t j = 0; gauges && j < gauges->component_count; j++) {
            const char *name = gauges->components[j].name;
            if (i > 0 && sample_find_component(view->sides[0].sample, name, j) != NO_GAUGE)
                continue;
            int y = view->top + TABLE_TOP + 1 + count++;
            if (only_count || y < 0 || y >= view->area.height)
                continue;
            table_put(view->surface, view->area, y, &(struct table_column){.x = 1, .width = view->name_width - 1},
                      STYLE_PLAIN, name);
            for (int k = 0; k < view->side_count; k++)
                draw_figures(view, &view->sides[k], y, name);
        }
    }
    return count;
}

static void divide_area(struct run_comparison *view)
{
    bool has_spill = false;
    bool has_cache = false;
    int names = (int)strlen("999 MB");
    for (int i = 0; i < view->side_count; i++) {
        const struct weir_snapshot *gauges = sample_gauges(view->sides[i].sample);
        has_spill |= summary_of(&view->sides[i])->spilled_bytes > 0;
        for (size_t j = 0; gauges && j < gauges->component_count; j++) {
            names = larger(names, text_width(gauges->components[j].name));
            has_cache |= hit_rate_label(&gauges->components[j]).text[0] != '\0';
        }
    }
    view->name_width =
        view->sides[0].sample.recording ? 1 + smaller(names, smaller(MAX_NAME_WIDTH, view->area.width / 6)) : 0;
    int pitch = (view->area.width - view->name_width - 1) / view->side_count;
    const struct table_column columns[FIGURE_COUNT] = {
        [ROWS] = {"rows", 5, 0, 2, true, 0},
        [HELD] = {"held", 5, 7, 4, true, 0},
        [PEAK] = {"peak", 6, 8, 5, true, 0},
        [DISK] = {"disk", has_spill ? 6 : 0, 8, 3, true, 0},
        [HITS] = {"hits", has_cache ? 4 : 0, 6, 1, true, 0},
        [BUSY] = {"busy", 6, 8, 0, true, 0},
    };
    for (int i = 0; i < view->side_count; i++) {
        struct compared_run *side = &view->sides[i];
        side->area = area_part(
            view->area, (struct area){view->name_width + SIDE_GAP + i * pitch, 0, pitch - SIDE_GAP, view->area.height});
        memcpy(side->columns, columns, sizeof columns);
        table_fit(side->columns, FIGURE_COUNT, 0, pitch - SIDE_GAP - 1);
    }
}

/* From line `y`; gives the next free line. */
static int draw_records(const struct run_comparison *view, struct weir_memory *memory, struct surface *surface, int y)
{
    enum { LABEL_WIDTH = 14 };
    int end = y;
    for (int i = 0; i < view->side_count; i++) {
        struct pane_writer writer = {.surface = surface,
                                     .area = view->sides[i].area,
                                     .y = y,
                                     .label_width = LABEL_WIDTH,
                                     .value.memory = memory,
                                     .has_lines = true,
                                     .wants_gap = true};
        record_write(&writer, view->sides[i].recording);
        end = larger(end, writer.y);
        weir_text_free(&writer.value);
    }
    return end;
}

void comparison_draw(struct scroll *scroll, struct surface *surface, struct area area,
                     const struct weir_recording *before, const struct weir_recording *after)
{
    struct run_comparison view = {.surface = surface,
                                  .area = area,
                                  .sides = {{.recording = before}, {.recording = after}},
                                  .side_count = after ? 2 : 1};
    bool has_gauges = before->sample_count && (!after || after->sample_count);
    for (int i = 0; has_gauges && i < view.side_count; i++)
        view.sides[i].sample = sample_latest(view.sides[i].recording);
    surface_fill(surface, area, STYLE_PLAIN);
    divide_area(&view);
    int records = has_gauges ? TABLE_TOP + 1 + draw_components(&view, true) : HEADING_LINES;
    scroll_fit(scroll, area.height, draw_records(&view, before->arena.memory, &(struct surface){0}, records));
    view.top = -scroll->top;
    for (int i = 0; i < view.side_count; i++) {
        draw_heading(&view, &view.sides[i]);
        if (!has_gauges)
            continue;
        draw_chart(&view, &view.sides[i]);
        table_draw_headings(surface, view.sides[i].area, view.top + TABLE_TOP, view.sides[i].columns, FIGURE_COUNT);
    }
    draw_components(&view, false);
    draw_records(&view, before->arena.memory, surface, view.top + records);
}
