/* An Aggregate over rows in any order. Each row goes to the main grouping and to one for each distinct count. When the
 * input ends, those are drained into the main one, a tally for each distinct value, and then the main one to the
 * output. */
#include "components/aggregate/aggregate.h"

static bool add_keys(const struct step *step, unsigned worker, const struct batch *keys, const struct fold_list *folds,
                     const struct batch *rows, struct weir_error *error)
{
    const struct aggregate_state *state = step->state;
    struct key_list list = {0};
    bool ok = keys && key_list_create(&list, step->buffers, keys) &&
              grouping_add(state->groups, worker, &(struct contribution){&list, folds, rows, NULL}, error);
    key_list_free(&list);
    return ok;
}

bool hashed_open(struct step *step, struct weir_error *error)
{
    const struct aggregate_config *config = step->config;
    struct aggregate_state *state = step->state;
    state->groups = grouping_create(step, &config->folds);
    if (!state->groups || config->keys.count)
        return state->groups;
    /* A total is one group, even over no rows. */
    struct batch *no_keys = batch_create(step->buffers, 0, 1);
    bool ok = add_keys(step, 0, no_keys, &state->no_folds, NULL, error);
    batch_free(no_keys);
    return ok;
}

enum claim hashed_claim(struct step *step, struct task *task)
{
    const struct aggregate_config *config = step->config;
    struct aggregate_state *state = step->state;
    struct aggregate_task *own = task->data;
    while (!state->input_ended) {
        enum arrival arrival = step_take(step, task, 0, &task->input);
        if (arrival == ARRIVAL_FAILED)
            return CLAIM_FAILED;
        if (arrival == ARRIVAL_NONE || (arrival == ARRIVAL_END && step_tasks_under_way(step)))
            return CLAIM_WAIT;
        if (arrival == ARRIVAL_BATCH && task->input->rows)
            return CLAIM_TASK;
        batch_free(arrival == ARRIVAL_BATCH ? task->input : NULL);
        task->input = NULL;
        state->input_ended = arrival == ARRIVAL_END;
    }
    for (; state->drained <= config->distinct_count; state->drained++) {
        own->drains = state->drained < config->distinct_count ? state->distincts[state->drained] : state->groups;
        own->distinct = state->drained;
        enum claim claim = grouping_claim(own->drains, &own->job);
        if (claim != CLAIM_DONE)
            return claim;
    }
    return CLAIM_DONE;
}

static bool add_rows(struct step *step, struct task *task)
{
    const struct aggregate_config *config = step->config;
    const struct aggregate_state *state = step->state;
    struct batch *keys = keys_extract(step->buffers, &config->keys, task->input);
    bool ok = add_keys(step, task->worker, keys, &config->folds, task->input, &task->error);
    batch_free(keys);
    for (size_t i = 0; ok && i < config->distinct_count; i++) {
        struct key_list list = {0};
        uint32_t *rows;
        ok = aggregate_distinct_keys(step, &config->distincts[i], task->input, &list, &rows) &&
             grouping_add(state->distincts[i], task->worker,
                          &(struct contribution){.keys = &list, .folds = &state->no_folds}, &task->error);
        key_list_free(&list);
        weir_free(rows);
    }
    return ok;
}

static struct batch *keys_of_slice(const struct step *step, const struct row_shape *shape,
                                   const struct grouping_job *slice)
{
    return hash_keys_unpack(step->buffers, shape, slice->records, slice->count);
}

static bool tally_slice(struct step *step, struct task *task, const struct distinct_count *distinct)
{
    const struct aggregate_task *own = task->data;
    struct batch *keys = keys_of_slice(step, &distinct->shape, &own->job);
    if (keys)
        column_release(&keys->columns[--keys->column_count]);
    struct fold tally = distinct->tally;
    bool ok = add_keys(step, task->worker, keys, &(struct fold_list){.folds = &tally, .count = 1}, NULL, &task->error);
    batch_free(keys);
    return ok;
}

static bool emit_slice(struct step *step, struct task *task)
{
    const struct aggregate_config *config = step->config;
    const struct aggregate_task *own = task->data;
    struct batch *keys = keys_of_slice(step, &config->key_shape, &own->job);
    struct batch *results = keys ? aggregate_results(step, keys, own->job.records, &task->error) : NULL;
    batch_free(keys);
    return results && task_emit(task, 0, results);
}

bool hashed_work(struct step *step, struct task *task)
{
    const struct aggregate_config *config = step->config;
    struct aggregate_task *own = task->data;
    if (!own->drains)
        return add_rows(step, task);
    if (!grouping_work(own->drains, &own->job, &task->error))
        return false;
    if (own->job.kind != GROUPING_SLICE)
        return true;
    return own->distinct < config->distinct_count ? tally_slice(step, task, &config->distincts[own->distinct])
                                                  : emit_slice(step, task);
}

void hashed_deliver(struct aggregate_task *own)
{
    if (own->drains)
        grouping_deliver(own->drains, &own->job);
}
