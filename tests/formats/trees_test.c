/* JSON against jansson, the limits of JSON and XML, and what is proposed for them and for files of record types. */
#include "formats/oracles.h"
#include "support/testing.h"

#include "weir/plan.h"
#include "weir/propose.h"

#include <jansson.h>
#include <stdlib.h>

static json_t *random_value(uint64_t *seed, unsigned depth)
{
    static const char *const pieces[] = {"a", "\"", "\\", "\n", "]",    "}",
                                         "{", ",",  "é",  "😀",  "\x01", "long enough to pass a vector"};
    char text[256] = "", *end = text;
    uint64_t kind = random_below(seed, depth > 0 ? 7 : 5), count = random_below(seed, 6);
    json_t *value = kind == 5 ? json_array() : kind == 6 ? json_object() : NULL;
    for (uint64_t index = 0; index < count; index++) {
        end = stpcpy(end, pieces[random_below(seed, WEIR_COUNT(pieces))]);
        if (value)
            kind == 5 ? json_array_append_new(value, random_value(seed, depth - 1))
                      : json_object_set_new(value, text, random_value(seed, depth - 1));
    }
    return value       ? value
           : kind == 0 ? json_integer((json_int_t)random_below(seed, UINT64_MAX))
           : kind == 1 ? json_real((double)random_below(seed, 1000) * 1e-9)
           : kind == 2 ? (count % 3 ? json_boolean(count % 2) : json_null())
                       : json_string(text);
}

static void add_dump(struct weir_text *text, const json_t *value, size_t flags)
{
    char *dump = json_dumps(value, flags | JSON_ENCODE_ANY);
    weir_text_add(text, dump);
    free(dump);
}

static void damaged_text_is_judged_as_jansson_judges_it(void **state)
{
    struct fixture *fixture = *state;
    static const char damage[] = "\"\\,:[]{}0-.eEu \n\xc3";
    for (uint64_t seed = 1, round = 0; round < 5000; round++) {
        struct weir_text text = {.memory = fixture->memory};
        json_t *value = random_value(&seed, 2);
        add_dump(&text, value, JSON_INDENT(round % 2) | (round % 3 ? JSON_ENSURE_ASCII : 0));
        if (round % 4)
            text.bytes[random_below(&seed, text.length)] = damage[random_below(&seed, strlen(damage))];
        const char *difference = check_json_text(fixture->host, (struct span){text.bytes, text.length});
        if (difference)
            fail_msg("%s: %s", difference, text.bytes);
        json_decref(value);
        weir_text_free(&text);
    }
}

/* Gives the rows as they must come back, and writes them in one of four forms, with a key that is not read. */
static json_t *write_random_rows(struct fixture *fixture, uint64_t seed, unsigned form)
{
    static const char *const openings[] = {"", "", "[", "{\"x\": [\"]\"], \"rows\": ["},
                             *const joints[] = {"\n", "", ",", " ,\n"},
                             *const closings[] = {"", "", "]", "], \"y\": 1}"};
    struct weir_text text = {.memory = fixture->memory};
    json_t *rows = json_array();
    for (int number = 0; number < 400; number++) {
        json_t *string = random_value(&seed, 0);
        if (!json_is_string(string)) {
            json_decref(string);
            string = json_null();
        }
        json_t *row = json_pack("{si so s[o]}", "n", number, "s", string, "v", random_value(&seed, 3));
        json_object_set_new(row, "other", random_value(&seed, 3));
        weir_text_add(&text, number ? joints[form] : openings[form]);
        add_dump(&text, row, JSON_INDENT(form % 2) | (number % 2 ? JSON_ENSURE_ASCII | JSON_SORT_KEYS : 0));
        json_object_del(row, "other");
        json_array_append_new(rows, row);
    }
    weir_text_add(&text, closings[form]);
    write_file("a.json", weir_text_finish(&text, &fixture->arena));
    return rows;
}

static void random_rows_come_back_in_any_form_and_blocks(void **state)
{
    struct fixture *fixture = *state;
    for (unsigned round = 0; round < 16; round++) {
        json_t *rows = write_random_rows(fixture, round + 1, round % 4);
        fixture->host->portable = round / 4 % 2;
        run_successfully(
            fixture,
            weir_format(&fixture->arena,
                        "weir: 1\nflows:\n  f:\n    buffer_rows: %u\n    components:\n"
                        "      a: {type: json_source, path: a.json, rows: '%s', columns: {n: int, s: text, v: text}}\n"
                        "      b: {type: json_destination, input: a, path: b.json, json_columns: v}\n",
                        1 + round * round, round % 4 == 3 ? "/rows" : "/"),
            &(struct weir_run_options){.threads = 3});
        json_t *back = json_load_file("b.json", 0, NULL);
        assert_true(json_equal(rows, back));
        json_decref(rows);
        json_decref(back);
    }
}

static const char *read_repeats(struct fixture *fixture, const char *source, const char *start, const char *part,
                                size_t count, const char *end)
{
    struct weir_text text = {.memory = fixture->memory};
    weir_text_add(&text, start);
    for (size_t index = 0; index < count; index++)
        weir_text_add(&text, part);
    weir_text_add(&text, end);
    write_bytes("a", text.bytes, text.length);
    weir_text_free(&text);
    return run_project(fixture,
                       weir_format(&fixture->arena,
                                   "weir: 1\nflows: {f: {components: {a: {path: a, %s}, b: {type: csv_destination, "
                                   "input: a, path: b}}}}",
                                   source),
                       NULL)
        .messages;
}

static void what_is_past_a_limit_is_refused(void **state)
{
    struct fixture *fixture = *state;
    const char *json = "type: json_source, columns: {n: text}", *xml = "type: xml_source, rows: a, columns: {n: text}";
    const char *kilobyte = weir_format(&fixture->arena, "%01024d", 0);
    assert_contains(read_repeats(fixture, json, "{\"x\":", "[", 600, ""), "a depth of at most 512");
    assert_contains(read_repeats(fixture, json, "{\"n\":1}\n{\"n\":\"", kilobyte, 33 * 1024, "\"}"),
                    "line 2: the row is longer than the limit of 32 MB");
    assert_contains(read_repeats(fixture, "type: json_source, columns: {n: text}, expand: /x",
                                 weir_format(&fixture->arena, "{\"n\":\"%s\",\"x\":[", kilobyte), "0,", 40000, "0]}"),
                    "expands to more than the limit");
    assert_contains(read_repeats(fixture, xml, "", "<a>", 600, ""), "deeper than the limit of 512");
    assert_contains(read_repeats(fixture, xml, "<a n='", kilobyte, 5 * 1024, "'/>"), "longer than the limit of 4");
    assert_contains(read_repeats(fixture, xml,
                                 weir_format(&fixture->arena, "<!DOCTYPE a [<!ENTITY e '%s'>]><a>", kilobyte), "&e;",
                                 20000, "</a>"),
                    "entities expand");
}

/* As `type; setting=value; name type, name type`. */
static const char *describe(struct fixture *fixture, const char *content, const char *given)
{
    struct weir_error error = {0};
    struct weir_document *document = weir_document_parse(fixture->memory, "given", given, strlen(given), &error);
    struct weir_proposal proposal;
    write_file("a.txt", content);
    bool proposed = weir_propose(fixture->host, "a.txt", weir_document_root(document), NULL, &proposal, &error);
    weir_document_free(document);
    if (!proposed)
        return weir_arena_text(&fixture->arena, error.message);
    struct weir_text text = {.memory = fixture->memory};
    weir_text_add(&text, proposal.component_type);
    WEIR_EACH (setting, proposal.settings, proposal.setting_count)
        for (size_t value = 0; strcmp(setting->key, "strict_types") != 0 && value < setting->count; value++)
            weir_text_format(&text, "; %s=%s", setting->names ? setting->names[value] : setting->key,
                             setting->values[value]);
    WEIR_EACH (field, proposal.columns.fields, proposal.columns.count)
        weir_text_format(&text, "%s %s %s", field == proposal.columns.fields ? ";" : ",", field->name,
                         weir_type_label(field->type).text);
    weir_proposal_free(&proposal);
    return weir_text_finish(&text, &fixture->arena);
}

static void files_are_known_by_their_content(void **state)
{
    static const char *const cases[][3] = {
        {"{\"n\":1.50,\"zip\":\"10115\",\"on\":\"2026-01-31\",\"who\":{\"n\":true},\"tags\":[1]}\n{\"n\":2}\n", "",
         "json_source; who_n=/who/n; n decimal(18,2), zip text, on date, who_n bool, tags text"},
        {"{\"links\":[{\"a\":1}],\"data\":{\"items\":[{\"id\":1},{\"id\":2}]}}", "",
         "json_source; rows=/data/items; id int"},
        {"[{\"id\":1,\"lines\":[{\"id\":\"x\"}]}]", "{expand: /lines}",
         "json_source; lines_id=/lines/*/id; id int, lines_id text"},
        {"[{\"id\":1,\"new\":2}]", "{columns: {Key: int}, paths: {Key: /id}}",
         "json_source; Key=/id; Key int, new int"},
        {"[1,\"x\"]\n[2,\"y\"]\n", "", "json_source; column1=/0; column2=/1; column1 int, column2 text"},
        {"{\"2026\":1}", "", "json_source; 2026 int"},
        {"[1, 2]", "", "json_source; value=; value int"},
        {"<x:a xmlns:x='u'><h>1</h><r id='007'><p><n>1</n></p><t>a</t><t>b</t></r><r id='1'/></x:a>", "",
         "xml_source; rows=a/r; id=@id; n=p/n; id text, n int"},
        {"<a><r><n>1</n></r></a>", "", "xml_source; rows=a/r; n int"},
        {"H,2026-01-31\nD,x,1\nD,y,2\nT,2\n", "",
         "record_source; header=header; trailer=trailer; header=H, header_1; D=D, D_1, D_2; trailer=T, trailer_1; "
         "delimiter=comma; header_1 date, D_1 text, D_2 int, trailer_1 int"},
        {"<DATE>,<OPEN>\n2026-01-31,1\n", "", "csv_source; <DATE> date, <OPEN> int"},
        {"[Id],[Name]\n1,x\n", "", "csv_source; [Id] int, [Name] text"},
    };
    for (size_t index = 0; index < WEIR_COUNT(cases); index++)
        assert_string_equal(describe(*state, cases[index][0], cases[index][1]), cases[index][2]);
}

static void the_check_points_out_a_path_that_the_first_rows_lack(void **state)
{
    struct fixture *fixture = *state;
    write_file("a.json", "{\"who\": {\"name\": 1}}");
    struct weir_project *project = weir_project_from_text(
        fixture->host, "p.yaml",
        "weir: 1\nflows: {f: {components: {a: {type: json_source, path: a.json, paths: {n: /who/nmae}},\n"
        " b: {type: json_source, path: a.json, paths: {n: /who/name}}}}}",
        &(struct weir_error){0});
    struct weir_plan *plan = weir_plan_check(project, NULL);
    assert_contains(plan->flows->components[0].caution, "nothing at /who/nmae");
    assert_null(plan->flows->components[1].caution);
    weir_plan_free(plan);
    weir_project_free(project);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(damaged_text_is_judged_as_jansson_judges_it),
        FIXTURE_TEST(random_rows_come_back_in_any_form_and_blocks),
        FIXTURE_TEST(what_is_past_a_limit_is_refused),
        FIXTURE_TEST(files_are_known_by_their_content),
        FIXTURE_TEST(the_check_points_out_a_path_that_the_first_rows_lack),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
