/* Dates, times and timestamps, in every spelling that has one reading. */
#include "values/calendar.h"
#include "values/digits.h"
#include "values/spellings.h"

enum { FRACTION_DIGITS = 7, MOST_OFFSET_HOURS = 15 };

struct cursor {
    const char *at, *end;
};

/* A run of digits, or a month's name. */
struct date_part {
    unsigned number, digits;
    bool is_name;
};

enum reading { READ, MALFORMED, NO_SUCH_DAY, NO_SUCH_TIME, NEEDS_ORDER, AGAINST_ORDER, NEEDS_CENTURY, TOO_FINE };

struct moment {
    int64_t days, ticks, offset_ticks;
    struct spelling *spelling;
};

static const char *const months[] = {"january", "february", "march",     "april",   "may",      "june",
                                     "july",    "august",   "september", "october", "november", "december"};
static const char *const weekdays[] = {"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"};

/* Takes the next character if it is one of `choices`, and returns it; otherwise 0. */
static char take_one_of(struct cursor *cursor, const char *choices)
{
    for (; *choices && cursor->at < cursor->end; choices++)
        if (*cursor->at == *choices)
            return *cursor->at++;
    return 0;
}

static void skip_spaces(struct cursor *cursor)
{
    static const char narrow_space[] = "\u202f"; /* stands before AM and PM in recent locales */
    while (take_one_of(cursor, " "))
        continue;
    if (cursor->end - cursor->at >= 3 && memcmp(cursor->at, narrow_space, 3) == 0)
        cursor->at += 3;
}

/* Returns how many digits it took. */
static unsigned take_digits(struct cursor *cursor, unsigned most, unsigned *number)
{
    unsigned count = 0;
    for (*number = 0; count < most && cursor->at < cursor->end && is_digit(*cursor->at); count++)
        *number = *number * 10 + (unsigned)(*cursor->at++ - '0');
    return count;
}

static struct span next_word(const struct cursor *cursor)
{
    const char *end = cursor->at;
    while (end < cursor->end && (*end | 0x20) >= 'a' && (*end | 0x20) <= 'z')
        end++;
    return (struct span){cursor->at, (size_t)(end - cursor->at)};
}

static bool take_word(struct cursor *cursor, const char *word)
{
    struct span next = next_word(cursor);
    if (!span_is_word(next, word))
        return false;
    cursor->at += next.length;
    return true;
}

/* Takes one of `names`, or its first three or more letters. Returns its number from 1, or 0. */
static unsigned take_name(struct cursor *cursor, const char *const *names, unsigned count)
{
    struct span word = next_word(cursor);
    for (unsigned index = 0; word.length >= 3 && index < count; index++) {
        size_t same = 0;
        while (same < word.length && (word.bytes[same] | 0x20) == names[index][same])
            same++;
        if (same == word.length) {
            cursor->at += word.length;
            take_one_of(cursor, ".");
            return index + 1;
        }
    }
    return 0;
}

static bool take_date_part(struct cursor *cursor, struct date_part *part)
{
    part->digits = take_digits(cursor, 8, &part->number);
    part->is_name = part->digits == 0;
    if (part->is_name)
        return (part->number = take_name(cursor, months, WEIR_COUNT(months))) != 0;
    if (part->digits <= 2 && next_word(cursor).length == 2)
        (void)(take_word(cursor, "st") || take_word(cursor, "nd") || take_word(cursor, "rd") ||
               take_word(cursor, "th"));
    return true;
}

static char take_date_separator(struct cursor *cursor)
{
    char separator = take_one_of(cursor, "-/., ");
    skip_spaces(cursor);
    return separator;
}

/* Settles which of two numbers before a year is the day. Dots are written only where the day comes first. */
static enum reading order_day_and_month(const struct date_part *parts, char separator, enum date_order order,
                                        struct civil_date *date, struct spelling *spelling)
{
    unsigned first = parts[0].number, second = parts[1].number;
    bool is_given = order != DATE_ORDER_UNKNOWN;
    if (!is_given && parts[2].digits == 2)
        return NEEDS_ORDER;
    if (!is_given && separator != '.' && first != second && first - 1 < 12 && second - 1 < 12)
        return NEEDS_ORDER;
    bool day_is_first = is_given ? order == DAY_FIRST : separator == '.' || first > 12;
    date->day = day_is_first ? first : second;
    date->month = day_is_first ? second : first;
    bool is_against = date->month > 12 && date->day - 1 < 12;
    if (!is_given && first != second &&
        civil_is_valid(is_against ? (struct civil_date){date->year, date->day, date->month} : *date))
        spelling->traits[TRAIT_ORDER] = day_is_first != is_against ? DAY_FIRST : MONTH_FIRST;
    return is_against ? AGAINST_ORDER : READ;
}

static enum reading assign_date_parts(const struct date_part *parts, char separator, const struct text_style *style,
                                      struct civil_date *date, struct spelling *spelling)
{
    if (parts[1].digits > 2 || parts[2].is_name || (parts[0].is_name && parts[1].is_name))
        return MALFORMED;
    if (parts[0].digits == 4) {
        *date = (struct civil_date){parts[0].number, parts[1].number, parts[2].number};
        return parts[2].digits <= 2 ? READ : MALFORMED;
    }
    if (parts[0].digits > 2 || (parts[2].digits != 4 && parts[2].digits != 2))
        return MALFORMED;
    date->year = parts[2].number;
    if (parts[2].digits == 2) {
        if (!style->first_year)
            return NEEDS_CENTURY;
        date->year = style->first_year + (date->year + 100 - style->first_year % 100) % 100;
    }
    if (!parts[0].is_name && !parts[1].is_name)
        return order_day_and_month(parts, separator, style->dates, date, spelling);
    date->month = parts[parts[1].is_name].number;
    date->day = parts[parts[0].is_name].number;
    return READ;
}

static enum reading take_date(struct cursor *cursor, const struct text_style *style, struct moment *moment)
{
    if (take_name(cursor, weekdays, WEIR_COUNT(weekdays)))
        take_date_separator(cursor);
    struct date_part parts[3];
    struct civil_date date;
    if (!take_date_part(cursor, &parts[0]))
        return MALFORMED;
    if (parts[0].digits == 8) {
        date = (struct civil_date){parts[0].number / 10000, parts[0].number / 100 % 100, parts[0].number % 100};
    } else {
        char separator = take_date_separator(cursor);
        if (!take_date_part(cursor, &parts[1]))
            return MALFORMED;
        bool is_uniform = take_date_separator(cursor) == separator && separator != ',';
        if (!take_date_part(cursor, &parts[2]) || !(is_uniform || parts[0].is_name || parts[1].is_name))
            return MALFORMED;
        enum reading reading = assign_date_parts(parts, separator, style, &date, moment->spelling);
        if (reading != READ)
            return reading;
    }
    if (!civil_is_valid(date))
        return NO_SUCH_DAY;
    moment->days = days_from_civil(date);
    return READ;
}

static enum reading take_fraction(struct cursor *cursor, int64_t *ticks)
{
    unsigned fraction, digits = take_digits(cursor, FRACTION_DIGITS, &fraction);
    *ticks = (int64_t)(fraction * small_powers_of_ten[FRACTION_DIGITS - digits]);
    while (take_one_of(cursor, "0"))
        continue;
    return digits == 0 ? MALFORMED : take_one_of(cursor, "123456789") ? TOO_FINE : READ;
}

static enum reading take_time(struct cursor *cursor, int64_t *ticks)
{
    unsigned hour, minute = 0, second = 0, hour_digits = take_digits(cursor, 2, &hour);
    bool has_colons = take_one_of(cursor, ":"), has_seconds;
    unsigned minute_digits = take_digits(cursor, 2, &minute);
    if (has_colons) {
        has_seconds = take_one_of(cursor, ":");
        if (minute_digits != 2 || (has_seconds && take_digits(cursor, 2, &second) != 2))
            return MALFORMED;
    } else {
        has_seconds = take_digits(cursor, 2, &second) == 2;
    }
    enum reading reading = has_seconds && take_one_of(cursor, ".,") ? take_fraction(cursor, ticks) : READ;
    skip_spaces(cursor);
    bool is_afternoon = take_word(cursor, "pm"), has_half_day = is_afternoon || take_word(cursor, "am");
    if (hour_digits == 0 || !(has_colons || has_seconds || (has_half_day && minute_digits == 0)))
        return MALFORMED;
    if (hour > 23 || minute > 59 || second > 59 || (has_half_day && hour - 1 >= 12))
        return NO_SUCH_TIME;
    if (has_half_day)
        hour = hour % 12 + 12 * is_afternoon;
    *ticks += (hour * 3600 + minute * 60 + second) * TICKS_PER_SECOND;
    return reading;
}

static bool take_offset(struct cursor *cursor, int64_t *ticks)
{
    skip_spaces(cursor);
    if (take_word(cursor, "z"))
        return true;
    (void)(take_word(cursor, "utc") || take_word(cursor, "gmt"));
    char sign = take_one_of(cursor, "+-");
    if (!sign)
        return true;
    unsigned hours, minutes, hour_digits = take_digits(cursor, 2, &hours);
    bool has_colon = take_one_of(cursor, ":");
    unsigned minute_digits = take_digits(cursor, 2, &minutes);
    *ticks = (sign == '-' ? -TICKS_PER_SECOND : TICKS_PER_SECOND) * (hours * 3600 + minutes * 60);
    return hour_digits > 0 && (minute_digits == 2 || (minute_digits == 0 && !has_colon)) &&
           hours <= MOST_OFFSET_HOURS && minutes < 60;
}

static enum reading read_moment(struct span text, bool has_date, const struct text_style *style, struct moment *moment)
{
    struct cursor cursor = {text.bytes, text.bytes + text.length};
    if (has_date) {
        enum reading reading = take_date(&cursor, style, moment);
        if (reading != READ || cursor.at == cursor.end)
            return reading;
        if (!take_one_of(&cursor, " Tt,"))
            return MALFORMED;
        skip_spaces(&cursor);
    }
    enum reading reading = take_time(&cursor, &moment->ticks);
    if (reading != READ)
        return reading;
    moment->spelling->has_offset = cursor.at != cursor.end;
    return take_offset(&cursor, &moment->offset_ticks) && cursor.at == cursor.end ? READ : MALFORMED;
}

static bool explain(enum reading reading, enum weir_kind kind, struct span text, struct weir_error *error)
{
    struct weir_label shown = weir_excerpt(text.bytes, text.length);
    switch (reading) {
    case NO_SUCH_DAY:
        return weir_fail(error, "%s is not a date in the calendar", shown.text);
    case NO_SUCH_TIME:
        return weir_fail(error, "%s is not a time of day", shown.text);
    case NEEDS_ORDER:
        return weir_fail_setting(error, "date_order",
                                 "%s can be read two ways; set date_order to day_first or month_first", shown.text);
    case AGAINST_ORDER:
        return weir_fail_setting(error, "date_order", "%s has its day where the month should be; check date_order",
                                 shown.text);
    case NEEDS_CENTURY:
        return weir_fail_setting(error, "first_year",
                                 "%s has a year of two digits; set first_year to the earliest that it can mean, "
                                 "such as 1950",
                                 shown.text);
    case TOO_FINE:
        return weir_fail(error, "%s has more than the %d digits that a fraction of a second holds", shown.text,
                         FRACTION_DIGITS);
    default:
        return weir_fail(error, "%s is not a %s", shown.text,
                         kind == WEIR_DATE   ? "date such as 2026-01-31"
                         : kind == WEIR_TIME ? "time such as 08:00:00"
                                             : "timestamp such as 2026-01-31 08:00:00");
    }
}

bool moment_parse(struct weir_type type, struct span text, const struct text_style *style, struct value *value,
                  struct spelling *spelling, struct weir_error *error)
{
    struct moment moment = {.spelling = spelling};
    enum reading reading = read_moment(text, type.kind != WEIR_TIME, style, &moment);
    if (reading != READ)
        return explain(reading, type.kind, text, error);
    if (type.kind == WEIR_DATE) {
        value->integer = moment.days;
        return moment.ticks == 0 || weir_fail(error, "%s has a time of day; declare the column as a timestamp",
                                              weir_excerpt(text.bytes, text.length).text);
    }
    if (type.kind == WEIR_TIME) {
        value->integer = (moment.ticks - moment.offset_ticks + TICKS_PER_DAY) % TICKS_PER_DAY;
        return true;
    }
    value->integer = moment.days * TICKS_PER_DAY + moment.ticks - moment.offset_ticks;
    return (value->integer >= FIRST_DAY * TICKS_PER_DAY && value->integer < (LAST_DAY + 1) * TICKS_PER_DAY) ||
           weir_fail(error, "%s is outside the years 1 to 9999 in UTC", weir_excerpt(text.bytes, text.length).text);
}
