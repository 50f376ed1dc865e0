#include "io/text/source/text_source.h"
#include "plan/checker.h"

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

static bool copy_columns(struct weir_schema *copy, const struct weir_schema *columns, struct weir_arena *arena)
{
    if (!schema_copy(arena, copy, columns))
        return false;
    for (size_t column = 0; column < copy->count; column++)
        copy->fields[column].name = weir_arena_text(arena, columns->fields[column].name);
    return !arena->exhausted;
}

/* So that the designer can offer the file's names in place of a declared one that it lacks. */
static void describe_undeclared(struct check *check, const struct text_source *source)
{
    struct text_format format = source->format;
    struct weir_error ignored = {0};
    format.header.declared = (struct weir_schema){0};
    struct text_table *table = text_table_open(check->arena->memory, source->files.paths[0], &format, NULL, &ignored);
    if (table && !copy_columns(&check->component->other_side, &table->columns, check->arena))
        check->component->other_side = (struct weir_schema){0};
    text_table_close(table);
}

/* A header that ends with a delimiter has either a spare one or a column with no name, and only a value tells which.
 * One that comes later still is a row error. What goes wrong here is left for the run to meet in its turn. */
static size_t look_for_late_columns(const struct check *check, const struct text_source *source, size_t width)
{
    size_t bytes = LOOK_AHEAD_BYTES;
    for (size_t index = 0, fields = SIZE_MAX; index < source->files.count && bytes > 0 && width < fields; index++) {
        struct weir_error ignored = {0};
        struct text_table *table = text_table_open(check->arena->memory, source->files.paths[index], &source->format,
                                                   check->stopping, &ignored);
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

/* Casts go by one style for all of a source's text, so a semicolon file anywhere in a pattern puts 2.500 in doubt. */
static bool has_later_semicolons(const struct check *check, const struct text_source *source)
{
    const struct text_format *format = &source->format;
    if (format->layout.widths || format->layout.dialect.delimiter_length || format->cells.style.decimal_mark)
        return false;
    bool found = false;
    for (size_t index = 1; index < source->files.count && !found; index++) {
        if (!begins_with_semicolons(check, format, source->files.paths[index]))
            continue;
        struct text_table *table = text_table_open(check->arena->memory, source->files.paths[index], format,
                                                   check->stopping, &(struct weir_error){0});
        found = table && table->cells.style.comma_is_likely;
        text_table_close(table);
    }
    return found;
}

static struct text_table *open_first_table(const struct check *check, struct text_source *source,
                                           struct weir_error *error)
{
    struct weir_memory *memory = check->arena->memory;
    struct text_table *table = text_table_open(memory, source->files.paths[0], &source->format, check->stopping, error);
    if (!table)
        return NULL;
    size_t width = table->columns.count;
    if (check->about_to_run && !source->files.is_pipe && width < table->layout.header_fields)
        width = look_for_late_columns(check, source, width);
    source->format.header.min_columns = width;
    if (width == table->columns.count)
        return table;
    text_table_close(table);
    return text_table_open(memory, source->files.paths[0], &source->format, check->stopping, error);
}

static bool read_columns(struct check *check, struct text_source *source)
{
    struct weir_error error = {0};
    if (source->files.is_pipe) {
        source->open_pipe = WEIR_ARENA_NEW(check->arena, struct text_table *, 1);
        if (!source->open_pipe || !check_keep(check, source->open_pipe, close_kept_table))
            return false;
    }
    struct text_table *table = open_first_table(check, source, &error);
    if (!table) {
        if (!source->files.is_pipe && strcmp(error.property, "columns") == 0)
            describe_undeclared(check, source);
        return check_error(check, "path", &error);
    }
    source->format.cells.style = table->cells.style;
    source->window_bytes = table->input.text->window_bytes;
    check_needs_memory(check, source->window_bytes, "the zstd window of its file");
    bool copied = copy_columns(&source->columns, &table->columns, check->arena);
    if (source->open_pipe)
        *source->open_pipe = table;
    else
        text_table_close(table);
    return copied;
}

static bool find_columns(struct check *check, struct text_source *source)
{
    const struct source_files *files = &source->files;
    source->columns = source->format.header.declared;
    if (files->is_missing)
        return check_files_missing(check, files, source->columns.count > 0);
    /* Only the last check may read a pipe. A run leaves all to that one, which will know every column. */
    if (files->is_pipe && !check->about_to_run)
        return source->columns.count > 0 && !check->stopping
                   ? check_source_declared(check, "path", "only a run reads a pipe")
                   : check_source_unread(check);
    /* What an earlier run left there says nothing of what this one will. */
    if (check->stopping && !check->about_to_run && checker_earlier_flow_writes(check->checker, files->paths[0]))
        return check_source_unread(check);
    return read_columns(check, source);
}

bool text_source_finish_check(struct check *check, struct text_source *source)
{
    if (!check_source_files(check, &source->files) || !find_columns(check, source) ||
        !check_file_outputs(check, &source->columns, &source->names_files, &source->order))
        return false;
    struct text_style style = source->format.cells.style;
    style.comma_is_likely = style.comma_is_likely || (check->about_to_run && has_later_semicolons(check, source));
    check_text_style(check, &style);
    return true;
}
