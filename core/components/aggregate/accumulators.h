/* What is kept for a group while its rows go by: a record of running values, each accumulated from one column.
 *
 * Every accumulator starts from zero bytes, and ends the same in whatever order it is given the rows. Sums
 * are kept so wide that they cannot overflow on the way; only the total is held against its type. */
#pragma once

#include "components/aggregate/binned_sum.h"
#include "data/hash/key_table.h"

enum accumulator_kind {
    ACCUMULATE_ROWS,     /* uint64_t */
    ACCUMULATE_VALUES,   /* uint64_t: the rows that are not NULL */
    ACCUMULATE_DISTINCT, /* uint64_t: rows leave it alone, and an ACCUMULATE_ROWS over the distinct values counts them
                          */
    ACCUMULATE_SUM,      /* int128 for narrow numbers, struct wide_sum for wide ones, struct binned_sum for floats */
    ACCUMULATE_MOMENTS,  /* struct moments */
    ACCUMULATE_BYTES,    /* uint64_t: the length of all the text */
    ACCUMULATE_MIN,      /* these two: a rank (see accumulators.c), or struct best_text */
    ACCUMULATE_MAX,
    ACCUMULATE_FIRST, /* these three: struct placed_value, by the rows' places in the input */
    ACCUMULATE_LAST,
    ACCUMULATE_LAST_KNOWN, /* that is not NULL */
    ACCUMULATOR_KINDS
};

struct accumulator {
    enum accumulator_kind kind;
    size_t column;
    enum storage storage;
    size_t offset; /* in the record, which is aligned to 8 bytes */
};

/* The sums of the top and bottom halves. */
struct wide_sum {
    int128 high;
    uint128 low;
};

struct best_text {
    char *bytes; /* in a byte_heap; NULL until there is a value */
    uint32_t length, capacity;
};

struct placed_value {
    union {
        struct best_text text;
        char number[sizeof(int128)];
    };
    uint64_t rank; /* the greatest wins; 0 for no row. Its lowest bit says that the value is not NULL. */
};

/* For a grouping, start one as {.record_size = sizeof(struct hash_key)}. */
struct accumulator_list {
    struct accumulator *accumulators;
    size_t count, record_size;
};

/* Sets the accumulator's offset. */
bool accumulator_list_add(struct accumulator_list *list, struct weir_arena *arena, struct accumulator *accumulator);

/* Accumulates rows[i] of the batch into records[i]. `first_row` rows came before the batch. */
bool accumulators_apply(const struct accumulator_list *list, const struct batch *batch, uint64_t first_row,
                        const uint32_t *rows, char *const *records, uint32_t count, struct byte_heap *heap);
/* Combines from[rows[i]] into records[i], in turn, so that a record may pass on what it has just been given. */
bool accumulators_combine(const struct accumulator_list *list, char *const *from, const uint32_t *rows,
                          char *const *records, uint32_t count, struct byte_heap *heap);
/* Fills a column with each record's least or greatest number. */
void accumulator_best_numbers(const struct accumulator *accumulator, char *const *records, struct column *column);

/* A record in one piece, for a spill file: with its long key and its texts behind it. */
size_t record_stored_size(const struct accumulator_list *list, const char *record);
/* Both return the end. Loading points the record at the bytes behind it. */
char *record_store(const struct accumulator_list *list, const char *record, char *out);
char *record_load(const struct accumulator_list *list, char *record);
