/* What is known of a path's rows before a run: their columns and their order. */
#pragma once

#include "weir/text.h"

#include <time.h>

/* A new kind goes last. */
enum weir_kind {
    WEIR_TEXT,
    WEIR_INT,
    WEIR_DECIMAL,
    WEIR_FLOAT,
    WEIR_BOOL,
    WEIR_DATE,
    WEIR_TIME,
    WEIR_TIMESTAMP,
    WEIR_BYTES,
    WEIR_TIMESTAMPTZ,
    WEIR_KIND_COUNT
};

#define WEIR_MAX_PRECISION 38

struct weir_type {
    enum weir_kind kind;
    uint8_t precision, scale;         /* decimals only; otherwise 0 */
    uint8_t decimal_mark, date_order; /* text only: how its source writes numbers and dates, which equality ignores */
};

bool weir_type_parse(const char *text, struct weir_type *type, struct weir_error *error);
struct weir_label weir_type_label(struct weir_type type);
bool weir_types_equal(struct weir_type left, struct weir_type right);
bool weir_type_is_number(struct weir_type type);
/* A few words or an example, for a list of types. */
const char *weir_type_summary(struct weir_type type);

struct weir_field {
    const char *name;
    struct weir_type type;
};

struct weir_schema {
    struct weir_field *fields;
    size_t count;
    struct weir_name_index *index; /* may be NULL */
};

/* The first column whose name matches by weir_names_match, or -1. */
int weir_schema_find(const struct weir_schema *schema, const char *name);
/* Makes weir_schema_find take constant time. Call it again after adding columns; those before must keep their names.
 * False when out of memory. */
bool weir_schema_index(struct weir_arena *arena, struct weir_schema *schema);
/* The same names, spelt alike, with the same types in the same order. */
bool weir_schemas_equal(const struct weir_schema *left, const struct weir_schema *right);

struct weir_key {
    size_t column;
    bool descending, nocase, nopad;
};

/* No keys means that the order is unknown. */
struct weir_order {
    struct weir_key *keys;
    size_t count;
};

/* Appends "a, b desc, c nocase", as a Sort's keys are written. */
void weir_order_describe(struct weir_text *text, const struct weir_order *order, const struct weir_schema *schema);

/* A parameter's name and value. One that declares no type is text, or a number where it holds one and meets one. */
struct weir_parameter {
    const char *name, *value;
    bool is_typed; /* then `value` is of this type, and in its written form: */
    struct weir_type type;
    bool is_null;        /* `value` is then "" */
    bool is_kept;        /* from one run to the next */
    bool is_derived;     /* from others, by an expression or ${name} */
    bool is_secret;      /* it comes from the environment, or from one that does */
    bool is_pending;     /* a task has yet to set it, so `value` only stands in */
    const char *pattern; /* the value as it goes into a file pattern, or NULL if that is the same */
    const char *failure; /* why a derived one has no value just now, or NULL; to use it is then an error */
};

/* What System variables tell of a run. NULL is empty text. */
struct weir_run_facts {
    struct timespec started, now; /* the run's start and the task's; zero is the clock's time */
    const char *job, *task;
    const char *failed_task, *failure; /* what the task is reacting to */
};
