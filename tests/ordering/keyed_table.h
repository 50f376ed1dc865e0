/* Random tables whose order is known without weir: each key is made from a rank, and sorts as that rank does. */
#pragma once

#include "support/testing.h"

enum { KEY_COUNT = 2, NULL_RANK = 0 };

enum key_kind { SMALL_INT, SPREAD_INT, WIDE_DECIMAL, REAL, TEXT, PREFIXED_TEXT, LOOSE_TEXT, KEY_KIND_COUNT };

struct key_shape {
    enum key_kind kind;
    unsigned ranks;
    bool descending;
};

struct keyed_row {
    unsigned ranks[KEY_COUNT];
    int place[KEY_COUNT]; /* the ranks, negated where the key descends */
    size_t number;        /* rises through all the tables of a trial */
    const char *keys[KEY_COUNT], *rest;
};

struct keyed_table {
    struct keyed_row *rows;
    size_t count;
};

struct trial {
    struct fixture *fixture;
    uint64_t seed;
    struct key_shape keys[KEY_COUNT];
    size_t rows_made;
    struct weir_text components, expected;
    unsigned buffer_rows;
    struct weir_run_options options;
};

/* Chooses the keys' shapes, and the threads, buffers, budget and scheduler. */
struct trial trial_begin(struct fixture *fixture, uint64_t seed, unsigned max_ranks);
struct keyed_table make_table(struct trial *trial, size_t rows);
/* Stable, by the first `key_count` keys. */
void sort_table(struct keyed_table table, size_t key_count);
int compare_keys(const struct keyed_row *left, const struct keyed_row *right, size_t key_count);
/* " nocase nopad", or nothing. */
const char *key_rules(const struct trial *trial, size_t key);
/* Writes NAME.csv with the columns k0, k1 and `rest`, and adds a source that claims its first `ordered_keys`. */
void add_source(struct trial *trial, const char *name, const char *rest, struct keyed_table table, size_t ordered_keys);
void expect_row(struct trial *trial, const struct keyed_row *row);
/* Runs the components, and compares what the one named `result` gives with what is expected. */
struct run_result trial_finish(struct trial *trial);
