#include "data/json/json_cursor.h"

bool json_fail(struct json_cursor *cursor, const char *expected)
{
    cursor->expected = expected;
    cursor->path.text[0] = '\0';
    return false;
}

bool json_fail_in_member(struct json_cursor *cursor, struct span key)
{
    static const char gap[] = "...";
    const char *path = cursor->path.text;
    if (weir_starts_with(path, gap))
        return false;
    cursor->path = strlen(path) + key.length + sizeof gap < sizeof cursor->path.text
                       ? weir_label_format("/%.*s%s", (int)key.length, key.bytes, path)
                       : weir_label_format("%s%s", gap, path);
    return false;
}

bool json_fail_in_element(struct json_cursor *cursor, size_t index)
{
    return json_fail_in_member(cursor, span_of(weir_label_format("%zu", index).text));
}

bool json_explain(const struct json_cursor *cursor, const char *whole, struct weir_error *error)
{
    enum { SHOWN_BYTES = 16 };
    size_t left = (size_t)(cursor->end - cursor->at), shown = 1;
    while (shown < left && (shown < SHOWN_BYTES || (shown < SHOWN_BYTES + 3 && is_continuation(cursor->at[shown]))) &&
           cursor->at[shown] != '\n' && cursor->at[shown] != '\r')
        shown++;
    if (left == 0)
        weir_fail(error, "%s ends where JSON needs %s", whole, cursor->expected);
    else
        weir_fail(error, "JSON needs %s here, not %s", cursor->expected, weir_excerpt(cursor->at, shown).text);
    const char *path = cursor->path.text;
    return path[0] && weir_fail_within(error, "at %s", weir_excerpt(path, strlen(path)).text);
}

static bool pass_escape(struct json_cursor *cursor)
{
    bool is_code = json_take(cursor, 'u');
    for (int left = is_code ? 4 : 1; left > 0; left--, cursor->at++) {
        char next = (char)(cursor->at < cursor->end ? *cursor->at : '\0');
        if (is_code ? hex_digit(next) < 0 : !next || !strchr("\"\\/bfnrt", next))
            return json_fail(cursor, is_code ? "four hexadecimal digits after \\u" : "an escape after the backslash");
    }
    return true;
}

bool json_pass_escapes(struct json_cursor *cursor)
{
    while (json_take(cursor, '\\')) {
        if (!pass_escape(cursor))
            return false;
        cursor->at = json_find_special(cursor->at, cursor->end);
    }
    return json_take(cursor, '"') || json_fail(cursor, "a closing quote");
}

bool json_pass_word(struct json_cursor *cursor)
{
    const char *word = *cursor->at == 'n' ? "null" : *cursor->at == 't' ? "true" : "false";
    size_t length = *cursor->at == 'n' || *cursor->at == 't' ? 4 : 5;
    if ((size_t)(cursor->end - cursor->at) < length || memcmp(cursor->at, word, length) != 0)
        return json_fail(cursor, "a value");
    cursor->at += length;
    return true;
}

bool json_pass_exponent(struct json_cursor *cursor)
{
    if (cursor->at == cursor->end)
        return true;
    cursor->at++;
    if (!json_take(cursor, '+'))
        json_take(cursor, '-');
    return json_pass_digits(cursor);
}

bool json_pass_container(struct json_cursor *cursor)
{
    bool is_object = *cursor->at == '{';
    if (!json_enter(cursor))
        return false;
    for (size_t count = 0; json_has_next(cursor, is_object ? '}' : ']', count); count++) {
        struct span key = {0};
        if (is_object && !json_pass_key(cursor, &key))
            return false;
        if (!json_pass_value(cursor))
            return is_object ? json_fail_in_member(cursor, key) : json_fail_in_element(cursor, count);
    }
    return !cursor->expected;
}

bool json_pass_end(struct json_cursor *cursor)
{
    return !json_has_more(cursor) || json_fail(cursor, "nothing more");
}
