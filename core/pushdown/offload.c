#include "pushdown/rewrite.h"

#include "pushdown/spark.h"

#include <ftw.h>
#include <stdio.h>

bool offload_admits(struct weir_memory *memory, const struct weir_plan *plan, struct weir_error *error)
{
    bool admits = true;
    WEIR_EACH (flow, plan->flows, admits ? plan->flow_count : 0) {
        struct weir_arena arena = {.memory = memory};
        struct translation translation = {
            .arena = &arena, .plan = plan, .flow = flow, .dialect = &spark_dialect, .is_early = flow > plan->flows};
        admits = spark_translate(&translation, error);
        weir_arena_clear(&arena);
    }
    return admits;
}

bool offload_begin(struct offload *offload, const struct offload_request *request, struct weir_error *error)
{
    if (!request->spark_master && !request->pushdown && !weir_flow_wants_pushdown(request->flow))
        return true;
    struct weir_arena arena = {.memory = weir_host_memory(weir_project_host(request->project))};
    struct translation translation = {
        .arena = &arena, .plan = request->plan, .flow = request->flow, .sessions = request->sessions};
    translation.dialect = request->spark_master ? &spark_dialect : NULL;
    bool done = (request->spark_master ? spark_begin : pushdown_begin)(offload, &translation, request, error);
    weir_arena_clear(&arena);
    return done;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    remove(path);
    return 0;
}

void offload_end(struct offload *offload)
{
    enum { OPEN_FOLDERS = 8 };
    if (offload->project)
        weir_project_free(offload->project);
    if (offload->folder)
        nftw(offload->folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    weir_free(offload->folder);
    *offload = (struct offload){0};
}
