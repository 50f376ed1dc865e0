/* Why no valid flow deadlocks.
 *
 * An operator that cannot dispatch has an obstacle: an empty input, and so waits for its producer, or a full output,
 * and so waits for its consumer. When nothing at all can advance, following the obstacles from any operator must come
 * round in a circle. The flow has no loops, so some wire in that circle is a full one. The shortest of those is allowed
 * to grow by an eighth, which keeps it close to the minimum that the flow needs. Past the budget it grows on disk. */
#include "exec/runtime.h"

/* Less than this is not worth a line to the user. */
enum { NOTEWORTHY_ROWS = 100000 };

struct wire *operator_full_wire(const struct running_operator *op)
{
    for (size_t output = 0; output < op->op.component->output_count; output++)
        for (size_t i = 0; i < op->outputs[output].wire_count; i++)
            if (wire_is_full(op->outputs[output].wires[i]))
                return op->outputs[output].wires[i];
    return NULL;
}

struct wire *operator_obstacle(const struct running_operator *op)
{
    bool has_work = op->awake || (op->oldest && op->oldest->is_suspended);
    for (size_t i = 0; !has_work && i < op->op.component->input_count; i++)
        if (op->inputs[i]->awaited)
            return op->inputs[i];
    return operator_full_wire(op);
}

static const struct running_operator *waits_for(const struct running_operator *op)
{
    const struct wire *wire = operator_obstacle(op);
    return !wire ? NULL : wire->to == op ? wire->from : wire->to;
}

static const struct running_operator *find_circle(const struct execution *execution)
{
    const struct running_operator *op = execution->operators;
    while (op->finished)
        op++;
    for (size_t hops = 0; op && hops <= execution->operator_count; hops++)
        op = waits_for(op);
    return op;
}

static void tell_stall(struct wire *wire)
{
    const struct wire *wanted = operator_obstacle(wire->to);
    if (wire->stall_told || wire->gauge == SIZE_MAX || wire->queued_rows < NOTEWORTHY_ROWS || !wanted ||
        wanted->to != wire->to)
        return;
    wire->stall_told = true;
    const struct weir_component *holder = wire->to->op.component;
    const struct execution *execution = wire->to->execution;
    struct weir_error note;
    weir_fail(&note, "%s: stalled waiting for %s, so rows from %s pile up; weir doctor%s gives the cure", holder->name,
              holder->inputs[wanted->input].written, holder->inputs[wire->input].written,
              execution->run->options.scheduler == WEIR_SCHEDULER_SSIS ? " --scheduler ssis" : "");
    attempt_note_locked(execution->attempt, WEIR_NOTE_REMARK, holder->name, note.message);
}

void relieve_stall(struct execution *execution)
{
    const struct running_operator *start = find_circle(execution), *op = start;
    if (!start) {
        struct weir_error error;
        weir_fail(&error, "a component waits for nothing; this is a fault in weir");
        attempt_stop_locked(execution->attempt, WEIR_FAILED, NULL, &error);
        return;
    }
    struct wire *shortest = NULL;
    do {
        struct wire *wire = operator_obstacle(op);
        if (wire->from == op && (!shortest || wire->queued_buffers < shortest->queued_buffers))
            shortest = wire;
        op = waits_for(op);
    } while (op != start);
    if (!shortest)
        return;
    tell_stall(shortest);
    shortest->limit = shortest->queued_buffers + 1 + shortest->queued_buffers / 8;
    shortest->stalls++;
    operator_wake(shortest->from);
}
