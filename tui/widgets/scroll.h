/* Where a pane with more lines than room has got to. Start from all zero. */
#pragma once

#include "terminal/surface.h"

struct scroll {
    int top;
    int page, length; /* as last drawn: the lines in view, and the lines in all */
};

/* Stops at either end, so INT_MIN and INT_MAX go there. */
void scroll_by(struct scroll *scroll, int lines);
/* For drawing: records the sizes, and keeps `top` within them. */
void scroll_fit(struct scroll *scroll, int page, int length);
void scroll_reveal(struct scroll *scroll, int line);
/* The line after the last one in view. */
int scroll_end(const struct scroll *scroll);
/* Draws a thumb on the right border of the pane's frame, if some lines are out of view. */
void scroll_draw_thumb(const struct scroll *scroll, struct surface *surface, struct area frame);

/* `position` moved by `distance`, and kept below `count`. */
int moved_within(int position, int distance, int count);
