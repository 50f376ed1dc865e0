/* Two runs side by side: their totals, their memory over time on one scale, and each component's figures. */
#pragma once

#include "weir/history.h"
#include "widgets/scroll.h"

/* With `after` NULL, it shows the one run alone. */
void comparison_draw(struct scroll *scroll, struct surface *surface, struct area area,
                     const struct weir_recording *before, const struct weir_recording *after);
