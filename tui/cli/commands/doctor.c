#include "cli/command.h"

#include "weir/doctor.h"
#include "weir/edit.h"
#include "weir/history.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* One fix can uncover another, as when a restored order makes a Sort needless. */
enum { MAX_FIXES = 20 };

static const struct command_option rows_option = {
    .name = "rows", .argument = "SOURCE=N", .help = "with no data at hand: a source has this many rows"};
static const struct command_option misses_option = {
    .name = "misses", .argument = "LOOKUP=N", .help = "with no data at hand: this many rows, or N%, miss a Lookup"};

struct doctor_state {
    struct invocation *call;
    struct weir_doctor_options options;
    bool edited;
};

static bool read_figure(const char *text, bool is_misses, struct weir_assumption *assumption)
{
    char *end;
    if (is_misses && strchr(text, '%')) {
        assumption->miss_rate = strtod(text, &end) / 100;
        return assumption->miss_rate > 0 && assumption->miss_rate <= 1 && strcmp(end, "%") == 0;
    }
    uint64_t count = strtoull(text, &end, 10);
    *(is_misses ? &assumption->misses : &assumption->rows) = count;
    return count && !*end && *text != '-';
}

static bool read_assumptions(struct invocation *call, struct weir_doctor_options *options)
{
    struct weir_assumption *assumptions = WEIR_ARENA_NEW(&call->arena, struct weir_assumption, call->option_count);
    options->assumptions = assumptions;
    WEIR_EACH (given, call->options, assumptions ? call->option_count : 0) {
        if (given->option != &rows_option && given->option != &misses_option)
            continue;
        const char *equals = strrchr(given->value, '=');
        struct weir_assumption *assumption = &assumptions[options->assumption_count++];
        if (!equals || !read_figure(equals + 1, given->option == &misses_option, assumption))
            return complain("--%s takes %s with N above 0, not \"%s\"", given->option->name, given->option->argument,
                            given->value);
        assumption->component = weir_arena_copy(&call->arena, given->value, (size_t)(equals - given->value));
    }
    return !call->arena.exhausted;
}

static void add_line(struct weir_text *report, const char *start, const char *text)
{
    weir_text_add(report, start);
    weir_text_add_printable(report, text, strlen(text));
    weir_text_add(report, "\n");
}

static void report_findings(struct doctor_state *state, const char *flow, const struct weir_diagnosis *diagnosis)
{
    struct weir_arena *arena = &state->call->arena;
    struct weir_text *output = &state->call->output;
    size_t count = diagnosis->finding_count;
    struct weir_label found =
        count ? weir_label_format("%zu finding%s", count, count == 1 ? "" : "s") : weir_label_format("no findings");
    add_line(output, "",
             weir_format(arena, "%s: %s, going by %s%s%s.", flow, found.text, diagnosis->basis,
                         diagnosis->busiest ? "; " : "", diagnosis->busiest ? diagnosis->busiest : ""));
    WEIR_EACH (finding, diagnosis->findings, count) {
        add_line(
            output, "\n",
            weir_format(arena, "%s:%u: %s", weir_project_path(state->call->project), finding->line, finding->cause));
        for (size_t i = 0; i < finding->fix_count; i++)
            add_line(output, finding->fixes[i].project_text ? "  fix:    " : "  advice: ", finding->fixes[i].label);
    }
    weir_text_add(output, count ? "\n" : "");
}

/* A run from before the file last changed may have been of other settings. */
static struct weir_recording *last_run(const struct doctor_state *state, const char *flow)
{
    const char *path = weir_project_path(state->call->project);
    struct weir_recording *recording = state->edited ? NULL : weir_history_last(state->call->host, path, flow);
    struct stat file;
    if (recording && stat(path, &file) == 0 && recording->summary.started >= file.st_mtime)
        return recording;
    weir_recording_free(recording);
    return NULL;
}

static struct weir_diagnosis *diagnose(const struct doctor_state *state, const char *flow)
{
    struct weir_doctor_options options = state->options;
    struct weir_recording *recording = last_run(state, flow);
    struct weir_error error = {0};
    if (recording) {
        options.last_run = recording->samples[recording->sample_count - 1];
        options.last_scheduler = recording->summary.scheduler;
    }
    struct weir_diagnosis *diagnosis = weir_diagnose(state->call->project, flow, &options, &error);
    if (!diagnosis)
        complain("%s", weir_error_text(&error));
    weir_recording_free(recording);
    return diagnosis;
}

static bool apply_first_fix(struct doctor_state *state, const struct weir_diagnosis *diagnosis)
{
    struct weir_error ignored;
    WEIR_EACH (finding, diagnosis->findings, diagnosis->finding_count) {
        WEIR_EACH (fix, finding->fixes, finding->fix_count) {
            if (weir_fix_apply(diagnosis, fix, state->call->project, &ignored)) {
                add_line(&state->call->output, "Fixed: ", fix->label);
                return state->edited = true;
            }
        }
    }
    return false;
}

static bool examine_flow(struct doctor_state *state, const char *flow)
{
    bool again = true;
    for (int round = 0; again && round < MAX_FIXES; round++) {
        struct weir_diagnosis *diagnosis = diagnose(state, flow);
        if (!diagnosis)
            return false;
        if (!round)
            report_findings(state, flow, diagnosis);
        again = option_value(state->call, "fix") && apply_first_fix(state, diagnosis);
        weir_diagnosis_free(diagnosis);
    }
    return true;
}

static bool show_and_save(struct doctor_state *state, const char *before)
{
    struct weir_text diff = {.memory = state->call->output.memory};
    struct weir_error error = {0};
    weir_text_diff(&diff, weir_project_path(state->call->project), before, weir_project_text(state->call->project));
    for (char *rest = diff.bytes; rest && *rest;)
        add_line(&state->call->output, "", strsep(&rest, "\n"));
    weir_text_free(&diff);
    return option_value(state->call, "dry-run") || weir_project_save(state->call->project, before, &error) ||
           complain("%s", weir_error_text(&error));
}

static bool has_assumed_components(const struct weir_flow *flow, const struct weir_doctor_options *options)
{
    for (size_t i = 0; i < options->assumption_count; i++)
        if (!weir_flow_component(flow, options->assumptions[i].component))
            return false;
    return true;
}

/* Sizes are for the flows that have the components which they name. If none has, the diagnosis says what is missing. */
static bool examine_flows(struct doctor_state *state, const struct weir_plan *plan)
{
    bool any = false;
    WEIR_EACH (flow, plan->flows, plan->flow_count)
        any |= has_assumed_components(flow, &state->options);
    WEIR_EACH (flow, plan->flows, plan->flow_count)
        if ((!any || has_assumed_components(flow, &state->options)) && !examine_flow(state, flow->name))
            return false;
    return true;
}

static enum exit_status doctor(struct invocation *call)
{
    struct doctor_state state = {.call = call, .options.run.check.contact_servers = option_value(call, "connect")};
    uint64_t seconds = 0;
    if (!invocation_run_options(call, &state.options.run) || !read_assumptions(call, &state.options) ||
        !option_number(call, "trial", 0, 86400, &seconds) || !invocation_load_project(call, &state.options.run.check))
        return EXIT_WRONG_CALL;
    state.options.without_trial = option_value(call, "trial") && !seconds;
    state.options.trial_milliseconds = (unsigned)seconds * 1000;

    const struct weir_plan *plan = call->plan = weir_plan_check(call->project, &state.options.run.check);
    const char *before = weir_arena_text(&call->arena, weir_project_text(call->project));
    bool ok =
        plan && before && ((state.options.assumption_count && plan->flow_count) || report_problems(call->host, plan));
    if (!ok || !examine_flows(&state, plan))
        return EXIT_WRONG_CALL;
    return !state.edited || show_and_save(&state, before) ? print_output(call) : EXIT_FAILED;
}

const struct command doctor_command = {
    .name = "doctor",
    .operands = "FILE [FLOW...]",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .summary = "Find what costs a flow memory or time, and fix it",
    .examples = "weir doctor orders.yaml\n"
                "weir doctor orders.yaml --scheduler ssis --fix\n"
                "weir doctor imported.yaml load --rows orders=5000000 --misses customer=1000",
    .options = OPTIONS(
        &set_option, &env_option, &run_scripts_option, &memory_option, &threads_option, &temp_dir_option,
        &scheduler_option, OPTION(.name = "fix", .help = "make each finding's first fix, show the diff, and save"),
        OPTION(.name = "dry-run", .help = "with --fix, show the diff and save nothing"),
        OPTION(.name = "trial", .argument = "SECONDS",
               .help = "how long a trial may take (default: 1); 0 reads no rows"),
        OPTION(.name = "connect", .help = "let the trial read from database servers"), &rows_option, &misses_option),
    .run = doctor,
};
