/* The kernels of casts and of Data Conversion. */
#include "data/expr/kernels.h"

#include "data/values/decimal.h"
#include "data/values/format_written.h"
#include "data/values/parse_written.h"
#include "data/values/spans.h"

#include <ctype.h>
#include <stdio.h>

static struct weir_type operand_type(const struct call *call)
{
    return call->expr->arguments[0]->type;
}

/* Fails as "VALUE problem". */
__attribute__((cold)) static WEIR_PRINTF(3, 4) void fail_value(struct call *call, uint32_t row, const char *format, ...)
{
    struct value value = vector_value(&call->arguments[0], row);
    struct weir_error cause = {0};
    int used = snprintf(cause.message, sizeof cause.message, "%s ", value_label(operand_type(call), &value).text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause.message + used, sizeof cause.message - (size_t)used, format, arguments);
    va_end(arguments);
    call_fail_with(call, row, &cause);
}

/* ---- To text */

static inline void write_integer(struct text_result *writer, const struct vector *arguments, uint32_t row)
{
    if (writer_reserve(writer, FORMAT_ROOM))
        writer->at = format_int(writer->at, vector_integer(arguments, row));
}

static inline void write_value(struct text_result *writer, const struct vector *arguments, uint32_t row)
{
    struct value value = vector_value(arguments, row);
    if (writer_reserve(writer, FORMAT_ROOM))
        writer->at = value_format(writer->at, operand_type(writer->call), &value);
}

bool kernel_to_text(struct call *call)
{
    return operand_type(call).kind == WEIR_INT ? write_each_row(call, write_integer)
                                               : write_each_row(call, write_value);
}

/* Between text and bytes: a cast goes by UTF-8, and a source by hexadecimal. */
static void write_recoded(struct text_result *writer, const struct vector *arguments, uint32_t row)
{
    struct call *call = writer->call;
    struct span from = vector_span(arguments, row);
    bool to_text = call->expr->type.kind == WEIR_TEXT;
    if (!call->expr->reading.as_source) {
        if (to_text && !utf8_is_valid(from.bytes, from.length))
            fail_value(call, row, "is not UTF-8 text; HEX shows any bytes");
        else
            writer_add(writer, from);
        return;
    }
    struct weir_error cause = {0};
    size_t length;
    if (!writer_reserve(writer, to_text ? 2 * from.length : from.length))
        return;
    if (to_text)
        writer->at = hex_format(writer->at, from);
    else if (hex_parse(from, writer->at, &length, &cause))
        writer->at += length;
    else
        call_fail_with(call, row, &cause);
}

bool kernel_recode(struct call *call)
{
    return write_each_row(call, write_recoded);
}

/* ---- From text */

static void parse_slowly(struct call *call, struct column_parser *parser, uint32_t row, struct span text)
{
    const struct expr *expr = call->expr;
    bool is_cast = !expr->reading.as_source;
    struct weir_error cause;
    struct value value;
    cause.property[0] = '\0';
    if (!column_parse(parser, text, frame_row(call->frame, row), call->evaluation->origin, &value, &cause)) {
        if (!parser->sightings && cause.property[0]) {
            size_t used = strlen(cause.message);
            snprintf(cause.message + used, sizeof cause.message - used, " (a setting of the component)");
            cause.property[0] = '\0';
        }
        call_fail_with(call, row, &cause);
    } else if (value.is_null && is_cast) {
        fail_value(call, row, "is blank; test for that first, as in TRIM(x) == \"\" ? NULL : %sx",
                   cast_label(expr->type).text);
    } else {
        column_set(&call->result, row, &value);
    }
}

ALWAYS_INLINE bool parse_quickly(struct call *call, uint32_t row, struct span text, enum weir_kind kind,
                                 struct fraction_style style)
{
    int64_t digits;
    void *slot = kind == WEIR_DECIMAL ? (void *)&digits : &call->result.integers[row];
    if (!parse_written(kind, call->expr->type, text, style, slot))
        return false;
    if (kind == WEIR_DECIMAL)
        call_store_digits(call, row, digits);
    return true;
}

ALWAYS_INLINE bool parse_each_row(struct call *call, enum weir_kind kind)
{
    const struct vector operand = call->arguments[0];
    const struct expr *expr = call->expr;
    struct column_parser parser =
        column_parser_start(expr->type, &expr->reading.style, call->evaluation->sightings, expr->reading.number);
    struct fraction_style style = parser.fractions;
    for (uint32_t row = 0; row < call->rows; row++) {
        struct span text = vector_span(&operand, row);
        if (!(text.length && parse_quickly(call, row, text, kind, style)) && !call_row_is_null(call, row)) {
            parse_slowly(call, &parser, row, text);
            style = parser.fractions;
        }
    }
    return true;
}

bool kernel_from_text(struct call *call)
{
    enum weir_kind kind = call->expr->type.kind;
    if (kind == WEIR_INT)
        return parse_each_row(call, WEIR_INT);
    if (kind == WEIR_DECIMAL)
        return parse_each_row(call, WEIR_DECIMAL);
    if (kind == WEIR_FLOAT)
        return parse_each_row(call, WEIR_FLOAT);
    if (kind == WEIR_BOOL)
        return parse_each_row(call, WEIR_BOOL);
    if (kind == WEIR_DATE)
        return parse_each_row(call, WEIR_DATE);
    if (kind == WEIR_TIME)
        return parse_each_row(call, WEIR_TIME);
    if (kind == WEIR_TIMESTAMP)
        return parse_each_row(call, WEIR_TIMESTAMP);
    return parse_each_row(call, WEIR_TEXT); /* which has no fast path */
}

/* ---- Between numbers */

struct exact_range {
    int128 min, max;
};

static inline void store_within(struct call *call, uint32_t row, int128 digits, struct exact_range range)
{
    if (UNLIKELY(digits < range.min || digits > range.max))
        fail_value(call, row, "is too large for %s (overflow)", weir_type_label(call->expr->type).text);
    call_store_digits(call, row, digits);
}

bool kernel_to_exact(struct call *call)
{
    const struct vector operand = call->arguments[0];
    struct weir_type from = operand_type(call), to = call->expr->type;
    struct exact_range range = {INT64_MIN, INT64_MAX};
    if (to.kind == WEIR_DECIMAL)
        range = (struct exact_range){1 - power_of_ten(to.precision), power_of_ten(to.precision) - 1};
    int128 digits, too_large = range.max + 1;
    if (from.kind == WEIR_FLOAT) {
        struct weir_type widest = DECIMAL_TYPE(WEIR_MAX_PRECISION, to.scale);
        for (uint32_t row = 0; row < call->rows; row++)
            store_within(call, row,
                         decimal_from_float(vector_real(&operand, row), widest, &digits) ? digits : too_large, range);
    } else if (to.scale >= from.scale) {
        int128 factor = power_of_ten(to.scale - from.scale) * (from.kind == WEIR_BOOL ? -1 : 1);
        for (uint32_t row = 0; row < call->rows; row++)
            store_within(call, row,
                         __builtin_mul_overflow(vector_digits(&operand, row), factor, &digits) ? too_large : digits,
                         range);
    } else {
        int128 divisor = power_of_ten(from.scale - to.scale);
        for (uint32_t row = 0; row < call->rows; row++)
            store_within(call, row, divide_rounding(vector_digits(&operand, row), divisor), range);
    }
    return true;
}

bool kernel_to_float(struct call *call)
{
    const struct vector operand = call->arguments[0];
    struct weir_type from = operand_type(call);
    int sign = from.kind == WEIR_BOOL ? -1 : 1;
    if (from.kind == WEIR_DECIMAL)
        for (uint32_t row = 0; row < call->rows; row++)
            call->result.reals[row] = decimal_to_float((struct decimal){vector_digits(&operand, row), from.scale});
    else
        for (uint32_t row = 0; row < call->rows; row++)
            call->result.reals[row] = (double)(sign * vector_integer(&operand, row));
    return true;
}

bool kernel_to_bool(struct call *call)
{
    const struct vector operand = call->arguments[0];
    if (operand.column.storage == STORE_DOUBLE)
        for (uint32_t row = 0; row < call->rows; row++)
            call->result.integers[row] = vector_real(&operand, row) != 0;
    else
        for (uint32_t row = 0; row < call->rows; row++)
            call->result.integers[row] = vector_digits(&operand, row) != 0;
    return true;
}

/* ---- Between dates, times and timestamps. A time to timestamp has the present as its second argument. */

bool kernel_to_datetime(struct call *call)
{
    const struct vector operand = call->arguments[0];
    enum weir_kind from = operand_type(call).kind;
    int64_t *restrict result = call->result.integers;
    uint32_t rows = call->rows;
    if (from != WEIR_TIMESTAMP) {
        int64_t unit = from == WEIR_DATE ? TICKS_PER_DAY : 1;
        int64_t start =
            from == WEIR_DATE ? 0 : day_of_timestamp(vector_integer(&call->arguments[1], 0)) * TICKS_PER_DAY;
        for (uint32_t row = 0; row < rows; row++)
            result[row] = start + vector_integer(&operand, row) * unit;
        return true;
    }
    bool wants_day = call->expr->type.kind == WEIR_DATE;
    for (uint32_t row = 0; row < rows; row++) {
        int64_t ticks = vector_integer(&operand, row), day = day_of_timestamp(ticks);
        result[row] = wants_day ? day : ticks - day * TICKS_PER_DAY;
    }
    return true;
}

/* Between a timestamptz and a timestamp, either way. */
bool kernel_through_utc(struct call *call)
{
    for (uint32_t row = 0; row < call->rows; row++) {
        int128 stored = vector_digits(&call->arguments[0], row);
        call_store_digits(call, row,
                          call->result.storage == STORE_INT128 ? timestamptz_of((int64_t)stored, 0)
                                                               : timestamptz_instant(stored));
    }
    return true;
}

/* ---- The limits of SSIS's types */

bool kernel_check_range(struct call *call)
{
    const struct vector operand = call->arguments[0];
    struct value min = {.integer = call->expr->range.min}, max = {.integer = call->expr->range.max};
    for (uint32_t row = 0; row < call->rows; row++) {
        int128 digits = vector_digits(&operand, row);
        if (UNLIKELY(digits < min.integer || digits > max.integer))
            fail_value(call, row, "is outside this type's range of %s to %s (overflow); cast to a larger type",
                       value_label(call->expr->type, &min).text, value_label(call->expr->type, &max).text);
        call_store_digits(call, row, digits);
    }
    return true;
}

static inline void write_if_short(struct text_result *writer, const struct vector *arguments, uint32_t row)
{
    const struct expr *expr = writer->call->expr;
    struct span text = vector_span(arguments, row);
    size_t max = (size_t)expr->range.max;
    if (LIKELY(text.length <= max) || (expr->type.kind == WEIR_TEXT && count_characters(text) <= max))
        writer_add(writer, text);
    else if (expr->type.kind == WEIR_TEXT)
        fail_value(writer->call, row, "has %zu characters, and the cast allows %zu; raise that, or cut it with LEFT",
                   count_characters(text), max);
    else
        fail_value(writer->call, row, "has %zu bytes, and the cast allows %zu", text.length, max);
}

bool kernel_check_length(struct call *call)
{
    return write_each_row(call, write_if_short);
}

/* These go by a unit of range.max ticks. */
bool kernel_cut_seconds(struct call *call)
{
    for (uint32_t row = 0; row < call->rows; row++) {
        int64_t ticks = vector_clock(&call->arguments[0], row);
        call_store_clock(call, row, ticks - (ticks - FIRST_TICK) % call->expr->range.max,
                         vector_offset(&call->arguments[0], row));
    }
    return true;
}

bool kernel_check_seconds(struct call *call)
{
    for (uint32_t row = 0; row < call->rows; row++) {
        call->result.integers[row] = vector_integer(&call->arguments[0], row);
        if (UNLIKELY(call->result.integers[row] % call->expr->range.max != 0))
            fail_value(call, row, "has more than milliseconds; keep them with (DT_DBTIMESTAMP2,7)");
    }
    return true;
}

static void write_guid(struct text_result *writer, const struct vector *arguments, uint32_t row)
{
    static const char shape[] = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
    struct span text = span_trim(vector_span(arguments, row));
    size_t length = sizeof shape - 1;
    if (text.length == length + 2 && text.bytes[0] == '{' && text.bytes[length + 1] == '}')
        text = (struct span){text.bytes + 1, length};
    if (!writer_reserve(writer, length + 2))
        return;
    bool fits = text.length == length;
    *writer->at++ = '{';
    for (size_t index = 0; fits && index < length; index++) {
        char character = text.bytes[index];
        fits = shape[index] == '-' ? character == '-' : isxdigit((unsigned char)character) != 0;
        *writer->at++ = (char)(character >= 'a' ? character - 'a' + 'A' : character);
    }
    *writer->at++ = '}';
    if (!fits)
        fail_value(writer->call, row, "is not a GUID of the form %s", shape);
}

bool kernel_guid(struct call *call)
{
    return write_each_row(call, write_guid);
}
