/* A worksheet's XML, written a row at a time. Texts stand in their cells, so the workbook's shared ones stay put. */
#pragma once

#include "data/columns/batch.h"
#include "io/xlsx/workbook_edit.h"

struct sheet_writer {
    const struct weir_schema *schema;
    const struct workbook_edit *edit;
    struct xml_draft *draft;
    uint64_t last_cell_at;           /* the place in the draft that is left for that cell's name */
    struct extended_sheet *extended; /* or NULL */
    uint32_t rows;
    uint64_t cells_as_text; /* numbers and dates that Excel could not have held */
};

bool sheet_name_is_valid(const char *name);

bool sheet_writer_open(struct sheet_writer *writer, struct workbook_edit *edit, struct xml_draft *draft,
                       struct extended_sheet *extended, const struct weir_schema *schema, bool has_header,
                       struct weir_error *error);
/* Errors name the sheet's row. */
bool sheet_writer_add_rows(struct sheet_writer *writer, const struct batch *batch, struct weir_error *error);
bool sheet_writer_finish(struct sheet_writer *writer, struct weir_error *error);
