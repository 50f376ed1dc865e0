/* A least or greatest number is kept as the greatest rank so far. A rank is an unsigned number that orders as the value
 * does, or the other way for the least. So zero is where both start, and what a NULL counts as. */
#include "components/aggregate/accumulators.h"

#include "base/host.h"

#include <math.h>

/* Records are aligned to 8 bytes only. */
typedef int128 loose_int128 __attribute__((aligned(8)));
typedef uint128 loose_uint128 __attribute__((aligned(8)));
typedef long double loose_long_double __attribute__((aligned(8)));

#define SIGN_BIT (UINT64_C(1) << 63)

/* Where one fold reads and writes. */
struct temp_file_set {
    const uint32_t *rows;
    char *const *records;
    size_t offset;
    uint32_t count;
};

#define STATE(type, temp_files, i) (*(type *)((temp_files).records[i] + (temp_files).offset))

static bool keeps_best(const struct accumulator *accumulator)
{
    return accumulator->kind == ACCUMULATE_MIN || accumulator->kind == ACCUMULATE_MAX;
}

static bool keeps_text(const struct accumulator *accumulator)
{
    return keeps_best(accumulator) && accumulator->storage == STORE_BYTES;
}

static size_t state_size(const struct accumulator *accumulator)
{
    if (accumulator->kind == ACCUMULATE_SUM)
        return accumulator->storage == STORE_INT128 ? sizeof(struct wide_sum)
                                                    : MAX(sizeof(int128), sizeof(long double));
    if (keeps_text(accumulator))
        return sizeof(struct best_text);
    return keeps_best(accumulator) ? storage_width(accumulator->storage) : sizeof(uint64_t);
}

bool accumulator_list_add(struct accumulator_list *list, struct weir_arena *arena, struct accumulator *accumulator)
{
    if (!WEIR_ARENA_EXTEND(arena, list->accumulators, list->count))
        return false;
    accumulator->offset = list->record_size;
    list->record_size += state_size(accumulator);
    list->accumulators[list->count++] = *accumulator;
    return true;
}

/* ---- Folding rows */

static void count_rows(struct temp_file_set temp_files, const uint8_t *nulls)
{
    if (nulls) {
        for (uint32_t i = 0; i < temp_files.count; i++)
            STATE(uint64_t, temp_files, i) += !nulls[temp_files.rows[i]];
    } else {
        for (uint32_t i = 0; i < temp_files.count; i++)
            STATE(uint64_t, temp_files, i)++;
    }
}

/* A NULL's slot holds zero, so it may be added too. */
static void sum(struct temp_file_set temp_files, struct column column)
{
    if (column.storage == STORE_INT64) {
        for (uint32_t i = 0; i < temp_files.count; i++)
            STATE(loose_int128, temp_files, i) += column.integers[temp_files.rows[i]];
    } else if (column.storage == STORE_DOUBLE) {
        for (uint32_t i = 0; i < temp_files.count; i++)
            STATE(loose_long_double, temp_files, i) += column.reals[temp_files.rows[i]];
    } else {
        for (uint32_t i = 0; i < temp_files.count; i++) {
            int128 value = column.wides[temp_files.rows[i]];
            loose_int128 *halves = &STATE(loose_int128, temp_files, i);
            halves[0] += value >> 64;
            halves[1] += (uint64_t)value;
        }
    }
}

static uint64_t direction_of(const struct accumulator *accumulator)
{
    return accumulator->kind == ACCUMULATE_MIN ? UINT64_MAX : 0;
}

static uint128 wide_flip(uint64_t direction)
{
    return (uint128)(direction ^ SIGN_BIT) << 64 | direction;
}

/* Makes a float's bits order as a signed integer does, and back again. */
static inline uint64_t straighten(uint64_t bits)
{
    return bits & SIGN_BIT ? bits ^ ~SIGN_BIT : bits;
}

static inline void keep_best_narrow(struct temp_file_set temp_files, struct column column, uint64_t direction,
                                    bool is_real)
{
    for (uint32_t i = 0; i < temp_files.count; i++) {
        uint32_t row = temp_files.rows[i];
        uint64_t bits = load_word((const char *)column.values + row * sizeof bits);
        if (is_real) /* every NaN is above all numbers, as in a Sort */
            bits = isnan(column.reals[row]) ? ~SIGN_BIT : straighten(bits);
        uint64_t rank = (bits ^ SIGN_BIT ^ direction) & -(uint64_t)!column_is_null(&column, row);
        STATE(uint64_t, temp_files, i) = MAX(STATE(uint64_t, temp_files, i), rank);
    }
}

static void keep_best_wide(struct temp_file_set temp_files, struct column column, uint64_t direction)
{
    for (uint32_t i = 0; i < temp_files.count; i++) {
        uint128 rank = (uint128)column.wides[temp_files.rows[i]] ^ wide_flip(direction);
        if (!column_is_null(&column, temp_files.rows[i]) && rank > STATE(loose_uint128, temp_files, i))
            STATE(loose_uint128, temp_files, i) = rank;
    }
}

static inline bool offer_text(struct best_text *best, struct span text, bool least, struct byte_heap *heap)
{
    if (best->bytes) {
        int order = memcmp(text.bytes, best->bytes, MIN(text.length, best->length));
        if (!order)
            order = (text.length > best->length) - (text.length < best->length);
        if (least ? order >= 0 : order <= 0)
            return true;
    }
    if (!best->bytes || text.length > best->capacity) {
        /* Doubling bounds what a group leaves behind in the heap. */
        uint32_t capacity = (uint32_t)MAX(text.length, MIN(2 * (size_t)best->capacity, COLUMN_MAX_BYTES));
        char *bytes = byte_heap_alloc(heap, capacity);
        if (!bytes)
            return false;
        *best = (struct best_text){.bytes = bytes, .capacity = capacity};
    }
    memcpy(best->bytes, text.bytes, text.length);
    best->length = (uint32_t)text.length;
    return true;
}

static bool keep_best(const struct accumulator *accumulator, struct temp_file_set temp_files, struct column column,
                      struct byte_heap *heap)
{
    if (column.storage == STORE_INT64)
        keep_best_narrow(temp_files, column, direction_of(accumulator), false);
    else if (column.storage == STORE_DOUBLE)
        keep_best_narrow(temp_files, column, direction_of(accumulator), true);
    else if (column.storage == STORE_INT128)
        keep_best_wide(temp_files, column, direction_of(accumulator));
    for (uint32_t i = 0; column.storage == STORE_BYTES && i < temp_files.count; i++) {
        if (!column_is_null(&column, temp_files.rows[i]) &&
            !offer_text(&STATE(struct best_text, temp_files, i), column_span(&column, temp_files.rows[i]),
                        accumulator->kind == ACCUMULATE_MIN, heap))
            return false;
    }
    return true;
}

bool accumulators_apply(const struct accumulator_list *list, const struct batch *batch, const uint32_t *rows,
                        char *const *records, uint32_t count, struct byte_heap *heap)
{
    for (size_t i = 0; i < list->count; i++) {
        const struct accumulator *accumulator = &list->accumulators[i];
        struct temp_file_set temp_files = {rows, records, accumulator->offset, count};
        if (accumulator->kind == ACCUMULATE_ROWS)
            count_rows(temp_files, NULL);
        else if (accumulator->kind == ACCUMULATE_VALUES)
            count_rows(temp_files, batch->columns[accumulator->column].nulls);
        else if (accumulator->kind == ACCUMULATE_SUM)
            sum(temp_files, batch->columns[accumulator->column]);
        else if (keeps_best(accumulator) &&
                 !keep_best(accumulator, temp_files, batch->columns[accumulator->column], heap))
            return false;
    }
    return true;
}

void accumulate_best_numbers(const struct accumulator *accumulator, char *const *records, struct column *column)
{
    struct temp_file_set temp_files = {.records = records, .offset = accumulator->offset, .count = column->rows};
    uint64_t direction = direction_of(accumulator);
    if (accumulator->storage == STORE_INT128) {
        for (uint32_t i = 0; i < temp_files.count; i++)
            column->wides[i] = (int128)(STATE(loose_uint128, temp_files, i) ^ wide_flip(direction));
        return;
    }
    bool is_real = accumulator->storage == STORE_DOUBLE;
    char *values = column->values;
    for (uint32_t i = 0; i < temp_files.count; i++) {
        uint64_t bits = STATE(uint64_t, temp_files, i) ^ SIGN_BIT ^ direction;
        bits = is_real ? straighten(bits) : bits;
        memcpy(values + i * sizeof bits, &bits, sizeof bits);
    }
}

/* ---- Combining records */

#define OTHER(type, from, temp_files, i) (*(const type *)((from)[(temp_files).rows[i]] + (temp_files).offset))

static void combine_sums(enum storage storage, struct temp_file_set temp_files, char *const *from)
{
    if (storage == STORE_DOUBLE) {
        for (uint32_t i = 0; i < temp_files.count; i++)
            STATE(loose_long_double, temp_files, i) += OTHER(loose_long_double, from, temp_files, i);
        return;
    }
    for (int halves = storage == STORE_INT128 ? 2 : 1; halves--; temp_files.offset += sizeof(int128)) {
        for (uint32_t i = 0; i < temp_files.count; i++)
            STATE(loose_int128, temp_files, i) += OTHER(loose_int128, from, temp_files, i);
    }
}

static bool combine_best(const struct accumulator *accumulator, struct temp_file_set temp_files, char *const *from,
                         struct byte_heap *heap)
{
    if (accumulator->storage == STORE_BYTES) {
        for (uint32_t i = 0; i < temp_files.count; i++) {
            struct best_text other = OTHER(struct best_text, from, temp_files, i);
            if (other.bytes &&
                !offer_text(&STATE(struct best_text, temp_files, i), (struct span){other.bytes, other.length},
                            accumulator->kind == ACCUMULATE_MIN, heap))
                return false;
        }
    } else if (accumulator->storage == STORE_INT128) {
        for (uint32_t i = 0; i < temp_files.count; i++)
            STATE(loose_uint128, temp_files, i) =
                MAX(STATE(loose_uint128, temp_files, i), OTHER(loose_uint128, from, temp_files, i));
    } else {
        for (uint32_t i = 0; i < temp_files.count; i++)
            STATE(uint64_t, temp_files, i) = MAX(STATE(uint64_t, temp_files, i), OTHER(uint64_t, from, temp_files, i));
    }
    return true;
}

bool accumulators_combine(const struct accumulator_list *list, char *const *from, const uint32_t *rows,
                          char *const *records, uint32_t count, struct byte_heap *heap)
{
    for (size_t index = 0; index < list->count; index++) {
        const struct accumulator *accumulator = &list->accumulators[index];
        struct temp_file_set temp_files = {rows, records, accumulator->offset, count};
        if (accumulator->kind == ACCUMULATE_SUM) {
            combine_sums(accumulator->storage, temp_files, from);
        } else if (!keeps_best(accumulator)) {
            for (uint32_t i = 0; i < count; i++)
                STATE(uint64_t, temp_files, i) += OTHER(uint64_t, from, temp_files, i);
        } else if (!combine_best(accumulator, temp_files, from, heap)) {
            return false;
        }
    }
    return true;
}

/* ---- Storing records */

static size_t aligned(size_t size)
{
    return (size + 7) & ~(size_t)7;
}

size_t record_stored_size(const struct accumulator_list *list, const char *record)
{
    size_t size = list->record_size + hash_key_long_size((const struct hash_key *)record);
    for (size_t i = 0; i < list->count; i++) {
        if (keeps_text(&list->accumulators[i]))
            size += ((const struct best_text *)(record + list->accumulators[i].offset))->length;
    }
    return aligned(size);
}

char *record_store(const struct accumulator_list *list, const char *record, char *out)
{
    const struct hash_key *key = (const struct hash_key *)record;
    char *end = mempcpy(out, record, list->record_size);
    if (key->tail & KEY_IS_LONG)
        end = mempcpy(end, key->bytes, hash_key_long_size(key));
    for (size_t i = 0; i < list->count; i++) {
        const struct best_text *text = (const struct best_text *)(record + list->accumulators[i].offset);
        if (keeps_text(&list->accumulators[i]) && text->bytes)
            end = mempcpy(end, text->bytes, text->length);
    }
    memset(end, 0, sizeof(uint64_t));
    return out + aligned((size_t)(end - out));
}

char *record_load(const struct accumulator_list *list, char *record)
{
    struct hash_key *key = (struct hash_key *)record;
    char *end = record + list->record_size;
    if (key->tail & KEY_IS_LONG)
        key->bytes = end;
    end += hash_key_long_size(key);
    for (size_t i = 0; i < list->count; i++) {
        struct best_text *text = (struct best_text *)(record + list->accumulators[i].offset);
        if (keeps_text(&list->accumulators[i]) && text->bytes) {
            text->bytes = end;
            end += text->length;
        }
    }
    return record + aligned((size_t)(end - record));
}
