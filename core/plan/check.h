/* What a component's check function works with. All that it makes lives in the plan's arena.
 * A function here that returns false or NULL has reported the problem, or run out of memory: just return false. */
#pragma once

#include "data/columns/keys.h"
#include "plan/settings.h"
#include "plan/traits.h"
#include "weir/lineage.h"

#include <stdatomic.h>

struct check {
    struct weir_arena *arena;
    struct weir_host *host;
    const struct weir_plan *plan; /* the parameters, and the flows before this one */
    const struct weir_flow *flow;
    struct weir_component *component; /* set detail, caution, other_side and blocking directly */
    struct component_facts *facts;
    struct settings settings;
    struct sessions *sessions;
    /* The last check before a run. Earlier, a source that is missing or out of reach goes by its declared columns. */
    bool about_to_run;
    const atomic_bool *stopping;              /* NULL outside a run */
    const char *temp_dir;                     /* likewise */
    const struct weir_check_options *options; /* for its cache and cancel flag; NULL in a run */
    struct checker *checker;
};

/* Reports a problem on a property's line, or the component's when `key` is NULL. Returns false. */
bool check_problem(struct check *check, const char *key, const char *format, ...) WEIR_PRINTF(3, 4);
/* The same on the line of one entry inside the property. */
bool check_problem_at(struct check *check, const char *key, const struct weir_node *entry, const char *format, ...)
    WEIR_PRINTF(4, 5);
/* Gives a kind to the problem just reported. Returns false. */
bool check_problem_was(struct check *check, enum weir_error_kind kind);
/* Reports an error from elsewhere, on the property it names or else on `key`. */
bool check_error(struct check *check, const char *key, const struct weir_error *error);
/* For a source that cannot be read now and declares no columns: its columns stay unknown, and the flow is refused
 * only if nothing earlier in the project could make it. Returns false. */
bool check_source_missing(struct check *check, const char *key, const struct weir_error *error);

/* For a source that cannot be read now, and goes by the columns that it declares. If one that it may have beside them
 * is asked for downstream, the problem names `cause`. False when out of memory. */
bool check_source_declared(struct check *check, const char *key, const char *cause);

/* For a source that can be read only once, such as a pipe: its columns stay unknown until the last check, and
 * that is no problem. Returns false. */
bool check_source_unread(struct check *check);
/* Before the last check: whether a job runs the flow, so that a task may change any file or table before it. */
bool check_is_in_job(const struct check *check);
/* Whether a text mentions a variable that a task has yet to set. If so, the check may fail with no problem. */
bool check_awaits_variable(struct check *check, enum weir_language language, const char *text);
/* Reports on the property `key` unless the variable can be set to a value of this type. */
bool check_variable_takes(struct check *check, const char *key, const char *name, struct weir_type type);
/* Has `thing` released with the plan, or at once if that cannot be arranged. */
bool check_keep(struct check *check, void *thing, void (*release)(void *thing));

/* Zeroed; it becomes op->config. */
void *check_config(struct check *check, size_t size);

const struct weir_output *check_input(const struct check *check, size_t input);
/* Says that only these columns of an input are looked at or passed on. */
bool check_reads_only(struct check *check, size_t input, const size_t *columns, size_t count);

/* For a component that makes rows much wider: it is given no more than this many at a time. */
void check_limit_buffer_rows(struct check *check, uint32_t rows);

/* Adds to what the component will need and cannot spill, in blocks or through memory_reserve. Rows leave that much
 * free from the start, and advice counts it. If it does not fit, the flow is refused before anything opens.
 * `what` is borrowed, and is as for memory_reserve. */
void check_needs_memory(struct check *check, size_t bytes, const char *what);

/* `order` may be NULL. An order that is not an input's counts as made by this component. */
void check_set_output(struct check *check, size_t output, const struct weir_schema *schema,
                      const struct weir_order *order);
/* Sets the error output, if active, to `schema` (all as text, for a source) with ErrorColumn and ErrorMessage. */
bool check_set_error_output(struct check *check, const struct weir_schema *schema);
/* Rows of every output come in an order that may vary from run to run. */
void check_order_varies(struct check *check);
/* Cautions that `what` ("unique", "duplicates: first") rests on row order, if that input's order varies. */
bool check_rests_on_row_order(struct check *check, size_t input, const char *what);

/* ---- Columns */

bool schema_copy(struct weir_arena *arena, struct weir_schema *copy, const struct weir_schema *schema);
/* For a schema that began empty or as a copy. The name is borrowed. */
bool schema_add(struct weir_arena *arena, struct weir_schema *schema, const char *name, struct weir_type type);
/* The same, but a name that is taken is a problem on `key`, with a rename there as its fix. */
bool check_add_column(struct check *check, const char *key, struct weir_schema *schema, const char *name,
                      struct weir_type type);
/* Adds the column whose name a text property gives. */
bool check_new_column(struct check *check, const char *key, struct weir_schema *schema, struct weir_type type);
/* Finds a column, or reports the nearest spelling. */
bool check_column(struct check *check, const char *key, const struct weir_schema *schema, const char *name,
                  size_t *column);

struct picks {
    size_t *columns;
    const char **names; /* as they are to be written */
    size_t count;
};

/* Reads a COLUMNS or PICKS property. An absent one gives none. */
bool check_picks(struct check *check, const char *key, const struct weir_schema *schema, struct picks *picks);
/* What a join adds when it is not told: every column of the other side but its keys. */
bool check_all_but_keys(struct check *check, const struct weir_schema *schema, const struct key_spec *keys,
                        struct picks *picks);
#define NO_COLUMN SIZE_MAX
/* Says that the output's column of this name is made from one of an input or of WEIR_OWN_TABLE, or from NO_COLUMN.
 * A column that has no link is the first input's of the same name. */
bool check_link(struct check *check, const char *name, size_t input, size_t column, bool is_copy);
bool check_link_picks(struct check *check, size_t input, const struct picks *picks);
/* Reads a COLUMN_TYPES property, in the file's order. */
bool check_column_types(struct check *check, const char *key, struct weir_schema *declared);
/* Under strict_columns, refuses a source whose `found` columns are not all declared. */
bool check_strict_columns(struct check *check, const struct weir_schema *found, const struct weir_schema *declared);
bool fail_undeclared_column(const char *name, struct weir_error *error);

/* ---- Keys and order */

/* Reads a KEYS property. An absent one gives none. */
bool check_keys(struct check *check, const char *key, const struct weir_schema *schema, struct weir_order *order);
/* Reads a KEY_PAIRS property into two specs that compare with each other. */
bool check_key_pairs(struct check *check, const char *key, const struct weir_schema *left_schema,
                     const struct weir_schema *right_schema, struct key_spec *left, struct key_spec *right);
/* Reads is_sorted and sort_key_position. The source must then verify the order with an order_guard. */
bool check_declared_order(struct check *check, const struct weir_schema *schema, struct weir_order *order,
                          struct key_spec *spec);
/* Reads a destination's `order`, for an order_guard. */
bool check_arrival_order(struct check *check, struct key_spec *spec);
/* Reports that an input lacks an order, with the fixes. `wanted` is NULL if any would do. Returns false. */
bool check_lacks_order(struct check *check, size_t input, const struct weir_order *wanted);
/* What is left of an order when column c moves to new_index[c]; SIZE_MAX drops or replaces it, ending the order. */
bool order_carry(struct weir_arena *arena, const struct weir_order *order, const size_t *new_index,
                 struct weir_order *carried);
/* For each of `columns` columns, the first of the keys that is on it, or NULL. */
const struct weir_key **order_keys_by_column(struct weir_arena *arena, const struct weir_order *order, size_t columns);
bool order_starts_with(const struct weir_order *order, const struct weir_order *prefix);
