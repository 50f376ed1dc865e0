/* One editor for each kind of property. */
#include "designer/features/forms/editors.h"
#include "designer/model/loops.h"
#include "designer/model/paths.h"
#include "designer/model/sources.h"
#include "weir/connections.h"

#include <ctype.h>
#include <string.h>

static bool set_answer(struct designer *designer, const struct subject *subject, const struct row *row)
{
    return field_set_text(designer, subject, row->value);
}

/* A component that still has the name of its type takes that of its file or table, as a part of the last edit. */
static void name_after(struct designer *designer, const char *name, const char *origin)
{
    const struct weir_component *component = component_named(designer, name);
    if (!component || !component->type || (component->type->group == WEIR_TRANSFORMATION && !is_dimension(component)))
        return;
    size_t length = strlen(component->type->name);
    if (strchr(origin, '$') || strncmp(name, component->type->name, length) != 0 ||
        name[length + strspn(name + length, "_0123456789")])
        return;
    struct weir_label wanted = weir_label_format("%.*s", WEIR_MAX_NAME, origin);
    for (char *next = wanted.text; *next; next++)
        if ((unsigned char)*next < 0x80)
            *next = (char)(isalnum(*next) ? tolower(*next) : '_');
    struct edit_context edit = begin_edit(designer);
    if (!weir_edit_rename_component(edit.project, edit.flow, name, wanted.text, &(struct weir_error){0}))
        return;
    amend_edit(designer, true, "Named it %s", wanted.text);
    dialogs_follow_rename(designer, OWNER_COMPONENT, name, wanted.text);
    canvas_select_name(&designer->view.canvas, wanted.text);
}

static bool set_path(struct designer *designer, const struct subject *subject, const struct row *row)
{
    const struct weir_component *component = subject_component(designer, subject);
    struct edit_context edit = begin_edit(designer);
    size_t revision = designer->workspace->current;
    bool is_sourced = subject->property == property_of_kind(component, WEIR_PROPERTY_READ_PATH) &&
                      is_source(component) && property_of_kind(component, WEIR_PROPERTY_COLUMN_TYPES);
    const char *path = row->value[0] == '~' ? path_from(edit.arena, ".", row->value) : row->value;
    const char *variable = NULL;
    if (is_sourced ? !commit_edit(designer,
                                  set_source_file(&edit, component, path) &&
                                      read_loop_file(&edit, subject->name, path, &variable),
                                  "Set the file of %s", subject->name)
                   : !field_set_text(designer, subject, path))
        return false;
    if (component && !is_task(component) && designer->workspace->current != revision)
        name_after(designer, subject->name, text_or(variable, file_stem_of(edit.arena, path)));
    return true;
}

static bool set_flow(struct designer *designer, const struct subject *subject, const struct row *row)
{
    const struct weir_component *task = subject_component(designer, subject);
    bool is_loop = task && task->type->is_container;
    if (!field_set_text(designer, subject, row->value))
        return false;
    if (!is_loop)
        name_after(designer, subject->name, row->value);
    return true;
}

static void edit_path(struct designer *designer, struct dialog_spec spec)
{
    const struct weir_component *component = subject_component(designer, &spec.subject);
    bool writes = spec.subject.property->kind == WEIR_PROPERTY_WRITE_PATH;
    spec.accept = set_path;
    if (spec.subject.owner == OWNER_CONNECTION &&
        weir_connection_is_database(designer->workspace->plan, spec.subject.name)) {
        spec.lists_file = is_sqlite_file;
        spec.intro = "Choose a database file, or type the name of a new one.";
    }
    spec.initial = spec.current ? weir_format(&designer->scratch, "%.*s",
                                              (int)(weir_path_base_name(spec.current) - spec.current), spec.current)
                                : usual_folder(designer);
    if (is_task(component)) {
        spec.initial = spec.current;
        pick_file(designer, spec, project_folder(designer), FILE_OR_PATTERN);
        return;
    }
    if (writes) {
        const char *extension = component && component->type ? text_or(component->type->file_extension, "txt") : "dat";
        spec.initial =
            text_or(spec.current, unused_file_name(&designer->scratch, project_folder(designer), "out", extension));
        spec.suggested = true;
    }
    pick_file(designer, spec, project_folder(designer), writes ? FILE_TO_WRITE : FILE_TO_READ);
}

static bool set_table(struct designer *designer, const struct subject *subject, const struct row *row)
{
    size_t revision = designer->workspace->current;
    if (!field_set_text(designer, subject, row->value))
        return false;
    if (!same_text(subject->property->key, "table"))
        return true;
    if (designer->workspace->current != revision)
        name_after(designer, subject->name, row->value);
    const struct weir_component *named = subject_component(designer, subject);
    const struct weir_component *component = named ? named : selected_box(designer);
    if (!has_table_page(component) || is_dimension(component))
        fetch_server_columns(designer, component, (struct subject){0});
    else if (row->item)
        open_table_page(designer, component);
    else
        show_message(designer, STYLE_PLAIN, "A run makes the table %s; %s shows how", row->value,
                     key_of(designer, "component.columns").text);
    return true;
}

static bool set_code(struct designer *designer, const struct subject *subject, const struct row *row)
{
    size_t revision = designer->workspace->current;
    bool is_kept = set_answer(designer, subject, row);
    if (designer->workspace->current != revision && same_text(subject->property->key, "query"))
        fetch_server_columns(designer, subject_component(designer, subject), (struct subject){0});
    return is_kept;
}

/* Gives whether a page of the component's table takes the place of the property's editor, or comes before it. */
static bool turn_to_table(struct designer *designer, struct subject subject)
{
    const struct weir_component *component = subject_component(designer, &subject);
    if (has_table_page(component) && same_text(subject.property->key, "columns")) {
        open_table_page(designer, component);
        return true;
    }
    bool needs_columns =
        subject.property->kind == WEIR_PROPERTY_KEY_PAIRS || subject.property->columns_from == WEIR_FROM_OTHER_SIDE;
    return needs_columns && subject.property->kind != WEIR_PROPERTY_COLUMN_TYPES && reads_database(component) &&
           !is_set(weir_node_get(component->node, property_of_kind(component, WEIR_PROPERTY_COLUMN_TYPES)->key)) &&
           fetch_server_columns(designer, component, subject);
}

static void edit_table(struct designer *designer, struct dialog_spec spec)
{
    const struct weir_component *component = subject_component(designer, &spec.subject);
    spec.subject.entry = text_of_kind(component, WEIR_PROPERTY_CONNECTION);
    spec.accept = set_table;
    spec.typed_first = spec.subject.entry && component->type->group == WEIR_DESTINATION;
    if (spec.subject.entry)
        pick_table(designer, spec);
    else
        show_message(designer, STYLE_WARNING, "Choose a connection first");
}

static bool set_secret(struct designer *designer, const struct subject *subject, const struct row *row)
{
    const char *name = row->value;
    for (const char *next = name; *next; next++) {
        if (!isupper((unsigned char)*next) && *next != '_' && (next == name || !isdigit((unsigned char)*next)))
            return show_message(designer, STYLE_ERROR,
                                "Give the name of a variable in capitals, such as CRM_PASSWORD, and not the secret");
    }
    return field_set_text(designer, subject, *name ? weir_format(&designer->scratch, "${env:%s}", name) : NULL);
}

static void edit_secret(struct designer *designer, const struct dialog_spec *spec)
{
    const char *name = spec->current && strncmp(spec->current, "${env:", 6) == 0 ? spec->current + 6 : "";
    ask_text(designer, spec->subject, NULL,
             "The name of the environment variable that holds it. Secrets are never saved.",
             weir_format(&designer->scratch, "%.*s", (int)strcspn(name, "}"), name), set_secret);
}

static void list_suggestions(struct designer *designer, struct dialog *dialog)
{
    (void)designer;
    const struct weir_property *property = dialog->spec.subject.property;
    for (const char *const *each = property->choices; *each; each++)
        list_add_choice(&dialog->list, *each, same_text(*each, property->default_value) ? "default" : NULL, NULL);
}

static void list_mentions(struct designer *designer, struct dialog *dialog)
{
    dialog->note_style = STYLE_DIM;
    if (!offer_variables(designer, dialog, WEIR_PLAIN_TEXT))
        dialog->note = "$ lists the variables.";
}

static void complete_mention(struct designer *designer, struct dialog *dialog)
{
    (void)designer;
    editor_replace(&dialog->editor, 0, dialog->editor.cursor, list_current(&dialog->list)->value);
}

void open_text_editor(struct designer *designer, struct dialog_spec spec)
{
    if (weir_property_form(spec.subject.property->kind)->language) {
        open_code_editor(designer, spec);
        return;
    }
    spec.own_filter = spec.completes_only = true;
    spec.complete = complete_mention;
    spec.current = NULL;
    open_picker(designer, spec, list_mentions, false);
}

static void edit_single_value(struct designer *designer, struct dialog_spec spec)
{
    const struct weir_property *property = spec.subject.property;
    if (offer_readings(designer, spec))
        return;
    if (property->kind == WEIR_PROPERTY_BOOL) {
        field_set_text(designer, &spec.subject, field_is_true(designer, &spec.subject) ? "false" : "true");
        return;
    }
    spec.scope = property->kind == WEIR_PROPERTY_CHOICE ? SCOPE_MENU : SCOPE_TYPING;
    if (property->choices) {
        spec.fill = list_suggestions;
        spec.free_text = true;
    } else {
        spec.initial = spec.current;
        spec.suggested = property->kind != WEIR_PROPERTY_TEMPLATE;
    }
    (property->kind == WEIR_PROPERTY_TEMPLATE ? open_text_editor : dialog_open)(designer, spec);
}

void edit_property(struct designer *designer, struct subject subject, const char *intro)
{
    if (turn_to_table(designer, subject))
        return;
    /* Choices mean little without the help that tells them apart. */
    if (intro && subject.property->kind == WEIR_PROPERTY_CHOICE)
        intro = weir_format(&designer->scratch, "%s\n\n%s", intro, subject.property->help);
    intro = text_or(intro, subject.property->help);
    struct dialog_spec spec = {
        .subject = subject, .intro = intro, .current = field_text(designer, &subject), .accept = set_answer};
    switch (subject.property->kind) {
    case WEIR_PROPERTY_READ_PATH:
    case WEIR_PROPERTY_WRITE_PATH:
        edit_path(designer, spec);
        break;
    case WEIR_PROPERTY_SECRET:
        edit_secret(designer, &spec);
        break;
    case WEIR_PROPERTY_INPUT:
        pick_input(designer, subject, intro);
        break;
    case WEIR_PROPERTY_CONNECTION:
        pick_connection(designer, spec);
        break;
    case WEIR_PROPERTY_FLOW:
    case WEIR_PROPERTY_JOB:
        spec.accept = set_flow;
        pick_flow(designer, spec);
        break;
    case WEIR_PROPERTY_VARIABLE:
        pick_variable(designer, spec);
        break;
    case WEIR_PROPERTY_CONDITION:
        spec.initial = spec.current;
        spec.current = NULL;
        open_expression_editor(designer, spec);
        break;
    case WEIR_PROPERTY_SQL:
    case WEIR_PROPERTY_SCRIPT:
        spec.initial = spec.current;
        spec.accept = set_code;
        open_code_editor(designer, spec);
        break;
    case WEIR_PROPERTY_TABLE:
        edit_table(designer, spec);
        break;
    case WEIR_PROPERTY_COLUMN:
        spec.subject.index = subject.property->columns_from;
        pick_column(designer, spec);
        break;
    case WEIR_PROPERTY_COLUMNS:
    case WEIR_PROPERTY_KEYS:
    case WEIR_PROPERTY_PICKS:
        open_checklist(designer, subject);
        break;
    case WEIR_PROPERTY_COLUMN_TYPES:
    case WEIR_PROPERTY_KEY_POSITIONS:
        open_column_grid(designer, subject, NULL);
        break;
    default:
        if (weir_property_form(subject.property->kind)->shape != WEIR_SHAPE_SCALAR)
            open_entry_sheet(designer, subject, intro);
        else
            edit_single_value(designer, spec);
    }
}
