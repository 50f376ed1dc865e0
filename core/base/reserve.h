/* Memory that cannot spill: a compressor's window, a library's cache. It is set aside from the run's budget, and rows
 * share the rest. Every refusal for want of memory is worded here, and names a --memory that is enough. */
#pragma once

#include "base/host.h"
#include "weir/error.h"

/* Sets aside and counts memory that is not in blocks of `account`. `what` is the subject of the refusal: "the zstd
 * window of a.zst". Outside a run there is no budget, and it succeeds. */
bool memory_reserve(struct weir_memory *account, size_t bytes, const char *what, struct weir_error *error);
void memory_unreserve(struct weir_memory *account, size_t bytes);
/* How much more memory_reserve would grant. */
size_t memory_reservable(const struct weir_memory *account);
/* The refusal, for a caller that knows that `what` will come to `bytes` beyond what is reserved. Returns false. */
bool fail_lacking_memory(const struct weir_memory *account, size_t bytes, const char *what, struct weir_error *error);

/* The most that the budget can bear of a single row; SIZE_MAX outside a run. */
size_t memory_max_row_bytes(const struct weir_memory *account);
/* Refuses a row past that. `what` is "the row" or "the value of note". Returns false. */
bool fail_large_row(const struct weir_memory *account, size_t row_bytes, const char *what, struct weir_error *error);

/* A run's account has one of these. */
struct memory_budget {
    size_t bytes;
    /* These four change as flows begin, perhaps while another runs. */
    shared_count plan_bytes; /* of the project's tree and its plans, which are on the host's account */
    shared_count foreseen;   /* what the flow is known to need; reservations count towards it */
    shared_count ample;      /* what advice leaves for rows */
    shared_count row_copies; /* how often a row is in memory at once */
    shared_count reserved;
    shared_count watched_from; /* what the account may use before budget_bears is asked */
    shared_count credit;       /* what it may be given before resident memory is looked at again; signed */
    shared_count overrun;      /* what the account would have used, had a block not been refused; or 0 */
};

/* Once the fields are set for a flow. False, with the refusal, if its plan does not fit. */
bool budget_begin_flow(struct memory_budget *budget, struct weir_error *error);
/* What is left for rows. */
size_t budget_for_rows(const struct memory_budget *budget);
/* The last check, for a flow whose buffers do not fit however few there are: whether resident memory stays within its
 * bound if the account grows by so much. */
bool budget_bears(const struct weir_memory *account, size_t growth);
/* The refusal that follows, given what rows would need. Returns false. */
bool fail_outgrown(const struct weir_memory *account, size_t for_rows, struct weir_error *error);
