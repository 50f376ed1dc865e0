/* Running another program, so that neither it nor anything that it starts outlives a stop, or weir's own death. */
#pragma once

#include "weir/error.h"

#include <stdatomic.h>
#include <stddef.h>

struct process {
    const char *const *arguments, *const *environment; /* NULL-terminated; the program is looked for on the PATH */
    const char *folder, *input;
    const atomic_bool *stopping;
    /* Is given what it writes, as that comes. `stream` is 0 for standard output and 1 for standard error. */
    void (*take_output)(struct process *process, int stream, const char *bytes, size_t length);
};

/* Waits for its end, and gives its status as waitpid does. False if it could not start. */
bool process_run(struct process *process, int *status, struct weir_error *error);
