#include "io/db/sqlite/markers.h"

#include "io/db/exact.h"

#include <strings.h>

static bool is_stored_as_number(struct weir_type type)
{
    return weir_type_is_number(type) || type.kind == WEIR_BOOL;
}

static bool holds_truth(const struct weir_parameter *parameter)
{
    return strcasecmp(parameter->value, "true") == 0 || strcasecmp(parameter->value, "false") == 0;
}

static bool is_ambiguous(const struct weir_parameter *parameter)
{
    return !parameter->is_typed && (looks_like_number(span_of(parameter->value)) || holds_truth(parameter));
}

static bool fail_ambiguous(const struct weir_parameter *parameter, struct weir_error *error)
{
    const char *other = holds_truth(parameter) ? "bool" : strpbrk(parameter->value, ".eE") ? "float" : "int";
    return weir_fail(error,
                     ":%s could be text or %s here, and SQLite would find different rows for each; say which under "
                     "parameters, as in %s: {type: %s, value: ...} or {type: text, value: ...}",
                     parameter->name, holds_truth(parameter) ? "a truth value" : "a number", parameter->name, other);
}

bool sqlite_marker_is_number(const struct sql_marker *marker)
{
    const struct weir_parameter *parameter = marker->parameter;
    if (!parameter)
        return marker->is_number_field;
    return is_stored_as_number(parameter->type) || (is_ambiguous(parameter) && marker->place == PLACE_NUMBER);
}

static bool fail_mismatch(const struct sql_marker *marker, struct weir_error *error)
{
    bool is_number = sqlite_marker_is_number(marker);
    return weir_fail(error,
                     "SQLite would compare :%s, which is %s, with %s, and find the wrong rows; give it another %s, or "
                     "CAST one side",
                     marker->name, is_number ? "a number" : "text", is_number ? "text" : "a number",
                     marker->parameter && !marker->parameter->is_typed ? "value" : "type");
}

static bool is_out_of_place(const struct sql_marker *marker)
{
    return !marker->meets_cast && marker->place == (sqlite_marker_is_number(marker) ? PLACE_TEXT : PLACE_NUMBER);
}

/* Where the place rests on a column, as in coalesce(qty, ''), that column's type has the last word. */
static bool fits_place(const struct sql_marker *marker, struct weir_error *error)
{
    return !is_out_of_place(marker) || marker->columns[0] || fail_mismatch(marker, error);
}

bool sqlite_parameter_cell(const struct sql_marker *marker, struct cell *cell, struct weir_error *error)
{
    const struct weir_parameter *parameter = marker->parameter;
    *cell = parameter_cell(parameter);
    if (parameter->is_null)
        return true;
    if (is_ambiguous(parameter) &&
        (marker->place == PLACE_UNKNOWN || (marker->place == PLACE_NUMBER && holds_truth(parameter))))
        return fail_ambiguous(parameter, error);
    if (sqlite_marker_is_number(marker) && cell->tag == TAG_TEXT && !numeral_to_cell(cell->span, cell) &&
        marker->place != PLACE_ANY)
        return weir_fail(error, ":%s has more digits than SQLite's numbers hold; round it, or make it text",
                         marker->name);
    return fits_place(marker, error);
}

bool sqlite_fit_command(struct database_writer *writer, struct weir_error *error)
{
    for (size_t i = 0; i < writer->target_count; i++) {
        struct database_target *target = &writer->targets[i];
        struct sql_marker *marker = &writer->statement.markers[i];
        if (!target->parameter) {
            struct weir_type type = writer->write->schema.fields[target->field].type;
            marker->is_number_field = is_stored_as_number(type) && type.precision <= FLOAT_DIGITS;
        }
        if (target->parameter ? !sqlite_parameter_cell(marker, &target->constant, error) : !fits_place(marker, error))
            return false;
    }
    return true;
}

bool sqlite_marker_needs_columns(const struct sql_marker *marker)
{
    const struct weir_parameter *parameter = marker->parameter;
    return is_out_of_place(marker) || (parameter && (is_ambiguous(parameter) || is_stored_as_number(parameter->type)));
}

bool sqlite_marker_suits(const struct sql_marker *marker, const struct database_column *column,
                         struct weir_error *error)
{
    const struct weir_parameter *parameter = marker->parameter;
    bool is_text = column && column->native == AFFINITY_TEXT;
    bool has_type = column && sqlite_column_has_type(column);
    if (is_out_of_place(marker))
        return (has_type && is_stored_as_number(column->type) == sqlite_marker_is_number(marker)) ||
               fail_mismatch(marker, error);
    if (parameter->is_typed)
        return !is_text || marker->place != PLACE_COLUMN || fail_mismatch(marker, error);
    if (!column)
        return marker->place != PLACE_COLUMN || fail_ambiguous(parameter, error);
    bool suits = is_text ? marker->place != PLACE_NUMBER : marker->place != PLACE_TEXT && !holds_truth(parameter);
    return (has_type && suits) || fail_ambiguous(parameter, error);
}
