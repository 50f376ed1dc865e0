#include "components/common/row_paths.h"

#include "io/files/encoding.h"
#include "project/windows_path.h"

#include <stdio.h>
#include <string.h>

const struct weir_property path_column_property = {
    .key = "path_column", .kind = WEIR_PROPERTY_COLUMN, .required = true, .help = "The column with each file's path"};

const struct weir_property row_folder_property = {.key = "folder",
                                                  .kind = WEIR_PROPERTY_TEMPLATE,
                                                  .default_value = ".",
                                                  .help = "Where relative paths start; no path may lead out of it"};

bool check_row_paths(struct check *check, struct row_paths *paths)
{
    const struct weir_schema *input = &check_input(check, 0)->schema;
    const char *key = path_column_property.key, *encoding = setting_text(&check->settings, "encoding");
    struct weir_error error = {0};
    if (!check_column(check, key, input, setting_text(&check->settings, key), &paths->column))
        return false;
    check->component->detail = paths->name = input->fields[paths->column].name;
    if (input->fields[paths->column].type.kind != WEIR_TEXT)
        return check_problem(check, key, "%s is %s, and a path is text", paths->name,
                             weir_type_label(input->fields[paths->column].type).text);
    if (encoding && !encoding_resolve(encoding, &paths->encoding, &paths->wants_bom, &error))
        return check_error(check, "encoding", &error);
    const char *folder = setting_path(&check->settings, row_folder_property.key, check->arena, &error);
    paths->folder = folder ? weir_arena_format(check->arena, "%s/.", folder) : NULL;
    return paths->folder || check_error(check, row_folder_property.key, &error);
}

bool row_path(const struct row_paths *paths, const struct batch *batch, uint32_t row, char path[PATH_MAX],
              struct weir_error *error)
{
    struct span given = column_span(&batch->columns[paths->column], row);
    struct weir_label shown = weir_excerpt(given.bytes, given.length);
    size_t start = given.length && *given.bytes == '/' ? 0 : strlen(paths->folder) - strlen(".");
    struct stat status;
    if (!given.length || start + given.length >= PATH_MAX || memchr(given.bytes, '\0', given.length))
        return weir_fail(error, "%s is not a path", shown.text);
    snprintf(path, PATH_MAX, "%.*s%.*s", (int)start, paths->folder, (int)given.length, given.bytes);
    if (is_windows_path(path + start))
        return weir_fail(error, "%s is a Windows path; make it a local one in a Derived Column", shown.text);
    if (!path_holds(paths->folder, path))
        return weir_fail_setting(error, row_folder_property.key,
                                 "%s leads out of the folder; set folder to one that holds it", shown.text);
    return !path_status(path, &status) || S_ISREG(status.st_mode) ||
           weir_fail(error, "%s is not a plain file", shown.text);
}
