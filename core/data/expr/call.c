#include "data/expr/call.h"

#include "base/characters.h"
#include "data/values/format.h"

#include <stdio.h>

enum { SOURCE_SHOWN = 60, VALUES_SHOWN = 3 };

void call_set_null(struct call *call, uint32_t row)
{
    uint8_t *nulls = call->result.nulls ? call->result.nulls : column_nulls(&call->result);
    nulls[row] = CELL_NULL;
}

struct weir_label expr_source_label(const struct expr *expr)
{
    struct weir_label label = {{0}};
    size_t length = MIN(expr->source.length, (size_t)SOURCE_SHOWN);
    while (length && length < expr->source.length && is_continuation(expr->source.bytes[length]))
        length--;
    snprintf(label.text, sizeof label.text, "%.*s%s", (int)length, expr->source.bytes,
             length < expr->source.length ? "..." : "");
    for (char *at = label.text; *at; at++)
        if ((unsigned char)*at < ' ')
            *at = ' ';
    return label;
}

void call_fail_with(struct call *call, uint32_t row, const struct weir_error *cause)
{
    if (call_row_is_null(call, row))
        return;
    call_set_null(call, row);
    struct evaluation *evaluation = call->evaluation;
    if (!evaluation->failed) {
        evaluation->failed = weir_alloc_zeroed(evaluation->memory, evaluation->batch->rows, 1);
        evaluation->first_failed = UINT32_MAX;
    }
    if (!evaluation->failed) {
        call->stopped = true;
        return;
    }
    uint32_t batch_row = frame_row(call->frame, row);
    if (evaluation->failed[batch_row])
        return;
    evaluation->failed[batch_row] = 1;
    evaluation->first_failed = MIN(evaluation->first_failed, batch_row);
    struct weir_error placed = *cause;
    if (call->expr->source.length)
        weir_fail_within(&placed, "%s", expr_source_label(call->expr).text);
    if (!evaluation->report(evaluation->context, batch_row, call->expr, &placed))
        call->stopped = true;
}

/* Appends " (a is 1, b is 0)" for the arguments that are not spelt out in the expression. */
static void name_values(const struct call *call, uint32_t row, struct weir_error *cause)
{
    size_t shown = 0;
    for (size_t index = 0; index < call->expr->count && shown < VALUES_SHOWN; index++) {
        const struct expr *argument = call->expr->arguments[index];
        struct value value = vector_value(&call->arguments[index], row);
        struct weir_label name = expr_source_label(argument), label = value_label(argument->type, &value);
        if (argument->kind == EXPR_CONSTANT && name.text[0] != '@')
            continue;
        size_t used = strlen(cause->message) - (shown ? 1 : 0);
        snprintf(cause->message + used, sizeof cause->message - used, "%s%s is %s)", shown++ ? ", " : " (",
                 name.text[0] ? name.text : "the value", label.text);
    }
}

void call_fail(struct call *call, uint32_t row, const char *format, ...)
{
    if (call_row_is_null(call, row))
        return;
    struct weir_error cause = {0};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause.message, sizeof cause.message, format, arguments);
    va_end(arguments);
    name_values(call, row, &cause);
    call_fail_with(call, row, &cause);
}

bool call_can_skip(struct call *call, uint32_t row)
{
    struct evaluation *evaluation = call->evaluation;
    if (evaluation->stopping && atomic_load_explicit(evaluation->stopping, memory_order_relaxed)) {
        weir_fail(evaluation->error, "the run has stopped");
        call->stopped = true;
    }
    bool is_past_error =
        evaluation->first_error_ends && evaluation->failed && frame_row(call->frame, row) > evaluation->first_failed;
    if (call->stopped || is_past_error)
        call_set_null(call, row);
    return call_row_is_null(call, row);
}

void writer_refuse_length(struct text_result *writer)
{
    struct evaluation *evaluation = writer->call->evaluation;
    evaluation->met_limit = true;
    call_fail(writer->call, writer->row, "the result is longer than the limit of %s",
              weir_size_label(evaluation->value_limit).text);
}

bool evaluation_has_room(struct evaluation *evaluation, const struct expr *expr, size_t bytes)
{
    evaluation->lacking_room = bytes > evaluation->room ? bytes - evaluation->room : 0;
    return !evaluation->lacking_room ||
           weir_fail(evaluation->error, "%s: the result is too long to hold", expr_source_label(expr).text);
}

bool writer_grow(struct text_result *writer, size_t more)
{
    struct call *call = writer->call;
    size_t start = (size_t)(writer->start - call->result.bytes), used = (size_t)(writer->at - call->result.bytes);
    size_t limit = call->evaluation->value_limit;
    if (more / 4 > limit || used - start > limit) {
        writer_refuse_length(writer);
        return false;
    }
    if (!evaluation_has_room(call->evaluation, call->expr, used + more)) {
        call->stopped = true;
        return false;
    }
    size_t capacity = MIN(MAX(used + more, 2 * call->byte_capacity), call->evaluation->room);
    if (!column_reserve_bytes(&call->result, capacity)) {
        call->stopped = true;
        return false;
    }
    call->byte_capacity = capacity;
    writer->start = call->result.bytes + start;
    writer->at = call->result.bytes + used;
    writer->end = call->result.bytes + capacity;
    return true;
}
