/* Text to and from UTF-16. Neither direction fails: what is malformed stays so, for the caller's checks to find. */
#include "io/db/odbc/odbc.h"

#include <utf8proc.h>

_Static_assert(sizeof(SQLWCHAR) == 2, "unixODBC's wide text is UTF-16");

iconv_t wide_open(bool to_wide)
{
    iconv_t converter = to_wide ? iconv_open("UTF-16LE", "UTF-8") : iconv_open("UTF-8", "UTF-16LE");
    return (intptr_t)converter == -1 ? NULL : converter;
}

size_t wide_from_utf8(iconv_t converter, SQLWCHAR *wide, struct span text)
{
    char *from = (char *)text.bytes, *to = (char *)wide;
    for (; text.length && (unsigned char)*from < 0x80; text.length--) /* iconv is slow to start */
        to = mempcpy(to, &(SQLWCHAR){(SQLWCHAR)*from++}, sizeof *wide);
    size_t room = text.length * sizeof *wide;
    while (text.length && iconv(converter, &from, &text.length, &to, &room) == (size_t)-1) {
        to = mempcpy(to, &(SQLWCHAR){UINT16_MAX}, sizeof *wide); /* no character, for a stray byte */
        from++;
        text.length--;
    }
    return (size_t)(to - (char *)wide) / sizeof *wide;
}

size_t wide_to_utf8(iconv_t converter, char *text, const void *wide, size_t units)
{
    char *from = (char *)wide, *to = text;
    size_t left = units * sizeof(SQLWCHAR), room = 3 * units;
    for (; left && !from[1] && (unsigned char)*from < 0x80; from += sizeof(SQLWCHAR), left -= sizeof(SQLWCHAR))
        *to++ = *from;
    while (left && iconv(converter, &from, &left, &to, &room) == (size_t)-1) {
        SQLWCHAR half;
        memcpy(&half, from, sizeof half);
        to += utf8proc_encode_char(half, (uint8_t *)to);
        from += sizeof half;
        left -= sizeof half;
    }
    return (size_t)(to - text);
}

struct span odbc_text_to_utf8(iconv_t converter, char *room, SQLSMALLINT c_type, struct span fetched)
{
    if (c_type == SQL_C_CHAR)
        return (struct span){memcpy(room, fetched.bytes, fetched.length), fetched.length};
    return (struct span){room, wide_to_utf8(converter, room, fetched.bytes, fetched.length / sizeof(SQLWCHAR))};
}

SQLWCHAR *wide_copy(const struct database *database, struct weir_arena *arena, const char *text)
{
    SQLWCHAR *wide = text ? WEIR_ARENA_NEW(arena, SQLWCHAR, strlen(text) + 1) : NULL;
    if (wide)
        wide_from_utf8(odbc_link_of(database)->to_wide, wide, span_of(text));
    return wide;
}
