/* An error may quote a row, a variable or a secret, in any wording that a database or a program likes. So the history
 * keeps only the words that are known to be harmless: the usual words of messages, those that the project's flows and
 * jobs spell out, and the names of the files that were read. */
#pragma once

#include "weir/job.h"

/* Start one with all but the names. */
struct redaction {
    struct weir_arena *arena;
    const struct weir_project *project;
    const struct weir_environment *environment; /* or NULL */
    const struct weir_job_snapshot *job;
    const char **names; /* sorted; listed when first needed */
    size_t name_count;
};

/* The message with … for all other words. NULL stays NULL, which also stands for out of memory. */
const char *redact_message(struct redaction *redaction, const char *message);
/* The path with ${env:NAME} in place of each value that the project takes from the environment. */
const char *redact_path(struct redaction *redaction, const char *path);
