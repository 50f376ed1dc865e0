#include "data/sql_text/sql_text.h"

#include "data/sql_text/sql_tokens.h"

#include <stdlib.h>
#include <string.h>

static bool add_marker(struct sql_statement *statement, struct weir_arena *arena, struct token token, size_t offset)
{
    const char *name = sql_token_name(arena, token);
    if (!name || !WEIR_ARENA_EXTEND(arena, statement->markers, statement->marker_count))
        return false;
    statement->markers[statement->marker_count++] = (struct sql_marker){.name = name, .offset = offset};
    return true;
}

/* A string that was ended too soon leaves a backslash or an open string behind. */
static bool is_misread(const struct sql_syntax *syntax, const char *sql)
{
    struct scanner scanner = {syntax, sql, sql};
    for (struct token token; (token = sql_next_token(&scanner)).kind != TOKEN_END;)
        if (*token.start == '\\' || (*token.start == '\'' && (token.end == token.start + 1 || token.end[-1] != '\'')))
            return true;
    return false;
}

/* Behind ODBC there may be a MySQL. SQL that makes sense only with its \' gets '' instead, which all read alike. */
static const char *without_escaped_quotes(const struct sql_syntax *syntax, const char *sql, struct weir_arena *arena)
{
    static const struct sql_syntax mysql = {.backslashes = true};
    if (syntax != &odbc_syntax || !strstr(sql, "\\'") || !is_misread(syntax, sql) || is_misread(&mysql, sql))
        return sql;
    char *plain = weir_arena_text(arena, sql);
    struct scanner scanner = {&mysql, sql, sql};
    for (struct token token; plain && (token = sql_next_token(&scanner)).kind != TOKEN_END;)
        for (const char *at = token.start; *token.start == '\'' && at < token.end; at++)
            if (*at == '\\' && *++at == '\'')
                plain[at - 1 - sql] = '\'';
    return plain;
}

bool sql_mark(const struct sql_syntax *syntax, const char *sql, struct weir_arena *arena,
              struct sql_statement *statement)
{
    sql = without_escaped_quotes(syntax, sql, arena);
    char *text = sql ? WEIR_ARENA_NEW(arena, char, strlen(sql) + 1) : NULL;
    if (!text)
        return false;
    *statement = (struct sql_statement){.text = text};
    struct scanner scanner = {syntax, sql, sql};
    const char *copied = sql;
    size_t length = 0, useful_length = 0;
    for (struct token token = sql_next_token(&scanner); token.kind != TOKEN_END; token = sql_next_token(&scanner)) {
        if (token.kind == TOKEN_SEMICOLON && !useful_length) { /* as in ;WITH */
            copied = token.end;
            continue;
        }
        size_t count = (size_t)((token.kind == TOKEN_PARAMETER ? token.start : token.end) - copied);
        memcpy(text + length, copied, count);
        length += count;
        copied = token.end;
        if (token.kind == TOKEN_PARAMETER) {
            if (!add_marker(statement, arena, token, length))
                return false;
            text[length++] = '?';
        }
        if (token.kind != TOKEN_SEMICOLON)
            useful_length = length;
    }
    text[useful_length] = '\0';
    return !statement->marker_count || sql_place_markers(syntax, sql, arena, statement);
}

void sql_add_text_before(struct weir_text *sql, const struct sql_statement *statement, size_t marker)
{
    size_t start = marker ? statement->markers[marker - 1].offset + 1 : 0;
    size_t end = marker < statement->marker_count ? statement->markers[marker].offset : strlen(statement->text);
    weir_text_append(sql, statement->text + start, end - start);
}

bool sql_is_one_statement(const struct sql_syntax *syntax, const char *sql)
{
    struct scanner scanner = {syntax, sql, sql};
    bool begun = false, ended = false;
    for (struct token token = sql_next_token(&scanner); token.kind != TOKEN_END; token = sql_next_token(&scanner)) {
        if (token.kind == TOKEN_SEMICOLON)
            ended = begun;
        else if (ended)
            return false;
        else
            begun = true;
    }
    return begun;
}

static bool refuse_in_query(struct token token, struct weir_error *error)
{
    return weir_fail(error, "a query only reads, so %s is refused here; write a SELECT, and put the rest in sql_before",
                     weir_excerpt(token.start, (size_t)(token.end - token.start)).text);
}

/* After a word that writes: whether it writes a #table or a @table, and no other. */
static bool writes_temporary_table(struct scanner after)
{
    struct token token = sql_next_token(&after);
    while (IS_WORD(token, "INTO", "FROM", "TABLE", "IF", "EXISTS"))
        token = sql_next_token(&after);
    if (*token.start == '#')
        sql_next_token(&after);
    else if (*token.start != '@')
        return false;
    return *sql_peek(after).start != ',';
}

bool sql_check_query(const struct sql_syntax *syntax, const char *sql, struct weir_error *error)
{
    struct scanner scanner = {syntax, sql, sql};
    struct token token = sql_next_token(&scanner);
    long depth = 0;
    for (; *token.start == '(' || token.kind == TOKEN_SEMICOLON; token = sql_next_token(&scanner))
        depth += *token.start == '(';
    if (token.kind == TOKEN_END || (!syntax->runs_on && !sql_is_one_statement(syntax, sql)))
        return weir_fail(error, "a query is exactly one SELECT; put other statements in sql_before");
    if (!IS_WORD(token, "SELECT", "WITH", "VALUES", "TABLE") &&
        !(syntax->runs_on && IS_WORD(token, "SET", "DECLARE", "IF", "BEGIN", "EXEC", "EXECUTE", "CREATE", "DROP")))
        return refuse_in_query(token, error);
    for (; token.kind != TOKEN_END; token = sql_next_token(&scanner)) {
        depth += (*token.start == '(') - (*token.start == ')');
        if (depth < 0) /* it would break out of the parentheses that are put around a query */
            return weir_fail(error, "the query has a \")\" with no \"(\" before it");
        bool writes = IS_WORD(token, "INSERT", "UPDATE", "DELETE", "INTO") ||
                      (syntax->runs_on &&
                       IS_WORD(token, "CREATE", "ALTER", "DROP", "TRUNCATE", "GRANT", "REVOKE", "DENY", "COMMIT",
                               "ROLLBACK", "BACKUP", "RESTORE", "DBCC", "KILL", "SHUTDOWN", "RECONFIGURE", "TRIGGER"));
        if (writes && !(syntax->runs_on && writes_temporary_table(scanner)))
            return refuse_in_query(token, error);
    }
    return true;
}

enum sql_query_kind sql_query_kind(const struct sql_syntax *syntax, const char *sql)
{
    struct scanner scanner = {syntax, sql, sql};
    bool is_script = !sql_is_one_statement(syntax, sql), is_first = true;
    for (struct token token; syntax->runs_on && (token = sql_next_token(&scanner)).kind != TOKEN_END;) {
        if (IS_WORD(token, "EXEC", "EXECUTE"))
            return QUERY_CALL;
        is_script |=
            IS_WORD(token, "INTO") || (is_first && IS_WORD(token, "SET", "DECLARE", "IF", "BEGIN", "CREATE", "DROP"));
        is_first = is_first && token.kind == TOKEN_SEMICOLON;
    }
    return is_script ? QUERY_SCRIPT : QUERY_SELECT;
}

const char *sql_final_select(const struct sql_syntax *syntax, const char *sql)
{
    struct scanner scanner = {syntax, sql, sql};
    struct token previous = {0};
    long depth = 0;
    for (struct token token; syntax->runs_on && (token = sql_next_token(&scanner)).kind != TOKEN_END;
         previous = token) {
        depth += (*token.start == '(') - (*token.start == ')');
        if (!depth && IS_WORD(token, "SELECT") && !IS_WORD(previous, "UNION", "ALL", "EXCEPT", "INTERSECT"))
            sql = token.start;
    }
    return sql;
}

/* T-SQL's ROLLBACK TRANSACTION name. With no savepoint of that name, the word may begin the next statement. */
static bool is_saved_before(struct token name, struct scanner after)
{
    struct scanner scanner = {after.syntax, after.text, after.text};
    for (struct token token; (token = sql_next_token(&scanner)).start < name.start;) {
        if (!IS_WORD(token, "SAVE") || !IS_WORD(sql_next_token(&scanner), "TRANSACTION", "TRAN"))
            continue;
        struct token saved = sql_peek(scanner);
        if (spans_match((struct span){saved.start, (size_t)(saved.end - saved.start)},
                        (struct span){name.start, (size_t)(name.end - name.start)}))
            return true;
    }
    return false;
}

/* `after` is a copy of the scanner, for looking ahead. */
static bool controls_transaction(struct token token, struct scanner after, bool starts_statement, bool in_body)
{
    bool runs_on = after.syntax->runs_on;
    if (!starts_statement && !runs_on)
        return false;
    struct token next = sql_next_token(&after);
    if (IS_WORD(token, "ROLLBACK")) {
        struct token third = sql_next_token(&after);
        return !IS_WORD(next, "TO") && !IS_WORD(third, "TO") && !(runs_on && is_saved_before(third, after));
    }
    if (IS_WORD(token, "BEGIN", "START", "PREPARE") && IS_WORD(next, "TRANSACTION", "TRAN"))
        return true;
    if (IS_WORD(token, "COMMIT"))
        return true;
    return starts_statement && !in_body && (IS_WORD(token, "END", "ABORT") || (!runs_on && IS_WORD(token, "BEGIN")));
}

/* How many BEGIN ... END bodies, in which triggers and functions hold statements, are open after this token. */
static size_t body_depth(size_t depth, struct token token, struct scanner after)
{
    bool opens_body = IS_WORD(token, "BEGIN") &&
                      (after.syntax->runs_on || IS_WORD(sql_next_token(&after), "ATOMIC", "SELECT", "INSERT", "UPDATE",
                                                        "DELETE", "REPLACE", "WITH", "VALUES"));
    if (opens_body || (depth && IS_WORD(token, "CASE")))
        return depth + 1;
    return depth - (depth && IS_WORD(token, "END"));
}

bool sql_check_keeps_transaction(const struct sql_syntax *syntax, const char *sql, struct weir_error *error)
{
    struct scanner scanner = {syntax, sql, sql};
    struct token previous = {TOKEN_SEMICOLON, sql, sql};
    size_t depth = 0;
    for (struct token token = sql_next_token(&scanner); token.kind != TOKEN_END; token = sql_next_token(&scanner)) {
        bool starts_statement = previous.kind == TOKEN_SEMICOLON;
        if (!IS_WORD(previous, "ON") && controls_transaction(token, scanner, starts_statement, depth > 0))
            return weir_fail(error,
                             "%.*s is refused: the SQL runs inside the flow's transaction, which weir begins, and "
                             "commits once the whole flow has succeeded",
                             (int)(token.end - token.start), token.start);
        depth = body_depth(depth, token, scanner);
        previous = token;
    }
    return true;
}

const char *sql_statement_end(const struct sql_syntax *syntax, const char *sql)
{
    struct scanner scanner = {syntax, sql, sql};
    struct token token = sql_next_token(&scanner);
    for (size_t depth = 0; token.kind != TOKEN_END && (depth || token.kind != TOKEN_SEMICOLON);
         token = sql_next_token(&scanner))
        depth = body_depth(depth, token, scanner);
    return token.start;
}

bool sql_split_table_name(const char *written, struct weir_arena *arena, struct sql_table_name *name,
                          struct weir_error *error)
{
    name->count = 0;
    for (const char *at = written; name->count < WEIR_COUNT(name->parts); at++) {
        bool quoted = *at == '"' || *at == '[';
        const char *end = quoted ? sql_quoted_end(at, false) : at + strcspn(at, ".");
        const char *part = quoted ? sql_unquote(arena, at, end) : weir_arena_copy(arena, at, (size_t)(end - at));
        if (!part)
            return false;
        bool is_default_schema = !quoted && name->count && *end && end[1] != '.'; /* database..table */
        if ((!*part && !is_default_schema) || (*end && *end != '.'))
            break;
        name->parts[name->count++] = part;
        if (!*end)
            return true;
        at = end;
    }
    return weir_fail_setting(error, "table", "%s is not a table's name; write name or schema.name",
                             weir_excerpt(written, strlen(written)).text);
}

void sql_add_name_part(struct weir_text *text, const char *part)
{
    if (strpbrk(part, ".\"["))
        weir_text_add_quoted(text, part, '"');
    else
        weir_text_add(text, part);
}

struct sql_batch sql_next_batch(const struct sql_syntax *syntax, const char *script)
{
    struct scanner scanner = {syntax, script, script};
    struct token token;
    while ((token = sql_next_token(&scanner)).kind != TOKEN_END) {
        if (!syntax->runs_on || !IS_WORD(token, "GO"))
            continue;
        const char *before = token.start, *count = token.end + strspn(token.end, " \t");
        while (before > script && strchr(" \t", before[-1]))
            before--;
        const char *after = count + strspn(count, "0123456789"), *end = after + strspn(after, " \t\r;");
        if ((before == script || before[-1] == '\n') && (!*end || *end == '\n' || weir_starts_with(end, "--")))
            return (struct sql_batch){before, strchrnul(end, '\n'), after > count ? strtoul(count, NULL, 10) : 1};
    }
    return (struct sql_batch){script + strlen(script), "", 1};
}
