/* What weir does around Spark, with a shell script in the place of spark-sql. spark_cluster_test runs the real one. */
#include "support/folder.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const char sorting[] = "      s: {type: sort, input: a, keys: [n]}\n"
                              "      o: {type: csv_destination, input: s, path: out.csv}\n";

/* The script runs in the folder for Spark's rows, which is inside the fixture's. */
static void set_up(struct fixture *fixture, const char *components, const char *launcher)
{
    mkdir("bin", 0700);
    write_file("bin/spark-sql", weir_arena_format(&fixture->arena, "#!/bin/sh\n%s\n", launcher));
    chmod("bin/spark-sql", 0700);
    setenv("SPARK_HOME", fixture->folder, 1);
    write_file("a.csv", "n,t\n2,b\n1,\n");
    write_file("out.csv", "as it was");
    write_file("flow.yaml", weir_arena_format(&fixture->arena,
                                              "weir: 1\nflows:\n  main:\n    components:\n"
                                              "      a: {type: csv_source, path: a.csv, columns: {n: int}}\n%s",
                                              components));
}

static void assert_run(struct fixture *fixture, int status, const char *message, const char *rows)
{
    const char *output;
    assert_int_equal(run_shell(fixture, &output, "weir run flow.yaml --on spark --master 'local[1]'"), status);
    assert_contains(output, message);
    assert_string_equal(read_file(fixture, "out.csv"), rows);
    assert_int_not_equal(run_shell(fixture, &output, "ls -d .weir-spark-*"), 0);
}

static void parts_become_the_destination(void **state)
{
    set_up(*state, sorting,
           "[ \"$1 $2\" = '--master local[1]' ] || exit 9\n"
           "sed -n \"s/^SELECT '\\(weir .*\\)';$/\\1/p\" flow.sql\n"
           "mkdir rows3; echo '1,' > rows3/part-00000; : > rows3/part-00001; echo '2,\"b\"' > rows3/part-00002");
    assert_run(*state, 0, "step 3 of 3: making the rows for o", "n,t\n1,\n2,b\n");
}

static void the_order_of_what_comes_back_is_verified(void **state)
{
    set_up(*state, sorting, "mkdir rows3; printf '2,\\n1,\\n' > rows3/part-00000; echo 'weir end'");
    assert_run(*state, 1, "n = 1", "as it was");
}

static void a_failure_is_passed_on(void **state)
{
    set_up(*state, sorting,
           "echo 'WARN noise'; echo 'org.apache.spark.SparkException: Master removed our application' >&2; exit 1");
    assert_run(*state, 1, "Spark failed while starting: org.apache.spark.SparkException: Master removed", "as it was");
    set_up(*state, sorting, "exit 0");
    assert_run(*state, 1, "ended without saying why", "as it was");
    setenv("SPARK_HOME", "nowhere", 1);
    assert_run(*state, 1, "install Spark", "as it was");
}

static void an_interrupt_reaches_spark(void **state)
{
    set_up(*state, sorting,
           "trap 'echo stopped > ../stopped; exit 1' TERM; kill -INT $PPID; while :; do sleep 1; done");
    assert_run(*state, 130, "interrupted", "as it was");
    assert_string_equal(read_file(*state, "stopped"), "stopped\n");
}

static void what_spark_cannot_take_is_named_before_it_starts(void **state)
{
    set_up(*state,
           "      c: {type: row_count, input: a}\n"
           "      d: {type: derived_column, input: a, columns: {x: ROWHASH()}}\n"
           "      o: {type: csv_destination, input: d, path: out.csv}\n",
           "echo started > ../out.csv");
    assert_run(*state, 2, "Spark cannot take c (a Row Count has no form in SQL), or d (ROWHASH() has no", "as it was");
}

static void a_file_that_was_cut_short_is_refused(void **state)
{
    set_up(*state, sorting, "echo started > ../out.csv");
    write_file("a.csv", "n,t\n1,\"whole\"\n2,\"cut, sho");
    assert_run(*state, 2, "never closed", "as it was");
    assert_int_equal(run_shell(*state, NULL, "(printf 'n,t\\n1,\"say \"\"hi\"\"\\n'; seq 50000; printf end) > a.csv"),
                     0);
    assert_run(*state, 2, "never closed", "as it was");
}

static void a_footer_and_escapes_are_refused(void **state)
{
    set_up(*state, sorting, "echo started > ../out.csv");
    static const char *const endings[] = {"printf 'Total,3\\n'", "printf 'Total,3'"};
    for (size_t i = 0; i < WEIR_COUNT(endings); i++) {
        assert_int_equal(run_shell(*state, NULL, "(echo n,t; seq -f %%g,1 90000; %s) > a.csv", endings[i]), 0);
        assert_run(*state, 2, "keep_footer", "as it was");
    }
    assert_int_equal(run_shell(*state, NULL, "sed -i 's/a.csv,/a.csv, escape: backslash,/' flow.yaml"), 0);
    assert_run(*state, 2, "backslash escapes", "as it was");
}

static void what_comes_back_is_all_data(void **state)
{
    set_up(*state,
           "      s: {type: select, input: a, columns: [t, n]}\n"
           "      o: {type: csv_destination, input: s, path: out.csv, null_value: NULL}\n",
           "mkdir rows3; printf '\"\",\\n\"Total\",3\\n' > rows3/part-00000; echo 'weir end'");
    assert_run(*state, 0, "", "t,n\n\"\",NULL\nTotal,3\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(parts_become_the_destination),
        FIXTURE_TEST(the_order_of_what_comes_back_is_verified),
        FIXTURE_TEST(a_failure_is_passed_on),
        FIXTURE_TEST(an_interrupt_reaches_spark),
        FIXTURE_TEST(what_spark_cannot_take_is_named_before_it_starts),
        FIXTURE_TEST(a_file_that_was_cut_short_is_refused),
        FIXTURE_TEST(a_footer_and_escapes_are_refused),
        FIXTURE_TEST(what_comes_back_is_all_data),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
