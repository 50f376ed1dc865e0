#include "components/record_source/record_source.h"
#include "data/columns/gather.h"
#include "data/values/parse.h"
#include "data/values/spans.h"
#include "exec/row_errors.h"
#include "io/text/csv_scan.h"

static bool begin_file(struct flow_operator *op, struct weir_error *error)
{
    (void)error;
    const struct record_source *source = op->config;
    struct record_reader *reader = op->state;
    reader->records = reader->counted = reader->has_trailer = 0;
    reader->scratch.memory = op->buffers;
    if (!reader->cells) {
        reader->cells = WEIR_ARENA_NEW(&reader->base.arena, struct feed_cell, source->feed.slot_count);
        reader->fields = WEIR_ARENA_NEW(&reader->base.arena, struct table_field, source->max_fields);
        reader->carried = WEIR_ARENA_NEW(&reader->base.arena, struct weir_text, source->carried_count + 1);
    }
    for (size_t index = 0; reader->carried && index < source->carried_count; index++)
        reader->carried[index] = (struct weir_text){.memory = op->memory};
    return !reader->base.arena.exhausted;
}

static void end_file(struct flow_operator *op)
{
    const struct record_source *source = op->config;
    struct record_reader *reader = op->state;
    for (size_t index = 0; reader->carried && index < source->carried_count; index++)
        weir_text_free(&reader->carried[index]);
    weir_arena_clear(&reader->scratch);
}

/* Of codes that fit, such as 1 and 10, the longest. */
static const struct record_type *find_type(const struct record_source *source, struct span line,
                                           const struct table_row *fields)
{
    const struct record_type *found = NULL;
    WEIR_EACH (type, source->types, source->type_count) {
        struct span code = line;
        if (source->dialect.delimiter_length) {
            code = source->code_field < fields->count ? without_padding(fields->fields[source->code_field].text)
                                                      : span_of("");
        } else {
            for (size_t field = 0; field < source->code_field; field++)
                code = span_after(code, skip_characters(code, type->fields[field].width));
            code.length = MIN(code.length, type->code.length);
        }
        if (spans_match(code, type->code) && (!found || found->code.length < code.length))
            found = type;
    }
    return found;
}

static bool fail_misfit(const struct record_type *type, const char *unit, size_t found, size_t wanted,
                        struct weir_error *error)
{
    return weir_fail_setting(error, "records", "this record has %s, and %s has %zu%s",
                             weir_counted_label(found, unit).text, type->name, wanted,
                             found < wanted ? "; set fill_missing: true if records may stop early" : "");
}

/* False if the line has the wrong length. */
static bool cut_by_widths(const struct record_source *source, const struct record_type *type, struct span line,
                          struct table_field *fields, struct weir_error *error)
{
    struct span rest = line;
    size_t wanted = 0, found = count_characters(line);
    for (size_t index = 0; index < type->field_count; index++) {
        struct span text = span_before(rest, skip_characters(rest, type->fields[index].width));
        fields[index] = (struct table_field){.text = source->dialect.trims ? without_padding(text) : text};
        rest = span_after(rest, text.length);
        wanted += type->fields[index].width;
    }
    return (without_padding(rest).length == 0 && (found >= wanted || source->fills_missing)) ||
           fail_misfit(type, "character", found, wanted, error);
}

/* A spreadsheet pads each record with empty fields, to the longest. */
static bool take_fields(const struct record_source *source, const struct record_type *type, const struct table_row *row,
                        struct table_field *fields, struct weir_error *error)
{
    for (size_t index = 0; index < type->field_count; index++)
        fields[index] = index < row->count ? row->fields[index] : (struct table_field){0};
    return (row_filled_width(row) <= type->field_count && (row->count >= type->field_count || source->fills_missing)) ||
           fail_misfit(type, "field", row->count, type->field_count, error);
}

static bool check_count(const struct record_source *source, const struct record_reader *reader,
                        struct weir_error *error)
{
    struct span text = {0};
    struct value count;
    for (size_t index = 0; index < source->trailer->field_count; index++)
        text = source->trailer->fields[index].column == source->count_column ? reader->fields[index].text : text;
    if (text.length == 0 || !value_parse(TYPE_OF(WEIR_INT), text, &source->feed.rules.style, &count, error) ||
        count.is_null)
        return weir_fail(error, "the trailer's count is %s, which is no whole number",
                         weir_excerpt(text.length ? text.bytes : "", text.length).text);
    return count.integer == (int128)reader->counted ||
           weir_fail_setting(error, "counted", "the trailer counts %s, but the file has %s",
                             weir_counted_label((uint64_t)count.integer, "record").text,
                             weir_count_label(reader->counted).text);
}

/* What is wrong here is wrong with the file, and not only with the record. */
static bool check_place(const struct record_source *source, struct record_reader *reader,
                        const struct record_type *type, struct weir_error *error)
{
    if (reader->has_trailer)
        return weir_fail(error, "this record follows the trailer");
    if (source->header && (reader->records == 0) != (type == source->header))
        return weir_fail_setting(error, "header",
                                 reader->records ? "the header, %s, comes again"
                                                 : "the file does not begin with its header, %s",
                                 source->header->code.bytes);
    reader->records++;
    reader->counted += !type || type->is_counted;
    reader->has_trailer = type && type == source->trailer;
    return !reader->has_trailer || source->count_column == NO_COLUMN || check_count(source, reader, error);
}

/* A record gives up its own values to be carried, takes those of earlier types, and ends those of later ones. */
static void carry_values(const struct record_source *source, struct record_reader *reader, size_t type,
                         struct feed_block *block)
{
    struct weir_text *text = &block->text;
    bool begins_group = false;
    WEIR_EACH (carried, source->carried, source->carried_count)
        begins_group |= carried->type == type;
    for (size_t index = 0; index < source->carried_count; index++) {
        struct feed_cell *cell = &reader->cells[source->carried[index].column];
        struct weir_text *kept = &reader->carried[index];
        if (source->carried[index].type < type && kept->length > 0) {
            *cell = (struct feed_cell){(uint32_t)text->length, (uint32_t)(text->length + kept->length + 1)};
            weir_text_append(text, kept->bytes, kept->length);
            block->grid.has_bad_text |= !utf8_is_valid(kept->bytes, kept->length);
        } else if (begins_group) {
            weir_text_truncate(kept, 0);
            weir_text_append(kept, text->bytes + cell->start, cell->after - cell->start - 1);
            text->failed |= kept->failed;
        }
    }
}

static bool fail_unknown_type(struct span line, struct weir_error *error)
{
    return weir_fail_setting(error, "records", "%s is of no type in records",
                             weir_excerpt(line.bytes, line.length).text);
}

/* False when out of memory. */
static bool add_record(struct flow_operator *op, struct feed_block *block, const struct found_row *line)
{
    const struct record_source *source = op->config;
    struct record_reader *reader = op->state;
    struct table_row row = {0};
    struct weir_error cause;
    bool has_delimiter = source->dialect.delimiter_length > 0;
    if (has_delimiter && !csv_split_row(&source->dialect, line, TABLE_MAX_COLUMNS, &reader->scratch, &row))
        return false;
    if (has_delimiter ? row_is_empty(&row)
                      : without_padding(line->text).length == 0 || spans_match(line->text, span_of("\x1a")))
        return true;
    const struct record_type *type = find_type(source, line->text, &row);
    bool fits = !type           ? fail_unknown_type(line->text, &cause)
                : has_delimiter ? take_fields(source, type, &row, reader->fields, &cause) &&
                                      (line->shape == ROW_WHOLE || fail_row_state(line->shape, &cause))
                                : cut_by_widths(source, type, line->text, reader->fields, &cause);
    if (!check_place(source, reader, type, &block->stop))
        return true;
    size_t slots = source->feed.slot_count, number = type ? (size_t)(type - source->types) : source->type_count;
    for (size_t slot = 0; slot < slots; slot++)
        reader->cells[slot] = NULL_FEED_CELL;
    for (size_t index = 0; type && fits && index < type->field_count; index++)
        if (type->fields[index].column != NO_COLUMN)
            reader->cells[type->fields[index].column] = feed_add_cell(&block->text, 0, reader->fields[index]);
    if (operator_on_error(op) == ON_ERROR_REDIRECT)
        reader->cells[RECORD_TEXT_COLUMN] = feed_add_cell(&block->text, 0, (struct table_field){.text = line->text});
    if (type)
        carry_values(source, reader, number, block);
    reader->cells[slots - 1].start = (uint32_t)number;
    block->grid.has_bad_text |= !utf8_is_valid(line->text.bytes, line->text.length);
    return feed_add_row(&block->grid, reader->cells, slots, block->stop_origin) &&
           (fits || grid_add_fault(&block->grid, block->grid.row_count - 1, "", &cause));
}

/* It has no length at the end of the file. */
static bool peek_record(struct flow_operator *op, struct found_row *line, struct weir_error *error)
{
    const struct record_source *source = op->config;
    struct byte_stream *stream = ((struct feed_reader *)op->state)->input.text;
    for (size_t wanted = 1;;) {
        struct span text;
        if (!stream_peek(stream, wanted, &text, error))
            return false;
        bool is_last = text.length < wanted;
        *line = text.length == 0                   ? (struct found_row){.shape = ROW_WHOLE}
                : source->dialect.delimiter_length ? csv_find_row(&source->dialect, text, is_last)
                                                   : find_line(text, is_last);
        if (line->shape == ROW_UNFINISHED && text.length > feed_row_limit(op))
            line->shape = ROW_TOO_LONG;
        if (line->shape != ROW_UNFINISHED)
            return true;
        wanted = MAX(2 * text.length, STREAM_STEP);
    }
}

static bool read_records(struct flow_operator *op, struct feed_block *block, struct weir_error *error)
{
    const struct record_source *source = op->config;
    struct record_reader *reader = op->state;
    for (size_t passed = 0; passed < op->buffer_bytes && !feed_block_is_full(op, block) && !block->stop.message[0];) {
        struct found_row line;
        if (!peek_record(op, &line, error))
            return false;
        block->stop_origin = (uint32_t)(reader->base.line - block->first_line);
        if (line.shape == ROW_TOO_LONG)
            return !fail_long_feed_row(op, "the record", &block->stop);
        if ((block->ends_file = line.length == 0))
            break;
        if (!add_record(op, block, &line))
            return false;
        reader->base.line += count_line_ends((struct span){line.text.bytes, line.length}, false);
        stream_skip(reader->base.input.text, line.length);
        passed += line.length;
    }
    weir_arena_clear(&reader->scratch);
    if (block->ends_file && source->trailer && !reader->has_trailer)
        weir_fail_setting(&block->stop, "trailer", "the file ends without its trailer, %s, so it may be cut short",
                          source->trailer->code.bytes);
    else if (block->ends_file && source->header && reader->records == 0)
        weir_fail_setting(&block->stop, "header", "the file is empty, with not even its header, %s",
                          source->header->code.bytes);
    return true;
}

static bool emit_records(const struct flow_operator *op, struct work *work)
{
    const struct record_source *source = op->config;
    const struct feed_block *block = work->data;
    const struct batch *all = block->parsed.rows;
    size_t type_edge = 2 * (source->feed.slot_count - 1);
    uint32_t *rows = weir_alloc(op->buffers, all->rows * sizeof *rows);
    bool fine = rows != NULL;
    for (size_t output = 0; fine && output < source->type_count; output++) {
        const struct record_type *type = &source->types[output];
        uint32_t count = 0;
        for (uint32_t row = 0; row < all->rows; row++) {
            rows[count] = row;
            count += block->grid.edges[block->grid.rows[row].first_edge + type_edge] == output;
        }
        if (count == 0)
            continue;
        struct batch *own = batch_project(op->buffers, all, type->columns, type->column_count);
        fine = own && work_emit(work, output, batch_gather(op->buffers, own, rows, count));
        batch_free(own);
    }
    weir_free(rows);
    return fine;
}

const struct feed_format record_format = {
    .begin_file = begin_file, .read = read_records, .emit = emit_records, .end_file = end_file};
