/* When a source has lost columns that the flow names: lists all that broke, and has a new name follow.
 * What uses a lost column shows in a check that assumes the source still has it. */
#include "designer/features/forms/editors.h"
#include "designer/model/pairing.h"
#include "designer/model/sources.h"
#include "weir/lineage.h"

#include <string.h>

enum { ROW_RENAMED, ROW_UNCLEAR, ROW_GIVE_UP };

struct drift {
    const struct weir_component *source;
    struct weir_schema found;
    struct weir_schema before; /* the declared columns, and then others that are missed downstream */
};

static void add_field(struct weir_arena *arena, struct weir_schema *schema, struct weir_field field)
{
    if (weir_schema_find(schema, field.name) < 0 && WEIR_ARENA_EXTEND(arena, schema->fields, schema->count)) {
        schema->fields[schema->count++] = field;
        weir_schema_index(arena, schema);
    }
}

static void add_missed_columns(struct designer *designer, struct drift *drift, struct weir_arena *arena)
{
    const struct weir_plan *plan = designer->workspace->plan;
    const struct weir_flow *flow = current_flow(designer);
    WEIR_EACH (problem, plan->problems, plan->problem_count) {
        const struct weir_component *user =
            problem_is_in(problem, flow) ? component_named(designer, problem->component) : NULL;
        struct weir_mention *mentions = NULL;
        size_t count = user && problem->kind == WEIR_ERROR_UNKNOWN_COLUMN
                           ? weir_column_mentions(user, user->node, arena, &mentions)
                           : 0;
        WEIR_EACH (mention, mentions, count) {
            const struct weir_component *from =
                mention->input < user->input_count ? user->inputs[mention->input].from : user;
            if (weir_schema_find(weir_input_columns(user, mention->input), mention->name) < 0 &&
                weir_schema_find(&drift->found, mention->name) < 0 && strstr(problem->message, mention->name) && from &&
                (from != user || user == drift->source) && is_downstream(flow, drift->source, from, arena))
                add_field(arena, &drift->before, (struct weir_field){.name = mention->name});
        }
    }
}

static struct drift drift_of(struct designer *designer, const struct weir_component *source,
                             const struct weir_schema *found, struct weir_arena *arena)
{
    struct drift drift = {source, *found, {0}};
    struct entries declared =
        entries_read(arena, WEIR_PROPERTY_COLUMN_TYPES, source ? weir_node_get(source->node, "columns") : NULL);
    WEIR_EACH (entry, declared.items, declared.count) {
        struct weir_field field = {.name = entry->name};
        weir_type_parse(text_or(entry->value, ""), &field.type, &(struct weir_error){0});
        add_field(arena, &drift.before, field);
    }
    if (source)
        add_missed_columns(designer, &drift, arena);
    return drift;
}

/* With the lost columns, and without `successor`, which may be NULL. The options borrow from the designer. */
static struct weir_plan *check_as_before(struct designer *designer, const struct drift *drift, const char *successor,
                                         struct weir_check_options *options)
{
    bool is_file = property_of_kind(drift->source, WEIR_PROPERTY_READ_PATH);
    *options = designer->check;
    options->flows = &current_flow(designer)->name;
    options->flow_count = 1;
    options->assumed_source = drift->source->name;
    WEIR_EACH (field, drift->before.fields, drift->before.count)
        add_field(&designer->scratch, &options->assumed_columns, *field);
    WEIR_EACH (field, drift->found.fields, drift->found.count)
        if (!same_text(field->name, successor))
            add_field(&designer->scratch, &options->assumed_columns,
                      is_file ? (struct weir_field){.name = field->name} : *field);
    return weir_plan_check(designer->workspace->project, options);
}

/* False if the source does not pass its check even so. */
static bool find_column(const struct weir_plan *plan, const struct weir_check_options *options, const char *name,
                        struct weir_column *column)
{
    const struct weir_component *source =
        plan && plan->flow_count ? weir_flow_component(weir_plan_flow(plan, *options->flows), options->assumed_source)
                                 : NULL;
    int found = source && source->outputs->known ? weir_schema_find(&source->outputs->schema, name) : -1;
    *column = (struct weir_column){source, 0, (size_t)found};
    return found >= 0;
}

static size_t list_users(struct list *list, const struct weir_flow *flow, struct weir_column column, struct row row)
{
    const struct weir_passage *passages = weir_follow_column(flow, column, &list->arena);
    size_t count = 0;
    for (size_t rank = 0; passages && rank < flow->component_count; rank++) {
        const struct weir_component *user = &flow->components[flow->upstream_first[rank]];
        const struct weir_passage *passage = &passages[user->index];
        bool takes_all = passage->is_reached && user->type && user->type->group == WEIR_DESTINATION &&
                         !weir_node_get(user->node, "columns");
        if (!passage->uses && !takes_all)
            continue;
        row.cells[0] = weir_format(&list->arena, "  ✗ %s", user->name);
        row.cells[1] = weir_format(&list->arena, "%s", text_or(passage->uses, "writes it"));
        row.styles[0] = STYLE_PLAIN;
        list_add(list, row);
        count += passage->uses || text_of_kind(user, WEIR_PROPERTY_TABLE);
    }
    return count;
}

/* Gives the number of components that a lost column breaks. A row's value is that column, and its item the successor.
 */
static size_t list_losses(struct designer *designer, const struct drift *drift, struct list *list)
{
    struct weir_check_options options;
    struct weir_plan *plan = NULL;
    size_t broken = 0;
    for (size_t i = 0; i < drift->before.count; i++) {
        const char *old = weir_format(&list->arena, "%s", drift->before.fields[i].name);
        struct weir_column column;
        if (weir_schema_find(&drift->found, old) >= 0)
            continue;
        plan = plan ? plan : check_as_before(designer, drift, NULL, &options);
        int next = propose_successor(&drift->before, i, &drift->found, &designer->scratch);
        const char *name = next < 0 ? NULL : drift->found.fields[next].name;
        struct row row = {.cells = {name ? weir_format(&list->arena, "%s is now %s", old, name)
                                         : weir_format(&list->arena, "%s is gone; choose its new name…", old)},
                          .styles = {name ? STYLE_KEY : STYLE_STRONG, STYLE_DIM},
                          .help = name ? weir_format(&list->arena, "Has all that names %s take %s.", old, name) : NULL,
                          .value = old,
                          .item = name,
                          .tag = name ? ROW_RENAMED : ROW_UNCLEAR};
        list_add(list, row);
        if (find_column(plan, &options, old, &column))
            broken += list_users(list, weir_plan_flow(plan, *options.flows), column, row);
    }
    weir_plan_free(plan);
    return broken;
}

static struct drift shown_drift(struct designer *designer, const struct dialog *dialog)
{
    return drift_of(designer, subject_component(designer, &dialog->spec.subject), dialog->state, &designer->scratch);
}

static void list_drift(struct designer *designer, struct dialog *dialog)
{
    struct drift drift = shown_drift(designer, dialog);
    if (!drift.source)
        return;
    list_losses(designer, &drift, &dialog->list);
    list_add(&dialog->list, (struct row){.cells = {"Take the columns as they are"},
                                         .help = "What names a lost column stays broken.",
                                         .tag = ROW_GIVE_UP});
}

static bool take_successor(struct designer *designer, const struct subject *subject, const struct row *row)
{
    struct edit_context edit = begin_edit(designer);
    struct drift drift = shown_drift(designer, designer->dialog);
    struct weir_check_options options;
    struct weir_column column;
    struct weir_plan *plan = check_as_before(designer, &drift, row->value, &options);
    bool renamed = find_column(plan, &options, subject->entry, &column)
                       ? weir_edit_rename_column(edit.project, &options, weir_plan_flow(plan, edit.flow), column,
                                                 row->value, WEIR_RENAME_AFTER, edit.error)
                       : weir_fail(edit.error, "%s has another problem; mend that first", subject->name);
    weir_plan_free(plan);
    if (!commit_edit(designer, renamed, "%s is now %s, in all that named it", subject->entry, row->value))
        return true;
    drift = shown_drift(designer, designer->dialog);
    designer->dialog->list.cursor = 0;
    WEIR_EACH (field, drift.before.fields, drift.before.count)
        if (weir_schema_find(&drift.found, field->name) < 0)
            return true;
    dialog_close(designer);
    return true;
}

static void list_candidates(struct designer *designer, struct dialog *dialog)
{
    struct drift drift = shown_drift(designer, dialog->below);
    struct weir_schema fresh = {0};
    WEIR_EACH (field, drift.found.fields, drift.found.count)
        if (weir_schema_find(&drift.before, field->name) < 0)
            add_field(&designer->scratch, &fresh, *field);
    offer_columns(dialog, &fresh, NULL);
    dialog->note = fresh.count ? NULL : "It has no new column.";
}

static void pick_successor(struct designer *designer, const struct subject *subject, const struct row *row)
{
    open_picker(designer,
                (struct dialog_spec){.subject = {.name = subject->name, .entry = row->value},
                                     .title = weir_format(&designer->scratch, "%s is now", row->value),
                                     .accept = take_successor},
                list_candidates, false);
}

static bool accept_loss(struct designer *designer, const struct subject *subject, const struct row *row)
{
    const struct weir_schema *found = designer->dialog->state;
    if (row->tag == ROW_RENAMED)
        return take_successor(designer, &(struct subject){.name = subject->name, .entry = row->value},
                              &(struct row){.value = row->item});
    if (row->tag == ROW_UNCLEAR) {
        pick_successor(designer, subject, row);
    } else {
        dialog_close(designer);
        declare_and_report(designer, subject_component(designer, subject), found);
    }
    return true;
}

static bool open_repairs(struct designer *designer, const struct weir_component *source,
                         const struct weir_schema *found, size_t least_broken)
{
    struct drift drift = drift_of(designer, source, found, &designer->scratch);
    struct list trial = {.arena.memory = designer->memory};
    size_t broken = list_losses(designer, &drift, &trial);
    list_clear(&trial);
    const struct dialog *below = designer->dialog;
    if (broken >= least_broken)
        dialog_open(designer,
                    (struct dialog_spec){
                        .scope = SCOPE_SHEET,
                        .subject.name = source->name,
                        .title = weir_format(&designer->scratch, "What broke: %s has other columns", source->name),
                        .fill = list_drift,
                        .accept = accept_loss,
                        .verbs = {[ROW_OPTIONS] = {pick_successor, "another column"}}});
    struct dialog *dialog = designer->dialog;
    if (dialog == below)
        return false;
    struct weir_schema *kept = dialog->state = WEIR_ARENA_NEW(&dialog->arena, struct weir_schema, 1);
    WEIR_EACH (field, found->fields, kept ? found->count : 0)
        add_field(&dialog->arena, kept, (struct weir_field){copy_or_null(&dialog->arena, field->name), field->type});
    if (!kept)
        dialog_close(designer);
    return kept;
}

bool offer_repairs(struct designer *designer, const struct weir_component *source, const struct weir_schema *found)
{
    return open_repairs(designer, source, found, 1);
}

/* A name that only one component has wrong is as likely a slip of its own. */
bool offer_upstream_repairs(struct designer *designer, const struct weir_component *component)
{
    const struct weir_flow *flow = current_flow(designer);
    const bool *feeds = component && !flow->is_job ? weir_flow_upstream(flow, component, &designer->scratch) : NULL;
    WEIR_EACH (each, flow->components, feeds ? flow->component_count : 0) {
        const struct weir_node *declared = weir_node_get(each->node, "columns");
        if (feeds[each->index] && is_source(each) && each->other_side.count > (declared ? declared->count : 0) &&
            open_repairs(designer, each, &each->other_side, 2))
            return true;
    }
    return false;
}
