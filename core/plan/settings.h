/* Reading the properties of a component, connection or flow, once they are known to fit their table.
 * An absent property gives its default, or else NULL, 0 or false. */
#pragma once

#include "weir/catalog.h"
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

/* ---- Reading one written value. False, or -1, if the text is not of that kind. */

bool text_as_bool(const char *text, bool *value);
bool text_as_int(const char *text, int64_t *value);
bool text_as_number(const char *text, double *value);
int text_as_choice(const char *text, const char *const *choices);

/* NULL if there is none of that name. */
const struct weir_parameter *plan_parameter(const struct weir_plan *plan, const char *name);
