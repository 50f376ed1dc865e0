/* The expression language, for editors and `weir eval`. docs/expressions.md describes it. */
#pragma once

#include "weir/document.h"
#include "weir/types.h"

/* What an expression may name. All zero is valid: no columns and no parameters. */
struct weir_expression_scope {
    const struct weir_schema *schema;
    const struct weir_parameter *parameters;
    size_t parameter_count;
    const char *project_path, *flow, *component; /* for @[System::...]; NULL reads as empty text */
    const struct weir_node *settings;            /* the component's, for decimal_mark, date_order and first_year */
    const struct weir_run_facts *facts;          /* may be NULL */
};

struct weir_expression_error {
    struct weir_error cause; /* the cause and its fix, without the place */
    size_t offset, length;   /* the spot in the expression's text, in bytes; the length is 0 at its end */
    bool in_row;             /* the expression is sound, and fails on these values */
};

/* Gives the expression's type, or says what is wrong with it. */
bool weir_expression_check(struct weir_memory *memory, const struct weir_expression_scope *scope, const char *text,
                           struct weir_type *type, struct weir_expression_error *error);

struct weir_expression_result {
    struct weir_type type;
    bool is_null;
    struct weir_text text; /* the value in its written form; the caller frees it, even after a failure */
};

/* Evaluates on one row. `cells` has each column of the scope in its written form, or NULL for a NULL. */
bool weir_expression_evaluate(struct weir_memory *memory, const struct weir_expression_scope *scope, const char *text,
                              const char *const *cells, struct weir_expression_result *result,
                              struct weir_expression_error *error);

/* Appends two lines: the part of the expression around the error, and carets under the spot. */
void weir_expression_point(struct weir_text *out, const char *text, const struct weir_expression_error *error);

/* Appends a column's name as an expression spells it: Total, or [Order Date]. */
void weir_expression_add_name(struct weir_text *out, const char *name);

enum weir_word_kind { WEIR_WORD_FUNCTION, WEIR_WORD_CAST, WEIR_WORD_VARIABLE };

/* Something to offer for completion. */
struct weir_expression_word {
    enum weir_word_kind kind;
    const char *name;      /* LEFT            DT_WSTR            @[System::UserName] */
    const char *signature; /* LEFT(text, n)   (DT_WSTR, length)  @[System::UserName] */
    const char *group;     /* Text */
    const char *help;      /* a sentence or two */
};

/* Functions by group, then casts, then system variables; false past the end. */
bool weir_expression_word_at(size_t index, struct weir_expression_word *word);
