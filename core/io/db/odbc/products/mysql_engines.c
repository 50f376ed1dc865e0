/* A MySQL table whose engine has no transactions, such as MyISAM, keeps each write at once, and the server has no way
 * to forbid that. So weir follows the names in a statement to every table that it may write, before it runs. */
#include "data/values/format.h"
#include "io/db/odbc/products/products.h"

static const struct sql_syntax syntax = {.backslashes = true};

/* SQL that is still to be read. */
struct sql_fragment {
    const char *sql;
    const char *schema;  /* for names that have none, as an expression */
    bool is_written_all; /* it is the definition of a view that is written */
};

struct engine_search {
    struct database *database;
    struct weir_arena arena;
    struct sql_fragment *fragments;
    size_t count;
    struct database_answer asked;
    struct weir_error *error;
};

const char *mysql_literal(struct weir_arena *arena, const char *text)
{
    struct weir_text sql = {.memory = arena->memory, .failed = !text};
    weir_text_add(&sql, "_utf8mb4 x'");
    value_append(&sql, TYPE_OF(WEIR_BYTES), &(struct value){.span = text_cell(text ? text : "").span});
    weir_text_add(&sql, "'");
    return weir_text_finish(&sql, arena);
}

static bool add_fragment(struct engine_search *search, struct sql_fragment fragment)
{
    if (!fragment.sql || !fragment.schema || !WEIR_ARENA_EXTEND(&search->arena, search->fragments, search->count))
        return false;
    search->fragments[search->count++] = fragment;
    return true;
}

/* Each gives rows of a kind and a text. A table has an entry only if it has no transactions. */
static const char *question_for(struct engine_search *search, const char *schema, const char *name, bool is_written)
{
    if (!is_written)
        return weir_arena_format(&search->arena,
                                 "SELECT 'routine', routine_definition FROM information_schema.routines "
                                 "WHERE routine_schema = %s AND routine_name = %s",
                                 schema, name);
    return weir_arena_format(
        &search->arena,
        "SELECT 'table', engine FROM information_schema.tables JOIN information_schema.engines USING (engine) "
        "WHERE table_schema = %s AND table_name = %s AND table_type <> 'TEMPORARY' AND transactions <> 'YES' "
        "UNION ALL SELECT 'view', view_definition FROM information_schema.views "
        "WHERE table_schema = %s AND table_name = %s "
        "UNION ALL SELECT 'trigger', action_statement FROM information_schema.triggers "
        "WHERE event_object_schema = %s AND event_object_table = %s",
        schema, name, schema, name, schema, name);
}

/* A dry run is a promise to change nothing, which cannot be given for SQL that is not seen. */
static bool admit_unseen_sql(const struct engine_search *search)
{
    return search->database->session->mode != WEIR_DRY_RUN ||
           weir_fail(search->error, "this calls SQL that is put together as it runs, or a view or procedure whose "
                                    "definition the user may not see; that could write a MyISAM table for good, so a "
                                    "dry run refuses it");
}

static bool follow(struct engine_search *search, const char *schema, const char *name, bool is_written)
{
    const char *literal = mysql_literal(&search->arena, name);
    const char *sql = schema && literal ? question_for(search, schema, literal, is_written) : NULL;
    for (size_t i = 0; sql && i < search->asked.count; i++)
        if (strcmp(search->asked.cells[i], sql) == 0)
            return true;
    struct database_answer found = {0};
    if (!sql || !answer_add(&search->asked, &search->arena, sql) ||
        !odbc_ask(search->database, sql, &search->arena, &found, search->error))
        return false;
    for (size_t i = 0; i < found.count; i += 2) {
        const char *kind = found.cells[i], *text = found.cells[i + 1];
        if (strcmp(kind, "table") == 0)
            return weir_fail(search->error,
                             "table %s would be written, and its engine, %s, could not undo that in a dry run or after "
                             "a failure; change it with ALTER TABLE %s ENGINE = InnoDB",
                             name, text, name);
        if ((!*text && !admit_unseen_sql(search)) ||
            !add_fragment(search, (struct sql_fragment){text, schema, strcmp(kind, "view") == 0}))
            return false;
    }
    return true;
}

static bool is_name(struct token token)
{
    return token.kind == TOKEN_WORD || *token.start == '`' || *token.start == '"';
}

/* `first` begins a name, which may have a schema. */
static bool read_name(struct engine_search *search, const struct sql_fragment *fragment, struct scanner *scanner,
                      struct token first, bool is_written, bool is_called)
{
    const char *schema = fragment->schema, *name = sql_token_name(&search->arena, first);
    struct scanner after = *scanner;
    struct token next = sql_next_token(&after);
    if (*next.start == '.') {
        struct token second = next.end > next.start + 1 ? next : sql_next_token(&after);
        schema = mysql_literal(&search->arena, name);
        name = sql_token_name(&search->arena, second);
        *scanner = after;
        next = sql_next_token(&after);
    }
    return (!is_written || follow(search, schema, name, true)) &&
           (!(is_called || *next.start == '(') || follow(search, schema, name, false));
}

/* After EXECUTE IMMEDIATE or PREPARE: whether the statement is given as one string. */
static bool has_literal_statement(struct scanner scanner, bool has_name)
{
    for (int words = has_name ? 2 : 0; words--;)
        sql_next_token(&scanner);
    if (*sql_next_token(&scanner).start != '\'')
        return false;
    struct token next = sql_next_token(&scanner);
    return next.kind == TOKEN_END || next.kind == TOKEN_SEMICOLON || IS_WORD(next, "USING");
}

/* The tables that a statement writes are named between its verb and the first word of its values or conditions. */
static bool read_fragment(struct engine_search *search, struct sql_fragment fragment)
{
    struct scanner scanner = {&syntax, fragment.sql, fragment.sql};
    bool is_dynamic = strcasestr(fragment.sql, "EXECUTE") || strcasestr(fragment.sql, "PREPARE");
    struct token verb = {0}, previous = {0};
    long depth = 0; /* of parentheses since the verb */
    for (struct token token = sql_next_token(&scanner); token.kind != TOKEN_END; token = sql_next_token(&scanner)) {
        depth += (*token.start == '(') - (*token.start == ')');
        bool is_in_list = depth > 0 && IS_WORD(verb, "INSERT", "REPLACE", "LOAD");
        if (IS_WORD(token, "INSERT", "REPLACE", "UPDATE", "DELETE", "LOAD") && !IS_WORD(previous, "KEY", "FOR") &&
            *sql_peek(scanner).start != '(') {
            verb = token;
            depth = 0;
        } else if (token.kind == TOKEN_SEMICOLON ||
                   (depth <= 0 && IS_WORD(token, "SELECT", "VALUES", "VALUE", "SET", "WHERE"))) {
            verb = (struct token){0};
        } else if (IS_WORD(token, "IMMEDIATE", "PREPARE") && !IS_WORD(previous, "DEALLOCATE", "DROP")) {
            if (!has_literal_statement(scanner, IS_WORD(token, "PREPARE")) && !admit_unseen_sql(search))
                return false;
        } else if (is_dynamic && *token.start == '\'') {
            if (!add_fragment(search,
                              (struct sql_fragment){sql_token_name(&search->arena, token), fragment.schema, false}))
                return false;
        } else if (is_name(token) &&
                   !read_name(search, &fragment, &scanner, token,
                              fragment.is_written_all || (verb.start && !is_in_list), IS_WORD(previous, "CALL"))) {
            return false;
        }
        previous = token;
    }
    return true;
}

bool mysql_check_engines(struct database *database, const char *sql, struct weir_error *error)
{
    struct engine_search search = {.database = database, .arena.memory = database->session->memory, .error = error};
    bool done = add_fragment(&search, (struct sql_fragment){sql, "database()", false});
    for (size_t i = 0; done && i < search.count; i++)
        done = read_fragment(&search, search.fragments[i]);
    weir_arena_clear(&search.arena);
    return done;
}
