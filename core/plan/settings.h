/* Reading the properties of a component, connection or flow, once they are known to fit their table.
 * An absent property gives its default, or else NULL, 0 or false. */
#pragma once

#include "data/values/value.h"
#include "weir/catalog.h"
#include "weir/expression.h"
#include "weir/plan.h"

struct settings {
    const struct weir_node *node;
    const struct weir_property *const *properties;
    const struct weir_plan *plan;
};

/* NULL when absent or null. */
const struct weir_node *setting_node(const struct settings *settings, const char *key);
const char *setting_text(const struct settings *settings, const char *key);
bool setting_bool(const struct settings *settings, const char *key);
int64_t setting_int(const struct settings *settings, const char *key);
double setting_number(const struct settings *settings, const char *key);
uint64_t setting_size(const struct settings *settings, const char *key);
/* In nanoseconds. */
uint64_t setting_duration(const struct settings *settings, const char *key);
/* Whether it is this one of its choices. */
bool setting_is(const struct settings *settings, const char *key, const char *choice);
/* For choices that are indexed by an enum (see CHOICES): that enum, or -1 when absent with no default. */
int setting_choice(const struct settings *settings, const char *key);
/* The items of a list or the entries of a map. */
const struct weir_node *setting_items(const struct settings *settings, const char *key, size_t *count);

/* The text with ${parameter} and ${env:NAME} filled in; "" when absent. NULL on failure. */
const char *setting_expanded(const struct settings *settings, const char *key, struct weir_arena *arena,
                             struct weir_error *error);
/* The same, as a path that can be opened: a relative one starts from the project's folder. "-" stays. */
const char *setting_path(const struct settings *settings, const char *key, struct weir_arena *arena,
                         struct weir_error *error);
/* The same, as a pattern for glob, in which the project's folder and names that a loop set are plain text. */
const char *setting_pattern(const struct settings *settings, const char *key, struct weir_arena *arena,
                            struct weir_error *error);

/* SQL as it is written, or where the whole of it is ${name}, that variable's text. */
const char *setting_sql(const struct settings *settings, const char *key, struct weir_arena *arena,
                        struct weir_error *error);
/* Whether it is the text of a variable that a task has yet to set. */
bool sql_is_pending(const struct settings *settings, const char *key);

#define PATTERN_MARKS "*?[\\"

void pattern_add_literal(struct weir_text *pattern, struct span text);
bool pattern_has_wildcard(const char *pattern);

/* ---- Reading one written value. False, or -1, if the text is not of that kind. */

bool text_as_bool(const char *text, bool *value);
bool text_as_int(const char *text, int64_t *value);
bool text_as_number(const char *text, double *value);
bool text_as_duration(const char *text, uint64_t *nanoseconds);
/* A number from 1 to `count`, as an index. */
int text_as_position(const char *text, size_t count);
int text_as_choice(const char *text, const char *const *choices);

/* ---- Variables */

/* A parameter, or System::Name. NULL if there is none of that name. */
const struct weir_parameter *plan_parameter(const struct weir_plan *plan, const char *name);
/* A plan with only this one's path and variables. It lives in the arena, which must not move, and is not to be freed.
 * NULL when out of memory. */
struct weir_plan *plan_copy_variables(const struct weir_plan *plan, struct weir_arena *arena);

enum expanding {
    EXPAND_TEXT,    /* a NULL is an error */
    EXPAND_PATTERN, /* see setting_pattern */
    EXPAND_MESSAGE  /* for people: a NULL is "NULL", and a secret is "***" */
};

/* Fills in ${name} and ${env:NAME}. NULL on failure. */
const char *plan_expand(const struct weir_plan *plan, const char *text, enum expanding how, struct weir_arena *arena,
                        struct weir_error *error);
/* For an expression that has no row. */
struct weir_expression_scope plan_scope(const struct weir_plan *plan);
/* Sets the result's value and type, and whether it is NULL, secret or never a pattern. */
bool plan_evaluate(const struct weir_plan *plan, const char *expression, struct weir_arena *arena,
                   struct weir_parameter *result, struct weir_error *error);

/* What a text takes on from the variables that it mentions. */
struct inheritance {
    const struct weir_plan *plan;
    bool is_pending, is_secret, is_literal;
};

struct inheritance plan_inheritance(const struct weir_plan *plan, enum weir_language language, const char *text);

/* Gives a variable a value, which is NULL or must be of its type, in the arena. */
bool variable_take(struct weir_parameter *variable, const char *text, struct weir_arena *arena,
                   struct weir_error *error);
/* Appends a cell in its written form, or nothing for NULL. */
bool value_append_for_variable(struct weir_text *text, const struct weir_field *column, const struct value *value,
                               struct weir_error *error);
/* Has its value never be read as a pattern. */
bool variable_make_literal(struct weir_parameter *variable, struct weir_arena *arena);
