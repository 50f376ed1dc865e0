/* Putting tasks into loops and groups, and taking them out. */
#include "designer/features/building/building.h"

static bool wrap_in_type(struct designer *designer, const struct subject *subject, const struct row *row)
{
    (void)subject;
    struct edit_context edit = begin_edit(designer);
    struct edit_targets targets = find_targets(designer);
    struct weir_label name = {{0}};
    if (finish_adding(
            designer,
            weir_edit_wrap_tasks(edit.project, edit.flow, targets.names, targets.count, row->value, &name, edit.error),
            &name))
        canvas_clear_multiselection(&designer->view.canvas);
    return true;
}

static const char *wrap_hint(const struct designer *designer)
{
    if (shows_job(designer))
        return "wrap";
    return canvas_multiselection_count(&designer->view.canvas) || group_of(&designer->view, selected_box(designer))
               ? "group"
               : NULL;
}

static void wrap_selection(struct designer *designer)
{
    if (!shows_job(designer)) {
        group_selection(designer);
        return;
    }
    open_menu(designer, (struct subject){0},
              weir_format(&designer->scratch, "Put %s in a new", find_targets(designer).label), NULL, wrap_in_type);
    const struct weir_component_type *type;
    for (size_t i = 0; (type = weir_task_type_at(i)); i++)
        if (type->is_container)
            dialog_offer(designer, (struct row){.cells = {type->title}, .help = type->summary, .value = type->name});
}

static bool move_to_container(struct designer *designer, const struct subject *subject, const struct row *row)
{
    (void)subject;
    struct edit_context edit = begin_edit(designer);
    struct edit_targets targets = find_targets(designer);
    commit_edit(designer,
                weir_edit_move_tasks(edit.project, edit.flow, targets.names, targets.count, row->value, edit.error),
                "Moved %s; %s wires it there", targets.label, key_of(designer, "wire.start").text);
    return true;
}

static void move_selection(struct designer *designer)
{
    struct weir_arena *arena = &designer->scratch;
    struct edit_targets targets = find_targets(designer);
    const struct weir_flow *job = current_flow(designer);
    const struct weir_component *task = targets.count ? component_named(designer, targets.names[0]) : NULL;
    if (!task)
        return;
    open_menu(designer, (struct subject){0}, weir_format(arena, "Move %s", targets.label),
              "Wires to the tasks that stay behind are removed.", move_to_container);
    const struct weir_component *outer = task->parent ? task->parent->parent : NULL;
    if (task->parent)
        dialog_offer(designer, (struct row){.cells = {weir_format(arena, "Out of %s", task->parent->name)},
                                            .value = outer ? outer->name : NULL});
    WEIR_EACH (each, job->components, job->component_count)
        if (each->type && each->type->is_container && each != task && each != task->parent && each != outer &&
            !task_is_within(each, task))
            dialog_offer(designer,
                         (struct row){.cells = {weir_format(arena, "Into %s", each->name)}, .value = each->name});
    if (designer->dialog && !designer->dialog->list.count) {
        dialog_close(designer);
        show_message(designer, STYLE_WARNING, "There is no container to move it to; %s makes one around it",
                     key_of(designer, "task.wrap").text);
    }
}

// clang-format off
static const struct action container_rows[] = {
    {.name = "task.wrap", .keys = "W", .scopes = SCOPE_FLOW, .hint_now = wrap_hint, .hint_rank = 5,
     .label = "Wrap the boxes in a group or loop, or save a group as a part", .why_not = needs_box,
     .run = wrap_selection},
    {.name = "task.move", .keys = "V", .scopes = SCOPE_FLOW,
     .label = "Move the tasks into a loop or group, or out of one", .why_not = needs_task, .run = move_selection},
};
const struct action_group container_actions = {"Building", container_rows, WEIR_COUNT(container_rows)};
