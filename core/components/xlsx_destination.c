#include "data/columns/order_guard.h"
#include "exec/row_errors.h"
#include "io/table/table_settings.h"
#include "io/xlsx/cell_reference.h"
#include "io/xlsx/sheet_cells.h"
#include "plan/component.h"

/* The destinations of a flow that write to one file share this. They open, prepare and close one at a time. */
struct shared_workbook {
    struct workbook_edit edit;
    size_t open_count, prepared_count;
};

struct xlsx_config {
    const char *path, *sheet;
    const char *place; /* the path's path_key */
    bool has_header, appends;
    struct key_spec order;
    struct shared_workbook *workbook;
};

struct xlsx_state {
    struct sheet_writer writer;
    struct order_guard guard;
    struct file *prepared; /* of the last to prepare */
};

static bool find_workbook(struct check *check, struct xlsx_config *config)
{
    if (!(config->place = weir_arena_text(check->arena, path_key(config->path).text)))
        return false;
    WEIR_EACH (other, check->flow->components, check->flow->component_count) {
        const struct xlsx_config *sibling =
            other->type == check->component->type && other->internal ? other->internal->config : NULL;
        if (!sibling || !sibling->workbook || sibling == config || strcmp(sibling->place, config->place) != 0)
            continue;
        if (weir_names_match(sibling->sheet, config->sheet))
            return check_problem(check, "sheet", "sheet %s of %s is also written by %s; set sheet to another",
                                 config->sheet, config->path, other->name);
        config->workbook = sibling->workbook;
    }
    if (!config->workbook)
        config->workbook = WEIR_ARENA_NEW(check->arena, struct shared_workbook, 1);
    return config->workbook != NULL;
}

static bool check_xlsx_destination(struct check *check)
{
    struct xlsx_config *config = check_config(check, sizeof *config);
    struct weir_error error = {0};
    if (!config)
        return false;
    config->path = setting_path(&check->settings, "path", check->arena, &error);
    if (!config->path)
        return check_error(check, "path", &error);
    config->sheet = setting_text(&check->settings, "sheet");
    config->has_header = setting_bool(&check->settings, "header");
    config->appends = setting_bool(&check->settings, "append");
    check->component->detail = weir_path_base_name(config->path);
    if (!sheet_name_is_valid(config->sheet))
        return check_problem(check, "sheet",
                             "Excel allows no sheet of that name; use 1 to 31 characters, with none of [ ] : * ? / \\ "
                             "and no ' at either end, and not History");
    if (check_input(check, 0)->schema.count > SHEET_MAX_COLUMNS)
        return check_problem(check, "input", "a sheet holds only %s columns; drop some with a Select",
                             weir_count_label(SHEET_MAX_COLUMNS).text);
    return find_workbook(check, config) && check_arrival_order(check, &config->order) &&
           check_set_error_output(check, &check_input(check, 0)->schema);
}

static bool fail_in_file(const struct flow_operator *op, struct weir_error *error)
{
    return error->message[0] && weir_fail_within(error, "%s", ((const struct xlsx_config *)op->config)->path);
}

static bool open_xlsx(struct flow_operator *op, struct weir_error *error)
{
    const struct xlsx_config *config = op->config;
    struct xlsx_state *state = op->state;
    const struct weir_schema *schema = operator_input_schema(op, 0);
    state->guard = (struct order_guard){.spec = &config->order, schema, op->buffers};
    struct workbook_edit *edit = &config->workbook->edit;
    if (config->workbook->open_count++ == 0 && !workbook_edit_open(edit, op, config->path, error))
        return false;
    struct extended_sheet *extended = NULL;
    if (config->appends &&
        !extended_sheet_find(&edit->workbook, op, config->sheet, config->has_header, &extended, error))
        return false;
    struct xml_draft *draft = workbook_edit_begin_sheet(edit, op, config->sheet, extended, error);
    return draft && (sheet_writer_open(&state->writer, edit, draft, extended, schema, config->has_header, error) ||
                     fail_in_file(op, error));
}

/* Copies the column, with NULL and a row error for each value that is too long for a cell. */
static bool copy_writable_cells(struct row_errors *errors, const struct weir_field *field, const struct column *given,
                                struct column *kept)
{
    for (uint32_t row = 0; row < given->rows; row++) {
        struct weir_error cause;
        struct value value = column_get(given, row);
        if (!sheet_holds_value(field->type, &value, &cause)) {
            value = (struct value){.is_null = true};
            if (!row_errors_add(errors, row, field->name, &cause))
                return false;
        }
        if (!column_set(kept, row, &value))
            return false;
    }
    return true;
}

static bool write_good_rows(struct flow_operator *op, struct work *work)
{
    struct xlsx_state *state = op->state;
    const struct weir_schema *schema = operator_input_schema(op, 0);
    struct row_errors errors = {.op = op};
    struct batch *kept = batch_create_for(op->buffers, schema, work->input->rows);
    bool fine = kept != NULL;
    for (size_t i = 0; fine && i < schema->count; i++)
        fine = copy_writable_cells(&errors, &schema->fields[i], &work->input->columns[i], &kept->columns[i]);
    fine = fine && row_errors_apply(&errors, work, work->input, &kept) &&
           sheet_writer_add_rows(&state->writer, kept, &work->error);
    row_errors_free(&errors);
    batch_free(kept);
    return fine;
}

static bool write_rows(struct flow_operator *op, struct work *work)
{
    struct xlsx_state *state = op->state;
    uint32_t row = NO_ROW;
    if (!order_guard_scan(&state->guard, work->input, &row))
        return false;
    if (!order_guard_admit(&state->guard, work->input, &row, &work->error)) {
        if (work->error.message[0])
            weir_fail_within(&work->error, "row %u", state->writer.rows + row + 1);
        return fail_in_file(op, &work->error);
    }
    bool written = operator_on_error(op) == ON_ERROR_FAIL
                       ? sheet_writer_add_rows(&state->writer, work->input, &work->error)
                       : write_good_rows(op, work);
    return written || fail_in_file(op, &work->error);
}

static bool prepare_xlsx(struct flow_operator *op, struct weir_error *error)
{
    struct xlsx_state *state = op->state;
    struct shared_workbook *workbook = ((const struct xlsx_config *)op->config)->workbook;
    if (!sheet_writer_finish(&state->writer, error))
        return fail_in_file(op, error);
    operator_count(op, WEIR_TEMPORARY_BYTES, state->writer.draft->written);
    uint64_t count = state->writer.cells_as_text;
    if (count)
        operator_note(op, "wrote %s as text, since Excel has no number or date that is exactly the same",
                      weir_counted_label(count, "value").text);
    if (++workbook->prepared_count < workbook->open_count)
        return true;
    state->prepared = workbook->edit.file;
    return workbook_edit_save(&workbook->edit, op, error);
}

static struct file *prepared_file(const struct flow_operator *op)
{
    return ((const struct xlsx_state *)op->state)->prepared;
}

static void close_xlsx(struct flow_operator *op)
{
    struct xlsx_state *state = op->state;
    struct shared_workbook *workbook = ((const struct xlsx_config *)op->config)->workbook;
    if (--workbook->open_count == 0)
        workbook_edit_close(&workbook->edit);
    order_guard_free(&state->guard);
}

const struct component_def xlsx_destination_component = {
    .type = {.name = "xlsx_destination",
             .title = "Excel Destination",
             .summary = "Writes a sheet of an Excel workbook",
             .synonyms = "xlsx, to_excel, workbook, spreadsheet",
             .manual = "Numbers, dates and times become real ones, and text stays text even when it starts with `=`. "
                       "A value that Excel cannot hold exactly, such as a number of more than 15 digits, is written as "
                       "text. Text that is too long for a cell is a row error. "
                       "The sheet is added or replaced, and the workbook's other sheets are kept.\n\n"
                       "[Excel](excel.md) has the rules and the limits.\n\n"
                       "```yaml\n"
                       "report: {type: xlsx_destination, input: totals, path: totals.xlsx, sheet: Totals}\n"
                       "```\n",
             .order_rule = "Rows are written as they arrive; `order` checks that they arrive so.",
             .file_extension = "xlsx",
             .group = WEIR_DESTINATION,
             .blocking = WEIR_STREAMING,
             .properties = PROPERTIES(
                 &input_property, &destination_path_property,
                 PROPERTY(.key = "sheet", .kind = WEIR_PROPERTY_TEXT, .default_value = "Sheet1",
                          .help = "The name of the sheet to add or replace"),
                 PROPERTY(.key = "header", .kind = WEIR_PROPERTY_BOOL, .default_value = "true",
                          .help = "Whether a row of names comes first"),
                 PROPERTY(.key = "append", .kind = WEIR_PROPERTY_BOOL, .default_value = "false",
                          .help = "Adds the rows below those that the sheet has, under the headings of their names"),
                 &order_property, &keep_on_failure_property, &on_error_property),
             .outputs = OUTPUTS(ERROR_OUTPUT)},
    .check = check_xlsx_destination,
    .shares_written_file = true,
    .state_size = sizeof(struct xlsx_state),
    .open = open_xlsx,
    .deliver = write_rows,
    .prepare = prepare_xlsx,
    .prepared_file = prepared_file,
    .close = close_xlsx,
};
