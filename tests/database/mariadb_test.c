/* What is particular to MariaDB through its ODBC driver. */
#include "database/flows.h"
#include "database/mariadb_server.h"

#define FORMAT(...) weir_arena_format(&fixture->arena, __VA_ARGS__)

static struct fixture *given(void **state, const char *sql)
{
    mariadb_empty(*state);
    mariadb_rows(*state, sql);
    return *state;
}

static struct run_result dry_run(struct fixture *fixture, const char *flow)
{
    return run_project(fixture, project_on(fixture, MARIADB, flow), &(struct weir_run_options){.mode = WEIR_DRY_RUN});
}

static void short_and_long_rows_are_read_alike(void **state)
{
    struct fixture *fixture = given(
        state,
        "CREATE TABLE t(f float, d double(20,1), z int(5) ZEROFILL, y year, b bit(1), bits bit(9), at datetime(3), "
        "l varchar(3) CHARSET latin1, u uuid, v longtext); INSERT INTO t SELECT 1234567, 0.1, 7, 2026, 1, 257, "
        "'0026-01-31 08:00:00.25', 'ÿþ', '123e4567-e89b-12d3-a456-426655440000', repeat('a', seq * 9000) FROM "
        "seq_0_to_1");
    const char *row = "1234567,0.1,7,2026,true,0101,0026-01-31 08:00:00.25,ÿþ,123e4567-e89b-12d3-a456-426655440000,";
    assert_contains(succeeds_on(fixture, MARIADB, EXPORT("table: t")), FORMAT("v\n%s\"\"\n%saaa", row, row));
    for (int is_long = 0; is_long < 2; is_long++)
        assert_contains(
            fails_on(fixture, MARIADB,
                     FORMAT(EXPORT("query: \"SELECT CAST('0000-00-00' AS date) day, v FROM t WHERE (v <> '') = %d\""),
                            is_long)),
            "0000-00-00");
    assert_string_equal(
        succeeds_on(fixture, MARIADB, EXPORT("query: 'SELECT 1234567890123456789012345678.01 + :price d'")),
        "d\n1234567890123456789012345680.51\n");
}

static void a_backslash_escapes_a_quote_and_hides_no_parameter(void **state)
{
    assert_string_equal(
        succeeds_on(given(state, "DO 0"), MARIADB, EXPORT("query: \"SELECT 'it\\\\'s :x' a, :nine + 0 b\"")),
        "a,b\nit's :x,9\n");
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
    assert_string_equal(mariadb_rows(fixture, "SELECT count(*), sum(hex(t.v) = hex(c.v) AND hex(t.l) = hex(c.l)) "
                                              "FROM copy c JOIN t USING (id)"),
                        "1500\t1500\n");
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
    assert_string_equal(mariadb_rows(fixture, "SELECT * FROM keep, old"), "1\t1\n");
    mariadb_rows(fixture, "CREATE PROCEDURE hides() EXECUTE IMMEDIATE concat('INS', 'ERT old SET id = 2')");
    assert_contains(dry_run(fixture, FORMAT("%s, sql_after: {db: CALL hides}", replace)).messages, "as it runs");
    assert_string_equal(mariadb_rows(fixture, "SELECT * FROM old"), "1\n");
    succeeds_on(fixture, MARIADB,
                FORMAT("%s, sql_after: {db: 'CREATE TEMPORARY TABLE few SELECT * FROM old; INSERT INTO keep SELECT * "
                       "FROM old'}",
                       replace));
}

static void an_upsert_neither_repeats_nor_merges_rows(void **state)
{
    static const char *const tables[] = {"k varchar(9), id int", "k varchar(9) KEY, id int"};
    write_file("in.csv", "k,id\nabc,1\nABC,2\n\"abc \",3\nábc,4\n");
    for (size_t i = 0; i < WEIR_COUNT(tables); i++) {
        struct fixture *fixture = *state;
        given(state, FORMAT("CREATE TABLE t(%s)", tables[i]));
        assert_contains(fails_on(fixture, MARIADB, IMPORT("", "table: t, mode: upsert, keys: [k]")), "as equal to");
        for (int load = 0; load < 2; load++) {
            assert_string_equal(
                succeeds_on(fixture, MARIADB, IMPORT_REDIRECTING("", "table: t, mode: upsert, keys: [k]")),
                "id\n2\n3\n4\n");
            succeeds_on(fixture, MARIADB, IMPORT("", "table: made, mode: upsert, keys: [k]"));
        }
        assert_string_equal(mariadb_rows(fixture, "SELECT * FROM t; SELECT count(*) FROM made"), "abc\t1\n4\n");
    }
}

static void an_upsert_is_never_taken_for_an_insert(void **state)
{
    static const char *const cases[][2] = {
        {"ALTER TABLE t MODIFY n int NOT NULL", "1\t7\t0\n2\t8\t0\n"},
        {"CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW SET new.v = 0", "1\t7\t0\n2\t8\t0\n"},
        {"ALTER TABLE t MODIFY n int CHECK (n IS NOT NULL)", "1\t7\t0\n2\t8\t0\n"},
        {"ALTER TABLE t ADD UNIQUE (v); UPDATE t SET id = 3, v = 8 WHERE id = 2", "1\t7\t0\n3\t8\t0\n"}};
    write_file("in.csv", "id,v\n1,7\n2,8\n");
    for (size_t i = 0; i < WEIR_COUNT(cases); i++) {
        struct fixture *fixture = *state;
        given(state, FORMAT("CREATE TABLE t(id int KEY, v int, n int); INSERT INTO t VALUES (1, 1, 0), (2, 2, 0); %s",
                            cases[i][0]));
        assert_string_equal(succeeds_on(fixture, MARIADB, IMPORT_REDIRECTING("", "table: t, mode: upsert, keys: [id]")),
                            i == 3 ? "id\n2\n" : "id\n");
        assert_string_equal(mariadb_rows(fixture, "SELECT * FROM t ORDER BY id"), cases[i][1]);
    }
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
                                           {"bit(1)", "text", "true", "2"},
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
    assert_string_equal(mariadb_rows(*state, "SELECT v FROM t"), "2026-01-31 21:00:00\n");
}

static void replace_does_no_more_than_it_says(void **state)
{
    struct fixture *fixture =
        given(state, "CREATE TABLE parent(id int KEY, needed int NOT NULL); CREATE VIEW shown AS SELECT * FROM parent");
    write_file("in.csv", "id\n5\n");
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(short_and_long_rows_are_read_alike),
        FIXTURE_TEST(a_backslash_escapes_a_quote_and_hides_no_parameter),
        FIXTURE_TEST(long_text_comes_back_whole),
        FIXTURE_TEST(what_could_not_be_undone_is_refused),
        FIXTURE_TEST(an_upsert_neither_repeats_nor_merges_rows),
        FIXTURE_TEST(an_upsert_is_never_taken_for_an_insert),
        FIXTURE_TEST(what_the_server_would_change_is_a_row_error),
        FIXTURE_TEST(replace_does_no_more_than_it_says),
        FIXTURE_TEST(a_lookup_finds_the_same_in_every_cache_mode),
        FIXTURE_TEST(text_is_never_compared_as_zero),
        FIXTURE_TEST(a_parameter_in_a_subquery_is_not_read_as_bytes),
        FIXTURE_TEST(a_row_past_the_budget_is_refused),
    };
    return cmocka_run_group_tests(tests, mariadb_server_start, mariadb_server_stop);
}
