#include "support/testing.h"

#include "weir/propose.h"

#include <string.h>

/* As `name type, name type; setting=value`. Choices are parted by |, and the items of a list by a space.
 * It leaves out strict_types, which comes with every type. */
static const char *describe(struct fixture *fixture, const char *content, const char *given)
{
    struct weir_error error = {0};
    struct weir_document *document = weir_document_parse(fixture->memory, "given", given, strlen(given), &error);
    struct weir_proposal proposal;
    write_file("a.csv", content);
    bool proposed = weir_propose(fixture->host, "a*.csv", weir_document_root(document), NULL, &proposal, &error);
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
        if (strcmp(setting->key, "strict_types") == 0)
            continue;
        weir_text_format(&text, "; %s=%s", setting->key, setting->values[0]);
        for (size_t value = 1; value < setting->count; value++)
            weir_text_format(&text, "%s%s", setting->is_open ? "|" : " ", setting->values[value]);
    }
    weir_proposal_free(&proposal);
    return weir_text_finish(&text, &fixture->arena);
}

static void each_type_is_proposed(void **state)
{
    assert_string_equal(describe(*state,
                                 "a,b,c,d,e,f,g,h,i\n"
                                 "1,1.5,1e-3,true,2026-01-31,08:00,2026-01-31,x,\n"
                                 "-20,2.25,0.5,FALSE,,9:30:15,2026-01-31T08:00:00Z,3,\n",
                                 ""),
                        "a int, b decimal(18,2), c float, d bool, e date, f time, g timestamp, h text, i text");
    assert_string_equal(describe(*state, "a,b\n1.234,40.6925\n2.000,-74.168667219\n", ""), "a decimal(18,3), b float");
}

static void assert_proposals(struct fixture *fixture, const char *const (*cases)[2], size_t count)
{
    for (size_t index = 0; index < count; index++)
        assert_string_equal(describe(fixture, cases[index][0], ""), cases[index][1]);
}

static void what_a_type_would_change_stays_text(void **state)
{
    static const char *const columns[] = {"007\n42",
                                          "70000000000000000001\n1",
                                          "+442079460000\n15550100",
                                          "555 123 456",
                                          "192.168.100.200",
                                          "12E3\n5E1",
                                          "Y\nN",
                                          "yes\nNO",
                                          "1.9\n1.10",
                                          "15%",
                                          "3:45",
                                          "CAD123",
                                          "TOP 10",
                                          "$5\n€5",
                                          "1.5\n\"2,5\"",
                                          "31/01/2026\n01/31/2026",
                                          "08:00-05:00"};
    struct fixture *fixture = *state;
    for (size_t index = 0; index < WEIR_COUNT(columns); index++)
        assert_string_equal(describe(fixture, weir_arena_format(&fixture->arena, "a\n%s\n", columns[index]), ""),
                            "a text");
    assert_string_equal(describe(fixture, "a\n2026-02-01T00:30:00+01:00\n", ""), "a timestamptz");
    assert_string_equal(describe(fixture, "a,b\n0.1234567890123456789,$5.00\n0.5,$0.25\n", ""),
                        "a decimal(38,19), b decimal(18,2)");
}

static void a_row_is_skipped_only_if_it_is_plainly_a_title(void **state)
{
    static const char *const cases[][2] = {
        {"Prices, spring\n;;\n\nitem;price;n\nnail;0,5;1\n", "item text, price decimal(18,1), n int; skip_rows=3"},
        {"Stock,,\nsku,n,shelf\na,1,\nb,2,\nc,3,x\n", "sku text, n int, shelf text; skip_rows=1"},
        {"Staff list,,\nname,town,role\nAda,Oslo,cook\n", "name text, town text, role text; skip_rows=1"},
        {"code,sub,\n,,\nA,,Fruit\n,A1,Apples\n,A2,Pears\n", "; skip_rows=0|2; delimiter=comma"},
        {"H,20260131\n1,oak,2.5\n2,elm,3.5\n3,ash,1\n", "; skip_rows=0|1; delimiter=comma"},
        {"1,oak\n2,elm\n", "; header=false|true; delimiter=comma"},
        {"007,Bond\n008,Fairbanks\n", "; header=false|true; delimiter=comma"},
        {"Peru,2025\nChile,2024\n", "; header=false|true; delimiter=comma"},
        {"a,b,c\n1,b,c\n2,b,c\n", "a int, b text, c text"},
        {"oak|08098\nelm|unknown\nash|02075\n", "; skip_rows=0|1; delimiter=bar"},
        {"a,b,A\nx,y,z\n", "a text, b text, A_2 text; repeated_names=number"},
        {"item,n\noak,1\nelm,2\nTotal,3\n", "item text, n int; keep_footer=|false|true"},
        {"name\nSmith, J\nDoe, K\n", "; skip_rows=0|1; delimiter=comma"},
        {"id,name\n--,----\n1,oak\n\n(1 row affected)\n", "id int, name text; skip_last_rows=1"},
        {"land,2025\nPeru,7\n", "land text, 2025 int"},
    };
    assert_proposals(*state, cases, WEIR_COUNT(cases));
}

static void what_has_two_readings_is_left_open(void **state)
{
    static const char *const cases[][2] = {
        {"day\n03/04/2021\n", "day text; date_order=|day_first|month_first"},
        {"day\n03/04/2021\n03/24/2021\n", "day date; date_order=month_first"},
        {"a,b\n03/24/2021,03/04/2021\n", "a date, b text; date_order=|month_first|day_first"},
        {"day\n24/03/21\n", "day text; first_year=|1950|1900|2000"},
        {"n\tm\n1,234\t1\n", "n text, m int; decimal_mark=|point|comma"},
        {"rate\n1\n1.087\n", "rate text; decimal_mark=|point|comma"},
        {"rate,fee\n1,0.25\n1.087,0.50\n", "rate float, fee decimal(18,2)"},
        {"rate;fee\n1.087;0,25\n", "rate text, fee decimal(18,2); decimal_mark=|comma|point"},
        {"n;m\n1.087;1\n2,5;2\n", "n text, m int; decimal_mark=|comma|point"},
        {"n;m\n1.087;1\n1.002,5;2\n", "n decimal(18,2), m int; decimal_mark=comma"},
        {"oak;1,5;\nelm;2,5;x\nash;3,5;y\n", "; delimiter=semicolon|comma"},
        {"a,b;c\nx,y;z\n", "; delimiter=semicolon|comma"},
        {"a\tb\n\"5\" nail\tx\n", "; quote=\"|none"},
        {"'a','b'\n'x,y','z'\n", "; quote=\"|'"},
        {"a,b\nC:\\new,\\N\n", "; escape=none|backslash"},
        {"a, b\nx,    y\n", "; trim=false|true"},
        {"caf\xe9\nx\n", "; encoding=windows-1252|windows-1250"},
        {"café\nthé\n\xe9\n", "; encoding=utf-8|windows-1252"},
    };
    assert_proposals(*state, cases, WEIR_COUNT(cases));
    assert_string_equal(describe(*state, "day\n24/03/21\n", "{first_year: 1950}"), "day date; date_order=day_first");
    assert_string_equal(describe(*state, "day\n03/04/2021\n", "{columns: {day: date}}"),
                        "day text; date_order=day_first|month_first");
}

static void any_encoding_can_be_previewed(void **state)
{
    struct fixture *fixture = *state;
    struct weir_proposal proposal;
    struct weir_text shown = {.memory = fixture->memory};
    write_file("a.csv", "id,city\n1,\xc1\xe8\xe7\xed\xe1\n2,x\n");
    assert_true(weir_propose(fixture->host, "a.csv", NULL, NULL, &proposal, &(struct weir_error){0}));
    assert_false(weir_show_decoded(&shown, proposal.telling_bytes, proposal.telling_length, "utf-8"));
    assert_false(weir_show_decoded(&shown, proposal.telling_bytes, proposal.telling_length, "no-such"));
    assert_true(weir_show_decoded(&shown, proposal.telling_bytes, proposal.telling_length, "iso-8859-7"));
    assert_string_equal(weir_text_string(&shown), "1,Αθηνα");
    for (size_t index = 0; weir_encoding_at(index); index++)
        assert_true(weir_show_decoded(&shown, "", 0, weir_encoding_at(index)->name));
    weir_text_free(&shown);
    weir_proposal_free(&proposal);
}

static void null_values_and_spaces(void **state)
{
    static const char *const cases[][2] = {
        {"n,code\n1,NA\nNA,x\nNULL,-\n", "n int, code text; null_values=NA NULL; null_values_in_text=false"},
        {"n,m\n1,\"5\\\" nail\"\n", "n int, m text; escape=in_quotes"},
        {"n\n1\nNaN\n", "n float"},
        {"n, name\n1, \"a, b\"\n", "n int, name text; trim=true"},
        {"n,m\n1,2.5,\n2,3,\n", "n int, m decimal(18,2); surplus_fields=error|drop_empty"},
    };
    assert_proposals(*state, cases, WEIR_COUNT(cases));
}

static void given_settings_are_kept_to(void **state)
{
    assert_string_equal(describe(*state, "1,oak\n", "{header: false, columns: {id: text, tree: text}}"),
                        "id int, tree text; delimiter=comma");
    assert_string_equal(describe(*state, "n,m\n1,1\nTotal,1\n", "{keep_footer: false}"),
                        "n int, m int; skip_last_rows=1");
    assert_string_equal(describe(*state, "x,y\n1,2\n3,4\n", "{columns: {1: int, 2: int}}"), "1 int, 2 int");
    assert_string_equal(describe(*state, "x\nday:n\n03/04/2021:1,234\n",
                                 "{skip_rows: 1, delimiter: ':', date_order: day_first, decimal_mark: comma}"),
                        "day date, n decimal(18,3)");
}

static void a_file_that_cannot_be_read_says_why(void **state)
{
    assert_contains(describe(*state, "", ""), "empty");
}

static void running_out_of_memory_gives_no_half_proposal(void **state)
{
    struct fixture *fixture = *state;
    write_file("a.csv", "Title\nn;day;name\n1,5;03/04/21;x\nNA;04/04/21;y\n");
    for (uint64_t operation = 1, made = 1; made >= operation - 1; operation++) {
        struct weir_proposal proposal;
        fixture->host->memory_faults = (struct fault_plan){.fail_at = operation};
        bool proposed = weir_propose(fixture->host, "a.csv", NULL, NULL, &proposal, &(struct weir_error){0});
        made = fixture->host->memory_faults.operations;
        assert_true(proposed || made >= operation);
        assert_int_equal(proposal.setting_count, proposed ? 5 : 0);
        weir_proposal_free(&proposal);
    }
    fixture->host->memory_faults.fail_at = 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(each_type_is_proposed),
        FIXTURE_TEST(what_a_type_would_change_stays_text),
        FIXTURE_TEST(a_row_is_skipped_only_if_it_is_plainly_a_title),
        FIXTURE_TEST(what_has_two_readings_is_left_open),
        FIXTURE_TEST(any_encoding_can_be_previewed),
        FIXTURE_TEST(null_values_and_spaces),
        FIXTURE_TEST(given_settings_are_kept_to),
        FIXTURE_TEST(running_out_of_memory_gives_no_half_proposal),
        FIXTURE_TEST(a_file_that_cannot_be_read_says_why),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
