/* Contents wait in a spill file, since the files can join the commit only once the flow has finished. */
#include "base/file_changes.h"
#include "base/name_table.h"
#include "components/common/row_paths.h"
#include "exec/row_errors.h"
#include "io/files/encoding.h"
#include "io/text/text_format.h"

#include <string.h>

enum if_exists { EXISTING_IS_ERROR, EXISTING_IS_REPLACED, EXISTING_IS_APPENDED_TO };

struct export_config {
    struct row_paths paths;
    size_t column;
    enum if_exists if_exists;
};

struct spilled_content {
    uint64_t offset, length;
    struct spilled_content *next;
};

struct exported_file {
    const char *path;
    struct spilled_content *first, *last;
    struct exported_file *next;
};

struct export_state {
    struct spill_file contents;
    struct weir_arena arena;
    struct name_table by_key;
    struct exported_file *files;
};

static bool check_export(struct check *check)
{
    const struct weir_schema *input = &check_input(check, 0)->schema;
    struct export_config *config = check_config(check, sizeof *config);
    if (!config || !check_row_paths(check, &config->paths) ||
        !check_column(check, "column", input, setting_text(&check->settings, "column"), &config->column))
        return false;
    const struct weir_field *field = &input->fields[config->column];
    if (storage_of(field->type) != STORE_BYTES)
        return check_problem(check, "column", "%s is %s; cast it to text or bytes first", field->name,
                             weir_type_label(field->type).text);
    config->if_exists = setting_choice(&check->settings, "if_exists");
    if (setting_node(&check->settings, "byte_order_mark"))
        config->paths.wants_bom = setting_bool(&check->settings, "byte_order_mark");
    if (field->type.kind == WEIR_BYTES && (config->paths.encoding || config->paths.wants_bom))
        return check_problem(check, "column", "%s is bytes, which have no encoding or byte-order mark", field->name);
    return check_set_error_output(check, input);
}

static bool open_export(struct flow_operator *op, struct weir_error *error)
{
    (void)error;
    struct export_state *state = op->state;
    *state = (struct export_state){
        spill_file_start(operator_temporary_target(op)), {.memory = op->memory}, {.arena = &state->arena}, NULL};
    return true;
}

/* `room` is empty, and `*text` may come to lie in it. */
static bool encode(const struct row_paths *paths, struct span *text, struct weir_text *room, struct weir_error *error)
{
    size_t stopped_at;
    if (!paths->encoding || !text->length)
        return true;
    if (!encode_text(paths->encoding, *text, room, &stopped_at, error))
        return false;
    if (stopped_at < text->length)
        return weir_fail_setting(error, "encoding", "%s cannot be written in %s",
                                 weir_excerpt(text->bytes + stopped_at, text->length - stopped_at).text,
                                 paths->encoding);
    *text = (struct span){weir_text_string(room), room->length};
    return true;
}

static bool keep_content(struct flow_operator *op, const char *path, const char *key, struct span bytes,
                         struct weir_error *error)
{
    struct export_state *state = op->state;
    struct exported_file *file = name_table_get(&state->by_key, key);
    struct spilled_content *content = WEIR_ARENA_NEW(&state->arena, struct spilled_content, 1);
    if (!file && (file = WEIR_ARENA_NEW(&state->arena, struct exported_file, 1))) {
        *file = (struct exported_file){.path = weir_format(&state->arena, "%s", path), .next = state->files};
        name_table_put(&state->by_key, weir_format(&state->arena, "%s", key), state->files = file);
    }
    if (!file || !content || state->arena.exhausted)
        return false;
    *content = (struct spilled_content){.offset = spill_file_size(&state->contents), .length = bytes.length};
    bool appends = ((const struct export_config *)op->config)->if_exists == EXISTING_IS_APPENDED_TO;
    *(appends && file->last ? &file->last->next : &file->first) = content;
    file->last = content;
    return !bytes.length || spill_file_append(&state->contents, bytes.bytes, bytes.length, NULL, error);
}

static bool export_row(struct flow_operator *op, struct work *work, uint32_t row, struct row_errors *errors)
{
    const struct export_config *config = op->config;
    const struct export_state *state = op->state;
    struct span bytes = column_span(&work->input->columns[config->column], row);
    struct weir_text room = {.memory = op->buffers};
    struct weir_error cause = {0};
    char path[PATH_MAX];
    bool is_good =
        row_path(&config->paths, work->input, row, path, &cause) && encode(&config->paths, &bytes, &room, &cause);
    struct path_key key = is_good ? path_key(path) : (struct path_key){0};
    if (is_good && config->if_exists == EXISTING_IS_ERROR &&
        (weir_file_exists(path) || name_table_get(&state->by_key, key.text)))
        is_good = weir_fail_setting(&cause, "if_exists", "%s exists, or an earlier row names it; set if_exists", path);
    bool fine = is_good ? keep_content(op, path, key.text, bytes, &work->error)
                        : cause.message[0] && row_errors_add(errors, row, config->paths.name, &cause);
    weir_text_free(&room);
    return fine;
}

static bool export_rows(struct flow_operator *op, struct work *work)
{
    const struct column *paths = &work->input->columns[((const struct export_config *)op->config)->paths.column];
    struct row_errors errors = {.op = op};
    bool fine = true;
    for (uint32_t row = 0; fine && row < work->input->rows; row++)
        fine = column_is_null(paths, row) || export_row(op, work, row, &errors);
    fine = fine && row_errors_apply(&errors, work, work->input, NULL);
    row_errors_free(&errors);
    return fine;
}

static bool copy_bytes(struct file *from, struct spilled_content range, struct file *to, struct weir_error *error)
{
    char block[16 * KILOBYTE];
    for (size_t size; (size = MIN(range.length, sizeof block)); range.offset += size, range.length -= size)
        if (!file_read_at(from, block, size, range.offset, error) || !file_write(to, block, size, error))
            return false;
    return true;
}

/* With what the file holds already, or else with any byte-order mark. */
static bool begin_file(struct flow_operator *op, const char *path, struct file *file, struct weir_error *error)
{
    const struct export_config *config = op->config;
    if (config->if_exists != EXISTING_IS_REPLACED)
        file_guard_target(file);
    if (config->if_exists == EXISTING_IS_APPENDED_TO && weir_file_exists(path)) {
        struct file *old = file_open(op->host, path, error);
        bool copied = old && copy_bytes(old, (struct spilled_content){.length = file_size(old)}, file, error);
        file_close(old);
        return copied;
    }
    struct weir_text room = {.memory = op->buffers};
    struct span mark = span_of(config->paths.wants_bom ? BYTE_ORDER_MARK : "");
    bool written = encode(&config->paths, &mark, &room, error) && file_write(file, mark.bytes, mark.length, error);
    weir_text_free(&room);
    return written;
}

static bool write_files(struct flow_operator *op, struct weir_error *error)
{
    struct export_state *state = op->state;
    bool fine = true;
    for (const struct exported_file *exported = state->files; fine && exported; exported = exported->next) {
        struct file *file = file_create_aside(op->host, exported->path, error);
        fine = file && (!*op->stopping || weir_fail(error, "cancelled")) && begin_file(op, exported->path, file, error);
        for (const struct spilled_content *content = exported->first; fine && content; content = content->next)
            fine = copy_bytes(state->contents.stripes[0].file, *content, file, error);
        fine = fine && file_prepare(file, error) && changes_put(changes_in_use(), file, false, error);
        file_close(file);
    }
    return fine;
}

static void close_export(struct flow_operator *op)
{
    struct export_state *state = op->state;
    spill_file_clear(&state->contents);
    weir_arena_clear(&state->arena);
}

const struct component_def export_column_component = {
    .type = {.name = "export_column",
             .title = "Export Column",
             .summary = "Writes a column of each row to the file that the row names",
             .manual =
                 "The files appear once the whole flow has succeeded, in folders that are made as needed. A row "
                 "with a NULL path writes nothing, and a NULL content gives an empty file. The list of files is "
                 "kept in memory.\n\n"
                 "```yaml\n"
                 "photos: {type: export_column, input: people, path_column: File, folder: photos, column: Photo}\n"
                 "```\n",
             .order_rule = "Rows that name one file replace it, or are appended to it, as they arrive.",
             .group = WEIR_DESTINATION,
             .blocking = WEIR_STREAMING,
             .properties = PROPERTIES(
                 &input_property, &path_column_property, &row_folder_property,
                 PROPERTY(.key = "column", .kind = WEIR_PROPERTY_COLUMN, .required = true,
                          .help = "The text or bytes to write"),
                 PROPERTY(.key = "if_exists", .kind = WEIR_PROPERTY_CHOICE, .default_value = "error",
                          .choices = CHOICES([EXISTING_IS_ERROR] = "error", [EXISTING_IS_REPLACED] = "replace",
                                             [EXISTING_IS_APPENDED_TO] = "append"),
                          .help = "For a file that is there already, or that an earlier row names"),
                 &destination_encoding_property, &byte_order_mark_property, &on_error_property),
             .outputs = OUTPUTS(ERROR_OUTPUT)},
    .check = check_export,
    .state_size = sizeof(struct export_state),
    .open = open_export,
    .deliver = export_rows,
    .prepare = write_files,
    .close = close_export,
};
