/* Temporary files that many threads append to. The system lets one thread at a time write to a file, so a writer that
 * finds a temporary file taken goes on to the next. A lone writer only ever has the first. */
#pragma once

#include "base/file.h"

#include <pthread.h>

enum { MAX_TEMP_FILES = 16 };

struct temp_file {
    pthread_mutex_t lock;
    struct file *file; /* NULL until it is needed */
    uint64_t size;
};

struct temp_file_set {
    struct weir_host *host;
    const char *folder;
    struct temp_file list[MAX_TEMP_FILES];
};

struct temp_file_set temp_files_start(struct weir_host *host, const char *folder);

/* A temporary file with an open file, for the caller alone until it leaves; or NULL. */
struct temp_file *temp_files_enter(struct temp_file_set *temp_files, struct weir_error *error);
bool temp_file_append(struct temp_file *temp_file, const void *bytes, size_t size, struct weir_error *error);
void temp_file_leave(struct temp_file *temp_file);

/* These two are for one thread, and drop all that was written. The first keeps the files, to write over them. */
void temp_files_rewind(struct temp_file_set *temp_files);
void temp_files_clear(struct temp_file_set *temp_files);
