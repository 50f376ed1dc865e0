/* Compare as SQL. */
#include "components/compare/compare.h"
#include "sql/joins.h"

/* An input as the output's columns, with its keys, and a check that none is repeated. */
static struct sql_side compared_side(struct translation *translation, const struct compare_config *config, size_t input)
{
    const struct relation *rows = sql_input(translation, input);
    struct sql_query query = {.translation = translation};
    sql_align_columns(translation, &query, rows);
    rows = query_finish(&query, "aligned", sql_output_schema(translation, 0), query_from(&query, rows));
    if (translation->arena->exhausted)
        return (struct sql_side){0};
    struct sql_side side =
        join_keyed_side(translation, rows, &config->keys, NULL, input == OLD_SIDE ? "old" : "new", true);
    struct sql_side repeated = join_distinct_keys(translation, &side, true);
    guard_against(translation, NULL, SQL_FILL(translation, "$1 > 1", repeated.presence), "a key is repeated");
    guards_to_checks(translation, repeated.rows);
    return side;
}

/* That a pair of rows has the same values. It is never NULL. */
static const char *are_equal(struct translation *translation, const struct compare_config *config)
{
    struct sql_list differences = {0};
    WEIR_EACH (part, config->values.parts, config->values.count) {
        const char *name = sql_column(translation, sql_output_schema(translation, 0), part->key.column);
        const char *new = sql_aliased(translation, "l", name), *old = sql_aliased(translation, "r", name);
        sql_list_add(
            translation, &differences,
            SQL_FILL(translation,
                     "WHEN $1 <> $3 OR ($2 IS NULL AND $3 IS NOT NULL) OR ($2 IS NOT NULL AND $3 IS NULL) THEN 0",
                     sql_collated(translation, new, part->type), new, sql_other_side(translation, old, part->type)));
    }
    return differences.count
               ? SQL_FILL(translation, "CASE $1 ELSE 1 END = 1", sql_joined(translation, &differences, "\n    "))
               : "1 = 1";
}

void compare_to_sql(struct translation *translation)
{
    const struct compare_config *config = translation->component->internal->config;
    struct sql_side old = compared_side(translation, config, OLD_SIDE);
    struct sql_side new = compared_side(translation, config, NEW_SIDE);
    for (size_t output = 0; output < COMPARE_OUTPUTS && !translation->arena->exhausted; output++) {
        const struct sql_side *given = output == REMOVED_OUTPUT ? &old : &new, *other = given == &old ? &new : &old;
        struct sql_query query = {.translation = translation};
        query_pass_columns(&query, given->rows, "l.");
        for (size_t key = 0; key < config->keys.count; key++)
            query_add_term(&query, sql_aliased(translation, "l", given->keys.items[key]), config->keys.parts[key].type,
                           config->keys.parts[key].key.descending);
        const char *from =
            output == ADDED_OUTPUT || output == REMOVED_OUTPUT
                ? join_unmatched(&query, given, other, true)
                : sql_format(translation, "%s\n  WHERE %s(%s)", join_clause(&query, given, other, false, true),
                             output == CHANGED_OUTPUT ? "NOT " : "", are_equal(translation, config));
        query_finish_output(&query, output, from);
    }
}
