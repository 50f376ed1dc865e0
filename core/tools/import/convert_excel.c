#include "tools/import/conversion.h"

#include "tools/import/expression.h"
#include "weir/files.h"

#include <ctype.h>
#include <string.h>

/* What the driver was asked for: SELECT columns FROM table WHERE some of them are not NULL. */
struct sheet_query {
    const char *table;
    bool picks_columns;
    const char *condition; /* as an expression; "" for all rows */
};

static const char *workbook_setting(struct conversion *conversion, const char *key)
{
    return connection_setting(conversion->importer, xml_setting(conversion->manager->settings, "ConnectionString"),
                              key);
}

/* A word, or a name in brackets, quotes or backquotes; NULL if none comes next. */
static const char *take_name(struct conversion *conversion, const char **sql)
{
    const char *start = *sql + strspn(*sql, " \t\r\n");
    bool is_quoted = *start && strchr("[`\"", *start);
    const char *end = is_quoted ? strchr(start + 1, *start == '[' ? ']' : *start) : start;
    while (!is_quoted && (isalnum((unsigned char)*end) || *end == '_' || *end == '$'))
        end++;
    if (!end || end == start)
        return NULL;
    *sql = end + is_quoted;
    return weir_format(conversion->arena, "%.*s", (int)(end - start - is_quoted), start + is_quoted);
}

static bool read_condition(struct conversion *conversion, const char **sql, struct sheet_query *query)
{
    for (const char *joiner = "where"; take_word(sql, joiner); joiner = "and") {
        while (take_word(sql, "("))
            continue;
        const char *name = take_name(conversion, sql);
        if (!name || !take_word(sql, "is") || !take_word(sql, "not") || !take_word(sql, "null"))
            return false;
        while (take_word(sql, ")"))
            continue;
        query->condition = weir_format(conversion->arena, "%s%s!ISNULL(%s)", query->condition,
                                       *query->condition ? " && " : "", expression_name(conversion->importer, name));
    }
    return true;
}

static struct sheet_query read_query(struct conversion *conversion, const char *sql)
{
    struct sheet_query query = {.table = *sql ? NULL : saved_table(conversion), .condition = ""};
    if (*sql && take_word(&sql, "select")) {
        bool is_read = take_word(&sql, "*");
        for (query.picks_columns = !is_read; !is_read && take_name(conversion, &sql);)
            is_read = !take_word(&sql, ",");
        query.table = is_read && take_word(&sql, "from") ? take_name(conversion, &sql) : NULL;
    }
    if (!query.table || !read_condition(conversion, &sql, &query) || sql[strspn(sql, "; \t\r\n")])
        give_up(conversion, "it queries a workbook for more than some columns of a sheet");
    query.table = query.table ? query.table : "";
    return query;
}

static const char *workbook_path(struct conversion *conversion, bool writes)
{
    const char *path = import_path(&conversion->mention, conversion->manager->xml, "ExcelFilePath",
                                   workbook_setting(conversion, "Data Source"));
    if (!*path)
        give_up(conversion, "its workbook is not known");
    const char *saved = workbook_setting(conversion, "Data Source");
    if (!weir_path_has_extension(saved, ".xlsb") && !(writes && weir_path_has_extension(saved, ".xls")))
        return path;
    const char *extension = strrchr(path, '.');
    remark(conversion->importer, conversion->item, writes ? WEIR_IMPORT_DIFFERS : WEIR_IMPORT_NEEDS_PERSON,
           "Its workbook is now an .xlsx file, not %s.", strrchr(saved, '.'));
    size_t stem = extension && !strpbrk(extension, "/}") ? (size_t)(extension - path) : strlen(path);
    return weir_format(conversion->arena, "%.*s.xlsx", (int)stem, path);
}

/* The driver calls a sheet Orders$ or 'My Orders$', part of one Orders$A3:F90, and a named range Orders. */
static void set_sheet(struct conversion *conversion, struct emitted component, const char *table, bool writes)
{
    set_text(conversion, component, "path", workbook_path(conversion, writes));
    table += strspn(table, "'`[\"");
    const char *dollar = strrchr(table, '$'), *range = dollar ? dollar + 1 + strspn(dollar + 1, "'") : table;
    range = text_before(conversion->importer, range, "'`]\"");
    if (!*table || strstr(table, "${"))
        give_up(conversion, *table ? "the name of its sheet is computed" : "its sheet is not known");
    if (dollar && dollar > table)
        put_format(conversion->importer, component.node, "sheet", "%.*s", (int)(dollar - table), table);
    if (*range && !(writes && dollar))
        set_text(conversion, component, writes ? "sheet" : "range", range);
    if (*range && writes && dollar)
        DIFFERS(conversion, "Its rows go below all that the sheet holds, not into the range %s.", range);
}

static bool has_header(struct conversion *conversion)
{
    return !strcasestr(workbook_setting(conversion, "Extended Properties"), "HDR=NO");
}

/* The driver calls a column with a blank heading F7, and turns the dots in other headings into #. */
static bool has_made_up_names(const struct weir_node *columns)
{
    for (size_t i = 0; columns && i < columns->count; i++) {
        const char *name = columns->items[i].key;
        if (strchr(name, '#') || (name[0] == 'F' && name[1] && !name[1 + strspn(name + 1, "0123456789")]))
            return true;
    }
    return false;
}

/* For a source whose columns are set. */
static void set_sheet_reading(struct conversion *conversion, struct emitted source, struct sheet_query query)
{
    if (!has_header(conversion) || has_made_up_names(weir_node_get(source.node, "columns"))) {
        set_text(conversion, source, "header", "false");
        set_text(conversion, source, "skip_rows", has_header(conversion) ? "1" : "0");
        if (query.picks_columns)
            give_up(conversion, "its query picks columns that have no headings");
        if (!strchr(query.table, ':'))
            DIFFERS(conversion, "Its columns go by position, so set `range` unless the table starts at cell A1.");
    }
    set_text(conversion, source, "keep_empty_rows", "true");
    set_text(conversion, source, "totals_rows", "keep");
    set_text(conversion, source, "lenient_types", "true");
    DIFFERS(conversion,
            "Excel's driver gave NULL for a cell of another type than its column's; weir reads it, or makes "
            "it a row error.");
}

static struct stream filtered(struct conversion *conversion, const struct stream *rows, const char *condition)
{
    if (!*condition)
        return *rows;
    struct emitted split = emit(conversion, "filter", "conditional_split", rows);
    struct weir_node *cases = new_map(conversion);
    put_text(conversion->importer, cases, "kept", condition);
    set_value(conversion, split, "cases", cases);
    return stream_from(conversion, rows, split.name, "kept");
}

void convert_excel_source(struct conversion *conversion)
{
    struct sheet_query query = read_query(conversion, saved_query(conversion));
    struct emitted source = emit(conversion, NULL, "xlsx_source", NULL);
    set_sheet(conversion, source, query.table, false);
    struct stream read =
        read_columns(conversion, source, xml_child(output_at(conversion, 0), "externalMetadataColumn"), "name");
    set_sheet_reading(conversion, source, query);
    read = filtered(conversion, &read, query.condition);
    finish_source(conversion, source, &read);
}

const char *emit_sheet_reference(struct conversion *conversion)
{
    struct sheet_query query = read_query(conversion, xml_property(conversion->xml, "SqlCommand"));
    struct emitted source = emit(conversion, "reference", "xlsx_source", NULL);
    set_sheet(conversion, source, query.table, false);
    set_value(conversion, source, "columns", reference_columns(conversion));
    set_sheet_reading(conversion, source, query);
    return filtered(conversion, &(struct stream){.from = source.name}, query.condition).from;
}

/* The columns stand in the order of the sheet, not in the order in which they were mapped. */
void convert_excel_destination(struct conversion *conversion)
{
    struct selection mapped = mapped_columns(conversion), selection = {0};
    size_t place = 0;
    XML_EACH (heading, conversion->inputs[0].xml, "externalMetadataColumn") {
        const struct imported_column *column = column_named(&mapped.wanted, xml_attribute(heading, "name"));
        if (place++ > selection.wanted.count && column && !has_header(conversion))
            give_up(conversion, "its sheet has no header, and it passes over some of the columns");
        if (column)
            select_column(conversion, &selection, "", column->name,
                          (struct imported_column){"", mapped.sources[column - mapped.wanted.columns], column->type});
    }
    struct stream stream = emit_selection(conversion, "columns", &conversion->inputs[0].stream, &selection);
    struct emitted destination = emit(conversion, NULL, "xlsx_destination", &stream);
    set_sheet(conversion, destination, read_query(conversion, saved_query(conversion)).table, true);
    set_text(conversion, destination, "append", "true");
    if (!has_header(conversion))
        set_text(conversion, destination, "header", "false");
    handle_row_errors(conversion, destination, &stream);
}
