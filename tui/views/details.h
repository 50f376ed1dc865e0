/* What there is to know of the canvas's selection: problems, properties, order and its origin, figures and columns.
 * With nothing selected, it describes the flow. */
#pragma once

#include "canvas/canvas.h"
#include "widgets/scroll.h"

/* For the pane's frame: "merged · Merge". */
struct weir_label details_title(const struct canvas *canvas);
/* `plan` is the one that the canvas shows. Problems are left out where another pane lists them. */
void details_draw(struct scroll *scroll, struct surface *surface, struct area area, const struct weir_plan *plan,
                  const struct canvas *canvas, struct run_sample moment, bool with_problems);
