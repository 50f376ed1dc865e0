#include "database/sqlite/markers.h"

#include "database/exact.h"

#include <strings.h>

static bool is_stored_as_number(struct weir_type type)
{
    return weir_type_is_number(type) || type.kind == WEIR_BOOL;
}

static bool holds_number(const struct weir_parameter *parameter)
{
    return looks_like_number(text_cell(parameter->value).span);
}

static bool holds_truth(const struct weir_parameter *parameter)
{
    return strcasecmp(parameter->value, "true") == 0 || strcasecmp(parameter->value, "false") == 0;
}

static bool has_two_readings(const struct weir_parameter *parameter)
{
    return !parameter->is_typed && (holds_number(parameter) || holds_truth(parameter));
}

static bool fail_two_readings(const struct weir_parameter *parameter, struct weir_error *error)
{
    const char *other = holds_truth(parameter) ? "bool" : strpbrk(parameter->value, ".eE") ? "float" : "int";
    return weir_fail(error,
                     ":%s could be text or %s here, and SQLite would find different rows for each; say which under "
                     "parameters, as in %s: {type: %s, value: ...} or {type: text, value: ...}",
                     parameter->name, holds_truth(parameter) ? "a truth value" : "a number", parameter->name, other);
}

static bool fail_mismatch(const struct sql_marker *marker, bool is_number, struct weir_error *error)
{
    return weir_fail(error,
                     "SQLite would compare :%s, which is %s, with %s, and find the wrong rows; give it another %s, or "
                     "CAST one side",
                     marker->name, is_number ? "a number" : "text", is_number ? "text" : "a number",
                     marker->parameter && !marker->parameter->is_typed ? "value" : "type");
}

static bool fits_place(const struct sql_marker *marker, bool is_number, struct weir_error *error)
{
    return marker->place != (is_number ? PLACE_TEXT : PLACE_NUMBER) || fail_mismatch(marker, is_number, error);
}

bool sqlite_parameter_cell(const struct sql_marker *marker, struct cell *cell, struct weir_error *error)
{
    const struct weir_parameter *parameter = marker->parameter;
    *cell = parameter_cell(parameter);
    if (parameter->type.kind != WEIR_TEXT && !*parameter->value)
        return true; /* the check has reported it */
    if (has_two_readings(parameter) &&
        (marker->place == PLACE_UNKNOWN || (marker->place == PLACE_NUMBER && holds_truth(parameter))))
        return fail_two_readings(parameter, error);
    bool becomes_number =
        parameter->type.kind == WEIR_DECIMAL || (has_two_readings(parameter) && marker->place == PLACE_NUMBER);
    if (becomes_number && !numeral_to_cell(cell->span, cell) && marker->place != PLACE_ANY)
        return weir_fail(error, ":%s has more digits than SQLite's numbers hold; round it, or make it text",
                         marker->name);
    return fits_place(marker, cell->tag != TAG_TEXT, error);
}

bool sqlite_fit_command(struct database_writer *writer, struct weir_error *error)
{
    for (size_t i = 0; i < writer->target_count; i++) {
        struct database_target *target = &writer->targets[i];
        const struct sql_marker *marker = &writer->statement.markers[i];
        struct weir_type type =
            target->parameter ? target->parameter->type : writer->write->schema.fields[target->field].type;
        if (target->parameter ? !sqlite_parameter_cell(marker, &target->constant, error)
                              : !fits_place(marker, is_stored_as_number(type) && type.precision <= FLOAT_DIGITS, error))
            return false;
    }
    return true;
}

bool sqlite_marker_needs_columns(const struct sql_marker *marker)
{
    return marker->parameter && (has_two_readings(marker->parameter) || is_stored_as_number(marker->parameter->type));
}

bool sqlite_marker_suits(const struct sql_marker *marker, const struct database_column *column,
                         struct weir_error *error)
{
    const struct weir_parameter *parameter = marker->parameter;
    bool is_text = column && column->native == AFFINITY_TEXT;
    if (parameter->is_typed)
        return !is_text || marker->place != PLACE_COLUMN || fail_mismatch(marker, true, error);
    bool suits;
    if (!column)
        suits = marker->place != PLACE_COLUMN;
    else if (column->native == AFFINITY_NONE || strcasecmp(column->type_name, "ANY") == 0)
        suits = false;
    else
        suits = is_text ? marker->place != PLACE_NUMBER : marker->place != PLACE_TEXT && !holds_truth(parameter);
    return suits || fail_two_readings(parameter, error);
}
