/* What the checker works out about jobs, beyond their public face. */
#pragma once

#include "plan/task.h"

/* A bit for each variable, then for each connection, and last for each job. */
struct uses {
    uint64_t *reads, *changes;
};

static inline bool has_bit(const uint64_t *bits, size_t index)
{
    return bits[index / 64] >> index % 64 & 1;
}

struct task_plan {
    size_t end;       /* the index past the tasks that it holds, at any depth */
    struct uses uses; /* with those of all that it holds or runs */
    uint64_t *needs;  /* the variables that it reads itself, or through a flow */
};

/* The part that a job or a flow plays in the project's jobs. */
struct role {
    bool is_reached;        /* it was asked for, or something that was runs it */
    bool is_in_transaction; /* somewhere */
    struct job_plan *job;   /* with the first task that runs it, if any does: */
    const struct weir_component *task;
};

struct job_plan {
    struct weir_flow flow;
    struct role role;
    struct task_plan *tasks;
    size_t first_task; /* how many the jobs before it have */
    struct uses uses;
    uint64_t *needs; /* the variables that it reads before it sets them */
    unsigned height; /* of the jobs that it runs */
    bool is_on_the_way;
};

/* NULL unless the job was checked. */
const struct job_plan *plan_job(const struct weir_plan *plan, const char *name);
/* How many tasks all the jobs have; see first_task. */
size_t plan_task_count(const struct weir_plan *plan);
/* Whether one of the two changes a variable, a local database or a cache that the other uses, or both run one job. */
bool tasks_clash(const struct weir_plan *plan, const struct task_plan *left, const struct task_plan *right);

/* Goes through the tasks that a container holds directly, or for NULL those at the top of the job. */
#define EACH_TASK(task, job, container)                                                                                \
    for (const struct weir_component *(task) = task_from(job, container, (container) ? (container)->index + 1 : 0);    \
         (task); (task) = task_from(job, container, (job)->tasks[(task)->index].end))

/* The index past the tasks that it holds. */
static inline size_t tasks_end(const struct job_plan *job, const struct weir_component *container)
{
    return container ? job->tasks[container->index].end : job->flow.component_count;
}

static inline const struct weir_component *task_from(const struct job_plan *job, const struct weir_component *container,
                                                     size_t index)
{
    return index < tasks_end(job, container) ? &job->flow.components[index] : NULL;
}

static inline bool task_is_within(const struct weir_component *task, const struct weir_component *container)
{
    while (task && task != container)
        task = task->parent;
    return task == container;
}
