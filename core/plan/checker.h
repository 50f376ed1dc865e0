/* The checker's own state. It works from the outside in: the project, each flow's wiring, then each component,
 * upstream first. Running out of memory is sticky, in the arena, and is tested once at the end. */
#pragma once

#include "plan/component.h"
#include "plan/connection.h"
#include "plan/request.h"

struct kept_thing {
    void *thing;
    void (*release)(void *thing);
    struct kept_thing *next;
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

    /* Where the check stands. */
    struct check_request request;
    struct weir_flow *flow;
    struct weir_component *component;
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
/* Checks a map against its properties. `also` is a second table or NULL, and `fixed` a key checked elsewhere. */
enum fit checker_fit_properties(struct checker *checker, const struct settings *settings,
                                const struct weir_property *const *also, const char *fixed);
/* Reports an entry whose key is none of those that the spelling was offered, unless it is an `x-` key. */
bool checker_unknown_key(struct checker *checker, const struct weir_node *entry, const struct weir_spelling *spelling);
/* Whether a connection was checked without a problem. */
bool checker_connection_fits(const struct checker *checker, const struct weir_node *connection);

/* Added to the lines of an environment's nodes, which tells them from a project's. */
#define ENVIRONMENT_LINES (1U << 30)

/* Lays plan.environment over plan.root. */
void checker_apply_environment(struct checker *checker);
void checker_check_parameters(struct checker *checker, const struct weir_node *parameters);
/* Fills in the flow's components, their outputs and inputs, and their order. False if that cannot be done. */
bool checker_wire_flow(struct checker *checker);
void checker_check_flow(struct checker *checker);
void checker_check_files(struct checker *checker);
/* Whether a flow before the one at hand writes the file, or one that fits the pattern. */
bool checker_earlier_flow_writes(struct checker *checker, const char *path);

static inline struct component_plan *plan_of(const struct weir_component *component)
{
    return (struct component_plan *)component->internal;
}
