#include "support/testing.h"

#include "weir/edit.h"

#include <string.h>

static const char *parsed(struct fixture *fixture, const char *text)
{
    struct weir_error error;
    struct weir_document *document = weir_document_parse(fixture->memory, "p.yaml", text, strlen(text), &error);
    if (!document)
        return weir_arena_text(&fixture->arena, weir_error_text(&error));
    struct weir_text tree = {.memory = fixture->memory};
    weir_value_describe(&tree, weir_document_root(document));
    const char *result = weir_arena_text(&fixture->arena, weir_text_string(&tree));
    weir_text_free(&tree);
    weir_document_free(document);
    return result;
}

static void aliases_and_merges_are_resolved(void **state)
{
    static const char *const cases[][2] = {
        {"", "{}"},
        {"# only a comment\n---\n", "{}"},
        {"\xEF\xBB\xBF"
         "a: é\r\nb: |\r\n  x\r\n  y\r\n",
         "{a: é, b: \"x\\ny\\n\"}"},
        {"a:\nb: ~\nc: 'null'\nd: !!str null\n", "{a: null, b: ~, c: \"null\", d: \"null\"}"},
        {"a: &x [1]\nb: *x\n", "{a: [1], b: [1]}"},
        {"a: &a {p: 1, q: 2}\nb: &b {q: 3, r: 4}\nc: {<<: [*a, *b], p: 5}\n",
         "{a: {p: 1, q: 2}, b: {q: 3, r: 4}, c: {q: 2, r: 4, p: 5}}"},
        {"a:\t1\nb: |\n  x\n  \ty\n", "{a: 1, b: \"x\\n\\ty\\n\"}"},
    };
    for (size_t i = 0; i < WEIR_COUNT(cases); i++)
        assert_string_equal(parsed(*state, cases[i][0]), cases[i][1]);
}

static void slips_are_explained(void **state)
{
    static const char *const cases[][2] = {
        {"a:\n\tb: 1\n", ":2: this line is indented with a tab"},
        {"a:\n  b: 1\n\tc: 2\n", ":3: this line is indented with a tab"},
        {"a: 1\nb: 2\na: 3\n", ":3: the key \"a\" is repeated (first on line 1)"},
        {"a: 1\nb: x > 1 ? y : z\n", ":2: a value that holds \": \" must be quoted"},
        {"a: {T: decimal(9,2)}\n", ":1: inside { } or [ ], the comma after \"decimal(9\" ends the value"},
        {"a: {path: x-${day}.csv}\n", ":1: inside { } or [ ], a value that holds ${...} must be quoted"},
        {"a: 1\nb: \"x\" + y\n", ":2: text follows a closing quote or bracket"},
        {"a: [Order Id] + 5\n", ":1: text follows a closing quote or bracket"},
        {"a: !ISNULL(x) && y\n", ":1: a value that starts with !, * or & must be quoted"},
        {"a: ! ISNULL(x)\n", ":1: a value that starts with ! must be quoted"},
        {"a: @[day]\n", ":1: a value that starts with @"},
        {"a:\u00a01\nb: 2\n", "line 1 holds a no-break space (U+00A0)"},
        {"a: *.csv\n", ":1: a value that starts with !, * or &"},
        {"a: \"C:\\data\"\n", ":1: a backslash inside double quotes"},
        {"a: \"C:\\Users\"\n", ":1: a backslash inside double quotes"},
        {"a: \"x\\0\"\n", ":1: \\0 inside double quotes"},
        {"a: 1\nb: 'open\nc: 2\n", ":2: the quote opened on this line is never closed"},
        {"a: {b: 1\nc: 2\n", ":1: a comma or the closing } is missing"},
        {"a:\n    b: 1\n  c: 2\n", ":3: this line is not indented like"},
        {"a: 1\nb\nc: 2\n", ":2: this line needs a colon"},
        {"a: 1\n<<<<<<< HEAD\nb: 2\n", ":2: this is the marker of an unfinished merge"},
        {"a: 1\nb: caf\xE9\n", ":2: this line is not UTF-8"},
        {"\xFF\xFE", "UTF-16"},
        {"a: *b\n", ":1: *b names no anchor"},
        {"a: &a [*a]\n", ":1: *a stands inside its own anchor"},
        {"a: {<<: 1}\n", ":1: << takes an alias of a map"},
        {"[a]: 1\n", ":1: a key that starts with [ or { must be quoted"},
        {"a: 1\n---\nb: 2\n", ":3: a second YAML document"},
    };
    for (size_t i = 0; i < WEIR_COUNT(cases); i++)
        assert_contains(parsed(*state, cases[i][0]), cases[i][1]);
}

static void limits_are_enforced(void **state)
{
    struct fixture *fixture = *state;
    struct weir_text text = {.memory = fixture->memory};
    for (int i = 0; i < 100000; i++)
        weir_text_add(&text, "[");
    assert_contains(parsed(fixture, text.bytes), "limit of 64 levels");

    weir_text_truncate(&text, 0);
    weir_text_add(&text, "a0: &a0 x\n");
    for (int i = 0; i < 40; i++)
        weir_text_format(&text, "a%d: &a%d [*a%d, *a%d]\n", i + 1, i + 1, i, i);
    assert_contains(parsed(fixture, text.bytes), "limit of 500,000 values");

    weir_text_truncate(&text, 0);
    weir_text_add(&text, "a0: &a0 x\n");
    for (int i = 0; i < 70; i++)
        weir_text_format(&text, "a%d: &a%d [*a%d]\n", i + 1, i + 1, i);
    assert_contains(parsed(fixture, text.bytes), "limit of 64 levels");

    weir_text_format(&text, "%*s", 16 << 20, "");
    assert_contains(parsed(fixture, text.bytes), "larger than the limit of 16");
    weir_text_free(&text);
}

static void an_unedited_project_is_saved_as_it_was(void **state)
{
    struct fixture *fixture = *state;
    const char *text = "\xEF\xBB\xBF# note\r\nweir:   1\r\n\r\nflows: { }";
    struct weir_error error;
    write_file("p.yaml", text);
    struct weir_project *project = weir_project_load(fixture->host, "p.yaml", &error);
    assert_non_null(project);
    assert_int_equal(weir_node_get(weir_project_root(project), "flows")->line, 4);
    assert_false(weir_project_set_text(project, "a: [", &error));
    write_file("p.yaml", "");
    assert_true(weir_project_save(project, NULL, &error));
    assert_string_equal(read_file(fixture, "p.yaml"), text);
    weir_project_free(project);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(aliases_and_merges_are_resolved),
        FIXTURE_TEST(slips_are_explained),
        FIXTURE_TEST(limits_are_enforced),
        FIXTURE_TEST(an_unedited_project_is_saved_as_it_was),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
