#include "io/text/csv_sample.h"

#include "data/values/spans.h"
#include "io/text/csv_escape.h"
#include "io/text/csv_scan.h"
#include "io/text/last_rows.h"
#include "io/text/markup.h"

#include <ctype.h>
#include <inttypes.h>
#include <strings.h>

/* A head of long rows grows to show a few of them, and beyond this size only to show one. */
#define HEAD_USUAL_MAX_BYTES (2 * MEGABYTE)
enum { HEAD_MIN_LINES = 8 };

static struct span past_empty_rows(struct span text)
{
    while (text.length > 0 && text.bytes[0] && strchr("\r\n ,;\t|", text.bytes[0]))
        text = span_after(text, 1);
    return text;
}

static bool peek_head(struct text_head *head, struct byte_stream *stream, size_t bytes, size_t min_lines,
                      struct weir_error *error)
{
    for (;; bytes = MIN(2 * bytes, ROW_MAX_BYTES + 2)) {
        if (!stream_peek(stream, bytes, &head->text, error))
            return false;
        head->is_whole_file = head->text.length < bytes;
        head->text.length = MIN(head->text.length, bytes);
        /* A CR at the end may be half of a line end. */
        if (!head->is_whole_file && head->text.bytes[head->text.length - 1] == '\r')
            head->text.length--;
        if (head->is_whole_file || bytes > ROW_MAX_BYTES)
            return true;
        size_t lines = min_lines > 1 ? count_line_ends(past_empty_rows(head->text), false)
                                     : find_line(head->text, false).shape != ROW_UNFINISHED;
        if (lines >= (bytes < HEAD_USUAL_MAX_BYTES ? min_lines : 1))
            return true;
    }
}

static bool peek_line(struct text_head *head, struct text_input *input, struct found_row *line,
                      struct weir_error *error)
{
    enum { USUAL_LINE_BYTES = 256 };
    if (!peek_head(head, input->text, USUAL_LINE_BYTES, 1, error))
        return false;
    *line = find_line(head->text, true);
    return line->shape != ROW_TOO_LONG || fail_row_state(line->shape, error) ||
           weir_fail_within(error, "%s, line %" PRIu64, file_name(input->file), head->lines_before + 1);
}

/* Excel's way of naming the delimiter; it may have been saved again with quotes, or with empty fields after it. */
static char delimiter_declared_by(struct span line, struct span head)
{
    size_t prefix = strlen("sep=");
    bool is_quoted = line.length > 0 && line.bytes[0] == '"';
    if (line.length <= is_quoted + prefix || strncasecmp(line.bytes + is_quoted, "sep=", prefix) != 0)
        return 0;
    char delimiter = line.bytes[is_quoted + prefix];
    for (size_t at = is_quoted + prefix; at < line.length; at++)
        if (line.bytes[at] != delimiter && line.bytes[at] != '"' && line.bytes[at] != ' ')
            return 0;
    /* In quotes it may be only a value. */
    if (delimiter == '"' || isalnum((uint8_t)delimiter) ||
        (is_quoted && !memchr(head.bytes + line.length, delimiter, head.length - line.length)))
        return 0;
    return delimiter;
}

bool text_head_read(struct text_head *head, struct text_input *input, const struct text_format *format, size_t bytes,
                    struct weir_error *error)
{
    *head = (struct text_head){0};
    struct found_row line;
    /* A bare list of values has no use for a sep= line, and may begin with anything. */
    const struct weir_schema *declared = &format->header.declared;
    bool is_list = !format->header.has_header && declared->count == 1 && !columns_go_by_place(declared);
    if (!format->layout.widths && !is_list) {
        if (!peek_line(head, input, &line, error))
            return false;
        head->declared_delimiter = delimiter_declared_by(line.text, head->text);
    }
    for (uint64_t left = format->skipped_lines + (head->declared_delimiter != 0); left > 0; left--) {
        if (!peek_line(head, input, &line, error))
            return false;
        if (line.length == 0)
            return weir_fail_setting(error, "skip_rows", "%s has only %s lines, fewer than skip_rows",
                                     input->text->name, weir_count_label(head->lines_before).text);
        stream_skip(input->text, line.length);
        head->lines_before++;
    }
    if (format->skipped_last_rows > 0 &&
        !stream_drop_last_rows(&input->text, format->skipped_last_rows,
                               format->layout.lacks_line_ends ? format->layout.row_width : 0))
        return false;
    if (!peek_head(head, input->text, bytes, format->layout.lacks_line_ends ? 0 : HEAD_MIN_LINES, error))
        return false;
    enum markup markup = markup_of(head->text);
    return !markup || !format->header.has_header || format->layout.dialect.delimiter_length > 0 ||
           declared->count > 0 || fail_markup(input->text->name, markup, error);
}

uint64_t text_head_line(const struct text_head *head, size_t offset)
{
    return head->lines_before + count_line_ends((struct span){head->text.bytes, offset}, false) + 1;
}

static bool split_rows(struct csv_sample *sample, const struct text_head *head, size_t max_rows,
                       struct weir_arena *arena)
{
    struct table_sample *table = &sample->table;
    bool has_content = false;
    while (sample->end < head->text.length && table->count < max_rows) {
        struct span rest = span_after(head->text, sample->end);
        /* The first row must end within the head, or its quote counts as never closed. */
        struct found_row found = csv_find_row(&sample->dialect, rest, head->is_whole_file || !has_content);
        if (found.shape == ROW_UNFINISHED)
            break;
        if (found.text.length == 0 && found.length > 0) {
            sample->end += found.length;
            continue;
        }
        if (!WEIR_ARENA_EXTEND(arena, table->rows, table->count))
            return false;
        struct table_row *row = &table->rows[table->count++];
        *row = (struct table_row){.is_malformed = found.shape != ROW_WHOLE, .offset = sample->end};
        if (found.shape == ROW_TOO_LONG)
            found.text.length = 1; /* enough to show that it is not empty */
        if (!csv_split_row(&sample->dialect, &found, TABLE_MAX_COLUMNS + 1, arena, row))
            return false;
        has_content |= !row_is_empty(row);
        sample->end += found.length;
    }
    return true;
}

static bool try_dialect(struct csv_sample *sample, const struct text_head *head, const struct text_format *format,
                        size_t max_rows, bool guesses, struct weir_arena *arena)
{
    const struct table_sample *table = &sample->table;
    if (!split_rows(sample, head, max_rows, arena) || !header_locate(table, &format->header, arena, &sample->header))
        return false;
    if (guesses && sample->header.matches == 0 && !format->header.is_placed)
        sample->header.row = header_guess(table);
    if (sample->header.row == table->count)
        return true;
    size_t fields = sample->header_fields = row_field_count(&table->rows[sample->header.row]);
    size_t named = row_filled_width(&table->rows[sample->header.row]);
    if (!format->header.has_header) {
        named = fields = sample->header_fields = width_without_header(table, sample->header.row, &format->header);
        const struct weir_schema *declared = &format->header.declared;
        for (size_t row = 0, count = columns_go_by_place(declared) ? 0 : table->count; row < count; row++)
            sample->header.matches += row_field_count(&table->rows[row]) == declared->count;
    }
    for (const struct table_row *row = &table->rows[sample->header.row + 1]; row < table->rows + table->count; row++) {
        if (row_field_count(row) >= MAX(named, 1) && row_filled_width(row) <= fields)
            sample->agreeing_rows++;
        else
            sample->other_rows += !row_is_empty(row);
    }
    return true;
}

/* Whether a space stands between each delimiter and any bare text after it. */
static bool is_spaced(const struct csv_dialect *dialect, struct span text)
{
    bool is_inside = false, has_space = false;
    for (size_t at = 1; at + 1 < text.length; at++) {
        is_inside ^= text.bytes[at - 1] == dialect->quote && dialect->quote != NO_QUOTE;
        if (is_inside || text.bytes[at] != dialect->delimiter[0])
            continue;
        char next = text.bytes[at + 1];
        has_space |= next == ' ';
        if (next != ' ' && next != dialect->quote && next != dialect->delimiter[0] && next != '\r' && next != '\n')
            return false;
    }
    return has_space;
}

/* People type a space after each delimiter. Where the header and the rows all have one, it is no part of a field. */
static bool try_delimiter(struct csv_sample *sample, const struct text_head *head, const struct text_format *format,
                          size_t max_rows, bool guesses, struct weir_arena *arena)
{
    struct csv_sample trimmed = {.dialect = sample->dialect};
    trimmed.dialect.trims = true;
    if (!try_dialect(sample, head, format, max_rows, guesses, arena))
        return false;
    if (!format->may_trim || !format->header.has_header || sample->header_fields < 2 ||
        sample->dialect.delimiter_length > 1 || sample->dialect.delimiter[0] == ' ')
        return true;
    const struct table_row *header = &sample->table.rows[sample->header.row];
    struct span first_name = header->fields[0].text,
                rest = {head->text.bytes + header->offset, sample->end - header->offset};
    size_t header_length = find_line(rest, true).length;
    if (without_padding(first_name).length < first_name.length ||
        !is_spaced(&sample->dialect, (struct span){rest.bytes, header_length}) ||
        !is_spaced(&sample->dialect, span_after(rest, header_length)))
        return true;
    *sample = trimmed;
    return try_dialect(sample, head, format, max_rows, guesses, arena);
}

/* Above zero if `one` is the better reading; zero if nothing tells them apart. */
static int compare_samples(const struct csv_sample *one, const struct csv_sample *other)
{
    int order = COMPARE(one->header.matches, other->header.matches);
    order = order ? order : COMPARE(MIN(one->header_fields, 2), MIN(other->header_fields, 2));
    if (order || one->header_fields < 2)
        return order ? order : -1;
    order = COMPARE(one->agreeing_rows + other->other_rows, other->agreeing_rows + one->other_rows);
    /* Names hold commas and the like, but hardly ever a tab. */
    order = order ? order : (one->dialect.delimiter[0] == '\t') - (other->dialect.delimiter[0] == '\t');
    return order || one->agreeing_rows > 0 ? order : COMPARE(one->header_fields, other->header_fields);
}

bool csv_sample_take(struct csv_sample *sample, const struct text_head *head, const struct text_format *format,
                     size_t max_rows, bool guesses, struct weir_arena *arena)
{
    *sample = (struct csv_sample){.dialect = format->layout.dialect};
    bool is_given = sample->dialect.delimiter_length > 0 || head->declared_delimiter;
    if (sample->dialect.delimiter_length == 0) {
        sample->dialect.delimiter[0] = (char)(head->declared_delimiter ? head->declared_delimiter : ',');
        sample->dialect.delimiter_length = 1;
    }
    if (!try_delimiter(sample, head, format, max_rows, guesses, arena))
        return false;
    for (const char *delimiter = ";\t|"; !is_given && *delimiter; delimiter++) {
        if (*delimiter == sample->dialect.quote || !memchr(head->text.bytes, *delimiter, head->text.length))
            continue;
        struct csv_sample other = {.dialect = format->layout.dialect};
        other.dialect.delimiter[other.dialect.delimiter_length++] = *delimiter;
        if (!try_delimiter(&other, head, format, max_rows, guesses, arena))
            return false;
        int order = compare_samples(&other, sample);
        if (order > 0)
            *sample = other;
        else if (order == 0)
            sample->rival = *delimiter;
    }
    return true;
}

enum escape_rule csv_likely_escape(const struct text_head *head, const struct csv_sample *sample)
{
    enum escape_rule likely = ESCAPE_UNSET;
    WEIR_EACH (row, sample->table.rows, sample->table.count) {
        struct span rest = span_after(head->text, row->offset);
        if (row->is_malformed || row_field_count(row) != sample->header_fields) {
            struct found_row found = csv_find_row(&sample->dialect, rest, true);
            enum escape_rule shown = csv_escape_in_bad_row(&sample->dialect, &found);
            likely = shown == ESCAPE_UNSET || likely == ESCAPE_ANYWHERE ? likely : shown;
        }
        for (size_t field = 0; !row->is_malformed && field < row->count; field++)
            if (field_is_null_escape(row->fields[field]) ||
                (row->count == sample->header_fields && field_escapes_quotes(&sample->dialect, row->fields[field])))
                return ESCAPE_ANYWHERE;
    }
    return likely;
}
