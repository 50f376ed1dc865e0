#include "weir/rows.h"

#include "data/columns/keys.h"

#include <stdlib.h>

struct row_comparison {
    struct key_spec spec;
    const struct batch *keys;
};

static int compare_rows(const void *left, const void *right, void *context)
{
    const struct row_comparison *by = context;
    return keys_compare(&by->spec, by->keys, *(const uint32_t *)left, by->keys, *(const uint32_t *)right);
}

static enum weir_trend trend_of(struct row_comparison *by, const uint32_t *rows, size_t count)
{
    bool rises = false;
    bool falls = false;
    for (size_t i = 1; i < count; i++) {
        int order = compare_rows(&rows[i - 1], &rows[i], by);
        rises |= order < 0;
        falls |= order > 0;
    }
    if (rises)
        return falls ? WEIR_UNSORTED : WEIR_ASCENDING;
    return falls ? WEIR_DESCENDING : WEIR_CONSTANT;
}

/* `rows` has room for a number for each row. */
static void measure(struct row_comparison *by, const struct column *column, uint32_t *rows,
                    struct weir_profile *profile)
{
    size_t count = 0;
    for (uint32_t row = 0; row < by->keys->rows; row++) {
        if (column_is_null(column, row) && column->nulls[row] == CELL_ERROR) {
            profile->errors++;
            continue;
        }
        profile->nulls += column_is_null(column, row);
        rows[count++] = row;
    }
    profile->trend = trend_of(by, rows, count);
    if (count == profile->nulls)
        return;

    /* NULL sorts lowest, so the values follow the NULLs. */
    qsort_r(rows, count, sizeof *rows, compare_rows, by);
    profile->min_row = rows[profile->nulls];
    profile->max_row = rows[count - 1];
    profile->distinct = 1;
    for (size_t i = profile->nulls + 1; i < count; i++)
        profile->distinct += compare_rows(&rows[i - 1], &rows[i], by) != 0;
}

bool weir_rows_profile(const struct weir_rows *rows, size_t column, struct weir_profile *profile)
{
    *profile = (struct weir_profile){.trend = WEIR_CONSTANT};
    if (!rows->count)
        return true;
    struct weir_arena arena = {.memory = rows->arena.memory};
    struct row_comparison by = {0};
    uint32_t *numbers = WEIR_ARENA_NEW(&arena, uint32_t, rows->count);
    struct batch *keys = NULL;
    if (numbers && key_spec_create(&by.spec, &arena, &rows->schema, &(struct weir_key){.column = column}, 1))
        by.keys = keys = keys_extract(arena.memory, &by.spec, rows->batch);
    bool ok = keys != NULL;
    if (ok)
        measure(&by, &rows->batch->columns[column], numbers, profile);
    batch_free(keys);
    weir_arena_clear(&arena);
    return ok;
}
