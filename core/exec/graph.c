/* Builds the running graph from a flow's plan. */
#include "exec/runtime.h"

/* What SSIS lets a path queue before its source pauses. */
enum { SSIS_BUFFERS_PER_WIRE = 5 };

/* Stands in for a destination that must not write. */
static const struct component_def discarding = {0};

static bool add_step(struct execution *execution, const struct weir_component *component, uint32_t buffer_rows)
{
    struct weir_run *run = execution->run;
    struct running_step *step = &execution->steps[component->index];
    const struct component_plan *plan = component->internal;
    bool discards =
        run->options.mode == WEIR_INSPECT && component->type->group == WEIR_DESTINATION && !plan->def->fills_connection;
    step->def = discards ? &discarding : plan->def;
    step->takes_part = step->awake = true;
    step->finished = false;
    step->step.config = plan->config;
    step->step.state = weir_arena_alloc(&execution->arena, 1, step->def->state_size);
    step->step.buffer_rows = plan->max_buffer_rows ? MIN(buffer_rows, plan->max_buffer_rows) : buffer_rows;
    execution->unfinished++;
    execution->holder_count += step->def->holds_rows;
    bool is_ssis = run->options.scheduler == WEIR_SCHEDULER_SSIS;
    execution->has_blocking_step |= (is_ssis ? component->type->blocking : component->blocking) == WEIR_BLOCKING;
    return step->step.state != NULL;
}

/* Every component has a step, so that gauges line up with the plan. It counts as finished unless it is added. */
static bool set_out_step(struct execution *execution, const struct weir_component *component)
{
    struct weir_run *run = execution->run;
    struct running_step *step = &execution->steps[component->index];
    memory_open_account(&step->account, &run->memory);
    step->step = (struct step){.component = component,
                               .host = run->host,
                               .memory = &step->account,
                               .buffers = &run->buffers,
                               .sessions = run->sessions,
                               .mode = run->options.mode,
                               .scheduler = run->options.scheduler,
                               .threads = run->options.threads,
                               .temp_dir = run->options.temp_dir,
                               .stopping = &run->stopping};
    step->execution = execution;
    step->finished = true;
    step->inputs = WEIR_ARENA_NEW(&execution->arena, struct wire *, component->input_count);
    step->outlets = WEIR_ARENA_NEW(&execution->arena, struct outlet, component->output_count);
    return step->inputs && step->outlets;
}

static uint64_t usual_limit(const struct weir_run *run, const struct component_plan *consumer)
{
    if (consumer->max_buffers_per_input >= 0)
        return consumer->max_buffers_per_input ? (uint64_t)consumer->max_buffers_per_input : UINT64_MAX;
    return run->options.scheduler == WEIR_SCHEDULER_SSIS ? SSIS_BUFFERS_PER_WIRE : run->options.threads + 2;
}

static bool add_wire(struct execution *execution, struct running_step *to, size_t input)
{
    const struct weir_input *planned = &to->step.component->inputs[input];
    struct running_step *from = &execution->steps[planned->from->index];
    struct outlet *outlet = &from->outlets[planned->output];
    if (!WEIR_ARENA_EXTEND(&execution->arena, outlet->wires, outlet->wire_count))
        return false;
    uint64_t limit = usual_limit(execution->run, to->step.component->internal);
    struct wire *wire = &execution->wires[execution->wire_count++];
    *wire = (struct wire){.from = from,
                          .to = to,
                          .output = planned->output,
                          .input = input,
                          .capacity = MIN(from->step.buffer_rows, to->step.buffer_rows),
                          .usual_limit = limit,
                          .limit = limit,
                          .partial.memory = &execution->run->buffers};
    outlet->wires[outlet->wire_count++] = to->inputs[input] = wire;
    return true;
}

/* Whether an output is ordered by the first keys of the only input, with their values as they were. */
static bool keeps_input_keys(const struct running_step *step, const struct weir_output *output)
{
    const struct weir_component *component = step->step.component;
    if (step->def->claim || component->input_count != 1 || component->blocking != WEIR_STREAMING)
        return false;
    const struct weir_output *input = weir_input_source(&component->inputs[0]);
    for (size_t i = 0; i < output->order.count; i++)
        if (i >= input->order.count || !weir_types_equal(input->schema.fields[input->order.keys[i].column].type,
                                                         output->schema.fields[output->order.keys[i].column].type))
            return false;
    return true;
}

/* Watermarks travel only on the paths that lead to a component that uses them. Steps come downstream first. */
static void route_marks(struct running_step *step)
{
    const struct weir_component *component = step->step.component;
    bool wanted = step->def->wants_marks;
    bool interleaves = component->input_count > 1 && step->def->type.blocking == WEIR_SEMI_BLOCKING;
    for (size_t output = 0; output < component->output_count; output++) {
        struct outlet *outlet = &step->outlets[output];
        outlet->inherits_marks = outlet->wants_marks && keeps_input_keys(step, &component->outputs[output]);
        wanted |= outlet->inherits_marks;
    }
    for (size_t input = 0; wanted && input < component->input_count; input++) {
        struct wire *wire = step->inputs[input];
        wire->carries_marks = weir_input_source(&component->inputs[input])->order.count;
        wire->from->outlets[wire->output].wants_marks |= wire->carries_marks;
        wire->from->is_waited_for |= wire->carries_marks && (interleaves || step->is_waited_for);
    }
}

static bool build(struct execution *execution)
{
    const struct weir_flow *flow = execution->flow;
    struct settings settings = {flow->node, weir_flow_properties, execution->plan};
    uint32_t buffer_rows = (uint32_t)setting_int(&settings, "buffer_rows");
    size_t input_count = 0;
    for (size_t i = 0; i < flow->component_count; i++)
        input_count += flow->components[i].input_count;
    execution->steps = WEIR_ARENA_NEW(&execution->arena, struct running_step, flow->component_count);
    execution->wires = WEIR_ARENA_NEW(&execution->arena, struct wire, input_count);
    execution->stirred = WEIR_ARENA_NEW(&execution->arena, uint64_t, flow->component_count / 64 + 1);
    if (execution->arena.exhausted)
        return false;
    /* For a preview, only the components that feed it were checked. */
    for (size_t i = 0; i < flow->component_count; i++) {
        const struct weir_component *component = &flow->components[i];
        if (!set_out_step(execution, component) ||
            (component->internal->runnable && !add_step(execution, component, buffer_rows)))
            return false;
    }
    for (size_t i = 0; i < flow->component_count; i++)
        for (size_t input = 0; execution->steps[i].takes_part && input < flow->components[i].input_count; input++)
            if (!add_wire(execution, &execution->steps[i], input))
                return false;
    struct weir_error error;
    if (!budget_admit_flow(execution, &error)) {
        run_stop(execution->run, WEIR_REFUSED, NULL, &error);
        return false;
    }
    budget_size_buffers(execution);
    for (size_t place = flow->component_count; place--;) {
        struct running_step *step = &execution->steps[flow->upstream_first[place]];
        step->place = place;
        step_stir(step);
        if (step->takes_part && execution->run->options.scheduler == WEIR_SCHEDULER_WEIR)
            route_marks(step);
    }
    return true;
}

struct execution *execution_create(struct weir_run *run, struct weir_plan *plan)
{
    struct execution *execution = weir_alloc(&run->host->memory, sizeof *execution);
    if (!execution) {
        weir_plan_free(plan);
        return NULL;
    }
    *execution = (struct execution){.run = run, .plan = plan, .flow = plan->flows, .arena.memory = &run->host->memory};
    if (build(execution))
        return execution;
    execution_free(execution);
    return NULL;
}

void execution_free(struct execution *execution)
{
    weir_plan_free(execution->plan);
    weir_arena_clear(&execution->arena);
    weir_free(execution);
}
