/* What the head of a JSON or XML file holds: its tree, with some values at each node, and the columns that suit it. */
#pragma once

#include "io/files/text_input.h"
#include "io/table/proposer.h"
#include "io/tree/path_tree.h"

struct tree_survey;

struct tree_syntax {
    bool is_xml;
    /* Optional: finds the encoding in the file. */
    bool (*decode)(struct text_input *input, const struct settings *settings, struct weir_error *error);
    /* Adds what the survey's head holds, as far as that is sound. An error is one that stopped it, with its line. */
    bool (*survey)(struct tree_survey *survey, struct weir_error *error);
};

struct tree_survey {
    struct path_tree tree;
    const struct settings *settings;
    const char *path;
    struct span head; /* in the tree's arena */
    bool is_whole_file, is_decoded;
    bool has_array_rows; /* JSON arrays, whose elements are fields */

    /* Set by tree_survey_columns. */
    struct tree_node *row;
    struct weir_schema columns;
    struct tree_node **column_nodes;
    const char **paths;
    const char *absent_path; /* of the first column in the settings that the head lacks, or NULL */
};

/* It lives in the arena. */
bool tree_survey_file(struct tree_survey *survey, const struct tree_syntax *syntax, const char *path,
                      const struct settings *settings, struct weir_arena *arena, struct weir_error *error);
/* For a syntax: counts a child. NULL when out of memory, or once the tree is too large to be of use. */
struct tree_node *tree_survey_child(struct tree_survey *survey, struct tree_node *parent, struct span name,
                                    bool is_attribute);
void tree_survey_value(struct tree_survey *survey, struct tree_node *node, struct span value);

/* The columns that the settings name, and then one for each other value that a row has just once. */
bool tree_survey_columns(struct tree_survey *survey, const char *rows, struct weir_error *error);

/* weir_propose, for either syntax. */
bool propose_tree(struct proposer *proposer, const struct tree_syntax *syntax, const char *path,
                  struct weir_error *error);
