/* Batches are pivoted side by side. The last set of each stays open, for the next batch may have more of it. */
#include "components/pivot/pivot.h"

#include "data/columns/gather.h"

struct pivot_state {
    struct batch *declared; /* the extracted keys of the pivot values */
    struct batch *input;    /* what is being cut into tasks */
    uint32_t next_row;
    uint64_t rows_read;
    struct batch *open_set, *open_keys; /* one row each */
    bool *filled;                       /* the open set's slots */
};

static bool open_pivot(struct step *step, struct weir_error *error)
{
    (void)error;
    const struct pivot *pivot = step->config;
    struct pivot_state *state = step->state;
    struct weir_schema schema = {&(struct weir_field){"", pivot->pivot_key.parts[0].type}, 1};
    struct batch *values = batch_create_for(step->memory, &schema, pivot->slot_count - 1);
    for (uint32_t row = 0; values && row < values->rows; row++)
        if (!column_set(&values->columns[0], row, &pivot->values[row]))
            values = batch_abandon(values);
    state->declared = values ? keys_extract_mark(step->memory, &pivot->pivot_key, values) : NULL;
    batch_free(values);
    state->filled = weir_alloc(step->memory, pivot->slot_count);
    return state->declared && state->filled;
}

/* The last row of the set that the next row is in. False when out of memory. */
static bool find_end_of_set(struct step *step, uint32_t *last)
{
    const struct key_spec *spec = &((const struct pivot *)step->config)->set_keys;
    const struct pivot_state *state = step->state;
    struct batch *keys = keys_extract(step->buffers, spec, state->input);
    for (uint32_t high = state->input->rows - 1; keys && *last < high;) {
        uint32_t middle = (*last + high + 1) / 2;
        if (keys_compare(spec, keys, state->next_row, keys, middle) == 0)
            *last = middle;
        else
            high = middle - 1;
    }
    batch_free(keys);
    return keys != NULL;
}

static enum claim claim_rows(struct step *step, struct task *task)
{
    struct pivot_state *state = step->state;
    if (!state->input) {
        enum arrival arrival = step_take(step, task, 0, &state->input);
        if (arrival == ARRIVAL_END && !step_tasks_under_way(step))
            return state->open_set ? CLAIM_TASK : CLAIM_DONE;
        if (arrival != ARRIVAL_BATCH)
            return arrival == ARRIVAL_FAILED ? CLAIM_FAILED : CLAIM_WAIT;
        state->next_row = 0;
    }
    /* Every row may be a set of its own, with a cell in every column. But a wide set is not cut up, since each task
     * pays for every column. */
    size_t columns = step_output_schema(step, 0)->count;
    size_t most_sets = 2 * step->buffer_bytes / (columns * sizeof(int64_t)) + 1;
    uint32_t last = state->next_row;
    if (most_sets < columns && !find_end_of_set(step, &last))
        return CLAIM_FAILED;
    uint32_t rows = (uint32_t)MIN(state->input->rows, last + most_sets) - state->next_row;
    task->input = batch_slice(step->buffers, state->input, state->next_row, rows);
    task->first_row = state->rows_read;
    state->rows_read += rows;
    state->next_row += rows;
    if (state->next_row == state->input->rows)
        state->input = batch_abandon(state->input);
    return task->input ? CLAIM_TASK : CLAIM_FAILED;
}

static bool pivot_rows(struct step *step, struct task *task)
{
    return !task->input || pivot_batch(task->data, step, task->input, ((struct pivot_state *)step->state)->declared);
}

/* Adds the batch's first set to the open one. */
static bool extend_open_set(struct step *step, struct task *task)
{
    const struct pivot *pivot = step->config;
    struct pivot_state *state = step->state;
    struct pivoted *pivoted = task->data;
    const uint32_t first_set = 0;
    for (size_t column = 0; column < state->open_set->column_count; column++) {
        uint32_t slot = pivot->columns[column].slot;
        if (state->filled[slot] || rows_of_slot(pivoted, slot)[first_set] == NO_ROW)
            continue;
        column_release(&state->open_set->columns[column]);
        if (!column_gather(&state->open_set->columns[column], step->buffers, &pivoted->sets->columns[column],
                           &first_set, 1))
            return false;
    }
    for (uint32_t slot = 1; slot < pivot->slot_count; slot++) {
        uint32_t row = rows_of_slot(pivoted, slot)[first_set];
        if (row != NO_ROW && state->filled[slot] && !pivot_note_repeat(pivoted, task->input, row))
            return false;
        state->filled[slot] |= row != NO_ROW;
    }
    return true;
}

static bool emit_open_set(struct pivot_state *state, struct task *task)
{
    struct batch *set = state->open_set;
    state->open_set = NULL;
    state->open_keys = batch_abandon(state->open_keys);
    return !set || task_emit(task, 0, set);
}

static bool open_last_set(struct step *step, const struct pivoted *pivoted)
{
    struct pivot_state *state = step->state;
    uint32_t last_set = pivoted->sets->rows - 1;
    for (uint32_t slot = 0; slot < ((const struct pivot *)step->config)->slot_count; slot++)
        state->filled[slot] = rows_of_slot(pivoted, slot)[last_set] != NO_ROW;
    state->open_set = batch_slice(step->buffers, pivoted->sets, last_set, 1);
    state->open_keys = batch_slice(step->buffers, pivoted->keys, pivoted->keys->rows - 1, 1);
    return state->open_set && state->open_keys;
}

static bool deliver_sets(struct step *step, struct task *task)
{
    const struct pivot *pivot = step->config;
    struct pivot_state *state = step->state;
    struct pivoted *pivoted = task->data;
    if (!task->input)
        return emit_open_set(state, task);
    bool goes_on = state->open_set && keys_compare(&pivot->set_keys, state->open_keys, 0, pivoted->keys, 0) == 0;
    if ((goes_on && !extend_open_set(step, task)) || !row_errors_settle(&pivoted->errors, task, task->input, NULL))
        return false;
    uint32_t first_new = goes_on, new_sets = pivoted->sets->rows - first_new;
    return !new_sets || (emit_open_set(state, task) &&
                         task_emit(task, 0, batch_slice(step->buffers, pivoted->sets, first_new, new_sets - 1)) &&
                         open_last_set(step, pivoted));
}

static void release_rows(struct step *step, struct task *task)
{
    (void)step;
    pivoted_free(task->data);
}

static void close_pivot(struct step *step)
{
    struct pivot_state *state = step->state;
    batch_free(state->declared);
    batch_free(state->input);
    batch_free(state->open_set);
    batch_free(state->open_keys);
    weir_free(state->filled);
}

static const struct weir_property *const properties[] = {
    &input_property,
    PROPERTY(.key = "set_keys", .kind = WEIR_PROPERTY_KEYS,
             .help = "The rows that agree in these become one row; the input must be ordered by them"),
    PROPERTY(.key = "pivot_key", .kind = WEIR_PROPERTY_COLUMN, .required = true,
             .help = "The column whose value says which new column a row fills"),
    PROPERTY(.key = "value", .kind = WEIR_PROPERTY_COLUMN, .required = true,
             .help = "The column whose value goes into the new one"),
    PROPERTY(.key = "columns", .kind = WEIR_PROPERTY_TEXT_MAP, .required = true,
             .help = "Each new column, and the pivot key's value for it"),
    PROPERTY(.key = "carry", .kind = WEIR_PROPERTY_PICKS, .help = "More columns to keep, from each set's first row"),
    PROPERTY(.key = "skip_unmatched", .kind = WEIR_PROPERTY_BOOL, .fallback = "false",
             .help = "Passes over a row whose pivot key has no column, which is otherwise a row error"),
    PROPERTY(.key = "other_values", .kind = WEIR_PROPERTY_TEXT_MAP, .advanced = true,
             .help = "New columns that are filled from another column than value, as {new: other}"),
    &on_error_property,
    NULL,
};

const struct component_def pivot_component = {
    .type = {.name = "pivot",
             .title = "Pivot",
             .summary = "Turns rows into columns",
             .manual = "The rows with the same `set_keys` become one: those keys, then `carry`, then `columns`. A "
                       "column that no row fills is NULL. With no `set_keys`, all rows are one set.\n\n"
                       "The input must be ordered by the set keys, so a set is never split into several rows. A second "
                       "row for the same set and column is a row error; under `on_error: ignore` the first stays.\n\n"
                       "```yaml\n"
                       "by_quarter:\n"
                       "  type: pivot\n"
                       "  input: totals\n"
                       "  set_keys: [Product]\n"
                       "  pivot_key: Quarter\n"
                       "  value: Amount\n"
                       "  columns: {Q1: 1, Q2: 2, Q3: 3, Q4: 4}\n"
                       "```\n",
             .order_rule = "Needs input that is ordered by the set keys, and keeps that order.",
             .group = WEIR_TRANSFORMATION,
             .blocking = WEIR_SEMI_BLOCKING,
             .properties = properties,
             .outputs = OUTPUTS(MAIN_OUTPUT, ERROR_OUTPUT)},
    .check = check_pivot,
    .state_size = sizeof(struct pivot_state),
    .task_size = sizeof(struct pivoted),
    .open = open_pivot,
    .claim = claim_rows,
    .work = pivot_rows,
    .deliver = deliver_sets,
    .release = release_rows,
    .close = close_pivot,
};
