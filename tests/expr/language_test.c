/* The language, through its public interface. Most of the cases are in examples.txt. */
#include "support/testing.h"

#include "data/expr/expression.h"

#include <stdio.h>
#include <string.h>

static struct weir_field fields[] = {
    {"n", {.kind = WEIR_INT}},
    {"zero", {.kind = WEIR_INT}},
    {"price", {.kind = WEIR_DECIMAL, .precision = 9, .scale = 2}},
    {"ratio", {.kind = WEIR_FLOAT}},
    {"name", {.kind = WEIR_TEXT}},
    {"code", {.kind = WEIR_TEXT}},
    {"day", {.kind = WEIR_DATE}},
    {"at", {.kind = WEIR_TIMESTAMP}},
    {"yes", {.kind = WEIR_BOOL}},
    {"raw", {.kind = WEIR_BYTES}},
    {"Order Date", {.kind = WEIR_DATE}},
    {"big", {.kind = WEIR_DECIMAL, .precision = 38, .scale = 0}},
    {"no_int", {.kind = WEIR_INT}},
    {"no_text", {.kind = WEIR_TEXT}},
    {"no_bool", {.kind = WEIR_BOOL}},
};
static const char *const cells[WEIR_COUNT(fields)] = {
    "7",       "0",    "19.99",      "0.5",
    " Zoë Ø ", "007",  "2024-02-29", "2024-02-29 13:45:07.25",
    "true",    "00ff", "2026-01-31", "99999999999999999999999999999999999999"};
static const struct weir_expression_scope scope = {
    .schema = &(struct weir_schema){.fields = fields, .count = WEIR_COUNT(fields)},
    .parameters = &(struct weir_parameter){.name = "since", .value = "2026-01-01"},
    .parameter_count = 1,
    .project_path = "etl/orders.yaml",
    .flow = "load",
    .component = "derive"};

/* The value as examples.txt writes it. */
static const char *outcome_of(struct fixture *fixture, const char *expression)
{
    bool wants_type = strncmp(expression, "type ", 5) == 0;
    struct weir_expression_result result;
    struct weir_expression_error error;
    const char *outcome;
    if (!weir_expression_evaluate(fixture->memory, &scope, expression + (wants_type ? 5 : 0), cells, &result, &error))
        outcome = weir_arena_format(&fixture->arena, "! %s", weir_error_text(&error.cause));
    else if (wants_type)
        outcome = weir_arena_text(&fixture->arena, weir_type_label(result.type).text);
    else
        outcome = weir_arena_text(&fixture->arena, result.is_null ? "\\N" : weir_text_string(&result.text));
    weir_text_free(&result.text);
    return outcome;
}

static void examples_give_their_values(void **state)
{
    struct fixture *fixture = *state;
    char *lines = weir_arena_text(&fixture->arena, read_file(fixture, WEIR_SOURCE_DIR "/tests/expr/examples.txt"));
    size_t tried = 0, wrong = 0;
    for (char *line; (line = strsep(&lines, "\n"));) {
        if (!line[0] || line[0] == '#')
            continue;
        char *arrow = strstr(line, " => ");
        assert_non_null(arrow);
        *arrow = '\0';
        const char *wanted = arrow + 4, *found = outcome_of(fixture, line);
        tried++;
        if (wanted[0] == '!' ? found[0] != '!' || !strstr(found, wanted + 2) : strcmp(found, wanted) != 0) {
            print_error("%s\n   gives %s\n     not %s\n", line, found, wanted);
            wrong++;
        }
    }
    assert_true(tried > 200);
    assert_int_equal(wrong, 0);
}

static const char *pointed_at(struct fixture *fixture, const char *expression)
{
    struct weir_expression_result result;
    struct weir_expression_error error;
    assert_false(weir_expression_evaluate(fixture->memory, &scope, expression, cells, &result, &error));
    weir_expression_point(&result.text, expression, &error);
    const char *lines = weir_arena_text(&fixture->arena, weir_text_string(&result.text));
    weir_text_free(&result.text);
    return lines;
}

static void errors_point_at_the_spot(void **state)
{
    assert_string_equal(pointed_at(*state, "\"日\" +\tLEFT(n, 2)"), "  \"日\" + LEFT(n, 2)\n              ^\n");
    assert_string_equal(pointed_at(*state, "1 + n / zero"), "  1 + n / zero\n      ^^^^^^^^\n");
    assert_string_equal(pointed_at(*state, "n +"), "  n +\n     ^\n");
    assert_string_equal(
        pointed_at(*state, "11111111 + 22222222 + 33333333 + 44444444 + 55555555 + 66666666 + 77777777 + nope"),
        "  ... + 55555555 + 66666666 + 77777777 + nope\n                                         ^^^^\n");
}

static const char *repeated(struct fixture *fixture, const char *before, const char *middle, const char *after,
                            size_t times)
{
    struct weir_text text = {.memory = fixture->memory};
    for (size_t index = 0; index < times; index++)
        weir_text_add(&text, before);
    weir_text_add(&text, middle);
    for (size_t index = 0; index < times; index++)
        weir_text_add(&text, after);
    const char *outcome = outcome_of(fixture, weir_text_string(&text));
    weir_text_free(&text);
    return outcome;
}

static void limits_are_kept(void **state)
{
    assert_string_equal(repeated(*state, "ABS(", "n", ")", EXPR_MAX_NESTING), "7");
    assert_contains(repeated(*state, "ABS(", "n", ")", EXPR_MAX_NESTING + 1), "nested more than 200");
    assert_contains(repeated(*state, "-", "n", "", 100000), "nested more than 200");
    assert_contains(repeated(*state, "yes ? ", "1", " : 2", 10000), "nested more than 200");
    assert_contains(repeated(*state, "yes IN (", "yes", ")", 10000), "nested more than 200");
    assert_string_equal(repeated(*state, "n + ", "n", "", EXPR_MAX_HEIGHT), "7007");
    assert_contains(repeated(*state, "n + ", "n", "", EXPR_MAX_HEIGHT + 1), "more than 1000 operators");
    assert_string_equal(repeated(*state, "n == 1 ? 1 : ", "2", "", 5000), "2");
    assert_contains(repeated(*state, " ", "n", "", EXPR_MAX_LENGTH), "longer than the limit of 256 KB");
}

static void names_are_spelt_so_that_they_read_back(void **state)
{
    struct fixture *fixture = *state;
    static const char *const spellings[][2] = {{"Total_2", "Total_2"}, {"Größe", "Größe"}, {"a b", "[a b]"},
                                               {"2nd", "[2nd]"},       {"null", "[null]"}, {"a[0]", "[a[0]]]"},
                                               {"dt_i4", "[dt_i4]"},   {"Year", "Year"},   {"in", "in"}};
    for (size_t index = 0; index < WEIR_COUNT(spellings); index++) {
        struct weir_text text = {.memory = fixture->memory};
        weir_expression_add_name(&text, spellings[index][0]);
        assert_string_equal(text.bytes, spellings[index][1]);
        struct weir_schema schema = {.fields = &(struct weir_field){spellings[index][0], {.kind = WEIR_TIME}},
                                     .count = 1};
        struct weir_type type;
        struct weir_expression_error error;
        assert_true(weir_expression_check(fixture->memory, &(struct weir_expression_scope){.schema = &schema},
                                          text.bytes, &type, &error));
        assert_int_equal(type.kind, WEIR_TIME);
        weir_text_free(&text);
    }
}

/* The fixture then finds any leak. */
static void running_out_of_memory_is_reported(void **state)
{
    struct fixture *fixture = *state;
    const char *expression =
        "n IN (1, 7) && REGEXMATCH(code, \"7$\") ? COALESCE(no_text, REGEXREPLACE(name, \"\\\\s\", "
        "REPLICATE(\"-\", 9)) + FORMATDATE(at, \"yyyy\") + code + code + code) : (DT_WSTR,9)(1 / 0)";
    bool struck = true;
    for (uint64_t fail_at = 1; struck; fail_at++) {
        struct weir_expression_result result;
        struct weir_expression_error error;
        fixture->host->memory_faults = (struct fault_plan){.fail_at = fail_at};
        bool done = weir_expression_evaluate(fixture->memory, &scope, expression, cells, &result, &error);
        struck = fixture->host->memory_faults.operations >= fail_at;
        fixture->host->memory_faults.fail_at = 0;
        assert_true(done || struck);
        assert_string_equal(done ? result.text.bytes : weir_error_text(&error.cause),
                            done ? "---------Zoë---------Ø---------2024007007007" : "out of memory");
        weir_text_free(&result.text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(examples_give_their_values),
        FIXTURE_TEST(errors_point_at_the_spot),
        FIXTURE_TEST(limits_are_kept),
        FIXTURE_TEST(names_are_spelt_so_that_they_read_back),
        FIXTURE_TEST(running_out_of_memory_is_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
