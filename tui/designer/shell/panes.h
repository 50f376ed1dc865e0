/* The parts of the screen that the designer draws itself; views/ draws the rest. */
#pragma once

#include "designer/designer.h"

/* Within its frame. */
struct area pane_inside(const struct designer *designer, enum pane pane);

void draw_title_bar(const struct designer *designer, struct surface *surface, struct area line);
/* The message, and a tip on what to do next. A long message grows upwards from `line`. */
void draw_message(const struct designer *designer, struct surface *surface, struct area line);
void draw_hints(const struct designer *designer, struct surface *surface, struct area line);

struct weir_label findings_title(const struct designer *designer);
void draw_findings(struct designer *designer, struct surface *surface, struct area area);
