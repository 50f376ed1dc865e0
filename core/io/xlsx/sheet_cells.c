#include "io/xlsx/sheet_cells.h"

#include "base/characters.h"
#include "data/values/format.h"
#include "io/xlsx/cell_reference.h"

#include <math.h>

enum { CELL_MAX_CHARACTERS = 32767 };

static enum cell_look look_of(struct weir_type type, bool has_milliseconds)
{
    static const enum cell_look looks[NATIVE_KIND_COUNT] = {
        [WEIR_TEXT] = LOOK_TEXT, [WEIR_INT] = LOOK_WHOLE,  [WEIR_DECIMAL] = LOOK_WHOLE,      [WEIR_DATE] = LOOK_DATE,
        [WEIR_TIME] = LOOK_TIME, [WEIR_BYTES] = LOOK_TEXT, [WEIR_TIMESTAMP] = LOOK_TIMESTAMP};
    enum cell_look look = looks[type_travelling(type).kind];
    if (look == LOOK_WHOLE)
        return look + MIN(type.scale, MAX_SHOWN_SCALE);
    return look + (has_milliseconds && (look == LOOK_TIME || look == LOOK_TIMESTAMP));
}

void sheet_need_styles(struct cell_styles *styles, struct weir_type type)
{
    cell_styles_need(styles, LOOK_TEXT);
    cell_styles_need(styles, look_of(type, false));
    cell_styles_need(styles, look_of(type, true));
}

/* The character at the start of the text if XML forbids it, or else -1. */
static int forbidden_character(const unsigned char *text, size_t length)
{
    if (text[0] < ' ')
        return text[0] == '\t' || text[0] == '\n' || text[0] == '\r' ? -1 : text[0];
    return text[0] == 0xef && length > 2 && text[1] == 0xbf && text[2] >= 0xbe ? 0xfffe + (text[2] & 1) : -1;
}

/* _x0041_ would be read as A, and by LibreOffice _x41_ too. */
static bool looks_escaped(const unsigned char *text, size_t length)
{
    enum { FIRST_DIGIT = 2, MAX_DIGITS = 4 };
    if (text[0] != '_' || length <= FIRST_DIGIT || text[1] != 'x')
        return false;
    size_t end = FIRST_DIGIT;
    while (end < MIN(length, FIRST_DIGIT + MAX_DIGITS) && hex_digit((char)text[end]) >= 0)
        end++;
    return end > FIRST_DIGIT && end < length &&
           (text[end] == '_' || forbidden_character(text + end, length - end) >= 0);
}

static void add_cell_text(struct weir_text *xml, struct span text)
{
    size_t copied = 0;
    for (size_t at = 0; at < text.length; at++) {
        const unsigned char *rest = (const unsigned char *)text.bytes + at;
        int character = looks_escaped(rest, text.length - at) ? '_' : forbidden_character(rest, text.length - at);
        if (character < 0)
            continue;
        xml_add_escaped(xml, (struct span){text.bytes + copied, at - copied}, false);
        weir_text_format(xml, "_x%04X_", (unsigned)character);
        copied = at + (character > '_' ? 3 : 1);
    }
    if (copied < text.length)
        xml_add_escaped(xml, (struct span){text.bytes + copied, text.length - copied}, false);
}

static bool fail_too_long(const char *shown, struct weir_error *error)
{
    return weir_fail(error, "%s is longer than the %s characters that a cell holds; shorten it, or write CSV", shown,
                     weir_count_label(CELL_MAX_CHARACTERS).text);
}

static bool text_fits(struct span text, struct weir_error *error)
{
    return text.length <= CELL_MAX_CHARACTERS || utf16_unit_count(text.bytes, text.length) <= CELL_MAX_CHARACTERS ||
           fail_too_long(weir_excerpt(text.bytes, text.length).text, error);
}

bool sheet_holds_value(struct weir_type type, const struct value *value, struct weir_error *error)
{
    if (value->is_null || storage_of(type) != STORE_BYTES)
        return true;
    if (type.kind == WEIR_TEXT)
        return text_fits(value->span, error);
    return 2 * value->span.length <= CELL_MAX_CHARACTERS || fail_too_long(value_label(type, value).text, error);
}

/* `rest` closes the tag. */
static void begin_cell(struct sheet_writer *writer, size_t column, enum cell_look look, const char *rest)
{
    uint32_t place = writer->extended ? writer->extended->places[column] : (uint32_t)column;
    char tag[3 * FORMAT_ROOM], *end = column_letters(stpcpy(tag, "<c r=\""), place + 1);
    end = value_format(end, TYPE_OF(WEIR_INT), &(struct value){.integer = writer->rows});
    end = stpcpy(end, "\" s=\"");
    end = value_format(end, TYPE_OF(WEIR_INT), &(struct value){.integer = writer->edit->styles.ids[look]});
    weir_text_append(&writer->draft->xml, tag, (size_t)(stpcpy(stpcpy(end, "\""), rest) - tag));
}

bool sheet_write_text(struct sheet_writer *writer, size_t column, struct span text, enum cell_look look,
                      struct weir_error *error)
{
    if (!text_fits(text, error))
        return false;
    bool is_padded =
        text.length && ((unsigned char)text.bytes[0] <= ' ' || (unsigned char)text.bytes[text.length - 1] <= ' ');
    begin_cell(writer, column, look,
               is_padded ? " t=\"inlineStr\"><is><t xml:space=\"preserve\">" : " t=\"inlineStr\"><is><t>");
    add_cell_text(&writer->draft->xml, text);
    weir_text_add(&writer->draft->xml, "</t></is></c>");
    return xml_draft_drain(writer->draft, error);
}

static bool has_few_digits(int128 digits, unsigned scale)
{
    uint128 magnitude = (uint128)(digits < 0 ? -digits : digits);
    for (; magnitude >= (uint128)power_of_ten(EXCEL_DIGITS) && magnitude % 10 == 0 && scale > 0; scale--)
        magnitude /= 10;
    return magnitude < (uint128)power_of_ten(EXCEL_DIGITS);
}

static char *write_serial(char *out, enum weir_kind kind, int64_t datetime, enum date_system dates)
{
    int64_t ticks = kind == WEIR_DATE ? datetime * TICKS_PER_DAY : datetime;
    int64_t first_day = kind == WEIR_TIME || dates == DATES_FROM_1904 ? 0 : FIRST_TRUE_SERIAL;
    if (kind != WEIR_TIME)
        ticks -= day_zero(dates) * TICKS_PER_DAY;
    if (ticks % TICKS_PER_MILLISECOND || ticks < first_day * TICKS_PER_DAY)
        return NULL;
    int64_t milliseconds = ticks / TICKS_PER_MILLISECOND;
    return value_format(out, TYPE_OF(WEIR_FLOAT), &(struct value){.real = (double)milliseconds / MILLISECONDS_PER_DAY});
}

/* NULL if Excel has no number that is just this value. */
static char *write_number(char *out, struct weir_type type, const struct value *value, enum date_system dates)
{
    if (!type_def_of(type)->is_native)
        return NULL;
    if (type.kind == WEIR_BOOL)
        return stpcpy(out, value->integer ? "1" : "0");
    if (!weir_type_is_number(type))
        return type_def_of(type)->is_datetime ? write_serial(out, type.kind, (int64_t)value->integer, dates) : NULL;
    bool is_held = type.kind == WEIR_FLOAT ? value->real == 0 || isnormal(value->real)
                                           : has_few_digits(value->integer, type.scale);
    return is_held ? value_format(out, type, value) : NULL;
}

static bool write_as_text(struct sheet_writer *writer, size_t column, const struct value *value,
                          struct weir_error *error)
{
    struct weir_type type = writer->schema->fields[column].type;
    if (!sheet_holds_value(type, value, error))
        return false;
    struct weir_text written = {.memory = writer->draft->xml.memory};
    value_append(&written, type, value);
    writer->cells_as_text += storage_of(type_travelling(type)) != STORE_BYTES;
    bool fine =
        !written.failed &&
        sheet_write_text(writer, column, (struct span){weir_text_string(&written), written.length}, LOOK_TEXT, error);
    weir_text_free(&written);
    return fine;
}

bool sheet_write_value(struct sheet_writer *writer, size_t column, const struct value *value, struct weir_error *error)
{
    struct weir_type type = writer->schema->fields[column].type;
    if (value->is_null)
        return true;
    if (type.kind == WEIR_TEXT)
        return sheet_write_text(writer, column, value->span, LOOK_TEXT, error);
    char number[2 * FORMAT_ROOM], *end = write_number(number, type, value, writer->edit->workbook.dates);
    if (!end)
        return write_as_text(writer, column, value, error);
    bool has_milliseconds = type_def_of(type)->has_time_of_day && value->integer % TICKS_PER_SECOND;
    begin_cell(writer, column, look_of(type, has_milliseconds), type.kind == WEIR_BOOL ? " t=\"b\"><v>" : "><v>");
    weir_text_append(&writer->draft->xml, number, (size_t)(stpcpy(end, "</v></c>") - number));
    return xml_draft_drain(writer->draft, error);
}
