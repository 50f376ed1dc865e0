/* Commits a prepared flow's databases and files, one after another. Databases go first, as a commit is likelier to
 * fail than a rename. If one fails once another has changed, the run says what became of each. */
#include "exec/runtime.h"

#include "base/file.h"
#include "plan/sessions.h"

struct commit_target {
    const char *name;
    struct session *session; /* or else: */
    struct running_operator *op;
    struct file *file;
};

struct commit_targets {
    struct weir_arena arena;
    struct commit_target *items;
    size_t count;
};

static void add_target(struct commit_targets *targets, struct commit_target target)
{
    if (WEIR_ARENA_EXTEND(&targets->arena, targets->items, targets->count))
        targets->items[targets->count++] = target;
}

static bool list_targets(struct execution *execution, struct commit_targets *targets)
{
    for (struct session *session = sessions_latest(execution->attempt->sessions); session; session = session->earlier)
        if (session->def->has_written && session->def->has_written(session))
            add_target(targets, (struct commit_target){.name = session->name, .session = session});
    for (size_t place = 0; place < execution->operator_count; place++) {
        struct running_operator *op = operator_at(execution, place);
        struct file *file = op->opened && op->def->prepared_file ? op->def->prepared_file(&op->op) : NULL;
        if (file && file_target(file))
            add_target(targets, (struct commit_target){.name = file_name(file), .op = op, .file = file});
    }
    return !targets->arena.exhausted;
}

static bool commit_target(const struct commit_target *target, struct weir_error *error)
{
    if (target->file)
        return file_commit(target->file, error);
    return target->session->def->commit(target->session, error) || weir_fail_within(error, "%s", target->name);
}

static void stop_partway(struct attempt *attempt, const struct commit_targets *targets, size_t failed,
                         const struct weir_error *error)
{
    struct weir_run *run = attempt->run;
    pthread_mutex_lock(&run->lock);
    run->commits = WEIR_ARENA_NEW(&run->arena, struct commit_record, targets->count);
    for (size_t i = 0; i < targets->count; i++) {
        const struct commit_target *target = &targets->items[i];
        struct commit_record record = {.kind = target->file ? "file" : "connection",
                                       .name = weir_arena_text(&run->arena, target->name),
                                       .state = i < failed                          ? "committed"
                                                : i == failed && error->is_in_doubt ? "unknown"
                                                                                    : "unchanged"};
        attempt_note_locked(attempt, WEIR_NOTE_REMARK, NULL,
                            weir_format(&run->arena, "%s: the %s %s", record.state, record.kind, target->name));
        if (run->commits && record.name)
            run->commits[run->commit_count++] = record;
    }
    attempt_stop_locked(attempt, WEIR_PARTIAL, targets->items[failed].op, error);
    pthread_mutex_unlock(&run->lock);
}

void execution_commit(struct execution *execution)
{
    struct attempt *attempt = execution->attempt;
    struct commit_targets targets = {.arena.memory = &execution->run->memory};
    struct weir_error error = {0};
    if (!list_targets(execution, &targets)) {
        attempt_stop(attempt, WEIR_FAILED, NULL, NULL);
    } else if (attempt_begin_commit(attempt)) {
        size_t done = 0;
        while (done < targets.count && commit_target(&targets.items[done], &error))
            done++;
        if (done < targets.count && (done > 0 || error.is_in_doubt))
            stop_partway(attempt, &targets, done, &error);
        else if (done < targets.count)
            attempt_stop(attempt, WEIR_FAILED, targets.items[done].op, &error);
    }
    weir_arena_clear(&targets.arena);
}
