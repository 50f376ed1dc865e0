/* All rows are indexed, and kept. Then each batch searches among the leaders that were known when it was dispatched.
 * At delivery, in order, its rows are compared with the few leaders that have come since. */
#include "components/common/fuzzy/fuzzy_columns.h"
#include "exec/batch_store.h"

/* It bounds the comparing at delivery. */
enum { MAX_BATCH_ROWS = 1024 };

struct grouping_config {
    struct fuzzy_config fuzzy;
    bool has_row_column;
};

/* A batch from its search until no later one needs its leaders. */
struct grouped_batch {
    struct fuzzy_search search;
    struct column stored;
    struct leader {
        uint64_t signature;
        uint32_t row;
    } * leaders;
    uint32_t leader_count;
    uint64_t first_row;
};

struct grouping_state {
    struct fuzzy_index index;
    struct batch_store rows;
    size_t next_batch, batches_delivered;
    uint64_t rows_taken, rows_delivered;
    atomic_uchar *leaders;
    struct grouped_batch *recent; /* a ring, of as many as may be under way; NULL until the index is ready */
};

struct grouping_work {
    struct fuzzy_shard shard;
    struct grouped_batch batch;
};

static bool check_same_keys(struct check *check, const char *key, struct key_spec *spec)
{
    const struct weir_schema *schema = &check_input(check, 0)->schema;
    struct weir_order order;
    return check_keys(check, key, schema, &order) &&
           key_spec_create(spec, check->arena, schema, order.keys, order.count);
}

static bool check_grouping(struct check *check)
{
    const struct weir_output *input = check_input(check, 0);
    struct grouping_config *config = check_config(check, sizeof *config);
    if (!config)
        return false;
    struct fuzzy_plan *plan = &config->fuzzy.plan;
    struct weir_schema schema;
    bool has_columns = setting_node(&check->settings, "columns");
    if (!check_same_keys(check, "keys", &plan->own.texts) || !check_same_keys(check, "exact", &plan->own.exact) ||
        !check_picks(check, has_columns ? "columns" : "keys", &input->schema, &plan->stored))
        return false;
    WEIR_EACH (name, plan->stored.names, has_columns ? 0 : plan->stored.count)
        *name = weir_format(check->arena, "Group%s", *name);
    plan->own.nulls_equal = true;
    plan->indexed = plan->own;
    plan->max_matches = 1;
    config->has_row_column = setting_text(&check->settings, "row_column");
    check_limit_buffer_rows(check, MAX_BATCH_ROWS);
    if (!check_fuzzy(check, &config->fuzzy, &schema) ||
        !check_new_column(check, "group_column", &schema, TYPE_OF(WEIR_INT)) ||
        (config->has_row_column && !check_new_column(check, "row_column", &schema, TYPE_OF(WEIR_INT))))
        return false;
    check_set_output(check, 0, &schema, &input->order);
    return check_rests_on_row_order(check, 0, "the choice of each group's first row");
}

static bool open_grouping(struct flow_operator *op, struct weir_error *error)
{
    (void)error;
    struct grouping_state *state = op->state;
    state->index = fuzzy_index_start(op, &((const struct grouping_config *)op->config)->fuzzy.plan);
    state->rows.op = op;
    return true;
}

static enum dispatch dispatch_rows(struct flow_operator *op, struct work *work)
{
    struct grouping_state *state = op->state;
    if (!state->recent) {
        enum dispatch dispatch = fuzzy_index_dispatch(&state->index, work, &state->rows);
        if (dispatch != DISPATCH_DONE)
            return dispatch;
        state->leaders = weir_alloc_zeroed(op->memory, state->index.rows / 8 + 1, sizeof *state->leaders);
        if (!state->leaders || !(state->recent = weir_alloc_zeroed(op->memory, 2 * op->threads, sizeof *state->recent)))
            return DISPATCH_FAILED;
    }
    if (state->next_batch == state->rows.count)
        return DISPATCH_DONE;
    if (state->next_batch - state->batches_delivered == 2 * op->threads)
        return DISPATCH_WAIT;
    if (!(work->input = batch_store_take(&state->rows, state->next_batch++, &work->error)))
        return DISPATCH_FAILED;
    ((struct grouping_work *)work->data)->batch =
        (struct grouped_batch){.search = {.leaders = state->leaders, .known_rows = state->rows_delivered},
                               .first_row = work->first_row = state->rows_taken};
    state->rows_taken += work->input->rows;
    return DISPATCH_WORK;
}

static bool process_rows(struct flow_operator *op, struct work *work)
{
    const struct grouping_state *state = op->state;
    const struct picks *picks = &state->index.plan->stored;
    struct grouping_work *item = work->data;
    if (!item->batch.search.leaders)
        return fuzzy_index_process(&state->index, work, &item->shard);
    struct batch *stored = batch_project(op->buffers, work->input, picks->columns, picks->count);
    bool ok = stored && batch_pack_rows(&item->batch.stored, op->buffers, stored) &&
              (item->batch.leaders = weir_alloc(op->buffers, stored->rows * sizeof *item->batch.leaders)) &&
              fuzzy_search_run(&item->batch.search, &state->index, work);
    batch_free(stored);
    return ok;
}

static void free_batch(struct grouped_batch *batch)
{
    fuzzy_search_free(&batch->search);
    column_release(&batch->stored);
    weir_free(batch->leaders);
    *batch = (struct grouped_batch){0};
}

/* Betters the row's match, if one of the batch's leaders can. */
static void compare_with_leaders(const struct fuzzy_search *search, uint32_t row, const struct grouped_batch *batch,
                                 double threshold, struct similar_row *best)
{
    const struct fuzzy_text *own = &search->texts.items[row];
    uint32_t farthest = max_distance(own->length, best->stored ? best->similarity : threshold);
    WEIR_EACH (leader, batch->leaders, own->length ? batch->leader_count : 0) {
        const struct fuzzy_text *other = &batch->search.texts.items[leader->row];
        if (signature_distance(own->signature, leader->signature) > farthest || !other->length ||
            batch->first_row + leader->row > search->results[row].last_row || !spans_match(own->exact, other->exact))
            continue;
        double similarity = similarity_of(edit_distance(search->pattern, own, other->text), own->length, other->length);
        if (best->stored ? similarity > best->similarity : similarity >= threshold)
            *best = (struct similar_row){similarity, batch->first_row + leader->row,
                                         column_span(&batch->stored, leader->row).bytes};
    }
}

static void choose_leaders(struct flow_operator *op, struct grouped_batch *batch, struct similar_row *matches)
{
    struct grouping_state *state = op->state;
    size_t ring = 2 * op->threads, last = state->batches_delivered;
    for (uint32_t row = 0; row < batch->stored.rows; row++) {
        const struct fuzzy_result *result = &batch->search.results[row];
        matches[row] = result->count ? result->matches[0] : (struct similar_row){0};
        for (size_t i = last + 1; i <= last + ring; i++)
            if (state->recent[i % ring].first_row >= batch->search.known_rows)
                compare_with_leaders(&batch->search, row, &state->recent[i % ring], state->index.plan->threshold,
                                     &matches[row]);
        if (matches[row].stored)
            continue;
        matches[row] = (struct similar_row){1, batch->first_row + row, column_span(&batch->stored, row).bytes};
        batch->leaders[batch->leader_count++] = (struct leader){batch->search.texts.items[row].signature, row};
        state->leaders[matches[row].row / 8] |= (unsigned char)(1U << matches[row].row % 8);
    }
}

static bool deliver_rows(struct flow_operator *op, struct work *work)
{
    const struct grouping_config *config = op->config;
    struct grouping_state *state = op->state;
    struct grouping_work *item = work->data;
    if (!item->batch.search.leaders)
        return fuzzy_index_deliver(&state->index, work, &item->shard);
    struct grouped_batch *batch = &state->recent[state->batches_delivered % (2 * op->threads)];
    uint32_t rows = work->input->rows;
    free_batch(batch);
    *batch = item->batch;
    item->batch = (struct grouped_batch){0};
    struct similar_row *matches = weir_alloc(op->buffers, rows * sizeof *matches);
    if (!matches)
        return false;
    choose_leaders(op, batch, matches);
    state->batches_delivered++;
    state->rows_delivered += rows;
    size_t spare = 1 + config->has_row_column;
    struct batch *joined = join_matches(op, &config->fuzzy, batch_share(op->buffers, work->input), matches, spare);
    for (size_t i = 0; joined && i < spare; i++) {
        struct column *numbers = &joined->columns[joined->column_count - spare + i];
        if (!column_create(numbers, op->buffers, STORE_INT64, rows, 0))
            joined = batch_abandon(joined);
        for (uint32_t row = 0; joined && row < rows; row++)
            numbers->integers[row] = (int64_t)(i ? batch->first_row + row : matches[row].row) + 1;
    }
    weir_free(matches);
    return work_emit(work, 0, joined);
}

static void release_rows(struct flow_operator *op, struct work *work)
{
    (void)op;
    struct grouping_work *item = work->data;
    weir_free(item->shard.extent.bytes);
    free_batch(&item->batch);
}

static void close_grouping(struct flow_operator *op)
{
    struct grouping_state *state = op->state;
    WEIR_EACH (batch, state->recent, state->recent ? 2 * op->threads : 0)
        free_batch(batch);
    weir_free(state->recent);
    weir_free(state->leaders);
    batch_store_clear(&state->rows);
    fuzzy_index_free(&state->index);
}

static const struct weir_property *const properties[] = {
    &input_property,
    PROPERTY(.key = "keys", .kind = WEIR_PROPERTY_COLUMNS, .required = true,
             .help = "The text columns in which the rows of a group resemble each other"),
    &threshold_property,
    PROPERTY(.key = "exact", .kind = WEIR_PROPERTY_COLUMNS, .help = "The columns in which they must be equal"),
    PROPERTY(.key = "columns", .kind = WEIR_PROPERTY_PICKS,
             .help = "What to add from the group's first row, as {new name: column}; the keys if not set"),
    &any_word_order_property,
    PROPERTY(.key = "group_column", .kind = WEIR_PROPERTY_TEXT, .default_value = "Group", .advanced = true,
             .help = "The new column for the number of the group's first row"),
    PROPERTY(.key = "row_column", .kind = WEIR_PROPERTY_TEXT, .advanced = true,
             .help = "A new column for the row's own number, from 1"),
    &similarity_column_property,
    &key_similarities_property,
    NULL,
};

const struct component_def fuzzy_grouping_component = {
    .type = {.name = "fuzzy_grouping",
             .title = "Fuzzy Grouping",
             .summary = "Marks the rows whose texts are near duplicates of each other",
             .synonyms = "near duplicates, cluster, similar",
             .manual = "Each row joins the earlier group whose first row is most similar to it, or else starts a "
                       "group. Every row comes out, with its group, its similarity to that first row, and that row's "
                       "keys. [Fuzzy matching](lookups.md#fuzzy-matching) defines the similarity.\n\n"
                       "```yaml\n"
                       "people: {type: fuzzy_grouping, input: sign_ups, keys: [Name, Street], exact: [Zip]}\n"
                       "```\n",
             .order_rule = "Keeps the input's order.",
             .group = WEIR_TRANSFORMATION,
             .blocking = WEIR_BLOCKING,
             .properties = properties,
             .outputs = OUTPUTS(MAIN_OUTPUT)},
    .traits = {.speed_advice = "raise threshold, or add columns under exact, so that fewer rows are compared"},
    .check = check_grouping,
    .state_size = sizeof(struct grouping_state),
    .work_size = sizeof(struct grouping_work),
    .holds_rows = true,
    .open = open_grouping,
    .dispatch = dispatch_rows,
    .process = process_rows,
    .deliver = deliver_rows,
    .release = release_rows,
    .close = close_grouping,
};
