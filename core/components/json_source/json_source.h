/* dispatch cuts the text into blocks of whole rows (json_cut.c), and process parses them on all threads (json_split.c).
 */
#pragma once

#include "data/json/json_text.h"
#include "io/tree/tree_source.h"

/* More than a token that is cut off, or the text that a message quotes. */
enum { JSON_LOOK_AHEAD = 32 };

enum json_run {
    JSON_LINES,    /* values that begin their lines, so that a broken one spoils no other */
    JSON_SEQUENCE, /* any other values, one after another */
    JSON_ELEMENTS, /* those of an array, each with the comma or bracket after it */
    JSON_SINGLE
};

struct json_block {
    struct feed_block feed;
    enum json_run run;
    size_t length;     /* of its rows; a little of what follows comes after that, for messages */
    bool is_cut_short; /* within a row that is too long */
};

/* An object or array that lies around the rows, or beside them. */
struct json_frame {
    char closer;
    size_t count;
    const struct tree_node *node; /* if `rows` goes through it */
    bool has_match;
};

struct json_reader {
    struct tree_reader base;
    bool is_in_run, has_found_rows;
    enum json_run run;
    struct json_frame frames[JSON_MAX_DEPTH];
    unsigned depth;
};

bool json_begin_file(struct flow_operator *op, struct weir_error *error);
bool json_read_block(struct flow_operator *op, struct feed_block *feed, struct weir_error *error);
bool json_split_block(const struct flow_operator *op, struct feed_block *feed);
/* Whether the array at the cursor holds rows, rather than being one: it begins with no plain value. */
bool json_array_holds_records(struct json_cursor cursor);
