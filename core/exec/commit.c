/* Commits a root unit: its databases one after another, since they may refuse, and then its files.
 *
 * One database or one rename is atomic by itself. For more, the intent goes to the journal first, with a mark for each
 * database. The first database's commit then decides for the whole; with none, the intent itself does. */
#include "exec/unit_private.h"

#include "base/host.h"
#include "plan/kept.h"

#include <string.h>

enum { MAX_TOLD_PARTS = 40 };

struct commit {
    struct units *units;
    struct weir_arena arena;
    struct intent intent;
    struct session **sessions; /* as the intent's databases */
    bool is_journalled;
};

/* Writes the file of `first`, with each value that is for it. */
static bool put_kept_file(struct commit *commit, struct unit *root, const struct value_to_keep *first,
                          struct weir_error *error)
{
    struct weir_host *host = commit->units->model.host;
    struct weir_text text = {.memory = commit->arena.memory};
    struct weir_parameter *values;
    size_t count;
    struct file *file = file_create_aside(host, first->path, error);
    bool put = file && (file_target(file) || weir_fail(error, "%s is not a plain file", first->path)) &&
               kept_load(host, first->path, &commit->arena, &values, &count, error);
    for (const struct value_to_keep *kept = first; put && kept; kept = kept->next)
        if (strcmp(kept->path, first->path) == 0 && (put = WEIR_ARENA_EXTEND(&commit->arena, values, count)))
            values[count++] = (struct weir_parameter){.name = kept->name, .value = kept->value};
    if (put)
        file_guard_target(file);
    put = put && kept_format(values, count, &text, error) && file_write(file, text.bytes, text.length, error) &&
          file_prepare(file, error) && unit_put_file(root, file, error);
    weir_text_free(&text);
    file_close(file);
    return put;
}

static bool put_kept_values(struct commit *commit, struct unit *root, struct weir_error *error)
{
    for (const struct value_to_keep *kept = root->kept; kept; kept = kept->next) {
        const struct value_to_keep *first = root->kept;
        while (strcmp(first->path, kept->path) != 0)
            first = first->next;
        if (first == kept && !put_kept_file(commit, root, kept, error))
            return false;
    }
    return true;
}

static bool list_databases(struct commit *commit, const struct unit *root)
{
    struct intent *intent = &commit->intent;
    for (struct session *session = sessions_latest(root->sessions); session; session = session->earlier) {
        if (!session->def->has_written(session))
            continue;
        if (!WEIR_ARENA_EXTEND(&commit->arena, commit->sessions, intent->database_count) ||
            !WEIR_ARENA_EXTEND(&commit->arena, intent->databases, intent->database_count))
            return false;
        commit->sessions[intent->database_count] = session;
        intent->databases[intent->database_count++] =
            (struct marked_database){session->def->type.name, session->name, ""};
    }
    return true;
}

/* One that has changed nothing commits at once, and is dropped from the intent. */
static bool mark_databases(struct commit *commit, struct weir_error *error)
{
    struct intent *intent = &commit->intent;
    struct journal *journal = commit->units->journal;
    size_t count = 0;
    for (size_t i = 0; i < intent->database_count; i++) {
        struct session *session = commit->sessions[i];
        struct marked_database database = intent->databases[i];
        struct commit_mark mark = {.run = journal_id(journal)};
        if (!session->def->mark_commit(session, &mark, error) || (!mark.text && !session->def->commit(session, error)))
            return weir_fail_within(error, "%s", session->name);
        if (mark.trace &&
            !journal_add_marked(journal, &(struct marked_database){database.type, database.name, mark.trace}, error))
            return false;
        database.mark = mark.text;
        commit->sessions[count] = session;
        intent->databases[count] = database;
        count += mark.text != NULL;
    }
    intent->database_count = count;
    return true;
}

/* The last commit's intent must be gone from the disk before one that bypasses the journal is on it. */
static bool record_intent(struct commit *commit, struct weir_error *error)
{
    struct intent *intent = &commit->intent;
    struct journal *journal = commit->units->journal;
    if (intent->database_count + intent->step_count > 1 && !mark_databases(commit, error))
        return false;
    size_t parts = intent->database_count + intent->step_count;
    commit->is_journalled = parts > 1;
    return commit->is_journalled ? journal_write_intent(journal, intent, error)
                                 : !parts || journal_sync(journal, error);
}

/* Progress is synced unless the one database can be asked, so that only one is ever in doubt. */
static bool commit_databases(struct commit *commit, struct weir_error *error)
{
    struct intent *intent = &commit->intent;
    struct journal *journal = commit->units->journal;
    while (intent->done < intent->database_count) {
        struct session *session = commit->sessions[intent->done];
        if (!session->def->commit(session, error))
            return weir_fail_within(error, "%s", session->name);
        bool syncs = intent->database_count > 1 || !*intent->databases[intent->done].mark;
        intent->done++;
        if (commit->is_journalled &&
            !(journal_write_progress(journal, intent->done, error) && (!syncs || journal_sync(journal, error))))
            return false;
    }
    return true;
}

void record_partial_commit(struct units *units, const struct intent *intent, enum commit_state next)
{
    static const char *const states[] = {
        [COMMIT_UNCHANGED] = "unchanged", [COMMIT_DONE] = "committed", [COMMIT_UNKNOWN] = "unknown"};
    size_t count = intent->database_count + intent->step_count;
    units->records = WEIR_ARENA_NEW(&units->arena, struct commit_record, count);
    units->record_count = 0;
    for (size_t i = 0; units->records && i < count; i++) {
        const struct file_step *step = i < intent->database_count ? NULL : &intent->steps[i - intent->database_count];
        struct commit_record record = {
            .kind = step ? "file" : "connection",
            .name = weir_arena_text(&units->arena,
                                    step ? path_shown(step->to ? step->to : step->from) : intent->databases[i].name),
            .state = states[i < intent->done    ? COMMIT_DONE
                            : i == intent->done ? next
                                                : COMMIT_UNCHANGED]};
        bool is_move = step && step->from && step->to && !path_is_staged(step->from);
        if (record.name)
            units->records[units->record_count++] = record;
        if (record.name && i < MAX_TOLD_PARTS)
            units->note(units->context,
                        weir_format(&units->arena, "%s: the %s %s%s%s", record.state,
                                    !step        ? "connection"
                                    : is_move    ? "move of"
                                    : !step->to  ? "deletion of"
                                    : step->from ? "file"
                                                 : "folder",
                                    is_move ? path_shown(step->from) : "", is_move ? " to " : "", record.name));
    }
    if (count > MAX_TOLD_PARTS)
        units->note(units->context,
                    weir_format(&units->arena, "and %zu more, which --report lists", count - MAX_TOLD_PARTS));
}

static enum weir_outcome fail_commit(struct commit *commit, struct weir_error *error)
{
    struct journal *journal = commit->units->journal;
    const struct intent *intent = &commit->intent;
    struct weir_error ignored;
    if (!intent->done && !error->is_in_doubt &&
        (!commit->is_journalled || !journal_has_intent(journal) || journal_abandon_intent(journal, &ignored)))
        return WEIR_FAILED;
    record_partial_commit(commit->units, intent, error->is_in_doubt ? COMMIT_UNKNOWN : COMMIT_UNCHANGED);
    if (commit->is_journalled)
        commit->units->note(commit->units->context, "the next run will finish this commit, or say what it needs");
    return WEIR_PARTIAL;
}

static enum weir_outcome commit_lone_file(struct commit *commit, struct file *file, struct weir_error *error)
{
    if (journal_sync(commit->units->journal, error) && file_commit(file, error))
        return WEIR_SUCCEEDED;
    commit->intent =
        (struct intent){.steps = &(struct file_step){.from = STAGED_PREFIX, .to = file_name(file)}, .step_count = 1};
    return fail_commit(commit, error);
}

static enum weir_outcome commit_in_turn(struct commit *commit, struct unit *root, struct weir_error *error)
{
    struct journal *journal = commit->units->journal;
    struct intent *intent = &commit->intent;
    changes_use(root->changes);
    if ((journal_has_intent(journal) && !weir_fail(error, "an earlier commit is unfinished")) ||
        !put_kept_values(commit, root, error) || !list_databases(commit, root))
        return WEIR_FAILED;
    changes_use(NULL);
    struct file *lone = intent->database_count ? NULL : changes_lone_file(root->changes);
    if (lone)
        return commit_lone_file(commit, lone, error);
    if (!changes_prepare(root->changes, intent, error))
        return WEIR_FAILED;
    if (!record_intent(commit, error) || !commit_databases(commit, error) ||
        !intent_take_steps(commit->units->model.host, intent, journal, false, error))
        return fail_commit(commit, error);
    /* If this fails, the next run finds every step taken. */
    journal_drop_intent(journal, &(struct weir_error){0});
    return WEIR_SUCCEEDED;
}

enum weir_outcome commit_root(struct unit *root, struct weir_error *error)
{
    struct commit commit = {.units = root->units, .arena.memory = root->units->model.memory};
    error->is_in_doubt = false;
    journal_lock(commit.units->journal);
    enum weir_outcome outcome = commit_in_turn(&commit, root, error);
    journal_unlock(commit.units->journal);
    if (outcome == WEIR_PARTIAL && !commit.is_journalled)
        changes_undo(root->changes, root->savepoint);
    weir_arena_clear(&commit.arena);
    return outcome;
}
