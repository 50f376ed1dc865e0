/* Each column is first read under both decimal marks and both date orders, which shows what the settings must be, or
 * that the user must say. It then gets the first type that keeps all of its values under those settings. */
#include "data/values/format.h"
#include "data/values/notation_guard.h"
#include "io/table/proposed_spellings.h"
#include "io/table/proposer.h"
#include "plan/component.h"

#include <strings.h>

enum {
    USUAL_PRECISION = NARROW_PRECISION, /* later rows may well be larger */
    SPARE_WHOLE_DIGITS = 3,
    MONEY_SCALE = 2, /* fractions of uneven length are amounts up to this, and measurements beyond it */
    TRIED_FIRST_YEAR = 1950,
    MAX_NULL_VALUES = 16,
    VARIANT_COUNT = 2 /* a variant is one of the two choices of decimal_mark, or of date_order */
};

struct sampled_value {
    struct span text; /* trimmed; not empty, nor a name for NULL */
    char stored_mark; /* of a workbook's number; 0 for text */
};

struct sampled_column {
    const char *name;
    bool is_declared; /* with a type other than text */
    struct sampled_value *values;
    size_t count;
};

static struct text_style style_for(struct sampled_value value, struct text_style style)
{
    if (value.stored_mark && style.decimal_mark)
        style.decimal_mark = value.stored_mark;
    return style;
}

static bool read_value(struct weir_type type, struct sampled_value sampled, struct text_style style,
                       struct value *value)
{
    struct weir_error ignored;
    style = style_for(sampled, style);
    return value_parse(type, sampled.text, &style, value, &ignored);
}

/* Whether the type suits them, and a run under strict_types would take them. */
static bool keeps_all(struct weir_type type, const struct sampled_column *column, struct text_style style)
{
    struct text_style own = style;
    struct column_parser parser = column_parser_start(type, &own, NULL, 0);
    WEIR_EACH (sampled, column->values, column->count) {
        struct weir_error ignored;
        struct value value;
        own = style_for(*sampled, style);
        /* A date that shows its midnight is a timestamp, and 3:45 may be a score or a song's length. */
        bool is_likely = type.kind == WEIR_DATE ? count_any_of(sampled->text, ":") == 0
                                                : type.kind != WEIR_TIME || sampled->text.length > strlen("3:45");
        if (!column_parse(&parser, sampled->text, 0, 0, &value, &ignored) ||
            !spelling_is_kept(type, sampled->text, &own, &value, &ignored) || !is_likely)
            return false;
    }
    return !parser.is_contradicted;
}

struct number_sizes {
    size_t whole, min_scale, scale;
    bool is_measured;  /* some have as many digits as a float holds */
    bool are_versions; /* 1.9 and 1.10 */
};

static struct number_sizes measure_numbers(const struct sampled_column *column, struct text_style style)
{
    struct number_sizes sizes = {.min_scale = SIZE_MAX};
    bool has_tenths = false, has_round_hundredths = false;
    WEIR_EACH (value, column->values, column->count) {
        struct text_style own = style_for(*value, style);
        struct span text = value->text;
        size_t fraction = fraction_digits(text, &own);
        sizes.min_scale = MIN(sizes.min_scale, fraction);
        sizes.scale = MAX(sizes.scale, fraction);
        sizes.whole = MAX(sizes.whole, count_any_of(text, "0123456789") - fraction);
        sizes.is_measured |=
            fraction > (value->stored_mark ? 0 : MONEY_SCALE) && significant_digits(text) >= FLOAT_DIGITS;
        has_tenths |= fraction == 1;
        has_round_hundredths |=
            fraction == 2 && text.bytes[text.length - 1] == '0' && text.bytes[text.length - 2] != '0';
    }
    sizes.are_versions = has_tenths && has_round_hundredths;
    return sizes;
}

static struct weir_type type_of_numbers(const struct sampled_column *column, struct text_style style)
{
    struct number_sizes sizes = measure_numbers(column, style);
    if (sizes.whole + sizes.scale == 0 || sizes.are_versions)
        return TYPE_OF(WEIR_TEXT);
    bool is_uneven = sizes.min_scale < sizes.scale;
    size_t scale = is_uneven ? MAX(sizes.scale, MONEY_SCALE) : sizes.scale;
    size_t digits = sizes.whole + SPARE_WHOLE_DIGITS + scale;
    struct weir_type exact = {.kind = WEIR_DECIMAL,
                              .precision = digits <= USUAL_PRECISION ? USUAL_PRECISION : WEIR_MAX_PRECISION,
                              .scale = (uint8_t)scale};
    exact = scale ? exact : TYPE_OF(WEIR_INT);
    bool may_be_float = sizes.whole <= NARROW_PRECISION;
    bool is_exact = (scale ? digits <= WEIR_MAX_PRECISION : may_be_float) && keeps_all(exact, column, style);
    if (is_exact && !sizes.is_measured && !(is_uneven && scale > MONEY_SCALE))
        return exact;
    if (may_be_float && keeps_all(TYPE_OF(WEIR_FLOAT), column, style))
        return TYPE_OF(WEIR_FLOAT);
    return is_exact ? exact : TYPE_OF(WEIR_TEXT);
}

static struct weir_type choose_type(const struct sampled_column *column, struct text_style style)
{
    static const enum weir_kind kinds[] = {WEIR_BOOL, WEIR_DATE, WEIR_TIME, WEIR_TIMESTAMP, WEIR_TIMESTAMPTZ};
    for (size_t index = 0; column->count > 0 && index < WEIR_COUNT(kinds); index++)
        if (keeps_all(TYPE_OF(kinds[index]), column, style))
            return TYPE_OF(kinds[index]);
    return type_of_numbers(column, style);
}

/* A column as each variant reads it. */
struct column_readings {
    const struct sampled_column *column;
    struct weir_type types[VARIANT_COUNT];
    struct weir_type type;                 /* the first that is not text */
    const struct sampled_value *ambiguous; /* a value that the style leaves open, or NULL */
    size_t thousands_variant;              /* for a number, the one that takes its mark for thousands */
};

/* What the columns show of decimal_mark, or of date_order. */
struct setting_evidence {
    bool is_shown[VARIANT_COUNT];                      /* some column reads only in this variant */
    bool is_needed;                                    /* some column cannot be read without the setting */
    struct column_readings ambiguities[VARIANT_COUNT]; /* a column whose ambiguous value this variant would change */
};

struct style_survey {
    struct setting_evidence marks, orders;
    struct column_readings century;
};

static struct text_style style_of_variant(struct text_style style, size_t variant)
{
    if (!style.decimal_mark)
        style.decimal_mark = variant ? ',' : '.';
    if (!style.dates)
        style.dates = variant ? MONTH_FIRST : DAY_FIRST;
    return style;
}

/* 1.087 beside 2,5 may be a thousand or a slip, unless a value such as 1.087,5 shows that thousands are marked. */
static const struct sampled_value *find_lone_thousand(const struct sampled_column *column, struct text_style style)
{
    const struct sampled_value *found = NULL;
    WEIR_EACH (sampled, column->values, column->count) {
        size_t marks = sampled->stored_mark ? 0 : count_any_of(sampled->text, ".,");
        if (marks > 1 || (marks == 1 && !read_value(TYPE_OF(WEIR_FLOAT), *sampled, style, &(struct value){0})))
            return NULL;
        if (!found && marks == 1 && count_any_of(sampled->text, style.decimal_mark == '.' ? "," : "."))
            found = sampled;
    }
    return found;
}

static const struct sampled_value *find_ambiguous_date(const struct sampled_column *column, struct weir_type type,
                                                       struct text_style style)
{
    WEIR_EACH (sampled, column->values, column->count) {
        struct value one, other;
        if (read_value(type, *sampled, style_of_variant(style, 0), &one) &&
            read_value(type, *sampled, style_of_variant(style, 1), &other) && one.integer != other.integer)
            return sampled;
    }
    return NULL;
}

static struct column_readings read_both_variants(const struct sampled_column *column, struct text_style style)
{
    struct column_readings readings = {.column = column};
    struct weir_type *types = readings.types;
    for (size_t variant = 0; variant < VARIANT_COUNT; variant++)
        types[variant] = choose_type(column, style_of_variant(style, variant));
    readings.type = types[types[0].kind == WEIR_TEXT];
    if (types[0].kind == types[1].kind && type_def_of(types[0])->has_day)
        readings.ambiguous = find_ambiguous_date(column, types[0], style);
    for (size_t variant = 0; variant < VARIANT_COUNT && !readings.ambiguous && !style.decimal_mark; variant++) {
        readings.thousands_variant = variant;
        if (weir_type_is_number(readings.type))
            readings.ambiguous = find_lone_thousand(column, style_of_variant(style, variant));
    }
    return readings;
}

static void note_ambiguity(struct column_readings *ambiguity, struct column_readings found)
{
    if (!ambiguity->column || (found.column->is_declared && !ambiguity->column->is_declared))
        *ambiguity = found;
}

static void survey_centuries(struct style_survey *survey, const struct sampled_column *column, struct text_style style)
{
    for (size_t variant = 0; variant < VARIANT_COUNT && !style.first_year; variant++) {
        struct text_style without = style_of_variant(style, variant), with = without;
        with.first_year = TRIED_FIRST_YEAR;
        struct weir_type type = choose_type(column, with);
        for (size_t index = 0; type.kind != WEIR_TEXT && index < column->count; index++) {
            if (!read_value(type, column->values[index], without, &(struct value){0})) {
                note_ambiguity(&survey->century, (struct column_readings){column, .ambiguous = &column->values[index]});
                return;
            }
        }
    }
}

static void survey_column(struct style_survey *survey, const struct sampled_column *column, struct text_style style)
{
    struct column_readings readings = read_both_variants(column, style);
    bool is_number = weir_type_is_number(readings.type);
    struct setting_evidence *evidence = is_number ? &survey->marks : &survey->orders;
    if (readings.type.kind == WEIR_TEXT)
        survey_centuries(survey, column, style);
    for (size_t variant = 0; variant < VARIANT_COUNT; variant++) {
        bool is_typed = readings.types[variant].kind != WEIR_TEXT;
        bool is_only_variant = is_typed && readings.types[!variant].kind == WEIR_TEXT &&
                               !(readings.ambiguous && readings.thousands_variant != variant);
        evidence->is_shown[variant] |= is_only_variant;
        if (readings.ambiguous && (!is_number || variant == readings.thousands_variant))
            note_ambiguity(&evidence->ambiguities[variant], readings);
        /* Later dates are sure to need their order. decimal_mark is better unset: it makes the other a separator. */
        else if (is_typed && (is_only_variant || readings.ambiguous))
            evidence->is_needed |= !is_number || !keeps_all(readings.types[variant], column, style);
    }
}

static const char *example_of(struct proposer *proposer, const struct column_readings *ambiguity, const char *reading)
{
    struct weir_text text = {.memory = proposer->scratch->memory};
    weir_text_add_printable(&text, ambiguity->column->name, strlen(ambiguity->column->name));
    weir_text_format(&text, ": %s", reading);
    return weir_text_finish(&text, proposer->scratch);
}

/* The first choice leaves the column as text, unless the user has given it a type. */
static void ask_about(struct proposer *proposer, const char *key, const struct column_readings *ambiguity,
                      const char *const *choices, const char **examples, const char *reason)
{
    struct weir_label written =
        weir_label_format("%.*s", (int)ambiguity->ambiguous->text.length, ambiguity->ambiguous->text.bytes);
    size_t first = ambiguity->column->is_declared;
    examples[0] = example_of(proposer, ambiguity, written.text);
    propose_question(proposer, key, choices + first, examples + first,
                     weir_label_format("%s %s", written.text, reason).text);
}

/* Gives the variant that the file shows, or VARIANT_COUNT for none. A question leaves the ambiguous columns as text. */
static size_t propose_variant(struct proposer *proposer, const char *key, const char *const *variant_names,
                              const struct setting_evidence *evidence, size_t likeliest)
{
    bool is_shown = evidence->is_shown[0] != evidence->is_shown[1];
    size_t variant = is_shown ? evidence->is_shown[1] : likeliest;
    const struct column_readings *ambiguity =
        &evidence->ambiguities[evidence->ambiguities[variant].column ? variant : !variant];
    if (is_shown && !evidence->ambiguities[variant].column) {
        if (evidence->is_needed)
            propose_setting(proposer, key, variant_names[variant], "the first rows can be read in no other way");
        return variant;
    }
    const char *examples[1 + VARIANT_COUNT];
    for (size_t choice = 0; ambiguity->column && choice < VARIANT_COUNT; choice++) {
        size_t tried = variant ^ choice;
        struct value value = {.is_null = true};
        read_value(ambiguity->types[tried], *ambiguity->ambiguous, style_of_variant(proposer->rules.style, tried),
                   &value);
        examples[1 + choice] = example_of(proposer, ambiguity, value_label(ambiguity->types[tried], &value).text);
    }
    if (ambiguity->column)
        ask_about(proposer, key, ambiguity, CHOICES("", variant_names[variant], variant_names[!variant]), examples,
                  "can be read two ways");
    return VARIANT_COUNT;
}

static struct text_style propose_style(struct proposer *proposer, const struct style_survey *survey)
{
    struct text_style style = proposer->rules.style;
    size_t mark = propose_variant(proposer, decimal_mark_property.key, CHOICES("point", "comma"), &survey->marks,
                                  style.comma_is_likely);
    size_t order =
        propose_variant(proposer, date_order_property.key, CHOICES("day_first", "month_first"), &survey->orders, 0);
    if (mark < VARIANT_COUNT)
        style.decimal_mark = style_of_variant(style, mark).decimal_mark;
    if (order < VARIANT_COUNT)
        style.dates = style_of_variant(style, order).dates;
    if (survey->century.column)
        ask_about(
            proposer, first_year_property.key, &survey->century, CHOICES("", "1950", "1900", "2000"),
            (const char *[]){NULL, "years from 1950 to 2049", "years from 1900 to 1999", "years from 2000 to 2099"},
            "has a year of two digits");
    return style;
}

/* NaN is a value of a float. */
static bool may_mean_null(const struct proposer *proposer, struct span text)
{
    if (weir_node_get(proposer->given.node, null_values_property.key))
        return cell_is_null_value(&proposer->rules, text);
    return looks_like_null(text) && !span_is_word(text, "nan");
}

static struct sampled_column gather_column(struct proposer *proposer, const struct table_sample *sample,
                                           size_t first_row, size_t place, const char *name)
{
    const struct weir_node *types = weir_node_get(proposer->given.node, "columns");
    bool is_in_place =
        types && types->kind == WEIR_MAP && place < types->count && !strcmp(types->items[place].key, name);
    const char *declared = is_in_place ? types->items[place].text : weir_node_text(types, name);
    struct sampled_column column = {name, declared && strcasecmp(declared, "text") != 0,
                                    WEIR_ARENA_NEW(proposer->scratch, struct sampled_value, sample->count + 1), 0};
    char mark = style_of_variant(proposer->rules.style, 0).decimal_mark;
    for (size_t row = first_row; column.values && row < sample->count; row++) {
        struct span text = sample_value(sample, row, place);
        if (text.length == 0 || may_mean_null(proposer, text))
            continue;
        bool is_stored = proposer->has_number_cells && !sample->rows[row].fields[place].is_quoted;
        column.values[column.count++] = (struct sampled_value){text, (char)(is_stored ? mark : 0)};
    }
    return column;
}

static void propose_null_values(struct proposer *proposer, const struct table_sample *sample, size_t first_row)
{
    const struct weir_schema *columns = &proposer->proposal->columns;
    const char *names[MAX_NULL_VALUES + 1] = {0};
    struct span found[MAX_NULL_VALUES];
    struct cell_rules known = {.null_values = found};
    bool has_text = false;
    for (size_t column = 0; column < columns->count; column++) {
        has_text |= columns->fields[column].type.kind == WEIR_TEXT;
        for (size_t row = first_row; columns->fields[column].type.kind != WEIR_TEXT && row < sample->count; row++) {
            struct span text = sample_value(sample, row, column);
            if (text.length == 0 || !may_mean_null(proposer, text) || cell_is_null_value(&known, text) ||
                known.null_value_count == MAX_NULL_VALUES)
                continue;
            names[known.null_value_count] = weir_arena_copy(proposer->scratch, text.bytes, text.length);
            found[known.null_value_count++] = text;
        }
    }
    if (!names[0] || weir_node_get(proposer->given.node, null_values_property.key))
        return;
    propose_list(proposer, null_values_property.key, names, "this stands where a typed column has no value");
    if (has_text)
        propose_setting(proposer, null_values_in_text_property.key, "false",
                        "as text, it may be a value: NA is Namibia");
}

void propose_columns(struct proposer *proposer, const struct weir_schema *names, const struct table_sample *sample,
                     size_t first_row)
{
    struct weir_proposal *proposal = proposer->proposal;
    struct sampled_column *columns = WEIR_ARENA_NEW(proposer->scratch, struct sampled_column, names->count + 1);
    struct weir_field *fields = WEIR_ARENA_NEW(&proposal->arena, struct weir_field, names->count + 1);
    if (!columns || !fields)
        return;
    struct style_survey survey = {0};
    for (size_t place = 0; place < names->count; place++) {
        columns[place] = gather_column(proposer, sample, first_row, place, names->fields[place].name);
        survey_column(&survey, &columns[place], proposer->rules.style);
    }
    struct text_style style = propose_style(proposer, &survey);
    bool has_types = false, user_allows_changes = false;
    for (size_t place = 0; place < names->count; place++) {
        /* Text, unless the style leaves the column one reading. */
        struct column_readings readings = read_both_variants(&columns[place], style);
        struct weir_type type = readings.type;
        if (type.kind == WEIR_TEXT || readings.ambiguous || !keeps_all(type, &columns[place], style))
            type = TYPE_OF(WEIR_TEXT);
        fields[place] = (struct weir_field){weir_arena_text(&proposal->arena, columns[place].name), type};
        has_types |= type.kind != WEIR_TEXT;
        user_allows_changes |= type.kind == WEIR_TEXT && columns[place].is_declared;
    }
    proposal->columns = (struct weir_schema){.fields = fields, .count = names->count};
    propose_null_values(proposer, sample, first_row);
    if (has_types && !user_allows_changes)
        propose_setting(proposer, strict_types_property.key, "true",
                        "the types suit the first rows, and later ones may differ");
}
