#include "io/text/destination/text_destination.h"

#include "base/file.h"
#include "exec/row_errors.h"
#include "io/text/destination/appending.h"

#include <utf8proc.h>

const struct weir_property written_decimal_mark_property = {
    .key = "decimal_mark",
    .kind = WEIR_PROPERTY_CHOICE,
    .default_value = "point",
    .choices = CHOICES("point", "comma"),
    .help = "What stands before a number's fraction; comma usually goes with semicolons between fields"};

static struct span line_end_from_settings(const struct settings *settings)
{
    return span_of(setting_is(settings, "line_end", "lf")     ? "\n"
                   : setting_is(settings, "line_end", "crlf") ? "\r\n"
                   : setting_is(settings, "line_end", "cr")   ? "\r"
                                                              : "");
}

bool text_destination_check(struct check *check, struct text_destination *destination)
{
    const struct settings *settings = &check->settings;
    struct weir_error error = {0};
    const char *encoding = setting_text(settings, "encoding");
    if (!(destination->path = setting_path(settings, "path", check->arena, &error)) ||
        (encoding && !encoding_resolve(encoding, &destination->encoding, &destination->has_bom, &error)))
        return check_error(check, "path", &error);
    if (setting_node(settings, byte_order_mark_property.key))
        destination->has_bom = setting_bool(settings, byte_order_mark_property.key);
    int chosen = setting_choice(settings, compression_property.key);
    destination->compression = chosen >= 0 ? (enum compression)chosen : compression_of_path(destination->path);
    destination->line_end = line_end_from_settings(settings);
    destination->is_line_end_chosen = setting_node(settings, "line_end") != NULL;
    destination->has_decimal_comma = setting_is(settings, written_decimal_mark_property.key, "comma");
    destination->appends = setting_bool(settings, append_property.key) && !path_is_stream(destination->path);
    if (destination->appends && destination->compression != COMPRESS_NONE)
        return check_problem(check, append_property.key, "a compressed file cannot be appended to; write a new one");
    check->component->detail =
        strcmp(destination->path, "-") == 0 ? "standard output" : weir_path_base_name(destination->path);
    return check_arrival_order(check, &destination->order) &&
           check_set_error_output(check, &check_input(check, 0)->schema);
}

bool text_destination_open(struct flow_operator *op, struct weir_error *error)
{
    const struct text_destination *destination = op->config;
    struct text_writer *writer = op->state;
    writer->guard = (struct order_guard){.spec = &destination->order, operator_input_schema(op, 0), op->buffers};
    writer->line_end = destination->line_end;
    if (op->mode != WEIR_COMMIT && path_is_stream(destination->path))
        return true;
    if (!(writer->file = file_create_aside(op->host, destination->path, error)))
        return false;
    file_cancel_when(writer->file, op->stopping);
    return !destination->appends || append_examine_old_file(op, error);
}

static struct span span_of_text(const struct weir_text *text)
{
    return (struct span){text->bytes, text->length};
}

static bool encode(const struct text_destination *destination, struct weir_text *text, struct weir_error *error)
{
    if (!destination->encoding)
        return true;
    struct weir_text encoded = {.memory = text->memory};
    size_t stopped_at;
    bool fine = encode_text(destination->encoding, span_of_text(text), &encoded, &stopped_at, error);
    if (fine && stopped_at < text->length) {
        const char *character = text->bytes + stopped_at;
        size_t length = MIN(MAX((size_t)utf8proc_utf8class[(uint8_t)*character], 1), text->length - stopped_at);
        fine = weir_fail_setting(error, "encoding", "%s has no character %s, in %s; choose an encoding such as utf-8",
                                 destination->encoding, weir_excerpt(character, length).text,
                                 weir_excerpt(text->bytes, text->length).text);
    }
    weir_text_free(text);
    *text = encoded;
    return fine;
}

static bool render(const struct flow_operator *op, const struct batch *batch, struct weir_text *text,
                   struct weir_error *error)
{
    const struct text_destination *destination = op->config;
    const struct text_writer *writer = op->state;
    return destination->write_rows(text, batch, operator_input_schema(op, 0), destination->style, writer->line_end,
                                   error) &&
           encode(destination, text, error);
}

static bool compress(const struct text_destination *destination, struct text_piece *piece)
{
    piece->compressed.memory = piece->text.memory;
    return destination->compression == COMPRESS_NONE ||
           compress_piece(destination->compression, span_of_text(&piece->text), &piece->compressed);
}

/* Whether the rows can be written. If not and the error stays empty, memory ran out. */
static bool try_rows(const struct flow_operator *op, const struct batch *rows, struct weir_error *error)
{
    struct weir_text text = {.memory = op->buffers};
    *error = (struct weir_error){0};
    bool is_fine = rows && render(op, rows, &text, error);
    weir_text_free(&text);
    return is_fine;
}

static bool keep_row(struct batch *kept, uint32_t number, const struct batch *row)
{
    for (size_t i = 0; i < row->column_count; i++) {
        struct value value = column_get(&row->columns[i], 0);
        if (!column_set(&kept->columns[i], number, &value))
            return false;
    }
    return true;
}

/* Moves a cell of the row into `trial`, unless that could then not be written. */
static bool try_cell(struct flow_operator *op, const struct batch *row, size_t index, struct batch *trial,
                     struct row_errors *errors, uint32_t number)
{
    struct column null = trial->columns[index];
    struct weir_error cause;
    trial->columns[index] = row->columns[index];
    bool is_writable = try_rows(op, trial, &cause);
    trial->columns[index] = is_writable ? column_share(&row->columns[index]) : null;
    if (is_writable)
        column_release(&null);
    return is_writable || row_errors_add(errors, number, operator_input_schema(op, 0)->fields[index].name, &cause);
}

/* Puts a row's cells one by one into a row of NULLs, to find those that cannot be written. These are NULL in `kept`.
 * Empty text at the start comes last, since it is at fault only where the rest stay NULL. */
static bool isolate_bad_cells(struct flow_operator *op, const struct batch *row, uint32_t number, struct batch *kept,
                              struct row_errors *errors)
{
    struct batch *trial = batch_create(op->buffers, row->column_count, 1);
    bool fine = trial != NULL;
    for (size_t i = 0; fine && i < row->column_count; i++)
        fine = column_create_null(&trial->columns[i], op->buffers, row->columns[i].storage, 1);
    size_t first = row->columns[0].storage == STORE_BYTES && column_byte_count(&row->columns[0]) == 0;
    for (size_t i = 0; fine && i < row->column_count; i++)
        fine = try_cell(op, row, (first + i) % row->column_count, trial, errors, number);
    fine = fine && keep_row(kept, number, trial);
    batch_free(trial);
    return fine;
}

/* The slow way, for a batch that could not be written as it is. Under `fail`, deliver reports the bad row. */
static bool render_good_rows(struct flow_operator *op, struct work *work)
{
    struct text_piece *piece = work->data;
    struct row_errors errors = {.op = op};
    struct batch *kept = batch_create_for(op->buffers, operator_input_schema(op, 0), work->input->rows);
    bool fine = kept != NULL;
    for (uint32_t number = 0; fine && piece->bad_row == NO_ROW && number < kept->rows; number++) {
        struct batch *row = batch_slice(op->buffers, work->input, number, 1);
        if (try_rows(op, row, &work->error)) {
            fine = keep_row(kept, number, row);
        } else if (!work->error.message[0]) {
            fine = false;
        } else if (operator_on_error(op) == ON_ERROR_FAIL) {
            piece->bad_row = number;
        } else {
            work->error = (struct weir_error){0};
            fine = isolate_bad_cells(op, row, number, kept, &errors);
        }
        batch_free(row);
    }
    weir_text_truncate(&piece->text, 0);
    fine = fine && (piece->bad_row != NO_ROW || (row_errors_apply(&errors, work, work->input, &kept) &&
                                                 (!kept->rows || render(op, kept, &piece->text, &work->error))));
    row_errors_free(&errors);
    batch_free(kept);
    return fine;
}

bool text_destination_process(struct flow_operator *op, struct work *work)
{
    const struct text_writer *writer = op->state;
    struct text_piece *piece = work->data;
    *piece = (struct text_piece){.text.memory = op->buffers, .bad_row = NO_ROW};
    if (!order_guard_scan(&writer->guard, work->input, &piece->disorder))
        return false;
    if (!render(op, work->input, &piece->text, &work->error) && !(work->error.message[0] && render_good_rows(op, work)))
        return false;
    return compress(op->config, piece);
}

static bool write_bytes(const struct text_writer *writer, struct span bytes, struct weir_error *error)
{
    return !writer->file || file_write(writer->file, bytes.bytes, bytes.length, error);
}

static bool write_piece(struct flow_operator *op, const struct text_piece *piece, struct weir_error *error)
{
    const struct text_destination *destination = op->config;
    struct text_writer *writer = op->state;
    if (destination->compression == COMPRESS_GZIP)
        gzip_sum_add(&writer->sum, span_of_text(&piece->text));
    return write_bytes(writer, span_of_text(destination->compression ? &piece->compressed : &piece->text), error);
}

static void free_piece(struct text_piece *piece)
{
    weir_text_free(&piece->text);
    weir_text_free(&piece->compressed);
}

/* Sets `*is_ended` if the old file's last character is a line end. */
static bool ends_line(const struct flow_operator *op, const struct old_tail *tail, bool *is_ended,
                      struct weir_error *error)
{
    bool fine = true;
    for (const char *line_end = "\n\r"; fine && *line_end; line_end++) {
        struct weir_text text = {.memory = op->buffers};
        weir_text_append(&text, line_end, 1);
        fine = !text.failed && encode(op->config, &text, error);
        *is_ended |= fine && text.length <= tail->length &&
                     memcmp(tail->bytes + tail->length - text.length, text.bytes, text.length) == 0;
        weir_text_free(&text);
    }
    return fine;
}

/* What goes before the first row: a header, or an old file and the line end that it may lack. */
static bool make_opening(struct flow_operator *op, struct weir_text *text, struct weir_error *error)
{
    const struct text_destination *destination = op->config;
    const struct text_writer *writer = op->state;
    struct old_tail tail = {0};
    bool is_ended = false;
    if (destination->appends && !(append_copy_old_file(op, &tail, error) && ends_line(op, &tail, &is_ended, error)))
        return false;
    if (tail.length == 0) {
        weir_text_add(text, destination->has_bom ? BYTE_ORDER_MARK : "");
        weir_text_append(text, destination->header.bytes, destination->header.length);
    } else if (!is_ended) {
        weir_text_append(text, writer->line_end.bytes, writer->line_end.length);
    }
    return !text->failed;
}

/* Not before there is a row to follow, so that a flow that fails at once sends nothing down a pipe. */
static bool begin_file(struct flow_operator *op, struct weir_error *error)
{
    const struct text_destination *destination = op->config;
    struct text_writer *writer = op->state;
    if (writer->has_begun)
        return true;
    writer->has_begun = true;
    struct text_piece piece = {.text.memory = op->buffers};
    bool fine =
        make_opening(op, &piece.text, error) &&
        (encode(destination, &piece.text, error) || weir_fail_within(error, "the header of %s", destination->path)) &&
        compress(destination, &piece) &&
        (destination->compression != COMPRESS_GZIP || write_bytes(writer, gzip_header(), error)) &&
        write_piece(op, &piece, error);
    free_piece(&piece);
    return fine;
}

static bool drop_first_separator(struct flow_operator *op, struct text_piece *piece)
{
    const struct text_destination *destination = op->config;
    struct text_writer *writer = op->state;
    struct weir_text *text = &piece->text;
    if (writer->has_rows || text->length == 0 || destination->separator_length == 0)
        return true;
    writer->has_rows = true;
    memmove(text->bytes, text->bytes + destination->separator_length, text->length -= destination->separator_length);
    weir_text_free(&piece->compressed);
    return compress(destination, piece);
}

bool text_destination_deliver(struct flow_operator *op, struct work *work)
{
    const struct text_destination *destination = op->config;
    struct text_writer *writer = op->state;
    struct text_piece *piece = work->data;
    uint32_t row = piece->disorder <= piece->bad_row ? piece->disorder : NO_ROW;
    if (order_guard_admit(&writer->guard, work->input, &row, &work->error)) {
        if (piece->bad_row == NO_ROW)
            return begin_file(op, &work->error) && drop_first_separator(op, piece) &&
                   write_piece(op, piece, &work->error);
        row = piece->bad_row;
    }
    return row != NO_ROW && weir_fail_within(&work->error, "%s, row %s", destination->path,
                                             weir_count_label(work->first_row + row + 1).text);
}

void text_destination_release(struct flow_operator *op, struct work *work)
{
    (void)op;
    free_piece(work->data);
}

static bool write_footer(struct flow_operator *op, struct weir_error *error)
{
    const struct text_destination *destination = op->config;
    struct text_piece piece = {.text.memory = op->buffers};
    weir_text_append(&piece.text, destination->footer.bytes, destination->footer.length);
    bool fine = !piece.text.failed && compress(destination, &piece) && write_piece(op, &piece, error);
    free_piece(&piece);
    return fine;
}

bool text_destination_prepare(struct flow_operator *op, struct weir_error *error)
{
    const struct text_destination *destination = op->config;
    struct text_writer *writer = op->state;
    if (!begin_file(op, error) || (destination->footer.length > 0 && !write_footer(op, error)))
        return false;
    struct weir_text trailer = {.memory = op->buffers};
    if (destination->compression == COMPRESS_GZIP)
        gzip_append_trailer(&trailer, &writer->sum);
    bool fine = !trailer.failed && write_bytes(writer, span_of_text(&trailer), error);
    weir_text_free(&trailer);
    return fine && (!writer->file || file_prepare(writer->file, error));
}

struct file *text_destination_file(const struct flow_operator *op)
{
    const struct text_writer *writer = op->state;
    return writer->file;
}

void text_destination_close(struct flow_operator *op)
{
    struct text_writer *writer = op->state;
    file_close(writer->file);
    order_guard_free(&writer->guard);
}
