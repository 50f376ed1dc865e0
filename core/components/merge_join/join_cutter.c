/* A left row is ready once the right horizon has passed its key, for then all of its matches are at hand. A right row
 * is settled once the next left row is past it. A segment is the ready left rows, and the right rows up to the next
 * left one; those that are not settled stay for the segment after.
 *
 *   left    3 5 5 | 5 8 9      next left key 5: the right 5s go into this segment, and stay for the next
 *   right   2 5 5 8 | 8 9      horizon 8: the left 8 must wait, as more right 8s may come
 *
 * So left rows are never kept, however many share a key. Right rows that wait with their key at the horizon move to
 * the group, to make way for the next buffer. A small group is put in front of the next segment's right rows. One that
 * has outgrown a buffer is on a shelf, on disk if need be; each left row of its key then meets each entry of the shelf
 * in a segment of their own. */
#include "components/merge_join/join_cutter.h"

enum progress { MOVED, MADE_A_CUT, STUCK, FAILED };

void join_cutter_open(struct join_cutter *cutter, struct step *step)
{
    const struct join *join = step->config;
    *cutter = (struct join_cutter){.step = step, .join = join, .group.shelf.step = step};
    struct feed *feeds[] = {&cutter->left, &cutter->right};
    for (size_t input = 0; input < 2; input++)
        *feeds[input] =
            (struct feed){.step = step, .input = input, .order = &join->orders[input], .spec = &join->keys[input]};
}

void join_cutter_close(struct join_cutter *cutter)
{
    feed_free(&cutter->left);
    feed_free(&cutter->right);
    group_clear(&cutter->group);
    bound_free(&cutter->previous);
    bound_free(&cutter->next);
}

static int compare(const struct join_cutter *cutter, const struct bound *left, const struct bound *right)
{
    return bound_compare(cutter->left.spec, left, right);
}

/* Where unmatched right rows come out too, the output has come only as far as the slower side. */
static struct batch *mark_of_slower_side(const struct join_cutter *cutter)
{
    const struct join *join = cutter->join;
    struct weir_memory *memory = cutter->step->buffers;
    size_t input = compare(cutter, &cutter->next, &cutter->right.horizon) <= 0 ? LEFT_INPUT : RIGHT_INPUT;
    const struct batch *slower = input == LEFT_INPUT ? cutter->next.mark : cutter->right.horizon.mark;
    struct batch *mark = batch_create(memory, join->order.count, 1);
    for (size_t key = 0; mark && key < join->order.count; key++) {
        struct weir_type type = step_output_schema(cutter->step, 0)->fields[join->order.keys[key].column].type;
        struct column *out = &mark->columns[key];
        if (key < join->keys[input].count
                ? !column_widen(out, memory, &slower->columns[key], join->keys[input].parts[key].type, type)
                : !column_create_null(out, memory, storage_of(type), 1))
            return batch_abandon(mark);
    }
    return mark;
}

static bool can_promise(const struct join_cutter *cutter)
{
    const struct bound *slowest = &cutter->next;
    if (join_keeps_right(cutter->join) && compare(cutter, &cutter->right.horizon, slowest) < 0)
        slowest = &cutter->right.horizon;
    return slowest->mark && step_output_wants_marks(cutter->step, 0);
}

/* Starts a segment with the next left rows. `next` is already the place after them. */
static bool begin_segment(struct join_cutter *cutter, uint32_t left_rows, struct cut *cut)
{
    struct weir_memory *memory = cutter->step->buffers;
    struct segment *segment = cut->segment = segment_create(cutter->step);
    if (!segment)
        return false;
    if (cutter->previous.keys) {
        segment->previous_keys = batch_share(memory, cutter->previous.keys);
        if (!segment->previous_keys)
            return false;
    }
    if (can_promise(cutter)) {
        cutter->has_news = false;
        segment->mark =
            join_keeps_right(cutter->join) ? mark_of_slower_side(cutter) : batch_share(memory, cutter->next.mark);
        if (!segment->mark)
            return false;
    }
    if (!left_rows)
        return true;
    segment->left = feed_peek(&cutter->left, left_rows);
    return segment->left && feed_place(&cutter->left, left_rows - 1, &cutter->previous);
}

static bool add_piece(struct cut *cut, struct batch *piece)
{
    if (piece)
        cut->pieces[cut->piece_count++] = (struct row_range){piece, 0, piece->rows};
    return piece != NULL;
}

static bool add_right_rows(struct join_cutter *cutter, struct cut *cut)
{
    struct weir_memory *memory = cutter->step->buffers;
    const struct right_group *group = &cutter->group;
    uint32_t within_reach;
    cut->pieces = weir_alloc(memory, (group->piece_count + 1) * sizeof *cut->pieces);
    if (!cut->pieces || !feed_count_below(&cutter->right, &cutter->next, true, &within_reach))
        return false;
    for (size_t piece = 0; piece < group->piece_count; piece++)
        if (!add_piece(cut, batch_share(memory, group->pieces[piece].batch)))
            return false;
    return !within_reach || add_piece(cut, feed_peek(&cutter->right, within_reach));
}

static bool count_ready(const struct join_cutter *cutter, uint32_t *ready)
{
    const struct feed *right = &cutter->right;
    if (!feed_count_below(&cutter->left, &right->horizon, false, ready))
        return false;
    if (*ready || !feed_rows(right))
        return true;
    /* Rows at the horizon need not wait for more matches if one is enough, or if none can come. */
    uint32_t below_horizon = 0;
    if (join_filters(cutter->join) && !feed_count_below(right, &right->horizon, false, &below_horizon))
        return false;
    bool one_is_enough = join_filters(cutter->join) && below_horizon < feed_rows(right);
    if (!one_is_enough && join_key_can_match(cutter->join, right->horizon.keys, 0))
        return true;
    return feed_count_below(&cutter->left, &right->horizon, true, ready);
}

static enum progress pull(struct join_cutter *cutter, struct feed *feed, struct task *task)
{
    if (!group_add(&cutter->group, feed, feed_rows(feed), &task->error))
        return FAILED;
    enum arrival arrival = feed_pull(feed, task);
    if (arrival == ARRIVAL_NONE || arrival == ARRIVAL_FAILED)
        return arrival == ARRIVAL_NONE ? STUCK : FAILED;
    cutter->has_news = true;
    return MOVED;
}

static enum progress cut_ready_rows(struct join_cutter *cutter, struct task *task, struct cut *cut)
{
    uint32_t ready, settled;
    if (!count_ready(cutter, &ready) || !feed_place(&cutter->left, ready, &cutter->next) ||
        !feed_count_below(&cutter->right, &cutter->next, false, &settled))
        return FAILED;
    bool group_is_settled = cutter->group.rows && compare(cutter, &cutter->group.key, &cutter->next) < 0;
    if (!ready && !settled && !group_is_settled) {
        bool left_is_behind =
            !feed_rows(&cutter->left) && compare(cutter, &cutter->left.horizon, &cutter->right.horizon) <= 0;
        return pull(cutter, left_is_behind ? &cutter->left : &cutter->right, task);
    }
    if (ready || (settled && join_keeps_right(cutter->join))) {
        if (!begin_segment(cutter, ready, cut) || !add_right_rows(cutter, cut))
            return FAILED;
        cut->segment->right_settled = settled + (group_is_settled ? cutter->group.rows : 0);
    }
    feed_skip(&cutter->left, ready);
    feed_skip(&cutter->right, settled);
    if (group_is_settled)
        group_clear(&cutter->group);
    return cut->segment ? MADE_A_CUT : MOVED;
}

static enum progress cut_against_shelf(struct join_cutter *cutter, struct task *task, bool loading, struct cut *cut)
{
    struct right_group *group = &cutter->group;
    if (compare(cutter, &cutter->right.horizon, &group->key) == 0)
        return pull(cutter, &cutter->right, task);
    uint32_t last_rows;
    if (!feed_count_below(&cutter->right, &group->key, true, &last_rows) ||
        !group_add(group, &cutter->right, last_rows, &task->error) || !group_shelve_pieces(group, &task->error) ||
        !feed_place(&cutter->left, 0, &cutter->next))
        return FAILED;
    if (compare(cutter, &group->key, &cutter->next) < 0) {
        if (loading)
            return STUCK;
        group_clear(group);
        return MOVED;
    }
    if (!feed_rows(&cutter->left))
        return pull(cutter, &cutter->left, task);
    if (!begin_segment(cutter, 1, cut))
        return FAILED;
    cut->shelf = &group->shelf;
    cut->shelved = cutter->next_shelved;
    cutter->next_shelved = (cutter->next_shelved + 1) % group->shelf.count;
    feed_skip(&cutter->left, cutter->next_shelved == 0);
    return MADE_A_CUT;
}

static bool is_finished(const struct join_cutter *cutter)
{
    bool left_is_spent = feed_is_spent(&cutter->left);
    bool right_is_spent = feed_is_spent(&cutter->right) && group_is_empty(&cutter->group);
    return (left_is_spent && (right_is_spent || !join_keeps_right(cutter->join))) ||
           (right_is_spent && !join_keeps_left(cutter->join));
}

enum claim join_cutter_next(struct join_cutter *cutter, struct task *task, bool loading, struct cut *cut)
{
    enum progress progress = MOVED;
    while (progress == MOVED) {
        if (is_finished(cutter))
            return CLAIM_DONE;
        progress = cutter->group.shelf.count ? cut_against_shelf(cutter, task, loading, cut)
                                             : cut_ready_rows(cutter, task, cut);
    }
    if (progress == STUCK && cutter->has_news && can_promise(cutter))
        progress = begin_segment(cutter, 0, cut) ? MADE_A_CUT : FAILED;
    return progress == MADE_A_CUT ? CLAIM_TASK : progress == STUCK ? CLAIM_WAIT : CLAIM_FAILED;
}

bool cut_load(struct cut *cut, struct step *step, struct weir_error *error)
{
    if (cut->shelf)
        cut->segment->right = shelf_get(cut->shelf, cut->shelved, error);
    else if (cut->piece_count == 1)
        cut->segment->right = batch_share(step->buffers, cut->pieces[0].batch);
    else if (cut->piece_count)
        cut->segment->right = batch_concatenate(step->buffers, cut->pieces, cut->piece_count);
    else
        return true;
    return cut->segment->right != NULL;
}

void cut_free(struct cut *cut)
{
    for (size_t piece = 0; piece < cut->piece_count; piece++)
        batch_free((struct batch *)cut->pieces[piece].batch);
    weir_free(cut->pieces);
    segment_release(cut->segment);
}
