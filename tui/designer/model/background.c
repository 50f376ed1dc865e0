#include "designer/model/background.h"

#include "designer/model/words.h"

#include <string.h>
#include <time.h>

struct job *job_create(const struct weir_project *project, const char *flow, const char *name, job_work *work)
{
    struct weir_host *host = weir_project_host(project);
    struct job *job = weir_alloc_zeroed(weir_host_memory(host), 1, sizeof *job);
    if (!job)
        return NULL;
    job->host = host;
    job->arena.memory = weir_host_memory(host);
    job->work = work;
    job->flow = words_copy(&job->arena, flow);
    job->name = words_copy(&job->arena, name);
    job->project = weir_project_from_text(host, weir_project_path(project), weir_project_text(project), &job->error);
    if (job->project && !job->arena.exhausted)
        return job;
    job_free(job);
    return NULL;
}

static void *work_on(void *argument)
{
    struct job *job = argument;
    job->succeeded = job->work(job);
    return NULL;
}

void job_start(struct job *job)
{
    int failure = pthread_create(&job->thread, NULL, work_on, job);
    job->running = failure == 0;
    if (failure)
        weir_fail(&job->error, "cannot start a thread: %s", strerror(failure));
}

bool thread_ends_within(pthread_t thread, int milliseconds)
{
    enum { NANOSECONDS_A_SECOND = 1000000000 };
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    long nanoseconds = deadline.tv_nsec + milliseconds * 1000000L;
    deadline.tv_sec += nanoseconds / NANOSECONDS_A_SECOND;
    deadline.tv_nsec = nanoseconds % NANOSECONDS_A_SECOND;
    return pthread_timedjoin_np(thread, NULL, &deadline) == 0;
}

bool job_wait(struct job *job, int milliseconds)
{
    if (job->running && thread_ends_within(job->thread, milliseconds))
        job->running = false;
    return !job->running;
}

void job_free(struct job *job)
{
    if (!job)
        return;
    if (job->free_result && job->result)
        job->free_result(job->result);
    weir_project_free(job->project);
    weir_arena_clear(&job->arena);
    weir_free(job);
}

struct weir_run *run_to_end(const struct weir_project *project, const struct weir_run_options *options,
                            const atomic_bool *stop, struct weir_error *error)
{
    enum { MILLISECONDS_BETWEEN_LOOKS = 20 };
    struct weir_run *run = weir_run_start(project, options, error);
    if (!run)
        return NULL;
    enum weir_outcome outcome;
    while ((outcome = weir_run_wait(run, MILLISECONDS_BETWEEN_LOOKS)) == WEIR_RUNNING)
        if (atomic_load(stop))
            weir_run_cancel(run);
    if (outcome == WEIR_SUCCEEDED)
        return run;
    *error = *weir_run_error(run);
    weir_run_free(run);
    return NULL;
}
