/* What is particular to a server: its types, its snapshots, its passwords, and losing it. */
#include "database/flows.h"
#include "support/postgres_server.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define FORMAT(...) weir_arena_format(&fixture->arena, __VA_ARGS__)
#define POSTGRES "type: postgres"
#define ODBC_STRING "Driver={PostgreSQL Unicode};Server=${env:PGHOST};Database=postgres;CommLog=0"

static const char *const servers[] = {
    POSTGRES,
    "type: odbc, user: postgres, connection_string: '" ODBC_STRING "'",
};

static struct fixture *given(void **state, const char *sql)
{
    postgres_empty(*state);
    postgres_rows(*state, sql);
    return *state;
}

static void types_are_exact_whatever_the_servers_defaults(void **state)
{
    struct fixture *fixture =
        given(state, "CREATE DOMAIN cents AS numeric(6,2); CREATE TABLE t AS SELECT 1::smallint AS i, 1.5::cents AS d, "
                     "1e40 + 0.5 AS n, 0.1::float8 + 0.2 AS f, 0.1::real AS r, '2026-01-31 08:00+02'::timestamptz AS "
                     "z, '2026-02-03'::date AS day, "
                     "'ab'::char(3) AS c, '{1,2}'::int[] AS a, '\\x00ff'::bytea AS raw, E'\\b\\\\' AS s");
    const char *odd = POSTGRES ", url: \"options='-c DateStyle=German -c TimeZone=Asia/Tokyo -c extra_float_digits=0 "
                               "-c bytea_output=escape'\"";
    assert_string_equal(
        succeeds_on(fixture, odd, EXPORT("table: public.T")),
        "i,d,n,f,r,z,day,c,a,raw,s\n1,1.50,10000000000000000000000000000000000000000.5,0.30000000000000004,0.1,"
        "2026-01-31 06:00:00,2026-02-03,ab ,\"{1,2}\",00ff,\b\\\n");
    succeeds_on(fixture, odd,
                "components: {a: {type: db_source, connection: db, table: t}, "
                "load: {type: db_destination, input: a, connection: db, table: t, mode: append}}");
    assert_string_equal(postgres_rows(fixture, "SELECT count(*) FROM t GROUP BY t.*"), "2\n");
    assert_contains(fails_on(fixture, POSTGRES, EXPORT("query: \"SELECT 'infinity'::date AS day\"")), "infinity");
}

static void a_lookup_finds_a_key_as_its_column_stores_it(void **state)
{
    struct fixture *fixture =
        given(state, "CREATE TABLE t AS SELECT 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::uuid AS u, "
                     "'ab'::char(5) AS c, 7 AS found");
    static const char *const modes[] = {"full", "partial", "none"};
    for (size_t i = 0; i < 2 * WEIR_COUNT(modes); i++) {
        const char *flow = weir_arena_format(
            &fixture->arena,
            "components: {a: {type: db_source, connection: db, "
            "query: \"SELECT '{A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11}'::text AS u, 'ab'::text AS c\"}, "
            "find: {type: lookup, input: a, connection: db, table: t, cache: %s, keys: {%s}, columns: [found]}, "
            "shown: {type: select, input: find, columns: [found]}, "
            "out: {type: csv_destination, input: shown, path: out.csv}}",
            modes[i / 2], i % 2 ? "u: u" : "c: c");
        for (int pushes = 0; pushes < 2; pushes++) {
            run_successfully(fixture, project_on(fixture, POSTGRES, flow),
                             &(struct weir_run_options){.pushdown = pushes});
            assert_string_equal(read_file(fixture, "out.csv"), "found\n7\n");
        }
    }
}

static void compound_keys_of_every_type_are_asked_for(void **state)
{
    struct fixture *fixture =
        given(state, "CREATE TABLE t AS SELECT n::smallint AS i, md5(n::text)::uuid AS u, ('c' || n)::char(3) AS c, "
                     "('b' || n)::bpchar AS b, ('v' || n)::varchar(3) AS v, n::numeric(30,2) AS d, n > 1 AS y, "
                     "'2026-01-31'::date + n AS day, '2026-01-31 08:00+02'::timestamptz AS z, '\\x00ff'::bytea AS raw, "
                     "n AS found FROM generate_series(1, 9) n");
    const char *flow =
        "components: {a: {type: db_source, connection: db, query: SELECT * FROM t WHERE i < 3 ORDER BY i}, "
        "find: {type: lookup, input: a, connection: db, table: t, cache: none, columns: {again: found}, "
        "keys: {i: i, u: u, c: c, b: b, v: v, d: d, y: y, day: day, z: z, raw: raw}}, "
        "shown: {type: select, input: find, columns: [again]}, out: {type: csv_destination, input: shown, path: "
        "out.csv}}";
    struct run_result result = run_successfully(fixture, project_on(fixture, POSTGRES, flow), NULL);
    assert_string_equal(read_file(fixture, "out.csv"), "again\n1\n2\n");
    assert_int_equal(gauge_of(&result, "find")->counters[WEIR_REFERENCE_ROWS], 2);
}

static void what_the_server_would_change_quietly_is_a_row_error(void **state)
{
    static const char *const cases[][2] = {{"code\n\"abc \"\n", ""},
                                           {"r\n0.123456789\n", "r: float"},
                                           {"n\n007\n", ""},
                                           {"at\n2026-01-31 08:00:00.1234567\n", "at: timestamp"},
                                           {"whole\n08:00:00.5\n", ""}};
    struct fixture *fixture =
        given(state, "CREATE TABLE t(code varchar(3), r real, n numeric, at timestamp, whole time(0))");
    for (size_t i = 0; i < WEIR_COUNT(cases); i++) {
        write_file("in.csv", cases[i][0]);
        assert_contains(fails_on(fixture, POSTGRES, FORMAT(IMPORT("%s", "table: t"), cases[i][1])), "would not hold");
    }
}

static void a_refused_row_is_named_by_its_number(void **state)
{
    struct fixture *fixture = given(state, "CREATE TABLE t(id int, k int UNIQUE)");
    const char *message =
        fails_on(fixture, POSTGRES,
                 "buffer_rows: 100, components: {a: {type: row_generator, rows: 1500, columns: {k: cycle 1 to 1499}}, "
                 "load: {type: db_destination, input: a, connection: db, table: t}, more: {type: db_destination, "
                 "input: a, connection: db, table: u}}");
    assert_contains(message, "loading t: row 1,500: duplicate key");
    assert_contains(message, "(k)=(1)");
}

static void a_deferred_constraint_is_found_before_files_are_put_in_place(void **state)
{
    struct fixture *fixture =
        given(state, "CREATE TABLE t(id int UNIQUE DEFERRABLE INITIALLY DEFERRED); INSERT INTO t VALUES (1)");
    for (size_t i = 0; i < WEIR_COUNT(servers); i++) {
        assert_contains(fails_on(fixture, servers[i],
                                 "components: {a: {type: row_generator, rows: 1}, out: {type: csv_destination, input: "
                                 "a, path: out.csv}, "
                                 "load: {type: db_destination, input: a, connection: db, table: t, mode: append}}"),
                        "duplicate key");
        assert_null(strstr(folder_digest(fixture), "out.csv"));
    }
}

static void a_query_cannot_write_through_a_function(void **state)
{
    struct fixture *fixture = given(state, "CREATE TABLE t(n int); CREATE FUNCTION sneak() RETURNS int LANGUAGE sql AS "
                                           "'INSERT INTO t VALUES (1) RETURNING n'");
    for (size_t i = 0; i < WEIR_COUNT(servers); i++) {
        assert_contains(fails_on(fixture, servers[i], EXPORT("query: SELECT sneak()")), "read-only");
        assert_contains(fails_on(fixture, servers[i], "sql_before: {db: SELECT 1}, " EXPORT("query: SELECT sneak()")),
                        "read-only");
    }
    assert_string_equal(postgres_rows(fixture, "SELECT count(*) FROM t"), "0\n");
}

static void await_row(struct fixture *fixture, const char *sql)
{
    postgres_rows(fixture, FORMAT("SET statement_timeout = '60s'; DO $$BEGIN WHILE NOT EXISTS (%s) LOOP "
                                  "PERFORM pg_sleep(0.01), pg_stat_clear_snapshot(); END LOOP; END$$",
                                  sql));
}

#define SLEEPER "FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND pid <> pg_backend_pid()"

static void readers_share_one_snapshot(void **state)
{
    struct fixture *fixture =
        given(state, "CREATE TABLE t(n int PRIMARY KEY, v text); INSERT INTO t VALUES (1, 'old'); "
                     "CREATE FUNCTION held_up() RETURNS int LANGUAGE plpgsql AS "
                     "'BEGIN PERFORM pg_sleep(600); EXCEPTION WHEN query_canceled THEN RETURN 1; END'");
    struct weir_run *run = start_on(fixture, POSTGRES,
                                    "components: {a: {type: db_source, connection: db, query: SELECT held_up() AS n}, "
                                    "find: {type: lookup, input: a, connection: db, table: t, keys: {n: n}, cache: "
                                    "none}, out: {type: csv_destination, input: find, path: out.csv}}");
    await_row(fixture, "SELECT " SLEEPER);
    postgres_rows(fixture, "UPDATE t SET v = 'new'");
    postgres_rows(fixture, "SELECT pg_cancel_backend(pid) " SLEEPER);
    finish_as(fixture, run, WEIR_SUCCEEDED);
    assert_string_equal(read_file(fixture, "out.csv"), "n,v\n1,old\n");
}

static void passwords_come_from_the_environment_and_reach_no_message(void **state)
{
    static const char *const logins[] = {
        POSTGRES ", user: clerk, password: '${env:SECRET}'",
        POSTGRES ", url: 'postgresql://clerk:${env:SECRET}@/postgres'",
        POSTGRES ", url: 'user=clerk password=${env:SECRET}'",
        "type: odbc, user: clerk, password: '${env:SECRET}', connection_string: '" ODBC_STRING "'",
        "type: odbc, connection_string: '" ODBC_STRING ";UID=clerk;PWD=${env:SECRET}'",
    };
    struct fixture *fixture = given(state, "CREATE ROLE clerk LOGIN PASSWORD 'tulip @/;''}x'");
    for (size_t i = 0; i < WEIR_COUNT(logins); i++) {
        setenv("SECRET", "tulip @/;'}x", 1);
        assert_string_equal(succeeds_on(fixture, logins[i], EXPORT("query: SELECT current_user AS who")),
                            "who\nclerk\n");
        setenv("SECRET", "tulip@bulb", 1);
        const char *message = fails_on(fixture, logins[i], EXPORT("query: SELECT 1"));
        assert_contains(message, "cannot connect to db");
        assert_null(strstr(message, "tulip"));
    }
    static const char *const urls[] = {"postgresql://clerk:a@tulip@/postgres", "postgresql://clerk:tulip%zz@/postgres",
                                       "password=a tulip"};
    for (size_t i = 0; i < WEIR_COUNT(urls); i++) {
        setenv("SECRET", urls[i], 1);
        const char *message = fails_on(fixture, POSTGRES ", url: '${env:SECRET}'", EXPORT("query: SELECT 1"));
        assert_contains(message, "its url is not of the form");
        assert_null(strstr(message, "tulip"));
    }
    write_file("passwords", "*:*:*:clerk:tulip @/;'}x\n");
    chmod("passwords", 0600);
    setenv("PGPASSFILE", "passwords", 1);
    assert_string_equal(succeeds_on(fixture, POSTGRES ", user: clerk", EXPORT("query: SELECT current_user AS who")),
                        "who\nclerk\n");
}

static void a_literal_password_is_a_problem(void **state)
{
    static const char *const logins[] = {
        POSTGRES ", password: tulip",
        POSTGRES ", url: 'postgresql://clerk:tulip@/postgres'",
        POSTGRES ", url: 'postgresql://clerk:${who}@/postgres'",
        POSTGRES ", url: 'postgresql:///postgres?sslpassword=tulip'",
        POSTGRES ", url: \"user=clerk password = 'tulip'\"",
        "type: odbc, connection_string: 'DSN=x;Pwd={tulip}'",
        "type: odbc, connection_string: 'DSN=x;Password=${env:HALF}tulip'",
    };
    for (size_t i = 0; i < WEIR_COUNT(logins); i++) {
        struct weir_plan *plan = plan_on(*state, logins[i], EXPORT("table: t, columns: {n: int}"));
        assert_true(plan->problem_count > 0);
        assert_contains(plan->problems[0].message, "${env:NAME}");
        assert_null(strstr(plan->problems[0].message, "tulip"));
        weir_plan_free(plan);
    }
}

static void a_check_contacts_no_server(void **state)
{
    struct fixture *fixture = given(state, "CREATE TABLE t(n int, other text)");
    for (size_t i = 0; i < WEIR_COUNT(servers); i++) {
        struct weir_plan *plan = plan_on(fixture, servers[i], EXPORT("table: t, columns: {n: int}"));
        assert_int_equal(plan->problem_count, 0);
        assert_int_equal(plan->flows[0].components[0].outputs[0].schema.count, 1);
        weir_plan_free(plan);

        plan =
            plan_on(fixture, servers[i],
                    "components: {a: {type: row_generator}, "
                    "find: {type: lookup, input: a, connection: db, table: '[dbo].[r]', reference_columns: {n: int}, "
                    "keys: {Id: n}}, "
                    "mark: {type: sql_command, input: find, connection: db, sql: 'DELETE FROM r WHERE n = :Id'}, "
                    "load: {type: db_destination, input: mark, connection: db, table: t, mode: upsert, keys: [Idd]}}");
        assert_int_equal(plan->problem_count, 1);
        assert_contains(plan->problems[0].message, "did you mean Id?");
        weir_plan_free(plan);
    }
}

/* Every run connects, so only some allocations are failed; WEIR_SWEEP_ALL takes each in turn. */
static void running_out_of_memory_commits_all_or_nothing(void **state)
{
    const char *flow = "components: {a: {type: db_source, connection: db, query: 'SELECT n, :who::text AS s FROM r'}, "
                       "find: {type: lookup, input: a, connection: db, table: r, keys: {n: n}, cache: none}, "
                       "mark: {type: sql_command, input: find, connection: db, sql: 'INSERT INTO t VALUES (-1, :s)'}, "
                       "load: {type: db_destination, input: mark, connection: db, table: t, mode: upsert, keys: [n], "
                       "on_error: ignore}}";
    struct fixture *fixture =
        given(state, "CREATE TABLE r(n int PRIMARY KEY); INSERT INTO r VALUES (1); CREATE TABLE t(n int, s text)");
    struct fault_plan *faults = &fixture->host->memory_faults;
    unsigned successes = 0;
    for (size_t i = 0; i < WEIR_COUNT(servers); i++) {
        struct weir_error error;
        struct weir_project *project =
            weir_project_from_text(fixture->host, "flow.yaml", project_on(fixture, servers[i], flow), &error);
        bool struck = true;
        for (uint64_t at = 1; struck; at += getenv("WEIR_SWEEP_ALL") ? 1 : 11) {
            faults->operations = 0;
            faults->fail_at = at;
            struct weir_run *run = weir_run_start(project, &(struct weir_run_options){.threads = 1}, &error);
            successes += run && weir_run_wait(run, -1) == WEIR_SUCCEEDED;
            weir_run_free(run);
            struck = faults->operations >= at;
            faults->fail_at = 0;
        }
        weir_project_free(project);
    }
    assert_true(successes >= WEIR_COUNT(servers));
    assert_string_equal(postgres_rows(fixture, "SELECT n, count(*), min(s) = max(s) FROM t GROUP BY n ORDER BY n"),
                        FORMAT("-1|%u|t\n1|1|t\n", successes));
}

static void the_inbox_sample_loads_each_file_once(void **state)
{
    static const char audit[] = "SELECT file, read, loaded, rejected FROM audit WHERE started <= ended ORDER BY ended";
    struct fixture *fixture = *state;
    const char *output;
    postgres_empty(fixture);
    assert_int_equal(
        run_shell(fixture, &output,
                  "cp -R '%s'/samples/postgres/inbox/* . && "
                  "printf 'OrderId,PlacedAt,Customer,Amount\\n7,2026-02-03 08:00:00,Gus,oops\\n' >inbox/late.csv && "
                  "weir run inbox.yaml",
                  WEIR_SOURCE_DIR),
        1);
    assert_contains(output, "late.csv was not loaded");
    assert_contains(read_file(fixture, "alerts.txt"), "oops");
    assert_string_equal(postgres_rows(fixture, audit), "2026-02-01.csv|3|2|1\n2026-02-02.csv|4|2|1\n");
    assert_contains(read_file(fixture, "rejects/2026-02-01.csv"), "Bruno");

    assert_int_equal(run_shell(fixture, &output,
                               "sed -i s/oops/9/ inbox/late.csv && cp archive/*01.csv inbox/again.csv && "
                               "weir run inbox.yaml && ls inbox archive"),
                     0);
    assert_string_equal(output, "archive:\n2026-02-01.csv\n2026-02-02.csv\nagain.csv\nlate.csv\n\ninbox:\n");
    assert_string_equal(postgres_rows(fixture, "SELECT \"OrderId\" FROM orders ORDER BY 1"),
                        "7\n1001\n1003\n1004\n1006\n");
}

static void the_samples_three_joins_agree(void **state)
{
    static const char *const flows[] = {"make-tables sorts", "ordered-sources", "pushdown"};
    struct fixture *fixture = *state;
    const char *output, *first = NULL;
    run_shell(fixture, NULL, "sed 's/25000/250/; s/170000/1700/' '%s/samples/postgres/three-joins.yaml' >joins.yaml",
              WEIR_SOURCE_DIR);
    for (size_t i = 0; i < WEIR_COUNT(flows); i++) {
        if (run_shell(fixture, &output, "weir run joins.yaml %s", flows[i]) != 0)
            fail_msg("%s", output);
        output = postgres_rows(fixture, "SELECT count(*), sum(hashtext(a::text)) FROM weir_answer a");
        first = first ? first : output;
        assert_memory_equal(output, "1700|", 5);
        assert_string_equal(output, first);
        postgres_rows(fixture, "TRUNCATE weir_answer");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(types_are_exact_whatever_the_servers_defaults),
        FIXTURE_TEST(compound_keys_of_every_type_are_asked_for),
        FIXTURE_TEST(a_lookup_finds_a_key_as_its_column_stores_it),
        FIXTURE_TEST(what_the_server_would_change_quietly_is_a_row_error),
        FIXTURE_TEST(a_refused_row_is_named_by_its_number),
        FIXTURE_TEST(a_deferred_constraint_is_found_before_files_are_put_in_place),
        FIXTURE_TEST(a_query_cannot_write_through_a_function),
        FIXTURE_TEST(readers_share_one_snapshot),
        FIXTURE_TEST(passwords_come_from_the_environment_and_reach_no_message),
        FIXTURE_TEST(a_literal_password_is_a_problem),
        FIXTURE_TEST(a_check_contacts_no_server),
        FIXTURE_TEST(running_out_of_memory_commits_all_or_nothing),
        FIXTURE_TEST(the_samples_three_joins_agree),
        FIXTURE_TEST(the_inbox_sample_loads_each_file_once),
    };
    return cmocka_run_group_tests(tests, postgres_server_start, postgres_server_stop);
}
