#include "designer/shell/shell.h"

static bool use_environment(struct designer *designer, const struct subject *subject, const struct row *row)
{
    (void)subject;
    /* Runs and plans borrow it, so it goes where it lasts as long as the designer. */
    const struct weir_environment *environment =
        row->value ? weir_environment_load(designer->host, workspace_path(designer->workspace), row->value,
                                           &designer->preferences.arena, &designer->error)
                   : NULL;
    if (row->value && !environment)
        return show_error(designer);
    designer->check.environment = designer->run_options.check.environment = environment;
    check_again(designer);
    show_message(designer, STYLE_PLAIN, "Checks, previews and runs now use %s",
                 environment ? environment->path : "the project's own settings");
    return true;
}

static void choose_environment(struct designer *designer)
{
    const struct weir_environment *present = designer->check.environment;
    open_menu(designer, (struct subject){0}, "Environment",
              "Each file in environments/, beside the project, gives parameters and connections in place of its own.",
              use_environment);
    dialog_offer(designer, (struct row){.cells = {"None"}});
    for (const char *const *name = weir_environment_names(workspace_path(designer->workspace), &designer->scratch);
         name && *name; name++)
        dialog_offer(designer, (struct row){.cells = {*name}, .value = *name});
    dialog_point_at(designer, present ? present->name : NULL);
}

// clang-format off
static const struct action environment_rows[] = {
    {.name = "project.environment", .scopes = SCOPE_PANES,
     .label = "Environment: choose the one to check and run in", .run = choose_environment},
};
const struct action_group environment_actions = {"Project", environment_rows, WEIR_COUNT(environment_rows)};
