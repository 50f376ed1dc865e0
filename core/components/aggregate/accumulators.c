/* A least or greatest number is kept as the greatest rank so far. A rank is an unsigned number that orders as the value
 * does, or the other way for the least. So zero is where both start, and what a NULL counts as. */
#include "components/aggregate/accumulators.h"

#include "base/host.h"

#include <math.h>

typedef uint128 loose_uint128 __attribute__((aligned(8)));

#define SIGN_BIT (UINT64_C(1) << 63)

/* One accumulator's state in each of some records, and the row that goes into each. */
struct state_list {
    const uint32_t *rows;
    char *const *records;
    size_t offset;
    uint32_t count;
};

#define STATE(type, states, i) (*(type *)((states).records[i] + (states).offset))

static bool keeps_best(const struct accumulator *accumulator)
{
    return accumulator->kind == ACCUMULATE_MIN || accumulator->kind == ACCUMULATE_MAX;
}

static bool keeps_by_place(const struct accumulator *accumulator)
{
    return accumulator->kind >= ACCUMULATE_FIRST;
}

/* Its state then begins with a struct best_text. */
static bool keeps_text(const struct accumulator *accumulator)
{
    return (keeps_best(accumulator) || keeps_by_place(accumulator)) && accumulator->storage == STORE_BYTES;
}

static size_t state_size(const struct accumulator *accumulator)
{
    if (accumulator->kind == ACCUMULATE_SUM)
        return accumulator->storage == STORE_INT128   ? sizeof(struct wide_sum)
               : accumulator->storage == STORE_DOUBLE ? sizeof(struct binned_sum)
                                                      : sizeof(int128);
    if (accumulator->kind == ACCUMULATE_MOMENTS)
        return sizeof(struct moments);
    if (keeps_by_place(accumulator))
        return sizeof(struct placed_value);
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

/* ---- Accumulating rows */

static void count_rows(struct state_list states, const uint8_t *nulls)
{
    if (nulls) {
        for (uint32_t i = 0; i < states.count; i++)
            STATE(uint64_t, states, i) += !nulls[states.rows[i]];
    } else {
        for (uint32_t i = 0; i < states.count; i++)
            STATE(uint64_t, states, i)++;
    }
}

/* A NULL's slot holds zero, so it may be added too. */
static void sum(struct state_list states, struct column column)
{
    if (column.storage == STORE_INT64) {
        for (uint32_t i = 0; i < states.count; i++)
            STATE(loose_int128, states, i) += column.integers[states.rows[i]];
    } else if (column.storage == STORE_DOUBLE) {
        binned_sums_add(states.records, states.offset, &column, states.rows, states.count);
    } else {
        for (uint32_t i = 0; i < states.count; i++) {
            int128 value = column.wides[states.rows[i]];
            loose_int128 *halves = &STATE(loose_int128, states, i);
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

static inline void keep_best_narrow(struct state_list states, struct column column, uint64_t direction, bool is_real)
{
    for (uint32_t i = 0; i < states.count; i++) {
        uint32_t row = states.rows[i];
        uint64_t bits = load_word((const char *)column.values + row * sizeof bits);
        if (is_real) /* every NaN is above all numbers, as in a Sort */
            bits = isnan(column.reals[row]) ? ~SIGN_BIT : straighten(bits);
        uint64_t rank = (bits ^ SIGN_BIT ^ direction) & -(uint64_t)!column_is_null(&column, row);
        STATE(uint64_t, states, i) = MAX(STATE(uint64_t, states, i), rank);
    }
}

static void keep_best_wide(struct state_list states, struct column column, uint64_t direction)
{
    for (uint32_t i = 0; i < states.count; i++) {
        uint128 rank = (uint128)column.wides[states.rows[i]] ^ wide_flip(direction);
        if (!column_is_null(&column, states.rows[i]) && rank > STATE(loose_uint128, states, i))
            STATE(loose_uint128, states, i) = rank;
    }
}

static inline bool keep_text(struct best_text *best, struct span text, struct byte_heap *heap)
{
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

static inline bool offer_text(struct best_text *best, struct span text, bool wants_min, struct byte_heap *heap)
{
    if (best->bytes) {
        int order = spans_compare(text, (struct span){best->bytes, best->length});
        if (wants_min ? order >= 0 : order <= 0)
            return true;
    }
    return keep_text(best, text, heap);
}

static bool keep_best(const struct accumulator *accumulator, struct state_list states, struct column column,
                      struct byte_heap *heap)
{
    if (column.storage == STORE_INT64)
        keep_best_narrow(states, column, direction_of(accumulator), false);
    else if (column.storage == STORE_DOUBLE)
        keep_best_narrow(states, column, direction_of(accumulator), true);
    else if (column.storage == STORE_INT128)
        keep_best_wide(states, column, direction_of(accumulator));
    for (uint32_t i = 0; column.storage == STORE_BYTES && i < states.count; i++) {
        if (!column_is_null(&column, states.rows[i]) &&
            !offer_text(&STATE(struct best_text, states, i), column_span(&column, states.rows[i]),
                        accumulator->kind == ACCUMULATE_MIN, heap))
            return false;
    }
    return true;
}

static bool keep_by_place(const struct accumulator *accumulator, struct state_list states, struct column column,
                          uint64_t first_row, struct byte_heap *heap)
{
    uint64_t flip = accumulator->kind == ACCUMULATE_FIRST ? UINT64_MAX : 0;
    size_t width = storage_width(column.storage);
    for (uint32_t i = 0; i < states.count; i++) {
        uint32_t row = states.rows[i];
        bool is_known = !column_is_null(&column, row);
        uint64_t rank = ((first_row + row + 1) ^ flip) << 1 | is_known;
        struct placed_value *kept = &STATE(struct placed_value, states, i);
        if (rank < kept->rank || (!is_known && accumulator->kind == ACCUMULATE_LAST_KNOWN))
            continue;
        kept->rank = rank;
        if (column.storage != STORE_BYTES)
            memcpy(kept->number, (const char *)column.values + row * width, width);
        else if (!keep_text(&kept->text, column_span(&column, row), heap))
            return false;
    }
    return true;
}

static void count_bytes(struct state_list states, struct column column)
{
    for (uint32_t i = 0; i < states.count; i++)
        STATE(uint64_t, states, i) += column_span(&column, states.rows[i]).length;
}

bool accumulators_apply(const struct accumulator_list *list, const struct batch *batch, uint64_t first_row,
                        const uint32_t *rows, char *const *records, uint32_t count, struct byte_heap *heap)
{
    WEIR_EACH (accumulator, list->accumulators, list->count) {
        struct state_list states = {rows, records, accumulator->offset, count};
        if (accumulator->kind == ACCUMULATE_ROWS)
            count_rows(states, NULL);
        else if (accumulator->kind == ACCUMULATE_VALUES)
            count_rows(states, batch->columns[accumulator->column].nulls);
        else if (accumulator->kind == ACCUMULATE_SUM)
            sum(states, batch->columns[accumulator->column]);
        else if (accumulator->kind == ACCUMULATE_MOMENTS)
            moments_add(records, accumulator->offset, &batch->columns[accumulator->column], rows, count);
        else if (accumulator->kind == ACCUMULATE_BYTES)
            count_bytes(states, batch->columns[accumulator->column]);
        else if (keeps_best(accumulator)
                     ? !keep_best(accumulator, states, batch->columns[accumulator->column], heap)
                     : keeps_by_place(accumulator) &&
                           !keep_by_place(accumulator, states, batch->columns[accumulator->column], first_row, heap))
            return false;
    }
    return true;
}

void accumulator_best_numbers(const struct accumulator *accumulator, char *const *records, struct column *column)
{
    struct state_list states = {.records = records, .offset = accumulator->offset, .count = column->rows};
    uint64_t direction = direction_of(accumulator);
    if (accumulator->storage == STORE_INT128) {
        for (uint32_t i = 0; i < states.count; i++)
            column->wides[i] = (int128)(STATE(loose_uint128, states, i) ^ wide_flip(direction));
        return;
    }
    bool is_real = accumulator->storage == STORE_DOUBLE;
    char *values = column->values;
    for (uint32_t i = 0; i < states.count; i++) {
        uint64_t bits = STATE(uint64_t, states, i) ^ SIGN_BIT ^ direction;
        bits = is_real ? straighten(bits) : bits;
        memcpy(values + i * sizeof bits, &bits, sizeof bits);
    }
}

/* ---- Combining records */

#define OTHER(type, from, states, i) (*(const type *)((from)[(states).rows[i]] + (states).offset))

static void combine_sums(enum storage storage, struct state_list states, char *const *from)
{
    if (storage == STORE_DOUBLE) {
        for (uint32_t i = 0; i < states.count; i++)
            binned_sum_combine(&STATE(struct binned_sum, states, i), &OTHER(struct binned_sum, from, states, i));
        return;
    }
    for (int halves = storage == STORE_INT128 ? 2 : 1; halves--; states.offset += sizeof(int128)) {
        for (uint32_t i = 0; i < states.count; i++)
            STATE(loose_int128, states, i) += OTHER(loose_int128, from, states, i);
    }
}

static bool combine_best(const struct accumulator *accumulator, struct state_list states, char *const *from,
                         struct byte_heap *heap)
{
    if (accumulator->storage == STORE_BYTES) {
        for (uint32_t i = 0; i < states.count; i++) {
            struct best_text other = OTHER(struct best_text, from, states, i);
            if (other.bytes &&
                !offer_text(&STATE(struct best_text, states, i), (struct span){other.bytes, other.length},
                            accumulator->kind == ACCUMULATE_MIN, heap))
                return false;
        }
    } else if (accumulator->storage == STORE_INT128) {
        for (uint32_t i = 0; i < states.count; i++)
            STATE(loose_uint128, states, i) =
                MAX(STATE(loose_uint128, states, i), OTHER(loose_uint128, from, states, i));
    } else {
        for (uint32_t i = 0; i < states.count; i++)
            STATE(uint64_t, states, i) = MAX(STATE(uint64_t, states, i), OTHER(uint64_t, from, states, i));
    }
    return true;
}

static bool combine_kept(enum storage storage, struct state_list states, char *const *from, struct byte_heap *heap)
{
    for (uint32_t i = 0; i < states.count; i++) {
        struct placed_value *kept = &STATE(struct placed_value, states, i),
                            other = OTHER(struct placed_value, from, states, i);
        if (other.rank <= kept->rank)
            continue;
        kept->rank = other.rank;
        if (storage != STORE_BYTES)
            *kept = other;
        else if (!keep_text(&kept->text, (struct span){other.text.bytes, other.text.length}, heap))
            return false;
    }
    return true;
}

bool accumulators_combine(const struct accumulator_list *list, char *const *from, const uint32_t *rows,
                          char *const *records, uint32_t count, struct byte_heap *heap)
{
    WEIR_EACH (accumulator, list->accumulators, list->count) {
        struct state_list states = {rows, records, accumulator->offset, count};
        if (accumulator->kind == ACCUMULATE_SUM) {
            combine_sums(accumulator->storage, states, from);
        } else if (accumulator->kind == ACCUMULATE_MOMENTS) {
            for (uint32_t i = 0; i < count; i++)
                moments_combine(&STATE(struct moments, states, i), &OTHER(struct moments, from, states, i));
        } else if (keeps_by_place(accumulator)) {
            if (!combine_kept(accumulator->storage, states, from, heap))
                return false;
        } else if (!keeps_best(accumulator)) {
            for (uint32_t i = 0; i < count; i++)
                STATE(uint64_t, states, i) += OTHER(uint64_t, from, states, i);
        } else if (!combine_best(accumulator, states, from, heap)) {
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
