/* Each row has a random draw, and the sample is the rows with the lowest. Which those are is known only at the end, so
 * rows wait in a batch store. But a row whose draw is far above the sample's share of the rows so far is no candidate,
 * and unless `unselected` is read it need not wait: a sample of 1,000 from a billion rows keeps about 20,000. Draws are
 * never stored, as a row's place gives its draw again. */
#include "components/common/sampling.h"
#include "data/columns/gather.h"
#include "data/values/random.h"
#include "exec/batch_store.h"

#include <math.h>
#include <string.h>

enum { BIN_BITS = 12, BINS = 1 << BIN_BITS, DRAWS_PER_WORK_ITEM = 1 << 18 };

struct sampling_config {
    uint64_t seed, rows;
    uint64_t candidates; /* ten standard deviations more than `rows`, so that the sample is still a fair one */
};

/* Consecutive rows of the input. */
struct input_range {
    uint64_t first;
    uint32_t rows;
};

/* Finds the draw of the last row to be picked. Each pass over the draws narrows it down to one of the bins. */
struct cutoff_search {
    uint64_t low, wanted; /* so many more rows are picked, with draws from `low` on */
    unsigned shift;       /* a bin's width, as a power of 2 */
    uint64_t next_place, counts[BINS];
    bool is_over;
    uint64_t highest_draw;
};

struct sampling_state {
    struct batch_store store;
    struct input_range *ranges; /* for each entry of the store */
    size_t capacity, next_entry;
    uint64_t rows_read;
    bool input_ended;
    struct cutoff_search search;
};

struct sampling_work {
    struct input_range range;
    size_t entry;
    struct batch *candidates;
    bool counts_draws;
    uint32_t *counts;
};

static bool check_row_sampling(struct check *check)
{
    struct sampling_config *config = check_config(check, sizeof *config);
    if (!config)
        return false;
    config->rows = (uint64_t)setting_int(&check->settings, "rows");
    config->candidates = config->rows + 10 * (uint64_t)sqrt((double)config->rows) + 100;
    check->component->detail = weir_arena_format(check->arena, "%s rows", weir_count_label(config->rows).text);
    return check_sampling(check, &config->seed);
}

static inline bool is_candidate(const struct sampling_config *config, uint64_t draw, uint64_t place)
{
    return random_scaled(draw, place + 1) < config->candidates;
}

static void narrow_search(struct cutoff_search *search)
{
    uint64_t bin = 0;
    while (search->counts[bin] < search->wanted)
        search->wanted -= search->counts[bin++];
    search->low += bin << search->shift;
    search->is_over = search->counts[bin] == search->wanted;
    search->highest_draw = search->low + (UINT64_C(1) << search->shift) - 1;
    search->shift -= MIN(search->shift, BIN_BITS);
    search->next_place = 0;
    memset(search->counts, 0, sizeof search->counts);
}

/* DISPATCH_DONE once the search is over. */
static enum dispatch dispatch_count(struct flow_operator *op, struct sampling_work *item)
{
    struct sampling_state *state = op->state;
    struct cutoff_search *search = &state->search;
    while (!search->is_over) {
        if (search->next_place < state->rows_read) {
            uint32_t rows = (uint32_t)MIN(state->rows_read - search->next_place, DRAWS_PER_WORK_ITEM);
            *item = (struct sampling_work){.counts_draws = true, .range = {search->next_place, rows}};
            search->next_place += rows;
            return DISPATCH_WORK;
        }
        if (operator_work_under_way(op))
            return DISPATCH_WAIT;
        narrow_search(search);
    }
    return DISPATCH_DONE;
}

static bool count_draws(const struct flow_operator *op, struct sampling_work *item)
{
    const struct sampling_config config = *(const struct sampling_config *)op->config;
    const struct cutoff_search *search = &((const struct sampling_state *)op->state)->search;
    uint64_t low = search->low, end = item->range.first + item->range.rows;
    unsigned shift = search->shift;
    uint32_t *counts = item->counts = weir_alloc_zeroed(op->buffers, BINS, sizeof *counts);
    for (uint64_t place = item->range.first; counts && place < end; place++) {
        uint64_t draw = random_at(config.seed, place);
        if (is_candidate(&config, draw, place) && draw >= low && (draw - low) >> shift < BINS)
            counts[(draw - low) >> shift]++;
    }
    return counts != NULL;
}

static enum dispatch dispatch_rows(struct flow_operator *op, struct work *work)
{
    struct sampling_state *state = op->state;
    struct sampling_work *item = work->data;
    if (!state->input_ended) {
        enum dispatch arrival = operator_barrier(op, operator_take(op, work, 0, &work->input));
        if (arrival == DISPATCH_WORK) {
            item->range = (struct input_range){state->rows_read, work->input->rows};
            state->rows_read += work->input->rows;
        }
        if (arrival != DISPATCH_DONE)
            return arrival;
        state->input_ended = true;
        state->search.wanted = ((const struct sampling_config *)op->config)->rows;
        state->search.shift = 64 - BIN_BITS;
        state->search.is_over = state->search.wanted >= state->rows_read;
        state->search.highest_draw = UINT64_MAX;
    }
    enum dispatch counting = dispatch_count(op, item);
    if (counting != DISPATCH_DONE)
        return counting;
    if (state->next_entry == state->store.count)
        return DISPATCH_DONE;
    item->entry = state->next_entry++;
    item->range = state->ranges[item->entry];
    return DISPATCH_WORK;
}

static bool keep_candidates(struct flow_operator *op, struct work *work)
{
    const struct sampling_config *config = op->config;
    struct sampling_work *item = work->data;
    bool keeps_all = operator_output_is_read(op, UNSELECTED_OUTPUT);
    uint32_t *rows = weir_alloc(op->buffers, item->range.rows * sizeof *rows), count = 0;
    if (!rows)
        return false;
    for (uint32_t row = 0; row < item->range.rows; row++) {
        uint64_t place = item->range.first + row;
        rows[count] = row;
        count += keeps_all || is_candidate(config, random_at(config->seed, place), place);
    }
    item->candidates = batch_filter(op->buffers, work->input, rows, count);
    weir_free(rows);
    return item->candidates != NULL;
}

static bool choose_rows(struct flow_operator *op, struct work *work)
{
    const struct sampling_config *config = op->config;
    struct sampling_state *state = op->state;
    struct sampling_work *item = work->data;
    bool keeps_all = operator_output_is_read(op, UNSELECTED_OUTPUT);
    struct batch *batch = batch_store_take(&state->store, item->entry, &work->error);
    bool *selected = batch ? weir_alloc(op->buffers, batch->rows + 1) : NULL;
    for (uint64_t place = item->range.first, kept = 0; selected && kept < batch->rows; place++) {
        uint64_t draw = random_at(config->seed, place);
        bool candidate = is_candidate(config, draw, place);
        selected[kept] = candidate && draw <= state->search.highest_draw;
        kept += keeps_all || candidate;
    }
    bool emitted = selected && emit_sample(op, work, batch, selected);
    weir_free(selected);
    batch_free(batch);
    return emitted;
}

static bool process_rows(struct flow_operator *op, struct work *work)
{
    struct sampling_work *item = work->data;
    if (item->counts_draws)
        return count_draws(op, item);
    return work->input ? keep_candidates(op, work) : choose_rows(op, work);
}

static bool collect_rows(struct flow_operator *op, struct work *work)
{
    struct sampling_state *state = op->state;
    struct sampling_work *item = work->data;
    for (size_t bin = 0; item->counts && bin < BINS; bin++)
        state->search.counts[bin] += item->counts[bin];
    struct batch *candidates = item->candidates;
    if (!candidates || !candidates->rows)
        return true;
    if (!WEIR_RESERVE(op->memory, state->ranges, state->capacity, state->store.count + 1))
        return false;
    state->ranges[state->store.count] = item->range;
    item->candidates = NULL;
    state->store.op = op;
    return batch_store_add(&state->store, candidates, &work->error);
}

static void release_rows(struct flow_operator *op, struct work *work)
{
    (void)op;
    struct sampling_work *item = work->data;
    batch_free(item->candidates);
    weir_free(item->counts);
}

static void close_sampling(struct flow_operator *op)
{
    struct sampling_state *state = op->state;
    batch_store_clear(&state->store);
    weir_free(state->ranges);
}

const struct component_def row_sampling_component = {
    .type = {.name = "row_sampling",
             .title = "Row Sampling",
             .summary = "Picks an exact number of rows at random",
             .synonyms = "sample, random",
             .manual = "That many rows go to `selected`, or all of a shorter input, and the others to `unselected`. "
                       "Every row has the same chance.\n\n"
                       "No row leaves until the last has come. If nothing reads `unselected`, only a small multiple "
                       "of the sample is kept; otherwise all rows are, on disk past the budget.\n\n"
                       "```yaml\n"
                       "audit: {type: row_sampling, input: orders, rows: 50, seed: 7}\n"
                       "```\n",
             .order_rule = "Both outputs keep the input's order.",
             .group = WEIR_TRANSFORMATION,
             .blocking = WEIR_BLOCKING,
             .properties = PROPERTIES(&input_property,
                                      PROPERTY(.key = "rows", .kind = WEIR_PROPERTY_INT, .default_value = "1000",
                                               .min = 1, .help = "How many rows to pick"),
                                      &sampling_seed_property),
             .outputs = sampling_outputs},
    .check = check_row_sampling,
    .state_size = sizeof(struct sampling_state),
    .work_size = sizeof(struct sampling_work),
    .holds_rows = true,
    .dispatch = dispatch_rows,
    .process = process_rows,
    .deliver = collect_rows,
    .release = release_rows,
    .close = close_sampling,
};
