#include "designer/features/guide/guide.h"
#include "designer/features/forms/field.h"
#include "designer/model/joins.h"
#include "designer/model/sources.h"

#include <string.h>
#include <strings.h>

enum { MAX_PROPERTIES = 64 };

void guide_start(struct designer *designer, const char *component)
{
    designer->guided = weir_label_format("%s", component);
    *designer->guide = (struct guide){0};
}

void refresh_source(struct designer *designer, const struct weir_component *source)
{
    if (!refresh_columns(designer, source))
        guide_start(designer, source->name);
}

/* Goes on to the next file, or after the last, selects the first. */
static void next_file(struct designer *designer, size_t files, size_t files_left)
{
    const struct weir_flow *flow = current_flow(designer);
    designer->guided.text[0] = '\0';
    if (!flow || flow->component_count < files)
        return;
    const char *name = flow->components[flow->component_count - (files_left ? files_left : files)].name;
    canvas_select_name(&designer->view.canvas, name);
    designer->guided = weir_label_format("%s", files_left ? name : "");
    *designer->guide = (struct guide){.files = files, .files_left = files_left - 1};
}

void guide_start_on_files(struct designer *designer, size_t count)
{
    if (count)
        next_file(designer, count, count);
}

static bool has_value(const struct weir_component *component, enum weir_property_kind kind)
{
    const struct weir_property *property = property_of_kind(component, kind);
    return property && is_set(weir_node_get(component->node, property->key));
}

static bool is_needed(struct designer *designer, const struct subject *field, const struct weir_proposal *proposal)
{
    const struct weir_component *component = subject_component(designer, field);
    const struct weir_property *property = field->property;
    if (property->kind == WEIR_PROPERTY_INPUTS)
        return component->input_count < 2 && !same_text(component->type->name, "part");
    /* The proposed rows of a tree are shown for the user to confirm, where others would do. */
    size_t row_choices = 0;
    WEIR_EACH (line, proposal->outline, proposal->outline_count)
        row_choices += line->can_be_row;
    if (row_choices > 1 && same_text(property->key, "rows"))
        return true;
    if (is_set(field_value(designer, field)))
        return false;
    const char *sql = text_or(text_of_kind(component, WEIR_PROPERTY_SQL), "");
    bool sets = (component->type->is_container || strncasecmp(sql, "select", strlen("select")) == 0);
    if (is_task(component))
        return property->required || field_problem(designer, field) ||
               (sets && property->kind == WEIR_PROPERTY_VARIABLE_MAP) || same_text(property->key, "transaction");
    /* In a job a count is mostly wanted for a variable, and a destination will find the rows of an earlier run. */
    if (designer->job.text[0] && (property->kind == WEIR_PROPERTY_VARIABLE ||
                                  (component->type->group == WEIR_DESTINATION && same_text(property->key, "mode"))))
        return true;
    /* These are optional only in that another property can stand in for them. */
    if (property->kind == WEIR_PROPERTY_INPUT && !property->required)
        return !has_value(component, WEIR_PROPERTY_CONNECTION);
    if (property->kind == WEIR_PROPERTY_TABLE && !property->required && !property->advanced)
        return has_value(component, WEIR_PROPERTY_CONNECTION) && component->problem_count;
    /* A file with no proposed columns has an open setting, or is no table. Other properties cannot fix that. */
    bool has_layout = !proposal->component_type || proposal->columns.count;
    return property->required || property->is_main || open_setting(proposal, property->key) ||
           (has_layout && field_problem(designer, field) && property->kind != WEIR_PROPERTY_CONNECTION &&
            property != other_side_picks(component));
}

/* The index of the property to ask for next, or -1. Wires come first, since the other questions list their columns. */
static int next_property(struct designer *designer, const struct weir_component *component)
{
    struct edit_context edit = begin_edit(designer);
    struct weir_proposal proposal;
    propose_for_source(&edit, component, &proposal);
    int next = -1;
    for (int round = 0; round < 3 && next < 0; round++) {
        for (int i = 0; next < 0 && i < MAX_PROPERTIES && component->type->properties[i]; i++) {
            struct subject field = {.name = component->name, .property = component->type->properties[i]};
            enum weir_property_kind kind = field.property->kind;
            int its_round = weir_property_names(field.property, WEIR_NAMES_INPUT)             ? 0
                            : kind == WEIR_PROPERTY_CONNECTION || kind == WEIR_PROPERTY_TABLE ? 1
                                                                                              : 2;
            if (its_round == round && !(designer->guide->asked >> i & 1) && is_needed(designer, &field, &proposal))
                next = i;
        }
    }
    weir_proposal_free(&proposal);
    return next;
}

static bool set_switch(struct designer *designer, const struct subject *subject, const struct row *row)
{
    return !row->value || field_set_text(designer, subject, row->value);
}

/* A choice among a component's own columns starts from all of them, as a part of the edit that added it. */
static void pick_everything(struct designer *designer, const struct subject *field)
{
    const struct weir_schema *schema = field_columns(designer, field);
    struct edit_context edit = begin_edit(designer);
    struct entries picks = {.kind = WEIR_PROPERTY_PICKS, .arena = edit.arena};
    WEIR_EACH (column, schema->fields, schema->count)
        entries_add(&picks, (struct property_entry){.name = column->name});
    if (picks.count)
        amend_edit(designer, entries_write(&edit, field->name, field->property->key, &picks),
                   "Added %s, with every column", field->name);
}

static void ask_for(struct designer *designer, struct subject field)
{
    if (same_text(field.property->key, "transaction")) {
        open_menu(designer, field, NULL, field.property->help, set_switch);
        dialog_offer(designer, (struct row){.cells = {"Yes: all of it is committed, or none"}, .value = "true"});
        dialog_offer(designer, (struct row){.cells = {"No: each task commits its own work"}});
        return;
    }
    enum weir_property_kind kind = field.property->kind;
    if (kind == WEIR_PROPERTY_PICKS && subject_component(designer, &field)->type == weir_component_type_find("select"))
        pick_everything(designer, &field);
    bool is_free_map =
        weir_property_form(kind)->shape == WEIR_SHAPE_MAP && !weir_property_names(field.property, WEIR_NAMES_COLUMN);
    if (kind == WEIR_PROPERTY_INPUTS || kind == WEIR_PROPERTY_KEY_PAIRS || is_free_map)
        ask_new_entry(designer, field, field.property->help);
    else
        edit_property(designer, field, NULL);
}

static bool take_kind(struct designer *designer, const struct subject *subject, const struct row *row)
{
    edit_property(designer, (struct subject){.name = subject->name, .property = row->item}, NULL);
    return true;
}

/* A task that needs one of several properties, as a loop needs something to go through, has a problem with none. */
static bool offer_kinds(struct designer *designer, const struct weir_component *task)
{
    struct subject subject = {.name = task->name};
    if (!field_problem(designer, &subject))
        return false;
    open_menu(designer, subject, weir_format(&designer->scratch, "What does %s take?", task->name), NULL, take_kind);
    for (const struct weir_property *const *each = task->type->properties; *each; each++)
        if (!(*each)->advanced && !(*each)->required && !(*each)->default_value &&
            (*each)->kind != WEIR_PROPERTY_CONNECTION && !weir_property_names(*each, WEIR_NAMES_VARIABLE))
            dialog_offer(
                designer,
                (struct row){.cells = {(*each)->key, (*each)->help}, .styles = {[1] = STYLE_DIM}, .item = *each});
    return true;
}

void guide_continue(struct designer *designer)
{
    struct guide *guide = designer->guide;
    const struct weir_component *component = component_named(designer, designer->guided.text);
    if (!component || !component->type || atomic_load(&designer->stop_reading)) {
        designer->guided.text[0] = '\0';
        return;
    }
    if (is_task(component) && !guide->asked_kind && (guide->asked_kind = offer_kinds(designer, component)))
        return;
    int next = next_property(designer, component);
    if (next >= 0) {
        guide->asked |= UINT64_C(1) << next;
        ask_for(designer, (struct subject){.name = component->name, .property = component->type->properties[next]});
    } else if (!guide->asked_order && component->input_count) {
        guide->asked_order = true;
        offer_order_fixes(designer, component);
    } else if (guide->files) {
        next_file(designer, guide->files, guide->files_left);
    } else {
        struct subject types = {.name = component->name,
                                .property = property_of_kind(component, WEIR_PROPERTY_COLUMN_TYPES)};
        if (is_dimension(component) && has_table_page(component))
            open_table_page(designer, component);
        else if (has_value(component, WEIR_PROPERTY_READ_PATH) && has_value(component, WEIR_PROPERTY_COLUMN_TYPES))
            open_column_grid(designer, types,
                             weir_format(&designer->scratch,
                                         "These types were proposed from the first rows. Press %s to keep them.",
                                         key_of(designer, "dialog.cancel").text));
        designer->guided.text[0] = '\0';
    }
}
