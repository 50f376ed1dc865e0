/* Dates, times and timestamps, in every notation that is not ambiguous. */
#include "data/values/datetime_fields.h"

/* A run of digits, or a month's name. */
struct date_word {
    unsigned number, digits;
    bool is_name;
};

enum datetime_outcome { READ, MALFORMED, NEEDS_ORDER, AGAINST_ORDER, NEEDS_CENTURY, TOO_FINE };

struct datetime_reader {
    struct text_cursor cursor;
    const struct text_style *style;
    struct datetime_fields fields;
    struct notation *notation;
};

static void skip_spaces(struct text_cursor *cursor)
{
    static const char narrow_space[] = "\u202f"; /* stands before AM and PM in recent locales */
    while (take_one_of(cursor, " "))
        continue;
    if (cursor->end - cursor->at >= 3 && memcmp(cursor->at, narrow_space, 3) == 0)
        cursor->at += 3;
}

static size_t count_letters(const struct text_cursor *cursor)
{
    const char *end = cursor->at;
    while (end < cursor->end && (*end | 0x20) >= 'a' && (*end | 0x20) <= 'z')
        end++;
    return (size_t)(end - cursor->at);
}

/* Takes a word that is one of `names`, or at least its first `min_letters` letters. Returns its number from 1, or 0. */
static unsigned take_word(struct text_cursor *cursor, const char *const *names, unsigned count, size_t min_letters)
{
    size_t letters = count_letters(cursor);
    return letters < min_letters ? 0 : take_name(cursor, names, count, letters);
}

static unsigned take_abbreviation(struct text_cursor *cursor, const char *const *names, unsigned count)
{
    unsigned number = take_word(cursor, names, count, 3);
    if (number)
        take_one_of(cursor, ".");
    return number;
}

static bool take_date_word(struct text_cursor *cursor, struct date_word *word)
{
    static const char *const ordinals[] = {"st", "nd", "rd", "th"};
    word->digits = take_digits(cursor, 8, &word->number);
    word->is_name = word->digits == 0;
    if (word->is_name)
        return (word->number = take_abbreviation(cursor, month_names, MONTH_COUNT)) != 0;
    if (word->digits <= 2)
        take_word(cursor, ordinals, WEIR_COUNT(ordinals), 2);
    return true;
}

static char take_date_separator(struct text_cursor *cursor)
{
    char separator = take_one_of(cursor, "-/., ");
    skip_spaces(cursor);
    return separator;
}

/* Decides which of two numbers before a year is the day. Dots are written only where the day comes first. */
static enum datetime_outcome order_day_and_month(struct datetime_reader *reader, const struct date_word *words,
                                                 char separator)
{
    struct civil_date *date = &reader->fields.date;
    enum date_order order = reader->style->dates;
    unsigned first = words[0].number, second = words[1].number;
    bool is_given = order == DAY_FIRST || order == MONTH_FIRST;
    bool has_dots = separator == '.' && order == DATE_ORDER_UNKNOWN;
    if (!is_given && words[2].digits == 2)
        return NEEDS_ORDER;
    if (!is_given && !has_dots && first != second && first - 1 < 12 && second - 1 < 12)
        return NEEDS_ORDER;
    bool day_is_first = is_given ? order == DAY_FIRST : has_dots || first > 12;
    date->day = day_is_first ? first : second;
    date->month = day_is_first ? second : first;
    bool is_against = date->month > 12 && date->day - 1 < 12;
    if (!is_given && first != second &&
        civil_is_valid(is_against ? (struct civil_date){date->year, date->day, date->month} : *date))
        reader->notation->aspects[ASPECT_DATE_ORDER] = day_is_first != is_against ? DAY_FIRST : MONTH_FIRST;
    return is_against ? AGAINST_ORDER : READ;
}

static enum datetime_outcome assign_date_words(struct datetime_reader *reader, const struct date_word *words,
                                               char separator)
{
    struct civil_date *date = &reader->fields.date;
    if (words[1].digits > 2 || words[2].is_name || (words[0].is_name && words[1].is_name))
        return MALFORMED;
    if (words[0].digits == 4) {
        *date = (struct civil_date){words[0].number, words[1].number, words[2].number};
        return words[2].digits <= 2 ? READ : MALFORMED;
    }
    if (words[0].digits > 2 || (words[2].digits != 4 && words[2].digits != 2))
        return MALFORMED;
    date->year = words[2].number;
    if (words[2].digits == 2) {
        if (!reader->style->first_year)
            return NEEDS_CENTURY;
        date->year = year_from_two_digits(date->year, reader->style->first_year);
    }
    if (!words[0].is_name && !words[1].is_name)
        return order_day_and_month(reader, words, separator);
    date->month = words[words[1].is_name].number;
    date->day = words[words[0].is_name].number;
    return READ;
}

static enum datetime_outcome take_date(struct datetime_reader *reader)
{
    struct text_cursor *cursor = &reader->cursor;
    reader->fields.weekday = take_abbreviation(cursor, weekday_names, WEEKDAY_COUNT);
    if (reader->fields.weekday)
        take_date_separator(cursor);
    struct date_word words[3];
    if (!take_date_word(cursor, &words[0]))
        return MALFORMED;
    if (words[0].digits == 8) {
        unsigned number = words[0].number;
        reader->fields.date = (struct civil_date){number / 10000, number / 100 % 100, number % 100};
        return READ;
    }
    char separator = take_date_separator(cursor);
    if (!take_date_word(cursor, &words[1]))
        return MALFORMED;
    bool is_uniform = take_date_separator(cursor) == separator && separator != ',';
    if (!take_date_word(cursor, &words[2]) || !(is_uniform || words[0].is_name || words[1].is_name))
        return MALFORMED;
    return assign_date_words(reader, words, separator);
}

/* SQL Server and SSIS also write milliseconds after a colon. */
static enum datetime_outcome take_fraction(struct text_cursor *cursor, bool has_colons, unsigned *ticks)
{
    char separator = take_one_of(cursor, has_colons ? ".,:" : ".,");
    if (!separator)
        return READ;
    unsigned digits = take_ticks(cursor, TICK_DIGITS, ticks);
    while (take_one_of(cursor, "0"))
        continue;
    return digits == 0 || (separator == ':' && digits != 3) ? MALFORMED
           : take_one_of(cursor, "123456789")               ? TOO_FINE
                                                            : READ;
}

static enum datetime_outcome take_time(struct text_cursor *cursor, struct datetime_fields *fields)
{
    unsigned hour_digits = take_digits(cursor, 2, &fields->hour);
    bool has_colons = take_one_of(cursor, ":"), has_seconds;
    unsigned minute_digits = take_digits(cursor, 2, &fields->minute);
    if (has_colons) {
        has_seconds = take_one_of(cursor, ":");
        if (minute_digits != 2 || (has_seconds && take_digits(cursor, 2, &fields->second) != 2))
            return MALFORMED;
    } else {
        has_seconds = take_digits(cursor, 2, &fields->second) == 2;
    }
    enum datetime_outcome outcome = has_seconds ? take_fraction(cursor, has_colons, &fields->fraction) : READ;
    skip_spaces(cursor);
    fields->half_day = take_word(cursor, half_day_names, 2, 2);
    return hour_digits > 0 && (has_colons || has_seconds || (fields->half_day && minute_digits == 0)) ? outcome
                                                                                                      : MALFORMED;
}

static enum datetime_outcome read_datetime(struct datetime_reader *reader, bool has_date)
{
    struct text_cursor *cursor = &reader->cursor;
    if (has_date) {
        const char *start = cursor->at;
        enum datetime_outcome outcome = take_date(reader);
        if (outcome != READ || cursor->at == cursor->end)
            return outcome;
        /* Nothing stands between them in 20260131080000. */
        if (!take_one_of(cursor, " Tt,") && !(cursor->at - start == 8 && is_digit(*cursor->at)))
            return MALFORMED;
        skip_spaces(cursor);
    }
    enum datetime_outcome outcome = take_time(cursor, &reader->fields);
    skip_spaces(cursor);
    if (outcome != READ || cursor->at == cursor->end)
        return outcome;
    reader->notation->has_offset = take_offset(cursor, &reader->fields) && cursor->at == cursor->end;
    return reader->notation->has_offset ? READ : MALFORMED;
}

static bool explain(enum datetime_outcome outcome, const struct type_def *def, struct span text,
                    struct weir_error *error)
{
    struct weir_label shown = weir_excerpt(text.bytes, text.length);
    switch (outcome) {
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
                         TICK_DIGITS);
    default:
        return weir_fail(error, "%s is not a %s such as %s", shown.text, def->name, def->summary);
    }
}

static struct datetime_reader start_reader(struct span text, const struct text_style *style, struct notation *notation)
{
    return (struct datetime_reader){{text.bytes, text.bytes + text.length}, style, {.date = {1970, 1, 1}}, notation};
}

/* What the type would lose of the fields, or NULL. */
static const char *loss_of(const struct datetime_fields *fields, enum weir_kind kind)
{
    int128 time;
    if (kind == WEIR_DATE && !datetime_from_fields(fields, WEIR_TIME, &time) && time != 0)
        return "has a time of day; declare the column as a timestamp";
    if (kind == WEIR_TIME && fields->offset != 0)
        return "has an offset from UTC, which a time cannot hold; keep it as text, or drop the offset with a cast";
    return NULL;
}

bool datetime_parse(struct weir_type type, struct span text, const struct text_style *style, struct value *value,
                    struct notation *notation, struct weir_error *error)
{
    struct datetime_reader reader = start_reader(text, style, notation);
    enum datetime_outcome outcome = read_datetime(&reader, type.kind != WEIR_TIME);
    if (outcome == MALFORMED && type.kind == WEIR_TIME && style->is_lenient) {
        reader = start_reader(text, style, notation);
        outcome = read_datetime(&reader, true);
    }
    if (outcome != READ)
        return explain(outcome, type_def_of(type), text, error);
    const char *fault = datetime_from_fields(&reader.fields, type.kind, &value->integer);
    if (!fault && !style->is_lenient)
        fault = loss_of(&reader.fields, type.kind);
    if (!fault && !style->is_lenient && type.kind == WEIR_TIMESTAMPTZ && !notation->has_offset)
        fault = "has no offset from UTC; read it as a timestamp, and give it its zone with FROMZONE";
    return !fault || weir_fail(error, "%s %s", weir_excerpt(text.bytes, text.length).text, fault);
}
