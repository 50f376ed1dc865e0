#include "support/folder.h"
#include "workbooks/made_workbook.h"

#include <string.h>
#include <unistd.h>

#define TYPES                                                                                                          \
    "columns: {i: int, d: 'decimal(38,2)', f: float, b: bool, day: date, at: time, stamp: timestamp, x: bytes}"

/* Writes the rows to a workbook and reads them back. Returns the sheet's XML. */
static const char *assert_round_trip(struct fixture *fixture, const char *csv, size_t length, const char *types)
{
    write_bytes("in.csv", csv, length);
    struct run_result written =
        run_components(fixture,
                       weir_arena_format(&fixture->arena,
                                         " in: {type: csv_source, path: in.csv, %s},\n"
                                         " copy: {type: csv_destination, input: in, path: before.csv},\n"
                                         " out: {type: xlsx_destination, input: in, path: out.xlsx, sheet: R&D é}",
                                         types),
                       0);
    if (written.outcome != WEIR_SUCCEEDED)
        fail_msg("%s", written.messages);
    run_components(fixture,
                   weir_arena_format(&fixture->arena,
                                     " in: {type: xlsx_source, path: out.xlsx, sheet: R&D é, %s},\n"
                                     " out: {type: csv_destination, input: in, path: after.csv}",
                                     types),
                   0);
    const char *differences;
    if (run_shell(fixture, &differences, "diff -a before.csv after.csv | head -c 1000 | grep -a .") == 0)
        fail_msg("%s", differences);
    return read_workbook_part(fixture, "out.xlsx", "xl/worksheets/sheet1.xml");
}

static void values_that_excel_holds_are_real_cells(void **state)
{
    static const char csv[] =
        "i,d,f,b,day,at,stamp,x\n"
        "999999999999999,-0.05,0.30000000000000004,true,2026-01-31,12:00:00,2026-01-31 06:00:00,\n"
        "-987654321098765,99999999999999.00,1e300,false,1900-03-01,00:00:00,9999-12-31 23:59:59.999,\n"
        "0,,-987654321098765,,9999-12-31,23:59:59.999,1900-03-01 00:00:00,\n";
    const char *xml = assert_round_trip(*state, csv, strlen(csv), TYPES);
    assert_null(strstr(strstr(xml, "<row r=\"2\""), "inlineStr"));
    assert_contains(xml, "<v>0.30000000000000004</v>");
    assert_contains(xml, "<v>46053.25</v>");
}

static void values_that_it_does_not_hold_are_text(void **state)
{
    static const char csv[] =
        "i,d,f,b,day,at,stamp,x\n"
        "1234567890123456,12345678901234.56,5e-324,,1900-02-28,12:00:00.0001,0001-01-01 00:00:00,00ff\n";
    assert_null(strstr(assert_round_trip(*state, csv, strlen(csv), TYPES), "<v>"));
}

static void text_stays_text(void **state)
{
    static const char csv[] = "=name\n=1+1\n+1\n007\n<v>-987654321098765</v>\n<r>a</r>\n _x0041_ _x0041\r\n"
                              "\"a\r\nb\t\x01\0\"\n\xef\xbf\xbf\xef\xbf\xbe😀\nhttps://example.com\n";
    const char *xml = assert_round_trip(*state, csv, sizeof csv - 1, "delimiter: comma");
    assert_null(strstr(xml, "<f>"));
    assert_null(strstr(xml, "<v>"));
}

static void random_values_come_back_the_same(void **state)
{
    struct fixture *fixture = *state;
    struct weir_text csv = {.memory = fixture->memory};
    uint64_t seed = 1;
    weir_text_add(&csv, "i,d,f,b,day,at,stamp,x\n");
    for (int row = 0; row < 12000; row++) {
        long number = (long)random_below(&seed, UINT64_C(1) << (1 + row % 62));
        int year = 1890 + (int)(number % 8000), rest = (int)random_below(&seed, 60000);
        weir_text_format(&csv, "%ld,-%ld.%02d,%.17g,,%d-02-28,01:02:%02d.%03d,%d-12-31 23:59:%02d.%03d,\n", number,
                         number, rest % 100, (double)number / (rest + 1), year, rest / 1000, rest % 1000, year,
                         rest / 1000, rest % 1000);
    }
    const char *rows = weir_text_finish(&csv, &fixture->arena);
    assert_round_trip(fixture, rows, strlen(rows), TYPES);
}

static void assert_leaves_all_as_it_was(struct fixture *fixture, const char *rows, const char *settings,
                                        const char *words)
{
    write_workbook(fixture, "out.xlsx", (struct made_workbook){.sheets = {{.rows = ROW(TEXT_CELL("yesterday's"))}}});
    const char *before = folder_digest(fixture);
    struct run_result result =
        run_components(fixture,
                       weir_arena_format(&fixture->arena,
                                         " in: {type: row_generator, %s},\n"
                                         " out: {type: xlsx_destination, input: in, path: out.xlsx, %s}",
                                         rows, settings),
                       0);
    assert_int_not_equal(result.outcome, WEIR_SUCCEEDED);
    assert_contains(result.messages, words);
    assert_string_equal(folder_digest(fixture), before);
}

static void empty_rows_and_texts_come_back(void **state)
{
    static const char csv[] = "a,b\nx,\"\"\n,\n\" \",\n,\n";
    assert_round_trip(*state, csv, strlen(csv), "keep_empty_rows: true");
}

static const struct made_workbook report = {
    .sheets = {{"name='Sum' sheetId='7'", ROW("<c t='s'><v>1</v></c>") ROW(FORMULA_CELL("SUM('My Data'!A:A)", 111))},
               {"name='My Data'", ROW("<c t='s'><v>0</v></c>") ROW(NUMBER_CELL(111)), .table = "displayName='Rows'"},
               {"name='Own'", ROW("<c t='s'><v>1</v></c>" TEXT_CELL("on"))
                                  ROW(FORMULA_CELL("LEN(\"'My Data'!A1\")-12", 0) STYLED_CELL(1, 46053))}},
    .strings = "<si><t>old secret</t></si><si><t>a &amp; b</t></si>",
    .parts = {{"calcChain", "<calcChain/>"},
              {"pivotCacheDefinition", "<pivotCacheDefinition><cacheSource><worksheetSource sheet='My "
                                       "Data'/></cacheSource></pivotCacheDefinition>"}}};

static struct run_result write_sheet(struct fixture *fixture, const char *sheet)
{
    write_file("in.csv", "day\n2026-01-31\n1903-12-31\n");
    return run_components(fixture,
                          weir_arena_format(&fixture->arena,
                                            " in: {type: csv_source, path: in.csv, columns: {day: date}},\n"
                                            " out: {type: xlsx_destination, input: in, path: out.xlsx, sheet: %s}",
                                            sheet),
                          0);
}

/* Its rows, or else the messages. */
static const char *read_sheet(struct fixture *fixture, const char *sheet)
{
    struct run_result result =
        run_components(fixture,
                       weir_arena_format(&fixture->arena,
                                         " in: {type: xlsx_source, path: out.xlsx, sheet: %s},\n"
                                         " out: {type: csv_destination, input: in, path: out.csv}",
                                         sheet),
                       0);
    return result.outcome == WEIR_SUCCEEDED ? read_file(fixture, "out.csv") : result.messages;
}

static void a_sheet_is_added_after_the_others(void **state)
{
    struct fixture *fixture = *state;
    struct made_workbook workbook = report;
    workbook.properties = "<x:workbookPr date1904='1'/>";
    write_workbook(fixture, "out.xlsx", workbook);
    const char *kept = read_workbook_part(fixture, "out.xlsx", "xl/0.xml");
    assert_int_equal(write_sheet(fixture, "New").outcome, WEIR_SUCCEEDED);
    assert_string_equal(read_workbook_part(fixture, "out.xlsx", "xl/0.xml"), kept);
    assert_contains(read_workbook_part(fixture, "out.xlsx", "xl/book.xml"),
                    "\"s2\"/><x:sheet name=\"New\" sheetId=\"8\"");
    assert_string_equal(read_sheet(fixture, "New"), "day\n2026-01-31\n1903-12-31\n");
    assert_string_equal(read_sheet(fixture, "My Data"), "old secret\n111\n");
    assert_string_equal(read_sheet(fixture, "Own"), "a & b,on\n0,2030-02-01\n");
}

static void styles_do_not_pile_up(void **state)
{
    write_sheet(*state, "A");
    const char *styles = read_workbook_part(*state, "out.xlsx", "xl/styles.xml");
    write_sheet(*state, "B");
    write_sheet(*state, "A");
    assert_string_equal(read_workbook_part(*state, "out.xlsx", "xl/styles.xml"), styles);
}

static void a_replaced_sheet_leaves_nothing_stale(void **state)
{
    struct fixture *fixture = *state;
    write_workbook(fixture, "out.xlsx", report);
    assert_contains(write_sheet(fixture, "my data").messages, "the formulas of sheet Sum have no results");
    assert_string_equal(read_sheet(fixture, "My Data"), "day\n2026-01-31\n1903-12-31\n");
    assert_string_equal(read_sheet(fixture, "Own"), "a & b,on\n0,2026-01-31\n");
    assert_contains(read_sheet(fixture, "Sum"), "the formula in A2 was saved without its result");
    assert_contains(read_workbook_part(fixture, "out.xlsx", "xl/0.xml"),
                    "<c><f>SUM('My Data'!A:A)</f></c></row></sheetData><sheetCalcPr fullCalcOnLoad=\"1\"/>");
    assert_contains(read_workbook_part(fixture, "out.xlsx", "xl/pivotCacheDefinition.xml"), "refreshOnLoad=\"1\"");
    assert_null(strstr(read_workbook_part(fixture, "out.xlsx", "xl/strings.xml"), "secret"));
    assert_null(strstr(read_workbook_part(fixture, "out.xlsx", "xl/_rels/book.xml.rels"), "calcChain"));
    assert_false(workbook_has_part("out.xlsx", "xl/calcChain.xml") || workbook_has_part("out.xlsx", "tables/1.xml"));
}

static void results_are_stale_however_they_reach_the_sheet(void **state)
{
    struct fixture *fixture = *state;
    static const char *const formulas[] = {"sum!A2",        "Later*2",      "SUM(Sums[a'[b])",
                                           "SUM(Own:Z!A1)", "INDIRECT(B1)", "T[it''s]+'MY DATA'!A1"};
    struct made_workbook workbook = report;
    workbook.sheets[0].table = "displayName='Sums'";
    workbook.properties = "<x:definedName name='Later'>First</x:definedName>"
                          "<x:definedName name='First'>'My Data'!$A$2</x:definedName>";
    WEIR_EACH (formula, formulas, WEIR_COUNT(formulas)) {
        workbook.sheets[2].rows =
            weir_arena_format(&fixture->arena, ROW(TEXT_CELL("v")) ROW(FORMULA_CELL("%s", 5)), *formula);
        write_workbook(fixture, "out.xlsx", workbook);
        write_sheet(fixture, "My Data");
        assert_contains(read_sheet(fixture, "Own"), "without its result");
    }
}

static void an_array_formula_loses_all_its_results(void **state)
{
    struct made_workbook workbook = report;
    workbook.sheets[0].rows = ROW("<c r='A1'><f t='array' ref='A1:A2'>'My Data'!A1:A2</f><v>5</v></c>")
        ROW("<c r='A2'><v>6</v></c><c r='B2'><v>7</v></c>");
    write_workbook(*state, "out.xlsx", workbook);
    write_sheet(*state, "My Data");
    assert_contains(read_workbook_part(*state, "out.xlsx", "xl/0.xml"),
                    "</f></c></row><row><c r=\"A2\"/><c r=\"B2\"><v>7</v>");
}

static void rows_are_appended_under_their_headings(void **state)
{
    struct made_workbook workbook = report;
    workbook.sheets[1].rows = ROW(TEXT_CELL("Title")) ROW("<c t='s'><v>0</v></c>" TEXT_CELL("Day"))
        ROW(NUMBER_CELL(111)) "<row r='4' ht='9'/><row r='9' ht='30'/>";
    workbook.properties = "<definedNames><definedName name='Odd'>1+1</definedName>"
                          "<definedName name='Data'>'My Data'!$A$2:$B$3</definedName></definedNames>";
    write_workbook(*state, "out.xlsx", workbook);
    assert_int_equal(write_sheet(*state, "My Data, append: true").outcome, WEIR_SUCCEEDED);
    assert_string_equal(read_sheet(*state, "My Data, range: data"), "old secret,Day\n111,\n,2026-01-31\n,1903-12-31\n");
    assert_string_equal(read_sheet(*state, "My Data, range: 'b4:B', header: false, columns: {d: date}"),
                        "d\n2026-01-31\n1903-12-31\n");
    assert_string_equal(read_sheet(*state, "My Data, range: 'A2:A3'"), "old secret\n111\n");
    assert_contains(read_sheet(*state, "My Data, range: Odd"), "Odd is not a range");
    assert_contains(read_workbook_part(*state, "out.xlsx", "xl/1.xml"), "</row><row r=\"9\" ht=\"30\"/>");
    assert_contains(read_sheet(*state, "Sum"), "without its result");
    assert_contains(write_sheet(*state, "Own, append: true").messages, "its header has no column day");

    write_sheet(*state, "New, append: true");
    write_sheet(*state, "New, append: true");
    assert_string_equal(read_sheet(*state, "New"), "day\n2026-01-31\n1903-12-31\n2026-01-31\n1903-12-31\n");
}

static void what_cannot_be_kept_is_refused(void **state)
{
    struct fixture *fixture = *state;
    write_file("out.xlsx", "a,b\n");
    assert_contains(write_sheet(fixture, "A").messages, "out.xlsx is not an Excel workbook, so no sheet can be added");
    assert_string_equal(read_file(fixture, "out.xlsx"), "a,b\n");
    struct made_workbook workbook = report;
    workbook.sheets[2].rows = ROW(FORMULA_CELL("SUM(Rows[n])", 111));
    write_workbook(fixture, "out.xlsx", workbook);
    assert_contains(write_sheet(fixture, "My Data").messages, "Own uses the table Rows");
    assert_true(workbook_has_part("out.xlsx", "tables/1.xml"));
    write_file("out.xlsx", "");
    assert_int_equal(write_sheet(fixture, "A").outcome, WEIR_SUCCEEDED);
}

static void destinations_of_one_flow_share_a_workbook(void **state)
{
    struct fixture *fixture = *state;
    const char *flow = " a: {type: row_generator, rows: 1}, b: {type: row_generator, rows: 2},\n"
                       " one: {type: xlsx_destination, input: a, path: out.xlsx, sheet: A},\n"
                       " two: {type: xlsx_destination, input: b, path: ./out.xlsx, sheet: ";
    assert_contains(run_components(fixture, weir_arena_format(&fixture->arena, "%sa}", flow), 0).messages,
                    "is also written by one; set sheet");
    run_components(fixture, weir_arena_format(&fixture->arena, "%sB}", flow), 0);
    assert_string_equal(read_sheet(fixture, "A"), "Id\n1\n");
    assert_string_equal(read_sheet(fixture, "B"), "Id\n1\n2\n");
}

static void a_workbook_goes_down_a_pipe(void **state)
{
    const char *output;
    write_file("pipe.yaml", "weir: 1\nflows: {main: {components: {in: {type: row_generator, rows: 2},\n"
                            " out: {type: xlsx_destination, input: in, path: '-'}}}}\n");
    assert_int_equal(run_shell(*state, &output, "weir run pipe.yaml | cat > out.xlsx"), 0);
    assert_string_equal(read_sheet(*state, "Sheet1"), "Id\n1\n2\n");
}

static void excels_limits_are_errors(void **state)
{
    assert_leaves_all_as_it_was(*state, "rows: 1048576", "", "a sheet holds only 1,048,576 rows");
    assert_leaves_all_as_it_was(*state, "columns: {t: words 9000 to 9000}", "", "row 2, column t");
    assert_leaves_all_as_it_was(*state, "rows: 1", "sheet: a/b", "no sheet of that name");
    assert_leaves_all_as_it_was(*state, "rows: 2", "order: [Id desc]", "out.xlsx: row 3");
}

static void a_full_disk_is_noticed(void **state)
{
    struct fixture *fixture = *state;
    const char *output;
    write_file("flow.yaml", "weir: 1\nflows: {main: {components: {in: {type: row_generator, rows: 20000},\n"
                            " out: {type: xlsx_destination, input: in, path: out.xlsx}}}}\n");
    assert_int_equal(run_shell(fixture, &output, "trap '' XFSZ; ulimit -f 400; weir run flow.yaml"), 1);
    assert_contains(output, "cannot write a spill file");
    assert_int_not_equal(run_shell(fixture, &output, "test -e out.xlsx"), 0);
}

/* A workbook holds the time it was made, so the sweep over the samples cannot compare one. */
static void a_fault_at_any_point_gives_an_error_or_the_rows(void **state)
{
    struct fixture *fixture = *state;
    struct made_workbook workbook = {.sheets = {{"name='Notes'", ROW(TEXT_CELL("Read me"))},
                                                {.rows = ROW(TEXT_CELL("f") "<c t='s'><v>0</v></c>") ROW(NUMBER_CELL(
                                                     0.30000000000000004) TEXT_CELL("a")) ROW(TEXT_CELL("bad"))}},
                                     .strings = "<si><t>t</t></si>"};
    write_workbook(fixture, "in.xlsx", workbook);
    const char *yaml = "weir: 1\nflows: {main: {components: {\n"
                       " in: {type: xlsx_source, path: in.xlsx, columns: {f: float}, on_error: redirect},\n"
                       " bad: {type: row_count, input: in.error},\n"
                       " out: {type: xlsx_destination, input: in, path: out.xlsx, sheet: My Data}}}}\n";
    struct weir_error error;
    struct weir_project *project = weir_project_from_text(fixture->host, "flow.yaml", yaml, &error);
    struct fault_plan *plans[] = {&fixture->host->memory_faults, &fixture->host->file_faults};
    for (size_t plan = 0; plan < WEIR_COUNT(plans); plan++) {
        for (uint64_t operation = 1, reached = 1; reached >= operation - 1; operation++) {
            write_workbook(fixture, "out.xlsx", report);
            const char *before = folder_digest(fixture);
            *plans[plan] = (struct fault_plan){.fail_at = operation};
            struct weir_run *run = weir_run_start(project, &(struct weir_run_options){.threads = 1}, &error);
            bool succeeded = run && weir_run_wait(run, -1) == WEIR_SUCCEEDED;
            weir_run_free(run);
            reached = plans[plan]->operations;
            plans[plan]->fail_at = 0;
            assert_true(succeeded || reached >= operation);
            if (succeeded)
                assert_contains(read_workbook_part(fixture, "out.xlsx", "xl/1.xml"), "<v>0.30000000000000004</v>");
            else
                assert_string_equal(folder_digest(fixture), before);
        }
    }
    weir_project_free(project);
}

static void text_too_long_for_a_cell_is_a_row_error(void **state)
{
    struct fixture *fixture = *state;
    const char *flow = " a: {type: row_generator, rows: 4},\n"
                       " long: {type: derived_column, input: a, columns: {t: 'REPLICATE(Id == 3 ? \"😀\" : \"é\", Id "
                       "== 2 ? 32768 : Id == 3 ? 16384 : 1)'}},\n";
    run_components(
        fixture,
        weir_arena_format(&fixture->arena, "%s%s", flow,
                          " out: {type: xlsx_destination, input: long, path: out.xlsx, on_error: redirect},\n"
                          " blank: {type: xlsx_destination, input: long, path: blank.xlsx, on_error: ignore},\n"
                          " ids: {type: select, input: out.error, columns: [Id, ErrorColumn]},\n"
                          " bad: {type: csv_destination, input: ids, path: bad.csv}"),
        0);
    assert_string_equal(read_file(fixture, "bad.csv"), "Id,ErrorColumn\n2,t\n3,t\n");
    run_components(fixture,
                   " a: {type: xlsx_source, path: out.xlsx}, kept: {type: csv_destination, input: a, path: kept.csv},\n"
                   " b: {type: xlsx_source, path: blank.xlsx}, all: {type: csv_destination, input: b, path: all.csv}",
                   0);
    assert_string_equal(read_file(fixture, "kept.csv"), "Id,t\n1,é\n4,é\n");
    assert_string_equal(read_file(fixture, "all.csv"), "Id,t\n1,é\n2,\n3,\n4,é\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(text_too_long_for_a_cell_is_a_row_error),
        FIXTURE_TEST(values_that_excel_holds_are_real_cells),
        FIXTURE_TEST(values_that_it_does_not_hold_are_text),
        FIXTURE_TEST(text_stays_text),
        FIXTURE_TEST(random_values_come_back_the_same),
        FIXTURE_TEST(empty_rows_and_texts_come_back),
        FIXTURE_TEST(a_sheet_is_added_after_the_others),
        FIXTURE_TEST(styles_do_not_pile_up),
        FIXTURE_TEST(a_replaced_sheet_leaves_nothing_stale),
        FIXTURE_TEST(results_are_stale_however_they_reach_the_sheet),
        FIXTURE_TEST(an_array_formula_loses_all_its_results),
        FIXTURE_TEST(rows_are_appended_under_their_headings),
        FIXTURE_TEST(what_cannot_be_kept_is_refused),
        FIXTURE_TEST(destinations_of_one_flow_share_a_workbook),
        FIXTURE_TEST(a_workbook_goes_down_a_pipe),
        FIXTURE_TEST(excels_limits_are_errors),
        FIXTURE_TEST(a_full_disk_is_noticed),
        FIXTURE_TEST(a_fault_at_any_point_gives_an_error_or_the_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
