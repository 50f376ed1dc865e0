/* The first rows of a table, split into fields, whatever the format that held them. */
#pragma once

#include "base/host.h"
#include "data/values/digits.h"
#include "data/values/value.h"

#include <string.h>

#define ROW_MAX_BYTES (32 * MEGABYTE)

enum { TABLE_MAX_COLUMNS = 16384 };

struct table_field {
    struct span text;
    bool is_quoted;
};

struct table_row {
    struct table_field *fields;
    size_t count;
    bool is_malformed; /* its fields are only a guess */
    size_t offset;     /* where it begins, in the format's own unit */
};

struct table_sample {
    struct table_row *rows;
    size_t count;
};

/* Without the spaces around it. */
static inline struct span without_padding(struct span text)
{
    for (uint64_t others; text.length >= sizeof others; text.length -= sizeof others) {
        others = load_word(text.bytes + text.length - sizeof others) ^ EACH_BYTE(' ');
        if (others) {
            text.length -= (size_t)__builtin_clzll(others) / 8;
            break;
        }
    }
    while (text.length > 0 && text.bytes[text.length - 1] == ' ')
        text.length--;
    while (text.length > 0 && text.bytes[0] == ' ')
        text = (struct span){text.bytes + 1, text.length - 1};
    return text;
}

/* Whether it is \N without quotes, which is how dumps of databases write NULL. */
static inline bool field_is_null_escape(struct table_field field)
{
    return !field.is_quoted && field.text.length == 2 && field.text.bytes[0] == '\\' && field.text.bytes[1] == 'N';
}

/* How many fields there are up to the last that is not blank. */
size_t row_filled_width(const struct table_row *row);
/* How many fields are not blank. */
size_t row_filled_count(const struct table_row *row);
/* Blank, or bare delimiters. */
bool row_is_empty(const struct table_row *row);

/* The commonest value of `measure` among the rows from `first` on, leaving out 0; of equals, the one met first. */
size_t sample_commonest(const struct table_sample *sample, size_t first, size_t (*measure)(const struct table_row *));
/* A measure: the number of fields, or 0 for a row that is empty or malformed. */
size_t row_field_count(const struct table_row *row);

/* Whether it looks like a number or a date: it has a digit, and no more letters than a unit or a month has. */
bool text_is_figure(struct span text);
