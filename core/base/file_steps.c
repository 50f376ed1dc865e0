/* Taking a commit's steps. Those of one stage touch different paths, so after a power cut each can be judged by itself,
 * whichever of them reached the disk. */
#include "base/journal.h"

#include "base/file_private.h"
#include "base/name_table.h"

#include <stdio.h>
#include <unistd.h>

/* A file that has come since, under the same name, is not the one to move. */
bool step_is_taken(const struct file_step *step)
{
    if (!step->from)
        return weir_file_exists(step->to);
    uint64_t version = path_version(step->from);
    return version == NO_FILE || (step->from_version && version != step->from_version);
}

static int take(const struct file_step *step)
{
    if (!step->from)
        return mkdir(step->to, 0777) == 0 || errno == EEXIST ? 0 : -1;
    if (!step->to) /* a folder stays if something new has come into it */
        return remove(step->from) == 0 || errno == ENOENT || errno == ENOTEMPTY ? 0 : -1;
    return step->replaces ? rename(step->from, step->to) : rename_unless_taken(step->from, step->to);
}

static bool take_step(struct weir_host *host, const struct file_step *step, bool resumes, struct weir_error *error)
{
    if (resumes && step_is_taken(step))
        return true;
    /* Where a rename is a link and an unlink, it may be half done. */
    if (resumes && step->from && step->to && !step->replaces && paths_are_one_file(step->from, step->to))
        return unlink(step->from) == 0 || file_fail(error, "remove", step->from);
    if (resumes && step->to_version && path_version(step->to) != step->to_version)
        return weir_fail(error, "another program has changed %s meanwhile", step->to);
    if (SYSTEM_CALL(host, take(step)) == 0)
        return true;
    return step->to ? file_fail(error, step->from ? "write" : "make", step->to)
                    : file_fail(error, "remove", step->from);
}

static bool sync_folders(struct weir_host *host, const struct file_step *steps, size_t count, struct weir_error *error)
{
    struct weir_arena arena = {.memory = &host->memory};
    struct name_table synced = {.arena = &arena};
    bool fine = true;
    WEIR_EACH (step, steps, fine ? count : 0)
        fine = (!step->to || folder_sync_once(step->to, &synced, error)) &&
               (!step->from || folder_sync_once(step->from, &synced, error));
    weir_arena_clear(&arena);
    return fine;
}

bool intent_take_steps(struct weir_host *host, struct intent *intent, struct journal *journal, bool resumes,
                       struct weir_error *error)
{
    for (size_t next = intent->done - intent->database_count; next < intent->step_count;) {
        size_t first = next;
        do {
            if (!take_step(host, &intent->steps[next], resumes, error))
                return false;
            intent->done++;
        } while (++next < intent->step_count && !intent->steps[next].starts_stage);
        if (!sync_folders(host, &intent->steps[first], next - first, error))
            return false;
        if (next < intent->step_count &&
            !(journal_write_progress(journal, intent->done, error) && journal_sync(journal, error)))
            return false;
    }
    return true;
}
