/* What the sources that read files share, whatever the format. */
#pragma once

#include "engine/step.h"
#include "formats/source_files.h"

/* For a path that names nothing. True, with a caution, if the check may go by the declared columns. */
bool check_files_missing(struct check *check, const struct source_files *files, bool has_declared);
/* Sets the outputs, with file_name_column and the claimed order. */
bool check_file_outputs(struct check *check, const struct weir_schema *columns, bool *names_files,
                        struct key_spec *order);

void note_skipped_rows(struct step *step, uint64_t titles, uint64_t empty, uint64_t ignored,
                       const struct weir_error *first_ignored);
