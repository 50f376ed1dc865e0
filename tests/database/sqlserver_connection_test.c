/* The sqlserver connection, through the real FreeTDS and GnuTLS to a scripted endpoint. */
#include "database/flows.h"
#include "database/tds_endpoint.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A table, Babelfish, triggers, foreign keys, IGNORE_DUP_KEY */
#define FACTS(its_rows)                                                                                                \
    {                                                                                                                  \
        .text = "@@VERSION", .columns = "a int,b int,c int,d int,e int", .rows = (its_rows)                            \
    }
/* A name, nullable, computed, has a default, its text */
#define COLUMNS(its_rows)                                                                                              \
    {                                                                                                                  \
        .text = "is_nullable", .columns = "a nvarchar,b int,c int,d int,e nvarchar", .rows = (its_rows)                \
    }
#define HEAP FACTS("1|0|0|0|0|"), COLUMNS(""), PLAIN_TABLE
#define ONE_ROW                                                                                                        \
    {                                                                                                                  \
        .text = "FROM t", .columns = "id int", .rows = "1|"                                                            \
    }
#define READ_IT EXPORT("query: SELECT id FROM t")

struct exchange {
    const char *result; /* out.csv, or the messages of a failure */
    const char *log;
};

/* `settings` has @ for the port. */
static const char *connection(struct fixture *fixture, const char *settings, unsigned port)
{
    const char *place = strchr(settings, '@');
    return weir_arena_format(&fixture->arena, "type: sqlserver, %.*s%u%s", (int)(place - settings), settings, port,
                             place + 1);
}

static struct exchange run_on(void **state, struct tds_server server, const char *settings,
                              const struct tds_rule *script, enum weir_outcome outcome, const char *flow)
{
    struct fixture *fixture = *state;
    write_file("out.csv", "");
    const char *project = project_on(fixture, connection(fixture, settings, tds_listen(fixture, script, server)), flow);
    struct run_result result = run_project(fixture, project, NULL);
    const char *log = tds_stop(fixture);
    if ((result.outcome == WEIR_SUCCEEDED) != (outcome == WEIR_SUCCEEDED) ||
        (outcome != WEIR_SUCCEEDED && strstr(log, "committed")))
        fail_msg("%s\n%s\n%s", project, result.messages, log);
    return (struct exchange){outcome == WEIR_SUCCEEDED ? read_file(fixture, "out.csv") : result.messages, log};
}

#define LOGIN "host: 127.0.0.1, port: @, user: u"
#define TRUSTING LOGIN ", encryption: trust"

static struct exchange run(void **state, const struct tds_rule *script, enum weir_outcome outcome, const char *flow)
{
    return run_on(state, (struct tds_server){.name = "db.test"}, TRUSTING, script, outcome, flow);
}

static void the_password_goes_only_to_a_server_that_proves_its_name(void **state)
{
    static const struct {
        struct tds_server server;
        const char *settings, *refusal;
    } cases[] = {
        {{.name = "localhost"}, "host: localhost, port: @, user: u, ca_file: ca.pem", NULL},
        {{.name = "localhost"}, "host: localhost, port: @, user: u", "not signed by a trusted authority"},
        {{.name = "db.test"}, LOGIN ", ca_file: ca.pem", "is not for 127.0.0.1"},
        {{.name = "db.test"}, LOGIN ", ca_file: ca.pem, certificate_name: db.test", NULL},
        {{.name = "db.test", .has_expired = true}, LOGIN ", ca_file: ca.pem, certificate_name: db.test", "expired"},
        {{.name = "db.test"}, LOGIN ", ca_file: missing.pem", "cannot read a certificate"},
        {{.name = "db.test", .is_strict = true},
         LOGIN ", encryption: strict, ca_file: ca.pem, certificate_name: db.test",
         NULL},
        {{.name = "db.test", .is_strict = true}, LOGIN ", encryption: strict", "not signed"},
        {{.name = "db.test"}, LOGIN ", encryption: optional", NULL},
        {{0}, LOGIN ", encryption: optional", NULL},
        {{0}, TRUSTING, "does not offer encryption"},
        {{0}, LOGIN, "does not offer encryption"},
    };
    for (size_t i = 0; i < WEIR_COUNT(cases); i++) {
        struct tds_server server = cases[i].server;
        server.logs_logins = true;
        struct exchange seen = run_on(state, server, cases[i].settings, SCRIPT(ONE_ROW),
                                      cases[i].refusal ? WEIR_FAILED : WEIR_SUCCEEDED, READ_IT);
        assert_contains(seen.result, cases[i].refusal ? cases[i].refusal : "id\n1\n");
        assert_int_equal(strstr(seen.log, "login u") != NULL, !cases[i].refusal);
    }
}

static void a_route_is_followed_and_verified(void **state)
{
    struct tds_server server = {.name = "localhost", .routes = true, .logs_logins = true};
    struct exchange seen = run_on(state, server, "host: localhost, port: @, user: u, ca_file: ca.pem", SCRIPT(ONE_ROW),
                                  WEIR_SUCCEEDED, READ_IT);
    assert_contains(seen.log, "login u  \nlogin u  \n");
}

static void a_connection_string_is_followed_whatever_the_environment_says(void **state)
{
    struct tds_server server = {.name = "db.test", .logs_logins = true};
    write_file("freetds.conf", "[global]\ntds version = 4.2\n[127.0.0.1]\ntds version = 4.2\n");
    setenv("FREETDSCONF", "freetds.conf", 1);
    setenv("TDSVER", "4.2", 1);
    setenv("SECRET", "{a;b\"c'} d", 1);
    struct exchange seen =
        run_on(state, server,
               "database: two, connection_string: 'Provider=MSOLEDBSQL;Data Source=tcp:127.0.0.1\\x, @; "
               "Initial Catalog=one;User ID=\"me;too\";Password=${env:SECRET};Trust Server Certificate=True'",
               SCRIPT(ONE_ROW), WEIR_SUCCEEDED, READ_IT);
    assert_contains(seen.log, "login me;too {a;b\"c'} d two\n");
    assert_string_equal(getenv("TDSVER"), "4.2");
    unsetenv("TDSVER");
    unsetenv("FREETDSCONF");
    seen = run_on(state, server, LOGIN ", connection_string: Databse=x", SCRIPT(ONE_ROW), WEIR_FAILED, READ_IT);
    assert_contains(seen.result, "cannot follow the connection string's \"Databse\"");
    struct fixture *fixture = *state;
    assert_contains(fails_on(fixture, "type: sqlserver, user: u", READ_IT), "set host");
    assert_contains(fails_on(fixture, "type: sqlserver, connection_string: 'Pwd=\"x\"'", READ_IT), "holds a password");
}

static void each_type_goes_in_its_own_form(void **state)
{
    static const char *const cases[][4] = {
        {"bit", "true", "bit", "01"},
        {"tinyint", "255", "tinyint", "255"},
        {"real", "0.1", "real", "cdcccc3d"},
        {"money", "-922337203685477.5808", "money", "0000008000000000"},
        {"smallmoney", "214748.3647", "smallmoney", "ffffff7f"},
        {"decimal(20 2)", "-184467440737095516.16", "decimal(20,2)", "0000000000000000000100000000000000"},
        {"date", "9999-12-31", "date", "dab937"},
        {"time(0)", "23:59:59", "time(0)", "7f5101"},
        {"smalldatetime", "2079-06-06 23:59:00", "smalldatetime", "ffff9f05"},
        {"datetime", "1753-01-01 23:59:59.997", "datetime", "462effffff818b01"},
        {"datetime2(3)", "0001-01-01 00:00:00.001", "datetime2(3)", "01000000000000"},
        {"datetimeoffset(7)", "0001-01-01 23:00:00.0000001-01:00", "datetimeoffset(7)", "0100000000010000c4ff"},
        {"uniqueidentifier", "00112233-4455-6677-8899-aabbccddeeff", "uniqueidentifier",
         "33221100554477668899aabbccddeeff"},
        {"char(3)", "a", "nvarchar(3)", "N'a  '"},
        {"nvarchar(max)", "a😀", "nvarchar(max)", "N'a?\?'"},
        {"varbinary(3)", "00ff", "varbinary(3)", "00ff"},
    };
    struct weir_arena *arena = &((struct fixture *)*state)->arena;
    for (size_t i = 0; i < WEIR_COUNT(cases); i++) {
        write_file("in.csv", weir_format(arena, "id,v\n1,%s\n2,\n", cases[i][1]));
        struct exchange seen =
            run(state, SCRIPT(TABLE(weir_format(arena, "id int,v %s", cases[i][0])), HEAP), WEIR_SUCCEEDED,
                strstr(cases[i][0], "binary") ? IMPORT("id: int, v: bytes", "table: t")
                                              : IMPORT("id: int, v: text", "table: t"));
        assert_contains(seen.log, weir_format(arena, "([id] int, [v] %s)", cases[i][2]));
        assert_contains(seen.log, weir_format(arena, "row <1 <%s\nrow <2 <", cases[i][3]));
        assert_contains(seen.log, "committed");
    }
}

static void what_a_column_cannot_hold_is_never_sent(void **state)
{
    write_file("in.csv", "id,tiny,small,zoned,bytes\n1,256,,,\n2,,214748.3648,,\n3,,,2026-01-31 08:00:00+14:01,\n"
                         "4,,,,01020304\n3000000000,,,,\n6,0,0,,01\n");
    struct exchange seen = run(
        state, SCRIPT(TABLE("id int,tiny tinyint,small smallmoney,zoned datetimeoffset(7),bytes varbinary(3)"), HEAP),
        WEIR_SUCCEEDED, IMPORT_REDIRECTING("bytes: bytes", "table: t"));
    assert_string_equal(seen.result, "id\n1\n2\n3\n4\n3000000000\n");
    assert_contains(seen.log, "bytes\nrow <6 <0 <00000000 <NULL <01\n\n");
}

static void a_long_value_spans_packets(void **state)
{
    struct weir_arena *arena = &((struct fixture *)*state)->arena;
    write_file("in.csv", weir_format(arena, "v\n%070000d\nend\n", 7));
    struct exchange seen =
        run(state, SCRIPT(TABLE("v nvarchar(max)"), HEAP), WEIR_SUCCEEDED, IMPORT("v: text", "table: t"));
    assert_contains(seen.log, weir_format(arena, "row <N'%070000d'\nrow <N'end'\n", 7));
}

static void the_choices_become_hints(void **state)
{
    write_file("in.csv", "id,v\n2,a\n1,b\n");
    const struct tds_rule *script =
        SCRIPT(TABLE("id int,v nvarchar"), CATALOG("id|1|0|"), COLUMNS("id|0|0|0||v|1|0|1|('x')|"), HEAP);
    struct exchange seen = run(state, script, WEIR_SUCCEEDED, IMPORT("id: int", "table: t, order: [id desc, v]"));
    assert_contains(seen.log,
                    "WITH (CHECK_CONSTRAINTS, KEEP_NULLS, FIRE_TRIGGERS, ORDER (\"id\" DESC))\ncolumns id! v\n");
    seen = run(state, script, WEIR_SUCCEEDED,
               IMPORT("id: int", "table: t, keep_identity: false, keep_nulls: false, table_lock: true, "
                                 "check_constraints: false, fire_triggers: false"));
    assert_contains(seen.log, "INSERT BULK \"t\" ([v] nvarchar(20)) WITH (TABLOCK)\n");
    seen = run(state, script, WEIR_SUCCEEDED, IMPORT_REDIRECTING("", "table: t, keep_nulls: false"));
    assert_contains(seen.log, "SELECT s.c0, ISNULL(s.c1, ('x')) FROM #weir_stage_1");
    /* Babelfish's bulk copy would fire no trigger. */
    script = SCRIPT(TABLE("id int,v nvarchar"), FACTS("1|1|1|0|0|"), HEAP);
    assert_contains(run(state, script, WEIR_SUCCEEDED, IMPORT("id: int", "table: t")).log, "INSERT BULK #weir_stage_1");
    seen =
        run(state, script, WEIR_FAILED, IMPORT("id: int", "table: t, mode: upsert, keys: [id], fire_triggers: false"));
    assert_contains(seen.result, "always fire triggers");
}

static size_t occurrences(const char *text, const char *part)
{
    size_t count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

#define GENERATED(destination)                                                                                         \
    "components: {a: {type: row_generator, rows: 1000}, load: {type: db_destination, input: a, connection: db, "       \
    "table: t, " destination "}"

static void a_bad_row_is_found_by_halving(void **state)
{
    struct exchange seen =
        run(state, SCRIPT(TABLE("Id int"), HEAP, {.text = "<700\n", .error = 2627}), WEIR_SUCCEEDED,
            GENERATED("on_error: redirect") ", ids: {type: select, input: load.error, columns: [Id]}, "
                                            "out: {type: csv_destination, input: ids, path: out.csv}}");
    assert_string_equal(seen.result, "Id\n700\n");
    assert_in_range(occurrences(seen.log, "INSERT BULK"), 2, 40);
    seen = run(state, SCRIPT(TABLE("Id int"), HEAP), WEIR_SUCCEEDED, GENERATED("mode: upsert, keys: [Id]") "}");
    assert_int_equal(occurrences(seen.log, "WHERE NOT EXISTS"), 1);
    seen = run(state, SCRIPT(TABLE("Id int"), HEAP), WEIR_SUCCEEDED, "buffer_rows: 10, " GENERATED("") "}");
    assert_int_equal(occurrences(seen.log, "INSERT BULK"), 1);
    assert_int_equal(occurrences(seen.log, "row <"), 1000);
}

static void nothing_commits_after_a_failure(void **state)
{
    const struct tds_rule *aborting = SCRIPT(TABLE("Id int"), HEAP, {.text = "<700\n", .error = 547, .aborts = true});
    assert_contains(run(state, aborting, WEIR_FAILED, GENERATED("") "}").result, "error 547");
    assert_contains(run(state, aborting, WEIR_FAILED, GENERATED("on_error: ignore") "}").result, "whole transaction");
    run(state, SCRIPT(TABLE("Id int"), HEAP, {.text = "INSERT INTO", .error = 544}), WEIR_FAILED,
        GENERATED("mode: replace, on_error: ignore") "}");
    assert_contains(
        run(state, SCRIPT(TABLE("Id int"), HEAP, {.text = "<700\n", .hangs_up = true}), WEIR_FAILED, GENERATED("") "}")
            .result,
        "lost the connection");
    struct tds_rule cut_short = {.text = "FROM t", .columns = "id int", .rows = "1|", .repeats = 4999, .error = 8134};
    assert_contains(run(state, SCRIPT(cut_short), WEIR_FAILED, READ_IT).result, "error 8134");
    cut_short.error = 0;
    cut_short.hangs_up = true;
    assert_contains(run(state, SCRIPT(cut_short), WEIR_FAILED, READ_IT).result, "lost the connection");
}

static void a_bulk_copy_can_be_cancelled(void **state)
{
    struct fixture *fixture = *state;
    unsigned port = tds_listen(fixture, SCRIPT(TABLE("Id int"), HEAP, {.text = "<700\n", .hangs = true}),
                               (struct tds_server){.name = "db.test"});
    struct weir_run *running = start_on(fixture, connection(fixture, TRUSTING, port), GENERATED("") "}");
    while (access("hangs", F_OK) != 0)
        usleep(1000);
    weir_run_cancel(running);
    finish_as(fixture, running, WEIR_CANCELLED);
    assert_null(strstr(tds_stop(fixture), "committed"));
}

static void a_procedure_is_a_source_whose_work_commits(void **state)
{
    struct tds_rule rows = {.text = "EXEC p", .columns = "other int,id int", .rows = "5|1|"};
    const struct tds_rule *script = SCRIPT(NO_ROWS("dm_exec_describe"), rows);
    assert_contains(run(state, script, WEIR_FAILED, EXPORT("query: EXEC p")).result, "declare those to read");
    struct exchange seen = run(state, script, WEIR_SUCCEEDED, EXPORT("query: 'EXEC p :nine', columns: {id: int}"));
    assert_string_equal(seen.result, "id\n1\n");
    assert_int_equal(occurrences(seen.log, "EXEC p @P1 <9"), 1);
    assert_contains(seen.log, "committed");
    script = SCRIPT({.text = "dm_exec_describe", .columns = "name nvarchar,type nvarchar", .rows = "id|int|"},
                    {.text = "CAST(NULL AS int) AS \"id\"", .columns = "id int"}, rows);
    assert_string_equal(run(state, script, WEIR_SUCCEEDED, EXPORT("query: EXEC p")).result, "id\n1\n");
}

static void a_temporary_table_outlasts_a_parameter(void **state)
{
    struct exchange seen =
        run(state, SCRIPT(ONE_ROW), WEIR_SUCCEEDED,
            "sql_before: {db: 'SELECT :who w, :day d INTO #t'}, " EXPORT("query: ';WITH a AS (SELECT id FROM t) "
                                                                         "SELECT id FROM a', order_by: [id]"));
    assert_contains(seen.log, "N'o''neil\\'; DECLARE @weir1 date = N'2026-01-31'; SELECT @weir0 w, @weir1 d INTO #t\n");
    assert_contains(
        seen.log, "\nWITH a AS (SELECT id FROM t) SELECT \"id\" FROM (SELECT id FROM a) weir_query ORDER BY \"id\"\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(the_password_goes_only_to_a_server_that_proves_its_name),
        FIXTURE_TEST(a_route_is_followed_and_verified),
        FIXTURE_TEST(a_connection_string_is_followed_whatever_the_environment_says),
        FIXTURE_TEST(each_type_goes_in_its_own_form),
        FIXTURE_TEST(what_a_column_cannot_hold_is_never_sent),
        FIXTURE_TEST(a_long_value_spans_packets),
        FIXTURE_TEST(the_choices_become_hints),
        FIXTURE_TEST(a_bad_row_is_found_by_halving),
        FIXTURE_TEST(nothing_commits_after_a_failure),
        FIXTURE_TEST(a_bulk_copy_can_be_cancelled),
        FIXTURE_TEST(a_procedure_is_a_source_whose_work_commits),
        FIXTURE_TEST(a_temporary_table_outlasts_a_parameter),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
