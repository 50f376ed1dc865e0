#include "io/table/file_reader.h"

static bool may_differ(const struct flow_operator *op, enum drift_rule rule, size_t column)
{
    return rule == DRIFT_IS_ALLOWED || (rule == DRIFT_UNSET && !operator_column_is_used(op, 0, column));
}

bool bind_file_columns(const struct flow_operator *op, const struct header_rules *rules,
                       const struct weir_schema *found, const struct weir_schema *wanted, struct weir_arena *arena,
                       size_t **places, struct weir_error *error)
{
    bool *is_bound = WEIR_ARENA_NEW(arena, bool, found->count + 1);
    if (!is_bound || !columns_locate(found, wanted, arena, places))
        return false;
    size_t bound = 0;
    for (size_t column = 0; column < wanted->count; column++)
        bound += (*places)[column] != NO_COLUMN;
    for (size_t column = 0; column < wanted->count; column++) {
        struct weir_error missing;
        if ((*places)[column] != NO_COLUMN) {
            is_bound[(*places)[column]] = true;
        } else if (bound == 0) {
            return fail_missing_column(found, wanted->fields[column].name, error);
        } else if (!may_differ(op, rules->missing_columns, column)) {
            fail_missing_column(found, wanted->fields[column].name, &missing);
            return weir_fail_setting(error, missing_columns_property.key,
                                     "%s; set missing_columns: fill to read it as NULL", missing.message);
        }
    }
    for (size_t column = 0; column < found->count; column++)
        if (!is_bound[column] && !may_differ(op, rules->extra_columns, SIZE_MAX))
            return weir_fail_setting(error, extra_columns_property.key,
                                     "the column %s is not among those of the first file; set extra_columns: ignore to "
                                     "leave it out",
                                     found->fields[column].name);
    return true;
}

void note_skipped_rows(struct flow_operator *op, uint64_t titles, uint64_t empty, uint64_t ignored,
                       const struct weir_error *first_ignored)
{
    if (titles > 0)
        operator_note(op, "skipped %s above the header", weir_counted_label(titles, "title row").text);
    if (empty > 0)
        operator_note(op, "skipped %s; keep_empty_rows: true reads them as NULLs",
                      weir_counted_label(empty, "empty row").text);
    if (ignored > 0)
        operator_note(op, "put NULL for what could not be read in %s, first at %s",
                      weir_counted_label(ignored, "row").text, first_ignored->message);
}
