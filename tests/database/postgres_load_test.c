/* What a PostgreSQL table can do to a load without an error, and the locks that a flow could wait for. */
#include "database/flows.h"
#include "support/postgres_server.h"

#include <string.h>

#define FORMAT(...) weir_arena_format(&fixture->arena, __VA_ARGS__)
#define POSTGRES "type: postgres"
#define CLERK "type: postgres, url: \"options='-c role=clerk'\""
#define BERLIN "type: postgres, url: \"options='-c TimeZone=Europe/Berlin'\""
#define TRIGGER(when, body)                                                                                            \
    "CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN " body " END$$; "                                 \
    "CREATE TRIGGER f " when " FOR EACH ROW EXECUTE FUNCTION f(); "
#define REDIRECT(destination)                                                                                          \
    "components: {a: {type: csv_source, path: in.csv, columns: {k: int}}, "                                            \
    "load: {type: db_destination, input: a, connection: db, on_error: redirect, " destination "}, "                    \
    "keys: {type: select, input: load.error, columns: [k]}, out: {type: csv_destination, input: keys, path: out.csv}}"

static struct fixture *given(void **state, const char *sql, const char *csv)
{
    struct fixture *fixture = *state;
    postgres_empty(fixture);
    postgres_rows(fixture, "DROP ROLE IF EXISTS clerk; CREATE ROLE clerk; GRANT ALL ON SCHEMA public TO clerk");
    postgres_rows(fixture, sql);
    write_file("in.csv", csv);
    return fixture;
}

static void no_type_rounds_or_cuts_a_value(void **state)
{
    static const struct {
        const char *type, *changed, *kept;
    } columns[] = {
        {"money", "1.005", "$1,000.50"},
        {"numeric(5,-2)", "1234", "1200"},
        {"numeric(40,2)", "1e-5", "1.5"},
        {"name", "0123456789012345678901234567890123456789012345678901234567890123", "ada"},
        {"\"char\"", "xyz", "x"},
        {"numeric(5,1)[]", "{1.25}", "{1, 2.5}"},
        {"tenths[]", "{1.25}", "{1.2}"},
        {"character varying(2)[]", "{abc}", "{ab}"},
        {"interval(0)", "00:00:00.6", "90 minutes"},
        {"interval", "00:00:00.1234567", "00:00:00.1234560"},
        {"interval year", "1 year 2 months", "12 months"},
        {"time(0) with time zone", "00:00:00.6", "08:00+02"},
        {"real[]", "{0.123456789}", "{0.1,1e3}"},
        {"bit(3)", "1010", "101"},
        {"date[]", "{2026-01-31 08:00}", "{2026-01-31 00:00:00}"},
        {"tsrange", "[2026-01-31 08:00+02,)", "[2026-01-31 08:00,)"},
        {"priced", "(tea,1.25)", "(tea,1.2)"},
        {"oid", "-1", "4294967295"},
        {"jsonb", "{\"\"a\"\":1,\"\"a\"\":2}", "{\"\"b\"\":1e2,\"\"a\"\":\"\"\\u0022\"\"}"},
    };
    struct fixture *fixture =
        given(state, "CREATE DOMAIN tenths AS numeric(5,1); CREATE TYPE priced AS (name text, price tenths)", "");
    for (size_t i = 0; i < WEIR_COUNT(columns); i++) {
        postgres_rows(fixture, FORMAT("DROP TABLE IF EXISTS t; CREATE TABLE t(k int, v %s)", columns[i].type));
        write_file("in.csv", FORMAT("k,v\n1,\"%s\"\n2,\"%s\"\n3,\n", columns[i].kept, columns[i].changed));
        const char *message = fails_on(fixture, POSTGRES, IMPORT("", "table: t, mode: upsert, keys: [k]"));
        assert_contains(message, "row 2");
        assert_contains(message, FORMAT("%s would not hold", columns[i].type));
        assert_string_equal(succeeds_on(fixture, POSTGRES, REDIRECT("table: t")), "k\n2\n");
        assert_string_equal(postgres_rows(fixture, "SELECT k FROM t"), "1\n3\n");
    }
}

static void a_row_that_a_trigger_drops_is_a_row_error(void **state)
{
    struct fixture *fixture =
        given(state,
              "CREATE TABLE t(k int, v text); INSERT INTO t VALUES (3, 'old'), (4, 'same'); " TRIGGER(
                  "BEFORE INSERT OR UPDATE ON t", "IF new.k > 1 THEN RETURN NULL; END IF; RETURN new;"),
              "k,v\n1,a\n2,b\n3,c\n4,same\n");
    const char *message = fails_on(fixture, POSTGRES, IMPORT("k: int", "table: t, mode: append"));
    assert_contains(message, "row 2");
    assert_contains(message, "allow_skips: true");
    assert_string_equal(succeeds_on(fixture, POSTGRES, REDIRECT("table: t, mode: upsert, keys: [k]")), "k\n2\n3\n");
    succeeds_on(fixture, POSTGRES, IMPORT("k: int", "table: t, mode: upsert, keys: [k], allow_skips: true"));
    assert_string_equal(postgres_rows(fixture, "SELECT * FROM t ORDER BY k"), "1|a\n3|old\n4|same\n");
}

static void a_trigger_may_hand_a_row_to_an_heir(void **state)
{
    struct fixture *fixture =
        given(state,
              "CREATE TABLE t(k int); CREATE TABLE heir() INHERITS (t); " TRIGGER(
                  "BEFORE INSERT ON t", "INSERT INTO heir SELECT new.k WHERE new.k <> 2; RETURN NULL;"),
              "k\n1\n2\n3\n");
    assert_string_equal(succeeds_on(fixture, POSTGRES, REDIRECT("table: t")), "k\n2\n");
    assert_contains(fails_on(fixture, POSTGRES, IMPORT("k: int", "table: t, mode: replace")), "heir, which inherits");
    assert_string_equal(postgres_rows(fixture, "SELECT * FROM heir"), "1\n3\n");
}

static void a_row_may_refer_to_a_later_one_whatever_the_buffers(void **state)
{
    struct fixture *fixture = given(state,
                                    "CREATE TABLE t(k int PRIMARY KEY, boss int REFERENCES t, v jsonb); " TRIGGER(
                                        "BEFORE INSERT ON t", "IF new.k = 9 THEN RETURN NULL; END IF; RETURN new;"),
                                    "k,boss,v\n1,3,1\n2,3,1\n3,,1\n");
    succeeds_on(fixture, POSTGRES, "buffer_rows: 1, " IMPORT("", "table: t"));
    write_file("in.csv", "k,v\n8,1\n9,1\n");
    assert_contains(fails_on(fixture, POSTGRES, IMPORT("", "table: t, mode: append")), "allow_skips");
    assert_contains(fails_on(fixture, POSTGRES, IMPORT("", "table: t, mode: append, columns: [k]")), "allow_skips");
}

static void rules_views_and_row_security_act_as_for_an_insert(void **state)
{
    struct fixture *fixture = given(state,
                                    "CREATE TABLE t(k int); CREATE TABLE log(k int); CREATE VIEW v AS SELECT * FROM t; "
                                    "CREATE RULE note AS ON INSERT TO t DO ALSO INSERT INTO log VALUES (new.k); "
                                    "CREATE RULE veto AS ON INSERT TO t WHERE new.k = 2 DO INSTEAD NOTHING; "
                                    "CREATE TABLE guarded(k int); ALTER TABLE guarded ENABLE ROW LEVEL SECURITY; "
                                    "CREATE POLICY p ON guarded USING (true); GRANT ALL ON guarded TO clerk",
                                    "k\n1\n2\n");
    assert_string_equal(succeeds_on(fixture, POSTGRES, REDIRECT("table: t")), "k\n2\n");
    assert_string_equal(succeeds_on(fixture, POSTGRES, REDIRECT("table: v, mode: upsert, keys: [k]")), "k\n2\n");
    succeeds_on(fixture, CLERK, IMPORT("k: int", "table: guarded"));
    assert_string_equal(postgres_rows(fixture, "SELECT * FROM t, log, guarded"), "1|1|1\n1|1|2\n");
}

static void replace_does_not_cascade_through_a_partition_or_a_view(void **state)
{
    struct fixture *fixture =
        given(state,
              "CREATE TABLE t(k int PRIMARY KEY) PARTITION BY RANGE (k); CREATE TABLE part PARTITION OF t DEFAULT; "
              "CREATE VIEW v AS SELECT * FROM t; CREATE TABLE child(k int REFERENCES part ON DELETE CASCADE); "
              "INSERT INTO t VALUES (1); INSERT INTO child VALUES (1)",
              "k\n2\n");
    assert_contains(fails_on(fixture, POSTGRES, IMPORT("k: int", "table: t, mode: replace")), "rows of child");
    assert_contains(fails_on(fixture, POSTGRES, IMPORT("k: int", "table: v, mode: replace")), "rows of child");
    postgres_rows(fixture, "DROP TABLE child");
    succeeds_on(fixture, POSTGRES, IMPORT("k: int", "table: v, mode: replace"));
    assert_string_equal(postgres_rows(fixture, "TABLE t"), "2\n");
}

static void a_name_is_neither_cut_nor_mistyped(void **state)
{
    struct fixture *fixture = given(state, "CREATE TABLE \"Sales\"(k int); CREATE TABLE orders(k int)", "k\n1\n");
    assert_contains(fails_on(fixture, POSTGRES, FORMAT(IMPORT("", "table: t%063d"), 0)), "63 bytes");
    assert_contains(fails_on(fixture, POSTGRES, IMPORT("", "table: sales")), "did you mean Sales?");
    assert_contains(fails_on(fixture, POSTGRES, IMPORT("", "table: public.order")), "did you mean public.orders?");
    succeeds_on(fixture, POSTGRES, "sql_before: {db: CREATE SCHEMA other}, " IMPORT("", "table: other.order"));
}

static void a_sequence_moves_past_loaded_values_only_at_the_commit(void **state)
{
    struct fixture *fixture =
        given(state,
              "CREATE TABLE t(k int GENERATED ALWAYS AS IDENTITY, s serial, "
              "down int GENERATED BY DEFAULT AS IDENTITY (INCREMENT -1)); GRANT ALL ON t TO clerk",
              "k,s,down\n7,1,-4\n");
    const char *load = IMPORT("k: int, s: int, down: int", "table: t, mode: append");
    run_successfully(fixture, project_on(fixture, POSTGRES, load), &(struct weir_run_options){.mode = WEIR_DRY_RUN});
    fails_on(fixture, POSTGRES, FORMAT("%s, sql_after: {db: SELECT 1 / 0}", load));
    assert_string_equal(postgres_rows(fixture, "SELECT last_value, is_called FROM t_k_seq"), "1|f\n");
    assert_contains(fails_on(fixture, CLERK, load), "advance_sequences: false");
    succeeds_on(fixture, CLERK, IMPORT("k: int, s: int, down: int", "table: t, advance_sequences: false"));
    succeeds_on(fixture, POSTGRES, load);
    assert_string_equal(postgres_rows(fixture, "INSERT INTO t DEFAULT VALUES RETURNING *"), "8|2|-5\n");
}

static void a_timestamptz_keeps_its_instant(void **state)
{
    struct fixture *fixture = given(state, "SELECT 1", "at\n2026-01-31 09:00:00.5+01:00\n2026-01-31 09:00+02\n");
    succeeds_on(fixture, BERLIN, IMPORT("at: timestamptz", "table: t, mode: upsert, keys: [at]"));
    succeeds_on(fixture, BERLIN, IMPORT("at: timestamptz", "table: t, mode: upsert, keys: [at]"));
    assert_string_equal(postgres_rows(fixture, "SELECT DISTINCT pg_typeof(at) FROM t"), "timestamp with time zone\n");
    succeeds_on(fixture, BERLIN, EXPORT("table: t, columns: {at: timestamptz}, order_by: [at]"));
    assert_string_equal(read_file(fixture, "out.csv"), "at\n2026-01-31 07:00:00+00:00\n2026-01-31 08:00:00.5+00:00\n");
}

static void defaults_see_the_databases_zone_and_timestamps_stay_in_utc(void **state)
{
    struct fixture *fixture = given(
        state, "CREATE TABLE t(at timestamptz, loaded timestamp DEFAULT now(), instant timestamptz DEFAULT now())",
        "at\n2026-01-31 08:00:00\n");
    succeeds_on(fixture, BERLIN, IMPORT("at: timestamp", "table: t, mode: upsert, keys: [at]"));
    succeeds_on(fixture, BERLIN,
                "components: {a: {type: db_source, connection: db, query: SELECT at FROM t}, "
                "load: {type: db_destination, input: a, connection: db, table: t, mode: append}, "
                "run: {type: sql_command, input: a, connection: db, sql: 'UPDATE t SET at = :at'}}");
    assert_string_equal(postgres_rows(fixture, "SELECT at = '2026-01-31 08:00Z', "
                                               "loaded = instant AT TIME ZONE 'Europe/Berlin' FROM t"),
                        "t|t\nt|t\n");
    assert_contains(
        fails_on(fixture, BERLIN, "sql_before: {db: 'INSERT INTO public.t(at) VALUES (NULL)'}, " EXPORT("table: t")),
        "t.loaded would not be the time in Europe/Berlin");
}

static void two_untyped_parameters_are_not_compared_as_text(void **state)
{
    static const char *const queries[] = {"SELECT :code < :code",
                                          "SELECT :code BETWEEN :code AND :code",
                                          "SELECT :code IN (:code, :code)",
                                          "SELECT greatest(:code, :code)",
                                          "SELECT CASE :code WHEN :code THEN 1 END",
                                          "SELECT CASE WHEN true THEN :code END < :code",
                                          "SELECT (:code, 1) < (:code, 2)",
                                          "SELECT coalesce(:code, :code) < (:code)",
                                          "SELECT x < :code FROM (SELECT :code AS x) t",
                                          "SELECT (1, :code) < (1, :code)",
                                          "SELECT :code < ANY (ARRAY[:code])",
                                          "SELECT max(x) FROM (VALUES (:code), (:code)) v(x)",
                                          "SELECT max(x) FROM (SELECT :code x UNION SELECT :code) v",
                                          "SELECT a < b FROM (VALUES (:code, :code)) AS v(a, b)",
                                          "WITH p(a, b) AS (SELECT :code, :code) SELECT a < b FROM p",
                                          "SELECT (SELECT :code) < :code"};
    for (size_t i = 0; i < WEIR_COUNT(queries); i++) {
        struct fixture *fixture = *state;
        assert_contains(fails_on(fixture, POSTGRES, FORMAT(EXPORT("query: '%s'"), queries[i])), "compared as text");
    }
    assert_string_equal(
        succeeds_on(*state, POSTGRES,
                    EXPORT("query: 'SELECT :code < :nine AND :code::int = :code AND :who > :code AS y'")),
        "y\ntrue\n");
}

static void no_sql_step_commits(void **state)
{
    static const char *const steps[] = {"END",
                                        "DO $$BEGIN COMMIT; END$$",
                                        "CALL p()",
                                        "PREPARE TRANSACTION 'x'",
                                        "-- x\\rCOMMIT",
                                        "COMMIT AND CHAIN",
                                        "ABORT; DELETE FROM t"};
    struct fixture *fixture = given(
        state, "CREATE TABLE t AS SELECT 1; CREATE PROCEDURE p() LANGUAGE plpgsql AS 'BEGIN COMMIT; END'", "k\n1\n");
    for (size_t i = 0; i < WEIR_COUNT(steps); i++)
        fails_on(fixture, POSTGRES, FORMAT("sql_before: {db: \"DELETE FROM t; %s\"}, " EXPORT("table: t"), steps[i]));
    assert_string_equal(postgres_rows(fixture, "TABLE t"), "1\n");
}

/* project_on ends the first connection with a brace. */
#define TWO_CONNECTIONS(other) POSTGRES "}, other: {" other

static void a_flow_never_waits_for_its_own_lock(void **state)
{
    const char *upserts = "components: {a: {type: row_generator, rows: 2, id: k}, "
                          "x: {type: db_destination, input: a, connection: db, table: t, mode: upsert, keys: [k]}, "
                          "y: {type: db_destination, input: a, connection: other, table: t, mode: upsert, keys: [k]}}";
    struct fixture *fixture = given(state, "CREATE TABLE t(k int PRIMARY KEY); GRANT ALL ON t TO clerk", "");
    succeeds_on(fixture, TWO_CONNECTIONS(POSTGRES ", url: 'dbname=postgres'"), upserts);
    assert_contains(fails_on(fixture, TWO_CONNECTIONS(CLERK), upserts), "would wait for ever for table t");
    assert_contains(fails_on(fixture, POSTGRES,
                             "components: {a: {type: db_source, connection: db, table: t}, "
                             "run: {type: sql_command, input: a, connection: db, sql: TRUNCATE t}}"),
                    "would wait for ever");
    assert_string_equal(
        succeeds_on(fixture, TWO_CONNECTIONS(CLERK), EXPORT("table: t") ", sql_after: {other: TRUNCATE t}"),
        "k\n1\n2\n");
}

static void a_row_past_the_budget_stays_on_the_server(void **state)
{
    struct fixture *fixture =
        given(state, "CREATE TABLE t AS SELECT repeat('x', 4000000) AS a, repeat('y', 4000000)::bytea AS b", "");
    static const char *const sources[] = {EXPORT("table: t"), EXPORT("query: 'SELECT 1, a, a AS b FROM t'")};
    for (size_t i = 0; i < WEIR_COUNT(sources); i++) {
        struct run_result result = run_project(fixture, project_on(fixture, POSTGRES, sources[i]),
                                               &(struct weir_run_options){.memory_budget = 16 << 20});
        assert_contains(result.messages, "run with --memory");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(no_type_rounds_or_cuts_a_value),
        FIXTURE_TEST(a_row_that_a_trigger_drops_is_a_row_error),
        FIXTURE_TEST(a_trigger_may_hand_a_row_to_an_heir),
        FIXTURE_TEST(a_row_may_refer_to_a_later_one_whatever_the_buffers),
        FIXTURE_TEST(rules_views_and_row_security_act_as_for_an_insert),
        FIXTURE_TEST(replace_does_not_cascade_through_a_partition_or_a_view),
        FIXTURE_TEST(a_name_is_neither_cut_nor_mistyped),
        FIXTURE_TEST(a_sequence_moves_past_loaded_values_only_at_the_commit),
        FIXTURE_TEST(a_timestamptz_keeps_its_instant),
        FIXTURE_TEST(defaults_see_the_databases_zone_and_timestamps_stay_in_utc),
        FIXTURE_TEST(two_untyped_parameters_are_not_compared_as_text),
        FIXTURE_TEST(no_sql_step_commits),
        FIXTURE_TEST(a_flow_never_waits_for_its_own_lock),
        FIXTURE_TEST(a_row_past_the_budget_stays_on_the_server),
    };
    return cmocka_run_group_tests(tests, postgres_server_start, postgres_server_stop);
}
