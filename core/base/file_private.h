/* Shared by the files that implement file.h. */
#pragma once

#include "base/file_changes.h"
#include "base/host.h"
#include "base/name_table.h"

#include <errno.h>

struct file {
    struct weir_host *host;
    int descriptor;
    struct stat opened;
    const atomic_bool *cancel;
    struct aside *aside; /* NULL unless it is to take another file's place */
    size_t unsent_bytes; /* written since the system was last asked to start on the disk */
    char name[];
};

/* A system call's result, unless a fault is injected in its place. */
#define SYSTEM_CALL(host, call) (fault_strikes(&(host)->file_faults) ? (errno = EIO, -1) : (call))

/* Takes the descriptor, even on failure. A negative one is a failure to `verb`, explained by errno. */
struct file *file_adopt(struct weir_host *host, int descriptor, const char *verb, const char *name,
                        struct weir_error *error);
/* Fails with "cannot VERB NAME: " and errno's reason. */
bool file_fail(struct weir_error *error, const char *verb, const char *name);
/* Whether two looks at a file found it the same. */
bool same_version(const struct stat *left, const struct stat *right);
void aside_free(struct aside *aside);
/* Gives a prepared file a name that outlasts it. If it guards its target, also that one's version and lock. */
bool aside_hand_over(struct file *file, const char *name, uint64_t *version, int *lock, struct weir_error *error);
/* What would refuse a rename from or to the target, though its folder can be written; or NULL. */
const char *obstacle_to_rename(const char *folder, const char *target);
int rename_unless_taken(const char *from, const char *to);
bool fail_overtaken(const char *path, bool is_made, struct weir_error *error);

/* Follows symbolic links in the last part of a path, even to a file that is not there. */
bool path_follow_links(const char *path, char target[PATH_MAX]);
/* Sets `path` to a name in the folder. False, with errno set, if that is too long. */
bool path_join(char path[PATH_MAX], const char *folder, const char *format, ...) WEIR_PRINTF(3, 4);
bool state_path(const char *name, char path[PATH_MAX], struct weir_error *error);
/* With those above it. False with errno set. */
bool make_folders(const char *path, mode_t mode);
/* Syncs the folder that the path is in, unless the table has it. */
bool folder_sync_once(const char *path, struct name_table *synced, struct weir_error *error);

enum { NO_FILE = 1, MAX_LINKS = 40 };

/* A number above NO_FILE that changes when a file is written or another takes its name, and not when it is moved. */
uint64_t path_version(const char *path);

/* Makes a path absolute, with no dots or links in it; its last part stays unless it `follows`. `changes` may be NULL.
 * False with errno set. */
bool view_locate(const struct file_changes *changes, const char *path, bool follows, char located[PATH_MAX]);
/* False when out of memory. */
bool changes_note_read(struct file_changes *changes, const char *path);
/* For a file to be written: the folder on the disk where it can wait, and where the file that it replaces would be. */
bool changes_find_room(struct file_changes *changes, const char *path, char target[PATH_MAX], char folder[PATH_MAX],
                       struct weir_error *error);
