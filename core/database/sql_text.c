#include "database/sql_text.h"

#include <string.h>
#include <strings.h>

enum token_kind { TOKEN_END, TOKEN_WORD, TOKEN_PARAMETER, TOKEN_SEMICOLON, TOKEN_OTHER };

struct token {
    enum token_kind kind;
    const char *start, *end;
};

struct scanner {
    const struct sql_dialect *dialect;
    const char *text, *at;
};

static bool starts_word(char character)
{
    unsigned char byte = (unsigned char)character;
    return (unsigned)((byte | 0x20) - 'a') < 26 || byte == '_' || byte >= 0x80;
}

static bool is_in_word(char character)
{
    return starts_word(character) || (character >= '0' && character <= '9');
}

static const char *word_end(const char *at)
{
    while (is_in_word(*at) || *at == '$')
        at++;
    return at;
}

/* `at` is on the opening mark. A doubled closing mark stands for one. */
static const char *quoted_end(const char *at, bool backslashes)
{
    char close = *at == '[' ? ']' : *at;
    for (at++; *at; at++) {
        if (at[1] && ((backslashes && *at == '\\') || (*at == close && at[1] == close)))
            at++;
        else if (*at == close)
            return at + 1;
    }
    return at;
}

void sql_add_unquoted(struct weir_text *text, const char *token, size_t length)
{
    char close = *token == '[' ? ']' : *token;
    for (size_t i = 1; i < length && (token[i] != close || ++i < length); i++)
        weir_text_append(text, &token[i], 1);
}

static const char *unquote(struct weir_arena *arena, const char *start, const char *end)
{
    struct weir_text name = {.memory = arena->memory};
    sql_add_unquoted(&name, start, (size_t)(end - start));
    return weir_text_finish(&name, arena);
}

static const char *dollar_quoted_end(const char *at)
{
    size_t length = 1;
    while (length == 1 ? starts_word(at[length]) : is_in_word(at[length]))
        length++;
    if (at[length++] != '$')
        return at + 1;
    const char *close = strchr(at + length, '$');
    while (close && strncmp(close, at, length) != 0)
        close = strchr(close + 1, '$');
    return close ? close + length : at + strlen(at);
}

static const char *comment_end(const char *at, bool nested)
{
    size_t depth = 1;
    for (at += 2; *at && depth; at++) {
        if (at[0] == '*' && at[1] == '/') {
            depth--;
            at++;
        } else if (nested && at[0] == '/' && at[1] == '*') {
            depth++;
            at++;
        }
    }
    return at;
}

size_t sql_token_length(const char *sql)
{
    const char *end = word_end(sql);
    if (sql[0] == '-' && sql[1] == '-')
        end = sql + strcspn(sql, "\n");
    else if (sql[0] == '/' && sql[1] == '*')
        end = comment_end(sql, true);
    else if (*sql && strchr("'\"`[", *sql))
        end = quoted_end(sql, false);
    return end > sql ? (size_t)(end - sql) : 1;
}

static const char *skip_blanks(const struct sql_dialect *dialect, const char *at)
{
    for (;;) {
        at += strspn(at, " \t\r\n\f\v");
        if (at[0] == '-' && at[1] == '-')
            at += strcspn(at, "\n");
        else if (at[0] == '/' && at[1] == '*')
            at = comment_end(at, dialect->nested_comments);
        else
            return at;
    }
}

/* Not so in the cast x::int or the array slice a[1:n]. */
static bool starts_parameter(const struct scanner *scanner, const char *at)
{
    if (*at != ':' || (at > scanner->text && (at[-1] == ':' || is_in_word(at[-1]))))
        return false;
    return starts_word(at[1]) || at[1] == '"' || at[1] == '[';
}

static struct token next_token(struct scanner *scanner)
{
    const struct sql_dialect *dialect = scanner->dialect;
    const char *at = skip_blanks(dialect, scanner->at);
    struct token token = {TOKEN_OTHER, at, at + 1};
    if (!*at)
        token = (struct token){TOKEN_END, at, at};
    else if (*at == ';')
        token.kind = TOKEN_SEMICOLON;
    else if (*at == '\'' || *at == '"' || *at == '`' || (*at == '[' && dialect->brackets))
        token.end = quoted_end(at, false);
    else if (dialect->dollar_quotes && (*at == 'E' || *at == 'e') && at[1] == '\'')
        token.end = quoted_end(at + 1, true);
    else if (dialect->dollar_quotes && *at == '$')
        token.end = dollar_quoted_end(at);
    else if (starts_parameter(scanner, at))
        token = (struct token){TOKEN_PARAMETER, at, starts_word(at[1]) ? word_end(at + 1) : quoted_end(at + 1, false)};
    else if (starts_word(*at))
        token = (struct token){TOKEN_WORD, at, word_end(at)};
    else if (*at == '.' || *at == '@')
        token.end = word_end(at + 1); /* a word here is a name, whatever it spells */
    scanner->at = token.end;
    return token;
}

#define IS_WORD(token, ...) is_one_of(token, (const char *const[]){__VA_ARGS__, NULL})

static bool is_one_of(struct token token, const char *const *words)
{
    size_t length = (size_t)(token.end - token.start);
    for (; token.kind == TOKEN_WORD && *words; words++)
        if (strlen(*words) == length && strncasecmp(*words, token.start, length) == 0)
            return true;
    return false;
}

static bool add_marker(struct sql_statement *statement, struct weir_arena *arena, struct token token, size_t offset)
{
    const char *start = token.start + 1;
    const char *name = starts_word(*start) ? weir_arena_copy(arena, start, (size_t)(token.end - start))
                                           : unquote(arena, start, token.end);
    if (!name || !WEIR_ARENA_EXTEND(arena, statement->markers, statement->marker_count))
        return false;
    statement->markers[statement->marker_count++] = (struct sql_marker){name, offset};
    return true;
}

bool sql_mark(const struct sql_dialect *dialect, const char *sql, struct weir_arena *arena,
              struct sql_statement *statement)
{
    char *text = WEIR_ARENA_NEW(arena, char, strlen(sql) + 1);
    if (!text)
        return false;
    *statement = (struct sql_statement){.text = text};
    struct scanner scanner = {dialect, sql, sql};
    const char *copied = sql;
    size_t length = 0, useful_length = 0;
    for (struct token token = next_token(&scanner); token.kind != TOKEN_END; token = next_token(&scanner)) {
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
    return true;
}

bool sql_is_one_statement(const struct sql_dialect *dialect, const char *sql)
{
    struct scanner scanner = {dialect, sql, sql};
    bool begun = false, ended = false;
    for (struct token token = next_token(&scanner); token.kind != TOKEN_END; token = next_token(&scanner)) {
        if (token.kind == TOKEN_SEMICOLON)
            ended = true;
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

bool sql_check_query(const struct sql_dialect *dialect, const char *sql, struct weir_error *error)
{
    if (!sql_is_one_statement(dialect, sql))
        return weir_fail(error, "a query is exactly one SELECT; put other statements in sql_before");
    struct scanner scanner = {dialect, sql, sql};
    struct token token = next_token(&scanner);
    long depth = 0;
    for (; *token.start == '('; token = next_token(&scanner))
        depth++;
    if (!IS_WORD(token, "SELECT", "WITH", "VALUES", "TABLE"))
        return refuse_in_query(token, error);
    for (; token.kind != TOKEN_END; token = next_token(&scanner)) {
        depth += (*token.start == '(') - (*token.start == ')');
        if (depth < 0) /* it would break out of the parentheses that are put around a query */
            return weir_fail(error, "the query has a \")\" with no \"(\" before it");
        if (IS_WORD(token, "INSERT", "UPDATE", "DELETE", "INTO") ||
            (dialect->runs_on && IS_WORD(token, "CREATE", "ALTER", "DROP", "TRUNCATE", "GRANT", "REVOKE", "DENY",
                                         "EXEC", "EXECUTE", "COMMIT", "BACKUP", "RESTORE", "DBCC")))
            return refuse_in_query(token, error);
    }
    return true;
}

/* `after` is a copy of the scanner, for looking ahead. */
static bool controls_transaction(struct token token, struct scanner after, bool starts_statement, bool in_body)
{
    bool runs_on = after.dialect->runs_on;
    if (!starts_statement && !runs_on)
        return false;
    struct token next = next_token(&after);
    if (IS_WORD(token, "ROLLBACK"))
        return !IS_WORD(next, "TO") && !IS_WORD(next_token(&after), "TO");
    if (IS_WORD(token, "BEGIN", "START", "PREPARE") && IS_WORD(next, "TRANSACTION", "TRAN"))
        return true;
    if (IS_WORD(token, "COMMIT"))
        return true;
    return starts_statement && !in_body && (IS_WORD(token, "END", "ABORT") || (!runs_on && IS_WORD(token, "BEGIN")));
}

/* How many BEGIN ... END bodies, in which triggers and functions hold statements, are open after this token. */
static size_t body_depth(size_t depth, struct token token, struct scanner after)
{
    bool opens_body =
        IS_WORD(token, "BEGIN") && (after.dialect->runs_on || IS_WORD(next_token(&after), "ATOMIC", "SELECT", "INSERT",
                                                                      "UPDATE", "DELETE", "REPLACE", "WITH", "VALUES"));
    if (opens_body || (depth && IS_WORD(token, "CASE")))
        return depth + 1;
    return depth - (depth && IS_WORD(token, "END"));
}

bool sql_check_keeps_transaction(const struct sql_dialect *dialect, const char *sql, struct weir_error *error)
{
    struct scanner scanner = {dialect, sql, sql};
    struct token previous = {TOKEN_SEMICOLON, sql, sql};
    size_t depth = 0;
    for (struct token token = next_token(&scanner); token.kind != TOKEN_END; token = next_token(&scanner)) {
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

const char *sql_statement_end(const struct sql_dialect *dialect, const char *sql)
{
    struct scanner scanner = {dialect, sql, sql};
    struct token token = next_token(&scanner);
    for (size_t depth = 0; token.kind != TOKEN_END && (depth || token.kind != TOKEN_SEMICOLON);
         token = next_token(&scanner))
        depth = body_depth(depth, token, scanner);
    return token.start;
}

bool sql_split_table_name(const char *written, struct weir_arena *arena, struct sql_table_name *name,
                          struct weir_error *error)
{
    name->count = 0;
    for (const char *at = written; name->count < WEIR_COUNT(name->parts); at++) {
        bool quoted = *at == '"' || *at == '[';
        const char *end = quoted ? quoted_end(at, false) : at + strcspn(at, ".");
        const char *part = quoted ? unquote(arena, at, end) : weir_arena_copy(arena, at, (size_t)(end - at));
        if (!part)
            return false;
        if (!*part || (*end && *end != '.'))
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
