#include "components/common/reference/cache.h"
#include "components/common/reference/lru_cache.h"
#include "components/common/reference/reference_state.h"

/* Each batch costs the index a little memory, so small ones are joined up to this size. */
#define MIN_BATCH_BYTES (32 * KILOBYTE)
/* An index this small stays in memory in every mode: a file would cost more. */
#define TINY_INDEX (64 * KILOBYTE)
/* Whoever chose not to cache a whole reference does not want it in the database's page cache either. */
#define MAX_PAGE_BYTES (64 * MEGABYTE)

struct row_index *reference_create_index(const struct reference *reference, bool small)
{
    struct flow_operator *op = reference->op;
    struct spill_target spill = operator_spill_target(op);
    /* The other modes keep the whole reference on disk by choice, not for want of memory. */
    if (!small && reference->plan->mode != CACHE_FULL)
        spill.count = NULL;
    return row_index_create(&(struct row_index_options){.memory = op->memory,
                                                        .spill = spill,
                                                        .stopping = op->stopping,
                                                        .kept = reference->plan->recipe.kept,
                                                        .small = small});
}

size_t reference_lru_limit(const struct reference *reference)
{
    return MIN(reference->plan->max_memory, operator_allowance(reference->op) / 2);
}

static bool open_source(struct reference *reference, struct weir_error *error)
{
    const struct reference_plan *plan = reference->plan;
    if (plan->source == REFERENCE_CACHE)
        return (reference->cache = cache_of(reference->op->sessions, plan->cache, error)) != NULL;
    if (plan->source == REFERENCE_INPUT)
        return true;
    reference->descends = weir_alloc_zeroed(reference->op->memory, reference->op->threads, sizeof(bool));
    reference->reader = reference->descends ? database_reader_open(reference->op, &plan->database, error) : NULL;
    size_t page_bytes = plan->mode == CACHE_PARTIAL ? 2 * MIN(plan->max_memory, MAX_PAGE_BYTES / 2) : MAX_PAGE_BYTES;
    /* No database can be asked for a NULL key. */
    if (reference->reader && plan->mode != CACHE_FULL && !plan->recipe.nulls_equal && plan->recipe.keys.count)
        database_propose_keys(reference->reader, &plan->recipe.keys, plan->recipe.kept != KEEP_CONFLICT, page_bytes);
    return reference->reader;
}

struct reference *reference_open(struct flow_operator *op, const struct reference_plan *plan, struct weir_error *error)
{
    struct reference *reference = weir_alloc(op->memory, sizeof *reference);
    if (!reference)
        return NULL;
    *reference = (struct reference){.op = op, .plan = plan, .gathered.memory = op->buffers};
    if (plan->mode == CACHE_PARTIAL)
        reference->lru = lru_cache_create(op, reference_lru_limit(reference));
    if ((plan->mode != CACHE_PARTIAL || reference->lru) && open_source(reference, error))
        return reference;
    reference_close(reference);
    return NULL;
}

void reference_close(struct reference *reference)
{
    if (!reference)
        return;
    pieces_free(&reference->gathered);
    weir_free(reference->descends);
    if (!reference->shared)
        row_index_free(reference->index);
    lru_cache_free(reference->lru);
    database_reader_close(reference->reader);
    weir_free(reference);
}

static struct index_limits limits_now(const struct reference *reference)
{
    size_t allowance = operator_allowance(reference->op);
    /* A shared index stays for the flows that follow, so it leaves them more. */
    size_t resident = reference->cache ? allowance / 2 : allowance / 3 * 2;
    return (struct index_limits){reference->plan->mode == CACHE_FULL ? resident : TINY_INDEX, allowance / 4,
                                 reference->op->threads};
}

static enum dispatch dispatch_from_input(struct reference *reference, struct work *work, struct reference_work *item)
{
    const struct reference_plan *plan = reference->plan;
    struct pieces *gathered = &reference->gathered;
    while (gathered->bytes < MIN_BATCH_BYTES) {
        struct batch *batch;
        enum dispatch arrival = operator_take(reference->op, work, plan->input, &batch);
        if (arrival == DISPATCH_DONE)
            break;
        if (arrival != DISPATCH_WORK)
            return arrival;
        bool ok =
            !batch->rows || reference->cache ||
            pieces_add(gathered, batch_project(gathered->memory, batch, plan->input_read, plan->input_read_count));
        batch_free(batch);
        if (!ok)
            return DISPATCH_FAILED;
    }
    if (!gathered->count)
        return DISPATCH_DONE;
    item->rows = pieces_join(gathered);
    pieces_free(gathered);
    return item->rows ? DISPATCH_WORK : DISPATCH_FAILED;
}

static enum dispatch dispatch_rows(struct reference *reference, struct work *work, struct reference_work *item)
{
    item->sequence = reference->sequence;
    if (!reference->reader)
        return reference->plan->input ? dispatch_from_input(reference, work, item) : DISPATCH_DONE;
    if (!database_fetch(reference->reader, &item->chunk, &work->error))
        return DISPATCH_FAILED;
    return item->chunk.rows ? DISPATCH_WORK : DISPATCH_DONE;
}

static bool start_building(struct reference *reference, struct weir_error *error)
{
    const struct reference_plan *plan = reference->plan;
    reference->limits = limits_now(reference);
    if (reference->reader)
        operator_count(reference->op, WEIR_QUERIES, 1);
    if (!reference->cache)
        return true;
    reference->shared = cache_share_index(reference->cache, &plan->recipe, plan->mode == CACHE_FULL, error);
    if (!reference->shared)
        return false;
    reference->index = shared_index_rows(reference->shared);
    operator_count(reference->op, WEIR_REFERENCE_ROWS, cache_row_count(reference->cache));
    return true;
}

/* A database that cannot be asked for keys is read into an index, as an input is. */
static bool choose_way(struct reference *reference, struct weir_error *error)
{
    bool is_asked = false;
    if (reference->reader && !database_accepts_keys(reference->reader, &is_asked, error))
        return false;
    reference->stage = is_asked ? REFERENCE_READY : REFERENCE_READING;
    return is_asked || reference->cache || (reference->index = reference_create_index(reference, false)) != NULL;
}

enum dispatch reference_dispatch(struct reference *reference, struct work *work, struct reference_work *item)
{
    struct flow_operator *op = reference->op;
    if (reference->stage == REFERENCE_CHOOSING && !choose_way(reference, &work->error))
        return DISPATCH_FAILED;
    if (reference->stage == REFERENCE_READING) {
        enum dispatch dispatch = dispatch_rows(reference, work, item);
        reference->sequence += dispatch == DISPATCH_WORK;
        if (dispatch != DISPATCH_DONE)
            return dispatch;
        reference->stage = REFERENCE_BUILDING;
    }
    if (reference->stage == REFERENCE_READY)
        return DISPATCH_DONE;

    enum dispatch dispatch = operator_dispatch_to_all(op, &reference->builders);
    if (dispatch == DISPATCH_DONE)
        reference->stage = REFERENCE_READY;
    item->builds = dispatch == DISPATCH_WORK;
    return item->builds && reference->builders == 1 && !start_building(reference, &work->error) ? DISPATCH_FAILED
                                                                                                : dispatch;
}

static bool add_rows(struct reference *reference, struct reference_work *item, struct weir_error *error)
{
    database_read_ahead(&item->chunk);
    if (reference->reader && !(item->rows = database_decode(reference->reader, &item->chunk, error)))
        return false;
    operator_count(reference->op, WEIR_REFERENCE_ROWS, item->rows->rows);
    return index_add_rows(reference->index, &reference->plan->recipe, reference->op->buffers, limits_now(reference),
                          item->sequence, item->rows, error);
}

bool reference_process(struct reference *reference, struct reference_work *item, struct weir_error *error)
{
    if (!item->builds)
        return add_rows(reference, item, error);
    if (!reference->shared)
        return row_index_build(reference->index, reference->limits, error);
    bool ok = shared_index_build(reference->shared, reference->limits, error);
    if (reference->plan->mode == CACHE_FULL)
        operator_count_spilled(reference->op, shared_index_take_spilled(reference->shared));
    return ok;
}

void reference_work_free(struct reference_work *item)
{
    batch_free(item->rows);
    database_chunk_free(&item->chunk);
}
