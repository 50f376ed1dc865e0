#include "io/text/text_table.h"

#include "data/values/spans.h"
#include "io/text/markup.h"

#include <inttypes.h>

#define HEAD_BYTES (64 * KILOBYTE)
enum { HEAD_ROWS = 200 };

bool text_table_fail_at(const struct text_table *table, uint64_t place, const char *column, struct weir_error *error)
{
    return weir_fail_within(error, "%s, %s %" PRIu64 "%s%s", file_name(table->input.file),
                            table->layout.lacks_line_ends ? "row" : "line", place, column[0] ? ", column " : "",
                            column);
}

bool text_has_nul_bytes(struct span text)
{
    struct span line = find_line(text, true).text;
    return line.length > 0 && memchr(line.bytes, '\0', line.length);
}

static bool needs_quotes(const struct csv_dialect *dialect, struct span name)
{
    for (size_t at = 0; at < name.length; at++)
        if (strchr(",;\t|\r\n", name.bytes[at]) || name.bytes[at] == dialect->quote ||
            name.bytes[at] == dialect->delimiter[0])
            return true;
    return false;
}

/* A name that needs its quotes shows nothing of how the file is written. */
static bool quotes_everything(const struct csv_sample *sample, size_t columns)
{
    bool has_needless_quotes = false;
    for (size_t index = sample->header.row; index < sample->table.count; index++) {
        const struct table_row *row = &sample->table.rows[index];
        for (size_t field = 0; row_field_count(row) > 0 && field < MIN(row->count, columns); field++) {
            if (!row->fields[field].is_quoted)
                return false;
            has_needless_quotes |=
                index == sample->header.row && !needs_quotes(&sample->dialect, row->fields[field].text);
        }
    }
    return has_needless_quotes;
}

/* Rows may end with empty fields that are no columns, if the header does. If only the rows do, the header may
 * instead have lost a delimiter, so it must be confirmed: by declared names, or by surplus_fields. */
static void allow_trailing_delimiters(struct row_layout *layout, const struct csv_sample *sample, bool has_header)
{
    size_t first = sample->header.row + has_header, usual = sample_commonest(&sample->table, first, row_field_count);
    layout->usual_fields = layout->columns;
    layout->header_fields = has_header ? sample->header_fields : 0;
    layout->max_fields = has_header ? sample->header_fields : layout->columns;
    bool header_trails = layout->max_fields > layout->columns;
    bool is_confirmed = layout->surplus == SURPLUS_DROP_EMPTY ||
                        (layout->surplus == SURPLUS_UNSET && (sample->header.matches > 0 || !has_header));
    if (!header_trails && !is_confirmed)
        return;
    for (size_t index = first; !header_trails && index < sample->table.count; index++)
        if (row_field_count(&sample->table.rows[index]) == layout->columns)
            return;
    if (usual == 0)
        usual = layout->max_fields;
    layout->usual_fields = MAX(usual, layout->columns);
    layout->max_fields = MAX(layout->max_fields, layout->usual_fields);
}

static bool holds_only_names(const struct table_row *row)
{
    for (size_t index = 0; index < row->count; index++)
        if (row->fields[index].text.length > 0 && strchr("0123456789-", row->fields[index].text.bytes[0]))
            return false;
    return true;
}

/* A run never guesses the header. But it refuses a first line that most rows do not fit, if a later one looks like
 * the header, or if the table would otherwise be taken for a single column. */
static bool refuse_title(const struct text_head *head, const struct text_format *format,
                         const struct csv_sample *sample, struct weir_arena *arena, struct weir_error *error)
{
    if (format->header.is_placed || sample->header.matches > 0 ||
        (sample->header_fields > 1 && sample->agreeing_rows >= sample->other_rows))
        return true;
    struct csv_sample guess;
    if (!csv_sample_take(&guess, head, format, HEAD_ROWS, true, arena))
        return false;
    if (guess.header_fields < 2 || guess.agreeing_rows == 0 ||
        2 * (guess.agreeing_rows + 1) < sample->agreeing_rows + sample->other_rows)
        return true;
    const struct table_row *header = &guess.table.rows[guess.header.row];
    bool splits_otherwise = guess.dialect.delimiter[0] != sample->dialect.delimiter[0];
    if (header->offset <= sample->table.rows[sample->header.row].offset ||
        !(splits_otherwise || holds_only_names(header)))
        return true;
    uint64_t line = text_head_line(head, header->offset);
    return weir_fail_setting(error, "skip_rows",
                             "this line does not fit the rows below, and looks like a title; if the header is on line "
                             "%" PRIu64 ", set skip_rows: %" PRIu64 " or declare columns, and if it is here, "
                             "skip_rows: 0",
                             line, line - 1 - (head->declared_delimiter != 0));
}

/* Names may stand in quotes after a space, as in `"a", "b"`, even where values keep their spaces. */
static bool trim_header(struct csv_sample *sample, struct span rest, struct weir_arena *arena)
{
    struct csv_dialect trimming = sample->dialect;
    trimming.trims = true;
    struct found_row found = csv_find_row(&trimming, rest, true);
    struct table_row *header = &sample->table.rows[sample->header.row];
    return found.shape != ROW_WHOLE || found.field_count != header->count ||
           csv_split_row(&trimming, &found, header->count, arena, header);
}

static bool name_columns(struct text_table *table, const struct text_head *head, const struct text_format *format,
                         struct csv_sample *sample, struct found_row *header, struct weir_arena *scratch,
                         struct weir_error *error)
{
    if (sample->rival)
        return weir_fail_setting(error, "delimiter", "both %s and %s would do as the delimiter; set delimiter",
                                 delimiter_name(sample->dialect.delimiter[0]), delimiter_name(sample->rival));
    if (format->header.has_header && sample->header.row < sample->table.count) {
        size_t offset = sample->table.rows[sample->header.row].offset;
        struct span rest = span_after(head->text, offset);
        *header = csv_find_row(&sample->dialect, rest, true);
        if (header->shape != ROW_WHOLE)
            return fail_row_state(header->shape, error);
        if (sample->dialect.escape == ESCAPE_ANYWHERE && memchr(header->text.bytes, '\r', header->text.length))
            return weir_fail_setting(error, "escape", "with escape: backslash, lines must end with LF or CRLF");
        if (!trim_header(sample, rest, scratch) || !refuse_title(head, format, sample, scratch, error))
            return false;
    }
    return header_columns(&sample->table, sample->header.row, &format->header, &table->arena, &table->columns, error);
}

static bool watch_for_header(struct text_table *table, struct span header)
{
    /* In a narrower table, a row may well be like the header by chance. */
    enum { MIN_TELLING_COLUMNS = 3 };
    struct row_layout *layout = &table->layout;
    if (layout->repeats == REPEAT_KEEP || (layout->repeats == REPEAT_UNSET && layout->columns < MIN_TELLING_COLUMNS))
        return true;
    layout->header_start = 0;
    char *bare = weir_arena_copy(&table->arena, header.bytes, header.length);
    layout->header = (struct span){bare, 0};
    for (size_t at = 0; bare && at < header.length; at++)
        if (header.bytes[at] != layout->dialect.quote)
            bare[layout->header.length++] = header.bytes[at];
    for (size_t at = 0; at < MIN(layout->header.length, sizeof layout->header_start); at++) {
        if (at > 0 && (bare[at] == layout->dialect.delimiter[0] || bare[0] == layout->dialect.delimiter[0]))
            break;
        layout->header_start |= (uint64_t)(uint8_t)bare[at] << 8 * at;
        layout->header_start_mask |= UINT64_C(0xff) << 8 * at;
    }
    return bare != NULL;
}

size_t text_after_header(const struct row_layout *layout, const struct text_head *head, const struct found_row *header)
{
    if (header->length == 0)
        return 0;
    size_t end = (size_t)(header->text.bytes - head->text.bytes) + header->length;
    struct found_row line = find_line(span_after(head->text, end), true);
    if (layout->columns < 2 || !memmem(line.text.bytes, line.text.length, "---", strlen("---")) ||
        (!layout->widths && count_characters(header->text) != line.text.length))
        return end;
    for (size_t at = 0; at < line.text.length; at++)
        if (line.text.bytes[at] != '-' && line.text.bytes[at] != (layout->widths ? ' ' : layout->dialect.delimiter[0]))
            return end;
    return end + line.length;
}

static bool read_csv_head(struct text_table *table, const struct text_head *head, const struct text_format *format,
                          size_t *first_row_at, struct weir_arena *scratch, struct weir_error *error)
{
    struct csv_sample sample;
    if (!csv_sample_take(&sample, head, format, HEAD_ROWS, false, scratch))
        return false;
    table->layout.dialect = sample.dialect;
    bool has_rows = sample.header.row < sample.table.count;
    size_t header_at = has_rows ? sample.table.rows[sample.header.row].offset : 0;
    struct found_row header = {0};
    if (!name_columns(table, head, format, &sample, &header, scratch, error)) {
        if (!error->message[0])
            return false;
        if (markup_of(head->text) && !format->layout.dialect.delimiter_length)
            return fail_markup(table->input.text->name, markup_of(head->text), error);
        return has_rows ? text_table_fail_at(table, text_head_line(head, header_at), "", error)
                        : weir_fail_within(error, "%s", table->input.text->name);
    }
    for (size_t row = 0; row < sample.header.row; row++)
        table->title_rows += !row_is_empty(&sample.table.rows[row]);
    table->layout.columns = table->columns.count;
    if (format->header.has_header)
        *first_row_at = text_after_header(&table->layout, head, &header);
    allow_trailing_delimiters(&table->layout, &sample, format->header.has_header);
    bool escapes_null = sample.dialect.escape == ESCAPE_ANYWHERE;
    /* A writer that has a name for NULL means empty text by a lone "". */
    table->layout.reads_null_rows =
        format->may_null_quoted && !escapes_null && (table->columns.count > 1 || format->cells.null_value_count == 0);
    table->seems_all_quoted = format->may_null_quoted && !escapes_null && format->header.has_header &&
                              quotes_everything(&sample, table->columns.count);
    table->cells.quotes_mean_nothing |= table->seems_all_quoted;
    table->cells.trims = sample.dialect.trims;
    table->is_spaced = sample.dialect.trims && !format->layout.dialect.trims;
    table->layout.skips_spaces =
        !escapes_null &&
        (sample.dialect.trims || (table->columns.count == 1 && table->columns.fields[0].type.kind != WEIR_TEXT));
    table->cells.style.comma_is_likely = table->layout.dialect.delimiter[0] == ';';
    size_t first = sample.header.row + 1;
    table->layout.row_bytes = first < sample.table.count
                                  ? (sample.end - sample.table.rows[first].offset) / (sample.table.count - first)
                                  : MAX(sample.end, 1);
    table->layout.header_start = UINT64_MAX; /* which no row matches */
    return !format->header.has_header || watch_for_header(table, header.text);
}

static void read_fixed_head(struct text_table *table, const struct text_head *head, const struct text_format *format,
                            size_t *first_row_at)
{
    table->columns = format->header.declared;
    table->cells.trims = false; /* the splitter has done it */
    table->layout.row_bytes =
        table->layout.row_width + 1 + (table->layout.is_ragged ? table->layout.widths[table->layout.columns - 1] : 0);
    struct found_row header = fixed_find_row(&table->layout, head->text, true);
    if (format->header.has_header)
        *first_row_at = text_after_header(&table->layout, head, &header);
}

static bool read_head(struct text_table *table, const struct text_format *format, struct weir_error *error)
{
    struct text_head head;
    size_t first_row_at = 0;
    if (!text_head_read(&head, &table->input, format, HEAD_BYTES, error))
        return false;
    if (text_has_nul_bytes(head.text))
        return weir_fail_setting(error, "encoding",
                                 "%s begins with NUL bytes; if it is text, set encoding, most likely to utf-16",
                                 table->input.text->name);
    table->cells.encoding = table->input.encoding;
    struct weir_arena scratch = {.memory = table->arena.memory};
    bool fine = true;
    if (format->layout.widths)
        read_fixed_head(table, &head, format, &first_row_at);
    else
        fine = read_csv_head(table, &head, format, &first_row_at, &scratch, error);
    weir_arena_clear(&scratch);
    if (!fine)
        return false;
    table->first_line = text_head_line(&head, first_row_at);
    stream_skip(table->input.text, first_row_at);
    return true;
}

struct text_table *text_table_open(struct weir_memory *memory, const char *path, const struct text_format *format,
                                   const atomic_bool *cancel, struct weir_error *error)
{
    struct text_table *table = weir_alloc(memory, sizeof *table);
    if (!table)
        return NULL;
    *table = (struct text_table){.arena.memory = memory, .layout = format->layout, .cells = format->cells};
    if (text_input_open(&table->input, memory, path, format->encoding, cancel, error) &&
        read_head(table, format, error))
        return table;
    text_table_close(table);
    return NULL;
}

static bool measure_row(const struct text_table *table, const struct found_row *row, size_t *width)
{
    const struct csv_dialect *dialect = &table->layout.dialect;
    if (row->shape != ROW_WHOLE || row->field_count != table->layout.header_fields)
        return true;
    size_t empty = 0;
    while (empty < row->text.length && row->text.bytes[row->text.length - 1 - empty] == dialect->delimiter[0])
        empty++;
    if (row->field_count <= *width + empty / dialect->delimiter_length)
        return true;
    struct weir_arena scratch = {.memory = table->arena.memory};
    struct table_row fields;
    bool fine = csv_split_row(dialect, row, row->field_count, &scratch, &fields);
    *width = MAX(*width, fine ? row_filled_width(&fields) : 0);
    weir_arena_clear(&scratch);
    return fine;
}

bool text_table_measure(struct text_table *table, size_t *width, size_t *bytes, struct weir_error *error)
{
    for (size_t done = 1; done > 0 && *bytes > 0 && *width < table->layout.header_fields;) {
        struct span text;
        if (!stream_peek(table->input.text, 4 * HEAD_BYTES, &text, error))
            return false;
        for (done = 0; done < text.length;) {
            struct span rest = span_after(text, done);
            struct found_row row = csv_find_row(&table->layout.dialect, rest, text.length < 4 * HEAD_BYTES);
            if (row.shape == ROW_UNFINISHED)
                break;
            if (!measure_row(table, &row, width))
                return false;
            done += row.length;
        }
        stream_skip(table->input.text, done);
        *bytes -= MIN(*bytes, MAX(done, HEAD_BYTES / 2));
    }
    return true;
}

void text_table_close(struct text_table *table)
{
    if (!table)
        return;
    text_input_close(&table->input);
    weir_arena_clear(&table->arena);
    weir_free(table);
}
