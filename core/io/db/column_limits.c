#include "io/db/column_limits.h"

#include "base/characters.h"

#include <math.h>
#include <utf8proc.h>

static bool is_in_repertoire(const uint8_t *repertoire, struct span text)
{
    for (const uint8_t *at = (const uint8_t *)text.bytes, *end = at + text.length; at < end;) {
        int32_t point = *at;
        utf8proc_ssize_t length = point < 0x80 ? 1 : utf8proc_iterate(at, end - at, &point);
        if (length != 1 && (length < 0 || point >= UNIT_VALUES || !(repertoire[point / 8] >> point % 8 & 1)))
            return false;
        at += length;
    }
    return true;
}

/* An ENUM takes any case, and a number for a place in its list. A SET puts its members in order. */
static bool is_spelt_as_declared(const struct column_limits *limits, struct span text)
{
    WEIR_EACH (choice, limits->choices.cells, limits->choices.count) {
        size_t length = strlen(*choice);
        if (length > text.length || memcmp(*choice, text.bytes, length) != 0)
            continue;
        if (length == text.length)
            return true;
        if (limits->takes_several && text.bytes[length] == ',' && length + 1 < text.length)
            text = (struct span){text.bytes + length + 1, text.length - length - 1};
        else if (limits->takes_several && text.bytes[length] == ',')
            return false;
    }
    return limits->takes_several && !text.length;
}

static bool ends_in_space(struct span text)
{
    return text.length && text.bytes[text.length - 1] == ' ';
}

bool is_partly_padded(const struct database_column *column, struct span text)
{
    return ends_in_space(text) &&
           !(column->is_padded && character_count(text.bytes, text.length) == column->max_characters);
}

/* Text that is too long is refused by the server, unless all that sticks out is spaces. */
bool holds_text(const struct database_column *column, const struct value *value)
{
    const struct column_limits *limits = &column->limits;
    struct span text = value->span;
    if (limits->choices.count)
        return is_spelt_as_declared(limits, text);
    return !(limits->trims && is_partly_padded(column, text)) &&
           !(limits->max_bytes && text.length > limits->max_bytes && ends_in_space(text)) &&
           !(limits->size && text.length > limits->size && utf16_unit_count(text.bytes, text.length) > limits->size) &&
           (!limits->repertoire || is_in_repertoire(limits->repertoire, text));
}

bool holds_all_but_nul(const struct database_column *column, const struct value *value)
{
    (void)column;
    return !memchr(value->span.bytes, '\0', value->span.length);
}

bool holds_guid(const struct database_column *column, const struct value *value)
{
    (void)column;
    return guid_digits(value->span, (char[GUID_DIGITS]){0});
}

bool holds_exact_size(const struct database_column *column, const struct value *value)
{
    return value->span.length == column->limits.size;
}

bool holds_size(const struct database_column *column, const struct value *value)
{
    return value->span.length <= column->limits.size;
}

bool holds_range(const struct database_column *column, const struct value *value)
{
    return value->integer >= column->limits.least && value->integer <= column->limits.most;
}

bool holds_finite(const struct database_column *column, const struct value *value)
{
    (void)column;
    return isfinite(value->real);
}

const char *const *catalog_row_for(const struct database_answer *rows, size_t fields,
                                   const struct database_shape *shape, size_t column)
{
    size_t count = rows->count / fields;
    const char *const *in_other_case = NULL; /* Babelfish's catalog has its names in lower case */
    for (size_t i = 0; i < count; i++) {
        const char *const *row = &rows->cells[(column + i) % count * fields];
        if (strcmp(*row, shape->columns[column].name) == 0)
            return row;
        if (!in_other_case && weir_names_match(*row, shape->columns[column].name))
            in_other_case = row;
    }
    return in_other_case;
}
