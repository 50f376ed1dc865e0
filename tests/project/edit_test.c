/* Each edit, and the exact text that it leaves. */
#include "support/testing.h"

#include "weir/edit.h"

#include <string.h>

static struct weir_error error;

#define HEAD "flows:\n  f:\n    components:\n"

static struct weir_project *open_text(void **state, const char *text)
{
    struct weir_project *project = weir_project_from_text(((struct fixture *)*state)->host, "p.yaml", text, &error);
    assert_non_null(project);
    return project;
}

static void succeeds(bool done)
{
    if (!done)
        fail_msg("%s", weir_error_text(&error));
}

static void is_refused(bool done, const char *reason)
{
    assert_false(done);
    assert_contains(error.message, reason);
}

static void close_as(struct weir_project *project, const char *text)
{
    assert_string_equal(weir_project_text(project), text);
    weir_project_free(project);
}

static void no_edit_adds_a_password(void **state)
{
    const char *text = "parameters: {p: x}\nconnections: {c: {type: postgres, url: 'postgresql://u:${env:P}@h/d'}}\n";
    struct weir_project *project = open_text(state, text);
    static const char *const typed[][2] = {{"url", "postgresql://u:s3cr3t@/db"},
                                           {"url", "host=h password = 's 3'"},
                                           {"url", " postgresql://u:s3cr3t@/db"},
                                           {"url", "jdbc:postgresql://u:s3cr3t@/db"},
                                           {"url", "u:s3cr3t@/db"},
                                           {"url", "postgresql://h/db?pass%77ord=s3"},
                                           {"url", "postgresql://u:s3?b=c@h/db"},
                                           {"host", "postgres://u:s3cr3t@h"},
                                           {"connection_string", "DSN=x;Pwd={s3}"},
                                           {"password", "s3cr3t"}};
    for (size_t i = 0; i < WEIR_COUNT(typed); i++)
        is_refused(weir_edit_set_text(project, WEIR_PATH("connections", "c", typed[i][0]), typed[i][1], &error),
                   "a password is never saved");
    is_refused(weir_edit_set_text(project, WEIR_PATH("parameters", "p"), typed[0][1], &error),
               "a password is never saved");
    is_refused(weir_edit_point_connection(project, "c", "mysql://u:s3cr3t@h", &error), "a password is never saved");
    close_as(project, text);
}

static void new_text_follows_the_style_of_the_file(void **state)
{
    struct weir_project *project = open_text(state, "a:\r\n    day:   \"1\"  # why\r\n    m: { p: 1 }\r\n");
    succeeds(weir_edit_set_text(project, WEIR_PATH("a", "day"), "2", &error));
    succeeds(weir_edit_set_text(project, WEIR_PATH("a", "m", "q"), "decimal(9,2)", &error));
    succeeds(weir_edit_set_text(project, WEIR_PATH("b", "c", "sql"), "select 1\nfrom t", &error));
    succeeds(weir_edit_set_text(project, WEIR_PATH("b", "d", "e"), "\"x\"", &error));
    close_as(project, "a:\r\n    day:   \"2\"  # why\r\n    m: { p: 1, q: \"decimal(9,2)\" }\r\n"
                      "b:\r\n    c:\r\n        sql: |-\r\n            select 1\r\n            from t\r\n"
                      "    d: { e: '\"x\"' }\r\n");
}

static void comments_go_with_their_entries(void **state)
{
    struct weir_project *project =
        open_text(state, "m:\n  # about a\n  a: 1\n\n  # a heading\n\n  # about b\n  b: 2\n\n"
                         "  # about c\n  c: 3 # three\n");
    succeeds(weir_edit_remove(project, WEIR_PATH("m", "b"), &error));
    assert_string_equal(weir_project_text(project),
                        "m:\n  # about a\n  a: 1\n\n  # a heading\n\n  # about c\n  c: 3 # three\n");
    succeeds(weir_project_set_text(project, "m:\n  # about a\n  a: 1\n\n  # about c\n  c: 3 # three\n", &error));
    succeeds(weir_edit_move(project, WEIR_PATH("m", "c"), 0, &error));
    succeeds(weir_edit_set_text(project, WEIR_PATH("m", "d"), "4", &error));
    close_as(project, "m:\n  # about c\n  c: 3 # three\n\n  # about a\n  a: 1\n\n  d: 4\n");
}

static void aliases_keep_their_values(void **state)
{
    struct weir_project *project = open_text(state, "a: &x {p: 1}\nb: *x\nc: *x\n");
    succeeds(weir_edit_set_text(project, WEIR_PATH("b", "q"), "2", &error));
    assert_string_equal(weir_project_text(project), "a: &x {p: 1}\nb: {p: 1, q: 2}\nc: *x\n");
    succeeds(weir_edit_set_text(project, WEIR_PATH("a", "p"), "3", &error));
    close_as(project, "a: &x {p: 3}\nb: {p: 1, q: 2}\nc: {p: 1}\n");
}

static void a_merged_property_is_overridden(void **state)
{
    struct weir_project *project =
        open_text(state, "x-s: &s {type: sort, keys: a, unique: true}\n" HEAD "      s:\n        <<: *s\n");
    succeeds(weir_edit_set_property_text(project, "f", "s", "keys", "b", &error));
    succeeds(weir_edit_set_property_text(project, "f", "s", "input", "t", &error));
    close_as(project, "x-s: &s {type: sort, keys: a, unique: true}\n" HEAD
                      "      s:\n        <<: *s\n        input: t\n        keys: b\n");
}

static void a_flow_is_built_from_nothing(void **state)
{
    struct weir_project *project = open_text(state, "");
    struct weir_label name;
    succeeds(weir_edit_add_flow(project, "f", &error));
    succeeds(weir_edit_add_component(project, "f", "csv_source", "Orders 2026.csv", NULL, &name, &error));
    assert_string_equal(name.text, "orders_2026_csv");
    succeeds(weir_edit_rename_component(project, "f", name.text, "in", &error));
    succeeds(weir_edit_add_component(project, "f", "sort", NULL, NULL, NULL, &error));
    succeeds(weir_edit_add_component(project, "f", "sort", NULL, NULL, NULL, &error));
    succeeds(weir_edit_set_property_text(project, "f", "sort", "keys", "a", &error));
    succeeds(weir_edit_wire(project, "f", "in.error", "sort", NULL, &error));
    succeeds(weir_edit_splice(project, "f", "sort_2", "sort", 0, &error));
    is_refused(weir_edit_wire(project, "f", "sort", "sort_2", NULL, &error), "loop");
    is_refused(weir_edit_wire(project, "f", "sort", "in", NULL, &error), "takes no input");
    is_refused(weir_edit_rename_component(project, "f", "sort", "in", &error), "taken");
    is_refused(weir_edit_rename_component(project, "f", "sort", "a.b", &error), "dot");
    succeeds(weir_edit_set_position(project, "f", "sort", (struct weir_position){3, -4}, &error));
    succeeds(weir_edit_add_connection(project, "sqlite", "crm", NULL, &error));
    succeeds(weir_edit_set_parameter(project, "day", "1", &error));
    close_as(project, "weir: 1\nparameters:\n  day: 1\nconnections:\n  crm: {type: sqlite}\n" HEAD
                      "      in:\n        type: csv_source\n        on_error: redirect\n"
                      "      sort_2:\n        type: sort\n        input: in.error\n"
                      "      sort:\n        type: sort\n        input: sort_2\n        keys: a\n"
                      "canvas:\n  f:\n    sort: [3, -4]\n");
}

#define DIAMOND                                                                                                        \
    HEAD "      a: {type: csv_source}\n      l: {type: lookup, input: a, no_match: redirect}\n"                        \
         "      d: {type: derived_column, input: l.no_match}\n      m: {type: merge, inputs: [l.match, d]}\n"

static void wires_and_positions_follow_a_rename(void **state)
{
    struct weir_project *project = open_text(state, DIAMOND "canvas: {f: {l: [1, 2]}}\n");
    struct weir_position position;
    succeeds(weir_edit_rename_component(project, "f", "l", "k", &error));
    succeeds(weir_edit_rename_flow(project, "f", "g", &error));
    succeeds(weir_edit_swap_inputs(project, "g", "m", 0, 1, &error));
    assert_contains(weir_project_text(project), "input: k.no_match}\n      m: {type: merge, inputs: [d, k.match]}");
    assert_true(weir_canvas_position(weir_project_root(project), "g", "k", &position));
    assert_int_equal(position.y, 2);
    succeeds(weir_edit_remove_flow(project, "g", &error));
    close_as(project, "flows: {}\n");
}

static void removal_heals_or_unwires(void **state)
{
    struct weir_project *project = open_text(state, DIAMOND);
    succeeds(weir_edit_remove_component(project, "f", "d", false, &error));
    assert_contains(weir_project_text(project),
                    "l: {type: lookup, input: a}\n      m: {type: merge, inputs: [l.match]}");
    succeeds(weir_project_set_text(project, DIAMOND, &error));
    succeeds(weir_edit_remove_component(project, "f", "l", true, &error));
    succeeds(weir_edit_unwire(project, "f", "m", 1, &error));
    close_as(project, HEAD "      a: {type: csv_source}\n      d: {type: derived_column}\n"
                           "      m: {type: merge, inputs: [a]}\n");
}

static void swapping_sides_flips_the_keys_and_forgets_the_right_columns(void **state)
{
    struct weir_project *project = open_text(
        state, HEAD "      j: {type: merge_join, left: a, right: b, keys: {x: y nocase, p: q}, right_columns: [z]}\n");
    succeeds(weir_edit_swap_inputs(project, "f", "j", 0, 1, &error));
    close_as(project, HEAD "      j: {type: merge_join, left: b, right: a, keys: {y: x nocase, q: p}}\n");
}

static void a_renamed_output_keeps_its_readers(void **state)
{
    struct weir_project *project = open_text(
        state, HEAD "      s: {type: conditional_split, cases: {big: x}}\n      t: {type: sort, input: s.big}\n");
    succeeds(weir_edit_rename_output(project, "f", "s", "big", "huge", &error));
    close_as(project,
             HEAD "      s: {type: conditional_split, cases: {huge: x}}\n      t: {type: sort, input: s.huge}\n");
}

static void copies_keep_the_wires_among_them(void **state)
{
    struct weir_project *project = open_text(state, DIAMOND);
    struct weir_text text = {.memory = ((struct fixture *)*state)->memory}, names = text;
    succeeds(weir_edit_duplicate(project, "f", WEIR_PATH("l", "d"), 2, &names, &error));
    assert_string_equal(names.bytes, "l_2\nd_2\n");
    succeeds(weir_copy_components(project, "f", WEIR_PATH("d", "m"), 2, &text, &error));
    succeeds(weir_edit_add_flow(project, "g", &error));
    succeeds(weir_edit_paste(project, "g", text.bytes, NULL, &error));
    is_refused(weir_edit_paste(project, "g", "hello", NULL, &error), "not a set of components");
    close_as(project, DIAMOND "      l_2: {type: lookup, input: a, no_match: redirect}\n"
                              "      d_2: {type: derived_column, input: l_2.no_match}\n"
                              "  g:\n    components:\n      d: {type: derived_column}\n"
                              "      m: {type: merge, inputs: [d]}\n");
    weir_text_free(&text);
    weir_text_free(&names);
}

#define USES(day, connection)                                                                                          \
    HEAD "      a: {type: db_source, connection: " connection ", query: \"select ':day', x::day, :days, :" day "\"}\n" \
         "      b:\n        type: derived_column\n        columns:\n          c: '@[" day "] + \"@[day]\" + @" day     \
         "'\n      c: {type: csv_source, path: \"day-${" day "}.csv\"}\n    sql_before: {" connection ": x}\n"

static void references_follow_connections_and_parameters(void **state)
{
    struct weir_project *project = open_text(
        state, "parameters: {day: 1}\nconnections: {old: {type: sqlite}, new: {type: sqlite}}\n" USES("day", "old"));
    is_refused(weir_edit_remove_parameter(project, "day", &error), "is used by a");
    is_refused(weir_edit_remove_connection(project, "old", &error), "is used by");
    is_refused(weir_edit_rename_parameter(project, "day", "a b", &error), "letters");
    succeeds(weir_edit_rename_parameter(project, "day", "date", &error));
    succeeds(weir_edit_rename_connection(project, "old", "older", &error));
    succeeds(weir_edit_rebind_connection(project, "older", "new", &error));
    close_as(project, "parameters: {date: 1}\nconnections: {new: {type: sqlite}}\n" USES("date", "new"));
}

static void a_failed_allocation_leaves_the_project_unchanged(void **state)
{
    struct fixture *fixture = *state;
    struct weir_project *project = open_text(state, DIAMOND);
    for (uint64_t count = 1;; count++) {
        fixture->host->memory_faults = (struct fault_plan){.fail_at = count};
        bool done = weir_edit_duplicate(project, "f", WEIR_PATH("l", "d"), 2, NULL, &error);
        fixture->host->memory_faults.fail_at = 0;
        if (done)
            break;
        assert_string_equal(weir_error_text(&error), "out of memory");
        assert_string_equal(weir_project_text(project), DIAMOND);
    }
    assert_contains(weir_project_text(project), "d_2: {type: derived_column, input: l_2.no_match}");
    weir_project_free(project);
}

static const char *random_lines(struct fixture *fixture, uint64_t *seed)
{
    const char *text = "";
    for (int line = 0; line < 40; line++)
        if (random_below(seed, 10))
            text = weir_arena_format(&fixture->arena, "%s\n%d", text, random_below(seed, 15) ? line : 0);
    return weir_arena_format(&fixture->arena, "%s%s", text, random_below(seed, 2) ? "\n" : "");
}

static void a_diff_is_one_that_patch_applies(void **state)
{
    struct fixture *fixture = *state;
    struct weir_text diff = {.memory = fixture->memory};
    weir_text_diff(&diff, "p", "1\n2\n3\n4\n5\n6\n", "1\n2\n3\n4\nfive\n6\n");
    assert_string_equal(diff.bytes, "--- p\n+++ p\n@@ -2,5 +2,5 @@\n 2\n 3\n 4\n-5\n+five\n 6\n");
    uint64_t seed = 1;
    for (int round = 0; round < 30; round++) {
        const char *before = round ? random_lines(fixture, &seed) : "", *after = random_lines(fixture, &seed), *output;
        weir_text_truncate(&diff, 0);
        weir_text_diff(&diff, "p", before, after);
        write_file("p", before);
        write_file("p.diff", weir_text_string(&diff));
        assert_int_equal(run_shell(fixture, &output, "patch --fuzz=0 p p.diff"), 0);
        assert_string_equal(output, "patching file p\n");
        assert_string_equal(read_file(fixture, "p"), after);
    }
    weir_text_free(&diff);
}

static void a_job_is_made_of_the_flows(void **state)
{
    struct weir_project *project = open_text(state, "flows: {a: {}, b: {}}\n");
    succeeds(weir_edit_add_component(project, WEIR_JOB_PREFIX, "log", NULL, "b", NULL, &error));
    succeeds(weir_edit_wire(project, WEIR_JOB_PREFIX, "b", "log", NULL, &error));
    succeeds(weir_edit_wire(project, WEIR_JOB_PREFIX, "b.failed", "log", NULL, &error));
    is_refused(weir_edit_wire(project, "jobs.p", "log", "a", NULL, &error), "loop");
    is_refused(weir_edit_add_component(project, "jobs.p", "sort", NULL, NULL, NULL, &error), "holds tasks");
    close_as(project, "jobs:\n  p:\n    tasks:\n"
                      "      a: {type: flow, flow: a}\n"
                      "      b: {type: flow, flow: b, after: a}\n"
                      "      log: {type: log, after: b.failed}\n"
                      "flows: {a: {}, b: {}}\n");
}

static void tasks_go_in_and_out_of_containers(void **state)
{
    struct weir_project *project = open_text(state, "jobs:\n  j:\n    tasks:\n"
                                                    "      a: {type: log}\n"
                                                    "      b: {type: log, after: a}\n"
                                                    "      c: {type: log, after: [a, b]}\n"
                                                    "      d: {type: log, after_any: [b.failed, c.failed]}\n");
    struct weir_label name;
    succeeds(weir_edit_wrap_tasks(project, "jobs.j", WEIR_PATH("c", "b"), 2, "group", &name, &error));
    is_refused(weir_edit_wire(project, "jobs.j", "a", "b", NULL, &error), "container");
    is_refused(weir_edit_rename_component(project, "jobs.j", "a", "b", &error), "taken");
    is_refused(weir_edit_move_tasks(project, "jobs.j", WEIR_PATH("group"), 1, "b", &error), "cannot hold");
    succeeds(weir_edit_duplicate(project, "jobs.j", WEIR_PATH("group"), 1, NULL, &error));
    succeeds(weir_edit_move_tasks(project, "jobs.j", WEIR_PATH("c"), 1, NULL, &error));
    close_as(project, "jobs:\n  j:\n    tasks:\n"
                      "      a: {type: log}\n"
                      "      group:\n        type: group\n        after: a\n        tasks:\n"
                      "          b: {type: log}\n"
                      "      d: {type: log, after_any: [group.failed]}\n"
                      "      group_2:\n        type: group\n        after: a\n        tasks:\n"
                      "          b_2: {type: log}\n"
                      "          c_2: {type: log, after: [b_2]}\n"
                      "      c: {type: log}\n");
}

static void names_follow_through_jobs(void **state)
{
#define NAMES(VARIABLE, CONNECTION, FLOW, JOB)                                                                         \
    "parameters: {" VARIABLE ": 1, q: 'x${" VARIABLE "}', r: {expression: '@[" VARIABLE "]'}}\n"                       \
    "connections: {" CONNECTION ": {type: sqlite}}\n"                                                                  \
    "jobs:\n  " JOB ":\n    tasks:\n      each:\n        type: for_each\n"                                             \
    "        connection: " CONNECTION "\n        query: SELECT :" VARIABLE "\n        set: {" VARIABLE ": p}\n"        \
    "        tasks:\n"                                                                                                 \
    "          f: {type: flow, flow: " FLOW ", when: '@[" VARIABLE "] > 1'}\n"                                         \
    "          own: {type: job, job: " JOB ", with: {" VARIABLE ": '1'}}\n"                                            \
    "          other: {type: job, job: j, project: o.yaml, with: {p: '1'}}\n"                                          \
    "flows: {" FLOW ": {}}\n"
    struct weir_project *project = open_text(state, NAMES("p", "c", "f", "j"));
    is_refused(weir_edit_remove_flow(project, "f", &error), "the task f runs f");
    succeeds(weir_edit_rename_parameter(project, "p", "day", &error));
    succeeds(weir_edit_rename_connection(project, "c", "db", &error));
    succeeds(weir_edit_rename_flow(project, "f", "load", &error));
    succeeds(weir_edit_rename_flow(project, "jobs.j", "nightly", &error));
    close_as(project, NAMES("day", "db", "load", "nightly"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(no_edit_adds_a_password),
        FIXTURE_TEST(new_text_follows_the_style_of_the_file),
        FIXTURE_TEST(comments_go_with_their_entries),
        FIXTURE_TEST(aliases_keep_their_values),
        FIXTURE_TEST(a_merged_property_is_overridden),
        FIXTURE_TEST(a_flow_is_built_from_nothing),
        FIXTURE_TEST(wires_and_positions_follow_a_rename),
        FIXTURE_TEST(removal_heals_or_unwires),
        FIXTURE_TEST(swapping_sides_flips_the_keys_and_forgets_the_right_columns),
        FIXTURE_TEST(a_renamed_output_keeps_its_readers),
        FIXTURE_TEST(copies_keep_the_wires_among_them),
        FIXTURE_TEST(references_follow_connections_and_parameters),
        FIXTURE_TEST(a_job_is_made_of_the_flows),
        FIXTURE_TEST(tasks_go_in_and_out_of_containers),
        FIXTURE_TEST(names_follow_through_jobs),
        FIXTURE_TEST(a_failed_allocation_leaves_the_project_unchanged),
        FIXTURE_TEST(a_diff_is_one_that_patch_applies),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
