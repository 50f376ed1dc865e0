#include "io/text/source/text_source.h"

#define LOOK_AHEAD_BYTES (64 * MEGABYTE)

struct text_source *text_source_begin_check(struct check *check)
{
    struct weir_error error = {0};
    struct text_source *source = check_config(check, sizeof *source);
    if (!source)
        return NULL;
    if (!text_format_from_settings(&source->format, &check->settings, check->arena, &error)) {
        check_error(check, NULL, &error);
        return NULL;
    }
    return check_column_types(check, "columns", &source->format.header.declared) ? source : NULL;
}

static void close_kept_table(void *kept)
{
    text_table_close(*(struct text_table **)kept);
}

/* A header that ends with a delimiter has either a spare one or a column with no name, and only a value tells which.
 * A value beyond LOOK_AHEAD_BYTES is a row error. Failures here are ignored, since the run will meet them too. */
static size_t look_for_late_columns(const struct check *check, const struct text_source *source, size_t width)
{
    size_t bytes = LOOK_AHEAD_BYTES;
    for (size_t index = 0, fields = SIZE_MAX; index < source->base.files.count && bytes > 0 && width < fields;
         index++) {
        struct weir_error ignored = {0};
        struct text_table *table = text_table_open(check->arena->memory, source->base.files.paths[index],
                                                   &source->format, check->stopping, &ignored);
        fields = table ? MIN(fields, table->layout.header_fields) : 0;
        if (width < fields && !text_table_measure(table, &width, &bytes, &ignored))
            fields = 0;
        text_table_close(table);
    }
    return width;
}

/* This costs far less than finding the delimiter. */
static bool begins_with_semicolons(const struct check *check, const struct text_format *format, const char *path)
{
    struct weir_error ignored = {0};
    struct text_input input = {0};
    struct span head;
    bool found = text_input_open(&input, check->arena->memory, path, format->encoding, check->stopping, &ignored) &&
                 stream_peek(input.text, 16 * KILOBYTE, &head, &ignored) && head.length > 0 &&
                 memchr(head.bytes, ';', head.length);
    text_input_close(&input);
    return found;
}

/* Casts go by one style for all of a source's text, so a semicolon file anywhere in a pattern makes 2.500 ambiguous. */
static bool has_later_semicolons(const struct check *check, const struct text_source *source)
{
    const struct text_format *format = &source->format;
    if (format->layout.widths || format->layout.dialect.delimiter_length || format->cells.style.decimal_mark)
        return false;
    bool found = false;
    for (size_t index = 1; index < source->base.files.count && !found; index++) {
        if (!begins_with_semicolons(check, format, source->base.files.paths[index]))
            continue;
        struct text_table *table = text_table_open(check->arena->memory, source->base.files.paths[index], format,
                                                   check->stopping, &(struct weir_error){0});
        found = table && table->cells.style.comma_is_likely;
        text_table_close(table);
    }
    return found;
}

static bool read_text_schema(struct check *check, struct file_source *base, const struct weir_schema *declared,
                             struct file_schema *schema)
{
    struct text_source *source = (struct text_source *)base;
    struct weir_memory *memory = check->arena->memory;
    struct text_format format = source->format;
    format.header.declared = *declared;
    if (base->files.is_pipe) {
        source->open_pipe = WEIR_ARENA_NEW(check->arena, struct text_table *, 1);
        if (!source->open_pipe || !check_keep(check, source->open_pipe, close_kept_table))
            return false;
    }
    struct text_table *table = text_table_open(memory, base->files.paths[0], &format, check->stopping, &schema->error);
    if (table && check->about_to_run && !base->files.is_pipe && table->columns.count < table->layout.header_fields)
        format.header.min_columns = look_for_late_columns(check, source, table->columns.count);
    if (table && format.header.min_columns > table->columns.count) {
        text_table_close(table);
        table = text_table_open(memory, base->files.paths[0], &format, check->stopping, &schema->error);
    }
    if (!table)
        return false;
    schema->comma_is_likely =
        table->cells.style.comma_is_likely || (check->about_to_run && has_later_semicolons(check, source));
    schema->window_bytes = table->input.text->window_bytes;
    bool copied = schema_clone(check->arena, &schema->columns, &table->columns);
    if (source->open_pipe)
        *source->open_pipe = table;
    else
        text_table_close(table);
    return copied;
}

bool text_source_finish_check(struct check *check, struct text_source *source)
{
    static const struct file_format text_files = {.read_schema = read_text_schema, .is_written_whole = true};
    struct text_format *format = &source->format;
    if (!check_file_source(check, &source->base, &text_files, &format->header.declared, format->cells.style))
        return false;
    format->header.min_columns = source->base.columns.count;
    return true;
}
