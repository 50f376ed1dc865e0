#include "components/common/expander.h"

#include "data/columns/gather.h"
#include "data/columns/row_width.h"

struct expansion {
    struct expansion *next;
    atomic_uint owners;
    struct batch *carried, *added;
    uint32_t *rows;
    uint32_t count, rows_per_work_item;
    struct batch *watermark; /* to emit after its rows, or NULL */
};

bool check_carried_columns(struct check *check, const struct picks *carried, struct weir_schema *schema,
                           struct weir_order *order)
{
    const struct weir_output *input = check_input(check, 0);
    size_t *new_index = WEIR_ARENA_NEW(check->arena, size_t, input->schema.count);
    if (!new_index)
        return false;
    for (size_t column = 0; column < input->schema.count; column++)
        new_index[column] = SIZE_MAX;
    *schema = (struct weir_schema){0};
    for (size_t index = 0; index < carried->count; index++) {
        const struct weir_field *field = &input->schema.fields[carried->columns[index]];
        new_index[carried->columns[index]] = index;
        if (!schema_add(check->arena, schema, field->name, field->type))
            return false;
    }
    return order_carry(check->arena, &input->order, new_index, order);
}

static void let_go(struct expansion *expansion)
{
    if (!expansion || atomic_fetch_sub(&expansion->owners, 1) > 1)
        return;
    batch_free(expansion->carried);
    batch_free(expansion->added);
    batch_free(expansion->watermark);
    weir_free(expansion->rows);
    weir_free(expansion);
}

enum dispatch expander_dispatch(struct flow_operator *op, struct work *work)
{
    struct expander *expander = op->state;
    struct expansion *expansion = expander->first;
    if (expansion) {
        uint32_t first = expander->next_row, rows = MIN(expansion->count - first, expansion->rows_per_work_item);
        bool is_last = first + rows == expansion->count;
        *(struct expander_work *)work->data = (struct expander_work){expansion, first, rows, is_last};
        expander->next_row = is_last ? 0 : first + rows;
        if (is_last)
            expander->first = expansion->next;
        else
            atomic_fetch_add(&expansion->owners, 1);
        return DISPATCH_WORK;
    }
    if (expander->expanding == op->threads)
        return DISPATCH_WAIT;
    enum dispatch arrival = operator_take(op, work, 0, &work->input);
    expander->expanding += arrival == DISPATCH_WORK;
    return arrival == DISPATCH_DONE && expander->expanding ? DISPATCH_WAIT : arrival;
}

static bool expand_input(struct flow_operator *op, struct work *work, const struct picks *carried,
                         expand_function *expand)
{
    const struct batch *input = work->input;
    struct expansion *expansion = weir_alloc_zeroed(op->buffers, 1, sizeof *expansion);
    ((struct expander_work *)work->data)->expansion = expansion;
    if (!expansion)
        return false;
    atomic_init(&expansion->owners, 1);
    if (operator_output_wants_watermarks(op, 0) && !(expansion->watermark = operator_watermark_after(op, 0, input)))
        return false;
    if (!input->rows)
        return true;
    expansion->carried = batch_project(op->buffers, input, carried->columns, carried->count);
    if (!expansion->carried || !expand(op, input, &expansion->rows, &expansion->added))
        return false;
    size_t row_bytes = (carried->count + 1) * sizeof(int64_t) + max_text(expansion->carried, 0, input->rows);
    expansion->count = expansion->added->rows;
    expansion->rows_per_work_item = (uint32_t)MIN(op->buffer_rows, 2 * op->buffer_bytes / row_bytes + 1);
    return true;
}

static struct batch *write_rows(struct flow_operator *op, const struct expander_work *item, size_t place)
{
    const struct batch *carried = item->expansion->carried, *added = item->expansion->added;
    struct batch *out = batch_create(op->buffers, carried->column_count + added->column_count, item->rows);
    for (size_t i = 0; out && i < added->column_count; i++)
        out->columns[i ? carried->column_count + i : place] = column_slice(&added->columns[i], item->first, item->rows);
    for (size_t i = 0; out && i < carried->column_count; i++)
        if (!column_gather(&out->columns[i + (i >= place)], op->buffers, &carried->columns[i],
                           item->expansion->rows + item->first, item->rows))
            return batch_abandon(out);
    return out;
}

bool expander_process(struct flow_operator *op, struct work *work, const struct picks *carried, size_t place,
                      expand_function *expand)
{
    const struct expander_work *item = work->data;
    if (work->input)
        return expand_input(op, work, carried, expand);
    if (item->rows && !work_emit(work, 0, write_rows(op, item, place)))
        return false;
    const struct batch *watermark = item->is_last ? item->expansion->watermark : NULL;
    return !watermark || work_emit_watermark(work, 0, batch_share(op->buffers, watermark));
}

bool expander_deliver(struct flow_operator *op, struct work *work)
{
    struct expander *expander = op->state;
    struct expander_work *item = work->data;
    if (!work->input)
        return true;
    expander->expanding--;
    *(expander->first ? &expander->last->next : &expander->first) = item->expansion;
    expander->last = item->expansion;
    item->expansion = NULL;
    return true;
}

void expander_release(struct flow_operator *op, struct work *work)
{
    (void)op;
    let_go(((struct expander_work *)work->data)->expansion);
}

void expander_close(struct flow_operator *op)
{
    struct expander *expander = op->state;
    while (expander->first) {
        struct expansion *expansion = expander->first;
        expander->first = expansion->next;
        let_go(expansion);
    }
}
