#include "sql/joins.h"

struct weir_type join_key_type(struct translation *translation, const struct key_part *part)
{
    struct weir_type type = part->type;
    if (!type_common(part->type, part->peer, &type))
        sql_refuse(translation, "SQL does not compare %s with %s exactly", weir_type_label(part->type).text,
                   weir_type_label(part->peer).text);
    return type;
}

const struct relation *join_searched_relation(struct translation *translation, struct sql_query *query,
                                              const char *role, const struct weir_schema *schema, const char *select)
{
    query->relation.is_materialized = translation->dialect->quirks->indexes_materialized;
    return query_finish(translation, query, role, schema, select);
}

struct sql_side join_keyed_side(struct translation *translation, const struct relation *rows,
                                const struct key_spec *keys, const size_t *columns, const char *role, bool is_searched)
{
    struct sql_side side = {0};
    struct sql_query query = {0};
    query_pass_columns(translation, &query, rows, "");
    query_pass_terms(translation, &query, rows, "");
    WEIR_EACH (part, keys->parts, keys->count) {
        struct weir_key key = part->key;
        struct weir_type type = join_key_type(translation, part);
        key.column = columns ? columns[key.column] : key.column;
        const char *value = sql_collated(translation, sql_key(translation, rows->schema, &key, type), type);
        sql_list_add(translation, &side.keys, query_add_hidden(translation, &query, value));
    }
    guards_to_checks(translation, rows);
    if (is_searched)
        side.presence = query_add_hidden(translation, &query, "1");
    const char *select = query_from(translation, &query, rows);
    side.rows = (is_searched ? join_searched_relation : query_finish)(translation, &query, role, rows->schema, select);
    return side;
}

struct sql_side join_distinct_keys(struct translation *translation, const struct sql_side *side, bool repeated_only)
{
    struct sql_side distinct = {.keys = side->keys};
    struct sql_query query = {0};
    for (size_t index = 0; index < side->keys.count; index++)
        sql_list_add(translation, &query.columns, side->keys.items[index]);
    distinct.presence = query_add_hidden(translation, &query, "count(*)");
    const char *rest =
        sql_format(translation, "FROM %s GROUP BY %s%s", query_use(translation, &query, side->rows),
                   sql_joined(translation, &side->keys, ", "), repeated_only ? " HAVING count(*) > 1" : "");
    distinct.rows = join_searched_relation(translation, &query, "keys", side->rows->schema,
                                           query_select(translation, &query, rest));
    return distinct;
}

const char *join_clause(struct translation *translation, struct sql_query *query, const struct sql_side *left,
                        const struct sql_side *right, bool keeps_left, bool nulls_equal)
{
    const struct sql_dialect *dialect = translation->dialect;
    const char *form = nulls_equal ? dialect->keys_not_distinct : dialect->keys_equal;
    struct sql_list equalities = {0};
    for (size_t index = 0; index < MIN(left->keys.count, right->keys.count); index++)
        sql_list_add(translation, &equalities,
                     SQL_FILL(translation, form, left->keys.items[index], right->keys.items[index]));
    const char *left_name = query_use(translation, query, left->rows);
    return sql_format(translation, "FROM %s AS l %s %s AS r\n    ON %s", left_name,
                      keeps_left ? "LEFT JOIN" : dialect->inner_join, query_use(translation, query, right->rows),
                      sql_joined(translation, &equalities, " AND "));
}

const char *join_unmatched(struct translation *translation, struct sql_query *query, const struct sql_side *left,
                           const struct sql_side *right, bool nulls_equal)
{
    return sql_format(translation, "%s\n  WHERE r.%s IS NULL",
                      join_clause(translation, query, left, right, true, nulls_equal), right->presence);
}

const char *sql_aliased(struct translation *translation, const char *alias, const char *name)
{
    return sql_format(translation, "%s.%s", alias, name);
}
