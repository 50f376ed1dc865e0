#include "tools/import/conversion.h"

#include "tools/import/tasks.h"

#include <string.h>

static void add_output(struct conversion *conversion, struct emitted placeholder, const struct xml *output,
                       struct weir_node *outputs, struct weir_node *columns)
{
    struct importer *importer = conversion->importer;
    bool is_first = !outputs->count;
    bool passes_input = conversion->input_count &&
                        strcmp(xml_attribute(output, "synchronousInputId"), id_of(conversion->inputs[0].xml)) == 0;
    const char *name = unique_name(importer, outputs, xml_attribute(output, "name"), "output");
    struct stream stream = stream_from(conversion, passes_input ? &conversion->inputs[0].stream : &(struct stream){0},
                                       placeholder.name, name);
    put_text(importer, outputs, name, passes_input ? "input" : "own");
    XML_EACH (column, output, "outputColumn") {
        const char *added = add_output_column(conversion, &stream, column);
        put_text(importer, columns, is_first ? added : weir_format(conversion->arena, "%s.%s", name, added),
                 weir_type_label(type_of(column)).text);
    }
    if (is_first && !passes_input)
        set_declared_order(conversion, placeholder, output, &stream);
    publish(conversion, output, stream);
}

/* A script's files are listed as a name, since 2012 an encoding, and the text. The author's own is main.cs. */
static const char *main_source(const struct xml *component)
{
    XML_EACH (file, xml_named(component, "property", "SourceCode"), "arrayElement") {
        const char *slash = strrchr(xml_text(file), '\\'), *name = slash ? slash + 1 : xml_text(file);
        const struct xml *next = xml_next(file);
        if (is_one_of(name, strlen(name), "main.cs|main.vb|ScriptMain.cs|ScriptMain.vb"))
            return xml_text(weir_starts_with(xml_text(next), "UTF") ? xml_next(next) : next);
    }
    return "";
}

static void describe_script(struct conversion *conversion, struct emitted placeholder, const char *language)
{
    struct weir_node *uses = new_list(conversion), *changes = new_list(conversion);
    WEIR_EACH (input, conversion->inputs, conversion->input_count) {
        XML_EACH (xml, input->xml, "inputColumn") {
            const struct imported_column *column = find_column(&input->stream, lineage_of(xml));
            if (column)
                put_text(conversion->importer, is_word(xml_attribute(xml, "usageType"), "readWrite") ? changes : uses,
                         NULL, column->name);
        }
    }
    set_value(conversion, placeholder, "uses", uses);
    set_value(conversion, placeholder, "changes", changes);
    put_variables(&conversion->mention, placeholder.node, "reads", xml_property(conversion->xml, "ReadOnlyVariables"),
                  false);
    put_variables(&conversion->mention, placeholder.node, "writes", xml_property(conversion->xml, "ReadWriteVariables"),
                  true);
    set_text(conversion, placeholder, "language", strcasestr(language, "Basic") ? "Visual Basic" : "C#");
    if (*main_source(conversion->xml))
        set_text(conversion, placeholder, "source", script_to_show(conversion->importer, main_source(conversion->xml)));
}

void convert_to_placeholder(struct conversion *conversion)
{
    struct emitted placeholder = emit(conversion, NULL, "placeholder", NULL);
    struct weir_node *inputs = new_list(conversion), *outputs = new_map(conversion), *columns = new_map(conversion);
    for (size_t i = 0; i < conversion->input_count; i++)
        put_text(conversion->importer, inputs, NULL, conversion->inputs[i].stream.from);
    set_value(conversion, placeholder, "inputs", inputs);
    set_text(conversion, placeholder, "stands_for", conversion->item->kind);
    XML_EACH (output, outputs ? conversion->xml : NULL, "output")
        if (is_wired(conversion, output) || !is_true(xml_attribute(output, "isErrorOut")))
            add_output(conversion, placeholder, output, outputs, columns);
    set_value(conversion, placeholder, "outputs", outputs);
    set_value(conversion, placeholder, "columns", columns);
    if (*xml_property(conversion->xml, "ScriptLanguage"))
        describe_script(conversion, placeholder, xml_property(conversion->xml, "ScriptLanguage"));

    /* Whoever replaces the placeholder will want its SQL. */
    const char *for_each_key = xml_property(conversion->xml, "SqlCommandParam");
    const char *sql =
        *for_each_key && is_true(xml_property(conversion->xml, "CacheType")) ? for_each_key : saved_query(conversion);
    if (*sql && !is_secret("", sql))
        set_text(conversion, placeholder, "x-sql", with_line_feeds(conversion->importer, sql));
}
