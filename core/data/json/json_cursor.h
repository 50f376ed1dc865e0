/* Reads JSON (RFC 8259) where it lies, and builds nothing. What is passed over is still checked, except for being
 * UTF-8. The text must be followed by WEIR_BLOCK_SLACK. A function that gives false has left the cursor at the fault.
 */
#pragma once

#include "data/values/spans.h"

enum { JSON_MAX_DEPTH = 512 };

/* Start one as {.at, .end}. */
struct json_cursor {
    const char *at, *end;
    unsigned depth;
    bool has_escapes;       /* of the last string */
    const char *expected;   /* after a failure: what should have stood here */
    struct weir_label path; /* and where that is, as a JSON Pointer; a long one loses its start */
};

bool json_fail(struct json_cursor *cursor, const char *expected);
/* These put a step before the failure's path, as it passes up. */
__attribute__((cold)) bool json_fail_in_member(struct json_cursor *cursor, struct span key);
__attribute__((cold)) bool json_fail_in_element(struct json_cursor *cursor, size_t index);
/* Words the failure. `whole` is what has ended, if the cursor has: "the line". Returns false. */
bool json_explain(const struct json_cursor *cursor, const char *whole, struct weir_error *error);

static inline bool json_is_space(char character)
{
    return character == ' ' || character == '\n' || character == '\r' || character == '\t';
}

/* Passes white space, and shows what follows; NUL at the end. */
ALWAYS_INLINE char json_peek(struct json_cursor *cursor)
{
    for (; cursor->at < cursor->end; cursor->at++)
        if (LIKELY(*cursor->at > ' ') || !json_is_space(*cursor->at))
            return *cursor->at;
    return '\0';
}

static inline bool json_has_more(struct json_cursor *cursor)
{
    return json_peek(cursor) || cursor->at < cursor->end;
}

/* The first quote, backslash or control character, or else the end. */
ALWAYS_INLINE const char *json_find_special(const char *at, const char *end)
{
    for (; at < end; at += sizeof(byte_vector)) {
        byte_vector bytes = load_vector(at);
        byte_vector special = (byte_vector)((bytes == '"') | (bytes == '\\') | (bytes < ' '));
#if HAVE_AVX2
        unsigned found = (unsigned)_mm_movemask_epi8((__m128i)special);
        if (found)
            return at + __builtin_ctz(found) < end ? at + __builtin_ctz(found) : end;
#else
        for (size_t index = 0; index < sizeof special; index++)
            if (special[index])
                return at + index < end ? at + index : end;
#endif
    }
    return end;
}

/* The slow parts of the functions below. */
bool json_pass_escapes(struct json_cursor *cursor);
bool json_pass_word(struct json_cursor *cursor);
bool json_pass_exponent(struct json_cursor *cursor);

/* From its opening quote. */
ALWAYS_INLINE bool json_pass_string(struct json_cursor *cursor)
{
    cursor->at = json_find_special(cursor->at + 1, cursor->end);
    cursor->has_escapes = cursor->at == cursor->end || *cursor->at != '"';
    if (UNLIKELY(cursor->has_escapes))
        return json_pass_escapes(cursor);
    cursor->at++;
    return true;
}

ALWAYS_INLINE bool json_pass_digits(struct json_cursor *cursor)
{
    const char *start = cursor->at, *at = start;
    uint64_t others;
    while (!(others = bytes_above_nine(load_word(at) ^ EIGHT_ZEROS)) && at < cursor->end)
        at += sizeof others;
    at += others ? __builtin_ctzll(others) / 8 : 0;
    cursor->at = at < cursor->end ? at : cursor->end;
    return LIKELY(cursor->at > start) || json_fail(cursor, "a digit");
}

ALWAYS_INLINE bool json_take(struct json_cursor *cursor, char character)
{
    if (cursor->at == cursor->end || *cursor->at != character)
        return false;
    cursor->at++;
    return true;
}

ALWAYS_INLINE bool json_pass_number(struct json_cursor *cursor)
{
    cursor->at += *cursor->at == '-';
    const char *first = cursor->at;
    if (!json_pass_digits(cursor))
        return false;
    if (UNLIKELY((*first == '0') & (cursor->at > first + 1))) {
        cursor->at = first;
        return json_fail(cursor, "a number with no leading zero");
    }
    if (json_take(cursor, '.') && !json_pass_digits(cursor))
        return false;
    return LIKELY((*cursor->at | ' ') != 'e') || json_pass_exponent(cursor);
}

/* At a { or [. */
ALWAYS_INLINE bool json_enter(struct json_cursor *cursor)
{
    if (cursor->depth == JSON_MAX_DEPTH)
        return json_fail(cursor, "a depth of at most 512");
    cursor->depth++;
    cursor->at++;
    return true;
}

/* Whether another element or member follows the `count` that have been passed. If not, the cursor has either passed the
 * `closer` or failed, which `expected` tells. */
ALWAYS_INLINE bool json_has_next(struct json_cursor *cursor, char closer, size_t count)
{
    char next = json_peek(cursor);
    if (next == closer) {
        cursor->at++;
        cursor->depth--;
        return false;
    }
    if (count == 0)
        return true;
    if (next != ',')
        return json_fail(cursor, closer == '}' ? "a comma or }" : "a comma or ]");
    cursor->at++;
    return true;
}

/* Passes a member's key and colon. The key lacks its quotes, and keeps any escapes. */
ALWAYS_INLINE bool json_pass_key(struct json_cursor *cursor, struct span *key)
{
    if (json_peek(cursor) != '"')
        return json_fail(cursor, "a key in quotes");
    key->bytes = cursor->at + 1;
    if (!json_pass_string(cursor))
        return false;
    key->length = (size_t)(cursor->at - key->bytes) - 1;
    if (json_peek(cursor) != ':')
        return json_fail(cursor, "a colon");
    cursor->at++;
    return true;
}

/* The slow part of json_pass_value. */
bool json_pass_container(struct json_cursor *cursor);

ALWAYS_INLINE bool json_pass_value(struct json_cursor *cursor)
{
    char first = json_peek(cursor);
    return first == '"'                      ? json_pass_string(cursor)
           : is_digit(first) || first == '-' ? json_pass_number(cursor)
           : first == '{' || first == '['    ? json_pass_container(cursor)
                                             : json_pass_word(cursor);
}

/* Fails unless only white space is left. */
bool json_pass_end(struct json_cursor *cursor);
