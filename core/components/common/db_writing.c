#include "components/common/db_writing.h"

bool writing_open(struct step *step, struct weir_error *error)
{
    const struct writing_config *config = step->config;
    struct writing_state *state = step->state;
    state->guard =
        (struct order_guard){.spec = &config->order, .schema = step_input_schema(step, 0), .memory = step->buffers};
    if (step->mode == WEIR_INSPECT)
        return true;
    state->writer = database_writer_open(step, &config->write, error);
    return state->writer != NULL;
}

bool writing_work(struct step *step, struct task *task)
{
    const struct writing_config *config = step->config;
    struct writing_state *state = step->state;
    struct writing_task *job = task->data;
    job->errors.step = step;
    if (!order_guard_scan(&state->guard, task->input, &job->disorder))
        return false;
    if (!state->writer || !config->columns)
        return !state->writer || database_encode(state->writer, task->input, &job->load, &job->errors);
    struct batch *picked = batch_project(step->buffers, task->input, config->columns, config->write.schema.count);
    bool done = picked && database_encode(state->writer, picked, &job->load, &job->errors);
    batch_free(picked);
    return done;
}

/* A database says which rule a row broke, but seldom what the row held. */
static bool fail_showing_row(const struct step *step, struct task *task, uint32_t row)
{
    struct key_part parts[8];
    const struct weir_schema *schema = step_input_schema(step, 0);
    struct key_spec shown = {.parts = parts};
    for (size_t column = 0; column < schema->count && shown.count < WEIR_COUNT(parts); column++)
        parts[shown.count++] = (struct key_part){.key.column = column};
    struct weir_error cause = task->error;
    return weir_fail(&task->error, "%s; the row has %s%s", cause.message,
                     keys_label(&shown, schema, task->input, row).text, shown.count < schema->count ? ", ..." : "");
}

bool writing_store(struct step *step, struct task *task, struct batch **passed)
{
    const struct writing_config *config = step->config;
    struct writing_state *state = step->state;
    struct writing_task *job = task->data;
    if (!order_guard_admit(&state->guard, task->input, &job->disorder, &task->error))
        return task->error.message[0] &&
               weir_fail_within(&task->error, "row %s", weir_count_label(task->first_row + job->disorder + 1).text);
    if (state->writer && !database_store(state->writer, &job->load, &job->errors, &task->error))
        return false;
    const struct row_error *first = row_errors_first(&job->errors);
    uint32_t refused = first && !first->column[0] && step_on_error(step) == ON_ERROR_FAIL ? first->row : NO_ROW;
    if (row_errors_settle(&job->errors, task, task->input, passed))
        return true;
    if (refused != NO_ROW)
        fail_showing_row(step, task, refused);
    return config->write.table && weir_fail_within(&task->error, "table %s", config->write.table);
}

void writing_release(struct step *step, struct task *task)
{
    (void)step;
    struct writing_task *job = task->data;
    database_load_free(&job->load);
    row_errors_free(&job->errors);
}

bool writing_prepare(struct step *step, struct weir_error *error)
{
    struct writing_state *state = step->state;
    return !state->writer || database_writer_finish(state->writer, error);
}

void writing_close(struct step *step)
{
    struct writing_state *state = step->state;
    database_writer_close(state->writer);
    order_guard_free(&state->guard);
}
