/* Breakpoints on wires: a run pauses when a row that meets a condition leaves an output. */
#include "data/expr/expression.h"
#include "exec/runtime.h"
#include "plan/request.h"

enum { SHOWN_COLUMNS = 3 };

static bool ignore_row(void *context, uint32_t row, const struct expr *where, const struct weir_error *cause)
{
    (void)context;
    (void)row;
    (void)where;
    (void)cause;
    return true;
}

static bool find_row(const struct running_operator *op, const struct expr *condition, const struct batch *batch,
                     uint32_t *row, struct weir_error *error)
{
    struct evaluator evaluator = {.memory = op->op.buffers};
    struct evaluation evaluation = {.evaluator = &evaluator,
                                    .memory = op->op.buffers,
                                    .batch = batch,
                                    .report = ignore_row,
                                    .error_cell = CELL_NULL,
                                    .value_limit = EXPR_MAX_VALUE_BYTES,
                                    .room = EXPR_MAX_VALUE_BYTES,
                                    .error = error};
    struct column met = {0};
    bool done = expr_evaluate(&evaluation, condition, NULL, batch->rows, &met);
    for (*row = 0; done && *row < batch->rows && (column_is_null(&met, *row) || !met.integers[*row]);)
        ++*row;
    column_release(&met);
    weir_free(evaluation.failed);
    evaluator_free(&evaluator);
    return done;
}

static void pause_at(struct weir_run *run, const char *output, const struct weir_schema *schema,
                     const struct batch *batch, uint32_t row)
{
    struct key_part parts[SHOWN_COLUMNS];
    struct key_spec shown = {.parts = parts};
    for (; shown.count < MIN(schema->count, SHOWN_COLUMNS); shown.count++)
        parts[shown.count] = (struct key_part){.key.column = shown.count};
    struct weir_label values = keys_label(&shown, schema, batch, row);
    pthread_mutex_lock(&run->lock);
    run->paused = true;
    run->single_steps = 0;
    run->wire_stop = (struct weir_wire_stop){run->wire_stop.count + 1, output, values};
    run_wake_all(run);
    pthread_mutex_unlock(&run->lock);
}

static bool test_break(const struct running_operator *op, const struct weir_wire_break *wanted,
                       const struct weir_schema *schema, const struct batch *batch, struct weir_error *error)
{
    struct weir_arena arena = {.memory = op->op.buffers};
    struct expr_scope scope = {.names = plan_scope(op->execution->plan), .now = op->execution->plan->now};
    struct weir_expression_error mistake = {0};
    scope.names.schema = schema;
    char *text = WEIR_ARENA_NEW(&arena, char, strlen(wanted->condition) + WEIR_BLOCK_SLACK);
    const struct expr *condition =
        text ? expr_compile(&arena, &scope, memcpy(text, wanted->condition, strlen(wanted->condition)), &mistake)
             : NULL;
    uint32_t row = 0;
    bool tested = condition && condition->type.kind == WEIR_BOOL
                      ? find_row(op, condition, batch, &row, error)
                      : weir_fail(error, "the breakpoint on %s: %s", wanted->output,
                                  condition ? "its condition must be true or false" : weir_error_text(&mistake.cause));
    if (tested && row < batch->rows)
        pause_at(op->execution->run, wanted->output, schema, batch, row);
    weir_arena_clear(&arena);
    return tested;
}

bool breaks_observe(const struct running_operator *op, size_t output, const struct batch *batch,
                    struct weir_error *error)
{
    const struct weir_run_options *options = &op->execution->run->options;
    WEIR_EACH (wanted, options->wire_breaks, options->wire_break_count) {
        const struct weir_component *component;
        size_t number;
        if (strcmp(wanted->flow, op->execution->flow->name) == 0 &&
            flow_find_output(op->execution->flow, wanted->output, &component, &number, &(struct weir_error){0}) &&
            component->index == op->op.component->index && number == output &&
            !test_break(op, wanted, &component->outputs[output].schema, batch, error))
            return false;
    }
    return true;
}

struct weir_wire_stop weir_run_wire_stop(struct weir_run *run)
{
    pthread_mutex_lock(&run->lock);
    struct weir_wire_stop stop = run->wire_stop;
    pthread_mutex_unlock(&run->lock);
    return stop;
}
