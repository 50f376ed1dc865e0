/* The designer: events go in, and a picture comes out. It never touches the terminal; session.c does.
 *
 * state/    the open project with its undo, and what is kept between sessions
 * edits/    edits that take several steps, such as inserting a Sort
 * actions/  the action table, and what each action does
 * dialogs/  forms, pickers and prompts
 * panes/    drawing the screen
 * widgets/  the list and the text editor */
#pragma once

#include "designer/features/findings/doctor.h"
#include "designer/features/findings/notices.h"
#include "designer/model/edit_context.h"
#include "designer/model/words.h"
#include "designer/model/workspace.h"
#include "designer/shell/action.h"
#include "designer/shell/dialog.h"
#include "views/arrangement.h"
#include "views/canvas/canvas.h"
#include "views/grid.h"
#include "views/history_list.h"
#include "views/monitor.h"

/* What only the session can do. */
enum request { REQUEST_NONE, REQUEST_QUIT, REQUEST_SUSPEND, REQUEST_EDITOR, REQUEST_REDRAW };

/* A wire that is being drawn. */
struct wiring {
    bool active;
    size_t from, output, target;
};

enum drag_kind { DRAG_NONE, DRAG_BOX, DRAG_WIRE, DRAG_VIEW, DRAG_TIMELINE };

struct drag {
    enum drag_kind kind;
    struct canvas_item item;
    struct point grip; /* in a box, from its corner; for the view, the pointer's last place */
    bool moved, edited, was_selected;
};

/* The questions that set a new component up. */
struct guide {
    struct weir_label component; /* "" when none are being asked */
    uint64_t asked;              /* a bit for each property */
    bool asked_order;
    size_t files, files_left; /* named on the command line: the flow's last components, each asked about in turn */
};

struct runs {
    struct weir_run *run; /* live, or the last one, for its error and notes */
    bool dry;
    bool held_back;  /* it was paused or slowed at some point, so its times mean nothing */
    bool rearranged; /* it brought up the run arrangement, which the next edit puts away */
    enum weir_scheduler scheduler;
    size_t pace; /* of slow motion; 0 is full speed */
    struct monitor monitor;
    struct monitor earlier; /* the run before, to compare with */
    struct history_list history;
};

struct designer {
    struct weir_host *host;
    struct weir_memory *memory;
    struct weir_arena scratch; /* cleared after each event */
    struct weir_error error;   /* of the edit under way */
    struct weir_run_options run_options;
    const char *samples; /* their folder, or NULL */
    struct preferences preferences;
    enum request request;

    struct workspace *workspace;
    bool recovery_due, disk_touched;
    char *flow; /* the name of the one on the canvas */
    struct weir_text clipboard;

    struct canvas canvas;
    struct wiring wiring;
    struct drag drag;
    struct guide guide;
    struct runs runs;
    struct grid grid;
    bool grid_loading;
    struct doctor doctor;
    struct notices notices;
    struct background_work *abandoned_work;

    struct weir_label arrangement_name;
    struct arrangement *arrangement;
    struct area panes[PANE_COUNT]; /* as last drawn */
    enum pane focus;
    bool zoomed; /* the focused pane has the whole screen */
    struct scroll details_scroll, gauges_scroll;
    size_t detailed; /* the component that details_scroll is for */
    struct dialog *dialog, *closed_dialogs;
    struct weir_text message;
    enum style message_style;
    bool message_is_listed; /* the findings pane has it too */
};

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

/* ---- For actions and dialogs */

enum scope current_scope(const struct designer *designer);
/* NULL if the project has no such flow. */
const struct weir_flow *current_flow(const struct designer *designer);
/* In the current flow; NULL if there is none. */
const struct weir_component *component_named(const struct designer *designer, const char *name);
/* NULL unless a box is selected. */
const struct weir_component *selected_box(const struct designer *designer);
/* The input that the selected wire feeds, or NULL. */
const struct weir_input *selected_wire(const struct designer *designer);
void show_flow(struct designer *designer, const char *name);
/* Brings the canvas, the notices and the dialogs up to date with the plan. */
void show_plan(struct designer *designer);
/* Likewise, after the project's text has changed. */
void show_change(struct designer *designer);

/* Shows a message until the next key. */
void show_message(struct designer *designer, enum style style, const char *format, ...) WEIR_PRINTF(3, 4);
/* Shows designer->error, and gives false. */
bool show_error(struct designer *designer);

/* An edit is made at begin_edit, and ended by commit with its outcome: one step of undo, or else an error message. */
struct edit_context begin_edit(struct designer *designer);
bool commit_edit(struct designer *designer, bool succeeded, const char *format, ...) WEIR_PRINTF(3, 4);
/* Like commit, but the edit joins the step of undo before it. */
bool amend_edit(struct designer *designer, bool succeeded, const char *format, ...) WEIR_PRINTF(3, 4);
/* Lets a job end in its own time, and frees it then. Accepts NULL. */
void abandon_work(struct designer *designer, struct background_work *work);
