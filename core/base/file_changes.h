/* Changes to files and folders that wait for a commit. Nothing that others can see has changed before then, but a
 * thread that uses them finds the files as they will be, through every call of file.h. */
#pragma once

#include "base/journal.h"

struct file_changes;

/* NULL when out of memory. */
struct file_changes *changes_create(struct weir_memory *memory, struct journal *journal);
/* Leaves the waiting files where they are, so undo them or take their steps first. Accepts NULL. */
void changes_free(struct file_changes *changes);

/* For this thread; NULL is none. Many threads may read through them, while none changes them. */
void changes_use(struct file_changes *changes);
struct file_changes *changes_in_use(void);

/* ---- Changing. Each makes the folders that it needs. One that fails may have done a part. */

/* Takes over a file that was made aside and prepared; the caller still closes it. If it `may_be_alone`, it is not seen
 * yet, and needs no journal unless there is more to commit. */
bool changes_put(struct file_changes *changes, struct file *file, bool may_be_alone, struct weir_error *error);
bool changes_make_folder(struct file_changes *changes, const char *path, struct weir_error *error);
/* Of a file, or of a folder with all that it holds. A folder that may overwrite is merged with the one that is there.
 */
bool changes_move(struct file_changes *changes, const char *from, const char *to, bool overwrites,
                  const _Atomic bool *stopping, struct weir_error *error);
bool changes_copy(struct file_changes *changes, const char *from, const char *to, bool overwrites,
                  const _Atomic bool *stopping, struct weir_error *error);
/* What is not there is no error. */
bool changes_delete(struct file_changes *changes, const char *path, struct weir_error *error);
/* Says that a database is writing to this file, so that it is not whole and cannot be copied. */
bool changes_pin(struct file_changes *changes, const struct stat *file);
bool changes_have_pinned(const struct file_changes *changes, const struct stat *file);

/* ---- Savepoints */

struct changes_savepoint {
    size_t changes, reads;
};

size_t changes_count(const struct file_changes *changes);
/* From the first on, the files that are read are remembered, in case one is then moved, replaced or deleted. */
struct changes_savepoint changes_save(struct file_changes *changes);
/* All zero is the beginning. */
void changes_undo(struct file_changes *changes, struct changes_savepoint savepoint);
/* Says that those from `inner` on will be undone only together with all from `outer` on. A file that was written
 * twice is then kept once. */
void changes_merge(struct file_changes *changes, size_t outer, size_t inner);

/* ---- Committing */

/* The only change, if it was put as one that may be alone; or NULL. It can be given to file_commit. */
struct file *changes_lone_file(const struct file_changes *changes);
/* Fails if another program has changed what the steps rest on. Else lists them, and syncs the files that wait. */
bool changes_prepare(struct file_changes *changes, struct intent *intent, struct weir_error *error);
