/* The form of a component, a task, a flow, a job or a connection, made from its table of properties. */
#include "designer/features/forms/editors.h"
#include "weir/connections.h"

enum { ROW_PROPERTY, ROW_NAME, ROW_SWAP, ROW_TEST, ROW_BROWSE, ROW_REPOINT, ROW_REBIND };

static bool rename_owner(struct designer *designer, const struct subject *subject, const struct row *row)
{
    struct edit_context edit = begin_edit(designer);
    const char *from = subject->name, *to = row->value;
    const struct weir_flow *flow = subject->owner == OWNER_FLOW ? flow_by_key(edit.plan, from) : NULL;
    if (same_text(subject->entry, to))
        return true;
    bool was_selected =
        subject->owner == OWNER_COMPONENT && selected_box(designer) == subject_component(designer, subject);
    bool was_shown = subject->owner == OWNER_FLOW && same_text(from, designer->flow), renamed;
    if (subject->owner == OWNER_COMPONENT)
        renamed = weir_edit_rename_component(edit.project, edit.flow, from, to, edit.error);
    else if (subject->owner == OWNER_FLOW)
        renamed = weir_edit_rename_flow(edit.project, from, to, edit.error);
    else
        renamed = weir_edit_rename_connection(edit.project, from, to, edit.error);
    if (!commit_edit(designer, renamed, "Renamed %s to %s", subject->entry, to))
        return false;
    to = flow_key(edit.arena, to, flow && flow->is_job);
    dialogs_follow_rename(designer, subject->owner, from, to);
    if (was_shown)
        show_flow(designer, to);
    if (was_selected || shows_all_flows(designer))
        canvas_select_name(&designer->view.canvas, to);
    return true;
}

void ask_new_name(struct designer *designer, enum owner owner, const char *name)
{
    struct subject subject = {.owner = owner, .name = name};
    const struct weir_node *node = subject_node(designer, &subject);
    if (node)
        ask_rename(designer, subject, text_or(node->key, name), text_or(node->key, name), rename_owner);
}

void rename_owner_row(struct designer *designer, const struct subject *subject, const struct row *row)
{
    ask_new_name(designer, subject->owner, row->value);
}

void swap_inputs_of(struct designer *designer, const char *name)
{
    struct edit_context edit = begin_edit(designer);
    commit_edit(designer, weir_edit_swap_inputs(edit.project, edit.flow, name, 0, 1, edit.error),
                "Swapped the inputs of %s", name);
}

static const char *describe_entries(const struct entries *entries)
{
    struct weir_text text = {.memory = entries->arena->memory};
    const char *joint = entries->kind == WEIR_PROPERTY_PICKS       ? " as "
                        : entries->kind == WEIR_PROPERTY_KEY_PAIRS ? " = "
                                                                   : ": ";
    WEIR_EACH (entry, entries->items, entries->count)
        weir_text_format(&text, "%s%s%s%s%s", entry > entries->items ? ", " : "", entry->name,
                         entry->value ? joint : "", text_or(entry->value, ""), entry_options(entry).text);
    return weir_text_keep(&text, entries->arena);
}

static void add_property(struct designer *designer, struct dialog *dialog, const struct weir_property *property)
{
    struct subject field = dialog->spec.subject;
    field.property = property;
    const struct weir_node *value = field_value(designer, &field);
    struct row row = {.cells = {property->key, text_or(property->default_value, property->required ? "(needed)" : "")},
                      .styles = {[1] = property->required && !property->default_value ? STYLE_WARNING : STYLE_DIM},
                      .help = property->help,
                      .problem = field_problem(designer, &field),
                      .value = property->key,
                      .item = property};
    if (is_set(value)) {
        struct entries entries = field_entries(designer, &field, &dialog->list.arena);
        row.cells[1] = value->kind == WEIR_SCALAR ? value->text : describe_entries(&entries);
        row.styles[1] = row.problem ? STYLE_ERROR : STYLE_STRONG;
    }
    list_add(&dialog->list, row);
}

static void add_properties(struct designer *designer, struct dialog *dialog,
                           const struct weir_property *const *properties, bool advanced)
{
    for (size_t i = 0; properties && properties[i]; i++)
        if (properties[i]->advanced == advanced)
            add_property(designer, dialog, properties[i]);
}

static void add_command(struct dialog *dialog, int tag, const char *label, const char *help)
{
    list_add(&dialog->list, (struct row){.cells = {label}, .styles = {STYLE_KEY}, .help = help, .tag = tag});
}

static void add_commands(struct designer *designer, struct dialog *dialog)
{
    const struct subject *subject = &dialog->spec.subject;
    const struct weir_component *component = subject_component(designer, subject);
    if (component && !is_task(component) && component->input_count >= 2)
        add_command(dialog, ROW_SWAP, "[ Swap Inputs ]", "Exchanges the first two inputs; a join's keys follow.");
    if (subject->owner != OWNER_CONNECTION)
        return;
    if (weir_connection_is_database(designer->workspace->plan, subject->name)) {
        add_command(dialog, ROW_TEST, "[ Test ]", "Connects, and says what answered.");
        add_command(dialog, ROW_BROWSE, "[ Browse tables ]",
                    "Lists its tables, with their columns, to add as sources.");
        add_command(dialog, ROW_REPOINT, "[ Point at SQLite or PostgreSQL ]",
                    "Makes it a connection to that file or address.");
    }
    add_command(dialog, ROW_REBIND, "[ Replace with another ]", "Whatever uses this connection uses another instead.");
}

static void list_properties(struct designer *designer, struct dialog *dialog)
{
    const struct subject *subject = &dialog->spec.subject;
    const struct weir_node *node = subject_node(designer, subject);
    if (!node) {
        dialog_close(designer);
        return;
    }
    const char *type_name = text_or(weir_node_text(node, "type"), ""), *summary = NULL;
    const struct weir_component *component = subject_component(designer, subject);
    bool is_job = subject->owner == OWNER_FLOW && flow_by_key(designer->workspace->plan, subject->name)->is_job;
    const char *title = is_job ? "Job" : "Flow", *name = text_or(node->key, subject->name);
    const struct weir_property *const *properties = is_job ? weir_job_properties : weir_flow_properties;
    const struct weir_property *const *common = is_task(component) ? weir_task_properties
                                                : component        ? weir_common_properties
                                                                   : NULL;
    const struct weir_component_type *type = component ? component->type : NULL;
    const struct weir_connection_type *connection =
        subject->owner == OWNER_CONNECTION ? weir_connection_type_find(type_name) : NULL;
    if (subject->owner != OWNER_FLOW) {
        title = type ? type->title : connection ? connection->title : type_name;
        summary = type ? type->summary : connection ? connection->summary : NULL;
        properties = type ? type->properties : connection ? connection->properties : NULL;
    }
    dialog->spec.title = weir_format(&dialog->list.arena, "%s · %s", name, title);
    dialog->note = field_problem(designer, subject);
    dialog->note_style = STYLE_ERROR;
    list_add(&dialog->list,
             (struct row){.cells = {"name", name}, .styles = {[1] = STYLE_STRONG}, .help = summary, .tag = ROW_NAME});
    add_properties(designer, dialog, properties, false);
    add_properties(designer, dialog, is_task(component) ? common : NULL, false);
    add_commands(designer, dialog);
    size_t everyday = dialog->list.count;
    list_add_heading(&dialog->list, "Advanced");
    add_properties(designer, dialog, properties, true);
    add_properties(designer, dialog, common, true);
    if (dialog->list.count == everyday + 1)
        dialog->list.count = everyday;
}

static bool edit_row(struct designer *designer, const struct subject *subject, const struct row *row)
{
    static void (*const commands[])(struct designer *, const char *) = {[ROW_SWAP] = swap_inputs_of,
                                                                        [ROW_TEST] = test_connection,
                                                                        [ROW_BROWSE] = browse_tables,
                                                                        [ROW_REPOINT] = repoint_connection,
                                                                        [ROW_REBIND] = rebind_connection};
    struct subject field = *subject;
    field.property = row->item;
    if (row->tag == ROW_PROPERTY)
        edit_property(designer, field, NULL);
    else if (row->tag == ROW_NAME)
        ask_new_name(designer, subject->owner, subject->name);
    else
        commands[row->tag](designer, subject->name);
    return true;
}

static void reset_row(struct designer *designer, const struct subject *subject, const struct row *row)
{
    struct subject field = *subject;
    field.property = row->item;
    if (field.property)
        field_set(designer, &field, NULL);
}

/* The first with a problem, or else the first that is set and is not a wire. */
static const char *starting_property(const struct designer *designer, struct subject subject)
{
    const struct weir_component *component = subject_component(designer, &subject);
    const char *first = NULL;
    for (size_t i = 0; component && component->type && (subject.property = component->type->properties[i]); i++) {
        if (field_problem(designer, &subject))
            return subject.property->key;
        if (!first && !weir_property_names(subject.property, WEIR_NAMES_INPUT) &&
            is_set(field_value(designer, &subject)))
            first = subject.property->key;
    }
    return first;
}

void open_form(struct designer *designer, enum owner owner, const char *name)
{
    struct subject subject = {.owner = owner, .name = name};
    dialog_open(designer, (struct dialog_spec){.scope = SCOPE_SHEET,
                                               .subject = subject,
                                               .current = starting_property(designer, subject),
                                               .fill = list_properties,
                                               .accept = edit_row,
                                               .accept_hint = "edit",
                                               .verbs = {[ROW_REMOVE] = {reset_row, "reset"}}});
}
