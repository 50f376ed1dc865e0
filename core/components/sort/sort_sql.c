/* Sort as SQL. */
#include "components/sort/sorter.h"
#include "sql/translation.h"

/* The first `key_count` terms are the keys, and the rest say which of their rows is first. */
static void keep_first_rows(struct translation *translation, const struct relation *sorted, size_t key_count)
{
    struct sql_list keys = {0};
    for (size_t index = 0; index < key_count; index++)
        sql_list_add(translation, &keys,
                     sql_collated(translation, sorted->terms[index].name, sorted->terms[index].type));
    struct sql_query ranking = {.translation = translation};
    sql_list_add(translation, &ranking.columns, "*");
    const char *rank =
        query_add_hidden(&ranking, sql_format(translation, "row_number() OVER (PARTITION BY %s ORDER BY %s)",
                                              sql_joined(translation, &keys, ", "),
                                              sql_order(translation, sorted->terms, sorted->term_count)));
    const struct relation *ranked = query_finish(&ranking, "ranked", sorted->schema, query_from(&ranking, sorted));
    struct sql_query query = {.translation = translation};
    struct relation by_keys = *sorted;
    by_keys.term_count = key_count;
    query_pass_columns(&query, ranked, "");
    query_pass_terms(&query, &by_keys, "");
    const char *from = sql_format(translation, "FROM %s WHERE %s = 1", query_use(&query, ranked), rank);
    query_finish_output(&query, 0, from);
}

void sort_to_sql(struct translation *translation)
{
    const struct weir_order *order = &translation->component->outputs[0].order;
    bool is_unique = setting_bool(&translation->settings, "unique");
    const struct relation *sorted =
        sql_sorted(translation, sql_input(translation, 0), order, is_unique ? "sorted" : "output");
    if (is_unique && !translation->arena->exhausted)
        keep_first_rows(translation, sorted, order->count);
    else
        translation->part->outputs[0] = sorted;
}
