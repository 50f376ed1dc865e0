/* A component is one file, core/components/NAME.c, that defines `const struct component_def NAME_component`.
 * The build lists that folder. Checking is described in check.h, and running in operator.h. */
#pragma once

#include "plan/check.h"
#include "plan/operator.h"
#include "plan/traits.h"

struct proposer;
struct translation;

struct component_def {
    struct weir_component_type type;
    struct component_traits traits;
    /* Called once the properties fit their table and every input's columns are known. Sets each active output.
     * Returns false after reporting a problem, or when out of memory. */
    bool (*check)(struct check *check);

    /* Optional. Called in its place while a required property or an input is missing, to set other_side for the
     * designer's pickers. The properties that are there fit their table. What it reports is dropped. */
    bool (*describe_other_side)(struct check *check);
    /* Optional. Gives its outputs as SQL relations, or refuses. Without it, the component stays in the engine. */
    void (*to_sql)(struct translation *translation);
    /* Others in the flow that name its `connection` get a last, unwritten input from it, so that they can wait. */
    bool fills_connection;
    /* Several of its type in one flow may write to one file; its check sees that they do not clash. */
    bool shares_written_file;

    /* For a source of files: weir_propose. It is given the files that it recognizes, and the one that has no such test
     * is given the rest. */
    bool (*propose)(struct proposer *proposer, const char *path, struct weir_error *error);
    bool (*recognizes_file)(struct weir_host *host, const char *path);

    size_t state_size, work_size;
    bool holds_rows;                /* takes a share of the budget: it uses operator_allowance or a batch store */
    bool dispatches_beside_deliver; /* its dispatch and deliver share only atomics, and so may overlap */
    bool wants_watermarks;          /* operator_take gives it watermarks, and batches with no rows */

    /* All optional. The default dispatch puts the next batch of the only input in work->input. */
    bool (*open)(struct flow_operator *op, struct weir_error *error);
    enum dispatch (*dispatch)(struct flow_operator *op, struct work *work);
    bool (*process)(struct flow_operator *op, struct work *work);
    bool (*deliver)(struct flow_operator *op, struct work *work);
    /* Frees what work->data holds, however far the work item got, a dispatch that gave no work item included. */
    void (*release)(struct flow_operator *op, struct work *work);
    /* Once every operator has finished, all prepare, doing whatever can fail. The unit of commit then takes
     * over the file that each has prepared, if any. */
    bool (*prepare)(struct flow_operator *op, struct weir_error *error);
    struct file *(*prepared_file)(const struct flow_operator *op);
    /* Always called after open, even one that failed halfway. What was not committed leaves no trace. */
    void (*close)(struct flow_operator *op);
};

enum on_error { ON_ERROR_FAIL, ON_ERROR_REDIRECT, ON_ERROR_IGNORE };

/* See check_link. */
struct column_link {
    const char *name;
    size_t input, column;
    bool is_copy;
};

/* The checker's private part of a weir_component. */
struct component_plan {
    const struct component_def *def;
    void *config;
    struct component_facts facts;
    bool runnable;       /* its check passed, and those of all that feed it */
    size_t error_output; /* SIZE_MAX if it has none */
    enum on_error on_error;
    uint32_t max_buffer_rows;      /* 0 if not set */
    int64_t max_buffers_per_input; /* -1 leaves it to the engine; 0 is no throttle */
    size_t fixed_bytes;            /* see check_needs_memory */
    const char *fixed_for;
    const struct unread_source *unread_source; /* it, or one that feeds it; or NULL */
    bool **columns_read;                       /* for each input; NULL where it reads them all */
    struct weir_component **stages;            /* see plan/stages.h */
    size_t stage_count;
    struct column_link *links;
    size_t link_count;
    struct weir_schema linked; /* their names, once each */
};

#define PROPERTIES(...) ((const struct weir_property *const[]){__VA_ARGS__, NULL})
#define PROPERTY(...) (&(const struct weir_property){__VA_ARGS__})
/* Where the code takes a choice as an enum, tie the two here: CHOICES([JOIN_INNER] = "inner", [JOIN_LEFT] = "left").
 * The array has one slot more than its entries need, which is the NULL at its end. */
#define CHOICES(...) ((const char *const[WEIR_COUNT(((const char *[]){__VA_ARGS__})) + 1]){__VA_ARGS__})
#define OUTPUTS(...) ((const struct weir_port[]){__VA_ARGS__, {0}})
#define MAIN_OUTPUT                                                                                                    \
    {                                                                                                                  \
        .name = "output"                                                                                               \
    }
#define ERROR_OUTPUT                                                                                                   \
    {                                                                                                                  \
        .name = "error", .redirected_by = "on_error"                                                                   \
    }

/* Properties that mean the same wherever they stand. */
extern const struct weir_property input_property, on_error_property, is_sorted_property, sort_key_position_property,
    source_columns_property, strict_columns_property, order_property, keep_on_failure_property;
