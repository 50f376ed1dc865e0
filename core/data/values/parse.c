#include "data/values/parse.h"

#include <ctype.h>

static bool is_blank(char character)
{
    return character == ' ' || character == '\t' || character == '\r' || character == '\n';
}

/* The bytes of the no-break space, wide or narrow, that `text` begins or ends with; else 0. */
static size_t no_break_space(struct span text, bool at_end)
{
    static const struct span spaces[] = {{"\u00a0", 2}, {"\u202f", 3}};
    WEIR_EACH (space, spaces, WEIR_COUNT(spaces))
        if (text.length >= space->length &&
            memcmp(text.bytes + (at_end ? text.length - space->length : 0), space->bytes, space->length) == 0)
            return space->length;
    return 0;
}

static size_t blank_bytes(struct span text, bool at_end)
{
    if (text.length == 0)
        return 0;
    char edge = text.bytes[at_end ? text.length - 1 : 0];
    return edge & 0x80 ? no_break_space(text, at_end) : is_blank(edge);
}

struct span span_trim(struct span text)
{
    for (size_t blank; (blank = blank_bytes(text, false)) > 0;)
        text = (struct span){text.bytes + blank, text.length - blank};
    for (size_t blank; (blank = blank_bytes(text, true)) > 0;)
        text.length -= blank;
    return text;
}

char *copy_trimmed(struct weir_arena *arena, const char *start, const char *end)
{
    while (start < end && isspace((unsigned char)*start))
        start++;
    while (start < end && isspace((unsigned char)end[-1]))
        end--;
    return weir_arena_copy(arena, start, (size_t)(end - start));
}

static char ascii_lower(char character)
{
    return (char)(character >= 'A' && character <= 'Z' ? character - 'A' + 'a' : character);
}

bool span_is_word(struct span text, const char *word)
{
    for (size_t index = 0; index < text.length; index++)
        if (!word[index] || ascii_lower(text.bytes[index]) != ascii_lower(word[index]))
            return false;
    return word[text.length] == '\0';
}

bool bool_parse(struct weir_type type, struct span text, const struct text_style *style, struct value *value,
                struct notation *notation, struct weir_error *error)
{
    (void)type, (void)style, (void)notation;
    static const char *const false_then_true[] = {"false", "true", "0", "1", "no",  "yes",
                                                  "f",     "t",    "n", "y", "off", "on"};
    for (size_t index = 0; index < WEIR_COUNT(false_then_true); index++) {
        if (span_is_word(text, false_then_true[index])) {
            value->integer = index % 2;
            return true;
        }
    }
    return weir_fail(error, "%s is not a bool: write true or false, yes or no, 1 or 0",
                     weir_excerpt(text.bytes, text.length).text);
}

bool value_parse_notation(struct weir_type type, struct span text, const struct text_style *style, struct value *value,
                          struct notation *notation, struct weir_error *error)
{
    *notation = (struct notation){0};
    if (storage_of(type) == STORE_BYTES) {
        *value = (struct value){.span = text};
        return true;
    }
    text = span_trim(text);
    *value = (struct value){.is_null = text.length == 0};
    return value->is_null || type_def_of(type)->parse(type, text, style, value, notation, error);
}

bool value_parse(struct weir_type type, struct span text, const struct text_style *style, struct value *value,
                 struct weir_error *error)
{
    struct notation ignored;
    return value_parse_notation(type, text, style, value, &ignored, error);
}

bool hex_parse(struct span text, char *out, size_t *length, struct weir_error *error)
{
    struct span digits = span_trim(text);
    if (digits.length >= 2 && (digits.bytes[0] == '0' || digits.bytes[0] == '\\') &&
        ascii_lower(digits.bytes[1]) == 'x')
        digits = (struct span){digits.bytes + 2, digits.length - 2};
    for (*length = 0; *length < digits.length / 2; ++*length) {
        int high = hex_digit(digits.bytes[2 * *length]), low = hex_digit(digits.bytes[2 * *length + 1]);
        if (high < 0 || low < 0)
            break;
        out[*length] = (char)(high << 4 | low);
    }
    return 2 * *length == digits.length ||
           weir_fail(error, "%s is not bytes: write two hexadecimal digits for each byte",
                     weir_excerpt(text.bytes, text.length).text);
}

struct value parameter_value(const struct weir_parameter *parameter)
{
    struct value value = {.is_null = true};
    if (!parameter->is_null)
        value_parse(parameter->type, span_of(parameter->value), &(struct text_style){0}, &value,
                    &(struct weir_error){0});
    return value;
}
