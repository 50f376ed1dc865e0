/* Rows to CSV text. */
#pragma once

#include "columns/batch.h"
#include "formats/csv_row.h"

struct csv_style {
    struct csv_dialect dialect;
    struct span line_end;
    struct span null_value; /* often empty */
    bool quotes_all;
};

/* Appends the rows. If the style has no quote and a value needs one, it stops, and `*unwritable` is that column;
 * otherwise that is SIZE_MAX. False when out of memory. */
bool csv_write_rows(struct weir_text *out, const struct batch *batch, const struct weir_schema *schema,
                    const struct csv_style *style, size_t *unwritable);
/* False if the style has no quote and a name needs one. */
bool csv_write_header(struct weir_text *out, const struct weir_schema *schema, const struct csv_style *style);
