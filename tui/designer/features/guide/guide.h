/* Sets a component up by asking, one at a time, for what it lacks: the properties that its table requires or its
 * problems name, then the order of its inputs. Each is asked for once, and backing out of a question ends the guide. */
#pragma once

#include "designer/shell/shell.h"

/* It holds only while designer->guided names a component. */
struct guide {
    uint64_t asked; /* a bit for each property */
    bool asked_order, asked_kind;
    size_t files, files_left; /* named on the command line: the flow's last components, each asked about in turn */
};

void guide_start(struct designer *designer, const char *component);
/* For the sources that were added last: asks only what their files leave open. */
void guide_start_on_files(struct designer *designer, size_t count);
/* Asks the next question, or ends the guide. */
void guide_continue(struct designer *designer);

/* As refresh_columns, but first asks how the file is to be read, if it must. */
void refresh_source(struct designer *designer, const struct weir_component *source);
/* For each input that lacks the order it needs: a Sort, or a verified claim on its source. */
void offer_order_fixes(struct designer *designer, const struct weir_component *component);
