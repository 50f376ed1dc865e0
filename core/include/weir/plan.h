/* The checked plan: the columns, order and blocking class of every path, and every problem found on the way.
 * A plan is read-only and owns all it points to, so it outlives edits to its project. A half-built flow still
 * has a plan, with as much filled in as could be worked out. Checking writes nothing. */
#pragma once

#include "weir/catalog.h"
#include "weir/environment.h"
#include "weir/project.h"
#include "weir/types.h"

#include <stdatomic.h>
#include <time.h>

#define WEIR_MAX_COMPONENTS 5000 /* in one flow, and tasks in one job */
#define WEIR_MAX_NESTING 24      /* of containers in a job, and of jobs that run each other */

struct weir_problem {
    unsigned line;
    const char *flow, *component, *property; /* NULL where they do not apply */
    const char *message;                     /* the cause and its fix, without the place */
    enum weir_error_kind kind;
    bool is_in_environment; /* then `line` is of the environment's file */
    bool is_in_job;         /* then `flow` is the job, and `component` the task */
};

struct weir_output {
    const char *name;
    const char *redirected_by; /* see weir_port */
    bool active;               /* false until it is redirected to */
    bool known;                /* the columns and order could be worked out */
    struct weir_schema schema;
    struct weir_order order;
    const char *ordered_by;  /* the component that made or verifies the order */
    const char *unstable_by; /* the component upstream whose rows come in an order that varies by run, or NULL */
    size_t reader_count;
};

struct weir_input {
    const char *property;              /* input, inputs, left, right, reference */
    const char *written;               /* as the file names it */
    const struct weir_component *from; /* NULL if that names nothing, or closes a loop */
    size_t output;
    struct weir_order lacks_order; /* the order it needs and does not have, over its own columns; often empty */
};

/* A box of a flow, or a task of a job. */
struct weir_component {
    const char *name; /* node->key; but container/key for a task whose key is taken elsewhere in its job */
    const struct weir_component *parent; /* the container that a task is in, or NULL */
    size_t index;
    const struct weir_component_type *type; /* NULL for an unknown type */
    const struct weir_node *node;
    enum weir_blocking blocking;
    struct weir_input *inputs; /* those that the file gives, in the order of the type's properties */
    size_t input_count;
    struct weir_output *outputs;
    size_t output_count;
    struct weir_schema other_side; /* see WEIR_FROM_OTHER_SIDE */
    const char *detail;            /* a few words for its box: a file's name, "left", "partial" */
    const char *caution;           /* legal, but worth pointing out; or NULL */
    size_t problem_count;
    const struct component_plan *internal; /* NULL for a task */
};

/* A flow or a job. A job's components are its tasks at every depth, each container before those that it holds. Their
 * inputs are `after` and `after_any`, and upstream_first is the order in which they would start one at a time. */
struct weir_flow {
    const char *name;
    bool is_job;
    const struct weir_node *node;
    struct weir_component *components; /* in file order */
    size_t component_count;
    size_t *upstream_first;                /* component indexes, each after all of its inputs */
    const struct weir_component **by_name; /* the components, sorted */
    size_t problem_count;
};

struct weir_plan {
    struct timespec now; /* what GETDATE gives: when the task began, or without a job when the run did */
    struct weir_run_facts facts;
    const char *path;
    const struct weir_environment *environment; /* or NULL */
    const struct weir_node *root, *written;     /* with the environment laid over it, and without */
    struct weir_parameter *parameters;
    size_t parameter_count;
    struct weir_flow *flows;
    size_t flow_count;
    /* Where flows were picked, or the project has no job, there is one that is named "" and runs the flows in order. */
    struct weir_flow *jobs;
    size_t job_count;
    struct weir_problem *problems;
    size_t problem_count;
};

/* Remembers the columns of sources' files from one check to the next, until a file or the way it is read changes.
 * It also keeps what was slow to find in them, which proposals use too.
 * Threads may share one, and no plan points into it. NULL when out of memory. */
struct weir_schema_cache *weir_schema_cache_create(struct weir_host *host);
void weir_schema_cache_free(struct weir_schema_cache *cache);

struct weir_check_options {
    const struct weir_parameter *overrides; /* --set */
    size_t override_count;
    const struct weir_environment *environment; /* --env, or NULL; borrowed, by plans and runs too */
    const char *const *flows;                   /* check only these; none means all */
    size_t flow_count;
    const char *job;      /* or only this job, and what it runs; a run with neither takes the first job */
    bool contact_servers; /* otherwise a source on a server goes by its declared columns */
    /* These may be NULL, and a run ignores them. */
    struct weir_schema_cache *schemas;
    const char *assumed_source; /* of the one flow that is checked: it is not read, and has these columns */
    struct weir_schema assumed_columns;
    const atomic_bool *cancel; /* while it is true, a source that is slow to read gives up, with a problem */
};

/* NULL only when out of memory. `options` may be NULL. */
struct weir_plan *weir_plan_check(const struct weir_project *project, const struct weir_check_options *options);
void weir_plan_free(struct weir_plan *plan);

/* A parameter's value as the file has it, given its entry: `day: VALUE` or `day: {type: date, value: VALUE}`. */
const char *weir_parameter_written(const struct weir_node *entry);
/* A parameter's value as it may be shown: one from the environment stays ${env:NAME}. */
const char *weir_plan_shown_value(const struct weir_plan *plan, const struct weir_parameter *parameter);
const struct weir_flow *weir_plan_flow(const struct weir_plan *plan, const char *name);
const struct weir_flow *weir_plan_job(const struct weir_plan *plan, const char *name);
const struct weir_component *weir_flow_component(const struct weir_flow *flow, const char *name);
/* For each component of the flow, whether it is this one or feeds it. NULL when out of memory. */
const bool *weir_flow_upstream(const struct weir_flow *flow, const struct weir_component *component,
                               struct weir_arena *arena);
/* The output that feeds an input, or NULL. */
const struct weir_output *weir_input_source(const struct weir_input *input);
/* A path as the file writes it, made ready to open: with ${parameters} filled in, and from the project's folder. */
const char *weir_plan_resolve_path(const struct weir_plan *plan, const char *written, struct weir_arena *arena,
                                   struct weir_error *error);
/* Cuts a last word nocase or nopad off a written key, or if it is `directed` also desc or asc, and sets it in `key`.
 * False if it ends in none. */
bool weir_key_take_option(char *text, bool directed, struct weir_key *key);
/* Whether a path is the project's own file, or one that its flows or connections read or write. */
bool weir_plan_uses_file(struct weir_plan *plan, const char *path);
/* Appends "file:line: component: message". */
void weir_problem_describe(struct weir_text *text, const struct weir_plan *plan, const struct weir_problem *problem);
