#include "designer/features/preview/fetch.h"

enum { POLL_MILLISECONDS = 50 };

static void free_fetch(void *result)
{
    struct row_fetch *fetch = result;
    weir_rows_free(fetch->rows);
    steps_clear(&fetch->steps);
}

static void note_failure(struct background_work *work, struct weir_run *run)
{
    const struct weir_plan *refusal = weir_run_refusal(run);
    struct weir_text text = {.memory = work->arena.memory};
    WEIR_EACH (problem, refusal ? refusal->problems : NULL, refusal ? refusal->problem_count : 0)
        weir_text_format(&text, "%s%s%s\n", text_or(problem->component, ""), problem->component ? ": " : "",
                         problem->message);
    weir_fail(&work->error, "%s", text.length ? text.bytes : weir_error_text(weir_run_error(run)));
    weir_text_free(&text);
}

/* Passes the rows on as they come. Where the window lies past the end, it is moved back instead. */
static bool run_window(struct background_work *work)
{
    struct row_fetch *fetch = work->result;
    struct weir_run *run = weir_run_start(work->project, &fetch->options, &work->error);
    if (!run)
        return false;
    enum weir_outcome outcome = WEIR_RUNNING;
    for (size_t count = 0; outcome == WEIR_RUNNING;) {
        outcome = weir_run_wait(run, POLL_MILLISECONDS);
        struct weir_snapshot *gauges = weir_run_flow_count(run) ? weir_run_snapshot(run, 0) : NULL;
        fetch->rows_read = gauges ? weir_snapshot_totals(gauges).rows_read : 0;
        weir_snapshot_free(gauges);
        fetch->gave_up |= outcome == WEIR_RUNNING && fetch->read_limit && fetch->rows_read > fetch->read_limit;
        if (fetch->gave_up || atomic_load(&work->cancel))
            weir_run_cancel(run);
        struct weir_rows *rows = weir_run_rows(run, work->arena.memory);
        if (!rows) {
            outcome = WEIR_CANCELLED;
        } else if (outcome == WEIR_SUCCEEDED && !rows->count && rows->skipped) {
            fetch->options.preview_skip = rows->skipped > GRID_ROWS ? rows->skipped - GRID_ROWS : 0;
        } else if (rows->count > count || outcome == WEIR_SUCCEEDED) {
            count = rows->count;
            rows = atomic_exchange(&fetch->rows, rows);
        }
        weir_rows_free(rows);
    }
    if (outcome == WEIR_FAILED || outcome == WEIR_REFUSED)
        note_failure(work, run);
    weir_run_free(run);
    return outcome == WEIR_SUCCEEDED;
}

static bool fetch_rows(struct background_work *work)
{
    struct row_fetch *fetch = work->result;
    struct edit_context edit = {.project = work->project, .flow = work->flow, .error = &work->error};
    struct weir_label output = weir_label_format("%s", work->name);
    if (!steps_build(&edit, &fetch->steps, NULL, 0, &output))
        return false;
    fetch->options = preview_options(&fetch->options, &work->flow, output.text, GRID_ROWS);
    uint64_t skip = fetch->options.preview_skip;
    /* Each window is a run of its own, so windows fit together only if every run has the same order. */
    if (skip && background_check(work)) {
        const struct weir_output *rows = output_named(weir_plan_flow(work->plan, work->flow), output.text, NULL);
        fetch->order_varies = rows && rows->unstable_by;
    }
    return run_window(work) && (fetch->options.preview_skip == skip || run_window(work));
}

struct background_work *create_fetch(struct designer *designer)
{
    const struct preview *preview = designer->preview;
    struct background_work *work = create_work(designer, preview->grid.output.text, fetch_rows);
    struct row_fetch *fetch = work ? WEIR_ARENA_NEW(&work->arena, struct row_fetch, 1) : NULL;
    if (!fetch) {
        background_free(work);
        return NULL;
    }
    fetch->options = designer->run_options;
    fetch->options.runs_scripts |= preview->runs_scripts;
    fetch->steps.arena.memory = designer->memory;
    WEIR_EACH (step, preview->steps.items, shown_step_count(preview))
        steps_add(&fetch->steps, step);
    work->result = fetch;
    work->free_result = free_fetch;
    return work;
}
