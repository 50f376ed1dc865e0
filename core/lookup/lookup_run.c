/* A Lookup first LOADS its reference. Then, if each key has one modest row in memory, a task ANSWERS a whole batch.
 *
 * Otherwise a batch could grow without bound: one key may have millions of rows, and a row may be megabytes wide. So
 * one task PROBES for the batch, and its delivery queues it. Claiming cuts the oldest batch in the queue into tasks
 * that each WRITE about a buffer. Only these emit, so the input's order holds. */
#include "lookup/lookup.h"

/* How much an answer may add to its batch, were every match as wide as the widest. */
enum { MOST_BUFFERS_ADDED = 8 };

struct probed_batch {
    struct probed_batch *next;
    atomic_uint owners; /* the queue, and tasks */
    struct batch *input;
    uint64_t first_row;
    struct matches matches;
    struct pairing cursor; /* where the next task begins; a NULL piece is the start of that row */
};

static void let_go(struct step *step, struct probed_batch *probed)
{
    if (!probed || --probed->owners)
        return;
    step_hold(step, -(int64_t)probed->input->rows, 0);
    matches_free(&probed->matches);
    batch_free(probed->input);
    weir_free(probed);
}

bool lookup_open(struct step *step, struct weir_error *error)
{
    const struct lookup_config *config = step->config;
    struct lookup_state *state = step->state;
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
    for (struct probed_batch *probed = state->first_probed, *next; probed; probed = next) {
        next = probed->next;
        let_go(step, probed);
    }
    reference_close(state->reference);
    weir_arena_clear(&state->arena);
}

/* ---- Claiming */

static size_t row_bytes(const struct batch *batch, uint32_t row)
{
    size_t bytes = batch->column_count * sizeof(int64_t);
    for (size_t i = 0; i < batch->column_count; i++)
        bytes += batch->columns[i].storage == STORE_BYTES ? column_span(&batch->columns[i], row).length : 0;
    return bytes;
}

/* Takes the next pairing, of about `room` bytes at most, and moves the cursor past it. */
static struct pairing take_pairing(struct probed_batch *probed, uint32_t most_rows, size_t room, size_t *bytes)
{
    struct pairing *cursor = &probed->cursor;
    const struct piece *first = probed->matches.pieces[probed->matches.key_of_row[cursor->row]];
    if (!first || (first->count == 1 && !first->next)) {
        *bytes += first ? first->size : 0;
        return (struct pairing){cursor->row++, 0, 1, first};
    }
    const struct piece *piece = cursor->piece ? cursor->piece : first;
    size_t each = piece->size / piece->count + row_bytes(probed->input, cursor->row);
    uint32_t count = (uint32_t)MIN(MIN(piece->count - cursor->skipped, most_rows), room / each + 1);
    struct pairing pairing = {cursor->row, cursor->skipped, count, piece};
    *bytes += count * each;
    if (cursor->skipped + count < piece->count)
        *cursor = (struct pairing){.row = cursor->row, .skipped = cursor->skipped + count, .piece = piece};
    else
        *cursor = (struct pairing){.row = cursor->row + !piece->next, .piece = piece->next};
    return pairing;
}

static enum claim claim_writing(struct step *step, struct task *task)
{
    struct lookup_state *state = step->state;
    struct lookup_task *job = task->data;
    struct probed_batch *probed = job->probed = state->first_probed;
    probed->owners++;
    job->job = LOOKUP_WRITES;
    task->first_row = probed->first_row;
    uint32_t rows = probed->input->rows, most_rows = MAX(step->buffer_rows, rows);
    if (!WEIR_RESERVE(step->buffers, job->pairings, job->pairing_capacity, most_rows))
        return CLAIM_FAILED;
    for (size_t bytes = 0; probed->cursor.row < rows && job->rows < most_rows && bytes < step->buffer_bytes;) {
        struct pairing pairing = take_pairing(probed, most_rows - job->rows, step->buffer_bytes - bytes, &bytes);
        job->pairings[job->pairing_count++] = pairing;
        job->rows += pairing.count;
    }
    job->ends_batch = probed->cursor.row == rows;
    if (job->ends_batch) {
        state->first_probed = probed->next;
        probed->owners--;
    }
    return CLAIM_TASK;
}

static enum claim claim_input(struct step *step, struct task *task)
{
    struct lookup_state *state = step->state;
    struct lookup_task *job = task->data;
    if (!state->input_ended && state->probing < step->threads) {
        enum arrival arrival = step_take(step, task, 0, &task->input);
        if (arrival == ARRIVAL_FAILED)
            return CLAIM_FAILED;
        state->input_ended = arrival == ARRIVAL_END;
        if (arrival == ARRIVAL_BATCH) {
            task->first_row = state->rows_taken;
            state->rows_taken += task->input->rows;
            /* An answer would overtake a batch that is still being probed for. */
            size_t widest_row = MOST_BUFFERS_ADDED * step->buffer_bytes / MAX(task->input->rows, 1);
            job->job =
                !state->probing && reference_is_plain(state->reference, widest_row) ? LOOKUP_ANSWERS : LOOKUP_PROBES;
            state->probing += job->job == LOOKUP_PROBES;
            return CLAIM_TASK;
        }
    }
    return state->input_ended && !state->probing ? CLAIM_DONE : CLAIM_WAIT;
}

enum claim lookup_claim(struct step *step, struct task *task)
{
    struct lookup_state *state = step->state;
    struct lookup_task *job = task->data;
    enum claim claim = reference_claim(state->reference, task, &job->loading);
    if (claim != CLAIM_DONE)
        return claim;
    return state->first_probed ? claim_writing(step, task) : claim_input(step, task);
}

/* ---- Working */

static bool reserve_answers(struct answers *answers, struct weir_memory *memory, uint32_t count)
{
    answers->found = weir_alloc(memory, count * (sizeof *answers->found + sizeof *answers->rows));
    answers->rows = answers->found ? (uint32_t *)(answers->found + count) : NULL;
    return answers->found;
}

static bool answer(struct step *step, struct task *task)
{
    const struct lookup_config *config = step->config;
    const struct lookup_state *state = step->state;
    struct answers answers = {.input = task->input, .count = task->input->rows, .ends_batch = true};
    struct batch *keys = keys_extract(step->buffers, &config->keys, task->input);
    bool ok = keys && reserve_answers(&answers, step->buffers, answers.count) &&
              reference_find_plain(state->reference, keys, answers.found);
    for (uint32_t row = 0, rows = ok ? answers.count : 0; row < rows; row++)
        answers.rows[row] = row;
    ok = ok && lookup_emit(step, task, &answers);
    weir_free(answers.found);
    batch_free(keys);
    return ok;
}

/* Only the columns that are added count: rows that agree on those give the same answer. */
static bool find_conflict(const struct step *step, const struct piece *first, bool *conflict, struct weir_error *error)
{
    const struct lookup_config *config = step->config;
    struct byte_heap heap = {.memory = step->buffers};
    bool was_read = pieces_first_row(first, &config->reference.recipe.shape, config->is_added, &heap, conflict, error);
    byte_heap_clear(&heap);
    return was_read;
}

/* Leaves each key with the rows that `duplicates` asks for. */
static bool settle_duplicates(struct step *step, struct matches *matches, struct weir_error *error)
{
    const struct lookup_config *config = step->config;
    const struct lookup_state *state = step->state;
    uint64_t largest = 0;
    for (uint32_t key = 0; key < matches->key_count; key++) {
        struct piece *first = matches->pieces[key];
        if (!first || (first->count == 1 && !first->next))
            continue;
        if (config->duplicates == DUPLICATES_ALL) {
            uint64_t rows = 0;
            for (const struct piece *piece = first; piece; piece = piece->next)
                rows += piece->count;
            largest = MAX(largest, rows);
            continue;
        }
        bool conflict = false;
        if (config->duplicates == DUPLICATES_ERROR && !find_conflict(step, first, &conflict, error))
            return false;
        first->count = 1;
        first->next = NULL;
        if (conflict)
            first->rows = state->error_row;
        if (first->rows)
            first->size = (uint32_t)(row_end(&config->reference.recipe.shape, first->rows) - first->rows);
    }
    step_count_at_least(step, WEIR_LARGEST_GROUP, largest);
    return true;
}

static bool probe(struct step *step, struct task *task)
{
    const struct lookup_config *config = step->config;
    const struct lookup_state *state = step->state;
    struct lookup_task *job = task->data;
    struct probed_batch *probed = job->probed = weir_alloc(step->buffers, sizeof *probed);
    if (!probed)
        return false;
    *probed = (struct probed_batch){.owners = 1, .input = task->input, .first_row = task->first_row};
    task->input = NULL;
    step_hold(step, probed->input->rows, 0);
    struct batch *keys = keys_extract(step->buffers, &config->keys, probed->input);
    bool ok = keys && reference_find(state->reference, keys, &probed->matches, &task->error) &&
              settle_duplicates(step, &probed->matches, &task->error);
    batch_free(keys);
    return ok;
}

static bool add_pairing(struct answers *answers, const struct row_shape *shape, struct pairing pairing,
                        struct byte_heap *heap, struct weir_error *error)
{
    const char *row = pairing.piece ? piece_rows(pairing.piece, heap, error) : NULL;
    if (pairing.piece && !row)
        return false;
    for (uint32_t i = 0; i < pairing.skipped + pairing.count; i++) {
        if (i)
            row = row_end(shape, row);
        if (i >= pairing.skipped) {
            answers->rows[answers->count] = pairing.row;
            answers->found[answers->count++] = row;
        }
    }
    return true;
}

static bool write_pairings(struct step *step, struct task *task)
{
    const struct lookup_config *config = step->config;
    const struct lookup_task *job = task->data;
    struct answers answers = {.input = job->probed->input, .ends_batch = job->ends_batch};
    struct byte_heap heap = {.memory = step->buffers};
    bool ok = reserve_answers(&answers, step->buffers, job->rows);
    for (size_t i = 0; ok && i < job->pairing_count; i++)
        ok = add_pairing(&answers, &config->reference.recipe.shape, job->pairings[i], &heap, &task->error);
    ok = ok && lookup_emit(step, task, &answers);
    weir_free(answers.found);
    byte_heap_clear(&heap);
    return ok;
}

bool lookup_work(struct step *step, struct task *task)
{
    struct lookup_state *state = step->state;
    struct lookup_task *job = task->data;
    switch (job->job) {
    case LOOKUP_LOADS:
        return reference_work(state->reference, &job->loading, &task->error);
    case LOOKUP_ANSWERS:
        return answer(step, task);
    case LOOKUP_PROBES:
        return probe(step, task);
    default:
        return write_pairings(step, task);
    }
}

bool lookup_deliver(struct step *step, struct task *task)
{
    struct lookup_state *state = step->state;
    struct lookup_task *job = task->data;
    if (job->job == LOOKUP_PROBES) {
        *(state->first_probed ? &state->last_probed->next : &state->first_probed) = job->probed;
        state->last_probed = job->probed;
        job->probed = NULL;
        state->probing--;
    }
    return true;
}

void lookup_release(struct step *step, struct task *task)
{
    struct lookup_task *job = task->data;
    reference_task_free(&job->loading);
    let_go(step, job->probed);
    weir_free(job->pairings);
}
