#include "designer/features/building/building.h"
#include "designer/features/forms/forms.h"
#include "designer/features/guide/guide.h"
#include "views/labels.h"

static const char *needs_output(const struct designer *designer)
{
    if (needs_box(designer))
        return needs_box(designer);
    if (!selected_box(designer)->output_count)
        return "A wire starts at a box that gives rows";
    return current_flow(designer)->component_count > 1 ? NULL : "Add another box to wire this one to";
}

static const char *needs_wired_input(const struct designer *designer)
{
    const struct weir_component *component = flow_view_selected(&designer->view);
    return component && component->input_count ? NULL : "Select a wire, or a box with a wire into it";
}

void choose_output(struct designer *designer, const struct weir_component *component, const char *title, bool for_wire,
                   accept_handler *accept)
{
    struct subject subject = {.name = component->name};
    size_t active = 0;
    for (size_t i = 0; i < component->output_count; i++)
        active += component->outputs[i].active;
    /* An output that is switched off is offered for a new wire, once the main one is in use. */
    bool offers_all = for_wire && (active > 1 || component->outputs[0].reader_count);
    if (component->output_count == 1 || (active <= 1 && !offers_all)) {
        accept(designer, &subject, &(struct row){.value = output_name(&designer->scratch, component, 0)});
        return;
    }
    open_menu(designer, subject, title, NULL, accept);
    for (size_t i = 0; i < component->output_count; i++) {
        const struct weir_output *output = &component->outputs[i];
        const char *state = output->reader_count ? "wired" : "not wired";
        if (!output->active)
            state = weir_format(&designer->scratch, "sets %s to redirect", output->redirected_by);
        const char *label = is_task(component)
                                ? weir_format(&designer->scratch, "When %s %s", component->name, wire_meaning(i))
                                : output->name;
        if (output->active || offers_all)
            dialog_offer(designer, (struct row){.cells = {label, state},
                                                .styles = {[1] = STYLE_DIM},
                                                .value = output_name(&designer->scratch, component, i),
                                                .index = i});
    }
}

/* How much the component wants another wire: 2 if an input is free, 1 if it has inputs, and 0 if it cannot take one. */
static int target_rank(struct designer *designer, size_t target)
{
    const struct weir_flow *flow = current_flow(designer);
    const struct weir_component *component = &flow->components[target];
    int result = is_task(component) && component->parent == flow->components[designer->wiring->from].parent
                     ? 1 + !component->input_count
                     : 0;
    for (size_t i = 0; component->type && component->type->properties[i]; i++) {
        const struct weir_property *property = component->type->properties[i];
        bool is_free = !is_set(weir_node_get(component->node, property->key)) ||
                       (property->kind == WEIR_PROPERTY_INPUTS && component->input_count < 2);
        if (weir_property_names(property, WEIR_NAMES_INPUT))
            result = larger(result, is_free ? 2 : 1);
    }
    return result && !is_downstream(flow, component, &flow->components[designer->wiring->from], &designer->scratch)
               ? result
               : 0;
}

static void aim_at(struct designer *designer, size_t target)
{
    struct wiring *wiring = designer->wiring;
    wiring->target = target;
    canvas_select(&designer->view.canvas, (struct canvas_item){.kind = ITEM_BOX, .node = target});
    if (target == wiring->from)
        canvas_end_new_wire(&designer->view.canvas);
    else
        canvas_new_wire_to_box(&designer->view.canvas, wiring->from, wiring->output, target);
}

static bool aim_at_next(struct designer *designer, int by, int min_rank)
{
    size_t count = current_flow(designer)->component_count, target = designer->wiring->target;
    for (size_t i = 0; i < count; i++) {
        target = (target + count + (size_t)by) % count;
        if (target_rank(designer, target) >= min_rank) {
            aim_at(designer, target);
            return true;
        }
    }
    return false;
}

static bool aim_wire(struct designer *designer, const struct subject *subject, const struct row *row)
{
    size_t from = component_named(designer, subject->name)->index;
    *designer->wiring = (struct wiring){.from = from, .output = row->index, .target = from};
    designer->is_wiring = aim_at_next(designer, 1, 2) || aim_at_next(designer, 1, 1);
    if (!designer->is_wiring)
        show_message(designer, STYLE_WARNING, "No box can take a wire from %s; %s adds one after it", row->value,
                     key_of(designer, "component.add").text);
    return true;
}

static void start_wire(struct designer *designer)
{
    choose_output(designer, selected_box(designer), "Wire which output?", true, aim_wire);
}

void steer_wire(struct designer *designer, enum direction direction)
{
    aim_at(designer, canvas_neighbour(&designer->view.canvas, designer->view.canvas.selected, direction).node);
}

void cancel_wire(struct designer *designer)
{
    designer->is_wiring = false;
    canvas_end_new_wire(&designer->view.canvas);
    canvas_select(&designer->view.canvas, (struct canvas_item){.kind = ITEM_BOX, .node = designer->wiring->from});
}

static void cycle_wire_target(struct designer *designer, int by)
{
    aim_at_next(designer, by, 1);
}

static bool wire_to_property(struct designer *designer, const struct subject *subject, const struct row *row)
{
    struct edit_context edit = begin_edit(designer);
    if (commit_edit(designer,
                    weir_edit_wire(edit.project, edit.flow, subject->entry, subject->name, row->value, edit.error),
                    "Wired %s to %s", subject->entry, subject->name)) {
        canvas_select_name(&designer->view.canvas, subject->name);
        guide_start(designer, subject->name);
    }
    return true;
}

void connect_output(struct designer *designer, size_t from, size_t output, size_t target)
{
    const struct weir_flow *flow = current_flow(designer);
    const struct weir_component *reader = &flow->components[target];
    struct subject subject = {.name = reader->name,
                              .entry = output_name(&designer->scratch, &flow->components[from], output)};
    designer->wiring->from = from;
    designer->is_wiring = false;
    canvas_end_new_wire(&designer->view.canvas);
    bool must_replace_one = target_rank(designer, target) == 1 && !is_task(reader) && reader->input_count > 1 &&
                            !property_of_kind(reader, WEIR_PROPERTY_INPUTS);
    if (reader->parent != flow->components[from].parent) {
        show_message(designer, STYLE_WARNING,
                     "A wire cannot enter or leave a container; wire the container, or move the task with %s",
                     key_of(designer, "task.move").text);
        return;
    }
    if (!must_replace_one) {
        wire_to_property(designer, &subject, &(struct row){0});
        return;
    }
    open_menu(designer, subject, "Replace which input?", NULL, wire_to_property);
    WEIR_EACH (input, reader->inputs, reader->input_count)
        dialog_offer(designer, (struct row){.cells = {input->property, input->written},
                                            .styles = {[1] = STYLE_DIM},
                                            .value = input->property});
}

static void finish_wire(struct designer *designer)
{
    connect_output(designer, designer->wiring->from, designer->wiring->output, designer->wiring->target);
}

static bool unwire_input(struct designer *designer, const struct subject *subject, const struct row *row)
{
    struct edit_context edit = begin_edit(designer);
    const char *from = component_named(designer, subject->name)->inputs[row->index].written;
    if (commit_edit(designer, weir_edit_unwire(edit.project, edit.flow, subject->name, row->index, edit.error),
                    "Unwired %s from %s", from, subject->name))
        canvas_select_name(&designer->view.canvas, subject->name);
    return true;
}

void unwire_selection(struct designer *designer)
{
    const struct weir_component *reader = flow_view_selected(&designer->view);
    struct subject subject = {.name = reader->name};
    if (selected_wire(designer) || reader->input_count == 1) {
        unwire_input(designer, &subject,
                     &(struct row){.index = selected_wire(designer) ? designer->view.canvas.selected.port : 0});
        return;
    }
    open_menu(designer, subject, "Unwire which input?", NULL, unwire_input);
    for (size_t i = 0; i < reader->input_count; i++)
        dialog_offer(designer, (struct row){.cells = {reader->inputs[i].written, reader->inputs[i].property},
                                            .styles = {[1] = STYLE_DIM},
                                            .index = i});
}

enum { WIRE_OUTCOME, WIRE_NEEDS, WIRE_CONDITION };

static bool change_task_wire(struct designer *designer, const struct subject *subject, const struct row *row)
{
    struct edit_context edit = begin_edit(designer);
    const struct weir_component *task = component_named(designer, subject->name);
    bool changed = true;
    if (row->tag == WIRE_CONDITION) {
        edit_property(designer, (struct subject){.name = task->name, .property = property_named(task, "when")}, NULL);
        return true;
    }
    if (row->tag == WIRE_OUTCOME)
        changed = weir_edit_wire(edit.project, edit.flow, row->value, task->name, NULL, edit.error);
    for (size_t i = 0; changed && row->tag == WIRE_NEEDS && i < task->input_count; i++)
        changed = weir_edit_wire(edit.project, edit.flow, task->inputs[i].written, task->name, row->value, edit.error);
    commit_edit(designer, changed, "Changed when %s starts", task->name);
    return true;
}

void edit_task_wire(struct designer *designer)
{
    struct weir_arena *arena = &designer->scratch;
    const struct weir_component *task = flow_view_selected(&designer->view);
    const struct weir_input *wire = selected_wire(designer);
    open_menu(designer, (struct subject){.name = task->name}, weir_format(arena, "Start %s", task->name), NULL,
              change_task_wire);
    for (size_t i = 0; i < wire->from->output_count; i++)
        dialog_offer(designer,
                     (struct row){.cells = {weir_format(arena, "When %s %s", wire->from->name, wire_meaning(i))},
                                  .value = output_name(arena, wire->from, i),
                                  .tag = WIRE_OUTCOME});
    if (task->input_count > 1 || input_role(wire))
        dialog_offer(designer,
                     (struct row){.cells = {input_role(wire) ? "After all of its wires" : "After any one of its wires"},
                                  .value = input_role(wire) ? "after" : "after_any",
                                  .tag = WIRE_NEEDS});
    dialog_offer(designer, (struct row){.cells = {"Only if a condition holds…"}, .tag = WIRE_CONDITION});
    dialog_point_at(designer, wire->written);
}

// clang-format off
static const struct action wiring_rows[] = {
    {.name = "wire.start", .keys = "w", .scopes = SCOPE_FLOW, .hint = "wire", .hint_rank = 5,
     .label = "Draw a wire from the selected box", .why_not = needs_output, .run = start_wire},
    {.name = "wire.finish", .keys = "enter w", .scopes = SCOPE_WIRING, .hint = "connect", .hint_rank = 9,
     .label = "Connect the wire to this box", .run = finish_wire},
    {.name = "wire.next-target", .keys = "tab", .scopes = SCOPE_WIRING, .hint = "next box", .hint_rank = 8,
     .label = "Aim the wire at the next box that can take it", .run_with = cycle_wire_target, .argument = 1},
    {.name = "wire.remove", .keys = "x", .scopes = SCOPE_FLOW,
     .label = "Unwire the selected wire, or an input of the box", .why_not = needs_wired_input, .run = unwire_selection},
};
const struct action_group wiring_actions = {"Building", wiring_rows, WEIR_COUNT(wiring_rows)};
