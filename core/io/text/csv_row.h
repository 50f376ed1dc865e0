/* CSV a row at a time, for the header and for rows that the vector scan leaves: weir finds where a row and its
 * fields end, and libcsv reads those in quotes. Neither of libcsv's modes would do alone: strict refuses 5" nail, and
 * lax lets a bad quote swallow the rows after it. */
#pragma once

#include "base/file.h"
#include "io/table/table_sample.h"

/* Stands for the quote in a file that has none: a line end, which no field can begin with or hold. */
#define NO_QUOTE '\r'

enum { DELIMITER_MAX_BYTES = 8 };

enum escape_rule { ESCAPE_UNSET, ESCAPE_NONE, ESCAPE_ANYWHERE, ESCAPE_IN_QUOTES };

struct csv_dialect {
    char delimiter[DELIMITER_MAX_BYTES];
    size_t delimiter_length;
    char quote;
    bool trims; /* spaces around a field, outside its quotes, are not part of it */
    enum escape_rule escape;
};

static inline bool dialect_has_escapes(const struct csv_dialect *dialect)
{
    return dialect->escape > ESCAPE_NONE;
}

enum row_state {
    ROW_WHOLE,
    ROW_UNFINISHED, /* more text is needed */
    ROW_TOO_LONG,
    /* A row with a bad quote ends with the line on which that quote opens, so it never takes later rows with it. */
    ROW_QUOTE_UNCLOSED,
    ROW_TEXT_AFTER_QUOTE
};

struct found_row {
    enum row_state shape;
    struct span text;   /* without its line end */
    size_t length;      /* with it */
    size_t field_count; /* if it is whole */
    size_t looked_at;   /* how far the search went */
};

/* The row at the start of `text`. `is_last` says that nothing follows the text. */
struct found_row csv_find_row(const struct csv_dialect *dialect, struct span text, bool is_last);
/* The same for a line, whatever it holds. */
struct found_row find_line(struct span text, bool is_last);

/* For a quote that is open at `offset` in a plain file with no escapes: how its field ends, before `limit`. */
bool csv_follow_quote(const struct csv_dialect *dialect, struct file *file, uint64_t offset, uint64_t limit,
                      struct weir_memory *memory, enum row_state *shape, struct weir_error *error);

/* Splits a row into `max_fields` fields or fewer, which live in `arena`; any surplus stays in the last as it was
 * written. The quotes of a row that is not whole are taken as text. False when out of memory. */
bool csv_split_row(const struct csv_dialect *dialect, const struct found_row *row, size_t max_fields,
                   struct weir_arena *arena, struct table_row *fields);

/* Where a row probably begins in a window on the middle of a file; 0 if the window does not show. */
size_t csv_guess_row_start(const struct csv_dialect *dialect, struct span window);

/* Fails with what is wrong with a row that is too long or has a bad quote. */
bool fail_row_state(enum row_state shape, struct weir_error *error);
