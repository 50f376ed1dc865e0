#include "designer/features/building/building.h"
#include "designer/features/forms/forms.h"
#include "designer/features/guide/guide.h"

#include <string.h>

static const char *needs_clipboard(const struct designer *designer)
{
    return designer->clipboard->length ? NULL : "Copy some components first";
}

static const char *needs_movable_box(const struct designer *designer)
{
    if (shows_all_flows(designer))
        return "Until there is a job, the flows lay themselves out";
    if (group_of(&designer->view, selected_box(designer)))
        return "A group lays itself out";
    return designer->view.canvas.compact ? "The compact view lays itself out" : needs_box(designer);
}

static bool is_in_marked_container(const struct designer *designer, const struct weir_component *task)
{
    return task->parent && (canvas_is_multiselected(&designer->view.canvas, task->parent->index) ||
                            is_in_marked_container(designer, task->parent));
}

static void add_target(struct designer *designer, struct edit_targets *targets, const struct weir_component *component)
{
    const char *name = written_name(designer, component);
    if ((!targets->count || !same_text(targets->names[targets->count - 1], name)) &&
        WEIR_ARENA_EXTEND(&designer->scratch, targets->names, targets->count))
        targets->names[targets->count++] = name;
}

struct edit_targets group_targets(struct designer *designer, const struct graph_node *group)
{
    const struct weir_flow *flow = current_flow(designer);
    struct edit_targets targets = {.label = group->name};
    WEIR_EACH (component, flow->components, flow->component_count)
        if (group_of(&designer->view, component) == group)
            add_target(designer, &targets, component);
    return targets;
}

struct edit_targets find_targets(struct designer *designer)
{
    const struct weir_flow *flow = current_flow(designer);
    struct edit_targets targets = {.label = ""};
    bool marked = canvas_multiselection_count(&designer->view.canvas);
    if (!marked && selected_fold(designer))
        return group_targets(designer, selected_fold(designer));
    WEIR_EACH (component, flow->components, flow->component_count) {
        const struct graph_node *group = group_of(&designer->view, component);
        size_t shown = group && group->is_folded ? group->face : component->index;
        bool wanted =
            marked ? canvas_is_multiselected(&designer->view.canvas, shown) : component == selected_box(designer);
        if (wanted && !is_in_marked_container(designer, component))
            add_target(designer, &targets, component);
    }
    if (targets.count)
        targets.label = targets.count == 1 ? targets.names[0]
                                           : weir_format(&designer->scratch, "%zu %s", targets.count,
                                                         flow->is_job ? "tasks" : "components");
    return targets;
}

void edit_selection(struct designer *designer)
{
    if (shows_job(designer) && selected_wire(designer))
        edit_task_wire(designer);
    else if (selected_fold(designer))
        open_group_menu(designer);
    else
        open_form(designer, OWNER_COMPONENT, flow_view_selected(&designer->view)->name);
}

static const struct weir_flow *flow_to_open(const struct designer *designer)
{
    return task_subject(designer->workspace->plan, selected_box(designer));
}

void open_selection(struct designer *designer)
{
    const struct weir_flow *flow = flow_to_open(designer);
    /* A loop over a flow's rows is first of all a loop. */
    if (flow && !selected_box(designer)->type->is_container)
        show_flow(designer, flow_key(&designer->scratch, flow->name, flow->is_job));
    else
        edit_selection(designer);
}

static const char *open_hint(const struct designer *designer)
{
    return flow_to_open(designer) && !selected_box(designer)->type->is_container ? "open" : "edit";
}

static const char *edit_hint(const struct designer *designer)
{
    return same_text(open_hint(designer), "open") ? "edit" : NULL;
}

static const char *needs_columns(const struct designer *designer)
{
    const struct weir_component *box = selected_box(designer);
    return property_of_kind(box, WEIR_PROPERTY_COLUMN_TYPES) || has_table_page(box)
               ? NULL
               : "Select a source, a conversion, or a box with a table";
}

static const char *needs_source(const struct designer *designer)
{
    const struct weir_component *box = selected_box(designer);
    return (is_source(box) && !needs_columns(designer)) || reads_database(box)
               ? NULL
               : "Select a box that reads a file or a table";
}

static void edit_columns(struct designer *designer)
{
    const struct weir_component *box = selected_box(designer);
    if (has_table_page(box))
        open_table_page(designer, box);
    else
        edit_property(
            designer,
            (struct subject){.name = box->name, .property = property_of_kind(box, WEIR_PROPERTY_COLUMN_TYPES)}, NULL);
}

static void refresh_selected_source(struct designer *designer)
{
    refresh_source(designer, selected_box(designer));
}

static const char *needs_two_inputs(const struct designer *designer)
{
    const struct weir_component *component = flow_view_selected(&designer->view);
    return component && !is_task(component) && component->input_count >= 2 ? NULL : "Select a box that has two inputs";
}

static void swap_inputs(struct designer *designer)
{
    swap_inputs_of(designer, flow_view_selected(&designer->view)->name);
}

static void delete_selection(struct designer *designer)
{
    if (selected_wire(designer)) {
        unwire_selection(designer);
        return;
    }
    struct edit_context edit = begin_edit(designer);
    struct edit_targets targets = find_targets(designer);
    bool removed = true;
    /* Where a project has no job, its boxes are the flows themselves. */
    for (size_t i = 0; removed && i < targets.count; i++)
        removed = shows_all_flows(designer)
                      ? weir_edit_remove_flow(
                            edit.project, task_subject(edit.plan, component_named(designer, targets.names[i]))->name,
                            edit.error)
                      : weir_edit_remove_component(edit.project, edit.flow, targets.names[i], true, edit.error);
    commit_edit(designer, removed, "Deleted %s", targets.label);
}

static void rename_selection(struct designer *designer)
{
    if (shows_all_flows(designer))
        ask_new_name(designer, OWNER_FLOW, flow_to_open(designer)->name);
    else if (selected_fold(designer))
        rename_group(designer);
    else
        ask_new_name(designer, OWNER_COMPONENT, selected_box(designer)->name);
}

static void edit_note(struct designer *designer)
{
    struct subject note = {
        .name = selected_box(designer)->name,
        .property = weir_property_find(shows_job(designer) ? weir_task_properties : weir_common_properties, "note")};
    edit_property(designer, note, NULL);
}

static void mark_selection(struct designer *designer)
{
    size_t index = selected_fold(designer) ? selected_fold(designer)->face : selected_box(designer)->index;
    canvas_multiselect(&designer->view.canvas, index, !canvas_is_multiselected(&designer->view.canvas, index));
    show_message(designer, STYLE_PLAIN, "%zu marked; %s clears the marks",
                 canvas_multiselection_count(&designer->view.canvas), key_of(designer, "back").text);
}

static void copy_selection(struct designer *designer)
{
    struct edit_context edit = begin_edit(designer);
    struct edit_targets targets = find_targets(designer);
    weir_text_free(designer->clipboard);
    if (weir_copy_components(edit.project, edit.flow, targets.names, targets.count, designer->clipboard, edit.error))
        show_message(designer, STYLE_PLAIN, "Copied %s; %s pastes, in any %s", targets.label,
                     key_of(designer, "component.paste").text, shows_job(designer) ? "job" : "flow");
    else
        show_error(designer);
}

/* Copies go into the container that the selection is in. */
static bool move_copies(struct designer *designer, const char *first, const char *rest, const char *container)
{
    struct edit_context edit = begin_edit(designer);
    struct edit_targets copies = {0};
    char *lines = weir_arena_format(edit.arena, "%s\n%s", first, text_or(rest, ""));
    for (char *name;
         lines && (name = strtok_r(lines, "\n", &lines)) && WEIR_ARENA_EXTEND(edit.arena, copies.names, copies.count);)
        copies.names[copies.count++] = name;
    return weir_edit_move_tasks(edit.project, edit.flow, copies.names, copies.count, container, edit.error);
}

/* Selects the first of the new components, and marks them all if there are several. */
static void commit_copies(struct designer *designer, bool succeeded, const char *verb, struct weir_text *names)
{
    char *lines = weir_text_finish(names, &designer->scratch), *rest = NULL;
    const char *first = lines ? strtok_r(lines, "\n", &rest) : NULL;
    bool several = first && rest && *rest;
    const struct weir_component *selected = flow_view_selected(&designer->view);
    if (succeeded && first && selected && selected->parent)
        succeeded = move_copies(designer, first, rest, selected->parent->name);
    if (!commit_edit(designer, succeeded, "%s %s", verb,
                     several ? shows_job(designer) ? "tasks" : "components" : text_or(first, "nothing")) ||
        !first)
        return;
    canvas_clear_multiselection(&designer->view.canvas);
    canvas_select_name(&designer->view.canvas, first);
    for (const char *name = first; several && name; name = strtok_r(NULL, "\n", &rest))
        if (component_named(designer, name))
            canvas_multiselect(&designer->view.canvas, component_named(designer, name)->index, true);
}

static void paste_components(struct designer *designer)
{
    struct edit_context edit = begin_edit(designer);
    struct weir_text names = {.memory = designer->memory};
    bool pasted = weir_edit_paste(edit.project, edit.flow, designer->clipboard->bytes, &names, edit.error);
    commit_copies(designer, pasted, "Pasted", &names);
}

static void duplicate_selection(struct designer *designer)
{
    struct edit_context edit = begin_edit(designer);
    struct edit_targets targets = find_targets(designer);
    struct weir_text names = {.memory = designer->memory};
    bool added = weir_edit_duplicate(edit.project, edit.flow, targets.names, targets.count, &names, edit.error);
    commit_copies(designer, added, "Added", &names);
}

static void nudge_selection(struct designer *designer, int direction)
{
    static const struct point steps[] = {
        [DIRECTION_UP] = {0, -1}, [DIRECTION_RIGHT] = {2, 0}, [DIRECTION_DOWN] = {0, 1}, [DIRECTION_LEFT] = {-2, 0}};
    struct edit_context edit = begin_edit(designer);
    struct edit_targets targets = find_targets(designer);
    bool moved = true;
    for (size_t i = 0; moved && i < targets.count; i++) {
        const struct weir_component *box = component_named(designer, targets.names[i]);
        if (!box || group_of(&designer->view, box))
            continue;
        struct point at = canvas_position(&designer->view.canvas, box->index);
        struct weir_position to = {at.x + steps[direction].x, at.y + steps[direction].y};
        moved = weir_edit_set_position(edit.project, edit.flow, targets.names[i], to, edit.error);
    }
    commit_edit(designer, moved, "Moved %s", targets.label);
}

static void tidy_flow(struct designer *designer)
{
    struct edit_context edit = begin_edit(designer);
    commit_edit(designer, weir_edit_clear_position(edit.project, edit.flow, NULL, edit.error), "Tidied the flow");
}

// clang-format off
static const struct action component_rows[] = {
    {.name = "component.open", .keys = "enter", .scopes = SCOPE_FLOW | SCOPE_READING,
     .hint_now = open_hint, .hint_rank = 8,
     .label = "Open a task's flow, or edit the selection", .why_not = needs_selection, .run = open_selection},
    {.name = "component.edit", .keys = "e", .scopes = SCOPE_FLOW | SCOPE_READING, .hint_now = edit_hint, .hint_rank = 7,
     .label = "Edit the properties of the component or task", .why_not = needs_selection, .run = edit_selection},
    {.name = "component.columns", .keys = "c", .scopes = SCOPE_FLOW, .hint = "columns", .hint_rank = 1,
     .label = "Set column types and sort keys, or pair the columns with a table's",
     .synonyms = "IsSorted, SortKeyPosition, mappings, create table, dimension wizard",
     .why_not = needs_columns, .run = edit_columns},
    {.name = "source.refresh", .keys = "I", .scopes = SCOPE_FLOW,
     .label = "Refresh a source's columns, and show what broke", .why_not = needs_source,
     .run = refresh_selected_source},
    {.name = "component.swap-inputs", .keys = "X", .scopes = SCOPE_FLOW,
     .label = "Swap Inputs", .why_not = needs_two_inputs, .run = swap_inputs},
    {.name = "component.delete", .keys = "d del", .scopes = SCOPE_FLOW, .hint = "delete", .hint_rank = 2,
     .label = "Delete the selection", .why_not = needs_selection, .run = delete_selection},
    {.name = "component.rename", .keys = "n f2", .scopes = SCOPE_FLOW,
     .label = "Rename the box; its references follow", .why_not = needs_box, .run = rename_selection},
    {.name = "component.note", .keys = "N", .scopes = SCOPE_FLOW,
     .label = "Write a note on the box", .why_not = needs_box, .run = edit_note},
    {.name = "component.mark", .keys = "m", .scopes = SCOPE_FLOW,
     .label = "Mark the box, to copy, move or delete several", .why_not = needs_box, .run = mark_selection},
    {.name = "component.copy", .keys = "y", .scopes = SCOPE_FLOW,
     .label = "Copy components or tasks", .why_not = needs_box, .run = copy_selection},
    {.name = "component.paste", .keys = "v ctrl-v", .scopes = SCOPE_FLOW,
     .label = "Paste components or tasks", .why_not = needs_clipboard, .run = paste_components},
    {.name = "component.duplicate", .keys = "D", .scopes = SCOPE_FLOW,
     .label = "Duplicate components or tasks", .why_not = needs_box, .run = duplicate_selection},
    {.name = "box.left", .keys = "H shift-left", .scopes = SCOPE_FLOW, .label = "Move the box left",
     .why_not = needs_movable_box, .run_with = nudge_selection, .argument = DIRECTION_LEFT},
    {.name = "box.down", .keys = "J shift-down", .scopes = SCOPE_FLOW, .label = "Move the box down",
     .why_not = needs_movable_box, .run_with = nudge_selection, .argument = DIRECTION_DOWN},
    {.name = "box.up", .keys = "K shift-up", .scopes = SCOPE_FLOW, .label = "Move the box up",
     .why_not = needs_movable_box, .run_with = nudge_selection, .argument = DIRECTION_UP},
    {.name = "box.right", .keys = "L shift-right", .scopes = SCOPE_FLOW, .label = "Move the box right",
     .why_not = needs_movable_box, .run_with = nudge_selection, .argument = DIRECTION_RIGHT},
    {.name = "flow.tidy", .keys = "T", .scopes = SCOPE_FLOW,
     .label = "Tidy the flow: lay every box out automatically", .run = tidy_flow},
};
const struct action_group component_actions = {"Building", component_rows, WEIR_COUNT(component_rows)};
