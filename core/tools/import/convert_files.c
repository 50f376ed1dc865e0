/* Flat files. SSIS takes their columns by position, so the project lists them all and passes over the header. */
#include "tools/import/conversion.h"

#include "tools/import/casts.h"
#include "tools/import/expression.h"
#include "tools/import/locales.h"

#include <string.h>

struct flat_file {
    const struct xml *settings, *first_column;
    const char *path, *delimiter, *row_end;
    bool is_delimited, is_ragged;
};

static const char *line_end_name(const char *row_end)
{
    return strcmp(row_end, "\r\n") == 0 ? "crlf"
           : strcmp(row_end, "\n") == 0 ? "lf"
           : strcmp(row_end, "\r") == 0 ? "cr"
                                        : NULL;
}

static const struct known_settings file_settings = {
    "Format|LocaleID|Unicode|CodePage|ConnectionString|HeaderRowsToSkip|DataRowsToSkip|ColumnNamesInFirstDataRow|"
    "RowDelimiter|"
    "TextQualifier|AlwaysCheckForRowDelimiters|ObjectName|ColumnType|ColumnDelimiter|ColumnWidth|MaximumWidth|"
    "TextQualified",
    /* A column's type counts where the source's output repeats it. */
    "HeaderRowDelimiter|FileUsageType|DataType|DataPrecision|DataScale|DTSID|Description|CreationName"};

static bool open_flat_file(struct conversion *conversion, struct flat_file *file)
{
    struct importer *importer = conversion->importer;
    const struct manager *manager = conversion->manager;
    if (!xml_child(manager->settings, "FlatFileColumn"))
        give_up(conversion, "its connection manager %s is missing, or has no columns", manager->original);
    if (conversion->refusal)
        return false;
    const char *format = xml_setting(manager->settings, "Format");
    *file = (struct flat_file){.settings = manager->settings,
                               .first_column = xml_child(manager->settings, "FlatFileColumn"),
                               .path = import_path(&conversion->mention, manager->xml, "ConnectionString",
                                                   xml_setting(manager->settings, "ConnectionString")),
                               .is_ragged = is_word(format, "RaggedRight"),
                               .is_delimited = !*format || is_word(format, "Delimited")};
    account_for_settings(&conversion->mention, file->settings, &file_settings, 1);
    XML_EACH (column, file->settings, "FlatFileColumn") {
        account_for_settings(&conversion->mention, column, &file_settings, 1);
        const char *delimiter = unescaped(importer, xml_setting(column, "ColumnDelimiter"));
        if (!xml_next(column))
            file->row_end = *delimiter ? delimiter : unescaped(importer, xml_setting(file->settings, "RowDelimiter"));
        else if (file->delimiter && strcmp(file->delimiter, delimiter) != 0)
            give_up(conversion, "its columns end in different delimiters");
        else
            file->delimiter = delimiter;
    }
    if ((file->is_delimited || *file->row_end) && !line_end_name(file->row_end))
        give_up(conversion, "its rows end in something other than a line end");
    if (!*file->path)
        give_up(conversion, "its connection manager has no path");
    if (manager_is(manager, "MULTIFLATFILE") && strchr(file->path, '|'))
        give_up(conversion, "it reads a list of paths");
    return true;
}

const char *encoding_name(struct conversion *conversion, long code_page)
{
    static const struct {
        long code_page;
        const char *name;
    } irregular[] = {{1200, "utf-16le"}, {1201, "utf-16be"}, {10000, "macintosh"}, {20127, "ascii"},
                     {20866, "koi8-r"},  {37, "ibm037"},     {51932, "euc-jp"},    {51949, "euc-kr"},
                     {54936, "gb18030"}, {65001, "utf-8"},   {0, "utf-8"}};
    enum { ISO_8859 = 28590 };
    const char *name =
        weir_format(conversion->arena, code_page >= 1250 && code_page <= 1258 ? "windows-%ld" : "cp%ld", code_page);
    if (code_page > ISO_8859 && code_page <= ISO_8859 + 16)
        name = weir_format(conversion->arena, "iso-8859-%ld", code_page - ISO_8859);
    for (size_t i = 0; i < WEIR_COUNT(irregular); i++)
        if (irregular[i].code_page == code_page)
            name = irregular[i].name;
    return name;
}

static void set_encoding(struct conversion *conversion, struct emitted component, const struct flat_file *file)
{
    long code_page = is_true(xml_setting(file->settings, "Unicode"))
                         ? CODE_PAGE_UTF_16
                         : number_in(xml_setting(file->settings, "CodePage"));
    if (strcmp(encoding_name(conversion, code_page), "utf-8") != 0)
        set_text(conversion, component, "encoding", encoding_name(conversion, code_page));
    if (code_page != CODE_PAGE_UTF_16 || !conversion->input_count)
        return;
    set_text(conversion, component, "byte_order_mark", "true");
    if (file->is_delimited)
        set_text(conversion, component, "formulas", "keep");
}

/* Says whether fields have a qualifier. */
static bool set_delimiters(struct conversion *conversion, struct emitted component, const struct flat_file *file)
{
    const char *qualifier = unescaped(conversion->importer, xml_setting(file->settings, "TextQualifier"));
    bool is_qualified = *qualifier && *qualifier != '<';
    if (is_qualified && qualifier[1])
        give_up(conversion, "its text qualifier is more than one character");
    XML_EACH (column, is_qualified ? file->settings : NULL, "FlatFileColumn")
        if (*xml_setting(column, "TextQualified") && !is_true(xml_setting(column, "TextQualified")))
            DIFFERS(conversion, "Its text qualifier held for some columns, and now holds for all.");
    set_text(conversion, component, "delimiter", file->delimiter ? file->delimiter : "\t");
    if (strcmp(qualifier, "\"") != 0)
        set_text(conversion, component, "quote", is_qualified ? qualifier : "none");
    return is_qualified;
}

static void set_widths(struct conversion *conversion, struct emitted component, const struct flat_file *file,
                       const struct stream *columns)
{
    struct weir_node *widths = new_map(conversion);
    const struct xml *column = file->first_column;
    for (size_t i = 0; i < columns->count; i++, column = xml_next(column)) {
        long width = number_in(xml_setting(column, "ColumnWidth"));
        width = width > 0 ? width : number_in(xml_setting(column, "MaximumWidth"));
        put_format(conversion->importer, widths, columns->columns[i].name, "%ld", width > 0 ? width : 1);
    }
    set_value(conversion, component, "widths", widths);
    if (file->is_ragged)
        set_text(conversion, component, "ragged_right", "true");
}

static void add_file_name(struct conversion *conversion, struct emitted source, struct stream *read)
{
    const char *name = xml_property(conversion->xml, "FileNameColumnName"), *lineage = NULL;
    XML_EACH (column, output_at(conversion, 0), "outputColumn")
        if (*name && strcmp(xml_attribute(column, "name"), name) == 0)
            lineage = lineage_of(column);
    if (lineage)
        set_text(conversion, source, "file_name_column",
                 add_column(conversion, read, lineage, name, (struct weir_type){.kind = WEIR_TEXT}));
}

/* Titles and the header are passed over by their line ends. Where rows have none, a header is one row wide. */
static void set_rows(struct conversion *conversion, struct emitted source, const struct flat_file *file)
{
    long titles = number_in(xml_setting(file->settings, "HeaderRowsToSkip")) +
                  number_in(xml_setting(file->settings, "DataRowsToSkip"));
    bool has_header = is_true(xml_setting(file->settings, "ColumnNamesInFirstDataRow"));
    bool has_line_ends = file->is_delimited || file->is_ragged || *file->row_end;
    long skipped = titles + (has_header && has_line_ends);
    if (file->is_delimited || (has_header && !has_line_ends))
        set_text(conversion, source, "header", file->is_delimited ? "false" : "true");
    if (skipped > 0)
        set_text(conversion, source, "skip_rows", weir_format(conversion->arena, "%ld", skipped));
    if (!has_line_ends)
        set_text(conversion, source, "line_ends", "false");
    else if (!is_word(xml_setting(file->settings, "AlwaysCheckForRowDelimiters"), "false"))
        set_text(conversion, source, "fill_missing", "true");
    set_text(conversion, source, "keep_empty_rows", "true");
    set_text(conversion, source, "keep_footer", "true");
}

void convert_flat_file_source(struct conversion *conversion)
{
    struct flat_file file;
    if (!open_flat_file(conversion, &file))
        return;
    struct emitted source = emit(conversion, NULL, file.is_delimited ? "csv_source" : "fixed_width_source", NULL);
    set_text(conversion, source, "path", file.path);
    struct stream read = read_columns(conversion, source, file.first_column, "ObjectName");
    if (file.is_delimited) {
        set_delimiters(conversion, source, &file);
        set_text(conversion, source, "surplus_fields", "last_column");
        set_text(conversion, source, "escape", "none");
    } else {
        set_widths(conversion, source, &file, &read);
    }
    set_rows(conversion, source, &file);
    set_text(conversion, source, "trim", "false");
    if (!is_true(xml_property(conversion->xml, "RetainNulls")))
        set_text(conversion, source, "retain_nulls", "false");
    set_encoding(conversion, source, &file);
    unsigned kinds = 0;
    WEIR_EACH (column, read.columns, read.count)
        kinds |= 1U << column->type.kind;
    set_locale(conversion->importer, source.node, locale_of(file.settings), kinds);
    if (kinds & (1U << WEIR_DECIMAL | 1U << WEIR_DATE | 1U << WEIR_TIME))
        set_text(conversion, source, "lenient_types", "true");
    add_file_name(conversion, source, &read);
    finish_source(conversion, source, &read);
}

/* What to write in place of a column, or NULL. SSIS pads every value on its right, as weir does only text. */
static const char *text_written_for(struct conversion *conversion, const struct flat_file *file,
                                    struct imported_column column)
{
    if (!column.name)
        return "NULL(DT_WSTR,1)";
    const char *value = column_value(conversion, column.lineage, column.name);
    if (column.type.kind == WEIR_BOOL || (weir_type_is_number(column.type) && !file->is_delimited))
        return ssis_cast(conversion->importer, "(DT_NTEXT)", value, column.type,
                         (struct cast_rules){.locale = locale_of(file->settings)});
    return *value == '(' ? value : NULL;
}

/* Every column of the file, in its order. */
static struct stream written_columns(struct conversion *conversion, const struct flat_file *file)
{
    struct importer *importer = conversion->importer;
    const struct stream *input = &conversion->inputs[0].stream;
    struct stream extended = stream_from(conversion, input, input->from, NULL);
    struct name_table mapped = columns_by_external(conversion, xml_child(conversion->inputs[0].xml, "inputColumn"),
                                                   file->first_column, "ObjectName");
    struct weir_node *extra = new_map(conversion);
    struct selection selection = {0};
    XML_EACH (xml, file->settings, "FlatFileColumn") {
        const char *name = xml_setting(xml, "ObjectName");
        const struct xml *input_column = name_table_get(&mapped, name);
        struct imported_column column =
            input_column ? need_column(conversion, input, lineage_of(input_column)) : (struct imported_column){0};
        const char *expression = text_written_for(conversion, file, column);
        if (expression) {
            column.name = add_column(conversion, &extended, "", name, (struct weir_type){.kind = WEIR_TEXT});
            put_text(importer, extra, column.name, expression);
        }
        if (column.type.kind == WEIR_DECIMAL || column.type.kind == WEIR_FLOAT || column.type.kind == WEIR_TIMESTAMP)
            DIFFERS(conversion, TEXT_FORMS_DIFFER);
        select_column(conversion, &selection, "", name, column);
    }
    extended = apply_expressions(conversion, "text", &extended, extra);
    return emit_selection(conversion, "columns", &extended, &selection);
}

void convert_flat_file_destination(struct conversion *conversion)
{
    struct flat_file file;
    if (!open_flat_file(conversion, &file))
        return;
    struct stream stream = written_columns(conversion, &file);
    struct emitted destination =
        emit(conversion, NULL, file.is_delimited ? "csv_destination" : "fixed_width_destination", &stream);
    set_text(conversion, destination, "path", file.path);
    if (!file.is_delimited) {
        set_widths(conversion, destination, &file, &stream);
    } else if (set_delimiters(conversion, destination, &file)) {
        set_text(conversion, destination, "quote_all", "true");
        set_text(conversion, destination, "quote_names", "true");
        if (!is_true(xml_property(conversion->xml, "EscapeQualifier")))
            DIFFERS(conversion, "A text qualifier inside a value is now doubled.");
    } else {
        DIFFERS(conversion, "With no text qualifier, SSIS wrote a value that holds the delimiter or a line end as it "
                            "was. That now fails the flow, unless `quote` is set.");
    }
    if (file.is_delimited && has_decimal_comma(locale_of(file.settings)))
        set_text(conversion, destination, "decimal_mark", "comma");
    set_text(conversion, destination, "header",
             is_true(xml_setting(file.settings, "ColumnNamesInFirstDataRow")) ? "true" : "false");
    set_text(conversion, destination, "line_end", line_end_name(file.row_end) ? line_end_name(file.row_end) : "none");
    set_encoding(conversion, destination, &file);
    if (is_word(xml_property(conversion->xml, "Overwrite"), "false"))
        set_text(conversion, destination, "append", "true");
    const char *title = computed_property(conversion, "Header");
    if (*title && !file.is_delimited)
        remark(conversion->importer, conversion->item, WEIR_IMPORT_NEEDS_PERSON,
               "The text of its Header is not written.");
    else if (*title)
        set_text(conversion, destination, "title", with_line_feeds(conversion->importer, title));
    if (*title && title[strlen(title) - 1] != '\n')
        DIFFERS(conversion, "Its Header now ends in a line end.");
}
