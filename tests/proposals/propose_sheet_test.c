#include "weir/propose.h"
#include "workbooks/made_workbook.h"

#include <string.h>

static struct weir_proposal propose(struct fixture *fixture, const char *given)
{
    struct weir_error error = {0};
    struct weir_document *document = weir_document_parse(fixture->memory, "given", given, strlen(given), &error);
    struct weir_proposal proposal;
    assert_true(weir_propose(fixture->host, "in.xlsx", weir_document_root(document), NULL, &proposal, &error));
    weir_document_free(document);
    assert_string_equal(proposal.component_type, "xlsx_source");
    return proposal;
}

static void nothing_is_proposed_until_the_sheet_is_known(void **state)
{
    static const char titled[] = ROW(TEXT_CELL("Sales")) ROW("") ROW(TEXT_CELL("n") TEXT_CELL("day"))
        ROW(NUMBER_CELL(1) STYLED_CELL(1, 46053)) ROW(NUMBER_CELL(2) STYLED_CELL(1, 46054));
    write_workbook(*state, "in.xlsx",
                   (struct made_workbook){.sheets = {{"name='Sales'", titled}, {"name='More'", ROW(NUMBER_CELL(1))}}});
    struct weir_proposal proposal = propose(*state, "");
    assert_int_equal(proposal.setting_count, 1);
    assert_int_equal(proposal.columns.count, 0);
    assert_true(proposal.settings[0].is_open);
    assert_string_equal(proposal.settings[0].values[1], "More");
    weir_proposal_free(&proposal);

    proposal = propose(*state, "{sheet: Sales}");
    assert_string_equal(proposal.settings[0].key, "skip_rows");
    assert_string_equal(proposal.settings[0].values[0], "2");
    assert_int_equal(proposal.columns.fields[0].type.kind, WEIR_INT);
    assert_int_equal(proposal.columns.fields[1].type.kind, WEIR_DATE);
    weir_proposal_free(&proposal);
}

static void a_number_cell_has_one_reading_and_keeps_its_digits(void **state)
{
    static const char *const types[] = {"decimal(18,3)", "float", "float", "text"};
    static const char rows[] = ROW(TEXT_CELL("rate") TEXT_CELL("third") TEXT_CELL("large") TEXT_CELL("zip"))
        ROW(NUMBER_CELL(1.087) NUMBER_CELL(0.33333333333333331) NUMBER_CELL(1234567890123.456) STYLED_CELL(5, 2134));
    write_workbook(*state, "in.xlsx", (struct made_workbook){.sheets = {{.rows = rows}}});
    struct weir_proposal proposal = propose(*state, "");
    for (size_t column = 0; column < WEIR_COUNT(types); column++)
        assert_string_equal(weir_type_label(proposal.columns.fields[column].type).text, types[column]);
    assert_int_equal(proposal.setting_count, 1);
    assert_string_equal(proposal.settings[0].key, "strict_types");
    weir_proposal_free(&proposal);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(nothing_is_proposed_until_the_sheet_is_known),
        FIXTURE_TEST(a_number_cell_has_one_reading_and_keeps_its_digits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
