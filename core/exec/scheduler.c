/* The thread pool. Each worker takes the job that lies furthest downstream: so rows leave the flow before more
 * enter it, and a buffer is used while it is still in the cache. A job is either
 *
 *   a delivery, when a step's oldest task is ready;
 *   the next piece of a task whose rows proved too large to take at once, when each of its wires has room; or
 *   a claim and its work, when the step is awake and each of its wires has room.
 *
 * When there is no job and nobody is busy, the flow has stalled: see stall.c. Workers start as jobs appear, so a
 * small flow pays for few threads. Everything here runs under the lock, except the phases of a task. */
#include "exec/runtime.h"

#include "base/clock.h"

#include <sched.h>

/* Finished tasks wait for slower ones before them; this bounds how many. */
enum { TASKS_PER_THREAD = 2 };

/* Most waits for a job are shorter than a sleep and a wake-up take. */
enum { SPIN_NANOSECONDS = 100000 };

struct worker {
    struct pool *pool;
    unsigned index;
    pthread_t thread;
};

struct pool {
    struct execution *execution;
    struct weir_run *run;
    struct worker *workers;
    unsigned started, busy, sleeping;
    shared_count announcements;
    cpu_set_t allowed_cores;
};

/* A component's own claim shares state with its deliver. */
static bool serial_phase_free(const struct running_step *step, bool to_claim)
{
    if (step->def->claim && !step->def->claims_beside_deliver)
        return !step->claiming && !step->delivering;
    return to_claim ? !step->claiming : !step->delivering;
}

static bool can_deliver(const struct running_step *step)
{
    return step->oldest && step->oldest->ready && serial_phase_free(step, false);
}

static bool can_resume(const struct running_step *step)
{
    return step->oldest && step->oldest->is_suspended && !step_full_wire(step);
}

static bool can_claim(const struct running_step *step)
{
    return step->awake && !step->done_claiming && serial_phase_free(step, true) &&
           step->under_way < (size_t)step->step.threads * TASKS_PER_THREAD && !step_full_wire(step);
}

static bool claims_are_held(const struct pool *pool)
{
    const struct weir_run *run = pool->run;
    if (run->paused)
        return !run->single_steps || pool->busy;
    return run->pace && (pool->busy || clock_now() < run->next_task_time);
}

static struct running_step *next_job(const struct pool *pool)
{
    const struct execution *execution = pool->execution;
    bool may_claim = !claims_are_held(pool) && budget_allows_task(execution, pool->busy);
    struct running_step *postponed = NULL;
    for (size_t word = execution->flow->component_count / 64 + 1; word--;) {
        for (uint64_t left = execution->stirred[word]; left;) {
            unsigned bit = 63 - (unsigned)__builtin_clzll(left);
            struct running_step *step = &execution->steps[execution->flow->upstream_first[64 * word + bit]];
            bool has_task = can_resume(step) || can_claim(step);
            if (can_deliver(step) || (may_claim && has_task && !budget_postpones(step)))
                return step;
            if (may_claim && has_task && !pool->busy && !postponed)
                postponed = step;
            left ^= UINT64_C(1) << bit;
            execution->stirred[word] ^= (uint64_t)!has_task << bit;
        }
    }
    return postponed;
}

static void *serve(void *argument);

/* Lets go of the lock for a phase, first calling another worker to any job that is left. */
static void leave(struct pool *pool, const struct running_step *step)
{
    step_stir(step);
    if (pool->busy < pool->run->options.threads && next_job(pool)) {
        count_add(&pool->announcements, 1);
        if (pool->sleeping) {
            pthread_cond_signal(&pool->run->work_changed);
        } else if (pool->busy == pool->started) {
            struct worker *worker = &pool->workers[pool->started];
            *worker = (struct worker){.pool = pool, .index = pool->started};
            pool->started += pthread_create(&worker->thread, NULL, serve, worker) == 0;
        }
    }
    pthread_mutex_unlock(&pool->run->lock);
}

static void deliver_oldest(struct pool *pool, struct running_step *step)
{
    struct running_task *task = step->oldest;
    bool is_last = task->is_last;
    step->oldest = task->next;
    step->delivering = true;
    leave(pool, step);
    if (!task_deliver(task))
        run_stop(pool->run, WEIR_FAILED, step, &task->task.error);
    task_free(task);
    pthread_mutex_lock(&pool->run->lock);
    step->delivering = false;
    step->under_way--;
    step->awake = true;
    step->finished = is_last;
    pool->execution->unfinished -= is_last;
}

static void deliver_piece(struct pool *pool, struct running_step *step)
{
    struct running_task *task = step->oldest;
    task->ready = false;
    leave(pool, step);
    if (!task_deliver(task))
        run_stop(pool->run, WEIR_FAILED, step, &task->task.error);
    pthread_mutex_lock(&pool->run->lock);
    task->is_suspended = true;
}

static void resume_oldest(struct pool *pool, struct running_step *step, unsigned worker)
{
    struct running_task *task = step->oldest;
    task->is_suspended = false;
    leave(pool, step);
    task_resume(task, worker);
    pthread_mutex_lock(&pool->run->lock);
    task->ready = true;
}

static void enlist(struct pool *pool, struct running_task *task)
{
    struct running_step *step = task->step;
    *(step->oldest ? &step->newest->next : &step->oldest) = task;
    step->newest = task;
    step->under_way++;
    step->awake = true;
    step->done_claiming |= task->is_last || task->failed;
    struct weir_run *run = pool->run;
    if (!task->is_idle && run->single_steps)
        run->single_steps--;
    if (!task->is_idle && run->pace)
        run->next_task_time = clock_now() + run->pace;
}

static void claim_and_work(struct pool *pool, struct running_step *step, unsigned worker)
{
    pthread_mutex_t *lock = &pool->run->lock;
    step->has_begun = step->claiming = true;
    step->awake = false;
    for (size_t i = 0; i < step->step.component->input_count; i++)
        step->inputs[i]->awaited = false;
    leave(pool, step);
    struct running_task *task = task_create(step, worker);
    if (!task) {
        run_stop(pool->run, WEIR_FAILED, step, NULL);
    } else if (task_claim(task) == CLAIM_WAIT) {
        task_free(task);
        task = NULL;
    }
    pthread_mutex_lock(lock);
    step->claiming = false;
    if (!task)
        return;
    enlist(pool, task);
    if (step->def->work && !task->is_idle && !task->failed) {
        leave(pool, step);
        task_work(task);
        pthread_mutex_lock(lock);
        step->done_claiming |= task->failed;
    }
    task->ready = true;
}

static void do_job(struct pool *pool, struct running_step *step, unsigned worker)
{
    if (can_deliver(step) && task_has_more(step->oldest))
        deliver_piece(pool, step);
    else if (can_deliver(step))
        deliver_oldest(pool, step);
    else if (can_resume(step))
        resume_oldest(pool, step, worker);
    else
        claim_and_work(pool, step, worker);
}

static bool is_over(const struct pool *pool)
{
    return !pool->execution->unfinished || pool->run->stopping;
}

static void spin(struct pool *pool)
{
    uint64_t seen = count_read(&pool->announcements), until = clock_now() + SPIN_NANOSECONDS;
    pthread_mutex_unlock(&pool->run->lock);
    while (count_read(&pool->announcements) == seen && clock_now() < until)
        sched_yield();
    pthread_mutex_lock(&pool->run->lock);
}

static void sleep_until_called(struct pool *pool)
{
    struct weir_run *run = pool->run;
    pool->sleeping++;
    if (run->pace && !run->paused && !pool->busy)
        condition_wait_until(&run->work_changed, &run->lock, run->next_task_time);
    else
        pthread_cond_wait(&run->work_changed, &run->lock);
    pool->sleeping--;
}

/* Workers wake each other so often that the kernel tends to keep them on one core, and leave another idle. So when
 * there is a worker for each core, each keeps to its own. */
static void keep_to_own_core(const struct worker *worker)
{
    const cpu_set_t *allowed = &worker->pool->allowed_cores;
    if ((unsigned)CPU_COUNT(allowed) != worker->pool->run->options.threads)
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
    struct pool *pool = worker->pool;
    keep_to_own_core(worker);
    pthread_mutex_lock(&pool->run->lock);
    for (bool has_spun = false; !is_over(pool);) {
        bool held = claims_are_held(pool);
        struct running_step *step = next_job(pool);
        run_hold_clock(pool->run, !step && !pool->busy && pool->run->paused);
        if (step) {
            pool->busy++;
            do_job(pool, step, worker->index);
            step_stir(step);
            pool->busy--;
        } else if (!pool->busy && !held) {
            relieve_stall(pool->execution);
        } else if (!has_spun && !held) {
            spin(pool);
        } else {
            sleep_until_called(pool);
        }
        has_spun = !step && !has_spun;
    }
    run_hold_clock(pool->run, false);
    count_add(&pool->announcements, 1);
    pthread_cond_broadcast(&pool->run->work_changed);
    pthread_mutex_unlock(&pool->run->lock);
    return NULL;
}

void schedule(struct execution *execution)
{
    struct pool pool = {.execution = execution, .run = execution->run, .started = 1};
    pool.workers = WEIR_ARENA_NEW(&execution->arena, struct worker, pool.run->options.threads);
    if (!pool.workers) {
        run_stop(pool.run, WEIR_FAILED, NULL, NULL);
        return;
    }
    pool.workers[0].pool = &pool;
    sched_getaffinity(0, sizeof pool.allowed_cores, &pool.allowed_cores);
    serve(&pool.workers[0]);
    sched_setaffinity(0, sizeof pool.allowed_cores, &pool.allowed_cores);
    /* A worker that is in the middle of a task may still start another. */
    for (unsigned i = 1;; i++) {
        pthread_mutex_lock(&pool.run->lock);
        bool exists = i < pool.started;
        pthread_mutex_unlock(&pool.run->lock);
        if (!exists)
            break;
        pthread_join(pool.workers[i].thread, NULL);
    }
}
