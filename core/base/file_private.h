/* Shared by the files that implement file.h. */
#pragma once

#include "base/file.h"
#include "base/host.h"

#include <errno.h>
#include <limits.h>
#include <sys/stat.h>

struct file {
    struct weir_host *host;
    int descriptor;
    struct stat opened;
    const atomic_bool *cancel;
    struct aside *aside; /* NULL unless it is to take another file's place */
    size_t unsent_bytes; /* written since the system was last asked to start on the disk */
    char name[];
};

/* A system call's result, unless a fault is injected in its place. */
#define SYSTEM_CALL(host, call) (fault_strikes(&(host)->file_faults) ? (errno = EIO, -1) : (call))

/* Takes the descriptor, even on failure. A negative one is a failure to `verb`, explained by errno. */
struct file *file_adopt(struct weir_host *host, int descriptor, const char *verb, const char *name,
                        struct weir_error *error);
/* Fails with "cannot VERB NAME: " and errno's reason. */
bool file_fail(struct weir_error *error, const char *verb, const char *name);
/* Whether two looks at a file found it the same. */
bool same_version(const struct stat *left, const struct stat *right);
void aside_free(struct aside *aside);

/* Follows symbolic links in the last part of a path, even to a file that is not there. */
bool path_follow_links(const char *path, char target[PATH_MAX]);
void path_folder(const char *path, char folder[PATH_MAX]);
