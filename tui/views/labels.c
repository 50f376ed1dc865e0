#include "views/labels.h"

#include <string.h>
#include <time.h>

const char *component_title(const struct weir_component *component)
{
    return component->type ? component->type->title : "unknown type";
}

const char *input_role(const struct weir_input *input)
{
    if (weir_starts_with(input->property, "after"))
        return strcmp(input->property, "after") == 0 ? NULL : "any";
    return strcmp(input->property, "input") != 0 && strcmp(input->property, "inputs") != 0 ? input->property : NULL;
}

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
    bool has_others = output > 0;
    for (size_t i = 1; i < component->output_count; i++)
        has_others |= component->outputs[i].active;
    return has_others ? weir_label_format("%s.%s", component->name, component->outputs[output].name)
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

struct weir_label spill_label(uint64_t bytes)
{
    return bytes ? weir_size_label(bytes) : (struct weir_label){0};
}

struct weir_label hit_rate_label(const struct weir_component_gauge *gauge)
{
    uint64_t hits = gauge->counters[WEIR_CACHE_HITS];
    uint64_t asked = hits + gauge->counters[WEIR_CACHE_MISSES];
    /* A full cache answers every row, and 100% would read as if every row had a match. */
    return asked > hits ? weir_label_format("%d%%", percentage(hits, asked)) : (struct weir_label){0};
}

int percentage(uint64_t part, uint64_t whole)
{
    if (!part || part >= whole)
        return part ? 100 : 0;
    return clamped((int)(100.0 * (double)part / (double)whole + 0.5), 1, 99);
}

const char *outcome_word(enum weir_outcome outcome)
{
    static const char *const words[] = {
        [WEIR_RUNNING] = "running", [WEIR_SUCCEEDED] = "done",  [WEIR_REFUSED] = "refused",
        [WEIR_FAILED] = "failed",   [WEIR_PARTIAL] = "partial", [WEIR_CANCELLED] = "cancelled"};
    return words[outcome];
}

enum style outcome_style(enum weir_outcome outcome)
{
    static const enum style styles[] = {
        [WEIR_RUNNING] = STYLE_KEY,  [WEIR_SUCCEEDED] = STYLE_GOOD, [WEIR_REFUSED] = STYLE_ERROR,
        [WEIR_FAILED] = STYLE_ERROR, [WEIR_PARTIAL] = STYLE_ERROR,  [WEIR_CANCELLED] = STYLE_WARNING};
    return styles[outcome];
}

struct task_mark task_mark_of(enum weir_task_state state)
{
    static const struct task_mark marks[] = {[WEIR_TASK_WAITING] = {"", "waiting", STYLE_DIM},
                                             [WEIR_TASK_AT_BREAKPOINT] = {"◆", "paused", STYLE_WARNING},
                                             [WEIR_TASK_RUNNING] = {"▶", "running", STYLE_KEY},
                                             [WEIR_TASK_SUCCEEDED] = {"✓", "done", STYLE_GOOD},
                                             [WEIR_TASK_FAILED] = {"✗", "failed", STYLE_ERROR},
                                             [WEIR_TASK_SKIPPED] = {"–", "skipped", STYLE_DIM},
                                             [WEIR_TASK_CANCELLED] = {"!", "cancelled", STYLE_WARNING}};
    return marks[state];
}

struct weir_label task_turn_label(const struct weir_task_gauge *task)
{
    if (task->turn_count)
        return weir_label_format("turn %s of %s", weir_count_label(task->turn).text,
                                 weir_count_label(task->turn_count).text);
    if (task->turn)
        return weir_label_format("turn %s", weir_count_label(task->turn).text);
    return task->runs > 1 ? weir_counted_label(task->runs, "run") : (struct weir_label){0};
}

struct weir_label task_figures_label(const struct weir_task_gauge *task)
{
    struct weir_label label = weir_label_format("%s", task_mark_of(task->state).word), turn = task_turn_label(task);
    if (turn.text[0])
        label = weir_label_format("%s, %s", label.text, turn.text);
    if (task->rows_read)
        label =
            weir_label_format("%s, %s read, %s written", label.text, weir_counted_label(task->rows_read, "row").text,
                              weir_count_label(task->rows_written).text);
    return task->runs || task->state == WEIR_TASK_RUNNING
               ? weir_label_format("%s, %s", label.text, duration_label(task->seconds).text)
               : label;
}

const char *wire_meaning(size_t output)
{
    return output == WEIR_ON_SUCCESS ? "succeeds" : output == WEIR_ON_FAILURE ? "fails" : "succeeds or fails";
}

const char *run_rules_name(const struct weir_run_summary *run)
{
    return run->scheduler == WEIR_SCHEDULER_SSIS ? "SSIS rules" : "";
}

struct weir_label run_kind_label(const struct weir_run_summary *run)
{
    const char *mode = run->mode == WEIR_DRY_RUN ? "dry run" : run->mode == WEIR_INSPECT ? "trial" : "";
    const char *rules = run_rules_name(run);
    return weir_label_format("%s%s%s", mode, *mode && *rules ? " · " : "", rules);
}

struct weir_label outcome_label(const struct weir_run_summary *run)
{
    return run->failed_component ? weir_label_format("%s in %s", outcome_word(run->outcome), run->failed_component)
                                 : weir_label_format("%s", outcome_word(run->outcome));
}

void order_describe(struct weir_text *text, const struct weir_flow *flow, const struct weir_output *output)
{
    if (!output->known)
        return;
    for (size_t i = 0; i < output->order.count; i++) {
        const struct weir_key *key = &output->order.keys[i];
        weir_text_format(text, "%s%s%s%s%s", i ? ", " : "", output->schema.fields[key->column].name,
                         key->descending ? "↓" : "↑", key->nocase ? " nocase" : "", key->nopad ? " nopad" : "");
    }
    const struct weir_component *origin = output->ordered_by ? weir_flow_component(flow, output->ordered_by) : NULL;
    if (output->order.count && origin)
        weir_text_format(text, " (from %s%s)", origin->name,
                         weir_node_get(origin->node, "sort_key_position") ? ", verified" : "");
    if (!output->order.count)
        weir_text_add(text, "not sorted");
    if (!output->order.count && output->unstable_by)
        weir_text_format(text, "; after %s, it can differ from run to run", output->unstable_by);
}

void place_describe(struct weir_text *text, const struct weir_place *place)
{
    weir_text_format(text, "in %s", place->connection ? place->connection : "the engine");
    if (place->reason)
        weir_text_format(text, ": %s", place->reason);
}

void draw_placeholder(struct surface *surface, struct area area, enum style style, const char *text)
{
    surface_paragraph(surface, area_part(area, (struct area){1, 0, area.width - 2, area.height}), 0, style, text);
}
