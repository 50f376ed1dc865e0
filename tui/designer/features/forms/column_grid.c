/* Each column's type and, for a source, IsSorted and SortKeyPosition. The subject's property is the types. */
#include "designer/features/forms/field.h"
#include "designer/model/ordering.h"

enum { ROW_COLUMN, ROW_IS_SORTED };

static struct subject key_positions(const struct designer *designer, const struct subject *subject)
{
    const struct weir_component *component = subject_component(designer, subject);
    return (struct subject){.name = subject->name,
                            .direction = subject->direction,
                            .property = property_of_kind(component, WEIR_PROPERTY_KEY_POSITIONS)};
}

static struct entries sort_keys(const struct designer *designer, const struct subject *subject,
                                struct weir_arena *arena)
{
    struct subject positions = key_positions(designer, subject);
    return positions.property ? field_entries(designer, &positions, arena) : (struct entries){0};
}

static void add_column(struct dialog *dialog, const struct entries *types, const struct entries *keys, const char *name,
                       const char *own_type)
{
    const struct property_entry *type = entries_find(types, name), *key = entries_find(keys, name);
    struct row row = {.cells = {name, type ? type->value : own_type, ""},
                      .styles = {[1] = type ? STYLE_STRONG : STYLE_DIM, [2] = STYLE_ORDER},
                      .value = name};
    if (keys->arena)
        row.help = "If the rows come sorted, make their columns sort keys, the most significant first.";
    if (key) {
        struct property_entry rules = {.nocase = key->nocase, .nopad = key->nopad};
        row.cells[2] =
            weir_format(&dialog->list.arena, "%s%zu %s%s", key->descending ? "-" : "", (size_t)(key - keys->items) + 1,
                        key->descending ? "↓" : "↑", entry_options(&rules).text);
    }
    list_add(&dialog->list, row);
}

static void list_columns(struct designer *designer, struct dialog *dialog)
{
    const struct subject *subject = &dialog->spec.subject;
    struct weir_arena *arena = &dialog->list.arena;
    struct subject positions = key_positions(designer, subject);
    const struct weir_schema *schema = field_columns(designer, subject);
    struct entries types = field_entries(designer, subject, arena), keys = sort_keys(designer, subject, arena);
    list_add(&dialog->list,
             (struct row){.cells = {"Column", "Type", positions.property ? "SortKeyPosition" : NULL}, .heading = true});
    for (size_t i = 0; i < schema->count; i++)
        add_column(dialog, &types, &keys, schema->fields[i].name, type_text_of(arena, schema->fields[i].type));
    for (size_t i = 0; i < types.count; i++)
        if (weir_schema_find(schema, types.items[i].name) < 0)
            add_column(dialog, &types, &keys, types.items[i].name, NULL);
    note_field_problem(designer, dialog);
    if (dialog->spec.verbs[ROW_ADD].run && !is_source(subject_component(designer, subject)))
        offer_to_add(dialog);
    if (!positions.property)
        return;
    struct subject claim = {.name = subject->name,
                            .property = property_named(subject_component(designer, subject), "is_sorted")};
    list_add_heading(&dialog->list, "");
    list_add(&dialog->list,
             (struct row){.cells = {"IsSorted"},
                          .tick = field_is_true(designer, &claim) ? "[x]" : "[ ]",
                          .help = claim.property->help,
                          .tag = ROW_IS_SORTED,
                          .problem = text_or(field_problem(designer, &claim), field_problem(designer, &positions))});
}

static void toggle_sort_key(struct designer *designer, const struct subject *subject, const struct row *row)
{
    struct edit_context edit = begin_edit(designer);
    const struct weir_component *source = subject_component(designer, subject);
    struct entries keys = sort_keys(designer, subject, edit.arena);
    const struct property_entry *key = entries_find(&keys, row->value);
    if (row->tag == TAG_ALL ||
        (row->tag == ROW_IS_SORTED && !keys.count && !weir_node_get(source->node, "is_sorted"))) {
        show_message(designer, STYLE_WARNING, "Press %s on each column that the rows are sorted by",
                     key_of(designer, "row.toggle").text);
        return;
    }
    if (row->tag == ROW_IS_SORTED)
        keys.count = 0;
    else if (key)
        entries_remove(&keys, key);
    else
        entries_add(&keys, (struct property_entry){.name = row->value});
    commit_edit(designer, claim_order(&edit, source, &keys),
                keys.count ? "Marked %s IsSorted; every run verifies it" : "%s claims no order", source->name);
}

static bool set_type(struct designer *designer, const struct subject *subject, const struct row *row)
{
    struct weir_type type;
    if (!weir_type_parse(row->value, &type, &designer->error))
        return show_error(designer);
    if (subject->entry)
        return set_entry_value(designer, subject, row);
    const struct list *shown = &designer->dialog->list;
    struct entries types = field_entries(designer, subject, &designer->scratch);
    WEIR_EACH (each, shown->rows, shown->count)
        if (each->value)
            entries_put(&types, each->value, (struct property_entry){.name = each->value, .value = row->value});
    return field_set_entries(designer, subject, &types);
}

static void list_types(struct designer *designer, struct dialog *dialog)
{
    (void)designer;
    const char *present = dialog->spec.subject.answer;
    const struct weir_property *property = dialog->spec.subject.property;
    bool is_column = property && !weir_property_names(property, WEIR_NAMES_VARIABLE);
    if (!property)
        list_add_choice(&dialog->list, "none", "text, or a number where it holds one and meets one", NULL);
    struct weir_type chosen = {0};
    if (present)
        weir_type_parse(present, &chosen, &(struct weir_error){0});
    for (enum weir_kind kind = 0; kind != WEIR_KIND_COUNT; kind++) {
        struct weir_type type = kind == WEIR_DECIMAL ? (struct weir_type){.kind = kind, .precision = 18, .scale = 2}
                                                     : (struct weir_type){.kind = kind};
        bool keeps_digits = kind == WEIR_DECIMAL && chosen.kind == kind;
        const char *name = keeps_digits ? present : type_text_of(&dialog->list.arena, type);
        if (is_column || kind != WEIR_BYTES)
            list_add_choice(&dialog->list, name, weir_type_summary(type), NULL);
    }
}

void pick_type(struct designer *designer, struct subject subject, const char *current, accept_handler *accept)
{
    const char *title = weir_format(&designer->scratch, "The type of %s", text_or(subject.entry, "all that match"));
    open_picker(designer,
                (struct dialog_spec){.subject = subject, .title = title, .current = current, .accept = accept},
                list_types, true);
}

static bool edit_row(struct designer *designer, const struct subject *subject, const struct row *row)
{
    if (row->tag == ROW_IS_SORTED) {
        toggle_sort_key(designer, subject, row);
        return true;
    }
    struct entries declared = field_entries(designer, subject, &designer->scratch);
    const struct property_entry *present = entries_find(&declared, row->value);
    struct subject column = *subject;
    column.entry = row->value;
    column.answer = present ? present->value : NULL;
    if (row->tag == TAG_ALL || *row->value)
        pick_type(designer, column, row->cells[1], set_type);
    return true;
}

static void declare_column(struct designer *designer, const struct subject *subject, const struct row *row)
{
    (void)row;
    const char *intro =
        is_source(subject_component(designer, subject)) ? "For a source that cannot be read yet." : NULL;
    ask_text(designer, *subject, "Declare a column", intro, NULL, edit_row);
}

static void ask_key_options(struct designer *designer, const struct subject *subject, const struct row *row)
{
    struct subject positions = key_positions(designer, subject);
    open_key_options(designer, &positions, row);
}

static void shift_key(struct designer *designer, const struct subject *subject, const struct row *row)
{
    struct subject positions = key_positions(designer, subject);
    shift_entry(designer, &positions, row);
}

void open_column_grid(struct designer *designer, struct subject subject, const char *intro)
{
    const struct weir_component *component = subject_component(designer, &subject);
    if (subject.property->kind != WEIR_PROPERTY_COLUMN_TYPES)
        subject.property = property_of_kind(component, WEIR_PROPERTY_COLUMN_TYPES);
    if (!subject.property)
        return;
    struct dialog_spec spec = {.scope = SCOPE_SHEET,
                               .subject = subject,
                               .intro = intro,
                               .fill = list_columns,
                               .narrows = true,
                               .accept = edit_row,
                               .accept_hint = "type",
                               .verbs = {[ROW_REMOVE] = {remove_entry, "reset"}}};
    if (is_source(component) || component->type->runs_script)
        spec.verbs[ROW_ADD] = (struct verb){declare_column, "add"};
    if (key_positions(designer, &subject).property) {
        spec.verbs[ROW_TOGGLE] = (struct verb){toggle_sort_key, "sort key"};
        spec.verbs[ROW_OPTIONS] = (struct verb){ask_key_options, "desc, nocase"};
        spec.verbs[ROW_RAISE] = (struct verb){shift_key, "earlier key"};
        spec.verbs[ROW_LOWER] = (struct verb){shift_key, "later key"};
    }
    dialog_open(designer, spec);
}
