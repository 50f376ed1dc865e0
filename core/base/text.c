#include "weir/text.h"

#include <stdio.h>
#include <string.h>

static bool make_room(struct weir_text *text, size_t more)
{
    if (!text->failed && !WEIR_RESERVE(text->memory, text->bytes, text->capacity, text->length + more + 1))
        text->failed = true;
    return !text->failed;
}

void weir_text_append(struct weir_text *text, const char *bytes, size_t length)
{
    if (!make_room(text, length))
        return;
    if (length)
        memcpy(text->bytes + text->length, bytes, length);
    text->length += length;
    text->bytes[text->length] = '\0';
}

void weir_text_add(struct weir_text *text, const char *string)
{
    weir_text_append(text, string, strlen(string));
}

void weir_text_vformat(struct weir_text *text, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    size_t length = (size_t)vsnprintf(NULL, 0, format, arguments);
    if (make_room(text, length)) {
        vsnprintf(text->bytes + text->length, length + 1, format, again);
        text->length += length;
    }
    va_end(again);
}

void weir_text_format(struct weir_text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    weir_text_vformat(text, format, arguments);
    va_end(arguments);
}

void weir_text_add_quoted(struct weir_text *text, const char *string, char quote)
{
    weir_text_append(text, &quote, 1);
    for (const char *inner; (inner = strchr(string, quote)); string = inner + 1) {
        weir_text_append(text, string, (size_t)(inner - string) + 1);
        weir_text_append(text, &quote, 1);
    }
    weir_text_add(text, string);
    weir_text_append(text, &quote, 1);
}

void weir_text_add_printable(struct weir_text *text, const char *bytes, size_t length)
{
    for (size_t done = 0; done < length;) {
        struct weir_shown shown = weir_show_character(bytes + done, length - done);
        weir_text_add(text, shown.text);
        done += shown.consumed;
    }
}

const char *weir_text_string(const struct weir_text *text)
{
    return text->bytes ? text->bytes : "";
}

void weir_text_truncate(struct weir_text *text, size_t length)
{
    if (length < text->length) {
        text->length = length;
        text->bytes[length] = '\0';
    }
}

void weir_text_free(struct weir_text *text)
{
    weir_free(text->bytes);
    *text = (struct weir_text){.memory = text->memory};
}

char *weir_text_finish(struct weir_text *text, struct weir_arena *arena)
{
    arena->exhausted |= text->failed;
    char *copy = text->failed ? NULL : weir_arena_copy(arena, text->bytes, text->length);
    weir_text_free(text);
    return copy;
}

const char *weir_vformat(struct weir_arena *arena, const char *format, va_list arguments)
{
    const char *text = weir_arena_vformat(arena, format, arguments);
    return text ? text : "";
}

const char *weir_format(struct weir_arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = weir_vformat(arena, format, arguments);
    va_end(arguments);
    return text;
}

const char *weir_text_keep(struct weir_text *text, struct weir_arena *arena)
{
    const char *kept = weir_text_finish(text, arena);
    return kept ? kept : "";
}
