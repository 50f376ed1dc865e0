/* dispatch gathers a row group, process encodes it as a file of its own, and deliver appends that file's pages. */
#include "data/columns/order_guard.h"
#include "data/values/format.h"
#include "data/values/timestamptz.h"
#include "io/parquet/library.h"
#include "io/table/table_settings.h"
#include "plan/component.h"

enum { GROUP_ROWS = 128 * 1024, LISTED_CHUNK_BYTES = 1024, NULLABLE_FLAG = 2 };

#define MAX_GROUP_BYTES (64 * MEGABYTE)
#define REFUSAL "it cannot be written as Parquet"

struct parquet_destination {
    const char *path, *codec;
    bool in_nanoseconds;
    struct key_spec order;
};

struct row_group {
    struct batch **batches;
    size_t count, capacity, rows, bytes;
    struct library_port port; /* holds the encoded file */
    struct parquet_handle *footer;
    size_t footer_size;
};

struct parquet_writer {
    struct file *file; /* NULL in a dry run to a pipe */
    struct parquet_handle *handle;
    struct order_guard guard;
    struct row_group gathered;
    uint64_t rows, written;
    size_t reserved;
};

static bool check_parquet_destination(struct check *check)
{
    struct parquet_destination *config = check_config(check, sizeof *config);
    const struct settings *settings = &check->settings;
    struct weir_error error = {0};
    if (!config || !check_parquet_library(check))
        return false;
    if (!(config->path = setting_path(settings, "path", check->arena, &error)))
        return check_error(check, "path", &error);
    config->codec =
        setting_is(settings, "compression", "none") ? "uncompressed" : setting_text(settings, "compression");
    config->in_nanoseconds = setting_is(settings, "time_unit", "nanoseconds");
    check->component->detail = strcmp(config->path, "-") == 0 ? "standard output" : weir_path_base_name(config->path);
    return check_arrival_order(check, &config->order);
}

/* ---- Rows as the C data interface has them. All of it lies in an arena, so releasing does nothing. */

static void release_schema(struct ArrowSchema *schema)
{
    schema->release = NULL;
}

static void release_array(struct ArrowArray *array)
{
    array->release = NULL;
}

static const char *arrow_format(struct weir_type type, bool in_nanoseconds, struct weir_arena *arena)
{
    static const char *const formats[] = {
        [WEIR_TEXT] = "u",   [WEIR_INT] = "l",    [WEIR_FLOAT] = "g",        [WEIR_BOOL] = "b",
        [WEIR_DATE] = "tdD", [WEIR_TIME] = "ttu", [WEIR_TIMESTAMP] = "tsu:", [WEIR_TIMESTAMPTZ] = "tsu:UTC",
        [WEIR_BYTES] = "z"};
    _Static_assert(WEIR_COUNT(formats) == WEIR_KIND_COUNT, "a new kind needs its Parquet type");
    if (type.kind == WEIR_DECIMAL)
        return weir_arena_format(arena, "d:%u,%u,%zu", type.precision, type.scale, 8 * storage_width(storage_of(type)));
    char *format = weir_arena_text(arena, formats[type.kind]);
    if (format && in_nanoseconds && format[0] == 't' && format[2] == 'u')
        format[2] = 'n';
    return format;
}

static bool has_ticks(struct weir_type type)
{
    return type.kind == WEIR_TIME || type.kind == WEIR_TIMESTAMP || type.kind == WEIR_TIMESTAMPTZ;
}

static inline int64_t ticks_at(const struct column *column, uint32_t row)
{
    return column->storage == STORE_INT128 ? timestamptz_instant(column->wides[row]) : column->integers[row];
}

static const void *arrow_values(const struct column *column, struct weir_type type, bool in_nanoseconds,
                                struct weir_arena *arena)
{
    const uint32_t rows = column->rows;
    if (has_ticks(type)) {
        int64_t *counts = WEIR_ARENA_NEW(arena, int64_t, rows);
        for (uint32_t row = 0; counts && row < rows; row++)
            counts[row] = in_nanoseconds ? ticks_at(column, row) * 100 : ticks_at(column, row) / 10;
        return counts;
    }
    if (type.kind == WEIR_DATE) {
        int32_t *days = WEIR_ARENA_NEW(arena, int32_t, rows);
        for (uint32_t row = 0; days && row < rows; row++)
            days[row] = (int32_t)column->integers[row];
        return days;
    }
    if (type.kind != WEIR_BOOL)
        return column->values;
    uint8_t *bits = WEIR_ARENA_NEW(arena, uint8_t, rows / 8 + 1);
    for (uint32_t row = 0; bits && row < rows; row++)
        bits[row / 8] |= (uint8_t)(column->integers[row] << row % 8);
    return bits;
}

static bool export_batch(struct ArrowArray *out, const struct flow_operator *op, const struct batch *batch,
                         struct weir_arena *arena)
{
    const size_t count = batch->column_count;
    struct ArrowArray *arrays = WEIR_ARENA_NEW(arena, struct ArrowArray, count);
    const void **buffers = WEIR_ARENA_NEW(arena, const void *, 3 * count + 1);
    *out = (struct ArrowArray){batch->rows,
                               .n_buffers = 1,
                               .n_children = (int64_t)count,
                               .buffers = buffers,
                               .children = WEIR_ARENA_NEW(arena, struct ArrowArray *, count),
                               .release = release_array};
    for (size_t i = 0; !arena->exhausted && i < count; i++) {
        const struct column *column = &batch->columns[i];
        const void **own = buffers + 1 + 3 * i;
        uint8_t *valid = column->nulls ? WEIR_ARENA_NEW(arena, uint8_t, batch->rows / 8 + 1) : NULL;
        for (uint32_t row = 0; valid && row < batch->rows; row++)
            valid[row / 8] |= (uint8_t)(!column->nulls[row] << row % 8);
        own[0] = valid;
        own[1] = arrow_values(column, operator_input_schema(op, 0)->fields[i].type,
                              ((const struct parquet_destination *)op->config)->in_nanoseconds, arena);
        own[2] = column->bytes;
        arrays[i] =
            (struct ArrowArray){batch->rows, valid ? -1 : 0, .n_buffers = column->storage == STORE_BYTES ? 3 : 2,
                                .buffers = own, .release = release_array};
        out->children[i] = &arrays[i];
    }
    return !arena->exhausted;
}

/* ---- The run */

static bool open_parquet_destination(struct flow_operator *op, struct weir_error *error)
{
    const struct parquet_destination *config = op->config;
    const struct weir_schema *columns = operator_input_schema(op, 0);
    struct parquet_writer *writer = op->state;
    struct weir_arena arena = {.memory = op->memory};
    struct ArrowSchema *fields = WEIR_ARENA_NEW(&arena, struct ArrowSchema, columns->count);
    struct ArrowSchema schema = {"+s", .n_children = (int64_t)columns->count,
                                 .children = WEIR_ARENA_NEW(&arena, struct ArrowSchema *, columns->count),
                                 .release = release_schema};
    for (size_t i = 0; !arena.exhausted && i < columns->count; i++) {
        fields[i] = (struct ArrowSchema){arrow_format(columns->fields[i].type, config->in_nanoseconds, &arena),
                                         columns->fields[i].name, .flags = NULLABLE_FLAG, .release = release_schema};
        schema.children[i] = &fields[i];
    }
    struct library_port port = library_port_start(op->memory, NULL, REFUSAL);
    writer->guard = (struct order_guard){.spec = &config->order, columns, op->buffers};
    writer->handle = arena.exhausted ? NULL : parquet->open_writer(&port.calls, &schema, config->codec);
    weir_arena_clear(&arena);
    if (!writer->handle)
        return fail_at_port(&port, config->path, error);
    if (op->mode != WEIR_COMMIT && path_is_stream(config->path))
        return true;
    if (!(writer->file = file_create_aside(op->host, config->path, error)))
        return false;
    file_cancel_when(writer->file, op->stopping);
    return true;
}

/* Lowers `*end` to the first row whose time does not fit the unit, and then gives the cause. */
static void find_unfit_time(const struct column *column, const struct weir_field *field, bool in_nanoseconds,
                            uint32_t *end, struct weir_error *error)
{
    for (uint32_t row = 0; row < *end; row++) {
        int64_t ticks = ticks_at(column, row);
        if (in_nanoseconds ? ticks <= INT64_MAX / 100 && ticks >= -(INT64_MAX / 100) : ticks % 10 == 0)
            continue;
        struct value value = column_get(column, *end = row);
        weir_fail_setting(error, "time_unit",
                          in_nanoseconds
                              ? "%s of column %s is outside the years 1677 to 2262; set time_unit: microseconds"
                              : "%s of column %s is finer than a microsecond; set time_unit: nanoseconds",
                          value_label(field->type, &value).text, field->name);
    }
}

static bool admit_rows(struct flow_operator *op, const struct batch *batch, struct weir_error *error)
{
    const struct parquet_destination *config = op->config;
    const struct weir_schema *columns = operator_input_schema(op, 0);
    struct parquet_writer *writer = op->state;
    uint32_t unfit = batch->rows, row;
    for (size_t i = 0; i < columns->count; i++)
        if (has_ticks(columns->fields[i].type))
            find_unfit_time(&batch->columns[i], &columns->fields[i], config->in_nanoseconds, &unfit, error);
    if (!order_guard_scan(&writer->guard, batch, &row))
        return false;
    row = row <= unfit ? row : NO_ROW;
    if (order_guard_admit(&writer->guard, batch, &row, error)) {
        if (unfit == batch->rows)
            return true;
        row = unfit;
    }
    return row != NO_ROW &&
           weir_fail_within(error, "%s, row %s", config->path, weir_count_label(writer->rows + row + 1).text);
}

static enum dispatch gather_group(struct flow_operator *op, struct work *work)
{
    struct parquet_writer *writer = op->state;
    struct row_group *group = &writer->gathered;
    /* Each thread may be encoding one, which takes up to twice as much again. */
    size_t max_bytes = MIN(operator_allowance(op) / (3 * op->threads + 1), MAX_GROUP_BYTES);
    if (operator_work_under_way(op) >= op->threads)
        return DISPATCH_WAIT;
    while (group->count == 0 || (group->rows < GROUP_ROWS && group->bytes < max_bytes)) {
        struct batch *batch;
        enum dispatch taken = operator_take(op, work, 0, &batch);
        if (taken == DISPATCH_DONE && group->count > 0)
            break;
        if (taken != DISPATCH_WORK)
            return taken;
        if (!admit_rows(op, batch, &work->error) ||
            !WEIR_RESERVE(op->memory, group->batches, group->capacity, group->count + 1)) {
            batch_free(batch);
            return DISPATCH_FAILED;
        }
        size_t bytes = batch_footprint(batch);
        group->batches[group->count++] = batch;
        group->rows += batch->rows;
        group->bytes += bytes;
        writer->rows += batch->rows;
        operator_hold(op, batch->rows, (int64_t)bytes);
    }
    *(struct row_group *)work->data = *group;
    *group = (struct row_group){0};
    return DISPATCH_WORK;
}

static void free_rows(struct row_group *group)
{
    while (group->count)
        batch_free(group->batches[--group->count]);
}

static bool encode_group(struct flow_operator *op, struct work *work)
{
    const struct parquet_writer *writer = op->state;
    struct row_group *group = work->data;
    struct weir_arena arena = {.memory = op->memory};
    struct ArrowArray *arrays = WEIR_ARENA_NEW(&arena, struct ArrowArray, group->count);
    group->port = library_port_start(op->memory, NULL, REFUSAL);
    for (size_t i = 0; !arena.exhausted && i < group->count; i++)
        export_batch(&arrays[i], op, group->batches[i], &arena);
    if (!arena.exhausted)
        group->footer =
            parquet->encode_group(&group->port.calls, writer->handle, arrays, group->count, &group->footer_size);
    weir_arena_clear(&arena);
    free_rows(group);
    return (group->footer && !group->port.has_failed) ||
           fail_at_port(&group->port, ((const struct parquet_destination *)op->config)->path, &work->error);
}

static bool write_bytes(struct parquet_writer *writer, const char *bytes, size_t size, struct weir_error *error)
{
    writer->written += size;
    return !writer->file || file_write(writer->file, bytes, size, error);
}

static bool begin_file(struct parquet_writer *writer, struct weir_error *error)
{
    return writer->written || write_bytes(writer, PARQUET_SIGNATURE, strlen(PARQUET_SIGNATURE), error);
}

static bool append_group(struct flow_operator *op, struct work *work)
{
    struct parquet_writer *writer = op->state;
    struct row_group *group = work->data;
    const struct weir_text *encoded = &group->port.written;
    size_t start = strlen(PARQUET_SIGNATURE);
    size_t listed = operator_input_schema(op, 0)->count * LISTED_CHUNK_BYTES + 2 * group->footer_size;
    operator_hold(op, -(int64_t)group->rows, -(int64_t)group->bytes);
    if (!begin_file(writer, &work->error) ||
        !memory_reserve(op->memory, listed, "the next row group's place in the Parquet footer", &work->error))
        return false;
    writer->reserved += listed;
    if (!parquet->add_group(&group->port.calls, writer->handle, group->footer, (int64_t)(writer->written - start)))
        return fail_at_port(&group->port, ((const struct parquet_destination *)op->config)->path, &work->error);
    return write_bytes(writer, encoded->bytes + start, encoded->length - start - group->footer_size, &work->error);
}

static void free_group(struct row_group *group)
{
    free_rows(group);
    weir_free(group->batches);
    weir_text_free(&group->port.written);
    parquet->close(group->footer);
}

static void release_group(struct flow_operator *op, struct work *work)
{
    (void)op;
    free_group(work->data);
}

static bool prepare_parquet(struct flow_operator *op, struct weir_error *error)
{
    struct parquet_writer *writer = op->state;
    struct library_port port = library_port_start(op->memory, writer->file, REFUSAL);
    return !writer->file || (begin_file(writer, error) &&
                             (parquet->write_footer(&port.calls, writer->handle) ||
                              fail_at_port(&port, ((const struct parquet_destination *)op->config)->path, error)) &&
                             file_prepare(writer->file, error));
}

static struct file *prepared_file(const struct flow_operator *op)
{
    return ((const struct parquet_writer *)op->state)->file;
}

static void close_parquet_destination(struct flow_operator *op)
{
    struct parquet_writer *writer = op->state;
    free_group(&writer->gathered);
    parquet->close(writer->handle);
    memory_unreserve(op->memory, writer->reserved);
    file_close(writer->file);
    order_guard_free(&writer->guard);
}

const struct component_def parquet_destination_component = {
    .type = {.name = "parquet_destination",
             .title = "Parquet Destination",
             .summary = "Writes a Parquet file",
             .synonyms = "to_parquet",
             .manual = "Each column keeps its type, and each row group has statistics. A `timestamptz` keeps its "
                       "instant, and loses its offset.\n\n"
                       "[Parquet](parquet.md) has the types, and how to get the library that this needs.\n\n"
                       "```yaml\n"
                       "archive: {type: parquet_destination, input: orders, path: orders.parquet, compression: zstd}\n"
                       "```\n",
             .order_rule = "Rows are written as they arrive; `order` checks that they arrive so.",
             .file_extension = "parquet",
             .group = WEIR_DESTINATION,
             .blocking = WEIR_STREAMING,
             .properties = PROPERTIES(
                 &input_property, &destination_path_property,
                 PROPERTY(.key = "compression", .kind = WEIR_PROPERTY_CHOICE, .default_value = "snappy",
                          .choices = CHOICES("snappy", "zstd", "gzip", "none"),
                          .help = "snappy is fast, and zstd makes smaller files"),
                 &order_property,
                 PROPERTY(.key = "time_unit", .kind = WEIR_PROPERTY_CHOICE, .default_value = "microseconds",
                          .choices = CHOICES("microseconds", "nanoseconds"), .advanced = true,
                          .help = "nanoseconds holds a seventh digit of a second, but only the years 1677 to 2262"),
                 &keep_on_failure_property)},
    .check = check_parquet_destination,
    .state_size = sizeof(struct parquet_writer),
    .work_size = sizeof(struct row_group),
    .holds_rows = true,
    .open = open_parquet_destination,
    .dispatch = gather_group,
    .process = encode_group,
    .deliver = append_group,
    .release = release_group,
    .prepare = prepare_parquet,
    .prepared_file = prepared_file,
    .close = close_parquet_destination,
};
