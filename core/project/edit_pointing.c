/* Points what was made for SQL Server and Windows at databases and folders that are at hand. */
#include "base/file.h"
#include "base/name_table.h"
#include "data/sql_text/sql_tokens.h"
#include "project/flow_draft.h"
#include "project/mentions.h"
#include "project/place.h"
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

/* What the statement at hand may still go on with. */
struct statement {
    bool awaits_any;    /* it has not begun, or is a WITH */
    bool awaits_select; /* it is an INSERT that has had no rows */
    size_t depth;       /* of parentheses */
};

static bool starts_next_statement(struct statement *statement, struct token previous, struct token token,
                                  struct token next)
{
    statement->depth += (size_t)(*token.start == '(') - (statement->depth && *token.start == ')');
    statement->awaits_select &= !IS_WORD(token, "VALUES");
    if (statement->depth ||
        !IS_WORD(token, "SELECT", "INSERT", "UPDATE", "DELETE", "TRUNCATE", "MERGE", "CREATE", "ALTER", "DROP") ||
        IS_WORD(previous, "UNION", "ALL", "EXCEPT", "INTERSECT", "AS", "THEN", "ON", "FOR", "AFTER", "OF", "GRANT") ||
        *previous.start == ',' || IS_WORD(next, "COLUMN", "CONSTRAINT"))
        return false;
    bool goes_on = statement->awaits_any || (statement->awaits_select && IS_WORD(token, "SELECT"));
    *statement = (struct statement){.awaits_select = IS_WORD(token, "INSERT")};
    return !goes_on;
}

/* T-SQL needs no semicolon between statements, and parts its batches by GO. */
static void add_with_semicolons(struct weir_text *text, const char *script)
{
    for (struct sql_batch batch; *script; script = batch.rest) {
        batch = sql_next_batch(&odbc_syntax, script);
        for (unsigned long i = 0; i < batch.repeats && text->length < DOCUMENT_MAX_BYTES; i++) {
            struct scanner scanner = {&odbc_syntax, script, script};
            struct statement statement = {.awaits_any = true};
            struct token previous = {TOKEN_SEMICOLON, script, script}, token;
            for (; (token = sql_next_token(&scanner)).kind != TOKEN_END && token.start < batch.end; previous = token) {
                if (starts_next_statement(&statement, previous, token, sql_peek(scanner)))
                    weir_text_add(text, ";");
                weir_text_append(text, previous.end, (size_t)(token.end - previous.end));
                statement.awaits_any |= token.kind == TOKEN_SEMICOLON;
            }
            weir_text_add(text, *batch.end && previous.kind != TOKEN_SEMICOLON ? ";" : "");
            weir_text_append(text, previous.end, (size_t)(batch.end - previous.end));
        }
    }
}

static struct weir_node *parameter_named(struct draft *draft, struct span name)
{
    return value_get(value_get(draft->root, "parameters"),
                     weir_format(&draft->arena, "%.*s", (int)name.length, name.bytes));
}

static struct weir_node *value_of(struct weir_node *parameter)
{
    return value_get(parameter, "value") ? value_get(parameter, "value") : parameter;
}

/* SQLite has no schemas, so Sales.Orders is one name there, as it is under `table`. It keeps its brackets, which are
 * safer than double quotes: it reads those as a string where no column has the name. */
static bool adapt_sql(struct draft *draft, struct weir_node *node, bool for_sqlite)
{
    if (node && is_one_mention(node->text))
        node = value_of(parameter_named(draft, (struct span){node->text + 2, strlen(node->text) - 3}));
    if (!node || !node->text || node->is_null)
        return true;
    struct weir_text text = {.memory = draft->arena.memory};
    const char *table = NULL;
    add_with_semicolons(&text, node->text);
    const char *parted = weir_text_keep(&text, &draft->arena);
    text = (struct weir_text){.memory = draft->arena.memory};
    for (const char *sql = parted, *end; *sql; sql = end) {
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
    return adapted && !draft->arena.exhausted;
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

/* As far as their settings tell. */
static bool are_one_database(const struct weir_node *left, const struct weir_node *right)
{
    for (const char *const *key = WEIR_PATH("host", "port", "instance", "database", "connection_string"); *key; key++) {
        const char *one = weir_node_text(left, *key), *other = weir_node_text(right, *key);
        if (strcasecmp(one ? one : "", other ? other : "") != 0)
            return false;
    }
    return true;
}

static bool visit_assignment(struct reference_search *search, struct weir_node *owner,
                             const struct weir_property *property)
{
    const struct weir_node *set = weir_node_get(owner, property->key);
    if (set && weir_property_names(property, WEIR_NAMES_VARIABLE) && weir_node_get(set, search->name))
        search->user = search->name;
    return true;
}

/* Goes through the parameters that a text follows from, each once. */
struct parameter_walk {
    struct reference_search search;
    void (*visit)(struct parameter_walk *walk, struct weir_node *parameter);
    struct name_table seen;
    unsigned depth;
};

static void walk_parameter(void *context, struct span name)
{
    enum { DEEPEST = 200 };
    struct parameter_walk *walk = context;
    struct weir_node *parameter = parameter_named(walk->search.draft, name);
    if (!parameter || walk->depth > DEEPEST || name_table_get(&walk->seen, parameter->key))
        return;
    name_table_put(&walk->seen, parameter->key, parameter);
    walk->visit(walk, parameter);
    const char *expression = weir_node_text(parameter, "expression"), *text = value_of(parameter)->text;
    walk->depth++;
    each_mention(expression ? WEIR_EXPRESSION_TEXT : WEIR_PLAIN_TEXT,
                 expression ? expression
                 : text     ? text
                            : "",
                 walk_parameter, walk);
    walk->depth--;
}

static void find_assignment(struct parameter_walk *walk, struct weir_node *parameter)
{
    walk->search.name = parameter->key;
    visit_properties(&walk->search, visit_assignment);
}

/* The variable by which a task leads the connection from one database to another, or NULL. */
static const char *changing_variable(struct draft *draft, const struct weir_node *connection)
{
    struct parameter_walk walk = {.search.draft = draft, .visit = find_assignment, .seen.arena = &draft->arena};
    WEIR_EACH (setting, connection->items, connection->count)
        each_mention(WEIR_PLAIN_TEXT, setting->text ? setting->text : "", walk_parameter, &walk);
    return walk.search.user;
}

static bool point_connections(struct draft *draft, const char *name, const char *target)
{
    struct weir_node *connections = value_get(draft->root, "connections"), *connection;
    const struct weir_node *first = NULL;
    for (size_t i = 0; (connection = value_item(connections, i)); i++) {
        if (name && !weir_node_get(connections, name) && strcasecmp(connection->key, name) == 0)
            name = connection->key;
        if (name || !may_be_sql_server(connection))
            continue;
        const char *variable = changing_variable(draft, connection);
        if (variable)
            return weir_fail(draft->error,
                             "%s leads to another database whenever a task sets %s; give each its own, as in "
                             "--connection '%s=${%s}.db'",
                             connection->key, variable, connection->key, variable);
        if (first && !are_one_database(first, connection))
            return weir_fail(draft->error,
                             "%s and %s are different databases, and in one a load could erase its own source; give "
                             "each its own, as in --connection %s=%s.db --connection %s=%s.db",
                             first->key, connection->key, first->key, first->key, connection->key, connection->key);
        first = connection;
    }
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

/* Windows found a file by its name in any case. So a name takes the spelling of the one file that is there. */
static void respell(struct draft *draft, struct weir_node *node)
{
    const char *text = node ? node->text : NULL, *name = text ? weir_path_base_name(text) : "", *start = "";
    const char *close = text && weir_starts_with(text, "${") ? strchr(text, '}') : NULL;
    if (close && close < name) {
        const struct weir_node *folder =
            value_of(parameter_named(draft, (struct span){text + 2, (size_t)(close - text - 2)}));
        start = folder && folder->text ? folder->text : "";
        text = close + 1;
    }
    if (!*name || name == text)
        return;
    const char *project = weir_project_path(draft->project), *found = NULL, **paths;
    const char *folder = weir_format(&draft->arena, "%s%.*s", start, (int)(name - text), text);
    size_t count = 0, matches = 0;
    path_glob(weir_format(&draft->arena, "%.*s%s*", *folder == '/' ? 0 : (int)(weir_path_base_name(project) - project),
                          project, folder),
              &draft->arena, &paths, &count, &(struct weir_error){0});
    for (size_t i = 0; i < count; i++)
        if (strcasecmp(weir_path_base_name(paths[i]), name) == 0 && ++matches)
            found = weir_path_base_name(paths[i]);
    if (matches == 1)
        node->text = weir_format(&draft->arena, "%.*s%s", (int)(name - node->text), node->text, found);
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
    respell(search->draft, node);
    search->user = node->key;
    return true;
}

static bool visit_path(struct reference_search *search, struct weir_node *owner, const struct weir_property *property)
{
    if (!weir_property_names(property, WEIR_NAMES_FILE))
        return true;
    struct weir_node *node = value_get(owner, property->key);
    bool is_pointed = point_path(search, node);
    if (property->kind == WEIR_PROPERTY_READ_PATH && node && node->text && weir_starts_with(node->text, "${"))
        respell(search->draft, node);
    return is_pointed && !search->draft->arena.exhausted;
}

static bool point_folder(struct draft *draft, const char *from, const char *folder)
{
    struct reference_search search = {.draft = draft, .name = from, .replacement = *folder ? folder : "."};
    struct weir_node *parameter;
    for (size_t i = 0; (parameter = value_item(value_get(draft->root, "parameters"), i)); i++)
        if (!point_path(&search, value_of(parameter)))
            return false;
    return visit_properties(&search, visit_path) &&
           (search.user || !from || weir_fail(draft->error, "no path is in the folder %s", from));
}

/* In one folder, a loop would read what is not its own, and a file task would move or delete it. So only the first of
 * their folders becomes the target, and each of the others a folder inside it. */
struct separation {
    struct parameter_walk walk; /* first, so that it leads back here; its search's replacement is the target */
    struct weir_node *names;    /* of the folders inside the target */
    bool wants_loops, has_loop, is_target_taken, may_take_target, failed;
};

/* For a parameter, or a path. */
static void separate(struct parameter_walk *walk, struct weir_node *entry)
{
    struct separation *separation = (struct separation *)walk;
    struct draft *draft = walk->search.draft;
    const struct weir_node *node = value_of(entry);
    if (!node->text || !is_windows_path(node->text))
        return;
    const char *end = past_folders(node), *name = end, *target = walk->search.replacement;
    while (name > node->text && !is_slash(name[-1]))
        name--;
    if (separation->is_target_taken || !(separation->may_take_target || (*end && end[1]))) {
        const char *last = weir_format(&draft->arena, "%.*s", (int)(end - name), name);
        last = weir_format(&draft->arena, "%s", free_name(separation->names, plain_name(last, "files").text).text);
        weir_value_add_text(&draft->arena, separation->names, last, "");
        target = weir_format(&draft->arena, "%s%s%s", target, is_slash(target[strlen(target) - 1]) ? "" : "/", last);
    } else {
        separation->is_target_taken = true;
    }
    separation->failed |=
        !point_folder(draft, weir_format(&draft->arena, "%.*s", (int)(end - node->text), node->text), target);
}

static bool visit_to_separate(struct reference_search *search, struct weir_node *owner,
                              const struct weir_property *property)
{
    struct separation *separation = (struct separation *)search;
    const char *type = weir_node_text(owner, "type"), *path = weir_node_text(owner, property->key);
    if (!type || !path || !weir_property_names(property, WEIR_NAMES_FILE))
        return true;
    bool is_loop = strcmp(type, "for_each") == 0, is_written = property->kind == WEIR_PROPERTY_WRITE_PATH;
    separation->has_loop |= is_loop;
    separation->may_take_target = is_loop || (!is_written && strchr(weir_path_base_name(path), '.'));
    if (separation->wants_loops ? is_loop : strcmp(type, "file") == 0 || (separation->has_loop && is_written)) {
        separate(&separation->walk, value_get(owner, property->key));
        each_mention(WEIR_PLAIN_TEXT, path, walk_parameter, &separation->walk);
    }
    return !separation->failed && !search->draft->arena.exhausted;
}

static bool keep_folders_apart(struct draft *draft, const char *folder)
{
    struct separation separation = {.walk = {.search = {.draft = draft, .replacement = *folder ? folder : "."},
                                             .visit = separate,
                                             .seen.arena = &draft->arena},
                                    .names = weir_value_map(&draft->arena),
                                    .wants_loops = true};
    bool is_done = visit_properties(&separation.walk.search, visit_to_separate);
    separation.wants_loops = false;
    return is_done && visit_properties(&separation.walk.search, visit_to_separate);
}

bool weir_edit_point_folder(struct weir_project *project, const char *from, const char *folder,
                            struct weir_error *error)
{
    struct draft draft;
    return draft_finish(&draft, draft_begin(&draft, project, error) && (from || keep_folders_apart(&draft, folder)) &&
                                    point_folder(&draft, from, folder));
}
