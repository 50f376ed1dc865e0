/* What a running component may ask and tell the engine. */
#include "exec/runtime.h"

#include <stdio.h>

size_t operator_work_under_way(const struct flow_operator *op)
{
    return running(op)->under_way;
}

enum dispatch operator_barrier(const struct flow_operator *op, enum dispatch dispatch)
{
    return dispatch == DISPATCH_DONE && operator_work_under_way(op) ? DISPATCH_WAIT : dispatch;
}

enum dispatch operator_dispatch_to_all(const struct flow_operator *op, unsigned *count)
{
    if (*count == op->threads)
        return operator_barrier(op, DISPATCH_DONE);
    if (*count == 0 && operator_work_under_way(op))
        return DISPATCH_WAIT;
    ++*count;
    return DISPATCH_WORK;
}

static bool is_tappable(const struct flow_operator *op)
{
    const struct weir_run *run = running(op)->execution->run;
    return run->options.tappable || run->options.wire_break_count || run_only_looks(run) ||
           running(op)->execution->attempt->collector;
}

bool operator_output_is_read(const struct flow_operator *op, size_t output)
{
    return running(op)->outputs[output].wire_count || (is_tappable(op) && op->component->outputs[output].active);
}

bool operator_output_wants_watermarks(const struct flow_operator *op, size_t output)
{
    return running(op)->outputs[output].wants_watermarks;
}

const struct flow_operator *operator_last_stage(const struct flow_operator *op)
{
    return &operator_of(running(op)->execution, op->component->index)->op;
}

bool operator_is_waited_for(const struct flow_operator *op)
{
    return running(op)->is_waited_for;
}

bool operator_column_is_used(const struct flow_operator *op, size_t output, size_t column)
{
    const struct output_port *output_port = &running(op)->outputs[output];
    const struct weir_order *order = &op->component->outputs[output].order;
    for (size_t i = 0; i < order->count; i++)
        if (order->keys[i].column == column)
            return true;
    for (size_t i = 0; i < output_port->wire_count; i++) {
        const struct component_plan *reader = output_port->wires[i]->to->op.component->internal;
        const bool *read = reader->columns_read[output_port->wires[i]->input];
        if (!read || (column < operator_output_schema(op, output)->count && read[column]) ||
            reader->on_error == ON_ERROR_REDIRECT)
            return true;
    }
    return false;
}

bool operator_column_is_read(const struct flow_operator *op, size_t output, size_t column)
{
    return is_tappable(op) || operator_column_is_used(op, output, column);
}

uint64_t operator_gauge_bytes(struct running_operator *op)
{
    uint64_t bytes = operator_bytes(&op->op) + count_read(&op->queued_bytes);
    count_raise(&op->peak_bytes, MAX(bytes, count_read(&op->account.peak)));
    return bytes;
}

static void count_held(struct running_operator *op, int64_t rows, shared_count *bytes, int64_t more_bytes)
{
    count_raise(&op->peak_held_rows, count_add(&op->held_rows, (uint64_t)rows));
    count_add(bytes, (uint64_t)more_bytes);
    operator_gauge_bytes(op);
}

void operator_hold(struct flow_operator *op, int64_t rows, int64_t batch_bytes)
{
    count_held(running(op), rows, &running(op)->inside_bytes, batch_bytes);
}

void operator_count_queued(struct running_operator *op, int64_t rows, int64_t bytes)
{
    count_held(op, rows, &op->queued_bytes, bytes);
}

void operator_count(struct flow_operator *op, enum weir_counter counter, uint64_t amount)
{
    count_add(&running(op)->counters[counter], amount);
}

void operator_count_at_least(struct flow_operator *op, enum weir_counter counter, uint64_t value)
{
    count_raise(&running(op)->counters[counter], value);
}

void operator_count_spilled(struct flow_operator *op, uint64_t bytes)
{
    if (bytes && count_add(&running(op)->spilled_bytes, bytes) == bytes)
        operator_note(op, "spills to %s, to stay within the budget of %s", op->temp_dir,
                      weir_size_label(running(op)->execution->run->options.memory_budget).text);
}

static void count_spilled(void *op, uint64_t bytes)
{
    operator_count_spilled(op, bytes);
}

static void count_temporary(void *op, uint64_t bytes)
{
    operator_count(op, WEIR_TEMPORARY_BYTES, bytes);
}

struct spill_target operator_spill_target(struct flow_operator *op)
{
    return (struct spill_target){op->host, op->temp_dir, count_spilled, op};
}

struct spill_target operator_temporary_target(struct flow_operator *op)
{
    return (struct spill_target){op->host, op->temp_dir, count_temporary, op};
}

bool operator_may_run_script(const struct flow_operator *op)
{
    return op->mode != WEIR_INSPECT || running(op)->execution->run->options.runs_scripts;
}

void operator_note(struct flow_operator *op, const char *format, ...)
{
    char note[sizeof(struct weir_error)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(note, sizeof note, format, arguments);
    va_end(arguments);
    attempt_note(running(op)->execution->attempt, WEIR_NOTE_REMARK, "%s: %s", op->component->name, note);
}

bool operator_set_variable(struct flow_operator *op, const char *name, const char *value)
{
    struct attempt *attempt = running(op)->execution->attempt;
    if (!WEIR_ARENA_EXTEND(&attempt->arena, attempt->assignments, attempt->assignment_count))
        return false;
    attempt->assignments[attempt->assignment_count++] =
        (struct weir_parameter){.name = name, .value = value ? weir_arena_text(&attempt->arena, value) : NULL};
    return !attempt->arena.exhausted;
}

const struct weir_schema *operator_input_schema(const struct flow_operator *op, size_t input)
{
    return &weir_input_source(&op->component->inputs[input])->schema;
}

const struct weir_schema *operator_output_schema(const struct flow_operator *op, size_t output)
{
    return &op->component->outputs[output].schema;
}
