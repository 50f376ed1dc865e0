#include "components/common/reference/cache.h"
#include "components/common/reference/index_feed.h"
#include "components/common/reference/lru_cache.h"
#include "components/common/reference/reference_state.h"
#include "data/columns/gather.h"

/* Each batch costs the index a little memory, so small ones are joined up to this size. */
#define LEAST_BATCH_BYTES (32 * KILOBYTE)
/* An index this small stays in memory in every mode: a file would cost more. */
#define TINY_INDEX (64 * KILOBYTE)
/* Whoever chose not to cache a whole reference does not want it in the database's page cache either. */
#define MOST_PAGE_BYTES (64 * MEGABYTE)

struct row_index *reference_create_index(const struct reference *reference, bool small)
{
    const struct step *step = reference->step;
    return row_index_create(&(struct row_index_options){.host = step->host,
                                                        .memory = step->memory,
                                                        .temp_dir = step->temp_dir,
                                                        .stopping = step->stopping,
                                                        .kept = reference->plan->recipe.kept,
                                                        .small = small});
}

size_t reference_recent_limit(const struct reference *reference)
{
    return MIN(reference->plan->max_memory, step_allowance(reference->step) / 2);
}

static bool open_source(struct reference *reference, struct weir_error *error)
{
    const struct reference_plan *plan = reference->plan;
    if (plan->source == REFERENCE_CACHE)
        return (reference->cache = cache_of(reference->step->sessions, plan->cache, error)) != NULL;
    if (plan->source == REFERENCE_INPUT)
        return true;
    reference->descends = weir_alloc_zeroed(reference->step->memory, reference->step->threads, sizeof(bool));
    reference->reader = reference->descends ? database_reader_open(reference->step, &plan->database, error) : NULL;
    size_t page_bytes = plan->mode == CACHE_PARTIAL ? 2 * MIN(plan->max_memory, MOST_PAGE_BYTES / 2) : MOST_PAGE_BYTES;
    /* No database can be asked for a NULL key. */
    if (reference->reader && plan->mode != CACHE_FULL && !plan->recipe.nulls_equal)
        database_propose_keys(reference->reader, &plan->recipe.keys, plan->recipe.kept != KEEP_CONFLICT, page_bytes);
    return reference->reader;
}

struct reference *reference_open(struct step *step, const struct reference_plan *plan, struct weir_error *error)
{
    struct reference *reference = weir_alloc(step->memory, sizeof *reference);
    if (!reference)
        return NULL;
    *reference = (struct reference){.step = step, .plan = plan};
    if (plan->mode == CACHE_PARTIAL)
        reference->recent = recent_keys_create(step, reference_recent_limit(reference));
    if ((plan->mode != CACHE_PARTIAL || reference->recent) && open_source(reference, error))
        return reference;
    reference_close(reference);
    return NULL;
}

static void forget_gathered(struct reference *reference)
{
    for (size_t i = 0; i < reference->gathered_count; i++)
        batch_free((struct batch *)reference->gathered[i].batch);
    reference->gathered_count = reference->gathered_bytes = 0;
}

void reference_close(struct reference *reference)
{
    if (!reference)
        return;
    forget_gathered(reference);
    weir_free(reference->gathered);
    weir_free(reference->descends);
    if (!reference->shared)
        row_index_free(reference->index);
    recent_keys_free(reference->recent);
    database_reader_close(reference->reader);
    weir_free(reference);
}

static struct index_limits limits_now(const struct reference *reference)
{
    size_t allowance = step_allowance(reference->step);
    /* A shared index stays for the flows that follow, so it leaves them more. */
    size_t resident = reference->cache ? allowance / 2 : allowance / 3 * 2;
    return (struct index_limits){reference->plan->mode == CACHE_FULL ? resident : TINY_INDEX, allowance / 4,
                                 reference->step->threads};
}

/* Takes the batch. */
static bool gather(struct reference *reference, struct batch *batch)
{
    const struct reference_plan *plan = reference->plan;
    struct step *step = reference->step;
    if (!batch->rows || reference->cache) {
        batch_free(batch);
        return true;
    }
    struct batch *read = batch_project(step->buffers, batch, plan->input_read, plan->input_read_count);
    batch_free(batch);
    if (!read ||
        !WEIR_RESERVE(step->memory, reference->gathered, reference->gathered_capacity, reference->gathered_count + 1)) {
        batch_free(read);
        return false;
    }
    reference->gathered[reference->gathered_count++] = (struct row_range){read, 0, read->rows};
    reference->gathered_bytes += batch_size(read);
    return true;
}

static enum claim claim_from_input(struct reference *reference, struct task *task, struct reference_task *job)
{
    struct step *step = reference->step;
    while (reference->gathered_bytes < LEAST_BATCH_BYTES) {
        struct batch *batch;
        enum arrival arrival = step_take(step, task, reference->plan->input, &batch);
        if (arrival == ARRIVAL_END)
            break;
        if (arrival == ARRIVAL_NONE)
            return CLAIM_WAIT;
        if (arrival == ARRIVAL_FAILED || !gather(reference, batch))
            return CLAIM_FAILED;
    }
    if (!reference->gathered_count)
        return CLAIM_DONE;
    job->rows = reference->gathered_count == 1
                    ? batch_share(step->buffers, reference->gathered[0].batch)
                    : batch_concatenate(step->buffers, reference->gathered, reference->gathered_count);
    forget_gathered(reference);
    return job->rows ? CLAIM_TASK : CLAIM_FAILED;
}

static enum claim claim_rows(struct reference *reference, struct task *task, struct reference_task *job)
{
    job->sequence = reference->sequence;
    if (!reference->reader)
        return reference->plan->input ? claim_from_input(reference, task, job) : CLAIM_DONE;
    if (!database_fetch(reference->reader, &job->chunk, &task->error))
        return CLAIM_FAILED;
    return job->chunk.rows ? CLAIM_TASK : CLAIM_DONE;
}

static bool start_building(struct reference *reference, struct weir_error *error)
{
    const struct reference_plan *plan = reference->plan;
    reference->limits = limits_now(reference);
    if (reference->reader)
        step_count(reference->step, WEIR_QUERIES, 1);
    if (!reference->cache)
        return true;
    reference->shared = cache_share_index(reference->cache, &plan->recipe, plan->mode == CACHE_FULL, error);
    if (!reference->shared)
        return false;
    reference->index = shared_index_rows(reference->shared);
    step_count(reference->step, WEIR_REFERENCE_ROWS, cache_row_count(reference->cache));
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

enum claim reference_claim(struct reference *reference, struct task *task, struct reference_task *job)
{
    struct step *step = reference->step;
    if (reference->stage == REFERENCE_CHOOSING && !choose_way(reference, &task->error))
        return CLAIM_FAILED;
    if (reference->stage == REFERENCE_READING) {
        enum claim claim = claim_rows(reference, task, job);
        reference->sequence += claim == CLAIM_TASK;
        if (claim != CLAIM_DONE)
            return claim;
        reference->stage = REFERENCE_BUILDING;
    }
    if (reference->stage == REFERENCE_READY)
        return CLAIM_DONE;

    bool is_between_stages = reference->builders == 0 || reference->builders == step->threads;
    if (is_between_stages && step_tasks_under_way(step))
        return CLAIM_WAIT;
    if (reference->builders == step->threads) {
        reference->stage = REFERENCE_READY;
        return CLAIM_DONE;
    }
    if (reference->builders++ == 0 && !start_building(reference, &task->error))
        return CLAIM_FAILED;
    job->builds = true;
    return CLAIM_TASK;
}

static bool add_rows(struct reference *reference, struct reference_task *job, struct weir_error *error)
{
    database_read_ahead(&job->chunk);
    if (reference->reader && !(job->rows = database_decode(reference->reader, &job->chunk, error)))
        return false;
    step_count(reference->step, WEIR_REFERENCE_ROWS, job->rows->rows);
    struct index_feed feed = {.index = reference->index,
                              .recipe = &reference->plan->recipe,
                              .memory = reference->step->buffers,
                              .limits = limits_now(reference)};
    return index_feed_add(&feed, job->sequence, job->rows, error);
}

bool reference_work(struct reference *reference, struct reference_task *job, struct weir_error *error)
{
    bool ok;
    if (!job->builds)
        ok = add_rows(reference, job, error);
    else if (reference->shared)
        ok = shared_index_build(reference->shared, reference->limits, error);
    else
        ok = row_index_build(reference->index, reference->limits, error);
    /* The other modes are on disk by choice, not for want of memory. */
    if (reference->plan->mode == CACHE_FULL)
        step_count_spilled(reference->step, row_index_take_spilled(reference->index));
    return ok;
}

void reference_task_free(struct reference_task *job)
{
    batch_free(job->rows);
    database_chunk_free(&job->chunk);
}
