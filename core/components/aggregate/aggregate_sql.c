/* Aggregate as SQL: one relation groups the rows, and a second works out the averages and checks the sums. */
#include "sql/translation.h"

#include "components/aggregate/aggregate.h"
#include "data/values/decimal.h"

enum { SAFE_DIGITS = 20 };

const char *sql_extreme(struct translation *translation, const char *column, struct weir_type type, bool is_min)
{
    const struct sql_dialect *dialect = translation->dialect;
    if (type.kind == WEIR_BOOL)
        return SQL_FILL(translation, is_min ? dialect->functions->bool_min : dialect->functions->bool_max, column);
    if (type.kind == WEIR_BYTES && dialect->quirks->lacks_min_of_bytes)
        return sql_refuse(translation, "%s has no min or max of bytes", dialect->title);
    return SQL_FILL(translation, is_min ? "min($1)" : "max($1)", sql_collated(translation, column, type));
}

static const char *add_aggregate(struct sql_query *groups, const char *aggregate, const char *over)
{
    return query_add_hidden(groups, sql_format(groups->translation, "%s%s", aggregate, over));
}

/* A sum of exact numbers is kept wide, as in the engine, where the dialect can. */
static struct sql_value add_sum(struct translation *translation, struct sql_query *groups, const char *column,
                                struct weir_type type, const char *label, const char *over)
{
    struct weir_type wide = type.kind == WEIR_FLOAT ? type : DECIMAL_TYPE(WEIR_MAX_PRECISION, type.scale);
    const char *sum = SQL_FILL(translation, translation->dialect->functions->sum, column, sql_type(translation, wide));
    return (struct sql_value){add_aggregate(groups, sum, over), wide, label};
}

const char *measure_to_sql(struct sql_query *groups, const struct weir_schema *input, const struct measure *measure,
                           const struct weir_field *field, const char *over)
{
    struct translation *translation = groups->translation;
    const char *counter = translation->dialect->functions->count;
    if (measure->accumulator.kind == ACCUMULATE_ROWS)
        return add_aggregate(groups, SQL_FILL(translation, "$1(*)", counter), over);
    const char *column = sql_column(translation, input, measure->accumulator.column);
    if (measure->kind == MEASURE_BEST)
        return sql_uncollated(
            translation,
            add_aggregate(groups,
                          sql_extreme(translation, column, measure->type, measure->accumulator.kind == ACCUMULATE_MIN),
                          over),
            measure->type);
    const char *count =
        measure->accumulator.kind == ACCUMULATE_DISTINCT
            ? SQL_FILL(translation, "$1(DISTINCT $2)", counter, sql_collated(translation, column, measure->type))
            : SQL_FILL(translation, "$1($2)", counter, column);
    if (measure->kind == MEASURE_COUNT)
        return add_aggregate(groups, count, over);
    struct sql_value sum = add_sum(translation, groups, column, measure->type, field->name, over), divisor = {0};
    if (measure->kind == MEASURE_AVERAGE)
        divisor = (struct sql_value){SQL_FILL(translation, "nullif($1, 0)", add_aggregate(groups, count, over)),
                                     TYPE_OF(WEIR_INT), field->name};
    if (field->type.kind == WEIR_FLOAT) {
        if (has_engine(translation))
            return sql_refuse(translation, "%s: SQL rounds a sum of floats otherwise", field->name);
        guard_against(translation, NULL, SQL_FILL(translation, "abs($1) > 1.7e308", sum.sql),
                      "%s: a number is too large", field->name);
        return divisor.sql ? SQL_FILL(translation, "($1 / $2)", sum.sql, divisor.sql) : sum.sql;
    }
    size_t guard_count = translation->guards.count;
    const char *value = divisor.sql ? sql_quotient(translation, NULL, sum, divisor, field->type)
                                    : sql_fitted(translation, NULL, sum, field->type);
    /* A check would group all the rows a second time, so it is left out where no real table could fail it. */
    if (!translation->dialect->quirks->scales_decimals && field->type.kind == WEIR_DECIMAL &&
        measure->type.precision <= SAFE_DIGITS)
        translation->guards.count = guard_count;
    return value;
}

void aggregate_to_sql(struct translation *translation)
{
    const struct aggregate_config *config = translation->component->internal->config;
    const struct weir_output *output = &translation->component->outputs[0];
    WEIR_EACH (call, config->list->calls, config->list->count)
        if (call->function >= CALL_STDDEV) {
            sql_refuse(translation, "%s has no exact match in SQL", call_function_name(call));
            return;
        }
    const struct relation *input = sql_arguments(translation, config->list);
    if (translation->arena->exhausted)
        return;
    struct sql_query groups = {.translation = translation}, results = {.translation = translation};
    struct sql_list keys = {0};
    const char **key_names = WEIR_ARENA_NEW(translation->arena, const char *, config->keys.count + 1);
    if (!key_names)
        return;
    WEIR_EACH (part, config->keys.parts, config->keys.count) {
        const char *key =
            sql_collated(translation, sql_key(translation, input->schema, &part->key, part->type), part->type);
        sql_list_add(translation, &keys, key);
        key_names[part - config->keys.parts] = query_add_hidden(&groups, key);
    }
    WEIR_EACH (measure, config->measures, output->schema.count)
        if (measure->kind == MEASURE_BEST)
            guard_extreme(translation, input->schema, measure->accumulator.column);
    guards_to_checks(translation, input);
    for (size_t column = 0; column < output->schema.count; column++) {
        const struct measure *measure = &config->measures[column];
        const char *value = measure->kind == MEASURE_KEY
                                ? sql_uncollated(translation, key_names[column], output->schema.fields[column].type)
                                : measure_to_sql(&groups, input->schema, measure, &output->schema.fields[column], "");
        query_add(&results, value, sql_column(translation, &output->schema, column));
    }
    const char *from = sql_format(translation, "FROM %s%s%s", query_use(&groups, input),
                                  keys.count ? "\n  GROUP BY " : "", sql_joined(translation, &keys, ", "));
    const struct relation *grouped = query_finish(&groups, "groups", &output->schema, from);
    guards_to_checks(translation, grouped);
    WEIR_EACH (key, output->order.keys, output->order.count)
        query_add_term(&results, key_names[key->column], output->schema.fields[key->column].type, key->descending);
    for (size_t key = 0; !output->order.count && key < config->keys.count; key++)
        query_add_term(&results, key_names[key], output->schema.fields[key].type, false);
    query_finish_output(&results, 0, query_from(&results, grouped));
}
