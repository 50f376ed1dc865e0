/* What the manual shows is so: its links lead somewhere, its YAML fits the catalog, its commands parse, and those
 * that need only the samples run. */
#include "support/testing.h"

#include "base/file.h"
#include "cli/commands.h"
#include "weir/edit.h"

#include <glob.h>
#include <string.h>

struct page {
    struct fixture *fixture;
    const char *path;
    size_t commands_run;
};

static void check_links(const struct page *page, const char *line)
{
    for (const char *link = line; (link = strstr(link, "](")); link++) {
        int length = (int)strcspn(link + 2, "#)");
        const char *target =
            weir_arena_format(&page->fixture->arena, "%.*s%.*s", (int)(weir_path_base_name(page->path) - page->path),
                              page->path, length, link + 2);
        if (!strstr(target, "://") && !weir_file_exists(target))
            fail_msg("%s links to %s, which is not there", page->path, target);
    }
}

/* An example shows a whole project, some of its sections, or only components or tasks. */
static void place_example(struct weir_project *project)
{
    const struct weir_node *root = weir_project_root(project);
    struct weir_error error;
    const char *type = root->count ? weir_node_text(root->items, "type") : NULL;
    bool is_wired = type && (weir_node_get(root->items, "input") || weir_node_get(root->items, "inputs"));
    bool is_task = type && weir_task_type_find(type) && !(weir_component_type_find(type) && is_wired);
    if (!is_task && !weir_component_type_find(type))
        return;
    struct weir_arena arena = {.memory = weir_host_memory(weir_project_host(project))};
    const struct weir_node *components = weir_value_copy(&arena, root);
    assert_true(weir_project_set_text(project, "weir: 1\n", &error) &&
                weir_edit_set(project, WEIR_PATH(is_task ? "jobs" : "flows", "main", is_task ? "tasks" : "components"),
                              components, &error));
    weir_arena_clear(&arena);
}

static void check_yaml(const struct page *page, const char *yaml)
{
    struct weir_error error;
    struct weir_project *project = weir_project_from_text(page->fixture->host, "example.yaml", yaml, &error);
    if (!project)
        fail_msg("%s: %s in:\n%s", page->path, error.message, yaml);
    place_example(project);
    struct weir_plan *plan = weir_plan_check(project, NULL);
    WEIR_EACH (problem, plan->problems, plan->problem_count)
        if (problem->flow &&
            (strstr(problem->message, "unknown ") == problem->message || strstr(problem->message, " must be ")))
            fail_msg("%s: %s in:\n%s", page->path, problem->message, yaml);
    weir_plan_free(plan);
    weir_project_free(project);
}

static void check_options(const struct page *page, const struct command *command, const char *line)
{
    size_t end = strcspn(line, "|#");
    for (const char *option = line; (option = strstr(option, " --")) && option < line + end && option[3] != ' ';
         option++) {
        struct weir_label name = weir_label_format("%.*s", (int)strcspn(option + 3, " ="), option + 3);
        bool known = strcmp(name.text, "help") == 0;
        for (size_t i = 0; i < command_option_count(command); i++)
            known |= strcmp(command->options[i]->name, name.text) == 0;
        if (!known)
            fail_msg("%s: there is no --%s in: %s", page->path, name.text, line);
    }
}

static bool needs_only_the_samples(const struct command *command, const char *line)
{
    if (strcmp(command->name, "design") == 0 || strstr(line, "postgres") || strstr(line, "--on spark") ||
        line[strlen(line) - 1] == '\\')
        return false;
#ifdef WEIR_SANITIZED
    if (strstr(line, "merge-blowup") || strstr(line, "watch-gauges"))
        return false;
#endif
    return strstr(line, " samples/");
}

static void check_command(struct page *page, const char *line)
{
    const char *output;
    line += strncmp(line, "$ ", 2) == 0 ? 2 : 0;
    if (!weir_starts_with(line, "weir "))
        return;
    const char *name = line + strlen("weir ");
    const struct command *command = command_find(weir_label_format("%.*s", (int)strcspn(name, " "), name).text);
    if (!command)
        return;
    check_options(page, command, line);
    if (!needs_only_the_samples(command, line))
        return;
    page->commands_run++;
    if (run_shell(page->fixture, &output, "%s", line) != 0)
        fail_msg("%s: %s: %s", page->path, line, output);
}

/* A block that opens with "# NAME.yaml" is also saved, for the commands below it. */
static void end_block(const struct page *page, const char *language, const char *block)
{
    if (strcmp(language, "yaml") != 0)
        return;
    check_yaml(page, block);
    if (weir_starts_with(block, "# samples/"))
        write_file(weir_label_format("%.*s", (int)strcspn(block + 2, "\n"), block + 2).text, block);
}

static void check_page(struct page *page)
{
    struct weir_text block = {.memory = page->fixture->memory};
    const char *language = NULL;
    for (char *rest = weir_arena_text(&page->fixture->arena, read_file(page->fixture, page->path)); rest;) {
        const char *line = strsep(&rest, "\n");
        if (strncmp(line, "```", 3) == 0) {
            if (language)
                end_block(page, language, weir_text_finish(&block, &page->fixture->arena));
            language = language ? NULL : line + 3;
        } else if (language) {
            weir_text_format(&block, "%s\n", line);
            check_command(page, line);
        } else {
            check_links(page, line);
        }
    }
    assert_null(language);
}

static void the_manual_is_true(void **state)
{
    struct page page = {.fixture = *state};
    glob_t pages;
    assert_int_equal(run_shell(page.fixture, NULL, "cp -R '" WEIR_SOURCE_DIR "/samples' . && rm -f samples/out-*"), 0);
    assert_int_equal(glob(WEIR_SOURCE_DIR "/{README,docs/*}.md", GLOB_BRACE, NULL, &pages), 0);
    for (size_t i = 0; i < pages.gl_pathc; i++) {
        page.path = pages.gl_pathv[i];
        check_page(&page);
    }
    globfree(&pages);
    assert_true(page.commands_run > 0);
}

static void every_command_has_examples_that_parse(void **state)
{
    struct page page = {.fixture = *state, .path = "--help"};
    for (const struct command *const *command = all_commands; *command; command++) {
        assert_contains((*command)->examples, "weir");
        for (char *rest = weir_arena_text(&page.fixture->arena, (*command)->examples); rest;)
            check_options(&page, *command, strsep(&rest, "\n"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(the_manual_is_true),
        FIXTURE_TEST(every_command_has_examples_that_parse),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
