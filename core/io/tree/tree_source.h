/* What json_source and xml_source share: the check, and the laying out of values as rows. */
#pragma once

#include "io/feed/feed_source.h"
#include "io/tree/tree_survey.h"

struct tree_source {
    struct feed_source feed;
    const struct tree_syntax *syntax;
    struct path_tree tree;
    struct tree_node *row;
    struct tree_node **column_nodes; /* NULL for the index */
    size_t *level_slots;             /* each level's first slot, and then their count */
    unsigned last_level;
    size_t index_slot; /* or NO_COLUMN */
    bool fills_missing;
    const char *unread_advice; /* set if a value that no column reads is an error */
};

extern const struct weir_property tree_columns_property, tree_index_property, tree_missing_columns_property;

/* Those that follow the syntax's own. */
#define TREE_SOURCE_PROPERTIES                                                                                         \
    &null_values_property, &decimal_mark_property, &date_order_property, &is_sorted_property,                          \
        &sort_key_position_property, &on_error_property, &tree_missing_columns_property, &first_year_property,         \
        &strict_types_property, &lenient_types_property, &max_lengths_property, &null_values_in_text_property,         \
        &file_name_column_property, &strict_columns_property, &if_missing_property

bool tree_source_check(struct check *check, const struct tree_syntax *syntax, const struct feed_format *format);

enum { NODE_WAS_SEEN = 1, NODE_WAS_OPENED = 2 /* it has held others, or could have */ };

/* The first member of such a source's state. */
struct tree_reader {
    struct feed_reader feed;
    atomic_uchar *marks; /* for each node, through all files */
};

bool tree_source_open(struct flow_operator *op, struct weir_error *error);
/* For a feed_format: refuses a path that no row had, as a likely slip. */
bool tree_source_finish(struct flow_operator *op, struct weir_error *error);
bool fail_absent_path(const char *key, const char *what, struct weir_error *error);

/* Rows as they are put together. A level's values may come before or after the levels inside it, so they are written
 * to its rows when it ends. */
struct tree_rows {
    const struct tree_source *source;
    atomic_uchar *marks;
    struct feed_block *block;
    struct weir_text *added; /* for cells that are not in the text as they stand; it will follow `added_at` bytes */
    size_t added_at;
    struct feed_cell *cells;
    uint64_t *visits, clock;    /* when each node last began */
    size_t first_row, swelling; /* of the outermost level */
    const struct tree_node *faulty_node;
    struct weir_error fault;
};

/* Leaves the block and `added` to the caller. False when out of memory; free them all the same. */
bool tree_rows_start(struct tree_rows *rows, const struct flow_operator *op);
void tree_rows_free(struct tree_rows *rows);

static inline void tree_mark(atomic_uchar *marks, const struct tree_node *node, unsigned char mark)
{
    if (UNLIKELY(!(atomic_load_explicit(&marks[node->id], memory_order_relaxed) & mark)))
        marks[node->id] |= mark;
}

/* Notes that the node begins. False if it has done so before, within its parent. */
static inline bool tree_visit(struct tree_rows *rows, const struct tree_node *node)
{
    bool is_first = rows->visits[node->id] <= rows->visits[node->parent->id];
    rows->visits[node->id] = ++rows->clock;
    tree_mark(rows->marks, node, NODE_WAS_SEEN);
    return is_first;
}

/* For messages: from the row, or else from the document. */
struct weir_label tree_rows_path(const struct tree_rows *rows, const struct tree_node *node);
/* Makes an error of the rows that the node belongs to. */
void tree_rows_fail(struct tree_rows *rows, const struct tree_node *node, const struct weir_error *cause);
/* The same, and empties the cells at and below the node. */
void tree_rows_spoil(struct tree_rows *rows, const struct tree_node *node, const struct weir_error *cause);
/* For a child of `node` that no column reads, if the source has unread_advice. */
void tree_rows_refuse_unread(struct tree_rows *rows, const struct tree_node *node, struct span name, bool is_attribute);
/* Ends the level, which began when the grid had `first_row` rows; it gets one if those inside it gave none. `index`
 * counts from 1. False when out of memory, or with a message if the rows swell past the limit. */
bool tree_rows_end_level(struct tree_rows *rows, unsigned level, size_t first_row, size_t origin, size_t index,
                         struct weir_error *error);
/* Drops all that there is of an outermost level that has not ended. */
void tree_rows_abandon(struct tree_rows *rows);
