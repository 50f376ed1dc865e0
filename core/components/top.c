#include "components/top/top.h"

#include "components/common/ranking.h"
#include "components/sort/sort_stage.h"
#include "data/columns/gather.h"
#include "sql/windows.h"

#include <inttypes.h>

static bool choose_rows(struct flow_operator *op, struct work *work)
{
    const struct top_config *config = op->config;
    size_t columns = operator_output_schema(op, TOP_OUTPUT)->count;
    size_t ranks = columns - config->gives_rank + (config->ties ? RANK_COLUMN : ROW_NUMBER_COLUMN);
    const int64_t *places = work->input->columns[ranks].integers;
    struct batch *input = batch_share(op->buffers, work->input);
    uint32_t *rows = weir_alloc(op->buffers, work->input->rows * sizeof *rows);
    bool chosen = input && rows;
    if (chosen && config->gives_rank) {
        column_release(&input->columns[columns - 1]);
        input->columns[columns - 1] = column_share(&work->input->columns[ranks]);
    }
    while (chosen && input->column_count > columns)
        column_release(&input->columns[--input->column_count]);
    for (size_t output = TOP_OUTPUT; chosen && output <= operator_output_is_read(op, REST_OUTPUT); output++) {
        uint32_t count = 0;
        for (uint32_t row = 0; row < input->rows; row++) {
            rows[count] = row;
            count += (places[row] > config->rows) == output;
        }
        chosen = work_emit(work, output, batch_filter(op->buffers, input, rows, count));
    }
    batch_free(input);
    weir_free(rows);
    return chosen;
}

static bool check_top(struct check *check)
{
    static const struct component_def choice = {.process = choose_rows};
    const struct weir_output *input = check_input(check, 0);
    struct top_config *config = check_config(check, sizeof *config);
    struct weir_order partition, order, wanted;
    if (!config || !check_keys(check, "partition_by", &input->schema, &partition) ||
        !check_keys(check, "order_by", &input->schema, &order) ||
        !key_spec_create(&config->partition, check->arena, &input->schema, partition.keys, partition.count) ||
        !key_spec_create(&config->order, check->arena, &input->schema, order.keys, order.count) ||
        !order_in_partitions(check->arena, &input->order, &partition, &order, &wanted))
        return false;
    config->rows = setting_int(&check->settings, "rows");
    config->ties = setting_bool(&check->settings, "ties");
    config->gives_rank = setting_text(&check->settings, "rank_column");
    struct weir_schema schema;
    if (!schema_copy(check->arena, &schema, &input->schema) ||
        (config->gives_rank && !check_new_column(check, "rank_column", &schema, TYPE_OF(WEIR_INT))))
        return false;
    if (config->ties && !order.count)
        return check_problem(check, "order_by", "ties needs order_by, to say which rows tie");
    if (!order.count && !check_rests_on_row_order(check, 0, "a Top with no order_by"))
        return false;
    struct weir_input rows = check->component->inputs[0];
    if (order_starts_with(&input->order, &wanted)) {
        check->component->blocking = WEIR_STREAMING;
    } else {
        const struct weir_component *sieve = check_add_stage(check, &top_sieve, config, &rows, 1);
        if (!sieve)
            return false;
        rows = stage_output(sieve);
    }
    if (!stage_in_order(check, &rows, &wanted) ||
        !stage_ranking(check, &rows, &partition, config->ties ? &order : NULL) ||
        !check_add_stage(check, &choice, config, &rows, 1))
        return false;
    for (size_t output = TOP_OUTPUT; output <= REST_OUTPUT; output++)
        check_set_output(check, output, &schema, &weir_input_source(&rows)->order);
    check_end_stages(check);
    check->component->detail = weir_arena_format(check->arena, "%" PRId64 "%s%s", config->rows,
                                                 partition.count ? " of each" : "", config->ties ? ", with ties" : "");
    return true;
}

static void top_to_sql(struct translation *translation)
{
    const struct top_config *config = translation->component->internal->config;
    struct sql_window window =
        sql_window(translation, sql_input(translation, 0), config->partition.count, config->order.count);
    struct sql_query ranking = {.translation = translation};
    query_pass_columns(&ranking, window.rows, "");
    query_pass_terms(&ranking, window.rows, "");
    const char *place =
        query_add_hidden(&ranking, sql_format(translation, "%s() OVER (%s%s)", config->ties ? "rank" : "row_number",
                                              window.partition, config->ties ? window.tie_order : window.order));
    const struct relation *ranked =
        query_finish(&ranking, "ranked", window.rows->schema, query_from(&ranking, window.rows));
    for (size_t output = TOP_OUTPUT; output <= REST_OUTPUT; output++) {
        struct sql_query query = {.translation = translation};
        query_pass_columns(&query, ranked, "");
        if (config->gives_rank)
            query_add(&query, sql_cast(translation, place, TYPE_OF(WEIR_INT)),
                      sql_column(translation, sql_output_schema(translation, output), ranked->schema->count));
        query_pass_terms(&query, ranked, "");
        query_finish_output(&query, output,
                            sql_format(translation, "%s WHERE %s %s %" PRId64, query_from(&query, ranked), place,
                                       output == TOP_OUTPUT ? "<=" : ">", config->rows));
    }
}

static const struct weir_property *const properties[] = {
    &input_property,
    &partition_by_property,
    PROPERTY(.key = "order_by", .kind = WEIR_PROPERTY_KEYS, .is_main = true,
             .help = "The columns that say which rows are first, with desc for the highest or latest"),
    PROPERTY(.key = "rows", .kind = WEIR_PROPERTY_INT, .default_value = "1", .is_main = true, .min = 1,
             .help = "How many rows of each partition to keep"),
    PROPERTY(.key = "ties", .kind = WEIR_PROPERTY_BOOL, .default_value = "false",
             .help = "Also keeps the rows that tie with the last one"),
    PROPERTY(.key = "rank_column", .kind = WEIR_PROPERTY_TEXT,
             .help = "A new column for each row's place in its partition, from 1; with ties, rows that tie share one"),
    NULL,
};

const struct component_def top_component = {
    .type =
        {.name = "top",
         .title = "Top",
         .summary = "Keeps the first rows of each partition, such as the latest or the three highest",
         .synonyms =
             "limit, head, nlargest, nsmallest, first, latest, largest, longest, highest, top n, qualify, dedup",
         .manual =
             "The other rows go to `rest`. Of rows that tie, the one that came earlier is first. NULL is lowest, so it "
             "is first "
             "unless the key has `desc`. NULL keys form one partition.\n\n"
             "If the input's order begins with the partition's keys and then `order_by`, the rows stream. Otherwise it "
             "drops rows as soon as "
             "they cannot be among the first, and sorts those that are left. If `rest` is read, that is every row.\n\n"
             "```yaml\n"
             "largest: {type: top, input: orders, partition_by: [Country], order_by: [Total desc], rows: 3}\n"
             "```\n",
         .order_rule = "Keeps an order that begins with its keys; otherwise orders by partition_by and order_by.",
         .group = WEIR_TRANSFORMATION,
         .blocking = WEIR_BLOCKING,
         .properties = properties,
         .outputs = OUTPUTS(MAIN_OUTPUT, {.name = "rest"})},
    .traits = {.adopts_input_order = true, .sorts_input = true, .gains_from_pushdown = true},
    .check = check_top,
    .to_sql = top_to_sql,
};
