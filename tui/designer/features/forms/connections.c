#include "weir/connections.h"
#include "designer/features/forms/editors.h"
#include "designer/model/paths.h"
#include "designer/model/sources.h"

static bool needs_only_a_file(const struct weir_connection_type *type)
{
    const struct weir_property *first = type->properties[0];
    return first && first->required && weir_property_names(first, WEIR_NAMES_FILE);
}

const struct weir_connection_type *offered_connection_type(size_t index)
{
    const struct weir_connection_type *type;
    for (int simple = 1; simple >= 0; simple--)
        for (size_t i = 0; (type = weir_connection_type_at(i)); i++)
            if (needs_only_a_file(type) == simple && index-- == 0)
                return type;
    return NULL;
}

const char *add_connection(struct designer *designer, const struct weir_connection_type *type)
{
    struct edit_context edit = begin_edit(designer);
    struct weir_label name = {{0}};
    bool added = weir_edit_add_connection(edit.project, type->name, NULL, &name, edit.error);
    return commit_edit(designer, added, "Added the connection %s", name.text) ? copy_or_null(edit.arena, name.text)
                                                                              : NULL;
}

void set_up_connection(struct designer *designer, const char *name)
{
    struct subject field = {.owner = OWNER_CONNECTION, .name = name};
    const struct weir_connection_type *type = connection_type_of(subject_node(designer, &field));
    field.property = type ? type->properties[0] : NULL;
    if (type && needs_only_a_file(type))
        edit_property(designer, field, NULL);
    else
        open_form(designer, OWNER_CONNECTION, name);
}

/* ---- Testing and browsing */

static bool connect_once(struct background_work *work)
{
    work->result = WEIR_ARENA_NEW(&work->arena, struct weir_label, 1);
    return work->result && background_check(work) &&
           weir_connection_test(work->host, work->plan, work->name, work->result, &work->error);
}

static void report_product(struct designer *designer, struct dialog *dialog)
{
    const struct background_work *work = dialog->spec.work;
    show_message(designer, STYLE_GOOD, "%s works: %s answered", work->name,
                 ((const struct weir_label *)work->result)->text);
}

void test_connection(struct designer *designer, const char *connection)
{
    await_work(designer, (struct subject){0}, weir_format(&designer->scratch, "Connecting to %s", connection),
               create_work(designer, connection, connect_once), report_product);
}

static bool read_columns(struct background_work *work)
{
    work->result = WEIR_ARENA_NEW(&work->arena, struct weir_schema, 1);
    return work->result && background_check(work) &&
           weir_connection_columns(work->host, work->plan, work->name, work->table, &work->arena, work->result,
                                   &work->error);
}

static void list_table_columns(struct designer *designer, struct dialog *dialog)
{
    (void)designer;
    const struct background_work *work = dialog->spec.work;
    if (!work || dialog->waiting)
        return;
    if (work->succeeded)
        offer_columns(dialog, work->result, work);
    dialog->note = work->succeeded ? NULL : weir_error_text(&work->error);
    dialog->note_style = STYLE_ERROR;
}

static bool add_table_as_source(struct designer *designer, const struct subject *subject, const struct row *row)
{
    (void)subject;
    const struct background_work *work = row->item;
    struct edit_context edit = begin_edit(designer);
    struct weir_label name = {{0}};
    if (!commit_edit(designer, add_table_source(&edit, work->name, work->table, work->result, &name), "Added %s",
                     name.text))
        return false;
    dialogs_close_all(designer);
    canvas_select_name(&designer->view.canvas, name.text);
    return true;
}

static bool show_table(struct designer *designer, const struct subject *subject, const struct row *row)
{
    struct background_work *work = create_work(designer, subject->entry, read_columns);
    if (work)
        work->table = copy_or_null(&work->arena, row->value);
    dialog_open(designer, (struct dialog_spec){.scope = SCOPE_MENU,
                                               .title = row->value,
                                               .fill = list_table_columns,
                                               .accept = add_table_as_source,
                                               .accept_hint = "add as a source",
                                               .work = work});
    return true;
}

void browse_tables(struct designer *designer, const char *connection)
{
    pick_table(designer,
               (struct dialog_spec){.subject.entry = connection,
                                    .accept = show_table,
                                    .stays_open = true,
                                    .accept_hint = "columns",
                                    .title = weir_format(&designer->scratch, "The tables of %s", connection)});
}

static bool rebind_to(struct designer *designer, const struct subject *subject, const struct row *row)
{
    struct edit_context edit = begin_edit(designer);
    return commit_edit(designer, weir_edit_rebind_connection(edit.project, subject->name, row->value, edit.error),
                       "Replaced %s with %s", subject->name, row->value);
}

void rebind_connection(struct designer *designer, const char *connection)
{
    pick_connection(designer,
                    (struct dialog_spec){.subject = {OWNER_CONNECTION, connection},
                                         .accept = rebind_to,
                                         .title = weir_format(&designer->scratch, "Replace %s with", connection)});
}

static bool point_at_target(struct designer *designer, const struct subject *subject, const struct row *row)
{
    struct edit_context edit = begin_edit(designer);
    return commit_edit(designer, weir_edit_point_connection(edit.project, subject->name, row->value, edit.error),
                       "Pointed %s at another database", text_or(subject->name, "the ODBC connections"));
}

void repoint_connection(struct designer *designer, const char *connection)
{
    struct dialog_spec spec = {
        .subject = {.owner = OWNER_CONNECTION, .name = connection},
        .title = weir_format(&designer->scratch, "Point %s at", text_or(connection, "every ODBC connection")),
        .intro = "Choose or name a SQLite file, or type a postgresql:// address. SQL Server's spellings are adapted.",
        .lists_file = is_sqlite_file,
        .accept = point_at_target};
    pick_file(designer, spec, project_folder(designer), FILE_TO_READ);
}
