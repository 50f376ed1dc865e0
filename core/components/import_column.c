#include "components/common/row_paths.h"
#include "data/values/parse.h"
#include "exec/row_errors.h"
#include "io/files/encoding.h"
#include "io/files/text_input.h"

#include <string.h>

#define MAX_FILE_BYTES (1024 * MEGABYTE)

struct import_config {
    struct row_paths paths;
    bool is_text;
};

static bool check_import(struct check *check)
{
    const struct weir_output *input = check_input(check, 0);
    struct import_config *config = check_config(check, sizeof *config);
    struct weir_schema schema;
    if (!config || !check_row_paths(check, &config->paths))
        return false;
    config->is_text = setting_text(&check->settings, "encoding");
    if (!schema_copy(check->arena, &schema, &input->schema) ||
        !check_new_column(check, "column", &schema, TYPE_OF(config->is_text ? WEIR_TEXT : WEIR_BYTES)))
        return false;
    check_set_output(check, 0, &schema, &input->order);
    return check_set_error_output(check, &input->schema);
}

/* These two stop once `content` is longer than `max`. */
static bool read_bytes(struct flow_operator *op, const char *path, size_t max, struct weir_text *content,
                       struct weir_error *error)
{
    char block[16 * KILOBYTE];
    struct file *file = file_open(op->host, path, error);
    bool fine = file != NULL;
    for (size_t got = sizeof block; fine && got == sizeof block && content->length <= max && !content->failed;)
        if ((fine = file_read(file, block, sizeof block, &got, error)))
            weir_text_append(content, block, got);
    file_close(file);
    return fine;
}

static bool read_text(struct flow_operator *op, const char *path, size_t max, struct weir_text *content,
                      struct weir_error *error)
{
    const struct import_config *config = op->config;
    struct text_input input;
    bool fine = text_input_open(&input, op->buffers, path, config->paths.encoding, op->stopping, error);
    for (struct span text = {.length = 1}; fine && text.length && content->length <= max && !content->failed;) {
        if ((fine = stream_peek(input.text, 1, &text, error))) {
            weir_text_append(content, text.bytes, text.length);
            stream_skip(input.text, text.length);
        }
    }
    text_input_close(&input);
    return fine &&
           (content->length > max || content->failed || utf8_is_valid(weir_text_string(content), content->length) ||
            weir_fail_setting(error, "encoding", "%s is not valid text in this encoding; set encoding", path));
}

static bool fail_large_file(const struct flow_operator *op, const char *path, size_t read, struct weir_error *error)
{
    struct stat status;
    size_t size = path_status(path, &status) ? MAX(read, (size_t)status.st_size) : read;
    return size > MAX_FILE_BYTES ? weir_fail(error, "%s is past the limit of 1 GB", path)
                                 : fail_large_row(op->buffers, size, path, error);
}

static bool read_files(struct flow_operator *op, struct work *work, struct column *column, struct row_errors *errors,
                       struct weir_text *content)
{
    const struct import_config *config = op->config;
    size_t max = MIN(op->max_row_bytes, MAX_FILE_BYTES), total = 0;
    for (uint32_t row = 0; row < work->input->rows; row++) {
        char path[PATH_MAX];
        struct weir_error cause = {0};
        bool is_null = column_is_null(&work->input->columns[config->paths.column], row);
        weir_text_truncate(content, 0);
        bool is_read = !is_null && row_path(&config->paths, work->input, row, path, &cause) &&
                       (config->is_text ? read_text : read_bytes)(op, path, max, content, &cause);
        if (content->failed || (*op->stopping && !weir_fail(&work->error, "cancelled")))
            return false;
        if (((total += content->length) > op->max_buffer_bytes || content->length > max) && work_wants_less(work))
            return false;
        if (content->length > max)
            return fail_large_file(op, path, content->length, &work->error);
        if (!is_null && !is_read && !(cause.message[0] && row_errors_add(errors, row, config->paths.name, &cause)))
            return false;
        struct value value = {.is_null = !is_read, .span = {weir_text_string(content), is_read ? content->length : 0}};
        if (!column_set(column, row, &value))
            return false;
    }
    return true;
}

static bool import_files(struct flow_operator *op, struct work *work)
{
    const struct batch *input = work->input;
    struct row_errors errors = {.op = op};
    struct weir_text content = {.memory = op->buffers};
    struct batch *result = batch_create(op->buffers, input->column_count + 1, input->rows);
    for (size_t i = 0; result && i < input->column_count; i++)
        result->columns[i] = column_share(&input->columns[i]);
    bool fine = result &&
                column_create(&result->columns[input->column_count], op->buffers, STORE_BYTES, input->rows, 0) &&
                read_files(op, work, &result->columns[input->column_count], &errors, &content) &&
                row_errors_apply(&errors, work, input, &result);
    weir_text_free(&content);
    row_errors_free(&errors);
    if (!fine)
        batch_free(result);
    return fine && work_emit(work, 0, result);
}

const struct component_def import_column_component = {
    .type = {.name = "import_column",
             .title = "Import Column",
             .summary = "Adds the content of the file that each row names",
             .manual =
                 "The new column is `bytes`, or `text` if `encoding` is set. A NULL path gives NULL. A file that "
                 "cannot be read is a row error.\n\n"
                 "```yaml\n"
                 "photos: {type: import_column, input: people, path_column: File, folder: photos, column: Photo}\n"
                 "```\n",
             .order_rule = "Keeps the input's order.",
             .group = WEIR_TRANSFORMATION,
             .blocking = WEIR_STREAMING,
             .properties = PROPERTIES(
                 &input_property, &path_column_property, &row_folder_property,
                 PROPERTY(.key = "column", .kind = WEIR_PROPERTY_TEXT, .default_value = "Content",
                          .help = "The new column"),
                 PROPERTY(.key = "encoding", .kind = WEIR_PROPERTY_TEXT, .choices = common_encodings,
                          .help = "Reads the files as text in this encoding, unless a byte-order mark tells another"),
                 &on_error_property),
             .outputs = OUTPUTS(MAIN_OUTPUT, ERROR_OUTPUT)},
    .check = check_import,
    .process = import_files,
};
