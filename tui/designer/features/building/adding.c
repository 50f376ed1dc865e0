/* Adding a component or a task: first what, then where, and then the guide asks for what it still needs. */
#include "designer/features/building/building.h"
#include "designer/features/guide/guide.h"
#include "designer/model/loops.h"
#include "designer/model/sources.h"
#include "views/labels.h"

#include <stdio.h>

enum place { PLACE_AFTER, PLACE_IN_WIRE, PLACE_INSIDE };

bool finish_adding(struct designer *designer, bool added, const struct weir_label *name)
{
    if (!commit_edit(designer, added, "Added %s", name->text))
        return false;
    canvas_select_name(&designer->view.canvas, name->text);
    guide_start(designer, name->text);
    return true;
}

/* `kind` is a type's name, and perhaps after it the synonym that it was found by: "sort dedup (unique: true)". */
static bool add_named_kind(const struct edit_context *edit, const char *kind, const char *after,
                           struct weir_label *name)
{
    char type[32] = "", key[32], value[32];
    int found = sscanf(kind, "%31s%*[^(](%31[^:]: %31[^)]", type, key, value);
    return weir_edit_add_component(edit->project, edit->flow, type, NULL, after, name, edit->error) &&
           (found < 3 || weir_edit_set_property_text(edit->project, edit->flow, name->text, key, value, edit->error));
}

/* `from` is an output, or NULL for none. */
static bool add_after(struct designer *designer, const char *type, const char *after, const char *from)
{
    struct edit_context edit = begin_edit(designer);
    struct weir_label name = {{0}};
    bool added = (current_flow(designer) || weir_edit_add_flow(edit.project, edit.flow, edit.error)) &&
                 add_named_kind(&edit, type, after, &name) &&
                 (!from || weir_edit_wire(edit.project, edit.flow, from, name.text, NULL, edit.error));
    return finish_adding(designer, added, &name);
}

static bool add_in_wire(struct designer *designer, const char *type, const struct weir_component *reader, size_t input)
{
    struct edit_context edit = begin_edit(designer);
    struct weir_label name = {{0}};
    const struct weir_component *from = reader->input_count ? reader->inputs[input].from : reader;
    bool added = add_named_kind(&edit, type, from ? from->name : NULL, &name) &&
                 weir_edit_splice(edit.project, edit.flow, name.text, reader->name, input, edit.error);
    return finish_adding(designer, added, &name);
}

static bool add_inside(struct designer *designer, const char *type, const char *container)
{
    struct edit_context edit = begin_edit(designer);
    struct weir_label name = {{0}};
    bool added = add_named_kind(&edit, type, NULL, &name) &&
                 weir_edit_move_tasks(edit.project, edit.flow, (const char *[]){name.text}, 1, container, edit.error);
    return finish_adding(designer, added, &name);
}

static bool add_at_place(struct designer *designer, const struct subject *subject, const struct row *row)
{
    if (row->tag == PLACE_INSIDE)
        return add_inside(designer, subject->entry, row->value);

    if (row->tag == PLACE_IN_WIRE)
        return add_in_wire(designer, subject->entry, component_named(designer, row->value), row->index);
    const struct weir_component *task = row->item;
    return add_after(designer, subject->entry, task ? task->name : subject->name, row->value);
}

void offer_wires(struct designer *designer, const struct weir_component *from, const struct weir_output *output)
{
    const struct weir_flow *flow = current_flow(designer);
    WEIR_EACH (to, flow->components, flow->component_count) {
        for (size_t i = 0; i < to->input_count; i++) {
            if (from ? to->inputs[i].from != from : weir_input_source(&to->inputs[i]) != output)
                continue;
            const char *label = weir_format(&designer->scratch, "Between %s and %s", to->inputs[i].written, to->name);
            dialog_offer(designer, (struct row){.cells = {label}, .value = to->name, .tag = PLACE_IN_WIRE, .index = i});
        }
    }
}

/* Outputs that wait for a reader come first, and those that would have to be switched on come last. */
static void offer_outputs(struct designer *designer, const struct weir_component *from, bool waiting)
{
    for (size_t i = 0; i < from->output_count; i++) {
        const struct weir_output *output = &from->outputs[i];
        if ((output->active && !output->reader_count) != waiting)
            continue;
        const char *name = output_name(&designer->scratch, from, i);
        const char *label =
            weir_format(&designer->scratch, output->reader_count ? "On a new branch from %s" : "After %s", name);
        const char *effect =
            output->active ? NULL : weir_format(&designer->scratch, "sets %s to redirect", output->redirected_by);
        dialog_offer(designer, (struct row){.cells = {label, effect}, .styles = {[1] = STYLE_DIM}, .value = name});
    }
}

static void offer_places_after(struct designer *designer, const struct weir_component *task)
{
    struct weir_arena *arena = &designer->scratch;
    for (size_t i = 0; i < task->output_count; i++)
        dialog_offer(designer, (struct row){.cells = {weir_format(arena, "After %s %s", task->name, wire_meaning(i))},
                                            .value = output_name(arena, task, i),
                                            .item = task});
}

static void offer_task_places(struct designer *designer, const struct weir_component *task)
{
    const struct weir_flow *job = current_flow(designer);
    const struct weir_component *last = NULL;
    for (size_t i = 0; i < job->component_count; i++)
        if (job->components[job->upstream_first[i]].parent == task)
            last = &job->components[job->upstream_first[i]];
    if (last)
        dialog_offer(designer, (struct row){.cells = {weir_format(&designer->scratch, "Inside %s, after %s", task->name,
                                                                  last->name)},
                                            .value = last->node->key,
                                            .item = last});
    else if (task->type && task->type->is_container)
        dialog_offer(designer, (struct row){.cells = {weir_format(&designer->scratch, "Inside %s", task->name)},
                                            .value = task->name,
                                            .tag = PLACE_INSIDE});
    offer_places_after(designer, task);
    offer_wires(designer, task, NULL);
    if (task->input_count == 0)
        dialog_offer(designer, (struct row){.cells = {weir_format(&designer->scratch, "Before %s", task->name)},
                                            .value = task->name,
                                            .tag = PLACE_IN_WIRE});
    dialog_offer(designer,
                 (struct row){.cells = {weir_format(&designer->scratch, "Beside %s, with no wire", task->name)}});
    if (task->parent)
        offer_places_after(designer, task->parent);
}

static bool has_one_plain_place(const struct weir_component *from)
{
    for (size_t i = 0; i < from->output_count; i++)
        if (from->outputs[i].reader_count || (i > 0 && from->outputs[i].active))
            return false;
    return true;
}

static void add_component(struct designer *designer);

bool add_of_type(struct designer *designer, const struct subject *subject, const struct row *row)
{
    (void)subject;
    const struct weir_component_type *type = row->item;
    if (!shows_job(designer) && (type ? type->group == WEIR_TASK : !row->value))
        show_job(designer);
    if (!type) {
        add_component(designer);
        show_message(designer, STYLE_PLAIN, "%s", text_or(row->value, ""));
        return true;
    }
    const struct weir_component *selected = flow_view_selected(&designer->view);
    const struct weir_input *wire = selected_wire(designer);
    const char *kind = weir_format(&designer->scratch, "%s %s", type->name, text_or(row->synonym, ""));
    if (!selected || type->group == WEIR_SOURCE)
        return add_after(designer, kind, NULL, NULL);
    /* Nothing can follow a destination, so what is added there goes before it. */
    if (!wire && !selected->output_count && selected->input_count)
        wire = selected->inputs;
    if (wire && type->outputs)
        return add_in_wire(designer, kind, selected, (size_t)(wire - selected->inputs));
    if (wire)
        return add_after(designer, kind, selected->name, wire->written);
    /* A step added at a destination is seldom meant for its error output. */
    bool may_go_before = selected->type && selected->type->group == WEIR_DESTINATION && selected->inputs &&
                         selected->input_count && type->group == WEIR_TRANSFORMATION;
    if (!is_task(selected) && !may_go_before && has_one_plain_place(selected))
        return add_after(designer, kind, NULL,
                         selected->output_count ? output_name(&designer->scratch, selected, 0) : NULL);
    open_menu(designer, (struct subject){.name = selected->name, .entry = kind},
              weir_format(&designer->scratch, "Where does the %s go?", type->title), NULL, add_at_place);
    if (is_task(selected)) {
        offer_task_places(designer, selected);
        return true;
    }
    if (may_go_before)
        dialog_offer(designer, (struct row){.cells = {weir_format(&designer->scratch, "Between %s and %s",
                                                                  selected->inputs->written, selected->name)},
                                            .value = selected->name,
                                            .tag = PLACE_IN_WIRE});
    offer_outputs(designer, selected, true);
    if (type->outputs && type->group != WEIR_DESTINATION)
        offer_wires(designer, selected, NULL);
    offer_outputs(designer, selected, false);
    return true;
}

static void offer_type(struct dialog *dialog, const struct weir_component_type *type, const char *suffix)
{
    struct weir_arena *arena = &dialog->list.arena;
    list_add(&dialog->list,
             (struct row){.cells = {weir_format(arena, "%s%s", type->title, suffix), type->summary},
                          .styles = {[1] = STYLE_DIM},
                          .help = weir_format(arena, "%s. %s", type->summary, text_or(type->order_rule, "")),
                          .alias = *suffix ? NULL : type->name,
                          .synonyms = type->synonyms,
                          .long_text = type->manual,
                          .item = type,
                          .tag = TAG_TYPE});
}

static void list_task_types(struct dialog *dialog, const char *suffix)
{
    offer_type(dialog, weir_task_type_find("flow"), suffix);
    const struct weir_component_type *type;
    for (size_t i = 0; (type = weir_task_type_at(i)); i++)
        if (!same_text(type->name, "flow"))
            offer_type(dialog, type, suffix);
}

/* Sources come first on an empty canvas, and last when there is a box to go on from. */
static void list_component_types(struct designer *designer, struct dialog *dialog)
{
    static const char *const headings[] = {"Sources", "Transformations", "Destinations"};
    size_t first = needs_selection(designer) ? WEIR_SOURCE : WEIR_TRANSFORMATION;
    const struct weir_component_type *type;
    for (size_t place = 0; place < WEIR_COUNT(headings); place++) {
        size_t group = (first + place) % WEIR_COUNT(headings);
        list_add_heading(&dialog->list, headings[group]);
        for (size_t i = 0; (type = weir_component_type_at(i)); i++)
            if (type->group == group)
                offer_type(dialog, type, "");
    }
    list_add_heading(&dialog->list, "Around the flow");
    list_add(&dialog->list, (struct row){.cells = {"A task…"},
                                         .styles = {STYLE_KEY},
                                         .help = "Goes to the job, which has what comes before and after a flow.",
                                         .synonyms = "control flow, job",
                                         .tag = TAG_TYPE});
}

void list_types(struct designer *designer, struct dialog *dialog)
{
    if (shows_job(designer)) {
        list_task_types(dialog, "");
        return;
    }
    list_component_types(designer, dialog);
    if (!dialog->editor.text.length)
        return;
    list_task_types(dialog, " task");
    list_add(&dialog->list,
             (struct row){.cells = {"A second branch…", "Any output can feed several components"},
                          .styles = {STYLE_KEY, STYLE_DIM},
                          .synonyms = "multicast, tee, fork, fan out",
                          .value = "No component is needed: choose the next one, and put it on a new branch",
                          .tag = TAG_TYPE});
}

static void add_component(struct designer *designer)
{
    const struct weir_component *selected = flow_view_selected(&designer->view);
    const struct weir_input *wire = selected_wire(designer);
    const char *title = shows_job(designer) ? "Add a task" : "Add a component";
    if (wire)
        title = weir_format(&designer->scratch, "Add between %s and %s", wire->written, selected->name);
    else if (selected && !is_task(selected))
        title =
            weir_format(&designer->scratch, "Add %s %s", selected->output_count ? "after" : "before", selected->name);
    open_picker(designer, (struct dialog_spec){.title = title, .accept = add_of_type, .accept_hint = "add"}, list_types,
                false);
}

bool add_source_for(struct designer *designer, const char *written)
{
    const char *variable = NULL;
    struct edit_context edit = begin_edit(designer);
    struct weir_label name = {{0}};
    bool added = (current_flow(designer) || weir_edit_add_flow(edit.project, edit.flow, edit.error)) &&
                 add_file_source(&edit, written, NULL, &name) && read_loop_file(&edit, name.text, written, &variable);
    /* It stands for each of the loop's files, so it is not named after one. */
    if (added && variable &&
        weir_edit_rename_component(edit.project, edit.flow, name.text, variable, &(struct weir_error){0}))
        name = weir_label_format("%s", variable);
    return finish_adding(designer, added, &name);
}

static bool add_picked_file(struct designer *designer, const struct subject *subject, const struct row *row)
{
    (void)subject;
    return add_source_for(designer, row->value);
}

static void add_source_file(struct designer *designer)
{
    struct dialog_spec spec = {
        .title = "Add a source file", .initial = usual_folder(designer), .accept = add_picked_file};
    pick_file(designer, spec, project_folder(designer), FILE_TO_READ);
}

// clang-format off
static const struct action adding_rows[] = {
    {.name = "component.add", .keys = "a", .scopes = SCOPE_FLOW, .hint = "add", .hint_rank = 9,
     .label = "Add a component or task after the selection, or into the selected wire", .run = add_component},
    {.name = "source.add", .keys = "i", .scopes = SCOPE_FLOW,
     .label = "Add a CSV, Excel or SQLite file as a source", .why_not = needs_flow, .run = add_source_file},
};
const struct action_group adding_actions = {"Building", adding_rows, WEIR_COUNT(adding_rows)};
