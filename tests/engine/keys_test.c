/* The comparison rule, across types. */
#include "support/testing.h"

#include "data/columns/keys.h"
#include "data/hash/hash_keys.h"
#include "data/values/parse.h"

#include <string.h>

static struct batch *key_of(struct fixture *fixture, struct key_part *part, const char *text)
{
    struct weir_schema schema = {.fields = &(struct weir_field){"k", part->type}, .count = 1};
    struct batch *batch = batch_create_for(fixture->memory, &schema, 1);
    struct value value = {.is_null = true};
    struct weir_error error;
    assert_true(!text || value_parse(part->type, (struct span){text, strlen(text)},
                                     &(struct text_style){.decimal_mark = '.'}, &value, &error));
    assert_true(column_set(&batch->columns[0], 0, &value));
    struct batch *keys = keys_extract(fixture->memory, &(struct key_spec){part, 1}, batch);
    batch_free(batch);
    return keys;
}

static uint64_t hash_of(struct fixture *fixture, const struct batch *key)
{
    struct key_list list = {0};
    assert_true(key_list_create(&list, fixture->memory, key));
    uint64_t hash = list.hashes[0];
    key_list_free(&list);
    return hash;
}

static void keys_compare_by_value_and_equal_ones_hash_alike(void **state)
{
    static const struct {
        const char *left_type, *left, *right_type, *right;
        int order;
        struct weir_key rules;
    } pairs[] = {
        {"int", NULL, "int", "-9223372036854775808", -1, {0}},
        {"text", NULL, "text", "", -1, {0}},
        {"int", "2", "decimal(5,2)", "2.00", 0, {0}},
        {"decimal(5,1)", "-0.5", "decimal(30,4)", "-0.4999", -1, {0}},
        {"int", "3", "float", "3", 0, {0}},
        {"int", "9007199254740993", "float", "9007199254740992", 1, {0}},
        {"int", "9223372036854775807", "float", "9223372036854775808", -1, {0}},
        {"decimal(3,1)", "0.1", "float", "0.1", 0, {0}},
        {"float", "-0.0", "float", "0", 0, {0}},
        {"float", "-2", "float", "-1", -1, {0}},
        {"date", "2026-01-31", "timestamp", "2026-01-31 00:00:00", 0, {0}},
        {"text", "Z", "text", "a", -1, {0}},
        {"text", "Z", "text", "a", 1, {.nocase = true}},
        {"text", "ÉCOLE  ", "text", "école", 0, {.nocase = true, .nopad = true}},
        {"text", "a ", "text", "a", 1, {0}},
        {"int", NULL, "int", "1", 1, {.descending = true}},
    };
    for (size_t i = 0; i < WEIR_COUNT(pairs); i++) {
        struct key_part left = {.key = pairs[i].rules}, right = left;
        struct weir_error error;
        assert_true(weir_type_parse(pairs[i].left_type, &left.type, &error) &&
                    weir_type_parse(pairs[i].right_type, &right.type, &error));
        assert_true(key_parts_pair(&left, &right));
        struct batch *first = key_of(*state, &left, pairs[i].left), *second = key_of(*state, &right, pairs[i].right);
        assert_int_equal(keys_compare(&(struct key_spec){&left, 1}, first, 0, second, 0), pairs[i].order);
        assert_true(pairs[i].order || hash_of(*state, first) == hash_of(*state, second));
        batch_free(first);
        batch_free(second);
    }
}

static void types_that_cannot_be_compared_exactly_are_refused(void **state)
{
    (void)state;
    static const char *const types[][2] = {{"text", "int"},
                                           {"bool", "int"},
                                           {"decimal(20,2)", "float"},
                                           {"decimal(38,0)", "decimal(38,9)"},
                                           {"time", "date"}};
    for (size_t i = 0; i < WEIR_COUNT(types); i++) {
        struct key_part left, right;
        struct weir_error error;
        assert_true(weir_type_parse(types[i][0], &left.type, &error) &&
                    weir_type_parse(types[i][1], &right.type, &error));
        assert_false(key_parts_pair(&left, &right));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(keys_compare_by_value_and_equal_ones_hash_alike),
        cmocka_unit_test(types_that_cannot_be_compared_exactly_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
