/* The first rows of a CSV file, and what they show of its delimiter and header. */
#pragma once

#include "io/files/text_input.h"
#include "io/text/text_format.h"

/* The text at the top of a table. It lies in the input's look-ahead, so it lasts until the input is read again. */
struct text_head {
    struct span text;
    bool is_whole_file;
    uint64_t lines_before;
    char declared_delimiter; /* by a sep= line, or 0 */
};

/* Passes a sep= line and skip_rows, and shows at least `bytes` of what follows. From here on the input lacks the
 * rows of skip_last_rows. */
bool text_head_read(struct text_head *head, struct text_input *input, const struct text_format *format, size_t bytes,
                    struct weir_error *error);
/* The line, from 1, at an offset in the head. */
uint64_t text_head_line(const struct text_head *head, size_t offset);

struct csv_sample {
    struct csv_dialect dialect;
    struct table_sample table;
    size_t end; /* the offset after its last row */
    struct header_place header;
    size_t header_fields;             /* or those of a usual row if there is no header; 0 if it is malformed */
    size_t agreeing_rows, other_rows; /* below it: those with as many fields, and the rest that are not empty */
    char rival;                       /* another delimiter that fits as well, or 0 */
};

/* Tries each likely delimiter, unless the format or the head gives one, and keeps the best. With `guesses`, the
 * header is wherever the table seems to begin. False when out of memory. */
bool csv_sample_take(struct csv_sample *sample, const struct text_head *head, const struct text_format *format,
                     size_t max_rows, bool guesses, struct weir_arena *arena);

/* The kind of backslash escapes that a sample taken without any seems to need, or ESCAPE_UNSET. */
enum escape_rule csv_likely_escape(const struct text_head *head, const struct csv_sample *sample);
