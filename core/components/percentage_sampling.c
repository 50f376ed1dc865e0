#include "components/common/sampling.h"
#include "data/values/random.h"

/* A chance is counted in this many parts, which a double holds exactly. */
#define CERTAINTY (UINT64_C(1) << 53)

struct percentage_config {
    uint64_t seed, chance;
};

static bool check_percentage(struct check *check)
{
    struct percentage_config *config = check_config(check, sizeof *config);
    if (!config)
        return false;
    double percent = setting_number(&check->settings, "percent");
    config->chance = (uint64_t)(percent / 100 * (double)CERTAINTY);
    check->component->detail = weir_arena_format(check->arena, "%s%%", setting_text(&check->settings, "percent"));
    return check_sampling(check, &config->seed);
}

static bool sample_rows(struct flow_operator *op, struct work *work)
{
    const struct percentage_config config = *(const struct percentage_config *)op->config;
    uint32_t rows = work->input->rows;
    bool *selected = weir_alloc(op->buffers, rows);
    for (uint32_t row = 0; selected && row < rows; row++)
        selected[row] = random_scaled(random_at(config.seed, work->first_row + row), CERTAINTY) < config.chance;
    bool emitted = selected && emit_sample(op, work, work->input, selected);
    weir_free(selected);
    return emitted;
}

const struct component_def percentage_sampling_component = {
    .type = {.name = "percentage_sampling",
             .title = "Percentage Sampling",
             .summary = "Picks about a given share of the rows at random",
             .synonyms = "sample, tablesample, random",
             .manual = "Each row goes to `selected` with the given chance, and otherwise to `unselected`. So the "
                       "sample's size is only near that share; a Row Sampling gives an exact number.\n\n"
                       "```yaml\n"
                       "trial: {type: percentage_sampling, input: orders, percent: 2.5, seed: 7}\n"
                       "```\n",
             .order_rule = "Both outputs keep the input's order.",
             .group = WEIR_TRANSFORMATION,
             .blocking = WEIR_STREAMING,
             .properties = PROPERTIES(&input_property,
                                      PROPERTY(.key = "percent", .kind = WEIR_PROPERTY_NUMBER, .default_value = "10",
                                               .max = 100, .help = "Each row's chance of being picked, from 0 to 100"),
                                      &sampling_seed_property),
             .outputs = sampling_outputs},
    .traits = {.is_row_by_row = true, .is_order_sensitive = true},
    .check = check_percentage,
    .process = sample_rows,
};
