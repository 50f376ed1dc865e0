/* A flow as a script for a database's own shell. */
#include "pushdown/spark.h"

#include <string.h>

static void add_comment(struct weir_text *script, const char *text)
{
    weir_text_add(script, "-- ");
    weir_text_add_printable(script, text, strlen(text));
    weir_text_add(script, "\n");
}

/* `comment` may be NULL. The semicolon has a line of its own if the SQL may end in a comment. */
static void add_statement(struct weir_text *script, const char *comment, const char *sql)
{
    if (comment) {
        weir_text_add(script, "\n");
        add_comment(script, comment);
    }
    const char *last_line = strrchr(sql, '\n');
    weir_text_format(script, "%s%s;\n", sql, strstr(last_line ? last_line : sql, "--") ? "\n" : "");
}

static const char *first_connection(const struct weir_flow *flow)
{
    WEIR_EACH (component, flow->components, flow->component_count)
        if (component->type && component->type->group == WEIR_SOURCE && weir_node_text(component->node, "connection"))
            return weir_node_text(component->node, "connection");
    return NULL;
}

const char weir_sql_dialect_names[] = DIALECT_NAMES; /* from the build */

static const struct sql_dialect *find_dialect(const char *name)
{
    const struct sql_dialect *const *dialect = all_dialects;
    while (*dialect && strcmp((*dialect)->name, name) != 0 &&
           !((*dialect)->alias && strcmp((*dialect)->alias, name) == 0))
        dialect++;
    return *dialect;
}

bool weir_sql_has_dialect(const char *name)
{
    return find_dialect(name) != NULL;
}

const char *weir_flow_dialect(const struct weir_plan *plan, const struct weir_flow *flow)
{
    if (!first_connection(flow))
        return spark_dialect.name;
    const struct sql_dialect *own = connection_dialect(plan, first_connection(flow));
    return own ? own->name : postgres_dialect.name;
}

/* ---- Spark */

static bool add_spark_script(struct translation *translation, struct weir_text *script, struct weir_error *error)
{
    const struct weir_flow *flow = translation->flow;
    if (!spark_translate(translation, error))
        return false;
    WEIR_EACH (component, flow->components, flow->component_count) {
        if (!spark_feeds(translation, component))
            continue;
        translation_focus(translation, component);
        const char *path = weir_node_text(component->node, "path")
                               ? setting_path(&translation->settings, "path", translation->arena, error)
                               : component->name;
        if (!path)
            return false;
        translation->part->folder = sql_format(translation, "%s.parts", path);
    }
    size_t count;
    const struct spark_statement *statements = spark_statements(translation, &count);
    weir_text_add(script,
                  "-- For spark-sql -f. The rows of each destination go to a .parts folder, as CSV with no header.\n");
    /* spark-sql would take a quote in a comment for the start of a string. */
    for (size_t index = 0; statements && index < count; index++) {
        const char *doing = statements[index].doing;
        add_statement(script, doing && !strpbrk(doing, "'\"`;") ? doing : NULL, statements[index].sql);
    }
    return statements != NULL;
}

/* ---- Databases */

/* Gives whether all of the steps are on the script's connection. */
static bool add_user_sql(struct translation *translation, struct weir_text *script, const char *key)
{
    const struct weir_node *steps = weir_node_get(translation->flow->node, key);
    bool is_whole = true;
    for (size_t index = 0; steps && index < steps->count; index++) {
        const struct weir_node *step = &steps->items[index];
        if (strcmp(step->key, translation->only_connection) == 0) {
            add_statement(script, key, sql_with_parameters(translation, step->text, NULL));
        } else {
            add_comment(script, sql_format(translation, "Left out: %s on %s.", key, step->key));
            is_whole = false;
        }
    }
    return is_whole;
}

static void add_checks(struct translation *translation, struct weir_text *script)
{
    const struct sql_list *checks = &translation->part->checks;
    for (size_t index = 0; index < checks->count; index++) {
        weir_text_add(script, "\n");
        add_comment(script,
                    sql_format(translation, "Stops on a row that %s would refuse, or that SQL might treat otherwise.",
                               translation->component->name));
        weir_text_format(script, "%s%s\n", checks->items[index], translation->dialect->tables->check_end);
    }
}

static void add_table(struct translation *translation, struct weir_text *script)
{
    const struct sql_part *part = translation->part;
    const struct database_write *write = part->write;
    const struct sql_tables *tables = translation->dialect->tables;
    struct sql_list columns = {0}, keys = {0};
    for (size_t index = 0; index < part->targets.count; index++) {
        struct weir_type own = write->schema.fields[index].type;
        const char *type =
            tables->column_type ? tables->column_type(own, translation->arena) : sql_type(translation, own);
        if (tables->key_types && tables->key_types[own.kind] && write_has_key(write, index))
            type = tables->key_types[own.kind];
        sql_list_add(translation, &columns,
                     sql_format(translation, "%s %s", part->targets.items[index], type ? type : ""));
    }
    for (size_t index = 0; index < write->keys.count && !translation->arena->exhausted; index++)
        sql_list_add(translation, &keys, part->targets.items[write->keys.columns[index]]);
    if (keys.count)
        sql_list_add(translation, &columns,
                     sql_format(translation, "PRIMARY KEY (%s)", sql_joined(translation, &keys, ", ")));
    add_statement(script, translation->component->name,
                  SQL_FILL(translation, tables->create_table, part->table, sql_joined(translation, &columns, ", "),
                           sql_text(translation, part->table)));
    if (write->mode == DATABASE_REPLACE) {
        add_statement(script, NULL, sql_format(translation, "DELETE FROM %s", part->table));
    } else if (write->mode == DATABASE_MODE_UNSET) {
        guard_against(translation, NULL, "1 = 1", "the table already has rows; set mode to append or replace");
        guards_to_checks(translation, &(struct relation){.name = part->table});
        add_checks(translation, script);
    }
}

/* Says what is left out. Fails if that is everything. */
static bool add_omissions(struct translation *translation, struct weir_text *script, bool *is_whole,
                          struct weir_error *error)
{
    const struct weir_flow *flow = translation->flow;
    const char *first_reason = NULL;
    bool has_some = false;
    for (size_t rank = 0; rank < flow->component_count; rank++) {
        const struct weir_component *component = &flow->components[flow->upstream_first[rank]];
        const struct sql_part *part = &translation->parts[component->index];
        has_some |= part->is_pushed;
        if (part->is_pushed)
            continue;
        const char *line =
            part->reason ? sql_format(translation, "%s, as %s", component->name, part->reason) : component->name;
        add_comment(script, sql_format(translation, "Left to the engine: %s.", line));
        first_reason = first_reason ? first_reason : part->reason;
        *is_whole = false;
    }
    return has_some || weir_fail(error, "no part of the flow %s can be written for %s: %s", flow->name,
                                 translation->dialect->name, first_reason ? first_reason : "it reads no database");
}

static void add_reading(struct translation *translation, struct weir_text *script, struct table_load *loads)
{
    const struct weir_flow *flow = translation->flow;
    for (size_t rank = 0; rank < flow->component_count; rank++) {
        translation_focus(translation, &flow->components[flow->upstream_first[rank]]);
        if (translation->part->is_pushed)
            add_checks(translation, script);
    }
    WEIR_EACH (component, flow->components, flow->component_count) {
        for (size_t output = 0; output < component->output_count; output++)
            if (output_leaves_sql(translation, component, output))
                add_statement(
                    script,
                    sql_format(translation, "The rows of %s.%s", component->name, component->outputs[output].name),
                    sql_output_rows(translation, component, output));
        translation_focus(translation, component);
        if (translation->part->is_pushed && translation->part->table)
            loads[component->index] = sql_table_load(translation);
        if (loads[component->index].staging)
            add_statement(script, sql_format(translation, "The rows for %s", component->name),
                          loads[component->index].staging);
    }
}

static bool add_database_script(struct translation *translation, struct weir_text *script, bool *is_whole,
                                struct weir_error *error)
{
    const struct weir_flow *flow = translation->flow;
    struct table_load *loads = WEIR_ARENA_NEW(translation->arena, struct table_load, flow->component_count + 1);
    translation->only_connection = first_connection(flow);
    if (!loads || !translate_flow(translation) || !add_omissions(translation, script, is_whole, error))
        return false;
    const struct weir_node *connection =
        weir_node_get(weir_node_get(translation->plan->root, "connections"), translation->only_connection);
    bool checks_keys = true;
    text_as_bool(weir_node_text(connection, "foreign_keys"), &checks_keys);
    weir_text_add(script, translation->dialect->tables->script_start(checks_keys));
    *is_whole &= add_user_sql(translation, script, "sql_before");
    add_reading(translation, script, loads);
    WEIR_EACH (component, flow->components, flow->component_count) {
        if (!loads[component->index].insert)
            continue;
        translation_focus(translation, component);
        add_table(translation, script);
        add_statement(script, NULL, loads[component->index].insert);
    }
    *is_whole &= add_user_sql(translation, script, "sql_after");
    weir_text_add(script, translation->dialect->tables->script_end);
    return true;
}

bool weir_sql_script(struct weir_host *host, const struct weir_plan *plan, const struct weir_flow *flow,
                     const char *dialect, struct weir_text *script, bool *is_whole, struct weir_error *error)
{
    if (!weir_sql_has_dialect(dialect))
        return weir_fail(error, "there is no SQL dialect %s", dialect);
    struct weir_arena arena = {.memory = weir_host_memory(host)};
    struct translation translation = {.arena = &arena,
                                      .plan = plan,
                                      .flow = flow,
                                      .sessions = sessions_create(host, plan, true),
                                      .has_fixed_dialect = true,
                                      .dialect = find_dialect(dialect)};
    *is_whole = true;
    bool done = translation.sessions &&
                (reads_files(&translation) ? add_spark_script(&translation, script, error)
                                           : add_database_script(&translation, script, is_whole, error));
    done = done && !arena.exhausted && !script->failed;
    if (translation.sessions)
        sessions_free(translation.sessions);
    weir_arena_clear(&arena);
    return done;
}
