#include "designer/features/forms/forms.h"

#include <string.h>

static const struct weir_node *parameters_of(const struct designer *designer)
{
    return weir_node_get(designer->workspace->plan->root, "parameters");
}

static void list_parameters(struct designer *designer, struct dialog *dialog)
{
    const struct weir_node *parameters = parameters_of(designer);
    for (size_t i = 0; parameters && i < parameters->count; i++) {
        const struct weir_node *parameter = &parameters->items[i];
        if (parameter->key)
            list_add(&dialog->list, (struct row){.cells = {parameter->key, weir_parameter_written(parameter),
                                                           weir_node_text(parameter, "type")},
                                                 .styles = {STYLE_STRONG, STYLE_PLAIN, STYLE_DIM},
                                                 .value = parameter->key});
    }
    offer_to_add(dialog);
}

static bool set_value(struct designer *designer, const struct subject *subject, const struct row *row)
{
    struct edit_context edit = begin_edit(designer);
    return commit_edit(designer, weir_edit_set_parameter(edit.project, subject->entry, row->value, edit.error),
                       "Set the parameter %s", subject->entry);
}

static bool ask_value(struct designer *designer, const struct subject *subject, const struct row *row)
{
    (void)subject;
    ask_text(designer, (struct subject){.entry = row->value},
             weir_format(&designer->scratch, "The value of %s", row->value), NULL,
             weir_parameter_written(weir_node_get(parameters_of(designer), row->value)), set_value);
    return true;
}

static void add_row(struct designer *designer, const struct subject *subject, const struct row *row)
{
    (void)row;
    ask_text(designer, *subject, "Name the parameter", NULL, NULL, ask_value);
}

static void remove_row(struct designer *designer, const struct subject *subject, const struct row *row)
{
    (void)subject;
    struct edit_context edit = begin_edit(designer);
    commit_edit(designer, weir_edit_remove_parameter(edit.project, row->value, edit.error), "Removed %s", row->value);
}

static bool rename_parameter(struct designer *designer, const struct subject *subject, const struct row *row)
{
    struct edit_context edit = begin_edit(designer);
    return commit_edit(designer, weir_edit_rename_parameter(edit.project, subject->entry, row->value, edit.error),
                       "Renamed %s to %s", subject->entry, row->value);
}

static void rename_row(struct designer *designer, const struct subject *subject, const struct row *row)
{
    ask_rename(designer, *subject, row->value, row->value, rename_parameter);
}

static bool set_type(struct designer *designer, const struct subject *subject, const struct row *row)
{
    struct edit_context edit = begin_edit(designer);
    const char *type = strcmp(row->value, "none") == 0 ? NULL : row->value;
    return commit_edit(designer, weir_edit_type_parameter(edit.project, subject->entry, type, edit.error),
                       "Set the type of %s", subject->entry);
}

static void type_row(struct designer *designer, const struct subject *subject, const struct row *row)
{
    (void)subject;
    pick_type(designer, (struct subject){.entry = row->value, .answer = row->cells[2]}, row->cells[2], set_type);
}

static void open_parameters(struct designer *designer)
{
    dialog_open(designer,
                (struct dialog_spec){.scope = SCOPE_SHEET,
                                     .title = "Parameters",
                                     .intro = "Write ${name} in a path, @[name] in an expression and :name in SQL. "
                                              "`weir run --set name=value` overrides one.",
                                     .fill = list_parameters,
                                     .accept = ask_value,
                                     .accept_hint = "edit",
                                     .verbs = {[ROW_ADD] = {add_row, "add"},
                                               [ROW_REMOVE] = {remove_row, "remove"},
                                               [ROW_RENAME] = {rename_row, "rename"},
                                               [ROW_OPTIONS] = {type_row, "type"}}});
}

// clang-format off
static const struct action parameter_rows[] = {
    {.name = "project.parameters", .keys = "P", .scopes = SCOPE_PANES, .label = "Parameters", .run = open_parameters},
};
const struct action_group parameter_actions = {"Project", parameter_rows, WEIR_COUNT(parameter_rows)};
