#include "views/gauges.h"

#include "views/charts.h"
#include "views/labels.h"

enum { SCALE_WIDTH = 8, MIN_SHARE = 10 };

static struct area chart_area(struct area area)
{
    return area_part(area, (struct area){SCALE_WIDTH, 0, area.width - SCALE_WIDTH - 1, area.height - 1});
}

static int column_of(struct area chart, const struct weir_recording *recording, size_t index)
{
    double seconds = recording->summary.seconds;
    double share = seconds > 0 ? recording->samples[index]->seconds / seconds : 1;
    return share < 1 ? (int)(share * chart.width) : chart.width - 1;
}

size_t timeline_sample_at(struct area area, struct run_sample sample, int x)
{
    struct area chart = chart_area(area);
    size_t index = sample_latest(sample.recording).index;
    while (index > 0 && column_of(chart, sample.recording, index) > x - chart.x)
        index--;
    return index;
}

static void draw_axis(struct surface *surface, struct area area, struct run_sample sample, size_t component)
{
    struct area chart = chart_area(area);
    struct area axis = area_part(area, (struct area){SCALE_WIDTH, area.height - 1, chart.width, 1});
    const struct weir_snapshot *gauges = sample_gauges(sample);
    int cursor = column_of(chart, sample.recording, sample.index);
    for (int x = 0; x < axis.width; x++)
        surface_put(surface, axis, x, 0, U'─', STYLE_BORDER);
    surface_put(surface, axis, cursor, 0, U'▲', STYLE_FOCUS);

    struct weir_label reading =
        weir_label_format(" %s  all %s ", duration_label(gauges->seconds).text, weir_size_label(gauges->bytes).text);
    int width = text_width(reading.text);
    int start = cursor + width < axis.width ? cursor + 1 : larger(cursor - width, 0);
    surface_text(surface, axis, start, 0, STYLE_FOCUS, reading.text);
    if (component == NO_GAUGE)
        return;
    /* The key to the chart's solid part goes on whichever side of the reading has room. */
    struct weir_label key = weir_label_format(" ■ %s %s ", gauges->components[component].name,
                                              weir_size_label(gauges->components[component].bytes).text);
    if (text_width(key.text) < smaller(start, cursor))
        surface_text(surface, axis, 0, 0, STYLE_GAUGE, key.text);
    else if (start + width + 1 + text_width(key.text) < axis.width)
        surface_text_before(surface, axis, axis.width, 0, STYLE_GAUGE, key.text);
}

void timeline_draw(struct surface *surface, struct area area, struct run_sample sample, const char *selected)
{
    surface_fill(surface, area, STYLE_PLAIN);
    if (!sample.recording) {
        draw_placeholder(surface, area, STYLE_DIM, "Run the flow to see its memory over time.");
        return;
    }
    const struct weir_run_summary *run = &sample.recording->summary;
    if (is_too_short_to_chart(sample.recording)) {
        draw_placeholder(surface, area, STYLE_DIM,
                         weir_label_format("The run took %s, too short to chart. It used at most %s.",
                                           duration_label(run->seconds).text, weir_size_label(run->peak_bytes).text)
                             .text);
        return;
    }
    struct area place = chart_area(area);
    /* The selected component is charted, unless its share of the memory is too small to be seen. */
    const struct weir_snapshot *latest = sample_gauges(sample_latest(sample.recording));
    size_t component = sample_find_component(sample, selected, 0);
    if (component != NO_GAUGE && percentage(latest->components[component].peak_bytes, latest->peak_bytes) < MIN_SHARE)
        component = NO_GAUGE;
    struct memory_chart chart = {.until = sample_latest(sample.recording),
                                 .component = NO_GAUGE,
                                 .seconds = run->seconds,
                                 .full = run->peak_bytes,
                                 .style = component == NO_GAUGE ? STYLE_GAUGE : STYLE_DIM,
                                 .is_line = component != NO_GAUGE};
    struct area cursor = {0};
    if (sample.index < chart.until.index)
        cursor = area_part(place, (struct area){column_of(place, sample.recording, sample.index), 0, 1, place.height});
    for (int y = 0; y < cursor.height; y++)
        surface_put(surface, cursor, 0, y, U'┆', STYLE_FOCUS);
    draw_memory_chart(surface, place, &chart);
    if (component != NO_GAUGE) {
        chart.component = component;
        chart.style = STYLE_GAUGE;
        chart.is_line = false;
        draw_memory_chart(surface, place, &chart);
    }
    surface_restyle(surface, cursor, STYLE_WARNING);
    surface_text_before(surface, area, SCALE_WIDTH - 1, 0, STYLE_DIM, weir_size_label(run->peak_bytes).text);
    if (place.height > 1)
        surface_text_before(surface, area, SCALE_WIDTH - 1, place.height - 1, STYLE_DIM, "0");
    draw_axis(surface, area, sample, component);
}
