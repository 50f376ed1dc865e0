/* A workbook in which some sheets are added, replaced or extended, and all else is kept. A new one begins with no
 * sheet. It must not move while it is open. */
#pragma once

#include "io/xlsx/cell_styles.h"
#include "io/xlsx/extended_sheet.h"

struct written_sheet {
    const char *name;
    const struct worksheet *old;     /* NULL if it is added */
    struct extended_sheet *extended; /* NULL unless the old one's rows are kept */
    const char *part, *id;
    struct xml_draft draft;
    struct written_sheet *next;
};

struct workbook_edit {
    struct workbook workbook;
    struct file *file;                        /* NULL in a dry run to a pipe */
    const char *sheet_space, *relation_space; /* XML namespaces */
    struct cell_styles styles;
    struct written_sheet *sheets;
    struct xml_draft changes; /* the other parts that change */
};

/* `path` is borrowed. Close it even if this fails. */
bool workbook_edit_open(struct workbook_edit *edit, struct flow_operator *op, const char *path,
                        struct weir_error *error);
/* Gives the draft for the sheet's XML, begun up to its dimension; or for the rows alone of one that is `extended`.
 * `name` is borrowed. */
struct xml_draft *workbook_edit_begin_sheet(struct workbook_edit *edit, struct flow_operator *op, const char *name,
                                            struct extended_sheet *extended, struct weir_error *error);
/* Once every sheet is complete. It leaves edit->file prepared. */
bool workbook_edit_save(struct workbook_edit *edit, struct flow_operator *op, struct weir_error *error);
void workbook_edit_close(struct workbook_edit *edit);
