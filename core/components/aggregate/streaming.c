/* An Aggregate over rows that are sorted on the group. Processing accumulates each run of equal keys in a batch, and
 * finishes the inner ones. The first and last may belong to groups that cross batches, so delivery combines them into
 * the open group, which closes when a greater key or watermark arrives, or the input ends. SSIS's Aggregate gives
 * nothing until its input has ended, so under those rules the finished groups wait. */
#include "components/aggregate/aggregate.h"

#include "data/columns/gather.h"

static bool give_groups(struct flow_operator *op, struct work *work, struct batch *rows)
{
    if (op->scheduler == WEIR_SCHEDULER_SSIS)
        return batch_store_add(&((struct aggregate_state *)op->state)->finished, rows, &work->error);
    return work_emit(work, 0, rows);
}

static enum dispatch dispatch_waiting_groups(struct flow_operator *op, struct work *work)
{
    struct aggregate_state *state = op->state;
    if (!state->given && operator_work_under_way(op))
        return DISPATCH_WAIT;
    if (state->given == state->finished.count)
        return DISPATCH_DONE;
    return work_emit(work, 0, batch_store_take(&state->finished, state->given++, &work->error)) ? DISPATCH_WORK
                                                                                                : DISPATCH_FAILED;
}

enum dispatch streaming_dispatch(struct flow_operator *op, struct work *work)
{
    struct aggregate_state *state = op->state;
    if (state->input_ended)
        return dispatch_waiting_groups(op, work);
    enum dispatch arrival = aggregate_take(op, work);
    state->input_ended = arrival == DISPATCH_DONE; /* then a work item without input closes the last group */
    return state->input_ended ? DISPATCH_WORK : arrival;
}

/* Gives each run its keys and an empty record, and returns each row's record. */
static char **find_runs(const struct flow_operator *op, struct aggregate_work *own, const struct batch *keys,
                        uint32_t *starts)
{
    size_t record_size = ((const struct aggregate_config *)op->config)->accumulators.record_size;
    struct key_list list;
    if (!key_list_create(&list, op->buffers, keys))
        return NULL;
    uint32_t runs = 1;
    starts[0] = 0;
    for (uint32_t row = 1; row < keys->rows; row++) {
        starts[runs] = row;
        runs += !hash_keys_equal(&list.keys[row - 1], &list.keys[row]);
    }
    starts[runs] = keys->rows;
    key_list_free(&list);

    char **of_row = byte_heap_alloc(&own->heap, keys->rows * sizeof *of_row);
    char *record = byte_heap_alloc(&own->heap, runs * record_size);
    own->records = byte_heap_alloc(&own->heap, runs * sizeof *own->records);
    own->keys = batch_filter(op->buffers, keys, starts, runs);
    if (!of_row || !record || !own->records || !own->keys)
        return NULL;
    memset(record, 0, runs * record_size);
    for (uint32_t run = 0; run < runs; run++, record += record_size) {
        own->records[run] = record;
        for (uint32_t row = starts[run], end = starts[run + 1]; row < end; row++)
            of_row[row] = record;
    }
    return of_row;
}

/* Tallies the distinct values of inner runs, and keeps those of the first and last. */
static bool count_distinct(const struct flow_operator *op, struct work *work, size_t index, char *const *record_of_row)
{
    const struct distinct_count *distinct = &((const struct aggregate_config *)op->config)->distincts[index];
    struct aggregate_work *own = work->data;
    struct edge_values *edge = &own->edges[index];
    struct key_table seen = key_table_start(op->buffers, sizeof(struct hash_key));
    uint32_t *rows = NULL, *numbers = weir_alloc(op->buffers, work->input->rows * sizeof *numbers);
    bool ok = numbers && aggregate_distinct_keys(op, distinct, work->input, &edge->keys, &rows) &&
              key_table_add(&seen, &edge->keys, NULL, edge->keys.count, numbers);
    uint32_t kept = 0;
    for (uint32_t i = 0, next = 0; ok && i < edge->keys.count; i++) {
        if (numbers[i] != next)
            continue;
        next++;
        char *record = record_of_row[rows[i]];
        if (record == own->records[0] || record == own->records[own->keys->rows - 1]) {
            edge->first_count += record == own->records[0];
            numbers[kept++] = i;
        } else {
            ++*(uint64_t *)(record + distinct->tally.offset);
        }
    }
    key_list_keep(&edge->keys, numbers, kept);
    key_table_clear(&seen);
    weir_free(numbers);
    weir_free(rows);
    return ok;
}

static bool finish_inner_runs(const struct flow_operator *op, struct work *work)
{
    struct aggregate_work *own = work->data;
    if (own->keys->rows <= 2)
        return true;
    struct batch *keys = batch_slice(op->buffers, own->keys, 1, own->keys->rows - 2);
    own->inner_rows = keys ? aggregate_results(op, keys, own->records + 1, &work->error) : NULL;
    batch_free(keys);
    return own->inner_rows;
}

bool streaming_process(struct flow_operator *op, struct work *work)
{
    const struct aggregate_config *config = op->config;
    struct aggregate_work *own = work->data;
    const struct batch *input = work->input;
    if (!input || !input->rows)
        return true;
    own->heap.memory = op->buffers;
    own->edges = weir_alloc_zeroed(op->buffers, config->distinct_count, sizeof *own->edges);
    uint32_t *rows = byte_heap_alloc(&own->heap, ((size_t)input->rows + 1) * sizeof *rows);
    struct batch *keys = keys_extract(op->buffers, &config->keys, input);
    char **record_of_row = own->edges && rows && keys ? find_runs(op, own, keys, rows) : NULL;
    batch_free(keys);
    if (!record_of_row)
        return false;
    for (uint32_t row = 0; row < input->rows; row++)
        rows[row] = row;
    bool ok =
        accumulators_apply(&config->accumulators, input, work->first_row, rows, record_of_row, input->rows, &own->heap);
    for (size_t i = 0; ok && i < config->distinct_count; i++)
        ok = count_distinct(op, work, i, record_of_row);
    return ok && finish_inner_runs(op, work);
}

static bool close_group(struct flow_operator *op, struct work *work)
{
    const struct aggregate_config *config = op->config;
    struct aggregate_state *state = op->state;
    if (!state->open_key)
        return true;
    for (size_t i = 0; i < config->distinct_count; i++) {
        uint64_t *count = (uint64_t *)(state->open_record + config->distincts[i].tally.offset);
        if (!grouping_count(state->distincts[i], count, &work->error))
            return false;
    }
    struct batch *result = aggregate_results(op, state->open_key, &state->open_record, &work->error);
    state->open_key = batch_abandon(state->open_key);
    byte_heap_clear(&state->open_heap);
    return result && give_groups(op, work, result);
}

/* Combines the work item's first or last run into the open group, closing the one before if its key differs. */
static bool continue_group(struct flow_operator *op, struct work *work, uint32_t run)
{
    const struct aggregate_config *config = op->config;
    struct aggregate_state *state = op->state;
    const struct aggregate_work *own = work->data;
    if (state->open_key && keys_compare(&config->keys, state->open_key, 0, own->keys, run) && !close_group(op, work))
        return false;
    if (!state->open_key) {
        state->open_key = batch_gather(op->memory, own->keys, &run, 1);
        state->open_record = byte_heap_alloc(&state->open_heap, config->accumulators.record_size);
        if (!state->open_key || !state->open_record)
            return false;
        memset(state->open_record, 0, config->accumulators.record_size);
    }
    for (size_t i = 0; i < config->distinct_count; i++) {
        const struct edge_values *edge = &own->edges[i];
        uint32_t skipped = run ? edge->first_count : 0;
        struct key_list values = {.count = run ? edge->keys.count - skipped : edge->first_count,
                                  .keys = edge->keys.keys + skipped,
                                  .hashes = edge->keys.hashes + skipped};
        struct contribution contribution = {.keys = &values, .accumulators = &state->no_accumulators};
        if (!grouping_add(state->distincts[i], 0, &contribution, &work->error))
            return false;
    }
    return accumulators_combine(&config->accumulators, own->records, &run, &state->open_record, 1, &state->open_heap);
}

static bool deliver_runs(struct flow_operator *op, struct work *work)
{
    struct aggregate_work *own = work->data;
    if (!continue_group(op, work, 0))
        return false;
    if (own->keys->rows == 1)
        return true;
    if (!close_group(op, work))
        return false;
    struct batch *inner_rows = own->inner_rows;
    own->inner_rows = NULL;
    return (!inner_rows || give_groups(op, work, inner_rows)) && continue_group(op, work, own->keys->rows - 1);
}

/* Closes the open group if the watermark has passed it. */
static bool heed_watermark(struct flow_operator *op, struct work *work, const struct batch *watermark)
{
    const struct aggregate_config *config = op->config;
    const struct aggregate_state *state = op->state;
    if (!state->open_key)
        return true;
    struct batch *bound = keys_extract_watermark(op->buffers, &config->sorted_keys, watermark);
    struct batch *open = batch_project(op->buffers, state->open_key, config->sorted_places, config->keys.count);
    bool ok = bound && open && (keys_compare(&config->sorted_keys, open, 0, bound, 0) >= 0 || close_group(op, work));
    batch_free(bound);
    batch_free(open);
    return ok;
}

bool streaming_deliver(struct flow_operator *op, struct work *work)
{
    const struct batch *input = work->input;
    if (!input)
        return close_group(op, work);
    return (!input->rows || deliver_runs(op, work)) &&
           (!input->watermark || heed_watermark(op, work, input->watermark)) &&
           (!operator_output_wants_watermarks(op, 0) || !(input->watermark || input->rows) ||
            work_emit_watermark(work, 0, operator_watermark_after(op, 0, input)));
}
