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
        const char *expression = weir_node_text(parameter, "expression");
        if (parameter->key)
            list_add(
                &dialog->list,
                (struct row){.cells = {parameter->key,
                                       expression ? weir_format(&dialog->list.arena, "= %s", expression)
                                                  : weir_parameter_written(parameter),
                                       weir_node_text(parameter, "type"),
                                       reads_as_true(weir_node_text(parameter, "keep")) ? "kept between runs" : NULL},
                             .styles = {STYLE_STRONG, STYLE_PLAIN, STYLE_DIM, STYLE_DIM},
                             .value = parameter->key});
    }
    offer_to_add(dialog);
}

/* An edit to the project would not show through the environment's value. */
static bool is_editable(const struct edit_context *edit, const char *name)
{
    const struct weir_node *entry = weir_node_get(weir_node_get(edit->plan->root, "parameters"), name);
    return !entry || !weir_node_is_from_environment(entry) ||
           weir_fail(edit->error, "%s comes from %s; change it there", name, edit->plan->environment->path);
}

static bool set_value(struct designer *designer, const struct subject *subject, const struct row *row)
{
    dialog_point_at(designer, subject->entry);
    struct edit_context edit = begin_edit(designer);
    return commit_edit(designer,
                       is_editable(&edit, subject->entry) &&
                           weir_edit_set_parameter(edit.project, subject->entry, row->value, edit.error),
                       "Set the parameter %s", subject->entry);
}

/* It takes the place of all but the type. */
static bool write_expression(const struct edit_context *edit, const char *name, const char *expression)
{
    const char *type = weir_node_text(weir_node_get(weir_node_get(edit->plan->written, "parameters"), name), "type");
    struct weir_node *entry = weir_value_map(edit->arena);
    return (!type || weir_value_add_text(edit->arena, entry, "type", type)) &&
           weir_value_add_text(edit->arena, entry, "expression", expression) &&
           weir_edit_set(edit->project, WEIR_PATH("parameters", name), entry, edit->error);
}

static bool set_expression(struct designer *designer, const struct subject *subject, const struct row *row)
{
    struct edit_context edit = begin_edit(designer);
    return commit_edit(
        designer,
        *row->value
            ? write_expression(&edit, subject->name, row->value)
            : weir_edit_remove(edit.project, WEIR_PATH("parameters", subject->name, "expression"), edit.error) &&
                  weir_edit_type_parameter(
                      edit.project, subject->name,
                      weir_node_text(weir_node_get(parameters_of(designer), subject->name), "type"), edit.error),
        "Set the expression of %s", subject->name);
}

static void ask_expression(struct designer *designer, const struct subject *subject, const struct row *row)
{
    (void)subject;
    open_expression_editor(
        designer, (struct dialog_spec){
                      .subject = {.owner = OWNER_PARAMETER, .name = row->value},
                      .title = weir_format(&designer->scratch, "Work %s out from other variables", row->value),
                      .initial = weir_node_text(weir_node_get(parameters_of(designer), row->value), "expression"),
                      .accept = set_expression});
}

static void toggle_keep(struct designer *designer, const struct subject *subject, const struct row *row)
{
    (void)subject;
    struct edit_context edit = begin_edit(designer);
    bool keeps = !row->cells[3];
    const char *const *path = WEIR_PATH("parameters", row->value, "keep");
    bool set = keeps ? weir_edit_type_parameter(edit.project, row->value, text_or(row->cells[2], "text"), edit.error) &&
                           weir_edit_set_text(edit.project, path, "true", edit.error)
                     : weir_edit_remove(edit.project, path, edit.error);
    commit_edit(designer, set,
                keeps ? "%s now keeps its value from one run to the next" : "%s now starts afresh in each run",
                row->value);
}

static bool ask_value(struct designer *designer, const struct subject *subject, const struct row *row)
{
    if (weir_node_get(weir_node_get(parameters_of(designer), row->value), "expression"))
        ask_expression(designer, subject, row);
    else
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
                                     .title = "Parameters and variables",
                                     .intro = "Write ${name} in a path, @[name] in an expression and :name in SQL. "
                                              "Tasks can set one, and `weir run --set name=value` overrides it.",
                                     .fill = list_parameters,
                                     .accept = ask_value,
                                     .accept_hint = "edit",
                                     .verbs = {[ROW_ADD] = {add_row, "add"},
                                               [ROW_REMOVE] = {remove_row, "remove"},
                                               [ROW_RENAME] = {rename_row, "rename"},
                                               [ROW_OPTIONS] = {type_row, "type"},
                                               [ROW_TOGGLE] = {toggle_keep, "keep"},
                                               [ROW_FORMULA] = {ask_expression, "expression"}}});
}

// clang-format off
static const struct action parameter_rows[] = {
    {.name = "project.parameters", .keys = "P", .scopes = SCOPE_PANES, .label = "Parameters and variables", .run = open_parameters},
};
const struct action_group parameter_actions = {"Project", parameter_rows, WEIR_COUNT(parameter_rows)};
