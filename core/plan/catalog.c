#include "plan/registry.h"
#include "plan/task.h"

#include <string.h>
#include <strings.h>

enum { MAX_BUFFER_ROWS = 1000000 };

const struct weir_property input_property = {.key = "input",
                                             .kind = WEIR_PROPERTY_INPUT,
                                             .required = true,
                                             .help = "Where the rows come from: a component, or component.output"};

const struct weir_property on_error_property = {
    .key = "on_error",
    .kind = WEIR_PROPERTY_CHOICE,
    .choices = CHOICES([ON_ERROR_FAIL] = "fail", [ON_ERROR_REDIRECT] = "redirect", [ON_ERROR_IGNORE] = "ignore"),
    .default_value = "fail",
    .advanced = true,
    .help = "What a bad row does: fail the flow, go to the error output with ErrorColumn and ErrorMessage, or go on "
            "with NULL in place of the bad value"};

const struct weir_property is_sorted_property = {
    .key = "is_sorted",
    .kind = WEIR_PROPERTY_BOOL,
    .default_value = "false",
    .help = "IsSorted: the rows are already in the order of sort_key_position; it is verified as they are read, and a "
            "false claim stops the run"};

const struct weir_property sort_key_position_property = {
    .key = "sort_key_position",
    .kind = WEIR_PROPERTY_KEY_POSITIONS,
    .columns_from = WEIR_FROM_OTHER_SIDE,
    .help = "SortKeyPosition: each key column's rank, from 1; a negative rank is descending, and nocase and nopad may "
            "follow it"};

const struct weir_property source_columns_property = {
    .key = "columns",
    .kind = WEIR_PROPERTY_COLUMN_TYPES,
    .columns_from = WEIR_FROM_OTHER_SIDE,
    .help = "Column types, by name; columns that are not listed are read too, and no type is guessed for them"};

const struct weir_property strict_columns_property = {
    .key = "strict_columns",
    .kind = WEIR_PROPERTY_BOOL,
    .default_value = "false",
    .advanced = true,
    .help = "Refuses a column that columns does not list, so that a new one cannot slip into an output"};

const struct weir_property order_property = {
    .key = "order",
    .kind = WEIR_PROPERTY_KEYS,
    .advanced = true,
    .help = "The keys that the rows must arrive in; it is checked, and sorts nothing"};

const struct weir_property keep_on_failure_property = {
    .key = "keep_on_failure",
    .kind = WEIR_PROPERTY_BOOL,
    .default_value = "false",
    .advanced = true,
    .help = "Keeps these rows even when the flow or its transaction fails, as for rejects"};

static const struct weir_property note_property = {
    .key = "note", .kind = WEIR_PROPERTY_TEXT, .advanced = true, .help = "A remark for people, shown in the designer"};

static const struct weir_property todo_property = {
    .key = "todo",
    .kind = WEIR_PROPERTY_TEXT,
    .advanced = true,
    .help = "What a person has yet to do here; the check and the designer list it"};

const struct weir_property *const weir_common_properties[] = {
    PROPERTY(.key = "max_buffer_rows", .kind = WEIR_PROPERTY_INT, .min = 1, .max = MAX_BUFFER_ROWS, .advanced = true,
             .help = "Buffers into and out of this component are handed on once they hold this many rows"),
    &note_property, &todo_property,
    PROPERTY(.key = "group", .kind = WEIR_PROPERTY_TEXT, .advanced = true,
             .help = "Components with the same group are drawn in one frame, which can be folded"),
    NULL};

const struct weir_property *const weir_flow_properties[] = {
    PROPERTY(.key = "buffer_rows", .kind = WEIR_PROPERTY_INT, .min = 1, .max = MAX_BUFFER_ROWS,
             .default_value = "10000",
             .help = "The most rows in one buffer; under the SSIS scheduler a buffer moves only when it has this many"),
    PROPERTY(.key = "sql_before", .kind = WEIR_PROPERTY_SQL_STEPS,
             .help = "SQL to run on each connection before any row is read, inside the flow's transaction"),
    PROPERTY(.key = "sql_after", .kind = WEIR_PROPERTY_SQL_STEPS,
             .help = "SQL to run on each connection after the last row is written, inside the flow's transaction"),
    PROPERTY(.key = "pushdown", .kind = WEIR_PROPERTY_BOOL, .default_value = "false",
             .help = "Runs in the database as much of the flow as shares one connection and gives the same rows there"),
    &note_property,
    NULL};

const struct weir_property transaction_property = {
    .key = "transaction",
    .kind = WEIR_PROPERTY_BOOL,
    .default_value = "false",
    .help = "Commits the tables, files and kept variables of its tasks together, or none; a loop does so each turn"};

const struct weir_property parallel_property = {.key = "parallel",
                                                .kind = WEIR_PROPERTY_INT,
                                                .min = 1,
                                                .max = 64,
                                                .default_value = "1",
                                                .help = "How many of its tasks may run at once"};

const struct weir_property max_errors_property = {
    .key = "max_errors",
    .kind = WEIR_PROPERTY_INT,
    .max = INT32_MAX,
    .advanced = true,
    .help = "Other tasks go on after a failure, and it fails only once this many have failed inside it; 0 is never"};

const struct weir_property *const weir_job_properties[] = {&transaction_property, &parallel_property,
                                                           &max_errors_property, &note_property, NULL};

const struct weir_property *const weir_task_properties[] = {
    PROPERTY(.key = "after", .kind = WEIR_PROPERTY_INPUTS,
             .help = "Waits for all of these: task for its success, task.failed, or task.done for either"),
    PROPERTY(.key = "after_any", .kind = WEIR_PROPERTY_INPUTS, .help = "Waits for one of these"),
    PROPERTY(.key = "when", .kind = WEIR_PROPERTY_CONDITION, .advanced = true,
             .help = "Unless this is true, the task is skipped, and so is what waits only for it"),
    PROPERTY(.key = "may_fail", .kind = WEIR_PROPERTY_BOOL, .default_value = "false", .advanced = true,
             .help = "Its failure does not stop the other tasks, or fail the job"),
    PROPERTY(.key = "retries", .kind = WEIR_PROPERTY_INT, .max = 1000, .default_value = "0", .advanced = true,
             .help = "How often to try again after a failure"),
    PROPERTY(.key = "retry_delay", .kind = WEIR_PROPERTY_DURATION, .default_value = "0s", .advanced = true,
             .help = "How long to wait before each retry"),
    PROPERTY(.key = "timeout", .kind = WEIR_PROPERTY_DURATION, .advanced = true,
             .help = "A try that takes longer is stopped, and fails"),
    PROPERTY(.key = "enabled", .kind = WEIR_PROPERTY_BOOL, .default_value = "true", .advanced = true,
             .help = "If false, the task does nothing, and those after it go on as if it had succeeded"),
    &note_property,
    &todo_property,
    NULL};

const struct weir_port weir_task_outputs[] = {[WEIR_ON_SUCCESS] = {.name = "succeeded"},
                                              [WEIR_ON_FAILURE] = {.name = "failed"},
                                              [WEIR_ON_COMPLETION] = {.name = "done"},
                                              {0}};

const struct weir_component_type *weir_task_type_at(size_t index)
{
    for (const struct task_def *const *def = all_tasks; *def; def++)
        if (index-- == 0)
            return &(*def)->type;
    return NULL;
}

const struct weir_component_type *weir_task_type_find(const char *name)
{
    for (const struct task_def *const *def = all_tasks; name && *def; def++)
        if (strcasecmp((*def)->type.name, name) == 0)
            return &(*def)->type;
    return NULL;
}

const struct component_def *component_def_find(const char *name)
{
    for (const struct component_def *const *def = all_components; name && *def; def++)
        if (strcasecmp((*def)->type.name, name) == 0)
            return *def;
    return NULL;
}

const struct connection_def *connection_def_find(const char *name)
{
    for (const struct connection_def *const *def = all_connections; name && *def; def++)
        if (strcasecmp((*def)->type.name, name) == 0)
            return *def;
    return NULL;
}

const struct connection_def *plan_connection_def(const struct weir_plan *plan, const char *connection)
{
    const struct weir_node *node = weir_node_get(weir_node_get(plan->root, "connections"), connection);
    return connection_def_find(weir_node_text(node, "type"));
}

const struct weir_component_type *weir_component_type_at(size_t index)
{
    for (enum weir_group group = WEIR_SOURCE; group <= WEIR_DESTINATION; group++)
        for (const struct component_def *const *def = all_components; *def; def++)
            if ((*def)->type.group == group && index-- == 0)
                return &(*def)->type;
    return NULL;
}

const struct weir_component_type *weir_component_type_find(const char *name)
{
    const struct component_def *def = component_def_find(name);
    return def ? &def->type : NULL;
}

const struct weir_connection_type *weir_connection_type_at(size_t index)
{
    for (const struct connection_def *const *def = all_connections; *def; def++)
        if (index-- == 0)
            return &(*def)->type;
    return NULL;
}

const struct weir_connection_type *weir_connection_type_find(const char *name)
{
    const struct connection_def *def = connection_def_find(name);
    return def ? &def->type : NULL;
}

const struct weir_property *weir_property_find(const struct weir_property *const *properties, const char *key)
{
    for (; properties && *properties; properties++)
        if (strcmp((*properties)->key, key) == 0)
            return *properties;
    return NULL;
}

const struct weir_property *weir_property_of_kind(const struct weir_property *const *properties,
                                                  enum weir_property_kind kind)
{
    for (; properties && *properties; properties++)
        if ((*properties)->kind == kind)
            return *properties;
    return NULL;
}

const char *weir_blocking_name(enum weir_blocking blocking)
{
    return blocking == WEIR_STREAMING ? "streaming" : blocking == WEIR_SEMI_BLOCKING ? "semi-blocking" : "blocking";
}
