/* Checking the components that fill and read a cache. */
#pragma once

#include "components/common/reference/cache_file.h"
#include "plan/check.h"

/* The config of a component that fills a cache. */
struct cache_filling {
    const char *connection;
    struct cache_layout layout;
};

/* The columns and keys of the component's cache: from what fills it, in this flow or an earlier one, or from its file.
 */
bool check_cache_layout(struct check *check, struct cache_layout *layout);
/* The first component of the flow that fills the cache, or NULL. */
const struct weir_component *cache_filler(const struct weir_flow *flow, const char *connection);
