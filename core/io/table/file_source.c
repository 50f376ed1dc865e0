#include "io/table/file_source.h"

#include "io/table/table_header.h"
#include "plan/checker.h"

/* The rows that a flow before this one writes to the path as CSV, under a header; or NULL. */
static const struct weir_output *rows_to_be_written(struct check *check, const char *path)
{
    for (const struct weir_flow *flow = check->plan->flows; flow < check->flow; flow++) {
        WEIR_EACH (writer, flow->components, flow->component_count) {
            const char *extension = writer->type ? writer->type->file_extension : NULL;
            if (!extension || strcmp(extension, "csv") != 0 || !writer->internal->runnable)
                continue;
            struct settings settings = {writer->node, writer->type->properties, check->plan};
            const char *written = setting_path(&settings, "path", check->arena, &(struct weir_error){0});
            if (written && strcmp(written, path) == 0 && setting_bool(&settings, "header"))
                return weir_input_source(writer->inputs);
        }
    }
    return NULL;
}

/* A file that its job has yet to write gets the columns that it will have, so that the rest can be checked. */
static void foresee_columns(struct check *check, struct file_source *source)
{
    const struct weir_output *rows = check_is_in_job(check) && setting_bool(&check->settings, "header")
                                         ? rows_to_be_written(check, source->files.paths[0])
                                         : NULL;
    struct weir_schema columns;
    if (!rows || !schema_copy(check->arena, &columns, &rows->schema))
        return;
    WEIR_EACH (field, columns.fields, columns.count)
        field->type = TYPE_OF(WEIR_TEXT);
    if (columns_declare(&columns, &source->columns, check->arena, &(struct weir_error){0}))
        source->columns = columns;
}

/* True if the check may go by the declared columns. */
static bool check_files_missing(struct check *check, struct file_source *source)
{
    struct source_files *files = &source->files;
    struct weir_error error;
    foresee_columns(check, source);
    bool has_declared = source->columns.count > 0;
    bool is_pattern = strpbrk(files->paths[0] + files->folder_length, "*?");
    weir_fail(&error, is_pattern ? "no file matches %s" : "there is no file %s", files->paths[0]);
    if (setting_is(&check->settings, if_missing_property.key, "empty")) {
        files->count = 0;
        source->absence = weir_arena_text(check->arena, error.message);
        return source->absence != NULL;
    }
    if (check->about_to_run || !has_declared)
        return check_source_missing(check, "path", &error);
    check->component->caution = weir_arena_format(check->arena, "%s yet", error.message);
    return check->component->caution && (source->is_strict || check_source_declared(check, "path", error.message));
}

static bool read_schema(struct check *check, struct file_source *source, const struct file_format *format,
                        const struct weir_schema *declared, struct file_schema *schema)
{
    struct weir_schema_cache *cache = check->options && !format->is_uncached ? check->options->schemas : NULL;
    struct weir_text key = {.memory = check->arena->memory};
    bool is_cacheable = cache && schema_cache_key(&key, check, source->files.paths[0], declared), fine;
    if (is_cacheable && schema_cache_get(cache, key.bytes, check->arena, schema)) {
        fine = !schema->error.message[0] && columns_declare(&schema->columns, declared, check->arena, &schema->error);
    } else {
        fine = format->read_schema(check, source, declared, schema);
        /* Only a failure that names a setting is sure to come again. */
        if (is_cacheable && (fine || schema->error.property[0]))
            schema_cache_put(cache, key.bytes, schema);
    }
    weir_text_free(&key);
    return fine;
}

static bool find_columns(struct check *check, struct file_source *source, const struct file_format *format,
                         const struct weir_schema *declared, struct text_style *style)
{
    const struct source_files *files = &source->files;
    source->columns = *declared;
    if (files->is_pipe && format->pipe_refusal)
        return check_problem(check, "path", "%s", format->pipe_refusal);
    if (files->is_missing)
        return check_files_missing(check, source);
    /* Only the last check may read a pipe. A run leaves all to that one, which will know every column. */
    if (files->is_pipe && !check->about_to_run)
        return declared->count > 0 && !check->stopping ? check_source_declared(check, "path", "only a run reads a pipe")
                                                       : check_source_unread(check);
    /* What an earlier run left there says nothing of what this one will. */
    if (format->is_written_whole && check->stopping && !check->about_to_run &&
        checker_earlier_flow_writes(check->checker, files->paths[0]))
        return check_source_unread(check);
    /* In a job, what is wrong with a file fails the flow's task, so that other tasks can react. */
    bool is_early = check_is_in_job(check) && check->stopping;
    if (is_early && checker_earlier_flow_writes(check->checker, files->paths[0]))
        return check_files_missing(check, source);
    struct file_schema schema = {0}, undeclared = {0};
    if (read_schema(check, source, format, declared, &schema)) {
        source->columns = schema.columns;
        source->window_bytes = schema.window_bytes;
        style->comma_is_likely = schema.comma_is_likely;
        check_needs_memory(check, schema.window_bytes, "the zstd window of its file");
        check->component->other_side = schema.columns;
        return is_early || check_strict_columns(check, &schema.columns, declared);
    }
    if (is_early && schema.error.message[0])
        return check_files_missing(check, source);
    /* So that the designer can offer the file's names in place of a declared one that it lacks. */
    if (!files->is_pipe && strcmp(schema.error.property, "columns") == 0 &&
        read_schema(check, source, format, &(struct weir_schema){0}, &undeclared))
        check->component->other_side = undeclared.columns;
    return check_error(check, "path", &schema.error);
}

static bool check_max_lengths(struct check *check, struct file_source *source)
{
    const char *key = max_lengths_property.key;
    size_t count, column;
    const struct weir_node *entries = setting_items(&check->settings, key, &count);
    if (count && !(source->max_lengths = WEIR_ARENA_NEW(check->arena, size_t, source->columns.count + 1)))
        return false;
    WEIR_EACH (entry, entries, count) {
        int64_t length;
        if (!check_column(check, key, &source->columns, entry->key, &column))
            return false;
        if (source->columns.fields[column].type.kind != WEIR_TEXT || !text_as_int(entry->text, &length) || length < 1)
            return check_problem_at(check, key, entry, "%s should be a text column, with a length from 1", entry->key);
        source->max_lengths[column] = (size_t)length;
    }
    return true;
}

bool check_file_source(struct check *check, struct file_source *source, const struct file_format *format,
                       const struct weir_schema *declared, struct text_style style)
{
    if (setting_is(&check->settings, if_missing_property.key, "empty") && declared->count == 0)
        return check_problem(check, "columns",
                             "with if_missing: empty, declare the columns that a missing file stands for");
    source->is_strict = setting_bool(&check->settings, strict_columns_property.key);
    if (!check_source_files(check, &source->files) || !find_columns(check, source, format, declared, &style))
        return false;
    struct weir_schema schema;
    struct weir_order claimed;
    const char *key = file_name_column_property.key, *name_column = setting_text(&check->settings, key);
    check->component->other_side = source->columns;
    const char *sheet_key = "sheet_name_column", *sheet_column = setting_text(&check->settings, sheet_key);
    source->names_files = name_column != NULL;
    source->names_sheets = sheet_column != NULL;
    if (!check_max_lengths(check, source) || !schema_copy(check->arena, &schema, &source->columns) ||
        (sheet_column && !check_add_column(check, sheet_key, &schema, sheet_column, TYPE_OF(WEIR_TEXT))) ||
        (name_column && !check_add_column(check, key, &schema, name_column, TYPE_OF(WEIR_TEXT))) ||
        !check_declared_order(check, &schema, &claimed, &source->order))
        return false;
    check_set_output(check, 0, &schema, &claimed);
    if (!check_set_error_output(check, &schema))
        return false;
    WEIR_EACH (output, check->component->outputs, check->component->output_count)
        WEIR_EACH (field, output->schema.fields, output->schema.count)
            if (field->type.kind == WEIR_TEXT)
                field->type = text_type_of(&style);
    return true;
}
