/* A flow that has a destination with keep_on_failure does not stop at a failure, since what had reached it by then
 * would depend on timing. All that does not feed such a destination retires instead, and the rest runs to its end. An
 * operator that has retired drops its work, and ends its outputs. */
#include "exec/runtime.h"

void execution_salvage(struct execution *execution, const struct weir_component *destination,
                       const struct row_collector *collector)
{
    execution->salvages = true;
    WEIR_EACH (wire, execution->wires, execution->wire_count) {
        if (wire->to->op.component->index != destination->index ||
            wire->from->op.component->index == destination->index)
            continue;
        wire->collector = collector;
        (collector ? wire->from : operator_of(execution, destination->index))->is_salvaged = true;
    }
    for (size_t place = execution->operator_count; place--;) {
        const struct running_operator *op = operator_at(execution, place);
        for (size_t input = 0; op->is_salvaged && input < op->op.component->input_count; input++)
            op->inputs[input]->from->is_salvaged = true;
    }
}

/* From only a part of an input, a join or an aggregate would make rows that the whole would not give. */
static bool can_take_a_part(const struct running_operator *op, size_t input)
{
    enum component_role role = op->def->traits.role;
    return role == ROLE_SORT || role == ROLE_UNION || role == ROLE_MERGE ||
           (input == 0 && (op->def->traits.is_row_by_row || op->def->type.group == WEIR_DESTINATION));
}

static void retire(struct running_operator *op)
{
    op->is_cut_short = !op->finished;
    op->has_retired = op->awake = true;
    op->done_dispatching = op->has_last_work;
    operator_wake(op);
}

void execution_fail(struct running_operator *failed, const struct weir_error *error)
{
    struct execution *execution = failed->execution;
    pthread_mutex_lock(&execution->run->lock);
    if (!execution->failed) {
        execution->failed = failed;
        execution->failure = *error;
    }
    /* With no message, memory ran out. And one that fails in its last work item cannot end its outputs. */
    if (!execution->salvages || !error->message[0] || (failed->has_last_work && !failed->oldest))
        attempt_stop_locked(execution->attempt, WEIR_FAILED, execution->failed, &execution->failure);
    WEIR_EACH (op, execution->operators, execution->attempt->stopping ? 0 : execution->operator_count) {
        bool goes_on = op->is_salvaged && op != failed;
        for (size_t input = 0; goes_on && input < op->op.component->input_count; input++) {
            op->is_cut_short |= op->inputs[input]->from->is_cut_short;
            goes_on = !op->inputs[input]->from->is_cut_short || can_take_a_part(op, input);
        }
        if (op->takes_part && !goes_on)
            retire(op);
    }
    pthread_cond_broadcast(&execution->attempt->changed);
    pthread_mutex_unlock(&execution->run->lock);
}
