/* How the views put things into words. */
#pragma once

#include "terminal/surface.h"
#include "weir/history.h"
#include "weir/sql.h"

const char *component_title(const struct weir_component *component);
/* "left", "reference", or a task's "any"; NULL for an ordinary input */
const char *input_role(const struct weir_input *input);
/* OrderId↑ Day↓ */
struct weir_label order_label(const struct weir_output *output);
/* `component` for a main output that stands alone, else `component.output`. */
struct weir_label output_label(const struct weir_component *component, size_t output);
/* 0:03, or 1:02:03 */
struct weir_label clock_label(double seconds);
/* 12 ms, 3.4 s, or 2:05 */
struct weir_label duration_label(double seconds);
/* 2026-01-31 08:00, in local time */
struct weir_label date_label(int64_t seconds_since_1970);
/* "" for no bytes */
struct weir_label spill_label(uint64_t bytes);
/* The share of rows that its cache answered, or "" if it has none */
struct weir_label hit_rate_label(const struct weir_component_gauge *gauge);
/* Rounded, but 0% and 100% only when that is exact. */
int percentage(uint64_t part, uint64_t whole);

const char *outcome_word(enum weir_outcome outcome);
enum style outcome_style(enum weir_outcome outcome);
struct task_mark {
    const char *sign, *word;
    enum style style;
};

struct task_mark task_mark_of(enum weir_task_state state);
/* "turn 3 of 10" for a loop, "3 runs" for a task in one, or "" */
struct weir_label task_turn_label(const struct weir_task_gauge *task);
/* "done, 3 runs, 120 rows read, 118 written, 12 ms" */
struct weir_label task_figures_label(const struct weir_task_gauge *task);
/* What a task does to take that output: "fails" */
const char *wire_meaning(size_t output);

/* "SSIS rules", or "" for weir's own scheduler */
const char *run_rules_name(const struct weir_run_summary *run);
/* "dry run · SSIS rules", or "" for an ordinary run */
struct weir_label run_kind_label(const struct weir_run_summary *run);
/* "done", or "failed in merged" */
struct weir_label outcome_label(const struct weir_run_summary *run);

/* Appends "OrderId↑ (from orders, verified)", or why there is no order. */
void order_describe(struct weir_text *text, const struct weir_flow *flow, const struct weir_output *output);

/* Appends "in crm", or "in the engine" and why. */
void place_describe(struct weir_text *text, const struct weir_place *place);

/* What an empty pane says. */
void draw_placeholder(struct surface *surface, struct area area, enum style style, const char *text);
