#include "project/mentions.h"

#include <ctype.h>

/* How a language mentions a parameter, and the stretches of it in which nothing is a mention. */
struct syntax_pair {
    const char *open, *close; /* an empty `close` ends with the word */
};

struct language {
    struct syntax_pair mentions[6], literals[7];
    char escape;
};

static const struct language languages[] = {
    [WEIR_PLAIN_TEXT] = {.mentions = {{"${", "}"}}},
    [WEIR_EXPRESSION_TEXT] =
        {.mentions = {{"@[User::", "]"}, {"@[$Package::", "]"}, {"@[$Project::", "]"}, {"@[", "]"}, {"@", ""}},
         .literals = {{"\"", "\""}, {"[", "]"}},
         .escape = '\\'},
    [WEIR_SQL_TEXT] = {.mentions = {{":\"", "\""}, {":[", "]"}, {":", ""}},
                       .literals = {{"'", "'"}, {"\"", "\""}, {"[", "]"}, {"--", "\n"}, {"/*", "*/"}, {"::", ""}}},
    [WEIR_LUA_TEXT] = {.mentions = {{"vars.", ""}, {"vars[\"", "\"]"}, {"vars['", "']"}},
                       .literals = {{"\"", "\""}, {"'", "'"}, {"--[[", "]]"}, {"[[", "]]"}, {"--", "\n"}},
                       .escape = '\\'}};

/* The length of the literal or comment that starts here, or else 1. */
static size_t token_length(const struct language *language, const char *text)
{
    for (const struct syntax_pair *literal = language->literals; literal->open; literal++) {
        if (!weir_starts_with(text, literal->open))
            continue;
        size_t length = strlen(literal->open);
        while (text[length] && !weir_starts_with(text + length, literal->close))
            length += text[length] == language->escape && text[length + 1] ? 2 : 1;
        return length + (text[length] ? strlen(literal->close) : 0);
    }
    return 1;
}

static size_t name_length(const char *name, const char *close)
{
    if (*close)
        return strcspn(name, (const char[]){*close, '\0'});
    size_t length = 0;
    while (isalnum((unsigned char)name[length]) || name[length] == '_' || name[length] & 0x80)
        length++;
    return length;
}

bool is_one_mention(const char *text)
{
    return text && weir_starts_with(text, "${") && strchr(text, '}') == text + strlen(text) - 1;
}

void each_mention(enum weir_language language, const char *text, mention_visitor *visit, void *context)
{
    const struct language *syntax =
        &languages[language == WEIR_SQL_TEXT && is_one_mention(text) ? WEIR_PLAIN_TEXT : language];
    while (*text) {
        const struct syntax_pair *mention = syntax->mentions;
        while (mention->open && !weir_starts_with(text, mention->open))
            mention++;
        const char *name = mention->open ? text + strlen(mention->open) : text;
        size_t length = mention->open ? name_length(name, mention->close) : 0;
        if (length && weir_starts_with(name + length, mention->close))
            visit(context, (struct span){name, length});
        text = length ? name + length + (*mention->close && name[length]) : text + token_length(syntax, text);
    }
}
