#include "views/nullable_text.h"

#include <string.h>
#include <strings.h>

const char *copy_or_null(struct weir_arena *arena, const char *text)
{
    return text ? text_or(weir_arena_text(arena, text), "") : NULL;
}

bool same_text(const char *left, const char *right)
{
    return left && right && strcmp(left, right) == 0;
}

const char *text_or(const char *text, const char *otherwise)
{
    return text ? text : otherwise;
}

const char *type_text_of(struct weir_arena *arena, struct weir_type type)
{
    return copy_or_null(arena, weir_type_label(type).text);
}

bool reads_as_true(const char *text)
{
    return text && (strcasecmp(text, "true") == 0 || strcasecmp(text, "yes") == 0 || strcasecmp(text, "on") == 0);
}
