#include "workbooks/number_cell.h"

#include "formats/table_sample.h"
#include "values/floats.h"
#include "values/parse.h"
#include "workbooks/serial_dates.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum { MOST_PADDED_DIGITS = 30, MOST_PLAIN_ZEROS = 38 };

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

struct number_style style_of_format_code(const char *code)
{
    struct number_style style = {0};
    size_t zeros = strspn(code, "0");
    if (!code[zeros])
        return (struct number_style){.least_digits = (uint8_t)MIN(zeros, MOST_PADDED_DIGITS)};
    bool has_month_or_minute = false;
    for (const char *at = code; *at && *at != ';'; at += *at != '\0') {
        if (*at == '"') {
            at = strchrnul(at + 1, '"');
        } else if (*at == '[') {
            style.is_elapsed |= at[1] != ']' && at[1 + strspn(at + 1, "hHmMsS")] == ']';
            at = strchrnul(at, ']');
        } else if (strchr("\\_*", *at)) {
            at++;
        } else {
            style.shows_date |= strchr("yYdD", *at) != NULL;
            style.shows_time |= strchr("hHsS", *at) != NULL;
            has_month_or_minute |= strchr("mM", *at) != NULL;
        }
    }
    style.shows_time |= style.is_elapsed;
    style.shows_date |= has_month_or_minute && !style.shows_time;
    return style;
}

static char *write_duration(char *out, int64_t milliseconds)
{
    int64_t seconds = milliseconds / 1000;
    out += sprintf(out, "%02" PRId64 ":%02d:%02d", seconds / 3600, (int)(seconds / 60 % 60), (int)(seconds % 60));
    return milliseconds % 1000 ? out + sprintf(out, ".%03d", (int)(milliseconds % 1000)) : out;
}

/* NULL if the number is none that Excel could show so. */
static char *write_moment(char *out, double serial, struct number_style style, struct number_reading reading)
{
    if (!(serial >= 0 && serial < LAST_DAY - DAY_ZERO_1900 + 1))
        return NULL;
    int64_t milliseconds = llround(serial * MILLISECONDS_PER_DAY), day = milliseconds / MILLISECONDS_PER_DAY;
    int64_t ticks = milliseconds % MILLISECONDS_PER_DAY * TICKS_PER_MILLISECOND;
    if (day == 0 && (!style.shows_date || !reading.counts_from_1904))
        return value_format(out, TYPE_OF(WEIR_TIME), &(struct value){.integer = ticks});
    if (style.is_elapsed)
        return write_duration(out, milliseconds);
    if (!reading.counts_from_1904 && day == FIRST_TRUE_SERIAL - 1)
        return stpcpy(out, "1900-02-29");
    day += reading.counts_from_1904 ? DAY_ZERO_1904 : DAY_ZERO_1900 + (day < FIRST_TRUE_SERIAL);
    if (day > LAST_DAY)
        return NULL;
    if (ticks || (style.shows_time && reading.column_kind != WEIR_DATE))
        return value_format(out, TYPE_OF(WEIR_TIMESTAMP), &(struct value){.integer = day * TICKS_PER_DAY + ticks});
    return value_format(out, TYPE_OF(WEIR_DATE), &(struct value){.integer = day});
}

/* A fraction's last digits are noise from binary arithmetic, which Excel hides: 0.1 + 0.2 shows as 0.3. */
static struct float_digits shown_digits(double magnitude)
{
    struct float_digits number = float_to_digits(magnitude);
    uint64_t unit = 1;
    for (; number.exponent < 0 && number.digits / unit >= power_of_ten(EXCEL_DIGITS); number.exponent++)
        unit *= 10;
    for (number.digits = (number.digits + unit / 2) / unit; number.digits % 10 == 0; number.exponent++)
        number.digits /= 10;
    return number;
}

static char *write_plainly(char *out, double real)
{
    if (real == 0)
        return stpcpy(out, "0");
    struct float_digits number = shown_digits(fabs(real));
    char digits[FORMAT_ROOM];
    int count = (int)(value_format(digits, TYPE_OF(WEIR_INT), &(struct value){.integer = number.digits}) - digits);
    int whole = count + number.exponent;
    if (whole > MOST_PLAIN_ZEROS || whole < -MOST_PLAIN_ZEROS)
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
        digits += text.bytes[at] >= '0' && text.bytes[at] <= '9';
    return digits;
}

static bool is_plain(struct span text)
{
    size_t digits = count_digits(text) + (text.bytes[0] == '-');
    return digits == text.length || (digits + 1 == text.length && digits <= EXCEL_DIGITS &&
                                     memchr(text.bytes, '.', text.length) && text.bytes[text.length - 1] != '0');
}

struct span number_cell_text(struct span stored, struct number_style style, struct number_reading reading,
                             char room[FORMAT_ROOM])
{
    if (!stored.length || stored.length >= FORMAT_ROOM)
        return stored;
    if (reading.column_kind == WEIR_TEXT && stored.length < style.least_digits &&
        count_digits(stored) == stored.length) {
        memset(room, '0', style.least_digits);
        memcpy(room + style.least_digits - stored.length, stored.bytes, stored.length);
        return (struct span){room, style.least_digits};
    }
    bool is_moment = style.shows_date || style.shows_time;
    bool is_ready = reading.column_kind == WEIR_FLOAT || is_plain(stored);
    struct weir_error ignored;
    struct value number;
    char *end = NULL;
    if ((is_moment || !is_ready) &&
        value_parse(TYPE_OF(WEIR_FLOAT), stored, &(struct text_style){.decimal_mark = '.'}, &number, &ignored) &&
        !number.is_null && isfinite(number.real)) {
        end = is_moment ? write_moment(room, number.real, style, reading) : NULL;
        if (end)
            return (struct span){room, (size_t)(end - room)};
        end = is_ready ? NULL : write_plainly(room, number.real);
    }
    if (!end)
        end = mempcpy(room, stored.bytes, stored.length);
    char *point = reading.decimal_mark ? memchr(room, '.', (size_t)(end - room)) : NULL;
    if (point)
        *point = reading.decimal_mark;
    return (struct span){room, (size_t)(end - room)};
}
