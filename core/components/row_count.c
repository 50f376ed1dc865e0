#include "plan/component.h"

#include <inttypes.h>

struct row_count {
    int64_t at_least, at_most;
    const char *variable;
};

static bool row_count_check(struct check *check)
{
    const struct weir_output *input = check_input(check, 0);
    struct row_count *config = check_config(check, sizeof *config);
    if (!config)
        return false;
    config->at_least = setting_int(&check->settings, "at_least");
    config->at_most = setting_node(&check->settings, "at_most") ? setting_int(&check->settings, "at_most") : INT64_MAX;
    if (config->at_most < config->at_least)
        return check_problem(check, "at_most", "at_most is below at_least, so every run would fail");
    config->variable = setting_text(&check->settings, "set");
    if (config->variable && !check_variable_takes(check, "set", config->variable, TYPE_OF(WEIR_INT)))
        return false;
    check_set_output(check, 0, &input->schema, &input->order);
    return true;
}

static bool row_count_deliver(struct flow_operator *op, struct work *work)
{
    int64_t *rows = op->state;
    *rows += work->input->rows;
    return work_emit(work, 0, batch_share(op->buffers, work->input));
}

static bool row_count_prepare(struct flow_operator *op, struct weir_error *error)
{
    const struct row_count *config = op->config;
    int64_t rows = *(const int64_t *)op->state;
    struct weir_label counted = weir_counted_label((uint64_t)rows, "row");
    if (rows < config->at_least)
        return weir_fail(error, "%s passed, and at_least is %" PRId64, counted.text, config->at_least);
    if (rows > config->at_most)
        return weir_fail(error, "%s passed, and at_most is %" PRId64, counted.text, config->at_most);
    if (config->variable)
        return operator_set_variable(op, config->variable, weir_label_format("%" PRId64, rows).text);
    operator_note(op, "%s", counted.text);
    return true;
}

const struct component_def row_count_component = {
    .type = {.name = "row_count",
             .title = "Row Count",
             .summary = "Counts the rows that pass, and fails on too few or too many",
             .synonyms = "rowcount, assert, audit",
             .manual =
                 "The total is told when the flow ends, unless it goes to a variable, and is `rows_out` in the report. "
                 "Its output need not be "
                 "wired, so it can end a branch whose rows are only to be counted. A count out of bounds fails the "
                 "flow before anything is committed.\n\n"
                 "```yaml\nrejected: {type: row_count, input: orders.error, at_most: 100}\n```\n",
             .order_rule = "Keeps the order.",
             .group = WEIR_TRANSFORMATION,
             .properties = PROPERTIES(
                 &input_property,
                 PROPERTY(.key = "set", .kind = WEIR_PROPERTY_VARIABLE,
                          .help = "A variable that takes the count, for later tasks and flows"),
                 PROPERTY(.key = "at_least", .kind = WEIR_PROPERTY_INT,
                          .help = "Fewer rows than this fail the flow; 1 guards against an empty source"),
                 PROPERTY(.key = "at_most", .kind = WEIR_PROPERTY_INT, .help = "More rows than this fail the flow")),
             .outputs = OUTPUTS(MAIN_OUTPUT)},
    .traits = {.is_row_by_row = true},
    .check = row_count_check,
    .state_size = sizeof(int64_t),
    .deliver = row_count_deliver,
    .prepare = row_count_prepare,
};
