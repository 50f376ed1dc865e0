/* A tile of rows is written a column at a time, so that each loop is made for one type. Each row has a stretch of a
 * staging area, as long as it could need, and a cursor in it. The finished rows are then packed end to end. */
#include "io/text/destination/csv_write.h"

#include "data/values/format_written.h"
#include "io/files/encoding.h"
#include "io/table/byte_masks.h"
#include "io/text/csv_escape.h"
#include "io/text/destination/file_form.h"
#include "io/text/destination/vector_format.h"

#include <strings.h>

enum { TILE_ROWS = FORMAT_TILE_ROWS };

/* What follows a value: the delimiter or the line end. */
struct terminator {
    uint64_t word;
    size_t length;
};

struct format_tile {
    const struct csv_style *style;
    size_t rows;
    char *starts[TILE_ROWS], *cursors[TILE_ROWS];
    bool lacks_quote;
    struct span refused_formula;

    /* The column that is being written, from the tile's first row. */
    struct column column;
    struct weir_type type;
    struct terminator terminator;
    bool may_open_file;
};

ALWAYS_INLINE char *end_value(char *out, struct terminator terminator)
{
    store_word(out, terminator.word);
    return out + terminator.length;
}

ALWAYS_INLINE char *format_as(enum weir_kind kind, enum storage storage, char *out, const struct column *column,
                              size_t row, unsigned scale)
{
    if (storage == STORE_INT128)
        return format_wide_decimal(out, column->wides[row], scale);
    int64_t value = column->integers[row];
    return kind == WEIR_INT       ? format_int(out, value)
           : kind == WEIR_DECIMAL ? format_decimal(out, value, scale)
           : kind == WEIR_BOOL    ? format_bool(out, value)
           : kind == WEIR_DATE    ? format_date(out, value)
           : kind == WEIR_TIME    ? format_time(out, value)
                                  : format_timestamp(out, value);
}

ALWAYS_INLINE bool any_is_null(const uint8_t *nulls, size_t rows)
{
    uint8_t any = 0;
    for (size_t row = 0; row < rows; row++)
        any |= nulls[row];
    return any;
}

ALWAYS_INLINE void write_typed_as(struct format_tile *tile, enum weir_kind kind, enum storage storage)
{
    const struct column column = tile->column;
    const struct terminator terminator = tile->terminator;
    const size_t rows = tile->rows;
    const unsigned scale = tile->type.scale;
    char **cursors = tile->cursors;
    if (!column.nulls || !any_is_null(column.nulls, rows)) {
        for (size_t row = 0; row < rows; row++)
            cursors[row] = end_value(format_as(kind, storage, cursors[row], &column, row, scale), terminator);
        return;
    }
    uint8_t filled[TILE_ROWS];
    size_t count = 0;
    for (size_t row = 0; row < rows; row++) {
        filled[count] = (uint8_t)row;
        count += !column.nulls[row];
    }
    for (size_t index = 0; index < count; index++)
        cursors[filled[index]] = format_as(kind, storage, cursors[filled[index]], &column, filled[index], scale);
    for (size_t row = 0; row < rows; row++)
        cursors[row] = end_value(cursors[row], terminator);
}

ALWAYS_INLINE void write_floats(struct format_tile *tile)
{
    const struct column column = tile->column;
    double values[TILE_ROWS];
    char *ends[TILE_ROWS];
    size_t count = 0;
    for (uint32_t row = 0; row < tile->rows; row++) {
        values[count] = column.reals[row];
        ends[count] = tile->cursors[row];
        count += !column_is_null(&column, row);
    }
    format_floats(ends, values, count);
    for (uint32_t row = 0, written = 0; row < tile->rows; row++) {
        bool is_null = column_is_null(&column, row);
        tile->cursors[row] = end_value(*(is_null ? &tile->cursors[row] : &ends[written]), tile->terminator);
        written += !is_null;
    }
}

ALWAYS_INLINE bool write_short_numbers(struct format_tile *tile)
{
    struct short_numbers numbers;
    if (!vector_format_numbers(&numbers, &tile->column, tile->rows, tile->type.scale))
        return false;
    const struct terminator terminator = tile->terminator;
    for (size_t row = 0, rows = tile->rows; row < rows; row++) {
        char *out = tile->cursors[row];
        store_word(out, numbers.words[row]);
        tile->cursors[row] = end_value(out + numbers.lengths[row], terminator);
    }
    return true;
}

ALWAYS_INLINE bool write_whole_datetimes(struct format_tile *tile, bool has_time)
{
    struct datetime_pieces datetimes;
    if (!vector_format_datetimes(&datetimes, tile->column.integers, tile->rows, has_time))
        return false;
    const struct column column = tile->column;
    const struct terminator terminator = tile->terminator;
    const size_t length = has_time ? strlen("2026-01-31 08:00:00") : strlen("2026-01-31");
    for (size_t row = 0, rows = tile->rows; row < rows; row++) {
        char *out = tile->cursors[row];
        for (size_t piece = 0; 4 * piece < length; piece++)
            memcpy(out + 4 * piece, &datetimes.pieces[piece][row], 4);
        tile->cursors[row] = end_value(out + length * !column_is_null(&column, (uint32_t)row), terminator);
    }
    return true;
}

/* False if the tile's values do not all suit the vector code. */
ALWAYS_INLINE bool write_by_vectors(struct format_tile *tile)
{
    enum weir_kind kind = tile->type.kind;
    if (kind == WEIR_INT || (kind == WEIR_DECIMAL && tile->column.storage == STORE_INT64))
        return write_short_numbers(tile);
    return kind == WEIR_DATE ? write_whole_datetimes(tile, false)
                             : kind == WEIR_TIMESTAMP && write_whole_datetimes(tile, true);
}

ALWAYS_INLINE uint64_t special_bytes(struct byte_masks masks)
{
    return masks.quotes | masks.delimiters | masks.line_ends;
}

/* Text of any length and content. */
ALWAYS_INLINE char *write_any_text(struct format_tile *tile, char *out, struct span text, bool is_quoted, bool vectors)
{
    char delimiter = tile->style->dialect.delimiter[0], quote = tile->style->dialect.quote;
    uint64_t special = 0, quotes = 0;
    for (size_t at = 0; at < text.length; at += 64) {
        struct byte_masks masks = masks_at(text.bytes + at, delimiter, quote, vectors);
        special |= special_bytes(masks) & low_bits(text.length - at);
        quotes |= masks.quotes & low_bits(text.length - at);
    }
    tile->lacks_quote |= special && quote == NO_QUOTE;
    is_quoted = (is_quoted || special) && quote != NO_QUOTE;
    *out = quote;
    out += is_quoted;
    if (!quotes) {
        copy_in_lines(out, text.bytes, text.length);
        out += text.length;
    }
    for (size_t at = 0; quotes && at < text.length;) {
        uint64_t next = masks_at(text.bytes + at, quote, quote, vectors).quotes & low_bits(text.length - at);
        size_t run = next ? lowest_bit(next, vectors) + 1 : MIN(text.length - at, 64);
        copy_in_lines(out, text.bytes + at, 0);
        out[run] = quote;
        out += run + (next != 0);
        at += run;
    }
    *out = quote;
    return out + is_quoted;
}

/* False if any of the tile's texts is longer than SHORT_TEXT, or needs quotes. */
ALWAYS_INLINE bool write_short_texts(struct format_tile *tile, bool vectors)
{
    const struct column column = tile->column;
    const struct csv_dialect *dialect = &tile->style->dialect;
    const size_t rows = tile->rows;
    uint32_t longest = 0, empty_count = 0, null_count = 0;
    for (size_t row = 0; row < rows; row++) {
        longest = MAX(longest, column.offsets[row + 1] - column.offsets[row]);
        empty_count += column.offsets[row + 1] == column.offsets[row];
    }
    for (size_t row = 0; column.nulls && row < rows; row++)
        null_count += column.nulls[row] != 0;
    if (longest > SHORT_TEXT || empty_count > null_count || tile->style->quotes_all)
        return false;
    for (size_t at = column.offsets[0], end = column.offsets[rows]; at < end; at += 64)
        if (special_bytes(masks_at(column.bytes + at, dialect->delimiter[0], dialect->quote, vectors)) &
            low_bits(end - at))
            return false;
    const struct terminator terminator = tile->terminator;
    for (size_t row = 0; row < rows; row++) {
        struct span text = column_span(&column, (uint32_t)row);
        char *out = tile->cursors[row];
        copy_short_text(out, text.bytes);
        tile->cursors[row] = end_value(out + text.length, terminator);
    }
    return true;
}

ALWAYS_INLINE void write_texts(struct format_tile *tile, bool vectors)
{
    const struct column column = tile->column;
    const struct terminator terminator = tile->terminator;
    const char delimiter = tile->style->dialect.delimiter[0], quote = tile->style->dialect.quote;
    const bool quotes_all = tile->style->quotes_all;
    if (write_short_texts(tile, vectors))
        return;
    for (size_t row = 0, rows = tile->rows; row < rows; row++) {
        struct span text = column_span(&column, (uint32_t)row);
        char *out = tile->cursors[row];
        bool is_quoted = (quotes_all | (text.length == 0)) & !column_is_null(&column, (uint32_t)row);
        struct byte_masks masks = masks_at(text.bytes, delimiter, quote, vectors);
        if (text.length > 64 || UNLIKELY(masks.quotes & low_bits(text.length))) {
            out = write_any_text(tile, out, text, is_quoted, vectors);
        } else {
            is_quoted |= (special_bytes(masks) & low_bits(text.length)) != 0;
            *out = quote;
            copy_in_lines(out + is_quoted, text.bytes, 0);
            out += is_quoted + text.length;
            *out = quote;
            out += is_quoted;
        }
        tile->cursors[row] = end_value(out, terminator);
    }
}

static char *write_formula(struct format_tile *tile, char *out, struct span text)
{
    const struct csv_style *style = tile->style;
    if (style->formulas == FORMULAS_REFUSED)
        tile->refused_formula = text;
    char *end = write_any_text(tile, out + 1, text, style->quotes_all, false);
    bool is_quoted = out[1] == style->dialect.quote;
    out[0] = style->dialect.quote;
    out[is_quoted] = FORMULA_ESCAPE;
    return end;
}

/* Whether a reader would take it for a byte-order mark or a line that names the delimiter, if a file began with it. */
static bool misleads_at_start(struct span text)
{
    return (text.length >= strlen(BYTE_ORDER_MARK) && !memcmp(text.bytes, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK))) ||
           (text.length >= strlen("sep=") && !strncasecmp(text.bytes, "sep=", strlen("sep=")));
}

/* For bytes, formulas, text that misleads, and the styles that are rare: NULL has a name, there is no quote, numbers
 * have a comma, or typed values may need a quote. */
ALWAYS_INLINE void write_with_care(struct format_tile *tile, bool vectors)
{
    const struct csv_style *style = tile->style;
    for (uint32_t row = 0; row < tile->rows; row++) {
        struct value value = column_get(&tile->column, row);
        char *out = tile->cursors[row], written[FORMAT_ROOM + WEIR_BLOCK_SLACK];
        if (value.is_null) {
            out = mempcpy(out, style->null_value.bytes, style->null_value.length);
        } else if (tile->type.kind == WEIR_BYTES && value.span.length > 0) {
            bool is_quoted = style->quotes_all || strchr("0123456789abcdef", style->dialect.delimiter[0]);
            *out = style->dialect.quote;
            out = hex_format(out + is_quoted, value.span);
            *out = style->dialect.quote;
            out += is_quoted;
        } else if (tile->type.kind == WEIR_TEXT && style->formulas != FORMULAS_KEPT && looks_like_formula(value.span)) {
            out = write_formula(tile, out, value.span);
        } else {
            struct span text = tile->column.storage == STORE_BYTES
                                   ? value.span
                                   : format_for_file(written, tile->type, &value, style->has_decimal_comma);
            bool looks_null = text.length == 0 || spans_match(text, style->null_value);
            bool misleads = field_is_null_escape((struct table_field){text, false}) ||
                            (tile->may_open_file && misleads_at_start(text));
            out = write_any_text(tile, out, text, style->quotes_all || looks_null || misleads, vectors);
        }
        tile->cursors[row] = end_value(out, tile->terminator);
    }
}

ALWAYS_INLINE bool holds(const struct format_tile *tile, bool (*is_such)(struct span))
{
    for (uint32_t row = 0; row < tile->rows; row++)
        if (is_such(column_span(&tile->column, row)))
            return true;
    return false;
}

static bool texts_need_care(const struct format_tile *tile)
{
    const uint32_t *offsets = tile->column.offsets;
    return (tile->style->formulas != FORMULAS_KEPT && holds(tile, looks_like_formula)) ||
           (tile->may_open_file && holds(tile, misleads_at_start)) ||
           text_may_have_null_escape((struct span){tile->column.bytes + offsets[0], offsets[tile->rows] - offsets[0]});
}

static bool needs_care(const struct format_tile *tile)
{
    const struct csv_style *style = tile->style;
    enum weir_kind kind = tile->type.kind;
    if (kind == WEIR_BYTES || !type_def_of(tile->type)->is_native || style->null_value.length > 0 ||
        style->dialect.quote == NO_QUOTE)
        return true;
    if (kind == WEIR_TEXT)
        return texts_need_care(tile);
    return style->quotes_all || !strchr(",;\t|", style->dialect.delimiter[0]) ||
           (style->has_decimal_comma && (kind == WEIR_DECIMAL || kind == WEIR_FLOAT));
}

ALWAYS_INLINE void write_column(struct format_tile *tile, bool vectors)
{
    enum weir_kind kind = tile->type.kind;
    if (needs_care(tile))
        write_with_care(tile, vectors);
    else if (kind == WEIR_TEXT)
        write_texts(tile, vectors);
    else if (vectors && write_by_vectors(tile))
        return;
    else if (kind == WEIR_INT)
        write_typed_as(tile, WEIR_INT, STORE_INT64);
    else if (tile->column.storage == STORE_INT128)
        write_typed_as(tile, WEIR_DECIMAL, STORE_INT128);
    else if (kind == WEIR_DECIMAL)
        write_typed_as(tile, WEIR_DECIMAL, STORE_INT64);
    else if (kind == WEIR_FLOAT)
        write_floats(tile);
    else if (kind == WEIR_BOOL)
        write_typed_as(tile, WEIR_BOOL, STORE_INT64);
    else if (kind == WEIR_DATE)
        write_typed_as(tile, WEIR_DATE, STORE_INT64);
    else if (kind == WEIR_TIME)
        write_typed_as(tile, WEIR_TIME, STORE_INT64);
    else
        write_typed_as(tile, WEIR_TIMESTAMP, STORE_INT64);
}

static struct terminator terminator_of(const char *bytes, size_t length)
{
    struct terminator terminator = {.length = length};
    memcpy(&terminator.word, bytes, length);
    return terminator;
}

/* The most that a row needs beside twice its text, with the bytes that whole-word stores overrun. */
static size_t fixed_room(const struct batch *batch, const struct csv_style *style)
{
    size_t room = 2 * WEIR_BLOCK_SLACK;
    for (size_t column = 0; column < batch->column_count; column++)
        room += (batch->columns[column].storage == STORE_BYTES ? 0 : MAX_WRITTEN_LENGTH) + strlen("\"\"") +
                style->null_value.length + MAX(style->dialect.delimiter_length, style->line_end.length);
    return room;
}

static bool lay_out_tile(struct format_tile *tile, struct weir_text *staging, const struct batch *batch, size_t first)
{
    size_t text_lengths[TILE_ROWS] = {0}, fixed = fixed_room(batch, tile->style), total = 0;
    WEIR_EACH (column, batch->columns, batch->column_count)
        for (size_t row = 0; column->storage == STORE_BYTES && row < tile->rows; row++)
            text_lengths[row] += column->offsets[first + row + 1] - column->offsets[first + row];
    for (size_t row = 0; row < tile->rows; row++)
        total += fixed + 2 * text_lengths[row];
    if (!WEIR_RESERVE(staging->memory, staging->bytes, staging->capacity, total))
        return false;
    char *start = staging->bytes;
    for (size_t row = 0; row < tile->rows; start += fixed + 2 * text_lengths[row++])
        tile->starts[row] = tile->cursors[row] = start;
    return true;
}

static bool fail_lone_empty_text(struct weir_error *error)
{
    return weir_fail_setting(error, "null_value",
                             "the row holds only empty text, and would read back as NULL; set null_value to tell the "
                             "two apart, or on_error: ignore to write it as NULL");
}

ALWAYS_INLINE bool pack_rows(struct weir_text *out, const struct format_tile *tile, size_t columns,
                             struct weir_error *error)
{
    const struct csv_style *style = tile->style;
    const size_t length_of_nulls = (columns - 1) * style->dialect.delimiter_length + style->line_end.length;
    size_t total = 0;
    for (size_t row = 0; row < tile->rows; row++)
        total += (size_t)(tile->cursors[row] - tile->starts[row]) + strlen("\"\"");
    if (!WEIR_RESERVE(out->memory, out->bytes, out->capacity, out->length + total + WEIR_BLOCK_SLACK))
        return false;
    char *end = out->bytes + out->length;
    for (size_t row = 0, rows = tile->rows; row < rows; row++) {
        const char *start = tile->starts[row];
        size_t length = (size_t)(tile->cursors[row] - start);
        /* Readers skip a row of bare delimiters, so a row of NULLs begins with "". */
        if (UNLIKELY(length <= length_of_nulls + strlen("\"\"")) && style->dialect.quote != NO_QUOTE) {
            if (*start == style->dialect.quote && !style->null_value.length)
                return fail_lone_empty_text(error);
            if (length == length_of_nulls) {
                *end++ = style->dialect.quote;
                *end++ = style->dialect.quote;
            }
        }
        copy_in_lines(end, start, 0);
        copy_in_lines(end + 64, start + 64, length > 64 ? length - 64 : 0);
        end += length;
    }
    out->length = (size_t)(end - out->bytes);
    return true;
}

ALWAYS_INLINE bool write_tile(struct weir_text *out, struct format_tile *tile, const struct batch *batch,
                              const struct weir_schema *schema, size_t first, struct weir_error *error, bool vectors)
{
    const struct csv_style *style = tile->style;
    tile->terminator = terminator_of(style->dialect.delimiter, style->dialect.delimiter_length);
    for (size_t index = 0; index < batch->column_count; index++) {
        struct column *column = &tile->column;
        *column = batch->columns[index];
        column->values = (char *)column->values + first * storage_width(column->storage);
        column->nulls = column->nulls ? column->nulls + first : NULL;
        tile->type = schema->fields[index].type;
        tile->may_open_file = index == 0 && !style->has_header;
        if (index + 1 == batch->column_count)
            tile->terminator = terminator_of(style->line_end.bytes, style->line_end.length);
        write_column(tile, vectors);
        if (tile->lacks_quote)
            return weir_fail_setting(error, "quote",
                                     "column %s holds a delimiter or a line end, which needs a quote; set one",
                                     schema->fields[index].name);
        if (tile->refused_formula.bytes)
            return fail_formula(tile->refused_formula, error) ||
                   weir_fail_within(error, "column %s", schema->fields[index].name);
    }
    return pack_rows(out, tile, batch->column_count, error);
}

AVX2_CODE static bool write_tile_avx2(struct weir_text *out, struct format_tile *tile, const struct batch *batch,
                                      const struct weir_schema *schema, size_t first, struct weir_error *error)
{
    return write_tile(out, tile, batch, schema, first, error, true);
}

static bool write_tile_portable(struct weir_text *out, struct format_tile *tile, const struct batch *batch,
                                const struct weir_schema *schema, size_t first, struct weir_error *error)
{
    return write_tile(out, tile, batch, schema, first, error, false);
}

bool csv_write_rows(struct weir_text *out, const struct batch *batch, const struct weir_schema *schema,
                    const struct csv_style *style, struct weir_error *error)
{
    struct weir_text staging = {.memory = out->memory};
    struct format_tile tile = {.style = style};
    size_t likely = batch_size(batch);
    bool fine = WEIR_RESERVE(out->memory, out->bytes, out->capacity, out->length + likely + likely / 4);
    for (size_t first = 0; fine && first < batch->rows; first += TILE_ROWS) {
        tile.rows = MIN(TILE_ROWS, batch->rows - first);
        fine = lay_out_tile(&tile, &staging, batch, first) &&
               (uses_vectors(out->memory) ? write_tile_avx2 : write_tile_portable)(out, &tile, batch, schema, first,
                                                                                   error);
    }
    weir_text_free(&staging);
    return fine;
}

/* A reader learns the delimiter and the encoding from the header, so what might mislead it is hidden in quotes. */
static bool might_mislead(const char *name)
{
    return strpbrk(name, ",;\t|") || misleads_at_start(span_of(name));
}

static bool write_name(struct weir_text *out, const char *name, const struct csv_style *style, struct weir_error *error)
{
    const struct csv_dialect *dialect = &style->dialect;
    bool is_formula = style->formulas != FORMULAS_KEPT && looks_like_formula(span_of(name));
    if (is_formula && style->formulas == FORMULAS_REFUSED)
        return fail_formula(span_of(name), error);
    bool needs_quotes = strpbrk(name, "\r\n") || strchr(name, dialect->quote) || strchr(name, dialect->delimiter[0]);
    if (needs_quotes && dialect->quote == NO_QUOTE)
        return weir_fail_setting(error, "quote",
                                 "a column's name holds the delimiter or a line end, which needs a quote");
    struct weir_text shown = {.memory = out->memory};
    weir_text_append(&shown, &(char){FORMULA_ESCAPE}, is_formula);
    weir_text_add(&shown, name);
    if (dialect->quote != NO_QUOTE && (needs_quotes || style->quotes_names || might_mislead(name)))
        weir_text_add_quoted(out, weir_text_string(&shown), dialect->quote);
    else
        weir_text_add(out, weir_text_string(&shown));
    out->failed |= shown.failed;
    weir_text_free(&shown);
    return true;
}

bool csv_write_header(struct weir_text *out, const struct weir_schema *schema, const struct csv_style *style,
                      struct weir_error *error)
{
    for (size_t column = 0; column < schema->count; column++) {
        weir_text_append(out, style->dialect.delimiter, column > 0 ? style->dialect.delimiter_length : 0);
        if (!write_name(out, schema->fields[column].name, style, error))
            return false;
    }
    weir_text_append(out, style->line_end.bytes, style->line_end.length);
    return !out->failed;
}
