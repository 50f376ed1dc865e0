/* What a running component may ask and tell the engine. */
#include "exec/row_errors.h"
#include "exec/runtime.h"

#include <stdio.h>

size_t step_tasks_under_way(const struct step *step)
{
    return running(step)->under_way;
}

static bool is_tappable(const struct step *step)
{
    const struct weir_run_options *options = &running(step)->execution->run->options;
    return options->tappable || options->preview;
}

bool step_output_is_read(const struct step *step, size_t output)
{
    return running(step)->outlets[output].wire_count || (is_tappable(step) && step->component->outputs[output].active);
}

bool step_output_wants_marks(const struct step *step, size_t output)
{
    return running(step)->outlets[output].wants_marks;
}

bool step_is_waited_for(const struct step *step)
{
    return running(step)->is_waited_for;
}

bool step_column_is_used(const struct step *step, size_t output, size_t column)
{
    const struct outlet *outlet = &running(step)->outlets[output];
    const struct weir_order *order = &step->component->outputs[output].order;
    for (size_t i = 0; i < order->count; i++)
        if (order->keys[i].column == column)
            return true;
    for (size_t i = 0; i < outlet->wire_count; i++) {
        const struct component_plan *reader = outlet->wires[i]->to->step.component->internal;
        const bool *read = reader->columns_read[outlet->wires[i]->input];
        if (!read || (column < step_output_schema(step, output)->count && read[column]) ||
            reader->on_error == ON_ERROR_REDIRECT)
            return true;
    }
    return false;
}

bool step_column_is_read(const struct step *step, size_t output, size_t column)
{
    return is_tappable(step) || step_column_is_used(step, output, column);
}

uint64_t step_gauge_bytes(struct running_step *step)
{
    uint64_t bytes = step_bytes(&step->step) + count_read(&step->queued_bytes);
    count_raise(&step->peak_bytes, MAX(bytes, count_read(&step->account.peak)));
    return bytes;
}

static void count_held(struct running_step *step, int64_t rows, shared_count *bytes, int64_t more_bytes)
{
    count_raise(&step->peak_held_rows, count_add(&step->held_rows, (uint64_t)rows));
    count_add(bytes, (uint64_t)more_bytes);
    step_gauge_bytes(step);
}

void step_hold(struct step *step, int64_t rows, int64_t batch_bytes)
{
    count_held(running(step), rows, &running(step)->inside_bytes, batch_bytes);
}

void step_count_queued(struct running_step *step, int64_t rows, int64_t bytes)
{
    count_held(step, rows, &step->queued_bytes, bytes);
}

void step_count(struct step *step, enum weir_counter counter, uint64_t amount)
{
    count_add(&running(step)->counters[counter], amount);
}

void step_count_at_least(struct step *step, enum weir_counter counter, uint64_t value)
{
    count_raise(&running(step)->counters[counter], value);
}

void step_count_spilled(struct step *step, uint64_t bytes)
{
    if (bytes && count_add(&running(step)->spilled_bytes, bytes) == bytes)
        step_note(step, "spills to %s, to stay within the budget of %s", step->temp_dir,
                  weir_size_label(running(step)->execution->run->options.memory_budget).text);
}

void step_note(struct step *step, const char *format, ...)
{
    char note[sizeof(struct weir_error)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(note, sizeof note, format, arguments);
    va_end(arguments);
    struct weir_run *run = running(step)->execution->run;
    pthread_mutex_lock(&run->lock);
    run_note_locked(run, "%s: %s", step->component->name, note);
    pthread_mutex_unlock(&run->lock);
}

const struct weir_schema *step_input_schema(const struct step *step, size_t input)
{
    return &weir_input_source(&step->component->inputs[input])->schema;
}

const struct weir_schema *step_output_schema(const struct step *step, size_t output)
{
    return &step->component->outputs[output].schema;
}
