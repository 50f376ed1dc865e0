/* A left row is ready once the right frontier has passed its key, for then all of its matches are at hand. A right row
 * is finished once the next left row is past it. A segment is the ready left rows, and the right rows up to the next
 * left one; those that are not finished stay for the segment after.
 *
 *   left    3 5 5 | 5 8 9      next left key 5: the right 5s go into this segment, and stay for the next
 *   right   2 5 5 8 | 8 9      frontier 8: the left 8 must wait, as more right 8s may come
 *
 * So left rows are never kept, however many share a key. Right rows that wait with their key at the frontier move to
 * the group, to make way for the next buffer. A small group is put in front of the next segment's right rows. One that
 * has outgrown a buffer is in a batch store, on disk if need be; each left row of its key then meets each entry of the
 * store in a segment of their own. */
#include "components/merge_join/join_cutter.h"

enum progress { MOVED, MADE_A_CUT, STUCK, FAILED };

void join_cutter_open(struct join_cutter *cutter, struct flow_operator *op)
{
    const struct join_config *join = op->config;
    *cutter = (struct join_cutter){.op = op, .join = join, .group = {.pieces.memory = op->buffers, .store.op = op}};
    struct ordered_input *inputs[] = {&cutter->left, &cutter->right};
    for (size_t input = 0; input < 2; input++)
        *inputs[input] =
            (struct ordered_input){.op = op, .input = input, .order = &join->orders[input], .spec = &join->keys[input]};
}

void join_cutter_close(struct join_cutter *cutter)
{
    ordered_free(&cutter->left);
    ordered_free(&cutter->right);
    group_clear(&cutter->group);
    bound_free(&cutter->previous);
    bound_free(&cutter->next);
}

static int compare(const struct join_cutter *cutter, const struct bound *left, const struct bound *right)
{
    return bound_compare(cutter->left.spec, left, right);
}

/* Where unmatched right rows come out too, the output has come only as far as the slower side. */
static struct batch *watermark_of_slower_side(const struct join_cutter *cutter)
{
    const struct join_config *join = cutter->join;
    struct weir_memory *memory = cutter->op->buffers;
    size_t input = compare(cutter, &cutter->next, &cutter->right.frontier) <= 0 ? LEFT_INPUT : RIGHT_INPUT;
    const struct batch *slower = input == LEFT_INPUT ? cutter->next.watermark : cutter->right.frontier.watermark;
    struct batch *watermark = batch_create(memory, join->order.count, 1);
    for (size_t key = 0; watermark && key < join->order.count; key++) {
        struct weir_type type = operator_output_schema(cutter->op, 0)->fields[join->order.keys[key].column].type;
        struct column *out = &watermark->columns[key];
        if (key < join->keys[input].count
                ? !column_widen(out, memory, &slower->columns[key], join->keys[input].parts[key].type, type)
                : !column_create_null(out, memory, storage_of(type), 1))
            return batch_abandon(watermark);
    }
    return watermark;
}

static bool has_new_watermark(const struct join_cutter *cutter)
{
    const struct bound *slowest = &cutter->next;
    if (join_keeps_right(cutter->join) && compare(cutter, &cutter->right.frontier, slowest) < 0)
        slowest = &cutter->right.frontier;
    return slowest->watermark && operator_output_wants_watermarks(cutter->op, 0);
}

/* Starts a segment with the next left rows. `next` is already the place after them. */
static bool begin_segment(struct join_cutter *cutter, uint32_t left_rows, struct cut *cut)
{
    struct weir_memory *memory = cutter->op->buffers;
    struct segment *segment = cut->segment = weir_alloc_zeroed(memory, 1, sizeof *segment);
    if (!segment)
        return false;
    atomic_init(&segment->owners, 1);
    if (cutter->previous.keys && !(segment->previous_keys = batch_share(memory, cutter->previous.keys)))
        return false;
    if (has_new_watermark(cutter)) {
        cutter->has_news = false;
        segment->watermark = join_keeps_right(cutter->join) ? watermark_of_slower_side(cutter)
                                                            : batch_share(memory, cutter->next.watermark);
        if (!segment->watermark)
            return false;
    }
    if (!left_rows)
        return true;
    segment->left = ordered_peek(&cutter->left, left_rows);
    return segment->left && ordered_place(&cutter->left, left_rows - 1, &cutter->previous);
}

static bool add_right_rows(struct join_cutter *cutter, struct cut *cut)
{
    const struct pieces *group = &cutter->group.pieces;
    uint32_t within_reach;
    cut->pieces.memory = group->memory;
    WEIR_EACH (range, group->ranges, group->count)
        if (!pieces_add(&cut->pieces, batch_share(group->memory, range->batch)))
            return false;
    return ordered_count_below(&cutter->right, &cutter->next, true, &within_reach) &&
           (!within_reach || pieces_add(&cut->pieces, ordered_peek(&cutter->right, within_reach)));
}

static bool count_ready(const struct join_cutter *cutter, uint32_t *ready)
{
    const struct ordered_input *right = &cutter->right;
    if (!ordered_count_below(&cutter->left, &right->frontier, false, ready))
        return false;
    if (*ready || !ordered_rows(right))
        return true;
    /* Rows at the frontier need not wait for more matches if one is enough, or if none can come. */
    uint32_t below_frontier = 0;
    if (join_filters(cutter->join) && !ordered_count_below(right, &right->frontier, false, &below_frontier))
        return false;
    bool one_is_enough = join_filters(cutter->join) && below_frontier < ordered_rows(right);
    if (!one_is_enough && join_key_can_match(cutter->join, right->frontier.keys, 0))
        return true;
    return ordered_count_below(&cutter->left, &right->frontier, true, ready);
}

static enum progress pull(struct join_cutter *cutter, struct ordered_input *ordered, struct work *work)
{
    if (!group_add(&cutter->group, ordered, ordered_rows(ordered), &work->error))
        return FAILED;
    enum dispatch arrival = ordered_pull(ordered, work);
    if (arrival == DISPATCH_WAIT || arrival == DISPATCH_FAILED)
        return arrival == DISPATCH_WAIT ? STUCK : FAILED;
    cutter->has_news = true;
    return MOVED;
}

static enum progress cut_ready_rows(struct join_cutter *cutter, struct work *work, struct cut *cut)
{
    uint32_t ready, finished;
    if (!count_ready(cutter, &ready) || !ordered_place(&cutter->left, ready, &cutter->next) ||
        !ordered_count_below(&cutter->right, &cutter->next, false, &finished))
        return FAILED;
    bool group_is_finished = cutter->group.pieces.rows && compare(cutter, &cutter->group.key, &cutter->next) < 0;
    if (!ready && !finished && !group_is_finished) {
        bool left_is_behind =
            !ordered_rows(&cutter->left) && compare(cutter, &cutter->left.frontier, &cutter->right.frontier) <= 0;
        return pull(cutter, left_is_behind ? &cutter->left : &cutter->right, work);
    }
    if (ready || (finished && join_keeps_right(cutter->join))) {
        if (!begin_segment(cutter, ready, cut) || !add_right_rows(cutter, cut))
            return FAILED;
        cut->segment->right_finished = finished + (group_is_finished ? (uint32_t)cutter->group.pieces.rows : 0);
    }
    ordered_skip(&cutter->left, ready);
    ordered_skip(&cutter->right, finished);
    if (group_is_finished)
        group_clear(&cutter->group);
    return cut->segment ? MADE_A_CUT : MOVED;
}

static enum progress cut_against_store(struct join_cutter *cutter, struct work *work, bool loading, struct cut *cut)
{
    struct right_group *group = &cutter->group;
    if (compare(cutter, &cutter->right.frontier, &group->key) == 0)
        return pull(cutter, &cutter->right, work);
    uint32_t last_rows;
    if (!ordered_count_below(&cutter->right, &group->key, true, &last_rows) ||
        !group_add(group, &cutter->right, last_rows, &work->error) || !group_store_pieces(group, &work->error) ||
        !ordered_place(&cutter->left, 0, &cutter->next))
        return FAILED;
    if (compare(cutter, &group->key, &cutter->next) < 0) {
        if (loading)
            return STUCK;
        group_clear(group);
        return MOVED;
    }
    if (!ordered_rows(&cutter->left))
        return pull(cutter, &cutter->left, work);
    if (!begin_segment(cutter, 1, cut))
        return FAILED;
    cut->store = &group->store;
    cut->stored = cutter->next_stored;
    cutter->next_stored = (cutter->next_stored + 1) % group->store.count;
    ordered_skip(&cutter->left, cutter->next_stored == 0);
    return MADE_A_CUT;
}

static bool is_finished(const struct join_cutter *cutter)
{
    bool left_is_spent = ordered_is_spent(&cutter->left);
    bool right_is_spent = ordered_is_spent(&cutter->right) && group_is_empty(&cutter->group);
    return (left_is_spent && (right_is_spent || !join_keeps_right(cutter->join))) ||
           (right_is_spent && !join_keeps_left(cutter->join));
}

enum dispatch join_cutter_next(struct join_cutter *cutter, struct work *work, bool loading, struct cut *cut)
{
    enum progress progress = MOVED;
    while (progress == MOVED) {
        if (is_finished(cutter))
            return DISPATCH_DONE;
        progress = cutter->group.store.count ? cut_against_store(cutter, work, loading, cut)
                                             : cut_ready_rows(cutter, work, cut);
    }
    if (progress == STUCK && cutter->has_news && has_new_watermark(cutter))
        progress = begin_segment(cutter, 0, cut) ? MADE_A_CUT : FAILED;
    return progress == MADE_A_CUT ? DISPATCH_WORK : progress == STUCK ? DISPATCH_WAIT : DISPATCH_FAILED;
}

bool cut_load(struct cut *cut, struct weir_error *error)
{
    if (!cut->store && !cut->pieces.count)
        return true;
    cut->segment->right = cut->store ? batch_store_get(cut->store, cut->stored, error) : pieces_join(&cut->pieces);
    return cut->segment->right != NULL;
}

void cut_free(struct cut *cut)
{
    pieces_free(&cut->pieces);
    segment_release(cut->segment);
}
