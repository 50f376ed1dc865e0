#include "designer/features/forms/field.h"
#include "weir/lineage.h"
#include "weir/rows.h"

const struct weir_component *subject_component(const struct designer *designer, const struct subject *subject)
{
    return subject->owner == OWNER_COMPONENT ? component_named(designer, subject->name) : NULL;
}

const struct weir_node *subject_node(const struct designer *designer, const struct subject *subject)
{
    const struct weir_node *root = designer->workspace->plan->root;
    const struct weir_component *component = subject_component(designer, subject);
    if (subject->owner == OWNER_COMPONENT)
        return component ? component->node : NULL;
    const struct weir_flow *flow = flow_by_key(designer->workspace->plan, subject->name);
    if (subject->owner == OWNER_FLOW)
        return flow ? flow->node : NULL;
    return weir_node_get(weir_node_get(root, subject->owner == OWNER_PARAMETER ? "parameters" : "connections"),
                         subject->name);
}

const struct weir_node *field_value(const struct designer *designer, const struct subject *subject)
{
    return weir_node_get(subject_node(designer, subject), subject->property->key);
}

const char *field_text(const struct designer *designer, const struct subject *subject)
{
    return text_or(weir_node_text(subject_node(designer, subject), subject->property->key),
                   subject->property->default_value);
}

bool field_is_true(const struct designer *designer, const struct subject *subject)
{
    return reads_as_true(field_text(designer, subject));
}

struct entries field_entries(const struct designer *designer, const struct subject *subject, struct weir_arena *arena)
{
    return entries_read(arena, subject->property->kind, field_value(designer, subject));
}

static bool is_about(const struct designer *designer, const struct weir_problem *problem, const struct subject *subject)
{
    const struct weir_node *owner = subject_node(designer, subject);
    const struct weir_node *value = subject->property ? field_value(designer, subject) : NULL;
    if (subject->property ? !same_text(problem->property, subject->property->key) : problem->property != NULL)
        return false;
    if (subject->owner == OWNER_COMPONENT)
        return problem_is_in(problem, current_flow(designer)) && same_text(problem->component, subject->name);
    if (subject->owner == OWNER_FLOW)
        return problem_is_in(problem, flow_by_key(designer->workspace->plan, subject->name)) && !problem->component;
    return !problem->flow && owner && (problem->line == owner->line || (value && problem->line == value->line));
}

const char *field_problem(const struct designer *designer, const struct subject *subject)
{
    const struct weir_plan *plan = designer->workspace->plan;
    for (size_t i = 0; i < plan->problem_count; i++)
        if (is_about(designer, &plan->problems[i], subject))
            return plan->problems[i].message;
    return NULL;
}

void note_field_problem(const struct designer *designer, struct dialog *dialog)
{
    const struct subject *subject = &dialog->spec.subject;
    dialog->note = is_set(field_value(designer, subject)) ? field_problem(designer, subject) : NULL;
    dialog->note_style = STYLE_ERROR;
}

const struct weir_schema *field_columns(const struct designer *designer, const struct subject *subject)
{
    if (subject->rows)
        return &subject->rows->schema;
    return columns_from(subject_component(designer, subject),
                        subject->property ? subject->property->columns_from : WEIR_FROM_INPUT);
}

bool field_commit(struct designer *designer, const struct subject *subject, bool set, const char *verb)
{
    if (!commit_edit(designer, set, "%s %s of %s", verb, subject->property->key, subject->name))
        return false;
    if (subject->then && !designer->dialog)
        subject->then(designer);
    return true;
}

bool field_set(struct designer *designer, const struct subject *subject, const struct weir_node *value)
{
    struct edit_context edit = begin_edit(designer);
    const char *key = subject->property->key;
    const char *const *path = WEIR_PATH("connections", subject->name, key);
    bool set;
    /* An undo may have taken it from under its dialog. */
    if (!subject_node(designer, subject))
        set = weir_fail(edit.error, "%s is no longer there", subject->name);
    else if (weir_node_is_from_environment(subject_node(designer, subject)))
        set = weir_fail(edit.error, "%s comes from %s; change it there", subject->name,
                        designer->workspace->plan->environment->path);
    else if (subject->owner == OWNER_CONNECTION)
        set = value ? weir_edit_set(edit.project, path, value, edit.error)
                    : weir_edit_remove(edit.project, path, edit.error);
    else if (subject->owner == OWNER_FLOW)
        set = weir_edit_set_property(edit.project, subject->name, NULL, key, value, edit.error);
    else
        set = weir_edit_set_property(edit.project, edit.flow, subject->name, key, value, edit.error);
    return field_commit(designer, subject, set, value ? "Set" : "Cleared");
}

bool field_set_text(struct designer *designer, const struct subject *subject, const char *text)
{
    return field_set(designer, subject, text && *text ? weir_value_text(&designer->scratch, text) : NULL);
}

bool field_set_entries(struct designer *designer, const struct subject *subject, const struct entries *entries)
{
    return field_set(designer, subject, entries_value(entries));
}

bool field_rename_column(struct designer *designer, const struct subject *subject, const struct entries *entries,
                         const char *old, const char *name)
{
    const struct weir_component *component = subject_component(designer, subject);
    int column = component && component->output_count && component->outputs->known
                     ? weir_schema_find(&component->outputs->schema, old)
                     : -1;
    if (column < 0)
        return field_set_entries(designer, subject, entries);
    struct edit_context edit = begin_edit(designer);
    bool set = entries_write(&edit, subject->name, subject->property->key, entries);
    if (set)
        weir_edit_rename_column(edit.project, edit.check, current_flow(designer),
                                (struct weir_column){component, 0, (size_t)column}, name, WEIR_RENAME_AFTER,
                                &(struct weir_error){0});
    return field_commit(designer, subject, set, "Set");
}

bool set_entry_value(struct designer *designer, const struct subject *subject, const struct row *row)
{
    struct entries entries = field_entries(designer, subject, &designer->scratch);
    struct property_entry changed = {.name = subject->entry, .value = row->value};
    if (weir_property_form(entries.kind)->shape == WEIR_SHAPE_LIST)
        changed = (struct property_entry){.name = row->value};
    entries_put(&entries, subject->entry, changed);
    dialog_point_at(designer, changed.name);
    return field_set_entries(designer, subject, &entries);
}

void remove_entry(struct designer *designer, const struct subject *subject, const struct row *row)
{
    struct entries entries = field_entries(designer, subject, &designer->scratch);
    const struct property_entry *entry = entries_find(&entries, row->value);
    if (entry) {
        entries_remove(&entries, entry);
        field_set_entries(designer, subject, &entries);
    }
}

void shift_entry(struct designer *designer, const struct subject *subject, const struct row *row)
{
    struct entries entries = field_entries(designer, subject, &designer->scratch);
    struct property_entry *entry = entries_find(&entries, row->value);
    if (entry && entries_shift(&entries, entry, subject->direction))
        field_set_entries(designer, subject, &entries);
}

enum { DESCENDING, NOCASE, NOPAD, OPTION_COUNT };

static bool *option_of(struct property_entry *entry, int option)
{
    return option == DESCENDING ? &entry->descending : option == NOCASE ? &entry->nocase : &entry->nopad;
}

static void list_key_options(struct designer *designer, struct dialog *dialog)
{
    static const char *const labels[OPTION_COUNT][2] = {{"descending", "from the greatest value to the least"},
                                                        {"nocase", "upper and lower case count as the same"},
                                                        {"nopad", "trailing spaces do not count"}};
    const struct subject *subject = &dialog->spec.subject;
    struct entries entries = field_entries(designer, subject, &dialog->list.arena);
    struct property_entry *entry = entries_find(&entries, subject->entry);
    for (int i = entries.kind == WEIR_PROPERTY_KEY_PAIRS ? NOCASE : DESCENDING; entry && i < OPTION_COUNT; i++)
        list_add(&dialog->list, (struct row){.cells = {labels[i][0], labels[i][1]},
                                             .styles = {[1] = STYLE_DIM},
                                             .tick = *option_of(entry, i) ? "[x]" : "[ ]",
                                             .tag = i});
}

static bool toggle_key_option(struct designer *designer, const struct subject *subject, const struct row *row)
{
    struct entries entries = field_entries(designer, subject, &designer->scratch);
    struct property_entry *entry = entries_find(&entries, subject->entry);
    if (!entry)
        return true;
    *option_of(entry, row->tag) = !*option_of(entry, row->tag);
    return field_set_entries(designer, subject, &entries);
}

void open_key_options(struct designer *designer, const struct subject *subject, const struct row *row)
{
    struct entries entries = field_entries(designer, subject, &designer->scratch);
    struct subject key = *subject;
    key.entry = row->value;
    if (!entries_find(&entries, row->value))
        show_message(designer, STYLE_WARNING, "Make it a key first, with %s", key_of(designer, "row.toggle").text);
    else
        dialog_open(designer,
                    (struct dialog_spec){.scope = SCOPE_MENU,
                                         .subject = key,
                                         .title = weir_format(&designer->scratch, "How %s is compared", row->value),
                                         .fill = list_key_options,
                                         .accept = toggle_key_option,
                                         .accept_hint = "switch"});
}
