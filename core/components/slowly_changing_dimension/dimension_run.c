#include "components/slowly_changing_dimension/dimension.h"
#include "data/columns/gather.h"
#include "data/values/format.h"

bool dimension_open(struct flow_operator *op, struct weir_error *error)
{
    const struct dimension_config *config = op->config;
    struct dimension_state *state = op->state;
    state->seen = seen_keys_start(op, false);
    state->held.memory = op->buffers;
    state->reference = reference_open(op, &config->reference, error);
    return state->reference != NULL;
}

enum dispatch dimension_dispatch(struct flow_operator *op, struct work *work)
{
    struct dimension_state *state = op->state;
    struct dimension_work *item = work->data;
    enum dispatch loading = reference_dispatch(state->reference, work, &item->loading);
    if (loading != DISPATCH_DONE)
        return loading;
    const struct dimension_config *config = op->config;
    enum dispatch arrival = config->has_versions ? take_whole_keys(op, work) : operator_take(op, work, 0, &work->input);
    if (arrival != DISPATCH_WORK)
        return arrival;
    work->first_row = state->rows_taken;
    state->rows_taken += work->input->rows;
    return DISPATCH_WORK;
}

bool dimension_refuse(const struct flow_operator *op, struct work *work, uint32_t row, const char *column,
                      const char *cause)
{
    const struct dimension_config *config = op->config;
    struct dimension_work *item = work->data;
    struct weir_error error;
    item->routes[row] = ROUTE_ERROR;
    weir_fail(&error, "%s %s", keys_label(&config->keys, operator_input_schema(op, 0), work->input, row).text, cause);
    return row_errors_add(&item->errors, row, column, &error);
}

/* ---- Comparing */

static bool refuse_null_keys(const struct flow_operator *op, struct work *work, const struct batch *keys)
{
    for (const struct column *column = keys->columns; column < keys->columns + keys->column_count; column++) {
        const struct dimension_work *item = work->data;
        for (uint32_t row = 0; column->nulls && row < keys->rows; row++)
            if (column->nulls[row] && item->routes[row] != ROUTE_ERROR &&
                !dimension_refuse(op, work, row, "", "is no business key, as it has a NULL"))
                return false;
    }
    return true;
}

/* Gives the dimension's row for each row, or NULL. They may live in the matches. */
static bool find_rows(struct flow_operator *op, struct work *work, const struct batch *keys, struct matches *matches,
                      const char **stored)
{
    const struct dimension_config *config = op->config;
    const struct dimension_state *state = op->state;
    const struct dimension_work *item = work->data;
    if (reference_is_plain(state->reference, SIZE_MAX)) {
        reference_find_plain(state->reference, &item->keys, stored);
        return true;
    }
    if (!reference_find(state->reference, work, keys, matches))
        return false;
    for (uint32_t row = 0; row < keys->rows; row++) {
        const struct piece *piece = matches->pieces[matches->key_of_row[row]];
        bool ambiguous = false;
        stored[row] = piece ? pieces_first_row(piece, &config->reference.recipe.shape, NULL, &matches->heap, &ambiguous,
                                               &work->error)
                            : NULL;
        if ((piece && !stored[row]) ||
            (ambiguous &&
             !dimension_refuse(op, work, row, "",
                               "has several rows in the dimension; set current_where to pick the current one")))
            return false;
    }
    return true;
}

/* Routes each row as new, unchanged or in error, and gives the dimension's rows beside them. */
static struct batch *pair_rows(struct flow_operator *op, struct work *work, const struct batch *keys)
{
    const struct dimension_config *config = op->config;
    const struct dimension_work *item = work->data;
    uint8_t *routes = memset(item->routes, ROUTE_NEW, keys->rows);
    const char **packed = weir_alloc(op->buffers, keys->rows * sizeof *packed), *null_row = config->null_row;
    struct matches matches = {0};
    struct batch *stored = NULL;
    if (packed && refuse_null_keys(op, work, keys) && find_rows(op, work, keys, &matches, packed)) {
        for (uint32_t row = 0, rows = keys->rows; row < rows; row++) {
            routes[row] = packed[row] && routes[row] == ROUTE_NEW ? ROUTE_UNCHANGED : routes[row];
            packed[row] = packed[row] ? packed[row] : null_row;
        }
        stored = batch_unpack_rows(op->buffers, &config->reference.recipe.shape, NULL, packed, keys->rows);
    }
    matches_free(&matches);
    weir_free(packed);
    return stored;
}

bool dimension_refuse_fixed(struct flow_operator *op, struct work *work, uint32_t row, size_t attribute,
                            struct weir_type type, struct value before)
{
    const struct dimension_config *config = op->config;
    const struct key_part *own = &config->attributes[ROUTE_FIXED].input.parts[attribute];
    struct value after = column_get(&work->input->columns[own->key.column], row);
    struct weir_error cause;
    weir_fail(&cause,
              "has the fixed value %s, which would become %s; set on_fixed_change: redirect to handle such rows",
              value_label(type, &before).text, value_label(own->type, &after).text);
    return dimension_refuse(op, work, row, operator_input_schema(op, 0)->fields[own->key.column].name, cause.message);
}

static bool compare_attribute(struct flow_operator *op, struct work *work, const struct batch *stored,
                              enum dimension_route route, size_t attribute)
{
    const struct dimension_config *config = op->config;
    struct dimension_work *item = work->data;
    struct key_spec own = {&config->attributes[route].input.parts[attribute], 1};
    struct key_spec theirs = {&config->attributes[route].stored.parts[attribute], 1};
    struct batch *left = keys_extract(op->buffers, &own, work->input);
    struct batch *right = left ? keys_extract(op->buffers, &theirs, stored) : NULL;
    bool done = right != NULL, fails = route == ROUTE_FIXED && config->fixed_change_fails;
    for (uint32_t row = 0; done && row < stored->rows; row++) {
        if (item->routes[row] == ROUTE_NEW || item->routes[row] >= route ||
            keys_compare(&own, left, row, right, row) == 0)
            continue;
        item->routes[row] = (uint8_t)route;
        done = !fails || dimension_refuse_fixed(op, work, row, attribute, theirs.parts->type,
                                                column_get(&stored->columns[theirs.parts->key.column], row));
    }
    batch_free(left);
    batch_free(right);
    return done;
}

static bool compare_rows(struct flow_operator *op, struct work *work, const struct batch *stored)
{
    const struct dimension_config *config = op->config;
    struct dimension_work *item = work->data;
    for (uint32_t row = 0; config->inferred != SIZE_MAX && row < stored->rows; row++)
        if (item->routes[row] == ROUTE_UNCHANGED && stored->columns[config->inferred].integers[row])
            item->routes[row] = ROUTE_INFERRED;
    if (config->has_versions)
        return (item->dated = route_versions(op, work, stored)) != NULL;
    for (enum dimension_route route = ROUTE_FIXED; route >= ROUTE_CHANGING; route--)
        for (size_t i = 0; i < config->attributes[route].input.count; i++)
            if (!compare_attribute(op, work, stored, route, i))
                return false;
    return true;
}

/* Cuts the batch into one for each route that has rows. */
static bool divide_rows(struct flow_operator *op, struct work *work)
{
    struct dimension_work *item = work->data;
    uint32_t *rows = weir_alloc(op->buffers, work->input->rows * sizeof *rows);
    bool done = rows;
    for (enum dimension_route route = ROUTE_NEW; done && route < ROUTE_ERROR; route++) {
        const uint8_t *first = memchr(item->routes, route, work->input->rows);
        uint32_t count = 0;
        item->routed[route] = batch_abandon(item->routed[route]);
        if (!first)
            continue;
        for (uint32_t row = (uint32_t)(first - item->routes), end = work->input->rows; row < end; row++) {
            rows[count] = row;
            count += item->routes[row] == route;
        }
        done = (item->routed[route] =
                    batch_filter(op->buffers, item->dated ? item->dated : work->input, rows, count)) != NULL;
    }
    weir_free(rows);
    return done;
}

bool dimension_process(struct flow_operator *op, struct work *work)
{
    const struct dimension_config *config = op->config;
    const struct dimension_state *state = op->state;
    struct dimension_work *item = work->data;
    if (!work->input)
        return reference_process(state->reference, &item->loading, &work->error);
    struct batch *keys = keys_extract(op->buffers, &config->keys, work->input), *stored = NULL;
    item->errors.op = op;
    item->routes = weir_alloc(op->buffers, work->input->rows);
    if (keys && item->routes && key_list_create(&item->keys, op->buffers, keys))
        stored = pair_rows(op, work, keys);
    bool done = stored && compare_rows(op, work, stored) && divide_rows(op, work);
    batch_free(stored);
    batch_free(keys);
    return done;
}

/* ---- Delivering */

/* Both rows would be compared with the dimension as it was, and a new key would be inserted twice. */
static bool refuse_repeats(struct flow_operator *op, struct work *work)
{
    struct dimension_state *state = op->state;
    struct dimension_work *item = work->data;
    bool *repeated = weir_alloc(op->buffers, item->keys.count * sizeof *repeated);
    bool done = repeated && seen_keys_add(&state->seen, &item->keys, repeated, &work->error);
    for (uint32_t row = 1; done && item->dated && row < item->keys.count; row++)
        if (hash_keys_equal(&item->keys.keys[row - 1], &item->keys.keys[row]))
            repeated[row] = repeated[row - 1];
    bool has_repeats = done && memchr(repeated, true, item->keys.count);
    for (uint32_t row = 0; has_repeats && done && row < item->keys.count; row++)
        if (repeated[row] && item->routes[row] != ROUTE_ERROR)
            done = dimension_refuse(op, work, row, "",
                                    item->dated ? "is spelt in several ways in this load"
                                                : "comes twice in this load; set valid_from, or keep one row for each "
                                                  "key, with a sort that has unique: true");
    weir_free(repeated);
    return done && (!has_repeats || divide_rows(op, work));
}

static bool emit_route(struct flow_operator *op, struct work *work, enum dimension_route route)
{
    struct dimension_work *item = work->data;
    struct batch *rows = item->routed[route];
    item->routed[route] = NULL;
    return (!rows || work_emit(work, route, rows)) &&
           (!operator_output_wants_watermarks(op, route) ||
            work_emit_watermark(work, route, operator_watermark_after(op, route, work->input)));
}

bool dimension_deliver(struct flow_operator *op, struct work *work)
{
    struct dimension_state *state = op->state;
    struct dimension_work *item = work->data;
    if (!work->input)
        return true;
    bool done = refuse_repeats(op, work) && row_errors_apply(&item->errors, work, work->input, NULL);
    state->rows_left_out += work->input->rows;
    for (enum dimension_route route = ROUTE_NEW; done && route < ROUTE_ERROR; route++) {
        state->rows_left_out -= item->routed[route] ? item->routed[route]->rows : 0;
        done = emit_route(op, work, route);
    }
    return done;
}

void dimension_release(struct flow_operator *op, struct work *work)
{
    (void)op;
    struct dimension_work *item = work->data;
    reference_work_free(&item->loading);
    key_list_free(&item->keys);
    weir_free(item->routes);
    batch_free(item->dated);
    for (enum dimension_route route = ROUTE_NEW; route < ROUTE_ERROR; route++)
        batch_free(item->routed[route]);
    row_errors_free(&item->errors);
}

bool dimension_prepare(struct flow_operator *op, struct weir_error *error)
{
    (void)error;
    const struct dimension_state *state = op->state;
    uint64_t rows = state->rows_left_out;
    if (rows && operator_on_error(op) == ON_ERROR_IGNORE)
        operator_note(op, "left out %s refused %s", weir_count_label(rows).text, rows == 1 ? "row" : "rows");
    return true;
}

void dimension_close(struct flow_operator *op)
{
    struct dimension_state *state = op->state;
    reference_close(state->reference);
    seen_keys_free(&state->seen);
    pieces_free(&state->held);
    batch_free(state->last_keys);
}
