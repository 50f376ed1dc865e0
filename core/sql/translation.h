/* The SQL builder, with which each component's to_sql hook translates it.
 *
 * Each output of a component becomes a relation: a named SELECT over earlier ones. A statement is one of them, with
 * those that it needs in a WITH clause. Two things make its rows the same as the engine's.
 *
 * Order terms. SQL keeps no order, so a relation carries hidden columns that sort its rows as the engine would have
 * them: a source's row number, with a Sort's keys put in front, and so on. No two rows tie in all the terms, so a
 * later join or "first" can rest on them.
 *
 * Guards. A database leaves out work whose result it does not need, and where the engine would report an error it may
 * give NULL or a float. A guard is a condition that a row would be an error in the engine, or one on which the two
 * might differ. A component's guards become its checks: statements of their own, which fail if any row meets one.
 *
 * Translating never stops halfway. Text is "" when memory runs out, and the first refusal is kept; both are looked at
 * once the component is done. */
#pragma once

#include "data/expr/expression.h"
#include "plan/component.h"
#include "sql/dialect.h"

/* Hidden columns begin with this. */
#define HIDDEN_PREFIX "weir#"

enum { TICKS_PER_MICROSECOND = 10 };

struct sql_list {
    const char **items;
    size_t count;
};

/* Of a term that is a table's own key for its rows. It is only sorted by, as it is. */
#define ROW_KEY_TYPE TYPE_OF(WEIR_KIND_COUNT)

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
    bool is_searched; /* by a join */

    const struct relation **uses;
    size_t use_count;
    size_t weight; /* how many relations it comes to, written out in full */
    size_t number;
};

/* One component's translation. */
struct sql_part {
    bool is_pushed;
    const char *connection; /* NULL on Spark */
    const struct sql_dialect *dialect;
    const char *reason;  /* why it is not pushed, or NULL */
    bool follows_engine; /* that is only because an input is not */
    const struct relation **outputs;
    const char *set_up; /* a statement that must come before the others, or NULL */
    struct sql_list checks;

    /* A destination's. */
    const struct database_write *write;
    const char *table;       /* as SQL names it */
    struct sql_list targets; /* its columns there */
    const size_t *columns;   /* of the input, one for each target; NULL if they are the same */
    const char *folder;      /* for its rows from Spark */
    bool is_new_table;       /* it is known not to be there yet */
};

struct translation {
    /* Given. */
    struct weir_arena *arena;
    const struct weir_plan *plan;
    const struct weir_flow *flow;
    struct sessions *sessions; /* to ask the databases for their columns; may be NULL */
    bool has_fixed_dialect;    /* otherwise each connection has its own */
    const struct sql_dialect *dialect;
    const char *only_connection; /* or NULL for any */
    bool is_early;               /* an earlier flow may yet write the files that it reads */
    const char **vetoes;         /* NULL, or for each component any reason to keep it in the engine */

    struct sql_part *parts;
    const char **relation_names;
    size_t relation_count, hidden_count;

    /* For the current component. */
    const struct weir_component *component;
    struct settings settings;
    struct sql_part *part;
    struct sql_list guards;
};

/* ---- text.c */

/* Keeps the component in the engine. Gives "". */
const char *sql_refuse(struct translation *translation, const char *format, ...) WEIR_PRINTF(2, 3);
const char *sql_format(struct translation *translation, const char *format, ...) WEIR_PRINTF(2, 3);
/* Puts values[n] for each $n in the form. */
const char *sql_fill(struct translation *translation, const char *form, const char *const *values);
#define SQL_FILL(translation, form, ...) sql_fill(translation, form, (const char *const[]){NULL, __VA_ARGS__})
void sql_list_add(struct translation *translation, struct sql_list *list, const char *item);
const char *sql_joined(struct translation *translation, const struct sql_list *list, const char *separator);

const char *sql_identifier(struct translation *translation, const char *name);
/* A column's name within relations. */
const char *sql_column(struct translation *translation, const struct weir_schema *schema, size_t column);
/* The path that another program knows a file by. */
const char *sql_absolute_path(struct translation *translation, const char *path);
const char *sql_string(struct translation *translation, struct span text);
const char *sql_text(struct translation *translation, const char *text);
const char *sql_type(struct translation *translation, struct weir_type type);
const char *sql_cast(struct translation *translation, const char *value, struct weir_type type);
const char *sql_literal(struct translation *translation, struct weir_type type, const struct value *value);
const char *sql_null(struct translation *translation, struct weir_type type);
/* The value, made to compare by code point if it is text. */
const char *sql_collated(struct translation *translation, const char *value, struct weir_type type);
/* What such a value is compared with. */
const char *sql_other_side(struct translation *translation, const char *value, struct weir_type type);
const char *sql_uncollated(struct translation *translation, const char *value, struct weir_type type);
/* Not every dialect takes a condition for a bool, or a bool for a condition. */
const char *sql_truth(struct translation *translation, const char *condition);
const char *sql_is_true(struct translation *translation, const char *value);
const char *sql_bool(struct translation *translation, bool value);
/* Refuses SQL whose CASEs nest deeper than the dialect takes. */
void sql_check_depth(struct translation *translation, const char *sql);

/* ---- relation.c and ordering.c */

/* The relation that feeds an input, or NULL if it comes from the engine. */
const struct relation *input_relation(const struct translation *translation, const struct weir_input *input);

/* A relation while it is made. Start one as {.translation = translation}. */
struct sql_query {
    struct translation *translation;
    struct relation relation;
    struct sql_list columns;
};

/* Gives the relation's name, and notes that the query needs it. */
const char *query_use(struct sql_query *query, const struct relation *relation);
void query_add(struct sql_query *query, const char *value, const char *name);
/* Adds a hidden column, and gives its name. */
const char *query_add_hidden(struct sql_query *query, const char *value);
void query_add_term(struct sql_query *query, const char *value, struct weir_type type, bool descending);
/* `prefix` is the relation's alias and a point, or "". */
void query_pass_columns(struct sql_query *query, const struct relation *from, const char *prefix);
void query_pass_terms(struct sql_query *query, const struct relation *from, const char *prefix);
/* SELECT and the columns so far, then `rest`. */
const char *query_select(const struct sql_query *query, const char *rest);
/* FROM and its name. */
const char *query_from(struct sql_query *query, const struct relation *from);
/* The columns and `from`, or if that is NULL, the SELECT that query->relation has. It is named after the component
 * and `role`. */
const struct relation *query_finish(struct sql_query *query, const char *role, const struct weir_schema *schema,
                                    const char *from);
/* The same for one of the component's outputs. */
const struct relation *query_finish_output(struct sql_query *query, size_t output, const char *from);

/* The rows with these keys in front of their terms. */
const struct relation *sql_sorted(struct translation *translation, const struct relation *input,
                                  const struct weir_order *order, const char *role);
/* Adds an input's columns under the names and types of the component's first output. */
void sql_align_columns(struct translation *translation, struct sql_query *query, const struct relation *input);
/* The rows of all the current component's inputs, one input after another, as the columns of its output. */
const struct relation *sql_stack_inputs(struct translation *translation, const char *role);
/* The terms as the inside of an ORDER BY; "" if there are none. */
const char *sql_order(struct translation *translation, const struct order_term *terms, size_t count);
/* The WITH clause that `relation` needs, or "". */
const char *sql_with_clause(struct translation *translation, const struct relation *relation);
/* A whole statement: that clause, and then `body`. */
const char *sql_statement(struct translation *translation, const struct relation *relation, const char *body);

/* ---- guards.c */

/* Adds to the next check: on the rows where `reached` (NULL for all) is true, `condition` must not be. */
void guard_against(struct translation *translation, const char *reached, const char *condition, const char *format, ...)
    WEIR_PRINTF(4, 5);
/* The same for a value on which the database raises an error by itself. */
void guard_value(struct translation *translation, const char *reached, const char *value);
/* Makes the guards so far into checks over a relation. */
void guards_to_checks(struct translation *translation, const struct relation *over);
/* Checks that the rows, taken in the order of their terms, are in the claimed order. */
void guard_claimed_order(struct translation *translation, const struct relation *rows, const struct weir_order *claim);
/* What a check's error says, if it is one of these; otherwise all of it. */
struct span guard_message(const char *error);

/* ---- conversions.c. These may add guards, for the rows where `reached` is true. */

const char *sql_convert(struct translation *translation, const char *reached, struct sql_value value,
                        struct weir_type to);
/* An exact number as `to`, which has its scale, with a guard against overflow. */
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
/* Guards that text is ASCII, which is all that a database can be trusted to fold. */
void guard_ascii(struct translation *translation, const char *reached, const char *text, const char *label);
/* For a value that is ordered, or whose characters are counted. */
void guard_characters(struct translation *translation, const char *reached, struct sql_value value);
/* For a column where SQL keeps any one of equal values, and so might give 0 for -0. */
void guard_minus_zero(struct translation *translation, const struct weir_schema *schema, size_t column);
/* For a column whose min or max is taken. */
void guard_extreme(struct translation *translation, const struct weir_schema *schema, size_t column);

/* ---- expressions.c and calendar.c */

const char *sql_expression(struct translation *translation, const char *reached, const struct weir_schema *schema,
                           const struct expr *expr);
/* The same for a bool, where SQL wants a condition. */
const char *sql_condition(struct translation *translation, const char *reached, const struct weir_schema *schema,
                          const struct expr *expr);
/* Without what is finer than `ticks`. */
const char *sql_cut_seconds(struct translation *translation, struct sql_value datetime, int64_t ticks);
/* DATEPART, DATEADD or DATEDIFF, given its arguments. */
const char *sql_date_function(struct translation *translation, const char *reached, const struct expr *expr,
                              const char *const *arguments, const char *label);

/* ---- For the dialects' hooks */

/* In parentheses if it is negative. */
const char *sql_numeral(struct translation *translation, const char *written);
/* TRUE, FALSE, X'00', or else a CAST of the written value. */
const char *sql_standard_constant(struct translation *translation, struct weir_type type, const struct value *value,
                                  const char *written);
const char *sql_cast_decimal_to_text(struct translation *translation, struct sql_value value);
/* A CAST, guarded by `mismatch`: a condition that the text $1 is not, as a whole, the regular expression $2. */
const char *sql_cast_plain_text(struct translation *translation, const char *reached, struct sql_value text,
                                struct weir_type to, const char *mismatch);
void guard_spelling(struct translation *translation, const char *reached, const char *is_misspelt, const char *label,
                    struct weir_type type);
void guard_stored(struct translation *translation, const char *is_odd, const struct weir_field *field);
/* These two are for scaled decimals. */
const char *sql_power_of_ten(struct translation *translation, unsigned zeros);
const char *sql_scaled_up(struct translation *translation, const char *digits, unsigned places);

/* Whether its sources are CSV files, as on Spark, and not tables. */
static inline bool reads_files(const struct translation *translation)
{
    return translation->has_fixed_dialect && !translation->dialect->tables;
}

/* Whether the engine can run what SQL refuses. It cannot in a script, or on Spark. */
static inline bool has_engine(const struct translation *translation)
{
    return !translation->has_fixed_dialect;
}

static inline const struct relation *sql_input(const struct translation *translation, size_t input)
{
    return input_relation(translation, &translation->component->inputs[input]);
}

static inline const struct weir_schema *sql_output_schema(const struct translation *translation, size_t output)
{
    return &translation->component->outputs[output].schema;
}
