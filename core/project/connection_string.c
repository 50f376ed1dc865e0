#include "project/connection_string.h"

#include <string.h>

#define BLANKS " \t\r\n"

static char *copy_before(struct weir_arena *arena, const char *start, const char *end)
{
    while (end > start && strchr(BLANKS, end[-1]))
        end--;
    return weir_arena_copy(arena, start, (size_t)(end - start));
}

/* Within quotes or braces, a doubled closing mark is one. */
bool connection_string_next(struct weir_arena *arena, const char **text, struct connection_pair *pair)
{
    const char *key = *text + strspn(*text, ";" BLANKS), *equals = strchr(key, '=');
    if (!equals)
        return false;
    const char *start = equals + 1 + strspn(equals + 1, BLANKS), *end = start;
    char closing = *start == '{' ? '}' : *start == '"' || *start == '\'' ? *start : '\0';
    for (end += closing != '\0'; closing && *end; end++)
        if (*end == closing && *++end != closing)
            break;
    *text = end += strcspn(end, ";");
    char *value = copy_before(arena, start, end), *to = value;
    *pair = (struct connection_pair){copy_before(arena, key, equals), copy_before(arena, start, end), value};
    if (value && closing) {
        for (const char *from = value + 1; *from && (*from != closing || *++from == closing); from++)
            *to++ = *from;
        *to = '\0';
    }
    return pair->key && pair->written && value;
}
