#include "components/merge_join/right_group.h"

static void drop_pieces(struct right_group *group)
{
    for (size_t piece = 0; piece < group->piece_count; piece++)
        batch_free((struct batch *)group->pieces[piece].batch);
    operator_hold(group->store.op, -(int64_t)group->rows, -(int64_t)group->bytes);
    group->piece_count = group->bytes = group->rows = 0;
}

bool group_store_pieces(struct right_group *group, struct weir_error *error)
{
    if (!group->piece_count)
        return true;
    struct weir_memory *memory = group->store.op->buffers;
    struct batch *rows = group->piece_count == 1 ? batch_share(memory, group->pieces[0].batch)
                                                 : batch_concatenate(memory, group->pieces, group->piece_count);
    drop_pieces(group);
    return rows && batch_store_add(&group->store, rows, error);
}

bool group_add(struct right_group *group, struct ordered_input *feed, uint32_t rows, struct weir_error *error)
{
    struct flow_operator *op = group->store.op;
    if (!rows)
        return true;
    if ((group_is_empty(group) && !ordered_place(feed, 0, &group->key)) ||
        !WEIR_RESERVE(op->memory, group->pieces, group->piece_capacity, group->piece_count + 1))
        return false;
    struct batch *piece = ordered_cut(feed, rows);
    if (!piece)
        return false;
    size_t bytes = batch_size(piece);
    group->pieces[group->piece_count++] = (struct row_range){piece, 0, rows};
    group->rows += rows;
    group->bytes += bytes;
    operator_hold(op, rows, (int64_t)bytes);
    bool are_few = group->rows <= op->buffer_rows / 2 && group->bytes <= op->buffer_bytes / 2;
    return are_few || group_store_pieces(group, error);
}

void group_clear(struct right_group *group)
{
    drop_pieces(group);
    batch_store_clear(&group->store);
    bound_free(&group->key);
    weir_free(group->pieces);
    *group = (struct right_group){.store = group->store};
}
