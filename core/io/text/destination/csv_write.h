/* Rows to CSV text. */
#pragma once

#include "data/columns/batch.h"
#include "io/text/csv_row.h"
#include "io/text/destination/formulas.h"

struct csv_style {
    struct csv_dialect dialect;
    struct span line_end;
    struct span null_value; /* often empty */
    bool has_header, quotes_all, quotes_names, has_decimal_comma;
    enum formula_rule formulas;
};

/* These append. They fail with a message at what the style cannot write, and with none when out of memory. */
bool csv_write_rows(struct weir_text *out, const struct batch *batch, const struct weir_schema *schema,
                    const struct csv_style *style, struct weir_error *error);
bool csv_write_header(struct weir_text *out, const struct weir_schema *schema, const struct csv_style *style,
                      struct weir_error *error);
