/* A snapshot of one flow's gauges: figures only, never row data. It owns all it points to. */
#pragma once

#include "weir/memory.h"

#include <stdint.h>

/* Figures that only some components keep. */
enum weir_counter {
    WEIR_SOURCE_DONE,  /* how far a source has read, */
    WEIR_SOURCE_TOTAL, /* of how much, in a unit of its own; 0 if unknown */
    WEIR_CACHE_HITS,   /* rows answered without asking the reference */
    WEIR_CACHE_MISSES,
    WEIR_CACHE_EVICTIONS,
    WEIR_QUERIES,
    WEIR_REFERENCE_ROWS,
    WEIR_ROWS_OUT_OF_ORDER, /* a Sort's rows that came before their predecessor */
    WEIR_LARGEST_GROUP,     /* the most rows that one key gave */
    WEIR_ERROR_ROWS,
    WEIR_TEMPORARY_BYTES, /* kept in the spill folder whatever the budget */
    WEIR_UNMATCHED_ROWS,  /* a Lookup found nothing for them */
    WEIR_INSERTED_ROWS,   /* the members that it added to its table */
    WEIR_COUNTER_COUNT
};

enum weir_activity {
    WEIR_WORKING,
    WEIR_STARVED,   /* waits for rows on `waits_on` */
    WEIR_THROTTLED, /* waits for room on `waits_on` */
    WEIR_FINISHED
};

struct weir_component_gauge {
    const char *name, *type;
    enum weir_activity activity;
    size_t waits_on; /* a wire's index, when starved or throttled */
    uint64_t rows_in, rows_out;
    /* A component holds the rows that wait in it or on its inputs, in memory or on disk. Bytes are in memory. */
    uint64_t held_rows, peak_held_rows, bytes, peak_bytes;
    uint64_t spilled_bytes; /* written to disk so far */
    uint64_t busy_nanoseconds;
    uint64_t serial_nanoseconds; /* the part of those that only one thread at a time could do */
    uint64_t counters[WEIR_COUNTER_COUNT];
};

struct weir_wire_gauge {
    size_t from, to; /* component indexes, as in the plan */
    const char *output;
    size_t input;
    uint64_t rows;        /* put on the wire so far */
    uint64_t buffer_rows; /* the size of a full buffer */
    uint64_t queued_buffers, queued_rows, peak_queued_rows;
    uint64_t partial_rows; /* in a buffer that does not move until it is full */
    uint64_t spilled_rows; /* of the queued rows, those on disk */
    uint64_t stalls;       /* how often it had to grow because nothing else could advance */
};

enum weir_outcome {
    WEIR_RUNNING,
    WEIR_SUCCEEDED,
    WEIR_REFUSED, /* a flow failed its check */
    WEIR_FAILED,
    WEIR_CANCELLED,
    WEIR_PARTIAL /* a flow failed once some of it was committed, or may have been; the notes say which */
};

struct weir_snapshot {
    const char *flow;
    uint64_t turn; /* how often the flow has begun in this run */
    enum weir_outcome outcome;
    const char *failed_component; /* or NULL */
    double seconds;               /* since the flow began */
    uint64_t bytes, peak_bytes, budget;
    struct weir_component_gauge *components;
    size_t component_count;
    struct weir_wire_gauge *wires;
    size_t wire_count;
    struct weir_arena arena;
};

void weir_snapshot_free(struct weir_snapshot *snapshot);
/* cache_hits */
const char *weir_counter_name(enum weir_counter counter);

struct weir_totals {
    uint64_t rows_read, rows_written, spilled_bytes;
    double done; /* the share of the sources that has been read, from 0 to 1; negative if it is not known */
};

struct weir_totals weir_snapshot_totals(const struct weir_snapshot *snapshot);
