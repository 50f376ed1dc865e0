/* Random expressions over random rows. Evaluating a whole batch, where branches narrow to some rows and light parts run
 * on all, must give each row what it gets alone: the same value, or the same error. */
#include "support/random_expression.h"

#include "data/expr/expression.h"
#include "data/values/format.h"

#include <string.h>

enum { ROWS = 48, ROUNDS = 1500, DEPTH = 4 };

static struct weir_field fields[] = {{"i", {.kind = WEIR_INT}},
                                     {"j", {.kind = WEIR_INT}},
                                     {"d", {.kind = WEIR_DECIMAL, .precision = 9, .scale = 2}},
                                     {"f", {.kind = WEIR_FLOAT}},
                                     {"t", {.kind = WEIR_TEXT}},
                                     {"b", {.kind = WEIR_BOOL}},
                                     {"s", {.kind = WEIR_TIMESTAMP}}};
static const struct weir_schema schema = {.fields = fields, .count = WEIR_COUNT(fields)};

static struct batch *random_batch(struct weir_memory *memory, uint64_t *seed)
{
    static const char *const texts[] = {"", "1", "12", " 3.5 ", "été 1 à Zürich, and a longer tail", "a b"};
    struct batch *batch = batch_create_for(memory, &schema, ROWS);
    for (size_t column = 0; column < schema.count; column++) {
        enum weir_kind kind = fields[column].type.kind;
        bool has_nulls = random_below(seed, 2);
        for (uint32_t row = 0; row < ROWS; row++) {
            const char *text = texts[random_below(seed, WEIR_COUNT(texts))];
            struct value value = {.is_null = has_nulls && !random_below(seed, 4)};
            if (kind == WEIR_TEXT)
                value.span = (struct span){text, strlen(text)};
            else if (kind == WEIR_BOOL)
                value.integer = random_below(seed, 2);
            else if (kind == WEIR_FLOAT)
                value.real = (double)random_below(seed, 9) / 4 - 1;
            else if (kind == WEIR_TIMESTAMP)
                value.integer = (int64_t)random_below(seed, 1000) * (TICKS_PER_DAY / 7);
            else
                value.integer = (int64_t)random_below(seed, kind == WEIR_INT ? 6 : 20000) - 1;
            assert_true(column_set(&batch->columns[column], row, &value));
        }
    }
    return batch;
}

static bool keep_error(void *context, uint32_t row, const struct expr *where, const struct weir_error *cause)
{
    (void)where;
    struct weir_error *errors = context;
    assert_string_equal(errors[row].message, "");
    errors[row] = *cause;
    return true;
}

/* Gives how many rows failed. */
static size_t compare_with_single_rows(struct weir_memory *memory, const char *text, const struct expr *expr,
                                       const struct batch *batch)
{
    struct weir_error errors[ROWS + 1] = {0};
    struct evaluator evaluator = {.memory = memory};
    struct evaluation evaluation = {.evaluator = &evaluator,
                                    .memory = memory,
                                    .batch = batch,
                                    .report = keep_error,
                                    .context = errors,
                                    .error_cell = CELL_ERROR,
                                    .value_limit = EXPR_MAX_VALUE_BYTES,
                                    .room = EXPR_MAX_ROOM,
                                    .error = &errors[ROWS]};
    struct column whole;
    assert_true(expr_evaluate(&evaluation, expr, NULL, ROWS, &whole));
    size_t failures = 0;
    for (uint32_t row = 0; row < ROWS; row++) {
        struct batch *slice = batch_slice(memory, batch, row, 1);
        struct single_row alone;
        assert_true(expr_evaluate_single(memory, expr, slice, EXPR_MAX_VALUE_BYTES, &alone));
        struct value together = column_get(&whole, row), apart = column_get(&alone.result, 0);
        if (strcmp(value_label(expr->type, &together).text, value_label(expr->type, &apart).text) != 0 ||
            strcmp(errors[row].message, alone.cause.message) != 0)
            fail_msg("row %u differs for %s", row, text);
        assert_int_equal(together.is_null && whole.nulls[row] == CELL_ERROR, alone.failed_at != NULL);
        if (together.is_null)
            assert_true(whole.storage == STORE_BYTES ? together.span.length == 0 : together.integer == 0);
        failures += alone.failed_at != NULL;
        column_release(&alone.result);
        batch_free(slice);
    }
    column_release(&whole);
    evaluator_free(&evaluator);
    return failures;
}

static void a_batch_gives_what_each_row_gives_alone(void **state)
{
    struct fixture *fixture = *state;
    const struct expr_scope scope = {.names = {.schema = &schema}};
    size_t rows = 0, failures = 0;
    for (uint64_t round = 1; round <= ROUNDS; round++) {
        uint64_t seed = round;
        struct weir_text text = {.memory = fixture->memory};
        struct weir_arena arena = {.memory = fixture->memory};
        struct weir_expression_error error;
        random_expression(&text, &seed, DEPTH);
        const struct expr *expr = expr_compile(&arena, &scope, text.bytes, &error);
        if (expr) {
            struct batch *batch = random_batch(fixture->memory, &seed);
            failures += compare_with_single_rows(fixture->memory, text.bytes, expr, batch);
            rows += ROWS;
            batch_free(batch);
        }
        weir_arena_clear(&arena);
        weir_text_free(&text);
    }
    assert_true(rows > (size_t)ROUNDS * ROWS / 2);
    assert_in_range(failures, rows / 20, rows / 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {FIXTURE_TEST(a_batch_gives_what_each_row_gives_alone)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
