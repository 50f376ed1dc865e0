/* Settles the commits of runs that were killed. If every database committed, the files follow. If none did, nothing
 * has changed. Anything else is for the user to decide. */
#include "exec/unit_private.h"

#include "plan/registry.h"

struct recovery {
    struct units *units;
    enum weir_recovery decision;
};

bool erase_traces(const struct journal *journal)
{
    size_t count;
    const struct marked_database *marked = journal_marked(journal, &count);
    bool erased = true;
    WEIR_EACH (database, marked, count) {
        const struct connection_def *def = connection_def_find(database->type);
        erased &= !def || !def->erase_trace || def->erase_trace(def, database->mark);
    }
    return erased;
}

static enum commit_state ask(struct units *units, const struct marked_database *database, struct weir_error *error)
{
    const struct connection_def *def = connection_def_find(database->type);
    if (!def || !def->find_commit || !*database->mark) {
        weir_fail(error, "it keeps no record of its commits");
        return COMMIT_UNKNOWN;
    }
    struct sessions *sessions = sessions_create_like(&units->model, true);
    enum commit_state state =
        sessions ? def->find_commit(def, sessions, database->name, database->mark, error) : COMMIT_UNKNOWN;
    sessions_free(sessions);
    return state;
}

static bool fail_undecided(struct units *units, const struct intent *intent, enum commit_state next,
                           struct weir_error *error)
{
    const char *name = intent->databases[intent->done].name;
    struct weir_error cause = *error;
    record_partial_commit(units, intent, next);
    if (next == COMMIT_UNKNOWN)
        return weir_fail(
            error,
            "an earlier run was cut short, and whether %s committed is unknown: %s. If the work is there, run "
            "again with --recover finish; if not, with --recover undo",
            name, weir_error_text(&cause));
    return weir_fail(
        error,
        "an earlier run was cut short after %s had committed and before %s did. Make them agree, and run again "
        "with --recover finish to put the files and kept values in place, or --recover undo to drop those",
        intent->databases[intent->done - 1].name, name);
}

static bool finish(const struct recovery *recovery, struct journal *journal, struct intent *intent,
                   struct weir_error *error)
{
    struct units *units = recovery->units;
    if (intent->done < intent->database_count)
        intent->done = intent->database_count;
    WEIR_EACH (step, intent->steps, recovery->decision == WEIR_RECOVER_FINISH ? intent->step_count : 0) {
        step->replaces |= step->to_version != 0;
        step->to_version = 0;
    }
    if (journal_write_progress(journal, intent->done, error) && journal_sync(journal, error) &&
        intent_take_steps(units->model.host, intent, journal, true, error))
        return true;
    record_partial_commit(units, intent, COMMIT_UNCHANGED);
    struct weir_error cause = *error;
    return weir_fail(
        error,
        "cannot finish the commit of an earlier run: %s. Mend that and run again; or add --recover finish to "
        "write over what has changed, or --recover undo to drop the rest of the commit",
        weir_error_text(&cause));
}

static bool settle(const struct recovery *recovery, struct journal *journal, struct intent *intent,
                   struct weir_error *error)
{
    struct units *units = recovery->units;
    bool asks = intent->done < intent->database_count;
    enum commit_state next = asks ? ask(units, &intent->databases[intent->done], error) : COMMIT_DONE;
    if (asks && next == COMMIT_DONE && ++intent->done < intent->database_count)
        next = COMMIT_UNCHANGED;
    bool finishes = next == COMMIT_DONE;
    if (!finishes && (next == COMMIT_UNKNOWN || intent->done)) {
        if (recovery->decision == WEIR_RECOVER_IF_KNOWN)
            return fail_undecided(units, intent, next, error);
        finishes = recovery->decision == WEIR_RECOVER_FINISH;
    }
    if (finishes && !finish(recovery, journal, intent, error)) {
        if (recovery->decision != WEIR_RECOVER_UNDO)
            return false;
        finishes = false;
    }
    *error = (struct weir_error){0};
    units->note(units->context, finishes ? "finished the commit of an earlier run, which was cut short"
                                         : "dropped the commit of an earlier run, which was cut short");
    return journal_drop_intent(journal, error) && journal_sync(journal, error);
}

static bool recover_one(void *context, struct journal *journal, struct intent *intent, struct weir_error *error)
{
    if (intent && !settle(context, journal, intent, error))
        return false;
    erase_traces(journal);
    return true;
}

static bool note_intent(void *found, struct journal *journal, struct intent *intent, struct weir_error *error)
{
    (void)journal, (void)error;
    *(bool *)found |= intent != NULL;
    return true;
}

const char *weir_unfinished_commit(struct weir_host *host, const char *project_path)
{
    bool found = false;
    journals_visit_abandoned(weir_host_memory(host), project_path, false, note_intent, &found, &(struct weir_error){0});
    return found ? "a commit was cut short; the next run will finish or undo it" : NULL;
}

enum weir_outcome units_recover(struct units *units, enum weir_recovery decision, struct weir_error *error)
{
    const struct session *model = &units->model;
    const char *path = model->settings.plan->path;
    if (model->mode == WEIR_COMMIT) {
        struct recovery recovery = {units, decision};
        if (journals_visit_abandoned(model->memory, path, true, recover_one, &recovery, error))
            return WEIR_SUCCEEDED;
        return units->records ? WEIR_PARTIAL : WEIR_FAILED;
    }
    const char *caution = weir_unfinished_commit(model->host, path);
    if (caution)
        units->note(units->context, caution);
    return WEIR_SUCCEEDED;
}
