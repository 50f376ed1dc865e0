#include "components/common/reference/index_feed.h"

#include "data/columns/gather.h"

static bool has_nulls(const struct batch *batch)
{
    for (size_t i = 0; i < batch->column_count; i++) {
        if (batch->columns[i].nulls)
            return true;
    }
    return false;
}

/* Cuts the list and the stored columns down to the rows that can match. */
static bool drop_null_keys(const struct index_feed *feed, const struct batch *keys, struct key_list *list,
                           struct batch **stored)
{
    if (feed->recipe->nulls_equal || !has_nulls(keys))
        return true;
    uint32_t *wanted = weir_alloc(feed->memory, keys->rows * sizeof *wanted), count = 0;
    if (!wanted)
        return false;
    for (uint32_t row = 0; row < keys->rows; row++) {
        if (!keys_have_null(keys, row))
            wanted[count++] = row;
    }
    key_list_keep(list, wanted, count);
    struct batch *all = *stored;
    *stored = batch_filter(feed->memory, all, wanted, count);
    batch_free(all);
    weir_free(wanted);
    return *stored;
}

bool index_feed_add(const struct index_feed *feed, size_t sequence, const struct batch *rows, struct weir_error *error)
{
    const struct index_recipe *recipe = feed->recipe;
    struct batch *keys = keys_extract(feed->memory, &recipe->keys, rows);
    struct batch *stored = batch_project(feed->memory, rows, recipe->stored, recipe->shape.count);
    struct key_list list = {0};
    bool ok = keys && stored && key_list_create(&list, feed->memory, keys) &&
              drop_null_keys(feed, keys, &list, &stored) &&
              row_index_add(feed->index, sequence, &list, stored, feed->limits, error);
    key_list_free(&list);
    batch_free(stored);
    batch_free(keys);
    return ok;
}
