/* What a project file says of a text file: the properties that sources and destinations share, and their meaning. */
#pragma once

#include "io/table/table_settings.h"
#include "io/text/row_layout.h"

struct text_format {
    const char *encoding; /* NULL for UTF-8 */
    uint64_t skipped_lines;
    size_t skipped_last_rows;
    bool keeps_footer;
    bool may_null_quoted; /* quoted_nulls is not set, so the file decides */
    bool may_trim;        /* trim is not set, so the file decides */
    struct header_rules header;
    struct row_layout layout; /* a delimiter of no length is left to the file */
    struct cell_rules cells;
};

extern const struct weir_property source_path_property, source_encoding_property, fill_missing_fields_property,
    retain_nulls_property, widths_property, ragged_right_property, destination_encoding_property,
    byte_order_mark_property, compression_property, append_property;

/* Suggestions for forms; NULL-terminated. */
extern const char *const delimiter_names[];
/* The name that a project file would use. */
const char *delimiter_name(char delimiter);
/* What a name stands for; any other text is itself. */
struct span delimiter_bytes(const char *written);

/* Each of these reads the properties that the component has. False with no message when out of memory. */
bool dialect_from_settings(struct csv_dialect *dialect, const struct settings *settings, struct weir_error *error);
/* All but the declared columns and the widths. */
bool text_format_from_settings(struct text_format *format, const struct settings *settings, struct weir_arena *arena,
                               struct weir_error *error);
/* `widths`, as columns of text. */
bool widths_from_settings(struct weir_schema *columns, size_t **widths, const struct settings *settings,
                          struct weir_arena *arena, struct weir_error *error);
