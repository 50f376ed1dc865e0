#include "data/columns/keys.h"

#include "base/host.h"
#include "data/values/format.h"

enum { ROWS_AT_ONCE = 256 };

static inline int compare_cells(const struct column *left, uint32_t left_row, const struct column *right,
                                uint32_t right_row)
{
    bool left_null = column_is_null(left, left_row), right_null = column_is_null(right, right_row);
    if (left_null || right_null)
        return right_null - left_null;
    if (left->storage == STORE_INT64)
        return COMPARE(left->integers[left_row], right->integers[right_row]);
    if (left->storage == STORE_INT128)
        return COMPARE(left->wides[left_row], right->wides[right_row]);
    return spans_compare(column_span(left, left_row), column_span(right, right_row));
}

int keys_compare(const struct key_spec *spec, const struct batch *left, uint32_t left_row, const struct batch *right,
                 uint32_t right_row)
{
    for (size_t i = 0; i < spec->count; i++) {
        int order = compare_cells(&left->columns[i], left_row, &right->columns[i], right_row);
        if (order)
            return spec->parts[i].key.descending ? -order : order;
    }
    return 0;
}

bool keys_have_null(const struct batch *keys, uint32_t row)
{
    for (size_t i = 0; i < keys->column_count; i++)
        if (column_is_null(&keys->columns[i], row))
            return true;
    return false;
}

static bool are_plain_integers(const struct batch *keys)
{
    for (size_t i = 0; i < keys->column_count; i++)
        if (keys->columns[i].storage != STORE_INT64 || keys->columns[i].nulls)
            return false;
    return true;
}

/* The usual case, without a branch: goes from the last key to the first, each overruling those after it. */
static bool integers_are_ordered(const struct key_spec *spec, const struct batch *keys, uint32_t first, uint32_t count)
{
    uint8_t falls[ROWS_AT_ONCE] = {0}, any = 0;
    for (size_t part = spec->count; part--;) {
        const int64_t *before = keys->columns[part].integers + first - 1, *after = before + 1;
        int64_t flip = spec->parts[part].key.descending ? -1 : 0;
        for (size_t i = 0; i < count; i++)
            falls[i] = (uint8_t)(((before[i] ^ flip) > (after[i] ^ flip)) | ((before[i] == after[i]) & falls[i]));
    }
    for (size_t i = 0; i < ROWS_AT_ONCE; i++)
        any |= falls[i];
    return !any;
}

uint32_t keys_first_disorder(const struct key_spec *spec, const struct batch *keys)
{
    uint32_t row = 1;
    if (are_plain_integers(keys))
        while (row < keys->rows && integers_are_ordered(spec, keys, row, MIN(keys->rows - row, ROWS_AT_ONCE)))
            row += ROWS_AT_ONCE;
    while (row < keys->rows && keys_compare(spec, keys, row - 1, keys, row) <= 0)
        row++;
    return MIN(row, keys->rows);
}

struct weir_label keys_label(const struct key_spec *spec, const struct weir_schema *schema, const struct batch *batch,
                             uint32_t row)
{
    struct weir_label label = {0};
    for (size_t i = 0; i < spec->count; i++) {
        size_t column = spec->parts[i].key.column;
        struct value value = column_get(&batch->columns[column], row);
        label = weir_label_format("%s%s%s = %s", label.text, i ? ", " : "", schema->fields[column].name,
                                  value_label(schema->fields[column].type, &value).text);
    }
    return label;
}
