/* Following a column or a row through the flow. Each is a dialog under the canvas, which lights the boxes on the way.
 */
#pragma once

#include "designer/shell/shell.h"
#include "weir/lineage.h"

/* The output whose columns the selection stands for: a wire's, a box's first, or a destination's input.
 * Its component is NULL if they are not known. */
struct weir_column selected_output(const struct designer *designer);
const char *needs_known_columns(const struct designer *designer);
