/* The names in a workbook that stand for one block of cells, as Sheet1!$A$1:$C$9. */
#pragma once

#include "io/xlsx/cell_reference.h"
#include "io/xlsx/workbook.h"

struct defined_name {
    const char *name;
    size_t index; /* among all of the workbook's names */
    const struct worksheet *sheet;
    struct cell_range range;
};

/* Those that are called `name`, or else those on `sheet`. They lie in the workbook's arena. */
bool defined_names_find(struct workbook *workbook, const char *name, const struct worksheet *sheet,
                        struct defined_name **names, size_t *count, struct weir_error *error);
