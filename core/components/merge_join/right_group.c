#include "components/merge_join/right_group.h"

static void drop_pieces(struct right_group *group)
{
    operator_hold(group->store.op, -(int64_t)group->pieces.rows, -(int64_t)group->pieces.bytes);
    pieces_free(&group->pieces);
}

bool group_store_pieces(struct right_group *group, struct weir_error *error)
{
    if (!group->pieces.count)
        return true;
    struct batch *rows = pieces_join(&group->pieces);
    drop_pieces(group);
    return rows && batch_store_add(&group->store, rows, error);
}

bool group_add(struct right_group *group, struct ordered_input *ordered, uint32_t rows, struct weir_error *error)
{
    struct flow_operator *op = group->store.op;
    if (!rows)
        return true;
    struct pieces *pieces = &group->pieces;
    size_t bytes_before = pieces->bytes;
    if ((group_is_empty(group) && !ordered_place(ordered, 0, &group->key)) ||
        !pieces_add(pieces, ordered_cut(ordered, rows)))
        return false;
    operator_hold(op, rows, (int64_t)(pieces->bytes - bytes_before));
    bool are_few = pieces->rows <= op->buffer_rows / 2 && pieces->bytes <= op->buffer_bytes / 2;
    return are_few || group_store_pieces(group, error);
}

void group_clear(struct right_group *group)
{
    drop_pieces(group);
    batch_store_clear(&group->store);
    bound_free(&group->key);
}
