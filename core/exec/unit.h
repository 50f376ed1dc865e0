/* A unit of commit: database transactions, changes to files and kept variables, which all take effect or none.
 *
 * Each try of a task runs in a unit of its own, and so does each container or turn with `transaction: true`. A unit
 * that has a parent is a savepoint: to commit it is to hand its work to the parent. */
#pragma once

#include "plan/connection.h"

/* What the units of one run share: the journal, and the sessions that outlast a unit. For any thread. */
struct units;
struct unit;
struct file;

/* What became of a database or a file in a partial commit. */
struct commit_record {
    const char *kind, *name, *state;
};

typedef void unit_note(void *context, const char *text);

/* Each session starts as a copy of `model`, whose plan must outlive the units. In a dry run all lie in one unit that
 * never commits. NULL when out of memory. */
struct units *units_create(const struct session *model, unit_note *note, void *context);
/* Once every unit has ended. Accepts NULL. */
void units_free(struct units *units);
/* Before anything else: finishes or undoes the commits of runs that were killed, and removes what those left.
 * WEIR_PARTIAL if the user must decide. A run that commits nothing only tells of them. */
enum weir_outcome units_recover(struct units *units, enum weir_recovery decision, struct weir_error *error);
/* After WEIR_PARTIAL. They last as long as the units. */
const struct commit_record *units_records(const struct units *units, size_t *count);

/* `parent` may be NULL. Costs only an allocation, and gives NULL when that fails. */
struct unit *unit_begin(struct units *units, struct unit *parent);
/* Before a task reads or writes files or databases; not for a unit that will have others inside it. Tasks that share a
 * unit take turns, so this may wait. Until the unit ends, this thread's file calls see its changes. The plan gives the
 * connections and variables; it and `stopping` must last until then too. */
struct sessions *unit_enter(struct unit *unit, const struct weir_plan *plan, const atomic_bool *stopping,
                            struct weir_error *error);
/* Takes over a destination's prepared file, which may be NULL. */
bool unit_put_file(struct unit *unit, struct file *file, struct weir_error *error);
/* The rows that came to a destination with keep_on_failure. */
struct rescue {
    struct rescue *next;
    /* Writes them again, in a unit of its own inside `parent`, which may be NULL. */
    void (*write)(struct rescue *rescue, struct units *units, struct unit *parent);
    void (*release)(struct rescue *rescue);
};

/* Takes it over. */
void unit_add_rescue(struct unit *unit, struct rescue *rescue);
/* Where its rows can wait. */
struct spill_file *unit_rescue_file(struct unit *unit);
/* Optional: does what can fail of its commit, while the task can still be stopped. */
bool unit_prepare(struct unit *unit, struct weir_error *error);
/* Has the commit set a value in a file of kept values (plan/kept.h). Copies all three. False when out of memory. */
bool unit_keep(struct unit *unit, const char *path, const char *name, const char *value);

/* Both end the unit, on the thread that entered it, and free it. Neither heeds a cancel. */

/* WEIR_SUCCEEDED; WEIR_FAILED, and it is undone; or WEIR_PARTIAL, and nothing more may run. */
enum weir_outcome unit_commit(struct unit *unit, struct weir_error *error);
/* Destinations with keep_on_failure are then written again, unless the work is about to be tried again. */
void unit_undo(struct unit *unit, bool will_retry);
