#include "io/feed/feed_source.h"

#include "io/files/encoding.h"
#include "io/table/byte_masks.h"
#include "io/text/csv_scan.h"

#include <inttypes.h>

void *feed_source_begin_check(struct check *check, size_t size, const struct feed_format *format)
{
    struct weir_error error = {0};
    struct feed_source *source = check_config(check, size);
    const char *encoding = setting_text(&check->settings, "encoding");
    if (!source || !cell_rules_from_settings(&source->rules, &check->settings, check->arena))
        return NULL;
    source->format = format;
    if (encoding && !encoding_resolve(encoding, &source->encoding, &(bool){false}, &error)) {
        check_error(check, "encoding", &error);
        return NULL;
    }
    source->rules.encoding = source->encoding;
    return source;
}

bool feed_read_schema(struct check *check, struct file_source *source, const struct weir_schema *declared,
                      struct file_schema *schema)
{
    struct text_input input = {0};
    bool fine = source->files.is_pipe || text_input_open(&input, check->arena->memory, source->files.paths[0], NULL,
                                                         check->stopping, &schema->error);
    schema->window_bytes = input.text ? input.text->window_bytes : 0;
    text_input_close(&input);
    return fine && schema_copy(check->arena, &schema->columns, declared);
}

struct feed_cell feed_add_cell(struct weir_text *text, size_t base, struct table_field field)
{
    size_t start = text->length;
    size_t quotes = field.is_quoted || (field.text.length > 0 && field.text.bytes[0] == '"');
    if (field.text.length + quotes == 0)
        return NULL_FEED_CELL;
    text->failed |= !WEIR_RESERVE(text->memory, text->bytes, text->capacity, start + field.text.length + 3);
    if (text->failed)
        return NULL_FEED_CELL;
    text->length += field.text.length + 2 * quotes;
    text->bytes[start] = text->bytes[text->length - 1] = '"';
    if (field.text.length > 0)
        memcpy(text->bytes + start + quotes, field.text.bytes, field.text.length);
    return (struct feed_cell){(uint32_t)(base + start), (uint32_t)(base + text->length + 1)};
}

static size_t block_weight(const struct feed_block *block)
{
    return MAX(block->text.length, block->grid.edge_count * sizeof *block->grid.edges) + block->swelling;
}

bool feed_block_is_full(const struct flow_operator *op, const struct feed_block *block)
{
    return block->grid.row_count >= op->buffer_rows || block_weight(block) >= op->buffer_bytes;
}

size_t feed_row_limit(const struct flow_operator *op)
{
    return MIN(ROW_MAX_BYTES, op->max_row_bytes);
}

bool fail_long_feed_row(const struct flow_operator *op, const char *what, struct weir_error *error)
{
    struct weir_label limit = weir_size_label(feed_row_limit(op));
    if (feed_row_limit(op) == ROW_MAX_BYTES)
        return weir_fail(error, "%s is longer than the limit of %s", what, limit.text);
    return fail_large_row(op->memory, ROW_MAX_BYTES,
                          weir_label_format("%s is longer than %s; at most it", what, limit.text).text, error);
}

bool feed_source_open(struct flow_operator *op, struct weir_error *error)
{
    (void)error;
    struct feed_reader *reader = op->state;
    const struct feed_source *source = op->config;
    reader->arena.memory = op->memory;
    reader->base = file_reader_start(op);
    /* Rows that lack most of their cells swell when they are laid out, so the first blocks assume the worst. */
    reader->text_bytes = MIN(op->buffer_rows, op->buffer_bytes / (source->slot_count * sizeof(struct feed_cell)));
    operator_count_at_least(op, WEIR_SOURCE_TOTAL, source->base.files.bytes);
    return true;
}

static void end_file(struct flow_operator *op)
{
    const struct feed_format *format = ((const struct feed_source *)op->config)->format;
    if (format->end_file)
        format->end_file(op);
    text_input_close(&((struct feed_reader *)op->state)->input);
}

static enum dispatch finish(struct flow_operator *op, struct weir_error *error)
{
    const struct feed_source *source = op->config;
    const struct feed_reader *reader = op->state;
    struct weir_error cause = {0};
    if (operator_work_under_way(op) > 0)
        return DISPATCH_WAIT;
    file_reader_note_skipped(&reader->base, op);
    bool fine = reader->has_stopped || !source->format->finish || source->format->finish(op, &cause) ||
                fail_unless_preview(op, &cause, error);
    return fine ? DISPATCH_DONE : DISPATCH_FAILED;
}

static bool begin_file(struct flow_operator *op, struct weir_error *error)
{
    const struct feed_source *source = op->config;
    struct feed_reader *reader = op->state;
    size_t file = reader->next_file++;
    reader->line = 1;
    return check_file_name(op, file, error) &&
           text_input_open(&reader->input, op->memory, source->base.files.paths[file], source->encoding, op->stopping,
                           error) &&
           (!source->format->begin_file || source->format->begin_file(op, error));
}

enum dispatch feed_source_dispatch(struct flow_operator *op, struct work *work)
{
    const struct feed_source *source = op->config;
    struct feed_reader *reader = op->state;
    struct feed_block *block = work->data;
    if (reader->has_stopped || (!reader->input.file && reader->next_file == source->base.files.count))
        return finish(op, &work->error);
    if (!reader->input.file && !begin_file(op, &work->error))
        return DISPATCH_FAILED;
    block->file = reader->next_file - 1;
    block->first_line = reader->line;
    block->text.memory = op->buffers;
    block->parsed = row_block_start(op);
    block->grid = (struct cell_grid){.text = &block->text, .quote = '"', .faults = &block->parsed.faults};
    if (!WEIR_RESERVE(op->buffers, block->text.bytes, block->text.capacity, 1) ||
        !WEIR_RESERVE(op->buffers, block->grid.edges, block->grid.edge_capacity, 2 * source->slot_count))
        return DISPATCH_FAILED;
    block->text.bytes[0] = '\0';
    if (!source->format->read(op, block, &work->error) || block->text.failed)
        return DISPATCH_FAILED;
    if (block->stop.message[0])
        reader->has_stopped = true;
    uint64_t done = reader->bytes_of_earlier_files + reader->input.raw->position;
    operator_count_at_least(op, WEIR_SOURCE_DONE, done);
    if (block->ends_file) {
        if (!file_check_unchanged(reader->input.file, &work->error))
            return DISPATCH_FAILED;
        reader->bytes_of_earlier_files = done;
        end_file(op);
    }
    return DISPATCH_WORK;
}

static void size_later_blocks(const struct flow_operator *op, const struct feed_block *block)
{
    enum { MAX_GROWTH = 16 };
    size_t length = block->text.length;
    if (block->grid.row_count > 0)
        ((struct feed_reader *)op->state)->text_bytes =
            MIN(MIN(length * op->buffer_bytes / block_weight(block), length * op->buffer_rows / block->grid.row_count),
                MAX_GROWTH * length);
}

/* In a row that spans lines, a bad value is blamed on its own line. */
static void place_faults(const struct feed_source *source, struct feed_block *block, size_t length)
{
    WEIR_EACH (fault, block->parsed.faults.items, block->parsed.faults.count) {
        int column = weir_schema_find(&source->base.columns, fault->column);
        const uint32_t *edges = block->grid.edges + block->grid.rows[fault->row].first_edge;
        uint32_t start = column < 0 ? 0 : edges[source->cells[column]];
        if (start > 0 && start < length)
            fault->origin = start;
    }
}

bool feed_source_process(struct flow_operator *op, struct work *work)
{
    const struct feed_source *source = op->config;
    const struct source_files *files = &source->base.files;
    struct feed_block *block = work->data;
    struct file_binding binding = {files->paths[block->file] + files->folder_length, .cells = source->cells};
    struct cell_rules rules = source->rules;
    size_t length = source->format->split ? block->text.length : 0;
    rules.sightings = &block->parsed.sightings;
    block->grid.has_bad_text |= !utf8_is_valid(block->text.bytes, length);
    if (source->format->split && !source->format->split(op, block))
        return false;
    size_later_blocks(op, block);
    if (!row_block_parse(&block->parsed, op, &binding, &block->grid, rules))
        return false;
    place_faults(source, block, length);
    return row_block_finish(&block->parsed, op, &binding, &block->grid) &&
           (!source->format->emit || source->format->emit(op, work));
}

/* Bad rows come nearly in order, so lines are counted from the last one. */
struct feed_place {
    const struct feed_source *source;
    const struct feed_block *block;
    size_t origin;
    uint64_t line;
};

static bool fail_at_row(void *context, uint32_t row, uint32_t origin, const char *column, struct weir_error *error)
{
    (void)row;
    struct feed_place *place = context;
    const struct feed_source *source = place->source;
    const struct weir_text *text = &place->block->text;
    size_t from = MIN(origin, place->origin), distance = MAX(origin, place->origin) - from;
    if (source->format->split)
        distance = count_line_ends((struct span){text->bytes + from, distance}, uses_vectors(text->memory));
    place->line = origin < place->origin ? place->line - distance : place->line + distance;
    place->origin = origin;
    int index = source->places ? weir_schema_find(&source->base.columns, column) : -1;
    const char *path = source->base.files.paths[place->block->file], *within = index < 0 ? "" : source->places[index];
    return weir_fail_within(error, "%s, line %" PRIu64 "%s%s%s%s", strcmp(path, "-") == 0 ? "standard input" : path,
                            place->line, column[0] ? ", column " : "", column, within[0] ? " at " : "", within);
}

bool feed_source_deliver(struct flow_operator *op, struct work *work)
{
    const struct feed_source *source = op->config;
    struct feed_reader *reader = op->state;
    struct feed_block *block = work->data;
    struct feed_place place = {source, block, 0, block->first_line};
    if (reader->has_reported_stop)
        return true;
    if (!file_reader_admit(&reader->base, op, work, &block->parsed, (struct row_locator){fail_at_row, &place}))
        return false;
    if (block->stop.message[0]) {
        reader->has_stopped = reader->has_reported_stop = true;
        fail_at_row(&place, 0, block->stop_origin, "", &block->stop);
        if (!fail_unless_preview(op, &block->stop, &work->error))
            return false;
    }
    struct batch *rows = block->parsed.rows;
    reader->rows += rows->rows;
    if (source->format->emit)
        return true;
    block->parsed.rows = NULL;
    return work_emit(work, 0, rows);
}

void feed_source_release(struct flow_operator *op, struct work *work)
{
    (void)op;
    struct feed_block *block = work->data;
    row_block_free(&block->parsed);
    grid_free(&block->grid);
    weir_text_free(&block->text);
}

void feed_source_close(struct flow_operator *op)
{
    struct feed_reader *reader = op->state;
    end_file(op);
    file_reader_free(&reader->base);
    weir_arena_clear(&reader->arena);
}
