/* The action table, and the page that is made from it. */
#include "designer/shell/action.h"
#include "support/testing.h"

#include <stdlib.h>
#include <string.h>

#define PAGE WEIR_SOURCE_DIR "/docs/designer.md"
#define TABLE_START "<!-- Made from the action table: run actions_test with WEIR_UPDATE=1. -->\n"

static void every_action_is_complete(void **state)
{
    (void)state;
    for (size_t i = 0; action_at(i); i++) {
        const struct action *action = action_at(i);
        assert_ptr_equal(action_named(action->name), action);
        assert_non_null(action->label);
        assert_true(!action->run != !action->run_with);
        /* The palette opens only from the panes. */
        assert_true(action->keys || (action->scopes & SCOPE_PANES));
    }
}

/* A later binding takes the key from an earlier one, so a clash shows as a default key that does something else. */
static void no_two_default_keys_clash(void **state)
{
    struct fixture *fixture = *state;
    struct preferences preferences = {.arena.memory = fixture->memory};
    setenv("XDG_CONFIG_HOME", fixture->folder, true);
    assert_true(preferences_load(&preferences, fixture->host, &(struct weir_error){0}));
    for (size_t i = 0; action_at(i); i++) {
        const struct action *action = action_at(i);
        assert_string_equal(action_keys(&preferences, action, SCOPE_ANY, SIZE_MAX).text,
                            action->keys ? action->keys : "");
    }
    weir_arena_clear(&preferences.arena);
}

static void add_keys(struct weir_text *page, const char *keys)
{
    for (const char *key = keys; key && *key; key += strspn(key, " ")) {
        size_t length = strcspn(key, " ");
        weir_text_format(page, " `%.*s`", (int)length, key);
        key += length;
    }
}

static void the_page_lists_the_table(void **state)
{
    struct fixture *fixture = *state;
    const char *written = read_file(fixture, PAGE), *table = strstr(written, TABLE_START);
    assert_non_null(table);
    struct weir_text page = {.memory = fixture->memory};
    weir_text_append(&page, written, (size_t)(table - written) + strlen(TABLE_START));
    const struct action_group *group;
    for (size_t i = 0; (group = action_groups[i]); i++) {
        if (i == 0 || strcmp(group->title, action_groups[i - 1]->title) != 0)
            weir_text_format(&page, "\n### %s\n\n| keys | does | action |\n| --- | --- | --- |\n", group->title);
        WEIR_EACH (action, group->actions, group->count) {
            weir_text_add(&page, "|");
            add_keys(&page, action->keys);
            weir_text_format(&page, " | %s | `%s` |\n", action->label, action->name);
        }
    }
    const char *wanted = weir_text_finish(&page, &fixture->arena);
    if (getenv("WEIR_UPDATE"))
        write_file(PAGE, wanted);
    else if (strcmp(written, wanted) != 0)
        fail_msg("docs/designer.md is out of date; run this test with WEIR_UPDATE=1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_action_is_complete),
        FIXTURE_TEST(no_two_default_keys_clash),
        FIXTURE_TEST(the_page_lists_the_table),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
