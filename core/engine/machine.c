#include "engine/machine.h"

#include "base/host.h"
#include "weir/files.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A thread needs memory of its own, and what the process may have beyond its budget is enough for only so many. */
#define BUDGET_PER_THREAD (2 * MEGABYTE)
enum { THREADS_BEYOND_BUDGET = 16 };

static bool load(struct weir_host *host, const char *path, struct weir_text *text)
{
    struct weir_error ignored;
    weir_text_truncate(text, 0);
    return weir_file_exists(path) && weir_file_load(host, path, MEGABYTE, text, &ignored);
}

/* A file holds "max", a limit, or a limit and the period that it is a share of. */
static uint64_t limit_in(struct weir_host *host, const char *folder, const char *name)
{
    char path[PATH_MAX], *end;
    struct weir_text text = {.memory = &host->memory};
    snprintf(path, sizeof path, "/sys/fs/cgroup%s/%s", folder, name);
    uint64_t limit = strtoull(load(host, path, &text) ? weir_text_string(&text) : "", &end, 10);
    uint64_t period = MAX(strtoull(end, NULL, 10), 1);
    weir_text_free(&text);
    return limit ? (limit + period - 1) / period : UINT64_MAX;
}

/* The tightest limit on the process's group and those above it. */
static uint64_t cgroup_limit(struct weir_host *host, const char *name)
{
    struct weir_text groups = {.memory = &host->memory};
    uint64_t limit = limit_in(host, "", name);
    char *folder = load(host, "/proc/self/cgroup", &groups) && groups.bytes ? strstr(groups.bytes, "0::/") : NULL;
    if (folder) {
        folder += strlen("0::");
        for (char *end = strchrnul(folder, '\n'); end > folder; end = strrchr(folder, '/')) {
            *end = '\0';
            uint64_t own = limit_in(host, folder, name);
            limit = MIN(limit, own);
        }
    }
    weir_text_free(&groups);
    return limit;
}

uint64_t machine_memory(struct weir_host *host)
{
    if (host->pretended_memory)
        return host->pretended_memory;
    uint64_t machine = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    uint64_t group = cgroup_limit(host, "memory.max"),
             first_version = limit_in(host, "/memory", "memory.limit_in_bytes");
    return MIN(machine, MIN(group, first_version));
}

static unsigned usable_cores(struct weir_host *host)
{
    cpu_set_t allowed;
    uint64_t cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (uint64_t)CPU_COUNT(&allowed) : 1;
    uint64_t quota = cgroup_limit(host, "cpu.max");
    return (unsigned)MIN(cores, quota);
}

void machine_fill_defaults(struct weir_host *host, struct weir_run_options *options)
{
    if (!options->memory_budget)
        options->memory_budget = machine_memory(host) / 2;
    if (!options->threads)
        options->threads = usable_cores(host);
    uint64_t affordable = MAX(options->memory_budget / BUDGET_PER_THREAD, THREADS_BEYOND_BUDGET);
    options->threads = (unsigned)MIN(MIN(options->threads, WEIR_MAX_THREADS), affordable);
    /* /tmp is often a memory file system, where spilling would free nothing. */
    const char *temporary = getenv("TMPDIR");
    if (!options->temp_dir)
        options->temp_dir = temporary && temporary[0] ? temporary : "/var/tmp";
}
