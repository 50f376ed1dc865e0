/* A text file that is open at its first row, with all that its head says of how to read the rest. */
#pragma once

#include "io/files/text_input.h"
#include "io/text/csv_sample.h"
#include "io/text/text_format.h"

struct text_table {
    struct text_input input;
    struct weir_arena arena;
    struct weir_schema columns; /* in the file's order */
    struct row_layout layout;
    struct cell_rules cells;
    uint64_t first_line;
    size_t title_rows;     /* above a header that the declared names located */
    bool is_spaced;        /* a space follows every delimiter, and so is taken as part of it */
    bool seems_all_quoted; /* by its first rows, and no setting says what quotes mean */
};

/* `cancel` may be NULL. Errors name the file. */
struct text_table *text_table_open(struct weir_memory *memory, const char *path, const struct text_format *format,
                                   const atomic_bool *cancel, struct weir_error *error);
/* Accepts NULL. */
void text_table_close(struct text_table *table);
/* Puts the file, the line or row, and any column before the message. Returns false. */
bool text_table_fail_at(const struct text_table *table, uint64_t place, const char *column, struct weir_error *error);

/* Uses up the table, or about `*bytes` of it, which it counts down. Raises `*width` to the last of the header's fields
 * under which a row has a value. */
bool text_table_measure(struct text_table *table, size_t *width, size_t *bytes, struct weir_error *error);

/* Where the rows begin: after the header, and after the line that sqlcmd and its like draw under it. */
size_t text_after_header(const struct row_layout *layout, const struct text_head *head, const struct found_row *header);

/* UTF-16 with no byte-order mark, or no text at all. */
bool text_has_nul_bytes(struct span text);
