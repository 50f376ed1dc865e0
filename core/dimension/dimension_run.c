#include "columns/gather.h"
#include "dimension/dimension.h"
#include "values/format.h"

bool dimension_open(struct step *step, struct weir_error *error)
{
    const struct dimension_config *config = step->config;
    struct dimension_state *state = step->state;
    state->seen = seen_keys_start(step);
    state->reference = reference_open(step, &config->reference, error);
    return state->reference != NULL;
}

enum claim dimension_claim(struct step *step, struct task *task)
{
    struct dimension_state *state = step->state;
    struct dimension_task *job = task->data;
    enum claim loading = reference_claim(state->reference, task, &job->loading);
    if (loading != CLAIM_DONE)
        return loading;
    enum arrival arrival = step_take(step, task, 0, &task->input);
    if (arrival != ARRIVAL_BATCH)
        return arrival == ARRIVAL_NONE ? CLAIM_WAIT : arrival == ARRIVAL_END ? CLAIM_DONE : CLAIM_FAILED;
    task->first_row = state->rows_taken;
    state->rows_taken += task->input->rows;
    return CLAIM_TASK;
}

/* `cause` follows the row's key. False when out of memory. */
static bool refuse(const struct step *step, struct task *task, uint32_t row, const char *column, const char *cause)
{
    const struct dimension_config *config = step->config;
    struct dimension_task *job = task->data;
    struct weir_error error;
    job->routes[row] = ROUTE_ERROR;
    weir_fail(&error, "%s %s", keys_label(&config->keys, step_input_schema(step, 0), task->input, row).text, cause);
    return row_errors_add(&job->errors, row, column, &error);
}

/* ---- Comparing */

/* Routes each row as new, unchanged or in error, and gives the dimension's row for it. */
static bool pair_rows(struct step *step, struct task *task, const struct batch *keys, struct matches *matches,
                      const char **stored)
{
    const struct dimension_config *config = step->config;
    struct dimension_task *job = task->data;
    for (uint32_t row = 0; row < keys->rows; row++) {
        const struct piece *piece = matches->pieces[matches->key_of_row[row]];
        bool ambiguous = false;
        job->routes[row] = piece ? ROUTE_UNCHANGED : ROUTE_NEW;
        stored[row] = piece ? pieces_first_row(piece, &config->reference.recipe.shape, NULL, &matches->heap, &ambiguous,
                                               &task->error)
                            : config->null_row;
        if (!stored[row] ||
            (keys_have_null(keys, row) && !refuse(step, task, row, "", "is no business key, as it has a NULL")) ||
            (ambiguous && !refuse(step, task, row, "",
                                  "has several rows in the dimension; set current_where to pick the current one")))
            return false;
    }
    return true;
}

static bool refuse_fixed_change(struct step *step, struct task *task, const struct batch *stored, uint32_t row,
                                size_t attribute)
{
    const struct dimension_config *config = step->config;
    const struct key_part *own = &config->attributes[ROUTE_FIXED].input.parts[attribute];
    const struct key_part *theirs = &config->attributes[ROUTE_FIXED].stored.parts[attribute];
    struct value before = column_get(&stored->columns[theirs->key.column], row);
    struct value after = column_get(&task->input->columns[own->key.column], row);
    struct weir_error cause;
    weir_fail(&cause,
              "has the fixed value %s, which would become %s; set on_fixed_change: redirect to handle such rows",
              value_label(theirs->type, &before).text, value_label(own->type, &after).text);
    return refuse(step, task, row, step_input_schema(step, 0)->fields[own->key.column].name, cause.message);
}

static bool compare_attribute(struct step *step, struct task *task, const struct batch *stored, enum route route,
                              size_t attribute)
{
    const struct dimension_config *config = step->config;
    struct dimension_task *job = task->data;
    struct key_spec own = {&config->attributes[route].input.parts[attribute], 1};
    struct key_spec theirs = {&config->attributes[route].stored.parts[attribute], 1};
    struct batch *left = keys_extract(step->buffers, &own, task->input);
    struct batch *right = left ? keys_extract(step->buffers, &theirs, stored) : NULL;
    bool done = right != NULL, fails = route == ROUTE_FIXED && config->fixed_change_fails;
    for (uint32_t row = 0; done && row < stored->rows; row++) {
        if (job->routes[row] == ROUTE_NEW || job->routes[row] >= route ||
            keys_compare(&own, left, row, right, row) == 0)
            continue;
        job->routes[row] = (uint8_t)route;
        done = !fails || refuse_fixed_change(step, task, stored, row, attribute);
    }
    batch_free(left);
    batch_free(right);
    return done;
}

static bool compare_rows(struct step *step, struct task *task, const struct batch *stored)
{
    const struct dimension_config *config = step->config;
    struct dimension_task *job = task->data;
    for (uint32_t row = 0; config->inferred != SIZE_MAX && row < stored->rows; row++)
        if (job->routes[row] == ROUTE_UNCHANGED && stored->columns[config->inferred].integers[row])
            job->routes[row] = ROUTE_INFERRED;
    for (enum route route = ROUTE_FIXED; route >= ROUTE_CHANGING; route--)
        for (size_t i = 0; i < config->attributes[route].input.count; i++)
            if (!compare_attribute(step, task, stored, route, i))
                return false;
    return true;
}

bool dimension_work(struct step *step, struct task *task)
{
    const struct dimension_config *config = step->config;
    const struct dimension_state *state = step->state;
    struct dimension_task *job = task->data;
    if (!task->input)
        return reference_work(state->reference, &job->loading, &task->error);
    uint32_t rows = task->input->rows;
    struct matches matches = {0};
    struct batch *keys = keys_extract(step->buffers, &config->keys, task->input), *stored = NULL;
    const char **packed = weir_alloc(step->buffers, rows * sizeof *packed);
    job->errors.step = step;
    job->routes = weir_alloc(step->buffers, rows);
    if (keys && packed && job->routes && key_list_create(&job->keys, step->buffers, keys) &&
        reference_find(state->reference, keys, &matches, &task->error) && pair_rows(step, task, keys, &matches, packed))
        stored = batch_unpack_rows(step->buffers, &config->reference.recipe.shape, NULL, packed, rows);
    bool done = stored && compare_rows(step, task, stored);
    batch_free(stored);
    matches_free(&matches);
    weir_free(packed);
    batch_free(keys);
    return done;
}

/* ---- Routing */

/* Both rows would be compared with the dimension as it was, and a new key would be inserted twice. */
static bool refuse_repeats(struct step *step, struct task *task)
{
    struct dimension_state *state = step->state;
    struct dimension_task *job = task->data;
    bool *repeated = weir_alloc(step->buffers, job->keys.count * sizeof *repeated);
    bool done = repeated && seen_keys_add(&state->seen, &job->keys, repeated, &task->error);
    for (uint32_t row = 0; done && row < job->keys.count; row++)
        if (repeated[row] && job->routes[row] != ROUTE_ERROR)
            done = refuse(step, task, row, "",
                          "comes twice in this load; keep one row for each key, with a sort that has unique: true");
    weir_free(repeated);
    return done;
}

static bool emit_route(struct step *step, struct task *task, enum route route, uint32_t *rows)
{
    const struct dimension_task *job = task->data;
    const struct batch *input = task->input;
    uint32_t count = 0;
    for (uint32_t row = 0; row < input->rows; row++) {
        rows[count] = row;
        count += job->routes[row] == route;
    }
    const struct weir_order *order = &step->component->outputs[route].order;
    return (!count || task_emit(task, route, batch_filter(step->buffers, input, rows, count))) &&
           (!step_output_wants_marks(step, route) ||
            task_promise(task, route, mark_at_row(step->buffers, order, input, input->rows - 1)));
}

bool dimension_deliver(struct step *step, struct task *task)
{
    struct dimension_state *state = step->state;
    struct dimension_task *job = task->data;
    if (!task->input)
        return true;
    uint32_t *rows = weir_alloc(step->buffers, task->input->rows * sizeof *rows);
    bool done = rows && refuse_repeats(step, task) && row_errors_settle(&job->errors, task, task->input, NULL);
    for (enum route route = ROUTE_NEW; done && route < ROUTE_ERROR; route++)
        done = emit_route(step, task, route, rows);
    for (uint32_t row = 0; done && row < task->input->rows; row++)
        state->rows_left_out += job->routes[row] == ROUTE_ERROR;
    weir_free(rows);
    return done;
}

void dimension_release(struct step *step, struct task *task)
{
    (void)step;
    struct dimension_task *job = task->data;
    reference_task_free(&job->loading);
    key_list_free(&job->keys);
    weir_free(job->routes);
    row_errors_free(&job->errors);
}

bool dimension_prepare(struct step *step, struct weir_error *error)
{
    (void)error;
    const struct dimension_state *state = step->state;
    uint64_t rows = state->rows_left_out;
    if (rows && step_on_error(step) == ON_ERROR_IGNORE)
        step_note(step, "left out %s refused %s", weir_count_label(rows).text, rows == 1 ? "row" : "rows");
    return true;
}

void dimension_close(struct step *step)
{
    struct dimension_state *state = step->state;
    reference_close(state->reference);
    seen_keys_free(&state->seen);
}
