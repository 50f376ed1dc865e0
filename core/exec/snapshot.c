#include "exec/runtime.h"

#include "base/clock.h"

const char *weir_counter_name(enum weir_counter counter)
{
    static const char *const names[WEIR_COUNTER_COUNT] = {
        [WEIR_SOURCE_DONE] = "source_done",         [WEIR_SOURCE_TOTAL] = "source_total",
        [WEIR_CACHE_HITS] = "cache_hits",           [WEIR_CACHE_MISSES] = "cache_misses",
        [WEIR_CACHE_EVICTIONS] = "cache_evictions", [WEIR_QUERIES] = "queries",
        [WEIR_REFERENCE_ROWS] = "reference_rows",   [WEIR_ROWS_OUT_OF_ORDER] = "rows_out_of_order",
        [WEIR_LARGEST_GROUP] = "largest_group",     [WEIR_ERROR_ROWS] = "error_rows",
        [WEIR_TEMPORARY_BYTES] = "temporary_bytes", [WEIR_UNMATCHED_ROWS] = "unmatched_rows",
        [WEIR_INSERTED_ROWS] = "inserted_rows",
    };
    return names[counter];
}

/* A component works while any of its stages does. Otherwise it waits as the last stage that waits on another component.
 */
static void read_activity(const struct running_operator *first, const struct running_operator *last,
                          struct weir_component_gauge *gauge)
{
    gauge->activity = WEIR_FINISHED;
    for (const struct running_operator *op = first; op <= last && gauge->activity != WEIR_WORKING; op++) {
        const struct wire *obstacle = op->finished || op->under_way ? NULL : operator_obstacle(op);
        if (!op->finished && !obstacle) {
            gauge->activity = WEIR_WORKING;
        } else if (obstacle && obstacle->gauge != SIZE_MAX) {
            gauge->activity = obstacle->to == op ? WEIR_STARVED : WEIR_THROTTLED;
            gauge->waits_on = obstacle->gauge;
        }
    }
    if (gauge->activity == WEIR_FINISHED && !last->finished)
        gauge->activity = WEIR_WORKING;
}

static void add_stage_counts(struct running_operator *op, struct weir_component_gauge *gauge)
{
    bool ended = op->execution->ended;
    uint64_t bytes = operator_gauge_bytes(op);
    for (size_t input = 0; op->takes_part && input < op->op.component->input_count; input++)
        gauge->rows_in += op->inputs[input]->is_gauged ? count_read(&op->inputs[input]->taken_rows) : 0;
    gauge->held_rows += ended ? 0 : count_read(&op->held_rows);
    gauge->peak_held_rows += count_read(&op->peak_held_rows);
    gauge->bytes += ended ? 0 : bytes;
    gauge->peak_bytes += count_read(&op->peak_bytes);
    gauge->spilled_bytes += count_read(&op->spilled_bytes);
    gauge->busy_nanoseconds += count_read(&op->busy_nanoseconds);
    gauge->serial_nanoseconds += count_read(&op->serial_nanoseconds);
    for (size_t i = 0; i < WEIR_COUNTER_COUNT; i++)
        gauge->counters[i] = MAX(gauge->counters[i], count_read(&op->counters[i]));
}

static void read_component(const struct execution *execution, const struct weir_component *component,
                           struct weir_arena *arena, struct weir_component_gauge *gauge)
{
    struct running_operator *last = operator_of(execution, component->index),
                            *first = last + 1 - stage_count(component);
    *gauge = (struct weir_component_gauge){
        .name = weir_arena_text(arena, component->name),
        .type = component->type ? component->type->name : "",
        .activity = WEIR_FINISHED,
        .rows_out = count_read(&last->rows_out),
    };
    for (struct running_operator *op = first; op <= last; op++)
        add_stage_counts(op, gauge);
    if (!execution->ended)
        read_activity(first, last, gauge);
}

static struct weir_wire_gauge read_wire(const struct wire *wire, struct weir_arena *arena)
{
    const struct weir_component *from = wire->from->op.component;
    const struct weir_component *stage = wire->to->op.component,
                                *to = &wire->to->execution->flow->components[stage->index];
    uint64_t partial_rows = count_read(&wire->partial_rows);
    return (struct weir_wire_gauge){
        .from = from->index,
        .to = to->index,
        .output = weir_arena_text(arena, from->outputs[wire->output].name),
        .input = stage == to ? wire->input : outer_input(to, &stage->inputs[wire->input]),
        .rows = wire->rows + partial_rows,
        .buffer_rows = wire->capacity,
        .queued_buffers = wire->queued_buffers,
        .queued_rows = wire->queued_rows,
        .peak_queued_rows = wire->peak_queued_rows,
        .partial_rows = partial_rows,
        .spilled_rows = wire->spilled_rows,
        .stalls = wire->stalls,
    };
}

void execution_read_gauges(const struct execution *execution, struct weir_snapshot *snapshot)
{
    const struct weir_run *run = execution->run;
    struct weir_arena *arena = &snapshot->arena;
    snapshot->flow = weir_arena_text(arena, execution->flow->name);
    snapshot->turn = execution->turn;
    snapshot->outcome = execution->outcome;
    if (execution->failed_component)
        snapshot->failed_component = weir_arena_text(arena, execution->failed_component);
    snapshot->seconds =
        (double)((execution->ended ? execution->ended : run_clock(run)) - execution->began) / NANOSECONDS_PER_SECOND;
    snapshot->bytes = execution->ended ? 0 : memory_used(&run->memory);
    snapshot->peak_bytes = execution->ended ? execution->peak_bytes : count_read(&run->memory.peak);
    snapshot->budget = run->options.memory_budget;
    snapshot->component_count = execution->flow->component_count;
    snapshot->components = WEIR_ARENA_NEW(arena, struct weir_component_gauge, snapshot->component_count);
    snapshot->wire_count = execution->gauged_wire_count;
    snapshot->wires = WEIR_ARENA_NEW(arena, struct weir_wire_gauge, snapshot->wire_count);
    for (size_t i = 0; snapshot->components && i < snapshot->component_count; i++)
        read_component(execution, &execution->flow->components[i], arena, &snapshot->components[i]);
    WEIR_EACH (wire, execution->wires, execution->wire_count)
        if (snapshot->wires && wire->is_gauged)
            snapshot->wires[wire->gauge] = read_wire(wire, arena);
}

size_t weir_run_flow_count(struct weir_run *run)
{
    pthread_mutex_lock(&run->lock);
    size_t count = run->execution_count;
    pthread_mutex_unlock(&run->lock);
    return count;
}

struct weir_snapshot *weir_run_snapshot(struct weir_run *run, size_t flow)
{
    struct weir_snapshot *snapshot =
        flow < weir_run_flow_count(run) ? weir_alloc(&run->host->memory, sizeof *snapshot) : NULL;
    if (!snapshot)
        return NULL;
    *snapshot = (struct weir_snapshot){.arena.memory = &run->host->memory};
    pthread_mutex_lock(&run->lock);
    execution_read_gauges(run->executions[flow], snapshot);
    pthread_mutex_unlock(&run->lock);
    if (!snapshot->arena.exhausted)
        return snapshot;
    weir_snapshot_free(snapshot);
    return NULL;
}

void weir_snapshot_free(struct weir_snapshot *snapshot)
{
    if (snapshot)
        weir_arena_clear(&snapshot->arena);
    weir_free(snapshot);
}

struct weir_totals weir_snapshot_totals(const struct weir_snapshot *snapshot)
{
    struct weir_totals totals = {0};
    double done = 0, total = 0;
    WEIR_EACH (gauge, snapshot->components, snapshot->component_count) {
        const struct weir_component_type *type = weir_component_type_find(gauge->type);
        totals.rows_read += type && type->group == WEIR_SOURCE ? gauge->rows_out : 0;
        totals.rows_written +=
            type && type->group == WEIR_DESTINATION ? gauge->rows_in - gauge->counters[WEIR_ERROR_ROWS] : 0;
        totals.spilled_bytes += gauge->spilled_bytes;
        done += (double)MIN(gauge->counters[WEIR_SOURCE_DONE], gauge->counters[WEIR_SOURCE_TOTAL]);
        total += (double)gauge->counters[WEIR_SOURCE_TOTAL];
    }
    totals.done = total > 0 ? done / total : -1;
    return totals;
}
