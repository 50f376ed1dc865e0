/* A component may run as several operators, its stages, joined by wires of their own. So it can sort or compute columns
 * by putting those components' operators in front of its own. Gauges, notes and errors show only the component. */
#pragma once

#include "plan/component.h"

/* Adds a stage after those that it reads, and gives NULL when out of memory. Each input is a copy of one of the
 * component's, or a stage_output. The stage's one output begins with the columns and order of its first input. */
struct weir_component *check_add_stage(struct check *check, const struct component_def *def, void *config,
                                       const struct weir_input *inputs, size_t input_count);
/* Gives the component's outputs to the stage that was added last. */
void check_end_stages(struct check *check);

static inline struct weir_input stage_output(const struct weir_component *stage)
{
    return (struct weir_input){.written = stage->name, .from = stage};
}

/* Which of the component's inputs a stage's input is; SIZE_MAX if it comes from another stage. */
size_t outer_input(const struct weir_component *component, const struct weir_input *input);

/* A component with no stages counts as its only one. */
static inline size_t stage_count(const struct weir_component *component)
{
    return component->internal->runnable && component->internal->stage_count ? component->internal->stage_count : 1;
}

static inline const struct weir_component *stage_at(const struct weir_component *component, size_t number)
{
    const struct component_plan *plan = component->internal;
    return plan->runnable && plan->stage_count ? plan->stages[number] : component;
}
