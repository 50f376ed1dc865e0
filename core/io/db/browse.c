/* Questions about a database, outside any flow. */
#include "io/db/driver.h"
#include "plan/component.h"
#include "plan/registry.h"

#include <stdlib.h>

bool database_examine(struct sessions *sessions, const char *connection, const char *table, const char *const *columns,
                      size_t count, struct database_facts *facts, struct weir_error *error)
{
    struct database *database = database_get(sessions, connection, error);
    if (!database)
        return false;
    struct weir_arena arena = {.memory = database->session->memory};
    struct database_answer indexed = {0};
    *facts = (struct database_facts){.rows = -1};
    bool done = database->driver->examine(database, table, &arena, &facts->rows, &indexed, error);
    for (size_t i = 0; done && i < indexed.count; i++)
        for (size_t j = 0; j < count; j++)
            facts->indexed |= weir_names_match(indexed.cells[i], columns[j]);
    weir_arena_clear(&arena);
    return done;
}

bool weir_connection_is_database(const struct weir_plan *plan, const char *connection)
{
    const struct connection_def *def = plan_connection_def(plan, connection);
    return def && def->driver;
}

bool weir_connection_is_on_server(const struct weir_plan *plan, const char *connection)
{
    const struct connection_def *def = plan_connection_def(plan, connection);
    return def && def->on_server;
}

bool weir_connection_tables(struct weir_host *host, const struct weir_plan *plan, const char *connection,
                            struct weir_arena *arena, struct weir_tables *tables, struct weir_error *error)
{
    struct sessions *sessions = sessions_create(host, plan, true);
    struct database *database = sessions ? database_get(sessions, connection, error) : NULL;
    struct database_answer names = {0};
    bool done = database && database->driver->list_tables(database, arena, &names, error);
    sessions_free(sessions);
    if (names.count)
        qsort(names.cells, names.count, sizeof *names.cells, weir_compare_strings_nocase);
    *tables = (struct weir_tables){names.cells, names.count};
    return done;
}

bool weir_connection_columns(struct weir_host *host, const struct weir_plan *plan, const char *connection,
                             const char *table, struct weir_arena *arena, struct weir_schema *columns,
                             struct weir_error *error)
{
    struct sessions *sessions = sessions_create(host, plan, true);
    struct database *database = sessions ? database_get(sessions, connection, error) : NULL;
    struct database_shape shape;
    bool done = database &&
                database_describe(database, &(struct database_read){.table = table}, arena, NULL, &shape, error) &&
                shape_to_schema(&shape, arena, columns);
    sessions_free(sessions);
    return done;
}

static bool describe_table(struct database *database, const char *name, const struct database_write *write,
                           struct weir_arena *arena, struct weir_table *table, struct weir_error *error)
{
    struct database_shape shape = {0};
    if (!database_describe_table(database, name, arena, &shape, error))
        return false;
    *table = (struct weir_table){.sql_name = weir_format(arena, "%s", shape.sql_name),
                                 .quote = database->quote,
                                 .is_missing = shape.missing,
                                 .type_names = WEIR_ARENA_NEW(arena, const char *, shape.count)};
    for (size_t i = 0; table->type_names && i < shape.count; i++)
        table->type_names[i] = weir_format(arena, "%s", shape.columns[i].type_name ? shape.columns[i].type_name : "");
    struct weir_text sql = {.memory = arena->memory};
    bool done = !shape.missing ? shape_to_schema(&shape, arena, &table->columns)
                               : !write || database_spell_table(database, write, shape.sql_name, arena, &sql);
    table->creation = sql.length ? weir_text_keep(&sql, arena) : NULL;
    return done && !arena->exhausted;
}

bool weir_component_table(struct weir_host *host, const struct weir_plan *plan, const struct weir_component *component,
                          struct weir_arena *arena, struct weir_table *table, struct weir_error *error)
{
    struct settings settings = {component->node, component->type->properties, plan};
    const char *name = setting_expanded(&settings, "table", arena, error);
    struct sessions *sessions = name ? sessions_create(host, plan, true) : NULL;
    struct database *database = sessions ? database_get(sessions, setting_text(&settings, "connection"), error) : NULL;
    bool done =
        database && describe_table(database, name, component->internal->facts.database_write, arena, table, error);
    sessions_free(sessions);
    return done;
}

bool weir_connection_test(struct weir_host *host, const struct weir_plan *plan, const char *connection,
                          struct weir_label *product, struct weir_error *error)
{
    struct sessions *sessions = sessions_create(host, plan, true);
    struct database *database = sessions ? database_get(sessions, connection, error) : NULL;
    bool done = database && database->driver->identify(database, error);
    if (database)
        *product = database->product;
    sessions_free(sessions);
    return done;
}
