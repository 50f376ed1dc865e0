#include "data/sql_text/sql_tokens.h"

#include "base/host.h"

#include <string.h>
#include <strings.h>

const struct sql_syntax odbc_syntax = {
    .brackets = true, .dollar_quotes = true, .nested_comments = true, .runs_on = true};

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

const char *sql_quoted_end(const char *at, bool backslashes)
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

const char *sql_unquote(struct weir_arena *arena, const char *start, const char *end)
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

/* `at` itself, if no comment starts there. */
static const char *comment_end(const struct sql_syntax *syntax, const char *at)
{
    if ((at[0] == '-' && at[1] == '-') || (syntax->backslashes && at[0] == '#'))
        return at + strcspn(at, syntax->dollar_quotes ? "\r\n" : "\n");
    if (syntax->backslashes && (weir_starts_with(at, "/*!") || weir_starts_with(at, "/*M!")))
        return strchr(at, '!') + 1; /* the server runs what this comment holds */
    size_t depth = at[0] == '/' && at[1] == '*';
    for (at += 2 * depth; *at && depth; at++) {
        bool closes = at[0] == '*' && at[1] == '/', opens = syntax->nested_comments && at[0] == '/' && at[1] == '*';
        depth = depth + opens - closes;
        at += opens || closes;
    }
    return at;
}

/* Not so in the cast x::int or the array slice a[1:n]. */
static bool starts_parameter(const struct scanner *scanner, const char *at)
{
    if (*at != ':' || (at > scanner->text && (at[-1] == ':' || is_in_word(at[-1]))))
        return false;
    return starts_word(at[1]) || at[1] == '"' || at[1] == '[';
}

static const char *parameter_end(const char *name)
{
    if (weir_starts_with(name, "System::"))
        return word_end(name + strlen("System::"));
    return starts_word(*name) ? word_end(name) : sql_quoted_end(name, false);
}

struct token sql_next_token(struct scanner *scanner)
{
    const struct sql_syntax *syntax = scanner->syntax;
    const char *at, *next = scanner->at;
    do {
        at = next + strspn(next, " \t\r\n\f\v");
        next = comment_end(syntax, at);
    } while (next != at);
    struct token token = {TOKEN_OTHER, at, at + 1};
    if (!*at)
        token = (struct token){TOKEN_END, at, at};
    else if (*at == ';')
        token.kind = TOKEN_SEMICOLON;
    else if (*at == '\'' || *at == '"' || *at == '`' || (*at == '[' && syntax->brackets))
        token.end = sql_quoted_end(at, syntax->backslashes && *at != '`');
    else if (syntax->dollar_quotes && (*at == 'E' || *at == 'e') && at[1] == '\'')
        token.end = sql_quoted_end(at + 1, true);
    else if (syntax->dollar_quotes && *at == '$')
        token.end = dollar_quoted_end(at);
    else if (starts_parameter(scanner, at))
        token = (struct token){TOKEN_PARAMETER, at, parameter_end(at + 1)};
    else if (starts_word(*at))
        token = (struct token){TOKEN_WORD, at, word_end(at)};
    else if (*at == '.' || *at == '@')
        token.end = word_end(at + 1); /* a word here is a name, whatever it spells */
    scanner->at = token.end;
    return token;
}

struct token sql_peek(struct scanner scanner)
{
    return sql_next_token(&scanner);
}

size_t sql_token_length(const char *sql)
{
    static const struct sql_syntax tsql = {.brackets = true, .nested_comments = true};
    const char *end = strchr("'\"`[", *sql) ? sql_peek((struct scanner){&tsql, sql, sql}).end : comment_end(&tsql, sql);
    return (size_t)(MAX(MAX(end, word_end(sql)), sql + 1) - sql);
}

bool sql_token_is_one_of(struct token token, const char *const *words)
{
    size_t length = (size_t)(token.end - token.start);
    for (; token.kind == TOKEN_WORD && *words; words++)
        if (strlen(*words) == length && strncasecmp(*words, token.start, length) == 0)
            return true;
    return false;
}

const char *sql_token_name(struct weir_arena *arena, struct token token)
{
    const char *start = token.start + (*token.start == ':' || *token.start == '.');
    return strchr("\"'`[", *start) ? sql_unquote(arena, start, token.end)
                                   : weir_arena_copy(arena, start, (size_t)(token.end - start));
}
