#include "exec/machine.h"

#include "base/host.h"
#include "data/values/value.h"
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

static const char *load(struct weir_host *host, const char *folder, const char *name, struct weir_text *text)
{
    char path[PATH_MAX];
    struct weir_error ignored;
    snprintf(path, sizeof path, "%s/%s", folder, name);
    weir_text_truncate(text, 0);
    return weir_file_exists(path) && weir_file_load(host, path, MEGABYTE, text, &ignored) ? weir_text_string(text) : "";
}

struct limit_file {
    const char *controller; /* "" in cgroup v2 */
    const char *name, *period_name;
};

/* It holds "max" or -1, or a limit. The period that a limit is a share of follows it, or has a file of its own. */
static uint64_t limit_in(struct weir_host *host, const char *folder, struct limit_file file)
{
    char *end;
    struct weir_text text = {.memory = &host->memory};
    int64_t limit = strtoll(load(host, folder, file.name, &text), &end, 10);
    uint64_t period = strtoull(file.period_name ? load(host, folder, file.period_name, &text) : end, NULL, 10);
    weir_text_free(&text);
    return limit > 0 ? ((uint64_t)limit - 1) / MAX(period, 1) + 1 : UINT64_MAX;
}

/* Each line of /proc/self/cgroup is number:controller,controller:group. */
static struct span own_group(const char *lines, const char *controller)
{
    for (const char *names, *group; (names = strchr(lines, ':')) && (group = strchr(names + 1, ':'));) {
        lines = strchrnul(group, '\n');
        if (strstr(weir_label_format(",%.*s,", (int)(group - names - 1), names + 1).text,
                   weir_label_format(",%s,", controller).text))
            return (struct span){group + 1, (size_t)(lines - group - 1)};
    }
    return (struct span){"", 0};
}

/* The tightest limit on the process's group and those above it. */
static uint64_t cgroup_limit(struct weir_host *host, const char *root, struct limit_file file)
{
    struct weir_text groups = {.memory = &host->memory};
    struct span group = own_group(load(host, root, "proc/self/cgroup", &groups), file.controller);
    uint64_t limit = UINT64_MAX;
    for (size_t length = 0; length <= group.length; length++) {
        if (length < group.length && group.bytes[length] != '/')
            continue;
        char folder[PATH_MAX];
        snprintf(folder, sizeof folder, "%s/sys/fs/cgroup/%s%.*s", root, file.controller, (int)length, group.bytes);
        uint64_t own = limit_in(host, folder, file);
        limit = MIN(limit, own);
    }
    weir_text_free(&groups);
    return limit;
}

uint64_t cgroup_memory(struct weir_host *host, const char *root)
{
    uint64_t first =
        cgroup_limit(host, root, (struct limit_file){.controller = "memory", .name = "memory.limit_in_bytes"});
    uint64_t second = cgroup_limit(host, root, (struct limit_file){.controller = "", .name = "memory.max"});
    return MIN(first, second);
}

uint64_t cgroup_cores(struct weir_host *host, const char *root)
{
    uint64_t first = cgroup_limit(host, root, (struct limit_file){"cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us"});
    uint64_t second = cgroup_limit(host, root, (struct limit_file){.controller = "", .name = "cpu.max"});
    return MIN(first, second);
}

uint64_t machine_memory(struct weir_host *host)
{
    if (host->pretended_memory)
        return host->pretended_memory;
    uint64_t machine = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    uint64_t group = cgroup_memory(host, "");
    return MIN(machine, group);
}

static unsigned usable_cores(struct weir_host *host)
{
    cpu_set_t allowed;
    uint64_t cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (uint64_t)CPU_COUNT(&allowed) : 1;
    uint64_t quota = cgroup_cores(host, "");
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
