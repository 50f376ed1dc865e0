/* MariaDB through its ODBC driver, on a throwaway server whose own settings are the laxest. */
#include "database/flows.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FORMAT(...) weir_arena_format(&fixture->arena, __VA_ARGS__)
#define ADDRESS "Driver={MariaDB Unicode};Socket=${env:WEIR_TEST_MARIADB}/socket;Database=d"
#define MARIADB "type: odbc, user: root, connection_string: '" ADDRESS "'"

enum { START_NAPS = 6000, NAP_MICROSECONDS = 10000 };

static FILE *keeper;

/* The shell waits for its standard input to close, which it does however the test program ends, and then clears up. */
static int start_server(void **state)
{
    static char folder[] = "/tmp/weir-mariadb-XXXXXX"; /* a socket's path must be short */
    static const char script[] =
        "cd \"$WEIR_TEST_MARIADB\" || exit; trap 'kill -9 $!; wait; rm -rf \"$WEIR_TEST_MARIADB\"' EXIT; "
        "set -- --no-defaults --datadir=\"$PWD/data\" --innodb-log-file-size=8M --innodb-flush-method=nosync; "
        "mariadb-install-db \"$@\" --auth-root-authentication-method=normal >log 2>&1; /usr/sbin/mariadbd \"$@\" "
        "--tmpdir=\"$PWD\" --socket=\"$PWD/socket\" "
        "--skip-networking --user=\"$(id -un)\" "
        "--sql-mode= --default-time-zone=+13:00 >log 2>&1 </dev/null & "
        "read -r _";
    (void)state;
    if (access("/usr/sbin/mariadbd", X_OK) != 0)
        fail_msg("MariaDB is not installed; scripts/test installs it");
    if (!mkdtemp(folder) || setenv("WEIR_TEST_MARIADB", folder, 1) != 0 ||
        !(keeper = popen(script, "we"))) /* NOLINT(cert-env33-c) */
        return -1;
    struct weir_label socket = weir_label_format("%s/socket", folder);
    for (int naps = 0; naps < START_NAPS && access(socket.text, F_OK) != 0; naps++)
        usleep(NAP_MICROSECONDS);
    return access(socket.text, F_OK);
}

static int stop_server(void **state)
{
    (void)state;
    return pclose(keeper) < 0;
}

/* Gives a line for each row, with tabs between values. */
static const char *rows_of(struct fixture *fixture, const char *sql)
{
    const char *output;
    write_file("script.sql",
               FORMAT("CREATE DATABASE IF NOT EXISTS d CHARSET utf8mb4; USE d;\nDELIMITER //\n%s//\n", sql));
    if (run_shell(fixture, &output,
                  "mariadb --no-defaults --default-character-set=utf8mb4 -u root -N -S \"$WEIR_TEST_MARIADB/socket\" "
                  "<script.sql"))
        fail_msg("%s\n%s", sql, output);
    return output;
}

static struct fixture *given(void **state, const char *sql)
{
    rows_of(*state, "DROP DATABASE d");
    rows_of(*state, sql);
    return *state;
}

static struct run_result dry_run(struct fixture *fixture, const char *flow)
{
    return run_project(fixture, project_on(fixture, MARIADB, flow), &(struct weir_run_options){.mode = WEIR_DRY_RUN});
}

static void every_type_comes_back_as_it_went(void **state)
{
    struct fixture *fixture = given(state, "DO 0");
    const char *rows = "i,s,d,f,day,t,at,raw\n"
                       "1,\"\",1234567890123456789012345678.0123456789,0.30000000000000004,0001-01-01,08:00:00.25,"
                       "0026-01-31 08:00:00.123456,005c0aff\n2,,,,,,,\n"
                       "3,\\𝄞 ,0.0000000000,1e+300,9999-12-31,00:00:00,1960-01-01 00:00:00,00\n";
    write_file("in.csv", rows);
    succeeds_on(
        fixture, MARIADB,
        IMPORT("i: int, d: 'decimal(38,10)', f: float, day: date, t: time, at: timestamp, raw: bytes", "table: t"));
    assert_string_equal(succeeds_on(fixture, MARIADB, EXPORT("table: t")), rows);
    assert_string_equal(
        succeeds_on(fixture, MARIADB,
                    EXPORT("query: 'SELECT CAST(1234567 AS float) f, CAST(0.1 AS float) g, d + :price d "
                           "FROM t WHERE i = 1', columns: {d: 'decimal(38,10)'}")),
        "f,g,d\n1234567,0.1,1234567890123456789012345680.5123456789\n");
}

static void long_text_comes_back_whole(void **state)
{
    struct fixture *fixture =
        given(state, "CREATE TABLE t(id int, v varchar(1000), l longtext); INSERT INTO t SELECT seq, concat(seq, "
                     "repeat('é', (seq % 3 = 0) * 700)), if(seq % 100, concat('a', char(0), 'b'), repeat('😀', 3000)) "
                     "FROM seq_1_to_1500");
    succeeds_on(fixture, MARIADB,
                "components: {a: {type: db_source, connection: db, table: t}, "
                "load: {type: db_destination, input: a, connection: db, table: copy}}");
    assert_string_equal(rows_of(fixture, "SELECT count(*), sum(hex(t.v) = hex(c.v) AND hex(t.l) = hex(c.l)) "
                                         "FROM copy c JOIN t USING (id)"),
                        "1500\t1500\n");
}

static void a_dry_run_or_a_failure_leaves_nothing(void **state)
{
    struct fixture *fixture = given(state, "CREATE TABLE keep AS SELECT 1 id");
    write_file("in.csv", "id\n5\n");
    const char *flow = "sql_before: {db: DELETE FROM keep}, " IMPORT("id: int", "table: fresh");
    assert_int_equal(dry_run(fixture, flow).outcome, WEIR_SUCCEEDED);
    assert_contains(fails_on(fixture, MARIADB, FORMAT("%s, sql_after: {db: SELECT nothing}", flow)), "nothing");
    assert_string_equal(rows_of(fixture, "SHOW TABLES; SELECT * FROM keep"), "keep\n1\n");
    succeeds_on(fixture, MARIADB, flow);
    assert_string_equal(rows_of(fixture, "SELECT * FROM keep; SELECT * FROM fresh"), "5\n");
}

static void what_could_not_be_undone_is_refused(void **state)
{
    static const char *const cases[][2] = {{"CREATE INDEX i ON keep(id)", "could commit"},
                                           {"TRUNCATE keep", "use DELETE"},
                                           {"LOCK TABLES keep WRITE", "would commit"},
                                           {"SET autocommit = 1", "would commit"},
                                           {"DELETE FROM d.`old`", "MyISAM"},
                                           {"UPDATE keep k, old o SET o.id = 2", "MyISAM"},
                                           {"DELETE FROM over_old", "MyISAM"},
                                           {"INSERT INTO logged VALUES (2)", "MyISAM"},
                                           {"EXECUTE IMMEDIATE 'DELETE FROM old'", "MyISAM"},
                                           {"CALL commits()", "would commit"},
                                           {"CALL empties_old", "MyISAM"}};
    struct fixture *fixture =
        given(state, "CREATE TABLE keep AS SELECT 1 id; CREATE TABLE old ENGINE = MyISAM AS SELECT 1 id; "
                     "CREATE VIEW over_old AS SELECT * FROM old; CREATE TABLE logged(id int); "
                     "CREATE TRIGGER logs AFTER INSERT ON logged FOR EACH ROW INSERT INTO old VALUES (new.id); "
                     "CREATE PROCEDURE commits() COMMIT; CREATE PROCEDURE empties_old() DELETE FROM old");
    write_file("in.csv", "id\n5\n");
    const char *replace = IMPORT("id: int", "table: keep, mode: replace");
    for (size_t i = 0; i < WEIR_COUNT(cases); i++)
        assert_contains(dry_run(fixture, FORMAT("%s, sql_after: {db: \"%s\"}", replace, cases[i][0])).messages,
                        cases[i][1]);
    assert_contains(dry_run(fixture, IMPORT("id: int", "table: old, mode: replace")).messages, "ENGINE = InnoDB");
    assert_string_equal(rows_of(fixture, "SELECT * FROM keep, old"), "1\t1\n");
    rows_of(fixture, "CREATE PROCEDURE hides() EXECUTE IMMEDIATE concat('INS', 'ERT old SET id = 2')");
    assert_contains(dry_run(fixture, FORMAT("%s, sql_after: {db: CALL hides}", replace)).messages, "as it runs");
    assert_string_equal(rows_of(fixture, "SELECT * FROM old"), "1\n");
    succeeds_on(fixture, MARIADB,
                FORMAT("%s, sql_after: {db: 'CREATE TEMPORARY TABLE few SELECT * FROM old; INSERT INTO keep SELECT * "
                       "FROM old'}",
                       replace));
}

static void an_upsert_neither_repeats_nor_merges_rows(void **state)
{
    struct fixture *fixture = given(state, "CREATE TABLE t(k varchar(9), id int)");
    write_file("in.csv", "k,id\nabc,1\nABC,2\n\"abc \",3\nábc,4\n");
    for (int load = 0; load < 2; load++) {
        assert_string_equal(succeeds_on(fixture, MARIADB, IMPORT_REDIRECTING("", "table: t, mode: upsert, keys: [k]")),
                            "id\n2\n3\n4\n");
        succeeds_on(fixture, MARIADB, IMPORT("", "table: made, mode: upsert, keys: [k]"));
    }
    assert_string_equal(rows_of(fixture, "SELECT * FROM t; SELECT count(*) FROM made"), "abc\t1\n4\n");
}

static void what_the_server_would_change_is_a_row_error(void **state)
{
    /* A column, and weir's type; a value that it holds, and one that it does not. */
    static const char *const cases[][4] = {{"varchar(3)", "text", "abc", "toolong"},
                                           {"varchar(3)", "text", "ab ", "abc "},
                                           {"char(3)", "text", "a", "a "},
                                           {"varchar(3) CHARSET latin1", "text", "é", "Ł"},
                                           {"enum('a','b')", "text", "a", "A"},
                                           {"set('a','b')", "text", "\"a,b\"", "\"b,a\""},
                                           {"tinyint", "int", "127", "300"},
                                           {"int AUTO_INCREMENT KEY", "int", "0", "3000000000"},
                                           {"year", "int", "2026", "26"},
                                           {"float", "float", "1234567", "0.123456789"},
                                           {"double(9,2)", "float", "1.25", "1.005"},
                                           {"double", "float", "0.1", "NaN"},
                                           {"binary(2)", "bytes", "0102", "01"},
                                           {"datetime", "timestamp", "0026-01-31 08:00:00", "2026-01-31 08:00:00.5"},
                                           {"timestamp NOT NULL", "timestamp", "2026-01-31 08:00:00", ""}};
    for (size_t i = 0; i < WEIR_COUNT(cases); i++) {
        struct fixture *fixture = *state;
        given(state, FORMAT("CREATE TABLE t(id int, v %s)", cases[i][0]));
        write_file("in.csv", FORMAT("id,v\n1,%s\n2,%s\n", cases[i][2], cases[i][3]));
        assert_string_equal(succeeds_on(fixture, MARIADB, FORMAT(IMPORT_REDIRECTING("v: %s", "table: t"), cases[i][1])),
                            "id\n2\n");
        assert_string_equal(succeeds_on(fixture, MARIADB, EXPORT("table: t")), FORMAT("id,v\n1,%s\n", cases[i][2]));
    }
    assert_string_equal(rows_of(*state, "SELECT v FROM t"), "2026-01-31 21:00:00\n");
}

static void replace_does_no_more_than_it_says(void **state)
{
    struct fixture *fixture =
        given(state, "CREATE TABLE parent(id int KEY, needed int NOT NULL); CREATE VIEW shown AS SELECT * FROM parent; "
                     "CREATE TABLE child(id int, FOREIGN KEY (id) REFERENCES parent(id) ON DELETE CASCADE)");
    write_file("in.csv", "id\n5\n");
    assert_contains(fails_on(fixture, MARIADB, IMPORT("", "table: parent, mode: replace")), "rows of child");
    assert_contains(fails_on(fixture, MARIADB, IMPORT("", "table: shown, mode: replace")), "is a view");
    assert_contains(fails_on(fixture, MARIADB, IMPORT("", "table: parent, on_error: ignore")), "needed");
    assert_contains(fails_on(fixture, MARIADB, IMPORT("", "table: parnet")), "did you mean parent?");
}

static void a_lookup_finds_the_same_in_every_cache_mode(void **state)
{
    static const char *const modes[] = {"full", "partial", "none"};
    struct fixture *fixture = given(
        state, "CREATE TABLE t(k varchar(3) CHARSET latin1 KEY, id int); INSERT INTO t VALUES ('é', 1), ('a', 2)");
    write_file("in.csv", "k\né\nŁ\nA\na\ne\ntoolong\n");
    for (size_t i = 0; i < WEIR_COUNT(modes); i++)
        assert_string_equal(
            succeeds_on(fixture, MARIADB,
                        FORMAT("components: {a: {type: csv_source, path: in.csv}, find: {type: lookup, input: a, "
                               "connection: db, table: t, keys: {k: k}, no_match: ignore, cache: %s}, "
                               "out: {type: csv_destination, input: find, path: out.csv}}",
                               modes[i])),
            "k,id\né,1\nŁ,\nA,\na,2\ne,\ntoolong,\n");
}

static void text_is_never_compared_as_zero(void **state)
{
    struct fixture *fixture = given(state, "CREATE TABLE t AS SELECT 0 id");
    assert_contains(fails_on(fixture, MARIADB, EXPORT("query: 'SELECT * FROM t WHERE id = :who'")), "its own type");
    assert_contains(
        fails_on(fixture, MARIADB, "sql_before: {db: 'DELETE FROM t WHERE id = :who'}, " EXPORT("table: t")),
        "its own type");
    assert_string_equal(succeeds_on(fixture, MARIADB, EXPORT("query: 'SELECT * FROM t WHERE id < :code'")), "id\n0\n");
}

static void a_parameter_in_a_subquery_is_not_read_as_bytes(void **state)
{
    assert_string_equal(
        succeeds_on(given(state, "DO 0"), MARIADB, EXPORT("query: 'SELECT * FROM (SELECT :nine n, unhex(41) b) t'")),
        "n,b\n9,41\n");
}

static void a_row_past_the_budget_is_refused(void **state)
{
    struct fixture *fixture = given(state, "CREATE TABLE t AS SELECT repeat('a', 15000000) v");
    struct run_result result = run_project(fixture, project_on(fixture, MARIADB, EXPORT("table: t")),
                                           &(struct weir_run_options){.memory_budget = 16 << 20});
    assert_contains(result.messages, "run with --memory");
}

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>

/* The driver loses a few bytes of its own over some statements. */
const char *__lsan_default_suppressions(void)
{
    return "leak:libmaodbc.so";
}
#endif

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(every_type_comes_back_as_it_went),
        FIXTURE_TEST(long_text_comes_back_whole),
        FIXTURE_TEST(a_dry_run_or_a_failure_leaves_nothing),
        FIXTURE_TEST(what_could_not_be_undone_is_refused),
        FIXTURE_TEST(an_upsert_neither_repeats_nor_merges_rows),
        FIXTURE_TEST(what_the_server_would_change_is_a_row_error),
        FIXTURE_TEST(replace_does_no_more_than_it_says),
        FIXTURE_TEST(a_lookup_finds_the_same_in_every_cache_mode),
        FIXTURE_TEST(text_is_never_compared_as_zero),
        FIXTURE_TEST(a_parameter_in_a_subquery_is_not_read_as_bytes),
        FIXTURE_TEST(a_row_past_the_budget_is_refused),
    };
    return cmocka_run_group_tests(tests, start_server, stop_server);
}
