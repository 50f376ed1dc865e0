#include "support/testing.h"

#include "data/values/floats.h"
#include "data/values/format_written.h"
#include "data/values/parse.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const struct text_style plain = {0}, semicolons = {.comma_is_likely = true}, point = {.decimal_mark = '.'},
                               comma = {.decimal_mark = ','}, day_first = {.dates = DAY_FIRST, .first_year = 1950},
                               month_first = {.dates = MONTH_FIRST}, doubtful = {.dates = DATE_ORDER_AMBIGUOUS};

struct example {
    const char *type, *text, *outcome;
    const struct text_style *style;
};

static const struct example accepted[] = {
    {"int", " +7\t", "7", &plain},
    {"int", "\u00a0\u221204", "-4", &plain},
    {"int", "-9223372036854775808", "-9223372036854775808", &plain},
    {"int", "12.0", "12", &plain},
    {"int", "1e+05", "100000", &plain},
    {"int", "1,234,567", "1234567", &plain},
    {"int", "12,34,567", "1234567", &plain},
    {"int", "1 234", "1234", &plain},
    {"int", "1,234", "1234", &point},
    {"int", "1.234", "1234", &comma},
    {"int", "(5)", "-5", &plain},
    {"int", "5-", "-5", &plain},
    {"int", "  ", "NULL", &plain},
    {"decimal(9,3)", "1.234", "1.234", &plain},
    {"decimal(9,3)", "1,234", "1.234", &comma},
    {"decimal(9,3)", "0,234", "0.234", &semicolons},
    {"decimal(9,3)", "1234.567", "1234.567", &semicolons},
    {"decimal(9,2)", "1.234,5", "1234.50", &plain},
    {"decimal(9,2)", "1,234.5", "1234.50", &semicolons},
    {"decimal(9,2)", "1'234.5", "1234.50", &plain},
    {"decimal(9,3)", "1\u202f234,567", "1234.567", &plain},
    {"decimal(2,2)", "-.5000", "-0.50", &plain},
    {"decimal(9,6)", "1E-05", "0.000010", &plain},
    {"decimal(38,0)", "99999999999999999999999999999999999999", "99999999999999999999999999999999999999", &plain},
    {"decimal(38,38)", "-1e-38", "-0.00000000000000000000000000000000000001", &plain},
    {"decimal(30,4)", "10000000000000000000.5", "10000000000000000000.5000", &plain},
    {"float", "0.1", "0.1", &plain},
    {"float", "1e2", "100", &plain},
    {"float", "-0.0", "-0", &plain},
    {"float", "1e21", "1e+21", &plain},
    {"float", "0.00000015", "1.5e-7", &plain},
    {"float", "1,234e-3", "0.001234", &plain},
    {"float", "4.9e-324", "5e-324", &plain},
    {"float", "9007199254740993", "9007199254740992", &plain},
    {"float", "9007199254740993.00000000000000000001", "9007199254740994", &plain},
    {"float", "-inf", "-Infinity", &plain},
    {"decimal(9,2)", "100,-", "100.00", &plain},
    {"decimal(9,2)", "100.--", "100.00", &point},
    {"decimal(9,2)", "-1.200,\u2013", "-1200.00", &comma},
    {"decimal(9,2)", "(100,-)", "-100.00", &plain},
    {"decimal(9,2)", "100,50-", "-100.50", &plain},
    {"int", "\u20ac 100,=", "100", &plain},
    {"int", "2.500,- \u20ac", "2500", &plain},
    {"int", "$5", "5", &plain},
    {"int", "5\u202f\u20ac", "5", &plain},
    {"int", "EUR -5", "-5", &plain},
    {"int", "5 EUR-", "-5", &plain},
    {"int", "R$ 1.234", "1234", &comma},
    {"decimal(9,2)", "-\u00a31,200.00", "-1200.00", &plain},
    {"decimal(9,2)", "($5.00)", "-5.00", &plain},
    {"decimal(9,2)", "$ (5.00)", "-5.00", &plain},
    {"float", "CHF 1'200.\u2013", "1200", &plain},
    {"float", "1 200,50 kr.", "1200.5", &plain},
    {"bool", "Yes", "true", &plain},
    {"bool", "F", "false", &plain},
    {"date", "2026/1/31", "2026-01-31", &plain},
    {"date", "20260131", "2026-01-31", &plain},
    {"date", "01.02.2026", "2026-02-01", &plain},
    {"date", "31/01/2026", "2026-01-31", &plain},
    {"date", "1/31/2026", "2026-01-31", &plain},
    {"date", "03/04/2021", "2021-03-04", &month_first},
    {"date", "03/04/49", "2049-04-03", &day_first},
    {"date", "3-Apr-50", "1950-04-03", &day_first},
    {"date", "31 Jan 2026", "2026-01-31", &plain},
    {"date", "31JAN2026", "2026-01-31", &plain},
    {"date", "Saturday, January 31st, 2026", "2026-01-31", &plain},
    {"date", "2026-01-31T00:00:00Z", "2026-01-31", &plain},
    {"time", "8:05", "08:05:00", &plain},
    {"time", "12:30 am", "00:30:00", &plain},
    {"time", "1:02:03.250000000PM", "13:02:03.25", &plain},
    {"timestamp", "2026-01-31", "2026-01-31 00:00:00", &plain},
    {"timestamp", "2026-01-31T01:00:00+02:00", "2026-01-30 23:00:00", &plain},
    {"timestamp", "20260131080000", "2026-01-31 08:00:00", &plain},
    {"timestamp", "20260131T080000Z", "2026-01-31 08:00:00", &plain},
    {"timestamp", "Sat, 31 Jan 2026 08:00:00 -0130", "2026-01-31 09:30:00", &plain},
    {"timestamp", "0001-01-01 00:00:00.0000001", "0001-01-01 00:00:00.0000001", &plain},
};

static const struct example refused[] = {
    {"decimal(12,3)", "1.234.567", "decimal_mark", &point},
    {"float", "1,234,567", "decimal_mark", &comma},
    {"decimal(9,0)", "1.000", "decimal_mark", &plain},
    {"decimal(9,2)", "2.500 \u20ac", "decimal_mark", &plain},
    {"decimal(9,2)", "100,50,-", "not a number", &plain},
    {"int", "$5 \u20ac", "not an int", &plain},
    {"int", "-$-5", "not an int", &plain},
    {"int", "5 KGS", "not an int", &plain},
    {"int", "$", "not an int", &plain},
    {"int", "$ -", "not an int", &plain},
    {"time", "08:00-09:00", "offset", &plain},
    {"time", "08:00:00:5", "not a time", &plain},
    {"date", "01.02.2026", "date_order", &doubtful},
    {"int", "9223372036854775808", "overflow", &plain},
    {"int", "1e999999999999", "overflow", &plain},
    {"int", "1.5", "whole number", &plain},
    {"int", "1,234", "decimal_mark", &plain},
    {"int", "1.000", "decimal_mark", &plain},
    {"int", "1.23457E+11", "spreadsheet", &plain},
    {"int", "1 2", "not an int", &plain},
    {"int", "(-5)", "not an int", &plain},
    {"int", "-", "not an int", &plain},
    {"int", "0x10", "not an int", &plain},
    {"decimal(9,3)", "1.234", "decimal_mark", &semicolons},
    {"decimal(9,2)", "1.5", "decimal_mark", &comma},
    {"decimal(9,2)", "1,23,4", "not a number", &plain},
    {"decimal(9,2)", ".", "not a number", &plain},
    {"decimal(4,2)", "100", "overflow", &plain},
    {"decimal(4,2)", "1.005", "more digits", &plain},
    {"float", "1e309", "too large", &plain},
    {"float", "1e-400", "too small", &plain},
    {"float", "1e", "not a number", &plain},
    {"bool", "2", "not a bool", &plain},
    {"date", "03/04/2021", "date_order", &plain},
    {"date", "31/01/2026", "date_order", &month_first},
    {"date", "31/01/26", "first_year", &plain},
    {"date", "2100-02-29", "calendar", &plain},
    {"date", "2026-01/31", "not a date", &plain},
    {"date", "2026-01-31 08:00", "timestamp", &plain},
    {"time", "24:00:00", "time of day", &plain},
    {"time", "13:00 pm", "time of day", &plain},
    {"time", "08:00:00.00000001", "digits", &plain},
    {"timestamp", "2026-01-31 08:00:00 EST", "not a timestamp", &plain},
    {"timestamp", "0001-01-01 00:00+01", "years", &plain},
};

static struct weir_type type_named(const char *name)
{
    struct weir_type type;
    assert_true(weir_type_parse(name, &type, &(struct weir_error){0}));
    return type;
}

static void spellings_with_one_reading_are_read(void **state)
{
    (void)state;
    for (const struct example *example = accepted; example < accepted + WEIR_COUNT(accepted); example++) {
        struct weir_type type = type_named(example->type);
        struct weir_error error = {0};
        struct value value;
        if (!value_parse(type, span_of(example->text), example->style, &value, &error))
            fail_msg("%s", error.message);
        assert_string_equal(value_label(type, &value).text, example->outcome);
    }
}

static void other_spellings_are_refused_with_the_cause(void **state)
{
    (void)state;
    for (const struct example *example = refused; example < refused + WEIR_COUNT(refused); example++) {
        struct weir_error error = {0};
        struct value value;
        if (value_parse(type_named(example->type), span_of(example->text), example->style, &value, &error))
            fail_msg("%s was read", example->text);
        assert_contains(error.message, example->outcome);
        assert_string_equal(error.property, strchr(example->outcome, '_') ? example->outcome : "");
    }
}

static void floats_agree_with_libc(void **state)
{
    (void)state;
    uint64_t seed = 2;
    for (size_t round = 0; round < 100000; round++) {
        double fraction = round % 8 ? 1 + ldexp((double)random_below(&seed, UINT64_C(1) << 52), -52) : 1;
        int exponent = round % 5 ? (int)random_below(&seed, 220) - 60 : (int)random_below(&seed, 2097) - 1074;
        double real = ldexp(fraction, exponent);
        char text[FORMAT_ROOM];
        *format_float(text, real) = '\0';
        assert_true(strtod(text, NULL) == real);

        int count = snprintf(NULL, 0, "%llu", (unsigned long long)float_to_digits(real).digits);
        snprintf(text, sizeof text, "%.*e", count - 2, real);
        assert_true(count == 1 || strtod(text, NULL) != real);

        struct value value;
        snprintf(text, sizeof text, "%.*e", (int)random_below(&seed, 22), real);
        assert_true(value_parse(TYPE_OF(WEIR_FLOAT), span_of(text), &plain, &value, &(struct weir_error){0}));
        assert_true(value.real == strtod(text, NULL));
    }
}

/* A decimal of up to 15 digits is the shortest form of its float. */
static void floats_of_every_length_are_written_as_they_were_typed(void **state)
{
    (void)state;
    enum { COUNT = 70 };
    uint64_t seed = 3;
    for (size_t round = 0; round < 500; round++) {
        char typed[COUNT][FORMAT_ROOM], written[COUNT][FORMAT_ROOM], *ends[COUNT];
        double reals[COUNT];
        for (size_t i = 0; i < COUNT; i++) {
            uint64_t digits = 10 * random_below(&seed, small_powers_of_ten[random_below(&seed, 15)]) + 1 + i % 9;
            int count = snprintf(NULL, 0, "%llu", (unsigned long long)digits);
            int scale = count + 5 - (int)random_below(&seed, 27);
            int128 whole = scale < 0 ? digits * power_of_ten((unsigned)-scale) : digits;
            *format_wide_decimal(typed[i], i % 2 ? whole : -whole, (unsigned)MAX(scale, 0)) = '\0';
            reals[i] = strtod(typed[i], NULL);
            ends[i] = written[i];
        }
        format_floats(ends, reals, COUNT);
        for (size_t i = 0; i < COUNT; i++) {
            *ends[i] = '\0';
            assert_string_equal(written[i], typed[i]);
        }
    }
}

static void bytes_are_hexadecimal(void **state)
{
    (void)state;
    char bytes[8];
    struct value value = {.span.bytes = bytes};
    struct weir_error error = {0};
    assert_true(hex_parse(span_of("\\x00fF10"), bytes, &value.span.length, &error));
    assert_string_equal(value_label(TYPE_OF(WEIR_BYTES), &value).text, "0x00ff10");
    assert_false(hex_parse(span_of("abc"), bytes, &value.span.length, &error));
    assert_false(hex_parse(span_of("zz"), bytes, &value.span.length, &error));
}

static void both_utf8_checks_agree(void **state)
{
    (void)state;
    static const uint8_t edges[] = {'a',  0x7f, 0x80, 0x8f, 0x90, 0x9f, 0xa0, 0xbf, 0xc0, 0xc1, 0xc2,
                                    0xdf, 0xe0, 0xe1, 0xed, 0xef, 0xf0, 0xf1, 0xf4, 0xf5, 0xff};
    size_t count = WEIR_COUNT(edges), valid = 0;
    for (size_t choice = 0; choice < count * count * count * count; choice++) {
        char text[70];
        memset(text, 'a', sizeof text);
        size_t at = 28 + choice % 37;
        for (size_t index = 0, rest = choice; index < 4; index++, rest /= count)
            text[at + index] = (char)edges[rest % count];
        size_t length = choice % 2 ? sizeof text : at + 4;
        assert_int_equal(utf8_is_valid(text, length), utf8_is_valid_portable(text, length));
        valid += utf8_is_valid(text, length);
    }
    assert_in_range(valid, 100, 10000);
}

static void every_kind_has_a_whole_descriptor(void **state)
{
    (void)state;
    for (int kind = 0; kind < WEIR_KIND_COUNT; kind++) {
        struct weir_type type = {.kind = (enum weir_kind)kind, .precision = kind == WEIR_DECIMAL ? 9 : 0}, named;
        const struct type_def *def = type_def_of(type);
        struct weir_error error;
        assert_non_null(def);
        assert_true(weir_type_parse(weir_type_label(type).text, &named, &error) && weir_types_equal(named, type));
        assert_true(def->summary && def->usual_width && (def->cast || kind == WEIR_DECIMAL));
        assert_int_equal(def->is_native, kind < NATIVE_KIND_COUNT);
        assert_int_equal(def->storage == STORE_BYTES, kind == WEIR_TEXT || kind == WEIR_BYTES);
        if (def->storage == STORE_BYTES)
            continue;
        const int64_t ends[] = {def->min, def->max};
        WEIR_EACH (end, ends, WEIR_COUNT(ends)) {
            char room[FORMAT_ROOM];
            struct value value = {.integer = *end}, back;
            struct span written = {room, (size_t)(value_format(room, type, &value) - room)};
            assert_in_range(written.length, 1, MAX_WRITTEN_LENGTH);
            assert_true(value_parse(type, written, &plain, &back, &error) && back.integer == value.integer);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spellings_with_one_reading_are_read),
        cmocka_unit_test(other_spellings_are_refused_with_the_cause),
        cmocka_unit_test(floats_agree_with_libc),
        cmocka_unit_test(floats_of_every_length_are_written_as_they_were_typed),
        cmocka_unit_test(bytes_are_hexadecimal),
        cmocka_unit_test(both_utf8_checks_agree),
        cmocka_unit_test(every_kind_has_a_whole_descriptor),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
