/* The rows pane: a preview of an output, or a tap on a live run. */
#pragma once

#include "designer/shell/shell.h"
#include "views/grid.h"

struct preview {
    struct grid grid;
    bool is_loading;
};

void preview_selection(struct designer *designer);
void close_grid(struct designer *designer);
void open_column_finder(struct designer *designer);
void preview_follow_change(struct designer *designer, enum designer_change change);
