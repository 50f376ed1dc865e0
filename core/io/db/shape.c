#include "io/db/driver.h"

#include <ctype.h>

static bool fail_no_table(struct database *database, const char *table, struct weir_arena *arena,
                          struct weir_error *error)
{
    struct database_answer names = {0};
    if (!database->driver->list_tables(database, arena, &names, error))
        return false;
    struct weir_spelling spelling = {.wanted = table};
    for (size_t i = 0; i < names.count; i++)
        weir_spelling_offer(&spelling, names.cells[i]);
    return weir_fail_setting(error, "table", "there is no table %s in %s%s", table, database->session->name,
                             weir_spelling_hint(&spelling).text);
}

static bool index_names(struct database_shape *shape, struct weir_arena *arena)
{
    if (!shape_to_schema(shape, arena, &shape->index))
        return false;
    for (size_t i = 0; i < shape->index.count; i++)
        if (weir_schema_find(&shape->index, shape->columns[i].name) != (int)i)
            shape->index = (struct weir_schema){0};
    return true;
}

bool database_describe_table(struct database *database, const char *table, struct weir_arena *arena,
                             struct database_shape *shape, struct weir_error *error)
{
    return database->driver->describe_table(database, table, arena, shape, error) && index_names(shape, arena);
}

/* SQL Server gives no name to a column such as count(*). */
static bool number_the_unnamed(struct database_shape *shape, struct weir_arena *arena)
{
    for (size_t i = 0; i < shape->count; i++)
        if (!shape->columns[i].name[0])
            shape->columns[i].name = weir_format(arena, "%zu", i + 1);
    return !arena->exhausted;
}

bool database_describe(struct database *database, const struct database_read *read, struct weir_arena *arena,
                       struct sql_statement *query, struct database_shape *shape, struct weir_error *error)
{
    const struct database_driver *driver = database->driver;
    *shape = (struct database_shape){.is_only_read = true};
    database->unreachable = database->busy = false;
    if (read->table)
        return database_describe_table(database, read->table, arena, shape, error) &&
               (!shape->missing || fail_no_table(database, read->table, arena, error));
    return sql_check_query(driver->syntax, read->query, error) &&
           database_mark_parameters(driver, database->session->settings.plan, read->query, arena, query, error) &&
           driver->describe_query(database, query, arena, shape, error) && number_the_unnamed(shape, arena) &&
           index_names(shape, arena);
}

bool shape_find(const struct database_shape *shape, const char *table, const char *name, size_t *column,
                struct weir_error *error)
{
    const char *owner = table ? "table " : "the query", *owner_name = table ? table : "";
    struct weir_spelling spelling = {.wanted = name};
    size_t matches = 0;
    int found = weir_schema_find(&shape->index, name);
    if (found >= 0) {
        *column = (size_t)found;
        return true;
    }
    for (size_t i = 0; i < shape->count; i++) {
        if (weir_names_match(shape->columns[i].name, name)) {
            *column = i;
            matches++;
        }
    }
    if (matches == 1)
        return true;
    if (matches)
        return weir_fail(error, "%s%s has more than one column named %s; tell them apart with AS in a query", owner,
                         owner_name, name);
    for (size_t i = 0; i < shape->count; i++)
        weir_spelling_offer(&spelling, shape->columns[i].name);
    return weir_fail(error, "%s%s has no column %s%s", owner, owner_name, name, weir_spelling_hint(&spelling).text);
}

bool shape_to_schema(const struct database_shape *shape, struct weir_arena *arena, struct weir_schema *schema)
{
    *schema = (struct weir_schema){0};
    WEIR_EACH (column, shape->columns, shape->count)
        if (!schema_add(arena, schema, column->name, column->type))
            return false;
    return true;
}

static bool continues_name(char character)
{
    return isalnum((unsigned char)character) || character == '_';
}

bool text_may_name(const char *text, const char *name)
{
    if (!*name || strpbrk(name, "\"'`")) /* a quote may be spelt twice */
        return true;
    for (const char *at = strcasestr(text, name); at; at = strcasestr(at + 1, name))
        if ((at == text || !continues_name(at[-1]) || !continues_name(*at)) && !continues_name(at[strlen(name)]))
            return true;
    return false;
}
