/* Findings about a flow's memory and speed, each with its cause and its cures. A diagnosis works from the plan, the
 * sizes of the sources, a bounded trial and the last run. It writes to no destination and runs no SQL steps. */
#pragma once

#include "weir/run.h"

#include <stdatomic.h>

struct weir_fix {
    const char *label; /* set max_buffer_rows: 1 on unknown */
    /* The whole project with the fix made, which gives the same rows. NULL for advice that a person must carry out,
     * such as making an index. */
    const char *project_text;
};

struct weir_finding {
    const char *kind; /* starved_merge; docs/doctor.md lists them */
    const char *component;
    unsigned line;
    const char *cause;      /* plain words, with figures */
    struct weir_fix *fixes; /* the best first */
    size_t fix_count;
};

/* It owns all it points to. */
struct weir_diagnosis {
    struct weir_finding *findings; /* the gravest first; none for a healthy flow */
    size_t finding_count;
    const char *basis;        /* what it went by: "the last run", "a trial of 200,000 rows" */
    const char *busiest;      /* "sorted takes 46% of the working time", or NULL */
    const char *project_text; /* as it was diagnosed: the fixes hold only while the project's text is this */
    struct weir_arena arena;
};

/* For a flow whose data is out of reach: how many rows a source has, or how many miss a Lookup or meet the first
 * case of a split. */
struct weir_assumption {
    const char *component;
    uint64_t rows, misses;
    double miss_rate; /* from 0 to 1, in place of `misses` */
};

struct weir_doctor_options {
    /* The parameters, scheduler, budget and threads to judge by, and whether a trial may contact servers. */
    struct weir_run_options run;
    const struct weir_snapshot
        *last_run; /* or NULL; it may still be under way. Ignored if the flow has changed shape. */
    enum weir_scheduler last_scheduler;
    bool without_trial;          /* reads no rows, and so returns at once */
    unsigned trial_milliseconds; /* 0 is a second */
    /* With any of these the trial runs on generated rows, by SSIS's rules, and cures are given in SSIS's terms too. */
    const struct weir_assumption *assumptions;
    size_t assumption_count;
    const atomic_bool *stop; /* or NULL; another thread sets it to cut the trial short */
};

/* Blocks for the trial, and for one more to try each unproven fix. It may be called on any thread that has the project
 * to itself. NULL on failure, as when the flow has problems. */
struct weir_diagnosis *weir_diagnose(const struct weir_project *project, const char *flow,
                                     const struct weir_doctor_options *options, struct weir_error *error);
void weir_diagnosis_free(struct weir_diagnosis *diagnosis);

/* Fails if the fix is only advice, or the project has been edited since the diagnosis. */
bool weir_fix_apply(const struct weir_diagnosis *diagnosis, const struct weir_fix *fix, struct weir_project *project,
                    struct weir_error *error);
