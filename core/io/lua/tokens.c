#include "weir/script.h"

#include "base/host.h"

#include <ctype.h>
#include <string.h>

static const char lua_keywords[] =
    " and break do else elseif end false for function goto if in local nil not or repeat "
    "return then true until while ";
static const char sql_keywords[] =
    " all alter and as asc begin between by call case cast create cross delete desc distinct drop else end except exec "
    "exists from full group having in index inner insert intersect into is join left like limit merge not null on or "
    "order outer over partition right select set table then top truncate union update using values view when where "
    "with ";

static bool is_in_name(char character)
{
    return (unsigned char)character >= 0x80 || character == '_' || isalnum((unsigned char)character);
}

static const char *after(const char *code, const char *close)
{
    const char *found = strstr(code, close);
    return found ? found + strlen(close) : code + strlen(code);
}

/* Lua's [[ ]] and [==[ ]==]. NULL if none opens here. */
static const char *after_long_bracket(const char *code)
{
    size_t level = *code == '[' ? strspn(code + 1, "=") : 0;
    if (*code != '[' || code[level + 1] != '[')
        return NULL;
    for (const char *at = strchr(code, ']'); at; at = strchr(at + 1, ']'))
        if (strspn(at + 1, "=") == level && at[level + 1] == ']')
            return at + level + 2;
    return code + strlen(code);
}

static const char *after_quoted(const char *code, bool is_lua)
{
    const char *at = code + 1;
    while (*at && *at != *code && !(is_lua && *at == '\n'))
        at += is_lua && *at == '\\' && at[1] ? 2 : 1;
    return at + (*at == *code);
}

static struct weir_token word_at(const char *code, bool is_lua)
{
    bool is_number = isdigit((unsigned char)*code);
    size_t length = 0;
    while (is_in_name(code[length]) || (is_number && code[length] == '.'))
        length++;
    struct weir_label word = weir_label_format(" %.*s ", (int)MIN(length, 20), code);
    bool is_keyword = is_lua ? strstr(lua_keywords, word.text) : strcasestr(sql_keywords, word.text);
    return (struct weir_token){is_number    ? WEIR_TOKEN_NUMBER
                               : is_keyword ? WEIR_TOKEN_KEYWORD
                                            : WEIR_TOKEN_NAME,
                               code, length};
}

struct weir_token weir_token_at(enum weir_language language, const char *code)
{
    bool is_lua = language == WEIR_LUA_TEXT;
    enum weir_token_kind kind = WEIR_TOKEN_COMMENT;
    const char *end = NULL;
    if (is_in_name(*code))
        return word_at(code, is_lua);
    if (weir_starts_with(code, "--")) {
        end = is_lua ? after_long_bracket(code + 2) : NULL;
        end = end ? end : strchrnul(code, '\n');
    } else if (!is_lua && weir_starts_with(code, "/*")) {
        end = after(code + 2, "*/");
    } else if (*code == '"' || *code == '\'' || (is_lua && (end = after_long_bracket(code)))) {
        kind = is_lua || *code == '\'' ? WEIR_TOKEN_TEXT : WEIR_TOKEN_NAME;
        end = end ? end : after_quoted(code, is_lua);
    } else if (!*code || isspace((unsigned char)*code)) {
        kind = WEIR_TOKEN_SPACE;
        end = code + strspn(code, " \t\r\n\v\f");
    } else {
        kind = WEIR_TOKEN_SIGN;
        end = code + (strchr("=~<>", *code) && code[1] == '=' ? 2 : *code == '.' ? strspn(code, ".") : 1);
    }
    return (struct weir_token){kind, code, (size_t)(end - code)};
}

bool weir_token_is(struct weir_token token, const char *text)
{
    return token.length == strlen(text) && strncmp(token.start, text, token.length) == 0;
}
