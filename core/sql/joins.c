/* Merge Join and Lookup as SQL.
 *
 * Only inner and left joins are used, on keys that each side has worked out beforehand. Those are the joins that every
 * dialect runs with an index or a hash table, whatever the keys. */
#include "sql/translation.h"

#include "components/lookup/lookup.h"
#include "components/merge_join/join.h"

/* A relation with its keys as hidden columns, and one that is never NULL, to tell a match by. */
struct side {
    const struct relation *rows;
    struct sql_list keys;
    const char *presence;
};

static struct weir_type compared_type(struct translation *translation, const struct key_part *part)
{
    struct weir_type type = part->type;
    if (!type_common(part->type, part->peer, &type))
        sql_refuse(translation, "SQL does not compare %s with %s exactly", weir_type_label(part->type).text,
                   weir_type_label(part->peer).text);
    return type;
}

static const struct relation *finish_side(struct translation *translation, struct query *query, const char *role,
                                          const struct weir_schema *schema, const char *select)
{
    query->relation.is_materialized = translation->dialect == WEIR_SQL_SQLITE;
    return query_finish(translation, query, role, schema, select);
}

/* `columns` maps the keys' columns to those of `rows`; it may be NULL. A side that is searched is materialized. */
static struct side keyed_side(struct translation *translation, const struct relation *rows, const struct key_spec *keys,
                              const size_t *columns, const char *role, bool is_searched)
{
    struct side side = {0};
    struct query query = {0};
    query_pass_columns(translation, &query, rows, "");
    query_pass_terms(translation, &query, rows, "");
    WEIR_EACH (part, keys->parts, keys->count) {
        struct weir_key key = part->key;
        struct weir_type type = compared_type(translation, part);
        key.column = columns ? columns[key.column] : key.column;
        const char *value = sql_collated(translation, sql_key(translation, rows->schema, &key, type), type);
        sql_list_add(translation, &side.keys, query_add_hidden(translation, &query, value));
    }
    check_probes(translation, rows);
    if (is_searched)
        side.presence = query_add_hidden(translation, &query, "1");
    const char *select =
        query_select(translation, &query, sql_format(translation, "FROM %s", query_use(translation, &query, rows)));
    side.rows = (is_searched ? finish_side : query_finish)(translation, &query, role, rows->schema, select);
    return side;
}

/* One row for each key of a side. With `repeated_only`, only for those that have several. */
static struct side distinct_keys(struct translation *translation, const struct side *side, bool repeated_only)
{
    struct side distinct = {.keys = side->keys};
    struct query query = {0};
    for (size_t index = 0; index < side->keys.count; index++)
        sql_list_add(translation, &query.columns, side->keys.items[index]);
    distinct.presence = query_add_hidden(translation, &query, "count(*)");
    const char *rest =
        sql_format(translation, "FROM %s GROUP BY %s%s", query_use(translation, &query, side->rows),
                   sql_joined(translation, &side->keys, ", "), repeated_only ? " HAVING count(*) > 1" : "");
    distinct.rows =
        finish_side(translation, &query, "keys", side->rows->schema, query_select(translation, &query, rest));
    return distinct;
}

/* FROM left AS l JOIN right AS r ON ... */
static const char *joined(struct translation *translation, struct query *query, const struct side *left,
                          const struct side *right, bool keeps_left, bool nulls_equal)
{
    /* SQLite's + lets it use its index whatever the affinity; PostgreSQL can hash arrays, whose NULLs are equal. */
    const char *form = nulls_equal
                           ? sql_pick(translation, "+l.$1 IS r.$2", "ARRAY[l.$1] = ARRAY[r.$2]", "l.$1 <=> r.$2")
                           : sql_pick(translation, "+l.$1 = r.$2", "l.$1 = r.$2", "l.$1 = r.$2");
    struct sql_list equalities = {0};
    for (size_t index = 0; index < MIN(left->keys.count, right->keys.count); index++)
        sql_list_add(translation, &equalities,
                     SQL_FILL(translation, form, left->keys.items[index], right->keys.items[index]));
    const char *left_name = query_use(translation, query, left->rows);
    return sql_format(translation, "FROM %s AS l %s %s AS r\n    ON %s", left_name,
                      keeps_left ? "LEFT JOIN" : sql_pick(translation, "CROSS JOIN", "JOIN", "JOIN"),
                      query_use(translation, query, right->rows), sql_joined(translation, &equalities, " AND "));
}

static const char *unmatched(struct translation *translation, struct query *query, const struct side *left,
                             const struct side *right, bool nulls_equal)
{
    return sql_format(translation, "%s\n  WHERE r.%s IS NULL",
                      joined(translation, query, left, right, true, nulls_equal), right->presence);
}

static const char *aliased(struct translation *translation, const char *alias, const char *name)
{
    return sql_format(translation, "%s.%s", alias, name);
}

/* ---- Merge Join */

/* The left or right value of a key, as a column of the type that holds both. */
static const char *key_column(struct translation *translation, const char *alias, const struct side *side,
                              size_t column, struct weir_type type)
{
    const struct weir_field *field = &side->rows->schema->fields[column];
    const char *name = aliased(translation, alias, sql_column(translation, side->rows->schema, column));
    const char *value = sql_convert(translation, NULL, (struct sql_value){name, field->type, field->name}, type);
    translation->probes.count = 0; /* the side has checked this conversion already */
    return value;
}

/* The columns of rows that have a left side, or with `lacks_left`, of those that have only a right one, known as l. */
static void add_join_columns(struct translation *translation, struct query *query, const struct join *join,
                             const struct side *sides, bool lacks_left)
{
    const struct weir_schema *schema = output_schema(translation, 0);
    size_t left_count = schema->count - join->right_columns.count;
    for (size_t column = 0; column < left_count; column++) {
        struct weir_type type = schema->fields[column].type;
        const char *value =
            lacks_left ? sql_null(translation, type) : key_column(translation, "l", &sides[LEFT_INPUT], column, type);
        for (size_t part = 0; lacks_left && part < join->keys[LEFT_INPUT].count; part++)
            if (join->keys[LEFT_INPUT].parts[part].key.column == column)
                value = key_column(translation, "l", &sides[RIGHT_INPUT],
                                   join->keys[RIGHT_INPUT].parts[part].key.column, type);
        query_add(translation, query, value, sql_column(translation, schema, column));
    }
    for (size_t pick = 0; pick < join->right_columns.count; pick++) {
        const char *name = sql_column(translation, sides[RIGHT_INPUT].rows->schema, join->right_columns.columns[pick]);
        query_add(translation, query, aliased(translation, lacks_left ? "l" : "r", name),
                  sql_column(translation, schema, left_count + pick));
    }
}

/* For a join that keeps the right side: the keys, then rows with a left side before those without, then both orders. */
static void add_outer_terms(struct translation *translation, struct query *query, const struct join *join,
                            const struct side *sides, bool lacks_left)
{
    const struct key_spec *keys = &join->keys[LEFT_INPUT];
    for (size_t part = 0; part < sides[lacks_left].keys.count; part++)
        query_add_term(translation, query, aliased(translation, "l", sides[lacks_left].keys.items[part]),
                       compared_type(translation, &keys->parts[part]), keys->parts[part].key.descending);
    query_add_term(translation, query, lacks_left ? "1" : "0", TYPE_OF(WEIR_INT), false);
    const struct relation *left = sides[LEFT_INPUT].rows;
    WEIR_EACH (term, left->terms, lacks_left ? left->term_count : 0)
        query_add_term(translation, query, sql_null(translation, term->type), term->type, term->descending);
    if (!lacks_left)
        query_pass_terms(translation, query, left, "l.");
    query_pass_terms(translation, query, sides[RIGHT_INPUT].rows, lacks_left ? "l." : "r.");
}

void translate_merge_join(struct translation *translation)
{
    const struct join *join = translation->component->internal->config;
    struct side sides[] = {
        keyed_side(translation, input_at(translation, LEFT_INPUT), &join->keys[LEFT_INPUT], NULL, "left", false),
        keyed_side(translation, input_at(translation, RIGHT_INPUT), &join->keys[RIGHT_INPUT], NULL, "right", true)};
    if (translation->arena->exhausted)
        return;
    const struct side *left = &sides[LEFT_INPUT];
    struct side right =
        join_filters(join) ? distinct_keys(translation, &sides[RIGHT_INPUT], false) : sides[RIGHT_INPUT];
    struct query query = {0};
    add_join_columns(translation, &query, join, sides, false);
    if (join_keeps_right(join)) {
        add_outer_terms(translation, &query, join, sides, false);
    } else {
        query_pass_terms(translation, &query, left->rows, "l.");
        query_pass_terms(translation, &query, right.rows, "r.");
    }
    const char *from = join->kind == JOIN_ANTI
                           ? unmatched(translation, &query, left, &right, join->nulls_equal)
                           : joined(translation, &query, left, &right, join_keeps_left(join), join->nulls_equal);
    const char *select = query_select(translation, &query, from);
    if (join_keeps_right(join)) {
        struct query rest = {0};
        struct side left_keys = distinct_keys(translation, left, false);
        add_join_columns(translation, &rest, join, sides, true);
        add_outer_terms(translation, &rest, join, sides, true);
        from = unmatched(translation, &query, &right, &left_keys, join->nulls_equal);
        select = sql_format(translation, "%s\n  UNION ALL\n  %s", select, query_select(translation, &rest, from));
    }
    query_finish_output(translation, &query, 0, select);
}

/* ---- Lookup */

/* The reference's column behind the one that is added at `index`. */
static size_t added_place(const struct lookup_config *config, size_t index)
{
    const struct reference_plan *plan = &config->reference;
    return plan->source == REFERENCE_INPUT ? plan->input_read[config->added[index]] : config->added[index];
}

static const char *added_column(struct translation *translation, const struct lookup_config *config,
                                const struct side *reference, size_t index)
{
    return sql_column(translation, reference->rows->schema, added_place(config, index));
}

/* The reference without rows that repeat another, or with only the first row of each key. */
static struct side without_repeats(struct translation *translation, const struct lookup_config *config,
                                   const struct side *reference)
{
    struct side kept = *reference;
    struct query query = {0};
    const struct relation *rows = reference->rows;
    const char *keys = sql_joined(translation, &reference->keys, ", "), *select;
    if (config->duplicates == DUPLICATES_FIRST) {
        const char *order = rows->term_count ? sql_order(translation, rows->terms, rows->term_count) : keys;
        select = sql_format(translation,
                            "SELECT * FROM (\n    SELECT *, row_number() OVER (PARTITION BY %s ORDER BY %s) AS %s FROM "
                            "%s\n  ) AS ranked WHERE %s = 1",
                            keys, order, sql_identifier(translation, HIDDEN_PREFIX "rank"),
                            query_use(translation, &query, rows), sql_identifier(translation, HIDDEN_PREFIX "rank"));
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
            probe_minus_zero(translation, rows->schema, added_place(config, index));
        }
        check_probes(translation, rows);
        select = sql_format(translation, "SELECT DISTINCT %s FROM %s", sql_joined(translation, &columns, ", "),
                            query_use(translation, &query, rows));
    }
    kept.rows = finish_side(translation, &query, "distinct", rows->schema, select);
    return kept;
}

/* Checks that `from` gives no rows. */
static void check_none(struct translation *translation, struct query *query, const char *from, const char *message)
{
    const char *one = query_add_hidden(translation, query, "1");
    const struct relation *rows = query_finish(translation, query, "errors", output_schema(translation, 0),
                                               query_select(translation, query, from));
    probe_doubt(translation, NULL, SQL_FILL(translation, "$1 = 1", one), message);
    check_probes(translation, rows);
}

static struct side reference_side(struct translation *translation, const struct lookup_config *config)
{
    const struct reference_plan *plan = &config->reference;
    if (plan->source == REFERENCE_INPUT)
        return keyed_side(translation, input_at(translation, plan->input), &plan->recipe.keys, plan->input_read,
                          "reference", true);
    if (plan->source == REFERENCE_CACHE || !translation->part->connection ||
        strcmp(plan->database.connection, translation->part->connection) != 0) {
        sql_refuse(translation, "its reference is on another connection, %s",
                   setting_text(&translation->settings, "connection"));
        return (struct side){0};
    }
    return keyed_side(translation, read_database(translation, &plan->database, "table"), &plan->recipe.keys, NULL,
                      "reference", true);
}

void translate_lookup(struct translation *translation)
{
    const struct lookup_config *config = translation->component->internal->config;
    bool nulls_equal = config->reference.recipe.nulls_equal;
    WEIR_EACH (part, config->keys.parts, config->keys.count)
        if (part->is_guid || part->is_single)
            sql_refuse(translation, "a key is a UUID or a real, which has several spellings");
    struct side reference = reference_side(translation, config);
    struct side input = keyed_side(translation, input_at(translation, 0), &config->keys, NULL, "input", false);
    if (translation->part->reason || translation->arena->exhausted)
        return;
    if (config->duplicates != DUPLICATES_ALL)
        reference = without_repeats(translation, config, &reference);
    if (config->duplicates == DUPLICATES_ERROR && config->added_count) {
        struct query errors = {0};
        struct side repeated = distinct_keys(translation, &reference, true);
        check_none(translation, &errors, joined(translation, &errors, &input, &repeated, false, nulls_equal),
                   "a key has reference rows that differ");
    }
    struct query misses = {0}, matches = {0};
    const char *missing = unmatched(translation, &misses, &input, &reference, nulls_equal);
    if (config->no_match == NO_MATCH_FAIL) {
        check_none(translation, &misses, missing, "a row has no match in the reference");
    } else if (config->no_match == NO_MATCH_REDIRECT) {
        query_pass_columns(translation, &misses, input.rows, "l.");
        query_pass_terms(translation, &misses, input.rows, "l.");
        query_finish_output(translation, &misses, LOOKUP_NO_MATCH, query_select(translation, &misses, missing));
    }
    query_pass_columns(translation, &matches, input.rows, "l.");
    for (size_t index = 0; index < config->added_count; index++)
        query_add(translation, &matches,
                  aliased(translation, "r", added_column(translation, config, &reference, index)),
                  sql_column(translation, output_schema(translation, LOOKUP_MATCH), input.rows->schema->count + index));
    query_pass_terms(translation, &matches, input.rows, "l.");
    if (config->duplicates == DUPLICATES_ALL)
        query_pass_terms(translation, &matches, reference.rows, "r.");
    const char *from =
        joined(translation, &matches, &input, &reference, config->no_match == NO_MATCH_IGNORE, nulls_equal);
    query_finish_output(translation, &matches, LOOKUP_MATCH, query_select(translation, &matches, from));
}
