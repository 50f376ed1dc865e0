/* An Aggregate over rows in any order. Each row goes to the main grouping and to one for each distinct count. When the
 * input ends, those are drained into the main one, a tally for each distinct value, and then the main one to the
 * output. */
#include "components/aggregate/aggregate.h"

static bool add_keys(const struct flow_operator *op, struct work *work, const struct batch *keys,
                     const struct accumulator_list *accumulators)
{
    const struct aggregate_state *state = op->state;
    struct key_list list = {0};
    bool ok =
        keys && key_list_create(&list, op->buffers, keys) &&
        grouping_add(state->groups, work->worker,
                     &(struct contribution){&list, accumulators, work->input, NULL, work->first_row}, &work->error);
    key_list_free(&list);
    return ok;
}

bool hashed_open(struct flow_operator *op, struct weir_error *error)
{
    const struct aggregate_config *config = op->config;
    struct aggregate_state *state = op->state;
    state->groups = grouping_create(op, &config->accumulators);
    if (!state->groups || config->keys.count)
        return state->groups;
    /* A total is one group, even over no rows. */
    struct batch *no_keys = batch_create(op->buffers, 0, 1);
    struct work work = {0};
    bool ok = add_keys(op, &work, no_keys, &state->no_accumulators);
    *error = work.error;
    batch_free(no_keys);
    return ok;
}

enum dispatch hashed_dispatch(struct flow_operator *op, struct work *work)
{
    const struct aggregate_config *config = op->config;
    struct aggregate_state *state = op->state;
    struct aggregate_work *own = work->data;
    while (!state->input_ended) {
        enum dispatch arrival = operator_barrier(op, aggregate_take(op, work));
        state->input_ended = arrival == DISPATCH_DONE;
        if (!state->input_ended && (arrival != DISPATCH_WORK || work->input->rows))
            return arrival;
        work->input = batch_abandon(work->input);
    }
    for (; state->drained <= config->distinct_count; state->drained++) {
        own->grouping = state->drained < config->distinct_count ? state->distincts[state->drained] : state->groups;
        own->distinct = state->drained;
        enum dispatch dispatch = grouping_dispatch(own->grouping, &own->drain);
        if (dispatch != DISPATCH_DONE)
            return dispatch;
    }
    return DISPATCH_DONE;
}

static bool add_rows(struct flow_operator *op, struct work *work)
{
    const struct aggregate_config *config = op->config;
    const struct aggregate_state *state = op->state;
    struct batch *keys = keys_extract(op->buffers, &config->keys, work->input);
    bool ok = add_keys(op, work, keys, &config->accumulators);
    batch_free(keys);
    for (size_t i = 0; ok && i < config->distinct_count; i++) {
        struct key_list list = {0};
        uint32_t *rows;
        ok = aggregate_distinct_keys(op, &config->distincts[i], work->input, &list, &rows) &&
             grouping_add(state->distincts[i], work->worker,
                          &(struct contribution){.keys = &list, .accumulators = &state->no_accumulators}, &work->error);
        key_list_free(&list);
        weir_free(rows);
    }
    return ok;
}

static bool tally_slice(struct flow_operator *op, struct work *work, const struct distinct_count *distinct)
{
    const struct aggregate_work *own = work->data;
    struct batch *keys = hash_keys_unpack(op->buffers, &distinct->shape, own->drain.records, own->drain.count);
    if (keys)
        column_release(&keys->columns[--keys->column_count]);
    struct accumulator tally = distinct->tally;
    bool ok = add_keys(op, work, keys, &(struct accumulator_list){.accumulators = &tally, .count = 1});
    batch_free(keys);
    return ok;
}

static bool emit_slice(struct flow_operator *op, struct work *work)
{
    const struct aggregate_config *config = op->config;
    const struct aggregate_work *own = work->data;
    struct batch *keys = hash_keys_unpack(op->buffers, &config->key_shape, own->drain.records, own->drain.count);
    struct batch *results = keys ? aggregate_results(op, keys, own->drain.records, &work->error) : NULL;
    batch_free(keys);
    return results && work_emit(work, 0, results);
}

bool hashed_process(struct flow_operator *op, struct work *work)
{
    const struct aggregate_config *config = op->config;
    struct aggregate_work *own = work->data;
    if (!own->grouping)
        return add_rows(op, work);
    if (!grouping_process(own->grouping, &own->drain, &work->error))
        return false;
    if (own->drain.kind != GROUPING_SLICE)
        return true;
    return own->distinct < config->distinct_count ? tally_slice(op, work, &config->distincts[own->distinct])
                                                  : emit_slice(op, work);
}
