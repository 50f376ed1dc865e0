#include "components/common/sampling.h"

#include "data/columns/gather.h"
#include "data/values/random.h"

const struct weir_property sampling_seed_property = {
    .key = "seed",
    .kind = WEIR_PROPERTY_INT,
    .default_value = "1",
    .help = "The same seed picks the same rows of the same input; another picks others",
};

const struct weir_port sampling_outputs[] = {{.name = "selected"}, {.name = "unselected"}, {0}};

bool check_sampling(struct check *check, uint64_t *seed)
{
    const struct weir_output *input = check_input(check, 0);
    /* Not the draw that a Row Generator starts from, whose values would then follow the choice of rows. */
    *seed = random_at((uint64_t)setting_int(&check->settings, "seed"), 1);
    check_set_output(check, SELECTED_OUTPUT, &input->schema, &input->order);
    check_set_output(check, UNSELECTED_OUTPUT, &input->schema, &input->order);
    return check_rests_on_row_order(check, 0, "the sample");
}

bool emit_sample(struct flow_operator *op, struct work *work, const struct batch *batch, const bool *selected)
{
    uint32_t *rows = weir_alloc(op->buffers, batch->rows * sizeof *rows);
    bool emitted = rows != NULL;
    for (size_t output = SELECTED_OUTPUT; emitted && output <= UNSELECTED_OUTPUT; output++) {
        if (output == UNSELECTED_OUTPUT && !operator_output_is_read(op, output))
            break;
        uint32_t count = 0;
        for (uint32_t row = 0; row < batch->rows; row++) {
            rows[count] = row;
            count += selected[row] == (output == SELECTED_OUTPUT);
        }
        emitted = work_emit(work, output, batch_filter(op->buffers, batch, rows, count));
    }
    weir_free(rows);
    return emitted;
}
