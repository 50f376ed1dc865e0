#include "components/common/reference/cache.h"
#include "components/common/reference/cache_check.h"
#include "plan/component.h"

struct filler {
    struct cache *cache;
    struct file *file; /* NULL unless the cache is kept */
};

static bool check_cache_transform(struct check *check)
{
    const struct weir_output *input = check_input(check, 0);
    struct cache_filling *filling = check_config(check, sizeof *filling);
    if (!filling || !check_keys(check, "keys", &input->schema, &filling->layout.keys))
        return false;
    if (!filling->layout.keys.count)
        return check_problem(check, "keys", "name the columns that Lookups will find these rows by");
    for (size_t i = 0; i < filling->layout.keys.count; i++)
        filling->layout.keys.keys[i].descending = false;
    filling->connection = check->component->detail = setting_text(&check->settings, "connection");
    filling->layout.schema = input->schema;

    const struct weir_component *first = cache_filler(check->flow, filling->connection);
    if (first != check->component)
        return check_problem(check, "connection", "%s already fills the cache %s; join the two inputs with a union_all",
                             first->name, filling->connection);
    struct weir_error error = {0};
    struct cache *cache = cache_of(check->sessions, filling->connection, &error);
    if (!cache || !cache_check_path(cache, &error))
        return check_error(check, "connection", &error);
    check_set_output(check, 0, &input->schema, &input->order);
    return true;
}

static bool open_filler(struct flow_operator *op, struct weir_error *error)
{
    const struct cache_filling *filling = op->config;
    struct filler *filler = op->state;
    filler->cache = cache_of(op->sessions, filling->connection, error);
    if (!filler->cache || !cache_start_filling(filler->cache, &filling->layout, operator_temporary_target(op)))
        return false;
    if (!filler->cache->path || op->mode == WEIR_INSPECT)
        return true;
    filler->file = file_create_aside(op->host, filler->cache->path, error);
    return filler->file;
}

static bool pack_rows(struct flow_operator *op, struct work *work)
{
    return batch_pack_rows(work->data, op->buffers, work->input) &&
           work_emit(work, 0, batch_share(op->buffers, work->input));
}

static bool append_rows(struct flow_operator *op, struct work *work)
{
    const struct filler *filler = op->state;
    return cache_append(filler->cache, work->data, &work->error);
}

static void release_rows(struct flow_operator *op, struct work *work)
{
    (void)op;
    column_release(work->data);
}

static bool write_file(struct flow_operator *op, struct weir_error *error)
{
    const struct filler *filler = op->state;
    return !filler->file || (cache_write(filler->cache, filler->file, error) && file_prepare(filler->file, error));
}

static struct file *prepared_file(const struct flow_operator *op)
{
    const struct filler *filler = op->state;
    return filler->file;
}

static void close_filler(struct flow_operator *op)
{
    const struct filler *filler = op->state;
    file_close(filler->file);
}

const struct component_def cache_transform_component = {
    .type = {.name = "cache_transform",
             .title = "Cache Transform",
             .summary = "Fills a cache that Lookups in this flow and later ones share",
             .synonyms = "cache connection, preload",
             .manual = "The rows replace whatever the cache held, and also pass to the output, which need not be "
                       "wired. A Lookup on the cache pairs a column with each of `keys`, and takes on their `nocase` "
                       "and `nopad`. One in the same flow waits until the cache is full. Rows with equal keys are all "
                       "kept, and each Lookup's `duplicates` decides among them.\n\n"
                       "```yaml\n"
                       "remember:\n"
                       "  type: cache_transform\n"
                       "  input: customers\n"
                       "  connection: known_customers\n"
                       "  keys: [CustomerId]\n"
                       "```\n",
             .order_rule = "Keeps the input's order.",
             .group = WEIR_TRANSFORMATION,
             .blocking = WEIR_STREAMING,
             .properties = PROPERTIES(&input_property,
                                      PROPERTY(.key = "connection", .kind = WEIR_PROPERTY_CONNECTION, .required = true,
                                               .choices = CHOICES("cache"), .help = "The cache to fill"),
                                      PROPERTY(.key = "keys", .kind = WEIR_PROPERTY_KEYS, .required = true,
                                               .help = "The columns that Lookups find these rows by; add nocase or "
                                                       "nopad to ignore case or trailing spaces")),
             .outputs = OUTPUTS(MAIN_OUTPUT)},
    .traits = {.is_row_by_row = true, .is_order_sensitive = true},
    .check = check_cache_transform,
    .state_size = sizeof(struct filler),
    .work_size = sizeof(struct column),
    .fills_connection = true,
    .open = open_filler,
    .process = pack_rows,
    .deliver = append_rows,
    .release = release_rows,
    .prepare = write_file,
    .prepared_file = prepared_file,
    .close = close_filler,
};
