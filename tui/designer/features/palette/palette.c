/* The palette and the help: both list the action table, as it stands for whatever lies under them. */
#include "designer/features/forms/forms.h"

static bool perform_row(struct designer *designer, const struct subject *subject, const struct row *row)
{
    (void)subject;
    const struct action *action = row->item;
    if (action->scopes & current_scope(designer))
        action_perform(designer, action);
    return true;
}

static void add_group(struct designer *designer, struct dialog *dialog, const struct action_group *group, bool is_help)
{
    enum scope scope = current_scope(designer);
    struct weir_arena *arena = &dialog->list.arena;
    bool headed = false;
    WEIR_EACH (action, group->actions, group->count) {
        const char *keys = words_copy(arena, action_keys(&designer->preferences, action, scope, is_help ? 2 : 1).text);
        const char *obstacle = action->scopes & scope ? action_obstacle(designer, action) : NULL;
        if (!(action->scopes & scope) ||
            (is_help ? designer->dialog && obstacle : (action->scopes & SCOPE_MENU) && action->run_with))
            continue;
        if (!headed)
            list_add_heading(&dialog->list, group->title);
        headed = true;
        enum style style = obstacle ? STYLE_DIM : STYLE_PLAIN;
        struct row row = {.cells = {action->label, keys},
                          .styles = {style, STYLE_KEY},
                          .help = obstacle,
                          .alias = action->name,
                          .item = action};
        if (is_help)
            row = (struct row){
                .cells = {*keys ? keys : words_copy(arena, key_of(designer, "palette").text), action->label},
                .styles = {STYLE_KEY, style},
                .help = obstacle,
                .item = action};
        list_add(&dialog->list, row);
    }
}

static void list_actions(struct designer *designer, struct dialog *dialog)
{
    designer->dialog = dialog->below;
    for (size_t i = 0; action_group_at(i); i++)
        add_group(designer, dialog, action_group_at(i), dialog->spec.scope == SCOPE_MENU);
    designer->dialog = dialog;
}

void open_palette(struct designer *designer)
{
    dialog_open(designer, (struct dialog_spec){.scope = SCOPE_TYPING,
                                               .title = "Commands",
                                               .fill = list_actions,
                                               .answer = perform_row,
                                               .accept_hint = "do it"});
}

void open_help(struct designer *designer)
{
    if (designer->dialog && designer->dialog->spec.fill == list_actions && designer->dialog->spec.scope == SCOPE_MENU)
        dialog_close(designer);
    else
        dialog_open(designer, (struct dialog_spec){.scope = SCOPE_MENU,
                                                   .title = "Keys that work here",
                                                   .fill = list_actions,
                                                   .answer = perform_row,
                                                   .accept_hint = "do it"});
}
