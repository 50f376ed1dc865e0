#include "formats/file_source.h"

#include "formats/text_format.h"

bool check_files_missing(struct check *check, const struct source_files *files, bool has_declared)
{
    struct weir_error error;
    bool is_pattern = strpbrk(files->paths[0] + files->folder_length, "*?");
    weir_fail(&error, is_pattern ? "no file matches %s" : "there is no file %s", files->paths[0]);
    if (check->about_to_run || !has_declared)
        return check_source_missing(check, "path", &error);
    check->component->caution = weir_arena_format(check->arena, "%s yet", error.message);
    return check->component->caution != NULL;
}

bool check_file_outputs(struct check *check, const struct weir_schema *columns, bool *names_files,
                        struct key_spec *order)
{
    struct weir_schema schema;
    struct weir_order claimed;
    const char *key = file_name_column_property.key, *name_column = setting_text(&check->settings, key);
    check->component->other_side = *columns;
    *names_files = name_column != NULL;
    if (!schema_copy(check->arena, &schema, columns) ||
        (name_column && !check_add_column(check, key, &schema, name_column, TYPE_OF(WEIR_TEXT))) ||
        !check_claimed_order(check, &schema, &claimed, order))
        return false;
    check_set_output(check, 0, &schema, &claimed);
    return check_set_error_output(check, &schema);
}

void note_skipped_rows(struct step *step, uint64_t titles, uint64_t empty, uint64_t ignored,
                       const struct weir_error *first_ignored)
{
    if (titles > 0)
        step_note(step, "skipped %s above the header", weir_counted_label(titles, "title row").text);
    if (empty > 0)
        step_note(step, "skipped %s; keep_empty_rows: true reads them as NULLs",
                  weir_counted_label(empty, "empty row").text);
    if (ignored > 0)
        step_note(step, "put NULL for what could not be read in %s, first at %s",
                  weir_counted_label(ignored, "row").text, first_ignored->message);
}
