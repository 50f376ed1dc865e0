#include "designer/features/forms/forms.h"
#include "designer/handlers.h"

#include <string.h>

const char *needs_selection(const struct designer *designer)
{
    return canvas_selected_component(&designer->canvas) ? NULL : "Add a component first";
}

const char *needs_box(const struct designer *designer)
{
    return selected_wire(designer) ? "Select a box, rather than a wire" : needs_selection(designer);
}

const char *needs_clipboard(const struct designer *designer)
{
    return designer->clipboard.length ? NULL : "Copy some components first";
}

const char *needs_movable_box(const struct designer *designer)
{
    return designer->canvas.compact ? "The compact view lays itself out" : needs_box(designer);
}

/* The marked boxes, or else the selected one. */
struct edit_targets {
    const char **names;
    size_t count;
    const char *label;
};

static struct edit_targets find_targets(struct designer *designer)
{
    const struct weir_flow *flow = current_flow(designer);
    struct edit_targets targets = {.label = ""};
    bool marked = canvas_marked_count(&designer->canvas);
    for (size_t i = 0; i < flow->component_count; i++) {
        bool wanted = marked ? canvas_is_marked(&designer->canvas, i) : &flow->components[i] == selected_box(designer);
        if (wanted && WEIR_ARENA_EXTEND(&designer->scratch, targets.names, targets.count))
            targets.names[targets.count++] = flow->components[i].name;
    }
    if (targets.count)
        targets.label =
            targets.count == 1 ? targets.names[0] : words(&designer->scratch, "%zu components", targets.count);
    return targets;
}

void edit_selection(struct designer *designer)
{
    open_form(designer, OWNER_COMPONENT, canvas_selected_component(&designer->canvas)->name);
}

void delete_selection(struct designer *designer)
{
    if (selected_wire(designer)) {
        unwire_selection(designer);
        return;
    }
    struct edit_context edit = begin_edit(designer);
    struct edit_targets targets = find_targets(designer);
    bool removed = true;
    for (size_t i = 0; removed && i < targets.count; i++)
        removed = weir_edit_remove_component(edit.project, edit.flow, targets.names[i], true, edit.error);
    commit_edit(designer, removed, "Deleted %s", targets.label);
}

void rename_selection(struct designer *designer)
{
    ask_new_name(designer, OWNER_COMPONENT, selected_box(designer)->name);
}

void edit_note(struct designer *designer)
{
    struct subject note = {.name = selected_box(designer)->name,
                           .property = weir_property_find(weir_common_properties, "note")};
    edit_property(designer, note, NULL);
}

void mark_selection(struct designer *designer)
{
    size_t index = selected_box(designer)->index;
    canvas_mark(&designer->canvas, index, !canvas_is_marked(&designer->canvas, index));
    show_message(designer, STYLE_PLAIN, "%zu marked; %s clears the marks", canvas_marked_count(&designer->canvas),
         key_of(designer, "back").text);
}

void copy_selection(struct designer *designer)
{
    struct edit_context edit = begin_edit(designer);
    struct edit_targets targets = find_targets(designer);
    weir_text_free(&designer->clipboard);
    if (weir_copy_components(edit.project, edit.flow, targets.names, targets.count, &designer->clipboard, edit.error))
        show_message(designer, STYLE_PLAIN, "Copied %s; %s pastes, in any flow", targets.label,
             key_of(designer, "component.paste").text);
    else
        show_error(designer);
}

/* Selects the first of the new components, and marks them all if there are several. */
static void commit_copies(struct designer *designer, bool succeeded, const char *verb, struct weir_text *names)
{
    char *lines = weir_text_finish(names, &designer->scratch), *rest = NULL;
    const char *first = lines ? strtok_r(lines, "\n", &rest) : NULL;
    bool several = first && rest && *rest;
    if (!commit_edit(designer, succeeded, "%s %s", verb, several ? "components" : text_or(first, "nothing")) || !first)
        return;
    canvas_clear_marks(&designer->canvas);
    canvas_select_name(&designer->canvas, first);
    for (const char *name = first; several && name; name = strtok_r(NULL, "\n", &rest))
        if (component_named(designer, name))
            canvas_mark(&designer->canvas, component_named(designer, name)->index, true);
}

void paste_components(struct designer *designer)
{
    struct edit_context edit = begin_edit(designer);
    struct weir_text names = {.memory = designer->memory};
    bool pasted = weir_edit_paste(edit.project, edit.flow, designer->clipboard.bytes, &names, edit.error);
    commit_copies(designer, pasted, "Pasted", &names);
}

void duplicate_selection(struct designer *designer)
{
    struct edit_context edit = begin_edit(designer);
    struct edit_targets targets = find_targets(designer);
    struct weir_text names = {.memory = designer->memory};
    bool added = weir_edit_duplicate(edit.project, edit.flow, targets.names, targets.count, &names, edit.error);
    commit_copies(designer, added, "Added", &names);
}

void nudge_selection(struct designer *designer, int direction)
{
    static const struct point steps[] = {
        [DIRECTION_UP] = {0, -1}, [DIRECTION_RIGHT] = {2, 0}, [DIRECTION_DOWN] = {0, 1}, [DIRECTION_LEFT] = {-2, 0}};
    struct edit_context edit = begin_edit(designer);
    struct edit_targets targets = find_targets(designer);
    bool moved = true;
    for (size_t i = 0; moved && i < targets.count; i++) {
        struct point at = canvas_position(&designer->canvas, component_named(designer, targets.names[i])->index);
        struct weir_position to = {at.x + steps[direction].x, at.y + steps[direction].y};
        moved = weir_edit_set_position(edit.project, edit.flow, targets.names[i], to, edit.error);
    }
    commit_edit(designer, moved, "Moved %s", targets.label);
}

void tidy_flow(struct designer *designer)
{
    struct edit_context edit = begin_edit(designer);
    commit_edit(designer, weir_edit_clear_position(edit.project, edit.flow, NULL, edit.error), "Tidied the flow");
}

const char *needs_undo(const struct designer *designer)
{
    return designer->workspace->current ? NULL : "There is nothing to undo";
}

const char *needs_redo(const struct designer *designer)
{
    return designer->workspace->current + 1 < designer->workspace->revision_count ? NULL : "There is nothing to redo";
}

void undo_or_redo(struct designer *designer, int step)
{
    struct workspace *workspace = designer->workspace;
    const struct revision *revision = &workspace->revisions[workspace->current + (step > 0)];
    if (!workspace_go_to_revision(workspace, workspace->current + (size_t)step)) {
        show_error(designer);
        return;
    }
    show_change(designer);
    if (!designer->dialog) {
        show_flow(designer,
                  weir_plan_flow(workspace->plan, revision->flow.text) ? revision->flow.text : designer->flow);
        canvas_select_name(&designer->canvas, revision->component.text);
    }
    show_message(designer, STYLE_PLAIN, "%s: %s", step < 0 ? "Undone" : "Redone", revision->change.text);
}
