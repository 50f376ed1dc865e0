/* All that weir itself keeps in --temp-dir is appended to a spill file, which makes its files when they are first
 * needed and counts what is written. It stores bytes as they are, so they can be read at random; exec/spill.h adds
 * compressed blocks on top.
 *
 * The system lets one thread at a time write to a file, so a spill file is a set of stripes, each a file of its own,
 * and a writer that finds one busy goes on to the next. A lone writer only ever uses the first. */
#pragma once

#include "base/file.h"

#include <pthread.h>

enum { MAX_STRIPES = 16 };

/* Where files are made, and who is told of the bytes written. */
struct spill_target {
    struct weir_host *host;
    const char *folder;
    void (*count)(void *context, uint64_t bytes); /* may be NULL; called by the thread that writes */
    void *context;
};

struct spill_file {
    struct spill_target target;
    struct stripe {
        pthread_mutex_t lock;
        struct file *file; /* NULL until it is needed */
        uint64_t size;
    } stripes[MAX_STRIPES];
};

/* Bytes in memory, or else at an offset in a file. */
struct spill_extent {
    char *bytes;
    struct file *file;
    uint64_t offset;
};

struct spill_file spill_file_start(struct spill_target target);

/* For any thread. Sets the file and offset of `extent`, which may be NULL. */
bool spill_file_append(struct spill_file *spill, const void *bytes, size_t size, struct spill_extent *extent,
                       struct weir_error *error);
/* The same, with a header just before the bytes, which is not counted. `*place` is the bytes' offset times MAX_STRIPES,
 * plus their stripe. */
bool spill_file_append_block(struct spill_file *spill, const void *header, size_t header_size, const void *bytes,
                             size_t size, uint64_t *place, struct weir_error *error);

/* What a lone writer has appended lies end to end, and these two see all of it. */
uint64_t spill_file_size(const struct spill_file *spill);
bool spill_file_read(const struct spill_file *spill, void *bytes, size_t size, uint64_t offset,
                     struct weir_error *error);

/* These two are for one thread, and drop all that was written. The first keeps the files, to write over them. */
void spill_file_rewind(struct spill_file *spill);
void spill_file_clear(struct spill_file *spill);
