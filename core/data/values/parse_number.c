/* A number is first read into its digits and a power of ten, whatever its notation, and then fitted to its type. */
#include "base/host.h"
#include "data/values/floats.h"
#include "data/values/parse.h"

#include <math.h>
#include <string.h>

enum {
    MAX_EXPONENT = 1 << 28,
    SPREADSHEET_ROUNDS_FROM = 12 /* digits: it saves 123456789012 as 1.23457E+11 */
};

struct numeral {
    bool negative;
    char digits[FLOAT_MAX_DIGITS]; /* no leading or trailing zeros, so none at all for 0 */
    size_t count;
    int exponent;
    bool has_spreadsheet_exponent;
    char mark; /* that it is written for; 0 if it suits both */
    uint64_t currency;
};

enum numeral_outcome { READ, MALFORMED, AMBIGUOUS };

static bool take_prefix(struct span *text, const char *prefix)
{
    size_t length = strlen(prefix);
    if (text->length < length || memcmp(text->bytes, prefix, length) != 0)
        return false;
    *text = (struct span){text->bytes + length, text->length - length};
    return true;
}

/* Whether it was a minus. */
static bool take_sign(struct span *text)
{
    return !take_prefix(text, "+") && (take_prefix(text, "-") || take_prefix(text, "\u2212"));
}

/* Prices write 100,- or 100.-- for a whole amount. This leaves the decimal mark. */
static void take_missing_cents(struct span *text)
{
    static const char *const dashes[] = {"-", "--", "=", "\u2013", "\u2013\u2013", "\u2014", "\u2212"};
    if (text->length == 0 || is_digit(text->bytes[text->length - 1]))
        return;
    size_t end = text->length;
    while (end > 0 && text->bytes[end - 1] != '.' && text->bytes[end - 1] != ',')
        end--;
    for (size_t index = 0; end > 0 && index < WEIR_COUNT(dashes); index++)
        if (span_is_word((struct span){text->bytes + end, text->length - end}, dashes[index]))
            text->length = end;
}

/* Accounts write (5) or 5- for -5. */
static bool take_closing_sign(struct span *text)
{
    if (text->length == 0)
        return false;
    char last = text->bytes[text->length - 1];
    if (last != '-' && !(last == ')' && take_prefix(text, "(")))
        return false;
    text->length--;
    return true;
}

/* Takes what stands around the digits. The currency may be outside the sign or inside it. */
static void take_affixes(struct span *text, struct numeral *numeral)
{
    numeral->currency = take_currency(text);
    take_missing_cents(text);
    numeral->negative = take_closing_sign(text) || take_sign(text);
    if (!numeral->currency)
        numeral->currency = take_currency(text);
    take_missing_cents(text);
}

static size_t count_digits(struct span text)
{
    size_t count = 0;
    while (count < text.length && is_digit(text.bytes[count]))
        count++;
    return count;
}

/* Cuts the exponent, if there is one, off the end of `*text`. */
static bool take_exponent(struct span *text, struct numeral *numeral)
{
    size_t at = 0;
    while (at < text->length && text->bytes[at] != 'e' && text->bytes[at] != 'E')
        at++;
    if (at == text->length)
        return true;
    struct span rest = {text->bytes + at, text->length - at};
    text->length = at;
    numeral->has_spreadsheet_exponent = rest.length > 1 && memcmp(rest.bytes, "E+", 2) == 0;
    rest = (struct span){rest.bytes + 1, rest.length - 1};
    bool negative = take_sign(&rest);
    if (rest.length == 0 || count_digits(rest) != rest.length)
        return false;
    for (size_t index = 0; index < rest.length && numeral->exponent < MAX_EXPONENT / 10; index++)
        numeral->exponent = numeral->exponent * 10 + rest.bytes[index] - '0';
    numeral->exponent *= negative ? -1 : 1;
    return true;
}

/* Whether the digits before the decimal mark are bare, or in groups of three (or India's twos and a three). */
static bool is_well_grouped(struct span whole)
{
    static const char *const separators[] = {",", ".", " ", "'", "\u00a0", "\u202f", "\u2009", "\u2019"};
    size_t first = count_digits(whole);
    if (first == whole.length)
        return true;
    if (first == 0 || first > 3 || whole.bytes[0] == '0')
        return false;
    for (size_t index = 0; index < WEIR_COUNT(separators); index++) {
        struct span rest = {whole.bytes + first, whole.length - first};
        size_t width = 0;
        while (take_prefix(&rest, separators[index])) {
            size_t digits = count_digits(rest);
            if (digits == rest.length)
                return digits == 3;
            width = width ? width : digits;
            if (digits != width || (width != 3 && (width != 2 || index != 0 || first > 2)))
                return false;
            rest = (struct span){rest.bytes + digits, rest.length - digits};
        }
    }
    return false;
}

/* Sets `*mark` to where the decimal mark is, or to the length if there is none. */
static enum numeral_outcome find_mark(struct span text, const struct text_style *style, bool point_is_ambiguous,
                                      size_t *mark)
{
    if (style->decimal_mark) {
        const char *first = memchr(text.bytes, style->decimal_mark, text.length);
        *mark = first ? (size_t)(first - text.bytes) : text.length;
        return READ;
    }
    *mark = text.length;
    for (size_t index = 0; index < text.length; index++)
        if (text.bytes[index] == '.' || text.bytes[index] == ',')
            *mark = index;
    if (*mark == text.length)
        return READ;
    if (memchr(text.bytes, text.bytes[*mark], *mark)) {
        *mark = text.length;
        return READ;
    }
    return (text.bytes[*mark] == ',' || point_is_ambiguous) && is_well_grouped(text) ? AMBIGUOUS : READ;
}

static void collect_digits(struct span text, size_t mark, struct numeral *numeral)
{
    for (size_t index = 0; index < text.length; index++) {
        char digit = text.bytes[index];
        if (!is_digit(digit))
            continue;
        numeral->exponent -= index > mark;
        if (numeral->count == FLOAT_MAX_DIGITS) {
            /* All that matters of the rest is whether it is zero. */
            numeral->exponent++;
            if (digit != '0')
                numeral->digits[FLOAT_MAX_DIGITS - 1] = '1';
        } else if (numeral->count > 0 || digit != '0') {
            numeral->digits[numeral->count++] = digit;
        }
    }
    for (; numeral->count > 0 && numeral->digits[numeral->count - 1] == '0'; numeral->count--)
        numeral->exponent++;
}

/* A separator of thousands shows that the decimal mark is the other one. */
static char mark_shown(struct span text, size_t mark)
{
    if (mark < text.length)
        return text.bytes[mark];
    return memchr(text.bytes, ',', text.length) ? '.' : memchr(text.bytes, '.', text.length) ? ',' : '\0';
}

static enum numeral_outcome read_numeral(struct span text, const struct text_style *style, bool point_is_ambiguous,
                                         struct numeral *numeral)
{
    take_affixes(&text, numeral);
    numeral->count = 0;
    numeral->exponent = 0;
    numeral->has_spreadsheet_exponent = false;
    size_t full_length = text.length, mark;
    if (text.length > MAX_EXPONENT || !take_exponent(&text, numeral))
        return MALFORMED;
    if (find_mark(text, style, point_is_ambiguous || numeral->currency, &mark) == AMBIGUOUS &&
        text.length == full_length)
        return AMBIGUOUS;
    size_t after_mark = mark + (mark < text.length);
    struct span fraction = {text.bytes + after_mark, text.length - after_mark};
    if (mark + fraction.length == 0 || count_digits(fraction) != fraction.length ||
        !is_well_grouped((struct span){text.bytes, mark}))
        return MALFORMED;
    collect_digits(text, mark, numeral);
    numeral->mark = mark_shown(text, mark);
    return READ;
}

static int128 whole_number(const struct numeral *numeral)
{
    int128 number = 0;
    for (size_t index = 0; index < numeral->count; index++)
        number = number * 10 + (numeral->digits[index] - '0');
    return number;
}

static bool fit_float(const struct numeral *numeral, struct span text, struct value *value, struct weir_error *error)
{
    enum { DIGITS_IN_64_BITS = 19 };
    double magnitude = numeral->count <= DIGITS_IN_64_BITS
                           ? float_from_digits((uint64_t)whole_number(numeral), numeral->exponent)
                           : float_from_long_digits(numeral->digits, numeral->count, numeral->exponent);
    if (isinf(magnitude) || (magnitude == 0 && numeral->count > 0))
        return weir_fail(error, "%s is too %s for a float", weir_excerpt(text.bytes, text.length).text,
                         magnitude == 0 ? "small" : "large (overflow)");
    value->real = numeral->negative ? -magnitude : magnitude;
    return true;
}

static bool fit_exact(const struct numeral *numeral, struct weir_type type, struct span text, struct value *value,
                      struct weir_error *error)
{
    if (numeral->count == 0)
        return true;
    bool is_int = type.kind == WEIR_INT;
    int padding = numeral->exponent + type.scale, digits = (int)numeral->count + padding;
    if (padding < 0 && is_int)
        return weir_fail(error, "%s is not a whole number; declare the column as a decimal or a float",
                         weir_excerpt(text.bytes, text.length).text);
    if (padding < 0)
        return weir_fail(error, "%s has more digits after the decimal mark than %s holds",
                         weir_excerpt(text.bytes, text.length).text, weir_type_label(type).text);
    if (is_int && numeral->has_spreadsheet_exponent && padding > 0 && digits >= SPREADSHEET_ROUNDS_FROM)
        return weir_fail(error, "%s was rounded by a spreadsheet; save every digit, or declare the column as a float",
                         weir_excerpt(text.bytes, text.length).text);
    if (digits <= (is_int ? WEIR_MAX_PRECISION : type.precision)) {
        value->integer = whole_number(numeral) * power_of_ten((unsigned)padding) * (numeral->negative ? -1 : 1);
        if (!is_int || value->integer == (int64_t)value->integer)
            return true;
    }
    return weir_fail(error, "%s is too large for %s (overflow)", weir_excerpt(text.bytes, text.length).text,
                     weir_type_label(type).text);
}

/* Half away from zero. */
static void round_numeral(struct numeral *numeral, int scale)
{
    int kept = (int)numeral->count + numeral->exponent + scale;
    if (kept >= (int)numeral->count)
        return;
    bool rounds_up = kept >= 0 && numeral->digits[kept] >= '5';
    numeral->count = (size_t)MAX(kept, 0);
    numeral->exponent = -scale;
    for (; rounds_up && numeral->count > 0 && numeral->digits[numeral->count - 1] == '9'; numeral->count--)
        numeral->exponent++;
    if (rounds_up && numeral->count == 0)
        numeral->digits[numeral->count++] = '0';
    if (rounds_up)
        numeral->digits[numeral->count - 1]++;
}

static bool read_named_float(struct span text, double *real)
{
    bool negative = take_sign(&text);
    if (span_is_word(text, "nan"))
        *real = NAN;
    else if (span_is_word(text, "inf") || span_is_word(text, "infinity"))
        *real = negative ? -INFINITY : INFINITY;
    else
        return false;
    return true;
}

bool number_parse(struct weir_type type, struct span text, const struct text_style *style, struct value *value,
                  struct notation *notation, struct weir_error *error)
{
    struct numeral numeral;
    /* In a whole number, 1.000 is at least as likely to be a thousand as to be one, unless a cast is to round it. */
    bool is_whole = type.kind == WEIR_INT || (type.kind == WEIR_DECIMAL && type.scale == 0 && !style->is_lenient);
    enum numeral_outcome outcome = read_numeral(text, style, style->comma_is_likely || is_whole, &numeral);
    if (outcome == READ) {
        notation->aspects[ASPECT_DECIMAL_MARK] = style->decimal_mark ? 0 : (uint64_t)numeral.mark;
        notation->aspects[ASPECT_CURRENCY] = numeral.currency;
        if (type.kind == WEIR_DECIMAL && style->is_lenient)
            round_numeral(&numeral, type.scale);
        return type.kind == WEIR_FLOAT ? fit_float(&numeral, text, value, error)
                                       : fit_exact(&numeral, type, text, value, error);
    }
    if (type.kind == WEIR_FLOAT && read_named_float(text, &value->real))
        return true;
    struct weir_label shown = weir_excerpt(text.bytes, text.length);
    if (outcome == AMBIGUOUS)
        return weir_fail_setting(error, "decimal_mark",
                                 "%s can be read two ways, with a decimal mark or a thousands separator; "
                                 "set decimal_mark to point or comma",
                                 shown.text);
    if (style->decimal_mark && read_numeral(text, &(struct text_style){0}, false, &numeral) != MALFORMED)
        return weir_fail_setting(error, "decimal_mark", "%s is not a number while decimal_mark is %s", shown.text,
                                 style->decimal_mark == ',' ? "comma" : "point");
    return weir_fail(error, "%s is not %s", shown.text, type.kind == WEIR_INT ? "an int" : "a number");
}
