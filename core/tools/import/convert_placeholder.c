#include "tools/import/conversion.h"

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

    /* Whoever replaces the placeholder will want its SQL. */
    const char *for_each_key = xml_property(conversion->xml, "SqlCommandParam");
    const char *sql =
        *for_each_key && is_true(xml_property(conversion->xml, "CacheType")) ? for_each_key : saved_query(conversion);
    if (*sql && !is_secret("", sql))
        set_text(conversion, placeholder, "x-sql", with_line_feeds(conversion->importer, sql));
}
