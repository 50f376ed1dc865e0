#include "io/db/library.h"
#include "io/db/servers.h"
#include "support/testing.h"

static const char *marked(struct fixture *fixture, const struct sql_syntax *syntax, const char *sql)
{
    struct sql_statement statement;
    assert_true(sql_mark(syntax, sql, &fixture->arena, &statement));
    const char *found = statement.text;
    for (size_t i = 0; i < statement.marker_count; i++) {
        assert_int_equal(statement.text[statement.markers[i].offset], '?');
        found = weir_arena_format(&fixture->arena, "%s <%s>", found, statement.markers[i].name);
    }
    return found;
}

static void parameters_are_found_only_in_code(void **state)
{
    assert_string_equal(marked(*state, &sqlite_syntax, "SELECT :a,':b''',[:c],\":d\" /* :e */ -- :f\n,:é; -- end"),
                        "SELECT ?,':b''',[:c],\":d\" /* :e */ -- :f\n,? <a> <é>");
    assert_string_equal(marked(*state, &sqlite_syntax, "f(:\"a \"\"b\", :[c d])"), "f(?, ?) <a \"b> <c d>");
    assert_string_equal(
        marked(*state, &postgres_syntax, "x::int, a[1:n], ARRAY[:a], $q$ :b $$ $q$, E'\\':c', /* /* */ :d */ :e::date"),
        "x::int, a[1:n], ARRAY[?], $q$ :b $$ $q$, E'\\':c', /* /* */ :d */ ?::date <a> <e>");
}

static void every_prefix_of_awkward_sql_is_safe_to_scan(void **state)
{
    static const char sql[] = "WITH w(a) AS (SELECT -:n + t.\"b\" c, CAST(CASE :m BETWEEN 1.5 AND f(x) OVER w END AS "
                              "INT) IN (.)) BEGIN :\"a\"\"\" :[b]]] E'\\'' $x$ $ $x$ /*/**/*/ .c @d -- e";
    struct fixture *fixture = *state;
    for (size_t length = 0; length < sizeof sql; length++) {
        const char *prefix = weir_arena_copy(&fixture->arena, sql, length);
        marked(fixture, &odbc_syntax, prefix);
        assert_ptr_equal(sql_statement_end(&odbc_syntax, prefix), prefix + length);
    }
}

static void only_sql_that_controls_the_transaction_is_refused(void **state)
{
    (void)state;
    static const struct {
        const struct sql_syntax *syntax;
        const char *sql;
        bool allowed;
    } cases[] = {
        {&postgres_syntax, "SELECT 1; /* now */ commit", false},
        {&postgres_syntax, "ABORT", false},
        {&postgres_syntax, "PREPARE TRANSACTION 'x'", false},
        {&postgres_syntax, "ROLLBACK AND CHAIN", false},
        {&postgres_syntax, "CREATE FUNCTION f() RETURNS int BEGIN ATOMIC SELECT 1; END; END", false},
        {&postgres_syntax, "CREATE FUNCTION f() RETURNS int BEGIN ATOMIC SELECT CASE WHEN true THEN 1 END; END", true},
        {&postgres_syntax, "SAVEPOINT a; ROLLBACK WORK TO a; SELECT 'commit' AS commit; DO $$BEGIN NULL; END$$", true},
        {&odbc_syntax, "DELETE FROM t COMMIT", false},
        {&odbc_syntax, "IF 1 = 1 BEGIN TRAN", false},
        {&odbc_syntax, "SAVE TRAN a DELETE t ROLLBACK TRANSACTION a", true},
        {&odbc_syntax, "SAVE TRAN a DELETE t ROLLBACK TRANSACTION THROW", false},
        {&odbc_syntax, "BEGIN TRY DELETE FROM t; END TRY BEGIN CATCH SELECT t.commit, [commit] FROM t; END CATCH",
         true},
        {&odbc_syntax, "CREATE TEMP TABLE t(n int) ON COMMIT DROP", true},
    };
    struct weir_error error;
    for (size_t i = 0; i < WEIR_COUNT(cases); i++)
        if (sql_check_keeps_transaction(cases[i].syntax, cases[i].sql, &error) != cases[i].allowed)
            fail_msg("%s", cases[i].sql);
}

static void a_query_is_one_select(void **state)
{
    (void)state;
    struct weir_error error;
    assert_true(sql_check_query(&postgres_syntax, "(SELECT t.update, 'into') UNION VALUES (1, 2);;", &error));
    assert_false(sql_check_query(&postgres_syntax, "SELECT 1) TO PROGRAM ('x'", &error));
    assert_false(sql_check_query(&postgres_syntax, "SELECT * INTO u FROM t", &error));
    assert_false(sql_check_query(&odbc_syntax, "SELECT 1 DROP TABLE t", &error));
    assert_true(sql_check_query(&odbc_syntax, "SELECT * INTO #u FROM t; DELETE FROM #u; SELECT * FROM #u", &error));
    assert_false(sql_check_query(&odbc_syntax, "DROP TABLE #u, t; SELECT 1", &error));
    assert_int_equal(sql_query_kind(&odbc_syntax, ";WITH a AS (SELECT 1 n) SELECT * FROM a;"), QUERY_SELECT);
    assert_int_equal(sql_query_kind(&odbc_syntax, "SET NOCOUNT ON SELECT 1"), QUERY_SCRIPT);
    assert_int_equal(sql_query_kind(&odbc_syntax, "SELECT 1 EXEC p"), QUERY_CALL);
    assert_string_equal(sql_final_select(&odbc_syntax, "WITH a AS (SELECT 1) SELECT 2 UNION ALL SELECT 3"),
                        "SELECT 2 UNION ALL SELECT 3");
    assert_false(sql_check_query(&sqlite_syntax, "-- nothing", &error));
}

static void a_tables_name_may_be_quoted_in_parts(void **state)
{
    struct fixture *fixture = *state;
    struct sql_table_name name;
    struct weir_error error;
    assert_true(sql_split_table_name("[a.b].\"c\"\"\".d e", &fixture->arena, &name, &error));
    assert_int_equal(name.count, 3);
    assert_string_equal(name.parts[0], "a.b");
    assert_string_equal(name.parts[1], "c\"");
    assert_string_equal(name.parts[2], "d e");
    assert_false(sql_split_table_name("a.b.c.d.e", &fixture->arena, &name, &error));
    assert_false(sql_split_table_name("a.", &fixture->arena, &name, &error));
}

static void a_missing_library_names_its_package(void **state)
{
    (void)state;
    struct weir_error error;
    assert_false(library_load(&(struct library){.file = "/nonexistent/libpq.so.5", .package = "libpq5"}, NULL, &error));
    assert_contains(error.message, "needs the package libpq5");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(parameters_are_found_only_in_code),
        FIXTURE_TEST(every_prefix_of_awkward_sql_is_safe_to_scan),
        cmocka_unit_test(only_sql_that_controls_the_transaction_is_refused),
        cmocka_unit_test(a_query_is_one_select),
        FIXTURE_TEST(a_tables_name_may_be_quoted_in_parts),
        cmocka_unit_test(a_missing_library_names_its_package),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
