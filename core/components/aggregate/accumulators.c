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
struct lanes {
    const uint32_t *rows;
    char *const *records;
    size_t offset;
    uint32_t count;
};

#define STATE(type, lanes, i) (*(type *)((lanes).records[i] + (lanes).offset))

static bool keeps_best(const struct fold *fold)
{
    return fold->kind == FOLD_LEAST || fold->kind == FOLD_GREATEST;
}

static bool keeps_text(const struct fold *fold)
{
    return keeps_best(fold) && fold->storage == STORE_BYTES;
}

static size_t state_size(const struct fold *fold)
{
    if (fold->kind == FOLD_SUM)
        return fold->storage == STORE_INT128 ? sizeof(struct wide_sum) : MAX(sizeof(int128), sizeof(long double));
    if (keeps_text(fold))
        return sizeof(struct best_text);
    return keeps_best(fold) ? storage_width(fold->storage) : sizeof(uint64_t);
}

bool fold_list_add(struct fold_list *list, struct weir_arena *arena, struct fold *fold)
{
    if (!WEIR_ARENA_EXTEND(arena, list->folds, list->count))
        return false;
    fold->offset = list->record_size;
    list->record_size += state_size(fold);
    list->folds[list->count++] = *fold;
    return true;
}

/* ---- Folding rows */

static void count_rows(struct lanes lanes, const uint8_t *nulls)
{
    if (nulls) {
        for (uint32_t i = 0; i < lanes.count; i++)
            STATE(uint64_t, lanes, i) += !nulls[lanes.rows[i]];
    } else {
        for (uint32_t i = 0; i < lanes.count; i++)
            STATE(uint64_t, lanes, i)++;
    }
}

/* A NULL's slot holds zero, so it may be added too. */
static void sum(struct lanes lanes, struct column column)
{
    if (column.storage == STORE_INT64) {
        for (uint32_t i = 0; i < lanes.count; i++)
            STATE(loose_int128, lanes, i) += column.integers[lanes.rows[i]];
    } else if (column.storage == STORE_DOUBLE) {
        for (uint32_t i = 0; i < lanes.count; i++)
            STATE(loose_long_double, lanes, i) += column.reals[lanes.rows[i]];
    } else {
        for (uint32_t i = 0; i < lanes.count; i++) {
            int128 value = column.wides[lanes.rows[i]];
            loose_int128 *halves = &STATE(loose_int128, lanes, i);
            halves[0] += value >> 64;
            halves[1] += (uint64_t)value;
        }
    }
}

static uint64_t direction_of(const struct fold *fold)
{
    return fold->kind == FOLD_LEAST ? UINT64_MAX : 0;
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

static inline void keep_best_narrow(struct lanes lanes, struct column column, uint64_t direction, bool is_real)
{
    for (uint32_t i = 0; i < lanes.count; i++) {
        uint32_t row = lanes.rows[i];
        uint64_t bits = load_word((const char *)column.values + row * sizeof bits);
        if (is_real) /* every NaN is above all numbers, as in a Sort */
            bits = isnan(column.reals[row]) ? ~SIGN_BIT : straighten(bits);
        uint64_t rank = (bits ^ SIGN_BIT ^ direction) & -(uint64_t)!column_is_null(&column, row);
        STATE(uint64_t, lanes, i) = MAX(STATE(uint64_t, lanes, i), rank);
    }
}

static void keep_best_wide(struct lanes lanes, struct column column, uint64_t direction)
{
    for (uint32_t i = 0; i < lanes.count; i++) {
        uint128 rank = (uint128)column.wides[lanes.rows[i]] ^ wide_flip(direction);
        if (!column_is_null(&column, lanes.rows[i]) && rank > STATE(loose_uint128, lanes, i))
            STATE(loose_uint128, lanes, i) = rank;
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

static bool keep_best(const struct fold *fold, struct lanes lanes, struct column column, struct byte_heap *heap)
{
    if (column.storage == STORE_INT64)
        keep_best_narrow(lanes, column, direction_of(fold), false);
    else if (column.storage == STORE_DOUBLE)
        keep_best_narrow(lanes, column, direction_of(fold), true);
    else if (column.storage == STORE_INT128)
        keep_best_wide(lanes, column, direction_of(fold));
    for (uint32_t i = 0; column.storage == STORE_BYTES && i < lanes.count; i++) {
        if (!column_is_null(&column, lanes.rows[i]) &&
            !offer_text(&STATE(struct best_text, lanes, i), column_span(&column, lanes.rows[i]),
                        fold->kind == FOLD_LEAST, heap))
            return false;
    }
    return true;
}

bool folds_apply(const struct fold_list *list, const struct batch *batch, const uint32_t *rows, char *const *records,
                 uint32_t count, struct byte_heap *heap)
{
    for (size_t i = 0; i < list->count; i++) {
        const struct fold *fold = &list->folds[i];
        struct lanes lanes = {rows, records, fold->offset, count};
        if (fold->kind == FOLD_ROWS)
            count_rows(lanes, NULL);
        else if (fold->kind == FOLD_VALUES)
            count_rows(lanes, batch->columns[fold->column].nulls);
        else if (fold->kind == FOLD_SUM)
            sum(lanes, batch->columns[fold->column]);
        else if (keeps_best(fold) && !keep_best(fold, lanes, batch->columns[fold->column], heap))
            return false;
    }
    return true;
}

void fold_best_numbers(const struct fold *fold, char *const *records, struct column *column)
{
    struct lanes lanes = {.records = records, .offset = fold->offset, .count = column->rows};
    uint64_t direction = direction_of(fold);
    if (fold->storage == STORE_INT128) {
        for (uint32_t i = 0; i < lanes.count; i++)
            column->wides[i] = (int128)(STATE(loose_uint128, lanes, i) ^ wide_flip(direction));
        return;
    }
    bool is_real = fold->storage == STORE_DOUBLE;
    char *values = column->values;
    for (uint32_t i = 0; i < lanes.count; i++) {
        uint64_t bits = STATE(uint64_t, lanes, i) ^ SIGN_BIT ^ direction;
        bits = is_real ? straighten(bits) : bits;
        memcpy(values + i * sizeof bits, &bits, sizeof bits);
    }
}

/* ---- Combining records */

#define OTHER(type, from, lanes, i) (*(const type *)((from)[(lanes).rows[i]] + (lanes).offset))

static void combine_sums(enum storage storage, struct lanes lanes, char *const *from)
{
    if (storage == STORE_DOUBLE) {
        for (uint32_t i = 0; i < lanes.count; i++)
            STATE(loose_long_double, lanes, i) += OTHER(loose_long_double, from, lanes, i);
        return;
    }
    for (int halves = storage == STORE_INT128 ? 2 : 1; halves--; lanes.offset += sizeof(int128)) {
        for (uint32_t i = 0; i < lanes.count; i++)
            STATE(loose_int128, lanes, i) += OTHER(loose_int128, from, lanes, i);
    }
}

static bool combine_best(const struct fold *fold, struct lanes lanes, char *const *from, struct byte_heap *heap)
{
    if (fold->storage == STORE_BYTES) {
        for (uint32_t i = 0; i < lanes.count; i++) {
            struct best_text other = OTHER(struct best_text, from, lanes, i);
            if (other.bytes && !offer_text(&STATE(struct best_text, lanes, i), (struct span){other.bytes, other.length},
                                           fold->kind == FOLD_LEAST, heap))
                return false;
        }
    } else if (fold->storage == STORE_INT128) {
        for (uint32_t i = 0; i < lanes.count; i++)
            STATE(loose_uint128, lanes, i) = MAX(STATE(loose_uint128, lanes, i), OTHER(loose_uint128, from, lanes, i));
    } else {
        for (uint32_t i = 0; i < lanes.count; i++)
            STATE(uint64_t, lanes, i) = MAX(STATE(uint64_t, lanes, i), OTHER(uint64_t, from, lanes, i));
    }
    return true;
}

bool folds_combine(const struct fold_list *list, char *const *from, const uint32_t *rows, char *const *records,
                   uint32_t count, struct byte_heap *heap)
{
    for (size_t index = 0; index < list->count; index++) {
        const struct fold *fold = &list->folds[index];
        struct lanes lanes = {rows, records, fold->offset, count};
        if (fold->kind == FOLD_SUM) {
            combine_sums(fold->storage, lanes, from);
        } else if (!keeps_best(fold)) {
            for (uint32_t i = 0; i < count; i++)
                STATE(uint64_t, lanes, i) += OTHER(uint64_t, from, lanes, i);
        } else if (!combine_best(fold, lanes, from, heap)) {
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

size_t record_stored_size(const struct fold_list *list, const char *record)
{
    size_t size = list->record_size + hash_key_long_size((const struct hash_key *)record);
    for (size_t i = 0; i < list->count; i++) {
        if (keeps_text(&list->folds[i]))
            size += ((const struct best_text *)(record + list->folds[i].offset))->length;
    }
    return aligned(size);
}

char *record_store(const struct fold_list *list, const char *record, char *out)
{
    const struct hash_key *key = (const struct hash_key *)record;
    char *end = mempcpy(out, record, list->record_size);
    if (key->tail & KEY_IS_LONG)
        end = mempcpy(end, key->bytes, hash_key_long_size(key));
    for (size_t i = 0; i < list->count; i++) {
        const struct best_text *text = (const struct best_text *)(record + list->folds[i].offset);
        if (keeps_text(&list->folds[i]) && text->bytes)
            end = mempcpy(end, text->bytes, text->length);
    }
    memset(end, 0, sizeof(uint64_t));
    return out + aligned((size_t)(end - out));
}

char *record_load(const struct fold_list *list, char *record)
{
    struct hash_key *key = (struct hash_key *)record;
    char *end = record + list->record_size;
    if (key->tail & KEY_IS_LONG)
        key->bytes = end;
    end += hash_key_long_size(key);
    for (size_t i = 0; i < list->count; i++) {
        struct best_text *text = (struct best_text *)(record + list->folds[i].offset);
        if (keeps_text(&list->folds[i]) && text->bytes) {
            text->bytes = end;
            end += text->length;
        }
    }
    return record + aligned((size_t)(end - record));
}
