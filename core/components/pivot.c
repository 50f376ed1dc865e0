/* Batches are pivoted side by side. The last set of each stays open, for the next batch may have more of it. */
#include "components/pivot/pivot.h"

#include "data/columns/gather.h"

struct pivot_state {
    struct batch *declared; /* the extracted keys of the pivot values */
    struct batch *input;    /* what is being cut into work items */
    uint32_t next_row;
    uint64_t rows_read;
    struct batch *open_set, *open_keys; /* one row each */
    bool *filled;                       /* the open set's slots */
};

static bool open_pivot(struct flow_operator *op, struct weir_error *error)
{
    (void)error;
    const struct pivot *pivot = op->config;
    struct pivot_state *state = op->state;
    struct weir_schema schema = {.fields = &(struct weir_field){"", pivot->pivot_key.parts[0].type}, .count = 1};
    struct batch *values = batch_create_for(op->memory, &schema, pivot->slot_count - 1);
    for (uint32_t row = 0; values && row < values->rows; row++)
        if (!column_set(&values->columns[0], row, &pivot->values[row]))
            values = batch_abandon(values);
    state->declared = values ? keys_extract_watermark(op->memory, &pivot->pivot_key, values) : NULL;
    batch_free(values);
    state->filled = weir_alloc(op->memory, pivot->slot_count);
    return state->declared && state->filled;
}

/* The last row of the set that the next row is in. False when out of memory. */
static bool find_end_of_set(struct flow_operator *op, uint32_t *last)
{
    const struct key_spec *spec = &((const struct pivot *)op->config)->set_keys;
    const struct pivot_state *state = op->state;
    struct batch *keys = keys_extract(op->buffers, spec, state->input);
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

static enum dispatch dispatch_rows(struct flow_operator *op, struct work *work)
{
    struct pivot_state *state = op->state;
    if (!state->input) {
        enum dispatch arrival = operator_barrier(op, operator_take(op, work, 0, &state->input));
        if (arrival != DISPATCH_WORK)
            return arrival == DISPATCH_DONE && state->open_set ? DISPATCH_WORK : arrival;
        state->next_row = 0;
    }
    /* Every row may be a set of its own, with a cell in every column. But a wide set is not cut up, since each work
     * item pays for every column. */
    size_t columns = operator_output_schema(op, 0)->count;
    size_t max_sets = 2 * op->buffer_bytes / (columns * sizeof(int64_t)) + 1;
    uint32_t last = state->next_row;
    if (max_sets < columns && !find_end_of_set(op, &last))
        return DISPATCH_FAILED;
    uint32_t rows = (uint32_t)MIN(state->input->rows, last + max_sets) - state->next_row;
    work->input = batch_slice(op->buffers, state->input, state->next_row, rows);
    work->first_row = state->rows_read;
    state->rows_read += rows;
    state->next_row += rows;
    if (state->next_row == state->input->rows)
        state->input = batch_abandon(state->input);
    return work->input ? DISPATCH_WORK : DISPATCH_FAILED;
}

static bool pivot_rows(struct flow_operator *op, struct work *work)
{
    return !work->input || pivot_batch(work->data, op, work->input, ((struct pivot_state *)op->state)->declared);
}

/* Adds the batch's first set to the open one. */
static bool extend_open_set(struct flow_operator *op, struct work *work)
{
    const struct pivot *pivot = op->config;
    struct pivot_state *state = op->state;
    struct pivoted *pivoted = work->data;
    const uint32_t first_set = 0;
    for (size_t column = 0; column < state->open_set->column_count; column++) {
        uint32_t slot = pivot->columns[column].slot;
        if (state->filled[slot] || rows_of_slot(pivoted, slot)[first_set] == NO_ROW)
            continue;
        column_release(&state->open_set->columns[column]);
        if (!column_gather(&state->open_set->columns[column], op->buffers, &pivoted->sets->columns[column], &first_set,
                           1))
            return false;
    }
    for (uint32_t slot = 1; slot < pivot->slot_count; slot++) {
        uint32_t row = rows_of_slot(pivoted, slot)[first_set];
        if (row != NO_ROW && state->filled[slot] && !pivot_note_repeat(pivoted, work->input, row))
            return false;
        state->filled[slot] |= row != NO_ROW;
    }
    return true;
}

static bool emit_open_set(struct pivot_state *state, struct work *work)
{
    struct batch *set = state->open_set;
    state->open_set = NULL;
    state->open_keys = batch_abandon(state->open_keys);
    return !set || work_emit(work, 0, set);
}

static bool deliver_sets(struct flow_operator *op, struct work *work)
{
    const struct pivot *pivot = op->config;
    struct pivot_state *state = op->state;
    struct pivoted *pivoted = work->data;
    if (!work->input)
        return emit_open_set(state, work);
    bool goes_on = state->open_set && keys_compare(&pivot->set_keys, state->open_keys, 0, pivoted->keys, 0) == 0;
    if ((goes_on && !extend_open_set(op, work)) || !row_errors_apply(&pivoted->errors, work, work->input, NULL))
        return false;
    uint32_t first_new = goes_on, new_sets = pivoted->sets->rows - first_new;
    if (!new_sets)
        return true;
    if (!emit_open_set(state, work) ||
        !work_emit(work, 0, batch_slice(op->buffers, pivoted->sets, first_new, new_sets - 1)))
        return false;
    uint32_t last_set = pivoted->sets->rows - 1;
    for (uint32_t slot = 0; slot < pivot->slot_count; slot++)
        state->filled[slot] = rows_of_slot(pivoted, slot)[last_set] != NO_ROW;
    state->open_set = batch_slice(op->buffers, pivoted->sets, last_set, 1);
    state->open_keys = batch_slice(op->buffers, pivoted->keys, pivoted->keys->rows - 1, 1);
    return state->open_set && state->open_keys;
}

static void release_rows(struct flow_operator *op, struct work *work)
{
    (void)op;
    pivoted_free(work->data);
}

static void close_pivot(struct flow_operator *op)
{
    struct pivot_state *state = op->state;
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
    PROPERTY(.key = "skip_unmatched", .kind = WEIR_PROPERTY_BOOL, .default_value = "false",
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
             .synonyms = "crosstab, pivot table, pivot_table, unstack, spread, wide",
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
    .work_size = sizeof(struct pivoted),
    .open = open_pivot,
    .dispatch = dispatch_rows,
    .process = pivot_rows,
    .deliver = deliver_sets,
    .release = release_rows,
    .close = close_pivot,
};
