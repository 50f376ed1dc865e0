/* The files that a source's `path` names. */
#pragma once

#include "plan/check.h"

struct source_files {
    const char **paths; /* in the order of their bytes; at least one */
    size_t count;
    const char *pattern;
    size_t folder_length; /* of the project's folder, which the paths begin with and the user did not write */
    uint64_t bytes;
    bool is_missing; /* the path names nothing, and is the only one listed */
    bool is_pipe;    /* it can be read only once */
};

/* Expands a pattern; a path that exists is never taken for one. `pattern` is the same path, with a backslash
 * before what is plain text. False when out of memory or a folder cannot be read. */
bool source_files_find(struct source_files *files, const char *path, const char *pattern, struct weir_arena *arena,
                       struct weir_error *error);
/* Only adds what matches, which may be nothing, to a list that is empty. */
bool source_files_match(struct source_files *files, const char *pattern, bool are_folders, struct weir_arena *arena,
                        struct weir_error *error);

/* The same as source_files_find for the component's `path`, setting its detail. It refuses a pattern that would match
 * what the flow writes, and a second reader of one pipe. */
bool check_source_files(struct check *check, struct source_files *files);
