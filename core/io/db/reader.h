/* A reader, as its driver sees it. */
#pragma once

#include "io/db/shape.h"

/* Some of the numbers that a table's rows are stored under. Both ends are included. */
struct row_id_range {
    int64_t first, last;
};

/* Each has open files, of which a process may have few. */
enum { MAX_SUBREADERS = 16 };

/* A reader's other connections: see parallel_readers.c. */
struct subreaders {
    struct subreader *list[MAX_SUBREADERS];
    bool are_refused;

    /* When they read a table in ranges: */
    unsigned readers, current;
    struct row_id_range left;
    uint64_t range_size;  /* how many ids the next one spans */
    bool is_all_assigned; /* none is left */
};

struct database_spellings {
    pthread_mutex_t lock;
    struct notation_guard guard;
};

struct database_reader {
    struct database *database;
    struct flow_operator *op;
    const struct database_read *read;
    struct weir_arena arena;
    struct database_shape shape;
    struct sql_statement query; /* all zero for a table */
    enum sql_query_kind query_kind;
    size_t *picks;  /* for each column of read->schema, its place in the shape */
    size_t *fields; /* for each cell of a row, its place in read->schema, or SIZE_MAX */
    size_t cell_count;
    const struct key_spec *keys; /* while the database itself is to answer probes */
    bool takes_any_order;        /* of the rows that answer them */
    size_t page_bytes;
    const struct row_id_range *range; /* of the rows to start on, or NULL */
    struct subreaders subreaders;
    struct database_spellings *spellings; /* which its subreaders share */
    void *cursor;                         /* driver->cursor_size zeroed bytes */
    bool started, ended;
    bool has_own_connection;     /* it has a connection of its own, so fetching needs no lock */
    size_t expected_size;        /* of the next chunk */
    bool is_ahead;               /* all the rows were fetched as the flow started: */
    struct database_chunk first; /* these, */
    struct spill_file spill;     /* and then any that are here */
    uint64_t spill_position;
    struct database_reader *next;
};

/* Part of database_start_flow. */
bool reader_start_flow(struct database_reader *reader, struct weir_error *error);

static inline bool reader_chunk_is_full(const struct database_reader *reader, const struct database_chunk *chunk)
{
    return chunk->rows >= reader->op->buffer_rows || chunk->size >= reader->op->buffer_bytes;
}

static inline void reader_expect_like(struct database_reader *reader, const struct database_chunk *chunk)
{
    reader->expected_size = MIN(chunk->size, reader->op->buffer_bytes) * 9 / 8;
}

/* The database's column behind one of read->schema. */
static inline const struct database_column *reader_column(const struct database_reader *reader, size_t field)
{
    return &reader->shape.columns[reader->picks[field]];
}

/* The column behind one of a row's cells. */
static inline const struct database_column *reader_cell_column(const struct database_reader *reader, size_t cell)
{
    return reader->fields[cell] == SIZE_MAX ? &reader->shape.columns[cell]
                                            : reader_column(reader, reader->fields[cell]);
}

/* Appends the quoted name of one of read->schema. */
void reader_add_name(struct weir_text *sql, const struct database_reader *reader, size_t field);
/* Appends the reader's SELECT. `joined` comes right after FROM, `query` is its query as the driver runs it, and
 * `condition` may be NULL. */
void reader_add_select(struct weir_text *sql, const struct database_reader *reader, const char *joined,
                       const char *query, const char *condition);
/* As a script gives its result: finds the columns among those that it really has. */
bool reader_take_shape(struct database_reader *reader, const struct database_shape *shape, struct weir_error *error);
/* For a table that was altered between describing and reading it. Returns false. */
bool fail_columns_changed(struct weir_error *error);
/* For a row past op->max_row_bytes. Returns false. */
bool reader_fail_large_row(const struct database_reader *reader, size_t bytes, struct weir_error *error);

/* ---- parallel_readers.c */

static inline unsigned subreaders_wanted(const struct database_reader *reader)
{
    return MIN(reader->op->threads, (unsigned)MAX_SUBREADERS);
}

/* For one worker's probes: a reader with a connection of its own, or else `reader` itself. Takes the lock. */
struct database_reader *subreader_for(struct database_reader *reader, unsigned worker);
/* With the database locked: sets subreaders.readers, if the reader's table is worth reading in ranges and can be. */
void subreaders_divide_table(struct database_reader *reader);
/* Then, in place of the driver's fetch. It needs no lock. */
bool subreaders_fetch(struct database_reader *reader, struct database_chunk *chunk, struct weir_error *error);
void subreaders_close(struct database_reader *reader);
