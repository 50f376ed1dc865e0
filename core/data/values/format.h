/* Value to text, in weir's one written form: 7, 1.50, true, 2026-01-31, 2026-01-31 08:00:00. */
#pragma once

#include "data/values/type_def.h"

/* Room for any value that is not text or bytes, scribbling included. */
#define FORMAT_ROOM 64

/* Writes a value that is not NULL, text or bytes, with no NUL after it. Returns its end.
 * Loops over a column use format_written.h. */
static inline char *value_format(char *out, struct weir_type type, const struct value *value)
{
    const struct type_def *def = type_def_of(type);
    return def->format_int64 ? def->format_int64(out, (int64_t)value->integer) : def->format(out, type, value);
}

/* Any value but NULL; bytes are written as hexadecimal. */
void value_append(struct weir_text *text, struct weir_type type, const struct value *value);
/* For messages: any value, NULL included; text is quoted and cut short. */
struct weir_label value_label(struct weir_type type, const struct value *value);

/* Writes two characters for each byte, and returns their end. */
char *hex_format(char *out, struct span bytes);
