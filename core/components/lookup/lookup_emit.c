#include "components/lookup/lookup.h"
#include "data/columns/gather.h"

static bool note_error(const struct flow_operator *op, struct row_errors *errors, const struct batch *input,
                       uint32_t row, bool is_miss)
{
    const struct lookup_config *config = op->config;
    const struct weir_schema *schema = operator_input_schema(op, 0);
    struct weir_label key = keys_label(&config->keys, schema, input, row);
    struct key_spec named = config->keys;
    struct key_part value = {.key.column = config->as_of ? config->as_of->value.column : 0};
    if (config->as_of) {
        named = (struct key_spec){&value, 1};
        key = weir_label_format("%s%sas of %s", key.text, key.text[0] ? " " : "",
                                keys_label(&named, schema, input, row).text);
    }
    struct weir_error cause;
    if (is_miss)
        weir_fail_setting(&cause, "no_match",
                          "the reference has no row for %s; if that is to be expected, set no_match to redirect or "
                          "ignore",
                          key.text);
    else
        weir_fail_setting(&cause, "duplicates",
                          "the reference has differing rows for %s; make its keys unique, or set duplicates to first "
                          "or all",
                          key.text);
    return row_errors_add(errors, row, schema->fields[named.parts[0].key.column].name, &cause);
}

/* Leaves in `answers` those for the match output. */
static bool route(struct flow_operator *op, struct answers *answers, uint32_t *misses, uint32_t *miss_count,
                  struct row_errors *errors)
{
    const struct lookup_config *config = op->config;
    const struct lookup_state *state = op->state;
    const char **found = answers->found, *error_row = state->error_row;
    uint32_t *rows = answers->rows, kept = 0, ignored = 0, unmatched = 0;
    enum on_error on_error = operator_on_error(op);
    for (uint32_t i = 0, count = answers->count; i < count; i++) {
        const char *row = found[i];
        unmatched += !row;
        if (!row && config->no_match == NO_MATCH_REDIRECT) {
            misses[(*miss_count)++] = rows[i];
            continue;
        }
        if (!row && config->no_match == NO_MATCH_IGNORE) {
            row = config->null_row;
        } else if ((!row || row == error_row) && on_error == ON_ERROR_IGNORE) {
            /* Only a preview tells of an ignored error, and only of the first. */
            if (!ignored++ && !note_error(op, errors, answers->input, rows[i], !row))
                return false;
            row = error_row;
        } else if (!row || row == error_row) {
            if (!note_error(op, errors, answers->input, rows[i], !row))
                return false;
            if (on_error == ON_ERROR_FAIL)
                break;
            continue;
        }
        rows[kept] = rows[i];
        found[kept++] = row;
    }
    answers->count = kept;
    operator_count(op, WEIR_UNMATCHED_ROWS, unmatched);
    operator_count(op, WEIR_ERROR_ROWS, ignored - (ignored > 0));
    return true;
}

static bool rows_repeat(const struct answers *answers)
{
    bool repeat = false;
    for (uint32_t i = 1; i < answers->count; i++)
        repeat |= answers->rows[i] == answers->rows[i - 1];
    return repeat;
}

static struct batch *join_answers(const struct flow_operator *op, const struct answers *answers)
{
    const struct lookup_config *config = op->config;
    bool repeat = config->duplicates == DUPLICATES_ALL && rows_repeat(answers);
    struct batch *left =
        (repeat ? batch_gather : batch_filter)(op->buffers, answers->input, answers->rows, answers->count);
    struct batch *right = batch_unpack_rows(op->buffers, &config->reference.recipe.shape, config->is_added,
                                            answers->found, answers->count);
    size_t width = answers->input->column_count;
    struct batch *joined = left && right ? batch_create(op->buffers, width + config->added_count, left->rows) : NULL;
    for (size_t i = 0; joined && i < joined->column_count; i++)
        joined->columns[i] = column_share(i < width ? &left->columns[i] : &right->columns[config->added[i - width]]);
    batch_free(left);
    batch_free(right);
    return joined;
}

static bool emit_watermark(const struct flow_operator *op, struct work *work, size_t output,
                           const struct answers *answers, uint32_t last_row)
{
    const struct batch *input = answers->input;
    if (!operator_output_wants_watermarks(op, output))
        return true;
    if (answers->ends_batch && input->watermark)
        return work_emit_watermark(work, output, batch_share(op->buffers, input->watermark));
    const struct weir_order *order = &op->component->outputs[output].order;
    return last_row == NO_ROW ||
           work_emit_watermark(work, output, watermark_at_row(op->buffers, order, input, last_row));
}

bool lookup_emit(struct flow_operator *op, struct work *work, struct answers *answers)
{
    uint32_t last_row = answers->count ? answers->rows[answers->count - 1] : NO_ROW, miss_count = 0;
    uint32_t *misses = weir_alloc(op->buffers, answers->count * sizeof *misses);
    struct row_errors errors = {.op = op};
    bool ok = misses && route(op, answers, misses, &miss_count, &errors) &&
              row_errors_apply(&errors, work, answers->input, NULL);
    if (ok && answers->count)
        ok = work_emit(work, LOOKUP_MATCH, join_answers(op, answers));
    if (ok && miss_count)
        ok = work_emit(work, LOOKUP_NO_MATCH, batch_filter(op->buffers, answers->input, misses, miss_count));
    row_errors_free(&errors);
    weir_free(misses);
    return ok && emit_watermark(op, work, LOOKUP_MATCH, answers, last_row) &&
           emit_watermark(op, work, LOOKUP_NO_MATCH, answers, last_row);
}
