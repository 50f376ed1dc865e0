#include "support/testing.h"

#include "weir/propose.h"

#include <string.h>

/* As `name type, name type; setting=value`. Choices are parted by |, and the items of a list by a space. */
static const char *describe(struct fixture *fixture, const char *content, const char *given)
{
    struct weir_error error = {0};
    struct weir_document *document = weir_document_parse(fixture->memory, "given", given, strlen(given), &error);
    struct weir_proposal proposal;
    write_file("a.csv", content);
    bool proposed = weir_propose(fixture->host, "a*.csv", weir_document_root(document), &proposal, &error);
    weir_document_free(document);
    if (!proposed)
        return weir_arena_text(&fixture->arena, error.message);
    assert_string_equal(proposal.component_type, "csv_source");
    struct weir_text text = {.memory = fixture->memory};
    for (size_t column = 0; column < proposal.columns.count; column++)
        weir_text_format(&text, "%s%s %s", column ? ", " : "", proposal.columns.fields[column].name,
                         weir_type_label(proposal.columns.fields[column].type).text);
    for (size_t index = 0; index < proposal.setting_count; index++) {
        const struct weir_proposed_setting *setting = &proposal.settings[index];
        weir_text_format(&text, "; %s=%s", setting->key, setting->values[0]);
        for (size_t value = 1; value < setting->count && value < 2; value++)
            weir_text_format(&text, "%s%s", setting->is_open ? "|" : " ", setting->values[value]);
    }
    weir_proposal_free(&proposal);
    return weir_text_finish(&text, &fixture->arena);
}

static void each_type_is_proposed(void **state)
{
    assert_string_equal(describe(*state,
                                 "a,b,c,d,e,f,g,h,i\n"
                                 "1,1.5,1e-3,yes,2026-01-31,08:00,2026-01-31,x,\n"
                                 "-20,2.25,0.5,No,,9:30:15,2026-01-31T08:00:00Z,3,\n",
                                 ""),
                        "a int, b decimal(18,2), c float, d bool, e date, f time, g timestamp, h text, i text");
    assert_string_equal(describe(*state, "a,b\n1.234,40.6925\n2.000,-74.168667219\n", ""), "a decimal(18,3), b float");
}

static void codes_stay_text(void **state)
{
    assert_string_equal(describe(*state,
                                 "zip,id,phone,address,part,flag\n"
                                 "007,70000000000000000001,+442079460000,192.168.100.200,12E3,Y\n"
                                 "42,1,+15550100,172.168.100.200,5E1,N\n",
                                 ""),
                        "zip text, id text, phone text, address text, part text, flag text");
}

static void title_rows_and_decimal_commas(void **state)
{
    assert_string_equal(describe(*state, "Prices, spring\n;;\n\nitem;price;n\nnail;0,5;1.200\nscrew;12,25;7\n", ""),
                        "item text, price decimal(18,2), n int; skip_rows=3; decimal_mark=comma");
    assert_string_equal(describe(*state, "Stock,,\nsku,n,shelf\na,1,\nb,2,\nc,3,x\n", ""),
                        "sku text, n int, shelf text; skip_rows=1");
}

static void what_has_two_readings_is_left_open(void **state)
{
    assert_string_equal(describe(*state, "day\n03/04/2021\n", ""), "day date; date_order=day_first|month_first");
    assert_string_equal(describe(*state, "day\n03/04/2021\n03/24/2021\n", ""), "day date; date_order=month_first");
    assert_string_equal(describe(*state, "day\n24/03/2021\n", ""), "day date; date_order=day_first");
    assert_string_equal(describe(*state, "day\n24/03/21\n", ""),
                        "day date; date_order=day_first; first_year=1950|1900");
    assert_string_equal(describe(*state, "n\tm\n1,234\t1\n", ""), "n int, m int; decimal_mark=point|comma");
    assert_string_equal(describe(*state, "a,b;c\nx,y;z\n", ""), "a text, b;c text; delimiter=comma|semicolon");
    assert_string_equal(describe(*state, "caf\xe9\nx\n", ""), "café text; encoding=windows-1252|windows-1250");
}

static void null_values_spaces_and_no_header(void **state)
{
    assert_string_equal(describe(*state, "n,code\n1,NA\nNA,x\nNULL,-\n", ""), "n int, code text; null_values=NA NULL");
    assert_string_equal(describe(*state, "n, name\n1, \"a, b\"\n", ""), "n int, name text; trim=true");
    assert_string_equal(describe(*state, "n,m\n1,2.5,\n2,3,\n", ""),
                        "n int, m decimal(18,2); surplus_fields=drop_empty");
    assert_string_equal(describe(*state, "1,oak\n2,elm\n", ""), "column1 int, column2 text; header=false");
    assert_string_equal(describe(*state, "land,2025\nPeru,7\n", ""), "land text, 2025 int");
}

static void given_settings_are_kept_to(void **state)
{
    assert_string_equal(describe(*state, "x\nday:n\n03/04/2021:1,234\n",
                                 "{skip_rows: 1, delimiter: ':', date_order: day_first, decimal_mark: comma}"),
                        "day date, n decimal(18,3)");
}

static void a_file_that_cannot_be_read_says_why(void **state)
{
    assert_contains(describe(*state, "", ""), "empty");
    assert_contains(describe(*state, "a,A\nx,y\n", ""), "both named");
}

static void running_out_of_memory_gives_no_half_proposal(void **state)
{
    struct fixture *fixture = *state;
    write_file("a.csv", "Title\nn;day;caf\xe9\n1,5;03/04/21;x\nNA;04/04/21;y\n");
    for (uint64_t operation = 1, made = 1; made >= operation - 1; operation++) {
        struct weir_proposal proposal;
        fixture->host->memory_faults = (struct fault_plan){.fail_at = operation};
        bool proposed = weir_propose(fixture->host, "a.csv", NULL, &proposal, &(struct weir_error){0});
        made = fixture->host->memory_faults.operations;
        assert_true(proposed || made >= operation);
        assert_int_equal(proposal.setting_count, proposed ? 6 : 0);
        weir_proposal_free(&proposal);
    }
    fixture->host->memory_faults.fail_at = 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(each_type_is_proposed),
        FIXTURE_TEST(codes_stay_text),
        FIXTURE_TEST(title_rows_and_decimal_commas),
        FIXTURE_TEST(what_has_two_readings_is_left_open),
        FIXTURE_TEST(null_values_spaces_and_no_header),
        FIXTURE_TEST(given_settings_are_kept_to),
        FIXTURE_TEST(running_out_of_memory_gives_no_half_proposal),
        FIXTURE_TEST(a_file_that_cannot_be_read_says_why),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
