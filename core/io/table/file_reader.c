#include "io/table/file_reader.h"

#include "exec/row_errors.h"
#include "exec/tap.h"

bool check_file_name(const struct flow_operator *op, size_t file, struct weir_error *error)
{
    const struct file_source *source = op->config;
    const char *path = source->files.paths[file], *name = path + source->files.folder_length;
    return !source->names_files || utf8_is_valid(name, strlen(name)) ||
           weir_fail(error, "the name of %s is not UTF-8 text, so no column can hold it; rename the file",
                     weir_excerpt(path, strlen(path)).text);
}

static bool may_differ(const struct flow_operator *op, enum drift_rule rule, size_t column)
{
    return rule == DRIFT_IS_ALLOWED || (rule == DRIFT_UNSET && !operator_column_is_used(op, 0, column));
}

bool bind_file_columns(const struct flow_operator *op, size_t file, const struct header_rules *rules,
                       const struct weir_schema *found, struct weir_arena *arena, struct file_binding *binding,
                       struct weir_error *error)
{
    const struct file_source *source = op->config;
    const struct weir_schema *wanted = &source->columns;
    binding->name = source->files.paths[file] + source->files.folder_length;
    bool *is_bound = WEIR_ARENA_NEW(arena, bool, found->count + 1);
    if (!is_bound || !columns_locate(found, wanted, arena, &binding->cells))
        return false;
    size_t bound = 0;
    for (size_t column = 0; column < wanted->count; column++)
        bound += binding->cells[column] != NO_COLUMN;
    for (size_t column = 0; column < wanted->count; column++) {
        struct weir_error missing;
        if (binding->cells[column] != NO_COLUMN) {
            is_bound[binding->cells[column]] = true;
        } else if (bound == 0) {
            return fail_missing_column(found, wanted->fields[column].name, error);
        } else if (!may_differ(op, rules->missing_columns, column)) {
            fail_missing_column(found, wanted->fields[column].name, &missing);
            return weir_fail_setting(error, missing_columns_property.key,
                                     "%s; set missing_columns: fill to read it as NULL", missing.message);
        }
    }
    for (size_t column = 0; column < found->count; column++) {
        if (!is_bound[column] && source->is_strict)
            return fail_undeclared_column(found->fields[column].name, error);
        if (!is_bound[column] && !may_differ(op, rules->extra_columns, SIZE_MAX))
            return weir_fail_setting(error, extra_columns_property.key,
                                     "the column %s is not among those of the first file; set extra_columns: ignore to "
                                     "leave it out",
                                     found->fields[column].name);
    }
    return true;
}

struct row_block row_block_start(const struct flow_operator *op)
{
    return (struct row_block){.faults.messages.memory = op->buffers, .sightings.memory = op->buffers};
}

struct batch *file_batch_create(const struct flow_operator *op, const struct file_binding *binding, size_t rows)
{
    const struct file_source *source = op->config;
    const char *names[] = {source->names_sheets ? binding->sheet : binding->name, binding->name};
    size_t count = (size_t)source->names_sheets + source->names_files;
    struct batch *batch = batch_create(op->buffers, source->columns.count + count, (uint32_t)rows);
    for (size_t i = 0; batch && i < count; i++)
        if (!column_create_constant(&batch->columns[source->columns.count + i], op->buffers, STORE_BYTES, batch->rows,
                                    &(struct value){.span = span_of(names[i])}))
            return batch_abandon(batch);
    return batch;
}

static bool is_order_key(const struct file_source *source, size_t column)
{
    WEIR_EACH (part, source->order.parts, source->order.count)
        if (part->key.column == column)
            return true;
    return false;
}

bool row_block_parse(struct row_block *block, const struct flow_operator *op, const struct file_binding *binding,
                     const struct cell_grid *grid, struct cell_rules rules)
{
    const struct file_source *source = op->config;
    struct batch *batch = block->rows = file_batch_create(op, binding, grid->row_count);
    rules.stops_at_fault = operator_on_error(op) == ON_ERROR_FAIL;
    rules.error_cell = operator_error_cell(op);
    for (size_t column = 0; batch && column < source->columns.count; column++) {
        const struct weir_field *field = &source->columns.fields[column];
        struct column *out = &batch->columns[column];
        size_t cell = binding->cells[column];
        rules.column = column;
        rules.max_length = source->max_lengths ? source->max_lengths[column] : 0;
        bool is_read = source->has_several_outputs || operator_column_is_read(op, 0, column) ||
                       is_order_key(source, column) || grid->has_null_escapes;
        if (cell == NO_COLUMN ? !column_create_null(out, op->buffers, storage_of(field->type), batch->rows)
                              : !cells_parse(out, grid, cell, field, &rules, is_read))
            return false;
    }
    row_faults_sort(&block->faults);
    return batch != NULL;
}

static bool set_bad_rows_aside(struct row_block *block, const struct flow_operator *op,
                               const struct file_binding *binding, struct cell_grid *grid)
{
    const struct file_source *source = op->config;
    if (!(block->bad_rows = file_batch_create(op, binding, block->faults.count)))
        return false;
    for (size_t column = 0; column < source->columns.count; column++) {
        struct column *out = &block->bad_rows->columns[column];
        size_t cell = binding->cells[column];
        if (cell == NO_COLUMN ? !column_create_null(out, op->buffers, STORE_BYTES, block->bad_rows->rows)
                              : !cells_of_faults(out, grid, cell))
            return false;
    }
    block->rows = grid_drop_faulty_rows(grid, &block->faults, block->rows, op->buffers);
    return block->rows != NULL;
}

/* The fault that ends the run, or NULL. */
static const struct row_fault *fatal_fault(const struct row_block *block, const struct flow_operator *op)
{
    if (block->faults.count == 0)
        return NULL;
    const struct row_fault *last = &block->faults.items[block->faults.count - 1];
    return operator_on_error(op) == ON_ERROR_FAIL ? block->faults.items : last->is_fatal ? last : NULL;
}

bool row_block_finish(struct row_block *block, const struct flow_operator *op, const struct file_binding *binding,
                      struct cell_grid *grid)
{
    const struct row_fault *fatal = fatal_fault(block, op);
    if (block->faults.count > 0 && operator_on_error(op) == ON_ERROR_REDIRECT) {
        if (!set_bad_rows_aside(block, op, binding, grid))
            return false;
    } else if (fatal) {
        batch_truncate(block->rows, fatal->row);
    }
    struct order_guard guard = {.spec = &((const struct file_source *)op->config)->order, .memory = op->buffers};
    if (!order_guard_scan(&guard, block->rows, &block->disorder))
        return false;
    if (block->rows->rows > 0)
        block->first_origin = grid->rows[0].origin;
    if (block->disorder != NO_ROW)
        block->disorder_origin = grid->rows[block->disorder].origin;
    return true;
}

void row_block_free(struct row_block *block)
{
    batch_free(block->rows);
    batch_free(block->bad_rows);
    block->rows = block->bad_rows = NULL;
    row_faults_free(&block->faults);
    sightings_free(&block->sightings);
}

struct file_reader file_reader_start(const struct flow_operator *op)
{
    const struct file_source *source = op->config;
    return (struct file_reader){.order = {&source->order, operator_output_schema(op, 0), op->buffers},
                                .spellings.memory = op->memory};
}

bool fail_unless_preview(struct flow_operator *op, const struct weir_error *cause, struct weir_error *error)
{
    if (operator_error_cell(op) != CELL_ERROR) {
        *error = *cause;
        return false;
    }
    tap_foresee_failure(op, cause);
    return true;
}

static bool fail_with_fault(const struct row_fault *fault, struct row_locator locator, struct weir_error *error)
{
    weir_fail_setting(error, fault->property, "%s", fault->message);
    return locator.fail(locator.context, fault->row, fault->origin, fault->column, error);
}

static bool redirect_faults(struct flow_operator *op, struct work *work, const struct row_block *block, uint32_t count,
                            struct row_locator locator)
{
    struct row_errors errors = {.op = op};
    for (uint32_t index = 0; index < count; index++) {
        struct weir_error cause;
        fail_with_fault(&block->faults.items[index], locator, &cause);
        if (!row_errors_add(&errors, index, block->faults.items[index].column, &cause))
            return false;
    }
    return row_errors_apply(&errors, work, block->bad_rows, NULL);
}

static bool report_faults(struct file_reader *reader, struct flow_operator *op, struct work *work,
                          const struct row_block *block, struct row_locator locator)
{
    const struct row_fault *fatal = fatal_fault(block, op);
    bool redirects = operator_on_error(op) == ON_ERROR_REDIRECT;
    /* The rows before it may be on their way to a destination that keeps them. */
    if (fatal) {
        uint32_t set_aside = redirects ? (uint32_t)(fatal - block->faults.items) : 0;
        return redirect_faults(op, work, block, set_aside, locator) &&
               work_emit(work, 0,
                         batch_slice(op->buffers, block->rows, 0, MIN(fatal->row - set_aside, block->rows->rows))) &&
               fail_with_fault(fatal, locator, &work->error);
    }
    if (redirects)
        return redirect_faults(op, work, block, (uint32_t)block->faults.count, locator);
    if (reader->ignored_rows == 0) {
        fail_with_fault(block->faults.items, locator, &reader->first_ignored);
        if (operator_error_cell(op) == CELL_ERROR)
            operator_note(op, "a run would fail at %s", reader->first_ignored.message);
    }
    reader->ignored_rows += block->faults.count;
    operator_count(op, WEIR_ERROR_ROWS, block->faults.count);
    return true;
}

/* Rows from the origin `end` on do not count. */
static bool check_order(struct file_reader *reader, const struct row_block *block, uint32_t end,
                        struct row_locator locator, struct weir_error *error)
{
    uint32_t row = block->disorder;
    if (order_guard_admit(&reader->order, block->rows, &row, error))
        return true;
    if (!error->message[0])
        return false;
    uint32_t origin = row == 0 ? block->first_origin : block->disorder_origin;
    return origin >= end || fail_false_claim(error) || locator.fail(locator.context, row, origin, "", error);
}

/* Of a false order, a bad row and a column that contradicts itself, the earliest is the one reported. */
bool file_reader_admit(struct file_reader *reader, struct flow_operator *op, struct work *work,
                       const struct row_block *block, struct row_locator locator)
{
    const struct file_source *source = op->config;
    const struct sighting *clash;
    struct weir_error cause;
    if (!notation_guard_admit(&reader->spellings, &block->sightings, &clash, &cause))
        return false;
    bool has_faults = block->faults.count > 0;
    if (!clash || (has_faults && operator_on_error(op) == ON_ERROR_FAIL && block->faults.items[0].row < clash->row))
        return check_order(reader, block, UINT32_MAX, locator, &work->error) &&
               (!has_faults || report_faults(reader, op, work, block, locator));
    if (!check_order(reader, block, clash->origin, locator, &work->error))
        return false;
    work->error = cause;
    return locator.fail(locator.context, clash->row, clash->origin, source->columns.fields[clash->column].name,
                        &work->error);
}

void file_reader_note_skipped(const struct file_reader *reader, struct flow_operator *op)
{
    const struct file_source *source = op->config;
    if (source->absence)
        operator_note(op, "%s, so there are no rows", source->absence);
    if (reader->title_rows > 0)
        operator_note(op, "skipped %s above the header", weir_counted_label(reader->title_rows, "title row").text);
    if (reader->empty_rows > 0)
        operator_note(op, "skipped %s; keep_empty_rows: true reads them as NULLs",
                      weir_counted_label(reader->empty_rows, "empty row").text);
    if (reader->ignored_rows > 0)
        operator_note(op, "put NULL for what could not be read in %s, first at %s",
                      weir_counted_label(reader->ignored_rows, "row").text, reader->first_ignored.message);
}

void file_reader_free(struct file_reader *reader)
{
    order_guard_free(&reader->order);
    notation_guard_free(&reader->spellings);
}
