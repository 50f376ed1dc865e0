/* xlsx_source at work. Unpacking and parsing the XML are most of the cost and must go in order, so all is done in
 * dispatch: it lays some rows out as a grid of text cells, and parses those as a CSV source does. */
#pragma once

#include "io/table/file_reader.h"
#include "io/table/footer.h"
#include "io/table/proposer.h"
#include "io/xlsx/sheet_table.h"

struct sheet_source {
    struct file_source base;
    struct sheet_format format;
};

struct sheet_source_state {
    size_t next_file;
    struct workbook workbook;
    const struct worksheet **sheets; /* those to read of it, if the source names several */
    size_t sheet_count, next_sheet;
    struct weir_arena arena;
    struct sheet_table table;
    struct file_binding binding;
    struct column_parser *parsers; /* for each cell: its type, and the spellings that its texts have shown */
    struct table_field *fields;
    char (*rooms)[FORMAT_ROOM];
    struct sheet_reader reader;       /* its row is the next to be laid out */
    uint32_t next_row;                /* the number of the row that would follow with no gap */
    uint32_t inferred_totals_row;     /* a row of sums that was skipped as the last; or 0 */
    uint32_t footer_row, footer_rows; /* where the rows so far end with a footer, and how many it has */
    uint32_t subtotal_row;            /* the first, or 0 */
    struct running_sum *sums;         /* for each cell */
    uint32_t sum_row, sum_rows;       /* likewise for a row that only its sum shows to be a total */
    bool lacks_labels;                /* some row has no first cell, so one more does not suggest a total */
    uint64_t totals_rows;             /* that were skipped */
    struct row_block block;
    struct file_reader base;
};

bool propose_sheet(struct proposer *proposer, const char *path, struct weir_error *error);
bool sheet_source_open(struct flow_operator *op, struct weir_error *error);
enum dispatch sheet_source_dispatch(struct flow_operator *op, struct work *work);
void sheet_source_close(struct flow_operator *op);
