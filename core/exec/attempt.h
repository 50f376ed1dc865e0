/* One try at one task: what it works with, and why it stopped. Attempts nest as tasks do, under one for the whole run,
 * and to stop one is to stop all that are inside it. */
#pragma once

#include "data/columns/batch.h"
#include "plan/settings.h"
#include "weir/run.h"

#include <pthread.h>

/* Is given every row of one output of a flow, in order. */
struct row_collector {
    const struct weir_component *component;
    size_t output;
    bool (*take)(void *context, const struct batch *batch, struct weir_error *error);
    void *context;
};

struct attempt {
    struct weir_run *run;
    struct attempt *parent;
    struct job_run *job;
    const struct weir_component *task; /* NULL for a whole job */
    struct settings settings;          /* the task's; their plan has the variables as they stood when it began */
    const char *place;                 /* see weir_note */
    struct weir_arena arena;           /* lasts as long as the attempt */
    struct unit *unit;
    struct sessions *sessions; /* NULL unless the task uses_data */
    const struct row_collector *collector;
    struct weir_parameter *assignments; /* see operator_set_variable */
    size_t assignment_count;
    atomic_bool stopping; /* it failed, timed out or was cancelled: long work should give up */

    /* Under the run's lock. */
    struct attempt *next; /* among all that are under way */
    pthread_cond_t changed;
    enum weir_outcome stop_reason; /* WEIR_RUNNING until something stops it */
    struct weir_error error;
    char failed_component[256];
    bool committing; /* a stop from outside now comes too late */
};

/* Given its run and parent. It starts out stopped if the parent is. */
void attempt_open(struct attempt *attempt);
void attempt_close(struct attempt *attempt);

struct running_operator;

/* The first reason given is the one that stands. `op` and `error` may be NULL. Returns false. */
bool attempt_stop(struct attempt *attempt, enum weir_outcome reason, const struct running_operator *op,
                  const struct weir_error *error);
void attempt_stop_locked(struct attempt *attempt, enum weir_outcome reason, const struct running_operator *op,
                         const struct weir_error *error);
/* For a cancel or a timeout: the same, unless it is committing. */
void attempt_interrupt_locked(struct attempt *attempt, enum weir_outcome reason, const struct weir_error *error);
/* False if it has been stopped. Otherwise nothing interrupts it from here on. */
bool attempt_begin_commit(struct attempt *attempt);

void attempt_note(struct attempt *attempt, enum weir_note_kind kind, const char *format, ...) WEIR_PRINTF(3, 4);
/* `stalled` may be NULL. */
void attempt_note_locked(struct attempt *attempt, enum weir_note_kind kind, const char *stalled, const char *text);
