#include "components/merge_join/segment.h"

/* For each row to write, its row on one side, or NO_ROW. */
struct side_rows {
    const struct batch *batch;
    const struct weir_schema *schema;
    uint32_t *rows;
    uint32_t count;
    bool is_unbroken; /* the rows are consecutive, so its columns can be shared */
};

static void list_rows(const struct pairing *pairing, uint64_t skipped, struct side_rows *left, struct side_rows *right)
{
    uint32_t *left_rows = left->rows, *right_rows = right->rows, count = left->count;
    for (uint32_t written = 0; written < count; pairing++, skipped = 0) {
        uint32_t end = written + (uint32_t)MIN(pairing_size(pairing) - skipped, count - written);
        if (pairing->left_rows && pairing->right_rows <= 1) {
            uint32_t left_row = pairing->left_first + (uint32_t)skipped;
            uint32_t right_row = pairing->right_rows ? pairing->right_first : NO_ROW;
            for (; written < end; written++) {
                left_rows[written] = left_row++;
                right_rows[written] = right_row;
            }
            continue;
        }
        uint32_t left_row = pairing->left_rows ? pairing->left_first : NO_ROW, offset = 0;
        if (skipped) {
            left_row += (uint32_t)(skipped / pairing->right_rows);
            offset = (uint32_t)(skipped % pairing->right_rows);
        }
        for (; written < end; written++) {
            left_rows[written] = left_row;
            right_rows[written] = pairing->right_first + offset;
            if (++offset == pairing->right_rows) {
                offset = 0;
                left_row++;
            }
        }
    }
}

static bool is_unbroken(const uint32_t *rows, uint32_t count)
{
    uint32_t differences = 0;
    for (uint32_t index = 0; index < count; index++)
        differences |= rows[index] ^ (rows[0] + index);
    return !differences && rows[0] != NO_ROW;
}

static bool take_column(struct column *out, struct weir_memory *memory, const struct side_rows *side, size_t column)
{
    if (!side->batch)
        return column_create_null(out, memory, storage_of(side->schema->fields[column].type), side->count);
    if (!side->is_unbroken)
        return column_gather(out, memory, &side->batch->columns[column], side->rows, side->count);
    *out = column_slice(&side->batch->columns[column], side->rows[0], side->count);
    return true;
}

static struct batch *take_widened(struct weir_memory *memory, const struct side_rows *side, size_t column,
                                  struct weir_type type)
{
    struct column taken = {0};
    struct batch *batch = batch_create(memory, 1, side->count);
    if (batch && !(take_column(&taken, memory, side, column) &&
                   column_widen(&batch->columns[0], memory, &taken, side->schema->fields[column].type, type)))
        batch = batch_abandon(batch);
    column_release(&taken);
    return batch;
}

/* The left's key where there is a left row, and otherwise the right's. `choices` is room for a list of rows. */
static bool take_either_key(struct column *out, struct flow_operator *op, const struct side_rows sides[2], size_t part,
                            uint32_t *choices)
{
    const struct join_config *join = op->config;
    uint32_t count = sides[LEFT_INPUT].count;
    struct weir_type type = operator_output_schema(op, 0)->fields[join->keys[LEFT_INPUT].parts[part].key.column].type;
    struct batch *keys[2];
    for (size_t input = 0; input < 2; input++)
        keys[input] = take_widened(op->buffers, &sides[input], join->keys[input].parts[part].key.column, type);
    struct row_range ranges[] = {{keys[LEFT_INPUT], 0, count}, {keys[RIGHT_INPUT], 0, count}};
    struct batch *both = keys[LEFT_INPUT] && keys[RIGHT_INPUT] ? batch_concatenate(op->buffers, ranges, 2) : NULL;
    for (uint32_t row = 0; row < count; row++)
        choices[row] = sides[LEFT_INPUT].rows[row] == NO_ROW ? count + row : row;
    bool taken = both && column_gather(out, op->buffers, &both->columns[0], choices, count);
    batch_free(both);
    batch_free(keys[LEFT_INPUT]);
    batch_free(keys[RIGHT_INPUT]);
    return taken;
}

static bool take_columns(struct batch *out, struct flow_operator *op, const struct side_rows sides[2],
                         uint32_t *choices)
{
    const struct join_config *join = op->config;
    size_t left_count = sides[LEFT_INPUT].schema->count;
    for (size_t part = 0; join_keeps_right(join) && part < join->keys[LEFT_INPUT].count; part++)
        if (!take_either_key(&out->columns[join->keys[LEFT_INPUT].parts[part].key.column], op, sides, part, choices))
            return false;
    for (size_t column = 0; column < left_count; column++)
        if (!out->columns[column].rows && !take_column(&out->columns[column], op->buffers, &sides[LEFT_INPUT], column))
            return false;
    for (size_t pick = 0; pick < join->right_columns.count; pick++)
        if (!take_column(&out->columns[left_count + pick], op->buffers, &sides[RIGHT_INPUT],
                         join->right_columns.columns[pick]))
            return false;
    return true;
}

struct batch *segment_write(const struct segment *segment, struct flow_operator *op, const struct portion *portion)
{
    uint32_t count = portion->rows, *lists = weir_alloc(op->buffers, 3 * (size_t)count * sizeof *lists);
    if (!lists)
        return NULL;
    struct side_rows sides[] = {{segment->left, operator_input_schema(op, LEFT_INPUT), lists, count, false},
                                {segment->right, operator_input_schema(op, RIGHT_INPUT), lists + count, count, false}};
    list_rows(&segment->pairings[portion->pairing], portion->skipped, &sides[LEFT_INPUT], &sides[RIGHT_INPUT]);
    for (size_t input = 0; input < 2; input++)
        sides[input].is_unbroken = is_unbroken(sides[input].rows, count);
    struct batch *out = batch_create(op->buffers, operator_output_schema(op, 0)->count, count);
    if (out && !take_columns(out, op, sides, lists + 2 * (size_t)count))
        out = batch_abandon(out);
    weir_free(lists);
    return out;
}
