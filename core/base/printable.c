#include "weir/text.h"

#include <stdio.h>
#include <string.h>
#include <utf8proc.h>

/* Overrides of the writing direction, and Unicode's own line ends, rearrange a line as control characters do. */
static bool steers_terminal(int32_t character)
{
    return utf8proc_category(character) == UTF8PROC_CATEGORY_CC || (character >= 0x2028 && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

struct weir_shown weir_show_character(const char *bytes, size_t length)
{
    int32_t character;
    utf8proc_ssize_t size = utf8proc_iterate((const uint8_t *)bytes, (utf8proc_ssize_t)length, &character);
    struct weir_shown shown = {.consumed = size > 0 ? (size_t)size : 1};
    if (size > 0 && !steers_terminal(character))
        memcpy(shown.text, bytes, shown.consumed);
    else if (size > 1)
        snprintf(shown.text, sizeof shown.text, "\\u%04x", (unsigned)character);
    else if (*bytes == '\n' || *bytes == '\r' || *bytes == '\t')
        snprintf(shown.text, sizeof shown.text, "\\%c", *bytes == '\n' ? 'n' : *bytes == '\r' ? 'r' : 't');
    else
        snprintf(shown.text, sizeof shown.text, "\\x%02x", (unsigned char)*bytes);
    return shown;
}
