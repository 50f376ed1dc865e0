/* When rows move. Under weir's rules, at once. Under SSIS's, only in full buffers, until the input ends. */
#include "exec/runtime.h"

/* SSIS's DefaultBufferSize: a buffer is full at this size however few its rows. A small budget lowers it. */
#define SSIS_BUFFER_BYTES (10 * MEGABYTE)
enum { USUAL_BUFFERS_IN_A_FULL_ONE = 16 };

/* Queues the first `rows` of the partial buffer, and keeps the rest. */
static bool hand_on(struct wire *wire, uint32_t rows, struct weir_error *error)
{
    struct batch *full = pieces_take(&wire->partial, rows);
    bool queued = full && wire_queue(wire, full, error);
    wire->partial_rows = wire->partial.rows;
    return queued;
}

bool wire_send(struct wire *wire, struct batch *batch, struct weir_error *error)
{
    if (wire->to->execution->run->options.scheduler == WEIR_SCHEDULER_WEIR)
        return wire_queue(wire, batch, error);
    if (!pieces_add(&wire->partial, batch))
        return false;
    uint32_t rows = (uint32_t)wire->partial.rows, full_rows = rows - rows % wire->capacity;
    if (!full_rows &&
        wire->partial.bytes >= MIN(SSIS_BUFFER_BYTES, USUAL_BUFFERS_IN_A_FULL_ONE * wire->to->op.buffer_bytes))
        full_rows = rows;
    if (full_rows)
        return hand_on(wire, full_rows, error);
    wire->partial_rows = rows;
    return true;
}

bool wire_end(struct wire *wire, struct weir_error *error)
{
    if (wire->partial.rows && !hand_on(wire, (uint32_t)wire->partial.rows, error))
        return false;
    wire_close(wire);
    return true;
}
