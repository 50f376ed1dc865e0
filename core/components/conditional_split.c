/* Each condition is tried on the rows that no earlier one took, so it cannot fail on the others. */
#include "components/common/expression_parts.h"
#include "data/columns/gather.h"
#include "io/text/text_format.h"
#include "plan/component.h"

static bool conditional_split_check(struct check *check)
{
    struct expression_config *config = check_expressions(check, "cases");
    if (!config)
        return false;
    config->null_is_error = setting_is(&check->settings, "null_condition", "error");
    const struct weir_output *input = check_input(check, 0);
    size_t count;
    const struct weir_node *cases = setting_items(&check->settings, "cases", &count);
    for (size_t index = 0; index < count; index++) {
        struct weir_type type = config->items[index].expr->type;
        if (type.kind != WEIR_BOOL)
            return check_problem_at(check, "cases", &cases[index],
                                    "%s: a condition must be true or false, but this is %s; compare it with something",
                                    cases[index].key, weir_type_label(type).text);
    }
    for (size_t output = 0; output <= count; output++)
        check_set_output(check, output, &input->schema, &input->order);
    check->component->detail = count == 1 ? cases[0].text : expression_names(check->arena, config);
    return check_set_error_output(check, &input->schema);
}

struct split {
    struct row_errors errors;
    uint32_t *open, *taken; /* rising rows of the input */
    uint32_t open_count, taken_count;
};

static bool emit_rows(struct flow_operator *op, struct work *work, size_t output, const uint32_t *rows, uint32_t count)
{
    if (!count)
        return true;
    /* Rows that nothing reads are only counted, so any will do. */
    if (!operator_output_is_read(op, output))
        return work_emit(work, output, batch_slice(op->buffers, work->input, 0, count));
    return work_emit(work, output, batch_filter(op->buffers, work->input, rows, count));
}

/* Takes the open rows for which the condition is true. A NULL's slot holds 0, so it stays open. */
static void take_true_rows(struct split *split, const int64_t *outcomes)
{
    uint32_t *open = split->open, *taken = split->taken, open_count = 0, taken_count = 0;
    for (uint32_t index = 0, count = split->open_count; index < count; index++) {
        uint32_t row = open[index], is_true = (uint32_t)outcomes[index];
        open[open_count] = taken[taken_count] = row;
        taken_count += is_true;
        open_count += 1 - is_true;
    }
    split->open_count = open_count;
    split->taken_count = taken_count;
}

static bool refuse_nulls(struct split *split, const char *name, const struct column *outcomes)
{
    struct weir_error cause = {.message = "the condition is NULL; test with ISNULL first, or remove null_condition",
                               .property = "null_condition"};
    for (uint32_t index = 0; outcomes->nulls && index < split->open_count; index++)
        if (outcomes->nulls[index] && !row_errors_add(&split->errors, split->open[index], name, &cause))
            return false;
    return true;
}

/* A redirected row goes to the error output only, so it is no longer open. `taken` is free to mark them in. */
static void close_failed_rows(struct split *split, size_t first_error, uint32_t rows)
{
    uint8_t *has_failed = memset(split->taken, 0, rows);
    for (size_t index = first_error; index < split->errors.count; index++)
        has_failed[split->errors.items[index].row] = 1;
    uint32_t kept = 0;
    for (uint32_t index = 0; index < split->open_count; index++) {
        split->open[kept] = split->open[index];
        kept += !has_failed[split->open[index]];
    }
    split->open_count = kept;
}

static bool try_case(struct flow_operator *op, struct work *work, struct split *split, size_t output, size_t room)
{
    const struct expression_config *config = op->config;
    const struct named_expr *condition = &config->items[output];
    size_t errors_before = split->errors.count;
    struct column outcomes;
    if (!expression_operator_evaluate(work, &split->errors, condition, split->open, split->open_count, &room,
                                      &outcomes))
        return false;
    bool done = !config->null_is_error || refuse_nulls(split, condition->name, &outcomes);
    take_true_rows(split, outcomes.integers);
    column_release(&outcomes);
    if (!done || !emit_rows(op, work, output, split->taken, split->taken_count))
        return false;
    if (split->errors.count > errors_before && operator_on_error(op) != ON_ERROR_IGNORE)
        close_failed_rows(split, errors_before, work->input->rows);
    return true;
}

static bool conditional_split_process(struct flow_operator *op, struct work *work)
{
    const struct expression_config *config = op->config;
    uint32_t rows = work->input->rows;
    uint32_t *lists = weir_alloc(op->buffers, 2 * (size_t)rows * sizeof *lists);
    if (!lists)
        return false;
    struct split split = {.errors = {.op = op}, .open = lists, .taken = lists + rows, .open_count = rows};
    for (uint32_t row = 0; row < rows; row++)
        split.open[row] = row;
    size_t room = expression_operator_room(op, work);
    bool done = true;
    for (size_t output = 0; done && output < config->count && split.open_count; output++)
        done = try_case(op, work, &split, output, room);
    done = done && emit_rows(op, work, config->count, split.open, split.open_count);
    weir_free(lists);
    if (done)
        return expression_operator_apply_errors(&split.errors, work, NULL);
    row_errors_free(&split.errors);
    return false;
}

const struct component_def conditional_split_component = {
    .type =
        {
            .name = "conditional_split",
            .title = "Conditional Split",
            .summary = "Sends each row to the first output whose condition is true",
            .synonyms = "filter, where, having, if, case, switch, route, query, keep rows, remove rows, dropna",
            .manual =
                "Each entry of `cases` names an output and gives its condition, an [expression](expressions.md). They "
                "are tried in order. A row that meets none goes to `default`, and a condition that is NULL is not "
                "met. Rows sent to an output that nothing reads are dropped, so one case makes a filter.\n\n"
                "With `on_error: ignore`, a condition that fails is not met either. On the error output, "
                "`ErrorColumn` is the name of the case.\n\n"
                "```yaml\n"
                "by_size:\n"
                "  type: conditional_split\n"
                "  input: orders\n"
                "  cases:\n"
                "    large: Total >= 1000\n"
                "    nordic: Country IN (\"DK\", \"NO\", \"SE\")\n"
                "review: {type: csv_destination, input: by_size.large, path: large.csv}\n"
                "```",
            .order_rule = "Every output keeps the input's order.",
            .group = WEIR_TRANSFORMATION,
            .blocking = WEIR_STREAMING,
            .properties = PROPERTIES(
                &input_property,
                PROPERTY(.key = "cases", .kind = WEIR_PROPERTY_EXPRESSIONS, .required = true, .names_outputs = true,
                         .help = "The outputs, each with its condition, in the order that they are tried"),
                PROPERTY(.key = "null_condition", .kind = WEIR_PROPERTY_CHOICE, .advanced = true,
                         .choices = CHOICES("not_met", "error"), .default_value = "not_met",
                         .help = "What a condition that is NULL means: not met, or a row error as in SSIS"),
                &cast_date_order_property, &cast_decimal_mark_property, &first_year_property, &on_error_property),
            .outputs = OUTPUTS({.name = "default"}, ERROR_OUTPUT),
        },
    .traits = {.role = ROLE_SPLIT, .is_row_by_row = true},
    .check = conditional_split_check,
    .to_sql = split_to_sql,
    .process = conditional_split_process,
    EXPRESSION_HOOKS,
};
