/* The subject is a component, and its `index` an output. */
#include "designer/features/following/following.h"

struct weir_column selected_output(const struct designer *designer)
{
    const struct weir_component *box = selected_box(designer);
    const struct weir_input *input = selected_wire(designer);
    if (box && box->input_count && (!box->output_count || !box->outputs->known || !box->outputs->active))
        input = box->inputs;
    struct weir_column column = {input ? input->from : box, input ? input->output : 0, 0};
    bool is_known =
        column.component && column.component->output_count && column.component->outputs[column.output].known;
    return is_known ? column : (struct weir_column){0};
}

const char *needs_known_columns(const struct designer *designer)
{
    return text_or(text_or(needs_flow(designer), needs_selection(designer)),
                   selected_output(designer).component ? NULL : "Its columns are not known yet");
}

/* Its component is NULL if there is no such column. */
static struct weir_column column_named(const struct designer *designer, const struct subject *subject, const char *name)
{
    const struct weir_component *component = component_named(designer, subject->name);
    int column =
        component && name && subject->index < component->output_count && component->outputs[subject->index].known
            ? weir_schema_find(&component->outputs[subject->index].schema, name)
            : -1;
    return (struct weir_column){column < 0 ? NULL : component, subject->index, (size_t)column};
}

/* The names that it has on the way out of a component. */
static const char *names_in(const struct weir_passage *passage, struct weir_arena *arena)
{
    enum { MOST_NAMES = 8 };
    const char *names = "";
    WEIR_EACH (column, passage->columns, passage->count)
        if (column->output == passage->columns->output && column - passage->columns < MOST_NAMES)
            names = weir_format(arena, "%s%s%s", names, *names ? ", " : "", weir_column_name(*column));
    return names;
}

static const char *what_it_does(const struct weir_component *component, const struct weir_passage *passage,
                                struct weir_arena *arena)
{
    if (passage->uses)
        return weir_format(arena, "named in %s", passage->uses);
    if (passage->is_origin)
        return "begins here";
    bool writes =
        component->type && component->type->group == WEIR_DESTINATION && !weir_node_get(component->node, "columns");
    return passage->count ? "" : writes ? "written" : "ends here";
}

static const struct weir_passage *light_column(struct designer *designer, struct dialog *dialog, const char *name)
{
    const struct weir_flow *flow = current_flow(designer);
    struct weir_arena *arena = &dialog->list.arena;
    struct weir_column column = column_named(designer, &dialog->spec.subject, name);
    const struct weir_passage *passages = column.component ? weir_follow_column(flow, column, arena) : NULL;
    struct highlight *highlights = passages ? WEIR_ARENA_NEW(arena, struct highlight, flow->component_count) : NULL;
    for (size_t i = 0; highlights && i < flow->component_count; i++) {
        const struct weir_passage *passage = &passages[i];
        bool *outputs = passage->count ? WEIR_ARENA_NEW(arena, bool, flow->components[i].output_count) : NULL;
        WEIR_EACH (each, passage->columns, outputs ? passage->count : 0)
            outputs[each->output] = true;
        if (passage->count || passage->is_reached)
            highlights[i] = (struct highlight){passage->count ? names_in(passage, arena)
                                                              : what_it_does(&flow->components[i], passage, arena),
                                               passage->uses || passage->is_origin ? STYLE_ORDER : STYLE_GOOD, outputs};
    }
    dialog->highlights = highlights;
    return highlights ? passages : NULL;
}

static void list_passages(struct designer *designer, struct dialog *dialog)
{
    const struct weir_flow *flow = current_flow(designer);
    struct weir_arena *arena = &dialog->list.arena;
    const struct weir_passage *passages = light_column(designer, dialog, dialog->spec.subject.entry);
    for (size_t rank = 0; passages && rank < flow->component_count; rank++) {
        const struct weir_component *component = &flow->components[flow->upstream_first[rank]];
        const struct weir_passage *passage = &passages[component->index];
        if (dialog->highlights[component->index].text)
            list_add(&dialog->list, (struct row){.cells = {component->name, names_in(passage, arena),
                                                           what_it_does(component, passage, arena)},
                                                 .styles = {STYLE_STRONG, [2] = STYLE_DIM},
                                                 .value = component->name});
    }
}

static bool open_passages(struct designer *designer, const struct subject *subject, const struct row *row)
{
    struct dialog_spec spec = {.scope = SCOPE_MENU,
                               .subject = *subject,
                               .title = weir_format(&designer->scratch, "The way of %s", row->value),
                               .current = subject->name,
                               .dock = DOCK_BOXES,
                               .fill = list_passages,
                               .accept_hint = "close"};
    spec.subject.entry = row->value;
    dialog_open(designer, spec);
    return true;
}

static const char *summarize(const struct weir_flow *flow, const struct weir_passage *passages,
                             struct weir_arena *arena)
{
    enum { MOST_LISTED = 12 };
    struct weir_text text = {.memory = arena->memory};
    for (int is_use = 0; is_use <= 1; is_use++) {
        size_t count = 0;
        for (size_t rank = 0; rank < flow->component_count; rank++) {
            size_t i = flow->upstream_first[rank];
            if (!(is_use ? passages[i].uses != NULL : passages[i].is_origin) || count++ >= MOST_LISTED)
                continue;
            weir_text_format(&text, "%s%s",
                             count > 1 ? ", "
                             : is_use  ? "Named further on by "
                                       : "From ",
                             flow->components[i].name);
            if (!is_use)
                weir_text_format(&text, " (%s)", names_in(&passages[i], arena));
        }
        weir_text_add(&text, count > MOST_LISTED ? " and more. "
                             : count             ? ". "
                             : is_use            ? "Nothing names it further on."
                                                 : "");
    }
    return weir_text_keep(&text, arena);
}

static void list_columns(struct designer *designer, struct dialog *dialog)
{
    const struct weir_component *component = component_named(designer, dialog->spec.subject.name);
    size_t output = dialog->spec.subject.index;
    if (!component || output >= component->output_count || !component->outputs[output].known)
        return;
    offer_columns(dialog, &component->outputs[output].schema, NULL);
    if (dialog->list.cursor >= dialog->list.count)
        return;
    struct row *row = &dialog->list.rows[dialog->list.cursor];
    const struct weir_passage *passages = light_column(designer, dialog, row->value);
    row->help = passages ? summarize(current_flow(designer), passages, &dialog->list.arena) : NULL;
}

static bool rename_column(struct designer *designer, const struct subject *subject, const struct row *row)
{
    struct edit_context edit = begin_edit(designer);
    struct weir_column column = column_named(designer, subject, subject->entry);
    if (!column.component || same_text(row->value, subject->entry))
        return true;
    size_t before = current_flow(designer)->component_count;
    bool renamed = weir_edit_rename_column(edit.project, edit.check, current_flow(designer), column, row->value,
                                           WEIR_RENAME_AT_ORIGIN, edit.error);
    if (!commit_edit(designer, renamed, "Renamed %s to %s, in all that named it", subject->entry, row->value))
        return false;
    size_t added = current_flow(designer)->component_count - before;
    if (added)
        show_message(designer, STYLE_PLAIN, "Renamed %s to %s, in all that named it; that took %s", subject->entry,
                     row->value, weir_counted_label(added, "new Select").text);
    return true;
}

static void ask_column_name(struct designer *designer, const struct subject *subject, const struct row *row)
{
    ask_rename(designer, *subject, row->value, row->value, rename_column);
}

static void follow_columns(struct designer *designer)
{
    struct weir_column output = selected_output(designer);
    dialog_open(designer, (struct dialog_spec){
                              .scope = SCOPE_SHEET,
                              .subject = {.name = output.component->name, .index = output.output},
                              .title = weir_format(&designer->scratch, "The columns of %s",
                                                   output_name(&designer->scratch, output.component, output.output)),
                              .dock = DOCK_LIGHTS,
                              .fill = list_columns,
                              .accept = open_passages,
                              .accept_hint = "walk its way",
                              .verbs = {[ROW_RENAME] = {ask_column_name, "rename everywhere"}}});
}

// clang-format off
static const struct action follow_rows[] = {
    {.name = "column.follow", .keys = "%", .scopes = SCOPE_FLOW, .hint = "follow", .hint_rank = 2,
     .label = "Follow a column: light up its way, or rename it", .synonyms = "lineage, impact, where used, rename column",
     .why_not = needs_known_columns, .run = follow_columns},
};
const struct action_group follow_actions = {"Rows and findings", follow_rows, WEIR_COUNT(follow_rows)};
