/* The right rows of one key, kept from one buffer to the next: as pieces while they are few, then in a batch store. */
#pragma once

#include "components/common/ordered_input.h"
#include "data/columns/pieces.h"
#include "exec/batch_store.h"

/* Start one as {.pieces.memory = op->buffers, .store.op = op}. */
struct right_group {
    struct bound key;
    struct pieces pieces;
    struct batch_store store;
};

static inline bool group_is_empty(const struct right_group *group)
{
    return !group->pieces.rows && !group->store.count;
}

/* Moves the input's next rows, which all have the group's key, into it. */
bool group_add(struct right_group *group, struct ordered_input *ordered, uint32_t rows, struct weir_error *error);
bool group_store_pieces(struct right_group *group, struct weir_error *error);
/* Empties it and frees all it has. */
void group_clear(struct right_group *group);
