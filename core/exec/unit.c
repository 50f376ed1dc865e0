/* How units nest. All that lie in one root share its sessions and its changes to files, whose savepoints form a stack.
 * So only one chain of units, from the root inwards, has its turn at a time, and it keeps it until it ends. */
#include "exec/unit_private.h"

#include "base/clock.h"
#include "base/host.h"

#include <string.h>

enum { CANCEL_POLL_NANOSECONDS = 50000000 };

struct units *units_create(const struct session *model, unit_note *note, void *context)
{
    struct units *units = weir_alloc(model->memory, sizeof *units);
    if (!units)
        return NULL;
    *units = (struct units){.model = *model,
                            .note = note,
                            .context = context,
                            .sessions = sessions_create_like(model, true),
                            .journal = journal_create(model->memory, model->settings.plan->path),
                            .rescued_rows =
                                spill_file_start((struct spill_target){.host = model->host, .folder = model->temp_dir}),
                            .lock = PTHREAD_MUTEX_INITIALIZER,
                            .arena.memory = model->memory};
    condition_init(&units->turn_passed);
    if (units->sessions && units->journal && (model->mode != WEIR_DRY_RUN || (units->dry = unit_begin(units, NULL))))
        return units;
    units_free(units);
    return NULL;
}

void units_free(struct units *units)
{
    if (!units)
        return;
    if (units->dry)
        unit_undo(units->dry, true);
    sessions_free(units->sessions);
    /* A stale intent must not outlast the mark that would settle it. */
    struct journal *journal = units->journal;
    if (journal)
        journal_free(journal, journal_has_intent(journal) || !journal_sync(journal, &(struct weir_error){0}) ||
                                  !erase_traces(journal));
    spill_file_clear(&units->rescued_rows);
    pthread_cond_destroy(&units->turn_passed);
    weir_arena_clear(&units->arena);
    weir_free(units);
}

const struct commit_record *units_records(const struct units *units, size_t *count)
{
    *count = units->record_count;
    return units->records;
}

struct unit *unit_begin(struct units *units, struct unit *parent)
{
    struct unit *unit = weir_alloc(units->model.memory, sizeof *unit);
    if (!unit)
        return NULL;
    parent = parent ? parent : units->dry;
    *unit = (struct unit){.units = units,
                          .parent = parent,
                          .root = parent ? parent->root : unit,
                          .depth = parent ? parent->depth + 1 : 0};
    return unit;
}

/* ---- Turns */

static bool lies_in(const struct unit *unit, const struct unit *outer)
{
    while (unit && unit != outer)
        unit = unit->parent;
    return unit == outer;
}

static bool wait_for_turn(struct unit *unit, const atomic_bool *stopping)
{
    struct units *units = unit->units;
    pthread_mutex_lock(&units->lock);
    bool is_free;
    while (!(is_free = lies_in(unit, unit->root->holder)) && !*stopping)
        condition_wait_until(&units->turn_passed, &units->lock, clock_now() + CANCEL_POLL_NANOSECONDS);
    if (is_free)
        unit->root->holder = unit;
    pthread_mutex_unlock(&units->lock);
    return is_free;
}

static void break_root(struct unit *root, const struct weir_error *cause)
{
    if (!root->is_broken) {
        root->breakage = *cause;
        weir_fail_within(&root->breakage, "the transaction cannot go on");
    }
    root->is_broken = true;
}

static bool check_unbroken(const struct unit *root, struct weir_error *error)
{
    if (root->is_broken)
        *error = root->breakage;
    return !root->is_broken;
}

static void set_savepoints(struct unit *unit)
{
    if (!unit || unit->has_turn)
        return;
    set_savepoints(unit->parent);
    struct unit *root = unit->root;
    struct weir_error error = {0};
    if (unit == root) {
        root->sessions = sessions_create_for_unit(unit->units->sessions);
        root->changes = changes_create(unit->units->model.memory, unit->units->journal);
    }
    if (root->changes && unit != root)
        unit->savepoint = changes_save(root->changes);
    if (!root->sessions || !root->changes ||
        (!root->is_broken && !sessions_savepoint(root->sessions, SAVEPOINT_SET, unit->depth, &error)))
        break_root(root, &error);
    unit->has_turn = true;
}

struct sessions *unit_enter(struct unit *unit, const struct weir_plan *plan, const atomic_bool *stopping,
                            struct weir_error *error)
{
    if (!wait_for_turn(unit, stopping)) {
        weir_fail(error, "cancelled");
        return NULL;
    }
    set_savepoints(unit);
    if (!check_unbroken(unit->root, error))
        return NULL;
    unit->is_entered = true;
    changes_use(unit->root->changes);
    sessions_begin_task(unit->root->sessions, plan, stopping);
    return unit->root->sessions;
}

/* ---- What a unit holds */

/* Takes the value. */
static void add_kept(struct unit *unit, struct value_to_keep *value)
{
    struct value_to_keep **link = &unit->kept;
    while (*link && (strcmp((*link)->name, value->name) != 0 || strcmp((*link)->path, value->path) != 0))
        link = &(*link)->next;
    value->next = *link ? (*link)->next : NULL;
    weir_free(*link);
    *link = value;
}

bool unit_keep(struct unit *unit, const char *path, const char *name, const char *value)
{
    struct value_to_keep *kept = weir_alloc(unit->units->model.memory, sizeof *kept + strlen(path) + strlen(name) +
                                                                           (value ? strlen(value) : 0) + 3);
    if (!kept)
        return false;
    char *room = stpcpy(kept->path, path) + 1;
    kept->name = room;
    room = stpcpy(room, name) + 1;
    kept->value = value ? memcpy(room, value, strlen(value) + 1) : NULL;
    pthread_mutex_lock(&unit->units->lock);
    add_kept(unit, kept);
    pthread_mutex_unlock(&unit->units->lock);
    return true;
}

bool unit_put_file(struct unit *unit, struct file *file, struct weir_error *error)
{
    return !file || !file_target(file) || changes_put(unit->root->changes, file, unit == unit->root, error);
}

void unit_add_rescue(struct unit *unit, struct rescue *rescue)
{
    pthread_mutex_lock(&unit->units->lock);
    rescue->next = NULL;
    *(unit->rescues ? &unit->last_rescue->next : &unit->rescues) = rescue;
    unit->last_rescue = rescue;
    pthread_mutex_unlock(&unit->units->lock);
}

struct spill_file *unit_rescue_file(struct unit *unit)
{
    return &unit->units->rescued_rows;
}

static bool is_outermost(const struct unit *unit)
{
    return !unit->parent || unit->parent == unit->units->dry;
}

bool unit_prepare(struct unit *unit, struct weir_error *error)
{
    if (!is_outermost(unit) || unit->is_prepared || !unit->has_turn)
        return true;
    unit->is_prepared = true;
    changes_use(unit->root->changes);
    return sessions_prepare(unit->root->sessions, error);
}

/* ---- Ending */

static bool put_new_databases(struct unit *unit, struct weir_error *error)
{
    for (struct session *session = sessions_latest(unit->root->sessions); session; session = session->earlier) {
        struct file *file = session->def->new_file(session);
        if (file && !(file_prepare(file, error) && unit_put_file(unit, file, error)))
            return false;
    }
    return true;
}

/* Parts the sessions from the task that entered, and readies them for the next if there may be one. */
static bool end_task(struct unit *unit, bool succeeded, struct weir_error *error)
{
    struct sessions *sessions = unit->root->sessions;
    if (!unit->is_entered)
        return true;
    bool ended = sessions_end_task(sessions, unit->depth);
    for (struct session *session = unit->parent ? sessions_latest(sessions) : NULL; session; session = session->earlier)
        if (!session->def->end_task(session, succeeded && ended, error) && ended)
            ended = weir_fail_within(error, "%s", session->name);
    return ended;
}

enum ending { COMMITTED, UNDONE, FORGOTTEN };

/* Rescues go on to the parent, which may be undone too. */
static void free_unit(struct unit *unit, enum ending ending)
{
    struct units *units = unit->units;
    if (unit->has_turn)
        changes_use(NULL);
    pthread_mutex_lock(&units->lock);
    for (struct value_to_keep *value = unit->kept, *next; value; value = next) {
        next = value->next;
        if (ending == COMMITTED && unit->parent)
            add_kept(unit->parent, value);
        else
            weir_free(value);
    }
    if (unit->has_turn)
        unit->root->holder = unit->parent;
    pthread_cond_broadcast(&units->turn_passed);
    pthread_mutex_unlock(&units->lock);
    sessions_free(unit->sessions);
    changes_free(unit->changes);
    for (struct rescue *rescue = unit->rescues, *next; rescue; rescue = next) {
        next = rescue->next;
        if (ending == UNDONE)
            rescue->write(rescue, units, unit->parent);
        if (ending != FORGOTTEN && !is_outermost(unit))
            unit_add_rescue(unit->parent, rescue);
        else
            rescue->release(rescue);
    }
    weir_free(unit);
}

static void go_back(struct unit *unit)
{
    struct unit *root = unit->root;
    struct weir_error error = {0};
    if (!unit->has_turn || !root->sessions || !root->changes)
        return;
    end_task(unit, false, &error);
    error = (struct weir_error){0};
    if (!sessions_savepoint(root->sessions, SAVEPOINT_UNDO, unit->depth, &error))
        break_root(root, &error);
    changes_undo(root->changes, unit->savepoint);
}

void unit_undo(struct unit *unit, bool will_retry)
{
    go_back(unit);
    free_unit(unit, will_retry ? FORGOTTEN : UNDONE);
}

static bool hand_to_parent(struct unit *unit, struct weir_error *error)
{
    if (!unit->has_turn)
        return true;
    if (!sessions_savepoint(unit->root->sessions, SAVEPOINT_RELEASE, unit->depth, error))
        return false;
    changes_merge(unit->root->changes, unit->parent->savepoint.changes, unit->savepoint.changes);
    return true;
}

enum weir_outcome unit_commit(struct unit *unit, struct weir_error *error)
{
    if (!unit->parent && unit->kept)
        set_savepoints(unit);
    bool is_ready = !unit->has_turn || (check_unbroken(unit->root, error) && unit_prepare(unit, error) &&
                                        put_new_databases(unit, error) && end_task(unit, true, error));
    enum weir_outcome outcome = WEIR_FAILED;
    if (is_ready && unit->parent)
        outcome = hand_to_parent(unit, error) ? WEIR_SUCCEEDED : WEIR_FAILED;
    else if (is_ready)
        outcome = unit->has_turn && unit->units->model.mode == WEIR_COMMIT ? commit_root(unit, error) : WEIR_SUCCEEDED;
    if (outcome == WEIR_FAILED) {
        unit_undo(unit, false);
        return outcome;
    }
    if (!unit->parent && unit->has_turn)
        sessions_savepoint(unit->sessions, SAVEPOINT_RELEASE, 0, error);
    free_unit(unit, COMMITTED);
    return outcome;
}
