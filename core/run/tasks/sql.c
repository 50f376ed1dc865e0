#include "data/sql_text/sql_tokens.h"
#include "data/values/parse.h"
#include "io/db/driver.h"
#include "io/files/text_input.h"
#include "plan/registry.h"
#include "run/runner.h"

#define MAX_SCRIPT_BYTES (16 * MEGABYTE)

/* As an editor saves it: perhaps UTF-16, with a byte-order mark. */
static const char *load_script(const char *path, struct weir_arena *arena, struct weir_error *error)
{
    struct text_input input;
    struct span text = {0};
    bool loaded = text_input_open(&input, arena->memory, path, NULL, NULL, error);
    for (size_t wanted = 0; loaded && text.length >= wanted && wanted <= MAX_SCRIPT_BYTES;)
        loaded = stream_peek(input.text, wanted = 2 * text.length + STREAM_STEP, &text, error);
    if (loaded && text.length > MAX_SCRIPT_BYTES)
        loaded = weir_fail(error, "%s is larger than the limit of %s", path, weir_size_label(MAX_SCRIPT_BYTES).text);
    if (loaded && text.length && (!utf8_is_valid(text.bytes, text.length) || memchr(text.bytes, '\0', text.length)))
        loaded = weir_fail(error, "%s is not UTF-8, or UTF-16 with a byte-order mark; save it as one of those", path);
    const char *sql = loaded ? weir_arena_copy(arena, text.length ? text.bytes : "", text.length) : NULL;
    text_input_close(&input);
    return sql;
}

static const char *script_of(const struct settings *settings, struct weir_arena *arena, struct weir_error *error)
{
    if (!setting_node(settings, "file"))
        return setting_sql(settings, "sql", arena, error);
    const char *path = setting_path(settings, "file", arena, error);
    return path ? load_script(path, arena, error) : NULL;
}

static bool is_blank(const struct sql_syntax *syntax, const char *sql)
{
    return sql_peek((struct scanner){syntax, sql, sql}).kind == TOKEN_END;
}

/* A file that is missing may be one that an earlier task makes. */
static bool check_sql(struct check *check)
{
    const struct settings *settings = &check->settings;
    const char *name = check->component->detail = setting_text(settings, "connection");
    const char *key = setting_node(settings, "file") ? "file" : "sql";
    const struct connection_def *def = plan_connection_def(check->plan, name);
    struct weir_error error = {0};
    if (!setting_node(settings, "file") == !setting_node(settings, "sql"))
        return check_problem(check, "sql", "give the statements either in `sql` or in a `file`");
    if (!def->driver)
        return check_problem(check, "connection", "%s is a %s connection, which runs no SQL", name, def->type.name);
    if (sql_is_pending(settings, "sql"))
        return true;
    const char *path = setting_path(settings, "file", check->arena, &error);
    if (path && *path && (path_is_missing(path) || path_is_stream(path)))
        return (check->component->caution = weir_arena_format(check->arena, "there is no file %s yet", path)) != NULL;
    const char *script = script_of(settings, check->arena, &error);
    if (!script || !sql_check_keeps_transaction(def->driver->syntax, script, &error) ||
        !def->check_sql(def, check->plan, script, check->arena, &error))
        return check_error(check, key, &error);
    return true;
}

static bool set_variables(struct attempt *attempt, const struct sql_result *result, struct weir_error *error)
{
    size_t count;
    const struct weir_node *entries = setting_items(&attempt->settings, "set", &count);
    if (count && (result->keeps_first ? !result->rows : result->rows != 1))
        return weir_fail_setting(error, "set", "`set` needs %s row, and the SQL gave %s",
                                 result->keeps_first ? "a" : "exactly one",
                                 result->rows ? weir_count_label(result->rows).text : "none");
    WEIR_EACH (entry, entries, count) {
        const struct weir_parameter *found = NULL;
        struct weir_spelling spelling = {.wanted = entry->text};
        WEIR_EACH (cell, result->cells, result->count) {
            weir_spelling_offer(&spelling, cell->name);
            if (found && weir_names_match(cell->name, entry->text))
                return weir_fail_setting(error, "set", "the row has two columns named %s", entry->text);
            found = weir_names_match(cell->name, entry->text) ? cell : found;
        }
        int position = text_as_position(entry->text, result->count);
        if (!found && position >= 0)
            found = &result->cells[position];
        if (!found)
            return weir_fail_setting(error, "set", "the row has no column %s%s", entry->text,
                                     spelling.best ? weir_spelling_hint(&spelling).text : "; name one so with AS");
        if (!attempt_set(attempt, entry->key, found->value, error))
            return false;
    }
    return true;
}

static bool run_sql(struct attempt *attempt, struct weir_error *error)
{
    const char *script = script_of(&attempt->settings, &attempt->arena, error);
    struct session *session =
        script ? sessions_get(attempt->sessions, setting_text(&attempt->settings, "connection"), error) : NULL;
    struct sql_result result = {.arena.memory = attempt->arena.memory,
                                .keeps_first = setting_bool(&attempt->settings, "first_row")};
    bool done = session != NULL;
    for (size_t number = 1; done && *script; number++) {
        const struct sql_syntax *syntax = session->def->driver->syntax;
        struct sql_batch batch = sql_next_batch(syntax, script);
        const char *sql = weir_arena_copy(&attempt->arena, script, (size_t)(batch.end - script));
        done = sql != NULL;
        for (unsigned long i = 0; done && i < batch.repeats && !is_blank(syntax, sql); i++)
            done = !attempt->stopping && session->def->execute(session, sql, &result, error);
        if (!done && (number > 1 || *batch.rest))
            weir_fail_within(error, "batch %zu", number);
        script = batch.rest;
    }
    done = done && set_variables(attempt, &result, error);
    weir_arena_clear(&result.arena);
    return done;
}

const struct task_def sql_task = {
    .type = TASK_TYPE(
            .name = "sql", .title = "SQL",
            .summary = "Runs statements or a procedure, and can set variables from a row",
            .synonyms = "execute sql, truncate, stored procedure, ddl",
            .manual =
                "`:name` stands for a variable, which reaches the database as a value and never as SQL. The statements "
                "commit together, so they may not begin or end a transaction. On SQL Server and ODBC, a line that says "
                "`GO` ends a batch.\n\n"
                "`set` reads the last statement that gives rows, which must give exactly one. For a procedure's output "
                "parameter, end with a `SELECT` of it.\n\n"
                "```yaml\n"
                "mark:\n"
                "  type: sql\n"
                "  connection: warehouse\n"
                "  sql: SELECT coalesce(max(Id), :since) AS last FROM sales\n"
                "  set: {since: last}\n"
                "```\n",
            .properties = PROPERTIES(
                &database_connection_property,
                PROPERTY(.key = "sql", .kind = WEIR_PROPERTY_SQL, .help = "The statements, with :name for a variable"),
                PROPERTY(.key = "file", .kind = WEIR_PROPERTY_READ_PATH,
                         .help = "A file of statements, in place of sql"),
                PROPERTY(.key = "set", .kind = WEIR_PROPERTY_VARIABLE_MAP,
                         .help = "Each variable, and the column to set it from, by name or number"),
                PROPERTY(.key = "first_row", .kind = WEIR_PROPERTY_BOOL, .default_value = "false", .advanced = true,
                         .help = "`set` reads the first row that any statement gives, however many follow"))),
    .check = check_sql,
    .run = run_sql,
    .uses_data = true,
};
