/* A workbook that is open for reading: its sheets, and what their cells refer to. It must not move. */
#pragma once

#include "io/xlsx/number_cell.h"
#include "io/xlsx/relations.h"
#include "io/xlsx/shared_strings.h"

/* The comment in a sheet that weir wrote, which a spreadsheet drops when it saves. In such a sheet an empty row is a
 * row of NULLs, and an empty text is not NULL. */
#define EXACT_SHEET_COMMENT "weir: empty rows and texts are data"

struct worksheet {
    const char *name, *part;
    size_t start; /* of its records, in an old workbook */
    bool is_hidden;
};

struct workbook {
    struct archive archive;
    struct weir_arena arena;
    const char *main_part;
    struct relations of_package, of_main_part;
    struct worksheet *sheets, *other_sheets; /* the others hold charts or macros */
    size_t sheet_count, other_sheet_count;
    unsigned long last_sheet_id;
    enum date_system dates;
    bool has_zero_placeholders; /* its writer calculates nothing, and saves 0 for a result that it is not given */
    struct number_style *styles;
    size_t style_count;
    struct shared_strings strings;
    struct biff_book *old; /* of an .xls file, which has no parts; or NULL */
};

/* `op` is NULL outside a run. Errors name the file. Close it even if this fails. */
bool workbook_read(struct workbook *workbook, struct weir_memory *memory, struct flow_operator *op, const char *path,
                   struct weir_error *error);
/* The same, but for the styles and the shared strings. It refuses an .xls file. */
bool workbook_list_sheets(struct workbook *workbook, struct weir_memory *memory, const char *path,
                          struct weir_error *error);
/* In any case; NULL if there is none. */
const struct worksheet *workbook_find_sheet(const struct workbook *workbook, const char *name);
void workbook_release(struct workbook *workbook);
