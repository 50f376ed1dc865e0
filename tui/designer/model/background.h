/* Work on a thread of its own, so that keys are still answered while it waits on a server or reads a file. */
#pragma once

#include "weir/run.h"

#include <pthread.h>
#include <stdatomic.h>

struct background_work;
typedef bool background_function(struct background_work *work);

struct background_work {
    background_function *run;
    atomic_bool cancel; /* no one wants the result; long work should stop */
    /* From background_create. The work has its own copy of the project, so that the user can go on editing. */
    struct weir_host *host;
    struct weir_project *project;
    struct weir_arena arena;
    struct weir_check_options check; /* for background_check */
    struct weir_plan *plan;          /* from background_check */
    const char *flow, *name;         /* what it is about: a component or a connection */
    const char *table;
    /* The outcome, to be read once background_wait says that it has ended. */
    bool succeeded;
    struct weir_error error;
    void *result;
    void (*free_result)(void *result); /* NULL where the result is in the arena */

    pthread_t thread;
    bool running;
    struct background_work *next;
};

/* The caller may change the copy of the project before background_start. NULL when out of memory. */
struct background_work *background_create(const struct weir_project *project, const char *flow, const char *name,
                                          background_function *run);
/* If no thread can be started, it gives false and the work has failed. */
bool background_start(struct background_work *work);
/* Whether it has ended, after waiting at most that long. */
bool background_wait(struct background_work *work, int milliseconds);
/* The work must have ended, or never begun. */
void background_free(struct background_work *work);

/* These are for the work's own thread, and stop when it is cancelled. This one sets work->plan. */
bool background_check(struct background_work *work);
/* Checks the work's flow, and gives the component that it names, or NULL. */
const struct weir_component *background_component(struct background_work *work);
/* Gives a run that has succeeded, or NULL. */
struct weir_run *background_run(struct background_work *work, const char *flow, struct weir_run_options options);
