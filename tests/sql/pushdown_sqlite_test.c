#include "sql/same_rows.h"

#include "support/folder.h"
#include "weir/sql.h"

#include <stdio.h>
#include <string.h>

static const char *rows(struct fixture *fixture, const char *sql)
{
    return sqlite_rows(fixture, "test.db", weir_arena_format(&fixture->arena, "PRAGMA synchronous = OFF; %s", sql));
}

static void empty(struct fixture *fixture)
{
    (void)fixture;
    remove("test.db");
}

static const struct test_database database = {
    "{type: sqlite, path: test.db}", "sqlite3 test.db", rows, empty, 30, 600, false};

static void typed_flows_give_the_same_rows(void **state)
{
    check_typed_flows(*state, &database);
}

static void random_flows_give_the_same_rows(void **state)
{
    check_random_flows(*state, &database);
}

static void random_flows_give_the_same_order(void **state)
{
    check_random_orders(*state, &database);
}

static void a_load_takes_the_columns_that_it_names(void **state)
{
    check_load_columns(*state, &database);
}

static void random_expressions_give_the_same_values(void **state)
{
    check_random_expressions(*state, &database);
}

static void errors_are_the_engines(void **state)
{
    check_errors(*state, &database);
}

static void tables_are_loaded_all_or_nothing(void **state)
{
    check_loading(*state, &database);
}

static const char sorted_by_name[] = "      a: {type: db_source, connection: db, table: t}\n"
                                     "      s: {type: sort, input: a, keys: [name, at]}\n"
                                     "      o: {type: csv_destination, input: s, path: out.csv}\n";

static void a_columns_own_collation_and_affinity_do_not_count(void **state)
{
    rows(*state, "CREATE TABLE t(name STRING COLLATE NOCASE, at DATETIME);"
                 "INSERT INTO t(name) VALUES ('b'), ('A'), ('a'), ('B'), ('1a')");
    assert_contains(run_on(*state, &database, true, "", sorted_by_name).messages, "pushed down: a, s");
    assert_string_equal(read_file(*state, "out.csv"), "name,at\n1a,\nA,\nB,\na,\nb,\n");
}

static void a_connections_type_may_be_in_any_case(void **state)
{
    struct test_database capitalized = database;
    capitalized.connection = "{type: SQLite, path: test.db}";
    rows(*state, "CREATE TABLE t(name TEXT, at DATETIME)");
    assert_contains(run_on(*state, &capitalized, true, "", sorted_by_name).messages, "pushed down: a, s");
}

static void values_in_another_form_are_left_to_the_engine(void **state)
{
    rows(*state, "CREATE TABLE t(name TEXT, at DATETIME);"
                 "INSERT INTO t VALUES ('a', '2026-01-31T07:00'), ('a', '2026-01-31 08:00:00')");
    assert_contains(run_on(*state, &database, true, "", sorted_by_name).messages, "a stays in the engine: at: ");
    assert_string_equal(read_file(*state, "out.csv"), "name,at\na,2026-01-31 07:00:00\na,2026-01-31 08:00:00\n");
}

static void first_goes_by_a_tables_stored_order(void **state)
{
    rows(*state, "CREATE TABLE t(k INTEGER); INSERT INTO t VALUES (1), (2);"
                 "CREATE TABLE r(k INTEGER, name TEXT, id INTEGER, PRIMARY KEY (id DESC)) WITHOUT ROWID;"
                 "CREATE INDEX by_name ON r(k, name); INSERT INTO r VALUES (1, 'a', 1), (1, 'z', 2)");
    struct run_result result = run_on(*state, &database, true, "",
                                      "      a: {type: db_source, connection: db, table: t}\n"
                                      "      l: {type: lookup, input: a, connection: db, table: r, keys: {k: k}, "
                                      "columns: [name], duplicates: first, no_match: ignore}\n"
                                      "      o: {type: csv_destination, input: l, path: out.csv, null_value: NULL}\n");
    assert_contains(result.messages, "pushed down: a, l");
    assert_string_equal(read_file(*state, "out.csv"), "k,name\n1,z\n2,NULL\n");
}

static void a_scale_past_sqlites_integers_stays(void **state)
{
    rows(*state, "CREATE TABLE t(n INTEGER); INSERT INTO t VALUES (0)");
    struct run_result result =
        run_on(*state, &database, true, "",
               "      a: {type: db_source, connection: db, table: t}\n"
               "      d: {type: derived_column, input: a, columns: {n: n * 0.0000000001 * 0.000000001}}\n"
               "      o: {type: csv_destination, input: d, path: out.csv}\n");
    assert_contains(result.messages, "d stays in the engine: n has more digits");
    assert_string_equal(read_file(*state, "out.csv"), "n\n0.0000000000000000000\n");
}

/* `rest` leads from the source `a` to a component `x`. */
static void expect_pushed(struct fixture *fixture, const char *source, const char *rest, const char *note,
                          const char *expected)
{
    const char *components = weir_arena_format(&fixture->arena,
                                               "      a: {type: db_source, connection: db, %s}\n      %s\n"
                                               "      o: {type: csv_destination, input: x, path: out.csv}\n",
                                               source, rest);
    write_file("out.csv", "");
    assert_contains(run_on(fixture, &database, true, "", components).messages, note);
    assert_string_equal(read_file(fixture, "out.csv"), expected);
}

static void odd_text_is_read_as_in_the_engine(void **state)
{
    rows(*state, "CREATE TABLE days(d DATE); INSERT INTO days VALUES ('2019-05-01'), ('2026-01-31');"
                 "CREATE TABLE last(s TEXT); INSERT INTO last VALUES (CAST(x'efbfbf' AS TEXT));"
                 "CREATE TABLE broken(s TEXT); INSERT INTO broken VALUES (CAST(x'61ff' AS TEXT))");
    expect_pushed(*state, "table: days",
                  "x: {type: derived_column, input: a, columns: {d: '(DT_WSTR,10)d >= \"2026\"'}}", "pushed down: a, x",
                  "d\nfalse\ntrue\n");
    expect_pushed(*state, "table: last", "x: {type: derived_column, input: a, columns: {s: CODEPOINT(s)}}", "x stays",
                  "s\n65535\n");
    expect_pushed(*state, "table: broken", "x: {type: aggregate, input: a, columns: {n: count(s)}}", "not UTF-8", "");
}

static void other_encodings_and_changing_queries_stay(void **state)
{
    static const char sort[] = "x: {type: sort, input: a, keys: [s]}";
    rows(*state, "PRAGMA encoding = 'UTF-16le'; CREATE TABLE t(s TEXT); INSERT INTO t VALUES ('\u4E01'), ('\u0102')");
    expect_pushed(*state, "table: t", sort, "UTF-16le", "s\n\u0102\n\u4E01\n");
    empty(*state);
    rows(*state, "CREATE TABLE t(s TEXT, f REAL); INSERT INTO t VALUES ('b', 1e16), ('a', 1), ('c', -1e16)");
    expect_pushed(*state, "query: SELECT s FROM t ORDER BY random()", sort, "with random", "s\na\nb\nc\n");
    rows(*state,
         "CREATE VIEW mixed AS SELECT s FROM t ORDER BY random(); CREATE VIEW outer_one AS SELECT * FROM mixed");
    expect_pushed(*state, "table: outer_one", sort, "with random", "s\na\nb\nc\n");
    expect_pushed(*state, "query: SELECT s FROM t LIMIT 2", sort, "no ORDER BY", "s\na\nb\n");
    expect_pushed(*state, "table: t", "x: {type: aggregate, input: a, columns: {f: sum(f)}}", "x stays", "f\n1\n");
}

static void a_join_follows_each_of_equal_left_rows(void **state)
{
    rows(*state, "CREATE TABLE l(k INTEGER); INSERT INTO l VALUES (1);"
                 "CREATE TABLE r(k INTEGER, v INTEGER); INSERT INTO r VALUES (1, 1), (1, 2)");
    expect_pushed(*state, "table: l",
                  "u: {type: union_all, inputs: [a, a]}\n"
                  "      s: {type: sort, input: u, keys: [k]}\n"
                  "      r: {type: db_source, connection: db, table: r, order_by: [k]}\n"
                  "      x: {type: merge_join, left: s, right: r, keys: {k: k}}",
                  "pushed down: a, u, s, r, x", "k,v\n1,1\n1,2\n1,1\n1,2\n");
    expect_pushed(*state, "table: r",
                  "g: {type: aggregate, input: a, group_by: [v], columns: {k: count(*)}}\n"
                  "      n: {type: select, input: g, columns: [k]}\n"
                  "      s: {type: sort, input: n, keys: [k]}\n"
                  "      r: {type: db_source, connection: db, table: r, order_by: [k]}\n"
                  "      x: {type: merge_join, left: s, right: r, keys: {k: k}}",
                  "pushed down: a, g, n, s, r, x", "k,v\n1,1\n1,2\n1,1\n1,2\n");
}

static void a_table_that_drops_rows_is_left_to_the_engine(void **state)
{
    rows(*state, "CREATE TABLE t(n INTEGER); INSERT INTO t VALUES (1), (1);"
                 "CREATE TABLE kept(n INTEGER UNIQUE ON CONFLICT IGNORE)");
    struct run_result result = run_on(*state, &database, true, "",
                                      "      a: {type: db_source, connection: db, table: t}\n"
                                      "      o: {type: db_destination, input: a, connection: db, table: kept}\n");
    assert_contains(result.messages, "o stays in the engine");
    assert_int_equal(result.outcome, WEIR_FAILED);
}

static const char mixed[] =
    "      a: {type: db_source, connection: db, table: t}\n"
    "      big: {type: conditional_split, input: a, cases: {yes: n > 1}}\n"
    "      find: {type: derived_column, input: big.yes, columns: {x: 'TOKEN(name, \" \", 1)'}}\n"
    "      soft: {type: derived_column, input: big.default, columns: {x: (DT_NTEXT)(1 / n)}, on_error: ignore}\n"
    "      all: {type: merge, inputs: [one, two]}\n"
    "      one: {type: sort, input: find, keys: [n]}\n"
    "      two: {type: sort, input: soft, keys: [n]}\n"
    "      o: {type: csv_destination, input: all, path: out.csv}\n"
    "      copy: {type: csv_destination, input: a, path: copy.csv}\n";

static void what_sql_cannot_do_stays_with_its_reason(void **state)
{
    struct fixture *fixture = *state;
    rows(fixture, "CREATE TABLE t(n INTEGER, name TEXT); INSERT INTO t VALUES (2, 'a b'), (0, 'c'), (1, 'd')");
    struct run_result result = run_on(fixture, &database, false, "    pushdown: true\n", mixed);
    assert_contains(result.messages, "find stays in the engine: TOKEN(name, \" \", 1) has no exact match");
    assert_contains(result.messages, "soft stays in the engine: SQL cannot redirect or ignore");
    assert_string_equal(read_file(fixture, "out.csv"), "n,name,x\n0,c,\n1,d,1\n2,a b,a\n");
    assert_string_equal(read_file(fixture, "copy.csv"), "n,name\n2,a b\n0,c\n1,d\n");

    struct weir_error error;
    struct weir_project *project = weir_project_load(fixture->host, "last.yaml", &error);
    struct weir_plan *plan = weir_plan_check(project, NULL);
    const struct weir_place *places = weir_pushdown_places(&fixture->arena, plan, plan->flows);
    assert_true(weir_flow_wants_pushdown(plan->flows));
    assert_string_equal(places[1].connection, "db");
    assert_null(places[2].connection);
    assert_contains(places[2].reason, "TOKEN");
    weir_plan_free(plan);
    weir_project_free(project);

    const char *output;
    assert_int_equal(run_as_script(fixture, &database, &output), 0);
    assert_contains(output, "only part of the flow main");
    assert_contains(output, "2|a b\n");
    assert_contains(read_file(fixture, "last.sql"), "-- Left to the engine: find, as TOKEN");
}

/* The fixture then finds any leak. */
static void running_out_of_memory_changes_nothing(void **state)
{
    struct fixture *fixture = *state;
    rows(fixture, "CREATE TABLE t(n INTEGER, price DECIMAL(9,2)); INSERT INTO t VALUES (2, 1.5), (3, 2)");
    run_on(fixture, &database, true, "",
           "      a: {type: db_source, connection: db, table: t}\n"
           "      l: {type: lookup, input: a, connection: db, table: t, keys: {n: n}, columns: {again: price}}\n"
           "      d: {type: derived_column, input: l, columns: {n: 'n > 2 ? n * 2 : 0'}}\n"
           "      g: {type: aggregate, input: d, columns: {n: sum(n), price: avg(again)}}\n"
           "      o: {type: db_destination, input: g, connection: db, table: result, mode: replace}\n");
    struct weir_error error;
    struct weir_project *project = weir_project_load(fixture->host, "last.yaml", &error);
    bool struck = true;
    for (uint64_t fail_at = 1; struck; fail_at++) {
        fixture->host->memory_faults = (struct fault_plan){.fail_at = fail_at};
        struct weir_run *run =
            weir_run_start(project, &(struct weir_run_options){.pushdown = true, .threads = 1}, &error);
        bool succeeded = run && weir_run_wait(run, -1) == WEIR_SUCCEEDED;
        weir_run_free(run);
        struck = fixture->host->memory_faults.operations >= fail_at;
        fixture->host->memory_faults.fail_at = 0;
        assert_true(succeeded || struck);
        assert_string_equal(rows(fixture, "SELECT * FROM result"), "6|1.75\n");
    }
    weir_project_free(project);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(typed_flows_give_the_same_rows),
        FIXTURE_TEST(random_flows_give_the_same_rows),
        FIXTURE_TEST(random_flows_give_the_same_order),
        FIXTURE_TEST(a_load_takes_the_columns_that_it_names),
        FIXTURE_TEST(random_expressions_give_the_same_values),
        FIXTURE_TEST(errors_are_the_engines),
        FIXTURE_TEST(tables_are_loaded_all_or_nothing),
        FIXTURE_TEST(a_columns_own_collation_and_affinity_do_not_count),
        FIXTURE_TEST(a_connections_type_may_be_in_any_case),
        FIXTURE_TEST(values_in_another_form_are_left_to_the_engine),
        FIXTURE_TEST(first_goes_by_a_tables_stored_order),
        FIXTURE_TEST(a_scale_past_sqlites_integers_stays),
        FIXTURE_TEST(odd_text_is_read_as_in_the_engine),
        FIXTURE_TEST(other_encodings_and_changing_queries_stay),
        FIXTURE_TEST(a_join_follows_each_of_equal_left_rows),
        FIXTURE_TEST(a_table_that_drops_rows_is_left_to_the_engine),
        FIXTURE_TEST(what_sql_cannot_do_stays_with_its_reason),
        FIXTURE_TEST(running_out_of_memory_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
