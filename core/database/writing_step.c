#include "database/writing_step.h"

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
    return row_errors_settle(&job->errors, task, task->input, passed) ||
           (config->write.table && weir_fail_within(&task->error, "table %s", config->write.table));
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
