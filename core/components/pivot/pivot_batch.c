#include "components/pivot/pivot.h"

#include "data/columns/gather.h"
#include "data/columns/key_view.h"

/* Numbers each row's set. Returns how many there are, or 0 when out of memory. */
static uint32_t number_sets(struct flow_operator *op, const struct batch *keys, uint32_t *set_of)
{
    const struct key_spec *spec = &((const struct pivot *)op->config)->set_keys;
    memset(set_of, 0, keys->rows * sizeof *set_of);
    if (!spec->count)
        return 1;
    struct key_view view;
    bool viewed = key_view_create(&view, op->buffers, spec, batch_share(op->buffers, keys));
    for (uint32_t row = 1; viewed && row < keys->rows; row++)
        set_of[row] = set_of[row - 1] + (key_view_compare(&view, row - 1, &view, row) != 0);
    key_view_free(&view);
    return viewed ? set_of[keys->rows - 1] + 1 : 0;
}

/* 0 if the row's pivot value is not declared. */
static uint32_t find_slot(const struct key_view *declared, const struct key_view *values, uint32_t row)
{
    for (uint32_t low = 0, high = declared->keys->rows; low < high;) {
        uint32_t middle = (low + high) / 2;
        int order = key_view_compare(declared, middle, values, row);
        if (order == 0)
            return middle + 1;
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return 0;
}

static bool note_error(struct pivoted *pivoted, uint32_t row, const struct weir_error *cause)
{
    const struct flow_operator *op = pivoted->errors.op;
    size_t column = ((const struct pivot *)op->config)->pivot_key.parts[0].key.column;
    return row_errors_add(&pivoted->errors, row, operator_input_schema(op, 0)->fields[column].name, cause);
}

static bool note_unmatched(struct pivoted *pivoted, const struct batch *input, uint32_t row)
{
    const struct flow_operator *op = pivoted->errors.op;
    const struct pivot *pivot = op->config;
    struct weir_error cause;
    weir_fail_setting(&cause, "columns",
                      "no column is declared for %s; add one to columns, or set skip_unmatched: true",
                      keys_label(&pivot->pivot_key, operator_input_schema(op, 0), input, row).text);
    return note_error(pivoted, row, &cause);
}

bool pivot_note_repeat(struct pivoted *pivoted, const struct batch *input, uint32_t row)
{
    const struct flow_operator *op = pivoted->errors.op;
    const struct pivot *pivot = op->config;
    const struct weir_schema *schema = operator_input_schema(op, 0);
    struct weir_error cause;
    weir_fail(&cause, "%s comes twice%s%s; sum such rows with an Aggregate first",
              keys_label(&pivot->pivot_key, schema, input, row).text, pivot->set_keys.count ? " for " : "",
              keys_label(&pivot->set_keys, schema, input, row).text);
    return note_error(pivoted, row, &cause);
}

static bool place_rows(struct pivoted *pivoted, struct flow_operator *op, const struct batch *input,
                       const struct batch *declared_keys, const uint32_t *set_of)
{
    const struct pivot *pivot = op->config;
    struct weir_memory *memory = op->buffers;
    struct key_view declared, values = {0};
    bool placed = key_view_create(&declared, memory, &pivot->pivot_key, batch_share(memory, declared_keys)) &&
                  key_view_create(&values, memory, &pivot->pivot_key, keys_extract(memory, &pivot->pivot_key, input));
    size_t set_count = pivoted->sets->rows;
    memset(pivoted->rows, 0xff, pivot->slot_count * set_count * sizeof *pivoted->rows);
    for (uint32_t row = 0; placed && row < input->rows; row++) {
        uint32_t slot = find_slot(&declared, &values, row), *of_set = pivoted->rows + set_of[row];
        *of_set = MIN(*of_set, row);
        if (!slot)
            placed = pivot->skips_unmatched || note_unmatched(pivoted, input, row);
        else if (of_set[slot * set_count] != NO_ROW)
            placed = pivot_note_repeat(pivoted, input, row);
        else
            of_set[slot * set_count] = row;
    }
    key_view_free(&declared);
    key_view_free(&values);
    return placed;
}

bool pivot_batch(struct pivoted *pivoted, struct flow_operator *op, const struct batch *input,
                 const struct batch *declared)
{
    const struct pivot *pivot = op->config;
    pivoted->errors.op = op;
    pivoted->keys = keys_extract(op->buffers, &pivot->set_keys, input);
    uint32_t *set_of = pivoted->keys ? weir_alloc(op->buffers, input->rows * sizeof *set_of) : NULL;
    uint32_t set_count = set_of ? number_sets(op, pivoted->keys, set_of) : 0;
    if (set_count) {
        pivoted->sets = batch_create(op->buffers, operator_output_schema(op, 0)->count, set_count);
        pivoted->rows = weir_alloc(op->buffers, sizeof *pivoted->rows * pivot->slot_count * set_count);
    }
    bool done = pivoted->sets && pivoted->rows && place_rows(pivoted, op, input, declared, set_of);
    for (size_t column = 0; done && column < pivoted->sets->column_count; column++)
        done =
            column_gather(&pivoted->sets->columns[column], op->buffers, &input->columns[pivot->columns[column].source],
                          rows_of_slot(pivoted, pivot->columns[column].slot), set_count);
    weir_free(set_of);
    return done;
}

void pivoted_free(struct pivoted *pivoted)
{
    batch_free(pivoted->sets);
    batch_free(pivoted->keys);
    weir_free(pivoted->rows);
    row_errors_free(&pivoted->errors);
}
