/* The designer: events go in, and a picture comes out. It never touches the terminal; session.c does.
 *
 * model/     the open project with its undo, and the edits that can be made to it; it has no screen
 * shell/     what features share: the selection, messages, dialogs, and what an action and a pane are
 * features/  each with its state, actions, dialogs and panes
 * This folder puts them together. */
#pragma once

#include "designer/shell/shell.h"

/* It starts on an empty project. `options` gives runs their parameters and budget, and must outlive it. */
struct designer *designer_create(struct weir_host *host, const struct weir_run_options *options, const char *samples,
                                 struct weir_error *error);
/* Keeps unsaved edits for next time, unless the user gave them up, and stops all work. False if some has not ended
 * after that long, as when a server does not answer. */
bool designer_wind_down(struct designer *designer, int milliseconds);
/* Winds it down, however long that takes. */
void designer_free(struct designer *designer);
/* Opens a project, a package, or data files as sources; with no paths, the start screen. */
bool designer_open(struct designer *designer, const char *const *paths, size_t count, struct weir_error *error);

void designer_handle(struct designer *designer, const struct event *event);
/* How long to wait for an event before handing in EVENT_NONE; -1 when the designer is idle. */
int designer_poll_timeout(const struct designer *designer);
struct caret designer_draw(struct designer *designer, struct surface *surface);
