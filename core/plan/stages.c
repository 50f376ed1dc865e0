#include "plan/stages.h"

#include "plan/checker.h"

size_t outer_input(const struct weir_component *component, const struct weir_input *input)
{
    WEIR_EACH (own, component->inputs, component->input_count)
        if (own->from == input->from && own->written == input->written && own->property == input->property)
            return (size_t)(own - component->inputs);
    return SIZE_MAX;
}

struct weir_component *check_add_stage(struct check *check, const struct component_def *def, void *config,
                                       const struct weir_input *inputs, size_t input_count)
{
    struct component_plan *whole = plan_of(check->component);
    struct weir_component *stage = WEIR_ARENA_NEW(check->arena, struct weir_component, 1);
    struct component_plan *plan = WEIR_ARENA_NEW(check->arena, struct component_plan, 1);
    struct weir_input *own_inputs = WEIR_ARENA_NEW(check->arena, struct weir_input, input_count);
    struct weir_output *output = WEIR_ARENA_NEW(check->arena, struct weir_output, 1);
    bool **read = WEIR_ARENA_NEW(check->arena, bool *, input_count);
    if (!stage || !plan || !own_inputs || !output || !read ||
        !WEIR_ARENA_EXTEND(check->arena, whole->stages, whole->stage_count))
        return NULL;
    for (size_t input = 0; input < input_count; input++) {
        size_t outer = outer_input(check->component, &inputs[input]);
        own_inputs[input] = inputs[input];
        read[input] = outer == SIZE_MAX ? NULL : whole->columns_read[outer];
    }
    *output = *weir_input_source(inputs);
    *plan = (struct component_plan){
        .def = def, .config = config, .runnable = true, .error_output = SIZE_MAX, .columns_read = read};
    *stage = *check->component;
    stage->blocking = def->type.blocking;
    stage->inputs = own_inputs;
    stage->input_count = input_count;
    stage->outputs = output;
    stage->output_count = 1;
    stage->internal = plan;
    return whole->stages[whole->stage_count++] = stage;
}

void check_end_stages(struct check *check)
{
    const struct component_plan *whole = check->component->internal;
    struct weir_component *last = whole->stages[whole->stage_count - 1];
    last->outputs = check->component->outputs;
    last->output_count = check->component->output_count;
}
