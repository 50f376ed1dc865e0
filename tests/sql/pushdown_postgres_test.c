#include "sql/same_rows.h"

#include "support/postgres_server.h"

static const struct test_database database = {
    "{type: postgres}", "psql -X -q", postgres_rows, postgres_empty, 8, 100, false};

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
    postgres_empty(fixture);
    postgres_rows(fixture, "CREATE TYPE mood AS ENUM ('sad', 'glad');"
                           "CREATE TABLE t(m mood, c char(3), r real, z timestamptz, n numeric, small smallint, u text "
                           "COLLATE \"und-x-icu\");"
                           "INSERT INTO t VALUES ('sad', 'a', 0.1, '2026-01-31 08:00+02', 1.50, 30000, 'a'),"
                           "('glad', NULL, 1e10, NULL, 2, 1, 'a'), ('glad', 'b', NULL, NULL, NULL, 2, 'B')");
    static const char components[] =
        "      a: {type: db_source, connection: db, table: T, columns: {N: 'decimal(5,2)'}}\n"
        "      d: {type: derived_column, input: a, columns: {small: small * small * small}}\n"
        "      s: {type: sort, input: d, keys: [m, u]}\n"
        "      o: {type: csv_destination, input: s, path: out.csv}\n";
    assert_int_equal(run_on(fixture, &database, false, "", components).outcome, WEIR_SUCCEEDED);
    const char *expected = read_file(fixture, "out.csv");
    assert_contains(run_on(fixture, &database, true, "", components).messages, "pushed down: a, d, s");
    assert_string_equal(read_file(fixture, "out.csv"), expected);
}

static void a_column_that_would_round_is_left_to_the_engine(void **state)
{
    struct fixture *fixture = *state;
    postgres_empty(fixture);
    postgres_rows(fixture,
                  "CREATE TABLE t(p numeric(9,3)); INSERT INTO t VALUES (1.005); CREATE TABLE result(p numeric(9,2))");
    struct run_result result = run_on(fixture, &database, true, "",
                                      "      a: {type: db_source, connection: db, table: t}\n"
                                      "      o: {type: db_destination, input: a, connection: db, table: result}\n");
    assert_int_equal(result.outcome, WEIR_FAILED);
    assert_contains(result.messages, "would not hold 1.005");
}

static const char copying[] = "      a: {type: db_source, connection: db, table: t}\n"
                              "      o: {type: db_destination, input: a, connection: db, table: kept, mode: append}\n";

static void an_identity_column_takes_its_values(void **state)
{
    postgres_empty(*state);
    postgres_rows(*state, "CREATE TABLE t(n bigint); INSERT INTO t VALUES (7), (5);"
                          "CREATE TABLE kept(n bigint GENERATED ALWAYS AS IDENTITY)");
    assert_contains(run_on(*state, &database, true, "", copying).messages, "pushed down: a, o");
    assert_string_equal(postgres_rows(*state, "INSERT INTO kept DEFAULT VALUES; SELECT n FROM kept"), "7\n5\n8\n");
}

static void a_table_with_rules_is_left_to_the_engine(void **state)
{
    postgres_empty(*state);
    postgres_rows(*state, "CREATE TABLE t(n bigint); INSERT INTO t VALUES (7); CREATE TABLE kept(n bigint);"
                          "CREATE RULE never AS ON INSERT TO kept DO INSTEAD NOTHING");
    assert_contains(run_on(*state, &database, true, "", copying).messages, "o stays in the engine");
}

static void a_view_of_a_volatile_function_is_read_once(void **state)
{
    postgres_empty(*state);
    postgres_rows(*state, "CREATE FUNCTION luck() RETURNS bigint LANGUAGE sql AS 'SELECT 7';"
                          "CREATE VIEW t AS SELECT luck() AS n");
    assert_contains(run_on(*state, &database, true, "", copying).messages, "volatile function luck");
    assert_string_equal(postgres_rows(*state, "SELECT n FROM kept"), "7\n");
}

/* The index has all that the statement needs, in another order than the table's. */
static void first_goes_by_the_order_that_the_engine_reads(void **state)
{
    postgres_empty(*state);
    postgres_rows(*state, "CREATE TABLE t AS SELECT n % 2 AS k, -n AS v, repeat('x', 500) AS wide FROM "
                          "generate_series(1, 3000) AS n; CREATE INDEX ON t(k, v)");
    postgres_rows(*state, "VACUUM ANALYZE t");
    struct run_result result = run_on(*state, &database, true, "",
                                      "      a: {type: db_source, connection: db, table: t}\n"
                                      "      n: {type: select, input: a, columns: [k, v]}\n"
                                      "      s: {type: sort, input: n, keys: [k], unique: true}\n"
                                      "      o: {type: csv_destination, input: s, path: out.csv}\n");
    assert_contains(result.messages, "pushed down: a, n, s");
    assert_string_equal(read_file(*state, "out.csv"), "k,v\n0,-2\n1,-1\n");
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
        FIXTURE_TEST(the_servers_own_types_read_as_in_the_engine),
        FIXTURE_TEST(a_column_that_would_round_is_left_to_the_engine),
        FIXTURE_TEST(an_identity_column_takes_its_values),
        FIXTURE_TEST(a_table_with_rules_is_left_to_the_engine),
        FIXTURE_TEST(a_view_of_a_volatile_function_is_read_once),
        FIXTURE_TEST(first_goes_by_the_order_that_the_engine_reads),
    };
    return cmocka_run_group_tests(tests, postgres_server_start, postgres_server_stop);
}
