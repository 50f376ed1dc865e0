#include "components/common/expression_parts.h"

#include "data/expr/kernels.h"
#include "data/values/spans.h"
#include "io/text/text_format.h"
#include "plan/component.h"
#include "plan/request.h"

enum { USUAL_TEXT_BYTES = 16, WIDE_ROW_BYTES = 400 };

const struct weir_property cast_decimal_mark_property = {
    .key = "decimal_mark",
    .kind = WEIR_PROPERTY_CHOICE,
    .choices = CHOICES("point", "comma"),
    .advanced = true,
    .help = "The decimal mark of text that is cast to a number, in place of its source's"};

const struct weir_property cast_date_order_property = {
    .key = "date_order",
    .kind = WEIR_PROPERTY_CHOICE,
    .choices = CHOICES("day_first", "month_first"),
    .advanced = true,
    .help = "The order of text that is cast to a date, in place of its source's"};

bool check_expression_scope(struct check *check, struct expression_config *config, struct expr_scope *scope)
{
    struct cell_rules rules;
    if (!cell_rules_from_settings(&rules, &check->settings, check->arena))
        return false;
    *scope = (struct expr_scope){.names = {.schema = &check_input(check, 0)->schema,
                                           .parameters = check->plan->parameters,
                                           .parameter_count = check->plan->parameter_count,
                                           .project_path = check->plan->path,
                                           .flow = check->flow->name,
                                           .component = check->component->name,
                                           .facts = &check->plan->facts},
                                 .now = check->plan->now,
                                 .style = rules.style,
                                 .conversion_count = &config->conversion_count};
    return true;
}

/* A problem is one line, so the spot is given in words. `text` lives in the arena. */
static void report_expression(struct check *check, const char *key, const struct weir_node *entry, const char *text,
                              const struct weir_expression_error *error)
{
    if (!error->cause.message[0]) {
        check->arena->exhausted = true;
        return;
    }
    if (error->in_row && check_awaits_variable(check, WEIR_EXPRESSION_TEXT, text))
        return;
    size_t position = count_characters((struct span){text, error->offset}) + 1;
    if (error->length && !error->in_row)
        check_problem_at(check, key, entry, "%s: at character %zu, %s: %s", entry->key, position,
                         weir_excerpt(text + error->offset, error->length).text, error->cause.message);
    else
        check_problem_at(check, key, entry, "%s: %s", entry->key, error->cause.message);
    check_problem_was(check, error->cause.kind);
}

/* A guess at the longest text that the expression makes on the way. It counts what constants say, and takes a column's
 * text to be short: the engine already sizes buffers by that. */
static double usual_width(const struct expr *expr)
{
    if (expr->kind == EXPR_CONSTANT)
        return storage_of(expr->type) == STORE_BYTES ? (double)expr->constant.span.length : 0;
    double widest = USUAL_TEXT_BYTES, sum = 0;
    for (size_t index = 0; index < expr->count; index++) {
        double width = usual_width(expr->arguments[index]);
        widest = MAX(widest, width);
        sum += width;
    }
    if (expr->kernel == kernel_replicate && expr->arguments[1]->kind == EXPR_CONSTANT)
        return MAX(widest, sum * (double)expr->arguments[1]->constant.integer);
    return expr->kernel == kernel_concatenate ? sum : widest;
}

void check_expression_widths(struct check *check, const struct expression_config *config)
{
    double width = 0;
    for (size_t index = 0; index < config->count; index++)
        width += usual_width(config->items[index].expr);
    if (width > WIDE_ROW_BYTES)
        check_limit_buffer_rows(check, (uint32_t)MAX(MEGABYTE / width, 1));
}

const struct expr *check_expression(struct check *check, const char *key, const struct weir_node *entry,
                                    const struct expr_scope *scope, const char *written)
{
    char *text = WEIR_ARENA_NEW(check->arena, char, strlen(written) + WEIR_BLOCK_SLACK);
    if (!text)
        return NULL;
    memcpy(text, written, strlen(written) + 1);
    struct weir_expression_error error;
    const struct expr *expr = expr_compile(check->arena, scope, text, &error);
    if (!expr)
        report_expression(check, key, entry, text, &error);
    return expr;
}

struct expression_config *check_expressions(struct check *check, const char *key)
{
    struct expression_config *config = check_config(check, sizeof *config);
    if (!config)
        return NULL;
    const struct weir_node *entries = setting_items(&check->settings, key, &config->count);
    config->items = WEIR_ARENA_NEW(check->arena, struct named_expr, config->count);
    struct expr_scope scope;
    if (!config->items || !check_expression_scope(check, config, &scope))
        return NULL;
    bool sound = true;
    for (size_t index = 0; index < config->count && (sound || check->component->problem_count < MAX_HINTED_PROBLEMS);
         index++) {
        const struct weir_node *entry = &entries[index];
        const struct expr *expr = check_expression(check, key, entry, &scope, entry->text ? entry->text : "");
        config->items[index] = (struct named_expr){entry->key, expr, 0};
        sound &= expr != NULL;
    }
    if (!sound)
        return NULL;
    check_expression_widths(check, config);
    return config;
}

bool check_link_expression(struct check *check, const char *name, const struct expr *expr)
{
    bool linked =
        expr->count || check_link(check, name, 0, expr->kind == EXPR_COLUMN ? expr->column : NO_COLUMN, false);
    for (size_t i = 0; linked && i < expr->count; i++)
        linked = check_link_expression(check, name, expr->arguments[i]);
    return linked;
}

bool check_computed_columns(struct check *check, struct expression_config *config)
{
    const struct weir_output *input = check_input(check, 0);
    struct weir_schema schema;
    size_t followed = input->order.count ? input->schema.count : 0; /* only an order needs to know where they go */
    size_t *new_index = WEIR_ARENA_NEW(check->arena, size_t, followed);
    bool *is_set = WEIR_ARENA_NEW(check->arena, bool, input->schema.count + config->count);
    if (!new_index || !is_set || !schema_copy(check->arena, &schema, &input->schema))
        return false;
    for (size_t column = 0; column < followed; column++)
        new_index[column] = column;
    WEIR_EACH (item, config->items, config->count) {
        int existing = weir_schema_find(&schema, item->name);
        item->column = existing < 0 ? schema.count : (size_t)existing;
        if (is_set[item->column])
            return check_problem(check, "columns", "%s is set twice, as names match without regard to case",
                                 item->name);
        is_set[item->column] = true;
        if (item->expr->kind == EXPR_COLUMN ? !check_link(check, item->name, 0, item->expr->column, true)
                                            : !check_link_expression(check, item->name, item->expr))
            return false;
        if (existing < 0) {
            if (!schema_add(check->arena, &schema, item->name, item->expr->type))
                return false;
            continue;
        }
        schema.fields[existing] = (struct weir_field){item->name, item->expr->type};
        if (item->column < followed && (item->expr->kind != EXPR_COLUMN || item->expr->column != item->column))
            new_index[existing] = SIZE_MAX;
    }
    struct weir_order order;
    if (!order_carry(check->arena, &input->order, new_index, &order))
        return false;
    check_set_output(check, 0, &schema, &order);
    return check_set_error_output(check, &input->schema);
}

const char *expression_names(struct weir_arena *arena, const struct expression_config *config)
{
    if (config->count < 2)
        return config->count ? config->items[0].name : "";
    return weir_arena_format(arena, "%s, %s%s", config->items[0].name, config->items[1].name,
                             config->count > 2 ? ", ..." : "");
}

bool expression_operator_open(struct flow_operator *op, struct weir_error *error)
{
    (void)error;
    struct expression_state *state = op->state;
    state->spellings.memory = op->memory;
    state->evaluators = weir_alloc_zeroed(op->memory, op->threads, sizeof *state->evaluators);
    for (unsigned worker = 0; state->evaluators && worker < op->threads; worker++)
        state->evaluators[worker].memory = op->memory;
    return state->evaluators != NULL;
}

void expression_operator_close(struct flow_operator *op)
{
    struct expression_state *state = op->state;
    for (unsigned worker = 0; state->evaluators && worker < op->threads; worker++)
        evaluator_free(&state->evaluators[worker]);
    weir_free(state->evaluators);
    notation_guard_free(&state->spellings);
}

void expression_operator_release(struct flow_operator *op, struct work *work)
{
    (void)op;
    sightings_free(&((struct expression_work *)work->data)->sightings);
}

bool expression_operator_apply_errors(struct row_errors *errors, struct work *work, struct batch **result)
{
    struct expression_work *own = work->data;
    bool fails = errors->count > 0 && operator_on_error(errors->op) == ON_ERROR_FAIL;
    own->first_row = work->first_row;
    own->failed_row = fails ? row_errors_first(errors)->row : 0;
    return row_errors_apply(errors, work, work->input, result) || fails;
}

bool expression_operator_deliver(struct flow_operator *op, struct work *work)
{
    const struct expression_config *config = op->config;
    struct expression_state *state = op->state;
    struct expression_work *own = work->data;
    const struct sighting *clash;
    struct weir_error cause;
    if (!notation_guard_admit(&state->spellings, &own->sightings, &clash, &cause))
        return false;
    if (clash && !(work->error.message[0] && own->failed_row < clash->row)) {
        work->error = cause;
        weir_fail_within(&work->error, "row %s, column %s", weir_count_label(own->first_row + clash->row + 1).text,
                         config->items[clash->origin].name);
    }
    own->sightings.count = 0;
    return !work->error.message[0];
}

struct error_sink {
    struct row_errors *errors;
    const char *name;
};

static bool add_row_error(void *context, uint32_t row, const struct expr *where, const struct weir_error *cause)
{
    (void)where;
    const struct error_sink *sink = context;
    return row_errors_add(sink->errors, row, sink->name, cause);
}

size_t expression_operator_room(const struct flow_operator *op, const struct work *work)
{
    size_t usual = MIN(op->max_buffer_bytes + 2 * batch_size(work->input), op->max_row_bytes);
    return MIN(work_has_lone_row(work) ? op->max_row_bytes : usual, EXPR_MAX_ROOM / 2);
}

bool expression_operator_evaluate(struct work *work, struct row_errors *errors, const struct named_expr *item,
                                  const uint32_t *rows, uint32_t count, size_t *room, struct column *result)
{
    const struct flow_operator *op = errors->op;
    const struct expression_state *state = op->state;
    const struct expression_config *config = op->config;
    struct sightings *sightings = &((struct expression_work *)work->data)->sightings;
    sightings->memory = op->buffers;
    /* A lone row cannot be made smaller, so it has as much again for what is computed on the way. */
    size_t spare = work_has_lone_row(work) ? expression_operator_room(op, work) : 0;
    struct evaluation evaluation = {.evaluator = &state->evaluators[work->worker],
                                    .memory = op->buffers,
                                    .batch = work->input,
                                    .report = add_row_error,
                                    .context = &(struct error_sink){errors, item->name},
                                    .error_cell = operator_error_cell(op),
                                    .first_error_ends = operator_on_error(op) == ON_ERROR_FAIL,
                                    .stopping = op->stopping,
                                    .sightings = sightings,
                                    .origin = (uint32_t)(item - config->items),
                                    .value_limit = EXPR_MAX_VALUE_BYTES,
                                    .room = *room + spare,
                                    .error = &work->error};
    bool done = expr_evaluate(&evaluation, item->expr, rows, count, result);
    if (!evaluation.lacking_room && (!done || evaluation.room >= spare)) {
        *room = done ? evaluation.room - spare : 0;
        return done;
    }
    if (done)
        column_release(result);
    work->error = (struct weir_error){0};
    sightings->count = 0;
    if (work_wants_less(work))
        return false;
    /* What the rest of the row would add is not known. */
    size_t guess = 2 * (expression_operator_room(op, work) + evaluation.lacking_room);
    fail_large_row(op->memory, guess, "the row's computed text, at a guess,", &work->error);
    return weir_fail_within(&work->error, "row %s, column %s", weir_count_label(work->first_row + 1).text, item->name);
}

bool computed_columns_process(struct flow_operator *op, struct work *work)
{
    const struct expression_config *config = op->config;
    const struct batch *input = work->input;
    struct batch *output = batch_create(op->buffers, operator_output_schema(op, 0)->count, input->rows);
    if (!output)
        return false;
    for (size_t column = 0; column < input->column_count; column++)
        output->columns[column] = column_share(&input->columns[column]);
    struct row_errors errors = {.op = op};
    size_t room = expression_operator_room(op, work);
    bool done = true;
    for (size_t index = 0; done && index < config->count; index++) {
        struct column *column = &output->columns[config->items[index].column];
        column_release(column);
        done = expression_operator_evaluate(work, &errors, &config->items[index], NULL, input->rows, &room, column);
    }
    if (done && expression_operator_apply_errors(&errors, work, &output))
        return work_emit(work, 0, output);
    if (!done)
        row_errors_free(&errors);
    batch_free(output);
    return false;
}
