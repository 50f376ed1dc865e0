/* How one budget is shared.
 *
 * What cannot spill is set aside first: see base/reserve.h. The shares below are of the rest.
 * Rows that are held, in components or on wires that have grown, may together have HELD_SHARE of it, first come
 * first served. So that a latecomer can still work, each holder may always have its part of RESERVED_SHARE.
 * A wire that is short of room writes its rows once, and a Sort may have to several times; so in a flow with
 * a blocking component, the wires into a component have only QUEUED_SHARE.
 * Buffers on their way are sized to fit in PASSING_SHARE. Large rows make larger ones, and then fewer work items run at
 * once. Flows that run at the same time divide RESERVED_SHARE and PASSING_SHARE among them. */
#include "exec/runtime.h"

#include "base/block_pool.h"
#include "plan/request.h"
#include "project/place.h"
#include "project/project_document.h"

enum { HELD_SHARE = 72, QUEUED_SHARE = 24, RESERVED_SHARE = 16, PASSING_SHARE = 12 }; /* percent */

/* A buffer and what is made from it should stay in the second-level cache. Wide rows need more, or the cost of
 * each column would outweigh that of its values. */
#define USUAL_BUFFER_BYTES (256 * KILOBYTE)
#define BYTES_PER_COLUMN (4 * KILOBYTE)
#define LARGEST_BUFFER_BYTES (4 * MEGABYTE)
#define SMALLEST_BUFFER_BYTES (16 * KILOBYTE)

/* Freed blocks that a thread will want again. They are idle buffers, so they come out of PASSING_SHARE. */
#define SPARE_BYTES_PER_THREAD (3 * MEGABYTE)

/* For estimating what a flow needs beside its rows. The usual shares leave room for USUAL_AMPLE_BYTES of that. */
#define MIN_PLAN_BYTES (48 * KILOBYTE)
#define MIN_BLOCKING_BYTES MEGABYTE
#define USUAL_AMPLE_BYTES (24 * MEGABYTE)

/* A work item has its input, its output and as much again to work in. */
enum { BUFFERS_PER_THREAD = 4 };

/* How much work items count on, of the 32 MB that the process may have beyond its budget. */
#define WORK_LEEWAY (4 * MEGABYTE)

/* How often a row is in memory at once: as it is read, parsed and written, and again where it is held and merged. */
enum { ROW_COPIES = 5, HELD_ROW_COPIES = 8 };

static size_t share_of(const struct weir_run *run, unsigned percent)
{
    return budget_for_rows(&run->budget) / 100 * percent;
}

/* The same for rows that could spill, whose share shrinks in a flow of very many components or columns. */
static size_t held_share_of(const struct weir_run *run, unsigned percent)
{
    size_t all = budget_for_rows(&run->budget), ample = run->budget.ample;
    return (all - MIN(ample - MIN(ample, USUAL_AMPLE_BYTES), all / 2)) / 100 * percent;
}

static size_t used_for_rows(const struct weir_run *run)
{
    size_t reserved = count_read(&run->budget.reserved), used = memory_used(&run->memory);
    return used - MIN(used, reserved);
}

void budget_allow_spares(struct weir_run *run)
{
    run->budget = (struct memory_budget){
        .bytes = run->options.memory_budget, .row_copies = ROW_COPIES, .watched_from = UINT64_MAX};
    run->memory.budget = &run->budget;
    size_t wanted = (size_t)run->options.threads * SPARE_BYTES_PER_THREAD;
    block_pool_allow(run->host->pool, MIN(wanted, share_of(run, PASSING_SHARE) / 4));
}

/* A wire costs its list of columns. */
static size_t ample_bytes_of(const struct weir_component *stage, size_t heaviest_batch)
{
    size_t bytes = 0, columns = stage->output_count ? stage->outputs[0].schema.count : 0;
    WEIR_EACH (input, stage->inputs, stage->input_count) {
        columns = MAX(columns, weir_input_source(input)->schema.count);
        bytes += columns * sizeof(struct column);
    }
    bool blocks = stage->blocking == WEIR_BLOCKING;
    bool gathers = stage->internal->def->holds_rows || !stage->input_count;
    size_t buffers = blocks ? HELD_ROW_COPIES : gathers ? ROW_COPIES : 1;
    bytes += blocks ? MIN_BLOCKING_BYTES : 0;
    return bytes + buffers * MAX(heaviest_batch, 4 * SMALLEST_BUFFER_BYTES + columns * COLUMN_OVERHEAD);
}

/* What a flow needs if every operator has all its buffers at once. */
static size_t ample_bytes(const struct weir_flow *flow, size_t heaviest_batch)
{
    size_t bytes = 0;
    WEIR_EACH (component, flow->components, flow->component_count)
        for (size_t stage = 0; component->internal->runnable && stage < stage_count(component); stage++)
            bytes += ample_bytes_of(stage_at(component, stage), heaviest_batch);
    return bytes;
}

static bool admit_flow(struct weir_run *run, const struct weir_flow *flow, size_t *foreseen_bytes,
                       struct weir_error *error)
{
    struct memory_budget *budget = &run->budget;
    const struct weir_component *neediest = NULL;
    size_t total = 0, largest = 0;
    WEIR_EACH (component, flow->components, flow->component_count) {
        total += component->internal->fixed_bytes;
        neediest = component->internal->fixed_bytes > largest ? component : neediest;
        largest = MAX(largest, component->internal->fixed_bytes);
    }
    /* Needs that do not fit together may not arise together, and sources can be postponed: see budget_postpones. */
    size_t foreseen = total <= budget->bytes ? total : MAX(largest, budget->bytes / 2);
    size_t ample = (size_t)((double)ample_bytes(flow, 0) * plan_shortfall(run->plan)) + total - foreseen;
    if (count_read(&run->flows_under_way) <= 1)
        budget->foreseen = count_read(&budget->reserved);
    budget->foreseen += *foreseen_bytes = foreseen;
    budget->ample = MAX(budget->ample, ample);
    if (!budget_begin_flow(budget, error))
        return false;
    if (!neediest || largest <= memory_reservable(&run->memory))
        return true;
    fail_lacking_memory(&run->memory, largest, neediest->internal->fixed_for, error);
    return weir_fail_within(error, "%s", neediest->name);
}

bool budget_admit_run(struct weir_run *run, struct weir_error *error)
{
    /* Each flow is planned again before it runs, and that plan stays for its gauges. */
    size_t bytes = (size_t)((double)plan_bytes(run->plan) * plan_shortfall(run->plan));
    run->later_plan_allowance = bytes + run->plan->flow_count * MIN_PLAN_BYTES;
    run->budget.plan_bytes = arena_bytes(&project_document(run->project)->arena) + bytes + run->later_plan_allowance;
    /* Each adds to the advice, so that the last refusal names a budget that is enough for all. */
    bool fits = true;
    WEIR_EACH (flow, run->plan->flows, run->plan->flow_count)
        fits &= admit_flow(run, flow, &(size_t){0}, error);
    return fits;
}

bool budget_admit_flow(struct execution *execution, struct weir_error *error)
{
    struct weir_run *run = execution->run;
    pthread_mutex_lock(&run->lock);
    execution->plan_bytes = plan_bytes(execution->plan) + arena_bytes(&execution->arena);
    size_t allowed = MIN(execution->plan_bytes, run->later_plan_allowance);
    run->later_plan_allowance -= allowed;
    run->budget.plan_bytes += execution->plan_bytes - allowed;
    count_add(&run->flows_under_way, 1);
    run->budget.row_copies = count_add(&run->holder_count, execution->holder_count) ? HELD_ROW_COPIES : ROW_COPIES;
    bool fits = admit_flow(run, execution->flow, &execution->foreseen_bytes, error);
    pthread_mutex_unlock(&run->lock);
    return fits;
}

void budget_end_flow(struct execution *execution)
{
    struct weir_run *run = execution->run;
    if (!execution->plan_bytes)
        return;
    run->flows_under_way--;
    run->holder_count -= execution->holder_count;
    run->budget.foreseen -= execution->foreseen_bytes;
    run->budget.overrun = 0;
}

void budget_forget_flow(struct execution *execution)
{
    execution->run->later_plan_allowance += execution->plan_bytes;
}

void budget_explain_overrun(const struct weir_run *run, struct weir_error *error)
{
    size_t overrun = count_read(&run->budget.overrun);
    bool is_out_of_memory = !error->message[0] || error->kind == WEIR_ERROR_OUT_OF_MEMORY;
    if (!overrun || !run->latest || !is_out_of_memory)
        return;
    const struct execution *execution = run->latest;
    size_t ample = ample_bytes(execution->flow, count_read(&execution->heaviest_batch));
    fail_outgrown(&run->memory, MAX(ample, 2 * overrun), error);
}

static size_t passing_share(const struct weir_run *run)
{
    return share_of(run, PASSING_SHARE) / MAX(count_read(&run->flows_under_way), 1);
}

static size_t buffer_bytes(const struct execution *execution)
{
    size_t buffers = (size_t)execution->run->options.threads * BUFFERS_PER_THREAD, wanted = USUAL_BUFFER_BYTES;
    WEIR_EACH (wire, execution->wires, execution->wire_count) {
        buffers += MIN(wire->usual_limit, execution->run->options.threads + 2U);
        wanted = MAX(wanted, operator_input_schema(&wire->to->op, wire->input)->count * BYTES_PER_COLUMN);
    }
    size_t affordable = passing_share(execution->run) / buffers;
    return MAX(MIN(MIN(wanted, LARGEST_BUFFER_BYTES), affordable), SMALLEST_BUFFER_BYTES);
}

void budget_size_buffers(struct execution *execution)
{
    enum { MIN_SWELLING = 4, MAX_SWELLING = 32 };
    const struct weir_run *run = execution->run;
    size_t usual = buffer_bytes(execution), affordable = passing_share(run) / run->options.threads / BUFFERS_PER_THREAD;
    for (size_t i = 0; i < execution->operator_count; i++) {
        struct flow_operator *op = &execution->operators[i].op;
        op->buffer_bytes = usual;
        op->max_buffer_bytes = MAX(MIN(affordable, MAX_SWELLING * usual), MIN_SWELLING * usual);
        op->max_row_bytes = memory_max_row_bytes(&run->memory);
    }
    /* The first work items start before any batch has been weighed. */
    WEIR_EACH (wire, execution->wires, execution->wire_count)
        count_raise(&execution->heaviest_batch,
                    operator_input_schema(&wire->to->op, wire->input)->count * COLUMN_OVERHEAD);
}

bool budget_allows_work(const struct execution *execution, unsigned busy)
{
    const struct weir_run *run = execution->run;
    size_t wanted = (busy + 1) * count_read(&execution->heaviest_batch) * (BUFFERS_PER_THREAD - 1);
    return !busy || used_for_rows(run) + wanted <= share_of(run, 100) + WORK_LEEWAY;
}

bool budget_postpones(const struct running_operator *op)
{
    const struct memory_budget *budget = &op->execution->run->budget;
    size_t needed = op->op.component->input_count || op->has_begun ? 0 : op->op.component->internal->fixed_bytes;
    return needed && count_read(&budget->reserved) + needed > budget->foreseen;
}

size_t operator_bytes(const struct flow_operator *op)
{
    return memory_used(op->memory) + count_read(&running(op)->inside_bytes);
}

size_t operator_allowance(const struct flow_operator *op)
{
    const struct execution *execution = running(op)->execution;
    size_t held = held_share_of(execution->run, HELD_SHARE) + operator_bytes(op), used = used_for_rows(execution->run);
    size_t reserved = share_of(execution->run, RESERVED_SHARE) / MAX(count_read(&execution->run->holder_count), 1);
    return MAX(held > used ? held - used : 0, reserved);
}

bool budget_wants_spilling(const struct wire *wire, uint64_t queued_buffers)
{
    const struct weir_run *run = wire->to->execution->run;
    bool has_grown = queued_buffers >= 2 * (uint64_t)run->options.threads + 6;
    bool crowds_others =
        wire->to->execution->has_blocking_operator && count_read(&wire->to->queued_bytes) > share_of(run, QUEUED_SHARE);
    return (has_grown && crowds_others) ||
           (queued_buffers && used_for_rows(run) > held_share_of(run, has_grown ? HELD_SHARE : 100));
}
