/* Builds the running graph from a flow's plan. */
#include "exec/runtime.h"

/* What SSIS lets a path queue before its source pauses. */
enum { SSIS_BUFFERS_PER_WIRE = 5 };

/* Stands in for a destination that must not write. */
static const struct component_def discarding = {0};

static bool add_operator(struct execution *execution, struct running_operator *op, uint32_t buffer_rows)
{
    struct weir_run *run = execution->run;
    const struct weir_component *component = op->op.component;
    const struct component_plan *plan = component->internal;
    bool discards =
        run->options.mode == WEIR_INSPECT && component->type->group == WEIR_DESTINATION && !plan->def->fills_connection;
    op->def = discards ? &discarding : plan->def;
    op->takes_part = op->awake = true;
    op->finished = false;
    op->op.config = plan->config;
    op->op.state = weir_arena_alloc(&execution->arena, 1, op->def->state_size);
    op->op.buffer_rows = buffer_rows;
    execution->unfinished++;
    execution->holder_count += op->def->holds_rows;
    bool is_ssis = run->options.scheduler == WEIR_SCHEDULER_SSIS;
    execution->has_blocking_operator |= (is_ssis ? component->type->blocking : component->blocking) == WEIR_BLOCKING;
    return op->op.state != NULL;
}

/* Every component has an operator, so that gauges line up with the plan. It counts as finished unless it is added. */
static bool lay_out_operator(struct execution *execution, const struct weir_component *component)
{
    struct weir_run *run = execution->run;
    struct running_operator *op = execution->last_stages[component->index] =
        operator_at(execution, execution->operator_count);
    op->place = execution->operator_count++;
    memory_open_account(&op->account, &run->memory);
    op->op = (struct flow_operator){.component = component,
                                    .host = run->host,
                                    .memory = &op->account,
                                    .buffers = &run->buffers,
                                    .sessions = execution->attempt->sessions,
                                    .mode = run->options.mode,
                                    .scheduler = run->options.scheduler,
                                    .threads = run->options.threads,
                                    .temp_dir = run->options.temp_dir,
                                    .stopping = &execution->attempt->stopping};
    op->execution = execution;
    op->finished = true;
    op->inputs = WEIR_ARENA_NEW(&execution->arena, struct wire *, component->input_count);
    op->outputs = WEIR_ARENA_NEW(&execution->arena, struct output_port, component->output_count);
    return op->inputs && op->outputs;
}

/* For a preview, only the components that feed it were checked. */
static bool add_stages(struct execution *execution, const struct weir_component *component, uint32_t buffer_rows)
{
    const struct component_plan *plan = component->internal;
    buffer_rows = plan->max_buffer_rows ? MIN(buffer_rows, plan->max_buffer_rows) : buffer_rows;
    for (size_t stage = 0; stage < stage_count(component); stage++)
        if (!lay_out_operator(execution, stage_at(component, stage)) ||
            (plan->runnable && !add_operator(execution, operator_of(execution, component->index), buffer_rows)))
            return false;
    return true;
}

static uint64_t usual_limit(const struct weir_run *run, const struct component_plan *consumer)
{
    if (consumer->max_buffers_per_input >= 0)
        return consumer->max_buffers_per_input ? (uint64_t)consumer->max_buffers_per_input : UINT64_MAX;
    return run->options.scheduler == WEIR_SCHEDULER_SSIS ? SSIS_BUFFERS_PER_WIRE : run->options.threads + 2;
}

static bool add_wire(struct execution *execution, struct running_operator *to, size_t input)
{
    const struct weir_input *planned = &to->op.component->inputs[input];
    const struct weir_component *component = &execution->flow->components[to->op.component->index];
    struct running_operator *from = operator_of(execution, planned->from->index);
    bool is_inner = planned->from->index == component->index;
    while (is_inner && from->op.component != planned->from)
        from--;
    struct output_port *output_port = &from->outputs[planned->output];
    if (!WEIR_ARENA_EXTEND(&execution->arena, output_port->wires, output_port->wire_count))
        return false;
    uint64_t limit = usual_limit(execution->run, component->internal);
    struct wire *wire = &execution->wires[execution->wire_count++];
    *wire = (struct wire){.from = from,
                          .to = to,
                          .output = planned->output,
                          .input = input,
                          .gauge = SIZE_MAX,
                          .capacity = MIN(from->op.buffer_rows, to->op.buffer_rows),
                          .usual_limit = limit,
                          .limit = limit,
                          .partial.memory = &execution->run->buffers};
    output_port->wires[output_port->wire_count++] = to->inputs[input] = wire;
    return true;
}

/* The gauge of an input shows the wire to the first stage that reads it. */
static bool add_wires(struct execution *execution, const struct weir_component *component)
{
    struct running_operator *last = operator_of(execution, component->index);
    size_t first_gauge = execution->gauged_wire_count;
    bool *is_shown = WEIR_ARENA_NEW(&execution->arena, bool, component->input_count);
    execution->gauged_wire_count += component->input_count;
    for (struct running_operator *op = last + 1 - stage_count(component); is_shown && op <= last; op++) {
        const struct weir_component *stage = op->op.component;
        for (size_t input = 0; input < stage->input_count; input++) {
            if (!add_wire(execution, op, input))
                return false;
            size_t outer = stage == component ? input : outer_input(component, &stage->inputs[input]);
            if (outer == SIZE_MAX)
                continue;
            op->inputs[input]->gauge = first_gauge + outer;
            op->inputs[input]->is_gauged = !is_shown[outer];
            is_shown[outer] = true;
        }
    }
    return is_shown != NULL;
}

/* Whether an output is ordered by the first keys of the only input, with their values as they were. */
static bool keeps_input_keys(const struct running_operator *op, const struct weir_output *output)
{
    const struct weir_component *component = op->op.component;
    if (op->def->dispatch || component->input_count != 1 || component->blocking != WEIR_STREAMING)
        return false;
    const struct weir_output *input = weir_input_source(&component->inputs[0]);
    for (size_t i = 0; i < output->order.count; i++)
        if (i >= input->order.count || !weir_types_equal(input->schema.fields[input->order.keys[i].column].type,
                                                         output->schema.fields[output->order.keys[i].column].type))
            return false;
    return true;
}

/* Watermarks travel only on the paths that lead to a component that uses them. Operators come downstream first. */
static void route_watermarks(struct running_operator *op)
{
    const struct weir_component *component = op->op.component;
    bool wanted = op->def->wants_watermarks;
    bool interleaves = component->input_count > 1 && op->def->type.blocking == WEIR_SEMI_BLOCKING;
    for (size_t output = 0; output < component->output_count; output++) {
        struct output_port *output_port = &op->outputs[output];
        output_port->inherits_watermarks =
            output_port->wants_watermarks && keeps_input_keys(op, &component->outputs[output]);
        wanted |= output_port->inherits_watermarks;
    }
    for (size_t input = 0; wanted && input < component->input_count; input++) {
        struct wire *wire = op->inputs[input];
        wire->carries_watermarks = weir_input_source(&component->inputs[input])->order.count;
        wire->from->outputs[wire->output].wants_watermarks |= wire->carries_watermarks;
        wire->from->is_waited_for |= wire->carries_watermarks && (interleaves || op->is_waited_for);
    }
}

static bool build(struct execution *execution)
{
    const struct weir_flow *flow = execution->flow;
    struct settings settings = {flow->node, weir_flow_properties, execution->plan};
    uint32_t buffer_rows = (uint32_t)setting_int(&settings, "buffer_rows");
    size_t stages = 0, input_count = 0;
    WEIR_EACH (component, flow->components, flow->component_count)
        for (size_t stage = 0; stage < stage_count(component); stage++, stages++)
            input_count += stage_at(component, stage)->input_count;
    execution->operators = WEIR_ARENA_NEW(&execution->arena, struct running_operator, stages);
    execution->last_stages = WEIR_ARENA_NEW(&execution->arena, struct running_operator *, flow->component_count);
    execution->wires = WEIR_ARENA_NEW(&execution->arena, struct wire, input_count);
    execution->awake_operators = WEIR_ARENA_NEW(&execution->arena, uint64_t, stages / 64 + 1);
    if (execution->arena.exhausted)
        return false;
    for (size_t rank = 0; rank < flow->component_count; rank++)
        if (!add_stages(execution, &flow->components[flow->upstream_first[rank]], buffer_rows))
            return false;
    WEIR_EACH (component, flow->components, flow->component_count)
        if (component->internal->runnable && !add_wires(execution, component))
            return false;
    struct weir_error error;
    if (!budget_admit_flow(execution, &error)) {
        attempt_stop(execution->attempt, WEIR_REFUSED, NULL, &error);
        return false;
    }
    budget_size_buffers(execution);
    for (size_t place = execution->operator_count; place--;) {
        struct running_operator *op = operator_at(execution, place);
        operator_wake(op);
        if (op->takes_part && execution->run->options.scheduler == WEIR_SCHEDULER_WEIR)
            route_watermarks(op);
    }
    return true;
}

struct execution *execution_create(struct attempt *attempt, struct weir_plan *plan)
{
    struct weir_run *run = attempt->run;
    struct execution *execution = weir_alloc(&run->host->memory, sizeof *execution);
    if (!execution) {
        weir_plan_free(plan);
        return NULL;
    }
    *execution = (struct execution){
        .run = run, .attempt = attempt, .plan = plan, .flow = plan->flows, .arena.memory = &run->host->memory};
    if (build(execution))
        return execution;
    execution_end(execution);
    execution_free(execution);
    return NULL;
}

/* Under the lock. */
static struct execution **find_slot(struct weir_run *run, const struct execution *execution)
{
    WEIR_EACH (slot, run->executions, run->execution_count)
        if ((*slot)->ended && strcmp((*slot)->flow->name, execution->flow->name) == 0 &&
            strcmp((*slot)->plan->path, execution->plan->path) == 0)
            return slot;
    return WEIR_ARENA_EXTEND(&run->arena, run->executions, run->execution_count)
               ? &run->executions[run->execution_count++]
               : NULL;
}

bool execution_enlist(struct execution *execution, uint64_t began)
{
    struct weir_run *run = execution->run;
    pthread_mutex_lock(&run->lock);
    struct execution **slot = find_slot(run, execution), *last = slot ? *slot : NULL;
    if (slot) {
        run->latest = *slot = execution;
        if (count_read(&run->flows_under_way) == 1)
            run->memory.peak = memory_used(&run->memory);
        execution->began = began;
        execution->turn = last ? last->turn + 1 : 1;
        if (run->tap.op && run->tap.op->execution == last) {
            pieces_free(&run->tap.kept);
            run->tap = (struct tap){
                .name = run->tap.name, .wanted_rows = run->tap.wanted_rows, .kept.memory = &run->host->memory};
        }
        tap_attach(run);
    }
    pthread_mutex_unlock(&run->lock);
    if (last)
        execution_free(last);
    return slot != NULL;
}

void execution_end(struct execution *execution)
{
    struct weir_run *run = execution->run;
    const struct attempt *attempt = execution->attempt;
    pthread_mutex_lock(&run->lock);
    const struct weir_component *failed = weir_flow_component(execution->flow, attempt->failed_component);
    execution->failed_component = failed ? failed->name : NULL;
    execution->outcome = attempt->stopping ? attempt->stop_reason : WEIR_SUCCEEDED;
    execution->ended = run_clock(run);
    execution->peak_bytes = count_read(&run->memory.peak);
    execution->attempt = NULL;
    budget_end_flow(execution);
    pthread_mutex_unlock(&run->lock);
}

void execution_free(struct execution *execution)
{
    pthread_mutex_lock(&execution->run->lock);
    budget_forget_flow(execution);
    pthread_mutex_unlock(&execution->run->lock);
    weir_plan_free(execution->plan);
    weir_arena_clear(&execution->arena);
    weir_free(execution);
}
