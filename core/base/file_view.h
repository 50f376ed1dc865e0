/* The changes that wait, as a list and by path. Shared by the files that implement file_changes.h. */
#pragma once

#include "base/file_private.h"

#include <pthread.h>

/* A path that a change touches, or a folder above one. */
struct touched_path {
    const char *text;
    struct touched_path *parent, *first_child, *next_sibling;
    struct file_change *latest;
    size_t stage, stage_below; /* the last that touches it, and something inside it */
};

/* As a file_step. A file that is written is a rename, from the name under which it waits. */
struct file_change {
    size_t number;
    struct touched_path *from, *to;
    struct file_change *earlier, *earlier_at_from, *earlier_at_to;
    struct file_change *rewritten; /* the one that wrote the file which this one replaces, or NULL */
    const char *source;            /* where `from` is until the commit; NULL for a new folder */
    uint64_t from_version, to_version;
    int lock; /* on `to`, or -1 */
    bool is_written, replaces, is_void;
};

struct read_file {
    const char *path;
    uint64_t version;
    struct read_file *earlier;
    size_t number;
};

struct file_changes {
    struct weir_arena arena;
    struct journal *journal;
    struct name_table paths, pinned;
    struct file_change *latest;
    struct file *lone;

    bool remembers_reads;
    pthread_mutex_t lock; /* over these, and the arena while threads read: */
    struct name_table reads;
    struct read_file *last_read;
};

enum presence { PATH_REAL, PATH_GONE, PATH_NEW_FOLDER };

/* Where a located path leads now. PATH_REAL sets `real`, which need not exist. */
enum presence view_resolve(const struct file_changes *changes, const char *path, char real[PATH_MAX]);
/* The nearest folder above a located path that is on the disk: as it is seen, and where it is now. */
void view_real_folder(const struct file_changes *changes, const char *path, char seen[PATH_MAX], char real[PATH_MAX]);
/* Like lstat, for a located path. */
bool view_status(const struct file_changes *changes, const char *path, struct stat *status);
/* The sorted names in a located folder. False with errno set. */
bool view_list(const struct file_changes *changes, const char *folder, struct weir_arena *arena, const char ***names,
               size_t *count);
/* Adds a change between located paths, of which one may be NULL. NULL when out of memory. */
struct file_change *view_add(struct file_changes *changes, const char *from, const char *to);
