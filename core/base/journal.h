/* The record on disk from which a commit that was cut short can be finished or undone. Each run has its own, from
 * its first need until it ends, in a hidden folder beside the project. */
#pragma once

#include "base/file.h"

/* Files that wait for a commit have names that begin so. */
#define STAGED_PREFIX ".weir-"

/* A rename; or with no `from` a new folder, and with no `to` a removal. Paths are absolute. */
struct file_step {
    const char *from, *to;
    uint64_t from_version, to_version; /* what must be there (see path_version); 0 for anything */
    bool replaces;
    bool starts_stage; /* it touches a path that an earlier step did, so those must be on the disk first */
};

/* `mark` is what the connection needs to tell whether it committed, or "" if it cannot. */
struct marked_database {
    const char *type, *name, *mark;
};

/* A commit's databases, and then its steps, in the order that they change. */
struct intent {
    struct marked_database *databases;
    struct file_step *steps;
    size_t database_count, step_count;
    size_t done; /* of both together */
};

struct journal;

/* Writes nothing yet. NULL when out of memory. */
struct journal *journal_create(struct weir_memory *memory, const char *project_path);
/* Removes the record, unless it `keeps` it for recovery. Accepts NULL. */
void journal_free(struct journal *journal, bool keeps);
/* Tells this run's files and marks from those of others. */
const char *journal_id(const struct journal *journal);

/* For any thread: gives a new name for a file in this folder, which recovery would remove. */
bool journal_name_file(struct journal *journal, const char *folder, struct weir_label *name, struct weir_error *error);

/* ---- One commit at a time, between these two */

void journal_lock(struct journal *journal);
void journal_unlock(struct journal *journal);

/* Each database that a mark was left in, once. */
const struct marked_database *journal_marked(const struct journal *journal, size_t *count);
bool journal_add_marked(struct journal *journal, const struct marked_database *database, struct weir_error *error);
/* It is on the disk when this returns. */
bool journal_write_intent(struct journal *journal, const struct intent *intent, struct weir_error *error);
bool journal_has_intent(const struct journal *journal);
bool journal_write_progress(struct journal *journal, size_t done, struct weir_error *error);
/* The commit is finished, or will never be. */
bool journal_drop_intent(struct journal *journal, struct weir_error *error);
/* For one that must never be acted on: drops and syncs it, or failing that removes the whole record. */
bool journal_abandon_intent(struct journal *journal, struct weir_error *error);
/* Progress and drops are on the disk only after this. */
bool journal_sync(struct journal *journal, struct weir_error *error);

/* Takes the intent's remaining steps, and syncs their folders. `journal` may be NULL if there is just one. If it
 * `resumes`, it passes over those that prove to be taken. */
bool intent_take_steps(struct weir_host *host, struct intent *intent, struct journal *journal, bool resumes,
                       struct weir_error *error);
/* For a step of the stage that was cut short. */
bool step_is_taken(const struct file_step *step);

/* ---- What runs that were killed have left */

/* `intent` is NULL if no commit was under way. */
typedef bool journal_visit(void *context, struct journal *journal, struct intent *intent, struct weir_error *error);

/* Stops at the first visit that fails. A visit `repairs` unless it only looks; the record and its files then go. */
bool journals_visit_abandoned(struct weir_memory *memory, const char *project_path, bool repairs, journal_visit *visit,
                              void *context, struct weir_error *error);
