/* Lookup as SQL. */
#include "components/common/table_sql.h"
#include "components/lookup/lookup.h"
#include "sql/joins.h"

/* The reference's column behind the one that is added at `index`. */
static size_t added_place(const struct lookup_config *config, size_t index)
{
    const struct reference_plan *plan = &config->reference;
    return plan->source == REFERENCE_INPUT ? plan->input_read[config->added[index]] : config->added[index];
}

static const char *added_column(struct translation *translation, const struct lookup_config *config,
                                const struct sql_side *reference, size_t index)
{
    return sql_column(translation, reference->rows->schema, added_place(config, index));
}

/* The reference without rows that repeat another, or with only the first row of each key. */
static struct sql_side without_repeats(struct translation *translation, const struct lookup_config *config,
                                       const struct sql_side *reference)
{
    struct sql_side kept = *reference;
    struct sql_query query = {.translation = translation, .relation.is_searched = true};
    const struct relation *rows = reference->rows;
    const char *keys = sql_joined(translation, &reference->keys, ", "), *select;
    if (config->duplicates == DUPLICATES_FIRST) {
        const char *order = rows->term_count ? sql_order(translation, rows->terms, rows->term_count) : keys;
        select = sql_format(translation,
                            "SELECT * FROM (\n    SELECT *, row_number() OVER (PARTITION BY %s ORDER BY %s) AS %s FROM "
                            "%s\n  ) AS ranked WHERE %s = 1",
                            keys, order, sql_identifier(translation, HIDDEN_PREFIX "rank"), query_use(&query, rows),
                            sql_identifier(translation, HIDDEN_PREFIX "rank"));
    } else {
        struct sql_list columns = {0};
        sql_list_add(translation, &columns, keys);
        sql_list_add(translation, &columns, reference->presence);
        for (size_t index = 0; index < config->added_count; index++) {
            size_t first = 0;
            while (config->added[first] != config->added[index])
                first++;
            if (first == index)
                sql_list_add(translation, &columns, added_column(translation, config, reference, index));
            guard_minus_zero(translation, rows->schema, added_place(config, index));
        }
        guards_to_checks(translation, rows);
        select = sql_format(translation, "SELECT DISTINCT %s FROM %s", sql_joined(translation, &columns, ", "),
                            query_use(&query, rows));
    }
    query.relation.select = select;
    kept.rows = query_finish(&query, "distinct", rows->schema, NULL);
    return kept;
}

/* Checks that `from` gives no rows. */
static void check_none(struct translation *translation, struct sql_query *query, const char *from, const char *message)
{
    const char *one = query_add_hidden(query, "1");
    const struct relation *rows = query_finish(query, "errors", sql_output_schema(translation, 0), from);
    guard_against(translation, NULL, SQL_FILL(translation, "$1 = 1", one), "%s", message);
    guards_to_checks(translation, rows);
}

static struct sql_side reference_side(struct translation *translation, const struct lookup_config *config)
{
    const struct reference_plan *plan = &config->reference;
    if (plan->source == REFERENCE_INPUT)
        return join_keyed_side(translation, sql_input(translation, plan->input), &plan->recipe.keys, plan->input_read,
                               "reference", true);
    if (plan->source == REFERENCE_CACHE || !translation->part->connection ||
        strcmp(plan->database.connection, translation->part->connection) != 0) {
        sql_refuse(translation, "its reference is on another connection, %s",
                   setting_text(&translation->settings, "connection"));
        return (struct sql_side){0};
    }
    return join_keyed_side(translation, sql_read_database(translation, &plan->database, "table"), &plan->recipe.keys,
                           NULL, "reference", true);
}

void lookup_to_sql(struct translation *translation)
{
    const struct lookup_config *config = translation->component->internal->config;
    bool nulls_equal = config->reference.recipe.nulls_equal;
    WEIR_EACH (part, config->keys.parts, config->keys.count)
        if (part->is_guid || part->is_single)
            sql_refuse(translation, "a key is a UUID or a real, which has several spellings");
    struct sql_side reference = reference_side(translation, config);
    struct sql_side input =
        join_keyed_side(translation, sql_input(translation, 0), &config->keys, NULL, "input", false);
    if (translation->part->reason || translation->arena->exhausted)
        return;
    if (config->duplicates != DUPLICATES_ALL)
        reference = without_repeats(translation, config, &reference);
    if (config->duplicates == DUPLICATES_ERROR && config->added_count) {
        struct sql_query errors = {.translation = translation};
        struct sql_side repeated = join_distinct_keys(translation, &reference, true);
        check_none(translation, &errors, join_clause(&errors, &input, &repeated, false, nulls_equal),
                   "a key has reference rows that differ");
    }
    struct sql_query misses = {.translation = translation}, matches = {.translation = translation};
    const char *missing = join_unmatched(&misses, &input, &reference, nulls_equal);
    if (config->no_match == NO_MATCH_FAIL) {
        check_none(translation, &misses, missing, "a row has no match in the reference");
    } else if (config->no_match == NO_MATCH_REDIRECT) {
        query_pass_columns(&misses, input.rows, "l.");
        query_pass_terms(&misses, input.rows, "l.");
        query_finish_output(&misses, LOOKUP_NO_MATCH, missing);
    }
    query_pass_columns(&matches, input.rows, "l.");
    for (size_t index = 0; index < config->added_count; index++)
        query_add(
            &matches, sql_aliased(translation, "r", added_column(translation, config, &reference, index)),
            sql_column(translation, sql_output_schema(translation, LOOKUP_MATCH), input.rows->schema->count + index));
    query_pass_terms(&matches, input.rows, "l.");
    if (config->duplicates == DUPLICATES_ALL)
        query_pass_terms(&matches, reference.rows, "r.");
    const char *from = join_clause(&matches, &input, &reference, config->no_match == NO_MATCH_IGNORE, nulls_equal);
    query_finish_output(&matches, LOOKUP_MATCH, from);
}
