#include "io/xlsx/sheet_writer.h"

#include "base/characters.h"
#include "io/xlsx/cell_reference.h"
#include "io/xlsx/sheet_cells.h"

enum { NAME_MAX_CHARACTERS = 31, MAX_WIDTH = 50, LAST_CELL_ROOM = sizeof "XFD1048576\"" - 1 };

bool sheet_name_is_valid(const char *name)
{
    size_t length = strlen(name);
    for (const unsigned char *byte = (const unsigned char *)name; *byte; byte++)
        if (*byte < ' ' || strchr("[]:*?/\\", *byte))
            return false;
    return length && utf16_unit_count(name, length) <= NAME_MAX_CHARACTERS && name[0] != '\'' &&
           name[length - 1] != '\'' && strcasecmp(name, "History") != 0;
}

static size_t column_width(const struct weir_field *field)
{
    return MIN(MAX(type_def_of(field->type)->usual_width + (size_t)field->type.scale, strlen(field->name) + 2),
               MAX_WIDTH);
}

static bool begin_row(struct sheet_writer *writer, struct weir_error *error)
{
    if (writer->rows == SHEET_MAX_ROWS)
        return weir_fail(error, "a sheet holds only %s rows; send fewer, or write CSV",
                         weir_count_label(SHEET_MAX_ROWS).text);
    weir_text_format(&writer->draft->xml, "<row r=\"%u\">", ++writer->rows);
    return xml_draft_drain(writer->draft, error);
}

static bool write_header(struct sheet_writer *writer, struct weir_error *error)
{
    bool fine = begin_row(writer, error);
    for (size_t column = 0; fine && column < writer->schema->count; column++)
        fine = sheet_write_text(writer, column, span_of(writer->schema->fields[column].name), LOOK_HEADER, error);
    weir_text_add(&writer->draft->xml, "</row>");
    return fine;
}

bool sheet_writer_open(struct sheet_writer *writer, struct workbook_edit *edit, struct xml_draft *draft,
                       struct extended_sheet *extended, const struct weir_schema *schema, bool has_header,
                       struct weir_error *error)
{
    struct weir_text *xml = &draft->xml;
    *writer = (struct sheet_writer){schema, edit, draft, .extended = extended, .rows = extended ? extended->rows : 0};
    if (has_header && !extended)
        cell_styles_need(&edit->styles, LOOK_HEADER);
    WEIR_EACH (field, schema->fields, schema->count)
        sheet_need_styles(&edit->styles, field->type);
    if (extended)
        return true;
    weir_text_add(xml, "<!--" EXACT_SHEET_COMMENT "--><dimension ref=\"A1:");
    writer->last_cell_at = xml->length;
    weir_text_format(xml, "%*s/>", LAST_CELL_ROOM, "");
    if (has_header)
        weir_text_add(xml, "<sheetViews><sheetView workbookViewId=\"0\"><pane ySplit=\"1\" topLeftCell=\"A2\" "
                           "activePane=\"bottomLeft\" state=\"frozen\"/></sheetView></sheetViews>");
    for (size_t column = 0; column < schema->count; column++) {
        weir_text_format(xml, "%s<col min=\"%zu\" max=\"%zu\" width=\"%zu.7\" customWidth=\"1\"/>%s",
                         column ? "" : "<cols>", column + 1, column + 1, column_width(&schema->fields[column]),
                         column + 1 < schema->count ? "" : "</cols>");
        if (!xml_draft_drain(draft, error))
            return false;
    }
    weir_text_add(xml, "<sheetData>");
    return (!has_header || write_header(writer, error)) && xml_draft_flush(draft, error);
}

bool sheet_writer_add_rows(struct sheet_writer *writer, const struct batch *batch, struct weir_error *error)
{
    for (uint32_t row = 0; row < batch->rows; row++) {
        if (!begin_row(writer, error))
            return false;
        for (size_t i = 0; i < batch->column_count; i++) {
            size_t column = writer->extended ? writer->extended->columns[i] : i;
            struct value value = column_get(&batch->columns[column], row);
            if (!sheet_write_value(writer, column, &value, error))
                return error->message[0] &&
                       weir_fail_within(error, "row %u, column %s", writer->rows, writer->schema->fields[column].name);
        }
        weir_text_add(&writer->draft->xml, "</row>");
    }
    return xml_draft_flush(writer->draft, error);
}

bool sheet_writer_finish(struct sheet_writer *writer, struct weir_error *error)
{
    if (writer->extended) {
        writer->extended->rows = writer->rows;
        return xml_draft_flush(writer->draft, error);
    }
    struct cell_place last = {(uint32_t)MAX(writer->schema->count, 1), MAX(writer->rows, 1)};
    struct weir_label name = weir_label_format("%s\"", cell_place_label(last).text);
    weir_text_add(&writer->draft->xml, "</sheetData></worksheet>");
    return xml_draft_flush(writer->draft, error) &&
           file_write_at(writer->draft->file, name.text, strlen(name.text), writer->last_cell_at, error);
}
