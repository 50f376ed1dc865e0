/* Writes new values as YAML, the way a person would. */
#pragma once

#include "data/values/value.h"
#include "project/place.h"

struct writer {
    struct weir_text *out;
    const char *newline;
    size_t indent;      /* of a map inside a map */
    size_t list_indent; /* of a list's dashes inside a map; may be 0 */
    bool pads_braces;   /* { a: 1 } */
    bool quotes_lines;  /* text of several lines goes in double quotes, and not in a block */
};

struct writer default_writer(struct weir_text *out);
void write_new_line(struct writer *writer, size_t column);
/* On one line, in the `preferred` quotes if they serve, else with the fewest that do. */
void write_scalar(struct writer *writer, const char *text, bool in_flow, enum place_form preferred);
/* On one line, to stand inside { } or [ ]. A key is written if the item has one. */
void write_flow_value(struct writer *writer, const struct weir_node *value);
void write_flow_entry(struct writer *writer, const struct weir_node *item);
/* What follows the colon or dash of an entry at `column`. The comment goes at the end of the first line. */
void write_block_value(struct writer *writer, const struct weir_node *value, size_t column, struct span comment);
void write_block_entry(struct writer *writer, const struct weir_node *item, size_t column);

/* Whether the text is best written as a block of lines, and can be. */
bool suits_block_scalar(const char *text);
