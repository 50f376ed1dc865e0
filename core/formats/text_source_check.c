#include "formats/text_source.h"
#include "plan/checker.h"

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

static bool read_columns(struct check *check, struct text_source *source)
{
    struct weir_error error = {0};
    if (source->files.is_pipe) {
        source->open_pipe = WEIR_ARENA_NEW(check->arena, struct text_table *, 1);
        if (!source->open_pipe || !check_keep(check, source->open_pipe, close_kept_table))
            return false;
    }
    struct text_table *table =
        text_table_open(check->arena->memory, source->files.paths[0], &source->format, check->stopping, &error);
    if (!table) {
        if (!source->files.is_pipe && strcmp(error.property, "columns") == 0)
            describe_undeclared(check, source);
        return check_error(check, "path", &error);
    }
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
        return (source->columns.count > 0 && !check->stopping) || check_source_unread(check);
    /* What an earlier run left there says nothing of what this one will. */
    if (check->stopping && !check->about_to_run && checker_earlier_flow_writes(check->checker, files->paths[0]))
        return check_source_unread(check);
    return read_columns(check, source);
}

bool text_source_finish_check(struct check *check, struct text_source *source)
{
    return check_source_files(check, &source->files) && find_columns(check, source) &&
           check_file_outputs(check, &source->columns, &source->names_files, &source->order);
}
