/* A sheet that rows are appended to. They are written to a draft of their own, and go in as the sheet is copied. */
#pragma once

#include "io/xlsx/defined_names.h"
#include "io/xlsx/xml_edit.h"

struct extended_sheet {
    uint32_t old_rows, rows; /* the number of the last that holds anything, before and after */
    uint32_t width;
    bool is_exact;
    size_t *columns;  /* of the input, in the order of the sheet */
    uint32_t *places; /* on the sheet, from 0, for each column of the input */
    struct defined_name *names;
    size_t name_count;
    struct xml_draft *draft;
    uint32_t copied_row;
};

/* Leaves `*extended` NULL if the workbook has no such sheet, or that is empty. It lies in the workbook's arena. */
bool extended_sheet_find(struct workbook *workbook, struct flow_operator *op, const char *name, bool has_header,
                         struct extended_sheet **extended, struct weir_error *error);
/* Handlers for the copy of the sheet. `space` is its XML namespace. */
void extended_sheet_start(struct extended_sheet *sheet, struct xml_edit *xml, const char *space, const char *name,
                          const char **attributes);
void extended_sheet_end(struct extended_sheet *sheet, struct xml_edit *xml, const char *name);
/* For the copy of the workbook's name at `index`: one that ended at the old last row grows with the sheet. */
void extended_sheet_name(const struct extended_sheet *sheet, struct xml_edit *xml, size_t index,
                         const char **attributes);
