#include "io/table/table_sample.h"

#include "data/values/parse.h"

#include <ctype.h>

/* Enough to tell, and few enough to compare each with all the others. */
enum { ROWS_MEASURED = 256 };

size_t row_filled_width(const struct table_row *row)
{
    size_t width = row->count;
    while (width > 0 && span_trim(row->fields[width - 1].text).length == 0)
        width--;
    return width;
}

size_t row_filled_count(const struct table_row *row)
{
    size_t filled = 0;
    for (size_t index = 0; index < row->count; index++)
        filled += span_trim(row->fields[index].text).length > 0;
    return filled;
}

bool row_is_empty(const struct table_row *row)
{
    /* MS-DOS ended a file with Ctrl-Z. */
    if (row->count == 1 && row->fields[0].text.length == 1 && row->fields[0].text.bytes[0] == '\x1a')
        return true;
    for (size_t index = 0; index < row->count; index++)
        if (row->fields[index].is_quoted || span_trim(row->fields[index].text).length > 0)
            return false;
    return true;
}

size_t row_field_count(const struct table_row *row)
{
    return row->is_malformed || row_is_empty(row) ? 0 : row->count;
}

size_t sample_commonest(const struct table_sample *sample, size_t first, size_t (*measure)(const struct table_row *))
{
    size_t values[ROWS_MEASURED], count = 0, best = 0, best_votes = 0;
    for (size_t row = first; row < sample->count && count < ROWS_MEASURED; row++)
        if ((values[count] = measure(&sample->rows[row])) > 0)
            count++;
    for (size_t candidate = 0; candidate + best_votes < count; candidate++) {
        size_t votes = 0;
        for (size_t other = candidate; other < count; other++)
            votes += values[other] == values[candidate];
        if (votes > best_votes) {
            best = values[candidate];
            best_votes = votes;
        }
    }
    return best;
}

bool text_is_figure(struct span text)
{
    enum { MAX_LETTERS = 3 };
    size_t digits = 0, letters = 0;
    for (size_t at = 0; at < text.length && letters <= MAX_LETTERS; at++) {
        uint8_t byte = (uint8_t)text.bytes[at];
        /* A1 and Q4 are names. */
        if (isdigit(byte) && digits++ == 0 && at > 0 && isalpha((uint8_t)text.bytes[at - 1]))
            return false;
        letters += byte < 0x80 ? isalpha(byte) != 0 : byte >= 0xc0;
    }
    return digits > 0 && letters <= MAX_LETTERS;
}
