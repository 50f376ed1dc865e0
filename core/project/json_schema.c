#include "weir/json_schema.h"

#include "weir/catalog.h"
#include "weir/project.h"

#include <jansson.h>

/* YAML takes 2026 and true for a number and a truth value, where weir sees text. */
#define SCALAR "{\"type\": [\"string\", \"number\", \"boolean\"]}"
#define SCALAR_MAP "{\"type\": \"object\", \"additionalProperties\": " SCALAR "}"
#define PARAMETER                                                                                                      \
    "{\"anyOf\": [" SCALAR                                                                                             \
    ", {\"type\": \"object\", \"anyOf\": [{\"required\": [\"type\"]}, {\"required\": [\"expression\"]}], "             \
    "\"properties\": {\"type\": {\"type\": \"string\"}, \"value\": {\"anyOf\": [" SCALAR ", {\"type\": \"null\"}]}, "  \
    "\"expression\": " SCALAR ", \"keep\": {\"type\": \"boolean\"}, \"note\": " SCALAR "}, "                           \
    "\"patternProperties\": {\"^x-\": {}}, \"additionalProperties\": false}]}"

static const char *const shape_schemas[] = {
    [WEIR_SHAPE_SCALAR] = SCALAR,
    [WEIR_SHAPE_LIST] = "{\"type\": [\"array\", \"string\", \"number\"], \"items\": " SCALAR "}",
    [WEIR_SHAPE_MIXED] = "{\"anyOf\": [" SCALAR ", " SCALAR_MAP
                         ", {\"type\": \"array\", \"items\": {\"anyOf\": [" SCALAR ", " SCALAR_MAP "]}}]}",
    [WEIR_SHAPE_MAP] = SCALAR_MAP};

/* These take over their arguments, and give NULL if any is NULL or memory runs out. */
static json_t *with(json_t *object, const char *key, json_t *value)
{
    if (json_object_set_new(object, key, value) == 0)
        return object;
    json_decref(object);
    return NULL;
}

static json_t *appended(json_t *array, json_t *value)
{
    if (json_array_append_new(array, value) == 0)
        return array;
    json_decref(array);
    return NULL;
}

/* The value that a YAML reader makes of the text. */
static json_t *as_read(const char *text)
{
    json_t *value = json_loads(text, JSON_DECODE_ANY, NULL);
    if (value && !json_is_string(value))
        return value;
    json_decref(value);
    return json_string(text);
}

static json_t *property_schema(const struct weir_property *property)
{
    const struct weir_property_form *form = weir_property_form(property->kind);
    const char *text = form->json_schema ? form->json_schema : shape_schemas[form->shape];
    json_t *schema = with(json_loads(text, 0, NULL), "description", json_string(property->help));
    if (property->default_value)
        schema = with(schema, "default", as_read(property->default_value));
    if (form->has_range) {
        schema = with(schema, "minimum", json_integer(property->min));
        if (property->max)
            schema = with(schema, "maximum", json_integer(property->max));
    }
    if (property->choices && (property->kind == WEIR_PROPERTY_CHOICE || property->kind == WEIR_PROPERTY_TEXT)) {
        json_t *choices = json_array();
        for (const char *const *choice = property->choices; *choice; choice++)
            choices = appended(choices, as_read(*choice));
        schema = with(schema, property->kind == WEIR_PROPERTY_CHOICE ? "enum" : "examples", choices);
    }
    return schema;
}

/* A map of the `known` keys, those of the tables, and x- keys. */
static json_t *map_schema(json_t *known, const struct weir_property *const *own,
                          const struct weir_property *const *common)
{
    const struct weir_property *const *tables[] = {own, common};
    json_t *required = json_array();
    for (size_t i = 0; i < WEIR_COUNT(tables); i++) {
        for (const struct weir_property *const *property = tables[i]; property && *property; property++) {
            known = with(known, (*property)->key, property_schema(*property));
            if ((*property)->required)
                required = appended(required, json_string((*property)->key));
        }
    }
    return json_pack("{s:s, s:o, s:o, s:{s:{}}, s:b}", "type", "object", "properties", known, "required", required,
                     "patternProperties", "^x-", "additionalProperties", 0);
}

/* A map whose other keys depend on its `type`. */
struct variants {
    json_t *names, *rules;
};

static void add_variant(struct variants *variants, const char *name, const char *summary, json_t *known,
                        const struct weir_property *const *own, const struct weir_property *const *common)
{
    json_t *schema = map_schema(with(known, "type", json_pack("{s:s}", "description", summary)), own, common);
    variants->names = appended(variants->names, json_string(name));
    variants->rules = appended(variants->rules, json_pack("{s:{s:{s:{s:s}}, s:[s]}, s:o}", "if", "properties", "type",
                                                          "const", name, "required", "type", "then", schema));
}

static json_t *variants_schema(struct variants variants)
{
    return json_pack("{s:s, s:[s], s:{s:{s:o}}, s:o}", "type", "object", "required", "type", "properties", "type",
                     "enum", variants.names, "allOf", variants.rules);
}

static json_t *named_entries(const char *description, json_t *entry)
{
    return json_pack("{s:s, s:[s,s], s:{s:{}}, s:o}", "description", description, "type", "object", "null",
                     "patternProperties", "^x-", "additionalProperties", entry);
}

/* Containers hold tasks, so this is a definition that refers to itself. */
static json_t *tasks_reference(void)
{
    return json_pack("{s:{s:s}}", "tasks", "$ref", "#/definitions/tasks");
}

static json_t *tasks_schema(void)
{
    struct variants types = {json_array(), json_array()};
    const struct weir_component_type *type;
    for (size_t i = 0; (type = weir_task_type_at(i)); i++)
        add_variant(&types, type->name, type->summary, type->is_container ? tasks_reference() : json_object(),
                    type->properties, weir_task_properties);
    return named_entries("The tasks, by name", variants_schema(types));
}

static json_t *project_schema(void)
{
    struct variants component_types = {json_array(), json_array()}, connection_types = {json_array(), json_array()};
    const struct weir_component_type *type;
    for (size_t i = 0; (type = weir_component_type_at(i)); i++)
        add_variant(&component_types, type->name, type->summary, json_object(), type->properties,
                    weir_common_properties);
    const struct weir_connection_type *connection;
    for (size_t i = 0; (connection = weir_connection_type_at(i)); i++)
        add_variant(&connection_types, connection->name, connection->summary, json_object(), connection->properties,
                    NULL);

    json_t *components = named_entries("The flow's components, by name", variants_schema(component_types));
    json_t *flow = map_schema(json_pack("{s:o}", "components", components), weir_flow_properties, NULL);
    json_t *position = json_pack("{s:s, s:{s:s}, s:i, s:i}", "type", "array", "items", "type", "integer", "minItems", 2,
                                 "maxItems", 2);
    json_t *sections = json_pack(
        "{s:{s:s, s:i}, s:o, s:o, s:o, s:o}", "weir", "description", "The version of the file format", "const",
        WEIR_FORMAT_VERSION, "parameters",
        named_entries("Values that --set can change", json_loads(PARAMETER, 0, NULL)), "connections",
        named_entries("Databases and caches, by name", variants_schema(connection_types)), "flows",
        named_entries("The flows, in the order that they run", flow), "canvas",
        named_entries("For each flow, where its boxes stand", named_entries("[x, y] by component", position)));
    sections = with(
        sections, "jobs",
        named_entries("The jobs; weir run takes the first", map_schema(tasks_reference(), weir_job_properties, NULL)));
    json_t *schema = json_pack("{s:s, s:s, s:{s:o}}", "$schema", "http://json-schema.org/draft-07/schema#", "title",
                               "weir project", "definitions", "tasks", tasks_schema());
    if (json_object_update_new(schema, with(map_schema(sections, NULL, NULL), "required", json_pack("[s]", "weir"))) ==
        0)
        return schema;
    json_decref(schema);
    return NULL;
}

static int append_dump(const char *bytes, size_t length, void *text)
{
    weir_text_append(text, bytes, length);
    return 0;
}

void weir_json_schema(struct weir_text *text)
{
    json_t *schema = project_schema();
    if (!schema || json_dump_callback(schema, append_dump, text, JSON_INDENT(2)) != 0)
        text->failed = true;
    weir_text_add(text, "\n");
    json_decref(schema);
}
