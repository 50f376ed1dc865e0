/* Formatting and parsing dates by pattern. The letters are .NET's, which SSIS users know; names are English. */
#include "data/expr/kernels.h"

#include "data/values/datetime_fields.h"
#include "data/values/format_written.h"

enum { SHORT_NAME = 3, LONGEST_FIELD = 24, USUAL_FIRST_YEAR = 1950 };

/* A run of one pattern letter, or one byte to take as it is. */
struct pattern_item {
    char letter; /* 0 for a plain byte */
    char plain;
    uint8_t width;
};

struct date_pattern {
    struct pattern_item *items;
    size_t count;
    unsigned first_year;
};

static const struct {
    char letter;
    unsigned widths; /* a bit for each that is allowed */
    const char *forms;
} letters[] = {
    {'y', 1 << 2 | 1 << 4, "yy or yyyy"},
    {'M', 0x1E, "M, MM, MMM or MMMM"},
    {'d', 0x1E, "d, dd, ddd or dddd"},
    {'H', 0x6, "H or HH"},
    {'h', 0x6, "h or hh"},
    {'m', 0x6, "m or mm"},
    {'s', 0x6, "s or ss"},
    {'f', 0xFE, "f to fffffff"},
    {'t', 1 << 2, "tt"},
    {'z', 1 << 3, "zzz"},
};

/* ---- Reading the pattern */

static bool uses(const struct date_pattern *pattern, char letter, unsigned max_width)
{
    for (size_t index = 0; index < pattern->count; index++)
        if (pattern->items[index].letter == letter && pattern->items[index].width <= max_width)
            return true;
    return false;
}

static bool add_field(struct compiler *compiler, const struct expr *text, struct date_pattern *pattern, struct span run)
{
    for (size_t index = 0; index < WEIR_COUNT(letters); index++) {
        if (letters[index].letter != run.bytes[0])
            continue;
        if (run.length > TICK_DIGITS || !(letters[index].widths >> run.length & 1))
            return compiler_fail(compiler, text->source, "%s is not a field of a date pattern; write %s",
                                 weir_excerpt(run.bytes, run.length).text, letters[index].forms) != NULL;
        pattern->items[pattern->count++] = (struct pattern_item){.letter = run.bytes[0], .width = (uint8_t)run.length};
        return true;
    }
    return compiler_fail(compiler, text->source,
                         "%s means nothing in a date pattern; write one like \"yyyy-MM-dd HH:mm:ss\", with other "
                         "letters in single quotes",
                         weir_excerpt(run.bytes, run.length).text) != NULL;
}

static bool read_pattern(struct compiler *compiler, const struct expr *text, struct date_pattern *pattern)
{
    bool quoted = false;
    const char *end = text->constant.span.bytes + text->constant.span.length;
    for (const char *at = text->constant.span.bytes; at < end;) {
        bool is_letter = ((*at | ' ') >= 'a' && (*at | ' ') <= 'z' && *at != 'T' && *at != 'Z') || *at == '%';
        if (*at == '\'' && at[1] != '\'') {
            quoted = !quoted;
            at++;
        } else if (quoted || !is_letter) {
            pattern->items[pattern->count++] = (struct pattern_item){.plain = *at};
            at += *at == '\'' ? 2 : 1;
        } else {
            struct span run = {at, strspn(at, (char[]){*at, '\0'})};
            if (!add_field(compiler, text, pattern, run))
                return false;
            at += run.length;
        }
    }
    return !quoted || compiler_fail(compiler, text->source, "a single quote in this pattern is never closed");
}

/* The slips that would otherwise give wrong dates without a word. */
static const char *pattern_fault(const struct date_pattern *pattern, enum weir_kind kind, bool parses)
{
    bool has_date = uses(pattern, 'y', 4) || uses(pattern, 'M', 4) || uses(pattern, 'd', 4);
    bool has_hour = uses(pattern, 'H', 2) || uses(pattern, 'h', 2);
    if (has_date && uses(pattern, 'm', 2) && !has_hour)
        return "mm is the minute; the month is MM";
    if (has_hour && uses(pattern, 'M', 2) && !uses(pattern, 'm', 2) && uses(pattern, 's', 2))
        return "MM is the month; the minute is mm";
    if (kind == WEIR_TIME && has_date && !parses)
        return "a time has no year, month or day";
    if (parses && uses(pattern, 'h', 2) != uses(pattern, 't', 2))
        return "hh counts to 12 and goes with tt for AM or PM; HH counts to 24";
    if (parses && kind != WEIR_TIME && !uses(pattern, 'y', 4))
        return "the pattern needs a year, as yyyy";
    if (parses && kind == WEIR_TIMESTAMPTZ && !uses(pattern, 'z', 3))
        return "the pattern needs an offset, as zzz; for a clock in a named zone, use FROMZONE and PARSETIMESTAMP";
    return parses && kind == WEIR_TIME && !has_hour ? "the pattern needs an hour, as HH" : NULL;
}

struct expr *bind_date_pattern(struct compiler *compiler, struct expr *model)
{
    const struct expr *text = model->arguments[1];
    struct date_pattern *pattern = WEIR_ARENA_NEW(compiler->arena, struct date_pattern, 1);
    if (!pattern)
        return NULL;
    pattern->items = WEIR_ARENA_NEW(compiler->arena, struct pattern_item, text->constant.span.length + 1);
    if (!pattern->items || !read_pattern(compiler, text, pattern))
        return NULL;
    bool parses = model->type.kind != WEIR_TEXT;
    const char *fault = pattern_fault(pattern, (parses ? model : model->arguments[0])->type.kind, parses);
    if (fault)
        return compiler_fail(compiler, text->source, "%s", fault);
    pattern->first_year = compiler->scope->style.first_year ? compiler->scope->style.first_year : USUAL_FIRST_YEAR;
    model->date_pattern = pattern;
    return expr_finish(compiler, model);
}

/* ---- Formatting */

static char *format_name(char *out, const char *name, unsigned width)
{
    return mempcpy(out, name, width == SHORT_NAME ? SHORT_NAME : strlen(name));
}

static inline char *format_field(char *out, struct pattern_item item, struct civil_date date, int64_t day,
                                 uint64_t time, int offset)
{
    uint64_t seconds = time / TICKS_PER_SECOND;
    switch (item.letter) {
    case 'y':
        return format_few_digits(out, item.width == 2 ? date.year % 100 : date.year, item.width);
    case 'M':
        return item.width > 2 ? format_name(out, month_names[date.month - 1], item.width)
                              : format_few_digits(out, date.month, item.width);
    case 'd':
        return item.width > 2 ? format_name(out, weekday_names[days_since_a_sunday(day) % 7], item.width)
                              : format_few_digits(out, date.day, item.width);
    case 'H':
        return format_few_digits(out, seconds / 3600, item.width);
    case 'h':
        return format_few_digits(out, (seconds / 3600 + 11) % 12 + 1, item.width);
    case 'm':
        return format_few_digits(out, seconds / 60 % 60, item.width);
    case 's':
        return format_few_digits(out, seconds % 60, item.width);
    case 'f':
        return format_few_digits(out, time % TICKS_PER_SECOND, TICK_DIGITS) - TICK_DIGITS + item.width;
    case 't':
        return format_name(out, half_day_names[seconds / 3600 / 12], item.width);
    case 'z':
        return format_offset(out, offset);
    default:
        *out = item.plain;
        return out + 1;
    }
}

static inline void write_date(struct text_result *writer, const struct vector *arguments, uint32_t row)
{
    const struct date_pattern pattern = *writer->call->expr->date_pattern;
    int64_t ticks = vector_clock(arguments, row), day = day_of_timestamp(ticks);
    struct civil_date date = civil_from_days(day);
    for (size_t index = 0; index < pattern.count && writer_reserve(writer, LONGEST_FIELD); index++)
        writer->at = format_field(writer->at, pattern.items[index], date, day, (uint64_t)(ticks - day * TICKS_PER_DAY),
                                  vector_offset(arguments, row));
}

bool kernel_format_date(struct call *call)
{
    return write_each_row(call, write_date);
}

/* ---- Parsing */

static inline bool take_number_or_name(struct text_cursor *cursor, unsigned width, const char *const *names,
                                       unsigned count, unsigned *number)
{
    if (width <= 2)
        return take_digits(cursor, 2, number) >= width;
    return (*number = take_name(cursor, names, count, width == SHORT_NAME ? SHORT_NAME : 0)) != 0;
}

static inline bool take_field(struct text_cursor *cursor, struct pattern_item item, unsigned first_year,
                              struct datetime_fields *fields)
{
    switch (item.letter) {
    case 'y':
        if (take_digits(cursor, item.width, &fields->date.year) < item.width)
            return false;
        if (item.width == 2)
            fields->date.year = year_from_two_digits(fields->date.year, first_year);
        return true;
    case 'M':
        return take_number_or_name(cursor, item.width, month_names, MONTH_COUNT, &fields->date.month);
    case 'd':
        return take_number_or_name(cursor, item.width, weekday_names, WEEKDAY_COUNT,
                                   item.width > 2 ? &fields->weekday : &fields->date.day);
    case 'H':
    case 'h':
        return take_digits(cursor, 2, &fields->hour) >= item.width;
    case 'm':
        return take_digits(cursor, 2, &fields->minute) >= item.width;
    case 's':
        return take_digits(cursor, 2, &fields->second) >= item.width;
    case 'f':
        return take_ticks(cursor, item.width, &fields->fraction) == item.width;
    case 't':
        return (fields->half_day = take_name(cursor, half_day_names, WEIR_COUNT(half_day_names), 0)) != 0;
    case 'z':
        return take_offset(cursor, fields);
    default:
        return cursor->at < cursor->end && *cursor->at++ == item.plain;
    }
}

/* Gives what is wrong with the text, or NULL. */
static inline const char *parse_by_pattern(struct span text, const struct date_pattern *pattern, enum weir_kind kind,
                                           int128 *result)
{
    struct text_cursor cursor = {text.bytes, text.bytes + text.length};
    struct datetime_fields fields = {.date = {1970, 1, 1}};
    size_t taken = 0;
    while (taken < pattern->count && take_field(&cursor, pattern->items[taken], pattern->first_year, &fields))
        taken++;
    if (taken < pattern->count || cursor.at < cursor.end)
        return "does not fit the pattern";
    return datetime_from_fields(&fields, kind, result);
}

bool kernel_parse_date(struct call *call)
{
    for (uint32_t row = 0; row < call->rows; row++) {
        struct span text = span_trim(vector_span(&call->arguments[0], row));
        int128 result = 0;
        const char *problem = parse_by_pattern(text, call->expr->date_pattern, call->expr->type.kind, &result);
        call_store_digits(call, row, result);
        if (!text.length)
            call_set_null(call, row);
        else if (problem)
            call_fail(call, row, "the text %s", problem);
    }
    return true;
}
