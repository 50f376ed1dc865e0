#include "io/table/titles.h"

#include "data/values/parse.h"
#include "io/table/cell_parse.h"

#include <ctype.h>

enum { MAX_TITLE_ROWS = 30 };

size_t sample_first_filled(const struct table_sample *sample)
{
    size_t row = 0;
    while (row < sample->count && row_filled_width(&sample->rows[row]) == 0)
        row++;
    return row;
}

size_t sample_data_width(const struct table_sample *sample, size_t row)
{
    size_t width = 0;
    for (size_t below = row; below < sample->count; below++)
        if (row_field_count(&sample->rows[below]) == sample->rows[row].count)
            width = MAX(width, row_filled_width(&sample->rows[below]));
    return width;
}

static struct span cell_at(const struct table_row *row, size_t column)
{
    return column < row->count ? span_trim(row->fields[column].text) : (struct span){0};
}

/* Years are common as the names of columns. */
static bool may_be_name(struct span text)
{
    return !text_is_figure(text) ||
           (text.length == 4 && (memcmp(text.bytes, "19", 2) == 0 || memcmp(text.bytes, "20", 2) == 0));
}

static bool has_figure(const struct table_row *row)
{
    for (size_t column = 0; column < row->count; column++)
        if (text_is_figure(cell_at(row, column)))
            return true;
    return false;
}

static bool is_word_above_figures(const struct table_sample *sample, size_t row, size_t column)
{
    struct span name = cell_at(&sample->rows[row], column);
    size_t figures = 0, words = 0;
    for (size_t below = row + 1; below < MIN(sample->count, row + MAX_TITLE_ROWS); below++) {
        struct span text = cell_at(&sample->rows[below], column);
        figures += text_is_figure(text);
        words += text.length > 0 && !text_is_figure(text) && !looks_like_null(text);
    }
    return name.length > 0 && !text_is_figure(name) && !looks_like_null(name) && figures > 4 * words;
}

/* Whether the next row that is as full as most holds only names, and one of them heads a column of figures. */
static bool has_header_below(const struct table_sample *sample, size_t row)
{
    size_t usual = sample_commonest(sample, row + 1, row_filled_count), next = row + 1;
    while (next < sample->count && row_filled_count(&sample->rows[next]) < usual)
        next++;
    if (next >= MIN(sample->count, row + MAX_TITLE_ROWS))
        return false;
    bool heads_figures = false;
    for (size_t column = 0; column < sample->rows[next].count; column++) {
        if (!may_be_name(cell_at(&sample->rows[next], column)))
            return false;
        heads_figures = heads_figures || is_word_above_figures(sample, next, column);
    }
    return heads_figures;
}

/* Whether a row soon after is twice as full, and could be the header. */
static bool has_fuller_row_below(const struct table_sample *sample, size_t row)
{
    size_t filled = row_filled_count(&sample->rows[row]);
    for (size_t below = row + 1; below < MIN(sample->count, row + MAX_TITLE_ROWS); below++)
        if (row_filled_count(&sample->rows[below]) >= 2 * filled && may_be_name(cell_at(&sample->rows[below], 0)))
            return true;
    return false;
}

bool row_is_title(const struct table_sample *sample, size_t row)
{
    const struct table_row *line = &sample->rows[row];
    size_t filled = row_filled_count(line), width = sample_data_width(sample, row);
    if (line->count > sample_commonest(sample, row + 1, row_field_count))
        width = MAX(width, sample_commonest(sample, row + 1, row_filled_width));
    /* R and pandas leave the first column without a name. */
    bool has_gaps = filled + (cell_at(line, 0).length == 0) < width;
    if (has_gaps && ((filled == 1 && width > 2) || has_fuller_row_below(sample, row)))
        return true;
    return width > 1 && (has_gaps || filled == 1 || has_figure(line)) && has_header_below(sample, row);
}

/* Whether both are figures, with the same punctuation between their digits. */
static bool are_spelt_alike(struct span one, struct span other)
{
    size_t left = 0, right = 0;
    for (;; left++, right++) {
        while (left < one.length && (isalnum((uint8_t)one.bytes[left]) || (left == 0 && one.bytes[0] == '-')))
            left++;
        while (right < other.length && (isalnum((uint8_t)other.bytes[right]) || (right == 0 && other.bytes[0] == '-')))
            right++;
        if (left == one.length || right == other.length || one.bytes[left] != other.bytes[right])
            return left == one.length && right == other.length && text_is_figure(one) && text_is_figure(other);
    }
}

bool row_is_like_the_next(const struct table_sample *sample, size_t row)
{
    const struct table_row *line = &sample->rows[row];
    bool is_like = false;
    /* pandas counts its rows from 0 under no name, and may number its columns too. */
    if (row + 1 < sample->count && cell_at(line, 0).length == 0 && span_is_word(cell_at(line + 1, 0), "0"))
        return false;
    for (size_t column = 0; row + 1 < sample->count && column < line->count; column++) {
        struct span text = cell_at(line, column);
        if (is_word_above_figures(sample, row, column))
            return false;
        /* The names of a cross table are figures too, but come in a run. */
        is_like |= !may_be_name(text) && are_spelt_alike(text, cell_at(line + 1, column)) &&
                   !are_spelt_alike(text, cell_at(line, column - 1)) &&
                   !are_spelt_alike(text, cell_at(line, column + 1));
    }
    return is_like;
}

size_t header_guess(const struct table_sample *sample)
{
    size_t first = sample_first_filled(sample), width = sample_commonest(sample, first, row_filled_width);
    size_t filled = sample_commonest(sample, first, row_filled_count);
    for (size_t row = first, titles = 0; row < sample->count && titles < MAX_TITLE_ROWS; row++) {
        const struct table_row *candidate = &sample->rows[row];
        if (candidate->is_malformed || row_filled_width(candidate) < width || 2 * row_filled_count(candidate) < filled)
            continue;
        if (!row_is_title(sample, row))
            return row;
        titles++;
    }
    return first;
}
