/* What every feature of the designer shares: the project, the selection, the panes, the dialogs and the message. */
#pragma once

#include "designer/model/edit_context.h"
#include "designer/model/workspace.h"
#include "designer/shell/dialog.h"
#include "designer/shell/panes.h"
#include "views/flow_view.h"
#include "views/nullable_text.h"

/* What only the session can do. */
enum request { REQUEST_NONE, REQUEST_QUIT, REQUEST_SUSPEND, REQUEST_EDITOR, REQUEST_REDRAW };

/* What is announced to all features, so that the one that causes it need not know who cares. */
enum designer_change {
    CHANGE_PLAN, /* the project has been checked again */
    CHANGE_TEXT, /* it has been edited */
    CHANGE_FLOW, /* another flow is on the canvas */
    CHANGE_ARRANGEMENT,
    CHANGE_ROWS,        /* the preview has others */
    CHANGE_RUN_DROPPED, /* the last run is about to be freed */
    CHANGE_RUN_BEGAN,   /* or a past one was opened */
    CHANGE_RUN_ENDED,
    CHANGE_CLOSING /* the project is about to be closed */
};

struct designer {
    struct weir_host *host;
    struct weir_memory *memory;
    struct weir_arena scratch; /* cleared after each event */
    struct weir_error error;   /* of the edit under way */
    struct weir_run_options run_options;
    struct preferences preferences;
    enum request request;
    void (*announce)(struct designer *designer, enum designer_change change);
    struct background_work *abandoned_work;
    struct weir_check_options check; /* with the cache of file schemas, and `stop_reading` */
    atomic_bool stop_reading;        /* the only member that the session writes while an event is being handled */

    bool was_stopped; /* in the event before, perhaps by the Esc that is handled now */
    struct workspace *workspace;
    char *flow;                  /* the key of the flow or job on the canvas; see views/job_names.h */
    struct weir_label job, task; /* the last job that was there, and what was selected in it */
    struct flow_view view;
    bool is_wiring; /* the keys are steering a new wire */
    struct pane_layout layout;
    struct dialog *dialog, *closed_dialogs;
    struct weir_label guided; /* the component that a series of dialogs is setting up, or "" */
    struct {
        struct weir_text text;
        enum style style;
        bool is_listed; /* the findings pane has it too */
    } message;

    /* Each feature's own state, which only it and the features above it can see into. */
    struct guide *guide;
    struct wiring *wiring;
    struct weir_text *clipboard;
    struct runs *runs;
    struct preview *preview;
    struct doctor *doctor;
    struct notices *notices;
    struct project_files *files;
    struct flow_panes *flow_panes;
};

enum scope current_scope(const struct designer *designer);
/* NULL if the project has no such flow. */
const struct weir_flow *current_flow(const struct designer *designer);
bool shows_job(const struct designer *designer);
/* Whether it is the job that stands in for a project that has none. */
bool shows_all_flows(const struct designer *designer);
/* In the current flow; NULL if there is none. */
const struct weir_component *component_named(const struct designer *designer, const char *name);
/* NULL unless a box is selected. */
const struct weir_component *selected_box(const struct designer *designer);
/* The input that the selected wire feeds, or NULL. */
const struct weir_input *selected_wire(const struct designer *designer);
void show_flow(struct designer *designer, const char *name);
/* From a flow, goes to the job that it was opened from, or else to one that runs it. */
void show_job(struct designer *designer);
/* Brings the canvas and the dialogs up to date with the plan. */
void show_plan(struct designer *designer);
/* Likewise, after the project's text has changed. */
void show_change(struct designer *designer);
/* Likewise, after checking again: files may have come or gone. */
void check_again(struct designer *designer);

/* For an action's `why_not`. */
const char *needs_selection(const struct designer *designer);
const char *needs_box(const struct designer *designer);
const char *needs_flow(const struct designer *designer);
const char *needs_task(const struct designer *designer);

/* Shows a message until the next key. Gives false, so that a handler can refuse an answer with it. */
bool show_message(struct designer *designer, enum style style, const char *format, ...) WEIR_PRINTF(3, 4);
/* Shows designer->error, and gives false. */
bool show_error(struct designer *designer);

/* commit_edit ends an edit with its outcome: it becomes one revision for undo, or is dropped with an error message. */
struct edit_context begin_edit(struct designer *designer);
bool commit_edit(struct designer *designer, bool succeeded, const char *format, ...) WEIR_PRINTF(3, 4);
/* Like commit_edit, but the edit joins the revision before it. */
bool amend_edit(struct designer *designer, bool succeeded, const char *format, ...) WEIR_PRINTF(3, 4);

/* On a copy of the project, and about the current flow. NULL when out of memory. */
struct background_work *create_work(struct designer *designer, const char *name, background_function *run);
/* Cancels it, and frees it once it has ended. Accepts NULL. */
void abandon_work(struct designer *designer, struct background_work *work);
