#include "data/values/parse.h"
#include "io/db/exact.h"

static bool may_be(const struct weir_parameter *parameter, enum weir_kind kind)
{
    if (parameter->is_typed)
        return false;
    struct span text = span_of(parameter->value);
    struct value value;
    if (kind == WEIR_FLOAT)
        return looks_like_number(text);
    return value_parse(TYPE_OF(kind), text, &(struct text_style){0}, &value, &(struct weir_error){0}) && !value.is_null;
}

/* Dates and times are in order as text if they are spelt alike, with the year first. */
static bool are_spelt_alike(const char *left, const char *right)
{
    bool has_year = strspn(left, "0123456789") == 4;
    for (; *left && (is_digit(*left) ? is_digit(*right) : *left == *right); left++)
        right++;
    return !*left && !*right && has_year;
}

bool check_untyped_comparisons(const struct sql_statement *statement, struct weir_error *error)
{
    WEIR_EACH (marker, statement->markers, statement->marker_count) {
        const struct weir_parameter *left = marker->parameter,
                                    *right = marker->compared_with ? marker->compared_with->parameter : NULL;
        if (!left || !right)
            continue;
        bool are_numbers = may_be(left, WEIR_FLOAT) && may_be(right, WEIR_FLOAT);
        if (are_numbers || (may_be(left, WEIR_TIMESTAMP) && may_be(right, WEIR_TIMESTAMP) &&
                            !are_spelt_alike(left->value, right->value)))
            return weir_fail(error,
                             "neither :%s nor :%s has a type, so they would be compared as text; say which is meant "
                             "under parameters, as in %s: {type: %s, value: ...} or {type: text, value: ...}",
                             left->name, right->name, left->name, are_numbers ? "int" : "timestamp");
    }
    return true;
}

bool database_mark_parameters(const struct database_driver *driver, const struct weir_plan *plan, const char *sql,
                              struct weir_arena *arena, struct sql_statement *statement, struct weir_error *error)
{
    if (!sql_mark(driver->syntax, sql, arena, statement))
        return false;
    WEIR_EACH (marker, statement->markers, statement->marker_count) {
        if (!(marker->parameter = plan_parameter(plan, marker->name))) {
            struct weir_spelling spelling = {.wanted = marker->name};
            for (size_t j = 0; j < plan->parameter_count; j++)
                weir_spelling_offer(&spelling, plan->parameters[j].name);
            return weir_fail(error, ":%s is not among the project's parameters%s", marker->name,
                             weir_spelling_hint(&spelling).text);
        }
        if (marker->parameter->failure)
            return weir_fail(error, "%s", marker->parameter->failure);
        if (driver->bind_parameter && !driver->bind_parameter(marker, &(struct cell){0}, error))
            return false;
    }
    return check_untyped_comparisons(statement, error);
}

struct cell parameter_cell(const struct weir_parameter *parameter)
{
    enum weir_kind kind = parameter->type.kind;
    if (parameter->is_null)
        return (struct cell){.tag = TAG_NULL};
    if (kind != WEIR_INT && kind != WEIR_BOOL && kind != WEIR_FLOAT)
        return text_cell(parameter->value);
    struct value value = parameter_value(parameter);
    return cell_from_value(parameter->type, &value, NULL);
}
