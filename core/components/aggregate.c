#include "components/aggregate/aggregate.h"
#include "plan/component.h"

static bool streams(const struct flow_operator *op)
{
    return ((const struct aggregate_config *)op->config)->streams;
}

static bool open_aggregate(struct flow_operator *op, struct weir_error *error)
{
    const struct aggregate_config *config = op->config;
    struct aggregate_state *state = op->state;
    state->no_accumulators.record_size = sizeof(struct hash_key);
    state->open_heap.memory = op->memory;
    state->finished.op = op;
    state->distincts = weir_alloc_zeroed(op->memory, config->distinct_count, sizeof *state->distincts);
    for (size_t i = 0; state->distincts && i < config->distinct_count; i++) {
        if (!(state->distincts[i] = grouping_create(op, &state->no_accumulators)))
            return false;
    }
    return state->distincts && (streams(op) || hashed_open(op, error));
}

static enum dispatch dispatch(struct flow_operator *op, struct work *work)
{
    return streams(op) ? streaming_dispatch(op, work) : hashed_dispatch(op, work);
}

static bool process(struct flow_operator *op, struct work *work)
{
    return streams(op) ? streaming_process(op, work) : hashed_process(op, work);
}

static bool deliver(struct flow_operator *op, struct work *work)
{
    struct aggregate_work *own = work->data;
    if (own->grouping)
        grouping_deliver(own->grouping, &own->drain);
    return !streams(op) || streaming_deliver(op, work);
}

static void release(struct flow_operator *op, struct work *work)
{
    const struct aggregate_config *config = op->config;
    struct aggregate_work *own = work->data;
    grouping_work_free(&own->drain);
    for (size_t i = 0; own->edges && i < config->distinct_count; i++)
        key_list_free(&own->edges[i].keys);
    weir_free(own->edges);
    byte_heap_clear(&own->heap);
    batch_free(own->keys);
    batch_free(own->inner_rows);
}

static void close_aggregate(struct flow_operator *op)
{
    const struct aggregate_config *config = op->config;
    struct aggregate_state *state = op->state;
    for (size_t i = 0; state->distincts && i < config->distinct_count; i++)
        grouping_free(state->distincts[i]);
    weir_free(state->distincts);
    grouping_free(state->groups);
    batch_free(state->open_key);
    byte_heap_clear(&state->open_heap);
    batch_store_clear(&state->finished);
}

const struct component_def aggregate_component = {
    .type = {.name = "aggregate",
             .title = "Aggregate",
             .summary = "Gives one row for each group, with counts, sums, averages and extremes",
             .synonyms = "group, group by, groupby, agg, sum, count, average, total, summarize, subtotal, pivot table, "
                         "value_counts, sumif, countif",
             .manual = "The output has the `group_by` columns and then `columns`. NULL keys form one group. Without "
                       "`group_by` there is always one row; without `columns`, the rows are the distinct keys.\n\n"
                       "| function | gives |\n"
                       "| --- | --- |\n"
                       "| `count(*)` | the number of rows |\n"
                       "| `count(x)`, `count_distinct(x)` | the number of values that are not NULL, or of different "
                       "ones |\n"
                       "| `sum(x)` | `int`, `decimal(38,s)` or `float`, as `x` is; a total that does not fit is an "
                       "error |\n"
                       "| `avg(x)` | `float` for a float; otherwise a decimal with at least 6 places (fewer if `x` has "
                       "over 32 digits before the point), rounded half away from zero |\n"
                       "| `min(x)`, `max(x)` | the type of `x`, which may be any; text goes by code point |\n"
                       "| `median(x)`, `percentile(x, 0.9)` | the value that far through the sorted ones, interpolated "
                       "between two neighbours; its type is that of `avg` |\n"
                       "| `stddev(x)` | the standard deviation of a sample, as a `float`; NULL for one value |\n"
                       "| `first(x)`, `last(x)` | the value in the group's first or last row, even if it is NULL |\n"
                       "| `string_agg(x, \"; \")` | the values as text, in the order they came in; the separator is a "
                       "comma by default |\n\n"
                       "`x` is a column or an [expression](expressions.md). All but `first` and `last` skip NULLs, and "
                       "all but the counts give NULL when there is no value. "
                       "A sum of floats is the same in whatever order its rows come. A `nocase` or `nopad` group "
                       "shows its lowest spelling. If the input's order begins with the group's keys, each group goes "
                       "out as soon as it ends. Otherwise groups are hashed, and go to disk past the budget. "
                       "`median`, `percentile` and `string_agg` also sort their values, and then the groups come out "
                       "in order at the end.\n\n"
                       "```yaml\n"
                       "totals:\n"
                       "  type: aggregate\n"
                       "  input: orders\n"
                       "  group_by: [Country nocase, Year]\n"
                       "  columns:\n"
                       "    Orders: count(*)\n"
                       "    Customers: count_distinct(CustomerId)\n"
                       "    Revenue: sum(Price * Quantity)\n"
                       "    Usual: median(Price)\n"
                       "```\n",
             .order_rule = "Keeps the order of an input that is sorted on the group; otherwise the order varies.",
             .group = WEIR_TRANSFORMATION,
             .blocking = WEIR_BLOCKING,
             .properties = PROPERTIES(
                 &input_property,
                 PROPERTY(.key = "group_by", .kind = WEIR_PROPERTY_KEYS, .is_main = true,
                          .help = "The columns that make a group, each perhaps with nocase or nopad; with none, all "
                                  "rows are one group"),
                 PROPERTY(.key = "columns", .kind = WEIR_PROPERTY_AGGREGATES, .is_main = true,
                          .choices = CHOICES(AGGREGATE_SUGGESTIONS),
                          .help = "Each new column, as a function such as count(*), sum(x) or median(x)")),
             .outputs = OUTPUTS(MAIN_OUTPUT)},
    .traits = {.adopts_input_order = true, .gains_from_pushdown = true},
    .check = aggregate_check,
    .to_sql = aggregate_to_sql,
    .state_size = sizeof(struct aggregate_state),
    .work_size = sizeof(struct aggregate_work),
    .holds_rows = true,
    .wants_watermarks = true,
    .open = open_aggregate,
    .dispatch = dispatch,
    .process = process,
    .deliver = deliver,
    .release = release,
    .close = close_aggregate,
};
