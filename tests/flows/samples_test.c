#include "flows/samples.h"
#include "support/folder.h"

#include <string.h>

#ifdef WEIR_SANITIZED
enum { MAX_ROWS = 20000 };
#else
enum { MAX_ROWS = 1000000000 };
#endif

static void run_from_the_command_line(struct fixture *fixture, const char *name)
{
    const char *text = sample_scaled_down(fixture, name, MAX_ROWS), *output;
    assert_memory_equal(text, "# ", 2);
    write_file(name, text);
    if (run_shell(fixture, &output, "weir check %s && weir explain %s && weir run %s", name, name, name) != 0)
        fail_msg("%s", output);
    assert_contains(folder_digest(fixture), "out-");
}

static void every_sample_says_what_it_teaches_and_runs(void **state)
{
    for_each_sample(*state, run_from_the_command_line);
}

/* Compressed bytes follow the buffers, though the text does not. */
static const char *digest_of_outputs(struct fixture *fixture)
{
    run_shell(fixture, NULL, "gunzip out-*.gz");
    return folder_digest(fixture);
}

static void run_under_both_schedulers(struct fixture *fixture, const char *name)
{
    const char *text = sample_scaled_down(fixture, name, 20000);
    run_successfully(fixture, text, NULL);
    const char *usual = digest_of_outputs(fixture);
    run_shell(fixture, NULL, "rm out-*");
    run_successfully(
        fixture, text,
        &(struct weir_run_options){.scheduler = WEIR_SCHEDULER_SSIS, .memory_budget = 256 * KILOBYTE, .threads = 3});
    assert_string_equal(digest_of_outputs(fixture), usual);
}

static void every_sample_gives_the_same_rows_under_ssis_rules_and_a_tiny_budget(void **state)
{
    for_each_sample(*state, run_under_both_schedulers);
}

static void the_nightly_sample_loads_each_day_whole_or_not_at_all(void **state)
{
    const char *output, *first_day = "Day,Sales,Rejects,Euros\n2026-05-04,4,2,68.74\n";
    assert_int_equal(run_shell(*state, &output,
                               "cp -R '%s'/samples/nightly/* . && sed -i s/TRL0/TRL1/ inbox/*05/products.txt && "
                               "weir run nightly.yaml",
                               WEIR_SOURCE_DIR),
                     1);
    assert_contains(output, "the trailer counts");
    assert_string_equal(read_file(*state, "warehouse/audit.csv"), first_day);
    assert_null(strstr(read_file(*state, "warehouse/customers.csv"), "false"));

    assert_int_equal(run_shell(*state, &output,
                               "sed -i s/TRL1/TRL0/ inbox/*/products.txt && weir run nightly.yaml && "
                               "weir run nightly.yaml && ls inbox && cd warehouse && "
                               "tail -qn 2 audit.csv rejects-*05.csv sales-*05.csv top-*04.csv customers.csv"),
                     0);
    assert_contains(output, "2026-05-04,4,2,68.74\n2026-05-05,1,2,14.00\n5,1,no price\n6,1,closed customer\n");
    assert_contains(output, "5,2,2026-05-05 10:00:00,1,NO,3,CUP00001,tableware,2,7.00,14.00,66.50\n"
                            "tableware,1,CUP00001,42.24\ntableware,2,JUG00001,18.00\n"
                            "2,2026-05-04 07:00:00,2026-05-05 08:00:00,Mill & Kiln,York,GB,2,true\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(the_nightly_sample_loads_each_day_whole_or_not_at_all),
        FIXTURE_TEST(every_sample_says_what_it_teaches_and_runs),
        FIXTURE_TEST(every_sample_gives_the_same_rows_under_ssis_rules_and_a_tiny_budget),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
