/* The palette and the help: both list the actions that apply to the pane or dialog beneath them. */
#include "designer/features/building/building.h"
#include "designer/features/files/files.h"
#include "designer/features/preview/preview.h"

static bool perform_row(struct designer *designer, const struct subject *subject, const struct row *row)
{
    if (row->tag == TAG_TYPE)
        return add_of_type(designer, subject, row);
    const struct action *action = row->item;
    if (action->scopes & current_scope(designer))
        action_perform(designer, action);
    return true;
}

static void add_group(struct designer *designer, struct dialog *dialog, const struct action_group *group,
                      const char **heading)
{
    bool is_help = dialog->spec.scope == SCOPE_MENU;
    enum scope scope = current_scope(designer);
    struct weir_arena *arena = &dialog->list.arena;
    WEIR_EACH (action, group->actions, group->count) {
        const char *keys =
            copy_or_null(arena, action_keys(&designer->preferences, action, scope, is_help ? 2 : 1).text);
        const char *obstacle = action->scopes & scope ? action_obstacle(designer, action) : NULL;
        if (!(action->scopes & scope) ||
            (is_help ? designer->dialog && obstacle : (action->scopes & SCOPE_MENU) && action->run_with))
            continue;
        if (!same_text(*heading, group->title))
            list_add_heading(&dialog->list, group->title);
        *heading = group->title;
        enum style style = obstacle ? STYLE_DIM : STYLE_PLAIN;
        struct row row = {.cells = {action->label, keys},
                          .styles = {style, STYLE_KEY},
                          .help = obstacle,
                          .alias = action->name,
                          .synonyms = action->synonyms,
                          .item = action};
        if (is_help)
            row = (struct row){
                .cells = {*keys ? keys : copy_or_null(arena, key_of(designer, "palette").text), action->label},
                .styles = {STYLE_KEY, style},
                .help = obstacle,
                .item = action};
        list_add(&dialog->list, row);
    }
}

static void list_actions(struct designer *designer, struct dialog *dialog)
{
    designer->dialog = dialog->below;
    const char *heading = NULL;
    for (size_t i = 0; action_groups[i]; i++)
        add_group(designer, dialog, action_groups[i], &heading);
    if (current_scope(designer) == SCOPE_FLOW && dialog->editor.text.length)
        list_types(designer, dialog);
    designer->dialog = dialog;
}

static void open_palette(struct designer *designer)
{
    open_picker(designer, (struct dialog_spec){.title = "Commands", .accept = perform_row, .accept_hint = "do it"},
                list_actions, false);
}

static void open_help(struct designer *designer)
{
    if (designer->dialog && designer->dialog->spec.fill == list_actions && designer->dialog->spec.scope == SCOPE_MENU)
        dialog_close(designer);
    else
        dialog_open(designer, (struct dialog_spec){.scope = SCOPE_MENU,
                                                   .title = "Keys that work here",
                                                   .fill = list_actions,
                                                   .accept = perform_row,
                                                   .accept_hint = "do it"});
}

static void request_suspend(struct designer *designer)
{
    designer->request = REQUEST_SUSPEND;
}

// clang-format off
static const struct action general_rows[] = {
    {.name = "palette", .keys = ": ctrl-p", .scopes = SCOPE_PANES, .hint = "commands", .hint_rank = 6,
     .label = "Search all commands", .run = open_palette},
    {.name = "help", .keys = "? f1", .scopes = SCOPE_ANY, .hint = "help", .hint_rank = 10,
     .hint_only = SCOPE_PANES | SCOPE_SHEET | SCOPE_WIRING, .label = "Show the keys that work here", .run = open_help},
    {.name = "suspend", .keys = "ctrl-z", .scopes = SCOPE_ANY,
     .label = "Suspend to the shell", .run = request_suspend},
    {.name = "quit", .keys = "q", .scopes = SCOPE_PANES & ~SCOPE_ROWS, .hint = "quit", .hint_rank = 9,
     .hint_only = SCOPE_FLOW, .label = "Quit", .run = quit_designer},
    {.name = "rows.close", .keys = "q", .scopes = SCOPE_ROWS, .label = "Close the rows", .run = close_rows},
};
const struct action_group general_actions = {"General", general_rows, WEIR_COUNT(general_rows)};
