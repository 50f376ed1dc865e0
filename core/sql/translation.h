/* The compiler from a checked flow to SQL.
 *
 * Each output of a component becomes a relation: a named SELECT over earlier ones. A statement is one of them, with
 * those that it needs in a WITH clause. Two things make the rows the engine's own:
 *
 *   Order   SQL keeps none, so a relation carries hidden columns, its terms, which sort its rows as the engine would
 *           have them: a source's row number, with a Sort's keys put in front, and so on. No two rows tie in all
 *           the terms, so a later join or "first" can rest on them.
 *   Checks  A database leaves out work whose result it does not need, and where the engine would report an error it
 *           may give NULL or a float. So each component has checks: statements of their own that fail if any row would
 *           be an error in the engine, or is one on which the two might differ. Once they pass, the relations hold.
 *
 * Translating never stops halfway. Text is "" when memory runs out, and the first refusal is kept; both are looked at
 * once the component is done. */
#pragma once

#include "data/expr/expression.h"
#include "plan/component.h"
#include "weir/sql.h"

/* Hidden columns begin with this. */
#define HIDDEN_PREFIX "weir#"

struct sql_list {
    const char **items;
    size_t count;
};

struct order_term {
    const char *name; /* quoted */
    struct weir_type type;
    bool descending;
};

struct relation {
    const char *name;   /* quoted */
    const char *select; /* NULL for one that is only named: a table */
    const struct weir_schema *schema;
    struct order_term *terms;
    size_t term_count;
    bool is_materialized; /* SQLite can then index it for a join */

    const struct relation **uses;
    size_t use_count;
    size_t weight; /* how many relations it comes to, written out in full */
    size_t number;
};

/* What came of one component. */
struct sql_part {
    bool is_pushed;
    const char *connection; /* NULL on Spark */
    enum weir_sql_dialect dialect;
    const char *reason;  /* why it is not pushed, or NULL */
    bool follows_engine; /* that is only because an input is not */
    const struct relation **outputs;
    const char *set_up; /* a statement that must come before the others, or NULL */
    struct sql_list checks;
    const char *table;       /* a destination's, as SQL names it */
    struct sql_list targets; /* and its columns there */
    bool is_new_table;       /* it is known not to be there yet */
};

struct translation {
    /* Given. */
    struct weir_arena *arena;
    const struct weir_plan *plan;
    const struct weir_flow *flow;
    struct sessions *sessions; /* to ask the databases for their columns; may be NULL */
    bool has_fixed_dialect;    /* otherwise each connection has its own */
    enum weir_sql_dialect dialect;
    const char *only_connection; /* or NULL for any */
    bool is_early;               /* an earlier flow may yet write the files that it reads */
    const char **vetoes; /* for each component, a reason to keep it in the engine, or NULL; may itself be NULL */

    struct sql_part *parts;
    const char **relation_names;
    size_t relation_count, hidden_count;

    /* For the component at hand. */
    const struct weir_component *component;
    struct settings settings;
    struct sql_part *part;
    struct sql_list probes;
};

/* ---- placement.c */

/* Fills in the parts. False when out of memory. */
bool translate_flow(struct translation *translation);
/* Makes it the component at hand. */
void translation_focus(struct translation *translation, const struct weir_component *component);
/* Whether the rows of a pushed output are needed by a component in the engine. */
bool output_leaves_sql(const struct translation *translation, const struct weir_component *component, size_t output);
/* The relation that feeds an input, or NULL if it comes from the engine. */
const struct relation *input_relation(const struct translation *translation, const struct weir_input *input);
/* False if it is not a database that weir has a dialect for. */
bool connection_dialect(const struct weir_plan *plan, const char *connection, enum weir_sql_dialect *dialect);

/* ---- spelling.c */

/* Keeps the component in the engine. Gives "". */
const char *sql_refuse(struct translation *translation, const char *format, ...) WEIR_PRINTF(2, 3);
const char *sql_format(struct translation *translation, const char *format, ...) WEIR_PRINTF(2, 3);
/* Puts values[n] for each $n in the form. */
const char *sql_fill(struct translation *translation, const char *form, const char *const *values);
#define SQL_FILL(translation, form, ...) sql_fill(translation, form, (const char *const[]){NULL, __VA_ARGS__})
/* The one of three that is in the dialect at hand. */
const char *sql_pick(const struct translation *translation, const char *sqlite, const char *postgres,
                     const char *spark);
void sql_list_add(struct translation *translation, struct sql_list *list, const char *item);
const char *sql_joined(struct translation *translation, const struct sql_list *list, const char *separator);
/* Moves the text to the arena. */
const char *sql_keep(struct translation *translation, struct weir_text *text);

const char *sql_identifier(struct translation *translation, const char *name);
/* A column's name within relations. */
const char *sql_column(struct translation *translation, const struct weir_schema *schema, size_t column);
const char *sql_string(struct translation *translation, struct span text);
const char *sql_text(struct translation *translation, const char *text);
const char *sql_type(struct translation *translation, struct weir_type type);
const char *sql_cast(struct translation *translation, const char *value, struct weir_type type);
const char *sql_literal(struct translation *translation, struct weir_type type, const struct value *value);
const char *sql_null(struct translation *translation, struct weir_type type);
/* The value, made to compare by code point if it is text. */
const char *sql_collated(struct translation *translation, const char *value, struct weir_type type);

/* ---- relation.c */

/* A relation while it is made. Start one with all zero. */
struct query {
    struct relation relation;
    struct sql_list columns;
};

/* Gives the relation's name, and notes that the query needs it. */
const char *query_use(struct translation *translation, struct query *query, const struct relation *relation);
void query_add(struct translation *translation, struct query *query, const char *value, const char *name);
/* Adds a hidden column, and gives its name. */
const char *query_add_hidden(struct translation *translation, struct query *query, const char *value);
void query_add_term(struct translation *translation, struct query *query, const char *value, struct weir_type type,
                    bool descending);
/* `prefix` is the relation's alias and a point, or "". */
void query_pass_columns(struct translation *translation, struct query *query, const struct relation *from,
                        const char *prefix);
void query_pass_terms(struct translation *translation, struct query *query, const struct relation *from,
                      const char *prefix);
/* SELECT and the columns so far, then `rest`. */
const char *query_select(struct translation *translation, const struct query *query, const char *rest);
/* Names the relation after the component and `role`. */
const struct relation *query_finish(struct translation *translation, struct query *query, const char *role,
                                    const struct weir_schema *schema, const char *select);
/* The same for one of the component's outputs. */
const struct relation *query_finish_output(struct translation *translation, struct query *query, size_t output,
                                           const char *select);

/* The terms as the inside of an ORDER BY; "" if there are none. */
const char *sql_order(struct translation *translation, const struct order_term *terms, size_t count);
/* A whole statement: the WITH clause that `relation` needs, and then `body`. */
const char *sql_statement(struct translation *translation, const struct relation *relation, const char *body);

/* ---- checks.c */

/* Adds to the next check: on the rows where `reached` (NULL for all) is true, `doubt` must not be. */
void probe_doubt(struct translation *translation, const char *reached, const char *doubt, const char *message);
/* The same for a value on which the database raises an error by itself. */
void probe_value(struct translation *translation, const char *reached, const char *value);
/* Makes the probes so far into checks over a relation. */
void check_probes(struct translation *translation, const struct relation *over);
/* Checks that the rows, taken in the order of their terms, are in the claimed order. */
void check_claim(struct translation *translation, const struct relation *rows, const struct weir_order *claim);
/* What a check's error says, if it is one of these; otherwise all of it. */
struct span check_message(const char *error);

/* ---- conversions.c. These may add probes, for the rows where `reached` is true. */

/* A value, with its type and the text for messages about it. */
struct sql_value {
    const char *sql;
    struct weir_type type;
    const char *label;
};

const char *sql_convert(struct translation *translation, const char *reached, struct sql_value value,
                        struct weir_type to);
/* Makes an exact number a decimal of `to`, which has its scale, or checks that it is within an int. */
const char *sql_fitted(struct translation *translation, const char *reached, struct sql_value value,
                       struct weir_type to);
/* dividend / divisor, both exact, rounded half away from zero. */
const char *sql_quotient(struct translation *translation, const char *reached, struct sql_value dividend,
                         struct sql_value divisor, struct weir_type to);
const char *sql_column_as(struct translation *translation, const struct weir_schema *schema, size_t column,
                          struct weir_type as);
/* A column as a key that compares by weir's rule, once it is collated. */
const char *sql_key(struct translation *translation, const struct weir_schema *schema, const struct weir_key *key,
                    struct weir_type as);
/* A value as the engine reads it back, or as a table stores it. */
const char *sql_exported(struct translation *translation, const char *value, struct weir_type type, bool is_stored);
/* Probes that text is ASCII, which is all that a database can be trusted to fold. */
void probe_ascii(struct translation *translation, const char *reached, const char *text, const char *label);
/* Probes a column of which SQL will keep any one of equal values. */
void probe_minus_zero(struct translation *translation, const struct weir_schema *schema, size_t column);

/* ---- expressions.c and calendar.c */

const char *sql_expression(struct translation *translation, const char *reached, const struct weir_schema *schema,
                           const struct expr *expr);
/* Without what is finer than `ticks`. */
const char *sql_cut_seconds(struct translation *translation, struct sql_value datetime, int64_t ticks);
/* DATEPART, DATEADD or DATEDIFF, given its arguments. */
const char *sql_date_function(struct translation *translation, const char *reached, const struct expr *expr,
                              const char *const *arguments, const char *label);

/* ---- tables.c */

struct database_column;
struct database_read;

/* The database behind the component at hand, if it may be asked. */
struct database *database_at_hand(struct translation *translation);
/* For a table that could not be looked up. */
const char *table_as_written(struct translation *translation, const char *table);
/* In PostgreSQL: whether it is text or varchar. */
bool is_plain_text(const struct database_column *column);
/* The rows of a table or query, with the checks that they fit their types. */
const struct relation *read_database(struct translation *translation, const struct database_read *read,
                                     const char *role);
/* The user's SQL, with the value of each :parameter written in. */
const char *sql_with_parameters(struct translation *translation, const char *sql);

/* ---- varying.c */

/* `database` may be NULL. */
void refuse_varying_source(struct translation *translation, struct database *database,
                           const struct database_read *read);

/* ---- loads.c */

/* A statement that gives an output's rows, in the engine's order. */
const char *sql_output_rows(struct translation *translation, const struct weir_component *component, size_t output);

/* How the destination at hand is loaded. */
struct table_load {
    const char *staging; /* sets its rows aside before anything is written; NULL if that is not needed */
    const char *insert;
};

struct table_load sql_table_load(struct translation *translation);
/* Whether it may write to the connection that it names. */
bool component_may_write(const struct weir_component *component);

/* ---- spark.c */

/* A statement, and what to tell the user while it runs. */
struct spark_step {
    const char *doing, *sql;
};

/* Translates for Spark. Fails, naming each component that it cannot take. */
bool spark_translate(struct translation *translation, struct weir_error *error);
/* The statements for a translated flow. Each destination's rows go to the folder with its index in `folders`, as CSV
 * files with no header. */
struct spark_step *spark_steps(struct translation *translation, const char *const *folders, size_t *count);
/* Whether it is a destination for rows from Spark. */
bool spark_feeds(const struct translation *translation, const struct weir_component *component);
/* The path that Spark knows a file by. */
const char *spark_path(struct translation *translation, const char *path);

/* ---- spark_tails.c */

struct text_table;

/* May use up the table. */
bool spark_judge_tail(const struct text_table *table, bool keeps_footer, struct weir_error *error);

/* ---- The translators of components, which placement.c lists */

typedef void translator(struct translation *translation);

translator translate_db_source, translate_csv_source, translate_db_destination, translate_select, translate_computed,
    translate_split, translate_sort, translate_union, translate_merge, translate_merge_join, translate_lookup,
    translate_aggregate;

/* The rows with these keys in front of their terms. */
const struct relation *sorted_relation(struct translation *translation, const struct relation *input,
                                       const struct weir_order *order, const char *role);

/* Whether what SQL does not take is left to the engine, as in a run. A script and Spark have no such way out. */
static inline bool has_engine(const struct translation *translation)
{
    return !translation->has_fixed_dialect;
}

static inline const struct relation *input_at(const struct translation *translation, size_t input)
{
    return input_relation(translation, &translation->component->inputs[input]);
}

static inline const struct weir_schema *output_schema(const struct translation *translation, size_t output)
{
    return &translation->component->outputs[output].schema;
}
