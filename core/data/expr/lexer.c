#include "data/expr/lexer.h"

#include "base/characters.h"
#include "base/host.h"
#include "data/values/decimal.h"
#include "data/values/parse.h"

#include <math.h>
#include <string.h>
#include <utf8proc.h>

/* Longer symbols come before their beginnings. */
static const char *const symbols[] = {"==", "!=", "<=", ">=", "&&", "||", "(", ")", ",", "?", ":", ".",
                                      "+",  "-",  "*",  "/",  "%",  "<",  ">", "&", "^", "|", "!", "~"};

/* What people type out of habit from other languages. */
static const struct {
    const char *spelling, *advice;
} habits[] = {
    {"<>", "write != for \"is not equal to\""},
    {"=", "write == to compare"},
    {"'", "text goes in double quotes: \"like this\""},
    {"\u201C", "text goes in straight double quotes: \"like this\""},
    {"\u201D", "text goes in straight double quotes: \"like this\""},
    {"`", "a column's name goes in square brackets: [like this]"},
    {"#", "columns are named, not numbered; a name that starts with # goes in square brackets"},
    {"${", "in an expression, a parameter is written @[name]"},
};

static size_t next_character(const char *text, utf8proc_int32_t *character)
{
    utf8proc_ssize_t length = utf8proc_iterate((const utf8proc_uint8_t *)text, -1, character);
    return length > 0 && *character > 0 ? (size_t)length : 0;
}

size_t word_length(const char *text)
{
    size_t length = 0;
    utf8proc_int32_t character;
    for (size_t size; (size = next_character(text + length, &character)); length += size) {
        utf8proc_category_t category = utf8proc_category(character);
        bool may_start = character == '_' || (category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LO);
        bool may_follow = (category >= UTF8PROC_CATEGORY_MN && category <= UTF8PROC_CATEGORY_ND) || character == '@' ||
                          character == '$' || character == '#';
        if (!may_start && !(may_follow && length))
            break;
    }
    return length;
}

bool token_is(const struct lexeme *token, const char *spelling)
{
    return (token->kind == LEXEME_SYMBOL || token->kind == LEXEME_WORD) && span_is_word(token->source, spelling);
}

static const char *skip_spaces(const char *at)
{
    utf8proc_int32_t character;
    for (size_t size; (size = next_character(at, &character)); at += size)
        if (!(character >= '\t' && character <= '\r') && utf8proc_category(character) != UTF8PROC_CATEGORY_ZS)
            break;
    return at;
}

/* Takes in trailing letters too, so that 12abc is one bad number. */
static size_t number_length(const char *text)
{
    const char *at = text + strspn(text, "0123456789.");
    if ((*at | ' ') == 'e' && (at[1] == '+' || at[1] == '-'))
        at += 2 + strspn(at + 2, "0123456789");
    return (size_t)(at - text) + word_length(at);
}

size_t string_length(const char *text)
{
    for (const char *at = text + 1; *at; at += *at == '\\' && at[1] ? 2 : 1)
        if (*at == '"')
            return (size_t)(at + 1 - text);
    return 0;
}

size_t bracketed_length(const char *text)
{
    for (const char *at = text + 1; *at; at += *at == ']' ? 2 : 1)
        if (*at == ']' && at[1] != ']')
            return (size_t)(at + 1 - text);
    return 0;
}

static bool read_symbol(struct compiler *compiler, const char *at, struct lexeme *token)
{
    for (size_t index = 0; index < WEIR_COUNT(symbols) && !weir_starts_with(at, "<>"); index++) {
        if (weir_starts_with(at, symbols[index])) {
            *token = (struct lexeme){LEXEME_SYMBOL, {at, strlen(symbols[index])}};
            return true;
        }
    }
    for (size_t index = 0; index < WEIR_COUNT(habits); index++)
        if (weir_starts_with(at, habits[index].spelling))
            return compiler_fail(compiler, (struct span){at, strlen(habits[index].spelling)}, "%s",
                                 habits[index].advice) != NULL;
    utf8proc_int32_t character;
    size_t length = next_character(at, &character);
    return compiler_fail(compiler, (struct span){at, length},
                         "%s has no meaning here; text goes in double quotes, and an unusual name in square brackets",
                         weir_excerpt(at, length).text) != NULL;
}

bool token_read(struct compiler *compiler, const char *from, struct lexeme *token)
{
    const char *at = skip_spaces(from), *name = at + (*at == '@');
    *token = (struct lexeme){LEXEME_END, {at, 0}};
    if (!*at)
        return true;
    if (is_digit(*at) || (*at == '.' && is_digit(at[1]))) {
        *token = (struct lexeme){LEXEME_NUMBER, {at, number_length(at)}};
        return true;
    }
    if (*at == '"') {
        *token = (struct lexeme){LEXEME_STRING, {at, string_length(at)}};
        return token->source.length ||
               compiler_fail(compiler, span_of(at),
                             "this text is never closed; end it with \", and write \\\\ for a \\") != NULL;
    }
    size_t length = *name == '[' ? bracketed_length(name) : word_length(name);
    if (!length && *name == '[')
        return compiler_fail(compiler, span_of(name), "this name is never closed; end it with ]") != NULL;
    if (!length && name != at)
        return compiler_fail(compiler, (struct span){at, 1}, "a parameter's name must follow @, as in @[day]") != NULL;
    if (!length)
        return read_symbol(compiler, at, token);
    enum lexeme_kind kind = *name == '[' ? LEXEME_BRACKETED : LEXEME_WORD;
    *token = (struct lexeme){name != at ? LEXEME_VARIABLE : kind, {at, length + (size_t)(name - at)}};
    return true;
}

const char *token_name(struct compiler *compiler, const struct lexeme *token)
{
    const char *at = token->source.bytes + (token->kind == LEXEME_VARIABLE);
    const char *end = token->source.bytes + token->source.length;
    if (*at == '[') {
        at++;
        end--;
    }
    char *name = WEIR_ARENA_NEW(compiler->arena, char, (size_t)(end - at) + 1);
    for (char *out = name; name && at < end; at += *at == ']' ? 2 : 1)
        *out++ = *at;
    return name;
}

/* ---- Literals */

/* The value of \xhhhh, or -1. */
static utf8proc_int32_t escaped_unit(const char *at)
{
    utf8proc_int32_t unit = 0;
    if (!weir_starts_with(at, "\\x"))
        return -1;
    for (size_t index = 2; index < 6; index++) {
        if (hex_digit(at[index]) < 0)
            return -1;
        unit = unit * 16 + hex_digit(at[index]);
    }
    return unit;
}

/* Gives the escape's length, or 0 if it is none. A character past U+FFFF is two escapes, as in UTF-16. */
static size_t read_escape(const char *at, utf8proc_int32_t *character)
{
    static const char letters[] = "abfnrtv\"\\", meanings[] = "\a\b\f\n\r\t\v\"\\";
    const char *letter = strchr(letters, at[1]);
    if (letter) {
        *character = (unsigned char)meanings[letter - letters];
        return 2;
    }
    *character = escaped_unit(at);
    if (*character < 0xD800 || *character > 0xDFFF)
        return *character > 0 ? 6 : 0;
    utf8proc_int32_t low = escaped_unit(at + 6);
    if (*character > 0xDBFF || low < 0xDC00 || low > 0xDFFF)
        return 0;
    *character = 0x10000 + ((*character - 0xD800) << 10) + (low - 0xDC00);
    return 12;
}

static struct expr *string_literal(struct compiler *compiler, struct span source)
{
    char *text = WEIR_ARENA_NEW(compiler->arena, char, source.length), *out = text;
    if (!text)
        return NULL;
    for (const char *at = source.bytes + 1; at < source.bytes + source.length - 1;) {
        if (*at != '\\') {
            *out++ = *at++;
            continue;
        }
        utf8proc_int32_t character;
        size_t length = read_escape(at, &character);
        if (!length)
            return compiler_fail(compiler, (struct span){at, 1 + next_character(at + 1, &character)},
                                 "this is not an escape; write \\\\ for a backslash, as in \"\\\\d+\", or use one of "
                                 "\\n \\t \\r \\\" \\x00E9");
        out += utf8proc_encode_char(character, (utf8proc_uint8_t *)out);
        at += length;
    }
    return expr_text(compiler, source, text);
}

static struct expr *bad_number(struct compiler *compiler, struct span source)
{
    return compiler_fail(compiler, source,
                         "%s is not a number; a column's name that starts with a digit goes in square brackets",
                         weir_excerpt(source.bytes, source.length).text);
}

static struct expr *integer_literal(struct compiler *compiler, struct span source, bool negated)
{
    bool is_hex = source.length > 2 && source.bytes[0] == '0' && (source.bytes[1] | ' ') == 'x';
    int base = is_hex ? 16 : 10;
    size_t first = is_hex ? 2 : 0, end = first;
    int128 value = 0;
    for (int digit; end < source.length && (digit = hex_digit(source.bytes[end])) >= 0 && digit < base; end++)
        value = MIN(value * base + digit, (int128)UINT64_MAX);
    struct span suffix = {source.bytes + end, source.length - end};
    if (end == first ||
        (suffix.length && !span_is_word(suffix, "U") && !span_is_word(suffix, "L") && !span_is_word(suffix, "UL")))
        return bad_number(compiler, source);
    if (value > (int128)INT64_MAX + negated)
        return compiler_fail(compiler, source,
                             "this is too large for an int; end it with a point to make it a decimal");
    return expr_constant(compiler, source, TYPE_OF(WEIR_INT), (struct value){.integer = negated ? -value : value});
}

static struct expr *decimal_literal(struct compiler *compiler, struct span source, bool negated)
{
    const char *point = memchr(source.bytes, '.', source.length), *end = source.bytes + source.length;
    const char *first = source.bytes + strspn(source.bytes, "0");
    size_t precision = (size_t)(end - first) - 1, scale = (size_t)(end - point) - 1;
    if (memchr(point + 1, '.', scale))
        return bad_number(compiler, source);
    if (precision > WEIR_MAX_PRECISION)
        return compiler_fail(compiler, source, "a decimal holds at most %d digits; add e0 to make this a float",
                             WEIR_MAX_PRECISION);
    int128 digits = 0;
    for (const char *at = first; at < end; at++)
        digits = at == point ? digits : digits * 10 + (*at - '0');
    return expr_constant(compiler, source, DECIMAL_TYPE(MAX(precision, 1), scale),
                         (struct value){.integer = negated ? -digits : digits});
}

static struct expr *float_literal(struct compiler *compiler, struct span source, bool negated)
{
    char last = (char)(source.bytes[source.length - 1] | ' ');
    struct span number = {source.bytes, source.length - (last == 'f' || last == 'l')};
    struct value value;
    struct weir_error ignored;
    if (!value_parse(TYPE_OF(WEIR_FLOAT), number, &(struct text_style){.decimal_mark = '.'}, &value, &ignored) ||
        !isfinite(value.real))
        return bad_number(compiler, source);
    value.real = negated ? -value.real : value.real;
    return expr_constant(compiler, source, TYPE_OF(WEIR_FLOAT), value);
}

struct expr *token_literal(struct compiler *compiler, const struct lexeme *token, bool negated)
{
    struct span source = token->source;
    if (token->kind == LEXEME_STRING)
        return string_literal(compiler, source);
    size_t plain = strspn(source.bytes, "0123456789.");
    bool has_point = memchr(source.bytes, '.', plain) != NULL;
    if (plain < source.length && (has_point || (source.bytes[plain] | ' ') == 'e'))
        return float_literal(compiler, source, negated);
    return has_point ? decimal_literal(compiler, source, negated) : integer_literal(compiler, source, negated);
}
