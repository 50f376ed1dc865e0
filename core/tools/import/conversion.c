#include "tools/import/conversion.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

const char *id_of(const struct xml *element)
{
    return xml_either(element, "refId", "id");
}

const char *lineage_of(const struct xml *column)
{
    const char *lineage = xml_attribute(column, "lineageId");
    return *lineage ? lineage : id_of(column);
}

const char *id_property(struct conversion *conversion, const struct xml *element, const char *name)
{
    const char *id = xml_property(element, name);
    size_t length = strlen(id);
    if (length > 2 && strncmp(id, "#{", 2) == 0)
        return weir_format(conversion->arena, "%.*s", (int)length - 3, id + 2);
    return id + (*id == '#');
}

const char *unescaped(struct importer *importer, const char *saved)
{
    struct weir_text text = {.memory = importer->arena.memory};
    while (*saved) {
        bool is_escape =
            strncmp(saved, "_x", 2) == 0 && strspn(saved + 2, "0123456789ABCDEFabcdef") == 4 && saved[6] == '_';
        utf8proc_uint8_t bytes[4] = {(utf8proc_uint8_t)*saved};
        size_t length =
            is_escape ? (size_t)utf8proc_encode_char((utf8proc_int32_t)strtol(saved + 2, NULL, 16), bytes) : 1;
        weir_text_append(&text, (const char *)bytes, length);
        saved += is_escape ? strlen("_x0000_") : 1;
    }
    return weir_text_keep(&text, &importer->arena);
}

const char *text_property(struct conversion *conversion, const struct xml *element, const char *name)
{
    const struct xml *property = xml_named(element, "property", name);
    return is_word(xml_attribute(property, "state"), "escaped") ? unescaped(conversion->importer, xml_text(property))
                                                                : xml_text(property);
}

const char *task_property(struct conversion *conversion, const char *name)
{
    return weir_format(conversion->arena, "[%s].[%s]", xml_attribute(conversion->xml, "name"), name);
}

const char *computed_property(struct conversion *conversion, const char *name)
{
    const char *text = name_table_get(&conversion->computed, name);
    if (!text &&
        (text = computed_text(&conversion->mention, conversion->pipeline->task, task_property(conversion, name))))
        name_table_put(&conversion->computed, name, text);
    return text ? text : text_property(conversion, conversion->xml, name);
}

/* No name starts with a line feed. */
static const char *key_for_any_case(struct conversion *conversion, const char *name)
{
    char *key = weir_arena_format(conversion->arena, "\n%s", name);
    for (char *next = key; next && *next; next++)
        *next = (char)tolower((unsigned char)*next);
    return key ? key : "";
}

struct name_table columns_by_external(struct conversion *conversion, const struct xml *first_column,
                                      const struct xml *first, const char *name_setting)
{
    struct name_table spellings = {.arena = conversion->arena}, columns = spellings;
    for (const struct xml *external = first; external; external = xml_next(external)) {
        const char *name = xml_setting(external, name_setting);
        name_table_put(&spellings, name, name);
        name_table_put(&spellings, key_for_any_case(conversion, name), name);
    }
    for (const struct xml *column = first_column; column; column = xml_next(column)) {
        const char *name = external_name(conversion, column);
        const char *spelling =
            name_table_get(&spellings, name) ? name : name_table_get(&spellings, key_for_any_case(conversion, name));
        name_table_put(&columns, spelling ? spelling : name, column);
    }
    return columns;
}

const struct xml *element_with_id(const struct conversion *conversion, const char *id)
{
    return *id ? name_table_get(&conversion->pipeline->by_id, id) : NULL;
}

const char *external_name(const struct conversion *conversion, const struct xml *column)
{
    const struct xml *external = element_with_id(conversion, xml_attribute(column, "externalMetadataColumnId"));
    return xml_attribute(external ? external : column, "name");
}

const struct xml *output_at(const struct conversion *conversion, size_t index)
{
    if (conversion->part)
        return index ? NULL : conversion->part;
    XML_EACH (output, conversion->xml, "output")
        if (!is_true(xml_attribute(output, "isErrorOut")) && index-- == 0)
            return output;
    return NULL;
}

const struct xml *error_output_after(const struct xml *output)
{
    return is_true(xml_attribute(xml_next(output), "isErrorOut")) ? xml_next(output) : NULL;
}

const struct xml *error_output(const struct conversion *conversion)
{
    if (conversion->part)
        return error_output_after(conversion->part);
    XML_EACH (output, conversion->xml, "output")
        if (is_true(xml_attribute(output, "isErrorOut")))
            return output;
    return NULL;
}

bool is_wired(const struct conversion *conversion, const struct xml *output)
{
    return output && name_table_get(&conversion->pipeline->wired, id_of(output));
}

void give_up(struct conversion *conversion, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!conversion->refusal)
        conversion->refusal = weir_vformat(conversion->arena, format, arguments);
    va_end(arguments);
}

struct weir_node *new_map(struct conversion *conversion)
{
    return weir_value_map(conversion->arena);
}

struct weir_node *new_list(struct conversion *conversion)
{
    return weir_value_list(conversion->arena);
}

struct emitted emit(struct conversion *conversion, const char *role, const char *type, const struct stream *input)
{
    struct importer *importer = conversion->importer;
    struct pipeline *pipeline = conversion->pipeline;
    struct emitted component = {conversion->name, value_in_block_style(new_map(conversion))};
    if (role) {
        component.name = unique_name(importer, pipeline->names,
                                     weir_format(conversion->arena, "%s %s", conversion->name, role), type);
        put_text(importer, pipeline->names, component.name, "");
    }
    if (component.node && WEIR_ARENA_EXTEND(conversion->arena, pipeline->emitted, pipeline->emitted_count)) {
        component.node->key = component.name;
        pipeline->emitted[pipeline->emitted_count++] = component.node;
    }
    set_text(conversion, component, "type", type);
    if (input)
        set_text(conversion, component, "input", input->from);
    return component;
}

void set_text(struct conversion *conversion, struct emitted component, const char *key, const char *text)
{
    put_text(conversion->importer, component.node, key, text);
}

void set_value(struct conversion *conversion, struct emitted component, const char *key, const struct weir_node *value)
{
    put_value(conversion->importer, component.node, key, value);
}

void set_connection(struct conversion *conversion, struct emitted component)
{
    if (conversion->manager)
        set_text(conversion, component, "connection", use_connection(conversion->importer, conversion->manager));
    else
        give_up(conversion, "it has no connection");
}

void add_pick(struct conversion *conversion, struct weir_node *picks, const char *name, const char *source)
{
    if (strcmp(name, source) == 0) {
        put_text(conversion->importer, picks, NULL, name);
        return;
    }
    struct weir_node *renamed = new_map(conversion);
    put_text(conversion->importer, renamed, name, source);
    put_value(conversion->importer, value_in_flow_style(picks), NULL, renamed);
}

void publish(struct conversion *conversion, const struct xml *output, struct stream stream)
{
    if (output)
        name_table_put(&conversion->pipeline->streams, id_of(output),
                       keep_copy(conversion->importer, &stream, sizeof stream));
}

const char *comparison_words(struct conversion *conversion, struct weir_type type, long flags)
{
    if (type.kind != WEIR_TEXT)
        return "";
    if (flags & ~(long)IGNORES_CASE)
        DIFFERS(conversion, "It ignored accents, symbols, kana or width when it compared text, and weir does not.");
    return flags & IGNORES_CASE ? " nocase" : "";
}

void remark_on_text_order(struct conversion *conversion, struct weir_type type)
{
    if (type.kind == WEIR_TEXT)
        DIFFERS(conversion, "weir orders text by code point (Z before a), not by a Windows collation.");
}

void set_declared_order(struct conversion *conversion, struct emitted source, const struct xml *output,
                        const struct stream *stream)
{
    struct weir_node *positions = new_map(conversion);
    XML_EACH (xml, is_true(xml_attribute(output, "isSorted")) ? output : NULL, "outputColumn") {
        long position = number_in(xml_attribute(xml, "sortKeyPosition"));
        if (!position)
            continue;
        struct imported_column column = need_column(conversion, stream, lineage_of(xml));
        const char *words = comparison_words(conversion, column.type, number_in(xml_attribute(xml, "comparisonFlags")));
        put_format(conversion->importer, positions, column.name, "%ld%s", position, words);
        remark_on_text_order(conversion, column.type);
        set_text(conversion, source, "is_sorted", "true");
    }
    set_value(conversion, source, "sort_key_position", positions);
}
