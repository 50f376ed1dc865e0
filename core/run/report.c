/* The JSON report. docs/running.md lists its keys. */
#include "exec/runtime.h"

#include "base/clock.h"
#include "data/values/parse.h"
#include "weir/job.h"

#include <jansson.h>

const char *weir_outcome_name(enum weir_outcome outcome)
{
    static const char *const names[] = {
        [WEIR_RUNNING] = "running", [WEIR_SUCCEEDED] = "succeeded", [WEIR_REFUSED] = "refused",
        [WEIR_FAILED] = "failed",   [WEIR_PARTIAL] = "partial",     [WEIR_CANCELLED] = "cancelled"};
    return names[outcome];
}

static json_t *component_report(const struct weir_component_gauge *gauge)
{
    json_t *report =
        json_pack("{s:s, s:f, s:f, s:I, s:I, s:I, s:I, s:I}", "type", gauge->type, "busy_seconds",
                  (double)gauge->busy_nanoseconds / NANOSECONDS_PER_SECOND, "serial_seconds",
                  (double)gauge->serial_nanoseconds / NANOSECONDS_PER_SECOND, "rows_in", (json_int_t)gauge->rows_in,
                  "rows_out", (json_int_t)gauge->rows_out, "peak_held_rows", (json_int_t)gauge->peak_held_rows,
                  "peak_bytes", (json_int_t)gauge->peak_bytes, "spilled_bytes", (json_int_t)gauge->spilled_bytes);
    for (enum weir_counter counter = WEIR_CACHE_HITS; counter < WEIR_COUNTER_COUNT; counter++) {
        json_int_t count = (json_int_t)gauge->counters[counter];
        if (count && json_object_set_new(report, weir_counter_name(counter), json_integer(count)) != 0) {
            json_decref(report);
            return NULL;
        }
    }
    return report;
}

static json_t *wire_report(const struct weir_snapshot *snapshot, const struct weir_wire_gauge *wire)
{
    return json_pack("{s:s, s:s, s:s, s:I, s:I, s:I}", "from", snapshot->components[wire->from].name, "output",
                     wire->output, "to", snapshot->components[wire->to].name, "rows", (json_int_t)wire->rows,
                     "peak_queued_rows", (json_int_t)wire->peak_queued_rows, "stalls", (json_int_t)wire->stalls);
}

static bool add_flow(json_t *flows, const struct weir_snapshot *snapshot)
{
    json_t *report = json_pack("{s:f, s:I, s:{}, s:[]}", "seconds", snapshot->seconds, "peak_bytes",
                               (json_int_t)snapshot->peak_bytes, "components", "wires");
    json_t *components = json_object_get(report, "components"), *wires = json_object_get(report, "wires");
    bool complete = json_object_set_new(flows, snapshot->flow, report) == 0;
    for (size_t i = 0; complete && i < snapshot->component_count; i++)
        complete = json_object_set_new(components, snapshot->components[i].name,
                                       component_report(&snapshot->components[i])) == 0;
    for (size_t i = 0; complete && i < snapshot->wire_count; i++)
        complete = json_array_append_new(wires, wire_report(snapshot, &snapshot->wires[i])) == 0;
    return complete;
}

static bool add_commits(json_t *report, const struct weir_run *run)
{
    json_t *commits = json_array();
    bool complete = json_object_set_new(report, "commits", commits) == 0;
    WEIR_EACH (record, run->commits, run->commit_count)
        complete = complete && json_array_append_new(commits, json_pack("{s:s, s:s}", record->kind, record->name,
                                                                        "state", record->state)) == 0;
    return complete;
}

/* A message or a file's name need not be UTF-8. */
static json_t *printable(struct weir_arena *arena, const char *text)
{
    if (!text || utf8_is_valid(text, strlen(text)))
        return text ? json_string(text) : NULL;
    struct weir_text shown = {.memory = arena->memory};
    weir_text_add_printable(&shown, text, strlen(text));
    return json_string(weir_text_keep(&shown, arena));
}

static json_t *task_report(const struct weir_task_gauge *task, struct weir_arena *arena)
{
    return json_pack("{s:s, s:s, s:s, s:s, s:I, s:I, s:I, s:f, s:I, s:I, s:o*}", "job", task->job, "task", task->name,
                     "type", task->type, "outcome", weir_task_state_name(task->state), "runs", (json_int_t)task->runs,
                     "failures", (json_int_t)task->failures, "turns", (json_int_t)task->turn, "seconds", task->seconds,
                     "rows_read", (json_int_t)task->rows_read, "rows_written", (json_int_t)task->rows_written, "error",
                     printable(arena, task->error));
}

static bool add_job(json_t *report, struct weir_run *run, enum weir_outcome outcome)
{
    struct weir_job_snapshot *job = weir_run_job_snapshot(run);
    if (!job)
        return false;
    bool has_error = outcome != WEIR_RUNNING && outcome != WEIR_SUCCEEDED;
    json_t *keys = json_pack("{s:s, s:s*, s:o*, s:f, s:[], s:I, s:[]}", "job", run->options.check.job, "failed_task",
                             job->failed_task, "error",
                             printable(&job->arena, has_error ? weir_error_text(weir_run_error(run)) : NULL), "seconds",
                             job->seconds, "tasks", "files_read", (json_int_t)job->files_read, "files");
    bool complete = json_object_update_new(report, keys) == 0;
    WEIR_EACH (task, job->tasks, job->task_count)
        complete &= json_array_append_new(json_object_get(report, "tasks"), task_report(task, &job->arena)) == 0;
    WEIR_EACH (file, job->files, job->file_count)
        complete &= json_array_append_new(
                        json_object_get(report, "files"),
                        json_pack("{s:o, s:s}", "path", printable(&job->arena, file->path), "task", file->task)) == 0;
    weir_job_snapshot_free(job);
    return complete;
}

static int append_json(const char *bytes, size_t length, void *text)
{
    weir_text_append(text, bytes, length);
    return 0;
}

void weir_run_report(struct weir_run *run, struct weir_text *json)
{
    const struct weir_run_options *options = &run->options;
    enum weir_outcome outcome = weir_run_wait(run, 0);
    json_t *report = json_pack(
        "{s:s, s:s*, s:b, s:s, s:I, s:i, s:{}}", "outcome", weir_outcome_name(outcome), "failed_component",
        weir_outcome_is_failure(outcome) ? weir_run_failed_component(run) : NULL, "dry_run",
        options->mode != WEIR_COMMIT, "scheduler", options->scheduler == WEIR_SCHEDULER_SSIS ? "ssis" : "weir",
        "budget_bytes", (json_int_t)options->memory_budget, "threads", (int)options->threads, "flows");
    bool complete = report && (outcome != WEIR_PARTIAL || add_commits(report, run)) &&
                    (!options->check.job || add_job(report, run, outcome));
    for (size_t flow = 0; complete && flow < weir_run_flow_count(run); flow++) {
        struct weir_snapshot *snapshot = weir_run_snapshot(run, flow);
        complete = snapshot && add_flow(json_object_get(report, "flows"), snapshot);
        weir_snapshot_free(snapshot);
    }
    json->failed |=
        !complete || json_dump_callback(report, append_json, json, JSON_INDENT(2) | JSON_REAL_PRECISION(6)) != 0;
    weir_text_add(json, "\n");
    json_decref(report);
}
