#include "io/xlsx/number_cell.h"

#include "base/characters.h"
#include "base/host.h"
#include "data/values/floats.h"
#include "data/values/parse.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_PADDED_DIGITS = 30, MAX_PLAIN_ZEROS = 38, MAX_MASK_BYTES = 255 };

/* ECMA-376, part 1, 18.8.30. Those from 27 on are for Chinese, Japanese, Korean and Thai. */
struct number_style style_of_builtin_format(unsigned long id)
{
    bool is_time = (id >= 18 && id <= 21) || id == 32 || id == 33 || (id >= 45 && id <= 47) || id == 75 || id == 76 ||
                   (id >= 78 && id <= 80);
    bool is_dated =
        (id >= 14 && id <= 22) || (id >= 27 && id <= 36) || (id >= 50 && id <= 58) || (id >= 71 && id <= 81);
    return (struct number_style){.shows_date = is_dated && !is_time,
                                 .shows_time = is_time || id == 22 || id == 77,
                                 .is_elapsed = id == 46 || id == 79};
}

/* Past one symbol of a format, or all of what is quoted, escaped or in brackets. */
static const char *past_symbol(const char *at)
{
    if (*at == '"' || *at == '[')
        at = strchrnul(at + 1, *at == '"' ? '"' : ']');
    else if (strchr("\\_*", *at))
        at++;
    return at + (*at != '\0');
}

/* How many digits a section of a format shows at least. 0 if it is for a quantity, and not for a code. */
static size_t min_digits(const char *section)
{
    size_t digits = 0;
    for (const char *at = section; *at && *at != ';'; at = past_symbol(at)) {
        if (strchr(".,%eE?", *at))
            return 0;
        digits += *at == '0' || (digits && *at == '#');
    }
    return MIN(digits, MAX_PADDED_DIGITS);
}

/* NULL after the last. */
static const char *next_section(const char *section)
{
    while (*section && *section != ';')
        section = past_symbol(section);
    return *section ? section + 1 : NULL;
}

/* Whether the section has no condition, such as [<=99999], that the number fails. */
static bool section_admits(const char *section, double number)
{
    for (const char *at = section; *at && *at != ';'; at = past_symbol(at)) {
        size_t signs = *at == '[' ? strspn(at + 1, "<=>") : 0;
        if (signs) {
            double bound = (double)strtoll(at + 1 + signs, NULL, 10);
            return memchr(at + 1, number < bound ? '<' : number > bound ? '>' : '=', signs) != NULL;
        }
    }
    return true;
}

struct number_style style_of_format_code(const char *code, struct weir_arena *arena)
{
    struct number_style style = {0};
    bool has_month_or_minute = false;
    for (const char *at = code; *at && *at != ';'; at = past_symbol(at)) {
        style.is_elapsed |= *at == '[' && at[1] != ']' && at[1 + strspn(at + 1, "hHmMsS")] == ']';
        style.shows_date |= strchr("yYdD", *at) != NULL;
        style.shows_time |= strchr("hHsS", *at) != NULL;
        has_month_or_minute |= strchr("mM", *at) != NULL;
    }
    style.shows_time |= style.is_elapsed;
    style.shows_date |= has_month_or_minute && !style.shows_time;
    bool may_pad = !style.shows_date && !style.shows_time && strlen(code) <= MAX_MASK_BYTES;
    for (const char *section = code; may_pad && section && !style.mask; section = next_section(section))
        if (min_digits(section) > 1)
            style.mask = weir_arena_text(arena, code);
    return style;
}

static char *write_duration(char *out, int64_t milliseconds)
{
    int64_t seconds = milliseconds / 1000;
    out += sprintf(out, "%02" PRId64 ":%02d:%02d", seconds / 3600, (int)(seconds / 60 % 60), (int)(seconds % 60));
    return milliseconds % 1000 ? out + sprintf(out, ".%03d", (int)(milliseconds % 1000)) : out;
}

static char *write_day_and_time(char *out, int64_t day, int64_t ticks, struct number_style style,
                                struct number_reading reading)
{
    if (day < FIRST_DAY || day > LAST_DAY)
        return NULL;
    if (ticks || (style.shows_time && reading.column_type.kind != WEIR_DATE))
        return value_format(out, TYPE_OF(WEIR_TIMESTAMP), &(struct value){.integer = day * TICKS_PER_DAY + ticks});
    return value_format(out, TYPE_OF(WEIR_DATE), &(struct value){.integer = day});
}

/* NULL if the number is none that its spreadsheet could show so. */
static char *write_datetime(char *out, double serial, struct number_style style, struct number_reading reading)
{
    bool may_be_negative = reading.dates == DATES_FROM_1899 && style.shows_date;
    if (fabs(serial) > LAST_DAY - DAY_ZERO_1900 + 1 || (serial < 0 && !may_be_negative))
        return NULL;
    int64_t milliseconds = llround(serial * MILLISECONDS_PER_DAY);
    int64_t day = milliseconds / MILLISECONDS_PER_DAY - (milliseconds % MILLISECONDS_PER_DAY < 0);
    int64_t ticks = (milliseconds - day * MILLISECONDS_PER_DAY) * TICKS_PER_MILLISECOND;
    if (day == 0 && (!style.shows_date || reading.dates == DATES_FROM_1900))
        return value_format(out, TYPE_OF(WEIR_TIME), &(struct value){.integer = ticks});
    if (style.is_elapsed && day > 0)
        return write_duration(out, milliseconds);
    if (reading.dates == DATES_FROM_1900 && day == FIRST_TRUE_SERIAL - 1)
        return stpcpy(out, "1900-02-29");
    day += reading.dates == DATES_FROM_1900 && day < FIRST_TRUE_SERIAL;
    return write_day_and_time(out, day + day_zero(reading.dates), ticks, style, reading);
}

static int digit_count(uint64_t digits)
{
    int count = 0;
    for (; digits; digits /= 10)
        count++;
    return count;
}

/* To a multiple of 10^exponent, with no zeros at the end of the digits. */
static struct float_digits round_digits(struct float_digits number, int exponent)
{
    int dropped = MAX(exponent - number.exponent, 0);
    uint64_t unit = (uint64_t)power_of_ten((unsigned)MIN(dropped, digit_count(number.digits) + 1));
    number = (struct float_digits){(number.digits + unit / 2) / unit, number.exponent + dropped};
    for (; number.digits && number.digits % 10 == 0; number.exponent++)
        number.digits /= 10;
    return number;
}

/* Whether binary arithmetic that should have given `rounded` could have given `magnitude`. 100.1 - 100 is
 * 0.09999999999999432: an error in the last bit of 100.1, which shows as a run of digits that nobody would type. */
static bool is_residue(double magnitude, int digits, struct float_digits rounded, unsigned scale, bool is_result)
{
    enum { CLEAR_DIGITS = 4, RESULT_DIGITS = 13 };
    const double of_small_operands = 1e-8, of_long_sums = 1e-13, of_saving = 5e-15;
    double error = fabs(magnitude - float_from_digits(rounded.digits, rounded.exponent));
    if (error >= float_from_digits(1, -(int)scale - CLEAR_DIGITS))
        return false;
    if (digits < (is_result ? RESULT_DIGITS : EXCEL_DIGITS + 1))
        return digits == EXCEL_DIGITS && error <= of_small_operands;
    if (error <= of_small_operands || error <= magnitude * of_long_sums)
        return true;
    /* A difference is a multiple of the last bit of its operands, but for LibreOffice's saving only 15 digits. */
    return fabs(remainder(magnitude, ldexp(1, ilogb(error)))) <= magnitude * of_saving;
}

/* A fraction's last digits are noise, which Excel hides: 0.1 + 0.2 shows as 0.3. But those of a large amount that a
 * program wrote are its cents. */
static struct float_digits meant_digits(double magnitude, struct number_reading reading)
{
    enum { AMOUNT_MAX_SCALE = 4 };
    struct float_digits stored = float_to_digits(magnitude), shown = stored;
    int digits = digit_count(stored.digits), scale = reading.column_type.scale;
    if (reading.is_result || stored.exponent < -AMOUNT_MAX_SCALE)
        shown = round_digits(stored, MIN(stored.exponent + digits - EXCEL_DIGITS, 0));
    if (!weir_type_is_number(reading.column_type) || shown.exponent >= -scale)
        return shown;
    struct float_digits rounded = round_digits(stored, -scale);
    return is_residue(magnitude, digits, rounded, (unsigned)scale, reading.is_result) ? rounded : shown;
}

static char *write_plainly(char *out, double real, struct number_reading reading)
{
    struct float_digits number = real == 0 ? (struct float_digits){0} : meant_digits(fabs(real), reading);
    if (!number.digits)
        return stpcpy(out, "0");
    char digits[FORMAT_ROOM];
    int count = (int)(value_format(digits, TYPE_OF(WEIR_INT), &(struct value){.integer = number.digits}) - digits);
    int whole = count + number.exponent;
    if (whole > MAX_PLAIN_ZEROS || whole < -MAX_PLAIN_ZEROS)
        return NULL;
    if (real < 0)
        *out++ = '-';
    for (int place = MIN(whole - 1, 0); place < MAX(count, whole); place++) {
        if (place == whole)
            *out++ = '.';
        *out++ = (char)(place >= 0 && place < count ? digits[place] : '0');
    }
    return out;
}

static size_t count_digits(struct span text)
{
    size_t digits = 0;
    for (size_t at = 0; at < text.length; at++)
        digits += is_digit(text.bytes[at]);
    return digits;
}

/* Whether it is a whole number, or a fraction that is too short to hold any noise. */
static bool is_plain(struct span text)
{
    enum { MAX_DIGITS = 12 };
    size_t digits = count_digits(text) + (text.bytes[0] == '-');
    return digits == text.length || (digits + 1 == text.length && digits <= MAX_DIGITS &&
                                     memchr(text.bytes, '.', text.length) && text.bytes[text.length - 1] != '0');
}

/* The digits are in `room`. Returns their new end. */
static char *pad_as_masked(char *room, char *end, const char *mask)
{
    size_t length = (size_t)(end - room);
    if (count_digits((struct span){room, length}) < length)
        return end;
    *end = '\0';
    while (mask && !section_admits(mask, (double)strtoull(room, NULL, 10)))
        mask = next_section(mask);
    size_t zeros = mask ? MAX(min_digits(mask), length) - length : 0;
    memmove(room + zeros, room, length);
    memset(room, '0', zeros);
    return end + zeros;
}

struct span number_cell_text(struct span stored, struct number_style style, struct number_reading reading,
                             char room[FORMAT_ROOM])
{
    if (!stored.length || stored.length >= FORMAT_ROOM)
        return stored;
    bool is_datetime = style.shows_date || style.shows_time;
    bool is_float = reading.column_type.kind == WEIR_FLOAT;
    /* Excel stores 3.261 as 3.2610000000000001, which would seem to lose digits as a float. */
    bool is_ready = is_float ? stored.length <= EXCEL_DIGITS : is_plain(stored);
    struct weir_error ignored;
    struct value number;
    char *end = NULL;
    if ((is_datetime || !is_ready) &&
        value_parse(TYPE_OF(WEIR_FLOAT), stored, &(struct text_style){.decimal_mark = '.'}, &number, &ignored) &&
        !number.is_null && isfinite(number.real)) {
        end = is_datetime ? write_datetime(room, number.real, style, reading) : NULL;
        if (end)
            return (struct span){room, (size_t)(end - room)};
        if (!is_ready)
            end =
                is_float ? value_format(room, reading.column_type, &number) : write_plainly(room, number.real, reading);
    }
    if (!end)
        end = mempcpy(room, stored.bytes, stored.length);
    if (style.mask && reading.column_type.kind == WEIR_TEXT)
        end = pad_as_masked(room, end, style.mask);
    char *point = reading.decimal_mark ? memchr(room, '.', (size_t)(end - room)) : NULL;
    if (point)
        *point = reading.decimal_mark;
    return (struct span){room, (size_t)(end - room)};
}

struct span date_cell_text(struct span stored, struct number_style style, struct number_reading reading,
                           char room[FORMAT_ROOM])
{
    struct span text = {stored.bytes, stored.length - (stored.length && stored.bytes[stored.length - 1] == 'Z')};
    const char *point = memchr(text.bytes, '.', text.length);
    size_t places = point ? text.length - (size_t)(point - text.bytes) - 1 : 0;
    /* So long a fraction was worked out from a number of days, and holds its noise. */
    bool is_noisy = places > TICK_DIGITS && count_digits((struct span){point + 1, places}) == places;
    text.length -= is_noisy ? places - TICK_DIGITS : 0;
    bool has_day = text.length > 2 && text.bytes[2] != ':';
    struct weir_error ignored;
    struct value datetime;
    if (!value_parse(TYPE_OF(has_day ? WEIR_TIMESTAMP : WEIR_TIME), text, &(struct text_style){0}, &datetime,
                     &ignored) ||
        datetime.is_null)
        return stored;
    int64_t ticks = (int64_t)datetime.integer - FIRST_DAY * TICKS_PER_DAY;
    if (is_noisy)
        ticks = (ticks + TICKS_PER_MILLISECOND / 2) / TICKS_PER_MILLISECOND * TICKS_PER_MILLISECOND;
    int64_t day = ticks / TICKS_PER_DAY + FIRST_DAY;
    ticks %= TICKS_PER_DAY;
    /* Some give a time alone the day before the first. */
    bool is_time = !has_day || (style.shows_time && !style.shows_date && day <= DAY_ZERO_1900 + 1);
    char *end = is_time ? value_format(room, TYPE_OF(WEIR_TIME), &(struct value){.integer = ticks})
                        : write_day_and_time(room, day, ticks, style, reading);
    return end ? (struct span){room, (size_t)(end - room)} : stored;
}
