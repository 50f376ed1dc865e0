#include "data/columns/order_guard.h"

#include "data/columns/gather.h"

bool order_guard_scan(const struct order_guard *guard, const struct batch *batch, uint32_t *disorder)
{
    *disorder = NO_ROW;
    if (!guard->spec || !guard->spec->count || batch->rows < 2)
        return true;
    struct batch *keys = keys_extract(guard->memory, guard->spec, batch);
    if (!keys)
        return false;
    uint32_t row = keys_first_disorder(guard->spec, keys);
    if (row < batch->rows)
        *disorder = row;
    batch_free(keys);
    return true;
}

/* `row` comes before the one above it. */
static bool fail_disorder(const struct order_guard *guard, const struct batch *batch, uint32_t row,
                          struct weir_error *error)
{
    return weir_fail(error, "the rows are not in the stated order: %s comes after %s",
                     keys_label(guard->spec, guard->schema, batch, row).text,
                     keys_label(guard->spec, guard->schema, batch, row - 1).text);
}

static bool check_boundary(const struct order_guard *guard, const struct batch *batch, uint32_t *disorder,
                           struct weir_error *error)
{
    struct row_range ends[] = {{guard->last_row, 0, 1}, {batch, 0, 1}};
    struct batch *boundary = batch_concatenate(guard->memory, ends, WEIR_COUNT(ends));
    uint32_t row;
    bool ordered = boundary && order_guard_scan(guard, boundary, &row);
    if (ordered && row != NO_ROW) {
        *disorder = 0;
        ordered = fail_disorder(guard, boundary, row, error);
    }
    batch_free(boundary);
    return ordered;
}

bool order_guard_admit(struct order_guard *guard, const struct batch *batch, uint32_t *disorder,
                       struct weir_error *error)
{
    if (!guard->spec || !guard->spec->count || !batch->rows)
        return true;
    if (guard->last_row && !check_boundary(guard, batch, disorder, error))
        return false;
    if (*disorder != NO_ROW)
        return fail_disorder(guard, batch, *disorder, error);
    batch_free(guard->last_row);
    guard->last_row = batch_slice(guard->memory, batch, batch->rows - 1, 1);
    return guard->last_row != NULL;
}

void order_guard_free(struct order_guard *guard)
{
    batch_free(guard->last_row);
    guard->last_row = NULL;
}

bool fail_false_claim(struct weir_error *error)
{
    return weir_fail_setting(error, "is_sorted", "%s; correct sort_key_position, or drop is_sorted and add a Sort",
                             error->message);
}
