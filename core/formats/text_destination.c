#include "formats/text_destination.h"

#include "base/file.h"
#include "formats/appending.h"

#include <strings.h>
#include <utf8proc.h>

struct span line_end_from_settings(const struct settings *settings)
{
    static const char *const line_ends[] = {"\n", "\r\n", "\r", ""};
    return span_of(line_ends[setting_choice(settings, "line_end")]);
}

static enum compression compression_of(const struct settings *settings, const char *path)
{
    int chosen = setting_choice(settings, compression_property.key);
    const char *extension = strrchr(path, '.');
    if (chosen >= 0 || !extension)
        return chosen >= 0 ? (enum compression)chosen : COMPRESS_NONE;
    if (strcasecmp(extension, ".zst") == 0 || strcasecmp(extension, ".zstd") == 0)
        return COMPRESS_ZSTD;
    return strcasecmp(extension, ".gz") == 0 ? COMPRESS_GZIP : COMPRESS_NONE;
}

bool text_destination_check(struct check *check, struct text_destination *destination)
{
    const struct settings *settings = &check->settings;
    struct weir_error error = {0};
    if (!(destination->path = setting_path(settings, "path", check->arena, &error)) ||
        !encoding_resolve(setting_text(settings, "encoding"), &destination->encoding, &destination->has_mark, &error))
        return check_error(check, "path", &error);
    if (setting_node(settings, byte_order_mark_property.key))
        destination->has_mark = setting_bool(settings, byte_order_mark_property.key);
    destination->compression = compression_of(settings, destination->path);
    destination->line_end = line_end_from_settings(settings);
    destination->appends = setting_bool(settings, append_property.key) && !path_is_stream(destination->path);
    if (destination->appends && destination->compression != COMPRESS_NONE)
        return check_problem(check, append_property.key, "a compressed file cannot be appended to; write a new one");
    check->component->detail =
        strcmp(destination->path, "-") == 0 ? "standard output" : path_base_name(destination->path);
    return check_arrival_order(check, &destination->order);
}

bool text_destination_open(struct step *step, struct weir_error *error)
{
    const struct text_destination *destination = step->config;
    struct text_writer *writer = step->state;
    writer->guard = (struct order_guard){.spec = &destination->order, step_input_schema(step, 0), step->buffers};
    if (!(writer->tools = weir_alloc_zeroed(step->memory, step->threads + 1, sizeof *writer->tools)))
        return false;
    if (step->mode != WEIR_COMMIT && path_is_stream(destination->path))
        return true;
    if (!(writer->file = file_create_aside(step->host, destination->path, error)))
        return false;
    file_cancel_when(writer->file, step->stopping);
    return true;
}

static struct span span_of_text(const struct weir_text *text)
{
    return (struct span){text->bytes, text->length};
}

static bool encode(const struct text_destination *destination, struct writing_tools *tools, struct weir_text *text,
                   struct weir_error *error)
{
    if (!destination->encoding)
        return true;
    if (!tools->converter && !converter_open(&tools->converter, destination->encoding, "UTF-8", error))
        return false;
    struct weir_text encoded = {.memory = text->memory};
    size_t stopped_at;
    bool fine = encode_text(tools->converter, span_of_text(text), &encoded, &stopped_at);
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

static bool render(const struct step *step, struct writing_tools *tools, const struct batch *batch,
                   struct weir_text *text, struct weir_error *error)
{
    const struct text_destination *destination = step->config;
    return destination->write_rows(text, batch, step_input_schema(step, 0), destination->style, error) &&
           encode(destination, tools, text, error);
}

static bool compress(const struct text_destination *destination, struct writing_tools *tools, struct text_piece *piece)
{
    piece->compressed.memory = piece->text.memory;
    return destination->compression == COMPRESS_NONE ||
           compress_piece(&tools->compressor, destination->compression, span_of_text(&piece->text), &piece->compressed);
}

/* False when out of memory. */
static bool find_bad_row(struct step *step, struct task *task, struct writing_tools *tools)
{
    struct text_piece *piece = task->data;
    for (piece->bad_row = 0; piece->bad_row < task->input->rows; piece->bad_row++) {
        struct batch *row = batch_slice(step->buffers, task->input, piece->bad_row, 1);
        task->error = (struct weir_error){0};
        piece->text.length = 0;
        bool is_fine = row && render(step, tools, row, &piece->text, &task->error);
        batch_free(row);
        if (!is_fine)
            return task->error.message[0];
    }
    return false;
}

bool text_destination_work(struct step *step, struct task *task)
{
    const struct text_writer *writer = step->state;
    struct text_piece *piece = task->data;
    struct writing_tools *tools = &writer->tools[task->worker];
    *piece = (struct text_piece){.text.memory = step->buffers, .bad_row = NO_ROW};
    if (!order_guard_scan(&writer->guard, task->input, &piece->disorder))
        return false;
    if (!render(step, tools, task->input, &piece->text, &task->error))
        return task->error.message[0] && find_bad_row(step, task, tools);
    return compress(step->config, tools, piece);
}

static bool write_bytes(const struct text_writer *writer, struct span bytes, struct weir_error *error)
{
    return !writer->file || file_write(writer->file, bytes.bytes, bytes.length, error);
}

static bool write_piece(struct step *step, const struct text_piece *piece, struct weir_error *error)
{
    const struct text_destination *destination = step->config;
    struct text_writer *writer = step->state;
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
static bool ends_line(const struct step *step, const struct old_tail *tail, bool *is_ended, struct weir_error *error)
{
    const struct text_writer *writer = step->state;
    bool fine = true;
    for (const char *line_end = "\n\r"; fine && *line_end; line_end++) {
        struct weir_text text = {.memory = step->buffers};
        weir_text_append(&text, line_end, 1);
        fine = !text.failed && encode(step->config, &writer->tools[step->threads], &text, error);
        *is_ended |= fine && text.length <= tail->length &&
                     memcmp(tail->bytes + tail->length - text.length, text.bytes, text.length) == 0;
        weir_text_free(&text);
    }
    return fine;
}

/* What goes before the first row: a header, or an old file and the line end that it may lack. */
static bool make_opening(struct step *step, struct weir_text *text, struct weir_error *error)
{
    const struct text_destination *destination = step->config;
    struct old_tail tail = {0};
    bool is_ended = false;
    if (destination->appends && !(append_copy_old_file(step, &tail, error) && ends_line(step, &tail, &is_ended, error)))
        return false;
    if (tail.length == 0) {
        weir_text_add(text, destination->has_mark ? BYTE_ORDER_MARK : "");
        weir_text_append(text, destination->header.bytes, destination->header.length);
    } else if (!is_ended) {
        weir_text_append(text, destination->line_end.bytes, destination->line_end.length);
    }
    return !text->failed;
}

/* Not before there is a row to follow, so that a flow that fails at once sends nothing down a pipe. */
static bool begin_file(struct step *step, struct weir_error *error)
{
    const struct text_destination *destination = step->config;
    struct text_writer *writer = step->state;
    if (writer->has_begun)
        return true;
    writer->has_begun = true;
    struct writing_tools *tools = &writer->tools[step->threads];
    struct text_piece piece = {.text.memory = step->buffers};
    bool fine = make_opening(step, &piece.text, error) &&
(encode(destination, tools, &piece.text, error) ||
                 weir_fail_within(error, "the header of %s", destination->path)) &&
                compress(destination, tools, &piece) &&
                (destination->compression != COMPRESS_GZIP || write_bytes(writer, gzip_header(), error)) &&
                write_piece(step, &piece, error);
    free_piece(&piece);
    return fine;
}

bool text_destination_deliver(struct step *step, struct task *task)
{
    const struct text_destination *destination = step->config;
    struct text_writer *writer = step->state;
    const struct text_piece *piece = task->data;
    uint32_t row = piece->disorder <= piece->bad_row ? piece->disorder : NO_ROW;
    if (order_guard_admit(&writer->guard, task->input, &row, &task->error)) {
        if (piece->bad_row == NO_ROW)
            return begin_file(step, &task->error) && write_piece(step, piece, &task->error);
        row = piece->bad_row;
    }
    return row != NO_ROW && weir_fail_within(&task->error, "%s, row %s", destination->path,
                                             weir_count_label(task->first_row + row + 1).text);
}

void text_destination_release(struct step *step, struct task *task)
{
    (void)step;
    free_piece(task->data);
}

bool text_destination_prepare(struct step *step, struct weir_error *error)
{
    const struct text_destination *destination = step->config;
    struct text_writer *writer = step->state;
    if (!begin_file(step, error))
        return false;
    struct weir_text trailer = {.memory = step->buffers};
    if (destination->compression == COMPRESS_GZIP)
        gzip_append_trailer(&trailer, &writer->sum);
    bool fine = !trailer.failed && write_bytes(writer, span_of_text(&trailer), error);
    weir_text_free(&trailer);
    return fine && (!writer->file || file_prepare(writer->file, error)) && (!destination->appends || append_check_old_file(step, error));
}

bool text_destination_commit(struct step *step, struct weir_error *error)
{
    const struct text_writer *writer = step->state;
    return file_commit(writer->file, error);
}

void text_destination_close(struct step *step)
{
    struct text_writer *writer = step->state;
    for (unsigned index = 0; writer->tools && index <= step->threads; index++) {
        converter_close(writer->tools[index].converter);
        compressor_free(&writer->tools[index].compressor);
    }
    weir_free(writer->tools);
    file_close(writer->file);
    order_guard_free(&writer->guard);
}
