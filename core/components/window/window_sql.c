/* Window as SQL: one relation has the window functions, and a second finishes their results. */
#include "components/window/window.h"
#include "sql/windows.h"

#include <inttypes.h>

static const char *over_frame(struct translation *translation, const struct sql_window *window, int64_t frame)
{
    const char *start =
        frame == FRAME_ALL || frame == FRAME_SO_FAR ? "UNBOUNDED" : sql_format(translation, "%" PRId64, frame - 1);
    return sql_format(translation, " OVER (%s%s ROWS BETWEEN %s PRECEDING AND %s)", window->partition, window->order,
                      start, frame == FRAME_ALL ? "UNBOUNDED FOLLOWING" : "CURRENT ROW");
}

/* The rows that share a count of the values so far begin with the one that has the value. */
static const char *fill_down(struct sql_query *functions, const struct sql_window *window, const char *column)
{
    struct translation *translation = functions->translation;
    const char *known = query_add_hidden(
        functions, SQL_FILL(translation, "count($1)$2", column, over_frame(translation, window, FRAME_SO_FAR)));
    return sql_format(translation, "first_value(%s) OVER (%s%s%s%s)", column,
                      *window->partition ? window->partition : "PARTITION BY ", *window->partition ? ", " : "", known,
                      window->order);
}

static const char *call_value(struct sql_query *functions, const struct sql_window *window,
                              const struct window_config *config, const struct group_call *call)
{
    struct translation *translation = functions->translation;
    const struct weir_schema *input = &config->list.schema;
    const char *name = call_function_name(call), *over = over_frame(translation, window, config->frame);
    const char *column = call->column == SIZE_MAX ? "" : sql_column(translation, input, call->column);
    const struct measure *measure = &config->columns[call - config->list.calls].measure;
    switch (call->function) {
    case CALL_COUNT:
    case CALL_SUM:
    case CALL_AVG:
    case CALL_MIN:
    case CALL_MAX:
        return measure_to_sql(functions, input, measure, &(struct weir_field){call->name, call->type}, over);
    case CALL_FIRST:
    case CALL_LAST:
        return query_add_hidden(functions, sql_format(translation, "%s_value(%s)%s", name, column, over));
    case CALL_FILL_DOWN:
        return fill_down(functions, window, column);
    case CALL_LAG:
    case CALL_LEAD:
        return query_add_hidden(functions, sql_format(translation, "%s(%s, %" PRId64 ") OVER (%s%s)", name, column,
                                                      call->number, window->partition, window->order));
    case CALL_ROW_NUMBER:
    case CALL_RANK:
    case CALL_DENSE_RANK:
        return sql_cast(translation,
                        query_add_hidden(functions, sql_format(translation, "%s() OVER (%s%s)", name, window->partition,
                                                               call->function == CALL_ROW_NUMBER ? window->order
                                                                                                 : window->tie_order)),
                        call->type);
    default:
        return sql_refuse(translation, "%s has no exact match in SQL", name);
    }
}

void window_to_sql(struct translation *translation)
{
    const struct window_config *config = translation->component->internal->config;
    const struct weir_schema *schema = sql_output_schema(translation, 0);
    if (MAX(config->behind, config->ahead) > INT32_MAX)
        sql_refuse(translation, "it reaches over more rows than SQL counts");
    const struct relation *input = sql_arguments(translation, &config->list);
    struct sql_window window = sql_window(translation, input, config->partition.count, config->order.count);
    if (translation->arena->exhausted)
        return;
    WEIR_EACH (column, config->columns, config->list.count) {
        if (column->measure.kind != MEASURE_BEST)
            continue;
        if (column->source == FROM_MOVING && translation->dialect->quirks->misses_moving_extremes)
            sql_refuse(translation, "%s can get min and max wrong over a moving frame", translation->dialect->title);
        guard_extreme(translation, input->schema, column->measure.accumulator.column);
    }
    guards_to_checks(translation, input);
    struct sql_query functions = {.translation = translation}, results = {.translation = translation};
    query_pass_columns(&functions, window.rows, "");
    query_pass_terms(&functions, window.rows, "");
    for (size_t column = 0, passed = schema->count - config->list.count; column < schema->count; column++) {
        const char *name = sql_column(translation, schema, column);
        query_add(&results,
                  column < passed ? name
                                  : call_value(&functions, &window, config, &config->list.calls[column - passed]),
                  name);
    }
    const struct relation *framed =
        query_finish(&functions, "framed", input->schema, query_from(&functions, window.rows));
    guards_to_checks(translation, framed);
    query_pass_terms(&results, framed, "");
    query_finish_output(&results, 0, query_from(&results, framed));
}
