/* The rows of a preview or a tap, in a grid that scrolls both ways. Start one as {.memory = account}.
 * No call waits for rows: they appear as the grid is polled, and a failure is shown in their place. */
#pragma once

#include "weir/rows.h"
#include "widgets/scroll.h"

#define GRID_ROWS 1000

struct grid {
    struct weir_memory *memory;
    struct weir_label output; /* component or component.output; "" while the grid is closed */
    struct weir_run *run;     /* while loading: its own for a preview, borrowed for a tap */
    size_t wanted_rows;
    bool is_tap;
    bool shows_profile; /* a line for each column instead of the rows; the caller may toggle it */
    struct weir_rows *rows;
    struct grid_column *columns;
    struct weir_text failure;
    int row, column; /* the cursor; a row of -1 hides it */
    int first_column;
    int widest_column; /* text is cut at this width; 0 is the default */
    struct scroll scroll, profile_scroll;
    struct area view; /* where it was last drawn */
};

/* Starts a preview of up to `rows` rows, which writes nothing. Of `options` (or NULL) it takes the parameters, the
 * budget and the threads. */
void grid_preview(struct grid *grid, const struct weir_project *project, const struct weir_run_options *options,
                  const char *flow, const char *output, size_t rows);
/* The options that grid_preview runs with. They borrow `flow`, the address of the flow's name, and `output`. */
struct weir_run_options preview_options(const struct weir_run_options *given, const char *const *flow,
                                        const char *output, size_t rows);
/* Shows rows that were fetched elsewhere, and takes them over. NULL stands for a lack of memory. */
void grid_take_rows(struct grid *grid, struct weir_rows *rows);
/* Shows the next rows that leave an output of a tappable run. Call grid_release_run before that run is freed. */
void grid_tap(struct grid *grid, struct weir_run *run, const char *output, size_t rows);
/* Keeps the rows so far, and stops loading. */
void grid_release_run(struct grid *grid);
void grid_close(struct grid *grid);
bool grid_is_open(const struct grid *grid);
/* Fetches what has come. Call it about every 20 ms for as long as it gives true. */
bool grid_poll(struct grid *grid);

/* Stops at the edges, so INT_MIN and INT_MAX go there. A page is `scroll.page` rows. */
void grid_move(struct grid *grid, int columns, int rows);
/* For the mouse: x and y are on the surface. */
void grid_point(struct grid *grid, int x, int y);

/* For the pane's frame: "customer.match · first 1,000 rows". */
struct weir_label grid_title(const struct grid *grid);
/* The width that would show every column. The grid must have rows. */
int grid_natural_width(struct grid *grid);
void grid_draw(struct grid *grid, struct surface *surface, struct area area);
