/* A value as a text file holds it. */
#pragma once

#include "data/values/format.h"

#include <string.h>

/* For any type but text and bytes. `room` has FORMAT_ROOM bytes. */
static inline struct span format_for_file(char *room, struct weir_type type, const struct value *value,
                                          bool has_decimal_comma)
{
    size_t length = (size_t)(value_format(room, type, value) - room);
    char *point = has_decimal_comma && weir_type_is_number(type) ? memchr(room, '.', length) : NULL;
    if (point)
        *point = ',';
    return (struct span){room, length};
}
