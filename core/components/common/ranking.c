/* Processing numbers a batch as if it began a partition. Delivery then raises the numbers of its first partition, if
 * that goes on from the batch before. */
#include "components/common/ranking.h"

#include "data/columns/gather.h"
#include "plan/partitions.h"

const struct weir_property partition_by_property = {
    .key = "partition_by",
    .kind = WEIR_PROPERTY_KEYS,
    .is_main = true,
    .help = "The columns that make a partition, each perhaps with nocase or nopad; with none, all rows are one",
};

struct ranking_config {
    struct key_spec keys; /* the partition's, and then those of ties */
    struct key_spec partition;
    size_t added;
};

struct ranking_state {
    struct batch *last_keys;
    int64_t last[RANKING_COLUMNS];
};

struct ranking_work {
    struct batch *keys, *ranked;
    uint32_t first_rows; /* in its first partition */
    int64_t largest;
};

/* Sets the flag of each row that differs from the one before in one of these columns. */
static void flag_changes(const struct column *columns, size_t count, int64_t *restrict flags)
{
    WEIR_EACH (column, columns, count) {
        uint32_t rows = column->rows;
        for (uint32_t row = 1; column->nulls && row < rows; row++)
            flags[row] |= !column->nulls[row] != !column->nulls[row - 1];
        if (column->storage == STORE_INT64)
            for (uint32_t row = 1; row < rows; row++)
                flags[row] |= column->integers[row] != column->integers[row - 1];
        else if (column->storage == STORE_INT128)
            for (uint32_t row = 1; row < rows; row++)
                flags[row] |= column->wides[row] != column->wides[row - 1];
        else
            for (uint32_t row = 1; row < rows; row++)
                flags[row] = flags[row] || !spans_match(column_span(column, row), column_span(column, row - 1));
    }
}

static void number_rows(const struct ranking_config *config, struct ranking_work *own, const struct column *added)
{
    uint32_t rows = own->keys->rows;
    int64_t *numbers = memset(added[ROW_NUMBER_COLUMN].integers, 0, rows * sizeof *numbers), number = 0, largest = 0;
    flag_changes(own->keys->columns, config->partition.count, numbers);
    for (uint32_t row = 0; row < rows; row++) {
        numbers[row] = number = (number & (numbers[row] - 1)) + 1;
        largest = MAX(largest, number);
    }
    own->largest = largest;
    while (own->first_rows < rows && numbers[own->first_rows] > own->first_rows)
        own->first_rows++;
    if (config->added < RANKING_COLUMNS)
        return;
    int64_t *ranks = memset(added[RANK_COLUMN].integers, 0, rows * sizeof *ranks);
    int64_t *dense = added[DENSE_RANK_COLUMN].integers;
    flag_changes(own->keys->columns + config->partition.count, config->keys.count - config->partition.count, ranks);
    for (uint32_t row = 0; row < rows; row++) {
        dense[row] = numbers[row] == 1 ? 1 : dense[row - 1] + ranks[row];
        ranks[row] = numbers[row] == 1 || ranks[row] ? numbers[row] : ranks[row - 1];
    }
}

static bool rank_batch(struct flow_operator *op, struct work *work)
{
    const struct ranking_config *config = op->config;
    struct ranking_work *own = work->data;
    const struct batch *input = work->input;
    own->keys = keys_extract(op->buffers, &config->keys, input);
    own->ranked = batch_create(op->buffers, input->column_count + config->added, input->rows);
    if (!own->keys || !own->ranked)
        return false;
    for (size_t column = 0; column < own->ranked->column_count; column++) {
        if (column < input->column_count)
            own->ranked->columns[column] = column_share(&input->columns[column]);
        else if (!column_create(&own->ranked->columns[column], op->buffers, STORE_INT64, input->rows, 0))
            return false;
    }
    number_rows(config, own, own->ranked->columns + input->column_count);
    return true;
}

static void continue_partition(const struct ranking_config *config, const struct ranking_state *state,
                               const struct ranking_work *own, const struct column *added)
{
    uint32_t rows = own->first_rows;
    int64_t before = state->last[ROW_NUMBER_COLUMN];
    for (uint32_t row = 0; row < rows; row++)
        added[ROW_NUMBER_COLUMN].integers[row] += before;
    if (config->added < RANKING_COLUMNS)
        return;
    bool ties = !keys_compare(&config->keys, state->last_keys, 0, own->keys, 0);
    int64_t *ranks = added[RANK_COLUMN].integers;
    for (uint32_t row = 0; row < rows; row++) {
        ranks[row] = ties && ranks[row] == 1 ? state->last[RANK_COLUMN] : ranks[row] + before;
        added[DENSE_RANK_COLUMN].integers[row] += state->last[DENSE_RANK_COLUMN] - ties;
    }
}

static bool deliver_ranked(struct flow_operator *op, struct work *work)
{
    const struct ranking_config *config = op->config;
    struct ranking_state *state = op->state;
    struct ranking_work *own = work->data;
    const struct column *added = own->ranked->columns + work->input->column_count;
    if (state->last_keys && !keys_compare(&config->partition, state->last_keys, 0, own->keys, 0))
        continue_partition(config, state, own, added);
    operator_count_at_least(op, WEIR_LARGEST_GROUP, (uint64_t)MAX(own->largest, added->integers[own->first_rows - 1]));
    uint32_t last = own->keys->rows - 1;
    for (size_t i = 0; i < config->added; i++)
        state->last[i] = added[i].integers[last];
    batch_free(state->last_keys);
    state->last_keys = batch_gather(op->memory, own->keys, &last, 1);
    return state->last_keys && work_emit(work, 0, batch_share(op->buffers, own->ranked));
}

static void release_ranked(struct flow_operator *op, struct work *work)
{
    (void)op;
    struct ranking_work *own = work->data;
    batch_free(own->keys);
    batch_free(own->ranked);
}

static void close_ranking(struct flow_operator *op)
{
    batch_free(((struct ranking_state *)op->state)->last_keys);
}

bool stage_ranking(struct check *check, struct weir_input *rows, const struct weir_order *partition,
                   const struct weir_order *ties)
{
    static const struct component_def ranking = {.state_size = sizeof(struct ranking_state),
                                                 .work_size = sizeof(struct ranking_work),
                                                 .process = rank_batch,
                                                 .deliver = deliver_ranked,
                                                 .release = release_ranked,
                                                 .close = close_ranking};
    struct ranking_config *config = WEIR_ARENA_NEW(check->arena, struct ranking_config, 1);
    struct weir_component *stage = config ? check_add_stage(check, &ranking, config, rows, 1) : NULL;
    struct weir_order keys = *partition;
    if (!stage || (ties && !orders_join(check->arena, partition, ties, &keys)))
        return false;
    struct weir_schema *schema = &stage->outputs->schema;
    bool added = schema_copy(check->arena, schema, schema) &&
                 key_spec_create(&config->keys, check->arena, schema, keys.keys, keys.count);
    config->partition = (struct key_spec){config->keys.parts, partition->count};
    for (; added && config->added < (ties ? RANKING_COLUMNS : 1); config->added++)
        added = schema_add(check->arena, schema, "", TYPE_OF(WEIR_INT));
    *rows = stage_output(stage);
    return added;
}
