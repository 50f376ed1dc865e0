/* Why no valid flow deadlocks.
 *
 * A step that cannot claim has an obstacle: an empty input, and so waits for its producer, or a full output, and so
 * waits for its consumer. When nothing at all can advance, following the obstacles from any step must come round in
 * a circle. The flow has no loops, so some wire in that circle is a full one. The shortest of those is allowed to
 * grow by an eighth, which keeps it close to the least that the flow needs. Past the budget it grows on disk. */
#include "exec/runtime.h"

/* Less than this is not worth a line to the user. */
enum { NOTEWORTHY_ROWS = 100000 };

struct wire *step_full_wire(const struct running_step *step)
{
    for (size_t output = 0; output < step->step.component->output_count; output++)
        for (size_t i = 0; i < step->outlets[output].wire_count; i++)
            if (wire_is_full(step->outlets[output].wires[i]))
                return step->outlets[output].wires[i];
    return NULL;
}

struct wire *step_obstacle(const struct running_step *step)
{
    bool has_work = step->awake || (step->oldest && step->oldest->is_suspended);
    for (size_t i = 0; !has_work && i < step->step.component->input_count; i++)
        if (step->inputs[i]->awaited)
            return step->inputs[i];
    return step_full_wire(step);
}

static const struct running_step *waits_for(const struct running_step *step)
{
    const struct wire *wire = step_obstacle(step);
    return !wire ? NULL : wire->to == step ? wire->from : wire->to;
}

static const struct running_step *find_circle(const struct execution *execution)
{
    const struct running_step *step = execution->steps;
    while (step->finished)
        step++;
    for (size_t hops = 0; step && hops <= execution->flow->component_count; hops++)
        step = waits_for(step);
    return step;
}

static void tell_stall(struct wire *wire)
{
    const struct wire *wanted = step_obstacle(wire->to);
    if (wire->stall_told || wire->queued_rows < NOTEWORTHY_ROWS || !wanted || wanted->to != wire->to)
        return;
    wire->stall_told = true;
    const struct weir_component *holder = wire->to->step.component;
    struct weir_run *run = wire->to->execution->run;
    run_note_locked(run, "%s: stalled waiting for %s, so rows from %s pile up; weir doctor%s gives the cure",
                    holder->name, holder->inputs[wanted->input].written, holder->inputs[wire->input].written,
                    run->options.scheduler == WEIR_SCHEDULER_SSIS ? " --scheduler ssis" : "");
}

void relieve_stall(struct execution *execution)
{
    const struct running_step *start = find_circle(execution), *step = start;
    if (!start) {
        struct weir_error error;
        weir_fail(&error, "a component waits for nothing; this is a fault in weir");
        run_stop_locked(execution->run, WEIR_FAILED, NULL, &error);
        return;
    }
    struct wire *shortest = NULL;
    do {
        struct wire *wire = step_obstacle(step);
        if (wire->from == step && (!shortest || wire->queued_buffers < shortest->queued_buffers))
            shortest = wire;
        step = waits_for(step);
    } while (step != start);
    if (!shortest)
        return;
    tell_stall(shortest);
    shortest->limit = shortest->queued_buffers + 1 + shortest->queued_buffers / 8;
    shortest->stalls++;
    step_stir(shortest->from);
}
