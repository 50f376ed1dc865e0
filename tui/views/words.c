#include "views/words.h"

#include <time.h>

struct weir_label order_label(const struct weir_output *output)
{
    struct weir_label label = {0};
    for (size_t i = 0; output->known && i < output->order.count; i++) {
        const struct weir_key *key = &output->order.keys[i];
        label = weir_label_format("%s%s%s%s", label.text, i ? " " : "", output->schema.fields[key->column].name,
                                  key->descending ? "↓" : "↑");
    }
    return label;
}

struct weir_label output_label(const struct weir_component *component, size_t output)
{
    bool has_company = output > 0;
    for (size_t i = 1; i < component->output_count; i++)
        has_company |= component->outputs[i].active;
    return has_company ? weir_label_format("%s.%s", component->name, component->outputs[output].name)
                       : weir_label_format("%s", component->name);
}

struct weir_label clock_label(double seconds)
{
    long whole = (long)seconds;
    if (whole >= 3600)
        return weir_label_format("%ld:%02ld:%02ld", whole / 3600, whole / 60 % 60, whole % 60);
    return weir_label_format("%ld:%02ld", whole / 60, whole % 60);
}

struct weir_label duration_label(double seconds)
{
    long milliseconds = (long)(seconds * 1000);
    if (milliseconds < 1000)
        return weir_label_format("%ld ms", milliseconds);
    if (seconds < 60)
        return weir_label_format("%ld.%ld s", milliseconds / 1000, milliseconds / 100 % 10);
    return clock_label(seconds);
}

struct weir_label date_label(int64_t seconds_since_1970)
{
    struct weir_label label = {0};
    struct tm local;
    if (localtime_r(&(time_t){seconds_since_1970}, &local))
        strftime(label.text, sizeof label.text, "%Y-%m-%d %H:%M", &local);
    return label;
}

struct weir_label counted(uint64_t count, const char *noun)
{
    return weir_label_format("%s %s%s", weir_count_label(count).text, noun, count == 1 ? "" : "s");
}

int percentage(uint64_t part, uint64_t whole)
{
    if (!part || part >= whole)
        return part ? 100 : 0;
    return clamped((int)(100.0 * (double)part / (double)whole + 0.5), 1, 99);
}

const char *outcome_word(enum weir_outcome outcome)
{
    static const char *const words[] = {[WEIR_RUNNING] = "running",
                                        [WEIR_SUCCEEDED] = "done",
                                        [WEIR_REFUSED] = "refused",
                                        [WEIR_FAILED] = "failed",
                                        [WEIR_CANCELLED] = "cancelled"};
    return words[outcome];
}

enum style outcome_style(enum weir_outcome outcome)
{
    static const enum style styles[] = {[WEIR_RUNNING] = STYLE_KEY,
                                        [WEIR_SUCCEEDED] = STYLE_GOOD,
                                        [WEIR_REFUSED] = STYLE_ERROR,
                                        [WEIR_FAILED] = STYLE_ERROR,
                                        [WEIR_CANCELLED] = STYLE_WARNING};
    return styles[outcome];
}

struct weir_label run_kind_label(const struct weir_run_summary *run)
{
    const char *mode = run->mode == WEIR_DRY_RUN ? "dry run" : run->mode == WEIR_INSPECT ? "trial" : "";
    const char *rules = run->scheduler == WEIR_SCHEDULER_SSIS ? "SSIS rules" : "";
    return weir_label_format("%s%s%s", mode, *mode && *rules ? " · " : "", rules);
}
