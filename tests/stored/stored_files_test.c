/* What users stored with a release opens whole in every later one. Each format-N folder holds files as that release
 * wrote them, and is never changed; a new format adds a folder. */
#include "support/testing.h"

static void format_1_projects_caches_and_histories_open(void **state)
{
    struct fixture *fixture = *state;
    const char *output;
    assert_int_equal(
        run_shell(fixture, &output,
                  "cp '" WEIR_SOURCE_DIR "'/tests/stored/format-1/* . && mkdir weir && mv history.db weir && "
                  "export XDG_STATE_HOME=\"$PWD\" && weir history --show 2 >before && "
                  "weir check flow.yaml && weir run flow.yaml use && weir history --show 2 | cmp - before && "
                  "weir history && weir history --show 2"),
        0);
    assert_string_equal(read_file(fixture, "out.csv"),
                        "Id,Name,Price,Wide,Share,Odd,Day,At,Seen\n"
                        "4,,,,,,,,\n"
                        "3,,3.75,3.0,0.75,true,2026-01-31,08:15:00,2026-01-31 03:00:00\n"
                        "2,élan 2,2.50,2.0,0.5,false,2026-01-31,08:15:00,2026-01-31 02:00:00\n");
    assert_contains(output, " fill ");
    assert_contains(output, "last_first");
}

/* The journal's paths go through /proc/self/cwd, so that it works in any folder. */
static void a_format_1_journal_is_finished_and_its_kept_value_read(void **state)
{
    const char *output;
    assert_int_equal(run_shell(*state, &output,
                               "cp -r '" WEIR_SOURCE_DIR "'/tests/stored/format-1-commit/. . && "
                               "weir run night.yaml && test -d done && test ! -e .night.yaml.weir"),
                     0);
    assert_contains(output, "since 7");
}

int main(void)
{
    const struct CMUnitTest tests[] = {FIXTURE_TEST(format_1_projects_caches_and_histories_open),
                                       FIXTURE_TEST(a_format_1_journal_is_finished_and_its_kept_value_read)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
