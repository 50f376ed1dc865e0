/* A workbook's table of texts, which cells name by number. It is read only as far as they ask.
 * The first stay in memory; past a limit, the rest go to disk. */
#pragma once

#include "io/xlsx/xml_part.h"
#include "plan/operator.h"

/* The <t> elements of a string, less its phonetic readings. */
struct string_reader {
    bool is_phonetic;
    size_t run_start;
};

void string_element_start(struct string_reader *reader, struct xml_part *part, const char *name,
                          struct weir_text *text);
void string_element_end(struct string_reader *reader, struct xml_part *part, const char *name);

/* The most text that a row may have in a run, and the refusal of one that has more. */
size_t row_max_text(const struct weir_memory *memory);
bool fail_long_text(const struct weir_memory *memory, size_t bytes, const char *what, struct weir_error *error);

/* Bytes that are added at the end, and read anywhere. */
struct byte_store {
    struct weir_text front, back;
    struct spill_file middle;
};

struct shared_strings {
    struct xml_part part;
    struct flow_operator *op;                 /* NULL outside a run */
    const char *temp_dir;                     /* outside a run; NULL for the default */
    const struct weir_check_options *options; /* outside a run; may be NULL */
    struct string_reader reader;
    struct weir_text reading;
    struct byte_store texts, ends;
    uint64_t count;
    bool is_full;
};

/* A NULL name is a workbook with no such table. Close it even if this fails. */
bool shared_strings_open(struct shared_strings *strings, struct archive *archive, const char *name,
                         struct weir_memory *memory, struct flow_operator *op, struct weir_error *error);
/* Adds that string to `text`, within the max_text of `reader`, as if it stood in that part. Outside a run, one of
 * megabytes is cut short. */
bool shared_strings_get(struct shared_strings *strings, uint64_t index, struct xml_part *reader,
                        struct weir_text *text);
void shared_strings_close(struct shared_strings *strings);
