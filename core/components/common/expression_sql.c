/* Derived Column, Data Conversion and Conditional Split as SQL. */
#include "sql/translation.h"

#include "components/common/expression_parts.h"

/* Makes the guards a check, and gives the input to select from. If there are any, the database is kept from moving the
 * expressions down to rows that an earlier component drops, on which they might fail. */
static const struct relation *checked_input(struct translation *translation, const struct relation *input)
{
    if (translation->guards.count && translation->dialect->fence) {
        struct sql_query query = {.translation = translation};
        query_pass_terms(&query, input, "");
        query.relation.select = SQL_FILL(translation, translation->dialect->fence, query_use(&query, input));
        input = query_finish(&query, "input", input->schema, NULL);
    }
    guards_to_checks(translation, input);
    return input;
}

const struct relation *sql_computed(struct translation *translation, const struct expression_config *config,
                                    const struct weir_schema *schema, const char *role)
{
    const struct relation *input = sql_input(translation, 0);
    struct sql_query query = {.translation = translation};
    for (size_t column = 0; column < schema->count; column++) {
        const struct expr *expr = NULL;
        for (size_t index = 0; index < config->count; index++)
            expr = config->items[index].column == column ? config->items[index].expr : expr;
        const char *value = expr ? sql_expression(translation, NULL, input->schema, expr)
                                 : sql_column(translation, input->schema, column);
        const struct sql_quirks *quirks = translation->dialect->quirks;
        if (expr && expr->kind == EXPR_CONSTANT && quirks->has_32_bit_ints && !quirks->is_strictly_typed)
            value = sql_cast(translation, value, expr->type);
        /* The rows would come back without it. */
        if (has_engine(translation) &&
            (schema->fields[column].type.decimal_mark || schema->fields[column].type.date_order))
            sql_refuse(translation, "%s carries a setting for how it is cast", schema->fields[column].name);
        query_add(&query, value, sql_column(translation, schema, column));
    }
    input = checked_input(translation, input);
    query_pass_terms(&query, input, "");
    return query_finish(&query, role, schema, query_from(&query, input));
}

void computed_columns_to_sql(struct translation *translation)
{
    translation->part->outputs[0] = sql_computed(translation, translation->component->internal->config,
                                                 sql_output_schema(translation, 0), "output");
}

static const char *unless_taken(struct translation *translation, const char *taken, const char *condition)
{
    return sql_is_true(translation, SQL_FILL(translation, "CASE $1 WHEN $2 THEN $3 ELSE $4 END", taken, condition,
                                             sql_bool(translation, true), sql_bool(translation, false)));
}

void split_to_sql(struct translation *translation)
{
    const struct expression_config *config = translation->component->internal->config;
    const struct relation *input = sql_input(translation, 0);
    struct sql_list filters = {0}, earlier = {0};
    for (size_t output = 0; output <= config->count && !translation->part->reason; output++) {
        const char *taken = sql_joined(translation, &earlier, " "), *reached = NULL;
        if (output)
            reached = unless_taken(translation, taken, "1 = 1");
        if (output == config->count) {
            sql_list_add(translation, &filters, reached ? reached : "1 = 1");
            break;
        }
        const struct named_expr *item = &config->items[output];
        const char *condition = sql_condition(translation, reached, input->schema, item->expr);
        if (config->null_is_error)
            guard_against(translation, reached, SQL_FILL(translation, "$1 IS NULL", sql_truth(translation, condition)),
                          "the condition of %s is NULL", item->name);
        sql_list_add(translation, &filters, output ? unless_taken(translation, taken, condition) : condition);
        sql_list_add(translation, &earlier,
                     SQL_FILL(translation, "WHEN $1 THEN $2", condition, sql_bool(translation, false)));
    }
    input = checked_input(translation, input);
    for (size_t output = 0; output < filters.count; output++) {
        struct sql_query query = {.translation = translation};
        query_pass_terms(&query, input, "");
        query.relation.select =
            sql_format(translation, "SELECT * FROM %s\n  WHERE %s", query_use(&query, input), filters.items[output]);
        query_finish_output(&query, output, NULL);
    }
}
