#include "components/lookup/lookup.h"
#include "data/values/decimal.h"
#include "data/values/parse.h"

#include <strings.h>

static bool read_column(struct check *check, const char *key, const struct weir_schema *schema, const char *name,
                        struct moment_column *column)
{
    if (!check_column(check, key, schema, name, &column->column))
        return false;
    column->type = schema->fields[column->column].type;
    column->storage = storage_of(column->type);
    return weir_type_is_number(column->type) || type_def_of(column->type)->is_datetime ||
           check_problem(check, key,
                         "%s is %s, and %s takes a number, a date or a time; give it a type in its source's columns, "
                         "or in reference_columns for a database",
                         name, weir_type_label(column->type).text, key);
}

/* Widens `*common` to hold the column too. */
static bool check_comparable(struct check *check, const char *key, const char *name, const struct moment_column *column,
                             struct weir_type *common)
{
    struct weir_type so_far = *common;
    bool are_numbers = weir_type_is_number(so_far) && weir_type_is_number(column->type);
    if (type_common(so_far, column->type, common))
        return true;
    *common = TYPE_OF(WEIR_FLOAT);
    return (are_numbers && (so_far.kind == WEIR_FLOAT || column->type.kind == WEIR_FLOAT)) ||
           check_problem(check, key, "%s is %s, which cannot be compared with %s; give both one type", name,
                         weir_type_label(column->type).text, weir_type_label(so_far).text);
}

/* Dates and times are compared in ticks. */
static void set_factor(struct moment_column *column, struct weir_type common)
{
    if (type_def_of(common)->is_datetime)
        column->factor = column->type.kind == WEIR_DATE ? TICKS_PER_DAY : 1;
    else
        column->factor = common.kind == WEIR_FLOAT ? 0 : power_of_ten(common.scale - column->type.scale);
}

/* 0 if it is no unit of time. */
static int64_t ticks_of_unit(struct span word)
{
    static const struct {
        const char *name;
        int64_t ticks;
    } units[] = {
        {"milliseconds", TICKS_PER_MILLISECOND}, {"seconds", TICKS_PER_SECOND}, {"minutes", 60 * TICKS_PER_SECOND},
        {"hours", 3600 * TICKS_PER_SECOND},      {"days", TICKS_PER_DAY},       {"weeks", 7 * TICKS_PER_DAY}};
    if (span_is_word(word, "ms"))
        return TICKS_PER_MILLISECOND;
    for (size_t i = word.length == 1 || span_is_word(word, "min"); word.length && i < WEIR_COUNT(units); i++)
        if (strncasecmp(word.bytes, units[i].name, word.length) == 0)
            return units[i].ticks;
    return 0;
}

static bool check_within(struct check *check, struct as_of *as_of, struct weir_type common)
{
    enum { SCALE = 18 };
    const char *text = setting_text(&check->settings, "within");
    if (!(as_of->has_within = text))
        return true;
    struct span number = {text, strspn(text, "0123456789.")}, unit = span_trim(span_of(text + number.length));
    bool is_time = type_def_of(common)->is_datetime;
    int64_t ticks = !unit.length && common.kind == WEIR_DATE ? TICKS_PER_DAY : ticks_of_unit(unit);
    struct value value;
    if (!number.length || (is_time ? !ticks : unit.length > 0) ||
        !value_parse(DECIMAL_TYPE(WEIR_MAX_PRECISION, SCALE), number, &(struct text_style){.decimal_mark = '.'}, &value,
                     &(struct weir_error){0}))
        return check_problem(check, "within", "within must be %s, not %s",
                             is_time ? "a length of time such as 90 seconds, 15 minutes, 2 hours or 7 days"
                                     : "a number from 0 up",
                             weir_excerpt(text, strlen(text)).text);
    int128 one = power_of_ten(SCALE), unit_size = is_time ? ticks : power_of_ten(MIN(common.scale, SCALE));
    if (common.kind == WEIR_FLOAT)
        as_of->within = moment_of(&(struct moment_column){.storage = STORE_DOUBLE},
                                  &(double){decimal_to_float((struct decimal){value.integer, SCALE})});
    else if (__builtin_mul_overflow(value.integer / one * unit_size + value.integer % one * unit_size / one,
                                    power_of_ten(common.scale - MIN(common.scale, SCALE)), &as_of->within))
        as_of->within = LAST_MOMENT;
    return true;
}

bool check_as_of(struct check *check, struct lookup_config *config, const struct weir_schema *reference)
{
    const struct settings *settings = &check->settings;
    size_t count;
    const struct weir_node *pair = setting_items(settings, "as_of", &count);
    const char *until = setting_text(settings, "until");
    if (!count)
        return check_unset(check, (const char *const[]){"until", "within", "direction", NULL}, "as_of");
    if (count > 1)
        return check_problem(check, "as_of",
                             "as_of takes one pair, such as {Ordered: ValidFrom}; name the end in until");
    struct as_of *as_of = config->as_of = WEIR_ARENA_NEW(check->arena, struct as_of, 1);
    if (!as_of || !read_column(check, "as_of", &check_input(check, 0)->schema, pair->key, &as_of->value) ||
        !read_column(check, "as_of", reference, pair->text, &as_of->since))
        return false;
    struct weir_type common = as_of->value.type;
    as_of->direction = setting_choice(settings, "direction");
    as_of->has_until = until;
    if (until && as_of->direction != AS_OF_BEFORE)
        return check_problem(check, "until", "until is for direction: before; remove one of the two");
    if (!check_comparable(check, "as_of", pair->text, &as_of->since, &common) ||
        (until && !(read_column(check, "until", reference, until, &as_of->until) &&
                    check_comparable(check, "until", until, &as_of->until, &common))))
        return false;
    set_factor(&as_of->value, common);
    set_factor(&as_of->since, common);
    set_factor(&as_of->until, common);
    config->reference.recipe.kept = KEEP_ALL;
    return check_within(check, as_of, common);
}

void as_of_set_shape(struct as_of *as_of, const struct row_shape *shape, const char *null_row)
{
    as_of->shape = shape;
    for (size_t i = 0; i < shape->count; i++)
        if (shape->storages[i] == STORE_BYTES)
            return;
    as_of->row_size = (size_t)(row_end(shape, null_row) - null_row);
    as_of->since_offset = (size_t)(row_field(shape, null_row, as_of->since.column) - null_row);
}
