#include "components/window/window.h"

static const struct weir_property *const properties[] = {
    &input_property,
    &partition_by_property,
    PROPERTY(.key = "order_by", .kind = WEIR_PROPERTY_KEYS, .is_main = true,
             .help = "The columns that order a partition, each perhaps with desc; with none, rows stay as they came"),
    PROPERTY(.key = "columns", .kind = WEIR_PROPERTY_AGGREGATES, .required = true,
             .choices = CHOICES("row_number()", "rank()", "dense_rank()", "lag(column)", "lead(column)",
                                "fill_down(column)", AGGREGATE_SUGGESTIONS),
             .help = "Each new column, as a function such as row_number(), lag(x) or sum(x)"),
    PROPERTY(.key = "frame", .kind = WEIR_PROPERTY_TEXT, .choices = CHOICES("so_far", "all", "7"),
             .help = "The rows that an aggregate covers: so_far, all, or a number that end at this one; by default "
                     "so_far with order_by, and else all"),
    NULL,
};

const struct component_def window_component = {
    .type =
        {.name = "window",
         .title = "Window",
         .summary = "Adds ranks, running totals and values from neighbouring rows",
         .synonyms = "rank, row_number, running total, over, partition by, lag, lead, shift, cumsum, rolling, moving "
                     "average, fill down, ffill",
         .manual =
             "Every row goes on, with `columns` added; one that has an input column's name replaces it. Each is worked "
             "out from the rows of its partition, in the order "
             "of `order_by`. "
             "Rows that tie stay in the order they came in. NULL keys form one partition.\n\n"
             "| function | gives |\n"
             "| --- | --- |\n"
             "| `row_number()` | the row's place, from 1 |\n"
             "| `rank()`, `dense_rank()` | the same place for rows that tie, as 1, 1, 3 or as 1, 1, 2 |\n"
             "| `lag(x, n)`, `lead(x, n)` | `x` from `n` rows before or after, or NULL if there is no such row; `n` is "
             "1 by default |\n"
             "| `fill_down(x)` | the latest `x` so far that is not NULL |\n"
             "| `first(x)`, `last(x)` | `x` in the frame's first or last row |\n"
             "| `count`, `sum`, `avg`, `min`, `max`, `stddev` | what an Aggregate gives for the frame |\n"
             "| `count_distinct`, `median`, `percentile`, `string_agg` | the same, but only if the frame is `all` |\n\n"
             "`x` is a column or an [expression](expressions.md). The frame counts rows, so a running total differs "
             "between rows that tie. "
             "`frame: 7` is this row and the six before it.\n\n"
             "If the input's order begins with the partition's keys and then `order_by`, the rows stream. Otherwise it "
             "sorts them first. "
             "A partition or frame may be larger than the budget.\n\n"
             "```yaml\n"
             "history:\n"
             "  type: window\n"
             "  input: orders\n"
             "  partition_by: [CustomerId]\n"
             "  order_by: [Ordered]\n"
             "  columns:\n"
             "    Nth: row_number()\n"
             "    Spent: sum(Price * Quantity)\n"
             "    Previous: lag(Ordered)\n"
             "```\n",
         .order_rule = "Keeps an order that begins with its keys; otherwise orders by partition_by and order_by.",
         .group = WEIR_TRANSFORMATION,
         .blocking = WEIR_BLOCKING,
         .properties = properties,
         .outputs = OUTPUTS(MAIN_OUTPUT)},
    .traits = {.adopts_input_order = true, .sorts_input = true},
    .check = window_check,
    .to_sql = window_to_sql,
};
