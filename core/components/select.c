#include "plan/component.h"
#include "sql/translation.h"

static bool select_check(struct check *check)
{
    const struct weir_output *input = check_input(check, 0);
    struct picks *picks = check_config(check, sizeof *picks);
    size_t *new_index = WEIR_ARENA_NEW(check->arena, size_t, input->schema.count);
    if (!picks || !new_index || !check_picks(check, "columns", &input->schema, picks))
        return false;
    if (!picks->count)
        return check_problem(check, "columns", "pick at least one column");

    struct weir_schema schema = {0};
    for (size_t i = 0; i < picks->count; i++)
        if (!check_add_column(check, "columns", &schema, picks->names[i], input->schema.fields[picks->columns[i]].type))
            return false;
    for (size_t column = 0; column < input->schema.count; column++)
        new_index[column] = SIZE_MAX;
    for (size_t i = picks->count; i--;)
        new_index[picks->columns[i]] = i;

    struct weir_order order;
    if (!order_carry(check->arena, &input->order, new_index, &order))
        return false;
    check_set_output(check, 0, &schema, &order);
    check->component->detail = weir_arena_format(check->arena, "%zu of %zu columns", picks->count, input->schema.count);
    return check_reads_only(check, 0, picks->columns, picks->count);
}

static bool select_process(struct flow_operator *op, struct work *work)
{
    const struct picks *picks = op->config;
    return work_emit(work, 0, batch_project(op->buffers, work->input, picks->columns, picks->count));
}

static void select_to_sql(struct translation *translation)
{
    const struct picks *picks = translation->component->internal->config;
    const struct relation *input = sql_input(translation, 0);
    struct sql_query query = {.translation = translation};
    for (size_t index = 0; index < picks->count; index++)
        query_add(&query, sql_column(translation, input->schema, picks->columns[index]),
                  sql_column(translation, sql_output_schema(translation, 0), index));
    query_pass_terms(&query, input, "");
    query_finish_output(&query, 0, query_from(&query, input));
}

const struct component_def select_component = {
    .type = {.name = "select",
             .title = "Select",
             .summary = "Keeps, renames and reorders columns",
             .manual = "A column may be picked twice under two names. No data is copied.\n\n"
                       "```yaml\nslim: {type: select, input: orders, columns: [OrderId, {Amount: Total}]}\n```\n",
             .order_rule = "Keeps the order, up to the first key that it drops.",
             .group = WEIR_TRANSFORMATION,
             .properties =
                 PROPERTIES(&input_property, PROPERTY(.key = "columns", .kind = WEIR_PROPERTY_PICKS, .required = true,
                                                      .help = "The columns to keep, in order; {new: old} renames one")),
             .outputs = OUTPUTS(MAIN_OUTPUT)},
    .traits = {.role = ROLE_PROJECTION, .is_row_by_row = true},
    .check = select_check,
    .to_sql = select_to_sql,
    .process = select_process,
};
