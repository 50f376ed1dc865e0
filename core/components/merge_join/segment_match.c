#include "components/merge_join/segment.h"

#include "data/columns/key_view.h"
#include "data/columns/row_width.h"

struct segment_matcher {
    const struct join_config *join;
    struct segment *segment;
    struct key_view left, right;
    uint32_t left_rows, right_rows;
    uint32_t right_met; /* the first right rows, which matched the left row before this segment */
};

void segment_release(struct segment *segment)
{
    if (!segment || atomic_fetch_sub(&segment->owners, 1) > 1)
        return;
    batch_free(segment->left);
    batch_free(segment->right);
    batch_free(segment->previous_keys);
    batch_free(segment->watermark);
    weir_free(segment->pairings);
    weir_free(segment->portions);
    weir_free(segment);
}

static void add_pairing(struct segment *segment, struct pairing pairing)
{
    segment->pairings[segment->pairing_count++] = pairing;
}

static void add_lone_left(struct segment_matcher *matcher, uint32_t first, uint32_t end)
{
    if (first < end && join_keeps_left(matcher->join))
        add_pairing(matcher->segment, (struct pairing){.left_first = first, .left_rows = end - first});
}

static void add_lone_right(struct segment_matcher *matcher, uint32_t first, uint32_t end)
{
    first = MAX(first, matcher->right_met);
    end = MIN(end, matcher->segment->right_finished);
    if (first < end && join_keeps_right(matcher->join))
        add_pairing(matcher->segment, (struct pairing){.right_first = first, .right_rows = end - first});
}

static void add_match(struct segment_matcher *matcher, struct pairing pairing)
{
    struct segment *segment = matcher->segment;
    if (matcher->join->kind == JOIN_ANTI)
        return;
    if (matcher->join->kind == JOIN_SEMI)
        pairing.right_rows = 0;
    add_pairing(segment, pairing);
    uint64_t rows = pairing_size(&pairing);
    segment->largest_group = MAX(segment->largest_group, rows);
    if (pairing.left_first == 0)
        segment->first_group = rows;
    if (pairing.left_first + pairing.left_rows == matcher->left_rows) {
        segment->last_group = rows;
        segment->is_one_group = pairing.left_first == 0;
    }
}

/* The first row from `row` on that does not compare as `order` says with the other row. */
static inline uint32_t skip_while(int order, const struct key_view *view, uint32_t row, uint32_t end,
                                  const struct key_view *other, uint32_t other_row)
{
    while (row < end && key_view_compare(view, row, other, other_row) == order)
        row++;
    return row;
}

static void pair_rows(struct segment_matcher *matcher)
{
    const struct key_view left_keys = matcher->left, right_keys = matcher->right;
    uint32_t left = 0, right = 0, left_rows = matcher->left_rows, right_rows = matcher->right_rows;
    while (left < left_rows && right < right_rows) {
        int order = key_view_compare(&left_keys, left, &right_keys, right);
        uint32_t left_end = order > 0 ? left : skip_while(order, &left_keys, left + 1, left_rows, &right_keys, right);
        uint32_t right_end =
            order < 0 ? right : skip_while(-order, &right_keys, right + 1, right_rows, &left_keys, left);
        /* A NULL first key has the lowest lead, or the highest; others need no look when there is one key. */
        bool may_be_null = !left_keys.prefixes_decide || left_keys.prefixes[left] + 1 <= 1;
        if (order == 0 && (!may_be_null || join_key_can_match(matcher->join, left_keys.keys, left))) {
            add_match(matcher, (struct pairing){left, left_end - left, right, right_end - right});
        } else {
            add_lone_left(matcher, left, left_end);
            add_lone_right(matcher, right, right_end);
        }
        left = left_end;
        right = right_end;
    }
    add_lone_left(matcher, left, left_rows);
    add_lone_right(matcher, right, right_rows);
}

static void look_back(struct segment_matcher *matcher)
{
    const struct batch *previous = matcher->segment->previous_keys;
    const struct key_spec *spec = &matcher->join->keys[LEFT_INPUT];
    if (!previous || !join_key_can_match(matcher->join, previous, 0))
        return;
    matcher->segment->continues_group =
        matcher->left_rows && keys_compare(spec, previous, 0, matcher->left.keys, 0) == 0;
    while (join_keeps_right(matcher->join) && matcher->right_met < matcher->right_rows &&
           keys_compare(spec, previous, 0, matcher->right.keys, matcher->right_met) == 0)
        matcher->right_met++;
}

/* Text that is written only once is already bounded, by the size of the segment. */
static size_t repeated_text(const struct segment *segment, const struct pairing *pairing)
{
    size_t bytes = 0;
    if (pairing->left_rows > 1 && pairing->right_rows)
        bytes += max_text(segment->right, pairing->right_first, pairing->right_rows);
    if (pairing->right_rows > 1 && pairing->left_rows)
        bytes += max_text(segment->left, pairing->left_first, pairing->left_rows);
    return bytes;
}

static bool divide_into_portions(struct segment *segment, struct flow_operator *op)
{
    size_t max_bytes = 2 * op->buffer_bytes, bytes_left = 0;
    size_t row_bytes = operator_output_schema(op, 0)->count * sizeof(int64_t);
    uint64_t max_rows = MIN(op->buffer_rows, max_bytes / row_bytes + 1), rows_left = 0;
    for (size_t index = 0; index < segment->pairing_count; index++) {
        size_t text = repeated_text(segment, &segment->pairings[index]);
        for (uint64_t done = 0, size = pairing_size(&segment->pairings[index]); done < size;) {
            if (!rows_left || bytes_left < text) {
                if (!WEIR_RESERVE(op->buffers, segment->portions, segment->portion_capacity,
                                  segment->portion_count + 1))
                    return false;
                segment->portions[segment->portion_count++] = (struct portion){.pairing = index, .skipped = done};
                rows_left = max_rows;
                bytes_left = MAX(max_bytes, text);
            }
            uint64_t rows = MIN(size - done, rows_left);
            if (rows * text > bytes_left)
                rows = bytes_left / text;
            segment->portions[segment->portion_count - 1].rows += (uint32_t)rows;
            done += rows;
            rows_left -= rows;
            bytes_left -= rows * text;
        }
    }
    return true;
}

static bool view_side(struct key_view *view, struct flow_operator *op, const struct key_spec *spec,
                      const struct batch *rows)
{
    return !rows || key_view_create(view, op->buffers, spec, keys_extract(op->buffers, spec, rows));
}

bool segment_match(struct segment *segment, struct flow_operator *op)
{
    const struct join_config *join = op->config;
    struct segment_matcher matcher = {.join = join,
                                      .segment = segment,
                                      .left_rows = segment->left ? segment->left->rows : 0,
                                      .right_rows = segment->right ? segment->right->rows : 0};
    size_t max_pairings = (size_t)matcher.left_rows + (join_keeps_right(join) ? matcher.right_rows : 0);
    segment->pairings = weir_alloc(op->buffers, max_pairings * sizeof *segment->pairings);
    bool viewed = segment->pairings && view_side(&matcher.left, op, &join->keys[LEFT_INPUT], segment->left) &&
                  view_side(&matcher.right, op, &join->keys[RIGHT_INPUT], segment->right);
    if (viewed) {
        look_back(&matcher);
        pair_rows(&matcher);
    }
    key_view_free(&matcher.left);
    key_view_free(&matcher.right);
    return viewed && divide_into_portions(segment, op);
}
