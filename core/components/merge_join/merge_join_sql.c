/* Merge Join as SQL. */
#include "components/merge_join/join.h"
#include "sql/joins.h"

/* The left or right value of a key, as a column of the type that holds both. */
static const char *key_column(struct translation *translation, const char *alias, const struct sql_side *side,
                              size_t column, struct weir_type type)
{
    const struct weir_field *field = &side->rows->schema->fields[column];
    const char *name = sql_aliased(translation, alias, sql_column(translation, side->rows->schema, column));
    const char *value = sql_convert(translation, NULL, (struct sql_value){name, field->type, field->name}, type);
    translation->guards.count = 0; /* the side has checked this conversion already */
    return value;
}

/* The columns of rows that have a left side, or with `lacks_left`, of those that have only a right one, known as l. */
static void add_join_columns(struct translation *translation, struct sql_query *query, const struct join_config *join,
                             const struct sql_side *sides, bool lacks_left)
{
    const struct weir_schema *schema = sql_output_schema(translation, 0);
    size_t left_count = schema->count - join->right_columns.count;
    for (size_t column = 0; column < left_count; column++) {
        struct weir_type type = schema->fields[column].type;
        const char *value =
            lacks_left ? sql_null(translation, type) : key_column(translation, "l", &sides[LEFT_INPUT], column, type);
        for (size_t part = 0; lacks_left && part < join->keys[LEFT_INPUT].count; part++)
            if (join->keys[LEFT_INPUT].parts[part].key.column == column)
                value = key_column(translation, "l", &sides[RIGHT_INPUT],
                                   join->keys[RIGHT_INPUT].parts[part].key.column, type);
        query_add(query, value, sql_column(translation, schema, column));
    }
    for (size_t pick = 0; pick < join->right_columns.count; pick++) {
        const char *name = sql_column(translation, sides[RIGHT_INPUT].rows->schema, join->right_columns.columns[pick]);
        query_add(query, sql_aliased(translation, lacks_left ? "l" : "r", name),
                  sql_column(translation, schema, left_count + pick));
    }
}

/* For a join that keeps the right side: the keys, then rows with a left side before those without, then both orders. */
static void add_outer_terms(struct translation *translation, struct sql_query *query, const struct join_config *join,
                            const struct sql_side *sides, bool lacks_left)
{
    const struct key_spec *keys = &join->keys[LEFT_INPUT];
    for (size_t part = 0; part < sides[lacks_left].keys.count; part++)
        query_add_term(query, sql_aliased(translation, "l", sides[lacks_left].keys.items[part]),
                       join_key_type(translation, &keys->parts[part]), keys->parts[part].key.descending);
    query_add_term(query, lacks_left ? "1" : "0", TYPE_OF(WEIR_INT), false);
    const struct relation *left = sides[LEFT_INPUT].rows;
    WEIR_EACH (term, left->terms, lacks_left ? left->term_count : 0)
        query_add_term(query, sql_null(translation, term->type), term->type, term->descending);
    if (!lacks_left)
        query_pass_terms(query, left, "l.");
    query_pass_terms(query, sides[RIGHT_INPUT].rows, lacks_left ? "l." : "r.");
}

void merge_join_to_sql(struct translation *translation)
{
    const struct join_config *join = translation->component->internal->config;
    struct sql_side sides[] = {
        join_keyed_side(translation, sql_input(translation, LEFT_INPUT), &join->keys[LEFT_INPUT], NULL, "left", false),
        join_keyed_side(translation, sql_input(translation, RIGHT_INPUT), &join->keys[RIGHT_INPUT], NULL, "right",
                        true)};
    if (translation->arena->exhausted)
        return;
    const struct sql_side *left = &sides[LEFT_INPUT];
    struct sql_side right =
        join_filters(join) ? join_distinct_keys(translation, &sides[RIGHT_INPUT], false) : sides[RIGHT_INPUT];
    struct sql_query query = {.translation = translation};
    add_join_columns(translation, &query, join, sides, false);
    if (join_keeps_right(join)) {
        add_outer_terms(translation, &query, join, sides, false);
    } else {
        query_pass_terms(&query, left->rows, "l.");
        query_pass_terms(&query, right.rows, "r.");
    }
    const char *from = join->kind == JOIN_ANTI
                           ? join_unmatched(&query, left, &right, join->nulls_equal)
                           : join_clause(&query, left, &right, join_keeps_left(join), join->nulls_equal);
    query.relation.select = query_select(&query, from);
    if (join_keeps_right(join)) {
        struct sql_query rest = {.translation = translation};
        struct sql_side left_keys = join_distinct_keys(translation, left, false);
        add_join_columns(translation, &rest, join, sides, true);
        add_outer_terms(translation, &rest, join, sides, true);
        from = join_unmatched(&query, &right, &left_keys, join->nulls_equal);
        query.relation.select =
            sql_format(translation, "%s\n  UNION ALL\n  %s", query.relation.select, query_select(&rest, from));
    }
    query_finish_output(&query, 0, NULL);
}
