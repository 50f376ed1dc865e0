/* What kernels work with. A kernel applies one operation to every row of its arguments.
 *
 * Rows with a NULL argument are already flagged in the result. A kernel over fixed-width values need not look: their
 * slots hold zero, a failure on them is ignored, and whatever it writes there is cleared. */
#pragma once

#include "base/host.h"
#include "data/columns/gather.h"
#include "data/expr/expression.h"
#include "data/values/timestamptz.h"
#include "data/values/vectors.h"

/* A column, or one value that stands for every row. */
struct vector {
    struct column column;
    uint32_t mask; /* row & mask is the row's index: 0 for a constant */
};

/* The rows of the batch that are being evaluated. */
struct frame {
    const uint32_t *rows; /* NULL for all */
    uint32_t count;
};

struct call {
    struct evaluation *evaluation;
    const struct expr *expr;
    struct frame frame;
    uint32_t rows;
    const struct vector *arguments;
    struct column result;
    size_t byte_capacity;
    void *scratch; /* a block of the kernel's, which is freed after it */
    bool stopped;  /* by a lack of memory, or what evaluation->error says */
};

bool evaluate_vector(struct evaluation *evaluation, const struct expr *expr, struct frame frame, struct vector *result);
/* The kinds that leave some arguments unevaluated. */
bool evaluate_logic(struct evaluation *evaluation, const struct expr *expr, struct frame frame, struct column *result);
bool evaluate_branches(struct evaluation *evaluation, const struct expr *expr, struct frame frame,
                       struct column *result);

bool evaluation_has_room(struct evaluation *evaluation, const struct expr *expr, size_t bytes);

static inline uint32_t frame_row(struct frame frame, uint32_t position)
{
    return frame.rows ? frame.rows[position] : position;
}

static inline bool vector_is_null(const struct vector *vector, uint32_t row)
{
    return column_is_null(&vector->column, row & vector->mask);
}

static inline int64_t vector_integer(const struct vector *vector, uint32_t row)
{
    return vector->column.integers[row & vector->mask];
}

static inline double vector_real(const struct vector *vector, uint32_t row)
{
    return vector->column.reals[row & vector->mask];
}

/* An integer, or a decimal of either width. */
static inline int128 vector_digits(const struct vector *vector, uint32_t row)
{
    row &= vector->mask;
    return vector->column.storage == STORE_INT128 ? vector->column.wides[row] : vector->column.integers[row];
}

/* What the clock shows, of a time, a timestamp or a timestamptz. */
static inline int64_t vector_clock(const struct vector *vector, uint32_t row)
{
    return vector->column.storage == STORE_INT128 ? timestamptz_clock(vector_digits(vector, row))
                                                  : vector_integer(vector, row);
}

/* Of the same. Only a timestamptz has one that is not 0. */
static inline int vector_offset(const struct vector *vector, uint32_t row)
{
    return vector->column.storage == STORE_INT128 ? timestamptz_offset(vector_digits(vector, row)) : 0;
}

static inline struct span vector_span(const struct vector *vector, uint32_t row)
{
    return column_span(&vector->column, row & vector->mask);
}

static inline struct value vector_value(const struct vector *vector, uint32_t row)
{
    return column_get(&vector->column, row & vector->mask);
}

static inline void call_store_digits(struct call *call, uint32_t row, int128 digits)
{
    if (call->result.storage == STORE_INT128)
        call->result.wides[row] = digits;
    else
        call->result.integers[row] = (int64_t)digits;
}

static inline bool call_row_is_null(const struct call *call, uint32_t row)
{
    return column_is_null(&call->result, row);
}

void call_set_null(struct call *call, uint32_t row);
/* Makes the row an error. The message gains the failing part of the expression, and its arguments' values. */
__attribute__((cold)) void call_fail(struct call *call, uint32_t row, const char *format, ...) WEIR_PRINTF(3, 4);
/* The same for a cause that already shows the value. */
__attribute__((cold)) void call_fail_with(struct call *call, uint32_t row, const struct weir_error *cause);

/* Stores a time, a timestamp or a timestamptz, from what the clock shows at that offset. */
static inline void call_store_clock(struct call *call, uint32_t row, int128 clock, int offset)
{
    int128 instant = clock - offset * TICKS_PER_SECOND;
    if (UNLIKELY(MIN(clock, instant) < FIRST_TICK || MAX(clock, instant) > LAST_TICK))
        call_fail(call, row, "the result is outside the years 1 to 9999");
    call_store_digits(call, row,
                      call->result.storage == STORE_INT128 ? timestamptz_of((int64_t)instant, offset) : clock);
}

/* For slow kernels: whether the row is NULL, or the run will fail before it matters. */
bool call_can_skip(struct call *call, uint32_t row);

/* ---- Kernels that give text */

struct text_result {
    struct call *call;
    uint32_t row;
    char *start, *at, *end; /* the row's text so far, and the end of the room */
};

bool writer_grow(struct text_result *writer, size_t more);
void writer_refuse_length(struct text_result *writer);

/* False means that the row is to be given up. Ask for at most four times what will be written. */
static inline bool writer_reserve(struct text_result *writer, size_t more)
{
    return more <= (size_t)(writer->end - writer->at) || writer_grow(writer, more);
}

/* `text` must be followed by slack, as it is in any column. */
static inline bool writer_add(struct text_result *writer, struct span text)
{
    if (!writer_reserve(writer, text.length))
        return false;
    char *at = writer->at;
    copy_with_slack(at, text.bytes, text.length);
    writer->at = at + text.length;
    return true;
}

/* Calls `write_row` for each row that is not NULL. */
ALWAYS_INLINE bool write_each_row(struct call *call,
                                  void (*write_row)(struct text_result *, const struct vector *, uint32_t))
{
    char *bytes = call->result.bytes;
    struct text_result writer = {.call = call, .start = bytes, .at = bytes, .end = bytes + call->byte_capacity};
    const struct vector *arguments = call->arguments;
    size_t limit = call->evaluation->value_limit;
    for (uint32_t row = 0, rows = call->rows; row < rows; row++) {
        if (!call_row_is_null(call, row)) {
            writer.row = row;
            writer.start = writer.at;
            write_row(&writer, arguments, row);
            if (UNLIKELY((size_t)(writer.at - writer.start) > limit))
                writer_refuse_length(&writer);
            if (UNLIKELY(call->stopped))
                return false;
            if (UNLIKELY(call_row_is_null(call, row)))
                writer.at = writer.start;
        }
        call->result.offsets[row + 1] = (uint32_t)(writer.at - call->result.bytes);
    }
    return true;
}
