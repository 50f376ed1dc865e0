/* The work of each kind of work item. lookup_run.c says how they follow each other. */
#include "components/lookup/lookup.h"
#include "data/columns/pieces.h"

static bool reserve_answers(struct answers *answers, struct weir_memory *memory, uint32_t count)
{
    answers->found = weir_alloc(memory, count * (sizeof *answers->found + sizeof *answers->rows));
    answers->rows = answers->found ? (uint32_t *)(answers->found + count) : NULL;
    return answers->found;
}

static bool answer(struct flow_operator *op, struct work *work)
{
    const struct lookup_config *config = op->config;
    const struct lookup_state *state = op->state;
    struct answers answers = {.input = work->input, .count = work->input->rows, .ends_batch = true};
    struct batch *keys = keys_extract(op->buffers, &config->keys, work->input);
    struct key_list list = {0};
    bool ok =
        keys && reserve_answers(&answers, op->buffers, answers.count) && key_list_create(&list, op->buffers, keys);
    if (ok)
        reference_find_plain(state->reference, &list, answers.found);
    key_list_free(&list);
    for (uint32_t row = 0, rows = ok ? answers.count : 0; row < rows; row++)
        answers.rows[row] = row;
    ok = ok && lookup_emit(op, work, &answers);
    weir_free(answers.found);
    batch_free(keys);
    return ok;
}

/* Only the columns that are added count: rows that agree on those give the same answer. */
static bool find_conflict(const struct flow_operator *op, const struct piece *first, bool *conflict,
                          struct weir_error *error)
{
    const struct lookup_config *config = op->config;
    struct byte_heap heap = {.memory = op->buffers};
    bool was_read = pieces_first_row(first, &config->reference.recipe.shape, config->is_added, &heap, conflict, error);
    byte_heap_clear(&heap);
    return was_read;
}

/* Leaves each key with the rows that `duplicates` asks for. */
static bool resolve_duplicates(struct flow_operator *op, struct matches *matches, struct weir_error *error)
{
    const struct lookup_config *config = op->config;
    const struct lookup_state *state = op->state;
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
        if (config->duplicates == DUPLICATES_ERROR && !find_conflict(op, first, &conflict, error))
            return false;
        first->count = 1;
        first->next = NULL;
        if (conflict)
            first->rows = state->error_row;
        if (first->rows)
            first->size = (uint32_t)(row_end(&config->reference.recipe.shape, first->rows) - first->rows);
    }
    operator_count_at_least(op, WEIR_LARGEST_GROUP, largest);
    return true;
}

static bool defer(struct flow_operator *op, struct work *work)
{
    const struct lookup_config *config = op->config;
    const struct lookup_state *state = op->state;
    const struct lookup_work *item = work->data;
    struct batch *keys = keys_extract(op->buffers, &config->keys, work->input);
    bool ok = keys && backlog_put(state->backlog, work, item->place, keys);
    batch_free(keys);
    return ok;
}

static size_t widest_single_row(const struct matches *matches)
{
    size_t widest = 0;
    for (uint32_t key = 0; key < matches->key_count; key++) {
        const struct piece *piece = matches->pieces[key];
        if (piece)
            widest = MAX(widest, piece->rows && piece->count == 1 && !piece->next ? piece->size : SIZE_MAX);
    }
    return widest;
}

static struct batch *extract_keys(const struct flow_operator *op, const struct probe_group *group)
{
    const struct lookup_config *config = op->config;
    struct pieces keys = {.memory = op->buffers};
    bool ok = true;
    for (uint32_t i = 0; ok && i < group->input_count; i++)
        ok = pieces_add(&keys, keys_extract(op->buffers, &config->keys, group->inputs[i]));
    struct batch *all = ok ? pieces_join(&keys) : NULL;
    pieces_free(&keys);
    return all;
}

bool probe_group_settle(struct flow_operator *op, struct probe_group *group, struct weir_error *error)
{
    const struct lookup_config *config = op->config;
    struct lookup_state *state = op->state;
    if ((config->as_of &&
         !as_of_choose(&state->timelines, group->inputs, group->input_count, group->rows, &group->matches, error)) ||
        !resolve_duplicates(op, &group->matches, error))
        return false;
    group->widest_row = widest_single_row(&group->matches);
    return true;
}

static bool probe(struct flow_operator *op, struct work *work)
{
    const struct lookup_config *config = op->config;
    struct lookup_state *state = op->state;
    const struct lookup_work *item = work->data;
    struct probe_group *group = item->group;
    bool is_swept = !group->input_count;
    if (is_swept) {
        struct batch *input = backlog_take(state->backlog, item->place, &work->error);
        if (!input)
            return false;
        probe_group_add(op, group, input);
    }
    struct batch *keys = extract_keys(op, group);
    bool ok = keys &&
              (is_swept ? reference_find_swept(state->reference, work, keys, state->backlog->sweep, item->place,
                                               &group->matches)
                        : reference_find(state->reference, work, keys, &group->matches)) &&
              (!config->members || members_list_missing(op, group, keys)) &&
              (group->missing_count || probe_group_settle(op, group, &work->error));
    batch_free(keys);
    return ok;
}

static void add_row_for_row(struct answers *answers, const struct lookup_work *item)
{
    struct piece *const *pieces = item->group->matches.pieces;
    answers->count = item->rows;
    for (uint32_t row = 0, rows = item->rows; row < rows; row++) {
        const struct piece *piece = pieces[item->key_of_row[row]];
        answers->rows[row] = row;
        answers->found[row] = piece ? piece->rows : NULL;
    }
}

static bool add_pairing(struct answers *answers, const struct row_shape *shape, struct row_matches pairing,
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

static bool write_pairings(struct flow_operator *op, struct work *work)
{
    const struct lookup_config *config = op->config;
    const struct lookup_work *item = work->data;
    struct answers answers = {.input = item->input, .ends_batch = item->ends_batch};
    struct byte_heap heap = {.memory = op->buffers};
    bool ok = reserve_answers(&answers, op->buffers, item->rows);
    if (ok && !item->pairings)
        add_row_for_row(&answers, item);
    for (size_t i = 0; ok && item->pairings && i < item->pairing_count; i++)
        ok = add_pairing(&answers, &config->reference.recipe.shape, item->pairings[i], &heap, &work->error);
    ok = ok && lookup_emit(op, work, &answers);
    weir_free(answers.found);
    byte_heap_clear(&heap);
    return ok;
}

bool lookup_process(struct flow_operator *op, struct work *work)
{
    struct lookup_state *state = op->state;
    struct lookup_work *item = work->data;
    switch (item->kind) {
    case LOOKUP_LOADS:
        return reference_process(state->reference, &item->loading, &work->error);
    case LOOKUP_ANSWERS:
        return answer(op, work);
    case LOOKUP_DEFERS:
        return defer(op, work);
    case LOOKUP_SWEEPS:
        return index_sweep_run(state->backlog->sweep, &work->error);
    case LOOKUP_PROBES:
        return probe(op, work);
    default:
        return write_pairings(op, work);
    }
}
