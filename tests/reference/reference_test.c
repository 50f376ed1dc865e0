#include "support/testing.h"

#include "reference/reference_page.h"
#include "weir/catalog.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#define PAGE WEIR_SOURCE_DIR "/docs/components.md"

static void the_page_is_current(void **state)
{
    struct fixture *fixture = *state;
    struct weir_text page = {.memory = fixture->memory};
    write_reference_page(&page);
    if (getenv("WEIR_UPDATE"))
        write_file(PAGE, weir_text_string(&page));
    bool is_current = strcmp(read_file(fixture, PAGE), weir_text_string(&page)) == 0;
    weir_text_free(&page);
    if (!is_current)
        fail_msg("docs/components.md is out of date; run this test with WEIR_UPDATE=1");
}

/* Forms, menus and tables show these side by side, so they all read alike. */
static void assert_is_phrase(const char *name, const char *text)
{
    if (!text || !*text || text[strlen(text) - 1] == '.' || strstr(text, ". "))
        fail_msg("%s needs one phrase with no full stop, not \"%s\"", name, text ? text : "");
}

static void assert_helpful(const struct weir_property *const *properties)
{
    for (; properties && *properties; properties++)
        assert_is_phrase((*properties)->key, (*properties)->help);
}

static void assert_described(const char *name, const char *summary, const char *manual)
{
    assert_is_phrase(name, summary);
    if (!manual || !strstr(manual, "```"))
        fail_msg("the manual of %s has no example", name);
}

static void every_descriptor_explains_itself(void **state)
{
    (void)state;
    const struct weir_component_type *type;
    const struct weir_connection_type *connection;
    for (size_t i = 0; (type = weir_component_type_at(i)); i++) {
        assert_described(type->name, type->summary, type->manual);
        assert_helpful(type->properties);
        if (type->summary[strcspn(type->summary, " ,") - 1] != 's')
            fail_msg("the summary of %s should open with what it does, as in \"Sorts\"", type->name);
    }
    for (size_t i = 0; (connection = weir_connection_type_at(i)); i++) {
        assert_described(connection->name, connection->summary, connection->manual);
        assert_helpful(connection->properties);
    }
    assert_helpful(weir_common_properties);
    assert_helpful(weir_flow_properties);
}

static void the_schema_has_every_key_of_every_component(void **state)
{
    const char *output;
    assert_int_equal(run_shell(*state, &output, "weir schema"), 0);
    json_t *schema = json_loads(output, JSON_REJECT_DUPLICATES, NULL), *rules = NULL;
    assert_int_equal(json_unpack(schema, "{s:{s:{s:{s:{s:{s:{s:o}}}}}}}", "properties", "flows", "additionalProperties",
                                 "properties", "components", "additionalProperties", "allOf", &rules),
                     0);
    const struct weir_component_type *type;
    for (size_t i = 0; (type = weir_component_type_at(i)); i++) {
        json_t *keys = json_object_get(json_object_get(json_array_get(rules, i), "then"), "properties");
        assert_non_null(json_object_get(keys, "note"));
        for (const struct weir_property *const *property = type->properties; *property; property++) {
            json_t *key = json_object_get(keys, (*property)->key);
            assert_string_equal(json_string_value(json_object_get(key, "description")), (*property)->help);
            assert_int_equal(json_object_get(key, "enum") != NULL, (*property)->kind == WEIR_PROPERTY_CHOICE);
        }
    }
    json_decref(schema);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(the_page_is_current),
        cmocka_unit_test(every_descriptor_explains_itself),
        FIXTURE_TEST(the_schema_has_every_key_of_every_component),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
