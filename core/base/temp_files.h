/* Temporary files that many threads append to. The system lets one thread at a time write to a file, so a writer that
 * finds a lane taken goes on to the next. A lone writer only ever has the first. */
#pragma once

#include "base/file.h"

#include <pthread.h>

enum { MOST_LANES = 16 };

struct lane {
    pthread_mutex_t lock;
    struct file *file; /* NULL until it is needed */
    uint64_t size;
};

struct lanes {
    struct weir_host *host;
    const char *folder;
    struct lane list[MOST_LANES];
};

struct lanes lanes_start(struct weir_host *host, const char *folder);

/* A lane with an open file, for the caller alone until it leaves; or NULL. */
struct lane *lanes_enter(struct lanes *lanes, struct weir_error *error);
bool lane_append(struct lane *lane, const void *bytes, size_t size, struct weir_error *error);
void lane_leave(struct lane *lane);

/* These two are for one thread, and drop all that was written. The first keeps the files, to write over them. */
void lanes_rewind(struct lanes *lanes);
void lanes_clear(struct lanes *lanes);
