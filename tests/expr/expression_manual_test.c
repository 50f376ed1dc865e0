/* The last part of docs/expressions.md is made from the tables of functions, casts and variables, with each example
 * evaluated. Run this with WEIR_UPDATE=1 to rewrite it. */
#include "support/testing.h"

#include "data/expr/compiler.h"

#include <stdlib.h>
#include <string.h>

static const char page_path[] = WEIR_SOURCE_DIR "/docs/expressions.md";
static const char marker[] = "<!-- The rest is generated: WEIR_UPDATE=1 build/tests/expression_manual_test -->\n";

static void add_example(struct weir_text *page, const char *example)
{
    struct weir_expression_result result;
    struct weir_expression_error error;
    if (!weir_expression_evaluate(page->memory, &(struct weir_expression_scope){0}, example, NULL, &result, &error))
        fail_msg("%s: %s", example, error.cause.message);
    weir_text_format(page, "`%s` is `%s`", example, weir_text_string(&result.text));
    weir_text_free(&result.text);
}

/* Markdown would take a dollar sign for the start of a formula. */
static void add_prose(struct weir_text *page, const char *prose)
{
    for (; *prose; prose++)
        weir_text_format(page, "%s%c", *prose == '$' ? "\\" : "", *prose);
}

static void add_words(struct weir_text *page)
{
    weir_text_add(page, "\n## Functions\n");
    const char *group = "";
    struct weir_expression_word word;
    for (size_t index = 0; weir_expression_word_at(index, &word); index++) {
        if (strcmp(group, word.group) != 0 && word.kind == WEIR_WORD_FUNCTION)
            weir_text_format(page, "\n### %s\n\n| function | gives | example |\n| --- | --- | --- |\n", word.group);
        else if (strcmp(group, word.group) != 0)
            weir_text_format(page, "\n## %s\n\n| written | gives |\n| --- | --- |\n", word.group);
        group = word.group;
        weir_text_format(page, "| `%s` | ", word.signature);
        add_prose(page, word.help);
        if (word.kind == WEIR_WORD_FUNCTION) {
            weir_text_add(page, " | ");
            if (function_at(index)->example)
                add_example(page, function_at(index)->example);
        }
        weir_text_add(page, " |\n");
    }
}

static void the_page_is_current(void **state)
{
    struct fixture *fixture = *state;
    const char *written = read_file(fixture, page_path), *generated = strstr(written, marker);
    assert_non_null(generated);
    struct weir_text page = {.memory = fixture->memory};
    weir_text_append(&page, written, (size_t)(generated - written) + strlen(marker));
    add_words(&page);
    if (getenv("WEIR_UPDATE"))
        write_file(page_path, page.bytes);
    else if (strcmp(page.bytes, written) != 0)
        fail_msg("docs/expressions.md is out of date; run this test with WEIR_UPDATE=1");
    weir_text_free(&page);
}

int main(void)
{
    const struct CMUnitTest tests[] = {FIXTURE_TEST(the_page_is_current)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
