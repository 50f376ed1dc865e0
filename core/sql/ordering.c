/* Sorting and stacking relations. No rows are sorted here: only the order terms change. */
#include "sql/translation.h"

const struct relation *sql_sorted(struct translation *translation, const struct relation *input,
                                  const struct weir_order *order, const char *role)
{
    struct sql_query query = {.translation = translation};
    query_pass_columns(&query, input, "");
    WEIR_EACH (key, order->keys, order->count) {
        struct weir_type type = input->schema->fields[key->column].type;
        query_add_term(&query, sql_key(translation, input->schema, key, type), type, key->descending);
    }
    guards_to_checks(translation, input);
    query_pass_terms(&query, input, "");
    return query_finish(&query, role, input->schema, query_from(&query, input));
}

void sql_align_columns(struct translation *translation, struct sql_query *query, const struct relation *input)
{
    const struct weir_schema *schema = sql_output_schema(translation, 0);
    for (size_t column = 0; column < schema->count; column++) {
        const struct weir_field *field = &schema->fields[column];
        int source = weir_schema_find(input->schema, field->name);
        const char *value = source < 0 ? sql_null(translation, field->type)
                                       : sql_column_as(translation, input->schema, (size_t)source, field->type);
        query_add(query, value, sql_column(translation, schema, column));
    }
    guards_to_checks(translation, input);
}

/* The terms are the input's number, and then the terms of each input, NULL for the others' rows. */
const struct relation *sql_stack_inputs(struct translation *translation, const char *role)
{
    size_t count = translation->component->input_count;
    struct sql_query whole = {.translation = translation};
    struct sql_list selects = {0};
    for (size_t input = 0; input < count; input++) {
        struct sql_query later = {.translation = translation}, *query = input ? &later : &whole;
        const struct relation *rows = sql_input(translation, input);
        sql_align_columns(translation, query, rows);
        query_add_term(query, sql_format(translation, "%zu", input + 1), TYPE_OF(WEIR_INT), false);
        for (size_t other = 0; other < count && !translation->part->reason; other++) {
            const struct relation *owner = sql_input(translation, other);
            WEIR_EACH (term, owner->terms, owner->term_count)
                query_add_term(query, other == input ? term->name : sql_null(translation, term->type), term->type,
                               term->descending);
        }
        sql_list_add(translation, &selects, query_select(query, query_from(&whole, rows)));
    }
    whole.relation.select = sql_joined(translation, &selects, "\n  UNION ALL\n  ");
    return query_finish(&whole, role, sql_output_schema(translation, 0), NULL);
}
