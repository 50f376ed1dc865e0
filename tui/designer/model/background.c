#include "designer/model/background.h"
#include "views/nullable_text.h"

#include <string.h>
#include <time.h>

struct background_work *background_create(const struct weir_project *project, const char *flow, const char *name,
                                          background_function *run)
{
    struct weir_host *host = weir_project_host(project);
    struct background_work *work = weir_alloc_zeroed(weir_host_memory(host), 1, sizeof *work);
    if (!work)
        return NULL;
    work->host = host;
    work->arena.memory = weir_host_memory(host);
    work->run = run;
    work->flow = copy_or_null(&work->arena, flow);
    work->name = copy_or_null(&work->arena, name);
    work->project = weir_project_from_text(host, weir_project_path(project), weir_project_text(project), &work->error);
    if (work->project && !work->arena.exhausted)
        return work;
    background_free(work);
    return NULL;
}

static void *work_on(void *argument)
{
    struct background_work *work = argument;
    work->succeeded = work->run(work);
    return NULL;
}

bool background_start(struct background_work *work)
{
    int failure = pthread_create(&work->thread, NULL, work_on, work);
    work->running = failure == 0;
    return work->running || weir_fail(&work->error, "cannot start a thread: %s", strerror(failure));
}

bool background_wait(struct background_work *work, int milliseconds)
{
    enum { NANOSECONDS_A_SECOND = 1000000000 };
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    long nanoseconds = deadline.tv_nsec + milliseconds * 1000000L;
    deadline.tv_sec += nanoseconds / NANOSECONDS_A_SECOND;
    deadline.tv_nsec = nanoseconds % NANOSECONDS_A_SECOND;
    work->running = work->running && pthread_timedjoin_np(work->thread, NULL, &deadline) != 0;
    return !work->running;
}

void background_free(struct background_work *work)
{
    if (!work)
        return;
    if (work->free_result && work->result)
        work->free_result(work->result);
    weir_plan_free(work->plan);
    weir_project_free(work->project);
    weir_arena_clear(&work->arena);
    weir_free(work);
}

bool background_check(struct background_work *work)
{
    work->plan = weir_plan_check(work->project, &work->check);
    return work->plan != NULL;
}

const struct weir_component *background_component(struct background_work *work)
{
    work->check.flows = &work->flow;
    work->check.flow_count = 1;
    const struct weir_flow *flow = work->plan || background_check(work) ? weir_plan_flow(work->plan, work->flow) : NULL;
    return flow ? weir_flow_component(flow, work->name) : NULL;
}

struct weir_run *background_run(struct background_work *work, const char *flow, struct weir_run_options options)
{
    enum { POLL_MILLISECONDS = 20 };
    options.check = work->check;
    options.check.flows = &flow;
    options.check.flow_count = 1;
    struct weir_run *run = weir_run_start(work->project, &options, &work->error);
    if (!run)
        return NULL;
    enum weir_outcome outcome;
    while ((outcome = weir_run_wait(run, POLL_MILLISECONDS)) == WEIR_RUNNING)
        if (atomic_load(&work->cancel))
            weir_run_cancel(run);
    if (outcome == WEIR_SUCCEEDED)
        return run;
    work->error = *weir_run_error(run);
    weir_run_free(run);
    return NULL;
}
