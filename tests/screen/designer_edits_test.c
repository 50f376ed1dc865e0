/* The designer's reasoning, which needs no terminal. */
#include "designer/model/joins.h"
#include "designer/model/paths.h"
#include "designer/model/workspace.h"
#include "support/testing.h"
#include "widgets/fuzzy.h"

#include <sys/stat.h>

static const char *proposed_keys(struct fixture *fixture, const char *left, const char *left_header, const char *right,
                                 const char *right_header)
{
    write_file("left.csv", left_header);
    write_file("right.csv", right_header);
    const char *text = weir_arena_format(&fixture->arena,
                                         "weir: 1\nflows:\n  main:\n    components:\n"
                                         "      %s: {type: csv_source, path: left.csv}\n"
                                         "      %s: {type: csv_source, path: right.csv}\n"
                                         "      joined: {type: merge_join, left: %s, right: %s}\n",
                                         left, right, left, right);
    struct workspace *workspace = workspace_create(fixture->host, NULL, "flow.yaml", text, &(struct weir_error){0});
    assert_non_null(workspace);
    struct key_proposals pairs = propose_join_keys(&workspace->plan->flows[0].components[2], &fixture->arena);
    const char *best = pairs.count ? weir_arena_format(&fixture->arena, "%s = %s", pairs.items[0].left->name,
                                                       pairs.items[0].right->name)
                                   : "";
    workspace_free(workspace);
    return best;
}

static void the_likeliest_keys_come_first(void **state)
{
    static const char *const cases[][5] = {
        {"lines", "LineId,Price,TrackId\n", "tracks", "TrackId,Name,Price\n", "TrackId = TrackId"},
        {"orders", "id,customer_id\n", "customers", "id,name\n", "customer_id = id"},
        {"users", "Id,Name\n", "posts", "Id,OwnerUserId\n", "Id = OwnerUserId"},
        {"regions", "id,name,country_code\n", "countries", "id,code,name\n", "country_code = code"},
        {"sales", "Amount,Shop ID\n", "places", "shop_id,Town\n", "Shop ID = shop_id"},
        {"weather", "origin,temp\n", "airports", "faa,name\n", ""},
    };
    for (size_t i = 0; i < WEIR_COUNT(cases); i++)
        assert_string_equal(proposed_keys(*state, cases[i][0], cases[i][1], cases[i][2], cases[i][3]), cases[i][4]);
}

static void entries_are_written_as_they_were_meant(void **state)
{
    static const struct {
        enum weir_property_kind kind;
        const char *written, *rewritten;
    } cases[] = {
        {WEIR_PROPERTY_COLUMNS, "a", "[a]"},
        {WEIR_PROPERTY_KEYS, "[Order Date DESC, b asc, c nopad nocase]", "[Order Date desc, b, c nocase nopad]"},
        {WEIR_PROPERTY_PICKS, "{new: old}", "[{new: old}]"},
        {WEIR_PROPERTY_PICKS, "[a, {b: c, d: e}]", "[a, {b: c}, {d: e}]"},
        {WEIR_PROPERTY_KEY_PAIRS, "{a: b c nocase}", "{a: b c nocase}"},
        {WEIR_PROPERTY_KEY_POSITIONS, "{a: -2 nocase, b: 0, c: 1}", "{c: 1, a: -2 nocase}"},
        {WEIR_PROPERTY_EXPRESSIONS, "{a: b desc}", "{a: b desc}"},
    };
    struct fixture *fixture = *state;
    for (size_t i = 0; i < WEIR_COUNT(cases); i++) {
        const char *text = weir_arena_format(&fixture->arena, "value: %s\n", cases[i].written);
        struct weir_project *project = weir_project_from_text(fixture->host, "p.yaml", text, &(struct weir_error){0});
        struct entries entries =
            entries_read(&fixture->arena, cases[i].kind, weir_node_get(weir_project_root(project), "value"));
        struct weir_text described = {.memory = fixture->memory};
        weir_value_describe(&described, entries_value(&entries));
        assert_string_equal(weir_text_finish(&described, &fixture->arena), cases[i].rewritten);
        weir_project_free(project);
    }
}

static void whole_words_outrank_scattered_letters(void **state)
{
    (void)state;
    static const char *const best_first[] = {"Sort", "Sorted", "IsSorted", "Resort", "Source of rows that"};
    for (size_t i = 1; i < WEIR_COUNT(best_first); i++)
        assert_true(fuzzy_match("sort", best_first[i - 1]).score > fuzzy_match("sort", best_first[i]).score);
    assert_true(fuzzy_match("sort", "Source of rows that").score > 0);
    assert_int_equal(fuzzy_match("sort", "Merge").score, 0);
    assert_int_equal(fuzzy_match("d csv", "CSV Destination").bytes, 0x17);
}

static void paths_are_made_relative(void **state)
{
    struct weir_arena *arena = &((struct fixture *)*state)->arena;
    assert_int_equal(mkdir("in", S_IRWXU) | mkdir("inner", S_IRWXU), 0);
    assert_string_equal(path_relative_to(arena, ".", "in/a.csv"), "in/a.csv");
    assert_string_equal(path_relative_to(arena, "in", "in/a.csv"), "a.csv");
    assert_string_equal(path_relative_to(arena, "inner", "in/a.csv"), "../in/a.csv");
    assert_string_equal(path_relative_to(arena, "in", "later/${day}.csv"), "../later/${day}.csv");
    assert_string_equal(path_relative_to(arena, "in", "/a.csv"), "/a.csv");
}

static void a_failed_save_loses_nothing(void **state)
{
    struct fixture *fixture = *state;
    struct weir_error error = {0};
    struct workspace *workspace = workspace_create(fixture->host, NULL, "flow.yaml", NULL, &error);
    assert_true(weir_edit_set_parameter(workspace->project, "day", "monday", &error));
    assert_true(workspace_commit(workspace, "Set day", "main", ""));
    assert_false(workspace_save_as(workspace, "missing/flow.yaml", false, &error));
    assert_contains(error.message, "missing");
    assert_true(workspace_is_edited(workspace));
    assert_string_equal(workspace_path(workspace), "flow.yaml");
    assert_true(workspace_go_to_revision(workspace, 0));
    assert_false(workspace_is_edited(workspace));
    workspace_free(workspace);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(the_likeliest_keys_come_first),
        FIXTURE_TEST(entries_are_written_as_they_were_meant),
        cmocka_unit_test(whole_words_outrank_scattered_letters),
        FIXTURE_TEST(paths_are_made_relative),
        FIXTURE_TEST(a_failed_save_loses_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
