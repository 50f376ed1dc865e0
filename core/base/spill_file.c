#include "base/spill_file.h"

struct temp_file_set temp_files_start(struct weir_host *host, const char *folder)
{
    struct temp_file_set temp_files = {.host = host, .folder = folder};
    for (size_t i = 0; i < MAX_TEMP_FILES; i++)
        temp_files.list[i].lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    return temp_files;
}

/* When no temporary file is free and none can be added, the writer waits for the first. */
static struct temp_file *lock_temp_file(struct temp_file_set *temp_files)
{
    for (struct temp_file *temp_file = temp_files->list; temp_file < temp_files->list + MAX_TEMP_FILES; temp_file++) {
        if (pthread_mutex_trylock(&temp_file->lock) != 0)
            continue;
        if (temp_file->file || temp_file == temp_files->list || descriptors_are_plentiful())
            return temp_file;
        temp_file_leave(temp_file);
        break;
    }
    pthread_mutex_lock(&temp_files->list->lock);
    return temp_files->list;
}

struct temp_file *temp_files_enter(struct temp_file_set *temp_files, struct weir_error *error)
{
    struct temp_file *temp_file = lock_temp_file(temp_files);
    if (temp_file->file || (temp_file->file = file_create_spill(temp_files->host, temp_files->folder, error)))
        return temp_file;
    temp_file_leave(temp_file);
    return NULL;
}

bool temp_file_append(struct temp_file *temp_file, const void *bytes, size_t size, struct weir_error *error)
{
    temp_file->size += size;
    return file_write_at(temp_file->file, bytes, size, temp_file->size - size, error);
}

void temp_file_leave(struct temp_file *temp_file)
{
    pthread_mutex_unlock(&temp_file->lock);
}

void temp_files_rewind(struct temp_file_set *temp_files)
{
    for (size_t i = 0; i < MAX_TEMP_FILES; i++)
        temp_files->list[i].size = 0;
}

void temp_files_clear(struct temp_file_set *temp_files)
{
    temp_files_rewind(temp_files);
    for (size_t i = 0; i < MAX_TEMP_FILES; i++) {
        file_close(temp_files->list[i].file);
        temp_files->list[i].file = NULL;
    }
}
