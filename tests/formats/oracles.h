/* The fast code held against the plain, for property tests and fuzzers. Each tries the vector and the portable path,
 * and gives NULL, or says how they differ. */
#pragma once

#include "data/values/parse.h"
#include "io/text/csv_row.h"

/* Splitting a block, against libcsv alone and against csv_find_row alone. */
const char *check_csv_split(struct weir_host *host, struct span text, char delimiter, size_t columns);

/* Reading a column against value_parse, and writing it against value_format, which must then read back the same.
 * The cells are parted by line feeds. */
const char *check_typed_column(struct weir_host *host, struct span cells, struct weir_type type,
                               struct text_style style);

/* Whether it is JSON, and what a string in it means, against jansson. */
const char *check_json_text(struct weir_host *host, struct span text);
