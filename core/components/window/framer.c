/* A Window's last stage. Ranked rows wait on a tape until all that they need has come, and stay there while later rows
 * may need them. Dispatch takes a step along the tape, and processing makes that step's new columns. */
#include "components/window/frames.h"

#include "data/columns/gather.h"
#include "data/columns/row_width.h"

struct framer {
    struct tape tape;
    struct frames running, moving;
    int64_t next;   /* the first row that has not gone */
    int64_t closed; /* the rows before this are in partitions that have ended */
    bool input_ended;
    struct batch *watermark; /* that follows the tape, if the output wants one */
    struct batch *totals;
    uint32_t totals_begun; /* how many of them are for partitions that have begun to go */
    size_t widest_text;    /* that a call has met, and so may repeat in every row */
};

/* The values and row numbers of the rows that a lag or lead reaches. The first is for row `first` of the step. */
struct other_rows {
    struct batch *batch;
    uint32_t first;
};

struct framer_work {
    struct batch *rows, *totals;
    struct byte_heap heap;
    uint32_t *total_rows;
    char **running, **moving;
    struct other_rows *others; /* for each call */
};

static bool open_framer(struct flow_operator *op, struct weir_error *error)
{
    (void)error;
    const struct window_config *config = op->config;
    struct framer *framer = op->state;
    framer->tape.store.op = op;
    framer->running = (struct frames){.tape = &framer->tape,
                                      .list = &config->running,
                                      .length = FRAME_SO_FAR,
                                      .number_column = config->number_column};
    framer->moving = (struct frames){.tape = &framer->tape,
                                     .list = &config->moving,
                                     .length = config->frame,
                                     .number_column = config->number_column};
    return true;
}

/* ---- Taking rows */

static void note_widths(struct framer *framer, const struct window_config *config, const struct batch *batch,
                        bool is_totals)
{
    for (size_t i = 0; i < config->list.count; i++) {
        size_t column = is_totals ? config->columns[i].column : config->list.calls[i].column;
        if ((config->columns[i].source == FROM_TOTALS) == is_totals && column != SIZE_MAX)
            framer->widest_text = MAX(framer->widest_text, longest_text(&batch->columns[column], 0, batch->rows));
    }
}

/* Closes the last partition if the watermark has passed it, so that a lead waits no longer. */
static bool heed_watermark(struct flow_operator *op, const struct batch *watermark, struct weir_error *error)
{
    const struct key_spec *spec = &((const struct window_config *)op->config)->partition_keys;
    struct framer *framer = op->state;
    struct batch *last = tape_read(&framer->tape, framer->tape.end - 1, framer->tape.end, NULL, 0, error);
    struct batch *keys = last ? keys_extract(op->buffers, spec, last) : NULL;
    struct batch *bound = keys ? keys_extract_watermark(op->buffers, spec, watermark) : NULL;
    bool compared = bound != NULL;
    if (compared && keys_compare(spec, keys, 0, bound, 0) < 0)
        framer->closed = framer->tape.end;
    batch_free(last);
    batch_free(keys);
    batch_free(bound);
    return compared;
}

static enum dispatch take_rows(struct flow_operator *op, struct work *work)
{
    const struct window_config *config = op->config;
    struct framer *framer = op->state;
    enum dispatch arrival = operator_take(op, work, 0, &work->input);
    framer->input_ended = arrival == DISPATCH_DONE;
    if (arrival != DISPATCH_WORK)
        return arrival;
    const struct batch *batch = work->input;
    if (batch->rows) {
        note_widths(framer, config, batch, false);
        if (!tape_add(&framer->tape, batch_share(op->buffers, batch), &work->error))
            return DISPATCH_FAILED;
        framer->closed = framer->tape.end - batch->columns[config->number_column].integers[batch->rows - 1];
    }
    if (config->ahead && batch->watermark && framer->next < framer->tape.end &&
        !heed_watermark(op, batch->watermark, &work->error))
        return DISPATCH_FAILED;
    if (operator_output_wants_watermarks(op, 0) && (batch->rows || batch->watermark)) {
        batch_free(framer->watermark);
        if (!(framer->watermark = operator_watermark_after(op, 0, batch)))
            return DISPATCH_FAILED;
    }
    return DISPATCH_WORK;
}

/* ---- Taking a step */

static uint32_t max_step(const struct flow_operator *op)
{
    enum { BYTES_PER_CALL = 32 };
    const struct window_config *config = op->config;
    size_t row_bytes = config->running.record_size + 2 * config->moving.record_size +
                       config->list.count * (((const struct framer *)op->state)->widest_text + BYTES_PER_CALL);
    return (uint32_t)(MIN(op->max_buffer_bytes, 4 * op->buffer_bytes) / MAX(row_bytes, 1) + 1);
}

/* Finds each row's totals, and ends the step where those at hand do. */
static enum dispatch match_totals(struct flow_operator *op, struct work *work)
{
    const struct window_config *config = op->config;
    struct framer *framer = op->state;
    struct framer_work *own = work->data;
    const int64_t *numbers = own->rows->columns[config->number_column].integers;
    if (!framer->totals || (numbers[0] == 1 && framer->totals_begun == framer->totals->rows)) {
        framer->totals = batch_abandon(framer->totals);
        framer->totals_begun = 0;
        enum dispatch arrival = operator_take(op, work, 1, &framer->totals);
        if (arrival == DISPATCH_WORK && !framer->totals->rows)
            framer->totals = batch_abandon(framer->totals);
        if (!framer->totals)
            return arrival == DISPATCH_WORK ? DISPATCH_WAIT : arrival;
        note_widths(framer, config, framer->totals, true);
    }
    uint32_t count = 0, most = MIN(own->rows->rows, max_step(op));
    own->totals = batch_share(op->buffers, framer->totals);
    own->total_rows = byte_heap_alloc(&own->heap, most * sizeof *own->total_rows);
    if (!own->totals || !own->total_rows)
        return DISPATCH_FAILED;
    for (; count < most && (numbers[count] > 1 || framer->totals_begun < framer->totals->rows); count++) {
        framer->totals_begun += numbers[count] == 1;
        own->total_rows[count] = framer->totals_begun - 1;
    }
    struct batch *rows = own->rows;
    own->rows = batch_slice(op->buffers, rows, 0, count);
    batch_free(rows);
    return own->rows ? DISPATCH_WORK : DISPATCH_FAILED;
}

static bool read_other_rows(struct flow_operator *op, struct work *work)
{
    const struct window_config *config = op->config;
    const struct framer *framer = op->state;
    struct framer_work *own = work->data;
    own->others = weir_alloc_zeroed(op->buffers, config->list.count, sizeof *own->others);
    for (size_t i = 0; own->others && i < config->list.count; i++) {
        const struct window_column *column = &config->columns[i];
        int64_t start = framer->next + column->offset;
        int64_t first = MAX(start, framer->tape.first), end = MIN(start + own->rows->rows, framer->tape.end);
        if (column->source != FROM_OTHER_ROW || first >= end)
            continue;
        size_t columns[] = {column->column, config->number_column};
        own->others[i].first = (uint32_t)(first - start);
        if (!(own->others[i].batch = tape_read(&framer->tape, first, end, columns, WEIR_COUNT(columns), &work->error)))
            return false;
    }
    return own->others != NULL;
}

/* DISPATCH_WAIT if the next row lacks something. */
static enum dispatch take_step(struct flow_operator *op, struct work *work)
{
    const struct window_config *config = op->config;
    struct framer *framer = op->state;
    struct framer_work *own = work->data;
    int64_t ready = framer->input_ended ? framer->tape.end : MAX(framer->closed, framer->tape.end - config->ahead);
    if (ready <= framer->next)
        return DISPATCH_WAIT;
    ready = MIN(ready, MIN(tape_batch_end(&framer->tape, framer->next), framer->next + max_step(op)));
    own->heap.memory = op->buffers;
    if (!(own->rows = tape_read(&framer->tape, framer->next, ready, NULL, 0, &work->error)))
        return DISPATCH_FAILED;
    enum dispatch matched = config->has_totals ? match_totals(op, work) : DISPATCH_WORK;
    if (matched != DISPATCH_WORK) {
        own->rows = batch_abandon(own->rows);
        return matched;
    }
    struct frame_step step = {own->rows, framer->next, max_step(op), &own->heap, &work->error};
    if (!read_other_rows(op, work) ||
        (config->running.count && !(own->running = frames_advance(&framer->running, &step))) ||
        (config->moving.count && !(own->moving = frames_advance(&framer->moving, &step))))
        return DISPATCH_FAILED;
    framer->next += own->rows->rows;
    int64_t last_number = own->rows->columns[config->number_column].integers[own->rows->rows - 1];
    tape_drop(&framer->tape, framer->next - MIN(config->behind, last_number));
    return DISPATCH_WORK;
}

/* Nothing will follow that is below the first row that waits. */
static bool pass_watermark(struct flow_operator *op, struct work *work)
{
    const struct framer *framer = op->state;
    if (!framer->watermark)
        return true;
    if (framer->next == framer->tape.end)
        return work_emit_watermark(work, 0, batch_share(op->buffers, framer->watermark));
    struct batch *row = tape_read(&framer->tape, framer->next, framer->next + 1, NULL, 0, &work->error);
    bool passed = row && work_emit_watermark(work, 0, operator_watermark_after(op, 0, row));
    batch_free(row);
    return passed;
}

static enum dispatch dispatch_step(struct flow_operator *op, struct work *work)
{
    struct framer *framer = op->state;
    enum dispatch dispatch = take_step(op, work);
    if (dispatch == DISPATCH_WAIT && !framer->input_ended) {
        enum dispatch arrival = take_rows(op, work);
        if (arrival == DISPATCH_WAIT || arrival == DISPATCH_FAILED)
            return arrival;
        dispatch = take_step(op, work) == DISPATCH_FAILED ? DISPATCH_FAILED : DISPATCH_WORK;
    }
    if (dispatch == DISPATCH_WAIT && framer->next == framer->tape.end)
        return DISPATCH_DONE;
    return dispatch == DISPATCH_WORK && !pass_watermark(op, work) ? DISPATCH_FAILED : dispatch;
}

/* ---- Making the columns */

/* The other row is in the same partition if the row numbers differ by the offset too. */
static bool gather_other_rows(const struct flow_operator *op, struct framer_work *own, size_t index, struct column *out)
{
    const struct window_config *config = op->config;
    const struct other_rows *others = &own->others[index];
    uint32_t count = own->rows->rows;
    if (!others->batch)
        return column_create_null(out, op->buffers, storage_of(config->list.calls[index].type), count);
    uint32_t *rows = byte_heap_alloc(&own->heap, count * sizeof *rows);
    if (!rows)
        return false;
    const int64_t *numbers = own->rows->columns[config->number_column].integers + others->first;
    const int64_t *other_numbers = others->batch->columns[1].integers, offset = config->columns[index].offset;
    memset(rows, UINT8_MAX, count * sizeof *rows);
    for (uint32_t row = 0, end = others->batch->rows; row < end; row++)
        rows[others->first + row] = other_numbers[row] - numbers[row] == offset ? row : NO_ROW;
    return column_gather(out, op->buffers, &others->batch->columns[0], rows, count);
}

static bool make_column(const struct flow_operator *op, struct work *work, size_t index, struct column *out)
{
    const struct window_config *config = op->config;
    const struct window_column *column = &config->columns[index];
    const struct group_call *call = &config->list.calls[index];
    struct framer_work *own = work->data;
    if (column->source == FROM_RANKING) {
        *out = column_share(&own->rows->columns[column->column]);
        return true;
    }
    if (column->source == FROM_OTHER_ROW)
        return gather_other_rows(op, own, index, out);
    if (column->source == FROM_TOTALS)
        return column_gather(out, op->buffers, &own->totals->columns[column->column], own->total_rows, own->rows->rows);
    uint32_t too_large = NO_ROW;
    if (column_create(out, op->buffers, storage_of(call->type), own->rows->rows, 0) &&
        measure_fill(&column->measure, call->type, column->source == FROM_RUNNING ? own->running : own->moving, out,
                     &too_large))
        return true;
    const struct weir_schema *input = &config->list.schema;
    return too_large != NO_ROW &&
           measure_fail(&column->measure, input, &(struct weir_field){call->name, call->type},
                        keys_label(&config->partition_keys, input, own->rows, too_large).text, &work->error);
}

static bool make_columns(struct flow_operator *op, struct work *work)
{
    const struct batch *rows = ((const struct framer_work *)work->data)->rows;
    if (!rows)
        return true;
    size_t count = operator_output_schema(op, 0)->count;
    const size_t *call_of = ((const struct window_config *)op->config)->call_of;
    struct batch *output = batch_create(op->buffers, count, rows->rows);
    for (size_t column = 0; output && column < count; column++) {
        if (!call_of[column])
            output->columns[column] = column_share(&rows->columns[column]);
        else if (!make_column(op, work, call_of[column] - 1, &output->columns[column]))
            output = batch_abandon(output);
    }
    return work_emit(work, 0, output);
}

static void release_step(struct flow_operator *op, struct work *work)
{
    struct framer_work *own = work->data;
    for (size_t i = 0; own->others && i < ((const struct window_config *)op->config)->list.count; i++)
        batch_free(own->others[i].batch);
    weir_free(own->others);
    batch_free(own->rows);
    batch_free(own->totals);
    byte_heap_clear(&own->heap);
}

static void close_framer(struct flow_operator *op)
{
    struct framer *framer = op->state;
    frames_free(&framer->running);
    frames_free(&framer->moving);
    tape_free(&framer->tape);
    batch_free(framer->watermark);
    batch_free(framer->totals);
}

const struct component_def window_framer = {
    .state_size = sizeof(struct framer),
    .work_size = sizeof(struct framer_work),
    .holds_rows = true,
    .wants_watermarks = true,
    .open = open_framer,
    .dispatch = dispatch_step,
    .process = make_columns,
    .release = release_step,
    .close = close_framer,
};
