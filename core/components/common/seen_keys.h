/* The keys that have come so far: in memory while the component's allowance lasts, and then on disk. */
#pragma once

#include "data/hash/row_index.h"
#include "exec/spill.h"
#include "plan/operator.h"

struct seen_keys {
    struct flow_operator *op;
    /* Most business keys are small numbers. Each below `small_limit` takes a bit here, and is kept nowhere else. */
    uint8_t *bits;
    size_t bit_capacity;
    uint64_t small_limit;
    bool is_numbered;
    uint64_t count; /* of the other keys */
    struct key_table table;
    /* Whenever the table is full its keys go to the log. An index is built once, so each covers a range of it. */
    struct spill *log;
    struct spill_block last_logged;
    struct generation *generations;
    size_t generation_count, generation_capacity;
};

/* One that `is_numbered` is for seen_keys_number, and any other for seen_keys_add. */
struct seen_keys seen_keys_start(struct flow_operator *op, bool is_numbered);
/* Adds the keys, in order, and sets repeated[i] if key i has come before. */
bool seen_keys_add(struct seen_keys *seen, const struct key_list *keys, bool *repeated, struct weir_error *error);
/* Adds the keys, and gives each its number: from 0, in the order in which they first came. */
bool seen_keys_number(struct seen_keys *seen, const struct key_list *keys, uint64_t *numbers, struct weir_error *error);
void seen_keys_free(struct seen_keys *seen);
