/* The checker's own state. It works from the outside in: the project, each flow's wiring, then each component,
 * upstream first. Running out of memory is sticky, in the arena, and is tested once at the end. */
#pragma once

#include "base/name_table.h"
#include "plan/component.h"
#include "plan/connection.h"
#include "plan/job_plan.h"
#include "plan/request.h"

struct kept_thing {
    void *thing;
    void (*release)(void *thing);
    struct kept_thing *next;
};

/* What the checker knows of a parameter, beside the plan's. */
struct variable_facts {
    size_t index;
    const char *formula; /* what it is derived by, or NULL */
    enum weir_language language;
    bool is_given;                             /* by --set */
    bool is_unset;                             /* it has no value until a task sets it */
    bool is_on_the_way, is_current, is_faulty; /* while formulas are worked out */
};

struct flow_role {
    const struct weir_node *node;
    struct role role;
    struct uses uses;
};

struct checker {
    struct weir_plan plan; /* first, so that a plan leads back here */
    struct weir_arena arena;
    struct weir_host *host;
    struct weir_document *document;
    struct kept_thing *kept;
    bool *connections_fit;         /* in the order of the file */
    struct used_files *flow_files; /* likewise, for the first so many flows: */
    size_t listed_flows;
    struct variable_facts *variables; /* as the plan's parameters */
    struct name_table variables_by_name, system_variables;

    /* From checker_list_jobs, which a task's own check leaves out. */
    struct job_plan *jobs;
    size_t job_count, task_count, use_words;
    struct name_table jobs_by_name, roles; /* the second has a flow_role for each flow */
    struct name_table set_variables;       /* the names of those that some task or flow sets */

    /* Where the check stands. */
    struct check_request request;
    struct weir_flow *flow;
    struct weir_component *component;
    bool is_in_job, is_in_transaction;             /* of the flow */
    size_t checked_components, skipped_components; /* see request.max_bytes */
    bool deferred;                                 /* the component's columns cannot be known yet */
};

/* Reports a problem in the flow and component at hand. Returns false. */
bool checker_report(struct checker *checker, unsigned line, const char *property, const char *format, ...)
    WEIR_PRINTF(4, 5);
/* Drops the problems reported after the first `count`. */
void checker_forget(struct checker *checker, size_t count);
/* Among the problems after the first `count`, blames each unknown column on a source upstream that could not be read,
 * if there is one. */
void checker_blame_unread_source(struct checker *checker, size_t count);
/* Reports a node that is neither a map nor empty. */
bool checker_expect_map(struct checker *checker, const struct weir_node *node, const char *example);

enum fit { FITS, INCOMPLETE /* all that is there fits, but a required property is missing */, UNFIT };

/* Checks one scalar of a property, as its kind asks. */
bool checker_fit_value(struct checker *checker, const struct weir_property *property, const struct weir_node *node);
/* Checks a map against its properties. `also` is a second table or NULL, and `fixed` lists keys checked elsewhere. */
enum fit checker_fit_properties(struct checker *checker, const struct settings *settings,
                                const struct weir_property *const *also, const char *const *fixed);
/* Reports an entry whose key is none of those that the spelling was offered, unless it is an `x-` key. */
bool checker_unknown_key(struct checker *checker, const struct weir_node *entry, const struct weir_spelling *spelling);
/* Whether a connection was checked without a problem. */
bool checker_connection_fits(const struct checker *checker, const struct weir_node *connection);

/* Added to the lines of an environment's nodes, which tells them from a project's. */
#define ENVIRONMENT_LINES (1U << 30)

/* Lays plan.environment over plan.root. */
void checker_apply_environment(struct checker *checker);
void checker_check_parameters(struct checker *checker, const struct weir_node *parameters);
/* NULL if there is none of that name. */
struct variable_facts *checker_variable(const struct checker *checker, struct span name);
void facts_copy_texts(struct weir_run_facts *facts, struct weir_arena *arena);
/* Works out those that follow from others. Only if it `checks` does it report problems. */
void checker_derive_variables(struct checker *checker, bool checks);
/* These report on the line of `node`, and on the property `key`, which may be NULL. */
bool checker_fit_template(struct checker *checker, const struct weir_node *node, const char *key, const char *text);
/* The type's kind is WEIR_KIND_COUNT where any type might suit. */
bool checker_fit_expression(struct checker *checker, const struct weir_node *node, const char *key, const char *text,
                            struct weir_type *type);
bool checker_fit_type(struct checker *checker, const struct weir_node *node, const char *key,
                      const struct weir_parameter *variable, struct weir_type type);
const struct weir_parameter *checker_settable(struct checker *checker, const struct weir_node *node, const char *key,
                                              const char *name);

void checker_list_jobs(struct checker *checker);
/* The job of this project, or the flow, that a task runs; or NULL. */
struct job_plan *checker_job_of(const struct checker *checker, const struct weir_component *task);
struct flow_role *checker_flow_of(const struct checker *checker, const struct weir_component *task);
/* Gives variables the values that they are likely to have when a job comes to the flow. */
void checker_sample_variables(struct checker *checker, const struct flow_role *flow);
struct check checker_task_check(struct checker *checker, const struct weir_flow *job, struct weir_component *task);
void checker_check_jobs(struct checker *checker);
void checker_check_uses(struct checker *checker);

/* Fills in the flow's components, their outputs and inputs, and their order. False if that cannot be done. */
bool checker_wire_flow(struct checker *checker);
void checker_check_flow(struct checker *checker);
void checker_check_files(struct checker *checker);
/* Whether a flow before the one at hand writes the file, or one that fits the pattern. In a job, any may be before it.
 */
bool checker_earlier_flow_writes(struct checker *checker, const char *path);

/* For one item of a property that names variables. */
static inline const char *variable_named_by(const struct weir_property *property, const struct weir_node *item)
{
    return weir_property_form(property->kind)->shape == WEIR_SHAPE_MAP ? item->key : item->text;
}

static inline struct component_plan *plan_of(const struct weir_component *component)
{
    return (struct component_plan *)component->internal;
}
