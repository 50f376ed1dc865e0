#include "tools/import/conversion.h"

#include <string.h>

static const char *workbook_setting(struct conversion *conversion, const char *key)
{
    return connection_setting(conversion->importer, xml_setting(conversion->manager->settings, "ConnectionString"),
                              key);
}

/* SSIS adds rows to a sheet, and weir would lose whatever else the workbook holds. */
static const char *path_for_added_rows(struct conversion *conversion, const char *path)
{
    const char *dot = strrchr(path, '.'), *extension = dot && !strchr(dot, '/') ? dot : path + strlen(path);
    const char *beside =
        weir_format(conversion->arena, "%.*s-%s%s", (int)(extension - path), path, conversion->name, extension);
    remark(conversion->importer, conversion->item, WEIR_IMPORT_NEEDS_PERSON,
           "It added rows to %s. weir replaces a workbook whole, so it writes them to %s instead.", path, beside);
    return beside;
}

/* The driver calls a sheet Orders$ or 'My Orders$', and part of one Orders$A3:F90. */
static void set_workbook(struct conversion *conversion, struct emitted component)
{
    struct importer *importer = conversion->importer;
    const char *query = saved_query(conversion);
    const char *table = *query ? whole_table_of(importer, query) : saved_table(conversion);
    const char *path = import_path(&conversion->mention, conversion->manager->xml, "ExcelFilePath",
                                   workbook_setting(conversion, "Data Source"));
    remark_on_property_expressions(&conversion->mention, conversion->manager->xml, "ExcelFilePath");
    if (!table || !*table || !*path) {
        give_up(conversion, table ? "its workbook or sheet is not known" : "it queries a workbook with SQL");
        return;
    }
    const char *extension = strrchr(path, '.');
    if (extension && is_one_of(extension, strlen(extension), conversion->input_count ? ".xls|.xlsb" : ".xlsb")) {
        path = weir_format(conversion->arena, "%.*s.xlsx", (int)(extension - path), path);
        remark(importer, conversion->item, conversion->input_count ? WEIR_IMPORT_DIFFERS : WEIR_IMPORT_NEEDS_PERSON,
               "Its workbook must now be an .xlsx file, not %s.", extension);
    }
    set_text(conversion, component, "path", conversion->input_count ? path_for_added_rows(conversion, path) : path);
    table += strspn(table, "'`[\"");
    const char *dollar = strrchr(table, '$'), *range = dollar ? dollar + 1 + strspn(dollar + 1, "'") : "";
    int sheet_length = (int)(dollar ? (size_t)(dollar - table) : strcspn(table, "'`]\""));
    set_text(conversion, component, "sheet", weir_format(conversion->arena, "%.*s", sheet_length, table));
    if (strcspn(range, "'`]\"") && !conversion->input_count)
        give_up(conversion, "it reads a range of cells");
    if (!dollar && !conversion->input_count)
        DIFFERS(conversion, "It read a named range, and now reads the sheet of that name.");
}

static bool has_header(struct conversion *conversion)
{
    return !strcasestr(workbook_setting(conversion, "Extended Properties"), "HDR=NO");
}

/* The driver calls a column with a blank heading F7, and turns the dots in other headings into #. */
static bool has_made_up_names(const struct stream *read)
{
    for (size_t i = 0; i < read->count; i++) {
        const char *name = read->columns[i].name;
        if (strchr(name, '#') || (name[0] == 'F' && name[1] && !name[1 + strspn(name + 1, "0123456789")]))
            return true;
    }
    return false;
}

void convert_excel_source(struct conversion *conversion)
{
    struct emitted source = emit(conversion, NULL, "xlsx_source", NULL);
    set_workbook(conversion, source);
    struct stream read =
        read_columns(conversion, source, xml_child(output_at(conversion, 0), "externalMetadataColumn"), "name");
    if (!has_header(conversion) || has_made_up_names(&read)) {
        set_text(conversion, source, "header", "false");
        set_text(conversion, source, "skip_rows", has_header(conversion) ? "1" : "0");
        DIFFERS(conversion, "Its columns go by position, so the table must start at cell A1.");
    }
    set_text(conversion, source, "keep_empty_rows", "true");
    finish_source(conversion, source, &read);
}

/* The columns stand in the order of the sheet, not in the order in which they were mapped. */
void convert_excel_destination(struct conversion *conversion)
{
    struct selection mapped = mapped_columns(conversion), selection = {0};
    XML_EACH (heading, conversion->inputs[0].xml, "externalMetadataColumn")
        for (size_t i = 0; i < mapped.wanted.count; i++)
            if (strcmp(mapped.wanted.columns[i].name, xml_attribute(heading, "name")) == 0)
                select_column(conversion, &selection, "", mapped.wanted.columns[i].name,
                              (struct imported_column){"", mapped.sources[i], mapped.wanted.columns[i].type});
    struct stream stream = emit_selection(conversion, "columns", &conversion->inputs[0].stream, &selection);
    struct emitted destination = emit(conversion, NULL, "xlsx_destination", &stream);
    set_workbook(conversion, destination);
    if (!has_header(conversion))
        set_text(conversion, destination, "header", "false");
    handle_row_errors(conversion, destination, &stream);
}
