#include "components/common/db_writing.h"

bool writing_open(struct flow_operator *op, struct weir_error *error)
{
    const struct writing_config *config = op->config;
    struct writing_state *state = op->state;
    state->guard =
        (struct order_guard){.spec = &config->order, .schema = operator_input_schema(op, 0), .memory = op->buffers};
    if (op->mode == WEIR_INSPECT)
        return true;
    state->writer = database_writer_open(op, &config->write, error);
    return state->writer != NULL;
}

bool writing_process(struct flow_operator *op, struct work *work)
{
    const struct writing_config *config = op->config;
    struct writing_state *state = op->state;
    struct writing_work *item = work->data;
    item->errors.op = op;
    if (!order_guard_scan(&state->guard, work->input, &item->disorder))
        return false;
    if (!state->writer || !config->columns)
        return !state->writer || database_encode(state->writer, work->input, &item->load, &item->errors);
    struct batch *picked = batch_project(op->buffers, work->input, config->columns, config->write.schema.count);
    bool done = picked && database_encode(state->writer, picked, &item->load, &item->errors);
    batch_free(picked);
    return done;
}

/* A database says which rule a row broke, but seldom what the row held. */
static bool fail_showing_row(const struct flow_operator *op, struct work *work, uint32_t row)
{
    struct key_part parts[8];
    const struct weir_schema *schema = operator_input_schema(op, 0);
    struct key_spec shown = {.parts = parts};
    for (size_t column = 0; column < schema->count && shown.count < WEIR_COUNT(parts); column++)
        parts[shown.count++] = (struct key_part){.key.column = column};
    struct weir_error cause = work->error;
    return weir_fail(&work->error, "%s; the row has %s%s", cause.message,
                     keys_label(&shown, schema, work->input, row).text, shown.count < schema->count ? ", ..." : "");
}

bool writing_store(struct flow_operator *op, struct work *work, struct batch **passed)
{
    const struct writing_config *config = op->config;
    struct writing_state *state = op->state;
    struct writing_work *item = work->data;
    if (!order_guard_admit(&state->guard, work->input, &item->disorder, &work->error))
        return work->error.message[0] &&
               weir_fail_within(&work->error, "row %s", weir_count_label(work->first_row + item->disorder + 1).text);
    if (state->writer && !database_store(state->writer, &item->load, &item->errors, &work->error))
        return false;
    const struct row_error *first = row_errors_first(&item->errors);
    uint32_t refused = first && !first->column[0] && operator_on_error(op) == ON_ERROR_FAIL ? first->row : NO_ROW;
    if (row_errors_apply(&item->errors, work, work->input, passed))
        return true;
    if (refused != NO_ROW)
        fail_showing_row(op, work, refused);
    return config->write.table && weir_fail_within(&work->error, "table %s", config->write.table);
}

void writing_release(struct flow_operator *op, struct work *work)
{
    (void)op;
    struct writing_work *item = work->data;
    database_load_free(&item->load);
    row_errors_free(&item->errors);
}

bool writing_prepare(struct flow_operator *op, struct weir_error *error)
{
    struct writing_state *state = op->state;
    return !state->writer || database_writer_finish(state->writer, error);
}

void writing_close(struct flow_operator *op)
{
    struct writing_state *state = op->state;
    database_writer_close(state->writer);
    order_guard_free(&state->guard);
}
