/* What there is to know of what is selected in a flow: problems, properties, order and its origin, figures and columns.
 * With nothing selected, it describes the flow. */
#pragma once

#include "views/flow_view.h"
#include "widgets/pane_writer.h"
#include "widgets/scroll.h"

/* For the pane's frame: "merged · Merge". */
struct weir_label details_title(const struct flow_view *view);
/*  Problems are left out where another pane lists them. */
void details_draw(struct scroll *scroll, struct surface *surface, struct area area, const struct flow_view *view,
                  struct run_sample sample, bool with_problems);
void task_settings_write(struct pane_writer *writer, const struct weir_component *task);
