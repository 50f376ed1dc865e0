/* What a flow tells its run: why it stopped, its notes, and how long it stood still. */
#include "exec/runtime.h"

#include "base/clock.h"

enum { MAX_NOTES = 1000 };

void run_stop_locked(struct weir_run *run, enum weir_outcome reason, const struct running_operator *op,
                     const struct weir_error *error)
{
    if (run->stop_reason != WEIR_RUNNING)
        return;
    run->stop_reason = reason;
    if (error)
        run->error = *error;
    else if (reason == WEIR_CANCELLED)
        weir_fail(&run->error, "cancelled");
    budget_explain_overrun(run, &run->error);
    if (op) {
        run->failed_component = op->op.component->name;
        weir_fail_within(&run->error, "%s", run->failed_component);
    }
    run->stopping = true;
    pthread_cond_broadcast(&run->work_changed);
}

void run_stop(struct weir_run *run, enum weir_outcome reason, const struct running_operator *op,
              const struct weir_error *error)
{
    pthread_mutex_lock(&run->lock);
    run_stop_locked(run, reason, op, error);
    pthread_mutex_unlock(&run->lock);
}

bool run_note_locked(struct weir_run *run, const char *format, ...)
{
    if (run->note_count == MAX_NOTES)
        return false;
    va_list arguments;
    va_start(arguments, format);
    const char *note = weir_arena_vformat(&run->arena, format, arguments);
    va_end(arguments);
    if (!note || !WEIR_ARENA_EXTEND(&run->arena, run->notes, run->note_count))
        return false;
    run->notes[run->note_count++] = (struct weir_note){.text = note};
    return true;
}

uint64_t run_clock(const struct weir_run *run)
{
    return (run->still_since ? run->still_since : clock_now()) - run->still_nanoseconds;
}

void run_hold_clock(struct weir_run *run, bool is_still)
{
    if (is_still == (run->still_since != 0))
        return;
    if (!is_still)
        run->still_nanoseconds += clock_now() - run->still_since;
    run->still_since = is_still ? clock_now() : 0;
}
