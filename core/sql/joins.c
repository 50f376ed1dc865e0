#include "sql/joins.h"

struct weir_type join_key_type(struct translation *translation, const struct key_part *part)
{
    struct weir_type type = part->type;
    if (!type_common(part->type, part->peer, &type))
        sql_refuse(translation, "SQL does not compare %s with %s exactly", weir_type_label(part->type).text,
                   weir_type_label(part->peer).text);
    return type;
}

struct sql_side join_keyed_side(struct translation *translation, const struct relation *rows,
                                const struct key_spec *keys, const size_t *columns, const char *role, bool is_searched)
{
    struct sql_side side = {0};
    struct sql_query query = {.translation = translation};
    query_pass_columns(&query, rows, "");
    query_pass_terms(&query, rows, "");
    WEIR_EACH (part, keys->parts, keys->count) {
        struct weir_key key = part->key;
        struct weir_type type = join_key_type(translation, part);
        key.column = columns ? columns[key.column] : key.column;
        const char *value = sql_collated(translation, sql_key(translation, rows->schema, &key, type), type);
        sql_list_add(translation, &side.keys, query_add_hidden(&query, value));
    }
    guards_to_checks(translation, rows);
    if (is_searched)
        side.presence = query_add_hidden(&query, "1");
    query.relation.is_searched = is_searched;
    side.rows = query_finish(&query, role, rows->schema, query_from(&query, rows));
    return side;
}

struct sql_side join_distinct_keys(struct translation *translation, const struct sql_side *side, bool repeated_only)
{
    struct sql_side distinct = {.keys = side->keys};
    struct sql_query query = {.translation = translation, .relation.is_searched = true};
    for (size_t index = 0; index < side->keys.count; index++)
        sql_list_add(translation, &query.columns, side->keys.items[index]);
    distinct.presence = query_add_hidden(&query, "count(*)");
    const char *rest =
        sql_format(translation, "FROM %s GROUP BY %s%s", query_use(&query, side->rows),
                   sql_joined(translation, &side->keys, ", "), repeated_only ? " HAVING count(*) > 1" : "");
    distinct.rows = query_finish(&query, "keys", side->rows->schema, rest);
    return distinct;
}

const char *join_clause(struct sql_query *query, const struct sql_side *left, const struct sql_side *right,
                        bool keeps_left, bool nulls_equal)
{
    struct translation *translation = query->translation;
    const struct sql_dialect *dialect = translation->dialect;
    const char *form = nulls_equal ? dialect->keys_not_distinct : dialect->keys_equal;
    struct sql_list equalities = {0};
    for (size_t index = 0; index < MIN(left->keys.count, right->keys.count); index++)
        sql_list_add(translation, &equalities,
                     SQL_FILL(translation, form, left->keys.items[index], right->keys.items[index]));
    const char *left_name = query_use(query, left->rows);
    return sql_format(translation, "FROM %s AS l %s %s AS r\n    ON %s", left_name,
                      keeps_left ? "LEFT JOIN" : dialect->inner_join, query_use(query, right->rows),
                      sql_joined(translation, &equalities, " AND "));
}

const char *join_unmatched(struct sql_query *query, const struct sql_side *left, const struct sql_side *right,
                           bool nulls_equal)
{
    return sql_format(query->translation, "%s\n  WHERE r.%s IS NULL",
                      join_clause(query, left, right, true, nulls_equal), right->presence);
}

const char *sql_aliased(struct translation *translation, const char *alias, const char *name)
{
    return sql_format(translation, "%s.%s", alias, name);
}
