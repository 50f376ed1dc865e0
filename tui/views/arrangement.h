/* An arrangement shares the screen out among panes. The built-in ones are design, run and diagnose. */
#pragma once

#include "terminal/surface.h"

enum pane {
    PANE_FLOW,
    PANE_DETAILS,
    PANE_GAUGES,
    PANE_FINDINGS,
    PANE_TIMELINE,
    PANE_ROWS,
    PANE_VARIABLES,
    PANE_LOG,
    PANE_COUNT
};

#define PANE_BIT(pane) (1U << (pane))

struct arrangement;

struct arrangement *arrangement_load(struct weir_host *host, const char *name, struct weir_error *error);
/* Accepts NULL. */
void arrangement_free(struct arrangement *arrangement);

/* Gives each pane its part of `whole`, frame included; one that is left out gets no width. The panes in `idle` (a set
 * of PANE_BITs) have nothing to show, so their room goes to their neighbours. */
void arrangement_place(const struct arrangement *arrangement, struct area whole, unsigned idle,
                       struct area areas[PANE_COUNT]);
