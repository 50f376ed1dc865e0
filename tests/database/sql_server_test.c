/* What weir sends to SQL Server and makes of its answers, through the real FreeTDS driver to a scripted endpoint. */
#include "database/flows.h"
#include "database/tds_endpoint.h"

#include <stdlib.h>
#include <string.h>

struct exchange {
    const char *result; /* out.csv, or the messages of a failure */
    const char *log;
};

static struct exchange run(void **state, const struct tds_rule *script, enum weir_outcome outcome, const char *flow)
{
    struct fixture *fixture = *state;
    write_file("out.csv", "");
    struct run_result result = run_project(fixture, project_on(fixture, tds_start(fixture, script), flow), NULL);
    const char *log = tds_stop(fixture);
    if (result.outcome != outcome || (outcome == WEIR_FAILED && strstr(log, "committed")))
        fail_msg("%s\n%s\n%s", flow, result.messages, log);
    return (struct exchange){outcome == WEIR_SUCCEEDED ? read_file(fixture, "out.csv") : result.messages, log};
}

static void an_error_after_some_rows_is_not_their_end(void **state)
{
    static const unsigned repeats[] = {0, 4, 1023, 1024, 4999};
    for (size_t i = 0; i < WEIR_COUNT(repeats); i++) {
        struct tds_rule rows = {
            .text = "FROM t", .columns = "id int", .rows = "1|", .repeats = repeats[i], .error = 8134};
        assert_contains(run(state, SCRIPT(rows), WEIR_FAILED, EXPORT("query: SELECT id FROM t")).result, "22012");
    }
}

static void nothing_commits_once_the_transaction_has_ended(void **state)
{
    write_file("in.csv", "id\n1\n2\n3\n");
    const struct tds_rule *script = SCRIPT(TABLE("id int"), PLAIN_TABLE, {.text = "EXEC p", .aborts = true},
                                           {.text = "<2", .error = 547, .aborts = true});
    struct exchange seen = run(state, script, WEIR_FAILED, "sql_before: {db: EXEC p}, " IMPORT("id: int", "table: t"));
    assert_contains(seen.result, "was ended");
    assert_true(weir_starts_with(seen.log, "SET IMPLICIT_TRANSACTIONS ON"));
    assert_contains(run(state, script, WEIR_FAILED, IMPORT_REDIRECTING("", "table: t")).result, "whole transaction");
    assert_contains(run(state, script, WEIR_FAILED,
                        "components: {a: {type: row_generator, rows: 1}, b: {type: sql_command, input: a, connection: "
                        "db, sql: 'EXEC p :Id'}}")
                        .result,
                    "was ended");
    seen = run(state, script, WEIR_FAILED, "sql_before: {db: SET IMPLICIT_TRANSACTIONS OFF}, " EXPORT("table: t"));
    assert_contains(seen.result, "is refused");
    script = SCRIPT(TABLE("id int"), PLAIN_TABLE,
                    {.text = "(N'dbo.[q]')", .columns = "body varchar", .rows = "WHILE (@@TRANCOUNT > 0) COMMIT|"});
    seen = run(state, script, WEIR_FAILED, "sql_before: {db: 'EXEC dbo.[q] 1'}, " EXPORT("table: t"));
    assert_contains(seen.result, "repeats COMMIT");
}

static void a_dry_run_refuses_sql_that_it_cannot_read(void **state)
{
    static const char *const calls[] = {"EXEC hidden", "EXEC (@sql)", "EXEC ('COM' + @rest)"};
    struct fixture *fixture = *state;
    for (size_t i = 0; i < WEIR_COUNT(calls); i++) {
        const char *connection = tds_start(fixture, SCRIPT(TABLE("id int"), PLAIN_TABLE, NO_ROWS("sql_modules")));
        const char *flow =
            weir_arena_format(&fixture->arena, "sql_before: {db: \"%s\"}, " EXPORT("table: t"), calls[i]);
        struct run_result result = run_project(fixture, project_on(fixture, connection, flow),
                                               &(struct weir_run_options){.mode = WEIR_DRY_RUN});
        assert_null(strstr(tds_stop(fixture), calls[i]));
        assert_contains(result.messages, "a dry run refuses it");
    }
}

static void a_call_runs_for_each_row(void **state)
{
    struct exchange seen = run(state, SCRIPT(NO_ROWS("nothing")), WEIR_SUCCEEDED,
                               "components: {a: {type: row_generator, rows: 3}, b: {type: sql_command, input: a, "
                               "connection: db, sql: '{call p(:Id)}'}}");
    assert_contains(seen.log, "p <1\np <2\np <3\n");
    assert_contains(seen.log, "committed");
}

static void text_outside_the_code_page_is_a_row_error(void **state)
{
    write_file("in.csv", "id,west,east\n1,é€,Łódź\n2,Łódź,\n3,,北京\n4,plain,\n5,,😀\n");
    struct exchange seen =
        run(state, SCRIPT(TABLE("id int,west varchar,east varchar"), CATALOG("west|0|1252|east|0|1250|"), PLAIN_TABLE),
            WEIR_SUCCEEDED, IMPORT_REDIRECTING("", "table: t"));
    assert_string_equal(seen.result, "id\n2\n3\n5\n");
    assert_contains(seen.log, "<1 <N'\?\?' <N'\?\?d\?'\n");
}

static void a_command_stores_no_such_text_either(void **state)
{
    static const char *const commands[] = {"UPDATE t SET n = :n, v = :v WHERE n = :n",
                                           "INSERT INTO t (id, [v], n) VALUES (abs(1), :v, :n)"};
    const struct tds_rule *script =
        SCRIPT({.text = "lower(N'v')", .columns = "page int", .rows = "1252|"}, NO_ROWS("sys.columns"));
    write_file("in.csv", "v,n\né,Ł\nŁ,a\n");
    for (size_t i = 0; i < WEIR_COUNT(commands); i++) {
        const char *flow = weir_arena_format(&((struct fixture *)*state)->arena,
                                             "components: {a: {type: csv_source, path: in.csv}, b: {type: sql_command, "
                                             "input: a, connection: db, sql: '%s'}}",
                                             commands[i]);
        assert_contains(run(state, script, WEIR_FAILED, flow).result, "row 2, column v");
    }
}

static void a_key_is_sent_whole(void **state)
{
    write_file("in.csv", "k\nŁódź\nplain\n");
    struct exchange seen =
        run(state, SCRIPT({.text = "FROM \"t\"", .columns = "k varchar"}, PLAIN_TABLE), WEIR_SUCCEEDED,
            "components: {a: {type: csv_source, path: in.csv}, b: {type: lookup, input: a, "
            "connection: db, table: t, keys: {k: k}, cache: none, no_match: ignore}}");
    assert_contains(seen.log, "<N'\?\?d\?'");
    assert_contains(seen.log, "<'plain'");
}

static void dates_and_times_are_never_changed(void **state)
{
    write_file("in.csv", "id,day,old,small\n1,0001-01-01,2026-01-31 08:00:00.003,\n2,,2026-01-31 08:00:00.001,\n"
                         "3,,1700-01-01 00:00:00,\n4,,,2026-01-31 23:59:45\n5,,,2100-01-01 00:00:00\n");
    struct exchange seen =
        run(state, SCRIPT(TABLE("id int,day date,old datetime,small smalldatetime"), PLAIN_TABLE), WEIR_SUCCEEDED,
            IMPORT_REDIRECTING("day: date, old: timestamp, small: timestamp", "table: t"));
    assert_string_equal(seen.result, "id\n2\n3\n4\n5\n");
    assert_contains(seen.log, "<1 <N'0001-01-01' <N'2026-01-31T08:00:00.003' <NULL\n");
}

static void early_dates_and_reals_are_read_as_they_were_written(void **state)
{
    struct tds_rule rows = {.text = "FROM t", .columns = "day date,r real", .rows = "0|0.1|364512|19.99|"};
    assert_string_equal(run(state, SCRIPT(rows), WEIR_SUCCEEDED, EXPORT("query: SELECT * FROM t")).result,
                        "day,r\n0001-01-01,0.1\n0999-01-01,19.99\n");
}

static void ids_are_stored_in_an_identity_column(void **state)
{
    write_file("in.csv", "id\n7\n");
    struct exchange seen = run(state, SCRIPT(TABLE("id int"), CATALOG("id|1|0|"), PLAIN_TABLE), WEIR_SUCCEEDED,
                               "sql_after: {db: 'MERGE u;'}, " IMPORT("id: int", "table: t"));
    assert_contains(seen.log, "SET IDENTITY_INSERT \"t\" ON\nINSERT");
    assert_contains(seen.log, "SET IDENTITY_INSERT \"t\" OFF\nMERGE u\n;");
}

static void only_an_error_about_the_row_is_a_row_error(void **state)
{
    static const int of_row[] = {220, 547, 2627, 2628, 8115, 8169, 50000}, of_statement[] = {206, 515, 544, 545, 1205};
    write_file("in.csv", "id\n1\n2\n3\n");
    for (size_t i = 0; i < WEIR_COUNT(of_row); i++) {
        const struct tds_rule *script = SCRIPT(TABLE("id int"), PLAIN_TABLE, {.text = "<2", .error = of_row[i]});
        assert_string_equal(run(state, script, WEIR_SUCCEEDED, IMPORT_REDIRECTING("", "table: t")).result, "id\n2\n");
    }
    for (size_t i = 0; i < WEIR_COUNT(of_statement); i++)
        run(state, SCRIPT(TABLE("id int"), PLAIN_TABLE, {.text = "INSERT INTO", .error = of_statement[i]}), WEIR_FAILED,
            IMPORT("id: int", "table: t, mode: replace, on_error: ignore"));
}

static void an_upsert_goes_by_the_key_and_not_by_a_count(void **state)
{
    write_file("in.csv", "id,k\n1,old\n2,new\n3,OLD\n");
    struct exchange seen =
        run(state,
            SCRIPT(TABLE("id int,k nvarchar"), PLAIN_TABLE, {.text = "@P1 <N'new'", .columns = "k nvarchar"},
                   {.text = "SELECT \"k\"", .columns = "k nvarchar", .rows = "old|"}),
            WEIR_SUCCEEDED, IMPORT_REDIRECTING("", "table: t, mode: upsert, keys: [k]"));
    assert_string_equal(seen.result, "id\n3\n");
    assert_contains(seen.log, "WHERE \"k\" = @P2 <1 <N'old'\n");
    assert_contains(seen.log, "VALUES (@P1, @P2) <2 <N'new'\n");
    assert_null(strstr(seen.log, "VALUES (@P1, @P2) <1"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(an_error_after_some_rows_is_not_their_end),
        FIXTURE_TEST(nothing_commits_once_the_transaction_has_ended),
        FIXTURE_TEST(a_dry_run_refuses_sql_that_it_cannot_read),
        FIXTURE_TEST(a_call_runs_for_each_row),
        FIXTURE_TEST(text_outside_the_code_page_is_a_row_error),
        FIXTURE_TEST(a_command_stores_no_such_text_either),
        FIXTURE_TEST(a_key_is_sent_whole),
        FIXTURE_TEST(dates_and_times_are_never_changed),
        FIXTURE_TEST(early_dates_and_reals_are_read_as_they_were_written),
        FIXTURE_TEST(ids_are_stored_in_an_identity_column),
        FIXTURE_TEST(only_an_error_about_the_row_is_a_row_error),
        FIXTURE_TEST(an_upsert_goes_by_the_key_and_not_by_a_count),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
