/* A Lookup first LOADS its reference. Then, if each key has one modest row in memory, a work item ANSWERS a batch.
 *
 * Otherwise a batch could grow without bound: one key may have millions of rows, and a row may be megabytes wide. So
 * one work item PROBES for the batch, and its delivery queues it. Dispatching cuts the oldest batch in the queue into
 * work items that each WRITE about a buffer. Only these emit, so the input's order holds.
 *
 * A database or a disk answers many keys faster than few, so it is probed for a group of batches at once. A full cache
 * on disk may need far more: work items then DEFER batches to a backlog and SWEEP the cache, before they probe. Both
 * hold rows back, so neither is done if a Merge or the like downstream would have to hold its other input. */
#include "components/lookup/lookup.h"

/* How much an answer may add to its batch, were every match as wide as the widest. */
enum { MAX_BUFFERS_ADDED = 8 };

/* Groups grow while a database or a disk is asked for more than one key in so many rows. */
enum { ROWS_PER_RARE_KEY = 8 };

/* Beyond this the tables of keys outgrow the blocks that are reused, which costs more than it saves. */
enum { MAX_GROUPED_ROWS = 1 << 16 };

/* What a row takes while it is probed for, its own values aside. */
enum { PROBING_BYTES_PER_ROW = 256 };

static size_t widest_modest_row(const struct flow_operator *op, const struct batch *input)
{
    return MAX_BUFFERS_ADDED * op->buffer_bytes / MAX(input->rows, 1);
}

static struct probe_group *create_group(struct flow_operator *op)
{
    const struct lookup_state *state = op->state;
    struct probe_group *group = weir_alloc(op->buffers, sizeof *group);
    if (group)
        *group = (struct probe_group){.owners = 1, .first_row = state->rows_begun};
    return group;
}

void probe_group_add(struct flow_operator *op, struct probe_group *group, struct batch *input)
{
    group->inputs[group->input_count++] = input;
    group->rows += input->rows;
    operator_hold(op, input->rows, 0);
}

static void let_go(struct flow_operator *op, struct probe_group *group)
{
    if (!group || --group->owners)
        return;
    operator_hold(op, -(int64_t)group->rows, 0);
    matches_free(&group->matches);
    for (uint32_t i = 0; i < group->input_count; i++)
        batch_free(group->inputs[i]);
    weir_free(group);
}

bool lookup_open(struct flow_operator *op, struct weir_error *error)
{
    const struct lookup_config *config = op->config;
    struct lookup_state *state = op->state;
    state->group_size = 1;
    state->may_hold_back = !operator_is_waited_for(op) && op->scheduler != WEIR_SCHEDULER_SSIS;
    state->arena.memory = op->memory;
    state->error_row = row_of_nulls(&state->arena, &config->reference.recipe.shape, operator_error_cell(op));
    if (state->error_row)
        state->reference = reference_open(op, &config->reference, error);
    if (state->reference && config->as_of) {
        timelines_start(&state->timelines, op);
        reference_set_filter(state->reference, timelines_skip, &state->timelines);
    }
    return state->reference && (!config->members || members_open(op, error));
}

void lookup_close(struct flow_operator *op)
{
    struct lookup_state *state = op->state;
    for (struct probe_group *group = state->first_probed, *next; group; group = next) {
        next = group->next;
        let_go(op, group);
    }
    let_go(op, state->gathering);
    backlog_free(state->backlog);
    if (state->timelines.op)
        timelines_free(&state->timelines);
    reference_close(state->reference);
    database_writer_close(state->members.writer);
    seen_keys_free(&state->members.seen);
    weir_arena_clear(&state->arena);
}

/* ---- Cutting what was probed for into work items */

static size_t row_bytes(const struct batch *batch, uint32_t row)
{
    size_t bytes = batch->column_count * sizeof(int64_t);
    for (size_t i = 0; i < batch->column_count; i++)
        bytes += batch->columns[i].storage == STORE_BYTES ? column_span(&batch->columns[i], row).length : 0;
    return bytes;
}

/* Takes the next pairing, of about `room` bytes at most, and moves the cursor past it. */
static struct row_matches take_pairing(const struct lookup_work *item, uint32_t max_rows, size_t room, size_t *bytes)
{
    struct row_matches *cursor = &item->group->cursor;
    const struct piece *first = item->group->matches.pieces[item->key_of_row[cursor->row]];
    if (!first || (first->count == 1 && !first->next)) {
        *bytes += first ? first->size : 0;
        return (struct row_matches){cursor->row++, 0, 1, first};
    }
    const struct piece *piece = cursor->piece ? cursor->piece : first;
    size_t each = piece->size / piece->count + row_bytes(item->input, cursor->row);
    uint32_t count = (uint32_t)MIN(MIN(piece->count - cursor->skipped, max_rows), room / each + 1);
    struct row_matches pairing = {cursor->row, cursor->skipped, count, piece};
    *bytes += count * each;
    if (cursor->skipped + count < piece->count)
        *cursor = (struct row_matches){.row = cursor->row, .skipped = cursor->skipped + count, .piece = piece};
    else
        *cursor = (struct row_matches){.row = cursor->row + !piece->next, .piece = piece->next};
    return pairing;
}

static bool take_pairings(const struct flow_operator *op, struct lookup_work *item)
{
    uint32_t rows = item->input->rows, max_rows = MAX(op->buffer_rows, rows);
    item->pairings = weir_alloc(op->buffers, max_rows * sizeof *item->pairings);
    if (!item->pairings)
        return false;
    for (size_t bytes = 0; item->group->cursor.row < rows && item->rows < max_rows && bytes < op->buffer_bytes;) {
        struct row_matches pairing = take_pairing(item, max_rows - item->rows, op->buffer_bytes - bytes, &bytes);
        item->pairings[item->pairing_count++] = pairing;
        item->rows += pairing.count;
    }
    return true;
}

static enum dispatch dispatch_writing(struct flow_operator *op, struct work *work)
{
    struct lookup_state *state = op->state;
    struct lookup_work *item = work->data;
    struct probe_group *group = item->group = state->first_probed;
    group->owners++;
    item->kind = LOOKUP_WRITES;
    item->input = group->inputs[group->written_inputs];
    item->key_of_row = group->matches.key_of_row + group->written_rows;
    work->first_row = group->first_row + group->written_rows;
    if (group->widest_row <= widest_modest_row(op, item->input))
        item->rows = group->cursor.row = item->input->rows;
    else if (!take_pairings(op, item))
        return DISPATCH_FAILED;
    item->ends_batch = group->cursor.row == item->input->rows;
    if (!item->ends_batch)
        return DISPATCH_WORK;
    group->cursor = (struct row_matches){0};
    group->written_rows += item->input->rows;
    if (++group->written_inputs == group->input_count) {
        state->first_probed = group->next;
        group->owners--;
    }
    return DISPATCH_WORK;
}

/* ---- Taking input */

static enum dispatch dispatch_probing(struct lookup_state *state, struct lookup_work *item, struct probe_group *group,
                                      uint32_t rows)
{
    item->kind = LOOKUP_PROBES;
    item->group = group;
    state->rows_begun += rows;
    state->usual_rows = rows;
    state->probing++;
    return group ? DISPATCH_WORK : DISPATCH_FAILED;
}

/* On many threads with a small budget, not all of them can probe at once. */
static bool may_probe_more(const struct flow_operator *op)
{
    const struct lookup_state *state = op->state;
    size_t bytes = (size_t)state->probing * state->usual_rows * PROBING_BYTES_PER_ROW;
    return state->probing < op->threads && bytes <= operator_allowance(op) / 6;
}

static bool is_gathered(const struct flow_operator *op, const struct probe_group *group)
{
    const struct lookup_state *state = op->state;
    size_t bytes = (size_t)group->rows * PROBING_BYTES_PER_ROW + group->input_count * op->buffer_bytes;
    return group->input_count >= state->group_size || group->rows + group->inputs[0]->rows > MAX_GROUPED_ROWS ||
           bytes > operator_allowance(op) / 8 / op->threads;
}

static enum dispatch dispatch_input(struct flow_operator *op, struct work *work)
{
    const struct lookup_config *config = op->config;
    struct lookup_state *state = op->state;
    struct lookup_work *item = work->data;
    enum dispatch dispatch = DISPATCH_WORK;
    while (!state->gathering || !is_gathered(op, state->gathering)) {
        if ((dispatch = operator_take(op, work, 0, &work->input)) != DISPATCH_WORK)
            break;
        /* An answer would overtake a batch that is still being probed for. */
        if (!state->probing && !config->as_of && !config->members &&
            reference_is_plain(state->reference, widest_modest_row(op, work->input))) {
            item->kind = LOOKUP_ANSWERS;
            work->first_row = state->rows_begun;
            state->rows_begun += work->input->rows;
            return DISPATCH_WORK;
        }
        if (!state->gathering && !(state->gathering = create_group(op)))
            return DISPATCH_FAILED;
        probe_group_add(op, state->gathering, work->input);
        work->input = NULL;
    }
    if (!state->gathering || dispatch == DISPATCH_WAIT || dispatch == DISPATCH_FAILED)
        return dispatch;
    struct probe_group *group = state->gathering;
    state->gathering = NULL;
    return dispatch_probing(state, item, group, group->rows);
}

static enum dispatch dispatch_with_backlog(struct flow_operator *op, struct work *work)
{
    struct lookup_state *state = op->state;
    struct lookup_work *item = work->data;
    struct lookup_backlog *backlog = state->backlog;
    if (backlog->stage == BACKLOG_EMPTIES && backlog->given_back == backlog->count) {
        if (state->probing)
            return DISPATCH_WAIT;
        backlog_refill(backlog);
    }
    if (backlog->stage == BACKLOG_FILLS) {
        enum dispatch dispatch = operator_take(op, work, 0, &work->input);
        item->kind = LOOKUP_DEFERS;
        if (dispatch == DISPATCH_WORK)
            item->place = backlog_reserve(backlog, work->input);
        if (dispatch != DISPATCH_DONE || !backlog->count)
            return dispatch;
        backlog->stage = BACKLOG_IS_SWEPT;
    }
    if (backlog->stage == BACKLOG_IS_SWEPT) {
        enum dispatch dispatch = operator_dispatch_to_all(op, &backlog->sweepers);
        item->kind = LOOKUP_SWEEPS;
        if (dispatch != DISPATCH_DONE)
            return dispatch;
        backlog->stage = BACKLOG_EMPTIES;
    }
    item->place = backlog->given_back++;
    return dispatch_probing(state, item, create_group(op), backlog->batches[item->place].rows);
}

enum dispatch lookup_dispatch(struct flow_operator *op, struct work *work)
{
    struct lookup_state *state = op->state;
    struct lookup_work *item = work->data;
    enum dispatch dispatch = reference_dispatch(state->reference, work, &item->loading);
    if (dispatch != DISPATCH_DONE)
        return dispatch;
    if (state->first_probed)
        return dispatch_writing(op, work);
    if (!may_probe_more(op))
        return DISPATCH_WAIT;
    if (!state->backlog && !state->gathering && state->rows_begun >= backlog_threshold(state->reference) &&
        state->may_hold_back && !(state->backlog = backlog_create(op, state->reference)))
        return DISPATCH_FAILED;
    dispatch = state->backlog ? dispatch_with_backlog(op, work) : dispatch_input(op, work);
    return dispatch == DISPATCH_DONE && state->probing ? DISPATCH_WAIT : dispatch;
}

bool lookup_deliver(struct flow_operator *op, struct work *work)
{
    struct lookup_state *state = op->state;
    struct lookup_work *item = work->data;
    if (item->kind != LOOKUP_PROBES)
        return true;
    struct probe_group *group = item->group;
    if (group->missing_count && !(members_add(op, group, &work->error) && probe_group_settle(op, group, &work->error)))
        return false;
    const struct lookup_config *config = op->config;
    bool asked_much =
        group->matches.asked_count > group->rows / ROWS_PER_RARE_KEY && state->may_hold_back && !config->members;
    state->group_size =
        asked_much ? MIN(state->group_size + 1, (uint32_t)MAX_GROUPED_BATCHES) : MAX(state->group_size - 1, 1);
    *(state->first_probed ? &state->last_probed->next : &state->first_probed) = group;
    state->last_probed = group;
    item->group = NULL;
    state->probing--;
    return true;
}

void lookup_release(struct flow_operator *op, struct work *work)
{
    struct lookup_work *item = work->data;
    reference_work_free(&item->loading);
    let_go(op, item->group);
    weir_free(item->pairings);
}
