#include "designer/features/forms/forms.h"

static void list_connections(struct designer *designer, struct dialog *dialog)
{
    const struct weir_node *connections = weir_node_get(designer->workspace->plan->root, "connections");
    for (size_t i = 0; connections && i < connections->count; i++) {
        const struct weir_node *connection = &connections->items[i];
        const struct weir_connection_type *type = connection_type_of(connection);
        const char *target = type && type->properties[0] ? weir_node_text(connection, type->properties[0]->key) : NULL;
        if (connection->key)
            list_add(&dialog->list,
                     (struct row){.cells = {connection->key, type ? type->title : "unknown type", target},
                                  .styles = {STYLE_STRONG, STYLE_PLAIN, STYLE_DIM},
                                  .value = connection->key});
    }
    offer_to_add(dialog);
}

static bool add_of_type(struct designer *designer, const struct subject *subject, const struct row *row)
{
    (void)subject;
    const char *name = add_connection(designer, row->item);
    if (name)
        set_up_connection(designer, name);
    return true;
}

static void add_row(struct designer *designer, const struct subject *subject, const struct row *row)
{
    (void)subject;
    (void)row;
    open_menu(designer, (struct subject){0}, "Add a connection", NULL, add_of_type);
    const struct weir_connection_type *type;
    for (size_t i = 0; (type = offered_connection_type(i)); i++)
        dialog_offer(designer, (struct row){.cells = {type->title}, .help = type->summary, .item = type});
}

static bool edit_row(struct designer *designer, const struct subject *subject, const struct row *row)
{
    open_form(designer, subject->owner, row->value);
    return true;
}

static void remove_row(struct designer *designer, const struct subject *subject, const struct row *row)
{
    (void)subject;
    struct edit_context edit = begin_edit(designer);
    commit_edit(designer, weir_edit_remove_connection(edit.project, row->value, edit.error), "Removed %s", row->value);
}

static void open_connections(struct designer *designer)
{
    dialog_open(designer, (struct dialog_spec){.scope = SCOPE_SHEET,
                                               .subject.owner = OWNER_CONNECTION,
                                               .title = "Connections",
                                               .fill = list_connections,
                                               .accept = edit_row,
                                               .accept_hint = "edit, test, browse",
                                               .verbs = {[ROW_ADD] = {add_row, "add"},
                                                         [ROW_REMOVE] = {remove_row, "remove"},
                                                         [ROW_RENAME] = {rename_owner_row, "rename"}}});
}

// clang-format off
static const struct action connection_rows[] = {
    {.name = "project.connections", .keys = "C", .scopes = SCOPE_PANES,
     .label = "Connections: edit, test and browse tables", .run = open_connections},
};
const struct action_group connection_actions = {"Project", connection_rows, WEIR_COUNT(connection_rows)};
