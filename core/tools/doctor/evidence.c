/* What the rules go by: the gauges of a trial, or of the last run. */
#include "tools/doctor/examination.h"

#include "base/clock.h"

#include <string.h>

enum { USUAL_TRIAL_MILLISECONDS = 1000, POLL_MILLISECONDS = 20 };

static struct run_evidence evidence_from(const struct weir_snapshot *gauges, bool complete)
{
    double done = gauges ? weir_snapshot_totals(gauges).done : 0;
    return (struct run_evidence){.gauges = gauges, .complete = complete, .scale = complete || done <= 0 ? 1 : 1 / done};
}

static enum weir_outcome wait_for_trial(const struct examination *exam, struct weir_run *run)
{
    const struct weir_doctor_options *options = exam->options;
    uint64_t allowed = options->trial_milliseconds ? options->trial_milliseconds : USUAL_TRIAL_MILLISECONDS;
    uint64_t deadline = clock_now() + allowed * 1000000;
    enum weir_outcome outcome = WEIR_RUNNING;
    while (outcome == WEIR_RUNNING && clock_now() < deadline && !(options->stop && *options->stop))
        outcome = weir_run_wait(run, POLL_MILLISECONDS);
    return outcome;
}

struct run_evidence run_trial(struct examination *exam, const char *project_text)
{
    struct weir_error error = {0};
    struct weir_run_options options = exam->options->run;
    if (exam->options->assumption_count) {
        project_text = rehearsal_text(exam, project_text);
        options.check.override_count = 0;
        options.check.environment = NULL;
    }
    struct weir_project *project = project_of_text(exam, project_text);
    options.mode = WEIR_INSPECT;
    options.scheduler = exam->scheduler;
    options.start_paused = false;
    struct weir_run *run = project ? weir_run_start(project, &options, &error) : NULL;
    struct run_evidence evidence = {0};
    if (run) {
        bool complete = wait_for_trial(exam, run) == WEIR_SUCCEEDED;
        struct weir_snapshot *gauges = weir_run_snapshot(run, 0);
        evidence = evidence_from(gauges, complete);
        evidence.owned = gauges;
    }
    weir_run_free(run);
    weir_project_free(project);
    return evidence;
}

/* Rows read from a pipe would be lost to the real run, and a server is contacted, or a script run, only when asked. */
static bool is_safe_to_try(const struct examination *exam, const struct weir_component *component)
{
    bool needs_server = weir_connection_is_on_server(exam->plan, weir_node_text(component->node, "connection"));
    return (!needs_server || exam->options->run.check.contact_servers) && !reads_pipe(exam, component) &&
           (!component->type->runs_script || exam->options->run.runs_scripts);
}

static uint64_t buffer_rows_of(const struct examination *exam, const struct weir_component *component)
{
    struct settings flow = {exam->flow->node, weir_flow_properties, exam->plan};
    uint64_t rows = (uint64_t)setting_int(&flow, "buffer_rows"), own = component->internal->max_buffer_rows;
    return own ? MIN(rows, own) : rows;
}

static bool has_the_flows_shape(const struct examination *exam, const struct weir_snapshot *gauges)
{
    const struct weir_flow *flow = exam->flow;
    if (!gauges || gauges->component_count != flow->component_count)
        return false;
    for (size_t i = 0; i < flow->component_count; i++)
        if (strcmp(gauges->components[i].name, flow->components[i].name) != 0 ||
            strcmp(gauges->components[i].type, flow->components[i].type->name) != 0)
            return false;
    WEIR_EACH (wire, gauges->wires, gauges->wire_count) {
        const struct weir_component *from = &flow->components[wire->from], *to = &flow->components[wire->to];
        if (wire->input >= to->input_count || to->inputs[wire->input].from != from ||
            wire->buffer_rows != MIN(buffer_rows_of(exam, from), buffer_rows_of(exam, to)))
            return false;
    }
    return true;
}

static uint64_t rows_read(const struct run_evidence *evidence)
{
    return evidence->gauges ? weir_snapshot_totals(evidence->gauges).rows_read : 0;
}

static const char *describe_trial(struct examination *exam)
{
    const struct run_evidence *trial = &exam->evidence;
    if (!trial->gauges)
        return exam->may_try || exam->options->without_trial
                   ? "the plan alone"
                   : "the plan alone, since a trial would read a pipe, contact a server or run a script";
    const char *part = trial->scale > 1 ? SAY(" (%.0f%% of the sources)", 100 / trial->scale) : "";
    return SAY("a trial of %s%s %srows%s%s", trial->complete ? "all " : "", weir_count_label(rows_read(trial)).text,
               exam->options->assumption_count ? "generated " : "", part,
               exam->scheduler == WEIR_SCHEDULER_SSIS ? " under SSIS's rules" : "");
}

void gather_evidence(struct examination *exam)
{
    const struct weir_doctor_options *options = exam->options;
    exam->scheduler = options->assumption_count ? WEIR_SCHEDULER_SSIS : options->run.scheduler;
    exam->for_ssis = exam->scheduler == WEIR_SCHEDULER_SSIS;
    exam->reaches_sources = !options->assumption_count;
    for (size_t i = 0; i < exam->flow->component_count && exam->reaches_sources; i++)
        exam->reaches_sources = is_safe_to_try(exam, &exam->flow->components[i]);
    exam->may_try = !options->without_trial && (exam->reaches_sources || options->assumption_count);
    if (exam->may_try)
        exam->evidence = run_trial(exam, exam->diagnosis->project_text);
    exam->diagnosis->basis = describe_trial(exam);

    /* Only a real run sees the destinations at work, so it wins unless the trial saw more. */
    if (options->assumption_count || !has_the_flows_shape(exam, options->last_run) ||
        (exam->may_try && options->last_scheduler != exam->scheduler))
        return;
    struct run_evidence last = evidence_from(options->last_run, false);
    last.complete = last.scale == 1;
    if (rows_read(&last) < rows_read(&exam->evidence) || (exam->evidence.complete && last.gauges->seconds < 1))
        return;
    weir_snapshot_free(exam->evidence.owned);
    exam->evidence = last;
    exam->scheduler = options->last_scheduler;
    exam->for_ssis |= exam->scheduler == WEIR_SCHEDULER_SSIS;
    exam->diagnosis->basis = SAY("the last run, of %s rows", weir_count_label(rows_read(&last)).text);
}

static size_t index_in(const struct run_evidence *evidence, const struct weir_component *component)
{
    for (size_t i = 0; evidence->gauges && i < evidence->gauges->component_count; i++)
        if (strcmp(evidence->gauges->components[i].name, component->name) == 0)
            return i;
    return SIZE_MAX;
}

const struct weir_component_gauge *gauge_in(const struct run_evidence *evidence, const struct weir_component *component)
{
    static const struct weir_component_gauge none;
    size_t index = index_in(evidence, component);
    return index == SIZE_MAX ? &none : &evidence->gauges->components[index];
}

const struct weir_wire_gauge *wire_in(const struct run_evidence *evidence, const struct weir_component *reader,
                                      size_t input)
{
    static const struct weir_wire_gauge none;
    size_t index = index_in(evidence, reader);
    for (size_t i = 0; index != SIZE_MAX && i < evidence->gauges->wire_count; i++)
        if (evidence->gauges->wires[i].to == index && evidence->gauges->wires[i].input == input)
            return &evidence->gauges->wires[i];
    return &none;
}

static struct weir_label projected(const struct run_evidence *evidence, uint64_t amount,
                                   struct weir_label (*label)(uint64_t))
{
    return weir_label_format("%s%s", evidence->scale > 1 ? "about " : "",
                             label((uint64_t)((double)amount * evidence->scale)).text);
}

struct weir_label projected_rows(const struct run_evidence *evidence, uint64_t rows)
{
    return projected(evidence, rows, weir_short_count_label);
}

struct weir_label projected_bytes(const struct run_evidence *evidence, uint64_t bytes)
{
    return projected(evidence, bytes, weir_size_label);
}
