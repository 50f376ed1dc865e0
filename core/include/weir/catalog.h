/* What a project file may say. These tables drive checking, forms, the JSON Schema and the reference. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Each has a row in core/plan/property_kinds.c. Their order means nothing. */
enum weir_property_kind {
    WEIR_PROPERTY_TEXT,
    WEIR_PROPERTY_BOOL,
    WEIR_PROPERTY_INT,    /* from `min` to `max` */
    WEIR_PROPERTY_NUMBER, /* may have a fraction; from `min` to `max` */
    WEIR_PROPERTY_SIZE,
    WEIR_PROPERTY_CHOICE,     /* one of `choices`, in any case */
    WEIR_PROPERTY_READ_PATH,  /* takes ${parameters}; relative to the project file */
    WEIR_PROPERTY_WRITE_PATH, /* likewise; refused if the flow also reads it */
    WEIR_PROPERTY_SECRET,
    WEIR_PROPERTY_INPUT,      /* component or component.output */
    WEIR_PROPERTY_CONNECTION, /* a connection's name; `choices`, if given, lists the types allowed */
    WEIR_PROPERTY_TABLE,      /* a table on the component's connection */
    WEIR_PROPERTY_SQL,
    WEIR_PROPERTY_SCRIPT,
    WEIR_PROPERTY_COLUMN,
    WEIR_PROPERTY_TEXTS,
    WEIR_PROPERTY_INPUTS,
    WEIR_PROPERTY_COLUMNS,
    WEIR_PROPERTY_KEYS,
    WEIR_PROPERTY_PICKS,
    WEIR_PROPERTY_KEY_PAIRS, /* {first input's column: other side's column nocase nopad} */
    WEIR_PROPERTY_COLUMN_TYPES,
    WEIR_PROPERTY_KEY_POSITIONS,
    WEIR_PROPERTY_EXPRESSIONS,
    WEIR_PROPERTY_AGGREGATES,
    WEIR_PROPERTY_TEXT_MAP,
    WEIR_PROPERTY_SQL_STEPS,
    WEIR_PROPERTY_FLOW,
    WEIR_PROPERTY_JOB,
    WEIR_PROPERTY_DURATION,
    WEIR_PROPERTY_CONDITION,    /* an expression that is true or false */
    WEIR_PROPERTY_TEMPLATE,     /* text that takes ${parameters} */
    WEIR_PROPERTY_TEMPLATES,    /* a list of those */
    WEIR_PROPERTY_VARIABLE,     /* this and the next three name variables that are set */
    WEIR_PROPERTY_VARIABLES,    /* a list */
    WEIR_PROPERTY_VARIABLE_MAP, /* {variable: column or word} */
    WEIR_PROPERTY_ASSIGNMENTS,  /* {variable: expression} */
    WEIR_PROPERTY_KIND_COUNT
};

/* In a list, one value alone stands for a list of one. WEIR_SHAPE_MIXED is a list, a map, or a list of both. */
enum weir_property_shape { WEIR_SHAPE_SCALAR, WEIR_SHAPE_LIST, WEIR_SHAPE_MIXED, WEIR_SHAPE_MAP };

/* What the value, a list's items or a map's keys stand for. */
enum weir_referent {
    WEIR_NAMES_NOTHING,
    WEIR_NAMES_FILE,
    WEIR_NAMES_INPUT,
    WEIR_NAMES_CONNECTION,
    WEIR_NAMES_TABLE,
    WEIR_NAMES_COLUMN,
    WEIR_NAMES_FLOW,
    WEIR_NAMES_JOB,
    WEIR_NAMES_VARIABLE,
    WEIR_NAMES_NEW /* the user makes the names up */
};

/* What the values are written in, and so how they mention a parameter: ${name}, @[name], :name or vars.name. */
enum weir_language { WEIR_PLAIN_TEXT, WEIR_EXPRESSION_TEXT, WEIR_SQL_TEXT, WEIR_LUA_TEXT };

struct weir_property_form {
    enum weir_property_shape shape;
    enum weir_referent names;
    enum weir_language language;
    bool has_range;          /* the property's `min` and `max` apply */
    const char *wording;     /* Markdown for the reference; NULL lists the choices */
    const char *example;     /* of a map, for messages */
    const char *json_schema; /* NULL if the shape says it all */
};

const struct weir_property_form *weir_property_form(enum weir_property_kind kind);

/* Whose columns a property names, and so which list a picker offers. */
enum weir_columns_from {
    WEIR_FROM_INPUT,     /* the first input */
    WEIR_FROM_OTHER_SIDE /* a join's right side, a reference, or what a source reads: weir_component.other_side */
};

struct weir_property {
    const char *key;
    enum weir_property_kind kind;
    bool required;
    bool is_main;         /* though optional, it is what the user came for, so the designer asks for it */
    bool advanced;        /* forms list it after the everyday ones */
    bool names_outputs;   /* each key of this map is an output, ahead of the fixed ones */
    bool describes_table; /* it says how one file is written, and would misread another */
    enum weir_columns_from columns_from;
    const char *default_value;  /* the default, as it would be written */
    const char *const *choices; /* NULL-terminated; for text, only suggestions */
    int64_t min, max;           /* max = 0 is no upper limit */
    const char *help;           /* one phrase, with no full stop */
};

enum weir_group { WEIR_SOURCE, WEIR_TRANSFORMATION, WEIR_DESTINATION, WEIR_TASK };
enum weir_blocking { WEIR_STREAMING, WEIR_SEMI_BLOCKING, WEIR_BLOCKING };

struct weir_port {
    const char *name;
    const char *redirected_by; /* rows come only when this property is `redirect`, and then it must be wired */
};

struct weir_component_type {
    const char *name;           /* merge_join */
    const char *title;          /* Merge Join */
    const char *summary;        /* Joins two ordered inputs on equal keys */
    const char *synonyms;       /* for search; each may bring a setting: "join, left join (join: left)"; or NULL */
    const char *manual;         /* Markdown for the reference page, with an example */
    const char *order_rule;     /* what it does to order, in one sentence */
    const char *file_extension; /* csv: of a file that it writes; or NULL */
    enum weir_group group;
    enum weir_blocking blocking;
    bool runs_script;                              /* which only a run does unasked; see weir_run_options */
    bool is_container;                             /* a task that holds others, under `tasks` */
    const struct weir_property *const *properties; /* NULL-terminated; the inputs are numbered in this order */
    const struct weir_port *outputs;               /* ended by a NULL name; NULL for none; the first is the main one */
};

struct weir_connection_type {
    const char *name, *title, *summary, *manual;
    const struct weir_property *const *properties;
};

/* Sources, then transformations, then destinations; NULL past the end. */
const struct weir_component_type *weir_component_type_at(size_t index);
const struct weir_component_type *weir_component_type_find(const char *name);
const struct weir_component_type *weir_task_type_at(size_t index);
const struct weir_component_type *weir_task_type_find(const char *name);
const struct weir_connection_type *weir_connection_type_at(size_t index);
const struct weir_connection_type *weir_connection_type_find(const char *name);

/* What every component accepts beside `type` and its own properties, and what a flow accepts beside `components`. */
extern const struct weir_property *const weir_common_properties[];
extern const struct weir_property *const weir_flow_properties[];
/* The same for every task, and for a job beside `tasks`. */
extern const struct weir_property *const weir_task_properties[];
extern const struct weir_property *const weir_job_properties[];

/* A task's outputs, which `after` names: task, task.failed and task.done. */
enum weir_task_output { WEIR_ON_SUCCESS, WEIR_ON_FAILURE, WEIR_ON_COMPLETION };
extern const struct weir_port weir_task_outputs[];

static inline bool weir_property_names(const struct weir_property *property, enum weir_referent referent)
{
    return weir_property_form(property->kind)->names == referent;
}

const struct weir_property *weir_property_find(const struct weir_property *const *properties, const char *key);
/* The first of that kind, or NULL. */
const struct weir_property *weir_property_of_kind(const struct weir_property *const *properties,
                                                  enum weir_property_kind kind);
const char *weir_blocking_name(enum weir_blocking blocking);
