#include "components/common/expander.h"

#include "data/columns/gather.h"
#include "data/columns/row_width.h"

struct expansion {
    struct expansion *next;
    atomic_uint owners;
    struct batch *carried, *added;
    uint32_t *rows;
    uint32_t count, rows_per_task;
    struct batch *mark; /* to promise after its rows, or NULL */
};

bool check_carried_columns(struct check *check, const struct carried_columns *carried, struct weir_schema *schema,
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

bool check_new_column(struct check *check, const char *key, struct weir_schema *schema, struct weir_type type)
{
    const char *name = setting_text(&check->settings, key);
    if (weir_schema_find(schema, name) >= 0)
        return check_problem(check, key, "there is already a column %s; set %s to another name", name, key);
    return schema_add(check->arena, schema, name, type);
}

static void let_go(struct expansion *expansion)
{
    if (!expansion || atomic_fetch_sub(&expansion->owners, 1) > 1)
        return;
    batch_free(expansion->carried);
    batch_free(expansion->added);
    batch_free(expansion->mark);
    weir_free(expansion->rows);
    weir_free(expansion);
}

enum claim expander_claim(struct step *step, struct task *task)
{
    struct expander *expander = step->state;
    struct expansion *expansion = expander->first;
    if (expansion) {
        uint32_t first = expander->next_row, rows = MIN(expansion->count - first, expansion->rows_per_task);
        bool is_last = first + rows == expansion->count;
        *(struct expander_task *)task->data = (struct expander_task){expansion, first, rows, is_last};
        expander->next_row = is_last ? 0 : first + rows;
        if (is_last)
            expander->first = expansion->next;
        else
            atomic_fetch_add(&expansion->owners, 1);
        return CLAIM_TASK;
    }
    if (expander->expanding == step->threads)
        return CLAIM_WAIT;
    enum arrival arrival = step_take(step, task, 0, &task->input);
    expander->expanding += arrival == ARRIVAL_BATCH;
    if (arrival == ARRIVAL_END && !expander->expanding)
        return CLAIM_DONE;
    return arrival == ARRIVAL_BATCH ? CLAIM_TASK : arrival == ARRIVAL_FAILED ? CLAIM_FAILED : CLAIM_WAIT;
}

static struct batch *mark_after(struct step *step, const struct batch *input)
{
    struct weir_order order = weir_input_source(&step->component->inputs[0])->order;
    order.count = step->component->outputs[0].order.count;
    return mark_after_batch(step->buffers, &order, input);
}

static bool expand_input(struct step *step, struct task *task, const struct carried_columns *carried,
                         expand_function *expand)
{
    const struct batch *input = task->input;
    struct expansion *expansion = weir_alloc_zeroed(step->buffers, 1, sizeof *expansion);
    ((struct expander_task *)task->data)->expansion = expansion;
    if (!expansion)
        return false;
    atomic_init(&expansion->owners, 1);
    if (step_output_wants_marks(step, 0)) {
        expansion->mark = mark_after(step, input);
        if (!expansion->mark)
            return false;
    }
    if (!input->rows)
        return true;
    expansion->carried = batch_project(step->buffers, input, carried->columns, carried->count);
    if (!expansion->carried || !expand(step, input, &expansion->rows, &expansion->added))
        return false;
    size_t row_bytes = (carried->count + 1) * sizeof(int64_t) + most_text(expansion->carried, 0, input->rows);
    expansion->count = expansion->added->rows;
    expansion->rows_per_task = (uint32_t)MIN(step->buffer_rows, 2 * step->buffer_bytes / row_bytes + 1);
    return true;
}

static struct batch *write_rows(struct step *step, const struct expander_task *job)
{
    const struct batch *carried = job->expansion->carried, *added = job->expansion->added;
    struct batch *out = batch_create(step->buffers, carried->column_count + added->column_count, job->rows);
    for (size_t column = 0; out && column < out->column_count; column++) {
        if (column >= carried->column_count)
            out->columns[column] = column_slice(&added->columns[column - carried->column_count], job->first, job->rows);
        else if (!column_gather(&out->columns[column], step->buffers, &carried->columns[column],
                                job->expansion->rows + job->first, job->rows))
            return batch_abandon(out);
    }
    return out;
}

bool expander_work(struct step *step, struct task *task, const struct carried_columns *carried, expand_function *expand)
{
    const struct expander_task *job = task->data;
    if (task->input)
        return expand_input(step, task, carried, expand);
    if (job->rows && !task_emit(task, 0, write_rows(step, job)))
        return false;
    const struct batch *mark = job->is_last ? job->expansion->mark : NULL;
    return !mark || task_promise(task, 0, batch_share(step->buffers, mark));
}

bool expander_deliver(struct step *step, struct task *task)
{
    struct expander *expander = step->state;
    struct expander_task *job = task->data;
    if (!task->input)
        return true;
    expander->expanding--;
    *(expander->first ? &expander->last->next : &expander->first) = job->expansion;
    expander->last = job->expansion;
    job->expansion = NULL;
    return true;
}

void expander_release(struct step *step, struct task *task)
{
    (void)step;
    let_go(((struct expander_task *)task->data)->expansion);
}

void expander_close(struct step *step)
{
    struct expander *expander = step->state;
    while (expander->first) {
        struct expansion *expansion = expander->first;
        expander->first = expansion->next;
        let_go(expansion);
    }
}
