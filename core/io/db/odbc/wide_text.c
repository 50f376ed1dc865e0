#include "io/db/odbc/odbc.h"

#include <utf8proc.h>

_Static_assert(sizeof(SQLWCHAR) == 2, "unixODBC's wide text is UTF-16");

enum { HIGH_HALF = 0xD800, LOW_HALF = 0xDC00, HALF_BITS = 10, HALF_MASK = 0x3FF, FIRST_PAIRED = 0x10000 };

size_t wide_from_utf8(SQLWCHAR *wide, struct span text)
{
    const uint8_t *at = (const uint8_t *)text.bytes, *end = at + text.length;
    SQLWCHAR *to = wide;
    while (at < end) {
        int32_t point = *at;
        utf8proc_ssize_t length = point < 0x80 ? 1 : utf8proc_iterate(at, end - at, &point);
        at += MAX(length, 1);
        if (point >= FIRST_PAIRED) {
            *to++ = (SQLWCHAR)(HIGH_HALF + ((point - FIRST_PAIRED) >> HALF_BITS));
            point = LOW_HALF + (point & HALF_MASK);
        }
        *to++ = (SQLWCHAR)point;
    }
    return (size_t)(to - wide);
}

static int32_t unit_at(const void *wide, size_t index)
{
    SQLWCHAR unit;
    memcpy(&unit, (const char *)wide + index * sizeof unit, sizeof unit);
    return unit;
}

size_t wide_to_utf8(char *text, const void *wide, size_t units)
{
    uint8_t *to = (uint8_t *)text;
    for (size_t i = 0; i < units; i++) {
        int32_t point = unit_at(wide, i);
        if ((point & ~HALF_MASK) == HIGH_HALF && i + 1 < units && (unit_at(wide, i + 1) & ~HALF_MASK) == LOW_HALF)
            point = FIRST_PAIRED + ((point & HALF_MASK) << HALF_BITS) + (unit_at(wide, ++i) & HALF_MASK);
        if (point < 0x80)
            *to++ = (uint8_t)point;
        else
            to += utf8proc_encode_char(point, to);
    }
    return (size_t)((char *)to - text);
}

struct span odbc_text_to_utf8(char *room, SQLSMALLINT c_type, struct span fetched)
{
    if (c_type == SQL_C_CHAR)
        return (struct span){memcpy(room, fetched.bytes, fetched.length), fetched.length};
    return (struct span){room, wide_to_utf8(room, fetched.bytes, fetched.length / sizeof(SQLWCHAR))};
}

SQLWCHAR *wide_copy(struct weir_arena *arena, const char *text)
{
    SQLWCHAR *wide = text ? WEIR_ARENA_NEW(arena, SQLWCHAR, strlen(text) + 1) : NULL;
    if (wide)
        wide_from_utf8(wide, span_of(text));
    return wide;
}

const char *narrow_copy(struct weir_arena *arena, const SQLWCHAR *wide)
{
    size_t units = 0;
    while (wide && wide[units])
        units++;
    char *text = wide ? WEIR_ARENA_NEW(arena, char, 3 * units + 1) : NULL;
    if (text)
        wide_to_utf8(text, wide, units);
    return text;
}
