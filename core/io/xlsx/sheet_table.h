/* The table in a workbook: which sheet has it, where its header is, and its columns. */
#pragma once

#include "io/table/cell_parse.h"
#include "io/table/table_header.h"
#include "io/xlsx/sheet_reader.h"
#include "plan/settings.h"

enum totals_rule { TOTALS_UNSET = -1, TOTALS_SKIP, TOTALS_KEEP };

/* What the project file says. */
struct sheet_format {
    const char *sheet;              /* NULL leaves it to the workbook */
    const struct weir_node *sheets; /* names and patterns, to read several */
    size_t sheet_count;
    const char *range;            /* as it is written, or NULL */
    struct cell_range cells_read; /* that, once it is placed */
    uint64_t skipped_rows;
    size_t skipped_last_rows;
    bool keeps_empty_rows, keeps_footer;
    enum totals_rule totals;
    struct header_rules header;
    struct cell_rules cells;
};

/* All but the declared columns. False when out of memory. */
bool sheet_format_from_settings(struct sheet_format *format, const struct settings *settings, struct weir_arena *arena);

/* For a copy of the format: looks its range up in one workbook. */
bool sheet_format_place(struct sheet_format *format, struct workbook *workbook, struct weir_error *error);
struct sheet_reading sheet_format_reading(const struct sheet_format *format, bool is_sample);

/* What it points to lives in the arena that it was found with. */
struct sheet_table {
    const struct worksheet *sheet;
    /* The first rows that hold anything; each one's offset is its number. sheet_table_find may leave out the texts
     * of those below the header. Totals are left out, and a text cell that is not blank is_quoted. */
    struct table_sample sample;
    bool has_more_rows, is_exact;
    struct cell_range dimension;
    size_t header_row;     /* in the sample */
    uint32_t first_column; /* on the sheet; the sample's fields begin there */
    uint32_t first_row;    /* the number of the first row of values */
    struct weir_schema columns;
};

/* The sheet of that name, or those that `sheets` lists, or else those that are visible and not empty; at least one.
 * Errors name the file. */
bool sheets_to_consider(struct workbook *workbook, const struct sheet_format *format, struct weir_arena *arena,
                        const struct worksheet ***sheets, size_t *count, struct weir_error *error);
/* Past `rows_with_text`, only the shape of a row is right. */
bool sheet_table_sample(struct sheet_table *table, struct workbook *workbook, const struct sheet_format *format,
                        size_t max_rows, size_t rows_with_text, struct weir_arena *arena, struct weir_error *error);
/* Works out the rest, once the sample is taken and header_row is set. */
bool sheet_table_name_columns(struct sheet_table *table, struct workbook *workbook, const struct sheet_format *format,
                              struct weir_arena *arena, struct weir_error *error);

/* All of the above, as a run does it: it never guesses at the sheet, nor at the header. Of several
 * `sheets` it takes the first. */
bool sheet_table_find(struct sheet_table *table, struct workbook *workbook, const struct sheet_format *format,
                      struct weir_arena *arena, struct weir_error *error);
