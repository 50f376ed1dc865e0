/* The thread pool. Each worker advances the operator that lies furthest downstream, so that rows leave the flow before
 * more enter it, and a buffer is used while it is still in the cache. To advance an operator is to
 *
 *   deliver its oldest work item, when that is ready;
 *   process the next piece of a work item whose rows proved too large to take at once, when its wires have room; or
 *   dispatch a work item and process it, when the operator is awake and its wires have room.
 *
 * When none can advance and nobody is busy, the flow has stalled: see stall.c. Workers start as they are needed, so a
 * small flow pays for few threads. Everything here runs under the lock, except the phases of a work item. */
#include "exec/runtime.h"

#include "base/clock.h"
#include "base/file_changes.h"

#include <sched.h>

/* Finished work items wait for slower ones before them; this bounds how many. */
enum { WORK_PER_THREAD = 2 };

/* Most waits for work are shorter than a sleep and a wake-up take. */
enum { SPIN_NANOSECONDS = 100000 };

struct worker {
    struct worker_pool *pool;
    unsigned index;
    pthread_t thread;
};

struct worker_pool {
    struct execution *execution;
    struct weir_run *run;
    struct attempt *attempt;
    struct file_changes *changes;
    struct worker *workers;
    unsigned started, busy, sleeping;
    shared_count announcements;
    cpu_set_t allowed_cores;
};

/* A component's own dispatch shares state with its deliver. */
static bool serial_phase_free(const struct running_operator *op, bool to_dispatch)
{
    if (op->def->dispatch && !op->def->dispatches_beside_deliver)
        return !op->dispatching && !op->delivering;
    return to_dispatch ? !op->dispatching : !op->delivering;
}

static bool can_deliver(const struct running_operator *op)
{
    return op->oldest && op->oldest->ready && serial_phase_free(op, false);
}

static bool can_resume(const struct running_operator *op)
{
    return op->oldest && op->oldest->is_suspended && !operator_full_wire(op);
}

static bool can_dispatch(const struct running_operator *op)
{
    return op->awake && !op->done_dispatching && serial_phase_free(op, true) &&
           op->under_way < (size_t)op->op.threads * WORK_PER_THREAD && !operator_full_wire(op);
}

static bool dispatch_is_held(const struct worker_pool *pool)
{
    const struct weir_run *run = pool->run;
    if (run->paused)
        return !run->single_steps || pool->busy;
    return run->pace && (pool->busy || clock_now() < run->next_work_time);
}

static struct running_operator *next_operator(const struct worker_pool *pool)
{
    const struct execution *execution = pool->execution;
    bool may_dispatch = !dispatch_is_held(pool) && budget_allows_work(execution, pool->busy);
    struct running_operator *postponed = NULL;
    for (size_t word = execution->operator_count / 64 + 1; word--;) {
        for (uint64_t left = execution->awake_operators[word]; left;) {
            unsigned bit = 63 - (unsigned)__builtin_clzll(left);
            struct running_operator *op = operator_at(execution, 64 * word + bit);
            bool has_work = can_resume(op) || can_dispatch(op);
            if (can_deliver(op) || (may_dispatch && has_work && !budget_postpones(op)))
                return op;
            if (may_dispatch && has_work && !pool->busy && !postponed)
                postponed = op;
            left ^= UINT64_C(1) << bit;
            execution->awake_operators[word] ^= (uint64_t)!has_work << bit;
        }
    }
    return postponed;
}

static void *serve(void *argument);

/* Lets go of the lock for a phase, first calling another worker if more can be done. */
static void leave(struct worker_pool *pool, const struct running_operator *op)
{
    operator_wake(op);
    if (pool->busy < pool->run->options.threads && next_operator(pool)) {
        count_add(&pool->announcements, 1);
        if (pool->sleeping) {
            pthread_cond_signal(&pool->attempt->changed);
        } else if (pool->busy == pool->started) {
            struct worker *worker = &pool->workers[pool->started];
            *worker = (struct worker){.pool = pool, .index = pool->started};
            pool->started += pthread_create(&worker->thread, NULL, serve, worker) == 0;
        }
    }
    pthread_mutex_unlock(&pool->run->lock);
}

static void deliver_oldest(struct worker_pool *pool, struct running_operator *op)
{
    struct running_work *work = op->oldest;
    bool is_last = work->is_last;
    op->oldest = work->next;
    op->delivering = true;
    leave(pool, op);
    if (!work_deliver(work))
        execution_fail(op, &work->work.error);
    work_free(work);
    pthread_mutex_lock(&pool->run->lock);
    op->delivering = false;
    op->under_way--;
    op->awake = true;
    op->finished = is_last;
    pool->execution->unfinished -= is_last;
}

static void deliver_piece(struct worker_pool *pool, struct running_operator *op)
{
    struct running_work *work = op->oldest;
    work->ready = false;
    leave(pool, op);
    if (!work_deliver(work))
        execution_fail(op, &work->work.error);
    pthread_mutex_lock(&pool->run->lock);
    work->is_suspended = true;
}

static void resume_oldest(struct worker_pool *pool, struct running_operator *op, unsigned worker)
{
    struct running_work *work = op->oldest;
    work->is_suspended = false;
    leave(pool, op);
    work_resume(work, worker);
    pthread_mutex_lock(&pool->run->lock);
    work->ready = true;
}

static void enlist(struct worker_pool *pool, struct running_work *work)
{
    struct running_operator *op = work->op;
    *(op->oldest ? &op->newest->next : &op->oldest) = work;
    op->newest = work;
    op->under_way++;
    op->awake = true;
    op->has_last_work |= work->is_last;
    op->done_dispatching |= work->is_last || (work->failed && !op->has_retired);
    struct weir_run *run = pool->run;
    if (!work->is_idle && run->single_steps)
        run->single_steps--;
    if (!work->is_idle && run->pace)
        run->next_work_time = clock_now() + run->pace;
}

static void dispatch_and_process(struct worker_pool *pool, struct running_operator *op, unsigned worker)
{
    pthread_mutex_t *lock = &pool->run->lock;
    op->has_begun = op->dispatching = true;
    op->awake = false;
    for (size_t i = 0; i < op->op.component->input_count; i++)
        op->inputs[i]->awaited = false;
    leave(pool, op);
    struct running_work *work = work_create(op, worker);
    if (!work) {
        attempt_stop(pool->attempt, WEIR_FAILED, op, NULL);
    } else if (work_dispatch(work) == DISPATCH_WAIT) {
        work_free(work);
        work = NULL;
    }
    pthread_mutex_lock(lock);
    op->dispatching = false;
    if (!work)
        return;
    enlist(pool, work);
    if (op->def->process && !work->is_idle && !work->failed) {
        leave(pool, op);
        work_process(work);
        pthread_mutex_lock(lock);
        op->done_dispatching |= work->failed && !op->has_retired;
    }
    work->ready = true;
}

static void advance(struct worker_pool *pool, struct running_operator *op, unsigned worker)
{
    if (can_deliver(op) && work_has_more(op->oldest))
        deliver_piece(pool, op);
    else if (can_deliver(op))
        deliver_oldest(pool, op);
    else if (can_resume(op))
        resume_oldest(pool, op, worker);
    else
        dispatch_and_process(pool, op, worker);
}

static bool is_over(const struct worker_pool *pool)
{
    return !pool->execution->unfinished || pool->attempt->stopping;
}

static void spin(struct worker_pool *pool)
{
    uint64_t seen = count_read(&pool->announcements), until = clock_now() + SPIN_NANOSECONDS;
    pthread_mutex_unlock(&pool->run->lock);
    while (count_read(&pool->announcements) == seen && clock_now() < until)
        sched_yield();
    pthread_mutex_lock(&pool->run->lock);
}

static void sleep_until_called(struct worker_pool *pool)
{
    struct weir_run *run = pool->run;
    pool->sleeping++;
    if (run->pace && !run->paused && !pool->busy)
        condition_wait_until(&pool->attempt->changed, &run->lock, run->next_work_time);
    else
        pthread_cond_wait(&pool->attempt->changed, &run->lock);
    pool->sleeping--;
}

/* Workers wake each other so often that the kernel tends to keep them on one core, and leave another idle. So when
 * there is a worker for each core, each keeps to its own, unless another flow has workers too. */
static void keep_to_own_core(const struct worker *worker)
{
    const cpu_set_t *allowed = &worker->pool->allowed_cores;
    if ((unsigned)CPU_COUNT(allowed) != worker->pool->run->options.threads ||
        count_read(&worker->pool->run->flows_under_way) > 1)
        return;
    cpu_set_t own;
    CPU_ZERO(&own);
    for (unsigned core = 0, passed = 0; passed <= worker->index; core++)
        if (CPU_ISSET(core, allowed) && passed++ == worker->index)
            CPU_SET(core, &own);
    sched_setaffinity(0, sizeof own, &own);
}

static void *serve(void *argument)
{
    const struct worker *worker = argument;
    struct worker_pool *pool = worker->pool;
    keep_to_own_core(worker);
    changes_use(pool->changes);
    pthread_mutex_lock(&pool->run->lock);
    for (bool has_spun = false; !is_over(pool);) {
        bool held = dispatch_is_held(pool);
        struct running_operator *op = next_operator(pool);
        run_hold_clock(pool->run, !op && !pool->busy && pool->run->paused);
        if (op) {
            pool->busy++;
            advance(pool, op, worker->index);
            operator_wake(op);
            pool->busy--;
        } else if (!pool->busy && !held) {
            relieve_stall(pool->execution);
        } else if (!has_spun && !held) {
            spin(pool);
        } else {
            sleep_until_called(pool);
        }
        has_spun = !op && !has_spun;
    }
    run_hold_clock(pool->run, false);
    count_add(&pool->announcements, 1);
    pthread_cond_broadcast(&pool->attempt->changed);
    pthread_mutex_unlock(&pool->run->lock);
    return NULL;
}

void schedule(struct execution *execution)
{
    struct worker_pool pool = {.execution = execution,
                               .run = execution->run,
                               .attempt = execution->attempt,
                               .changes = changes_in_use(),
                               .started = 1};
    pool.workers = WEIR_ARENA_NEW(&execution->arena, struct worker, pool.run->options.threads);
    if (!pool.workers) {
        attempt_stop(pool.attempt, WEIR_FAILED, NULL, NULL);
        return;
    }
    pool.workers[0].pool = &pool;
    sched_getaffinity(0, sizeof pool.allowed_cores, &pool.allowed_cores);
    serve(&pool.workers[0]);
    sched_setaffinity(0, sizeof pool.allowed_cores, &pool.allowed_cores);
    /* A worker that is in the middle of a work item may still start another. */
    for (unsigned i = 1;; i++) {
        pthread_mutex_lock(&pool.run->lock);
        bool exists = i < pool.started;
        pthread_mutex_unlock(&pool.run->lock);
        if (!exists)
            break;
        pthread_join(pool.workers[i].thread, NULL);
    }
}
