/* One sample of a recorded run: what the views of a run are drawn from. All zero is "no run". */
#pragma once

#include "weir/history.h"
#include "weir/plan.h"

/* It borrows the recording, so it is valid only until the monitor is next polled or changed. */
struct run_sample {
    const struct weir_recording *recording;
    size_t index;
    const struct weir_recording *job; /* in place of those, for a job */
};

#define NO_GAUGE SIZE_MAX

/* The latest sample of a recording, which may be NULL. */
struct run_sample sample_latest(const struct weir_recording *recording);
/* NULL if there is no run, or the task was not in it. */
const struct weir_task_gauge *sample_task(struct run_sample sample, const struct weir_component *task);
/* NULL if there is no run. */
const struct weir_snapshot *sample_gauges(struct run_sample sample);
/* Whether rows were still moving then. */
bool sample_is_live(struct run_sample sample);

/* Gauges are found by name, since the flow may have been edited after the run. `likely` is tried first. */
size_t sample_find_component(struct run_sample sample, const char *name, size_t likely);
size_t sample_find_wire(struct run_sample sample, const struct weir_component *reader, size_t input, size_t likely);

/* Rows a second, over about the second before: on a wire, or with NO_GAUGE out of all the sources. */
uint64_t sample_rate(struct run_sample sample, size_t wire);

/* Who waits for whom, where that keeps rows piling up. It starts at the component that holds the most rows while it
 * is starved, and follows the wires that each one waits on. No wires means that nothing is held up. */
struct wait_chain {
    size_t holder;
    size_t wires[16];
    size_t wire_count;
};

struct wait_chain sample_wait_chain(struct run_sample sample);
/* Appends "merged holds 6.3 M rows, waiting for unknown, whose buffer has 412 of 10,000 rows." */
void wait_chain_describe(struct weir_text *text, struct run_sample sample, const struct wait_chain *chain);

/* Whether more buffers wait on a wire than a flow that keeps moving ever needs. */
bool wire_is_backed_up(const struct weir_wire_gauge *wire);
/* "waits for unknown" */
struct weir_label activity_label(const struct weir_snapshot *gauges, size_t component);
/* The rows that a component has given, or for a destination those it has taken. */
uint64_t gauge_rows(const struct weir_component_gauge *gauge);
