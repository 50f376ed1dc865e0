/* An .xlsx file that is open for reading: its sheets, and what their cells refer to. It must not move. */
#pragma once

#include "workbooks/number_cell.h"
#include "workbooks/shared_strings.h"

struct worksheet {
    const char *name, *part;
    bool is_hidden;
};

struct workbook {
    struct archive archive;
    struct weir_arena arena;
    struct worksheet *sheets; /* without those that are charts */
    size_t sheet_count;
    bool counts_from_1904;
    struct number_style *styles;
    size_t style_count;
    struct shared_strings strings;
};

/* `step` is NULL outside a run. Errors name the file. Close it even if this fails. */
bool workbook_read(struct workbook *workbook, struct weir_memory *memory, struct step *step, const char *path,
                   struct weir_error *error);
void workbook_release(struct workbook *workbook);
