/* The list that a loop goes through. It is written once and read in order, and spills when it is long. */
#pragma once

#include "base/spill_file.h"
#include "data/values/value.h"

/* Start one as {.buffer.memory = account, .spill = spill_file_start(...)}. */
struct item_list {
    struct weir_text buffer;
    struct spill_file spill; /* blocks of whole items, each after its length */
    uint64_t count;
    uint64_t next_block;
    size_t next_byte;
};

bool item_list_add(struct item_list *list, struct span item, struct weir_error *error);
/* After the last item has been added, and for each further reading. */
bool item_list_rewind(struct item_list *list, struct weir_error *error);
/* `count` times. The item lasts until the next call. */
bool item_list_next(struct item_list *list, struct span *item, struct weir_error *error);
void item_list_free(struct item_list *list);
