/* The operators that leave some arguments unevaluated: && || ? : and COALESCE.
 *
 * Each keeps a list of the positions in its frame that are still open. An argument is evaluated in a smaller frame of
 * just those rows, so it cannot fail on any other, and its values are then put back at their positions. A light
 * argument skips that narrowing when it would cost more than it saves. */
#include "data/expr/call.h"

/* Rising positions within a frame. */
struct positions {
    uint32_t *items;
    uint32_t count;
};

/* An argument's values for some positions. */
struct partial {
    struct vector vector;
    bool covers_frame; /* indexed by position, not by place in the list */
};

static inline uint32_t partial_row(const struct partial *partial, struct positions positions, uint32_t index)
{
    return partial->covers_frame ? positions.items[index] : index;
}

static bool evaluate_partial(struct evaluation *evaluation, const struct expr *expr, struct frame frame,
                             struct positions positions, struct partial *partial)
{
    *partial = (struct partial){.covers_frame = positions.count == frame.count ||
                                                (expr->is_light && positions.count >= frame.count / 4) ||
                                                (expr->kind == EXPR_COLUMN && !frame.rows)};
    if (partial->covers_frame)
        return evaluate_vector(evaluation, expr, frame, &partial->vector);
    if (!frame.rows)
        return evaluate_vector(evaluation, expr, (struct frame){positions.items, positions.count}, &partial->vector);
    uint32_t *rows = weir_alloc(evaluation->memory, positions.count * sizeof *rows);
    if (!rows)
        return false;
    for (uint32_t index = 0; index < positions.count; index++)
        rows[index] = frame.rows[positions.items[index]];
    bool done = evaluate_vector(evaluation, expr, (struct frame){rows, positions.count}, &partial->vector);
    weir_free(rows);
    return done;
}

/* ---- && and || */

/* `decisive` is the value that decides the result by itself: false for &&, true for ||. */
static void combine_logic(struct column *result, const struct vector *left, const struct partial *right,
                          struct positions open, int64_t decisive)
{
    int64_t *values = result->integers;
    if (!left->column.nulls && !right->vector.column.nulls) {
        for (uint32_t index = 0; index < open.count; index++)
            values[open.items[index]] = vector_integer(&right->vector, partial_row(right, open, index));
        return;
    }
    uint8_t *nulls = column_nulls(result);
    for (uint32_t index = 0; index < open.count; index++) {
        uint32_t position = open.items[index], row = partial_row(right, open, index);
        bool right_is_null = vector_is_null(&right->vector, row);
        int64_t value = vector_integer(&right->vector, row);
        bool is_null = right_is_null | (vector_is_null(left, position) & (value != decisive));
        nulls[position] = is_null;
        values[position] = value & !is_null;
    }
}

bool evaluate_logic(struct evaluation *evaluation, const struct expr *expr, struct frame frame, struct column *result)
{
    int64_t decisive = expr->kind == EXPR_OR;
    struct vector left;
    if (!evaluate_vector(evaluation, expr->arguments[0], frame, &left))
        return false;
    struct positions open = {.items = weir_alloc(evaluation->memory, frame.count * sizeof(uint32_t))};
    struct partial right = {0};
    bool done = open.items && column_create(result, evaluation->memory, STORE_INT64, frame.count, 0);
    for (uint32_t position = 0; done && position < frame.count; position++) {
        result->integers[position] = decisive;
        open.items[open.count] = position;
        open.count += (vector_integer(&left, position) != decisive) | vector_is_null(&left, position);
    }
    if (done && open.count) {
        done = evaluate_partial(evaluation, expr->arguments[1], frame, open, &right);
        if (done)
            combine_logic(result, &left, &right, open, decisive);
        else
            column_release(result);
    }
    column_release(&left.column);
    column_release(&right.vector.column);
    weir_free(open.items);
    return done;
}

/* ---- ? : and COALESCE */

/* Collects the branches' values. Text is copied only at the end, when its order is known. */
struct assembly {
    struct evaluation *evaluation;
    struct frame frame;
    struct positions open, taken;
    struct column result;
    struct span *spans;       /* for text */
    struct partial *branches; /* one for each argument; they own what `spans` points to */
};

static void place_values(struct assembly *assembly, const struct partial *branch, struct positions at)
{
    const struct vector from = branch->vector;
    struct column *result = &assembly->result;
    switch (result->storage) {
    case STORE_INT64:
        for (uint32_t index = 0; index < at.count; index++)
            result->integers[at.items[index]] = vector_integer(&from, partial_row(branch, at, index));
        break;
    case STORE_INT128:
        for (uint32_t index = 0; index < at.count; index++)
            result->wides[at.items[index]] = from.column.wides[partial_row(branch, at, index) & from.mask];
        break;
    case STORE_DOUBLE:
        for (uint32_t index = 0; index < at.count; index++)
            result->reals[at.items[index]] = vector_real(&from, partial_row(branch, at, index));
        break;
    case STORE_BYTES:
        for (uint32_t index = 0; index < at.count; index++)
            assembly->spans[at.items[index]] = vector_span(&from, partial_row(branch, at, index));
        break;
    }
}

static void place_null(struct assembly *assembly, uint32_t position)
{
    struct column *result = &assembly->result;
    (result->nulls ? result->nulls : column_nulls(result))[position] = CELL_NULL;
    if (assembly->spans)
        assembly->spans[position] = (struct span){0};
    else
        memset((char *)result->values + position * storage_width(result->storage), 0, storage_width(result->storage));
}

/* Gives the positions their final values, NULLs included. */
static bool take_branch(struct assembly *assembly, const struct expr *expr, size_t argument, struct positions at)
{
    struct partial *branch = &assembly->branches[argument];
    if (!at.count)
        return true;
    if (!evaluate_partial(assembly->evaluation, expr->arguments[argument], assembly->frame, at, branch))
        return false;
    place_values(assembly, branch, at);
    if (branch->vector.column.nulls) {
        uint8_t *nulls = assembly->result.nulls ? assembly->result.nulls : column_nulls(&assembly->result);
        for (uint32_t index = 0; index < at.count; index++)
            nulls[at.items[index]] = vector_is_null(&branch->vector, partial_row(branch, at, index));
    }
    if (!assembly->spans)
        column_release(&branch->vector.column);
    return true;
}

/* Moves the open positions where the condition is true to `taken`, and closes those where it is NULL. */
static bool test_condition(struct assembly *assembly, const struct expr *condition)
{
    struct partial test;
    struct positions open = assembly->open;
    if (!evaluate_partial(assembly->evaluation, condition, assembly->frame, open, &test))
        return false;
    uint32_t *taken = assembly->taken.items, taken_count = 0, open_count = 0;
    for (uint32_t index = 0; index < open.count; index++) {
        uint32_t position = open.items[index], row = partial_row(&test, open, index);
        if (UNLIKELY(vector_is_null(&test.vector, row))) {
            place_null(assembly, position);
            continue;
        }
        uint32_t is_true = (uint32_t)vector_integer(&test.vector, row);
        taken[taken_count] = open.items[open_count] = position;
        taken_count += is_true;
        open_count += 1 - is_true;
    }
    assembly->taken.count = taken_count;
    assembly->open.count = open_count;
    column_release(&test.vector.column);
    return true;
}

static bool choose(struct assembly *assembly, const struct expr *expr)
{
    for (size_t argument = 0; argument + 1 < expr->count && assembly->open.count; argument += 2)
        if (!test_condition(assembly, expr->arguments[argument]) ||
            !take_branch(assembly, expr, argument + 1, assembly->taken))
            return false;
    return take_branch(assembly, expr, expr->count - 1, assembly->open);
}

static bool coalesce(struct assembly *assembly, const struct expr *expr)
{
    for (size_t argument = 0; argument + 1 < expr->count && assembly->open.count; argument++) {
        struct partial *branch = &assembly->branches[argument];
        struct positions open = assembly->open;
        if (!evaluate_partial(assembly->evaluation, expr->arguments[argument], assembly->frame, open, branch))
            return false;
        place_values(assembly, branch, open);
        uint32_t still_open = 0;
        for (uint32_t index = 0; branch->vector.column.nulls && index < open.count; index++) {
            bool is_null = vector_is_null(&branch->vector, partial_row(branch, open, index));
            open.items[still_open] = open.items[index];
            still_open += is_null;
        }
        assembly->open.count = still_open;
    }
    return take_branch(assembly, expr, expr->count - 1, assembly->open);
}

static bool copy_spans(struct assembly *assembly, const struct expr *expr)
{
    const struct span *spans = assembly->spans;
    uint32_t rows = assembly->frame.count;
    size_t total = 0;
    for (uint32_t row = 0; row < rows; row++)
        total += spans[row].length;
    if (!evaluation_has_room(assembly->evaluation, expr, total) || !column_reserve_bytes(&assembly->result, total))
        return false;
    char *bytes = assembly->result.bytes;
    uint32_t *offsets = assembly->result.offsets, used = 0;
    for (uint32_t row = 0; row < rows; row++) {
        if (spans[row].bytes)
            copy_with_slack(bytes + used, spans[row].bytes, spans[row].length);
        used += (uint32_t)spans[row].length;
        offsets[row + 1] = used;
    }
    return true;
}

bool evaluate_branches(struct evaluation *evaluation, const struct expr *expr, struct frame frame,
                       struct column *result)
{
    struct weir_memory *memory = evaluation->memory;
    enum storage storage = storage_of(expr->type);
    struct assembly assembly = {
        .evaluation = evaluation,
        .frame = frame,
        .open = {weir_alloc(memory, frame.count * sizeof(uint32_t)), frame.count},
        .taken = {weir_alloc(memory, frame.count * sizeof(uint32_t)), 0},
        .spans = storage == STORE_BYTES ? weir_alloc(memory, frame.count * sizeof(struct span)) : NULL,
        .branches = weir_alloc_zeroed(memory, expr->count, sizeof(struct partial)),
    };
    bool done = assembly.open.items && assembly.taken.items && (assembly.spans || storage != STORE_BYTES) &&
                assembly.branches && column_create(&assembly.result, memory, storage, frame.count, 0);
    if (done) {
        for (uint32_t position = 0; position < frame.count; position++)
            assembly.open.items[position] = position;
        done = (expr->kind == EXPR_CHOICE ? choose(&assembly, expr) : coalesce(&assembly, expr)) &&
               (!assembly.spans || copy_spans(&assembly, expr));
    }
    if (!done)
        column_release(&assembly.result);
    *result = assembly.result;
    for (size_t argument = 0; assembly.branches && argument < expr->count; argument++)
        column_release(&assembly.branches[argument].vector.column);
    weir_free(assembly.branches);
    weir_free(assembly.spans);
    weir_free(assembly.taken.items);
    weir_free(assembly.open.items);
    return done;
}
