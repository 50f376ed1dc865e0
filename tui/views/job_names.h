/* Flows and jobs are drawn and edited alike. Each goes by its key: a flow's name, or WEIR_JOB_PREFIX and a job's. */
#pragma once

#include "weir/edit.h"
#include "weir/plan.h"

const char *flow_key(struct weir_arena *arena, const char *name, bool is_job);
/* NULL if the plan has neither. */
const struct weir_flow *flow_by_key(const struct weir_plan *plan, const char *key);
/* The flows and then the jobs; NULL past the last. */
const struct weir_flow *flow_or_job_at(const struct weir_plan *plan, size_t index);
/* "load", "job nightly", or for the job of a project that has none, "all flows". */
struct weir_label flow_title(const char *key);

/* `flow` may be NULL. */
bool problem_is_in(const struct weir_problem *problem, const struct weir_flow *flow);
/* Accepts NULL. */
bool is_task(const struct weir_component *component);
/* Whether it lies in the container, at any depth. */
bool task_is_within(const struct weir_component *task, const struct weir_component *container);
/* The flow that a task runs or loops over, or the job of this project that it runs; or NULL. Accepts NULL. */
const struct weir_flow *task_subject(const struct weir_plan *plan, const struct weir_component *task);
