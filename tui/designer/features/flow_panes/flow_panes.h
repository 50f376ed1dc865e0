/* The pane that shows the flow, with the mouse on it, and the one that shows the details of the selection. */
#pragma once

#include "designer/shell/shell.h"

/* From a press on the canvas to the release. */
struct canvas_drag {
    struct canvas_item item; /* under the press */
    struct point grip;       /* in a box, from its corner; for the view, the pointer's last place */
    bool moved, edited, was_selected;
};

struct flow_panes {
    struct canvas_drag drag;
    size_t detailed; /* the component that the details were last drawn for */
};
