/* An Aggregate over rows that are sorted on the group. Work folds each run of equal keys in a batch, and finishes the
 * inner ones. The first and last may belong to groups that cross batches, so delivery folds them into the open group,
 * which closes when a greater key or watermark arrives, or the input ends.
 * SSIS's Aggregate gives nothing until its input has ended, so under those rules the finished groups wait. */
#include "components/aggregate/aggregate.h"

#include "data/columns/gather.h"

static bool give_groups(struct step *step, struct task *task, struct batch *rows)
{
    if (step->scheduler == WEIR_SCHEDULER_SSIS)
        return shelf_add(&((struct aggregate_state *)step->state)->finished, rows, &task->error);
    return task_emit(task, 0, rows);
}

static enum claim claim_waiting_groups(struct step *step, struct task *task)
{
    struct aggregate_state *state = step->state;
    if (!state->given && step_tasks_under_way(step))
        return CLAIM_WAIT;
    if (state->given == state->finished.count)
        return CLAIM_DONE;
    return task_emit(task, 0, shelf_take(&state->finished, state->given++, &task->error)) ? CLAIM_TASK : CLAIM_FAILED;
}

enum claim streaming_claim(struct step *step, struct task *task)
{
    struct aggregate_state *state = step->state;
    if (state->input_ended)
        return claim_waiting_groups(step, task);
    enum arrival arrival = step_take(step, task, 0, &task->input);
    state->input_ended = arrival == ARRIVAL_END; /* then a task without input closes the last group */
    return arrival == ARRIVAL_NONE ? CLAIM_WAIT : arrival == ARRIVAL_FAILED ? CLAIM_FAILED : CLAIM_TASK;
}

/* Gives each run its keys and an empty record, and returns each row's record. */
static char **find_runs(const struct step *step, struct aggregate_task *own, const struct batch *keys, uint32_t *starts)
{
    size_t record_size = ((const struct aggregate_config *)step->config)->folds.record_size;
    struct key_list list;
    if (!key_list_create(&list, step->buffers, keys))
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
    own->keys = batch_filter(step->buffers, keys, starts, runs);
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
static bool count_distinct(const struct step *step, struct task *task, size_t index, char *const *record_of_row)
{
    const struct distinct_count *distinct = &((const struct aggregate_config *)step->config)->distincts[index];
    struct aggregate_task *own = task->data;
    struct edge_values *edge = &own->edges[index];
    struct key_table seen = key_table_start(step->buffers, sizeof(struct hash_key));
    uint32_t *rows = NULL, *numbers = weir_alloc(step->buffers, task->input->rows * sizeof *numbers);
    bool ok = numbers && aggregate_distinct_keys(step, distinct, task->input, &edge->keys, &rows) &&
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

static bool finish_inner_runs(const struct step *step, struct task *task)
{
    struct aggregate_task *own = task->data;
    if (own->keys->rows <= 2)
        return true;
    struct batch *keys = batch_slice(step->buffers, own->keys, 1, own->keys->rows - 2);
    own->inner_rows = keys ? aggregate_results(step, keys, own->records + 1, &task->error) : NULL;
    batch_free(keys);
    return own->inner_rows;
}

bool streaming_work(struct step *step, struct task *task)
{
    const struct aggregate_config *config = step->config;
    struct aggregate_task *own = task->data;
    const struct batch *input = task->input;
    if (!input || !input->rows)
        return true;
    own->heap.memory = step->buffers;
    own->edges = weir_alloc_zeroed(step->buffers, config->distinct_count, sizeof *own->edges);
    uint32_t *rows = byte_heap_alloc(&own->heap, ((size_t)input->rows + 1) * sizeof *rows);
    struct batch *keys = keys_extract(step->buffers, &config->keys, input);
    char **record_of_row = own->edges && rows && keys ? find_runs(step, own, keys, rows) : NULL;
    batch_free(keys);
    if (!record_of_row)
        return false;
    for (uint32_t row = 0; row < input->rows; row++)
        rows[row] = row;
    bool ok = folds_apply(&config->folds, input, rows, record_of_row, input->rows, &own->heap);
    for (size_t i = 0; ok && i < config->distinct_count; i++)
        ok = count_distinct(step, task, i, record_of_row);
    return ok && finish_inner_runs(step, task);
}

static bool close_group(struct step *step, struct task *task)
{
    const struct aggregate_config *config = step->config;
    struct aggregate_state *state = step->state;
    if (!state->open_key)
        return true;
    for (size_t i = 0; i < config->distinct_count; i++) {
        uint64_t *count = (uint64_t *)(state->open_record + config->distincts[i].tally.offset);
        if (!grouping_count(state->distincts[i], count, &task->error))
            return false;
    }
    struct batch *result = aggregate_results(step, state->open_key, &state->open_record, &task->error);
    state->open_key = batch_abandon(state->open_key);
    byte_heap_clear(&state->open_heap);
    return result && give_groups(step, task, result);
}

/* Folds the task's first or last run into the open group, closing the one before if its key differs. */
static bool continue_group(struct step *step, struct task *task, uint32_t run)
{
    const struct aggregate_config *config = step->config;
    struct aggregate_state *state = step->state;
    const struct aggregate_task *own = task->data;
    if (state->open_key && keys_compare(&config->keys, state->open_key, 0, own->keys, run) && !close_group(step, task))
        return false;
    if (!state->open_key) {
        state->open_key = batch_gather(step->memory, own->keys, &run, 1);
        state->open_record = byte_heap_alloc(&state->open_heap, config->folds.record_size);
        if (!state->open_key || !state->open_record)
            return false;
        memset(state->open_record, 0, config->folds.record_size);
    }
    for (size_t i = 0; i < config->distinct_count; i++) {
        const struct edge_values *edge = &own->edges[i];
        uint32_t skipped = run ? edge->first_count : 0;
        struct key_list values = {.count = run ? edge->keys.count - skipped : edge->first_count,
                                  .keys = edge->keys.keys + skipped,
                                  .hashes = edge->keys.hashes + skipped};
        struct contribution contribution = {.keys = &values, .folds = &state->no_folds};
        if (!grouping_add(state->distincts[i], 0, &contribution, &task->error))
            return false;
    }
    return folds_combine(&config->folds, own->records, &run, &state->open_record, 1, &state->open_heap);
}

static bool deliver_runs(struct step *step, struct task *task)
{
    struct aggregate_task *own = task->data;
    if (!continue_group(step, task, 0))
        return false;
    if (own->keys->rows == 1)
        return true;
    if (!close_group(step, task))
        return false;
    struct batch *inner_rows = own->inner_rows;
    own->inner_rows = NULL;
    return (!inner_rows || give_groups(step, task, inner_rows)) && continue_group(step, task, own->keys->rows - 1);
}

/* Closes the open group if the watermark has passed it. */
static bool heed_mark(struct step *step, struct task *task, const struct batch *mark)
{
    const struct aggregate_config *config = step->config;
    const struct aggregate_state *state = step->state;
    if (!state->open_key)
        return true;
    struct batch *marked = keys_extract_mark(step->buffers, &config->sorted_keys, mark);
    struct batch *open = batch_project(step->buffers, state->open_key, config->sorted_places, config->keys.count);
    bool ok =
        marked && open && (keys_compare(&config->sorted_keys, open, 0, marked, 0) >= 0 || close_group(step, task));
    batch_free(marked);
    batch_free(open);
    return ok;
}

static bool promise(const struct step *step, struct task *task)
{
    const struct aggregate_config *config = step->config;
    const struct batch *input = task->input;
    if (!step_output_wants_marks(step, 0) || !(input->mark || input->rows))
        return true;
    const struct weir_order *order = &weir_input_source(&step->component->inputs[0])->order;
    struct batch *mark = input->mark ? batch_share(step->buffers, input->mark)
                                     : mark_at_row(step->buffers, order, input, input->rows - 1);
    while (mark && mark->column_count > config->keys.count)
        column_release(&mark->columns[--mark->column_count]);
    return task_promise(task, 0, mark);
}

bool streaming_deliver(struct step *step, struct task *task)
{
    const struct batch *input = task->input;
    if (!input)
        return close_group(step, task);
    return (!input->rows || deliver_runs(step, task)) && (!input->mark || heed_mark(step, task, input->mark)) &&
           promise(step, task);
}
