/* Looking at UTF-8 a byte at a time, whatever the locale. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Whether the byte is the second or a later one of a character. */
static inline bool is_continuation(char byte)
{
    return (byte & 0xC0) == 0x80;
}

static inline size_t character_count(const char *bytes, size_t length)
{
    size_t count = 0;
    for (size_t at = 0; at < length; at++)
        count += !is_continuation(bytes[at]);
    return count;
}

/* Excel and ODBC measure text in these. A character of four bytes takes two. */
static inline size_t utf16_unit_count(const char *bytes, size_t length)
{
    size_t count = 0;
    for (size_t at = 0; at < length; at++)
        count += !is_continuation(bytes[at]) + ((unsigned char)bytes[at] >= 0xF0);
    return count;
}

static inline bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

/* From 0 to 15, or -1. */
static inline int hex_digit(char character)
{
    if (is_digit(character))
        return character - '0';
    int lower = character | ' ';
    return lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : -1;
}
