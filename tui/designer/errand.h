/* The designer works on a thread of its own, so that the terminal is still answered while it reads a slow file. */
#pragma once

#include "terminal/terminal.h"

enum { MAX_EVENTS_AHEAD = 256 };

/* Fill in the first three; the rest start at zero. */
struct errands {
    struct weir_host *host;
    struct terminal *terminal;
    struct surface *surface; /* as it was last drawn */

    /* What came meanwhile. */
    struct event events[MAX_EVENTS_AHEAD];
    size_t count, next;
    struct weir_arena pasted;
    bool has_hung_up;
};

/* Returns once `work` has. If that takes long, the last line says so, and ctrl-c stops the reading of workbooks. */
void errand_run(struct errands *errands, void *(*work)(void *context), void *context);
/* As terminal_wait, but first gives what came during an errand. */
struct event errands_next_event(struct errands *errands, int watched, int milliseconds);
