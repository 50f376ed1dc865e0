/* All record types share one grid, which has a column for each name in any of them. Once it is parsed, each output
 * takes its own rows and columns from it. */
#pragma once

#include "io/feed/feed_source.h"
#include "io/text/csv_row.h"

struct record_field {
    size_t column; /* NO_COLUMN for the type's code, and for filler */
    size_t width;
};

struct record_type {
    const char *name;
    struct span code;
    struct record_field *fields; /* in the order of the line, the code among them */
    size_t field_count;
    size_t *columns, column_count; /* of its output */
    bool is_counted;
};

/* A column that the later types take from the last record of the type that has it. */
struct carried_column {
    size_t column, type;
};

enum { RECORD_TEXT_COLUMN /* a bad record as it was written, for the error output */ };

struct record_source {
    struct feed_source feed;    /* its last slot is no cell: it starts at the number of the row's type */
    struct csv_dialect dialect; /* with no delimiter, fields have widths */
    bool fills_missing;
    struct record_type *types;
    size_t type_count, code_field, max_fields;
    const struct record_type *header, *trailer; /* or NULL */
    size_t count_column;                        /* or NO_COLUMN */
    struct carried_column *carried;
    size_t carried_count;
};

struct record_reader {
    struct feed_reader base;
    struct weir_arena scratch;
    struct feed_cell *cells;
    struct table_field *fields;
    struct weir_text *carried;
    uint64_t records, counted;
    bool has_trailer;
};

bool record_source_check(struct check *check);
extern const struct feed_format record_format;

struct proposer;
bool propose_records(struct proposer *proposer, const char *path, struct weir_error *error);
bool is_record_file(struct weir_host *host, const char *path);
