#include "designer/shell/action.h"
#include "designer/shell/shell.h"

const struct action *action_at(size_t index)
{
    const struct action_group *const *group = action_groups;
    for (; *group && index >= (*group)->count; group++)
        index -= (*group)->count;
    return *group ? &(*group)->actions[index] : NULL;
}

const struct action *action_named(const char *name)
{
    const struct action *action;
    for (size_t i = 0; (action = action_at(i)) && !same_text(action->name, name); i++)
        continue;
    return action;
}

const char *action_obstacle(const struct designer *designer, const struct action *action)
{
    if (action->run_with == apply_verb && !verb_hint(designer, action->argument))
        return "That does nothing here";
    return action->why_not ? action->why_not(designer) : NULL;
}

const char *action_hint(const struct designer *designer, const struct action *action)
{
    unsigned scopes = action->hint_only ? action->hint_only : action->scopes;
    if (!action->hint_rank || !(scopes & current_scope(designer)) || action_obstacle(designer, action))
        return NULL;
    if (action->run_with == apply_verb)
        return verb_hint(designer, action->argument);
    return action->hint_now ? action->hint_now(designer) : action->hint;
}

void action_perform(struct designer *designer, const struct action *action)
{
    const char *obstacle = action_obstacle(designer, action);
    if (obstacle)
        show_message(designer, STYLE_WARNING, "%s", obstacle);
    else if (action->run)
        action->run(designer);
    else
        action->run_with(designer, action->argument);
}
