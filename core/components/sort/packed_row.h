/* A row as the Sort keeps it, in one piece, so that fetching it in a new order costs one or two cache misses:
 *
 *   header | key | row number | values
 *
 * The key is encoded so that comparing bytes gives the order, and no key is the start of another. The row's number in
 * the input follows as a last key. That makes the sort stable, and every row different from every other.
 * A column that can be read back from the key is not among the values. */
#pragma once

#include "base/host.h"

#include <endian.h>
#include <string.h>

struct row_header {
    uint32_t size, key_length;
};

/* A digit is eight bytes of a key. It may run past the key's end, but those bytes never decide between two rows. */
#define DIGIT_BYTES sizeof(uint64_t)

/* A row to sort, with one of its digits: the first, except while it is being sorted. */
struct sort_entry {
    uint64_t digit;
    const char *row;
};

static inline struct row_header row_header(const char *row)
{
    struct row_header header;
    memcpy(&header, row, sizeof header);
    return header;
}

static inline const char *row_key(const char *row)
{
    return row + sizeof(struct row_header);
}

/* With the row number, whose first byte is the length of the rest. */
static inline size_t row_full_key_length(const char *row)
{
    size_t length = row_header(row).key_length;
    return length + 1 + (uint8_t)row_key(row)[length];
}

static inline uint64_t row_digit(const char *row, size_t depth)
{
    uint64_t digit;
    memcpy(&digit, row_key(row) + depth, sizeof digit);
    return be64toh(digit);
}

static inline int rows_compare(const char *left, const char *right)
{
    return memcmp(row_key(left), row_key(right), MIN(row_full_key_length(left), row_full_key_length(right)));
}

static inline int entries_compare(const struct sort_entry *left, const struct sort_entry *right)
{
    if (left->digit == right->digit)
        return rows_compare(left->row, right->row);
    return left->digit < right->digit ? -1 : 1;
}

/* Leaves the row numbers out. */
static inline bool rows_have_same_key(const char *left, const char *right)
{
    size_t length = row_header(left).key_length;
    return length == row_header(right).key_length && memcmp(row_key(left), row_key(right), length) == 0;
}

/* Replaces `*copy` with the start of a row: its key, and its first digit. False when out of memory. */
static inline bool row_copy_key(char **copy, struct weir_memory *memory, const char *row)
{
    size_t size = sizeof(struct row_header) + MAX(row_full_key_length(row), DIGIT_BYTES);
    weir_free(*copy);
    *copy = weir_alloc(memory, size);
    return *copy && memcpy(*copy, row, size);
}
