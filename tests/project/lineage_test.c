/* Where columns come from, renaming them through a flow, and tracing a row. */
#include "support/testing.h"
#include "weir/lineage.h"
#include "weir/trace.h"

#include <string.h>

static struct weir_project *project_of(struct fixture *fixture, const char *components)
{
    write_file("o.csv", "Id,City,Total\n1,Oslo,5\n2,rome ,7\n3,Rome,0\n4,,9\n5,007,2\n6,Oslo,x\n");
    write_file("c.csv", "City,Land\nOslo,NO\nOslo,US\nRome,IT\n7,XX\n");
    struct weir_text text = {.memory = fixture->memory};
    weir_text_add(&text, "weir: 1\nconnections:\n  db: {type: sqlite, path: x.db}\nflows:\n  main:\n    components:\n"
                         "      o: {type: csv_source, path: o.csv, columns: {Id: int, Total: int}, on_error: ignore}\n"
                         "      c: {type: csv_source, path: c.csv}\n");
    for (size_t length; (length = strcspn(components, "\n")); components += length + (components[length] != '\0'))
        weir_text_format(&text, "      %.*s\n", (int)length, components);
    struct weir_project *project = weir_project_from_text(
        fixture->host, "flow.yaml", weir_text_keep(&text, &fixture->arena), &(struct weir_error){0});
    assert_non_null(project);
    return project;
}

static struct weir_column column_of(const struct weir_plan *plan, const char *component, const char *name)
{
    assert_string_equal(plan->problem_count ? plan->problems->message : "", "");
    const struct weir_component *found = weir_flow_component(plan->flows, component);
    int column = weir_schema_find(&found->outputs->schema, name);
    assert_true(column >= 0);
    return (struct weir_column){found, 0, (size_t)column};
}

static void columns_know_their_origins(void **state)
{
    static const char *const cases[][3] = {
        {"x: {type: select, input: o, columns: {Id: City, City: Id}}", "City", "=o.Id "},
        {"x: {type: select, input: o, rename: {\"s_*\": \"*\"}}", "s_City", "=o.City "},
        {"x: {type: derived_column, input: o, columns: {City: Id + Total * Id}}", "City", "o.Id o.Total "},
        {"x: {type: derived_column, input: o, columns: {City: 1}}", "City", ""},
        {"x: {type: data_conversion, input: o, columns: {Id: text}}", "Id", "o.Id "},
        {"x: {type: aggregate, input: o, columns: {Total: sum(Id * 2)}}", "Total", "o.Id "},
        {"x: {type: aggregate, input: o, columns: {Id: count(*)}}", "Id", ""},
        {"x: {type: window, input: o, order_by: Id, columns: {P: lag(City)}}", "P", "o.City "},
        {"x: {type: lookup, input: o, reference: c, keys: {City: City}}", "Land", "=c.Land "},
        {"x: {type: fuzzy_lookup, input: o, reference: c, keys: {City: City}, columns: {L: Land}}", "L", "=c.Land "},
        {"x: {type: union_all, inputs: [o, c], fill_missing: true}", "City", "=o.City =c.City "},
        {"x: {type: unpivot, input: o, columns: [Id, Total], key_column: K, value_column: V}", "V", "o.Id o.Total "},
        {"x: {type: pivot, input: o, pivot_key: City, value: Total, columns: {Id: Oslo}}", "Id", "o.Total "},
        {"x: {type: split_rows, input: o, column: City, delimiter: s}", "City", "o.City "},
    };
    struct fixture *fixture = *state;
    for (size_t i = 0; i < WEIR_COUNT(cases); i++) {
        struct weir_project *project = project_of(fixture, cases[i][0]);
        struct weir_plan *plan = weir_plan_check(project, NULL);
        struct weir_column column = column_of(plan, "x", cases[i][1]);
        struct weir_origin *origins;
        size_t count = weir_column_origins(column, &fixture->arena, &origins);
        const char *found = "";
        WEIR_EACH (origin, origins, count)
            found = weir_format(&fixture->arena, "%s%s%s.%s ", found, origin->is_copy ? "=" : "",
                                column.component->inputs[origin->input].written,
                                weir_input_columns(column.component, origin->input)->fields[origin->column].name);
        assert_string_equal(found, cases[i][2]);
        weir_plan_free(plan);
        weir_project_free(project);
    }
}

/* Each renames the City of `d` to "A b", and has a part of the text afterwards or of the refusal. */
static void a_rename_follows(void **state)
{
    static const char *const cases[][2] = {
        {"x: {type: derived_column, input: d, columns: {N: 'city + \"City\" + [City]'}}", "[A b] + \"City\" + [A b]"},
        {"x: {type: data_conversion, input: d, columns: {City: int}}\ny: {type: sort, input: x, keys: City desc}",
         "keys: A b desc"},
        {"x: {type: aggregate, input: d, columns: {City: count(distinct City)}}", "{City: \"count(distinct [A b])\"}"},
        {"x: {type: lookup, input: d, reference: c, keys: {City: City nocase}}", "keys: {A b: City nocase}"},
        {"x: {type: lookup, input: c, reference: d, keys: {City: City}}\ny: {type: sort, input: x, keys: City}",
         "{City: A b}}\n      y: {type: sort, input: x, keys: City}"},
        {"x: {type: select, input: d, columns: {T: City, City: Id}}\ny: {type: sort, input: x, keys: City}",
         "{T: A b, City: Id}}\n      y: {type: sort, input: x, keys: City}"},
        {"x: {type: union_all, inputs: [d, c], fill_missing: true}",
         "rename: {City: A b}}\n      x: {type: union_all, inputs: [as_city, c]"},
        {"x: {type: union_all, inputs: [d, d]}\ny: {type: sort, input: x, keys: City}",
         "inputs: [d, d]}\n      y: {type: sort, input: x, keys: A b}"},
        {"x: {type: script, input: d, code: 'function on_row(row) emit({City = row.City}) end'}",
         "type: script, input: as_city"},
        {"x: {type: unpivot, input: d, columns: [City], key_column: K, value_column: V}", "columns: [{City: A b}]"},
        {"x: {type: db_destination, input: d, connection: db, table: t, keys: City}",
         "keys: City, columns: [Id, {City: A b}]"},
        {"x: {type: sql_command, input: d, connection: db, sql: \"SELECT :City, ':City'\"}", "SELECT :\"A b\", "},
        {"x: {type: fixed_width_destination, input: d, path: f.txt, widths: {City: 9}}", "widths: {A b: 9}"},
        {"x: {type: derived_column, input: d, columns: {A b: 1}}",
         "refused: with that name, x would give other columns"},
        {"x: {type: select, input: d, drop: \"C*\"}", "refused: that name would break x"},
    };
    struct fixture *fixture = *state;
    for (size_t i = 0; i < WEIR_COUNT(cases); i++) {
        struct weir_project *project = project_of(
            fixture,
            weir_format(&fixture->arena, "d: {type: select, input: o, columns: [Id, {City: City}]}\n%s", cases[i][0]));
        const char *before = weir_arena_text(&fixture->arena, weir_project_text(project));
        struct weir_plan *plan = weir_plan_check(project, NULL);
        struct weir_error error = {0};
        bool renamed = weir_edit_rename_column(project, &(struct weir_check_options){0}, plan->flows,
                                               column_of(plan, "d", "City"), "A b", WEIR_RENAME_AT_ORIGIN, &error);
        assert_contains(renamed ? weir_project_text(project)
                                : weir_format(&fixture->arena, "refused: %s", error.message),
                        cases[i][1]);
        if (!renamed)
            assert_string_equal(weir_project_text(project), before);
        weir_plan_free(plan);
        weir_project_free(project);
    }
}

#define JOIN                                                                                                           \
    "a: {type: sort, input: o, keys: City}\nb: {type: sort, input: c, keys: City}\nx: {type: merge_join, left: a, "    \
    "right: b, keys: {City: City}}"

/* Each traces an Id, and has the telling step. */
static void a_trace_tells_why(void **state)
{
    static const char *const cases[][3] = {
        {JOIN, "1", "x multiplied: b has 2 rows with City = \"Oslo\"."},
        {JOIN, "2",
         "x dropped: b has no row with City = \"rome \". It has City = \"Rome\", which differs in spaces and case."},
        {JOIN, "4", "x dropped: Its key for City is NULL"},
        {JOIN, "5", "It has City = \"7\", which differs in how the number is written"},
        {JOIN, "9", "o not there: It gives no row with Id = 9."},
        {"x: {type: lookup, input: o, connection: db, table: c, keys: {City: City}, duplicates: first}", "2",
         "x fails: c has no row with City = \"rome \". It has City = \"Rome\""},
        {"x: {type: lookup, input: o, reference: c, keys: {City: City nocase nopad}, duplicates: first}", "2",
         "x passed: c has 1 row"},
        {"x: {type: conditional_split, input: o, cases: {big: Total > 1}}\ny: {type: row_count, input: x.big}", "6",
         "x dropped: Total > 1 is NULL, as Total = NULL. It goes to default, which nothing reads."},
        {"x: {type: derived_column, input: o, columns: {Total: 10 / Total}}", "1",
         "x changed: Total was 5, and is now 2."},
        {"x: {type: derived_column, input: o, columns: {Total: 10 / Total}}", "3", "x fails"},
        {"x: {type: sort, input: o, keys: City, unique: true}", "6", "x dropped: An earlier row has the same keys"},
        {"x: {type: aggregate, input: o, group_by: City, columns: {N: count(*)}}\ny: {type: conditional_split, input: "
         "x, cases: {one: N == 1}}\nz: {type: csv_destination, input: y.one, path: out.csv}",
         "1", "y dropped: N == 1 is false, as N = 2."},
        {"x: {type: conditional_split, input: o, cases: {big: Total > 1}}\ny: {type: data_conversion, input: x.big, "
         "columns: {Id: text}}",
         "3", "x dropped"},
        {"x: {type: aggregate, input: o, columns: {N: count(*)}}", "1", "x lost sight"},
        {"x: {type: select, input: o, rename: {No: Id}}\ny: {type: csv_destination, input: x, path: out.csv}", "1",
         "y written: A run would write 1 row to out.csv."},
    };
    struct fixture *fixture = *state;
    const char *output;
    assert_int_equal(
        run_shell(fixture, &output, "sqlite3 x.db \"create table c(City text); insert into c values('Rome')\""), 0);
    for (size_t i = 0; i < 2 * WEIR_COUNT(cases); i++) {
        const char *const *each = cases[i / 2];
        struct weir_project *project = project_of(fixture, each[0]);
        struct weir_trace trace;
        struct weir_error error = {0};
        struct weir_trace_request request = {"main", NULL, &(struct weir_trace_key){"Id", each[1]}, 1};
        weir_trace_row(project, &(struct weir_run_options){.threads = i % 2 ? 4 : 1}, &request, &fixture->arena, &trace,
                       &error);
        assert_string_equal(error.message, "");
        const struct weir_trace_step *step = &trace.steps[trace.telling];
        assert_contains(
            weir_format(&fixture->arena, "%s %s: %s", step->component, weir_fate_name(step->fate), step->reason),
            each[2]);
        weir_project_free(project);
    }
    assert_int_equal(run_shell(fixture, &output, "test ! -e out.csv"), 0);
}

static void the_command_traces_and_refuses(void **state)
{
    struct fixture *fixture = *state;
    struct weir_project *project = project_of(fixture, JOIN);
    write_file("flow.yaml", weir_project_text(project));
    weir_project_free(project);
    const char *output;
    assert_int_equal(run_shell(fixture, &output, "weir trace flow.yaml main City=Oslo Total= --at o"), 0);
    assert_contains(output,
                    "o  found       It gives 1 row with City = \"Oslo\", Total = NULL.\na  passed\nx  multiplied");
    assert_int_equal(run_shell(fixture, &output, "weir trace flow.yaml main Totl=1"), 1);
    assert_contains(output, "has no column Totl; did you mean Total?");
    static const char *const places[] = {"middling", "large.smaller", "out_middling"};
    WEIR_EACH (place, places, WEIR_COUNT(places)) {
        assert_int_equal(run_shell(fixture, &output,
                                   "weir trace '%s/samples/reuse-a-part.yaml' by_size OrderId=1002 --at %s",
                                   WEIR_SOURCE_DIR, *place),
                         0);
        assert_contains(output, "A run would write 1 row to out-middling.csv.");
    }
    assert_int_equal(run_shell(fixture, &output, "weir trace flow.yaml main 1"), 2);
    assert_int_equal(run_shell(fixture, &output, "rm o.csv; weir trace flow.yaml main Id=1"), 1);
    assert_contains(output, "o.csv");
}

int main(void)
{
    const struct CMUnitTest tests[] = {FIXTURE_TEST(columns_know_their_origins), FIXTURE_TEST(a_rename_follows),
                                       FIXTURE_TEST(a_trace_tells_why), FIXTURE_TEST(the_command_traces_and_refuses)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
