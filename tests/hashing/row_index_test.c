#include "data/hash/index_sweep.h"
#include "support/testing.h"

#include <stdio.h>

enum { BATCH_ROWS = 500, ABSENT_KEYS = 50 };

/* Row r has the key keys[r], and holds values[r] twice: as a number and as a length of text. */
struct trial {
    struct fixture *fixture;
    uint32_t rows, key_count;
    uint32_t *keys, *values;
    enum rows_kept kept;
};

static const struct row_shape shape = {(enum storage[]){STORE_INT64, STORE_BYTES}, 2};

/* Some keys fit in a hash_key, some are just too long, and a few are longer than one read of the disk. */
static void list_keys(struct fixture *fixture, const uint32_t *keys, uint32_t count, struct key_list *list)
{
    struct batch *batch = batch_create(fixture->memory, 1, count);
    assert_true(column_create(&batch->columns[0], fixture->memory, STORE_BYTES, count, 0));
    for (uint32_t i = 0; i < count; i++) {
        char text[6000];
        int length = snprintf(text, sizeof text, "%0*u", keys[i] % 97 == 5 ? 5000 : (int)keys[i] % 24, keys[i]);
        assert_true(column_set(&batch->columns[0], i, &(struct value){.is_null = !keys[i], .span = {text, length}}));
    }
    assert_true(key_list_create(list, fixture->memory, batch));
    batch_free(batch);
}

static void add_batch(const struct trial *trial, struct row_index *index, uint32_t first, struct index_limits limits)
{
    static const char filler[2000];
    struct weir_memory *memory = trial->fixture->memory;
    uint32_t count = MIN(trial->rows - first, (uint32_t)BATCH_ROWS);
    struct batch *rows = batch_create(memory, 2, count);
    assert_true(column_create(&rows->columns[0], memory, STORE_INT64, count, 0));
    assert_true(column_create(&rows->columns[1], memory, STORE_BYTES, count, 0));
    for (uint32_t i = 0; i < count; i++) {
        uint32_t value = trial->values[first + i];
        rows->columns[0].integers[i] = value;
        assert_true(column_set(&rows->columns[1], i, &(struct value){.span = {filler, value}}));
    }
    struct key_list list;
    struct weir_error error;
    list_keys(trial->fixture, trial->keys + first, count, &list);
    assert_true(row_index_add(index, first / BATCH_ROWS, &list, rows, limits, &error));
    key_list_free(&list);
    batch_free(rows);
}

static uint32_t read_values(const struct piece *piece, struct byte_heap *heap, uint32_t *values)
{
    uint32_t count = 0;
    for (; piece; piece = piece->next) {
        struct weir_error error;
        const char *start = piece_rows(piece, heap, &error), *row = start;
        for (uint32_t i = 0; i < piece->count; i++, row = row_end(&shape, row))
            values[count++] = (uint32_t)load_word(row + 1);
        assert_int_equal(row - start, piece->size);
    }
    return count;
}

static bool differ(const uint32_t *values, uint32_t count)
{
    for (uint32_t i = 1; i < count; i++) {
        if (values[i] != values[0])
            return true;
    }
    return false;
}

static void check_every_key(const struct trial *trial, const struct row_index *index)
{
    struct weir_arena *arena = &trial->fixture->arena;
    uint32_t count = trial->key_count + ABSENT_KEYS, *keys = WEIR_ARENA_NEW(arena, uint32_t, count);
    uint32_t *expected = WEIR_ARENA_NEW(arena, uint32_t, trial->rows),
             *got = WEIR_ARENA_NEW(arena, uint32_t, trial->rows);
    struct piece **found = WEIR_ARENA_NEW(arena, struct piece *, count);
    for (uint32_t key = 0; key < count; key++)
        keys[key] = key;
    struct key_list list;
    struct byte_heap heap = {.memory = trial->fixture->memory};
    struct weir_error error;
    list_keys(trial->fixture, keys, count, &list);
    assert_true(row_index_find(index, &list, &heap, found, &error));
    for (uint32_t key = 0; key < count; key++) {
        uint32_t expected_count = 0, got_count = read_values(found[key], &heap, got);
        for (uint32_t row = 0; row < trial->rows; row++) {
            if (trial->keys[row] == key)
                expected[expected_count++] = trial->values[row];
        }
        uint32_t compared = trial->kept == KEEP_ALL ? MAX(expected_count, got_count) : MIN(expected_count, 1);
        assert_int_equal(got_count > 0, expected_count > 0);
        assert_true(got_count >= compared && expected_count >= compared);
        assert_memory_equal(got, expected, compared * sizeof *got);
        if (trial->kept == KEEP_CONFLICT)
            assert_int_equal(differ(got, got_count), differ(expected, expected_count));
    }
    key_list_free(&list);
    byte_heap_clear(&heap);
}

static void assert_same_piece(const struct piece *swept, const struct piece *found)
{
    assert_int_equal(!swept, !found);
    if (!swept || !found)
        return;
    assert_null(found->next);
    assert_int_equal(swept->count, found->count);
    assert_int_equal(swept->size, found->size);
    assert_memory_equal(swept->rows, found->rows, found->size);
}

/* Gives how many keys the sweep knew. Each batch leaves out more of the first keys. */
static uint32_t check_sweep(const struct trial *trial, const struct row_index *index, struct index_sweep *sweep)
{
    struct weir_arena *arena = &trial->fixture->arena;
    uint32_t count = trial->key_count + ABSENT_KEYS, *keys = WEIR_ARENA_NEW(arena, uint32_t, count), known = 0;
    struct piece **found = WEIR_ARENA_NEW(arena, struct piece *, count),
                 **swept = WEIR_ARENA_NEW(arena, struct piece *, count);
    bool *is_known = WEIR_ARENA_NEW(arena, bool, count);
    struct byte_heap heap = {.memory = trial->fixture->memory};
    struct key_list lists[3];
    struct weir_error error;
    size_t batches = MIN(index_sweep_capacity(sweep), WEIR_COUNT(lists));
    for (uint32_t key = 0; key < count; key++)
        keys[key] = key;
    for (uint32_t place = 0; place < batches; place++) {
        list_keys(trial->fixture, keys + count * place / 2, count - count * place / 2, &lists[place]);
        assert_true(index_sweep_add(sweep, place, &lists[place], &error));
    }
    assert_true(index_sweep_run(sweep, &error));
    for (size_t place = 0; place < batches; place++) {
        assert_true(index_sweep_collect(sweep, place, &heap, is_known, swept, &error));
        assert_true(row_index_find(index, &lists[place], &heap, found, &error));
        for (uint32_t i = 0; i < lists[place].count; i++) {
            assert_same_piece(swept[i], is_known[i] ? found[i] : NULL);
            known += is_known[i];
        }
        key_list_free(&lists[place]);
    }
    byte_heap_clear(&heap);
    index_sweep_clear(sweep);
    return known;
}

static void add_to_total(void *total, uint64_t bytes)
{
    *(uint64_t *)total += bytes;
}

static void finds_each_keys_rows_in_order_wherever_they_are_stored(void **state)
{
    static const atomic_bool never;
    static const size_t residents[] = {0, 300 * KILOBYTE, 64 * MEGABYTE};
    struct fixture *fixture = *state;
    for (uint64_t round = 0, seed = 1; round < 36; round++) {
        struct trial trial = {.fixture = fixture,
                              .rows = 1 + (uint32_t)random_below(&seed, 6000),
                              .key_count = 1 + (uint32_t)random_below(&seed, round % 4 ? 1500 : 3),
                              .kept = (enum rows_kept)(round % 3)};
        trial.keys = WEIR_ARENA_NEW(&fixture->arena, uint32_t, trial.rows);
        trial.values = WEIR_ARENA_NEW(&fixture->arena, uint32_t, trial.rows);
        for (uint32_t row = 0; row < trial.rows; row++) {
            trial.keys[row] = (uint32_t)random_below(&seed, trial.key_count);
            trial.values[row] = random_below(&seed, 8) ? trial.keys[row] % 40 : (uint32_t)random_below(&seed, 2000);
        }
        struct index_limits limits = {residents[round / 3 % 3], round % 5 ? 0 : 64 * MEGABYTE, 1};
        uint64_t spilled = 0;
        struct spill_target target = {fixture->host, fixture->folder, add_to_total, &spilled};
        struct row_index *index = row_index_create(
            &(struct row_index_options){fixture->memory, target, &never, trial.kept, .small = round % 2});
        /* Backwards, since threads may add batches in any order. */
        for (uint32_t batch = (trial.rows + BATCH_ROWS - 1) / BATCH_ROWS; batch--;)
            add_batch(&trial, index, batch * BATCH_ROWS, limits);
        struct weir_error error;
        assert_true(row_index_build(index, limits, &error));
        if (limits.resident != residents[1])
            assert_int_equal(spilled > 0, limits.resident == 0);
        check_every_key(&trial, index);
        struct index_sweep *sweep = round % 2 ? NULL
                                              : index_sweep_create(index, fixture->memory, target,
                                                                   round % 7 < 3 ? 128 * KILOBYTE : 8 * MEGABYTE, 3);
        for (int again = 0; sweep && again < 2; again++)
            assert_true(check_sweep(&trial, index, sweep) >= ABSENT_KEYS);
        index_sweep_free(sweep);
        row_index_free(index);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {FIXTURE_TEST(finds_each_keys_rows_in_order_wherever_they_are_stored)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
