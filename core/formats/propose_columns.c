/* A column gets the first type that reads all of its values under some way of spelling them. The ways that every
 * typed column can live with then decide the settings. */
#include "formats/propose_columns.h"

#include "formats/text_format.h"
#include "plan/component.h"
#include "values/spellings.h"

enum {
    USUAL_PRECISION = NARROW_PRECISION, /* later rows may well be larger */
    SPARE_WHOLE_DIGITS = 3,
    MONEY_SCALE = 2, /* fractions of uneven length are amounts up to this, and measurements beyond it */
    PROPOSED_FIRST_YEAR = 1950,
    MOST_NULL_VALUES = 8
};

/* A setting is left out, or has its first or its second choice. A set of these is a mask. */
enum { UNSET, FIRST_CHOICE, SECOND_CHOICE, WAYS };
#define ALL_WAYS ((1u << WAYS) - 1)

struct column_values {
    struct span *values; /* trimmed; none is empty or looks like NULL */
    size_t count;
};

/* The ways that suit the columns so far. */
struct agreement {
    unsigned marks, orders;
    unsigned proposed_mark;
    bool needs_first_year;
    const char *null_values[MOST_NULL_VALUES + 1];
};

void propose_setting(struct proposer *proposer, const char *key, const char *const *values, bool is_list,
                     const char *reason)
{
    struct weir_proposal *proposal = proposer->proposal;
    struct weir_proposed_setting setting = {key, .is_list = is_list};
    if (weir_node_get(proposer->given, key))
        return;
    while (values[setting.count])
        setting.count++;
    setting.is_open = !is_list && setting.count > 1;
    setting.reason = weir_arena_text(&proposal->arena, reason);
    setting.values = WEIR_ARENA_NEW(&proposal->arena, const char *, setting.count);
    for (size_t index = 0; setting.values && index < setting.count; index++)
        setting.values[index] = weir_arena_text(&proposal->arena, values[index]);
    if (WEIR_ARENA_EXTEND(&proposal->arena, proposal->settings, proposal->setting_count))
        proposal->settings[proposal->setting_count++] = setting;
}

static size_t count_of(struct span text, const char *characters)
{
    size_t count = 0;
    for (size_t at = 0; at < text.length; at++)
        count += text.bytes[at] && strchr(characters, text.bytes[at]);
    return count;
}

/* Whether a value that could be read as this kind is likely to be meant as one: 007 is a code, +4420 a telephone
 * number, 10.1.100.200 an address, 12E3 a part, and Y a letter. */
static bool is_plausible(enum weir_kind kind, struct span text)
{
    size_t first = text.bytes[0] == '-', marks = count_of(text, ".,");
    switch (kind) {
    case WEIR_BOOL:
        return span_is_word(text, "true") || span_is_word(text, "false") || span_is_word(text, "yes") ||
               span_is_word(text, "no");
    case WEIR_DATE:
    case WEIR_TIMESTAMP:
        return count_of(text, "0123456789") < text.length && (kind == WEIR_TIMESTAMP || count_of(text, ":") == 0);
    case WEIR_TIME:
        return count_of(text, ":") > 0 && count_of(text, "+-") == 0;
    default:
        if (text.length > first + 1 && text.bytes[first] == '0' && is_digit(text.bytes[first + 1]))
            return false;
        if (count_of(text, "eE") > 0)
            return kind == WEIR_FLOAT && (marks > 0 || count_of(text, "+-") > 0);
        return (marks > 0 || (count_of(text, "+( ") == 0 && text.bytes[text.length - 1] != '-')) &&
               (count_of(text, ".") < 3 || marks > count_of(text, "."));
    }
}

static struct text_style style_in_way(struct text_style style, enum weir_kind kind, unsigned way)
{
    bool is_dated = kind == WEIR_DATE || kind == WEIR_TIMESTAMP;
    if (way != UNSET && is_dated && !style.dates)
        style.dates = way == FIRST_CHOICE ? DAY_FIRST : MONTH_FIRST;
    if (way != UNSET && !is_dated && !style.decimal_mark)
        style.decimal_mark = way == FIRST_CHOICE ? '.' : ',';
    return style;
}

/* How many digits follow the decimal mark; none if it is not written. */
static size_t fraction_digits(struct span text, const struct text_style *style)
{
    size_t digits = 0;
    while (digits < text.length && is_digit(text.bytes[text.length - 1 - digits]))
        digits++;
    char mark = (char)(digits < text.length ? text.bytes[text.length - 1 - digits] : 0);
    if (style->decimal_mark)
        return mark == style->decimal_mark ? digits : 0;
    return (mark == '.' || mark == ',') && count_of(text, mark == '.' ? "." : ",") == 1 ? digits : 0;
}

/* Gives a decimal its precision and scale, or makes it an int. False if the values do not suit the kind. */
static bool measure_numbers(struct weir_type *type, const struct column_values *column, const struct text_style *style)
{
    size_t least_scale = SIZE_MAX, scale = 0, whole = 0;
    for (size_t index = 0; index < column->count; index++) {
        size_t fraction = fraction_digits(column->values[index], style);
        least_scale = MIN(least_scale, fraction);
        scale = MAX(scale, fraction);
        whole = MAX(whole, count_of(column->values[index], "0123456789") - fraction);
    }
    if (type->kind == WEIR_DECIMAL && scale == 0)
        type->kind = WEIR_INT;
    if (type->kind != WEIR_DECIMAL)
        return whole <= NARROW_PRECISION;
    if (least_scale < scale && scale > MONEY_SCALE)
        return false;
    scale = least_scale < scale ? MONEY_SCALE : scale;
    size_t digits = whole + SPARE_WHOLE_DIGITS + scale;
    type->precision = digits <= USUAL_PRECISION ? USUAL_PRECISION : WEIR_MAX_PRECISION;
    type->scale = (uint8_t)scale;
    return digits <= WEIR_MAX_PRECISION;
}

static bool reads_all(struct weir_type *type, const struct column_values *column, struct text_style style,
                      bool *needs_first_year)
{
    if (weir_type_is_number(*type) && !measure_numbers(type, column, &style))
        return false;
    for (size_t index = 0; index < column->count; index++) {
        struct weir_error error;
        struct value value;
        if (value_parse(*type, column->values[index], &style, &value, &error))
            continue;
        if (strcmp(error.property, first_year_property.key) != 0)
            return false;
        *needs_first_year = true;
        style.first_year = PROPOSED_FIRST_YEAR;
        index--;
    }
    return true;
}

/* Of the `allowed` ways, those in which the column reads as this kind. `*type` suits the first of them. */
static unsigned ways_to_read(const struct column_values *column, enum weir_kind kind, const struct text_style *style,
                             unsigned allowed, struct weir_type *type, bool *needs_first_year)
{
    for (size_t index = 0; index < column->count; index++)
        if (!is_plausible(kind, column->values[index]))
            return 0;
    unsigned ways = 0;
    for (unsigned way = UNSET; way < WAYS; way++) {
        struct weir_type tried = TYPE_OF(kind);
        bool is_short = false;
        if (!(allowed & 1u << way) || !reads_all(&tried, column, style_in_way(*style, kind, way), &is_short))
            continue;
        *type = ways ? *type : tried;
        *needs_first_year |= is_short;
        ways |= 1u << way;
    }
    return ways;
}

static struct weir_type choose_type(const struct column_values *column, const struct text_style *style,
                                    struct agreement *agreement)
{
    static const enum weir_kind kinds[] = {WEIR_DECIMAL, WEIR_FLOAT, WEIR_BOOL, WEIR_DATE, WEIR_TIME, WEIR_TIMESTAMP};
    for (size_t index = 0; column->count > 0 && index < WEIR_COUNT(kinds); index++) {
        enum weir_kind kind = kinds[index];
        unsigned *allowed = kind == WEIR_DATE || kind == WEIR_TIMESTAMP ? &agreement->orders : &agreement->marks;
        struct weir_type type;
        unsigned ways = ways_to_read(column, kind, style, *allowed, &type, &agreement->needs_first_year);
        if (ways) {
            *allowed = ways;
            return type;
        }
    }
    return TYPE_OF(WEIR_TEXT);
}

static struct span value_at(const struct table_sample *sample, size_t row, size_t column)
{
    const struct table_row *fields = &sample->rows[row];
    return fields->is_malformed || column >= fields->count ? (struct span){0} : span_trim(fields->fields[column].text);
}

/* `values` has room for every row. */
static struct column_values gather_values(const struct table_sample *sample, size_t first_row, size_t column,
                                          const struct cell_rules *rules, struct span *values)
{
    size_t count = 0;
    for (size_t row = first_row; row < sample->count; row++) {
        struct span text = value_at(sample, row, column);
        if (text.length > 0 && !looks_like_null(text) && !cell_is_null_value(rules, text))
            values[count++] = text;
    }
    return (struct column_values){values, count};
}

static void note_null_values(struct agreement *agreement, struct proposer *proposer, const struct table_sample *sample,
                             size_t first_row, size_t column)
{
    for (size_t row = first_row; row < sample->count; row++) {
        struct span text = value_at(sample, row, column);
        if (text.length == 0 || !looks_like_null(text))
            continue;
        size_t index = 0;
        for (const char *known; (known = agreement->null_values[index]); index++)
            if (strlen(known) == text.length && memcmp(known, text.bytes, text.length) == 0)
                break;
        if (!agreement->null_values[index] && index < MOST_NULL_VALUES)
            agreement->null_values[index] = weir_arena_copy(proposer->scratch, text.bytes, text.length);
    }
}

/* A setting that only one choice suits is worth having even if the rows so far can do without it.
 * Returns the way that is proposed, or offered first. */
static unsigned propose_choice(struct proposer *proposer, const struct weir_property *property, unsigned ways,
                               unsigned likeliest, bool is_harmless_unset, const char *example)
{
    const char *first = property->choices[likeliest - 1], *second = property->choices[2 - likeliest];
    bool has_first = ways & 1u << likeliest, has_second = ways & 1u << (WAYS - likeliest);
    if ((ways & 1u << UNSET) && (has_first == has_second || (has_first && is_harmless_unset)))
        return UNSET;
    if (has_first && has_second)
        propose_setting(proposer, property->key, CHOICES(first, second), false,
                        weir_label_format("%s can be read two ways", example).text);
    else
        propose_setting(proposer, property->key, CHOICES(has_first ? first : second), false,
                        weir_label_format("the first rows show how %s is to be read", example).text);
    return has_first ? likeliest : WAYS - likeliest;
}

static void propose_settings(struct proposer *proposer, struct agreement *agreement)
{
    bool comma_is_likely = proposer->rules.style.comma_is_likely;
    agreement->proposed_mark =
        propose_choice(proposer, &decimal_mark_property, agreement->marks,
                       comma_is_likely ? SECOND_CHOICE : FIRST_CHOICE, !comma_is_likely, "a number such as 1,234");
    propose_choice(proposer, &date_order_property, agreement->orders, FIRST_CHOICE, false, "a date such as 03/04/2021");
    if (agreement->needs_first_year)
        propose_setting(proposer, first_year_property.key, CHOICES("1950", "1900", "2000"), false,
                        "years are written with two digits");
    if (agreement->null_values[0])
        propose_setting(proposer, null_values_property.key, agreement->null_values, true,
                        "this stands where a typed column has no value");
}

bool propose_columns(struct proposer *proposer, const struct weir_schema *names, const struct table_sample *sample,
                     size_t first_row)
{
    struct weir_proposal *proposal = proposer->proposal;
    struct agreement agreement = {.marks = ALL_WAYS, .orders = ALL_WAYS};
    struct span *values = WEIR_ARENA_NEW(proposer->scratch, struct span, sample->count + 1);
    proposal->columns =
        (struct weir_schema){WEIR_ARENA_NEW(&proposal->arena, struct weir_field, names->count), names->count};
    if (!values || !proposal->columns.fields)
        return false;
    for (size_t column = 0; column < names->count; column++) {
        struct column_values found = gather_values(sample, first_row, column, &proposer->rules, values);
        struct weir_type type = choose_type(&found, &proposer->rules.style, &agreement);
        proposal->columns.fields[column] =
            (struct weir_field){weir_arena_text(&proposal->arena, names->fields[column].name), type};
        if (type.kind != WEIR_TEXT)
            note_null_values(&agreement, proposer, sample, first_row, column);
    }
    propose_settings(proposer, &agreement);
    /* Whether 1,234 is whole depends on the decimal mark, which a later column may have settled. */
    for (size_t column = 0; agreement.proposed_mark && column < names->count; column++) {
        struct weir_type *type = &proposal->columns.fields[column].type;
        struct column_values found = gather_values(sample, first_row, column, &proposer->rules, values);
        struct agreement settled = {.marks = 1u << agreement.proposed_mark};
        if (weir_type_is_number(*type))
            *type = choose_type(&found, &proposer->rules.style, &settled);
    }
    return !proposal->arena.exhausted && !proposer->scratch->exhausted;
}

static bool is_year(struct span text)
{
    return text.length == 4 && count_of(text, "0123456789") == 4 &&
           (memcmp(text.bytes, "19", 2) == 0 || memcmp(text.bytes, "20", 2) == 0);
}

/* Numbers are taken alike, since a later row may have a fraction that the first lacks. */
static enum weir_kind kind_of_value(struct span text, const struct cell_rules *rules)
{
    struct agreement any = {.marks = ALL_WAYS, .orders = ALL_WAYS};
    struct weir_type type = choose_type(&(struct column_values){&text, text.length > 0}, &rules->style, &any);
    return weir_type_is_number(type) ? WEIR_FLOAT : type.kind;
}

bool row_looks_like_data(const struct table_sample *sample, size_t row, const struct cell_rules *rules)
{
    bool has_value = false;
    for (size_t column = 0; row + 1 < sample->count && column < sample->rows[row].count; column++) {
        struct span text = value_at(sample, row, column);
        enum weir_kind kind = kind_of_value(text, rules),
                       below = kind_of_value(value_at(sample, row + 1, column), rules);
        if (kind == WEIR_TEXT && below != WEIR_TEXT && text.length > 0 && !looks_like_null(text))
            return false;
        /* Years are common as the names of columns. */
        has_value |= kind != WEIR_TEXT && kind == below && !is_year(text);
    }
    return has_value;
}
