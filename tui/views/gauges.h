/* The figures of a run. Each view is drawn inside a pane, and copes with a sample that has no run. */
#pragma once

#include "views/monitor.h"
#include "widgets/scroll.h"

/* For the top bar: "running 0:03  2.1 M rows/s  mem ■■■■■■■··· 182/256 MB", at the right of the area's first line and
 * shortened to fit. */
void run_status_draw(struct surface *surface, struct area area, const struct monitor *monitor, const char *flow);

/* A line for each component: rows, buffers, memory now and over time, spill and hit rate; and who waits for whom.
 * The line of the component named `selected` (or NULL) is highlighted, and scrolled to if `follow` is set. */
void gauges_draw(struct scroll *scroll, struct surface *surface, struct area area, struct run_sample sample,
                 const char *selected, bool follow);

/* Memory over the whole run as a chart, with the selected component's share of it, and a cursor at the sample. */
void timeline_draw(struct surface *surface, struct area area, struct run_sample sample, const char *selected);
/* For the mouse: the sample that timeline_draw shows at the surface's column `x`. */
size_t timeline_sample_at(struct area area, struct run_sample sample, int x);
