/* What a task tells its run: why it stopped, its notes, and how long it stood still. */
#include "exec/runtime.h"

#include "base/clock.h"

#include <stdio.h>

void attempt_open(struct attempt *attempt)
{
    struct weir_run *run = attempt->run;
    attempt->arena.memory = &run->memory;
    condition_init(&attempt->changed);
    pthread_mutex_lock(&run->lock);
    attempt->next = run->attempts;
    run->attempts = attempt;
    if (attempt->parent && attempt->parent->stopping)
        attempt_stop_locked(attempt, WEIR_CANCELLED, NULL, NULL);
    pthread_mutex_unlock(&run->lock);
}

void attempt_close(struct attempt *attempt)
{
    pthread_mutex_lock(&attempt->run->lock);
    struct attempt **link = &attempt->run->attempts;
    while (*link != attempt)
        link = &(*link)->next;
    *link = attempt->next;
    pthread_mutex_unlock(&attempt->run->lock);
    pthread_cond_destroy(&attempt->changed);
    weir_arena_clear(&attempt->arena);
}

void attempt_stop_locked(struct attempt *attempt, enum weir_outcome reason, const struct running_operator *op,
                         const struct weir_error *error)
{
    if (attempt->stop_reason != WEIR_RUNNING)
        return;
    attempt->stop_reason = reason;
    if (error)
        attempt->error = *error;
    else if (reason == WEIR_CANCELLED)
        weir_fail(&attempt->error, "cancelled");
    budget_explain_overrun(attempt->run, &attempt->error);
    if (op) {
        snprintf(attempt->failed_component, sizeof attempt->failed_component, "%s", op->op.component->name);
        weir_fail_within(&attempt->error, "%s", op->op.component->name);
    }
    attempt->stopping = true;
    pthread_cond_broadcast(&attempt->changed);
    for (struct attempt *inner = attempt->run->attempts; inner; inner = inner->next)
        if (inner->parent == attempt)
            attempt_interrupt_locked(inner, WEIR_CANCELLED, NULL);
}

bool attempt_stop(struct attempt *attempt, enum weir_outcome reason, const struct running_operator *op,
                  const struct weir_error *error)
{
    pthread_mutex_lock(&attempt->run->lock);
    attempt_stop_locked(attempt, reason, op, error);
    pthread_mutex_unlock(&attempt->run->lock);
    return false;
}

void attempt_interrupt_locked(struct attempt *attempt, enum weir_outcome reason, const struct weir_error *error)
{
    if (!attempt->committing)
        attempt_stop_locked(attempt, reason, NULL, error);
}

bool attempt_begin_commit(struct attempt *attempt)
{
    pthread_mutex_lock(&attempt->run->lock);
    bool committing = attempt->committing = !attempt->stopping;
    pthread_mutex_unlock(&attempt->run->lock);
    return committing;
}

/* In one block. */
static struct weir_note *copy_note(struct weir_run *run, struct weir_note note)
{
    const char **texts[] = {&note.text, &note.stalled, &note.place};
    size_t size = sizeof note;
    for (size_t i = 0; i < WEIR_COUNT(texts); i++)
        size += *texts[i] ? strlen(*texts[i]) + 1 : 0;
    struct weir_note *copy = weir_alloc(&run->host->memory, size);
    if (!copy)
        return NULL;
    char *room = (char *)(copy + 1);
    for (size_t i = 0; i < WEIR_COUNT(texts); i++) {
        size_t length = *texts[i] ? strlen(*texts[i]) + 1 : 0;
        *texts[i] = length ? memcpy(room, *texts[i], length) : NULL;
        room += length;
    }
    *copy = note;
    return copy;
}

void attempt_note_locked(struct attempt *attempt, enum weir_note_kind kind, const char *stalled, const char *text)
{
    struct weir_run *run = attempt->run;
    struct weir_note note = {.text = text, .stalled = stalled, .place = attempt->place, .kind = kind};
    clock_gettime(CLOCK_REALTIME, &note.time);
    if (run->options.on_note)
        run->options.on_note(run->options.note_context, &note);
    struct weir_note *copy = copy_note(run, note);
    if (!copy)
        return;
    weir_free(run->notes[run->note_count % MAX_NOTES]);
    run->notes[run->note_count++ % MAX_NOTES] = copy;
}

void attempt_note(struct attempt *attempt, enum weir_note_kind kind, const char *format, ...)
{
    char text[2 * sizeof(struct weir_error)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    pthread_mutex_lock(&attempt->run->lock);
    attempt_note_locked(attempt, kind, NULL, text);
    pthread_mutex_unlock(&attempt->run->lock);
}

struct weir_note weir_run_note(struct weir_run *run, size_t index)
{
    pthread_mutex_lock(&run->lock);
    size_t count = MIN(run->note_count, MAX_NOTES);
    weir_free(run->lent_note);
    run->lent_note = index < count ? copy_note(run, *run->notes[(run->note_count - count + index) % MAX_NOTES]) : NULL;
    pthread_mutex_unlock(&run->lock);
    return run->lent_note ? *run->lent_note : (struct weir_note){0};
}

void run_wake_all(struct weir_run *run)
{
    for (struct attempt *attempt = run->attempts; attempt; attempt = attempt->next)
        pthread_cond_broadcast(&attempt->changed);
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
