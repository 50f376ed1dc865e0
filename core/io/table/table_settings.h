/* The properties that mean the same for a table in any format, and the rules that they set. */
#pragma once

#include "io/table/cell_parse.h"
#include "io/table/table_header.h"
#include "plan/settings.h"

extern const struct weir_property if_missing_property, file_name_column_property, skip_rows_property,
    skip_last_rows_property, keep_footer_property, repeated_names_property, extra_columns_property,
    missing_columns_property, keep_empty_rows_property, null_values_property, decimal_mark_property,
    date_order_property, first_year_property, strict_types_property, lenient_types_property, max_lengths_property,
    null_values_in_text_property, destination_path_property;

/* All but the declared columns. */
struct header_rules header_rules_from_settings(const struct settings *settings);
/* False when out of memory. */
bool cell_rules_from_settings(struct cell_rules *rules, const struct settings *settings, struct weir_arena *arena);
