#include "components/common/reference/cache_check.h"

#include "components/common/reference/cache.h"

const struct weir_component *cache_filler(const struct weir_flow *flow, const char *connection)
{
    WEIR_EACH (component, flow->components, flow->component_count) {
        const char *named = weir_node_text(component->node, "connection");
        if (component->type && component->internal->def->fills_connection && named && strcmp(named, connection) == 0)
            return component;
    }
    return NULL;
}

/* Just before a run, the earlier flows have either filled the cache or were left out. */
static const struct weir_component *last_filler(const struct check *check, const char *connection)
{
    const struct weir_component *filler = cache_filler(check->flow, connection);
    for (const struct weir_flow *flow = check->flow; !filler && !check->about_to_run && flow != check->plan->flows;)
        filler = cache_filler(--flow, connection);
    return filler;
}

bool check_cache_layout(struct check *check, struct cache_layout *layout)
{
    const char *connection = setting_text(&check->settings, "connection");
    const struct weir_component *filler = last_filler(check, connection);
    if (filler && filler->outputs[0].known) {
        *layout = ((const struct cache_filling *)filler->internal->config)->layout;
        return true;
    }
    struct weir_error error = {0};
    struct cache *cache = cache_of(check->sessions, connection, &error);
    if (!cache)
        return check_error(check, "connection", &error);
    if (!cache_load(cache, &error))
        return filler || check_is_in_job(check) ? check_source_missing(check, "connection", &error)
                                                : check_error(check, "connection", &error);
    return cache_layout_copy(check->arena, layout, &cache->header.layout);
}
