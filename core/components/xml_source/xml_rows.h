/* From the events of an XML file to a grid, in dispatch. An element may match several nodes of the source's tree, as
 * Phone[1] and Phone[@kind='home'], so each match is opened and closed on a stack. */
#pragma once

#include "components/xml_source/xml_parser.h"
#include "io/tree/tree_source.h"

struct xml_match {
    const struct tree_node *node;
    size_t text_start, first_row;
    uint64_t line;
    bool is_nil;
};

struct xml_node_state {
    size_t count;          /* of the elements with its name, */
    uint64_t counted_in;   /* within this visit of its parent */
    struct weir_text kept; /* its value, if it lies outside the row */
    bool is_null;
};

struct xml_reader {
    struct tree_reader base;
    const struct flow_operator *op;
    struct xml_parser parser;
    struct tree_rows rows;
    struct xml_match *matches;
    size_t match_count;
    struct xml_node_state *nodes;
    const struct tree_node **outside; /* the nodes with a column that lie outside the row */
    size_t outside_count;
    struct weir_text text; /* of the open elements that columns read */
    unsigned depth_above;  /* of the elements around the first step, in a tree that floats */
    size_t open_values, row_start, index;
    bool is_in_row;
};

bool xml_begin_file(struct flow_operator *op, struct weir_error *error);
bool xml_read_block(struct flow_operator *op, struct feed_block *block, struct weir_error *error);
void xml_end_file(struct flow_operator *op);
