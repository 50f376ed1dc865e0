/* All file I/O goes through here. Every error names the file and the system's reason.
 * The _at calls may come from several threads at once. */
#pragma once

#include "weir/files.h"

#include <limits.h>
#include <sys/stat.h>

struct file;

/* "-" is standard input. */
struct file *file_open(struct weir_host *host, const char *path, struct weir_error *error);
/* A private file with no name, gone when it is closed. Use spill_file.h, unless a library must write over parts of it.
 */
struct file *file_create_spill(struct weir_host *host, const char *folder, struct weir_error *error);
/* A file that takes `path`'s place at file_commit, and leaves no trace if it is closed before. Where changes are in use
 * (file_changes.h), its folder is made among them.
 * Standard output ("-"), a device or a pipe is written to as it is. */
struct file *file_create_aside(struct weir_host *host, const char *path, struct weir_error *error);
/* Accepts NULL. */
void file_close(struct file *file);
/* Whether a file may be opened only for speed. Such files take at most a quarter of what the process may have open. */
bool descriptors_are_plentiful(void);

const char *file_name(const struct file *file);
/* Only a regular file has a size and takes the _at calls. */
bool file_is_regular(const struct file *file);
/* As it was when opened. */
uint64_t file_size(const struct file *file);
/* Fails if the file's size or time of change differs from when it was opened. */
bool file_check_unchanged(struct file *file, struct weir_error *error);
/* While `*flag` is true, a read or write that waits on a pipe gives up. */
void file_cancel_when(struct file *file, const _Atomic bool *flag);

/* `*got` is less than `size` only at the end of the file. */
bool file_read(struct file *file, void *bytes, size_t size, size_t *got, struct weir_error *error);
/* Reads exactly `size` bytes; a file that has become too short is an error. */
bool file_read_at(struct file *file, void *bytes, size_t size, uint64_t offset, struct weir_error *error);
bool file_write(struct file *file, const void *bytes, size_t size, struct weir_error *error);
bool file_write_at(struct file *file, const void *bytes, size_t size, uint64_t offset, struct weir_error *error);
bool file_truncate(struct file *file, uint64_t size, struct weir_error *error);
bool file_sync(struct file *file, struct weir_error *error);
/* Gives a spill file's range back to the file system, where that is possible. */
void file_discard(struct file *file, uint64_t offset, uint64_t size);

/* For a file made aside: prepare syncs it and does all else that can fail; commit puts it in place. */
bool file_prepare(struct file *file, struct weir_error *error);
bool file_commit(struct file *file, struct weir_error *error);
/* Where it will be, past any symbolic link; NULL for a stream. */
const char *file_target(const struct file *file);
/* For one that builds on what it replaces: it is refused unless the target is still as it was when the file
 * was made. Of two such files, in any processes, only one takes its place. */
void file_guard_target(struct file *file);
/* For one that must replace nothing. Only one file at a time, in any process, holds the lock on a path; it lasts until
 * the file is closed. The commit fails if something that took no lock has taken the path meanwhile. */
bool file_lock_path(struct file *file);
/* Makes the names in a folder last through a power cut. */
bool folder_sync(const char *folder, struct weir_error *error);

/* Takes a lock on a name in a folder, which need not be a file's, and leaves no trace. It lasts until path_unlock or
 * the end of the process. False if anyone has it, in this process or another. */
bool path_lock(const char *path, int *lock);
void path_unlock(int lock);

/* Like stat, and sets errno. */
bool path_status(const char *path, struct stat *status);
/* All that a pattern matches, sorted. */
bool path_glob(const char *pattern, struct weir_arena *arena, const char ***paths, size_t *count,
               struct weir_error *error);
/* For a library that opens files by name: where the file is until the commit, or "" if it is gone. */
const char *path_in_view(const char *path, char room[PATH_MAX]);
/* Whether such a path is that of a file which only this run can reach. */
bool path_is_staged(const char *path);
void path_folder(const char *path, char folder[PATH_MAX]);
/* Whether the second is the first, or lies in it. */
bool path_holds(const char *outer, const char *inner);
/* An absolute path for a message: from the working folder, if it is in that. */
const char *path_shown(const char *path);
/* There is no such file; not that it is out of reach. */
bool path_is_missing(const char *path);
/* Whether two paths lead to one file, or would if it were made. */
bool paths_are_one_file(const char *left, const char *right);
/* For comparing many: a text that is the same for just such paths. */
struct path_key {
    char text[PATH_MAX];
};

struct path_key path_key(const char *path);
/* Standard output, a device or a pipe: what is written there cannot be taken back, so a dry run must not. */
bool path_is_stream(const char *path);
