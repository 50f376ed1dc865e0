/* It needs a server; see support/tsql_server.h. Without one, only the script is looked at. */
#include "sql/same_rows.h"

#include "support/folder.h"
#include "support/tsql_server.h"

#include <string.h>

static const struct test_database database = {"{" TSQL_CONNECTION "}", TSQL_SHELL, tsql_rows, tsql_empty, 8, 100, true};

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

static void the_servers_own_types_read_as_in_the_engine(void **state)
{
    struct fixture *fixture = *state;
    tsql_empty(fixture);
    tsql_rows(fixture, "CREATE TABLE t(id tinyint PRIMARY KEY, c char(3), v varchar(3), m money, at datetime, "
                       "g uniqueidentifier, n varchar(9)); INSERT INTO t VALUES "
                       "(1, 'a', 'a ', 1.5, '2026-01-31T08:00:00.003', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', '12'), "
                       "(2, 'B', 'a', NULL, NULL, NULL, '-7'), (200, 'é', 'A', -2, '1753-01-01', NULL, NULL)");
    static const char components[] =
        "      a: {type: db_source, connection: db, table: t, columns: {n: int}}\n"
        "      d: {type: derived_column, input: a, columns: {id: id * id * id * id * id, is: 'v == \"a\"', w: c + v}}\n"
        "      s: {type: sort, input: d, keys: [v], unique: true}\n"
        "      o: {type: csv_destination, input: s, path: out.csv}\n";
    assert_int_equal(run_on(fixture, &database, false, "", components).outcome, WEIR_SUCCEEDED);
    const char *expected = read_file(fixture, "out.csv");
    assert_contains(run_on(fixture, &database, true, "", components).messages, "pushed down: a, d, s");
    assert_string_equal(read_file(fixture, "out.csv"), expected);
}

static void what_an_insert_would_store_otherwise_is_left_to_the_engine(void **state)
{
    static const char *const columns[] = {"n bigint IDENTITY, at datetime2(7)", "n bigint, at datetime"};
    for (size_t i = 0; i < WEIR_COUNT(columns); i++) {
        tsql_empty(*state);
        tsql_rows(*state, weir_label_format("CREATE TABLE kept(%s)", columns[i]).text);
        tsql_rows(*state, "CREATE TABLE t(n bigint, at datetime2(7)); INSERT INTO t VALUES (7, '2026-01-31')");
        assert_contains(run_on(*state, &database, true, "",
                               "      a: {type: db_source, connection: db, table: t}\n"
                               "      o: {type: db_destination, input: a, connection: db, table: kept}\n")
                            .messages,
                        "o stays in the engine");
        assert_string_equal(tsql_rows(*state, "SELECT n FROM kept"), "7\n");
    }
}

/* The script of a flow on SQLite, so that no server is asked. */
static const char *script_of(struct fixture *fixture, const char *source, const char *component)
{
    const char *output;
    write_file("flow.yaml",
               weir_arena_format(&fixture->arena,
                                 "weir: 1\nconnections: {db: {type: sqlite, path: a.db}}\nflows: {main: {components: {"
                                 "a: {type: db_source, connection: db, %s}, b: {input: a, %s}, "
                                 "o: {type: db_destination, input: b, connection: db, table: kept, mode: append}}}}",
                                 source, component));
    run_shell(fixture, &output, "weir sql flow.yaml --dialect tsql");
    return output;
}

static void the_script_keeps_to_what_sql_server_takes(void **state)
{
    static const char *const cases[][3] = {
        {"table: t", "type: sort, keys: [s]", ")\nINSERT INTO \"kept\""},
        {"table: t", "type: sort, keys: [s]", " + nchar(1)), "},
        {"table: t", "type: sort, keys: [raw]", "trailing zeros"},
        {"table: t", "type: derived_column, columns: {x: n / 4000000000}", "CAST(4000000000 AS bigint)"},
        {"table: t", "type: derived_column, columns: {x: n > 1}", "THEN 0 END AS bit) AS \"x\""},
        {"table: t", "type: derived_column, columns: {x: '(DT_I8)s'}", "TRY_CAST("},
        {"table: t", "type: derived_column, columns: {x: 's + \"$(HOME)\"'}", "nchar(36)"},
        {"table: t",
         "type: derived_column, columns: {x: 'n > 1 ? 1 + (n > 2 ? 1 + (n > 3 ? 1 + (n > 4 ? 1 + (n > 5 ? 1 + (n > 6 ? "
         "1 + "
         "(n > 7 ? 1 + (n > 8 ? 1 + (n > 9 ? 1 + (n > 10 ? n : 0) : 0) : 0) : 0) : 0) : 0) : 0) : 0) : 0) : 0'}",
         "nested too deeply"},
        {"query: WITH w AS (SELECT n FROM t) SELECT * FROM w", "type: sort, keys: [n]", "no WITH in a subquery"},
        {"query: SELECT n FROM t ORDER BY n", "type: sort, keys: [n]", "use order_by"}};
    sqlite_rows(*state, "a.db", "CREATE TABLE t(n integer, s text, raw blob)");
    for (size_t i = 0; i < WEIR_COUNT(cases); i++)
        assert_contains(script_of(*state, cases[i][0], cases[i][1]), cases[i][2]);
}

/* An argument is a pattern for the tests to run. */
int main(int count, char **arguments)
{
    const struct CMUnitTest without_server[] = {FIXTURE_TEST(the_script_keeps_to_what_sql_server_takes)};
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(the_servers_own_types_read_as_in_the_engine),
        FIXTURE_TEST(what_an_insert_would_store_otherwise_is_left_to_the_engine),
        FIXTURE_TEST(a_load_takes_the_columns_that_it_names),
        FIXTURE_TEST(errors_are_the_engines),
        FIXTURE_TEST(tables_are_loaded_all_or_nothing),
        FIXTURE_TEST(typed_flows_give_the_same_rows),
        FIXTURE_TEST(random_flows_give_the_same_rows),
        FIXTURE_TEST(random_flows_give_the_same_order),
        FIXTURE_TEST(random_expressions_give_the_same_values),
    };
    cmocka_set_test_filter(count > 1 ? arguments[1] : NULL);
    return cmocka_run_group_tests(without_server, NULL, NULL) ||
           (tsql_server_is_named() && cmocka_run_group_tests(tests, NULL, NULL));
}
