/* Choosing columns, in order: a list of columns, sort keys, or picks that may be renamed. The rows keep the order of
 * the columns, and a chosen one shows its place. */
#include "designer/features/forms/editors.h"

static void add_column(struct dialog *dialog, const struct entries *entries, const char *name, const char *type)
{
    struct weir_arena *arena = &dialog->list.arena;
    const struct property_entry *entry = entries_find(entries, name);
    struct row row = {.cells = {name, text_or(type, "not found")},
                      .styles = {[1] = type ? STYLE_DIM : STYLE_ERROR, [2] = STYLE_ORDER},
                      .tick = entries->count > 9 ? "[  ]" : "[ ]",
                      .value = name};
    if (entry) {
        row.tick = weir_format(arena, "[%*zu]", entries->count > 9 ? 2 : 1, (size_t)(entry - entries->items) + 1);
        row.styles[0] = STYLE_STRONG;
        row.cells[2] =
            entry->value ? weir_format(arena, "as %s", entry->value) : copy_or_null(arena, entry_options(entry).text);
    }
    list_add(&dialog->list, row);
}

static void list_choices(struct designer *designer, struct dialog *dialog)
{
    const struct subject *subject = &dialog->spec.subject;
    const struct weir_schema *schema = field_columns(designer, subject);
    struct entries entries = field_entries(designer, subject, &dialog->list.arena);
    for (size_t i = 0; i < schema->count; i++)
        add_column(dialog, &entries, schema->fields[i].name, type_text_of(&dialog->list.arena, schema->fields[i].type));
    for (size_t i = 0; i < entries.count; i++)
        if (weir_schema_find(schema, entries.items[i].name) < 0)
            add_column(dialog, &entries, entries.items[i].name, NULL);
    note_field_problem(designer, dialog);
    if (!schema->count && !dialog->note)
        dialog->note = "The columns are not known yet: wire its input, or set up its source.";
    dialog->spec.accept_hint = entries.count ? "done" : dialog->pattern ? "just these" : "just this one";
}

static void toggle_column(struct designer *designer, const struct subject *subject, const struct row *row)
{
    struct entries entries = field_entries(designer, subject, &designer->scratch);
    const struct property_entry *entry = entries_find(&entries, row->value);
    if (entry)
        entries_remove(&entries, entry);
    else
        entries_add(&entries, (struct property_entry){.name = row->value});
    if (field_set_entries(designer, subject, &entries) && !entry)
        resolve_name_clash(designer, subject->name, false);
}

static void toggle_all(struct designer *designer, const struct subject *subject, const struct row *row)
{
    (void)row;
    const struct list *shown = &designer->dialog->list;
    struct entries entries = field_entries(designer, subject, &designer->scratch);
    size_t before = entries.count;
    WEIR_EACH (each, shown->rows, shown->count)
        if (each->value && !entries_find(&entries, each->value))
            entries_add(&entries, (struct property_entry){.name = each->value});
    bool were_all_ticked = entries.count == before;
    WEIR_EACH (each, shown->rows, were_all_ticked ? shown->count : 0)
        if (entries_find(&entries, each->value))
            entries_remove(&entries, entries_find(&entries, each->value));
    if (field_set_entries(designer, subject, &entries) && entries.count)
        resolve_name_clash(designer, subject->name, false);
}

static void toggle_row(struct designer *designer, const struct subject *subject, const struct row *row)
{
    (row->tag == TAG_ALL ? toggle_all : toggle_column)(designer, subject, row);
}

static void ask_options(struct designer *designer, const struct subject *subject, const struct row *row)
{
    struct entries entries = field_entries(designer, subject, &designer->scratch);
    if (row->value && !entries_find(&entries, row->value))
        toggle_column(designer, subject, row);
    open_key_options(designer, subject, row);
}

static bool rename_pick(struct designer *designer, const struct subject *subject, const struct row *row)
{
    struct entries entries = field_entries(designer, subject, &designer->scratch);
    const struct property_entry *old = entries_find(&entries, subject->entry);
    const char *name = old ? old->name : subject->entry;
    bool differs = *row->value && !same_text(row->value, name);
    const char *given = old && old->value ? old->value : name;
    entries_put(&entries, name, (struct property_entry){.name = name, .value = differs ? row->value : NULL});
    return field_rename_column(designer, subject, &entries, given, differs ? row->value : name);
}

static void ask_pick_name(struct designer *designer, const struct subject *subject, const struct row *row)
{
    struct entries entries = field_entries(designer, subject, &designer->scratch);
    const struct property_entry *entry = entries_find(&entries, row->value);
    ask_rename(designer, *subject, row->value, entry && entry->value ? entry->value : row->value, rename_pick);
}

static bool finish_choosing(struct designer *designer, const struct subject *subject, const struct row *row)
{
    if (!is_set(field_value(designer, subject)) && row->tag == TAG_ALL)
        toggle_all(designer, subject, row);
    dialog_close(designer);
    if (!is_set(field_value(designer, subject)) && row->value)
        toggle_column(designer, subject, row);
    return true;
}

void open_checklist(struct designer *designer, struct subject subject)
{
    struct dialog_spec spec = {.scope = SCOPE_SHEET,
                               .subject = subject,
                               .intro = subject.property->help,
                               .fill = list_choices,
                               .narrows = true,
                               .accept = finish_choosing,
                               .verbs = {[ROW_TOGGLE] = {toggle_row, "tick"},
                                         [ROW_ADD] = {toggle_all, "all"},
                                         [ROW_RAISE] = {shift_entry, "earlier"},
                                         [ROW_LOWER] = {shift_entry, "later"}}};
    if (subject.property->kind == WEIR_PROPERTY_PICKS)
        spec.verbs[ROW_RENAME] = (struct verb){ask_pick_name, "rename"};
    if (subject.property->kind == WEIR_PROPERTY_KEYS)
        spec.verbs[ROW_OPTIONS] = (struct verb){ask_options, "desc, nocase"};
    dialog_open(designer, spec);
}
