/* Charts of memory over time. */
#pragma once

#include "views/run_sample.h"
#include "widgets/bar.h"

/* The memory of one component, or of the whole flow, against time. */
struct memory_chart {
    struct run_sample until; /* nothing later is drawn */
    size_t component;        /* NO_GAUGE for the whole flow */
    double seconds;          /* at the right edge */
    uint64_t full;           /* at the top */
    enum style style;
    bool is_line; /* only the curve, not the area under it */
};

/* A run that ended before it was sampled more than twice has no curve worth showing. */
bool is_too_short_to_chart(const struct weir_recording *recording);
/* Fills the area from its foot; on one line it is a sparkline. Cells above the curve are left as they are. */
void draw_memory_chart(struct surface *surface, struct area area, const struct memory_chart *chart);
