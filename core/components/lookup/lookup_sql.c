/* Lookup as SQL. */
#include "components/common/table_sql.h"
#include "components/lookup/lookup.h"
#include "sql/joins.h"

/* The reference's column behind a stored one. */
static size_t stored_place(const struct lookup_config *config, size_t stored)
{
    const struct reference_plan *plan = &config->reference;
    return plan->source == REFERENCE_INPUT ? plan->input_read[stored] : stored;
}

static const char *added_column(struct translation *translation, const struct lookup_config *config,
                                const struct sql_side *reference, size_t index)
{
    return sql_column(translation, reference->rows->schema, stored_place(config, config->added[index]));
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
            const char *name = added_column(translation, config, reference, index);
            const char *exact = sql_other_side(translation, name,
                                               rows->schema->fields[stored_place(config, config->added[index])].type);
            if (first == index)
                sql_list_add(translation, &columns, name);
            if (exact != name)
                sql_list_add(translation, &columns,
                             sql_format(translation, "%s AS \"" HIDDEN_PREFIX "exact%zu\"", exact, index));
            guard_minus_zero(translation, rows->schema, stored_place(config, config->added[index]));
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

static struct sql_side reference_side(struct translation *translation, const struct lookup_config *config,
                                      const struct key_spec *keys)
{
    const struct reference_plan *plan = &config->reference;
    if (plan->source == REFERENCE_INPUT)
        return join_keyed_side(translation, sql_input(translation, plan->input), keys, plan->input_read, "reference",
                               true);
    if (plan->source == REFERENCE_CACHE || !translation->part->connection ||
        strcmp(plan->database.connection, translation->part->connection) != 0) {
        sql_refuse(translation, "its reference is on another connection, %s",
                   setting_text(&translation->settings, "connection"));
        return (struct sql_side){0};
    }
    return join_keyed_side(translation, sql_read_database(translation, &plan->database, "table"), keys, NULL,
                           "reference", true);
}

/* The rows of `left`, with `value` from the row of `right` that has the same keys, in place of their last key. */
static struct sql_side with_last_key(struct translation *translation, const struct sql_side *left,
                                     const struct sql_side *right, const char *value)
{
    struct sql_query query = {.translation = translation};
    struct sql_side side = {0};
    query_pass_columns(&query, left->rows, "l.");
    query_pass_terms(&query, left->rows, "l.");
    for (size_t i = 0; i < left->keys.count; i++)
        sql_list_add(translation, &side.keys,
                     query_add_hidden(&query, i + 1 < left->keys.count
                                                  ? sql_aliased(translation, "l", left->keys.items[i])
                                                  : value));
    side.rows = query_finish(&query, "begun", left->rows->schema, join_clause(&query, left, right, true, false));
    return side;
}

/* Both sides have the as-of column as their last key. The input's becomes the beginning that it takes, so that equal
 * keys match. That is a running maximum over the values of both sides, as a join on <= would try every pair. */
static struct sql_side as_of_input(struct translation *translation, const struct lookup_config *config,
                                   const struct sql_side *input, const struct sql_side *reference)
{
    const struct as_of *as_of = config->as_of;
    bool looks_back = as_of->direction == AS_OF_BEFORE;
    size_t last = reference->keys.count - 1;
    const char *keys = sql_joined(translation, &reference->keys, ", "), *since = reference->keys.items[last];
    const char *begun = sql_identifier(translation, HIDDEN_PREFIX "begun"), *extreme = looks_back ? "max" : "min";
    const char *ended = sql_identifier(translation, HIDDEN_PREFIX "ended"), *until = since;
    if (as_of->has_until)
        until = sql_column(translation, reference->rows->schema, stored_place(config, as_of->until.column));
    struct sql_query query = {.translation = translation, .relation.is_searched = true};
    const char *partition = sql_joined(translation, &(struct sql_list){reference->keys.items, last}, ", ");
    const char *window = sql_format(translation, "OVER (%s%s ORDER BY %s%s)", last ? "PARTITION BY " : "", partition,
                                    since, looks_back ? "" : " DESC");
    const char *value = sql_format(translation, "%s(max(%s)) %s", extreme, begun, window);
    if (as_of->has_until) {
        /* Where each row ends by the time the next begins, the latest end so far is that of the last to begin. */
        struct sql_query odd = {.translation = translation};
        check_none(translation, &odd,
                   sql_format(translation,
                              "FROM (SELECT %s AS %s, %s, lead(%s) %s AS %s FROM %s) AS spans\n"
                              "  WHERE %s <= %s OR (%s IS NOT NULL AND (%s IS NULL OR %s > %s OR %s = %s))",
                              until, ended, since, since, window, begun, query_use(&odd, reference->rows), ended, since,
                              begun, ended, ended, begun, begun, since),
                   "reference rows overlap, or end before they begin");
        value = sql_format(translation,
                           "CASE WHEN %s < max(max(%s)) %s OR count(max(%s)) %s > count(max(%s)) %s THEN %s END", since,
                           ended, window, begun, window, ended, window, value);
    }
    query.relation.select = sql_format(
        translation,
        "SELECT %s, %s AS %s FROM (\n    SELECT %s, %s AS %s, %s AS %s FROM %s WHERE %s IS NOT NULL\n"
        "    UNION ALL SELECT %s, NULL, NULL FROM %s WHERE %s IS NOT NULL\n  ) AS moments GROUP BY %s",
        keys, value, begun, keys, since, begun, until, ended, query_use(&query, reference->rows), since,
        sql_joined(translation, &input->keys, ", "), query_use(&query, input->rows), input->keys.items[last], keys);
    struct sql_side moments = {query_finish(&query, "moments", reference->rows->schema, NULL), reference->keys, NULL};
    return with_last_key(translation, input, &moments, sql_aliased(translation, "r", begun));
}

/* The keys, and after them the as-of column if there is one. */
static struct key_spec keys_with_as_of(struct translation *translation, const struct lookup_config *config,
                                       bool is_input)
{
    const struct as_of *as_of = config->as_of;
    struct key_spec keys = is_input ? config->keys : config->reference.recipe.keys;
    struct key_part *parts = as_of ? WEIR_ARENA_NEW(translation->arena, struct key_part, keys.count + 1) : NULL;
    if (!parts)
        return keys;
    const struct moment_column *own = is_input ? &as_of->value : &as_of->since,
                               *other = is_input ? &as_of->since : &as_of->value;
    memcpy(parts, keys.parts, keys.count * sizeof *parts);
    parts[keys.count] = (struct key_part){.key.column = own->column, .type = own->type, .peer = other->type};
    return (struct key_spec){parts, keys.count + 1};
}

static void refuse_hard_as_of(struct translation *translation, const struct lookup_config *config)
{
    const struct as_of *as_of = config->as_of;
    if (as_of->direction == AS_OF_NEAREST || as_of->has_within || config->reference.recipe.nulls_equal)
        sql_refuse(translation, "as_of has nearest, within or nulls_equal");
    if (!as_of->value.factor)
        sql_refuse(translation, "as_of is on floats");
    if (as_of->has_until && !(weir_types_equal(as_of->until.type, as_of->since.type) &&
                              weir_types_equal(as_of->until.type, as_of->value.type)))
        sql_refuse(translation, "the columns of as_of and until differ in type");
}

void lookup_to_sql(struct translation *translation)
{
    const struct lookup_config *config = translation->component->internal->config;
    bool nulls_equal = config->reference.recipe.nulls_equal;
    WEIR_EACH (part, config->keys.parts, config->keys.count)
        if (part->is_guid || part->is_single)
            sql_refuse(translation, "a key is a UUID or a real, which has several spellings");
    if (config->members)
        sql_refuse(translation, "it adds new members to its table");
    if (config->as_of)
        refuse_hard_as_of(translation, config);
    struct key_spec own = keys_with_as_of(translation, config, true),
                    theirs = keys_with_as_of(translation, config, false);
    struct sql_side reference = reference_side(translation, config, &theirs);
    struct sql_side input = join_keyed_side(translation, sql_input(translation, 0), &own, NULL, "input", false);
    if (translation->part->reason || translation->arena->exhausted)
        return;
    if (config->as_of)
        input = as_of_input(translation, config, &input, &reference);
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
