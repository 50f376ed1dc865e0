/* weir explain, weir preview and weir history. */
#include "scene.h"

#include <sqlite3.h>
#include <string.h>

static const char *weir(struct scene *scene, int status, const char *arguments)
{
    const char *output;
    int actual = run_shell(scene->fixture, &output, "LC_ALL=C.UTF-8 weir %s", arguments);
    if (actual != status)
        fail_msg("weir %s gave status %d:\n%s", arguments, actual, output);
    return output;
}

static void explain_draws_and_describes(void **state)
{
    struct scene *scene = *state;
    const char *output;
    write_file("flow.yaml", merge_flow);
    assert_screen_text(scene, "explain", weir(scene, 0, "explain flow.yaml"));
    assert_contains(weir(scene, 2, "explain flow.yaml lode"), "no flow named lode");
    assert_int_equal(run_shell(scene->fixture, &output, "LC_ALL=C weir explain flow.yaml load --compact"), 0);
    for (; *output; output++)
        assert_true((unsigned char)*output < 0x80);
}

static void explain_draws_a_job_and_schedules_it(void **state)
{
    struct scene *scene = *state;
    const char *output;
    write_file("orders.csv", "CustomerId\n1\n2\n");
    write_file("customers.csv", "CustomerId\n1\n2\n");
    write_file("it's 5%.yaml", read_file(scene->fixture, WEIR_SOURCE_DIR "/tests/screen/data/job.yaml"));
    assert_screen_text(scene, "explain-job", weir(scene, 0, "explain it*.yaml nightly"));
    /* As cron reads the line. */
    assert_int_equal(run_shell(scene->fixture, &output,
                               "weir explain it*.yaml --schedule | sed -n 's/\\\\%%/%%/g; s/^0 2 . . . //p' | sh"),
                     0);
    assert_contains(output, "the end");
    assert_contains(weir(scene, 0, "explain it*.yaml --schedule"), "/it\\'s 5%%.yaml'\n");
}

static void explain_shows_a_flow_with_problems(void **state)
{
    struct scene *scene = *state;
    write_file("flow.yaml", "weir: 1\nflows:\n  f:\n    components:\n      sorted: {type: sort}\n");
    const char *output = weir(scene, 2, "explain flow.yaml");
    assert_contains(output, "○ input");
    assert_contains(output, "flow.yaml:5: sorted:");
}

static void explain_shows_what_is_pushed_down(void **state)
{
    struct scene *scene = *state;
    sqlite3 *database;
    assert_int_equal(sqlite3_open("crm.db", &database), SQLITE_OK);
    assert_int_equal(sqlite3_exec(database, "CREATE TABLE people (Id INTEGER, Name TEXT)", NULL, NULL, NULL),
                     SQLITE_OK);
    sqlite3_close(database);
    write_file("flow.yaml", "weir: 1\nconnections: {crm: {type: sqlite, path: crm.db}}\nflows:\n  f:\n    components:\n"
                            "      people: {type: db_source, connection: crm, table: people}\n"
                            "      sorted: {type: sort, input: people, keys: [Id]}\n"
                            "      out: {type: csv_destination, input: sorted, path: out.csv}\n");
    assert_null(strstr(weir(scene, 0, "explain flow.yaml"), "in crm"));
    const char *output = weir(scene, 0, "explain flow.yaml --pushdown");
    assert_contains(output, "╎ sorted     in crm ╎");
    assert_contains(output, "runs     in crm");
    assert_contains(output, "runs     in the engine");
}

static void preview_prints_every_row_once(void **state)
{
    struct scene *scene = *state;
    write_file("many.yaml", "weir: 1\nflows: {f: {components: {rows: {type: row_generator, rows: 40000}}}}\n");
    write_file("flow.yaml", merge_flow);
    assert_string_equal(
        weir(scene, 0, "preview many.yaml f rows --rows 30000 2>/dev/null | awk 'NR > 2 && $2 == NR - 2' | wc -l"),
        "30000\n");
    assert_contains(weir(scene, 0, "preview flow.yaml load customer.no_match -n 2"), "a sample: the first 2 rows");
    assert_null(strstr(weir(scene, 0, "preview flow.yaml load customers"), "sample"));
    assert_contains(weir(scene, 0, "preview flow.yaml load merged --profile"), "sorted ↑");
    assert_contains(weir(scene, 2, "preview flow.yaml load order"), "orders");
    assert_string_equal(weir(scene, 0, "preview flow.yaml load merged >/dev/null 2>&1; ls"), "flow.yaml\nmany.yaml\n");
}

static void history_lists_and_compares_runs(void **state)
{
    struct scene *scene = *state;
    write_file("flow.yaml", merge_flow);
    assert_contains(weir(scene, 0, "history"), "No runs");
    weir(scene, 0, "run flow.yaml");
    weir(scene, 0, "run flow.yaml --dry-run --scheduler ssis");
    assert_contains(weir(scene, 0, "history"), "flow.yaml › load");
    assert_contains(weir(scene, 0, "history ./flow.yaml load --last 1"), "dry run · SSIS rules");
    assert_contains(weir(scene, 0, "history other.yaml"), "No runs");
    assert_contains(weir(scene, 0, "history --show 1 --against 2"), "merged");
    assert_contains(weir(scene, 1, "history --show 3"), "no run 3");
    weir(scene, 2, "history flow.yaml --clear");
    weir(scene, 0, "history --clear");
    assert_contains(weir(scene, 0, "history"), "No runs");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCENE_TEST(explain_draws_and_describes),        SCENE_TEST(explain_draws_a_job_and_schedules_it),
        SCENE_TEST(explain_shows_a_flow_with_problems), SCENE_TEST(explain_shows_what_is_pushed_down),
        SCENE_TEST(preview_prints_every_row_once),      SCENE_TEST(history_lists_and_compares_runs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
