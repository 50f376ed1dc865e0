/* What is particular to PostgreSQL and SQLite through ODBC. */
#include "database/flows.h"
#include "support/postgres_server.h"

#include <string.h>

#define FORMAT(...) weir_arena_format(&fixture->arena, __VA_ARGS__)
#define ADDRESS "Driver={PostgreSQL Unicode};Server=${env:PGHOST};Database=postgres;CommLog=0"
#define POSTGRES "type: odbc, user: postgres, connection_string: '" ADDRESS "'"
#define SQLITE "type: odbc, connection_string: 'Driver=SQLite3;Database=a.db;SyncPragma=OFF'"

static struct fixture *given(void **state, const char *sql)
{
    postgres_empty(*state);
    postgres_rows(*state, sql);
    return *state;
}

static void moments_are_in_utc_and_defaults_in_the_servers_zone(void **state)
{
    struct fixture *fixture =
        given(state, "CREATE TABLE t(z timestamptz, zone text DEFAULT current_setting('TimeZone')); "
                     "ALTER DATABASE postgres SET TimeZone = 'Pacific/Auckland'");
    write_file("in.csv", "z\n2026-01-31 08:00:00\n");
    succeeds_on(fixture, POSTGRES, IMPORT("z: timestamp", "table: t"));
    assert_string_equal(succeeds_on(fixture, POSTGRES, EXPORT("table: t")),
                        "z,zone\n2026-01-31 08:00:00,Pacific/Auckland\n");
    assert_string_equal(postgres_rows(fixture, "SELECT z FROM t"), "2026-01-31 08:00:00+00\n");
    assert_contains(fails_on(fixture, POSTGRES, EXPORT("query: \"SELECT 'infinity'::timestamp\"")), "infinity");
    assert_contains(fails_on(fixture, POSTGRES, EXPORT("query: \"SELECT '0044-03-15 BC'::date\"")), "BC");
}

static void what_postgres_would_change_is_a_row_error(void **state)
{
    static const char *const cases[][3] = {{"varchar(3)", "abc", "abc "},     {"money", "1.01", "1.005"},
                                           {"numeric(5,-2)", "1200", "1234"}, {"\"char\"", "x", "xyz"},
                                           {"interval(0)", "1 s", "1.5 s"},   {"numeric(5,1)[]", "{1.5}", "{1.55}"}};
    for (size_t i = 0; i < WEIR_COUNT(cases); i++) {
        struct fixture *fixture = *state;
        given(state, FORMAT("CREATE TABLE t(id int, v %s)", cases[i][0]));
        write_file("in.csv", FORMAT("id,v\n1,%s\n2,%s\n3,\n", cases[i][1], cases[i][2]));
        assert_string_equal(succeeds_on(fixture, POSTGRES, IMPORT_REDIRECTING("v: text", "table: t")), "id\n2\n");
    }
    write_bytes("in.csv", "id,v\n2,a\0b\n", 11);
    assert_string_equal(succeeds_on(*state, POSTGRES, IMPORT_REDIRECTING("", "table: with_nul")), "id\n2\n");
    assert_string_equal(succeeds_on(*state, SQLITE, IMPORT_REDIRECTING("", "table: with_nul")), "id\n2\n");
}

static void a_fault_of_the_statement_fails_the_flow(void **state)
{
    struct fixture *fixture =
        given(state, "CREATE TABLE t(id int PRIMARY KEY, needed int NOT NULL); INSERT INTO t VALUES (1, 1); "
                     "CREATE VIEW shown AS SELECT * FROM t");
    write_file("in.csv", "id\n5\n");
    assert_contains(fails_on(fixture, POSTGRES, IMPORT("", "table: t, mode: replace, on_error: ignore")), "needed");
    fails_on(fixture, POSTGRES,
             "components: {a: {type: csv_source, path: in.csv}, b: {type: sql_command, input: a, connection: db, "
             "on_error: ignore, sql: 'UPDATE t SET needed = :who'}}");
    assert_contains(fails_on(fixture, POSTGRES, "sql_before: {db: 'BEGIN; DELETE FROM t; END'}, " EXPORT("table: t")),
                    "refused");
    postgres_rows(fixture, "CREATE TABLE child(id int REFERENCES t ON DELETE CASCADE)");
    assert_contains(fails_on(fixture, POSTGRES, IMPORT("", "table: shown, mode: replace")), "rows of child");
    /* So set, the driver rolls back as weir finds that the table is missing. */
    assert_contains(fails_on(fixture, "type: odbc, user: postgres, connection_string: '" ADDRESS ";Protocol=7.4-1'",
                             "sql_before: {db: DELETE FROM t}, " IMPORT("", "table: fresh")),
                    "was ended");
    assert_string_equal(postgres_rows(fixture, "SELECT *, to_regclass('fresh') FROM t"), "1|1|None\n");
}

static void a_flow_does_not_wait_for_ever_on_its_own_lock(void **state)
{
    struct fixture *fixture = given(state, "CREATE TABLE t(\"Id\" int PRIMARY KEY)");
    assert_contains(fails_on(fixture,
                             POSTGRES ", lock_timeout: 0.1}, other: {type: odbc, user: postgres, lock_timeout: 0.1, "
                                      "connection_string: '" ADDRESS ";Port=5432'",
                             "components: {a: {type: row_generator, rows: 1}, "
                             "b: {type: db_destination, input: a, connection: db, table: t, mode: append}, "
                             "c: {type: db_destination, input: a, connection: other, table: t, mode: append}}"),
                    "use one for both");
    sqlite_rows(fixture, "a.db", "CREATE TABLE t(Id int)");
    assert_contains(fails_on(fixture,
                             SQLITE ", lock_timeout: 0.1}, other: {type: sqlite, path: a.db, lock_timeout: 0.1",
                             "sql_before: {other: DELETE FROM t, db: DELETE FROM t}, " EXPORT("table: t")),
                    "locked");
}

static void a_row_past_the_budget_is_refused(void **state)
{
    static const char *const cases[][2] = {{POSTGRES, "repeat('a', 30000000)"}, {SQLITE, "zeroblob(90000000)"}};
    struct fixture *fixture = *state;
    for (size_t i = 0; i < WEIR_COUNT(cases); i++) {
        const char *flow =
            FORMAT(EXPORT("query: \"SELECT v FROM (SELECT NULL v UNION ALL SELECT %s) t\""), cases[i][1]);
        struct run_result result = run_project(fixture, project_on(fixture, cases[i][0], flow),
                                               &(struct weir_run_options){.memory_budget = 16 << 20});
        assert_contains(result.messages, "run with --memory");
    }
}

static void a_dimension_finds_no_change_in_what_was_just_stored(void **state)
{
    static const char *const connections[] = {"type: postgres", POSTGRES};
    const char *rows = "k,r,g,c\nab,0.1,{F540AE3F-98ac-4306-88fb-a8c99a9ba743},cd\n";
    for (size_t i = 0; i < WEIR_COUNT(connections); i++) {
        struct fixture *fixture = given(state, "CREATE TABLE t(k char(5), r real, g uuid, c char(5))");
        write_file("in.csv", FORMAT("%sx,1,,cd\n", rows));
        succeeds_on(fixture, connections[i], IMPORT("r: float", "table: t"));
        write_file("in.csv", FORMAT("%sx,1,,CD\n", rows));
        assert_string_equal(succeeds_on(fixture, connections[i],
                                        "components: {a: {type: csv_source, path: in.csv, columns: {r: float}}, "
                                        "b: {type: slowly_changing_dimension, input: a, connection: db, table: t, "
                                        "keys: {k: k}, historical: [r, g, c]}, "
                                        "out: {type: csv_destination, input: b.unchanged, path: out.csv}}"),
                            rows);
    }
}

static void policies_identities_and_encodings_are_met_alike(void **state)
{
    static const char *const connections[] = {"type: postgres, database: old",
                                              "type: odbc, user: postgres, connection_string: 'Database=old;"
                                              "Driver={PostgreSQL Unicode};Server=${env:PGHOST};CommLog=0'"};
    struct fixture *fixture = given(state, "CREATE ROLE clerk");
    postgres_rows(fixture, "CREATE DATABASE old ENCODING 'WIN1252' LOCALE_PROVIDER libc TEMPLATE template0");
    for (size_t i = 0; i < WEIR_COUNT(connections); i++) {
        write_file("in.csv", "id,k,c,n\n7,€,a,0.123456789\n8,é,a\t,1\n99,x,,\n");
        assert_string_equal(
            succeeds_on(fixture, connections[i],
                        "sql_before: {db: \"DROP TABLE IF EXISTS t; CREATE TABLE t(id int GENERATED ALWAYS AS "
                        "IDENTITY, k text, c char(3), n numeric); "
                        "INSERT INTO t(k) VALUES ('€'); ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON t "
                        "USING (id < 9); "
                        "GRANT ALL ON t, t_id_seq TO clerk; SET LOCAL ROLE clerk\"}, " IMPORT_REDIRECTING(
                            "", "table: t, mode: upsert, keys: [k]")),
            "id\n99\n");
        const char *rows = "id,k,c,n\n8,é,a\t ,1\n1,€,a  ,0.123456789\n";
        assert_string_equal(succeeds_on(fixture, connections[i], EXPORT("table: t, columns: {n: text}, order_by: [k]")),
                            rows);
        assert_string_equal(succeeds_on(fixture, connections[i], EXPORT("table: t, columns: {n: text}, order_by: [c]")),
                            rows);
    }
}

static void sqlites_values_are_kept_and_compared_as_they_are(void **state)
{
    struct fixture *fixture = *state;
    sqlite_rows(fixture, "a.db", "CREATE TABLE t(loose, r real, s text, at timestamp)");
    const char *rows = "loose,r,s,at\n10,0.30000000000000004,X'41',2026-01-31 00:00:00\n";
    write_file("in.csv", rows);
    succeeds_on(fixture, SQLITE, IMPORT("loose: int, r: float, at: timestamp", "table: t"));
    assert_string_equal(
        succeeds_on(fixture, SQLITE, EXPORT("query: 'SELECT * FROM t WHERE loose > :nine AND at <= :day'")), rows);
    assert_contains(fails_on(fixture, SQLITE, EXPORT("query: 'SELECT * FROM t WHERE loose > :code'")),
                    "text or a number");
    sqlite_rows(fixture, "a.db", "UPDATE t SET at = '2026-01-31T00:00:00'");
    assert_contains(fails_on(fixture, SQLITE, IMPORT("at: timestamp", "table: t, mode: upsert, keys: [at]")),
                    "type: sqlite");
    sqlite_rows(fixture, "a.db", "UPDATE t SET s = at");
    assert_contains(fails_on(fixture, SQLITE, EXPORT("query: 'SELECT * FROM t WHERE s > datetime(:day)'")),
                    "type: sqlite");
}

static void sqlites_binary_column_takes_any_length(void **state)
{
    sqlite_rows(*state, "a.db", "CREATE TABLE t(b BINARY)");
    write_file("in.csv", "b\n0102\n");
    succeeds_on(*state, SQLITE, IMPORT("b: bytes", "table: t"));
    assert_string_equal(succeeds_on(*state, SQLITE, EXPORT("query: 'SELECT length(b) AS n FROM t'")), "n\n2\n");
}

static void sqlites_triggers_neither_repeat_a_row_nor_commit(void **state)
{
    struct fixture *fixture = *state;
    sqlite_rows(fixture, "a.db",
                "CREATE TABLE t(id integer, v text UNIQUE ON CONFLICT ROLLBACK); INSERT INTO t VALUES (1, 'old'); "
                "CREATE VIEW shown AS SELECT * FROM t; "
                "CREATE TRIGGER i INSTEAD OF INSERT ON shown BEGIN INSERT INTO t VALUES (new.id, new.v); END; "
                "CREATE TRIGGER u INSTEAD OF UPDATE ON shown BEGIN UPDATE t SET v = new.v WHERE id = new.id; END");
    write_file("in.csv", "id,v\n1,new\n");
    succeeds_on(fixture, SQLITE, IMPORT("", "table: shown, mode: upsert, keys: [id]"));
    write_file("in.csv", "id,v\n2,new\n3,more\n");
    assert_contains(fails_on(fixture, SQLITE, IMPORT_REDIRECTING("", "table: t, mode: append")), "whole transaction");
    assert_string_equal(sqlite_rows(fixture, "a.db", "SELECT * FROM t"), "1|new\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(moments_are_in_utc_and_defaults_in_the_servers_zone),
        FIXTURE_TEST(what_postgres_would_change_is_a_row_error),
        FIXTURE_TEST(a_fault_of_the_statement_fails_the_flow),
        FIXTURE_TEST(a_flow_does_not_wait_for_ever_on_its_own_lock),
        FIXTURE_TEST(a_row_past_the_budget_is_refused),
        FIXTURE_TEST(a_dimension_finds_no_change_in_what_was_just_stored),
        FIXTURE_TEST(policies_identities_and_encodings_are_met_alike),
        FIXTURE_TEST(sqlites_values_are_kept_and_compared_as_they_are),
        FIXTURE_TEST(sqlites_binary_column_takes_any_length),
        FIXTURE_TEST(sqlites_triggers_neither_repeat_a_row_nor_commit),
    };
    return cmocka_run_group_tests(tests, postgres_server_start, postgres_server_stop);
}
