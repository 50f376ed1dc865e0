#include "views/gauges.h"

#include "views/charts.h"
#include "views/labels.h"

enum { SCALE_WIDTH = 8, MIN_SHARE = 10 };

static struct area chart_area(struct area area)
{
    return area_part(area, (struct area){SCALE_WIDTH, 0, area.width - SCALE_WIDTH - 1, area.height - 1});
}

static int column_of(struct area chart, const struct weir_recording *recording, size_t sample)
{
    double seconds = recording->summary.seconds;
    double share = seconds > 0 ? recording->samples[sample]->seconds / seconds : 1;
    return share < 1 ? (int)(share * chart.width) : chart.width - 1;
}

size_t timeline_sample_at(struct area area, struct run_sample moment, int x)
{
    struct area chart = chart_area(area);
    size_t sample = sample_latest(moment.recording).sample;
    while (sample > 0 && column_of(chart, moment.recording, sample) > x - chart.x)
        sample--;
    return sample;
}

static void draw_axis(struct surface *surface, struct area area, struct run_sample moment, size_t component)
{
    struct area chart = chart_area(area);
    struct area axis = area_part(area, (struct area){SCALE_WIDTH, area.height - 1, chart.width, 1});
    const struct weir_snapshot *gauges = sample_gauges(moment);
    int cursor = column_of(chart, moment.recording, moment.sample);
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

/* The selected component, unless its share of the memory is too small to be seen. */
static size_t charted_component(struct run_sample moment, const char *selected)
{
    const struct weir_snapshot *latest = sample_gauges(sample_latest(moment.recording));
    size_t component = sample_find_component(moment, selected, 0);
    bool is_visible =
        component != NO_GAUGE && percentage(latest->components[component].peak_bytes, latest->peak_bytes) >= MIN_SHARE;
    return is_visible ? component : NO_GAUGE;
}

void timeline_draw(struct surface *surface, struct area area, struct run_sample moment, const char *selected)
{
    surface_fill(surface, area, STYLE_PLAIN);
    if (!moment.recording) {
        draw_placeholder(surface, area, STYLE_DIM, "Run the flow to see its memory over time.");
        return;
    }
    const struct weir_run_summary *run = &moment.recording->summary;
    if (is_too_short_to_chart(moment.recording)) {
        draw_placeholder(surface, area, STYLE_DIM,
                         weir_label_format("The run took %s, too short to chart. It used at most %s.",
                                           duration_label(run->seconds).text, weir_size_label(run->peak_bytes).text)
                             .text);
        return;
    }
    struct area place = chart_area(area);
    size_t component = charted_component(moment, selected);
    struct memory_chart chart = {sample_latest(moment.recording),
                                 NO_GAUGE,
                                 run->seconds,
                                 run->peak_bytes,
                                 component == NO_GAUGE ? STYLE_GAUGE : STYLE_DIM,
                                 component != NO_GAUGE};
    for (int y = 0; moment.sample < chart.until.sample && y < place.height; y++)
        surface_put(surface, place, column_of(place, moment.recording, moment.sample), y, U'┆', STYLE_FOCUS);
    draw_memory_chart(surface, place, &chart);
    if (component != NO_GAUGE) {
        chart.component = component;
        chart.style = STYLE_GAUGE;
        chart.is_line = false;
        draw_memory_chart(surface, place, &chart);
    }
    if (moment.sample < chart.until.sample)
        surface_restyle(
            surface,
            area_part(place, (struct area){column_of(place, moment.recording, moment.sample), 0, 1, place.height}),
            STYLE_WARNING);
    surface_text_before(surface, area, SCALE_WIDTH - 1, 0, STYLE_DIM, weir_size_label(run->peak_bytes).text);
    if (place.height > 1)
        surface_text_before(surface, area, SCALE_WIDTH - 1, place.height - 1, STYLE_DIM, "0");
    draw_axis(surface, area, moment, component);
}
