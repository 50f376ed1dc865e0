#include "workbooks/made_workbook.h"
#include "workbooks/made_xls.h"

#include <stdlib.h>
#include <unistd.h>

/* A record is its type and then its fields, and ends with a semicolon. A field is hexadecimal bytes, or 'text'. */
static void add_records(struct weir_text *out, const char *records)
{
    for (char *at = (char *)records; *at; at++) {
        size_t start = out->length;
        uint16_t head[2] = {(uint16_t)strtoul(at, &at, 16)};
        weir_text_append(out, "head", sizeof head);
        while (*(at += strspn(at, " ")) != ';') {
            size_t length = *at == '\'' ? strcspn(at + 1, "'") : 0;
            char byte = (char)strtoul((char[]){at[0], at[1], 0}, NULL, 16);
            weir_text_append(out, length ? at + 1 : &byte, length ? length : 1);
            at += length + 2;
        }
        head[1] = (uint16_t)(out->length - start - sizeof head);
        memcpy(out->bytes + start, head, sizeof head);
    }
}

/* Its styles are 0 general, 1 date, 2 elapsed time. */
static void write_xls(struct fixture *fixture, bool is_unicode, const char *globals, const char *cells)
{
    struct weir_text stream = {.memory = fixture->memory}, file = stream;
    add_records(&stream,
                is_unicode ? "809 0006 0500; 85 00000000 0000 01 00'S';" : "809 0005 0500; 85 00000000 0000 01'S';");
    add_records(&stream, "e0 0000 0000; e0 0000 0e00; e0 0000 2e00;");
    add_records(&stream, globals);
    add_records(&stream, "a;");
    memcpy(stream.bytes + 12, &(uint32_t){(uint32_t)stream.length}, 4);
    add_records(&stream, weir_arena_format(&fixture->arena, "809 0006 1000; %s a;", cells));
    add_compound_file(&file, (struct span){stream.bytes, stream.length});
    write_bytes("in.xls", file.bytes, file.length);
    weir_text_free(&stream);
    weir_text_free(&file);
}

/* Gives the rows, or the messages of a failure. */
static const char *read_rows(struct fixture *fixture, const char *settings)
{
    struct run_result result = run_components(fixture,
                                              weir_arena_format(&fixture->arena,
                                                                " in: {type: xlsx_source, path: in.xls, %s},\n"
                                                                " out: {type: csv_destination, input: in, path: out}",
                                                                settings),
                                              0);
    return result.outcome == WEIR_SUCCEEDED ? read_file(fixture, "out") : result.messages;
}

#define HEADER "204 0000 0000 0000 0100 00'v';"

static void each_kind_of_cell_reads_as_in_xlsx(void **state)
{
    write_xls(*state, true,
              "22 0100; fc 02000000 02000000 0100 08 0100 'x' 00000000 0400 00 e9; 3c 01 3dd8; 3c 01 00de 2100;",
              HEADER "fd 0100 0000 0000 01000000;"
                     "203 0300 0000 0200 000000000000f83f;"
                     "27e 0200 0000 0100 02000000;"
                     "27e 0400 0000 0000 efffffff;"
                     "205 0500 0000 0000 0100; 205 0600 0000 0000 0701;"
                     "6 0700 0000 0000 0000000000000840 0000 00000000 0300 1e0300;"
                     "6 0800 0000 0000 000000000000ffff 0000 00000000 0000; 207 0200 00'ab';"
                     "809 0006 2000; 203 0000 0000 0000 000000000000f83f; a;");
    assert_string_equal(read_rows(*state, "header: true"),
                        "v\né😀!\n1904-01-01\n36:00:00\n-0.05\ntrue\n#DIV/0!\n3\nab\n");
    write_xls(*state, false, "42 e304;",
              "204 0000 0000 0000 0200 c4e0; bd 0100 0000 0000 06000000 0000 0a000000 0100;");
    assert_string_equal(read_rows(*state, "header: true"), "Да,column2\n1,2\n");
}

static void totals_merged_cells_and_names_are_known(void **state)
{
    write_xls(*state, true,
              "1ae 0100 0104; 17 0100 0000 0000 0000; 18 0000 00 01 0b00 0000 0000 00000000 00'n' 3b 0000 0000 0100 "
              "0000 0000;",
              HEADER "27e 0100 0000 0000 06000000; 27e 0200 0000 0000 0a000000; 27e 0300 0000 0000 0e000000;"
                     "6 0400 0000 0000 0000000000000840 0800 00000000 0500 01 0400 0000;"
                     "4bc 0400 0400 00 00 00 01 0d00 2d fdff ffff 00c0 00c0 1910 0000;"
                     "e5 0100 0200 0300 0000 0000;");
    assert_string_equal(read_rows(*state, ""), "v\n1\n2\n");
    assert_string_equal(read_rows(*state, "totals_rows: keep"), "v\n1\n2\n3\n");
    assert_string_equal(read_rows(*state, "range: n"), "v\n1\n");
}

static void what_cannot_be_read_is_refused(void **state)
{
    write_xls(*state, true, "5c 'None  ';", HEADER "6 0100 0000 0000 030000000000ffff 0000 00000000 0000;");
    assert_contains(read_rows(*state, ""), "the formula in A2 was saved without its result");
    /* A1&A1, UPPER(A1) and LEFT(A1) cannot be 0, and LEN(A1) can. */
    write_xls(*state, true, "",
              HEADER "204 0000 0100 0000 0100 00'w'; 204 0100 0000 0000 0100 00'x';"
                     "6 0100 0100 0000 0000000000000000 0000 00000000 0b00 44000000c0 44000000c0 08;"
                     "6 0200 0000 0000 0000000000000000 0000 00000000 0800 44000000c0 417100;"
                     "6 0300 0000 0000 0000000000000000 0000 00000000 0900 44000000c0 42017300;"
                     "6 0400 0000 0000 0000000000000000 0000 00000000 0800 44000000c0 412000;");
    assert_string_equal(read_rows(*state, "on_error: ignore"), "v,w\nx,\n\"\",\n\"\",\n0,\n");
    /* From LibreOffice, A1 and VLOOKUP may have been text, and A1-1 cannot. */
    write_xls(*state, true, "5c 040000'Calc  ';",
              HEADER "204 0000 0100 0000 0100 00'w'; 204 0100 0000 0000 0100 00'x';"
                     "6 0100 0100 0000 0000000000000000 0000 00000000 0500 44000000c0;"
                     "6 0200 0000 0000 0000000000000000 0000 00000000 0900 44000000c0 42046600;"
                     "6 0300 0000 0000 0000000000000000 0000 00000000 0900 44000000c0 1e0100 04;");
    assert_string_equal(read_rows(*state, "on_error: ignore"), "v,w\nx,\n\"\",\n0,\n");
    write_xls(*state, true, "2f 0100;", HEADER);
    assert_contains(read_rows(*state, ""), "has a password");
    write_xls(*state, false, "", "204 0000 0000 0000 0100 e9;");
    assert_contains(read_rows(*state, ""), "code page");
    write_xls(*state, true, "", "fd 0000 0000 0000 01000000;");
    assert_contains(read_rows(*state, ""), "damaged");
    assert_int_equal(truncate("in.xls", 2000), 0);
    assert_contains(read_rows(*state, ""), "damaged or cut short");
    write_file("in.xls", "<TABLE><tr><td>1");
    assert_contains(read_rows(*state, ""), "in.xls is a web page");
}

static void several_sheets_make_one_table(void **state)
{
    write_workbook(
        *state, "in.xls",
        (struct made_workbook){
            .sheets = {{"name='Q1'", .rows = ROW(TEXT_CELL("a") TEXT_CELL("b")) ROW(NUMBER_CELL(1) NUMBER_CELL(2))},
                       {"name='Q2'", .rows = ROW(TEXT_CELL("b") TEXT_CELL("a")) ROW(NUMBER_CELL(4) NUMBER_CELL(3))},
                       {"name='Q3' state='hidden'", .rows = ROW(TEXT_CELL("a")) ROW(NUMBER_CELL(5))}}});
    assert_string_equal(read_rows(*state, "sheets: 'q*', sheet_name_column: s, file_name_column: f"),
                        "a,b,s,f\n1,2,Q1,in.xls\n3,4,Q2,in.xls\n");
    assert_contains(read_rows(*state, "sheets: [Q3, Q2]"), "sheet \"Q3\": there is no column b");
    assert_string_equal(read_rows(*state, "sheets: [Q3, Q2], missing_columns: fill"), "b,a\n4,3\n,5\n");
    assert_contains(read_rows(*state, "sheets: [Q1, Q4]"), "has no sheet Q4");
    assert_contains(read_rows(*state, "sheets: ['x*']"), "has no sheet with rows");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(each_kind_of_cell_reads_as_in_xlsx),
        FIXTURE_TEST(totals_merged_cells_and_names_are_known),
        FIXTURE_TEST(what_cannot_be_read_is_refused),
        FIXTURE_TEST(several_sheets_make_one_table),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
