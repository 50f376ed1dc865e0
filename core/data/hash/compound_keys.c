#include "data/hash/compound_keys.h"

#include "data/columns/gather.h"
#include "data/hash/zigzag.h"

enum { TAG_LONG = 254, TAG_NULL = 255 };

/* Writes a whole word, whatever part of it counts. Returns the field's size. */
static inline uint32_t put_number(char *field, uint64_t bits, bool is_null)
{
    uint64_t number = zigzag_encode(bits);
    uint32_t size = is_null ? 0 : significant_bytes(number | 1);
    field[0] = (char)(is_null ? TAG_NULL : size);
    memcpy(field + 1, &number, sizeof number);
    return 1 + size;
}

static inline uint32_t put_text(char *field, struct span text, bool is_null)
{
    uint32_t length = (uint32_t)text.length, lead = length < TAG_LONG ? 1 : 1 + sizeof length;
    field[0] = (char)(is_null ? TAG_NULL : length < TAG_LONG ? length : TAG_LONG);
    memcpy(field + 1, &length, sizeof length);
    memcpy(field + lead, text.bytes, length);
    return lead + length;
}

static void pack_column(char *out, uint32_t *restrict ends, struct column column, uint32_t rows)
{
    if (column.storage == STORE_BYTES) {
        for (uint32_t row = 0; row < rows; row++)
            ends[row] += put_text(out + ends[row], column_span(&column, row), column_is_null(&column, row));
        return;
    }
    size_t words = storage_width(column.storage) / sizeof(uint64_t);
    for (size_t word = 0; word < words; word++) {
        for (uint32_t row = 0; row < rows; row++) {
            uint64_t bits = load_word((const char *)column.values + (row * words + word) * sizeof bits);
            ends[row] += put_number(out + ends[row], bits, column_is_null(&column, row));
        }
    }
}

bool compound_keys_pack(struct column *room, uint32_t *ends, struct weir_memory *memory, const struct batch *extracted)
{
    /* A tag for each half of a wide number is one byte more than a packed row gives it. */
    if (!packed_rows_reserve(room, memory, extracted, extracted->column_count))
        return false;
    memcpy(ends, room->offsets, extracted->rows * sizeof *ends);
    for (size_t i = 0; i < extracted->column_count; i++)
        pack_column(room->bytes, ends, extracted->columns[i], extracted->rows);
    return true;
}

static inline uint64_t take_number(const char **field)
{
    uint32_t tag = (uint8_t)(*field)[0], size = tag == TAG_NULL ? 0 : tag;
    uint64_t number = size ? load_word(*field + 1) & UINT64_MAX >> (64 - 8 * size) : 0;
    *field += 1 + size;
    return zigzag_decode(number);
}

static inline struct span text_at(const char *field)
{
    uint32_t tag = (uint8_t)field[0];
    if (tag == TAG_LONG)
        return (struct span){field + 1 + sizeof(uint32_t), load_uint32(field + 1)};
    return (struct span){field + 1, tag == TAG_NULL ? 0 : tag};
}

static bool unpack_column(struct column *column, struct weir_memory *memory, enum storage storage, const char **keys,
                          uint32_t count)
{
    size_t size = 0;
    for (uint32_t row = 0; storage == STORE_BYTES && row < count; row++)
        size += text_at(keys[row]).length;
    if (!column_create(column, memory, storage, count, size))
        return false;
    for (uint32_t row = 0; row < count; row++) {
        if ((uint8_t)keys[row][0] == TAG_NULL)
            column_nulls(column)[row] = CELL_NULL;
    }
    for (uint32_t row = 0, end = 0; storage == STORE_BYTES && row < count; row++) {
        struct span text = text_at(keys[row]);
        copy_with_slack(column->bytes + end, text.bytes, text.length);
        column->offsets[row + 1] = end += (uint32_t)text.length;
        keys[row] = text.bytes + text.length;
    }
    size_t words = storage == STORE_BYTES ? 0 : storage_width(storage) / sizeof(uint64_t);
    for (size_t word = 0; word < words; word++) {
        for (uint32_t row = 0; row < count; row++) {
            uint64_t bits = take_number(&keys[row]);
            memcpy((char *)column->values + (row * words + word) * sizeof bits, &bits, sizeof bits);
        }
    }
    return true;
}

struct batch *compound_keys_unpack(struct weir_memory *memory, const struct row_shape *shape, const char **keys,
                                   uint32_t count)
{
    struct batch *batch = batch_create(memory, shape->count, count);
    for (size_t i = 0; batch && i < shape->count; i++) {
        if (!unpack_column(&batch->columns[i], memory, shape->storages[i], keys, count))
            return batch_abandon(batch);
    }
    return batch;
}
