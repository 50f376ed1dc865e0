/* Grouping the components of a flow, folding the groups, and saving and using them as parts. */
#include "designer/features/building/building.h"
#include "weir/files.h"

#include <string.h>

enum group_verb { FOLD, RENAME, UNGROUP, SAVE, SET_PARAMETER };

static const struct graph_node *selected_group(const struct designer *designer)
{
    return group_of(&designer->view, selected_box(designer));
}

const struct graph_node *selected_fold(const struct designer *designer)
{
    const struct graph_node *group = selected_group(designer);
    return group && group->is_folded ? group : NULL;
}

const char *written_name(struct designer *designer, const struct weir_component *component)
{
    const char *use = weir_format(&designer->scratch, "%.*s", (int)strcspn(component->name, "/"), component->name);
    return part_named(current_flow(designer), use) ? use : component->name;
}

/* Also selects it. */
static void show_group(struct designer *designer, const char *name, bool folded)
{
    const struct canvas_graph *graph = &designer->view.graph;
    WEIR_EACH (group, graph->nodes + graph->node_count, graph->group_count) {
        if (!same_text(group->name, name))
            continue;
        canvas_select(&designer->view.canvas, (struct canvas_item){.kind = ITEM_BOX, .node = group->face});
        if (group->is_folded != folded) {
            toggle_group(&designer->view, name);
            show_plan(designer);
        }
        return;
    }
}

static void fold_selection(struct designer *designer)
{
    show_group(designer, selected_group(designer)->name, !selected_fold(designer));
}

static bool put_in_group(const struct edit_context *edit, struct edit_targets targets, const char *name)
{
    for (size_t i = 0; i < targets.count; i++)
        if (!weir_edit_set_property_text(edit->project, edit->flow, targets.names[i], "group", name, edit->error))
            return false;
    return true;
}

/* Of the marked boxes, or of the selected group's if the subject has an entry. No name takes them out of their group.
 */
static bool set_group(struct designer *designer, const struct subject *subject, const struct row *row)
{
    struct edit_context edit = begin_edit(designer);
    const struct graph_node *old = subject->entry ? selected_group(designer) : NULL;
    struct edit_targets targets = old ? group_targets(designer, old) : find_targets(designer);
    const char *name = row->value && *row->value ? row->value : NULL;
    bool was_folded = old && old->is_folded;
    bool done = old && name && part_named(current_flow(designer), old->name)
                    ? weir_edit_rename_component(edit.project, edit.flow, old->name, name, edit.error)
                    : put_in_group(&edit, targets, name);
    if (!commit_edit(designer, done, "%s %s", !name ? "Ungrouped" : old ? "Renamed" : "Grouped", targets.label))
        return false;
    canvas_clear_multiselection(&designer->view.canvas);
    show_group(designer, name, was_folded);
    if (name && !selected_group(designer))
        show_message(designer, STYLE_WARNING, "%s has no frame, since its rows go through another group and come back",
                     name);
    return true;
}

void rename_group(struct designer *designer)
{
    const char *name = selected_group(designer)->name;
    ask_rename(designer, (struct subject){0}, name, name, set_group);
}

static bool save_part(struct designer *designer, const struct subject *subject, const struct row *row)
{
    struct edit_context edit = begin_edit(designer);
    const char *name =
        weir_format(edit.arena, "%s%s", row->value, weir_path_has_extension(row->value, ".yaml") ? "" : ".yaml");
    if (!selected_group(designer))
        return true;
    if (!*row->value || strpbrk(name, "/$"))
        return show_message(designer, STYLE_ERROR, "Give a name with no folder, so that its paths keep their meaning");
    const char *path = weir_plan_resolve_path(edit.plan, name, edit.arena, edit.error);
    if (path && (weir_file_exists(path) || same_text(name, weir_path_base_name(edit.plan->path))))
        return show_message(designer, STYLE_ERROR, "%s is there already; choose another name", name);
    struct weir_text text = {.memory = designer->memory};
    /* A box that is only drawn in the group joins it first. */
    bool saved = path && put_in_group(&edit, group_targets(designer, selected_group(designer)), subject->entry) &&
                 weir_edit_make_part(edit.project, current_flow(designer), subject->entry, name, &text, edit.error) &&
                 weir_file_update(designer->host, path, "", text.bytes, text.length, edit.error);
    weir_text_free(&text);
    if (commit_edit(designer, saved, "Saved %s; any flow can add it as a Part", name))
        show_group(designer, subject->entry, true);
    return saved;
}

static bool set_part_parameter(struct designer *designer, const struct subject *subject, const struct row *row)
{
    struct edit_context edit = begin_edit(designer);
    const char *const *path =
        WEIR_PATH("flows", edit.flow, "components", subject->answer, "parameters", subject->entry);
    return commit_edit(designer,
                       *row->value ? weir_edit_set_text(edit.project, path, row->value, edit.error)
                                   : weir_edit_remove(edit.project, path, edit.error),
                       "Set %s of %s", subject->entry, subject->answer);
}

static bool take_group_verb(struct designer *designer, const struct subject *subject, const struct row *row)
{
    if (!selected_group(designer))
        return true;
    if (row->tag == FOLD)
        fold_selection(designer);
    else if (row->tag == RENAME)
        rename_group(designer);
    else if (row->tag == UNGROUP)
        set_group(designer, subject, row);
    else if (row->tag == SAVE)
        ask_text(designer, *subject, "Save as a part", "Name its file, which goes beside the project's.",
                 weir_format(&designer->scratch, "%s.yaml", subject->entry), save_part);
    else
        ask_text(designer, (struct subject){.entry = row->value, .answer = subject->entry}, row->value,
                 "${name} passes on a parameter of the project. Leave it empty for the part's own value.",
                 row->cells[1], set_part_parameter);
    return true;
}

void open_group_menu(struct designer *designer)
{
    const struct graph_node *group = selected_group(designer);
    const struct weir_node *part = part_named(current_flow(designer), group->name);
    const char *intro =
        part ? weir_format(&designer->scratch, "To change the part itself, open %s.", group->subtitle) : NULL;
    open_menu(designer, (struct subject){.name = selected_box(designer)->name, .entry = group->name}, group->name,
              intro, take_group_verb);
    dialog_offer(designer, (struct row){.cells = {group->is_folded ? "Unfold" : "Fold"}, .tag = FOLD});
    dialog_offer(designer, (struct row){.cells = {"Rename"}, .tag = RENAME});
    if (!part) {
        dialog_offer(designer, (struct row){.cells = {"Save as a part, for other flows to use"}, .tag = SAVE});
        dialog_offer(designer, (struct row){.cells = {"Ungroup"}, .tag = UNGROUP});
    }
    const struct weir_node *defaults = weir_node_get(part, "defaults");
    for (size_t i = 0; defaults && defaults->kind == WEIR_MAP && i < defaults->count; i++) {
        const char *name = defaults->items[i].key, *given = weir_node_text(weir_node_get(part, "parameters"), name);
        dialog_offer(designer, (struct row){.cells = {weir_format(&designer->scratch, "Set %s", name),
                                                      text_or(given, weir_parameter_written(&defaults->items[i]))},
                                            .styles = {[1] = given ? STYLE_PLAIN : STYLE_DIM},
                                            .value = name,
                                            .tag = SET_PARAMETER});
    }
}

void group_selection(struct designer *designer)
{
    if (selected_group(designer) && !canvas_multiselection_count(&designer->view.canvas)) {
        open_group_menu(designer);
        return;
    }
    ask_text(designer, (struct subject){0}, weir_format(&designer->scratch, "Group %s", find_targets(designer).label),
             weir_format(&designer->scratch, "Name a new group, or one to join. %s marks several boxes first.",
                         key_of(designer, "component.mark").text),
             NULL, set_group);
}

static const char *needs_group(const struct designer *designer)
{
    return selected_group(designer) ? NULL : "Select a box of a group";
}

static const char *fold_hint(const struct designer *designer)
{
    return selected_fold(designer) ? "unfold" : "fold";
}

// clang-format off
static const struct action group_rows[] = {
    {.name = "group.fold", .keys = "Z", .scopes = SCOPE_FLOW, .hint_now = fold_hint, .hint_rank = 6,
     .label = "Fold or unfold the group or part", .synonyms = "collapse, expand", .why_not = needs_group,
     .run = fold_selection},
};
const struct action_group group_actions = {"Building", group_rows, WEIR_COUNT(group_rows)};
