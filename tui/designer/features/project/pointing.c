/* Pointing an imported project at the databases and folders that are at hand. */
#include "designer/features/forms/forms.h"

static void repoint_odbc_connections(struct designer *designer)
{
    repoint_connection(designer, NULL);
}

static bool relocate_to(struct designer *designer, const struct subject *subject, const struct row *row)
{
    (void)subject;
    struct edit_context edit = begin_edit(designer);
    return commit_edit(designer, weir_edit_point_folder(edit.project, NULL, row->value, edit.error),
                       "Pointed Windows paths at %s", row->value);
}

static void relocate_paths(struct designer *designer)
{
    struct dialog_spec spec = {.title = "Point Windows paths at a folder",
                               .intro = "It takes the place of every Windows folder in paths and parameters.",
                               .accept = relocate_to};
    pick_file(designer, spec, project_folder(designer), FILE_FOLDER);
}

// clang-format off
static const struct action pointing_rows[] = {
    {.name = "project.repoint", .scopes = SCOPE_PANES,
     .label = "Point ODBC connections at SQLite or PostgreSQL", .run = repoint_odbc_connections},
    {.name = "project.relocate", .scopes = SCOPE_PANES,
     .label = "Point Windows paths at a local folder", .run = relocate_paths},
};
const struct action_group pointing_actions = {"Project", pointing_rows, WEIR_COUNT(pointing_rows)};
