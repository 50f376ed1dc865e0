#include "designer/features/forms/editors.h"
#include "designer/model/sources.h"
#include "weir/connections.h"
#include "weir/files.h"

enum { EXISTING, NEW_CONNECTION, NEW_SOURCE, OWN_CONNECTION };

static void list_columns(struct designer *designer, struct dialog *dialog)
{
    const struct subject *subject = &dialog->spec.subject;
    offer_columns(dialog, columns_from(subject_component(designer, subject), (enum weir_columns_from)subject->index),
                  NULL);
}

void pick_column(struct designer *designer, struct dialog_spec spec)
{
    open_picker(designer, spec, list_columns, true);
}

/* ---- Connections and tables */

static bool allows_type(const struct weir_property *property, const char *type)
{
    if (!property || property->kind != WEIR_PROPERTY_CONNECTION || !property->choices)
        return true;
    for (size_t i = 0; property->choices[i]; i++)
        if (same_text(property->choices[i], type))
            return true;
    return false;
}

static void add_connections(struct designer *designer, struct dialog *dialog, const struct weir_property *property,
                            int tag)
{
    const struct subject *subject = &dialog->spec.subject;
    const struct weir_node *connections = weir_node_get(designer->workspace->plan->root, "connections");
    for (size_t i = 0; connections && i < connections->count; i++) {
        const struct weir_node *connection = &connections->items[i];
        const char *type = text_or(weir_node_text(connection, "type"), "");
        bool is_subject = subject->owner == OWNER_CONNECTION && same_text(subject->name, connection->key);
        if (connection->key && allows_type(property, type) && !is_subject)
            list_add(&dialog->list,
                     (struct row){.cells = {connection->key, weir_format(&dialog->list.arena, "%s connection", type)},
                                  .styles = {[1] = STYLE_DIM},
                                  .value = connection->key,
                                  .tag = tag});
    }
}

static void add_new_connections(struct dialog *dialog, const struct weir_property *property)
{
    const struct weir_connection_type *type;
    for (size_t i = 0; (type = offered_connection_type(i)); i++)
        if (allows_type(property, type->name))
            list_add(&dialog->list,
                     (struct row){.cells = {weir_format(&dialog->list.arena, "New %s connection…", type->title)},
                                  .styles = {STYLE_KEY},
                                  .help = type->summary,
                                  .item = type,
                                  .tag = NEW_CONNECTION});
}

static void list_connections(struct designer *designer, struct dialog *dialog)
{
    add_connections(designer, dialog, dialog->spec.subject.property, EXISTING);
    add_new_connections(dialog, dialog->spec.subject.property);
}

/* A new connection is added, passed on, and then set up. */
static bool accept_connection(struct designer *designer, const struct subject *subject, const struct row *row)
{
    if (row->tag != NEW_CONNECTION)
        return subject->take(designer, subject, row);
    struct row added = {.value = add_connection(designer, row->item), .tag = OWN_CONNECTION};
    bool taken = added.value && subject->take(designer, subject, &added);
    if (added.value)
        set_up_connection(designer, added.value);
    return taken;
}

void pick_connection(struct designer *designer, struct dialog_spec spec)
{
    spec.subject.take = spec.accept;
    spec.accept = accept_connection;
    open_picker(designer, spec, list_connections, false);
}

static bool read_tables(struct background_work *work)
{
    work->result = WEIR_ARENA_NEW(&work->arena, struct weir_tables, 1);
    return work->result && background_check(work) &&
           weir_connection_tables(work->host, work->plan, work->name, &work->arena, work->result, &work->error);
}

/* A destination makes its database file, so there it is no mistake that there is none. */
static bool is_file_to_be_made(struct designer *designer, const struct dialog_spec *spec)
{
    const struct weir_plan *plan = designer->workspace->plan;
    const char *written =
        weir_node_text(weir_node_get(weir_node_get(plan->root, "connections"), spec->subject.entry), "path");
    const char *path = spec->typed_first && written
                           ? weir_plan_resolve_path(plan, written, &designer->scratch, &(struct weir_error){0})
                           : NULL;
    return path && !weir_file_exists(path);
}

static void list_tables(struct designer *designer, struct dialog *dialog)
{
    const struct background_work *work = dialog->spec.work;
    if (!work || dialog->waiting)
        return;
    const struct weir_tables *tables = work->result;
    for (size_t i = 0; work->succeeded && i < tables->count; i++)
        list_add(&dialog->list, (struct row){.cells = {tables->names[i]}, .value = tables->names[i], .item = tables});
    bool is_empty = work->succeeded || is_file_to_be_made(designer, &dialog->spec);
    if (!tables || !tables->count)
        dialog->note = weir_format(&dialog->list.arena, "%s. You can type a table's name.",
                                   is_empty ? "It has no tables yet" : weir_error_text(&work->error));
    dialog->note_style = is_empty ? STYLE_DIM : STYLE_WARNING;
}

void pick_table(struct designer *designer, struct dialog_spec spec)
{
    spec.work = create_work(designer, spec.subject.entry, read_tables);
    open_picker(designer, spec, list_tables, true);
}

/* ---- Inputs */

static void add_outputs(struct designer *designer, struct dialog *dialog, const struct weir_component *reader,
                        bool wired)
{
    const struct weir_flow *flow = current_flow(designer);
    struct weir_arena *arena = &dialog->list.arena;
    WEIR_EACH (from, flow->components, flow->component_count) {
        if (!from->type || from->parent != reader->parent || is_downstream(flow, reader, from, arena))
            continue;
        for (size_t i = 0; i < from->output_count; i++) {
            const struct weir_output *output = &from->outputs[i];
            const char *name = output_name(arena, from, i);
            const char *about = weir_format(arena, "%s  %s", from->type->title, text_or(from->detail, ""));
            if (output->active && (output->reader_count > 0) == wired)
                list_add_choice(&dialog->list, name, about, wired ? "in use" : NULL);
        }
    }
}

/* An input that is not required has a connection as its alternative, as a Lookup's reference does. */
static const struct weir_property *alternative_connection(const struct designer *designer,
                                                          const struct subject *subject)
{
    return subject->property->required || shows_job(designer)
               ? NULL
               : property_of_kind(subject_component(designer, subject), WEIR_PROPERTY_CONNECTION);
}

static void list_inputs(struct designer *designer, struct dialog *dialog)
{
    const struct subject *subject = &dialog->spec.subject;
    const struct weir_component *reader = subject_component(designer, subject);
    const struct weir_property *connection = alternative_connection(designer, subject);
    if (!reader)
        return;
    add_outputs(designer, dialog, reader, false);
    if (!is_task(reader))
        list_add(
            &dialog->list,
            (struct row){.cells = {"A file…", "adds a source"}, .styles = {STYLE_KEY, STYLE_DIM}, .tag = NEW_SOURCE});
    if (connection)
        add_connections(designer, dialog, connection, OWN_CONNECTION);
    add_outputs(designer, dialog, reader, true);
    if (connection)
        add_new_connections(dialog, connection);
}

static bool wire_new_source(struct designer *designer, const struct subject *subject, const struct row *row)
{
    struct edit_context edit = begin_edit(designer);
    struct weir_label name = {{0}};
    const struct weir_component *reader = subject_component(designer, subject);
    bool wired = add_file_source(&edit, row->value, reader->index ? reader[-1].name : NULL, &name) &&
                 weir_edit_wire(edit.project, edit.flow, name.text, subject->name, subject->property->key, edit.error);
    if (!commit_edit(designer, wired, "Added %s, and wired it to %s", name.text, subject->name))
        return false;
    struct subject source = {.name = name.text,
                             .property = property_of_kind(component_named(designer, name.text), WEIR_PROPERTY_TABLE)};
    if (source.property)
        edit_property(designer, source, NULL);
    return true;
}

static bool wire_input(struct designer *designer, const struct subject *subject, const struct row *row)
{
    struct edit_context edit = begin_edit(designer);
    struct subject connection = *subject;
    connection.property = alternative_connection(designer, subject);
    if (row->tag == NEW_SOURCE) {
        struct dialog_spec spec = {.subject = *subject, .initial = usual_folder(designer), .accept = wire_new_source};
        pick_file(designer, spec, project_folder(designer), FILE_TO_READ);
        return true;
    }
    if (row->tag == OWN_CONNECTION)
        return weir_edit_set_property(edit.project, edit.flow, subject->name, subject->property->key, NULL, edit.error)
                   ? field_set_text(designer, &connection, row->value)
                   : show_error(designer);
    return commit_edit(
        designer,
        weir_edit_wire(edit.project, edit.flow, row->value, subject->name, subject->property->key, edit.error),
        "Wired %s to %s", row->value, subject->name);
}

void pick_input(struct designer *designer, struct subject subject, const char *intro)
{
    struct dialog_spec spec = {
        .subject = subject, .intro = intro, .current = field_text(designer, &subject), .accept = accept_connection};
    spec.subject.take = wire_input;
    open_picker(designer, spec, list_inputs, false);
}
