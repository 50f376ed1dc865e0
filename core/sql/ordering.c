/* Sort, Merge and Union All as SQL. None of them sorts: they only change the terms. */
#include "sql/translation.h"

static void add_key_terms(struct translation *translation, struct query *query, const struct weir_schema *schema,
                          const struct weir_order *order)
{
    WEIR_EACH (key, order->keys, order->count) {
        struct weir_type type = schema->fields[key->column].type;
        query_add_term(translation, query, sql_key(translation, schema, key, type), type, key->descending);
    }
}

const struct relation *sorted_relation(struct translation *translation, const struct relation *input,
                                       const struct weir_order *order, const char *role)
{
    struct query query = {0};
    query_pass_columns(translation, &query, input, "");
    add_key_terms(translation, &query, input->schema, order);
    check_probes(translation, input);
    query_pass_terms(translation, &query, input, "");
    const char *from = sql_format(translation, "FROM %s", query_use(translation, &query, input));
    return query_finish(translation, &query, role, input->schema, query_select(translation, &query, from));
}

/* The first `key_count` terms are the keys, and the rest say which of their rows is first. */
static void keep_first_rows(struct translation *translation, const struct relation *sorted, size_t key_count)
{
    struct sql_list keys = {0};
    for (size_t index = 0; index < key_count; index++)
        sql_list_add(translation, &keys,
                     sql_collated(translation, sorted->terms[index].name, sorted->terms[index].type));
    struct query ranking = {0};
    sql_list_add(translation, &ranking.columns, "*");
    const char *rank = query_add_hidden(translation, &ranking,
                                        sql_format(translation, "row_number() OVER (PARTITION BY %s ORDER BY %s)",
                                                   sql_joined(translation, &keys, ", "),
                                                   sql_order(translation, sorted->terms, sorted->term_count)));
    const char *from = sql_format(translation, "FROM %s", query_use(translation, &ranking, sorted));
    const struct relation *ranked =
        query_finish(translation, &ranking, "ranked", sorted->schema, query_select(translation, &ranking, from));
    struct query query = {0};
    struct relation by_keys = *sorted;
    by_keys.term_count = key_count;
    query_pass_columns(translation, &query, ranked, "");
    query_pass_terms(translation, &query, &by_keys, "");
    from = sql_format(translation, "FROM %s WHERE %s = 1", query_use(translation, &query, ranked), rank);
    query_finish_output(translation, &query, 0, query_select(translation, &query, from));
}

void translate_sort(struct translation *translation)
{
    const struct weir_order *order = &translation->component->outputs[0].order;
    bool is_unique = setting_bool(&translation->settings, "unique");
    const struct relation *sorted =
        sorted_relation(translation, input_at(translation, 0), order, is_unique ? "sorted" : "output");
    if (is_unique && !translation->arena->exhausted)
        keep_first_rows(translation, sorted, order->count);
    else
        translation->part->outputs[0] = sorted;
}

/* One input's rows under the output's names and types. */
static void align_columns(struct translation *translation, struct query *query, const struct relation *input)
{
    const struct weir_schema *schema = output_schema(translation, 0);
    for (size_t column = 0; column < schema->count; column++) {
        const struct weir_field *field = &schema->fields[column];
        int source = weir_schema_find(input->schema, field->name);
        const char *value = source < 0 ? sql_null(translation, field->type)
                                       : sql_column_as(translation, input->schema, (size_t)source, field->type);
        query_add(translation, query, value, sql_column(translation, schema, column));
    }
    check_probes(translation, input);
}

/* The terms are the input's number, and then the terms of each input, NULL for the others' rows. */
static const struct relation *stack_inputs(struct translation *translation, const char *role)
{
    size_t count = translation->component->input_count;
    struct query whole = {0};
    struct sql_list selects = {0};
    for (size_t input = 0; input < count; input++) {
        struct query later = {0}, *query = input ? &later : &whole;
        const struct relation *rows = input_at(translation, input);
        align_columns(translation, query, rows);
        query_add_term(translation, query, sql_format(translation, "%zu", input + 1), TYPE_OF(WEIR_INT), false);
        for (size_t other = 0; other < count && !translation->part->reason; other++) {
            const struct relation *owner = input_at(translation, other);
            WEIR_EACH (term, owner->terms, owner->term_count)
                query_add_term(translation, query, other == input ? term->name : sql_null(translation, term->type),
                               term->type, term->descending);
        }
        const char *from = sql_format(translation, "FROM %s", query_use(translation, &whole, rows));
        sql_list_add(translation, &selects, query_select(translation, query, from));
    }
    return query_finish(translation, &whole, role, output_schema(translation, 0),
                        sql_joined(translation, &selects, "\n  UNION ALL\n  "));
}

void translate_union(struct translation *translation)
{
    translation->part->outputs[0] = stack_inputs(translation, "output");
}

void translate_merge(struct translation *translation)
{
    translation->part->outputs[0] = sorted_relation(translation, stack_inputs(translation, "inputs"),
                                                    &translation->component->outputs[0].order, "output");
}
