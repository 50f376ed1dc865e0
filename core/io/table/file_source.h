/* What the sources that read files share, whatever the format. */
#pragma once

#include "data/values/text_style.h"
#include "io/files/source_files.h"
#include "io/table/table_header.h"
#include "plan/operator.h"

/* For a path that names nothing. True, with a caution, if the check may go by the declared columns. */
bool check_files_missing(struct check *check, const struct source_files *files, bool has_declared);
/* Sets the outputs, with file_name_column and the claimed order. */
bool check_file_outputs(struct check *check, const struct weir_schema *columns, bool *names_files,
                        struct key_spec *order);
/* Has the text of those outputs keep the source's style, for the casts downstream. */
void check_text_style(struct check *check, const struct text_style *style);

/* For one of a source's files: the place in `found` of each `wanted` column, or NO_COLUMN if it is to be NULL. The
 * error does not name the file. */
bool bind_file_columns(const struct flow_operator *op, const struct header_rules *rules,
                       const struct weir_schema *found, const struct weir_schema *wanted, struct weir_arena *arena,
                       size_t **places, struct weir_error *error);

void note_skipped_rows(struct flow_operator *op, uint64_t titles, uint64_t empty, uint64_t ignored,
                       const struct weir_error *first_ignored);
