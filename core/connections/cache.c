#include "components/common/reference/cache.h"
#include "plan/component.h"

static bool has_written(const struct session *session)
{
    return ((const struct cache *)session->state)->is_fresh;
}

static bool end_task(struct session *session, bool succeeded, struct weir_error *error)
{
    (void)succeeded, (void)error;
    ((struct cache *)session->state)->is_fresh = false;
    return true;
}

const struct connection_def cache_connection = {
    .type = {.name = "cache",
             .title = "Cache",
             .summary = "Reference rows that are loaded once and shared by Lookups",
             .manual = "A Cache Transform fills it, and it lasts until the run ends. With a `path` it is also written "
                       "to that file when the flow succeeds, and a run that does not fill it reads the file.\n\n"
                       "```yaml\n"
                       "connections:\n"
                       "  known_customers: {type: cache, path: customers.cache}\n"
                       "```\n",
             .properties = PROPERTIES(PROPERTY(.key = "path", .kind = WEIR_PROPERTY_WRITE_PATH,
                                               .help = "A file that keeps the cache between runs"))},
    .state_size = sizeof(struct cache),
    .open = cache_open,
    .has_written = has_written,
    .end_task = end_task,
    .close = cache_close,
};
