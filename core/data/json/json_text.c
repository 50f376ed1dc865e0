#include "data/json/json_text.h"

static int32_t code_unit(const char *digits)
{
    int32_t unit = 0;
    for (int index = 0; index < 4; index++)
        unit = 16 * unit + hex_digit(digits[index]);
    return unit;
}

char *json_unescape(char *out, struct span string)
{
    enum { HIGH_HALF = 0xd800, LOW_HALF = 0xdc00, HALF_MASK = 0x3ff, CODE_BYTES = 6 };
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    for (const char *at = string.bytes, *end = at + string.length;;) {
        const char *escape = json_find_special(at, end);
        out = mempcpy(out, at, (size_t)(escape - at));
        if (escape == end)
            return out;
        if (escape[1] != 'u') {
            *out++ = meanings[strchr(letters, escape[1]) - letters];
            at = escape + 2;
            continue;
        }
        int32_t character = code_unit(escape + 2);
        at = escape + CODE_BYTES;
        int32_t low = at < end && at[0] == '\\' && at[1] == 'u' ? code_unit(at + 2) : 0;
        if ((character & ~HALF_MASK) == HIGH_HALF && (low & ~HALF_MASK) == LOW_HALF) {
            character = 0x10000 + ((character & HALF_MASK) << 10 | (low & HALF_MASK));
            at += CODE_BYTES;
        }
        if (!utf8proc_codepoint_valid(character))
            return NULL;
        out += utf8proc_encode_char(character, (utf8proc_uint8_t *)out);
    }
}

bool fail_half_character(struct weir_error *error)
{
    return weir_fail(error, "the string holds half of a surrogate pair, which is no character");
}

struct span json_key_text(const struct json_cursor *cursor, struct span key, struct weir_text *room)
{
    if (!cursor->has_escapes)
        return key;
    room->failed |= !WEIR_RESERVE(room->memory, room->bytes, room->capacity, key.length);
    const char *end = room->failed ? NULL : json_unescape(room->bytes, key);
    return end ? (struct span){room->bytes, (size_t)(end - room->bytes)} : key;
}

void json_add_string(struct weir_text *out, struct span text)
{
    static const char specials[] = "\"\\\n\r\t", letters[] = "\"\\nrt";
    weir_text_append(out, "\"", 1);
    for (const char *at = text.bytes, *end = at + text.length; at < end;) {
        const char *special = json_find_special(at, end);
        weir_text_append(out, at, (size_t)(special - at));
        if (special == end)
            break;
        const char *known = *special ? strchr(specials, *special) : NULL;
        if (known)
            weir_text_append(out, (char[]){'\\', letters[known - specials]}, 2);
        else
            weir_text_format(out, "\\u%04x", (unsigned)*special);
        at = special + 1;
    }
    weir_text_append(out, "\"", 1);
}

void json_add_compact(struct weir_text *out, struct span json)
{
    struct json_cursor cursor = {.at = json.bytes, .end = json.bytes + json.length};
    while (json_peek(&cursor)) {
        const char *start = cursor.at;
        while (cursor.at < cursor.end && !json_is_space(*cursor.at)) {
            if (*cursor.at == '"')
                json_pass_string(&cursor);
            else
                cursor.at++;
        }
        weir_text_append(out, start, (size_t)(cursor.at - start));
    }
}

struct span json_pointer_step(const char **pointer, char *out)
{
    size_t length = 0;
    const char *at = *pointer + 1;
    for (; *at && *at != '/'; at++)
        out[length++] = (char)(*at == '~' && (at[1] == '0' || at[1] == '1') ? "~/"[*++at - '0'] : *at);
    *pointer = at;
    return (struct span){out, length};
}

size_t json_step_index(struct span step)
{
    size_t index = 0;
    for (size_t at = 0; at < step.length; at++) {
        if (!is_digit(step.bytes[at]) || at == NARROW_PRECISION)
            return SIZE_MAX;
        index = 10 * index + (size_t)(step.bytes[at] - '0');
    }
    return step.length > 0 ? index : SIZE_MAX;
}
