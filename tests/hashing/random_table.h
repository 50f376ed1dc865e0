/* Random rows, as a CSV file for weir and as a SQLite table for the oracle. */
#pragma once

#include "support/testing.h"

#define ORACLE "oracle.db"
#define FORMAT(...) weir_arena_format(&fixture->arena, __VA_ARGS__)

/* For a csv_source's `columns`. */
#define RANDOM_COLUMNS "{id: int, n: int, t: text, v: int, s: text}"

/* Writes NAME.csv and the table NAME. `id` counts the rows. The keys `n` and `t` each take about `key_range` values,
 * `t` in several cases and paddings. `v` and `s` mostly follow from the keys. All but `id` may be NULL. */
void write_random_table(struct fixture *fixture, uint64_t *seed, const char *name, uint64_t rows, uint64_t key_range);

/* One to three threads, and often a budget that is far too small. */
struct weir_run_options random_options(uint64_t *seed);
/* A flow's `buffer_rows`: tiny ones only for few rows. */
unsigned random_buffer_rows(uint64_t *seed, uint64_t rows);

/* The oracle's answer as weir would write it: the header, and then the query's rows, whose NULLs are empty. */
const char *oracle_csv(struct fixture *fixture, const char *header, const char *query);
/* Names the first line that differs, and shows the project. */
void assert_same_lines(const char *got, const char *expected, const char *project);

#define RANDOM_CHOICE(seed, ...)                                                                                       \
    ((const char *const[]){__VA_ARGS__})[random_below(seed, WEIR_COUNT(((const char *const[]){__VA_ARGS__})))]
