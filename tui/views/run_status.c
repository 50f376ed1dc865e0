#include "views/gauges.h"

#include "views/labels.h"
#include "widgets/bar.h"

#include <string.h>

enum { PART_GAP = 2, BAR_WIDTH = 10, NEARLY_FULL_PERCENT = 90 };

/* From left to right. */
enum { PART_DATE, PART_KIND, PART_STATE, PART_ROWS, PART_BAR, PART_MEMORY, PART_COUNT };

struct status_part {
    struct weir_label label;
    enum style style;
    int width;
};

static struct status_part part_of(struct weir_label label, enum style style)
{
    return (struct status_part){label, style, text_width(label.text)};
}

static struct status_part state_part(const struct monitor *monitor, struct run_sample sample)
{
    if (!sample.recording && !sample.job)
        return part_of(weir_label_format("%s", outcome_word(monitor->outcome)), outcome_style(monitor->outcome));
    const struct weir_run_summary *run = &(sample.job ? sample.job : sample.recording)->summary;
    double seconds = sample.job ? run->seconds : sample_gauges(sample)->seconds;
    if (sample.recording && sample.index + 1 < sample.recording->sample_count)
        return part_of(
            weir_label_format("at %s of %s", duration_label(seconds).text, duration_label(run->seconds).text),
            STYLE_WARNING);
    if (run->outcome != WEIR_RUNNING)
        return part_of(weir_label_format("%s %s %s", outcome_word(run->outcome),
                                         run->outcome == WEIR_SUCCEEDED ? "in" : "after", duration_label(seconds).text),
                       outcome_style(run->outcome));
    bool is_paused = monitor->paused || monitor_breakpoint(monitor);
    const char *state = is_paused ? "paused" : monitor->slowed ? "slow motion" : "running";
    return part_of(weir_label_format("%s %s", state, clock_label(seconds).text),
                   is_paused ? STYLE_WARNING : outcome_style(WEIR_RUNNING));
}

/* 182/256 MB, or 182 MB/4.0 GB */
static struct weir_label against_budget(uint64_t bytes, uint64_t budget)
{
    struct weir_label used = weir_size_label(bytes);
    struct weir_label limit = weir_size_label(budget);
    char *unit = strchr(used.text, ' ');
    if (unit && strstr(limit.text, unit))
        *unit = '\0';
    return weir_label_format("%s/%s", used.text, limit.text);
}

static uint64_t bytes_shown(struct run_sample sample)
{
    return sample_is_live(sample) ? sample_gauges(sample)->bytes : sample_gauges(sample)->peak_bytes;
}

static void describe_run(struct status_part *parts, const struct monitor *monitor, struct run_sample sample)
{
    const struct weir_run_summary *run = &sample.recording->summary;
    bool is_live = sample_is_live(sample);
    if (monitor->loaded)
        parts[PART_DATE] = part_of(date_label(run->started), STYLE_WARNING);
    parts[PART_KIND] = part_of(run_kind_label(run), STYLE_WARNING);
    parts[PART_ROWS] =
        part_of(is_live ? weir_label_format("%5s rows/s", weir_short_count_label(sample_rate(sample, NO_GAUGE)).text)
                        : weir_label_format("%s rows", weir_short_count_label(run->rows_read).text),
                STYLE_BAR);
    parts[PART_BAR] = part_of(weir_label_format("%s", is_live ? "mem" : "peak"), STYLE_BAR);
    parts[PART_BAR].width += 1 + BAR_WIDTH;
    struct weir_label memory = against_budget(bytes_shown(sample), run->budget);
    parts[PART_MEMORY] = part_of(memory, STYLE_BAR);
    /* While the figure changes, it has the room of its longest form, so that what stands before it holds still. */
    if (is_live)
        parts[PART_MEMORY].width = (int)strlen("999 MB/") + text_width(weir_size_label(run->budget).text);
}

static int total_width(const struct status_part *parts)
{
    int width = 0;
    for (size_t i = 0; i < PART_COUNT; i++)
        width += parts[i].width ? parts[i].width + PART_GAP : 0;
    return width;
}

static void shorten(struct status_part *parts, const char *rules, int room)
{
    static const int dropped_first[] = {PART_BAR, PART_ROWS, PART_DATE, PART_KIND, PART_MEMORY};
    for (size_t i = 0; i < WEIR_COUNT(dropped_first) && total_width(parts) > room; i++) {
        /* Before it goes altogether, "dry run · SSIS rules" gives up its first half. */
        if (dropped_first[i] == PART_KIND && *rules)
            parts[PART_KIND] = part_of(weir_label_format("%s", rules), parts[PART_KIND].style);
        if (total_width(parts) > room)
            parts[dropped_first[i]].width = 0;
    }
}

void run_status_draw(struct surface *surface, struct area area, const struct monitor *monitor, const char *flow)
{
    if (!monitor->run && !monitor->recorder && !monitor->loaded)
        return;
    struct run_sample sample = monitor_sample(monitor, flow);
    const struct weir_recording *job = monitor_job(monitor);
    if (!sample.recording && !sample.job)
        sample = job && *job->job->job ? (struct run_sample){.job = job} : monitor_sample(monitor, NULL);
    struct status_part parts[PART_COUNT] = {[PART_STATE] = state_part(monitor, sample)};
    if (sample.job) {
        parts[PART_KIND] = part_of(run_kind_label(&sample.job->summary), STYLE_WARNING);
        if (monitor->loaded)
            parts[PART_DATE] = part_of(date_label(sample.job->summary.started), STYLE_WARNING);
    }
    if (sample.recording)
        describe_run(parts, monitor, sample);
    shorten(parts, sample.recording ? run_rules_name(&sample.recording->summary) : "", area.width);

    int x = larger(area.width - total_width(parts), 0) + 1;
    for (size_t i = 0; i < PART_COUNT; i++) {
        if (!parts[i].width)
            continue;
        int end = surface_text(surface, area, x, 0, parts[i].style, parts[i].label.text);
        if (i == PART_BAR) {
            uint64_t budget = sample.recording->summary.budget;
            bool is_nearly_full = percentage(bytes_shown(sample), budget) >= NEARLY_FULL_PERCENT;
            draw_bar(surface, area, end + 1, 0, BAR_WIDTH, bytes_shown(sample), budget,
                     is_nearly_full ? STYLE_WAITING : STYLE_GAUGE);
        }
        x += parts[i].width + PART_GAP;
    }
}
