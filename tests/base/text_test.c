#include "support/testing.h"

#include <string.h>

static void sizes_are_read_as_people_write_them(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        uint64_t bytes;
    } sizes[] = {
        {"256MB", 256 << 20}, {"256 mb", 256 << 20}, {"1g", 1 << 30}, {"1.5GiB", 3U << 29}, {"12", 12}, {"7 B", 7}};
    uint64_t bytes;
    for (size_t i = 0; i < WEIR_COUNT(sizes); i++) {
        assert_true(weir_size_parse(sizes[i].text, &bytes));
        assert_int_equal(bytes, sizes[i].bytes);
    }
    for (const char *const *text = (const char *const[]){"", "MB", "-1", "1 MBs", "1e3", "99999999999T", NULL}; *text;
         text++)
        assert_false(weir_size_parse(*text, &bytes));
}

static void labels_are_short(void **state)
{
    (void)state;
    assert_string_equal(weir_size_label(999).text, "999 B");
    assert_string_equal(weir_size_label(1536).text, "1.5 KB");
    assert_string_equal(weir_size_label((1 << 20) - 1).text, "1.0 MB");
    assert_string_equal(weir_size_label(182 << 20).text, "182 MB");
    assert_string_equal(weir_count_label(6312004).text, "6,312,004");
    assert_string_equal(weir_short_count_label(6312004).text, "6.3 M");
    assert_string_equal(weir_short_count_label(412).text, "412");
}

static void control_characters_are_spelt_out(void **state)
{
    (void)state;
    const char *text = "é\x1b[2J\n\xff\xc2\x9b";
    assert_string_equal(weir_excerpt(text, strlen(text)).text, "\"é\\x1b[2J\\n\\xff\\u009b\"");
    char endless[500];
    memset(endless, '\1', sizeof endless);
    assert_contains(weir_excerpt(endless, sizeof endless).text, "\\x01...\"");
}

static void names_match_without_case_or_outer_spaces(void **state)
{
    (void)state;
    assert_true(weir_names_match(" Größe ", "gRÖßE"));
    assert_false(weir_names_match("a b", "ab"));
    assert_false(weir_names_match("id", "id2"));
}

static const char *nearest(const char *wanted)
{
    struct weir_spelling spelling = {.wanted = wanted};
    for (const char *const *key = (const char *const[]){"input", "inputs", "is_sorted", "path", NULL}; *key; key++)
        weir_spelling_offer(&spelling, *key);
    return spelling.best;
}

static void only_a_near_spelling_is_suggested(void **state)
{
    (void)state;
    assert_string_equal(nearest("inptu"), "input");
    assert_string_equal(nearest("IsSorted"), "is_sorted");
    assert_string_equal(nearest("sorted"), "is_sorted");
    assert_null(nearest("colour"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes_are_read_as_people_write_them),
        cmocka_unit_test(labels_are_short),
        cmocka_unit_test(control_characters_are_spelt_out),
        cmocka_unit_test(names_match_without_case_or_outer_spaces),
        cmocka_unit_test(only_a_near_spelling_is_suggested),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
