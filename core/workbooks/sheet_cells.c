#include "workbooks/sheet_cells.h"

#include "base/characters.h"
#include "formats/table_sample.h"
#include "values/floats.h"
#include "values/format.h"
#include "workbooks/serial_dates.h"

#include <math.h>

enum { CELL_MOST_CHARACTERS = 32767, MOST_SHOWN_SCALE = 30, MOST_WIDTH = 50 };

static const struct look {
    const char *format, *format_with_fraction;
    size_t width;
} looks[WEIR_KIND_COUNT] = {
    [WEIR_TEXT] = {"@", NULL, 20},
    [WEIR_INT] = {"0", NULL, 12},
    [WEIR_DECIMAL] = {"0.000000000000000000000000000000", NULL, 16},
    [WEIR_FLOAT] = {NULL, NULL, 14},
    [WEIR_BOOL] = {NULL, NULL, 8},
    [WEIR_DATE] = {"yyyy-mm-dd", NULL, 11},
    [WEIR_TIME] = {"hh:mm:ss", "hh:mm:ss.000", 13},
    [WEIR_TIMESTAMP] = {"yyyy-mm-dd hh:mm:ss", "yyyy-mm-dd hh:mm:ss.000", 23},
    [WEIR_BYTES] = {"@", NULL, 20},
};

static bool add_format(struct sheet_writer *writer, size_t place, const char *code)
{
    lxw_format *format = writer->formats[place] = code ? workbook_add_format(writer->workbook) : NULL;
    if (format)
        format_set_num_format(format, code);
    return format || !code;
}

bool sheet_format_columns(struct sheet_writer *writer)
{
    size_t count = writer->schema->count;
    for (size_t column = 0; column < count; column++) {
        const struct weir_field *field = &writer->schema->fields[column];
        struct look look = looks[field->type.kind];
        int scale = MIN(field->type.scale, MOST_SHOWN_SCALE);
        struct weir_label decimals = weir_label_format("%.*s", scale ? 2 + scale : 1, looks[WEIR_DECIMAL].format);
        size_t width = MIN(MAX(look.width + (size_t)scale, strlen(field->name) + 2), MOST_WIDTH);
        if (!add_format(writer, column, field->type.kind == WEIR_DECIMAL ? decimals.text : look.format) ||
            !add_format(writer, count + column, look.format_with_fraction) ||
            worksheet_set_column(writer->sheet, (lxw_col_t)column, (lxw_col_t)column, (double)width, NULL))
            return false;
    }
    return true;
}

/* The library escapes most control characters, but not NUL, nor the two that XML forbids besides; nor an underscore
 * that would be read as the start of an escape. */
static bool needs_escape(struct span text, size_t at)
{
    const unsigned char *rest = (const unsigned char *)text.bytes + at;
    bool is_forbidden = rest[0] == 0xef && at + 2 < text.length && rest[1] == 0xbf && rest[2] >= 0xbe;
    return !rest[0] || is_forbidden || (rest[0] == '_' && at + 1 < text.length && rest[1] == 'x');
}

static void escape_text(struct weir_text *escaped, struct span text)
{
    size_t copied = 0;
    weir_text_truncate(escaped, 0);
    for (size_t at = 0; at < text.length; at++) {
        if (!needs_escape(text, at))
            continue;
        const unsigned char *rest = (const unsigned char *)text.bytes + at;
        bool is_forbidden = rest[0] == 0xef;
        weir_text_append(escaped, text.bytes + copied, at - copied);
        weir_text_format(escaped, "_x%04X_", is_forbidden ? 0xfffeU + (rest[2] & 1U) : rest[0]);
        copied = at + (is_forbidden ? 3 : 1);
    }
    weir_text_append(escaped, text.bytes + copied, text.length - copied);
}

static bool fail_too_long(const char *shown, struct weir_error *error)
{
    return weir_fail(error, "%s is longer than the %s characters that a cell holds; shorten it, or write CSV", shown,
                     weir_count_label(CELL_MOST_CHARACTERS).text);
}

/* Excel counts in UTF-16. The library counts characters, and the six more of each escape. */
static bool text_fits(struct span text, struct weir_error *error)
{
    enum { ESCAPE_GROWTH = 6 };
    if (text.length * (1 + ESCAPE_GROWTH) <= CELL_MOST_CHARACTERS)
        return true;
    size_t counted = character_count(text.bytes, text.length);
    for (size_t at = 0; at < text.length; at++)
        counted += needs_escape(text, at) ? ESCAPE_GROWTH : 0;
    return MAX(counted, utf16_unit_count(text.bytes, text.length)) <= CELL_MOST_CHARACTERS ||
           fail_too_long(weir_excerpt(text.bytes, text.length).text, error);
}

bool sheet_holds_value(struct weir_type type, const struct value *value, struct weir_error *error)
{
    if (value->is_null || storage_of(type) != STORE_BYTES)
        return true;
    if (type.kind == WEIR_TEXT)
        return text_fits(value->span, error);
    return 2 * value->span.length <= CELL_MOST_CHARACTERS || fail_too_long(value_label(type, value).text, error);
}

bool sheet_write_text(struct sheet_writer *writer, size_t column, struct span text, lxw_format *format,
                      struct weir_error *error)
{
    if (!text_fits(text, error))
        return false;
    escape_text(&writer->text, text);
    return !writer->text.failed && !worksheet_write_string(writer->sheet, writer->rows, (lxw_col_t)column,
                                                           weir_text_string(&writer->text), format);
}

static bool exact_as_number(int128 digits, unsigned scale, double *number)
{
    uint128 magnitude = (uint128)(digits < 0 ? -digits : digits);
    int exponent = -(int)scale;
    for (; magnitude >= (uint128)power_of_ten(EXCEL_DIGITS) && magnitude % 10 == 0 && exponent < 0; exponent++)
        magnitude /= 10;
    *number = copysign(float_from_digits((uint64_t)magnitude, exponent), digits < 0 ? -1 : 1);
    return magnitude < (uint128)power_of_ten(EXCEL_DIGITS);
}

static bool moment_as_number(enum weir_kind kind, int64_t moment, double *number)
{
    int64_t ticks = kind == WEIR_DATE ? moment * TICKS_PER_DAY : moment;
    if (kind != WEIR_TIME)
        ticks -= DAY_ZERO_1900 * TICKS_PER_DAY;
    int64_t milliseconds = ticks / TICKS_PER_MILLISECOND;
    *number = (double)milliseconds / MILLISECONDS_PER_DAY;
    return ticks % TICKS_PER_MILLISECOND == 0 && (kind == WEIR_TIME || ticks >= FIRST_TRUE_SERIAL * TICKS_PER_DAY);
}

/* False if Excel has no number that is just this value. */
static bool as_number(struct weir_type type, const struct value *value, double *number)
{
    if (type.kind == WEIR_FLOAT) {
        *number = value->real;
        return value->real == 0 || isnormal(value->real);
    }
    if (weir_type_is_number(type))
        return exact_as_number(value->integer, type.scale, number);
    return type.kind != WEIR_BYTES && moment_as_number(type.kind, (int64_t)value->integer, number);
}

static bool write_as_text(struct sheet_writer *writer, size_t column, const struct value *value,
                          struct weir_error *error)
{
    struct weir_type type = writer->schema->fields[column].type;
    struct weir_text written = {.memory = writer->text.memory};
    value_append(&written, type, value);
    writer->cells_as_text += type.kind != WEIR_BYTES;
    bool fine =
        !written.failed &&
        sheet_write_text(writer, column, (struct span){weir_text_string(&written), written.length}, NULL, error);
    weir_text_free(&written);
    return fine;
}

bool sheet_write_value(struct sheet_writer *writer, size_t column, const struct value *value, struct weir_error *error)
{
    struct weir_type type = writer->schema->fields[column].type;
    double number = 0;
    if (value->is_null)
        return true;
    if (type.kind == WEIR_TEXT)
        return sheet_write_text(writer, column, value->span, writer->formats[column], error);
    if (type.kind == WEIR_BOOL)
        return !worksheet_write_boolean(writer->sheet, writer->rows, (lxw_col_t)column, (int)value->integer, NULL);
    if (!as_number(type, value, &number))
        return write_as_text(writer, column, value, error);
    if (number == STAND_IN_NUMBER || (type.kind == WEIR_FLOAT && number != 0 &&
                                      float_to_digits(fabs(number)).digits >= power_of_ten(EXCEL_DIGITS))) {
        value_append(&writer->long_floats, TYPE_OF(WEIR_FLOAT), &(struct value){.real = number});
        weir_text_add(&writer->long_floats, " ");
        number = STAND_IN_NUMBER;
    }
    bool has_fraction = looks[type.kind].format_with_fraction && value->integer % TICKS_PER_SECOND;
    lxw_format *format = writer->formats[has_fraction * writer->schema->count + column];
    return !writer->long_floats.failed &&
           !worksheet_write_number(writer->sheet, writer->rows, (lxw_col_t)column, number, format);
}
