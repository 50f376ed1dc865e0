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

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(every_sample_says_what_it_teaches_and_runs),
        FIXTURE_TEST(every_sample_gives_the_same_rows_under_ssis_rules_and_a_tiny_budget),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
