#include "exec/row_errors.h"

#include "exec/runtime.h"
#include "exec/tap.h"

#include <string.h>

static bool forgives_for_preview(const struct flow_operator *op)
{
    return run_only_looks(running(op)->execution->run) && op->component->internal->on_error == ON_ERROR_FAIL;
}

enum on_error operator_on_error(const struct flow_operator *op)
{
    return forgives_for_preview(op) ? ON_ERROR_IGNORE : op->component->internal->on_error;
}

uint8_t operator_error_cell(const struct flow_operator *op)
{
    return forgives_for_preview(op) ? CELL_ERROR : CELL_NULL;
}

bool row_errors_add(struct row_errors *errors, uint32_t row, const char *column, const struct weir_error *cause)
{
    errors->messages.memory = errors->op->buffers;
    const struct row_error *first = row_errors_first(errors);
    if (!first || row < first->row) {
        errors->first = errors->count;
        memcpy(errors->property, cause->property, sizeof errors->property);
    }
    const char *message = cause->message[0] ? weir_arena_text(&errors->messages, cause->message) : NULL;
    if (!message || !WEIR_RESERVE(errors->op->buffers, errors->items, errors->capacity, errors->count + 1)) {
        row_errors_free(errors);
        return false;
    }
    errors->items[errors->count++] = (struct row_error){row, column ? column : "", message};
    return true;
}

const struct row_error *row_errors_first(const struct row_errors *errors)
{
    return errors->count ? &errors->items[errors->first] : NULL;
}

static bool fail_with_first(const struct row_errors *errors, uint64_t first_row, struct weir_error *error)
{
    const struct row_error *first = row_errors_first(errors);
    return weir_fail_setting(error, errors->property, "row %s%s%s: %s",
                             weir_count_label(first_row + first->row + 1).text, first->column[0] ? ", column " : "",
                             first->column, first->message);
}

/* A batch's rows, split into those that went wrong and the others. */
struct row_split {
    uint32_t *error_of; /* for each row: 1 + the index of its first error, or 0 */
    uint32_t *bad, *good;
    uint32_t bad_count, good_count;
};

static bool split_rows(const struct row_errors *errors, uint32_t rows, struct row_split *split)
{
    uint32_t *block = weir_alloc_zeroed(errors->op->buffers, rows, 3 * sizeof *block);
    if (!block)
        return false;
    *split = (struct row_split){.error_of = block, .bad = block + rows, .good = block + 2 * (size_t)rows};
    for (size_t i = errors->count; i--;)
        split->error_of[errors->items[i].row] = (uint32_t)i + 1;
    for (uint32_t row = 0; row < rows; row++) {
        if (split->error_of[row])
            split->bad[split->bad_count++] = row;
        else
            split->good[split->good_count++] = row;
    }
    return true;
}

static bool set_text(struct column *column, uint32_t row, const char *text)
{
    return column_set(column, row, &(struct value){.is_null = !text[0], .span = {text, strlen(text)}});
}

static struct batch *error_rows(const struct row_errors *errors, const struct batch *original,
                                const struct row_split *split)
{
    struct weir_memory *memory = errors->op->buffers;
    struct batch *rows = batch_create(memory, original->column_count + 2, split->bad_count);
    if (!rows)
        return NULL;
    struct column *names = &rows->columns[original->column_count], *messages = names + 1;
    bool made = column_create(names, memory, STORE_BYTES, rows->rows, 0) &&
                column_create(messages, memory, STORE_BYTES, rows->rows, 0);
    for (size_t i = 0; made && i < original->column_count; i++)
        made = column_gather(&rows->columns[i], memory, &original->columns[i], split->bad, rows->rows);
    for (uint32_t row = 0; made && row < rows->rows; row++) {
        const struct row_error *error = &errors->items[split->error_of[split->bad[row]] - 1];
        made = set_text(names, row, error->column) && set_text(messages, row, error->message);
    }
    return made ? rows : batch_abandon(rows);
}

static bool redirect(const struct row_errors *errors, struct work *work, const struct batch *original,
                     struct batch **result, const struct row_split *split)
{
    if (!work_emit(work, errors->op->component->internal->error_output, error_rows(errors, original, split)))
        return false;
    if (!result || !*result)
        return true;
    struct batch *kept = batch_gather(errors->op->buffers, *result, split->good, split->good_count);
    if (!kept)
        return false;
    batch_free(*result);
    *result = kept;
    return true;
}

/* A preview tells once what a real run would fail with. */
static void count_bad_rows(const struct row_errors *errors, const struct work *work, uint32_t count)
{
    struct weir_error error;
    count_add(&running(errors->op)->counters[WEIR_ERROR_ROWS], count);
    if (!forgives_for_preview(errors->op) || atomic_exchange(&running(errors->op)->has_foreseen, true))
        return;
    fail_with_first(errors, work->first_row, &error);
    tap_foresee_failure(errors->op, &error);
}

static bool apply_policy(struct row_errors *errors, struct work *work, const struct batch *original,
                         struct batch **result)
{
    enum on_error on_error = operator_on_error(errors->op);
    if (on_error == ON_ERROR_FAIL)
        return fail_with_first(errors, work->first_row, &work->error);
    uint32_t rows = original ? original->rows : 0;
    for (size_t i = 0; i < errors->count; i++)
        rows = MAX(rows, errors->items[i].row + 1);
    struct row_split split;
    if (!split_rows(errors, rows, &split))
        return false;
    count_bad_rows(errors, work, split.bad_count);
    bool applied = on_error == ON_ERROR_IGNORE || (original && redirect(errors, work, original, result, &split));
    weir_free(split.error_of);
    return applied;
}

bool row_errors_apply(struct row_errors *errors, struct work *work, const struct batch *original, struct batch **result)
{
    bool applied = !errors->count || apply_policy(errors, work, original, result);
    row_errors_free(errors);
    return applied;
}

void row_errors_free(struct row_errors *errors)
{
    weir_free(errors->items);
    weir_arena_clear(&errors->messages);
    *errors = (struct row_errors){.op = errors->op};
}
