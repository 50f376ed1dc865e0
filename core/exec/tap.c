#include "exec/tap.h"

#include "exec/runtime.h"
#include "plan/request.h"

/* A tap on very wide rows keeps fewer than were asked for. */
#define MAX_TAPPED_BYTES (64 * MEGABYTE)

void tap_clear(struct tap *tap)
{
    pieces_free(&tap->kept);
    weir_free(tap->name);
    *tap = (struct tap){0};
}

bool tap_attach(struct weir_run *run)
{
    struct tap *tap = &run->tap;
    if (!tap->name || tap->op || !run->latest)
        return true;
    const struct execution *execution = run->latest;
    const struct weir_component *component;
    struct weir_error ignored;
    if (!flow_find_output(execution->flow, tap->name, &component, &tap->output, &ignored))
        return false;
    tap->op = operator_of(execution, component->index);
    tap->from_start = !count_read(&tap->op->rows_out);
    return true;
}

bool weir_run_tap(struct weir_run *run, const char *output, size_t rows)
{
    char *name = weir_copy_text(&run->host->memory, output);
    pthread_mutex_lock(&run->lock);
    tap_clear(&run->tap);
    run->tap = (struct tap){.name = name, .wanted_rows = MAX(rows, 1), .kept.memory = &run->host->memory};
    bool attached = name && tap_attach(run);
    pthread_mutex_unlock(&run->lock);
    return attached;
}

static bool is_full(const struct tap *tap)
{
    return tap->kept.rows >= tap->wanted_rows || tap->kept.bytes >= MAX_TAPPED_BYTES;
}

/* Only a row that does not fit shows that there are more. */
static bool keep(struct attempt *attempt, const struct batch *batch)
{
    struct weir_run *run = attempt->run;
    struct tap *tap = &run->tap;
    uint32_t first = (uint32_t)MIN(batch->rows, run->options.preview_skip - tap->skipped);
    tap->skipped += first;
    uint32_t rows = is_full(tap) ? 0 : (uint32_t)MIN(batch->rows - first, tap->wanted_rows - tap->kept.rows);
    if (rows && !pieces_add(&tap->kept, batch_slice(tap->kept.memory, batch, first, rows)))
        return false;
    if (first + rows < batch->rows) {
        tap->from_start = false;
        if (run->options.preview)
            attempt_stop_locked(attempt, WEIR_SUCCEEDED, NULL, NULL);
    }
    return true;
}

bool tap_observe(const struct running_operator *op, size_t output, const struct batch *batch, struct weir_error *error)
{
    struct weir_run *run = op->execution->run;
    const struct row_collector *collector = op->execution->attempt->collector;
    if (batch && collector && collector->component == op->op.component && collector->output == output &&
        !collector->take(collector->context, batch, error))
        return false;
    if (batch && op == operator_of(op->execution, op->op.component->index) &&
        (!breaks_observe(op, output, batch, error) ||
         (run->options.on_rows && !run->options.on_rows(run->options.rows_context, op->op.component, output, batch))))
        return false;
    bool kept = true;
    pthread_mutex_lock(&run->lock);
    if (run->tap.op == op && run->tap.output == output) {
        if (batch)
            kept = keep(op->execution->attempt, batch);
        else
            run->tap.whole = run->tap.from_start;
    }
    pthread_mutex_unlock(&run->lock);
    return kept;
}

void tap_foresee_failure(struct flow_operator *op, const struct weir_error *cause)
{
    struct weir_run *run = running(op)->execution->run;
    operator_note(op, "a run would fail at %s", cause->message);
    pthread_mutex_lock(&run->lock);
    if (!run->tap.failing) {
        run->tap.failing = op->component;
        run->tap.failure = *cause;
    }
    pthread_mutex_unlock(&run->lock);
}

static bool copy_tap(const struct tap *tap, struct weir_arena *arena, struct tapped_rows *rows)
{
    if (!schema_copy(arena, &rows->schema, operator_output_schema(&tap->op->op, tap->output)))
        return false;
    for (size_t i = 0; i < rows->schema.count; i++)
        if (!(rows->schema.fields[i].name = weir_arena_text(arena, rows->schema.fields[i].name)))
            return false;
    rows->skipped = tap->skipped;
    rows->failure = tap->failure;
    if (tap->failing && !(rows->failing = weir_arena_text(arena, tap->failing->name)))
        return false;
    rows->whole = tap->whole;
    return !tap->kept.count || (rows->batch = batch_concatenate(arena->memory, tap->kept.ranges, tap->kept.count));
}

bool run_read_tap(struct weir_run *run, struct weir_arena *arena, struct tapped_rows *rows)
{
    *rows = (struct tapped_rows){0};
    pthread_mutex_lock(&run->lock);
    bool copied = !run->tap.op || copy_tap(&run->tap, arena, rows);
    pthread_mutex_unlock(&run->lock);
    return copied;
}
