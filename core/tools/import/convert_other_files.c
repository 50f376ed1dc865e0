/* Raw files, XML files, and the files that rows name. */
#include "tools/import/conversion.h"

#include "tools/import/expression.h"

#include <string.h>

enum { FILE_BY_NAME, FILE_BY_VARIABLE };

static const char *file_path(struct conversion *conversion, const char *by_name, const char *by_variable)
{
    const char *variable = xml_property(conversion->xml, by_variable);
    bool is_variable = number_in(xml_property(conversion->xml, "AccessMode")) == FILE_BY_VARIABLE;
    const char *path =
        is_variable ? variable_path(&conversion->mention, *variable ? variable : xml_property(conversion->xml, by_name))
                    : import_path(&conversion->mention, conversion->pipeline->task, task_property(conversion, by_name),
                                  xml_property(conversion->xml, by_name));
    if (!*path)
        give_up(conversion, "it names no file");
    return path;
}

/* Only SSIS knows the format of a raw file. JSON Lines keeps names, types and NULLs too, and can be appended to. */
static void set_raw_path(struct conversion *conversion, struct emitted component)
{
    put_format(conversion->importer, component.node, "path", "%s.jsonl",
               file_path(conversion, "FileName", "FileNameVariable"));
    DIFFERS(conversion,
            "A raw file is now JSON Lines, with .jsonl after its name. weir cannot read one that SSIS wrote, "
            "nor SSIS one of weir's.");
}

void convert_raw_source(struct conversion *conversion)
{
    struct emitted source = emit(conversion, NULL, "json_source", NULL);
    set_raw_path(conversion, source);
    struct stream read = read_columns(conversion, source, NULL, NULL);
    finish_source(conversion, source, &read);
}

void convert_raw_destination(struct conversion *conversion)
{
    enum { CREATE_ALWAYS, CREATE_ONCE, APPEND };
    const struct wired_input *input = &conversion->inputs[0];
    struct selection selection = {0};
    XML_EACH (xml, input->xml, "inputColumn") {
        const char *name = external_name(conversion, xml);
        select_column(conversion, &selection, "",
                      *name ? name : xml_attribute(element_with_id(conversion, lineage_of(xml)), "name"),
                      need_column(conversion, &input->stream, lineage_of(xml)));
    }
    struct stream stream = apply_selection(conversion, "columns", &input->stream, &selection);
    struct emitted destination = emit(conversion, NULL, "json_destination", &stream);
    set_raw_path(conversion, destination);
    long option = number_in(xml_property(conversion->xml, "WriteOption"));
    if (option == APPEND)
        set_text(conversion, destination, "append", "true");
    if (option == CREATE_ONCE)
        DIFFERS(conversion, "It failed if its file was there already, and now replaces it.");
}

/* ---- XML. Each kind of element has an output, and SSIS joins them by keys of its own making, named ELEMENT_Id. */

static const char *element_of(const struct xml *output)
{
    const char *name = xml_property(output, "RowsetID");
    return *name ? name : xml_attribute(output, "name");
}

/* The output whose key the column is, or NULL. */
static const struct xml *keyed_by(struct conversion *conversion, const struct xml *column)
{
    const char *name = external_name(conversion, column), *end = strstr(name, "_Id");
    const struct xml *external = element_with_id(conversion, xml_attribute(column, "externalMetadataColumnId"));
    if (!end || !is_word(xml_attribute(external ? external : column, "dataType"), "ui8"))
        return NULL;
    XML_EACH (output, conversion->xml, "output") {
        size_t length = strlen(element_of(output));
        if (strncmp(name, element_of(output), length) == 0 &&
            is_one_of(name + length, strlen(name + length), "_Id|_Id_0"))
            return output;
    }
    return NULL;
}

static const char *rows_path(struct conversion *conversion, const struct xml *output)
{
    const char *path = element_of(output);
    for (unsigned depth = 0; !conversion->refusal; depth++) {
        const struct xml *parent = NULL;
        XML_EACH (column, output, "outputColumn") {
            const struct xml *keyed = keyed_by(conversion, column);
            if (keyed && keyed != output && (parent || depth == XML_MAX_DEPTH))
                give_up(conversion, "the element %s lies in more than one other", element_of(output));
            parent = keyed && keyed != output ? keyed : parent;
        }
        if (!(output = parent))
            break;
        path = weir_format(conversion->arena, "%s/%s", element_of(output), path);
    }
    return weir_format(conversion->arena, "//%s", path);
}

static void convert_xml_output(struct conversion *conversion, const struct xml *output, const char *role)
{
    struct emitted source = emit(conversion, role, "xml_source", NULL);
    struct weir_node *paths = new_map(conversion);
    set_text(conversion, source, "path", file_path(conversion, "XMLData", "XMLDataVariable"));
    set_text(conversion, source, "rows", rows_path(conversion, output));
    conversion->part = output;
    struct stream read = read_columns(conversion, source, NULL, NULL);
    const char *own_text = weir_format(conversion->arena, "text|%s_Text", element_of(output));
    XML_EACH (column, output, "outputColumn") {
        const struct xml *keyed = keyed_by(conversion, column);
        const char *saved = external_name(conversion, column),
                   *name = need_column(conversion, &read, lineage_of(column)).name;
        if (keyed) {
            put_text(conversion->importer, paths, name, keyed == output ? "#" : "../#");
            DIFFERS(conversion,
                    "The keys that join its outputs are other numbers than SSIS's, but join the same rows.");
        } else if (is_one_of(saved, strlen(saved), own_text)) {
            put_text(conversion->importer, paths, name, ".");
            DIFFERS(conversion, "%s is taken to be the element's own text; if it is a child's, remove its path.", name);
        }
    }
    set_value(conversion, source, "paths", paths);
    set_text(conversion, source, "missing_columns", "fill");
    finish_source(conversion, source, &read);
    conversion->part = NULL;
}

void convert_xml_source(struct conversion *conversion)
{
    if (number_in(xml_property(conversion->xml, "AccessMode")) > FILE_BY_VARIABLE)
        give_up(conversion, "it reads XML from a variable, and weir only from a file");
    size_t count = 0;
    XML_EACH (output, conversion->xml, "output")
        if (!is_true(xml_attribute(output, "isErrorOut")) &&
            (is_wired(conversion, output) || is_wired(conversion, error_output_after(output))))
            convert_xml_output(conversion, output, count++ ? element_of(output) : NULL);
}

/* ---- Import Column and Export Column. A column of paths names the column that holds its files' contents. */

static struct emitted emit_for_files(struct conversion *conversion, const char *type, const struct stream *input,
                                     const struct xml *paths, const struct xml *content, bool is_first)
{
    struct emitted component = emit(conversion, is_first ? NULL : xml_attribute(content, "name"), type, input);
    set_text(conversion, component, "path_column", need_column(conversion, input, lineage_of(paths)).name);
    if (type_of(content).kind == WEIR_TEXT)
        set_text(conversion, component, "encoding",
                 encoding_name(conversion, is_word(xml_attribute(content, "dataType"), "nText")
                                               ? CODE_PAGE_UTF_16
                                               : number_in(xml_attribute(content, "codePage"))));
    remark(conversion->importer, conversion->item, WEIR_IMPORT_TO_SET_UP,
           "The paths in its rows must be local ones, within the project's folder or the one that `folder` names.");
    if (!is_first && is_wired(conversion, error_output(conversion)))
        give_up(conversion, "it has several columns of files, and an error output");
    return component;
}

void convert_import_column(struct conversion *conversion)
{
    struct stream stream = conversion->inputs[0].stream;
    size_t count = 0;
    XML_EACH (paths, conversion->inputs[0].xml, "inputColumn") {
        const struct xml *content = element_with_id(conversion, id_property(conversion, paths, "FileDataColumnID"));
        if (!content)
            continue;
        struct emitted component = emit_for_files(conversion, "import_column", &stream, paths, content, !count++);
        handle_row_errors(conversion, component, &stream);
        stream = stream_from(conversion, &stream, component.name, NULL);
        set_text(conversion, component, "column", add_output_column(conversion, &stream, content));
    }
    if (!count || count != xml_count(output_at(conversion, 0), "outputColumn"))
        give_up(conversion, "its columns of paths and of contents are not all paired");
    publish(conversion, output_at(conversion, 0), stream);
}

void convert_export_column(struct conversion *conversion)
{
    const struct stream *input = &conversion->inputs[0].stream;
    size_t count = 0;
    XML_EACH (paths, conversion->inputs[0].xml, "inputColumn") {
        const struct xml *content = element_with_id(conversion, id_property(conversion, paths, "FileDataColumnID"));
        if (!content)
            continue;
        content = element_with_id(conversion, lineage_of(content));
        struct emitted component = emit_for_files(conversion, "export_column", input, paths, content, !count++);
        set_text(conversion, component, "column", need_column(conversion, input, lineage_of(content)).name);
        if (is_true(xml_property(paths, "ForceTruncate")) || is_true(xml_property(paths, "AllowAppend")))
            set_text(conversion, component, "if_exists",
                     is_true(xml_property(paths, "ForceTruncate")) ? "replace" : "append");
        if (is_true(xml_property(paths, "WriteBOM")) && is_word(xml_attribute(content, "dataType"), "nText"))
            set_text(conversion, component, "byte_order_mark", "true");
        handle_row_errors(conversion, component, input);
    }
    if (!count)
        give_up(conversion, "it exports no column");
    if (is_wired(conversion, output_at(conversion, 0)) && is_wired(conversion, error_output(conversion)))
        DIFFERS(conversion, "A row whose file cannot be written now goes to both of its outputs.");
    publish(conversion, output_at(conversion, 0), *input);
}
