/* Bytes that are put on disk and read back as they are, at any offset. For many threads at once. */
#pragma once

#include "base/file.h"
#include "values/value.h"

#include <pthread.h>

/* Bytes in memory, or else at an offset in a file. */
struct extent {
    char *bytes;
    struct file *file;
    uint64_t offset;
};

enum { SCRATCH_LANES = 4 };

/* The system lets one thread at a time write to a file, so there is one for each lane, made when first written to. */
struct scratch_file {
    struct weir_host *host;
    const char *folder;
    struct scratch_lane {
        pthread_mutex_t lock;
        struct file *file;
        uint64_t size;
    } lanes[SCRATCH_LANES];
};

struct scratch_file scratch_start(struct weir_host *host, const char *folder);
/* Sets the extent's file and offset. */
bool scratch_write(struct scratch_file *scratch, struct span bytes, struct extent *extent, struct weir_error *error);

/* These two are for one thread, and drop all that was written. The first keeps the files, to write over them. */
void scratch_rewind(struct scratch_file *scratch);
void scratch_clear(struct scratch_file *scratch);
