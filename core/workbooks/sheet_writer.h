/* A workbook of one sheet, written a row at a time. It is put together in files with no name. */
#pragma once

#include "base/file.h"
#include "columns/batch.h"

#include <xlsxwriter.h>

struct sheet_writer {
    const struct weir_schema *schema;
    struct weir_host *host;
    struct file *draft;
    lxw_workbook *workbook;
    lxw_worksheet *sheet;
    lxw_format **formats; /* for each column, and then again for those that have a fraction of a second */
    uint32_t rows;
    struct weir_text text;        /* a cell's, while it is written */
    struct weir_text long_floats; /* see sheet_writer.c */
    uint64_t cells_as_text;       /* numbers and dates that Excel could not have held */
};

bool sheet_name_is_valid(const char *name);

/* Close it even if this fails. */
bool sheet_writer_open(struct sheet_writer *writer, struct weir_memory *memory, const struct weir_schema *schema,
                       const char *sheet_name, const char *temp_dir, struct weir_error *error);
bool sheet_writer_add_header(struct sheet_writer *writer, struct weir_error *error);
/* Errors name the sheet's row. */
bool sheet_writer_add_rows(struct sheet_writer *writer, const struct batch *batch, struct weir_error *error);
/* Completes the workbook, and copies it to `file` unless that is NULL. */
bool sheet_writer_finish(struct sheet_writer *writer, struct file *file, struct weir_error *error);
void sheet_writer_close(struct sheet_writer *writer);
