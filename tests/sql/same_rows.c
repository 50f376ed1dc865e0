#include "sql/same_rows.h"

#include "sql/typed_flows.h"
#include "support/folder.h"
#include "support/random_expression.h"
#include "support/random_flow.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FORMAT(...) weir_arena_format(&fixture->arena, __VA_ARGS__)

static const char sources[] = "      items: {type: db_source, connection: db, table: items}\n"
                              "      labels: {type: db_source, connection: db, table: labels}\n";

struct run_result run_on(struct fixture *fixture, const struct test_database *database, bool pushdown,
                         const char *settings, const char *components)
{
    const char *yaml = FORMAT("weir: 1\nparameters: {least: \"2\", word: \"o'k\"}\nconnections: {db: %s}\nflows:\n  "
                              "main:\n%s    components:\n%s",
                              database->connection, settings, components);
    write_file("last.yaml", yaml);
    return run_project(fixture, yaml, &(struct weir_run_options){.pushdown = pushdown, .threads = 1});
}

int run_as_script(struct fixture *fixture, const struct test_database *database, const char **output)
{
    return run_shell(fixture, output, "weir sql last.yaml > last.sql && %s < last.sql", database->shell);
}

static void assert_succeeded(struct run_result result, const char *what)
{
    if (result.outcome != WEIR_SUCCEEDED)
        fail_msg("%s\n%s", what, result.messages);
}

static void load_tables(struct fixture *fixture, const struct test_database *database)
{
    database->empty(fixture);
    const char *components = FORMAT("      a: {type: csv_source, path: items.csv, columns: %s}\n"
                                    "      b: {type: csv_source, path: labels.csv, columns: %s}\n"
                                    "      c: {type: db_destination, input: a, connection: db, table: items}\n"
                                    "      d: {type: db_destination, input: b, connection: db, table: labels}\n",
                                    items_columns, labels_columns);
    assert_succeeded(run_on(fixture, database, false, "", components), components);
}

static void load_typed_tables(struct fixture *fixture, const struct test_database *database)
{
    write_typed_tables();
    load_tables(fixture, database);
}

/* Runs components that write out.csv both ways, and gives the pushed run. */
static struct run_result compare(struct fixture *fixture, const struct test_database *database, const char *components,
                                 bool in_any_order)
{
    struct run_result results[2];
    const char *rows[2];
    for (int pushdown = 0; pushdown < 2; pushdown++) {
        write_file("out.csv", "");
        results[pushdown] = run_on(fixture, database, pushdown, "", FORMAT("%s%s", sources, components));
        rows[pushdown] = read_file(fixture, "out.csv");
        rows[pushdown] = in_any_order ? sort_lines(fixture, rows[pushdown]) : rows[pushdown];
    }
    if (results[0].outcome != results[1].outcome || strcmp(rows[0], rows[1]) != 0)
        fail_msg("%s\nthe engine gives\n%s%s\nand pushdown\n%s%s", components, results[0].messages, rows[0],
                 results[1].messages, rows[1]);
    return results[1];
}

void check_typed_flows(struct fixture *fixture, const struct test_database *database)
{
    load_typed_tables(fixture, database);
    for (size_t index = 0; typed_flow_at(index); index++) {
        struct weir_text yaml = {.memory = fixture->memory};
        add_typed_flow(&yaml, typed_flow_at(index), "");
        const char *components = weir_text_finish(&yaml, &fixture->arena);
        struct run_result pushed = compare(fixture, database, components, typed_flow_at(index)->in_any_order);
        assert_succeeded(pushed, components);
        if (strstr(pushed.messages, "stays") || !strstr(pushed.messages, "pushed down"))
            fail_msg("%s\n%s", components, pushed.messages);
    }
    write_odd_items();
    load_tables(fixture, database);
    for (size_t index = 0; typed_flow_at(index); index++) {
        struct weir_text yaml = {.memory = fixture->memory};
        add_typed_flow(&yaml, typed_flow_at(index), "");
        compare(fixture, database, weir_text_finish(&yaml, &fixture->arena), typed_flow_at(index)->in_any_order);
    }
}

void check_random_expressions(struct fixture *fixture, const struct test_database *database)
{
    load_typed_tables(fixture, database);
    uint64_t count = random_rounds(database->random_expressions), pushed_count = 0, failed_count = 0;
    for (uint64_t round = 1; round <= count; round++) {
        uint64_t seed = round;
        bool is_odd = round > count / 2;
        if (round == count / 2 + 1) {
            write_odd_items();
            load_tables(fixture, database);
        }
        struct weir_text expression = {.memory = fixture->memory}, quoted = expression;
        random_expression(&expression, &seed, 1 + (unsigned)(round % 3));
        weir_text_add_quoted(&quoted, expression.bytes, '\'');
        weir_text_free(&expression);
        /* Leaving rows out lets more expressions through without an error, and they must not fail on those rows. */
        const char *components = FORMAT("      s: {type: conditional_split, input: items, cases: {some: %s}}\n"
                                        "      d: {type: derived_column, input: s.some, columns: {x: %s}}\n"
                                        "      o: {type: csv_destination, input: d, path: out.csv}\n",
                                        is_odd ? FORMAT("id %% 6 == %d", (int)random_below(&seed, 6))
                                               : FORMAT("id %% %d != 0", 2 + (int)random_below(&seed, 7)),
                                        weir_text_finish(&quoted, &fixture->arena));
        struct run_result pushed = compare(fixture, database, components, false);
        pushed_count += strstr(pushed.messages, "pushed down: items, s, d") != NULL;
        failed_count += pushed.outcome == WEIR_FAILED;
        if (strstr(pushed.messages, "syntax error") || strstr(pushed.messages, "does not exist") ||
            strstr(pushed.messages, "no such"))
            fail_msg("%s\n%s", components, pushed.messages);
    }
    assert_true(pushed_count > count / 2);
    assert_true(failed_count > 0);
}

static void check_results(struct fixture *fixture, const struct test_database *database, struct random_flow *flow)
{
    for (size_t result = 0; result < flow->result_count; result++) {
        const char *line = database->is_tsql
                               ? "+ concat(k, ',', t, ',', v)"
                               : "|| coalesce(k || '', '') || ',' || coalesce(t, '') || ',' || coalesce(v || '', '')";
        const char *rows = database->rows(
            fixture, FORMAT("SELECT CASE WHEN k IS NULL AND t IS NULL AND v IS NULL THEN '\"\"' ELSE '' END %s "
                            "FROM out%zu; DELETE FROM out%zu",
                            line, result, result));
        if (strcmp(sort_lines(fixture, FORMAT("k,t,v\n%s", rows)), random_flow_expected(flow, result)) != 0)
            fail_msg("out%zu differs for\n%s", result, flow->components.bytes);
    }
}

void check_random_flows(struct fixture *fixture, const struct test_database *database)
{
    uint64_t count = random_rounds(database->random_flows), whole_count = 0;
    for (uint64_t round = 1; round <= count; round++) {
        struct random_flow flow = {.fixture = fixture,
                                   .seed = round,
                                   .connection = "db",
                                   .orders_by_setting = database->is_tsql,
                                   .one_source = round % 4 == 0};
        random_flow_make(&flow);
        database->empty(fixture);
        database->rows(fixture, flow.source_sql.bytes);
        struct run_result result = run_on(fixture, database, true, "", flow.components.bytes);
        assert_succeeded(result, flow.components.bytes);
        check_results(fixture, database, &flow);
        bool is_whole = !strstr(result.messages, "stays");
        if (!is_whole && !strstr(result.messages, "not ASCII") && !strstr(result.messages, "too large for one") &&
            !strstr(result.messages, "orders otherwise"))
            fail_msg("%s\n%s", flow.components.bytes, result.messages);
        whole_count += is_whole;
        if (is_whole && round % 2) {
            const char *output;
            if (run_as_script(fixture, database, &output) != 0)
                fail_msg("%s\n%s", flow.components.bytes, output);
            check_results(fixture, database, &flow);
        }
        random_flow_free(&flow);
    }
    assert_true(whole_count > count / 3);
}

void check_random_orders(struct fixture *fixture, const struct test_database *database)
{
    uint64_t count = random_rounds(2 * database->random_flows), whole_count = 0;
    for (uint64_t round = 1; round <= count; round++) {
        struct random_flow flow = {.fixture = fixture,
                                   .seed = round,
                                   .connection = "db",
                                   .orders_by_setting = database->is_tsql,
                                   .one_source = round % 4 == 0,
                                   .order_matters = true};
        random_flow_make(&flow);
        database->empty(fixture);
        database->rows(fixture, flow.source_sql.bytes);
        assert_succeeded(run_on(fixture, database, false, "", flow.components.bytes), flow.components.bytes);
        const char *expected = random_flow_results(&flow);
        struct run_result result = run_on(fixture, database, true, "", flow.components.bytes);
        assert_succeeded(result, flow.components.bytes);
        random_flow_expect(&flow, expected, result.messages);
        assert_null(strstr(result.messages, "syntax error"));
        whole_count += !strstr(result.messages, "stays");
        random_flow_free(&flow);
        weir_arena_clear(&fixture->arena);
    }
    assert_true(whole_count > count / 8);
}

void check_load_columns(struct fixture *fixture, const struct test_database *database)
{
    static const char load[] = "      a: {type: db_source, connection: db, table: t}\n"
                               "      o: {type: db_destination, input: a, connection: db, table: kept, %s}\n";
    database->empty(fixture);
    database->rows(fixture, "CREATE TABLE t(a BIGINT, b BIGINT); INSERT INTO t VALUES (1, 2), (NULL, 3);"
                            "CREATE TABLE kept(a BIGINT, b BIGINT)");
    const char *swapped = FORMAT(load, "mode: replace, columns: {a: b, b: a}");
    assert_contains(run_on(fixture, database, true, "", swapped).messages, "pushed down: a, o");
    assert_string_equal(database->rows(fixture, "SELECT * FROM kept"), "2|1\n3|None\n");
    assert_contains(run_on(fixture, database, true, "", FORMAT(load, "mode: append, columns: [b]")).messages,
                    "pushed down: a, o");
    assert_string_equal(database->rows(fixture, "SELECT * FROM kept"), "2|1\n3|None\nNone|2\nNone|3\n");
    assert_contains(run_on(fixture, database, true, "", FORMAT(load, "mode: replace, keys: [a]")).messages,
                    "a key cannot be NULL");
}

/* Each fails in the engine, some on a value that SQL would never need. The script must stop too. */
void check_errors(struct fixture *fixture, const struct test_database *database)
{
    static const struct {
        const char *components, *error;
    } cases[] = {
        {"d: {type: derived_column, input: items, columns: {unused: 1 / (j - 1)}}\n"
         "      x: {type: select, input: d, columns: [id]}",
         "row 2, column unused: 1 / (j - 1): division by zero"},
        {"x: {type: derived_column, input: items, columns: {n: i * 4000000000 * 4000000000}}", "overflow"},
        {"x: {type: derived_column, input: items, columns: {n: '(DT_NUMERIC,4,2)d'}}", "100.05 is too large"},
        {"d: {type: derived_column, input: items, columns: {n: i + 9223372036854775000}}\n"
         "      x: {type: aggregate, input: d, columns: {n: sum(n)}}",
         "overflow"},
        {"x: {type: lookup, input: items, reference: labels, keys: {i: key}, duplicates: first}", "no match"},
        {"x: {type: lookup, input: items, connection: db, table: labels, keys: {i: key}, no_match: ignore}", "differ"},
        {"s: {type: conditional_split, input: items, cases: {y: b}, null_condition: error}\n"
         "      x: {type: select, input: s.y, columns: [id]}",
         "the condition is NULL"},
        {"s: {type: db_source, connection: db, query: SELECT * FROM items, is_sorted: true, "
         "sort_key_position: {j: 1}}\n"
         "      x: {type: aggregate, input: s, group_by: [j], columns: {n: count(*)}}",
         "j = 1"},
    };
    load_typed_tables(fixture, database);
    for (size_t index = 0; index < WEIR_COUNT(cases); index++) {
        const char *components =
            FORMAT("      %s\n      o: {type: db_destination, input: x, connection: db, table: result}\n",
                   cases[index].components);
        struct run_result pushed = compare(fixture, database, components, false);
        assert_int_equal(pushed.outcome, WEIR_FAILED);
        assert_contains(pushed.messages, cases[index].error);
        const char *output;
        assert_int_not_equal(run_as_script(fixture, database, &output), 0);
        assert_null(strstr(output, "syntax error"));
    }
    /* No run has left the table behind. */
    database->rows(fixture, "CREATE TABLE result(n INTEGER)");
}

void check_loading(struct fixture *fixture, const struct test_database *database)
{
    static const char doubling[] =
        "      a: {type: db_source, connection: db, query: 'SELECT n FROM seen WHERE n >= CAST(:least AS INTEGER) -- "
        "why', columns: {n: int}}\n"
        "      d: {type: derived_column, input: a, columns: {n: n * 2, word: '@[word] + \"\\r;\"'}}\n"
        "      o: {type: db_destination, input: d, connection: db, table: kept%s}\n";
    static const char steps[] =
        "    sql_before: {db: INSERT INTO kept(n) VALUES (5)}\n"
        "    sql_after: {db: 'UPDATE kept SET n = n + 1 WHERE word IS NOT NULL AND :word = ''o''''k'' -- why'}\n";
    const char *output, *const listing = "SELECT n FROM kept ORDER BY n";
    database->empty(fixture);
    database->rows(fixture,
                   FORMAT("CREATE TABLE kept(n BIGINT, word %s); INSERT INTO kept(n) VALUES (1), (2); CREATE VIEW "
                          "seen AS SELECT n FROM kept",
                          database->is_tsql ? "nvarchar(max)" : "TEXT"));
    char components[sizeof doubling + 32];

    snprintf(components, sizeof components, doubling, "");
    assert_contains(run_on(fixture, database, true, "", components).messages, "already has rows");
    assert_int_not_equal(run_as_script(fixture, database, &output), 0);
    assert_contains(output, "already has rows");

    snprintf(components, sizeof components, doubling, ", mode: append");
    assert_contains(run_on(fixture, database, true, "", components).messages, "pushed down: a, d, o");
    assert_string_equal(database->rows(fixture, listing), "1\n2\n4\n");
    assert_string_equal(database->rows(fixture, "SELECT n FROM kept WHERE word LIKE 'o''k_;'"), "4\n");

    /* The table that is replaced is read through a view, as it stood after sql_before. */
    snprintf(components, sizeof components, doubling, ", mode: replace");
    assert_contains(run_on(fixture, database, true, steps, components).messages, "pushed down: a, d, o");
    assert_string_equal(database->rows(fixture, listing), "5\n9\n11\n");
    assert_int_equal(run_as_script(fixture, database, &output), 0);
    assert_string_equal(database->rows(fixture, listing), "11\n11\n19\n23\n");

    const char *yaml = read_file(fixture, "last.yaml");
    assert_succeeded(run_project(fixture, yaml, &(struct weir_run_options){.pushdown = true, .mode = WEIR_DRY_RUN}),
                     yaml);
    assert_string_equal(database->rows(fixture, listing), "11\n11\n19\n23\n");
}
