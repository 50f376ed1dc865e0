/* The rows pane: a preview that follows the selection, or a tap on a live run. */
#pragma once

#include "designer/model/steps.h"
#include "designer/shell/shell.h"
#include "views/grid.h"

struct preview {
    struct grid grid;
    enum { SHOWN_IF_ROOM, SHOWN_ALWAYS, SHOWN_NEVER } shown;
    struct weir_label followed; /* the selection's output when the grid's was chosen */
    struct weir_label withheld; /* why the rows wait to be asked for, or "" */
    bool is_due;                /* the rows are to be fetched once the keys pause */
    bool runs_scripts;          /* the user has said so, and has not edited or moved on since */
    bool order_varies;
    struct background_work *fetch;
    uint64_t goal; /* the row of the whole output that the cursor goes to when the fetch has rows */
    struct row_steps steps;
    struct weir_label stepped; /* the output that they start from */
};

void preview_selection(struct designer *designer);
/* Until the next preview. */
void close_rows(struct designer *designer);
/* Gives the keys and any borrowed room back to the canvas. False if it has both. */
bool leave_rows(struct designer *designer);
void open_column_finder(struct designer *designer);

/* The steps apply only while the pane shows the output that they were taken on. */
size_t shown_step_count(const struct preview *preview);
/* From the first row, as the steps now stand. */
void fetch_again(struct designer *designer);

/* After each event; `has_paused` if there was none. */
void preview_update(struct designer *designer, bool has_paused);
/* Milliseconds until it wants an update, or -1. */
int preview_timeout(const struct designer *designer);
void preview_follow_change(struct designer *designer, enum designer_change change);
