/* Random flows over random tables, with the rows that SQLite says each must give.
 * Every path has the columns k (int), t (text) and v (int), with NULLs and repeated keys. */
#pragma once

#include "support/testing.h"

enum { RANDOM_TABLES = 3, MAX_RANDOM_PATHS = 160 };

struct random_path {
    const char *name;  /* as an input names it */
    const char *table; /* in the oracle */
    size_t rows;
    bool ordered; /* by k */
    bool read;
};

struct random_flow {
    struct fixture *fixture;
    uint64_t seed;
    /* Sources and destinations are tables on this connection: source0, source1 ... and out0, out1 ...
     * If it is NULL they are .csv files of those names, and the sources are written. */
    const char *connection;
    bool orders_by_setting; /* and by no ORDER BY in a query */
    bool one_source;        /* so that every component with two inputs closes a diamond */
    /* Adds what goes by the order of rows, odd text, and shapes that the doctor can cure. The results are then always
     * .csv files, the same from run to run, and random_flow_expected does not apply. */
    bool order_matters;
    bool one_partition; /* only Windows and Tops over all their rows, and Compares */
    size_t min_rows;    /* in a source that has any */

    struct sqlite3 *oracle;
    struct weir_text components; /* YAML, indented to stand under `components:` */
    struct weir_text source_sql; /* makes the source tables in any database */
    struct random_path paths[MAX_RANDOM_PATHS];
    size_t path_count, component_count, table_count;
    const struct random_path *results[MAX_RANDOM_PATHS]; /* what goes to out0, out1 ... */
    size_t result_count;
};

/* Start one as {.fixture, .seed}, with the other settings as wanted. */
void random_flow_make(struct random_flow *flow);
/* A result as CSV with its header, its other lines sorted. */
const char *random_flow_expected(struct random_flow *flow, size_t result);
void random_flow_free(struct random_flow *flow);
/* With order_matters: what the last run wrote to all the result files. */
const char *random_flow_results(struct random_flow *flow);
/* Fails the test, blaming `change`, unless they are still these. */
void random_flow_expect(struct random_flow *flow, const char *results, const char *change);

/* WEIR_ROUNDS multiplies the number of random cases. */
uint64_t random_rounds(uint64_t usual);
