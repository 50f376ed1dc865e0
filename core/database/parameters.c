#include "database/sqlite/markers.h"
#include "values/parse.h"

bool database_mark_parameters(const struct database_driver *driver, const struct weir_plan *plan, const char *sql,
                              struct weir_arena *arena, struct sql_statement *statement, struct weir_error *error)
{
    if (!sql_mark(&driver->dialect, sql, arena, statement))
        return false;
    for (size_t i = 0; i < statement->marker_count; i++) {
        struct sql_marker *marker = &statement->markers[i];
        if (!(marker->parameter = plan_parameter(plan, marker->name))) {
            struct weir_spelling spelling = {.wanted = marker->name};
            for (size_t j = 0; j < plan->parameter_count; j++)
                weir_spelling_offer(&spelling, plan->parameters[j].name);
            return weir_fail(error, ":%s is not among the project's parameters%s", marker->name,
                             weir_spelling_hint(&spelling).text);
        }
        if (driver == &sqlite_driver && !sqlite_parameter_cell(marker, &(struct cell){0}, error))
            return false;
    }
    return true;
}

struct cell parameter_cell(const struct weir_parameter *parameter)
{
    enum weir_kind kind = parameter->type.kind;
    if (kind != WEIR_INT && kind != WEIR_BOOL && kind != WEIR_FLOAT)
        return text_cell(parameter->value);
    struct value value = parameter_value(parameter);
    return cell_from_value(parameter->type, &value, NULL);
}
