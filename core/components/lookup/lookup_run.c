/* A Lookup first LOADS its reference. Then, if each key has one modest row in memory, a task ANSWERS a whole batch.
 *
 * Otherwise a batch could grow without bound: one key may have millions of rows, and a row may be megabytes wide. So
 * one task PROBES for the batch, and its delivery queues it. Claiming cuts the oldest batch in the queue into tasks
 * that each WRITE about a buffer. Only these emit, so the input's order holds.
 *
 * A database or a disk answers many keys faster than few, so it is probed for a group of batches at once. A full cache
 * on disk may need far more: tasks then DEFER batches to a backlog and SWEEP the cache, before they probe. Both hold
 * rows back, so neither is done where a component downstream, such as a Merge, would hold its other input meanwhile. */
#include "components/lookup/lookup.h"

/* How much an answer may add to its batch, were every match as wide as the widest. */
enum { MOST_BUFFERS_ADDED = 8 };

/* Groups grow while a database or a disk is asked for more than one key in so many rows. */
enum { ROWS_PER_RARE_KEY = 8 };

/* Beyond this the tables of keys outgrow the blocks that are reused, which costs more than it saves. */
enum { MOST_GROUPED_ROWS = 1 << 16 };

/* What a row takes while it is probed for, its own values aside. */
enum { PROBING_BYTES_PER_ROW = 256 };

static size_t widest_modest_row(const struct step *step, const struct batch *input)
{
    return MOST_BUFFERS_ADDED * step->buffer_bytes / MAX(input->rows, 1);
}

static struct probe_group *create_group(struct step *step)
{
    const struct lookup_state *state = step->state;
    struct probe_group *group = weir_alloc(step->buffers, sizeof *group);
    if (group)
        *group = (struct probe_group){.owners = 1, .first_row = state->rows_begun};
    return group;
}

void probe_group_add(struct step *step, struct probe_group *group, struct batch *input)
{
    group->inputs[group->input_count++] = input;
    group->rows += input->rows;
    step_hold(step, input->rows, 0);
}

static void let_go(struct step *step, struct probe_group *group)
{
    if (!group || --group->owners)
        return;
    step_hold(step, -(int64_t)group->rows, 0);
    matches_free(&group->matches);
    for (uint32_t i = 0; i < group->input_count; i++)
        batch_free(group->inputs[i]);
    weir_free(group);
}

bool lookup_open(struct step *step, struct weir_error *error)
{
    const struct lookup_config *config = step->config;
    struct lookup_state *state = step->state;
    state->group_size = 1;
    state->may_hold_back = !step_is_waited_for(step) && step->scheduler != WEIR_SCHEDULER_SSIS;
    state->arena.memory = step->memory;
    state->null_row = row_of_nulls(&state->arena, &config->reference.recipe.shape, CELL_NULL);
    state->error_row = row_of_nulls(&state->arena, &config->reference.recipe.shape, step_error_cell(step));
    if (state->null_row && state->error_row)
        state->reference = reference_open(step, &config->reference, error);
    return state->reference;
}

void lookup_close(struct step *step)
{
    struct lookup_state *state = step->state;
    for (struct probe_group *group = state->first_probed, *next; group; group = next) {
        next = group->next;
        let_go(step, group);
    }
    let_go(step, state->gathering);
    backlog_free(state->backlog);
    reference_close(state->reference);
    weir_arena_clear(&state->arena);
}

/* ---- Cutting what was probed for into tasks */

static size_t row_bytes(const struct batch *batch, uint32_t row)
{
    size_t bytes = batch->column_count * sizeof(int64_t);
    for (size_t i = 0; i < batch->column_count; i++)
        bytes += batch->columns[i].storage == STORE_BYTES ? column_span(&batch->columns[i], row).length : 0;
    return bytes;
}

/* Takes the next pairing, of about `room` bytes at most, and moves the cursor past it. */
static struct pairing take_pairing(const struct lookup_task *job, uint32_t most_rows, size_t room, size_t *bytes)
{
    struct pairing *cursor = &job->group->cursor;
    const struct piece *first = job->group->matches.pieces[job->key_of_row[cursor->row]];
    if (!first || (first->count == 1 && !first->next)) {
        *bytes += first ? first->size : 0;
        return (struct pairing){cursor->row++, 0, 1, first};
    }
    const struct piece *piece = cursor->piece ? cursor->piece : first;
    size_t each = piece->size / piece->count + row_bytes(job->input, cursor->row);
    uint32_t count = (uint32_t)MIN(MIN(piece->count - cursor->skipped, most_rows), room / each + 1);
    struct pairing pairing = {cursor->row, cursor->skipped, count, piece};
    *bytes += count * each;
    if (cursor->skipped + count < piece->count)
        *cursor = (struct pairing){.row = cursor->row, .skipped = cursor->skipped + count, .piece = piece};
    else
        *cursor = (struct pairing){.row = cursor->row + !piece->next, .piece = piece->next};
    return pairing;
}

static bool take_pairings(const struct step *step, struct lookup_task *job)
{
    uint32_t rows = job->input->rows, most_rows = MAX(step->buffer_rows, rows);
    job->pairings = weir_alloc(step->buffers, most_rows * sizeof *job->pairings);
    if (!job->pairings)
        return false;
    for (size_t bytes = 0; job->group->cursor.row < rows && job->rows < most_rows && bytes < step->buffer_bytes;) {
        struct pairing pairing = take_pairing(job, most_rows - job->rows, step->buffer_bytes - bytes, &bytes);
        job->pairings[job->pairing_count++] = pairing;
        job->rows += pairing.count;
    }
    return true;
}

static enum claim claim_writing(struct step *step, struct task *task)
{
    struct lookup_state *state = step->state;
    struct lookup_task *job = task->data;
    struct probe_group *group = job->group = state->first_probed;
    group->owners++;
    job->job = LOOKUP_WRITES;
    job->input = group->inputs[group->written_inputs];
    job->key_of_row = group->matches.key_of_row + group->written_rows;
    task->first_row = group->first_row + group->written_rows;
    if (group->widest_row <= widest_modest_row(step, job->input))
        job->rows = group->cursor.row = job->input->rows;
    else if (!take_pairings(step, job))
        return CLAIM_FAILED;
    job->ends_batch = group->cursor.row == job->input->rows;
    if (!job->ends_batch)
        return CLAIM_TASK;
    group->cursor = (struct pairing){0};
    group->written_rows += job->input->rows;
    if (++group->written_inputs == group->input_count) {
        state->first_probed = group->next;
        group->owners--;
    }
    return CLAIM_TASK;
}

/* ---- Taking input */

/* CLAIM_TASK means that task->input has a batch. */
static enum claim take_input(struct step *step, struct task *task)
{
    struct lookup_state *state = step->state;
    enum arrival arrival = state->input_ended ? ARRIVAL_END : step_take(step, task, 0, &task->input);
    state->input_ended = arrival == ARRIVAL_END;
    if (arrival == ARRIVAL_BATCH)
        return CLAIM_TASK;
    return arrival == ARRIVAL_NONE ? CLAIM_WAIT : arrival == ARRIVAL_END ? CLAIM_DONE : CLAIM_FAILED;
}

static enum claim claim_probing(struct lookup_state *state, struct lookup_task *job, struct probe_group *group,
                                uint32_t rows)
{
    job->job = LOOKUP_PROBES;
    job->group = group;
    state->rows_begun += rows;
    state->usual_rows = rows;
    state->probing++;
    return group ? CLAIM_TASK : CLAIM_FAILED;
}

/* On many threads with a small budget, not all of them can probe at once. */
static bool may_probe_more(const struct step *step)
{
    const struct lookup_state *state = step->state;
    size_t bytes = (size_t)state->probing * state->usual_rows * PROBING_BYTES_PER_ROW;
    return state->probing < step->threads && bytes <= step_allowance(step) / 6;
}

static bool is_gathered(const struct step *step, const struct probe_group *group)
{
    const struct lookup_state *state = step->state;
    size_t bytes = (size_t)group->rows * PROBING_BYTES_PER_ROW + group->input_count * step->buffer_bytes;
    return group->input_count >= state->group_size || group->rows + group->inputs[0]->rows > MOST_GROUPED_ROWS ||
           bytes > step_allowance(step) / 8 / step->threads;
}

static enum claim claim_input(struct step *step, struct task *task)
{
    struct lookup_state *state = step->state;
    struct lookup_task *job = task->data;
    enum claim claim = CLAIM_TASK;
    while (!state->gathering || !is_gathered(step, state->gathering)) {
        if ((claim = take_input(step, task)) != CLAIM_TASK)
            break;
        /* An answer would overtake a batch that is still being probed for. */
        if (!state->probing && reference_is_plain(state->reference, widest_modest_row(step, task->input))) {
            job->job = LOOKUP_ANSWERS;
            task->first_row = state->rows_begun;
            state->rows_begun += task->input->rows;
            return CLAIM_TASK;
        }
        if (!state->gathering && !(state->gathering = create_group(step)))
            return CLAIM_FAILED;
        probe_group_add(step, state->gathering, task->input);
        task->input = NULL;
    }
    if (!state->gathering || claim == CLAIM_WAIT || claim == CLAIM_FAILED)
        return claim;
    struct probe_group *group = state->gathering;
    state->gathering = NULL;
    return claim_probing(state, job, group, group->rows);
}

static enum claim claim_with_backlog(struct step *step, struct task *task)
{
    struct lookup_state *state = step->state;
    struct lookup_task *job = task->data;
    struct backlog *backlog = state->backlog;
    if (backlog->stage == BACKLOG_EMPTIES && backlog->given_back == backlog->count) {
        if (state->probing)
            return CLAIM_WAIT;
        backlog_refill(backlog);
    }
    if (backlog->stage == BACKLOG_FILLS) {
        enum claim claim = take_input(step, task);
        job->job = LOOKUP_DEFERS;
        if (claim == CLAIM_TASK)
            job->place = backlog_reserve(backlog, task->input);
        if (claim != CLAIM_DONE || !backlog->count)
            return claim;
        backlog->stage = BACKLOG_IS_SWEPT;
    }
    if (backlog->stage == BACKLOG_IS_SWEPT) {
        enum claim claim = backlog_claim_sweep(backlog);
        job->job = LOOKUP_SWEEPS;
        if (claim != CLAIM_DONE)
            return claim;
    }
    job->place = backlog->given_back++;
    return claim_probing(state, job, create_group(step), backlog_rows_at(backlog, job->place));
}

enum claim lookup_claim(struct step *step, struct task *task)
{
    struct lookup_state *state = step->state;
    struct lookup_task *job = task->data;
    enum claim claim = reference_claim(state->reference, task, &job->loading);
    if (claim != CLAIM_DONE)
        return claim;
    if (state->first_probed)
        return claim_writing(step, task);
    if (!may_probe_more(step))
        return CLAIM_WAIT;
    if (!state->backlog && !state->gathering && state->rows_begun >= backlog_threshold(state->reference) &&
        state->may_hold_back && !(state->backlog = backlog_create(step, state->reference, &task->error)))
        return CLAIM_FAILED;
    claim = state->backlog ? claim_with_backlog(step, task) : claim_input(step, task);
    return claim == CLAIM_DONE && state->probing ? CLAIM_WAIT : claim;
}

bool lookup_deliver(struct step *step, struct task *task)
{
    struct lookup_state *state = step->state;
    struct lookup_task *job = task->data;
    if (job->job != LOOKUP_PROBES)
        return true;
    struct probe_group *group = job->group;
    bool asked_much = group->matches.asked_count > group->rows / ROWS_PER_RARE_KEY && state->may_hold_back;
    state->group_size =
        asked_much ? MIN(state->group_size + 1, (uint32_t)MOST_GROUPED_BATCHES) : MAX(state->group_size - 1, 1);
    *(state->first_probed ? &state->last_probed->next : &state->first_probed) = group;
    state->last_probed = group;
    job->group = NULL;
    state->probing--;
    return true;
}

void lookup_release(struct step *step, struct task *task)
{
    struct lookup_task *job = task->data;
    reference_task_free(&job->loading);
    let_go(step, job->group);
    weir_free(job->pairings);
}
