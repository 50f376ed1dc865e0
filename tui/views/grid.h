/* The rows of a preview or a tap, in a grid that scrolls both ways. Start one as {.memory = account}.
 * No call waits for rows: they are given to it or appear as a tap is polled, and a failure is shown in their place. */
#pragma once

#include "weir/rows.h"
#include "widgets/scroll.h"

#define GRID_ROWS 1000

struct grid {
    struct weir_memory *memory;
    struct weir_label output;  /* component or component.output; "" while the grid is closed */
    struct weir_label rows_of; /* the output when the rows came */
    struct weir_run *run;      /* borrowed, while a tap fills */
    size_t wanted_rows;
    bool is_tap, is_loading;
    bool is_outdated; /* other rows are to take the place of these, which are dimmed */
    bool hides_cursor;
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

/* The options of a preview. They borrow `flow`, the address of the flow's name, and `output`. */
struct weir_run_options preview_options(const struct weir_run_options *given, const char *const *flow,
                                        const char *output, size_t rows);
/* Shows rows that were fetched elsewhere, and takes them over. NULL stands for a lack of memory. */
void grid_take_rows(struct grid *grid, struct weir_rows *rows);
/* Outdated rows go, and others stay below the message. "" takes a message away. */
void grid_fail(struct grid *grid, const char *message);
/* Shows the next rows that leave an output of a tappable run. Call grid_release_run before that run is freed. */
void grid_tap(struct grid *grid, struct weir_run *run, const char *output, size_t rows);
/* Keeps the rows so far, and stops loading. */
void grid_release_run(struct grid *grid);
void grid_close(struct grid *grid);
bool grid_is_open(const struct grid *grid);
/* Fetches what a tap has. Call it about every 20 ms for as long as it gives true. */
bool grid_poll(struct grid *grid);

/* Stops at the edges, so INT_MIN and INT_MAX go there. A page is `scroll.page` rows. */
void grid_move(struct grid *grid, int columns, int rows);
/* To a row of the whole output, or the nearest that the grid has. */
void grid_go_to(struct grid *grid, uint64_t row);
/* Switches whether the cursor's column stays in view when those after it scroll, and gives whether it now does. */
bool grid_freeze(struct grid *grid);
/* For the mouse: x and y are on the surface. */
void grid_point(struct grid *grid, int x, int y);

/* For the pane's frame: "customer.match · first 1,000 rows". */
struct weir_label grid_title(const struct grid *grid);
/* Puts a cell's text in `text`, in place of what was there, and gives the style to show it in. */
enum style grid_cell_text(const struct weir_rows *rows, size_t row, size_t column, size_t limit,
                          struct weir_text *text);
/* The width that would show every column. The grid must have rows. */
int grid_natural_width(struct grid *grid);
void grid_draw(struct grid *grid, struct surface *surface, struct area area);
