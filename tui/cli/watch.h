/* Following a run from the command line: its notes, a progress line on a terminal, and Ctrl-C. */
#pragma once

#include "weir/history.h"

/* For a run's on_note. */
void print_note(void *context, const struct weir_note *note);

/* Returns when the run has ended. `recorder` may be NULL. With `shows_progress` each flow also gets a closing line. */
void watch_run(struct weir_run *run, struct weir_recorder *recorder, bool shows_progress);

/* From now on SIGINT, SIGTERM and SIGHUP only ask for a stop; a second SIGINT ends the program. */
void catch_interrupts(void);
