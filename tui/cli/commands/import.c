#include "cli/command.h"

#include "weir/edit.h"
#include "weir/files.h"
#include "weir/import.h"

#include <string.h>
#include <unistd.h>

/* A path on the command line starts from the working folder, and one in the project from the project's. */
static const char *seen_from_project(struct invocation *call, const char *path)
{
    const char *output = option_value(call, "output");
    char folder[4096];
    if (*path == '/' || strstr(path, "://") || !output || !strchr(output, '/') || !getcwd(folder, sizeof folder))
        return path;
    return weir_arena_format(&call->arena, "%s/%s", folder, path);
}

/* The value is TARGET or WHAT=TARGET. An address may hold a = of its own. */
static bool rebind(struct invocation *call, struct weir_project *project, const struct given_option *given,
                   struct weir_error *error)
{
    bool is_folder = strcmp(given->option->name, "folder") == 0;
    if (!is_folder && strcmp(given->option->name, "connection") != 0)
        return true;
    const char *equals = strchr(given->value, '='), *scheme = strstr(given->value, "://");
    bool is_named = equals && (!scheme || equals < scheme);
    const char *what = is_named ? weir_arena_copy(&call->arena, given->value, (size_t)(equals - given->value)) : NULL;
    const char *target = seen_from_project(call, is_named ? equals + 1 : given->value);
    if (!target || (is_named && !what))
        return weir_fail(error, "out of memory");
    return is_folder ? weir_edit_point_folder(project, what, target, error)
                     : weir_edit_point_connection(project, what, target, error);
}

static enum exit_status write_project(struct invocation *call, const struct weir_import *import, const char *output)
{
    struct weir_error error;
    call->project = weir_project_from_text(call->host, output, import->text, &error);
    bool is_ready = call->project != NULL;
    for (size_t i = 0; is_ready && i < call->option_count; i++)
        is_ready = rebind(call, call->project, &call->options[i], &error);
    if (!is_ready || !weir_project_save(call->project, option_value(call, "force") ? NULL : "", &error))
        return report_error(&error, is_ready ? EXIT_FAILED : EXIT_WRONG_CALL);
    weir_import_describe(&call->output, import);
    return print_output(call) != EXIT_OK || import->needs_person ? EXIT_FAILED : EXIT_OK;
}

static enum exit_status import_package(struct invocation *call)
{
    const char *output = option_value(call, "output");
    if (!output || weir_is_package(output))
        return REFUSE_CALL("name the project file to write, as in: weir import Load.dtsx -o load.yaml");
    if (weir_file_exists(output) && !option_value(call, "force"))
        return REFUSE_CALL("%s exists; add --force to replace it", output);
    struct weir_error error;
    struct weir_import *import = weir_import_package(call->host, call->operands[0], &error);
    if (!import)
        return report_error(&error, EXIT_WRONG_CALL);
    enum exit_status status = write_project(call, import, output);
    weir_import_free(import);
    return status;
}

const struct command import_command = {
    .name = "import",
    .operands = "PACKAGE",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "Convert an SSIS package, a project folder or an .ispac",
    .examples = "weir import Load.dtsx -o load.yaml\n"
                "weir import Load.dtsx -o load.yaml --connection test.db --folder data\n"
                "weir import Warehouse/ -o warehouse.yaml --connection sales=postgresql://db/sales",
    .options = OPTIONS(
        OPTION(.name = "output", .letter = 'o', .argument = "FILE", .help = "the project file to write"),
        OPTION(.name = "connection", .argument = "[NAME=]TARGET",
               .help =
                   "point a database connection, or the only database, at an SQLite file or a postgresql:// address"),
        OPTION(.name = "folder", .argument = "[FROM=]DIR", .help = "point one Windows folder, or all, at a local one"),
        OPTION(.name = "force", .help = "replace the project file if it exists")),
    .run = import_package,
};
