/* A list or a map, an entry to a row. The kind of property decides how an entry's name and value are asked for.
 * While they are, subject.entry is the entry's name. */
#include "designer/features/forms/editors.h"

#include "weir/expression.h"

#include <string.h>

/* ---- Aggregates */

static bool take_aggregate(struct designer *designer, const struct subject *subject, const struct row *row)
{
    struct subject entry = *subject;
    struct entries entries = field_entries(designer, subject, &designer->scratch);
    const char *name = text_or(row->item, "value");
    entry.entry = text_or(subject->entry, name);
    for (int number = 2; !subject->entry && !designer->scratch.exhausted && entries_find(&entries, entry.entry);
         number++)
        entry.entry = weir_format(&designer->scratch, "%s_%d", name, number);
    return set_entry_value(designer, &entry, row);
}

/* Each of the property's choices, with every column that fits in place of the word `column` or `number`. */
static void list_aggregates(struct designer *designer, struct dialog *dialog)
{
    struct weir_arena *arena = &dialog->list.arena;
    const struct weir_schema *schema = field_columns(designer, &dialog->spec.subject);
    for (const char *const *choice = dialog->spec.subject.property->choices; *choice; choice++) {
        int length = (int)strcspn(*choice, "(");
        const char *argument = *choice + length + 1, *rest = argument + strcspn(argument, ",)");
        bool needs_number = weir_starts_with(argument, "number");
        if (!needs_number && !weir_starts_with(argument, "column")) {
            list_add(&dialog->list, (struct row){.cells = {*choice, *argument == '*' ? "the number of rows" : NULL},
                                                 .styles = {[1] = STYLE_DIM},
                                                 .value = *choice,
                                                 .item = weir_format(arena, "%.*s", length, *choice)});
            continue;
        }
        WEIR_EACH (field, schema->fields, schema->count) {
            struct weir_text name = {.memory = arena->memory};
            (*rest == ',' ? weir_expression_add_name : weir_text_add)(&name, field->name);
            const char *call = weir_format(arena, "%.*s(%s%s", length, *choice, weir_text_keep(&name, arena), rest);
            if (!needs_number || weir_type_is_number(field->type))
                list_add(&dialog->list,
                         (struct row){.cells = {call},
                                      .value = call,
                                      .item = weir_format(arena, "%.*s_%s", length, *choice, field->name)});
        }
    }
}

void pick_aggregate(struct designer *designer, struct dialog_spec spec)
{
    open_picker(designer, spec, list_aggregates, true);
}

/* ---- Asking for an entry */

static bool accept_expression(struct designer *designer, const struct subject *subject, const struct row *row)
{
    if (!*row->value)
        return show_message(designer, STYLE_WARNING, "Type an expression; %s completes a name",
                            key_of(designer, "text.complete").text);
    return set_entry_value(designer, subject, row);
}

/* The columns of a query are not known until it runs. */
static void list_parts(struct designer *designer, struct dialog *dialog)
{
    static const struct {
        const char *key, *word, *help;
    } parts[] = {{"files", "path", "with its folders"},
                 {"files", "name", "without its folders"},
                 {"files", "stem", "its name, without the extension"},
                 {"folders", "path", "with the folders above it"},
                 {"folders", "name", "without them"},
                 {"items", "item", "as it is in the list"}};
    const struct weir_node *task = subject_node(designer, &dialog->spec.subject);
    for (size_t i = 0; i < WEIR_COUNT(parts); i++)
        if (weir_node_get(task, parts[i].key))
            list_add_choice(&dialog->list, parts[i].word, parts[i].help, NULL);
    for (const char *const *choice = dialog->spec.subject.property->choices; choice && *choice; choice++)
        list_add_choice(&dialog->list, *choice, NULL, NULL);
    offer_columns(dialog, field_columns(designer, &dialog->spec.subject), NULL);
    dialog->note = dialog->list.count ? NULL : "Type the name of a column.";
}

static void ask_value(struct designer *designer, struct subject subject, const char *intro)
{
    struct entries entries = field_entries(designer, &subject, &designer->scratch);
    const struct property_entry *entry = entries_find(&entries, subject.entry);
    struct dialog_spec spec = {.scope = SCOPE_TYPING, .subject = subject, .intro = intro, .accept = set_entry_value};
    if (subject.entry)
        spec.title =
            weir_format(&designer->scratch, "%s › %s › %s", subject.name, subject.property->key, subject.entry);
    if (entries.kind == WEIR_PROPERTY_AGGREGATES) {
        spec.accept = take_aggregate;
        spec.current = entry ? entry->value : NULL;
        pick_aggregate(designer, spec);
    } else if (weir_property_form(entries.kind)->language == WEIR_EXPRESSION_TEXT) {
        open_expression_editor(designer, (struct dialog_spec){.subject = subject,
                                                              .title = weir_format(&designer->scratch, "%s › %s",
                                                                                   subject.name, subject.entry),
                                                              .initial = entry ? entry->value : NULL,
                                                              .accept = accept_expression});
    } else if (entries.kind == WEIR_PROPERTY_VARIABLES) {
        pick_variable(designer, spec);
    } else if (entries.kind == WEIR_PROPERTY_VARIABLE_MAP) {
        spec.current = entry ? entry->value : NULL;
        open_picker(designer, spec, list_parts, true);
    } else if (entries.kind == WEIR_PROPERTY_KEY_PAIRS) {
        pick_key_pair(designer, subject, intro);
    } else if (entries.kind == WEIR_PROPERTY_INPUTS) {
        pick_input(designer, subject, intro);
    } else {
        spec.initial = entry ? text_or(entry->value, entry->name) : NULL;
        spec.multiline = entries.kind == WEIR_PROPERTY_SQL_STEPS;
        (spec.multiline || entries.kind == WEIR_PROPERTY_TEMPLATES ? open_text_editor : dialog_open)(designer, spec);
    }
}

static bool edit_row(struct designer *designer, const struct subject *subject, const struct row *row)
{
    struct subject entry = *subject;
    entry.entry = row->value;
    ask_value(designer, entry, subject->property->help);
    return true;
}

static bool take_name(struct designer *designer, const struct subject *subject, const struct row *row)
{
    return *row->value ? edit_row(designer, subject, row) : show_message(designer, STYLE_WARNING, "Type a name");
}

void ask_new_entry(struct designer *designer, struct subject subject, const char *intro)
{
    const struct weir_property *property = subject.property;
    struct dialog_spec spec = {.subject = subject, .intro = intro, .accept = take_name};
    if (property->kind == WEIR_PROPERTY_SQL_STEPS) {
        pick_connection(designer, spec);
    } else if (property->kind == WEIR_PROPERTY_VARIABLE_MAP || property->kind == WEIR_PROPERTY_ASSIGNMENTS) {
        pick_variable(designer, spec);
    } else if (property->kind == WEIR_PROPERTY_EXPRESSIONS && shows_job(designer)) {
        ask_text(designer, subject, NULL, "Name the parameter. Its expression comes next.", NULL, take_name);
    } else if (property->kind == WEIR_PROPERTY_EXPRESSIONS) {
        ask_text(designer, subject, NULL,
                 property->names_outputs ? "Name the output. Its condition comes next."
                                         : "Name the column: a new one, or one to replace. Its expression comes next.",
                 weir_format(&designer->scratch, "%s_%zu", property->names_outputs ? "case" : "Column",
                             field_entries(designer, &subject, &designer->scratch).count + 1),
                 take_name);
    } else if (property->kind == WEIR_PROPERTY_TEXT_MAP) {
        spec.subject.index = property->columns_from;
        spec.typed_first = true;
        bool has_columns = field_columns(designer, &subject)->count;
        spec.intro =
            weir_format(&designer->scratch, "%s.\nType a name%s", intro, has_columns ? ", or pick a column." : ".");
        if (has_columns)
            pick_column(designer, spec);
        else
            ask_text(designer, subject, NULL, spec.intro, NULL, take_name);
    } else {
        ask_value(designer, subject, intro);
    }
}

/* ---- The sheet */

static void list_entries(struct designer *designer, struct dialog *dialog)
{
    struct weir_arena *arena = &dialog->list.arena;
    struct entries entries = field_entries(designer, &dialog->spec.subject, arena);
    WEIR_EACH (entry, entries.items, entries.count) {
        const char *value = entries.kind == WEIR_PROPERTY_KEY_PAIRS
                                ? weir_format(arena, "= %s%s", entry->value, entry_options(entry).text)
                                : entry->value;
        list_add(&dialog->list,
                 (struct row){.cells = {entry->name, value}, .styles = {STYLE_STRONG}, .value = entry->name});
    }
    offer_to_add(dialog);
    note_field_problem(designer, dialog);
}

static void add_row(struct designer *designer, const struct subject *subject, const struct row *row)
{
    (void)row;
    ask_new_entry(designer, *subject, subject->property->help);
}

static bool rename_entry(struct designer *designer, const struct subject *subject, const struct row *row)
{
    struct edit_context edit = begin_edit(designer);
    if (subject->property->names_outputs)
        return commit_edit(
            designer,
            weir_edit_rename_output(edit.project, edit.flow, subject->name, subject->entry, row->value, edit.error),
            "Renamed %s to %s", subject->entry, row->value);
    struct entries entries = field_entries(designer, subject, edit.arena);
    struct property_entry *entry = entries_find(&entries, subject->entry), *other = entries_find(&entries, row->value);
    if (!*row->value || (other && other != entry))
        return show_message(designer, STYLE_WARNING, "Type a name that is not taken");
    if (entry)
        entry->name = row->value;
    return field_rename_column(designer, subject, &entries, subject->entry, row->value);
}

static void ask_entry_name(struct designer *designer, const struct subject *subject, const struct row *row)
{
    ask_rename(designer, *subject, row->value, row->value, rename_entry);
}

void open_entry_sheet(struct designer *designer, struct subject subject, const char *intro)
{
    enum weir_property_kind kind = subject.property->kind;
    struct dialog_spec spec = {.scope = SCOPE_SHEET,
                               .subject = subject,
                               .intro = subject.property->help,
                               .fill = list_entries,
                               .accept = edit_row,
                               .accept_hint = "edit",
                               .verbs = {[ROW_ADD] = {add_row, "add"},
                                         [ROW_REMOVE] = {remove_entry, "remove"},
                                         [ROW_RAISE] = {shift_entry, "earlier"},
                                         [ROW_LOWER] = {shift_entry, "later"}}};
    if (kind == WEIR_PROPERTY_KEY_PAIRS)
        spec.verbs[ROW_OPTIONS] = (struct verb){open_key_options, "nocase, nopad"};
    else if (weir_property_form(kind)->names == WEIR_NAMES_NEW)
        spec.verbs[ROW_RENAME] = (struct verb){ask_entry_name, "rename"};
    dialog_open(designer, spec);
    if (!is_set(field_value(designer, &subject)))
        ask_new_entry(designer, subject, intro);
}
