#include "designer/features/findings/doctor.h"
#include "designer/features/findings/notices.h"
#include "designer/features/forms/forms.h"
#include "designer/features/guide/guide.h"
#include "designer/features/preview/preview.h"
#include "designer/model/joins.h"
#include "designer/model/placeholders.h"

static const char *needs_fix(const struct designer *designer)
{
    const struct notice *notice = current_notice(designer);
    return notice && notice->remedy ? NULL : "There is nothing to fix";
}

static const char *needs_component(const struct designer *designer)
{
    return text_or(needs_flow(designer), needs_selection(designer));
}

static void go_to_notice(struct designer *designer, const struct notice *notice)
{
    if (notice->flow && !same_text(notice->flow, designer->flow))
        show_flow(designer, notice->flow);
    if (notice->component)
        canvas_select_name(&designer->view.canvas, notice->component);
}

static bool apply_finding_fix(struct designer *designer, const struct subject *subject, const struct row *row)
{
    (void)subject;
    const struct weir_fix *fix = row->item;
    struct edit_context edit = begin_edit(designer);
    if (fix->project_text)
        commit_edit(designer, weir_fix_apply(doctor_diagnosis(designer->doctor), fix, edit.project, edit.error),
                    "Fixed: %s", fix->label);
    else
        show_page(designer, "This one is for you to do", fix->label);
    return true;
}

static bool needs_person(const struct weir_component *component)
{
    return todo_of(component) || component->problem_count;
}

static const char *needs_todo(const struct designer *designer)
{
    WEIR_EACH (notice, designer->notices->items, designer->notices->count)
        if (notice->kind == NOTICE_TODO)
            return NULL;
    return "Nothing is left to do";
}

/* It goes by the order of the file, since that of the notices changes with the flow on the canvas. */
static void go_to_next_todo(struct designer *designer)
{
    const struct weir_component *selected = selected_box(designer);
    const struct weir_flow *flow;
    struct notice next = {.component = ""};
    size_t count = 0, place = 0;
    bool is_next = true;
    for (size_t i = 0; (flow = flow_or_job_at(designer->workspace->plan, i)); i++) {
        WEIR_EACH (component, flow->components, flow->component_count) {
            count += needs_person(component);
            if (is_next && needs_person(component)) {
                next = (struct notice){.flow = flow_key(&designer->scratch, flow->name, flow->is_job),
                                       .component = component->name};
                place = count;
                is_next = false;
            }
            is_next |= component == selected;
        }
    }
    designer->layout.focus = PANE_FLOW;
    go_to_notice(designer, &next);
    show_message(designer, STYLE_PLAIN, "To do, %zu of %zu: %s", place, count, next.component);
}

static void write_script(struct designer *designer, const struct weir_component *placeholder)
{
    struct edit_context edit = begin_edit(designer);
    struct weir_label name;
    if (!commit_edit(designer, turn_into_script(&edit, placeholder, &name), "Made a script of %s", placeholder->name))
        return;
    canvas_select_name(&designer->view.canvas, name.text);
    const struct weir_component *script = component_named(designer, name.text);
    if (script)
        edit_property(designer, (struct subject){.name = script->name, .property = property_named(script, "code")},
                      NULL);
}

static void mark_as_done(struct designer *designer, const char *name)
{
    struct edit_context edit = begin_edit(designer);
    commit_edit(designer, weir_edit_set_property(edit.project, edit.flow, name, "todo", NULL, edit.error),
                "Marked %s as done", name);
}

static void apply_remedy(struct designer *designer)
{
    const struct notice *notice = current_notice(designer);
    go_to_notice(designer, notice);
    const struct weir_component *component = component_named(designer, notice->component);
    /* A setting that a run asked for is best judged by the rows that it gives. */
    struct subject subject = {.name = notice->component,
                              .property = notice->property,
                              .then =
                                  notice->kind == NOTICE_FAILURE && is_source(component) ? preview_selection : NULL};
    if (notice->remedy == REMEDY_PROPERTY && notice->property == other_side_picks(component) &&
        resolve_name_clash(designer, notice->component, true))
        return;
    if (notice->remedy == REMEDY_PROPERTY && notice->kind == NOTICE_PROBLEM &&
        offer_upstream_repairs(designer, component))
        return;
    if (notice->remedy == REMEDY_ORDER)
        offer_order_fixes(designer, component);
    else if (notice->remedy == REMEDY_REFRESH)
        refresh_source(designer, component);
    else if (notice->remedy == REMEDY_SCRIPT)
        write_script(designer, component);
    else if (notice->remedy == REMEDY_DONE)
        mark_as_done(designer, notice->component);
    else if (notice->remedy == REMEDY_PROPERTY)
        edit_property(designer, subject, notice->text);
    else if (notice->remedy == REMEDY_CONNECTION)
        open_form(designer, OWNER_CONNECTION, weir_node_text(component->node, notice->property->key));
    else if (notice->remedy == REMEDY_FORM)
        open_form(designer, OWNER_COMPONENT, notice->component);
    else
        apply_finding_fix(designer, NULL, &(struct row){.item = notice->fix});
}

static bool apply_chosen_remedy(struct designer *designer, const struct subject *subject, const struct row *row)
{
    (void)subject;
    (void)row;
    if (!needs_fix(designer))
        apply_remedy(designer);
    return true;
}

static void open_notice(struct designer *designer)
{
    const struct notice *notice = current_notice(designer);
    const char *title = text_or(notice->component, "Finding");
    go_to_notice(designer, notice);
    if (!notice->remedy_label) {
        show_page(designer, title, notice->text);
        return;
    }
    dialog_open(designer, (struct dialog_spec){.scope = SCOPE_MENU,
                                               .title = title,
                                               .intro = notice->text,
                                               .accept_hint = "apply",
                                               .accept = notice->finding ? apply_finding_fix : apply_chosen_remedy});
    if (!notice->finding)
        dialog_offer(designer, (struct row){.cells = {notice->remedy_label}});
    for (size_t i = 0; notice->finding && i < notice->finding->fix_count; i++) {
        const struct weir_fix *fix = &notice->finding->fixes[i];
        dialog_offer(designer, (struct row){.cells = {fix->label},
                                            .styles = {fix->project_text ? STYLE_PLAIN : STYLE_DIM},
                                            .help = fix->label,
                                            .item = fix});
    }
}

/* The keys that follow are meant for the findings, even if those have yet to come. */
static const char *needs_findings_ahead(const struct designer *designer)
{
    return designer->doctor->examination || is_diagnosing(designer) ? NULL : needs_notice(designer);
}

static void show_findings(struct designer *designer)
{
    const struct notice *notice = current_notice(designer);
    designer->notices->cursor = notice ? (size_t)(notice - designer->notices->items) : 0;
    designer->layout.zoomed = designer->layout.panes[PANE_FINDINGS].width <= 0;
    designer->layout.focus = PANE_FINDINGS;
}

// clang-format off
static const struct action finding_rows[] = {
    {.name = "findings.open", .keys = "enter", .scopes = SCOPE_FINDINGS, .hint = "details", .hint_rank = 8,
     .label = "Read the finding, and choose among its fixes", .why_not = needs_notice, .run = open_notice},
    {.name = "findings.fix", .keys = "f", .scopes = SCOPE_PANES, .hint = "fix", .hint_rank = 9,
     .label = "Apply the fix for a problem or finding", .why_not = needs_fix, .run = apply_remedy},
    {.name = "findings.next_todo", .keys = "*", .scopes = SCOPE_PANES, .hint = "next to do", .hint_rank = 9,
     .label = "Go to the next component or task that needs a person", .why_not = needs_todo, .run = go_to_next_todo},
    {.name = "findings.assume", .scopes = SCOPE_PANES, .label = "Diagnose without the data, from row counts that you give",
     .why_not = needs_component, .run = open_assumptions},
    {.name = "findings.show", .keys = "!", .scopes = SCOPE_PANES,
     .label = "Go to the problems and findings", .why_not = needs_findings_ahead, .run = show_findings},
};
const struct action_group finding_actions = {"Rows and findings", finding_rows, WEIR_COUNT(finding_rows)};
