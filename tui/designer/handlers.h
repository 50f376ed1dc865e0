/* What the action table calls, by the file that holds it. A function that gives text is a `why_not`. */
#pragma once

#include "designer/designer.h"

/* ---- navigation.c */

enum motion {
    MOTION_UP = DIRECTION_UP,
    MOTION_RIGHT = DIRECTION_RIGHT,
    MOTION_DOWN = DIRECTION_DOWN,
    MOTION_LEFT = DIRECTION_LEFT,
    MOTION_PAGE_UP,
    MOTION_PAGE_DOWN,
    MOTION_FIRST,
    MOTION_LAST
};

void move_cursor(struct designer *designer, int motion);
/* Moves the top dialog's cursor, or scrolls a pane. */
void scroll_dialog(struct designer *designer, int rows);
void scroll_pane(struct designer *designer, enum pane pane, int lines);
void cycle_panes(struct designer *designer, int step);
void cycle_wires(struct designer *designer, int step);
void back_out(struct designer *designer);
void open_finder(struct designer *designer);
const char *needs_something_to_find(const struct designer *designer);

/* ---- in_dialogs.c */

void cancel_dialog(struct designer *designer);
const char *accept_hint(const struct designer *designer);
const char *cancel_hint(const struct designer *designer);
void apply_verb(struct designer *designer, int verb);
/* NULL if the top dialog lacks the verb. */
const char *verb_hint(const struct designer *designer, int verb);
void edit_text(struct designer *designer, int command);
void complete_text(struct designer *designer);
const char *needs_completion(const struct designer *designer);
const char *needs_several_lines(const struct designer *designer);

/* ---- components.c */

const char *needs_selection(const struct designer *designer);
const char *needs_box(const struct designer *designer);
const char *needs_clipboard(const struct designer *designer);
const char *needs_movable_box(const struct designer *designer);
void edit_selection(struct designer *designer);
void delete_selection(struct designer *designer);
void rename_selection(struct designer *designer);
void edit_note(struct designer *designer);
void mark_selection(struct designer *designer);
void copy_selection(struct designer *designer);
void paste_components(struct designer *designer);
void duplicate_selection(struct designer *designer);
void nudge_selection(struct designer *designer, int direction);
void tidy_flow(struct designer *designer);
const char *needs_undo(const struct designer *designer);
const char *needs_redo(const struct designer *designer);
void undo_or_redo(struct designer *designer, int step);

/* ---- adding.c */

void add_component(struct designer *designer);
void add_source_file(struct designer *designer);
/* Adds, selects and sets up a source for a file, given as the project would write it. */
bool add_source_for(struct designer *designer, const char *written);

/* ---- wiring.c */

const char *needs_output(const struct designer *designer);
const char *needs_wired_input(const struct designer *designer);
const char *needs_two_inputs(const struct designer *designer);
/* Answers at once with the output that is plainly meant, or else asks. The row's `index` is the output. */
void choose_output(struct designer *designer, const struct weir_component *component, const char *title, bool for_wire,
                   accept_handler *answer);
void start_wire(struct designer *designer);
void steer_wire(struct designer *designer, enum direction direction);
void cycle_wire_target(struct designer *designer, int step);
void finish_wire(struct designer *designer);
void connect_output(struct designer *designer, size_t from, size_t output, size_t target);
void unwire_selection(struct designer *designer);
void swap_inputs_of(struct designer *designer, const char *name);
void swap_inputs(struct designer *designer);

/* ---- sources.c */

const char *needs_columns(const struct designer *designer);
const char *needs_source(const struct designer *designer);
void edit_columns(struct designer *designer);
void refresh_selected_source(struct designer *designer);
void refresh_source(struct designer *designer, const struct weir_component *source);
void relocate_paths(struct designer *designer);

/* ---- fixes.c */

const char *needs_fix(const struct designer *designer);
const char *needs_notice(const struct designer *designer);
void apply_fix(struct designer *designer);
void open_notice(struct designer *designer);
void show_findings(struct designer *designer);
void offer_order_fixes(struct designer *designer, const struct weir_component *component);

/* ---- runs.c */

bool is_running(const struct designer *designer);
bool is_diagnosing(const struct designer *designer);
/* Whether the run key makes a dry run, as it does while diagnosing. */
bool runs_are_dry(const struct designer *designer);
const char *needs_runnable_flow(const struct designer *designer);
const char *needs_live_run(const struct designer *designer);
const char *needs_steppable_run(const struct designer *designer);
const char *needs_recording(const struct designer *designer);
const char *needs_two_runs(const struct designer *designer);
const char *run_hint(const struct designer *designer);
const char *pause_hint(const struct designer *designer);
void run_flow(struct designer *designer, int mode);
void run_every_flow(struct designer *designer);
void cancel_run(struct designer *designer);
void toggle_pause(struct designer *designer);
void step_run(struct designer *designer);
void change_pace(struct designer *designer);
void toggle_scheduler(struct designer *designer);
void scrub_timeline(struct designer *designer, int samples);
void scrub_to_peak(struct designer *designer);
/* After each event: samples a live run, and tells how it ended. */
void runs_update(struct designer *designer);
/* Stops the run and the preview, without waiting. */
void forget_runs(struct designer *designer);
/* Makes room for another run in the monitor; the one that it holds is kept for comparing. */
void archive_run(struct designer *designer);
/* Cancels a run, and frees it on another thread. Accepts NULL. */
void abandon_run(struct designer *designer, struct weir_run *run);

/* ---- previews.c */

const char *needs_rows(const struct designer *designer);
const char *needs_tappable_rows(const struct designer *designer);
void preview_selection(struct designer *designer);
void tap_selection(struct designer *designer);
void toggle_profile(struct designer *designer);
void close_grid(struct designer *designer);

/* ---- saving.c */

void save_project(struct designer *designer);
void save_project_as(struct designer *designer);
void quit_designer(struct designer *designer);
void open_in_editor(struct designer *designer);
/* Calls `then`, once the user has saved or given up any unsaved edits. */
void after_saving(struct designer *designer, void (*then)(struct designer *designer));
void check_disk_change(struct designer *designer);

/* ---- restoring.c */

void keep_unsaved_edits(struct designer *designer);
void offer_recovery(struct designer *designer);

/* ---- opening.c */

void open_another(struct designer *designer);
const char *unused_project_name(struct designer *designer, const char *stem);
/* Opens it in place of the present project. */
bool open_path(struct designer *designer, const char *path);
bool open_new_project(struct designer *designer);

/* ---- looks.c */

enum arrangement_choice { ARRANGE_DESIGN, ARRANGE_RUN, ARRANGE_DIAGNOSE };

void arrange_panes(struct designer *designer, int choice);
void choose_arrangement(struct designer *designer);
void choose_theme(struct designer *designer);
void toggle_compact(struct designer *designer);
void toggle_pushdown(struct designer *designer);
void toggle_zoom(struct designer *designer);
void toggle_mouse(struct designer *designer);
void make_request(struct designer *designer, int request);

/* ---- mouse.c */

void handle_mouse(struct designer *designer, const struct event *event);
