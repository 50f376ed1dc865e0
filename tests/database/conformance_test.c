/* What holds for every kind of connection. Each test runs on each, and reads its results back through weir.
 * Arguments may name one kind, and a pattern of tests. For sqlserver, see support/tsql_server.h. */
#include "database/flows.h"
#include "database/mariadb_server.h"
#include "io/db/database.h"
#include "plan/connection.h"
#include "support/postgres_server.h"
#include "support/tsql_server.h"
#include "weir/connections.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FORMAT(...) weir_arena_format(&fixture->arena, __VA_ARGS__)

static const char *file_rows(struct fixture *fixture, const char *sql)
{
    return sqlite_rows(fixture, "a.db", sql);
}

static void file_empty(struct fixture *fixture)
{
    (void)fixture;
    remove("a.db");
}

#define ON_SQLITE .product = "SQLite", .identity = "", .rows = file_rows, .empty = file_empty
#define ON_POSTGRES                                                                                                    \
    .product = "PostgreSQL", .identity = "GENERATED ALWAYS AS IDENTITY", .rows = postgres_rows,                        \
    .empty = postgres_empty, .sleep = "SELECT pg_sleep(600)",                                                          \
    .list_kills = "SELECT format('SELECT pg_terminate_backend(%s);', pid) FROM pg_stat_activity WHERE backend_type = " \
                  "'client backend' AND pid <> pg_backend_pid()"

static const struct driver {
    const char *name, *product, *connection;
    const char *(*rows)(struct fixture *fixture, const char *sql);
    void (*empty)(struct fixture *fixture);
    const char *sleep;      /* a statement that takes minutes; NULL if there is no server */
    const char *list_kills; /* gives the statements that end every other connection */
    const char *identity;   /* makes the database number a key */
    bool cannot_probe;      /* an indexed reference is read whole */
    bool commits_ddl;       /* so weir refuses it */
} drivers[] = {
    {.name = "sqlite", .connection = "type: sqlite, path: a.db", ON_SQLITE},
    {.name = "postgres", .connection = "type: postgres", ON_POSTGRES},
    {.name = "odbc to postgres",
     .connection = "type: odbc, user: postgres, connection_string: 'Driver={PostgreSQL Unicode};Server=${env:PGHOST};"
                   "Database=postgres;CommLog=0;UseDeclareFetch=1'",
     ON_POSTGRES},
    {.name = "odbc to sqlite",
     .connection = "type: odbc, connection_string: 'Driver=SQLite3;Database=a.db;SyncPragma=OFF'",
     ON_SQLITE,
     .cannot_probe = true},
    {.name = "odbc to mariadb",
     .product = "MariaDB",
     .identity = "AUTO_INCREMENT",
     .connection = MARIADB,
     .rows = mariadb_rows,
     .empty = mariadb_empty,
     .sleep = "SELECT 1 FROM t WHERE sleep(600)",
     .list_kills =
         "SELECT concat('KILL ', id, ';') FROM information_schema.processlist WHERE db = 'd' AND id <> connection_id()",
     .commits_ddl = true},
    {.name = "sqlserver",
     .product = "SQL Server",
     .identity = "IDENTITY",
     .connection = TSQL_CONNECTION,
     .rows = tsql_rows,
     .empty = tsql_empty,
     .sleep = "IF serverproperty('Babelfish') IS NULL EXEC('WAITFOR DELAY ''00:10''') ELSE EXEC('SELECT 1 WHERE "
              "pg_sleep(60) IS NULL')",
     .list_kills = "SELECT concat('KILL ', session_id) FROM sys.dm_exec_sessions WHERE database_id = db_id() AND "
                   "is_user_process = 1 AND session_id <> @@SPID"},
};

static const struct driver *driver;

static const char *succeeds(struct fixture *fixture, const char *flow)
{
    return succeeds_on(fixture, driver->connection, flow);
}

static const char *fails(struct fixture *fixture, const char *flow)
{
    return fails_on(fixture, driver->connection, flow);
}

static bool is_babelfish(struct fixture *fixture)
{
    return driver->rows == tsql_rows && tsql_is_babelfish(fixture);
}

/* A fixture whose database holds just what the SQL makes. */
static struct fixture *given(void **state, const char *sql)
{
    driver->empty(*state);
    if (*sql)
        driver->rows(*state, sql);
    return *state;
}

static void every_type_and_odd_name_comes_back_as_it_went(void **state)
{
    struct fixture *fixture = given(state, "");
    const char *rows =
        "order,\"it's \"\"é\"\"\",d,w,f,b,day,t,at,raw\n"
        "-9223372036854775808,\"');\tDROP \\N\r\n𝄞 é\",-9999999.99,1234567890123456789012345678.0123456789,0.1,true,"
        "0001-01-01,08:00:00.25,2026-01-31 08:00:00.123456,005c0aff\n"
        "-2,?;{d} $(x) :a "
        ",9999999.99,-9999999999999999999999999999.9999999999,2.2250738585072014e-308,false,1582-10-10,"
        "23:59:59.999999,0001-01-01 00:00:00,27\n"
        "-1,a,-0.01,9999999999999999999999999999.9999999999,-1.7976931348623157e+308,true,1752-12-31,00:00:00.000001,"
        "9999-12-31 23:59:59.999999,feff\n"
        "0,\"\",0.00,0.0000000000,0.30000000000000004,false,9999-12-31,00:00:00,1960-01-01 00:00:00,\"\"\n";
    /* Enough for several statements of many rows, where each place gets both values and NULLs. */
    for (int row = 1; row < 330; row++)
        rows =
            FORMAT("%s%d,%s\n", rows, row,
                   row % 2 ? ",,,,,,,," : "é,1.50,0.0000000001,0.25,true,2026-01-31,08:00:00,2026-01-31 08:00:00,ff");
    rows = FORMAT("%s9223372036854775807,,,,,,,,,\n", rows);
    write_file("in.csv", rows);
    static const char *const modes[] = {"append", "upsert"};
    for (size_t i = 0; i < WEIR_COUNT(modes); i++) {
        succeeds(
            fixture,
            FORMAT(IMPORT("order: int, d: 'decimal(9,2)', w: 'decimal(38,10)', f: float, b: bool, day: date, t: time, "
                          "at: timestamp, raw: bytes",
                          "table: 'My table; é', keys: [order], mode: %s"),
                   modes[i]));
        assert_string_equal(succeeds(fixture, EXPORT("table: 'My table; é', order_by: [order]")), rows);
    }
}

static void a_timestamptz_keeps_its_instant(void **state)
{
    struct fixture *fixture = given(state, "");
    write_file("in.csv", "id,z\n1,2026-01-31 08:00:00.5+14:00\n2,1960-01-01 00:00:00-03:30\n3,\n");
    succeeds(fixture, IMPORT("id: int, z: timestamptz", "table: t"));
    assert_string_equal(
        succeeds(
            fixture,
            "components: {a: {type: db_source, connection: db, table: t, columns: {z: timestamptz}, order_by: [id]}, "
            "b: {type: csv_source, path: in.csv, columns: {id: int, z: timestamptz}}, "
            "find: {type: lookup, input: a, reference: b, keys: {z: z}, columns: {found: id}, no_match: ignore}, "
            "ids: {type: select, input: find, columns: [id, found]}, out: {type: csv_destination, input: ids, path: "
            "out.csv}}"),
        "id,found\n1,1\n2,2\n3,\n");
}

static void long_values_come_back_whole(void **state)
{
    struct fixture *fixture = given(state, "");
    struct weir_text text = {.memory = fixture->memory};
    weir_text_add(&text, "id,s,raw\n");
    static const size_t lengths[] = {1, 170, 171, 1365, 1366, 2, 4096, 100000, 3};
    for (size_t row = 0; row < WEIR_COUNT(lengths); row++) {
        weir_text_format(&text, "%zu,", row);
        for (size_t i = 0; i < lengths[row]; i++)
            weir_text_add(&text, "é𝄞");
        weir_text_add(&text, ",");
        for (size_t i = 0; i < 2 * lengths[row]; i++)
            weir_text_format(&text, "%02zx", i % 256);
        weir_text_add(&text, "\n");
    }
    const char *rows = weir_text_finish(&text, &fixture->arena);
    write_file("in.csv", rows);
    succeeds(fixture, IMPORT("id: int, raw: bytes", "table: t"));
    assert_true(strcmp(succeeds(fixture, EXPORT("table: t, order_by: [id]")), rows) == 0);
}

static void each_mode_does_what_it_says(void **state)
{
    struct fixture *fixture = given(state, "CREATE TABLE t(id integer, shelf text DEFAULT 'new', qty integer);"
                                           "INSERT INTO t VALUES (1, 'A', 5), (2, 'B', 6)");
    write_file("in.csv", "Qty,ID\n60,2\n7,3\n70,3\n");
    assert_contains(fails(fixture, IMPORT("", "table: t")), "set mode");
    succeeds(fixture, IMPORT("", "table: t, mode: upsert, keys: [id]"));
    assert_string_equal(succeeds(fixture, EXPORT("table: t, order_by: [id]")),
                        "id,shelf,qty\n1,A,5\n2,B,60\n3,new,70\n");
    write_file("in.csv", "id\n9\n");
    succeeds(fixture, IMPORT("", "table: t, mode: replace"));
    succeeds(fixture, IMPORT("", "table: t, mode: append"));
    succeeds(fixture, IMPORT("", "table: t, mode: upsert, keys: [id]"));
    assert_string_equal(succeeds(fixture, EXPORT("table: t")), "id,shelf,qty\n9,new,\n9,new,\n");
}

static void a_new_table_takes_keys_that_differ_only_in_spelling(void **state)
{
    struct fixture *fixture = given(state, "");
    write_file("in.csv", "k,a,b,c,d,e\na,1,,,,\nA,2,,,,\ná,3,,,,\na,4,,,,\n");
    for (int load = 0; load < 2; load++)
        succeeds(fixture, IMPORT("", "table: t, mode: upsert, keys: [k]"));
    assert_string_equal(succeeds(fixture, EXPORT("table: t, order_by: [k]")),
                        "k,a,b,c,d,e\nA,2,,,,\na,4,,,,\ná,3,,,,\n");
}

static void a_failed_or_dry_run_changes_nothing(void **state)
{
    struct fixture *fixture = given(state, "CREATE TABLE t(id integer PRIMARY KEY); INSERT INTO t VALUES (7)");
    const char *flow = "sql_before: {db: UPDATE t SET id = 8}, components: {a: {type: csv_source, path: in.csv}, "
                       "new: {type: db_destination, input: a, connection: db, table: new}, "
                       "old: {type: db_destination, input: a, connection: db, table: t, mode: replace}}";
    write_file("in.csv", "id\n1\n2\n1\n");
    const char *message = fails(fixture, flow);
    assert_true(strcasestr(message, "unique") || strcasestr(message, "duplicate"));
    write_file("in.csv", "id\n1\n");
    run_successfully(fixture, project_on(fixture, driver->connection, flow),
                     &(struct weir_run_options){.mode = WEIR_DRY_RUN});
    assert_string_equal(succeeds(fixture, EXPORT("table: t")), "id\n7\n");
    assert_contains(fails(fixture, EXPORT("table: new")), "no table new");
}

static void refused_rows_are_redirected_and_the_rest_stored(void **state)
{
    static const char *const modes[] = {"append", "replace", "upsert, keys: [id]"};
    for (size_t i = 0; i < WEIR_COUNT(modes); i++) {
        struct fixture *fixture = given(state, "CREATE TABLE t(id integer PRIMARY KEY, k integer CHECK (k > 0))");
        const char *bad = succeeds(
            fixture,
            FORMAT("components: {a: {type: row_generator, rows: 1100, columns: {k: cycle 1 to 9 but 0 every 333}}, "
                   "load: {type: db_destination, input: a, connection: db, table: t, on_error: redirect, mode: %s}, "
                   "ids: {type: select, input: load.error, columns: [Id]}, out: {type: csv_destination, input: ids, "
                   "path: out.csv}}",
                   modes[i]));
        assert_string_equal(bad, "Id\n333\n666\n999\n");
        assert_string_equal(succeeds(fixture, EXPORT("query: SELECT count(*) AS n FROM t")), "n\n1097\n");
    }
}

static void a_value_is_never_rounded_or_retyped(void **state)
{
    struct fixture *fixture = given(state, "CREATE TABLE t(zip integer, price decimal(9,2), day date)");
    write_file("in.csv", "zip\n007\n");
    assert_contains(fails(fixture, IMPORT("", "table: t")), "would not hold \"007\"");
    write_file("in.csv", "price\n1.005\n");
    assert_contains(fails(fixture, IMPORT("price: 'decimal(9,3)'", "table: t")), "would not hold 1.005");
    write_file("in.csv", "day\n2026-01-31 08:00:00\n");
    assert_contains(fails(fixture, IMPORT("day: timestamp", "table: t")), "would not hold");
}

static void order_by_gives_weirs_order(void **state)
{
    struct fixture *fixture = given(state, "CREATE TABLE t(k text, n integer); "
                                           "INSERT INTO t VALUES ('a', 1), ('B', NULL), (NULL, 3), ('é', 4), ('f', 5)");
    assert_string_equal(succeeds(fixture, EXPORT("table: t, order_by: [k]")), "k,n\n,3\nB,\na,1\nf,5\né,4\n");
    assert_string_equal(succeeds(fixture, EXPORT("table: t, order_by: [n desc]")), "k,n\nf,5\né,4\n,3\na,1\nB,\n");
    assert_string_equal(succeeds(fixture, EXPORT("query: SELECT k FROM t WHERE k IS NOT NULL, order_by: [k nocase]")),
                        "k\na\nB\nf\né\n");
}

static void sources_see_sql_before_and_not_the_flows_own_writes(void **state)
{
    static const char *const preludes[] = {
        "", "sql_before: {db: 'DELETE FROM t WHERE n = 1; INSERT INTO t VALUES (1, :who)'}, "};
    for (size_t i = 0; i < WEIR_COUNT(preludes); i++) {
        struct fixture *fixture = given(state, "CREATE TABLE t(n integer PRIMARY KEY, s text); "
                                               "INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, 'c')");
        succeeds(
            fixture,
            FORMAT(
                "%sbuffer_rows: 1, components: {a: {type: db_source, connection: db, table: t}, "
                "next: {type: derived_column, input: a, columns: {n: n + 1}}, "
                "find: {type: lookup, input: next, connection: db, table: t, keys: {n: n}, columns: {was: s}, cache: "
                "none, no_match: ignore}, "
                "both: {type: derived_column, input: find, columns: {s: 's + REPLACENULL(was, \"-\")'}}, "
                "load: {type: db_destination, input: both, connection: db, table: t, columns: [n, s], mode: replace}}, "
                "sql_after: {db: 'UPDATE t SET n = n + 10'}",
                preludes[i]));
        assert_string_equal(succeeds(fixture, EXPORT("table: t, order_by: [n]")),
                            FORMAT("n,s\n12,%sb\n13,bc\n14,c-\n", i ? "o'neil\\" : "a"));
    }
}

static void sql_after_can_change_a_table_that_was_only_read(void **state)
{
    struct fixture *fixture = given(state, "CREATE TABLE t(n integer); INSERT INTO t VALUES (1)");
    const char *flow = "sql_after: {db: DROP TABLE t}, " EXPORT("query: SELECT n FROM t");
    if (driver->commits_ddl) {
        assert_contains(fails(fixture, flow), "could commit");
        return;
    }
    assert_string_equal(succeeds(fixture, flow), "n\n1\n");
    assert_contains(fails(fixture, EXPORT("table: t")), "no table t");
}

static void two_sources_stream_side_by_side(void **state)
{
    struct fixture *fixture = given(state, "CREATE TABLE t(n integer); INSERT INTO t VALUES (3), (1), (2)");
    const char *rows = succeeds(
        fixture, "buffer_rows: 1, components: {a: {type: db_source, connection: db, table: t, order_by: [n]}, "
                 "b: {type: db_source, connection: db, table: t, order_by: [n]}, both: {type: merge, inputs: [a, b]}, "
                 "out: {type: csv_destination, input: both, path: out.csv}}");
    assert_string_equal(rows, "n\n1\n1\n2\n2\n3\n3\n");
}

static void an_indexed_reference_is_asked_only_for_the_keys(void **state)
{
    struct fixture *fixture =
        given(state, "CREATE TABLE r(n integer, k varchar(9), v text, PRIMARY KEY (n, k)); "
                     "INSERT INTO r VALUES (1, 'it''s', 'found'), (1, 'x', 'no'), (2, 'it''s', 'no'), (3, 'y', 'no')");
    write_file("in.csv", "n,k\n1,it's\n1,IT'S\n99999999999,x\n");
    const char *flow = "components: {a: {type: csv_source, path: in.csv, columns: {n: int}}, "
                       "find: {type: lookup, input: a, connection: db, table: r, keys: {n: n, k: k}, cache: partial, "
                       "no_match: ignore}, "
                       "out: {type: csv_destination, input: find, path: out.csv}}";
    struct run_result result = run_successfully(fixture, project_on(fixture, driver->connection, flow), NULL);
    assert_string_equal(read_file(fixture, "out.csv"), "n,k,v\n1,it's,found\n1,IT'S,\n99999999999,x,\n");
    assert_int_equal(gauge_of(&result, "find")->counters[WEIR_REFERENCE_ROWS], driver->cannot_probe ? 4 : 1);
}

static void a_lookup_adds_the_members_that_it_lacks(void **state)
{
    static const char *const modes[] = {"full", "partial", "none"};
    struct fixture *fixture = *state;
    for (size_t i = 0; i < WEIR_COUNT(modes); i++) {
        given(state, FORMAT("CREATE TABLE dim(sk integer %s PRIMARY KEY, code varchar(9) UNIQUE, stub integer);"
                            "CREATE TABLE facts(sk integer, FOREIGN KEY (sk) REFERENCES dim(sk)); INSERT INTO "
                            "dim(code) VALUES ('a')",
                            driver->identity));
        write_file("in.csv", "code\nz\na\nit's\nz\n");
        const char *flow =
            FORMAT("buffer_rows: 2, components: {a: {type: csv_source, path: in.csv}, "
                   "find: {type: lookup, input: a, connection: db, table: dim, keys: {code: code}, cache: %s, "
                   "columns: [sk], no_match: insert, surrogate_key: sk, insert_values: {stub: 1}}, "
                   "load: {type: db_destination, input: find, connection: db, table: facts, columns: [sk]}, "
                   "out: {type: csv_destination, input: find, path: out.csv}}",
                   modes[i]);
        assert_contains(fails(fixture, FORMAT("sql_after: {db: DELETE FROM nowhere}, %s", flow)), "nowhere");
        assert_string_equal(succeeds(fixture, EXPORT("table: dim")), "sk,code,stub\n1,a,\n");
        assert_string_equal(succeeds(fixture, flow), "code,sk\nz,2\na,1\nit's,3\nz,2\n");
    }
    write_file("in.csv", "code\nlater\n");
    succeeds(fixture, IMPORT("", "table: dim, mode: append"));
    assert_string_equal(succeeds(fixture, EXPORT("table: dim, order_by: [sk]")),
                        "sk,code,stub\n1,a,\n2,z,1\n3,it's,1\n4,later,\n");
}

static void every_cache_mode_finds_the_same(void **state)
{
    static const char *const modes[] = {"full", "partial", "none"};
    struct fixture *fixture =
        given(state,
              "CREATE TABLE r(k varchar(3) PRIMARY KEY, id integer); INSERT INTO r VALUES ('é', 1), ('a', 2), ('', 3)");
    write_file("in.csv", "k,n\né,\nŁ,\nA,\na,\na ,\ne,\ntoolong,\n\"\",1\n,0\n");
    for (size_t i = 0; i < WEIR_COUNT(modes); i++)
        assert_string_equal(
            succeeds(fixture, FORMAT("components: {a: {type: csv_source, path: in.csv}, find: {type: lookup, input: a, "
                                     "connection: db, table: r, keys: {k: k}, no_match: ignore, cache: %s}, "
                                     "out: {type: csv_destination, input: find, path: out.csv}}",
                                     modes[i])),
            "k,n,id\né,,1\nŁ,,\nA,,\na,,2\na ,,\ne,,\ntoolong,,\n\"\",1,3\n,0,\n");
}

/* The task `twice` stores some rows before it fails. */
static struct run_result run_unit(struct fixture *fixture, const char *twice, enum weir_run_mode mode)
{
    return run_project(
        fixture,
        FORMAT(
            "weir: 1\nconnections: {db: {%s}}\njobs: {main: {transaction: true, tasks: {"
            "first: {type: sql, connection: db, sql: INSERT INTO t VALUES (-1)}, "
            "twice: {type: flow, flow: twice, after: first%s}, "
            "copy: {type: flow, flow: copy, after: twice.done}}}}\n"
            "flows: {twice: {buffer_rows: 2, sql_after: {db: INSERT INTO t VALUES (1)}, " IMPORT(
                "id: int",
                "table: t, mode: replace") "}, "
                                           "copy: {components: {a: {type: db_source, connection: db, table: t}, "
                                           "load: {type: db_destination, input: a, connection: db, table: made}}}}\n",
            driver->connection, twice),
        &(struct weir_run_options){.mode = mode});
}

static void a_unit_commits_all_but_a_task_that_may_fail(void **state)
{
    struct fixture *fixture = given(state, "CREATE TABLE t(id integer PRIMARY KEY); INSERT INTO t VALUES (0)");
    /* Babelfish's gap: it takes no bulk copy after one that it has refused. So there only sql_after fails. */
    write_file("in.csv", is_babelfish(fixture) ? "id\n1\n" : "id\n1\n2\n3\n1\n");
    assert_int_equal(run_unit(fixture, "", WEIR_COMMIT).outcome, WEIR_FAILED);
    for (int commits = 0; commits < 2; commits++) {
        assert_string_equal(succeeds(fixture, EXPORT("table: t")), "id\n0\n");
        assert_contains(fails(fixture, EXPORT("table: made")), "no table made");
        struct run_result result = run_unit(fixture, ", may_fail: true", commits ? WEIR_COMMIT : WEIR_DRY_RUN);
        if (result.outcome != WEIR_SUCCEEDED)
            fail_msg("%s", result.messages);
    }
    assert_string_equal(succeeds(fixture, EXPORT("table: t, order_by: [id]")), "id\n-1\n0\n");
    assert_string_equal(succeeds(fixture, EXPORT("table: made, order_by: [id]")), "id\n-1\n0\n");
}

/* Gives a run that has stored rows, and is now in an endless load or in a long statement. */
static struct weir_run *start_endless(struct fixture *fixture, bool sleeps)
{
    enum { ROWS = 3000, NAP_MILLISECONDS = 10 };
    struct weir_run *run =
        start_on(fixture, driver->connection,
                 FORMAT("buffer_rows: 100, sql_after: {db: \"%s\"}, components: {a: {type: row_generator, rows: %d}, "
                        "load: {type: db_destination, input: a, connection: db, table: t, mode: replace}}",
                        sleeps ? driver->sleep : "DELETE FROM t", sleeps ? ROWS : INT32_MAX));
    for (uint64_t rows = 0; rows < ROWS;) {
        if (weir_run_wait(run, NAP_MILLISECONDS) != WEIR_RUNNING)
            fail_msg("%s", weir_run_error(run)->message);
        struct weir_snapshot *snapshot = weir_run_snapshot(run, 0);
        rows = snapshot && snapshot->component_count ? snapshot->components[1].rows_in : 0;
        weir_snapshot_free(snapshot);
    }
    weir_run_wait(run, sleeps * 10 * NAP_MILLISECONDS);
    return run;
}

static void a_cancel_or_a_dropped_connection_rolls_back(void **state)
{
    struct fixture *fixture = given(state, "CREATE TABLE t(id integer); INSERT INTO t VALUES (0)");
    for (int sleeps = 0; sleeps <= !!driver->sleep; sleeps++) {
        struct weir_run *run = start_endless(fixture, sleeps);
        weir_run_cancel(run);
        finish_as(fixture, run, WEIR_CANCELLED);
        assert_string_equal(succeeds(fixture, EXPORT("table: t")), "id\n0\n");
        if (!driver->list_kills)
            continue;
        run = start_endless(fixture, sleeps);
        driver->rows(fixture, driver->rows(fixture, driver->list_kills));
        assert_contains(finish_as(fixture, run, WEIR_FAILED), "rolled back");
        assert_string_equal(succeeds(fixture, EXPORT("table: t")), "id\n0\n");
    }
}

static void a_command_binds_values_and_parameters(void **state)
{
    struct fixture *fixture =
        given(state, "CREATE TABLE t(id integer, left_over decimal(9,2) CHECK (left_over >= 0), day date, who text);"
                     "INSERT INTO t(id, left_over) VALUES (1, 5), (2, 5)");
    write_file("in.csv", "id,cost,day\n1,3.25,2026-01-30\n1,4,2026-01-31\n2,1,\n");
    const char *passed = succeeds(
        fixture,
        "components: {a: {type: csv_source, path: in.csv, columns: {id: int, cost: 'decimal(5,2)', day: date}}, "
        "pay: {type: sql_command, input: a, connection: db, on_error: redirect, "
        "sql: 'UPDATE t SET left_over = left_over - :cost, day = :day, who = :who WHERE id = :id'}, "
        "bad: {type: csv_destination, input: pay.error, path: bad.csv}, out: {type: csv_destination, input: pay, path: "
        "out.csv}}");
    assert_string_equal(passed, "id,cost,day\n1,3.25,2026-01-30\n2,1.00,\n");
    assert_string_equal(succeeds(fixture, EXPORT("query: 'SELECT id, left_over, day FROM t WHERE who = :who', columns: "
                                                 "{left_over: 'decimal(9,2)'}, order_by: [id]")),
                        "id,left_over,day\n1,1.75,2026-01-30\n2,4.00,\n");
}

static void parameters_are_compared_as_what_they_are(void **state)
{
    struct fixture *fixture = given(state, "CREATE TABLE t(id integer, code text, price decimal(9,2), day date);"
                                           "INSERT INTO t VALUES (1, '007x', 1, '2026-01-30'), (9, '007y', 2.5, "
                                           "'2026-01-31'), (10, '7', 3, '2026-02-01'), (11, '007z', 4, '2026-02-01')");
    write_file("in.csv", "step\n1\n");
    succeeds(fixture,
             "components: {a: {type: csv_source, path: in.csv, columns: {step: int}}, drop: {type: sql_command, "
             "input: a, connection: db, sql: 'DELETE FROM t WHERE id - :step > :nine AND price * 2 > :price'}}");
    assert_string_equal(
        succeeds(fixture, EXPORT("query: 'SELECT id FROM t WHERE id + 0 >= :nine AND id * 5 > :code AND "
                                 "substring(code, 1, 3) = :code AND price + 0 >= :price AND day >= :day'")),
        "id\n9\n");
    fails(fixture, EXPORT("query: 'SELECT id FROM t WHERE coalesce(id, 0) < :who'"));
}

static void replace_never_cascades(void **state)
{
    struct fixture *fixture =
        given(state, "CREATE TABLE parent(id integer PRIMARY KEY); "
                     "CREATE TABLE child(id integer, FOREIGN KEY (id) REFERENCES parent(id) ON DELETE CASCADE)");
    write_file("in.csv", "id\n1\n");
    assert_contains(fails(fixture, IMPORT("", "table: parent, mode: replace")), "rows of child");
}

static void the_catalog_can_be_browsed(void **state)
{
    struct fixture *fixture =
        given(state, "CREATE TABLE b(id integer, price decimal(9,2)); CREATE INDEX by_id ON b(id); "
                     "CREATE VIEW a AS SELECT * FROM b");
    struct weir_plan *plan = plan_on(fixture, driver->connection, "components: {}");
    struct weir_error error = {0};
    struct weir_label product;
    struct weir_tables tables;
    struct weir_schema columns;
    assert_true(weir_connection_is_database(plan, "db"));
    assert_true(weir_connection_test(fixture->host, plan, "db", &product, &error));
    assert_contains(product.text, driver->product);
    assert_true(weir_connection_tables(fixture->host, plan, "db", &fixture->arena, &tables, &error));
    assert_int_equal(tables.count, 2 + is_babelfish(fixture)); /* its gap: it lists sysdatabases too */
    assert_true(weir_connection_columns(fixture->host, plan, "db", tables.names[1], &fixture->arena, &columns, &error));
    assert_string_equal(weir_type_label(columns.fields[1].type).text, "decimal(9,2)");

    struct sessions *sessions = sessions_create(fixture->host, plan, true);
    struct database_facts facts;
    assert_true(database_examine(sessions, "db", tables.names[1], (const char *[]){"ID"}, 1, &facts, &error));
    assert_true(facts.indexed);
    assert_true(database_examine(sessions, "db", tables.names[1], (const char *[]){"price"}, 1, &facts, &error));
    assert_false(facts.indexed);
    sessions_free(sessions);
    weir_plan_free(plan);
}

int main(int count, char **arguments)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(every_type_and_odd_name_comes_back_as_it_went),
        FIXTURE_TEST(a_timestamptz_keeps_its_instant),
        FIXTURE_TEST(long_values_come_back_whole),
        FIXTURE_TEST(each_mode_does_what_it_says),
        FIXTURE_TEST(a_new_table_takes_keys_that_differ_only_in_spelling),
        FIXTURE_TEST(a_failed_or_dry_run_changes_nothing),
        FIXTURE_TEST(refused_rows_are_redirected_and_the_rest_stored),
        FIXTURE_TEST(a_value_is_never_rounded_or_retyped),
        FIXTURE_TEST(order_by_gives_weirs_order),
        FIXTURE_TEST(sources_see_sql_before_and_not_the_flows_own_writes),
        FIXTURE_TEST(sql_after_can_change_a_table_that_was_only_read),
        FIXTURE_TEST(two_sources_stream_side_by_side),
        FIXTURE_TEST(an_indexed_reference_is_asked_only_for_the_keys),
        FIXTURE_TEST(a_lookup_adds_the_members_that_it_lacks),
        FIXTURE_TEST(every_cache_mode_finds_the_same),
        FIXTURE_TEST(a_unit_commits_all_but_a_task_that_may_fail),
        FIXTURE_TEST(a_cancel_or_a_dropped_connection_rolls_back),
        FIXTURE_TEST(a_command_binds_values_and_parameters),
        FIXTURE_TEST(parameters_are_compared_as_what_they_are),
        FIXTURE_TEST(replace_never_cascades),
        FIXTURE_TEST(the_catalog_can_be_browsed),
    };
    if (postgres_server_start(NULL) != 0 || mariadb_server_start(NULL) != 0)
        return 1;
    cmocka_set_test_filter(count > 2 ? arguments[2] : NULL);
    int failures = 0;
    for (driver = drivers; driver < drivers + WEIR_COUNT(drivers); driver++) {
        if ((count > 1 && strcmp(arguments[1], driver->name) != 0) ||
            (driver->rows == tsql_rows && !tsql_server_is_named()))
            continue;
        print_message("%s\n", driver->name);
        failures += cmocka_run_group_tests_name(driver->name, tests, NULL, NULL);
    }
    return mariadb_server_stop(NULL) != 0 || postgres_server_stop(NULL) != 0 || failures;
}
