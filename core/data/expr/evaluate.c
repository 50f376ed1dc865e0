/* Walks the tree, a column at a time. A row that goes wrong is reported once and carries on as a NULL; at the end its
 * result is made NULL as well, so that ISNULL or COALESCE cannot turn an error into a value. */
#include "data/expr/call.h"

enum { USUAL_ARGUMENTS = 4, GUESSED_BYTES = 16 };

/* A first guess at the size of a text result. */
static size_t guess_bytes(const struct call *call)
{
    size_t bytes = 0;
    for (size_t index = 0; index < call->expr->count; index++) {
        const struct column *column = &call->arguments[index].column;
        size_t length = column_byte_count(column);
        if (call->arguments[index].mask)
            bytes += column->storage == STORE_BYTES ? length : (size_t)call->rows * GUESSED_BYTES;
        else
            bytes += MIN(length, (size_t)GUESSED_BYTES) * call->rows;
    }
    return MIN(bytes, call->evaluation->room);
}

static void pass_on_nulls(struct call *call)
{
    uint32_t rows = call->rows;
    WEIR_EACH (argument, call->arguments, call->expr->count) {
        const uint8_t *restrict from = argument->column.nulls;
        if (!from)
            continue;
        uint8_t *restrict nulls = call->result.nulls ? call->result.nulls : column_nulls(&call->result);
        if (!argument->mask)
            memset(nulls, CELL_NULL, rows);
        else
            for (uint32_t row = 0; row < rows; row++)
                nulls[row] = MAX(nulls[row], from[row]);
    }
}

static void clear_null_slots(const struct column *column)
{
    const uint8_t *restrict nulls = column->nulls;
    uint32_t rows = column->rows;
    if (!nulls || column->storage == STORE_BYTES)
        return;
    if (column->storage == STORE_INT128) {
        for (uint32_t row = 0; row < rows; row++)
            column->wides[row] &= -(int128)!nulls[row];
    } else if (column->storage == STORE_DOUBLE) {
        for (uint32_t row = 0; row < rows; row++)
            column->reals[row] = nulls[row] ? 0 : column->reals[row];
    } else {
        int64_t *restrict integers = column->integers;
        for (uint32_t row = 0; row < rows; row++)
            integers[row] &= -(int64_t)!nulls[row];
    }
}

static bool run_kernel(struct call *call)
{
    enum storage storage = storage_of(call->expr->type);
    call->byte_capacity = storage == STORE_BYTES ? guess_bytes(call) : 0;
    if (!column_create(&call->result, call->evaluation->memory, storage, call->rows, call->byte_capacity))
        return false;
    if (!call->expr->sees_nulls)
        pass_on_nulls(call);
    if (!call->expr->kernel(call) || call->stopped) {
        column_release(&call->result);
        return false;
    }
    clear_null_slots(&call->result);
    return true;
}

static bool evaluate_call(struct evaluation *evaluation, const struct expr *expr, struct frame frame,
                          struct column *result)
{
    struct vector usual[USUAL_ARGUMENTS], *arguments = usual;
    if (expr->count > USUAL_ARGUMENTS)
        arguments = weir_alloc(evaluation->memory, expr->count * sizeof *arguments);
    if (!arguments)
        return false;
    size_t ready = 0;
    while (ready < expr->count && evaluate_vector(evaluation, expr->arguments[ready], frame, &arguments[ready]))
        ready++;
    struct call call = {
        .evaluation = evaluation, .expr = expr, .frame = frame, .rows = frame.count, .arguments = arguments};
    bool done = ready == expr->count && run_kernel(&call);
    *result = call.result;
    weir_free(call.scratch);
    while (ready)
        column_release(&arguments[--ready].column);
    if (arguments != usual)
        weir_free(arguments);
    return done;
}

/* The room that the arguments took is free again afterwards. */
static bool compute(struct evaluation *evaluation, const struct expr *expr, struct frame frame, struct column *result)
{
    size_t room = evaluation->room;
    bool done = expr->kind == EXPR_CALL                           ? evaluate_call(evaluation, expr, frame, result)
                : expr->kind == EXPR_AND || expr->kind == EXPR_OR ? evaluate_logic(evaluation, expr, frame, result)
                                                                  : evaluate_branches(evaluation, expr, frame, result);
    size_t taken = done && result->storage == STORE_BYTES ? result->offsets[result->rows] : 0;
    evaluation->room = room - MIN(taken, room);
    return done;
}

bool evaluate_vector(struct evaluation *evaluation, const struct expr *expr, struct frame frame, struct vector *result)
{
    *result = (struct vector){.mask = UINT32_MAX};
    if (expr->kind != EXPR_CONSTANT && expr->kind != EXPR_COLUMN)
        return compute(evaluation, expr, frame, &result->column);
    if (expr->kind == EXPR_CONSTANT)
        *result = (struct vector){.column = expr->constant_column};
    else if (!frame.rows)
        result->column = column_share(&evaluation->batch->columns[expr->column]);
    else
        return column_gather(&result->column, evaluation->memory, &evaluation->batch->columns[expr->column], frame.rows,
                             frame.count);
    return true;
}

static bool blank_failed_rows(struct evaluation *evaluation, struct frame frame, struct column *result)
{
    uint32_t *kept = weir_alloc(evaluation->memory, frame.count * sizeof *kept);
    if (!kept)
        return false;
    for (uint32_t position = 0; position < frame.count; position++)
        kept[position] = evaluation->failed[frame_row(frame, position)] ? NO_ROW : position;
    struct column blanked;
    bool done = column_gather(&blanked, evaluation->memory, result, kept, frame.count);
    if (done) {
        for (uint32_t position = 0; position < frame.count; position++)
            if (kept[position] == NO_ROW)
                blanked.nulls[position] = evaluation->error_cell;
        column_release(result);
        *result = blanked;
    }
    weir_free(kept);
    return done;
}

bool expr_evaluate(struct evaluation *evaluation, const struct expr *expr, const uint32_t *rows, uint32_t count,
                   struct column *result)
{
    if (expr->kind == EXPR_CONSTANT)
        return column_create_constant(result, evaluation->memory, storage_of(expr->type), count, &expr->constant);
    struct frame frame = {.rows = count == evaluation->batch->rows ? NULL : rows, .count = count};
    struct vector vector;
    bool done = evaluate_vector(evaluation, expr, frame, &vector) &&
                (!evaluation->failed || blank_failed_rows(evaluation, frame, &vector.column));
    if (!done)
        column_release(&vector.column);
    *result = vector.column;
    weir_free(evaluation->failed);
    evaluation->failed = NULL;
    return done;
}

static bool note_failure(void *context, uint32_t row, const struct expr *where, const struct weir_error *cause)
{
    (void)row;
    struct single_row *single = context;
    single->failed_at = where;
    single->cause = *cause;
    return true;
}

bool expr_evaluate_single(struct weir_memory *memory, const struct expr *expr, const struct batch *batch,
                          size_t value_limit, struct single_row *row)
{
    *row = (struct single_row){0};
    struct evaluator evaluator = {.memory = memory};
    struct evaluation evaluation = {.evaluator = &evaluator,
                                    .memory = memory,
                                    .batch = batch,
                                    .report = note_failure,
                                    .context = row,
                                    .error_cell = CELL_NULL,
                                    .value_limit = value_limit,
                                    .room = EXPR_MAX_ROOM,
                                    .error = &row->cause};
    bool done = expr_evaluate(&evaluation, expr, NULL, 1, &row->result);
    row->met_limit = evaluation.met_limit;
    evaluator_free(&evaluator);
    return done;
}
