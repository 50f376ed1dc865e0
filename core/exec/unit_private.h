/* Shared by the files that implement unit.h. */
#pragma once

#include "base/file_changes.h"
#include "base/spill_file.h"
#include "exec/unit.h"
#include "plan/sessions.h"

#include <pthread.h>

struct units {
    struct session model;
    unit_note *note;
    void *context;
    struct sessions *sessions; /* those that last for the run */
    struct journal *journal;
    struct spill_file rescued_rows;
    struct unit *dry; /* in a dry run, around all others */

    pthread_mutex_t lock; /* over whose turn it is, and the units' kept values */
    pthread_cond_t turn_passed;

    /* Under the journal's lock. */
    struct weir_arena arena;
    struct commit_record *records;
    size_t record_count;
};

struct value_to_keep {
    struct value_to_keep *next;
    const char *name, *value;
    char path[]; /* and then the room for those two */
};

struct unit {
    struct units *units;
    struct unit *parent, *root;
    unsigned depth;
    bool has_turn; /* it or one inside it has entered, and so it has its savepoint */
    bool is_entered, is_prepared;
    struct changes_savepoint savepoint;
    struct rescue *rescues, *last_rescue;
    struct value_to_keep *kept;

    /* The root's. */
    struct unit *holder; /* the innermost whose turn it is */
    struct sessions *sessions;
    struct file_changes *changes;
    bool is_broken; /* a savepoint could not be gone back to, because of this: */
    struct weir_error breakage;
};

/* For a root that is prepared. Its changes are undone or put in place, unless they are left for recovery. */
enum weir_outcome commit_root(struct unit *root, struct weir_error *error);
/* Lists and tells what became of each part. The next after those that are done is `next`, and the rest are unchanged.
 */
void record_partial_commit(struct units *units, const struct intent *intent, enum commit_state next);
/* Of the databases that the journal lists. False if one is left. */
bool erase_traces(const struct journal *journal);
