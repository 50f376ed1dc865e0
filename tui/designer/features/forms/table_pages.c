/* Pages that show a component's table beside its input: a destination's mapping, and the dimension wizard. */
#include "designer/features/forms/editors.h"
#include "designer/model/dimension.h"
#include "designer/model/pairing.h"

enum { ROW_COLUMN, ROW_DONE };

bool is_dimension(const struct weir_component *component)
{
    return property_named(component, "historical");
}

bool has_table_page(const struct weir_component *component)
{
    return text_of_kind(component, WEIR_PROPERTY_TABLE) && text_of_kind(component, WEIR_PROPERTY_CONNECTION) &&
           (is_dimension(component) || component->type->group == WEIR_DESTINATION);
}

/* For both pages the result is a dimension, of which a mapping uses only the table. */
static bool read_table(struct background_work *work)
{
    struct dimension *dimension = work->result = WEIR_ARENA_NEW(&work->arena, struct dimension, 1);
    const struct weir_component *component = dimension ? background_component(work) : NULL;
    return component &&
           weir_component_table(work->host, work->plan, component, &work->arena, &dimension->table, &work->error) &&
           (!is_dimension(component) || propose_dimension(component, dimension, &work->arena));
}

static struct dimension *shown_table(const struct dialog *dialog)
{
    return dialog->spec.work->result;
}

/* False, with a note, while there is no table to show. */
static bool has_table(const struct designer *designer, struct dialog *dialog)
{
    const struct background_work *work = dialog->spec.work;
    if (work && !dialog->waiting && !work->succeeded)
        dialog->note = weir_error_text(&work->error);
    dialog->note_style = dialog->note ? STYLE_ERROR : STYLE_DIM;
    return work && !dialog->waiting && work->succeeded && subject_component(designer, &dialog->spec.subject);
}

static void offer_done(struct dialog *dialog, const char *label, const char *help)
{
    list_add(&dialog->list, (struct row){.cells = {label}, .styles = {STYLE_KEY}, .help = help, .tag = ROW_DONE});
}

static void pick_source(struct designer *designer, const struct subject *subject, const struct row *row,
                        accept_handler *accept)
{
    struct dialog_spec spec = {
        .subject = *subject, .title = weir_format(&designer->scratch, "%s takes", row->value), .accept = accept};
    spec.subject.entry = row->value;
    spec.subject.index = WEIR_FROM_INPUT;
    pick_column(designer, spec);
}

/* ---- The mapping */

/* Each entry has both names. Until the columns are set, they are those that are proposed. */
static struct entries mapping_of(const struct designer *designer, const struct subject *subject,
                                 const struct weir_table *table, struct weir_arena *arena)
{
    const struct weir_schema *input = field_columns(designer, subject);
    struct entries entries = field_entries(designer, subject, arena);
    const int *pairs = entries.count ? NULL : propose_pairs(input, &table->columns, table->sql_name, arena);
    for (size_t i = 0; pairs && i < table->columns.count; i++)
        if (pairs[i] >= 0)
            entries_add(&entries,
                        (struct property_entry){input->fields[pairs[i]].name, .value = table->columns.fields[i].name});
    WEIR_EACH (entry, entries.items, entries.count)
        entry->value = text_or(entry->value, entry->name);
    return entries;
}

static struct property_entry *pair_for(const struct entries *entries, const char *column)
{
    WEIR_EACH (entry, entries->items, entries->count)
        if (weir_names_match(entry->value, column))
            return entry;
    return NULL;
}

static void add_pair(struct dialog *dialog, const struct weir_schema *input, const char *column, const char *type,
                     const struct property_entry *pair)
{
    struct weir_arena *arena = &dialog->list.arena;
    int source = pair ? weir_schema_find(input, pair->name) : -1;
    list_add(&dialog->list,
             (struct row){.cells = {column, text_or(type, "not in the table"),
                                    pair ? weir_format(arena, "← %s", pair->name) : "its default",
                                    source >= 0 ? type_text_of(arena, input->fields[source].type)
                                    : pair      ? "not found"
                                                : ""},
                          .styles = {pair ? STYLE_STRONG : STYLE_PLAIN, type ? STYLE_DIM : STYLE_ERROR,
                                     pair ? STYLE_PLAIN : STYLE_DIM, source >= 0 ? STYLE_DIM : STYLE_ERROR},
                          .value = column});
}

static void list_new_table(struct dialog *dialog, const struct weir_component *destination,
                           const struct weir_table *table)
{
    static const char *const choices[][2] = {{"columns", "Choose or rename its columns…"},
                                             {"keys", "Choose its primary key…"}};
    offer_done(dialog, "Keep it so", NULL);
    for (size_t i = 0; i < WEIR_COUNT(choices); i++)
        list_add(&dialog->list, (struct row){.cells = {choices[i][1]},
                                             .styles = {STYLE_KEY},
                                             .item = property_named(destination, choices[i][0])});
    dialog->note = table->creation ? "The table is missing, so a run makes it."
                                   : "The table is missing, and its input's columns are not known yet.";
    list_add_heading(&dialog->list, "");
    /* A line for each column. */
    bool is_quoted = false;
    int depth = 0;
    for (const char *line = text_or(table->creation, ""), *at = line; *at; at++) {
        is_quoted ^= *at == table->quote;
        depth += is_quoted ? 0 : (*at == '(') - (*at == ')');
        if (at[1] && (is_quoted || depth != 1 || (*at != ',' && *at != '(')))
            continue;
        const char *indent = line == table->creation ? "" : *line == ' ' ? " " : "  ";
        list_add(&dialog->list,
                 (struct row){.cells = {weir_format(&dialog->list.arena, "%s%.*s", indent, (int)(at + 1 - line), line)},
                              .tag = ROW_DONE});
        line = at + 1;
    }
}

static void list_mapping(struct designer *designer, struct dialog *dialog)
{
    if (!has_table(designer, dialog))
        return;
    const struct subject *subject = &dialog->spec.subject;
    const struct weir_table *table = &shown_table(dialog)->table;
    const struct weir_schema *input = field_columns(designer, subject);
    struct weir_arena *arena = &dialog->list.arena;
    if (table->is_missing) {
        list_new_table(dialog, subject_component(designer, subject), table);
        return;
    }
    struct entries pairs = mapping_of(designer, subject, table, arena);
    offer_done(dialog, is_set(field_value(designer, subject)) ? "Done" : "Keep these pairs", NULL);
    list_add(&dialog->list, (struct row){.cells = {"Table", "", "Input"}, .heading = true});
    for (size_t i = 0; i < table->columns.count; i++)
        add_pair(dialog, input, table->columns.fields[i].name, table->type_names[i],
                 pair_for(&pairs, table->columns.fields[i].name));
    WEIR_EACH (pair, pairs.items, pairs.count)
        if (weir_schema_find(&table->columns, pair->value) < 0)
            add_pair(dialog, input, pair->value, NULL, pair);
    struct weir_text left = {.memory = designer->memory};
    WEIR_EACH (field, input->fields, input->count)
        if (!entries_find(&pairs, field->name))
            weir_text_format(&left, "%s%s", left.length ? ", " : "Not written: ", field->name);
    dialog->note_style = left.length ? STYLE_WARNING : STYLE_DIM;
    dialog->note = left.length ? weir_text_keep(&left, arena) : "Every column of the input is written.";
}

/* Gives a column of the table this source, or none. */
static bool set_pair(struct designer *designer, const struct subject *subject, const struct dialog *page,
                     const char *column, const char *source)
{
    struct entries pairs = mapping_of(designer, subject, &shown_table(page)->table, &designer->scratch);
    if (column && pair_for(&pairs, column))
        entries_remove(&pairs, pair_for(&pairs, column));
    if (source)
        entries_add(&pairs, (struct property_entry){source, .value = column});
    WEIR_EACH (pair, pairs.items, pairs.count)
        pair->value = weir_names_match(pair->name, pair->value) ? NULL : pair->value;
    return pairs.count ? field_set_entries(designer, subject, &pairs)
                       : show_message(designer, STYLE_WARNING, "Pair at least one column");
}

static bool take_source(struct designer *designer, const struct subject *subject, const struct row *row)
{
    return set_pair(designer, subject, designer->dialog, subject->entry, row->value);
}

static void unpair(struct designer *designer, const struct subject *subject, const struct row *row)
{
    set_pair(designer, subject, designer->dialog, row->value, NULL);
}

static bool accept_mapping(struct designer *designer, const struct subject *subject, const struct row *row)
{
    const struct dialog *page = designer->dialog;
    bool exists = !shown_table(page)->table.is_missing;
    if (row->value) {
        pick_source(designer, subject, row, take_source);
        return true;
    }
    if (exists && !set_pair(designer, subject, page, NULL, NULL))
        return false;
    dialog_close(designer);
    struct subject next = {.name = subject->name,
                           .property =
                               row->item ? row->item : property_named(subject_component(designer, subject), "mode")};
    if (row->item)
        open_checklist(designer, next);
    else if (exists && !field_text(designer, &next))
        edit_property(designer, next, NULL);
    return true;
}

/* ---- The wizard */

static const struct {
    const char *name, *help;
    char hotkey;
} parts[] = {[PART_KEY] = {"business key", "Tells which member a row is", 'b'},
             [PART_HISTORICAL] = {"type 2", "A change ends the current version, and adds a new one", '2'},
             [PART_CHANGING] = {"type 1", "A change overwrites the current version", '1'},
             [PART_FIXED] = {"fixed", "A change is an error", 'f'},
             [PART_START] = {"version start", "When the version took effect: the time of the load, or a column", 's'},
             [PART_END] = {"version end", "NULL, until the next version starts", 'e'},
             [PART_FLAG] = {"current flag", "True, 1 or Y, until the next version starts", 'c'},
             [PART_NONE] = {"left alone", "It keeps its default, as a surrogate key does", '-'}};

static void list_dimension(struct designer *designer, struct dialog *dialog)
{
    if (!has_table(designer, dialog))
        return;
    const struct weir_component *component = subject_component(designer, &dialog->spec.subject);
    const struct dimension *dimension = shown_table(dialog);
    struct weir_arena *arena = &dialog->list.arena;
    if (dimension->table.is_missing) {
        dialog->note = "There is no such table.";
        return;
    }
    const char *current = current_row_condition(component, dimension, arena);
    dialog->note = current ? weir_format(arena, "A row is current where %s.", current)
                           : "Every row of the table counts as current.";
    if (has_branches(component))
        offer_done(dialog, "Keep these parts", "Its branches stay as they are. Delete them to have them built again.");
    else
        offer_done(dialog, "Build the branches", "Adds the components that overwrite, end and insert rows.");
    for (size_t i = 0; i < dimension->table.columns.count; i++) {
        enum dimension_part part = dimension->parts[i];
        const char *name = dimension->table.columns.fields[i].name,
                   *source = part <= PART_START ? dimension->sources[i] : NULL;
        list_add(&dialog->list,
                 (struct row){.cells = {name, dimension->table.type_names[i], parts[part].name,
                                        source ? weir_format(arena, "← %s", source) : ""},
                              .styles = {STYLE_STRONG, STYLE_DIM, part == PART_NONE ? STYLE_DIM : STYLE_ORDER},
                              .help = parts[part].help,
                              .value = name,
                              .index = i});
    }
}

/* These act on the wizard's current row. A part that needs a source waits for it in `direction`. */
static bool take_dimension_source(struct designer *designer, const struct subject *subject, const struct row *row)
{
    struct dimension *dimension = shown_table(designer->dialog);
    size_t column = list_current(&designer->dialog->list)->index;
    if (weir_schema_find(field_columns(designer, subject), row->value) < 0)
        return show_message(designer, STYLE_WARNING, "The input has no column %s", row->value);
    dimension->sources[column] = copy_or_null(&designer->dialog->arena, row->value);
    dimension->parts[column] = (enum dimension_part)subject->direction;
    return true;
}

static void ask_source(struct designer *designer, struct subject subject, const struct row *row,
                       enum dimension_part part)
{
    subject.direction = (int)part;
    pick_source(designer, &subject, row, take_dimension_source);
}

static void change_source(struct designer *designer, const struct subject *subject, const struct row *row)
{
    enum dimension_part part = shown_table(designer->dialog)->parts[row->index];
    ask_source(designer, *subject, row, part <= PART_START ? part : PART_HISTORICAL);
}

static bool take_part(struct designer *designer, const struct subject *subject, const struct row *row)
{
    struct dimension *dimension = shown_table(designer->dialog);
    const struct row *column = list_current(&designer->dialog->list);
    enum dimension_part part = (enum dimension_part)row->tag;
    for (size_t i = 0; part >= PART_START && i < dimension->table.columns.count; i++)
        if (dimension->parts[i] == part)
            dimension->parts[i] = PART_NONE;
    if (part <= PART_FIXED && !dimension->sources[column->index])
        ask_source(designer, *subject, column, part);
    else
        dimension->parts[column->index] = part;
    return true;
}

static bool accept_dimension(struct designer *designer, const struct subject *subject, const struct row *row)
{
    const struct dimension *dimension = shown_table(designer->dialog);
    const struct weir_component *component = subject_component(designer, subject);
    struct edit_context edit = begin_edit(designer);
    if (row->tag == ROW_DONE) {
        if (commit_edit(designer, build_dimension(&edit, component, dimension),
                        has_branches(component) ? "Set up %s" : "Built the branches of %s", subject->name))
            dialogs_close_all(designer);
        return true;
    }
    open_menu(designer, *subject, weir_format(edit.arena, "What %s is for", row->value), NULL, take_part);
    for (int part = PART_KEY; part <= PART_NONE; part++)
        dialog_offer(designer, (struct row){.cells = {parts[part].name, parts[part].help},
                                            .styles = {[1] = STYLE_DIM},
                                            .hotkey = parts[part].hotkey,
                                            .value = parts[part].name,
                                            .tag = part});
    dialog_point_at(designer, row->cells[2]);
    return true;
}

void open_table_page(struct designer *designer, const struct weir_component *component)
{
    bool is_wizard = is_dimension(component);
    struct dialog_spec spec = {
        .scope = SCOPE_SHEET,
        .subject = {.name = component->name, .property = is_wizard ? NULL : property_named(component, "columns")},
        .title = weir_format(&designer->scratch, "%s › the table %s", component->name,
                             text_of_kind(component, WEIR_PROPERTY_TABLE)),
        .fill = is_wizard ? list_dimension : list_mapping,
        .accept = is_wizard ? accept_dimension : accept_mapping,
        .work = create_work(designer, component->name, read_table)};
    if (is_wizard)
        spec.verbs[ROW_OPTIONS] = (struct verb){change_source, "input column"};
    else
        spec.verbs[ROW_REMOVE] = (struct verb){unpair, "unpair"};
    dialog_open(designer, spec);
}
