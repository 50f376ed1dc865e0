#include "support/testing.h"

#include "data/values/decimal.h"
#include "data/values/format.h"
#include "data/values/parse.h"

#include <string.h>

typedef bool decimal_operation(struct decimal, struct decimal, struct weir_type, int128 *);

static struct decimal decimal_of(const char *text)
{
    const char *point = strchr(text, '.');
    unsigned scale = point ? (unsigned)strlen(point + 1) : 0;
    struct value value;
    struct weir_error error;
    assert_true(value_parse(DECIMAL_TYPE(38, scale), (struct span){text, strlen(text)}, &(struct text_style){0}, &value,
                            &error));
    return (struct decimal){value.integer, scale};
}

static void long_numbers_are_exact(void **state)
{
    (void)state;
    static const struct {
        decimal_operation *operation;
        const char *left, *right;
        unsigned scale;
        const char *result; /* NULL for an overflow */
    } cases[] = {
        {decimal_add, "99999999999999999999999999999999999999", "1", 0, NULL},
        {decimal_add, "99999999999999999999999999999999999999", "-0.99999999999999999999999999999999999999", 0,
         "99999999999999999999999999999999999998"},
        {decimal_add, "-3.1415926535897932384626433832795028841", "0.99999999999999999999999999999999999999", 37,
         "-2.1415926535897932384626433832795028841"},
        {decimal_multiply, "0.99999999999999999999999999999999999999", "0.99999999999999999999999999999999999999", 38,
         "0.99999999999999999999999999999999999998"},
        {decimal_multiply, "3.1415926535897932384626433832795028841", "-3.1415926535897932384626433832795028841", 36,
         "-9.869604401089358618834490999876151135"},
        {decimal_multiply, "27182818284590452353602874713526624977", "3.1415926535897932384626433832795028841", 0,
         "85397342226735670654635508695465744946"},
        {decimal_multiply, "99999999999999999999999999999999999999", "1.1", 0, NULL},
        {decimal_divide, "27182818284590452353602874713526624977", "3.1415926535897932384626433832795028841", 1,
         "8652559794322650872177747896460896174.4"},
        {decimal_divide, "1", "27182818284590452353602874713526624977", 38, "0.00000000000000000000000000000000000004"},
        {decimal_divide, "-3.1415926535897932384626433832795028841", "7", 38,
         "-0.44879895051282760549466334046850041201"},
        {decimal_divide, "0.99999999999999999999999999999999999999", "99999999999999999999999999999999999999", 38,
         "0.00000000000000000000000000000000000001"},
        {decimal_divide, "99999999999999999999999999999999999999", "0.99999999999999999999999999999999999999", 0, NULL},
    };
    for (size_t index = 0; index < WEIR_COUNT(cases); index++) {
        struct weir_type type = DECIMAL_TYPE(38, cases[index].scale);
        struct value value = {0};
        bool fits =
            cases[index].operation(decimal_of(cases[index].left), decimal_of(cases[index].right), type, &value.integer);
        assert_int_equal(fits, cases[index].result != NULL);
        if (fits)
            assert_string_equal(value_label(type, &value).text, cases[index].result);
    }
}

static struct decimal random_decimal(uint64_t *seed, unsigned max_digits, unsigned max_scale)
{
    int128 digits = 0;
    for (uint64_t count = 1 + random_below(seed, max_digits); count; count--)
        digits = digits * 10 + (random_below(seed, 3) ? (int)random_below(seed, 10) : 9);
    return (struct decimal){random_below(seed, 2) ? digits : -digits, (unsigned)random_below(seed, max_scale + 1)};
}

/* The general path must agree with plain 128-bit arithmetic wherever that suffices. */
static void short_numbers_agree_with_integers(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int round = 0; round < 20000; round++) {
        struct decimal left = random_decimal(&seed, 12, 6), right = random_decimal(&seed, 12, 6);
        struct weir_type type = DECIMAL_TYPE(38, random_below(&seed, 9));
        int128 unit = power_of_ten(type.scale), both = power_of_ten(left.scale + right.scale), result;
        int128 first = left.digits * power_of_ten(right.scale), second = right.digits * power_of_ten(left.scale);
        assert_true(decimal_add(left, right, type, &result));
        assert_true(result == divide_rounding((first + second) * unit, both));
        assert_true(decimal_multiply(left, right, type, &result));
        assert_true(result == divide_rounding(left.digits * right.digits * unit, both));
        assert_int_equal(decimal_compare(left, right), (first > second) - (first < second));
        if (second)
            assert_true(decimal_divide(left, right, type, &result) && result == divide_rounding(first * unit, second));
    }
}

static void floats_come_back_as_they_went(void **state)
{
    (void)state;
    uint64_t seed = 2;
    for (int round = 0; round < 20000; round++) {
        struct decimal number = random_decimal(&seed, 15, 30);
        struct weir_type type = DECIMAL_TYPE(38, random_below(&seed, number.scale + 1));
        int128 direct, through_float;
        assert_true(decimal_rescale(number, type, &direct));
        assert_true(decimal_from_float(decimal_to_float(number), type, &through_float));
        assert_true(direct == through_float);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(long_numbers_are_exact),
        cmocka_unit_test(short_numbers_agree_with_integers),
        cmocka_unit_test(floats_come_back_as_they_went),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
