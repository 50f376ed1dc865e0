/* Pushdown in a run. The checks are made first, in the flow's own transaction. A component whose check fails goes back
 * to the engine, with all that follows it, and the engine then finds the error or makes the rows that SQL might
 * have got wrong. So pushdown never changes what a run reports. */
#include "pushdown/rewrite.h"

#include "base/file.h"
#include "weir/edit.h"

#include <string.h>

struct pushdown_run {
    struct translation *translation;
    const struct offload_request *request;
    const char **inserts;
};

static bool is_on(const struct pushdown_run *run, const char *connection, const struct database *database)
{
    struct weir_error ignored;
    return connection_dialect(run->translation->plan, connection) &&
           database_get(run->request->sessions, connection, &ignored) == database;
}

static bool flow_writes_to(const struct pushdown_run *run, const struct database *database)
{
    const struct weir_flow *flow = run->translation->flow;
    const struct weir_node *steps = weir_node_get(flow->node, "sql_after");
    for (size_t index = 0; steps && index < steps->count; index++)
        if (is_on(run, steps->items[index].key, database))
            return true;
    WEIR_EACH (component, flow->components, flow->component_count)
        if (component_may_write(component) && is_on(run, weir_node_text(component->node, "connection"), database))
            return true;
    return false;
}

/* Runs a statement on the same snapshot as the rest of the flow. If it fails, the transaction goes on. */
static bool attempt(const struct pushdown_run *run, const char *sql, bool writes, struct weir_error *error)
{
    struct database *database = database_get(run->request->sessions, run->translation->part->connection, error);
    return database && database->driver->try_statement(database, sql, writes, flow_writes_to(run, database), error);
}

static bool verify(struct pushdown_run *run, struct weir_error *error)
{
    struct translation *translation = run->translation;
    const struct sql_part *part = translation->part;
    for (size_t index = 0; index < part->checks.count; index++)
        if (!attempt(run, part->checks.items[index], false, error))
            return false;
    if (!part->table)
        return true;
    struct table_load load = sql_table_load(translation);
    if (load.staging && !attempt(run, load.staging, true, error))
        return false;
    run->inserts[translation->component->index] = load.insert;
    return true;
}

/* Translates, and again after each check that fails. False when out of memory, or stopped. */
static bool place_components(struct pushdown_run *run, struct weir_error *error)
{
    struct translation *translation = run->translation;
    const struct weir_flow *flow = translation->flow;
    if (!translate_flow(translation))
        return false;
    for (size_t rank = 0; rank < flow->component_count; rank++) {
        const struct weir_component *component = &flow->components[flow->upstream_first[rank]];
        translation_focus(translation, component);
        struct weir_error failure = {0};
        if (!translation->part->is_pushed || verify(run, &failure))
            continue;
        if (!failure.message[0] || *run->request->stopping) {
            *error = failure;
            return false;
        }
        struct span message = guard_message(failure.message);
        size_t own = strlen(component->name) + 2;
        if (message.bytes != failure.message && message.length > own)
            message = (struct span){message.bytes + own, message.length - own};
        translation->vetoes[component->index] = sql_format(translation, "%.*s", (int)message.length, message.bytes);
        if (!translate_flow(translation))
            return false;
    }
    return !translation->arena->exhausted;
}

/* A pushed destination still creates or empties its table, from a source with no rows. */
static struct weir_node *query_source(struct translation *translation, const struct weir_component *reader,
                                      const struct weir_input *input)
{
    bool is_empty = translation->parts[reader->index].is_pushed;
    if (!is_empty && !input->from->input_count)
        return NULL;
    translation_focus(translation, input->from);
    const struct weir_schema *schema = &weir_input_source(input)->schema;
    struct sql_query nothing = {.translation = translation};
    for (size_t column = 0; column < schema->count; column++)
        query_add(&nothing, "NULL", sql_column(translation, schema, column));
    struct weir_node *source = weir_value_map(translation->arena);
    weir_value_add_text(translation->arena, source, "type", "db_source");
    weir_value_add_text(translation->arena, source, "connection", translation->part->connection);
    weir_value_add_text(translation->arena, source, "query",
                        is_empty ? query_select(&nothing, "WHERE 1 = 0")
                                 : sql_output_rows(translation, input->from, input->output));
    return source;
}

/* Notes where each component runs. Gives whether the engine has anything to read from a database's SQL. */
static bool report_places(const struct pushdown_run *run)
{
    struct translation *translation = run->translation;
    const struct offload_request *request = run->request;
    const struct weir_flow *flow = translation->flow;
    struct sql_list pushed = {0};
    bool has_work = false;
    WEIR_EACH (component, flow->components, flow->component_count) {
        const struct sql_part *part = &translation->parts[component->index];
        has_work |= !part->is_pushed || part->table;
        if (part->is_pushed)
            sql_list_add(translation, &pushed, component->name);
        else if (part->reason && !part->follows_engine)
            request->note(request->context,
                          sql_format(translation, "%s stays in the engine: %s", component->name, part->reason));
    }
    if (!has_work || !pushed.count)
        return false;
    request->note(request->context, sql_format(translation, "pushed down: %s", sql_joined(translation, &pushed, ", ")));
    return true;
}

/* The rewritten flow is checked anew, and a pipe's head can be read only once. */
static bool reads_pipe(struct translation *translation)
{
    const struct weir_flow *flow = translation->flow;
    WEIR_EACH (component, flow->components, flow->component_count) {
        struct settings settings = {component->node, component->type->properties, translation->plan};
        struct weir_error ignored;
        if (component->type->group != WEIR_SOURCE || !weir_node_text(component->node, "path"))
            continue;
        const char *path = setting_path(&settings, "path", translation->arena, &ignored);
        if (path && path_is_stream(path))
            return true;
    }
    return false;
}

bool pushdown_begin(struct offload *offload, struct translation *translation, const struct offload_request *request,
                    struct weir_error *error)
{
    if (reads_pipe(translation)) {
        request->note(request->context, "a flow that reads a pipe is not pushed down");
        return true;
    }
    size_t count = translation->flow->component_count + 1;
    struct pushdown_run run = {.translation = translation,
                               .request = request,
                               .inserts = WEIR_ARENA_NEW(translation->arena, const char *, count)};
    translation->vetoes = WEIR_ARENA_NEW(translation->arena, const char *, count);
    if (!run.inserts || !translation->vetoes || !place_components(&run, error))
        return false;
    if (!report_places(&run))
        return !translation->arena->exhausted;
    offload->project = rewrite_project(translation, request->project, query_source, run.inserts, error);
    return offload->project != NULL;
}
