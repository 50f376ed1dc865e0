#include "workbooks/made_workbook.h"

#include "base/host.h"
#include "weir/plan.h"
#include "weir/propose.h"

#include <string.h>
#include <unistd.h>

#define ONE_SHEET(xml) ((struct made_workbook){.sheets = {{.rows = (xml)}}})

static struct run_result read_with(struct fixture *fixture, const char *settings, uint64_t budget)
{
    return run_components(fixture,
                          weir_arena_format(&fixture->arena,
                                            " in: {type: xlsx_source, path: in*.xlsx, %s},\n"
                                            " out: {type: csv_destination, input: in, path: out.csv}",
                                            settings),
                          budget);
}

/* Returns the notes. */
static const char *assert_reads(struct fixture *fixture, const char *settings, const char *csv)
{
    struct run_result result = read_with(fixture, settings, 0);
    if (result.outcome != WEIR_SUCCEEDED)
        fail_msg("%s", result.messages);
    assert_string_equal(read_file(fixture, "out.csv"), csv);
    return result.messages;
}

static void assert_fails(struct fixture *fixture, const char *settings, const char *words)
{
    struct run_result result = read_with(fixture, settings, 0);
    assert_int_not_equal(result.outcome, WEIR_SUCCEEDED);
    assert_contains(result.messages, words);
}

/* One column named v, with a row for each cell. */
static void write_cells(struct fixture *fixture, const char *const *cells, struct made_workbook workbook)
{
    workbook.sheets[0].rows = ROW(TEXT_CELL("v"));
    for (; *cells; cells++)
        workbook.sheets[0].rows = weir_arena_format(&fixture->arena, "%s" ROW("%s"), workbook.sheets[0].rows, *cells);
    write_workbook(fixture, "in.xlsx", workbook);
}

#define CELLS(...) ((const char *const[]){__VA_ARGS__, NULL})

static void strings_are_read_however_they_are_stored(void **state)
{
    write_cells(*state,
                CELLS("<c t='s'><v>2</v></c>", "<c t='s'><v>0</v></c>", "<c t='s'><v>1</v></c>", TEXT_CELL("007"),
                      TEXT_CELL("a_x000D_b_x005F_x0041__xD83D__xDE00__xD83D_"), TEXT_CELL("&quot;q&quot; &lt;"),
                      "<c t='str'><f>A2</f><v>=sum</v></c>", "<c t='b'><v>1</v></c>", "<c t='e'><v>#N/A</v></c>"),
                (struct made_workbook){.strings = "<si><t xml:space='preserve'> é </t></si><si><t/></si>"
                                                  "<si><r><rPr><b/></rPr><t>ri</t></r>\n<r><t>ch</t></r>"
                                                  "<rPh><t>reading</t></rPh></si>"});
    assert_reads(*state, "", "v\nrich\n é \n007\n\"a\rb_x0041_😀_xD83D_\"\n\"\"\"q\"\" <\"\n=sum\ntrue\n#N/A\n");
}

static void numbers_are_read_as_excel_shows_them(void **state)
{
    write_cells(*state,
                CELLS(NUMBER_CELL(19.989999999999998), NUMBER_CELL(0.30000000000000004), NUMBER_CELL(-1E-2),
                      NUMBER_CELL(5.0), NUMBER_CELL(9.007199254740992E+15), STYLED_CELL(5, 123), STYLED_CELL(6, 1.5),
                      "<c><f>1+1</f><v>2</v></c>"),
                (struct made_workbook){0});
    assert_reads(*state, "", "v\n19.99\n0.3\n-0.01\n5\n9007199254740992\n00123\n1.5\n2\n");
    const char *decimals = "v\n19.99\n0.30\n-0.01\n5.00\n9007199254740992.00\n123.00\n1.50\n2.00\n";
    assert_reads(*state, "columns: {v: 'decimal(18,2)'}", decimals);
    assert_reads(*state, "columns: {v: 'decimal(18,2)'}, decimal_mark: comma", decimals);
    assert_int_equal(read_with(*state, "columns: {v: float}", 0).outcome, WEIR_SUCCEEDED);
    assert_contains(read_file(*state, "out.csv"), "\n19.99\n0.30000000000000004\n");
    assert_fails(*state, "columns: {v: int}", "in.xlsx, sheet \"Data\", row 2, column v: \"19.99\"");
    write_cells(*state, CELLS(NUMBER_CELL(3.2610000000000001), NUMBER_CELL(0.30000000000000004)),
                (struct made_workbook){0});
    assert_reads(*state, "columns: {v: float}, strict_types: true", "v\n3.261\n0.30000000000000004\n");
}

static void dates_are_read_in_both_systems(void **state)
{
    const char *const *cells =
        CELLS(STYLED_CELL(1, 46053), STYLED_CELL(1, 59), STYLED_CELL(1, 61), STYLED_CELL(2, 46053),
              STYLED_CELL(1, 46053.333333333336), STYLED_CELL(3, 0.50000578703703704), STYLED_CELL(4, 1.5),
              STYLED_CELL(1, -3), "<c t='d'><v>2026-01-31</v></c>");
    write_cells(*state, cells, (struct made_workbook){0});
    assert_reads(*state, "",
                 "v\n2026-01-31\n1900-02-28\n1900-03-01\n2026-01-31 00:00:00\n2026-01-31 08:00:00\n12:00:00.5\n"
                 "36:00:00\n-3\n2026-01-31\n");
    cells = CELLS(STYLED_CELL(1, 0), STYLED_CELL(2, 44591), TEXT_CELL("31 Jan 2026"));
    write_cells(*state, cells, (struct made_workbook){.properties = "<x:workbookPr date1904='1'/>"});
    assert_reads(*state, "columns: {v: date}", "v\n1904-01-01\n2026-01-31\n2026-01-31\n");
    write_cells(*state, CELLS(STYLED_CELL(1, 60)), (struct made_workbook){0});
    assert_fails(*state, "columns: {v: date}", "1900-02-29");
    write_cells(*state, CELLS(NUMBER_CELL(20260131), NUMBER_CELL(46053)), (struct made_workbook){0});
    assert_fails(*state, "columns: {v: date}", "A3 holds the plain number 46053");
}

static void the_residue_of_arithmetic_is_no_digit(void **state)
{
    write_cells(*state,
                CELLS(NUMBER_CELL(0.09999999999999432), NUMBER_CELL(0.0999999999999943),
                      NUMBER_CELL(5.551115123125783E-17), NUMBER_CELL(-2.7755575615628914E-17),
                      FORMULA_CELL("B1-C1", 0.10000002384185791), FORMULA_CELL("SUM(B:B)", 51234567.89000037),
                      NUMBER_CELL(12345678901234.56), FORMULA_CELL("B1-C1", 0.100000023841858)),
                (struct made_workbook){0});
    assert_reads(*state, "columns: {v: 'decimal(18,2)'}",
                 "v\n0.10\n0.10\n0.00\n0.00\n0.10\n51234567.89\n12345678901234.56\n0.10\n");
    write_cells(*state, CELLS(NUMBER_CELL(0.9999999999999432)), (struct made_workbook){0});
    assert_reads(*state, "columns: {v: int}", "v\n1\n");
    const char *const *cells =
        CELLS(NUMBER_CELL(0.101), NUMBER_CELL(0.125), NUMBER_CELL(0.100000000001), NUMBER_CELL(1E-12),
              NUMBER_CELL(12345678.1000001), FORMULA_CELL("1/3", 0.3333333333333333),
              FORMULA_CELL("1/3E7", 3.3333333333333334E-8), FORMULA_CELL("B1", 0.1000001));
    for (; *cells; cells++) {
        write_cells(*state, CELLS(*cells), (struct made_workbook){0});
        assert_fails(*state, "columns: {v: 'decimal(18,2)'}", "row 2, column v");
    }
}

static void masks_keep_their_leading_zeros(void **state)
{
    write_cells(
        *state,
        CELLS(STYLED_CELL(7, 21341234), STYLED_CELL(8, 2134), STYLED_CELL(8, 21341234), STYLED_CELL(9, 2134.0),
              STYLED_CELL(10, 7), STYLED_CELL(11, 7), STYLED_CELL(12, 7), STYLED_CELL(13, 612345678)),
        (struct made_workbook){.formats = {"00000\\-0000", "[&lt;=99999]00000;00000\\-0000", "[$-409]00000;@",
                                           "&quot;No. 0&quot;000_)", "#,##0.00", "00%", "0#\\ ##\\ ##\\ ##\\ ##"}});
    assert_reads(*state, "", "v\n021341234\n02134\n021341234\n02134\n007\n7\n7\n0612345678\n");
    assert_fails(*state, "columns: {v: int}, strict_types: true", "row 2, column v: \"021341234\"");
}

static void a_formula_that_was_never_calculated_is_an_error(void **state)
{
    struct made_workbook library = {.properties = "<x:calcPr calcId='124519' fullCalcOnLoad='1'/>"}, excel = library;
    const char *const *cells = CELLS(FORMULA_CELL("1+1", 0), "<c><f>1+1</f><v/></c>", "<c t='str'><f>B1</f></c>",
                                     "<c t='b'><f>B1</f></c>", "<c t='e'><f>B1</f><v/></c>");
    for (; *cells; cells++) {
        write_cells(*state, CELLS(*cells), library);
        assert_fails(*state, "", "the formula in A2 was saved without its result");
    }
    write_cells(*state,
                CELLS("<c><f t='array' ref='A2:A3'>B2:B3</f><v>0</v></c>", NUMBER_CELL(0), NUMBER_CELL(0),
                      FORMULA_CELL("1+1", 2)),
                library);
    assert_reads(*state, "on_error: ignore, columns: {v: int}", "v\n\"\"\n\"\"\n0\n2\n");
    library.sheets[0].rows = ROW(TEXT_CELL("k") FORMULA_CELL("Z9", 0));
    write_workbook(*state, "in.xlsx", library);
    assert_fails(*state, "", "row 1: the formula in B1");
    excel.parts[0] = (struct made_part){"calcChain", "<calcChain/>"};
    cells = CELLS(FORMULA_CELL("1-1", 0), "<c t='str'><f>B1</f><v/></c>",
                  "<c t='inlineStr'><v>7.0</v><is><t>7.</t></is></c>");
    write_cells(*state, cells, excel);
    assert_reads(*state, "", "v\n0\n7.\n");
    write_cells(*state, cells, (struct made_workbook){0});
    assert_reads(*state, "", "v\n0\n7.\n");
}

static void other_programs_dates_are_read(void **state)
{
    write_cells(*state,
                CELLS(STYLED_CELL(1, 16), STYLED_CELL(1, 60), STYLED_CELL(1, -198), STYLED_CELL(2, -0.25),
                      STYLED_CELL(1, 0), STYLED_CELL(3, 0.5)),
                (struct made_workbook){.properties = "<x:fileVersion appName='Calc'/>"});
    assert_reads(*state, "", "v\n1900-01-15\n1900-02-28\n1899-06-15\n1899-12-29 18:00:00\n1899-12-30\n12:00:00\n");
    write_cells(
        *state,
        CELLS("<c t='d'><v>08:29:59.99999979045242400</v></c>", "<c t='d' s='1'><v>2026-01-31T00:00:00.000Z</v></c>",
              "<c t='d'><v>2026-01-31T23:59:59.999999790452</v></c>", "<c t='d'><v>2026-01-31T08:00:00.000001</v></c>",
              "<c t='d' s='3'><v>1899-12-31T08:00:00</v></c>"),
        (struct made_workbook){0});
    assert_reads(*state, "", "v\n08:30:00\n2026-01-31\n2026-02-01\n2026-01-31 08:00:00.000001\n08:00:00\n");
}

#define AMOUNTS                                                                                                        \
    ROW(TEXT_CELL("k") TEXT_CELL("n")) ROW(TEXT_CELL("a") NUMBER_CELL(10)) ROW(TEXT_CELL("b") NUMBER_CELL(20))

static void a_merged_cell_counts_once(void **state)
{
    struct made_workbook workbook =
        ONE_SHEET(AMOUNTS ROW(TEXT_CELL("mergeCells") NUMBER_CELL(20)) ROW(TEXT_CELL("c") NUMBER_CELL(5)));
    workbook.sheets[0].after_rows = "<x:mergeCells><x:mergeCell ref='A5:B5'/><x:mergeCell ref='B3:B4'/></x:mergeCells>";
    write_workbook(*state, "in.xlsx", workbook);
    assert_reads(*state, "", "k,n\na,10\nb,20\nmergeCells,\nc,\n");
}

static void totals_are_not_data(void **state)
{
    struct fixture *fixture = *state;
    struct made_workbook workbook = ONE_SHEET(AMOUNTS ROW(TEXT_CELL("All") NUMBER_CELL(30)));
    workbook.sheets[0].table = "ref='A1:B4' totalsRowCount='1'";
    write_workbook(fixture, "in.xlsx", workbook);
    assert_contains(assert_reads(fixture, "", "k,n\na,10\nb,20\n"), "skipped 1 totals row");
    assert_reads(fixture, "totals_rows: keep", "k,n\na,10\nb,20\nAll,30\n");
    static const char *const totals[] = {"SUM(B2:B3)", "ROUND(SUBTOTAL(109,$B$2:B3),2)", "B2+B3"};
    WEIR_EACH (total, totals, WEIR_COUNT(totals)) {
        write_workbook(fixture, "in.xlsx",
                       ONE_SHEET(weir_arena_format(&fixture->arena, AMOUNTS ROW("<c r='B4'><f>%s</f></c>"), *total)));
        assert_reads(fixture, "", "k,n\na,10\nb,20\n");
    }
    static const char *const others[] = {"B3+10",        "SUM(C2:C3)",    "SUM(Jan!B2:B3)",
                                         "SUM(B2:B3)*1", "MAX(B2:B3)+10", "B3+C4"};
    WEIR_EACH (other, others, WEIR_COUNT(others)) {
        write_workbook(
            fixture, "in.xlsx",
            ONE_SHEET(weir_arena_format(&fixture->arena, AMOUNTS ROW(TEXT_CELL("c") FORMULA_CELL("%s", 30)), *other)));
        assert_reads(fixture, "", "k,n\na,10\nb,20\nc,30\n");
    }
    write_workbook(
        fixture, "in.xlsx",
        ONE_SHEET(AMOUNTS ROW(TEXT_CELL("a, b") FORMULA_CELL("SUM(B2:B3)", 30)) ROW(TEXT_CELL("c") NUMBER_CELL(1))));
    assert_fails(fixture, "on_error: ignore", "row 4: the row adds up rows above it; set totals_rows");
    assert_reads(fixture, "totals_rows: skip", "k,n\na,10\nb,20\nc,1\n");
    write_workbook(fixture, "in.xlsx", ONE_SHEET(AMOUNTS ROW(NUMBER_CELL(3) FORMULA_CELL("SUM(B2:B3)", 30))));
    assert_fails(fixture, "", "row 4: the row adds up rows above it");
}

static void titles_and_footers_are_as_in_a_text_file(void **state)
{
    struct fixture *fixture = *state;
    write_workbook(fixture, "in.xlsx",
                   ONE_SHEET(AMOUNTS ROW(TEXT_CELL("Total") NUMBER_CELL(30)) "<row/>" ROW(TEXT_CELL("unaudited"))));
    assert_fails(fixture, "", "row 4: this row looks like a total or a footer; set skip_last_rows: 2");
    assert_reads(fixture, "skip_last_rows: 2", "k,n\na,10\nb,20\n");
    assert_reads(fixture, "keep_footer: true", "k,n\na,10\nb,20\nTotal,30\nunaudited,\n");
    assert_fails(fixture, "skip_last_rows: 9", "it is empty");
    write_workbook(fixture, "in.xlsx", ONE_SHEET(AMOUNTS ROW(TEXT_CELL("Total") FORMULA_CELL("SUM(B2:B3)", 30))));
    assert_reads(fixture, "skip_last_rows: 1", "k,n\na,10\nb,20\n");
    write_workbook(fixture, "in.xlsx", ONE_SHEET(AMOUNTS ROW("<c/>" NUMBER_CELL(30))));
    assert_fails(fixture, "", "row 4: this row looks like a total or a footer; set skip_last_rows: 1");
    write_workbook(fixture, "in.xlsx", ONE_SHEET(AMOUNTS ROW(TEXT_CELL("All") NUMBER_CELL(31))));
    assert_reads(fixture, "", "k,n\na,10\nb,20\nAll,31\n");
    write_workbook(fixture, "in.xlsx", ONE_SHEET(ROW("<c/>" TEXT_CELL("Sales in March")) AMOUNTS));
    assert_fails(fixture, "", "skip_rows");
}

static void later_workbooks_may_have_other_columns(void **state)
{
    write_workbook(*state, "in1.xlsx", ONE_SHEET(AMOUNTS));
    write_workbook(*state, "in2.xlsx",
                   ONE_SHEET(ROW(TEXT_CELL("new") TEXT_CELL("k")) ROW(NUMBER_CELL(1) TEXT_CELL("c"))));
    assert_fails(*state, "extra_columns: ignore", "set missing_columns");
    assert_fails(*state, "missing_columns: fill", "set extra_columns");
    assert_reads(*state, "extra_columns: ignore, missing_columns: fill, columns: {k: text}", "k,n\na,10\nb,20\nc,\n");
}

static void only_text_cells_have_a_spelling(void **state)
{
    write_cells(*state, CELLS(NUMBER_CELL(2.5), TEXT_CELL("19,47"), NUMBER_CELL(1.087)), (struct made_workbook){0});
    assert_reads(*state, "columns: {v: 'decimal(9,3)'}", "v\n2.500\n19.470\n1.087\n");
    write_cells(*state, CELLS(TEXT_CELL("2.500"), TEXT_CELL("19,47")), (struct made_workbook){0});
    assert_fails(*state, "columns: {v: 'decimal(9,3)'}, on_error: ignore", "row 3, column v: \"19,47\" is written for");
}

static void a_row_beyond_the_budget_is_refused(void **state)
{
    struct fixture *fixture = *state;
    const char *text = weir_arena_format(&fixture->arena, "<t>%0*d</t>", 4 << 20, 0);
    write_cells(fixture, CELLS(weir_arena_format(&fixture->arena, "<c t='inlineStr'><is>%s</is></c>", text)),
                (struct made_workbook){0});
    assert_contains(read_with(fixture, "", 4 * MEGABYTE).messages, "row 2: the row takes");
    assert_int_equal(read_with(fixture, "", 64 * MEGABYTE).outcome, WEIR_SUCCEEDED);
    assert_int_equal(strlen(read_file(fixture, "out.csv")), (4 << 20) + 3);
    write_cells(fixture, CELLS("<c t='s'><v>0</v></c>"),
                (struct made_workbook){.strings = weir_arena_format(&fixture->arena, "<si>%s</si>", text)});
    assert_contains(read_with(fixture, "", 4 * MEGABYTE).messages, "--memory");
    assert_int_equal(read_with(fixture, "", 64 * MEGABYTE).outcome, WEIR_SUCCEEDED);
    assert_int_equal(strlen(read_file(fixture, "out.csv")), (4 << 20) + 3);
}

static const char titled_rows[] =
    "<row r='1'><c r='A1' t='inlineStr'><is><t>Sales report</t></is></c></row>"
    "<row r='3'><c r='B3' t='inlineStr'><is><t> Id </t></is></c>" TEXT_CELL("Day") TEXT_CELL(
        "Note") "</row>"
                "<row r='4'><c r='B4'><v>1</v></c><c r='D4' t='inlineStr'><is><t>x</t></is></c></row>"
                "<row r='5'><c r='B5' s='1'/>" TEXT_CELL(" ") "</row>"
                                                              "<row r='7'><c r='B7'><v>2</v></c>" STYLED_CELL(1, 46053)
                                                                  TEXT_CELL("y") "</row><row r='9'/>";

static void titles_margins_and_empty_rows_are_passed_over(void **state)
{
    write_workbook(*state, "in.xlsx", ONE_SHEET(titled_rows));
    const char *notes = assert_reads(*state, "columns: {id: int}", "id,Day,Note\n1,,x\n2,2026-01-31,y\n");
    assert_contains(notes, "skipped 1 title row");
    assert_contains(notes, "skipped 2 empty rows");
    assert_reads(*state, "skip_rows: 2, keep_empty_rows: true", "Id,Day,Note\n1,,x\n\"\",,\n\"\",,\n2,2026-01-31,y\n");
    assert_reads(*state, "skip_rows: 6, header: false, columns: {a: text, b: int, c: date, d: text, e: text}",
                 "a,b,c,d,e\n,2,2026-01-31,y,\n");
    assert_fails(*state, "", "skip_rows");
    assert_fails(*state, "columns: {Id: int, Notes: text}", "did you mean Note?");
}

static void the_sheet_is_named_or_plain_to_see(void **state)
{
    struct made_workbook workbook = {.sheets = {{"name='Old' state='hidden'", ROW(TEXT_CELL("old"))},
                                                {"name='Blank'", ""},
                                                {"name='Sales &amp; more'", ROW(TEXT_CELL("Id")) ROW(NUMBER_CELL(1))}}};
    write_workbook(*state, "in.xlsx", workbook);
    assert_reads(*state, "", "Id\n1\n");
    assert_reads(*state, "sheet: OLD", "old\n");
    assert_fails(*state, "sheet: Blanc", "did you mean Blank?");
    workbook.sheets[1].rows = ROW(TEXT_CELL("Read me"));
    write_workbook(*state, "in.xlsx", workbook);
    assert_reads(*state, "columns: {Id: int}", "Id\n1\n");
    assert_fails(*state, "", "\"Blank\", \"Sales & more\"; set sheet");
}

static void several_workbooks_are_bound_by_name(void **state)
{
    write_workbook(*state, "in1.xlsx",
                   ONE_SHEET(ROW(TEXT_CELL("a") TEXT_CELL("b")) ROW(NUMBER_CELL(1) NUMBER_CELL(9))));
    write_workbook(*state, "in2.xlsx",
                   ONE_SHEET(ROW(TEXT_CELL("B") TEXT_CELL("A")) ROW(NUMBER_CELL(8) NUMBER_CELL(2))));
    assert_reads(*state, "file_name_column: f, is_sorted: true, sort_key_position: {a: 1}",
                 "a,b,f\n1,9,in1.xlsx\n2,8,in2.xlsx\n");
    assert_fails(*state, "is_sorted: true, sort_key_position: {b: 1}", "in2.xlsx, sheet \"Data\", row 2");
}

static void bad_rows_follow_on_error(void **state)
{
    struct fixture *fixture = *state;
    write_cells(fixture, CELLS(NUMBER_CELL(1), "<c t='e'><v>#DIV/0!</v></c>", "<c><f>1+1</f><v/></c>", NUMBER_CELL(4)),
                (struct made_workbook){0});
    assert_fails(fixture, "", "row 4: the formula in A4 was saved without its result");
    assert_contains(assert_reads(fixture, "columns: {v: int}, on_error: ignore", "v\n1\n\"\"\n\"\"\n4\n"), "2 rows");
    run_components(fixture,
                   " in: {type: xlsx_source, path: in.xlsx, columns: {v: int}, on_error: redirect},\n"
                   " good: {type: csv_destination, input: in, path: good.csv},\n"
                   " bad: {type: csv_destination, input: in.error, path: bad.csv}",
                   0);
    assert_string_equal(read_file(fixture, "good.csv"), "v\n1\n4\n");
    assert_contains(read_file(fixture, "bad.csv"), "\n#DIV/0!,v,");
}

static void a_late_value_beside_the_table_is_not_dropped(void **state)
{
    struct fixture *fixture = *state;
    const char *cells[302] = {0};
    cells[300] = NUMBER_CELL(1) "<c r='C302'><v>7</v></c>";
    for (size_t row = 0; row < 300; row++)
        cells[row] = NUMBER_CELL(1);
    write_cells(fixture, cells, (struct made_workbook){0});
    assert_int_equal(read_with(fixture, "", 0).outcome, WEIR_SUCCEEDED);
    assert_contains(read_file(fixture, "out.csv"), "v,column2,column3\n1,,\n");
    assert_contains(read_file(fixture, "out.csv"), "\n1,,7\n");
    assert_int_equal(read_with(fixture, "columns: {column4: int}", 0).outcome, WEIR_SUCCEEDED);
    assert_contains(read_file(fixture, "out.csv"), "\n1,,7,\n");
    assert_fails(fixture, "header: false, columns: {v: text}", "C302 has a value outside the table");
}

static void shared_strings_beyond_the_budget_go_to_disk(void **state)
{
    enum { STRINGS = 20000, STEP = 7919 };
    struct fixture *fixture = *state;
    struct weir_text strings = {.memory = fixture->memory}, rows = strings, expected = strings;
    for (unsigned index = 0; index < STRINGS; index++) {
        weir_text_format(&strings, "<si><t>text %0*u</t></si>", (int)(index % 40), index);
        unsigned chosen = index * STEP % STRINGS;
        weir_text_format(&rows, ROW("<c t='s'><v>%u</v></c>"), chosen);
        weir_text_format(&expected, "text %0*u\n", (int)(chosen % 40), chosen);
    }
    struct made_workbook workbook = ONE_SHEET(weir_text_finish(&rows, &fixture->arena));
    workbook.strings = weir_text_finish(&strings, &fixture->arena);
    write_workbook(fixture, "in.xlsx", workbook);
    struct run_result result = read_with(fixture, "", 300 * KILOBYTE);
    assert_true(gauge_of(&result, "in")->spilled_bytes > 0);
    assert_true(strcmp(read_file(fixture, "out.csv"), weir_text_finish(&expected, &fixture->arena)) == 0);
}

/* The string that the second row names is not there, so whatever looks for it fails. */
static void a_check_reads_no_strings_past_a_declared_header(void **state)
{
    struct fixture *fixture = *state;
    struct made_workbook workbook = ONE_SHEET(ROW("<c t='s'><v>0</v></c>") ROW("<c t='s'><v>7</v></c>"));
    workbook.strings = "<si><t>Name</t></si>";
    write_workbook(fixture, "in.xlsx", workbook);
    assert_int_equal(read_with(fixture, "columns: {Name: text}", 0).outcome, WEIR_FAILED);
    assert_int_equal(read_with(fixture, "", 0).outcome, WEIR_REFUSED);
}

static void what_is_no_sound_workbook_is_refused_with_its_cause(void **state)
{
    struct fixture *fixture = *state;
    write_file("in.xlsx", "a,b\n");
    assert_fails(fixture, "", "csv_source");
    write_file("in.xlsx", "\xd0\xcf\x11\xe0 and so on");
    assert_fails(fixture, "", "damaged or cut short");
    write_workbook(fixture, "in.xlsx", ONE_SHEET(ROW(TEXT_CELL("v"))));
    assert_int_equal(truncate("in.xlsx", 300), 0);
    assert_fails(fixture, "", "damaged or cut short");
    write_cells(fixture, CELLS(TEXT_CELL("&e;")),
                (struct made_workbook){.before_sheet = "<!DOCTYPE worksheet [<!ENTITY e SYSTEM 'flow.yaml'>]>"});
    assert_fails(fixture, "", "DOCTYPE");
    static const char *const broken[][2] = {
        {"<c t='s'><v>5</v></c>", "names text 5 of 0"},
        {"<c r='XFE2'/>", "cell out of place"},
        {"<c r='B2'/><c r='A2'/>", "cell out of place"},
        {"</row><row r='1'>", "row out of place"},
        {"<c>", "mismatched tag"},
    };
    for (size_t index = 0; index < WEIR_COUNT(broken); index++) {
        write_cells(fixture, CELLS(broken[index][0]), (struct made_workbook){0});
        assert_fails(fixture, "", broken[index][1]);
    }
    write_cells(fixture, CELLS(weir_arena_format(&fixture->arena, "<c a='%*s'/>", 2000000, "")),
                (struct made_workbook){0});
    assert_fails(fixture, "", "a tag of more than");
}

static void a_file_name_that_is_not_text_goes_in_no_column(void **state)
{
    struct fixture *fixture = *state;
    write_workbook(fixture, "in\xff.xlsx", ONE_SHEET(ROW(TEXT_CELL("v")) ROW(NUMBER_CELL(1))));
    assert_reads(fixture, "", "v\n1\n");
    assert_fails(fixture, "file_name_column: file", "is not UTF-8 text");
}

/* Its first column as "name type", or else its first problem. */
static const char *checked_with(struct fixture *fixture, const char *settings, const struct weir_check_options *options)
{
    const char *text =
        weir_arena_format(&fixture->arena,
                          "{weir: 1, flows: {f: {components: {in: {type: xlsx_source, path: in.xlsx, %s}, "
                          "out: {type: csv_destination, input: in, path: out.csv}}}}}",
                          settings);
    struct weir_project *project = weir_project_from_text(fixture->host, "flow.yaml", text, &(struct weir_error){0});
    struct weir_plan *plan = weir_plan_check(project, options);
    const struct weir_field *first = plan->flows->components->outputs->schema.fields;
    const char *found = plan->problem_count ? weir_arena_text(&fixture->arena, plan->problems->message)
                                            : weir_arena_format(&fixture->arena, "%s %s", first->name,
                                                                weir_type_label(first->type).text);
    weir_plan_free(plan);
    weir_project_free(project);
    return found;
}

/* It waits, since a file that has only just changed is not cached. */
static void write_header(struct fixture *fixture, const char *strings)
{
    write_workbook(fixture, "in.xlsx",
                   (struct made_workbook){.sheets = {{"name='S'", ROW("<c t='s'><v>0</v></c>") ROW(NUMBER_CELL(1))}},
                                          .strings = strings});
    usleep(30000);
}

static void a_cached_schema_is_read_again_only_once_it_may_differ(void **state)
{
    struct fixture *fixture = *state;
    atomic_bool cancel = false;
    struct weir_check_options options = {.schemas = weir_schema_cache_create(fixture->host), .cancel = &cancel};
    write_header(fixture, "<si><t>Old</t></si>");
    assert_string_equal(checked_with(fixture, "", &options), "Old text");
    assert_string_equal(checked_with(fixture, "columns: {Old: date}", &options), "Old date");
    assert_contains(checked_with(fixture, "columns: {Other: date}", &options), "there is no column Other");
    fixture->host->file_faults = (struct fault_plan){.fail_at = 1, .lasting = true};
    assert_string_equal(checked_with(fixture, "on_error: ignore", &options), "Old text");
    assert_string_equal(checked_with(fixture, "columns: {Old: float}", &options), "Old float");
    assert_contains(checked_with(fixture, "columns: {Other: date}", &options), "there is no column Other");
    assert_contains(checked_with(fixture, "skip_rows: 0", &options), "Input/output error");
    fixture->host->file_faults.fail_at = 0;
    cancel = true;
    write_header(fixture, "<si><t>New</t></si>");
    assert_contains(checked_with(fixture, "", &options), "was stopped");
    cancel = false;
    assert_string_equal(checked_with(fixture, "", &options), "New text");
    weir_schema_cache_free(options.schemas);
}

static const char *first_name_proposed(struct fixture *fixture, const struct weir_check_options *options)
{
    struct weir_proposal proposal;
    struct weir_error error = {0};
    if (!weir_propose(fixture->host, "in.xlsx", NULL, options, &proposal, &error))
        return weir_arena_text(&fixture->arena, error.message);
    const char *name = weir_arena_text(&fixture->arena, proposal.columns.fields[0].name);
    weir_proposal_free(&proposal);
    return name;
}

static void remembered_texts_are_read_again_only_once_they_change(void **state)
{
    struct fixture *fixture = *state;
    atomic_bool cancel = false;
    struct weir_check_options options = {.schemas = weir_schema_cache_create(fixture->host), .cancel = &cancel};
    write_header(fixture, "<si><t>Old</t></si>");
    assert_string_equal(first_name_proposed(fixture, &options), "Old");
    cancel = true;
    assert_string_equal(first_name_proposed(fixture, &options), "Old");
    assert_string_equal(checked_with(fixture, "", &options), "Old text");
    write_header(fixture, "<si><t>New</t></si>");
    assert_contains(first_name_proposed(fixture, &options), "was stopped");
    cancel = false;
    assert_string_equal(first_name_proposed(fixture, &options), "New");
    weir_schema_cache_free(options.schemas);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_cached_schema_is_read_again_only_once_it_may_differ),
        FIXTURE_TEST(remembered_texts_are_read_again_only_once_they_change),
        FIXTURE_TEST(a_file_name_that_is_not_text_goes_in_no_column),
        FIXTURE_TEST(strings_are_read_however_they_are_stored),
        FIXTURE_TEST(numbers_are_read_as_excel_shows_them),
        FIXTURE_TEST(dates_are_read_in_both_systems),
        FIXTURE_TEST(the_residue_of_arithmetic_is_no_digit),
        FIXTURE_TEST(masks_keep_their_leading_zeros),
        FIXTURE_TEST(a_formula_that_was_never_calculated_is_an_error),
        FIXTURE_TEST(other_programs_dates_are_read),
        FIXTURE_TEST(a_merged_cell_counts_once),
        FIXTURE_TEST(totals_are_not_data),
        FIXTURE_TEST(titles_and_footers_are_as_in_a_text_file),
        FIXTURE_TEST(later_workbooks_may_have_other_columns),
        FIXTURE_TEST(only_text_cells_have_a_spelling),
        FIXTURE_TEST(a_row_beyond_the_budget_is_refused),
        FIXTURE_TEST(titles_margins_and_empty_rows_are_passed_over),
        FIXTURE_TEST(the_sheet_is_named_or_plain_to_see),
        FIXTURE_TEST(several_workbooks_are_bound_by_name),
        FIXTURE_TEST(bad_rows_follow_on_error),
        FIXTURE_TEST(a_late_value_beside_the_table_is_not_dropped),
        FIXTURE_TEST(shared_strings_beyond_the_budget_go_to_disk),
        FIXTURE_TEST(a_check_reads_no_strings_past_a_declared_header),
        FIXTURE_TEST(what_is_no_sound_workbook_is_refused_with_its_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
