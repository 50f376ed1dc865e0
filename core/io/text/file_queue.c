#include "io/text/file_queue.h"

#include "exec/row_errors.h"
#include "io/text/text_source.h"

#define SMALL_FILE (4 * MEGABYTE)

static bool open_table(const struct step *step, struct reading_file *file, struct weir_error *error)
{
    const struct text_source *source = step->config;
    if (source->open_pipe) {
        file->table = *source->open_pipe;
        *source->open_pipe = NULL;
    } else {
        file->table = text_table_open(step->memory, file->path, &source->format, step->stopping, error);
    }
    struct text_table *table = file->table;
    if (!table)
        return false;
    file_cancel_when(table->input.file, step->stopping);
    table->layout.stops_at_fault = table->cells.stops_at_fault = step_on_error(step) == ON_ERROR_FAIL;
    table->layout.blanks_bad_rows = step_on_error(step) != ON_ERROR_REDIRECT;
    table->cells.error_cell = step_error_cell(step);
    if (source->names_files && !utf8_is_valid(file->name, strlen(file->name)))
        return weir_fail(error, "the name of %s is not UTF-8 text, so no column can hold it; rename the file",
                         weir_excerpt(file->path, strlen(file->path)).text);
    return bind_file_columns(step, &source->format.header, &table->columns, &source->columns, &table->arena,
                             &file->cells, error) ||
           weir_fail_within(error, "%s", file_name(table->input.file));
}

void reading_file_open(const struct step *step, struct reading_file *file)
{
    file->has_failed = !open_table(step, file, &file->error);
    file->is_ready = true;
}

void reading_file_leave(struct reading_file *file)
{
    if (file && atomic_fetch_sub(&file->users, 1) == 1) {
        text_table_close(file->table);
        weir_free(file);
    }
}

bool file_queue_has_room(const struct step *step, const struct file_queue *queue)
{
    const struct text_source *source = step->config;
    const struct source_files *files = &source->files;
    return queue->taken > 0 && queue->asked < files->count &&
           MAX(files->bytes / files->count, source->window_bytes) <= SMALL_FILE &&
           queue->asked - queue->taken < MIN(step->threads, MOST_FILES_AHEAD) &&
           step_bytes(step) < 2 * step->threads * step->buffer_bytes && descriptors_are_plentiful();
}

static struct reading_file *add_file(const struct step *step, struct file_queue *queue)
{
    const struct source_files *files = &((const struct text_source *)step->config)->files;
    struct reading_file *file = weir_alloc(step->memory, sizeof *file);
    if (!file)
        return NULL;
    const char *path = files->paths[queue->asked];
    *file = (struct reading_file){.path = path, .name = path + files->folder_length, .users = 1};
    return queue->ahead[queue->asked++ % MOST_FILES_AHEAD] = file;
}

struct reading_file *file_queue_ask(const struct step *step, struct file_queue *queue)
{
    struct reading_file *file = add_file(step, queue);
    if (file)
        file->users++;
    return file;
}

enum claim file_queue_take(const struct step *step, struct file_queue *queue, struct reading_file **file,
                           struct weir_error *error)
{
    if (queue->taken == ((const struct text_source *)step->config)->files.count)
        return CLAIM_DONE;
    bool is_asked_for = queue->taken < queue->asked;
    struct reading_file *next = is_asked_for ? queue->ahead[queue->taken % MOST_FILES_AHEAD] : add_file(step, queue);
    if (!next)
        return CLAIM_FAILED;
    if (!is_asked_for)
        reading_file_open(step, next);
    if (!next->is_ready)
        return CLAIM_WAIT;
    if (next->has_failed) {
        *error = next->error;
        return CLAIM_FAILED;
    }
    queue->taken++;
    *file = next;
    return CLAIM_TASK;
}

void file_queue_free(struct file_queue *queue)
{
    for (; queue->taken < queue->asked; queue->taken++)
        reading_file_leave(queue->ahead[queue->taken % MOST_FILES_AHEAD]);
}
