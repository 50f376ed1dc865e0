/* Work that may wait on a server or read a whole file, done on a thread of its own so that keys are still answered.
 * A job has its own copy of the project, and touches nothing else of the designer's. */
#pragma once

#include "weir/run.h"

#include <pthread.h>
#include <stdatomic.h>

struct background_work;
typedef bool background_function(struct background_work *work);

struct background_work {
    struct weir_host *host;
    struct weir_project *project;
    struct weir_arena arena;
    const char *flow, *name; /* what it is about: a component or a connection */
    const char *table;
    background_function *work;
    atomic_bool cancel; /* no one wants the result; long work should stop */
    /* The outcome, to be read once background_wait says that it has ended. */
    bool succeeded;
    struct weir_error error;
    void *result;
    void (*free_result)(void *result); /* NULL where the result is in the arena */

    pthread_t thread;
    bool running;
    struct background_work *next;
};

/* The caller may change the job's project before background_start. NULL when out of memory. */
struct background_work *background_create(const struct weir_project *project, const char *flow, const char *name, background_function *work);
void background_start(struct background_work *work);
/* Whether it has ended, after waiting at most that long. */
bool background_wait(struct background_work *work, int milliseconds);
/* The job must have ended, or never begun. */
void background_free(struct background_work *work);

/* If it does, it has been joined. */
bool thread_ends_within(pthread_t thread, int milliseconds);

/* For a job's work: gives a run that has succeeded, or NULL. */
struct weir_run *run_to_end(const struct weir_project *project, const struct weir_run_options *options,
                            const atomic_bool *stop, struct weir_error *error);
