#include "views/charts.h"

#define EIGHTHS 8

bool is_too_short_to_chart(const struct weir_recording *recording)
{
    return recording->summary.outcome != WEIR_RUNNING && recording->sample_count <= 2;
}

static uint64_t bytes_at(const struct memory_chart *chart, size_t sample, bool peak)
{
    const struct weir_snapshot *gauges = chart->until.recording->samples[sample];
    if (chart->component == NO_GAUGE)
        return peak ? gauges->peak_bytes : gauges->bytes;
    return peak ? gauges->components[chart->component].peak_bytes : gauges->components[chart->component].bytes;
}

static void draw_column(struct surface *surface, struct area area, int x, int eighths, const struct memory_chart *chart)
{
    int foot = area.height - 1;
    if (!eighths) {
        surface_put(surface, area, x, foot, U'▁', STYLE_DIM);
    } else if (chart->is_line) {
        surface_put(surface, area, x, foot - (eighths - 1) / EIGHTHS, U"▁▁▁───▔▔"[(eighths - 1) % EIGHTHS],
                    chart -> style);
    } else {
        for (int y = foot; eighths > 0; y--, eighths -= EIGHTHS)
            surface_put(surface, area, x, y, U'▁' + (uint32_t)smaller(eighths, EIGHTHS) - 1, chart->style);
    }
}

/* A sample stands for the time since the one before it, and a column shows the highest of those that it touches. */
void draw_memory_chart(struct surface *surface, struct area area, const struct memory_chart *chart)
{
    struct weir_snapshot *const *samples = chart->until.recording->samples;
    size_t next = 0;
    for (int x = 0; x < area.width && next <= chart->until.index; x++) {
        double end = chart->seconds * (x + 1) / area.width;
        uint64_t highest = 0;
        for (; next <= chart->until.index; next++) {
            /* A peak that has risen since the sample before was reached in between, though no sample saw it. */
            bool has_new_peak = !next || bytes_at(chart, next, true) > bytes_at(chart, next - 1, true);
            uint64_t bytes = bytes_at(chart, next, has_new_peak);
            highest = bytes > highest ? bytes : highest;
            if (x + 1 < area.width && samples[next]->seconds >= end)
                break;
        }
        draw_column(surface, area, x, filled_parts(highest, chart->full, area.height * EIGHTHS), chart);
    }
}
