#include "components/common/fuzzy/fuzzy_columns.h"

enum { MATCH_OUTPUT, NO_MATCH_OUTPUT };
/* A row is so much work that smaller batches share it out better. */
enum { MAX_BATCH_MATCHES = 4096 };

struct fuzzy_lookup_config {
    struct fuzzy_config fuzzy;
    bool redirects, has_confidence;
};

struct fuzzy_lookup_state {
    struct fuzzy_index index;
    bool is_ready;
    uint64_t rows_taken;
};

struct fuzzy_lookup_work {
    bool searches;
    struct fuzzy_shard shard;
};

/* The keys are what one wants to see of a match, so they come too, and a name that is taken gets a prefix. */
static bool pick_all(struct check *check, struct fuzzy_plan *plan)
{
    if (!check_all_but_keys(check, &check->component->other_side, &plan->indexed.exact, &plan->stored))
        return false;
    WEIR_EACH (name, plan->stored.names, plan->stored.count)
        if (weir_schema_find(&check_input(check, 0)->schema, *name) >= 0)
            *name = weir_format(check->arena, "Matched%s", *name);
    return true;
}

static bool check_reference_read(struct check *check, const struct fuzzy_plan *plan)
{
    const struct key_spec *texts = &plan->indexed.texts, *exact = &plan->indexed.exact;
    size_t count = 0, *read = WEIR_ARENA_NEW(check->arena, size_t, plan->stored.count + texts->count + exact->count);
    if (!read)
        return false;
    WEIR_EACH (column, plan->stored.columns, plan->stored.count)
        read[count++] = *column;
    WEIR_EACH (part, texts->parts, texts->count)
        read[count++] = part->key.column;
    WEIR_EACH (part, exact->parts, exact->count)
        read[count++] = part->key.column;
    return check_reads_only(check, plan->input, read, count);
}

static bool check_fuzzy_lookup(struct check *check)
{
    const struct settings *settings = &check->settings;
    const struct weir_output *input = check_input(check, 0);
    const struct weir_schema *reference = &check_input(check, 1)->schema;
    struct fuzzy_lookup_config *config = check_config(check, sizeof *config);
    if (!config)
        return false;
    struct fuzzy_plan *plan = &config->fuzzy.plan;
    struct weir_schema schema;
    check->component->other_side = *reference;
    plan->input = 1;
    plan->max_matches = (uint32_t)setting_int(settings, "max_matches");
    config->redirects = setting_is(settings, "no_match", "redirect");
    config->has_confidence = setting_text(settings, "confidence_column");
    check->facts->repeats_rows = plan->max_matches > 1;
    check_limit_buffer_rows(check, MAX(MAX_BATCH_MATCHES / plan->max_matches, 256));
    if (!check_key_pairs(check, "keys", &input->schema, reference, &plan->own.texts, &plan->indexed.texts) ||
        !check_key_pairs(check, "exact", &input->schema, reference, &plan->own.exact, &plan->indexed.exact) ||
        !(setting_node(settings, "columns") ? check_picks(check, "columns", reference, &plan->stored)
                                            : pick_all(check, plan)) ||
        !check_fuzzy(check, &config->fuzzy, &schema) ||
        (config->has_confidence && !check_new_column(check, "confidence_column", &schema, TYPE_OF(WEIR_FLOAT))))
        return false;
    check_set_output(check, MATCH_OUTPUT, &schema, &input->order);
    check_set_output(check, NO_MATCH_OUTPUT, &input->schema, &input->order);
    return check_reference_read(check, plan) &&
           check_rests_on_row_order(check, 1, "the choice among equally similar rows");
}

static bool open_index(struct flow_operator *op, struct weir_error *error)
{
    (void)error;
    const struct fuzzy_lookup_config *config = op->config;
    ((struct fuzzy_lookup_state *)op->state)->index = fuzzy_index_start(op, &config->fuzzy.plan);
    return true;
}

static enum dispatch dispatch_rows(struct flow_operator *op, struct work *work)
{
    struct fuzzy_lookup_state *state = op->state;
    enum dispatch dispatch = state->is_ready ? DISPATCH_DONE : fuzzy_index_dispatch(&state->index, work, NULL);
    if (dispatch != DISPATCH_DONE)
        return dispatch;
    state->is_ready = ((struct fuzzy_lookup_work *)work->data)->searches = true;
    work->first_row = state->rows_taken;
    dispatch = operator_take(op, work, 0, &work->input);
    state->rows_taken += dispatch == DISPATCH_WORK ? work->input->rows : 0;
    return dispatch;
}

/* One divided by the number of reference rows that are at least as similar. */
static bool write_confidences(struct column *out, struct flow_operator *op, const struct fuzzy_result *results,
                              const uint32_t *rows, uint32_t count)
{
    if (!column_create(out, op->buffers, STORE_DOUBLE, count, 0))
        return false;
    for (uint32_t i = 0, place = 0; i < count; i++, place++) {
        const struct fuzzy_result *result = &results[rows[i]];
        place = i && rows[i] == rows[i - 1] ? place : 0;
        uint32_t end = place + 1;
        while (end < result->count && result->matches[end].similarity == result->matches[place].similarity)
            end++;
        double rivals = (double)(end + (end == result->count ? result->ties : 0));
        column_set(out, i, result->count ? &(struct value){.real = 1 / rivals} : &(struct value){.is_null = true});
    }
    return true;
}

static bool emit_results(struct flow_operator *op, struct work *work, const struct fuzzy_result *results)
{
    const struct fuzzy_lookup_config *config = op->config;
    size_t room = (size_t)work->input->rows * config->fuzzy.plan.max_matches;
    struct similar_row *matches = weir_alloc(op->buffers, room * (sizeof *matches + 2 * sizeof(uint32_t)));
    if (!matches)
        return false;
    uint32_t *rows = (uint32_t *)(matches + room), *misses = rows + room, count = 0, miss_count = 0;
    for (uint32_t row = 0; row < work->input->rows; row++) {
        if (!results[row].count)
            misses[miss_count++] = row;
        for (uint32_t i = 0; i < MAX(results[row].count, (uint32_t)!config->redirects); i++) {
            matches[count] = results[row].count ? results[row].matches[i] : (struct similar_row){0};
            rows[count++] = row;
        }
    }
    operator_count(op, WEIR_UNMATCHED_ROWS, miss_count);
    struct batch *joined = join_matches(op, &config->fuzzy, batch_gather(op->buffers, work->input, rows, count),
                                        matches, config->has_confidence);
    if (joined && config->has_confidence &&
        !write_confidences(&joined->columns[joined->column_count - 1], op, results, rows, count))
        joined = batch_abandon(joined);
    bool ok = work_emit(work, MATCH_OUTPUT, joined) &&
              (!config->redirects ||
               work_emit(work, NO_MATCH_OUTPUT, batch_filter(op->buffers, work->input, misses, miss_count)));
    weir_free(matches);
    return ok;
}

static bool process_rows(struct flow_operator *op, struct work *work)
{
    const struct fuzzy_lookup_state *state = op->state;
    struct fuzzy_lookup_work *item = work->data;
    if (!item->searches)
        return fuzzy_index_process(&state->index, work, &item->shard);
    struct fuzzy_search search = {0};
    bool ok = !work->input->rows ||
              (fuzzy_search_run(&search, &state->index, work) && emit_results(op, work, search.results));
    fuzzy_search_free(&search);
    for (size_t output = MATCH_OUTPUT; ok && output <= NO_MATCH_OUTPUT; output++)
        ok = !operator_output_wants_watermarks(op, output) ||
             work_emit_watermark(work, output, operator_watermark_after(op, output, work->input));
    return ok;
}

static bool deliver_shard(struct flow_operator *op, struct work *work)
{
    struct fuzzy_lookup_work *item = work->data;
    return item->searches || fuzzy_index_deliver(&((struct fuzzy_lookup_state *)op->state)->index, work, &item->shard);
}

static void release_shard(struct flow_operator *op, struct work *work)
{
    (void)op;
    weir_free(((struct fuzzy_lookup_work *)work->data)->shard.extent.bytes);
}

static void close_index(struct flow_operator *op)
{
    fuzzy_index_free(&((struct fuzzy_lookup_state *)op->state)->index);
}

static const struct weir_property *const properties[] = {
    &input_property,
    PROPERTY(.key = "reference", .kind = WEIR_PROPERTY_INPUT, .required = true,
             .help = "The component whose rows are looked up"),
    PROPERTY(.key = "keys", .kind = WEIR_PROPERTY_KEY_PAIRS, .required = true,
             .help = "Each text column of the input, and the reference column that it should resemble"),
    &threshold_property,
    PROPERTY(.key = "exact", .kind = WEIR_PROPERTY_KEY_PAIRS,
             .help = "Input columns, and the reference columns that they must equal"),
    PROPERTY(.key = "columns", .kind = WEIR_PROPERTY_PICKS, .columns_from = WEIR_FROM_OTHER_SIDE,
             .help = "The reference columns to add, or {new name: column}; all but the exact ones if not set"),
    PROPERTY(.key = "max_matches", .kind = WEIR_PROPERTY_INT, .min = 1, .max = 100, .default_value = "1",
             .help = "The most rows to give for one, the most similar first"),
    PROPERTY(.key = "no_match", .kind = WEIR_PROPERTY_CHOICE, .choices = CHOICES("ignore", "redirect"),
             .default_value = "ignore", .help = "A row with no match goes on with NULLs, or to the no_match output"),
    &any_word_order_property,
    &similarity_column_property,
    PROPERTY(.key = "confidence_column", .kind = WEIR_PROPERTY_TEXT, .advanced = true,
             .help = "A new column with 1 divided by the number of reference rows that are at least as similar"),
    &key_similarities_property,
    NULL,
};

const struct component_def fuzzy_lookup_component = {
    .type = {.name = "fuzzy_lookup",
             .title = "Fuzzy Lookup",
             .summary = "Adds columns from the reference row whose text is most similar",
             .synonyms = "fuzzy match, fuzzy merge, similar, levenshtein",
             .manual = "It finds what comparing every pair would, through an index. Of equally similar rows it takes "
                       "the first. [Fuzzy matching](lookups.md#fuzzy-matching) defines the similarity.\n\n"
                       "```yaml\n"
                       "known: {type: fuzzy_lookup, input: leads, reference: customers, keys: {Name: Name}, "
                       "exact: {Country: Country}}\n"
                       "```\n",
             .order_rule = "Both outputs keep the input's order.",
             .group = WEIR_TRANSFORMATION,
             .blocking = WEIR_STREAMING,
             .properties = properties,
             .outputs = OUTPUTS({.name = "match"}, {.name = "no_match", .redirected_by = "no_match"})},
    .traits = {.inputs = INPUTS_REFERENCE_FIRST,
               .is_row_by_row = true,
               .speed_advice = "raise threshold, or add columns under exact, so that fewer rows are compared"},
    .check = check_fuzzy_lookup,
    .state_size = sizeof(struct fuzzy_lookup_state),
    .work_size = sizeof(struct fuzzy_lookup_work),
    .holds_rows = true,
    .wants_watermarks = true,
    .open = open_index,
    .dispatch = dispatch_rows,
    .process = process_rows,
    .deliver = deliver_shard,
    .release = release_shard,
    .close = close_index,
};
