/* Points what was made for SQL Server and Windows at databases and folders that are at hand. */
#include "data/sql_text/sql_text.h"
#include "project/references.h"
#include "project/windows_path.h"

#include <strings.h>

static bool is_token(const char *sql, const char *word)
{
    return *sql && sql_token_length(sql) == strlen(word) && strncasecmp(sql, word, strlen(word)) == 0;
}

static const char *next_word(const char *sql)
{
    sql += sql_token_length(sql);
    return sql + strspn(sql, " \t\r\n");
}

/* Writes the name that starts here in quotes, and gives its end. With `whole`, schema.table becomes one name. */
static const char *add_quoted_name(struct weir_text *text, const char *sql, bool whole)
{
    struct weir_text name = {.memory = text->memory};
    for (bool more = true; more;) {
        size_t length = sql_token_length(sql);
        if (strchr("[\"", *sql))
            sql_add_unquoted(&name, sql, length);
        else
            weir_text_append(&name, sql, length);
        sql += length;
        more = whole && sql[0] == '.' && sql[1];
        if (more)
            weir_text_append(&name, sql++, 1);
    }
    weir_text_add_quoted(text, weir_text_string(&name), '"');
    text->failed |= name.failed;
    weir_text_free(&name);
    return sql;
}

static bool comes_before_table(const char *sql)
{
    return is_token(sql, "from") || is_token(sql, "join") || is_token(sql, "into") || is_token(sql, "update") ||
           is_token(sql, "table");
}

/* SQLite has no schemas, so Sales.Orders is one name there, as it is under `table`. It keeps its brackets, which are
 * safer than double quotes: it reads those as a string where no column has the name. */
static bool adapt_sql(struct draft *draft, struct weir_node *node, bool for_sqlite)
{
    if (!node || !node->text || node->is_null)
        return true;
    struct weir_text text = {.memory = draft->arena.memory};
    const char *table = NULL;
    for (const char *sql = node->text, *end; *sql; sql = end) {
        end = sql + sql_token_length(sql);
        if (*end == '.' && (is_token(sql, "dbo") || is_token(sql, "[dbo]"))) {
            end++;
        } else if (for_sqlite && is_token(sql, "truncate") && is_token(next_word(sql), "table")) {
            weir_text_add(&text, "DELETE FROM");
            end = next_word(sql) + strlen("table");
            table = next_word(next_word(sql));
        } else if (for_sqlite ? sql == table && *end == '.' : *sql == '[') {
            end = add_quoted_name(&text, sql, for_sqlite);
        } else {
            weir_text_append(&text, sql, (size_t)(end - sql));
            table = comes_before_table(sql) ? next_word(sql) : table;
        }
    }
    const char *adapted = weir_text_finish(&text, &draft->arena);
    if (adapted)
        node->text = adapted;
    return adapted != NULL;
}

/* The search's replacement is the connection's new type. */
static bool visit_sql(struct reference_search *search, struct weir_node *owner, const struct weir_property *property)
{
    bool for_sqlite = strcmp(search->replacement, "sqlite") == 0;
    const char *connection = weir_node_text(owner, "connection");
    if (property->kind == WEIR_PROPERTY_SQL_STEPS)
        return adapt_sql(search->draft, value_get(value_get(owner, property->key), search->name), for_sqlite);
    if (property->kind == WEIR_PROPERTY_SQL && connection && strcmp(connection, search->name) == 0)
        return adapt_sql(search->draft, value_get(owner, property->key), for_sqlite);
    return true;
}

static bool may_be_sql_server(const struct weir_node *connection)
{
    const char *type = weir_node_text(connection, "type");
    return type && (strcmp(type, "sqlserver") == 0 || strcmp(type, "odbc") == 0);
}

static bool point_connection(struct draft *draft, struct weir_node *connection, const char *target)
{
    bool is_server = strncmp(target, "postgres://", 11) == 0 || strncmp(target, "postgresql://", 13) == 0;
    const char *type = is_server ? "postgres" : "sqlite";
    if (!connection)
        return false;
    if (may_be_sql_server(connection) &&
        !visit_properties(&(struct reference_search){.draft = draft, .name = connection->key, .replacement = type},
                          visit_sql))
        return false;
    struct weir_node *pointed = weir_value_map(&draft->arena);
    return weir_value_add_text(&draft->arena, pointed, "type", type) &&
           weir_value_add_text(&draft->arena, pointed, is_server ? "url" : "path", target) &&
           value_replace(connection, pointed);
}

static bool point_connections(struct draft *draft, const char *name, const char *target)
{
    struct weir_node *connections = value_get(draft->root, "connections"), *connection;
    if (name)
        return point_connection(draft, draft_find(draft, connections, "connection", name), target);
    for (size_t i = 0; (connection = value_item(connections, i)); i++)
        if (may_be_sql_server(connection) && !point_connection(draft, connection, target))
            return false;
    return true;
}

bool weir_edit_point_connection(struct weir_project *project, const char *connection, const char *target,
                                struct weir_error *error)
{
    struct draft draft;
    return draft_finish(&draft, draft_begin(&draft, project, error) && point_connections(&draft, connection, target));
}

static bool is_slash(char character)
{
    return character == '/' || character == '\\';
}

/* What follows the folder in the path, or NULL if the path is not in it. Windows ignores case. */
static const char *past_folder(const char *path, const char *folder)
{
    for (; *folder && !(is_slash(*folder) && !folder[1]); folder++, path++)
        if (is_slash(*folder) ? !is_slash(*path) : tolower((unsigned char)*folder) != tolower((unsigned char)*path))
            return NULL;
    return !*path || is_slash(*path) ? path : NULL;
}

/* The file's name, with the slash before it; or nothing, if the value names a folder. */
static const char *past_folders(const struct weir_node *node)
{
    const char *end = node->text + strlen(node->text), *last = end;
    while (last > node->text && !is_slash(*last))
        last--;
    bool is_folder = weir_starts_with(node->key, FOLDER_PARAMETER) || !strpbrk(last, ".*$");
    return is_folder && last[1] ? end : last;
}

/* The search's name is the Windows folder, or NULL for any. */
static bool point_path(struct reference_search *search, struct weir_node *node)
{
    if (!node->text || !node->key || !is_windows_path(node->text))
        return true;
    const char *rest = search->name ? past_folder(node->text, search->name) : past_folders(node);
    if (!rest)
        return true;
    size_t length = strlen(search->replacement);
    length -= length > 1 && search->replacement[length - 1] == '/';
    char *path = weir_arena_format(&search->draft->arena, "%.*s%s", (int)length, search->replacement, rest);
    if (!path)
        return false;
    for (char *next = path + length; (next = strchr(next, '\\'));)
        *next = '/';
    node->text = path;
    search->user = node->key;
    return true;
}

static bool visit_path(struct reference_search *search, struct weir_node *owner, const struct weir_property *property)
{
    return !weir_property_names(property, WEIR_NAMES_FILE) || point_path(search, value_get(owner, property->key));
}

static bool point_folder(struct draft *draft, const char *from, const char *folder)
{
    struct reference_search search = {.draft = draft, .name = from, .replacement = *folder ? folder : "."};
    struct weir_node *parameter;
    for (size_t i = 0; (parameter = value_item(value_get(draft->root, "parameters"), i)); i++)
        if (!point_path(&search, value_get(parameter, "value") ? value_get(parameter, "value") : parameter))
            return false;
    return visit_properties(&search, visit_path) &&
           (search.user || !from || weir_fail(draft->error, "no path is in the folder %s", from));
}

bool weir_edit_point_folder(struct weir_project *project, const char *from, const char *folder,
                            struct weir_error *error)
{
    struct draft draft;
    return draft_finish(&draft, draft_begin(&draft, project, error) && point_folder(&draft, from, folder));
}
