#include "components/common/reference/reference.h"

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
static bool drop_null_keys(struct weir_memory *memory, const struct batch *keys, struct key_list *list,
                           struct batch **stored)
{
    if (!has_nulls(keys))
        return true;
    uint32_t *wanted = weir_alloc(memory, keys->rows * sizeof *wanted), count = 0;
    if (!wanted)
        return false;
    for (uint32_t row = 0; row < keys->rows; row++) {
        if (!keys_have_null(keys, row))
            wanted[count++] = row;
    }
    key_list_keep(list, wanted, count);
    struct batch *all = *stored;
    *stored = batch_filter(memory, all, wanted, count);
    batch_free(all);
    weir_free(wanted);
    return *stored;
}

bool index_add_rows(struct row_index *index, const struct index_recipe *recipe, struct weir_memory *memory,
                    struct index_limits limits, size_t sequence, const struct batch *rows, struct weir_error *error)
{
    struct batch *keys = keys_extract(memory, &recipe->keys, rows);
    struct batch *stored = batch_project(memory, rows, recipe->stored, recipe->shape.count);
    struct key_list list = {0};
    bool ok = keys && stored && key_list_create(&list, memory, keys) &&
              (recipe->nulls_equal || drop_null_keys(memory, keys, &list, &stored)) &&
              row_index_add(index, sequence, &list, stored, limits, error);
    key_list_free(&list);
    batch_free(stored);
    batch_free(keys);
    return ok;
}
