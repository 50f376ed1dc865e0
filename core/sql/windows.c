#include "sql/windows.h"

static const char *ordered_by(struct translation *translation, const struct order_term *terms, size_t count)
{
    return count ? sql_format(translation, " ORDER BY %s", sql_order(translation, terms, count))
                 : translation->dialect->any_order;
}

struct sql_window sql_window(struct translation *translation, const struct relation *input, size_t partition_count,
                             size_t tie_count)
{
    struct weir_order keys = {translation->component->outputs[0].order.keys, partition_count + tie_count};
    const struct relation *rows = sql_sorted(translation, input, &keys, "sorted");
    struct sql_window window = {rows, "", "", ""};
    if (translation->arena->exhausted)
        return window;
    struct sql_list partition = {0};
    WEIR_EACH (term, rows->terms, partition_count)
        sql_list_add(translation, &partition, sql_collated(translation, term->name, term->type));
    if (partition_count)
        window.partition = sql_format(translation, "PARTITION BY %s", sql_joined(translation, &partition, ", "));
    const struct order_term *terms = rows->term_count ? rows->terms + partition_count : NULL;
    window.tie_order = ordered_by(translation, terms, tie_count);
    window.order = ordered_by(translation, terms, rows->term_count - partition_count);
    return window;
}
