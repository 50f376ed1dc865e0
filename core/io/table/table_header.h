/* Finding a table's header among its first rows, and binding columns to it by name. */
#pragma once

#include "io/table/titles.h"

#define NO_COLUMN SIZE_MAX

/* For a column that only some files of a pattern have. */
enum drift_rule { DRIFT_UNSET = -1, DRIFT_IS_ERROR, DRIFT_IS_ALLOWED };

/* What the project file says. */
struct header_rules {
    struct weir_schema declared;
    bool has_header;
    bool is_placed;    /* skip_rows was given, so the first row is known to be no title */
    bool is_confirmed; /* header was given, so the first row is known to be no data */
    bool numbers_repeats;
    bool allows_short_rows, allows_long_rows;
    size_t min_columns; /* fields with no name are columns up to this many, though the sample leaves them empty */
    enum drift_rule extra_columns, missing_columns;
};

struct header_place {
    size_t row;     /* the sample's count if it has only empty rows */
    size_t matches; /* how many of the declared names it holds */
};

/* The row that holds the declared names, or else the first that is not empty. False when out of memory. */
bool header_locate(const struct table_sample *sample, const struct header_rules *rules, struct weir_arena *arena,
                   struct header_place *place);
/* 7 if column7 is the furthest that is declared by its place; 0 if none is. */
size_t last_declared_place(const struct weir_schema *declared);
/* For a table with no header: whether its columns go by their place, and how many its rows then show. */
bool columns_go_by_place(const struct weir_schema *declared);
size_t width_without_header(const struct table_sample *sample, size_t first, const struct header_rules *rules);

/* The table's columns, in its own order: the declared ones with their spelling and type, and the rest as text.
 * A column with no name is called column1, column2 and so on, by its place; empty ones at the end are left out.
 * The error does not name the file. */
bool header_columns(const struct table_sample *sample, size_t header_row, const struct header_rules *rules,
                    struct weir_arena *arena, struct weir_schema *columns, struct weir_error *error);

/* Gives `found` the spelling and types of the `declared` columns, each of which it must have. */
bool columns_declare(struct weir_schema *found, const struct weir_schema *declared, struct weir_arena *arena,
                     struct weir_error *error);
/* The place in `found` of each `wanted` column, or NO_COLUMN. False when out of memory. */
bool columns_locate(const struct weir_schema *found, const struct weir_schema *wanted, struct weir_arena *arena,
                    size_t **places);
/* Says that `found` lacks the name, and what it has. */
bool fail_missing_column(const struct weir_schema *found, const char *name, struct weir_error *error);
