#include "io/text/source/file_queue.h"

#include "exec/row_errors.h"
#include "io/text/source/text_source.h"

#define SMALL_FILE (4 * MEGABYTE)

static bool open_table(const struct flow_operator *op, struct reading_file *file, struct weir_error *error)
{
    const struct text_source *source = op->config;
    if (source->open_pipe) {
        file->table = *source->open_pipe;
        *source->open_pipe = NULL;
    } else {
        file->table =
            text_table_open(op->memory, source->base.files.paths[file->index], &source->format, op->stopping, error);
    }
    struct text_table *table = file->table;
    if (!table)
        return false;
    file_cancel_when(table->input.file, op->stopping);
    table->layout.stops_at_fault = operator_on_error(op) == ON_ERROR_FAIL;
    table->layout.blanks_bad_rows = operator_on_error(op) != ON_ERROR_REDIRECT;
    if (!check_file_name(op, file->index, error))
        return false;
    return bind_file_columns(op, file->index, &source->format.header, &table->columns, &table->arena, &file->binding,
                             error) ||
           weir_fail_within(error, "%s", file_name(table->input.file));
}

void reading_file_open(const struct flow_operator *op, struct reading_file *file)
{
    file->has_failed = !open_table(op, file, &file->error);
    file->is_ready = true;
}

void reading_file_leave(struct reading_file *file)
{
    if (file && atomic_fetch_sub(&file->users, 1) == 1) {
        text_table_close(file->table);
        weir_free(file);
    }
}

bool file_queue_has_room(const struct flow_operator *op, const struct file_queue *queue)
{
    const struct text_source *source = op->config;
    const struct source_files *files = &source->base.files;
    return queue->taken > 0 && queue->asked < files->count &&
           MAX(files->bytes / files->count, source->base.window_bytes) <= SMALL_FILE &&
           queue->asked - queue->taken < MIN(op->threads, MAX_FILES_AHEAD) &&
           operator_bytes(op) < 2 * op->threads * op->buffer_bytes && descriptors_are_plentiful();
}

struct reading_file *file_queue_ask(const struct flow_operator *op, struct file_queue *queue)
{
    struct reading_file *file = weir_alloc(op->memory, sizeof *file);
    if (!file)
        return NULL;
    *file = (struct reading_file){.index = queue->asked, .users = 1};
    return queue->ahead[queue->asked++ % MAX_FILES_AHEAD] = file;
}

enum dispatch file_queue_take(const struct flow_operator *op, struct file_queue *queue, struct reading_file **file,
                              struct weir_error *error)
{
    if (queue->taken == ((const struct file_source *)op->config)->files.count)
        return DISPATCH_DONE;
    bool is_asked_for = queue->taken < queue->asked;
    struct reading_file *next = is_asked_for ? queue->ahead[queue->taken % MAX_FILES_AHEAD] : file_queue_ask(op, queue);
    if (!next)
        return DISPATCH_FAILED;
    if (!is_asked_for)
        reading_file_open(op, next);
    if (!next->is_ready)
        return DISPATCH_WAIT;
    if (next->has_failed) {
        *error = next->error;
        return DISPATCH_FAILED;
    }
    queue->taken++;
    *file = next;
    return DISPATCH_WORK;
}

void file_queue_free(struct file_queue *queue)
{
    for (; queue->taken < queue->asked; queue->taken++)
        reading_file_leave(queue->ahead[queue->taken % MAX_FILES_AHEAD]);
}
