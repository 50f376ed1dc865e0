#include "designer/features/preview/explore.h"
#include "designer/features/building/building.h"
#include "designer/features/forms/forms.h"
#include "weir/expression.h"

#include <stdlib.h>
#include <string.h>

static const char *needs_column(const struct designer *designer)
{
    const struct preview *preview = designer->preview;
    const struct grid *grid = &preview->grid;
    if (grid->is_tap)
        return "That is for a preview, and this is a tap";
    bool has_columns = grid->rows && grid->rows->schema.count && !preview->is_due && !preview->withheld.text[0];
    return has_columns && same_text(grid->rows_of.text, grid->output.text) ? NULL : "There are no rows yet";
}

static const struct weir_field *current_field(const struct designer *designer)
{
    return &designer->preview->grid.rows->schema.fields[designer->preview->grid.column];
}

static const char *needs_cell(const struct designer *designer)
{
    const struct grid *grid = &designer->preview->grid;
    return needs_column(designer) || (grid->rows->count && !grid->shows_profile) ? needs_column(designer)
                                                                                 : "Go to a value first";
}

static const char *needs_text(const struct designer *designer)
{
    return needs_column(designer) || current_field(designer)->type.kind == WEIR_TEXT ? needs_column(designer)
                                                                                     : "That is for text";
}

static const char *needs_scale(const struct designer *designer)
{
    if (needs_column(designer))
        return needs_column(designer);
    struct weir_type type = current_field(designer)->type;
    return weir_type_is_number(type) || type.kind == WEIR_DATE || type.kind == WEIR_TIMESTAMP
               ? NULL
               : "That is for numbers and dates";
}

struct subject column_subject(const struct designer *designer)
{
    return (struct subject){.entry = current_field(designer)->name, .rows = designer->preview->grid.rows};
}

/* ---- Taking a step */

static const struct row_step *last_step(const struct designer *designer, const char *type)
{
    size_t count = shown_step_count(designer->preview);
    const struct row_step *last = count ? &designer->preview->steps.items[count - 1] : NULL;
    return last && same_text(last->type, type) ? last : NULL;
}

/* One that goes on from the last, so that the two are one component; or a new one if that is NULL. */
static struct row_step step_after(struct designer *designer, const struct row_step *last, const char *type)
{
    struct row_step step = step_of_type(&designer->scratch, type, NULL);
    if (last) {
        step.settings = weir_value_copy(step.arena, last->settings);
        step.label = last->label;
        step.replaces_last = true;
    }
    return step;
}

/* The label is added to any that the step has. */
static bool take_step(struct designer *designer, struct row_step *step, const char *format, ...) WEIR_PRINTF(3, 4);
static bool take_step(struct designer *designer, struct row_step *step, const char *format, ...)
{
    struct preview *preview = designer->preview;
    va_list arguments;
    va_start(arguments, format);
    const char *label = weir_vformat(step->arena, format, arguments);
    va_end(arguments);
    step->label = step->label ? weir_format(step->arena, "%s, %s", step->label, label) : label;
    if (!shown_step_count(preview))
        steps_clear(&preview->steps);
    preview->stepped = preview->grid.output;
    steps_add(&preview->steps, step);
    fetch_again(designer);
    show_message(designer, STYLE_DIM, "Only the preview has changed: %s adds this to the flow, and %s takes it back",
                 key_of(designer, "rows.keep").text, key_of(designer, "rows.undo").text);
    return true;
}

/* Appends the last step's keys if it is a sort, so that they settle ties, and gives all of them in words. */
static const char *order_like_last_sort(struct designer *designer, struct row_step *step, const char *key)
{
    const struct row_step *sort = last_step(designer, "sort");
    struct entries keys = sort ? step_entries(sort, "keys") : (struct entries){0};
    step->replaces_last = sort != NULL;
    WEIR_EACH (entry, keys.items, keys.count)
        step_put(step, key, *entry);
    keys = step_entries(step, key);
    const char *words = "";
    WEIR_EACH (entry, keys.items, keys.count)
        words = weir_format(step->arena, "%s%s%s %s", words, *words ? ", " : "", entry->name,
                            entry->descending ? "↓" : "↑");
    return words;
}

static void sort_rows(struct designer *designer, int descending)
{
    struct row_step step = step_after(designer, NULL, "sort");
    step_put(&step, "keys", (struct property_entry){.name = current_field(designer)->name, .descending = descending});
    take_step(designer, &step, "sort by %s", order_like_last_sort(designer, &step, "keys"));
}

/* ---- Filters */

const char *spelt_name(struct weir_arena *arena, const char *column)
{
    struct weir_text text = {.memory = arena->memory};
    weir_expression_add_name(&text, column);
    return weir_text_keep(&text, arena);
}

const char *value_condition(struct weir_arena *arena, const char *name, const struct weir_rows *rows, size_t row,
                            size_t column, bool has)
{
    struct weir_text text = {.memory = arena->memory};
    bool is_null = weir_rows_cell(rows, row, column, 0, &text) != WEIR_CELL_VALUE;
    weir_text_truncate(&text, 0);
    name = spelt_name(arena, name);
    if (is_null)
        weir_text_format(&text, "%sISNULL(%s)", has ? "" : "!", name);
    else if (has)
        weir_text_format(&text, "%s == ", name);
    else
        weir_text_format(&text, "ISNULL(%s) || %s != ", name, name);
    if (!is_null)
        weir_rows_constant(rows, row, column, &text);
    return weir_text_keep(&text, arena);
}

bool take_filter(struct designer *designer, const struct subject *subject, const struct row *row)
{
    const struct weir_plan *plan = designer->workspace->plan;
    struct weir_expression_scope scope = {
        .schema = &subject->rows->schema, .parameters = plan->parameters, .parameter_count = plan->parameter_count};
    struct weir_expression_error error = {0};
    struct weir_type type;
    if (!weir_expression_check(designer->memory, &scope, row->value, &type, &error))
        return show_message(designer, STYLE_ERROR, "%s", weir_error_text(&error.cause));
    if (type.kind != WEIR_BOOL)
        return show_message(designer, STYLE_ERROR, "A condition is true or false, and this is %s",
                            weir_type_label(type).text);
    struct row_step step = step_of_type(&designer->scratch, "conditional_split", "filter");
    step.output = ".kept";
    step_put(&step, "cases", (struct property_entry){.name = "kept", .value = row->value});
    return take_step(designer, &step, "where %s", row->value);
}

static const char *cell_condition(struct designer *designer, bool has)
{
    const struct grid *grid = &designer->preview->grid;
    return value_condition(&designer->scratch, current_field(designer)->name, grid->rows, (size_t)grid->row,
                           (size_t)grid->column, has);
}

static void ask_filter(struct designer *designer)
{
    open_expression_editor(designer,
                           (struct dialog_spec){.subject = column_subject(designer),
                                                .title = "Keep the rows where",
                                                .initial = needs_cell(designer) ? NULL : cell_condition(designer, true),
                                                .suggested = true,
                                                .accept = take_filter});
}

static void exclude_value(struct designer *designer)
{
    struct subject subject = column_subject(designer);
    take_filter(designer, &subject, &(struct row){.value = cell_condition(designer, false)});
}

/* ---- Columns */

/* A Select renames last, so a column that it has renamed needs another. */
static struct row_step select_step(struct designer *designer, const char *column)
{
    const struct row_step *last = last_step(designer, "select");
    struct entries renamed = last ? step_entries(last, "rename") : (struct entries){0};
    WEIR_EACH (entry, renamed.items, renamed.count)
        if (weir_names_match(entry->value, column))
            last = NULL;
    return step_after(designer, last, "select");
}

static void drop_column(struct designer *designer)
{
    struct grid *grid = &designer->preview->grid;
    const char *name = current_field(designer)->name;
    struct row_step step = select_step(designer, name);
    step_put(&step, "drop", (struct property_entry){.name = name});
    /* The key may come again before the new rows do. */
    grid->column += (size_t)grid->column + 1 < grid->rows->schema.count ? 1 : -(grid->column > 0);
    take_step(designer, &step, "drop %s", name);
}

static bool take_name(struct designer *designer, const struct subject *subject, const struct row *row)
{
    if (!*row->value ||
        (weir_schema_find(&subject->rows->schema, row->value) >= 0 && !weir_names_match(row->value, subject->entry)))
        return show_message(designer, STYLE_WARNING, "Type a name that is not taken");
    struct row_step step = select_step(designer, subject->entry);
    step_put(&step, "rename", (struct property_entry){.name = subject->entry, .value = row->value});
    return same_text(row->value, subject->entry) || take_step(designer, &step, "%s as %s", subject->entry, row->value);
}

static void ask_name(struct designer *designer)
{
    struct subject subject = column_subject(designer);
    ask_rename(designer, subject, subject.entry, subject.entry, take_name);
}

static bool take_type(struct designer *designer, const struct subject *subject, const struct row *row)
{
    struct weir_type type;
    if (!weir_type_parse(row->value, &type, &designer->error))
        return show_error(designer);
    const struct row_step *last = last_step(designer, "data_conversion");
    struct entries converted = last ? step_entries(last, "columns") : (struct entries){0};
    struct row_step step =
        step_after(designer, entries_find(&converted, subject->entry) ? NULL : last, "data_conversion");
    step_put(&step, "columns", (struct property_entry){.name = subject->entry, .value = row->value});
    return take_step(designer, &step, "%s to %s", subject->entry, row->value);
}

static struct subject property_subject(const struct designer *designer, const char *type, const char *key)
{
    struct subject subject = column_subject(designer);
    subject.property = weir_property_find(weir_component_type_find(type)->properties, key);
    return subject;
}

static void ask_type(struct designer *designer)
{
    pick_type(designer, property_subject(designer, "data_conversion", "columns"),
              weir_type_label(current_field(designer)->type).text, take_type);
}

static bool take_delimiter(struct designer *designer, const struct subject *subject, const struct row *row)
{
    if (!*row->value)
        return show_message(designer, STYLE_WARNING, "Type what stands between two parts");
    struct row_step step = step_after(designer, NULL, "split_rows");
    weir_value_add_text(step.arena, step.settings, "column", subject->entry);
    weir_value_add_text(step.arena, step.settings, "delimiter", row->value);
    return take_step(designer, &step, "split %s at \"%s\"", subject->entry, row->value);
}

static void ask_delimiter(struct designer *designer)
{
    ask_text(designer, column_subject(designer), "Split at", "Each part gets a row of its own.", ",", take_delimiter);
}

static void freeze_column(struct designer *designer)
{
    show_message(designer, STYLE_PLAIN,
                 grid_freeze(&designer->preview->grid) ? "%s stays in view as you go right" : "%s scrolls again",
                 current_field(designer)->name);
}

/* ---- Groups */

static bool take_aggregate(struct designer *designer, const struct subject *subject, const struct row *row)
{
    const char *name = text_or(row->item, "value");
    struct row_step step = step_after(designer, NULL, "aggregate");
    step_put(&step, "group_by", (struct property_entry){.name = subject->entry});
    if (weir_names_match(name, subject->entry))
        name = weir_format(step.arena, "%s_2", name);
    step_put(&step, "columns", (struct property_entry){.name = name, .value = row->value});
    return take_step(designer, &step, "%s of each %s", row->value, subject->entry);
}

static void ask_aggregate(struct designer *designer)
{
    struct dialog_spec spec = {.subject = property_subject(designer, "aggregate", "columns"), .accept = take_aggregate};
    spec.title = weir_format(&designer->scratch, "For each %s, give", spec.subject.entry);
    pick_aggregate(designer, spec);
}

/* subject.answer is the column that ranks the rows, and subject.direction says which way. */
static bool take_top(struct designer *designer, const struct subject *subject, const struct row *row)
{
    enum { MOST_DIGITS = 9 };
    size_t digits = strspn(row->value, "0123456789");
    if (row->value[digits] || digits > MOST_DIGITS || strtol(row->value, NULL, 10) < 1)
        return show_message(designer, STYLE_WARNING, "Type a number of rows");
    struct row_step step = step_after(designer, NULL, "top");
    step_put(&step, "partition_by", (struct property_entry){.name = subject->entry});
    step_put(&step, "order_by", (struct property_entry){.name = subject->answer, .descending = subject->direction < 0});
    weir_value_add_text(step.arena, step.settings, "rows", row->value);
    return take_step(designer, &step, "top %s of each %s by %s", row->value, subject->entry,
                     order_like_last_sort(designer, &step, "order_by"));
}

static bool take_ranking(struct designer *designer, const struct subject *subject, const struct row *row)
{
    struct subject ranked = *subject;
    ranked.answer = row->value;
    ranked.direction = row->index ? 1 : -1;
    ask_text(designer, ranked, weir_format(&designer->scratch, "How many rows of each %s?", subject->entry), NULL, "1",
             take_top);
    return true;
}

static void list_rankings(struct designer *designer, struct dialog *dialog)
{
    (void)designer;
    const struct subject *subject = &dialog->spec.subject;
    for (size_t lowest = 0; lowest <= 1; lowest++)
        WEIR_EACH (field, subject->rows->schema.fields, subject->rows->schema.count)
            if (!same_text(field->name, subject->entry))
                list_add(&dialog->list, (struct row){.cells = {weir_format(&dialog->list.arena, "%s %s",
                                                                           lowest ? "lowest" : "highest", field->name),
                                                               lowest ? "NULL counts as lowest" : NULL},
                                                     .styles = {[1] = STYLE_DIM},
                                                     .value = field->name,
                                                     .index = lowest});
}

static void ask_ranking(struct designer *designer)
{
    const struct row_step *sort = last_step(designer, "sort");
    struct entries keys = sort ? step_entries(sort, "keys") : (struct entries){0};
    struct dialog_spec spec = {.subject = column_subject(designer),
                               .current = keys.count && keys.items->descending ? keys.items->name : NULL,
                               .accept = take_ranking};
    spec.title = weir_format(&designer->scratch, "For each %s, keep the rows with the", spec.subject.entry);
    open_picker(designer, spec, list_rankings, false);
}

/* ---- Keeping and undoing */

static const char *needs_steps(const struct designer *designer)
{
    return shown_step_count(designer->preview) ? NULL : "Sort, filter or change the rows first";
}

/* The row names a reader and its input, or none for a new branch. */
static bool keep_at(struct designer *designer, const struct subject *subject, const struct row *row)
{
    (void)subject;
    struct preview *preview = designer->preview;
    struct edit_context edit = begin_edit(designer);
    struct weir_label last = preview->stepped;
    const char *labels = "";
    WEIR_EACH (step, preview->steps.items, preview->steps.count)
        if (!step_is_replaced(&preview->steps, step))
            labels = weir_format(edit.arena, "%s%s%s", labels, *labels ? "; " : "", step->label);
    if (!commit_edit(designer, steps_build(&edit, &preview->steps, row->value, row->index, &last),
                     "Added to the flow: %s", labels))
        return false;
    steps_clear(&preview->steps);
    last.text[strcspn(last.text, ".")] = '\0';
    canvas_select_name(&designer->view.canvas, last.text);
    leave_rows(designer);
    return true;
}

static void keep_steps(struct designer *designer)
{
    const struct weir_flow *flow = current_flow(designer);
    const struct weir_component *selected = flow_view_selected(&designer->view);
    const struct weir_output *output = output_named(flow, designer->preview->stepped.text, NULL);
    for (size_t i = 0; i < selected->input_count; i++) {
        if (weir_input_source(&selected->inputs[i]) == output &&
            (!selected_wire(designer) || selected_wire(designer) == &selected->inputs[i])) {
            keep_at(designer, NULL, &(struct row){.value = selected->name, .index = i});
            return;
        }
    }
    if (!output || !output->reader_count) {
        keep_at(designer, NULL, &(struct row){0});
        return;
    }
    open_menu(designer, (struct subject){0}, "Where do the steps go?", NULL, keep_at);
    offer_wires(designer, NULL, output);
    dialog_offer(designer, (struct row){.cells = {"On a new branch"}});
}

static const char *undo_hint(const struct designer *designer)
{
    return needs_steps(designer) ? NULL : "undo";
}

static void undo_step(struct designer *designer)
{
    if (needs_steps(designer)) {
        action_perform(designer, action_named("undo"));
        return;
    }
    designer->preview->steps.count--;
    fetch_again(designer);
}

/* ---- The actions */

extern const struct action_group column_actions;

static bool perform(struct designer *designer, const struct subject *subject, const struct row *row)
{
    (void)subject;
    action_perform(designer, row->item);
    return true;
}

static void list_column_actions(struct designer *designer, struct dialog *dialog)
{
    WEIR_EACH (action, column_actions.actions, column_actions.count) {
        const char *obstacle = action_obstacle(designer, action);
        struct weir_label key = action_keys(&designer->preferences, action, SCOPE_ROWS, 1);
        list_add(&dialog->list, (struct row){.cells = {action->label, copy_or_null(&dialog->list.arena, key.text)},
                                             .styles = {obstacle ? STYLE_DIM : STYLE_PLAIN, STYLE_KEY},
                                             .help = obstacle,
                                             .alias = action->name,
                                             .synonyms = action->synonyms,
                                             .item = action});
    }
}

static void open_column_menu(struct designer *designer)
{
    open_picker(designer,
                (struct dialog_spec){.title = current_field(designer)->name, .accept = perform, .accept_hint = "do it"},
                list_column_actions, false);
}

// clang-format off
static const struct action step_rows[] = {
    {.name = "rows.column", .keys = "enter", .scopes = SCOPE_ROWS, .hint = "sort, group, more", .hint_rank = 9,
     .label = "List what can be done with this column", .why_not = needs_column, .run = open_column_menu},
    {.name = "rows.keep", .keys = "a", .scopes = SCOPE_ROWS, .hint = "add to flow", .hint_rank = 9,
     .label = "Add what was done to the rows to the flow, as components", .why_not = needs_steps, .run = keep_steps},
    {.name = "rows.undo", .keys = "u", .scopes = SCOPE_ROWS, .hint_now = undo_hint, .hint_rank = 8,
     .label = "Take back the last step on the rows, or else undo", .run = undo_step},
};
const struct action_group step_actions = {"Exploring rows", step_rows, WEIR_COUNT(step_rows)};

static const struct action column_rows[] = {
    {.name = "rows.count", .keys = "c", .scopes = SCOPE_ROWS, .hint = "count", .hint_rank = 7,
     .label = "Count each value", .synonyms = "frequency, value_counts, distinct",
     .why_not = needs_column, .run = show_frequencies},
    {.name = "rows.histogram", .scopes = SCOPE_ROWS, .label = "Draw a histogram", .synonyms = "distribution, bins",
     .why_not = needs_scale, .run = show_histogram},
    {.name = "rows.sort-up", .keys = "[", .scopes = SCOPE_ROWS, .label = "Sort, lowest first",
     .synonyms = "order by, ascending", .why_not = needs_column, .run_with = sort_rows},
    {.name = "rows.sort-down", .keys = "]", .scopes = SCOPE_ROWS, .hint = "sort down", .hint_rank = 3,
     .label = "Sort, highest first", .synonyms = "order by desc, descending",
     .why_not = needs_column, .run_with = sort_rows, .argument = true},
    {.name = "rows.filter", .keys = "w", .scopes = SCOPE_ROWS, .hint = "where", .hint_rank = 7,
     .label = "Filter: keep the rows where a condition holds", .synonyms = "query, conditional split",
     .why_not = needs_column, .run = ask_filter},
    {.name = "rows.exclude", .scopes = SCOPE_ROWS, .label = "Leave out the rows with this value",
     .synonyms = "remove rows, dropna", .why_not = needs_cell, .run = exclude_value},
    {.name = "rows.group", .scopes = SCOPE_ROWS, .label = "Group by this column, with a count or a total",
     .synonyms = "aggregate, groupby, sum, average", .why_not = needs_column, .run = ask_aggregate},
    {.name = "rows.top", .scopes = SCOPE_ROWS, .label = "Top rows of each value of this column",
     .synonyms = "largest, longest, latest, first, rank, nlargest, dedup", .why_not = needs_column, .run = ask_ranking},
    {.name = "rows.drop", .keys = "d", .scopes = SCOPE_ROWS, .hint = "drop", .hint_rank = 3,
     .label = "Drop the column", .synonyms = "hide, remove, delete", .why_not = needs_column, .run = drop_column},
    {.name = "rows.rename", .keys = "n", .scopes = SCOPE_ROWS, .label = "Rename the column",
     .why_not = needs_column, .run = ask_name},
    {.name = "rows.retype", .scopes = SCOPE_ROWS, .label = "Change the column's type",
     .synonyms = "cast, convert, astype", .why_not = needs_column, .run = ask_type},
    {.name = "rows.split", .scopes = SCOPE_ROWS, .label = "Split the text into rows", .synonyms = "explode, unnest",
     .why_not = needs_text, .run = ask_delimiter},
    {.name = "rows.freeze", .scopes = SCOPE_ROWS, .label = "Freeze the column, or let it scroll", .synonyms = "pin",
     .why_not = needs_column, .run = freeze_column},
};
const struct action_group column_actions = {"Exploring rows", column_rows, WEIR_COUNT(column_rows)};
