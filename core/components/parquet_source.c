/* A row group can be read only from its start. So each thread has a lane, which reads one group, a slice to a work
 * item. The first lane's slices leave at once. The others' wait their turn, and those lanes pause while memory is
 * short.
 *
 * Items are delivered in order, so a lane that unpacks a large page holds the others up. Some writers make one page of
 * each column, which a lane unpacks first. So the lanes start together.
 */
#include "components/parquet_source/parquet_source.h"

#include "io/table/proposer.h"
#include "plan/component.h"

enum { FIRST_SLICE_ROWS = 16, SLICE_GROWTH = 16, PARTS_OF_A_FILE = 1000 };

#define MAX_READ_AHEAD_BYTES MEGABYTE /* for each thread; more would be fresh memory, which is slow */

struct waiting_slice {
    struct waiting_slice *next;
    struct row_block block;
    uint64_t first_row; /* in its file, from 0 */
    size_t bytes;
};

struct lane {
    struct lane *next;
    struct group_reader reader;
    uint64_t next_row, end_row;
    uint64_t progress;    /* of the source, once this lane has ended */
    size_t encoded_bytes; /* which bounds what the library holds of it */
    uint32_t slice_rows;
    struct waiting_slice *first, *last;
    bool is_busy, has_failed;
    struct weir_error error; /* reported when its turn comes */
};

struct parquet_state {
    struct file_reader base;
    struct lane *lanes;
    struct parquet_file *file; /* that the next row group is in */
    size_t next_file;
    int next_group;
    uint64_t next_row;
    size_t waiting_bytes;
    struct lane *ended; /* each keeps its blocks for a later one */
    bool is_starting;   /* no lane has delivered since the first of them began */
};

struct parquet_work {
    struct lane *lane;
    struct waiting_slice *slice;
};

static bool read_parquet_schema(struct check *check, struct file_source *source, const struct weir_schema *declared,
                                struct file_schema *schema)
{
    struct parquet_file file;
    const char *path = source->files.paths[0];
    bool fine = parquet_file_open(&file, check->arena->memory, path, ((struct parquet_source *)source)->header,
                                  &schema->error) &&
                schema_clone(check->arena, &schema->columns, &file.columns) &&
                (columns_declare(&schema->columns, declared, check->arena, &schema->error) ||
                 (schema->error.message[0] && weir_fail_within(&schema->error, "%s", path)));
    parquet_file_close(&file);
    return fine;
}

static bool check_parquet_source(struct check *check)
{
    static const struct file_format format = {.read_schema = read_parquet_schema,
                                              .pipe_refusal =
                                                  "Parquet cannot be read from a pipe; save it to a file first",
                                              .is_written_whole = true};
    struct parquet_source *source = check_config(check, sizeof *source);
    struct cell_rules rules;
    if (!source || !check_parquet_library(check) || !cell_rules_from_settings(&rules, &check->settings, check->arena))
        return false;
    source->header = header_rules_from_settings(&check->settings);
    source->style = rules.style;
    return check_column_types(check, "columns", &source->header.declared) &&
           check_file_source(check, &source->base, &format, &source->header.declared, source->style);
}

static bool propose_parquet(struct proposer *proposer, const char *path, struct weir_error *error)
{
    struct parquet_file file;
    bool fine = parquet_file_open(&file, proposer->scratch->memory, path, header_rules_from_settings(&proposer->given),
                                  error) &&
                schema_clone(&proposer->proposal->arena, &proposer->proposal->columns, &file.columns);
    parquet_file_close(&file);
    return fine;
}

static bool starts_like_parquet(struct weir_host *host, const char *path)
{
    char ends[2][sizeof PARQUET_SIGNATURE] = {0};
    const size_t length = strlen(PARQUET_SIGNATURE);
    struct weir_error ignored;
    struct file *file = file_open(host, path, &ignored);
    bool is_read = file && file_read_at(file, ends[0], length, 0, &ignored) &&
                   file_read_at(file, ends[1], length, file_size(file) - length, &ignored);
    file_close(file);
    return is_read && strcmp(ends[0], PARQUET_SIGNATURE) == 0 &&
           (strcmp(ends[1], PARQUET_SIGNATURE) == 0 || strcasestr(path, ".parquet"));
}

static bool open_parquet_source(struct flow_operator *op, struct weir_error *error)
{
    (void)error;
    ((struct parquet_state *)op->state)->base = file_reader_start(op);
    return true;
}

static void leave_file(struct parquet_file *file)
{
    if (file && --file->users == 0) {
        parquet_file_close(file);
        weir_free(file);
    }
}

static bool open_next_file(struct flow_operator *op, struct weir_error *error)
{
    const struct parquet_source *source = op->config;
    struct parquet_state *state = op->state;
    size_t number = state->next_file++;
    const char *path = source->base.files.paths[number];
    leave_file(state->file);
    state->next_row = state->next_group = 0;
    struct parquet_file *file = state->file = weir_alloc(op->memory, sizeof *file);
    if (!file)
        return false;
    bool fine = parquet_file_open(file, op->memory, path, source->header, error);
    file->users = 1;
    if (!fine || !check_file_name(op, number, error) ||
        !(file->is_read = WEIR_ARENA_NEW(&file->arena, bool, file->columns.count)))
        return false;
    if (!bind_file_columns(op, number, &source->header, &file->columns, &file->arena, &file->binding, error))
        return error->message[0] && weir_fail_within(error, "%s", path);
    for (size_t column = 0; column < source->base.columns.count; column++)
        if (file->binding.cells[column] != NO_COLUMN)
            file->is_read[file->binding.cells[column]] = column_is_decoded(op, column);
    return true;
}

static bool has_more_groups(const struct flow_operator *op)
{
    const struct parquet_state *state = op->state;
    return state->next_file < ((const struct file_source *)op->config)->files.count ||
           (state->file && state->next_group < state->file->group_count);
}

static struct kept_blocks take_kept_blocks(struct parquet_state *state)
{
    struct lane *lane = state->ended;
    if (!lane)
        return (struct kept_blocks){0};
    struct kept_blocks kept = lane->reader.port.kept;
    state->ended = lane->next;
    weir_free(lane);
    return kept;
}

/* A file with no row groups gets a lane with no rows. */
static bool start_lane(struct flow_operator *op, struct lane *lane)
{
    struct parquet_state *state = op->state;
    while (!state->file || state->next_group >= MAX(state->file->group_count, 1))
        if (!open_next_file(op, &lane->error))
            return false;
    struct parquet_file *file = state->file;
    struct parquet_extent extent = {0};
    file->users++;
    lane->reader = (struct group_reader){
        file, state->next_group++, .port = library_port_start(op->memory, file->file, "it cannot be read as Parquet")};
    if (file->group_count && !parquet->measure(&lane->reader.port.calls, file->footer, lane->reader.group, &extent))
        return fail_at_port(&lane->reader.port, file_name(file->file), &lane->error);
    lane->next_row = state->next_row;
    lane->end_row = state->next_row += MAX(extent.rows, 0);
    lane->encoded_bytes = (size_t)MIN(MAX(extent.bytes, 0), INT64_C(1) << 40);
    lane->reader.port.kept = take_kept_blocks(state);
    if (!(lane->reader.port.keeps_blocks = lane->encoded_bytes < operator_allowance(op) / 16 / op->threads))
        kept_blocks_free(&lane->reader.port.kept);
    lane->slice_rows = MIN(FIRST_SLICE_ROWS, op->buffer_rows);
    lane->progress = (state->next_file - 1) * PARTS_OF_A_FILE +
                     (uint64_t)state->next_group * PARTS_OF_A_FILE / MAX(file->group_count, 1);
    return true;
}

static bool lane_has_ended(const struct lane *lane)
{
    return lane->has_failed || lane->next_row == lane->end_row;
}

static enum dispatch dispatch_slice(struct flow_operator *op, struct work *work)
{
    struct parquet_state *state = op->state;
    size_t room = MIN(operator_allowance(op) / 2, op->threads * MAX_READ_AHEAD_BYTES), encoded_bytes = 0;
    unsigned lanes = 0;
    struct lane **place = &state->lanes, *lane;
    for (; (lane = *place); place = &lane->next) {
        if (lane != state->lanes && state->waiting_bytes > room)
            return DISPATCH_WAIT;
        if (!lane->is_busy && (!lane_has_ended(lane) || lane == state->lanes))
            break;
        if (!lane->is_busy && lane->has_failed)
            return DISPATCH_WAIT;
        lanes++;
        encoded_bytes += lane->is_busy ? lane->encoded_bytes : 0;
    }
    if (!lane && !has_more_groups(op)) {
        if (state->lanes)
            return DISPATCH_WAIT;
        file_reader_note_skipped(&state->base, op);
        return DISPATCH_DONE;
    }
    if (!lane) {
        /* The library holds each page twice, and the new lane is taken to be like the others. */
        bool is_short = state->waiting_bytes > room || 4 * encoded_bytes > operator_allowance(op) / 2;
        state->is_starting |= !state->lanes;
        if (state->lanes && (!state->is_starting || lanes >= op->threads || is_short || !descriptors_are_plentiful()))
            return DISPATCH_WAIT;
        if (!(lane = *place = weir_alloc_zeroed(op->memory, 1, sizeof *lane)))
            return DISPATCH_FAILED;
        if ((lane->has_failed = !start_lane(op, lane))) {
            leave_file(state->file);
            state->file = NULL;
            state->next_file = ((const struct file_source *)op->config)->files.count;
        }
    }
    lane->is_busy = true;
    ((struct parquet_work *)work->data)->lane = lane;
    return DISPATCH_WORK;
}

static void free_slice(struct waiting_slice *slice)
{
    if (slice)
        row_block_free(&slice->block);
    weir_free(slice);
}

static bool read_slice(struct flow_operator *op, struct work *work)
{
    struct parquet_work *item = work->data;
    struct lane *lane = item->lane;
    if (lane_has_ended(lane))
        return true;
    uint32_t rows = (uint32_t)MIN(lane->slice_rows, lane->end_row - lane->next_row);
    struct waiting_slice *slice = item->slice = weir_alloc(op->buffers, sizeof *slice);
    if (!slice)
        return false;
    *slice = (struct waiting_slice){.block = row_block_start(op), .first_row = lane->next_row};
    lane->next_row += rows;
    if ((lane->has_failed = !group_reader_next(&lane->reader, op, rows, &slice->block, &lane->error))) {
        free_slice(slice);
        item->slice = NULL;
    } else {
        const struct row_block *block = &slice->block;
        slice->bytes = batch_size(block->rows) + (block->bad_rows ? batch_size(block->bad_rows) : 0) +
                       arena_bytes(&block->faults.messages);
        /* No footer says how wide the rows are once they are decoded, so slices start small. */
        uint64_t fitting = rows * MIN(2 * op->buffer_bytes, op->max_buffer_bytes) / MAX(slice->bytes, 1);
        lane->slice_rows = (uint32_t)MIN(MIN(MAX(fitting, 1), (uint64_t)rows * SLICE_GROWTH), op->buffer_rows);
    }
    if (lane_has_ended(lane))
        group_reader_close(&lane->reader);
    return true;
}

static bool fail_at_row(void *context, uint32_t row, uint32_t origin, const char *column, struct weir_error *error)
{
    (void)row;
    const struct lane *lane = context;
    return weir_fail_within(error, "%s, row %s%s%s", file_name(lane->reader.file->file),
                            weir_count_label(lane->first->first_row + origin + 1).text, column[0] ? ", column " : "",
                            column);
}

static void count_waiting(struct flow_operator *op, const struct waiting_slice *slice, int64_t sign)
{
    ((struct parquet_state *)op->state)->waiting_bytes += sign * slice->bytes;
    operator_hold(op, sign * slice->block.rows->rows, sign * (int64_t)slice->bytes);
}

static void drop_first_slice(struct flow_operator *op, struct lane *lane)
{
    struct waiting_slice *slice = lane->first;
    lane->first = slice->next;
    count_waiting(op, slice, -1);
    free_slice(slice);
}

static void drop_first_lane(struct flow_operator *op)
{
    struct parquet_state *state = op->state;
    struct lane *lane = state->lanes;
    while (lane->first)
        drop_first_slice(op, lane);
    state->lanes = lane->next;
    group_reader_close(&lane->reader);
    leave_file(lane->reader.file);
    lane->next = state->ended;
    state->ended = lane;
}

static bool deliver_slices(struct flow_operator *op, struct work *work)
{
    struct parquet_state *state = op->state;
    struct parquet_work *item = work->data;
    struct lane *lane = item->lane;
    lane->is_busy = state->is_starting = false;
    if (item->slice) {
        lane->last = *(lane->first ? &lane->last->next : &lane->first) = item->slice;
        count_waiting(op, item->slice, 1);
        item->slice = NULL;
    }
    if (lane != state->lanes)
        return true;
    for (; lane->first; drop_first_slice(op, lane)) {
        struct row_block *block = &lane->first->block;
        if (!file_reader_admit(&state->base, op, work, block, (struct row_locator){fail_at_row, lane}) ||
            !work_emit(work, 0, batch_share(op->buffers, block->rows)))
            return false;
    }
    if (!lane_has_ended(lane))
        return true;
    if (lane->reader.file && !file_check_unchanged(lane->reader.file->file, &work->error))
        return false;
    if (lane->has_failed) {
        work->error = lane->error;
        return false;
    }
    operator_count_at_least(op, WEIR_SOURCE_TOTAL,
                            ((const struct file_source *)op->config)->files.count * PARTS_OF_A_FILE);
    operator_count_at_least(op, WEIR_SOURCE_DONE, lane->progress);
    drop_first_lane(op);
    return true;
}

static void release_slice(struct flow_operator *op, struct work *work)
{
    (void)op;
    free_slice(((struct parquet_work *)work->data)->slice);
}

static void close_parquet_source(struct flow_operator *op)
{
    struct parquet_state *state = op->state;
    while (state->lanes)
        drop_first_lane(op);
    leave_file(state->file);
    while (state->ended) {
        struct kept_blocks kept = take_kept_blocks(state);
        kept_blocks_free(&kept);
    }
    file_reader_free(&state->base);
}

const struct component_def parquet_source_component = {
    .type = {.name = "parquet_source",
             .title = "Parquet Source",
             .summary = "Reads a Parquet file",
             .synonyms = "read_parquet",
             .manual = "Columns have the types that the file gives them, unless `columns` declares others. A list, map "
                       "or struct is read as JSON text. Columns that the flow does not use are not read.\n\n"
                       "[Parquet](parquet.md) has the types, and how to get the library that this needs.\n\n"
                       "```yaml\n"
                       "orders: {type: parquet_source, path: orders/*.parquet}\n"
                       "```\n",
             .order_rule = "Rows come in the order of the file; an order claimed with is_sorted is verified.",
             .group = WEIR_SOURCE,
             .blocking = WEIR_STREAMING,
             .properties =
                 PROPERTIES(PROPERTY(.key = "path", .kind = WEIR_PROPERTY_READ_PATH, .required = true,
                                     .help = "The file to read, or a pattern such as in/*.parquet for many"),
                            &source_columns_property, &decimal_mark_property, &date_order_property, &is_sorted_property,
                            &sort_key_position_property, &on_error_property, &first_year_property,
                            &file_name_column_property, &repeated_names_property, &extra_columns_property,
                            &missing_columns_property, &strict_columns_property, &if_missing_property),
             .outputs = OUTPUTS(MAIN_OUTPUT, ERROR_OUTPUT)},
    .check = check_parquet_source,
    .propose = propose_parquet,
    .recognizes_file = starts_like_parquet,
    .state_size = sizeof(struct parquet_state),
    .work_size = sizeof(struct parquet_work),
    .holds_rows = true,
    .open = open_parquet_source,
    .dispatch = dispatch_slice,
    .process = read_slice,
    .deliver = deliver_slices,
    .release = release_slice,
    .close = close_parquet_source,
};
