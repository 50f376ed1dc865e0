#include "designer/features/findings/notices.h"
#include "designer/features/findings/doctor.h"
#include "designer/features/preview/preview.h"
#include "designer/features/runs/runs.h"
#include "designer/model/ordering.h"
#include "designer/model/placeholders.h"
#include "weir/connections.h"

#include <string.h>

static void add_notice(struct notices *notices, struct notice notice)
{
    const char **texts[] = {&notice.flow, &notice.component, &notice.text};
    for (size_t i = 0; i < WEIR_COUNT(texts); i++)
        *texts[i] = copy_or_null(&notices->arena, *texts[i]);
    bool lacks_name =
        notice.component && !weir_starts_with(notice.text, notice.component) &&
        (notice.kind != NOTICE_FAILURE || !strstr(notice.text, weir_label_format("%s: ", notice.component).text));
    notice.line = lacks_name ? weir_format(&notices->arena, "%s: %s", notice.component, notice.text) : notice.text;
    if (WEIR_ARENA_EXTEND(&notices->arena, notices->items, notices->count))
        notices->items[notices->count++] = notice;
}

static const struct weir_component *component_of(const struct designer *designer, const struct notice *notice)
{
    const struct weir_flow *flow = notice->flow ? flow_by_key(designer->workspace->plan, notice->flow) : NULL;
    return flow && notice->component ? weir_flow_component(flow, notice->component) : NULL;
}

/* Of the part that the notice's component lies in, or NULL. */
static const char *part_file_of(const struct designer *designer, const struct notice *notice)
{
    struct weir_label use = weir_label_format("%.*s", (int)strcspn(notice->component, "/"), notice->component);
    return weir_node_text(part_named(flow_by_key(designer->workspace->plan, notice->flow), use.text), "path");
}

static void add_with_remedy(struct designer *designer, struct notice notice, const char *key)
{
    const struct weir_component *component = component_of(designer, &notice);
    notice.property = property_named(component, key);
    const char *connection = notice.property && notice.property->kind == WEIR_PROPERTY_CONNECTION
                                 ? weir_node_text(component->node, key)
                                 : NULL;
    const char *part = component ? part_file_of(designer, &notice) : NULL;
    if (part) {
        notice.remedy_label =
            weir_format(&designer->notices->arena, "change its inputs or parameters, or open %s", part);
    } else if (notice.kind == NOTICE_PROBLEM && unordered_input_count(component)) {
        notice.remedy = REMEDY_ORDER;
        notice.remedy_label = "insert a Sort, or verify and mark IsSorted";
    } else if (notice.kind == NOTICE_PROBLEM && is_source(component) && notice.property &&
               notice.property->kind == WEIR_PROPERTY_COLUMN_TYPES) {
        notice.remedy = REMEDY_REFRESH;
        notice.remedy_label = "refresh the columns";
    } else if (connection && weir_connection_is_database(designer->workspace->plan, connection)) {
        notice.remedy = REMEDY_CONNECTION;
        notice.remedy_label = weir_format(&designer->notices->arena, "edit the connection %s", connection);
    } else if (notice.property) {
        notice.remedy = REMEDY_PROPERTY;
        notice.remedy_label = weir_format(&designer->notices->arena, "set %s", key);
    } else if (component && notice.kind == NOTICE_PROBLEM) {
        notice.remedy = REMEDY_FORM;
        notice.remedy_label = weir_format(&designer->notices->arena, "edit %s", component->name);
    }
    add_notice(designer->notices, notice);
}

static void add_problems(struct designer *designer, const struct weir_plan *plan, bool of_current_flow)
{
    WEIR_EACH (problem, plan->problems, plan->problem_count) {
        if ((!problem->flow || problem_is_in(problem, current_flow(designer))) != of_current_flow)
            continue;
        struct notice notice = {.kind = NOTICE_PROBLEM,
                                .flow = flow_key(&designer->scratch, problem->flow, problem->is_in_job),
                                .component = problem->component,
                                .text = problem->message};
        /* That a placeholder cannot run is said with what is to do. */
        if (!problem->property && can_become_script(component_of(designer, &notice)))
            continue;
        if (!problem->component)
            notice.text = weir_format(
                &designer->scratch, "%sline %u: %s",
                problem->is_in_environment ? weir_format(&designer->scratch, "%s, ", plan->environment->path) : "",
                problem->line, problem->message);
        add_with_remedy(designer, notice, problem->property);
    }
}

static void add_todos(struct designer *designer)
{
    const struct weir_flow *flow;
    for (size_t i = 0; (flow = flow_or_job_at(designer->workspace->plan, i)); i++) {
        WEIR_EACH (component, flow->components, flow->component_count) {
            struct notice notice = {.kind = NOTICE_TODO, .component = component->name, .text = todo_of(component)};
            if (!notice.text)
                continue;
            notice.flow = flow_key(&designer->scratch, flow->name, flow->is_job);
            if (can_become_script(component) || weir_node_text(component->node, "todo")) {
                notice.remedy = can_become_script(component) ? REMEDY_SCRIPT : REMEDY_DONE;
                notice.remedy_label =
                    can_become_script(component) ? "make it a Lua script to fill in" : "mark it as done";
            }
            add_notice(designer->notices, notice);
        }
    }
}

/* A job's failure lies with a task, or with a component of that task's flow. */
static void blame_task(struct designer *designer, struct notice *notice)
{
    const struct weir_recording *job = monitor_job(&designer->runs->monitor);
    if (!job || !*job->job->job)
        return;
    notice->flow = job->summary.flow;
    notice->component = job->summary.failed_component;
    const struct weir_flow *flow = task_subject(designer->workspace->plan, component_of(designer, notice));
    const struct weir_recording *run = flow ? monitor_sample(&designer->runs->monitor, flow->name).recording : NULL;
    if (run && run->summary.failed_component) {
        notice->flow = flow->name;
        notice->component = run->summary.failed_component;
    }
}

static void add_failure(struct designer *designer, struct weir_run *run)
{
    const struct weir_recording *last = monitor_sample(&designer->runs->monitor, NULL).recording;
    enum weir_outcome outcome = weir_run_wait(run, 0);
    if (weir_run_refusal(run) && !designer->workspace->plan->problem_count) {
        add_problems(designer, weir_run_refusal(run), true);
        add_problems(designer, weir_run_refusal(run), false);
    } else if (weir_outcome_is_failure(outcome) || (outcome == WEIR_REFUSED && !weir_run_refusal(run))) {
        struct notice notice = {.kind = NOTICE_FAILURE,
                                .flow = last ? last->summary.flow : designer->flow,
                                .component = weir_run_failed_component(run),
                                .text = weir_error_text(weir_run_error(run))};
        blame_task(designer, &notice);
        add_with_remedy(designer, notice, weir_run_error(run)->property);
    }
}

/* A preview goes on past a row that would fail a run, and so can tell of it beforehand. */
static void add_foreseen_failure(struct designer *designer)
{
    const struct grid *grid = &designer->preview->grid;
    const struct weir_rows *rows = grid->is_outdated ? NULL : grid->rows;
    if (!rows || !rows->failing || (designer->notices->count && designer->notices->items->kind == NOTICE_FAILURE))
        return;
    struct notice notice = {.kind = NOTICE_FINDING,
                            .flow = designer->flow,
                            .component = rows->failing,
                            .text = weir_format(&designer->scratch, "a run would fail at %s", rows->failure.message)};
    add_with_remedy(designer, notice, rows->failure.property);
}

static void add_findings(struct designer *designer)
{
    const struct weir_diagnosis *diagnosis = doctor_diagnosis(designer->doctor);
    for (size_t i = 0; diagnosis && i < diagnosis->finding_count; i++) {
        const struct weir_finding *finding = &diagnosis->findings[i];
        if (designer->runs->was_slowed && designer->runs->is_current && same_text(finding->kind, "slowest"))
            continue;
        struct notice notice = {.kind = NOTICE_FINDING,
                                .flow = designer->flow,
                                .component = finding->component,
                                .text = finding->cause,
                                .finding = finding};
        for (size_t fix = 0; fix < finding->fix_count && !notice.remedy; fix++) {
            /* Under SSIS's rules, advice that works there goes before a fix that may not. */
            bool is_for_ssis = weir_starts_with(finding->fixes[fix].label, "in SSIS") && fix == 0;
            notice.remedy = finding->fixes[fix].project_text || is_for_ssis ? REMEDY_FINDING : REMEDY_NONE;
            if (notice.remedy || fix == 0)
                notice.fix = &finding->fixes[fix];
        }
        notice.remedy_label = notice.fix ? notice.fix->label : NULL;
        add_notice(designer->notices, notice);
    }
}

/* A run's note on a stall says less than a finding on that component. */
static bool is_covered_by_finding(const struct designer *designer, struct weir_note note)
{
    const struct weir_diagnosis *diagnosis = doctor_diagnosis(designer->doctor);
    for (size_t i = 0; diagnosis && i < diagnosis->finding_count; i++)
        if (same_text(diagnosis->findings[i].component, note.stalled))
            return true;
    return false;
}

static void add_remarks(struct designer *designer, struct weir_run *run)
{
    for (size_t i = 0; run && weir_run_note(run, i).text; i++)
        if (!weir_run_note(run, i).place && !is_covered_by_finding(designer, weir_run_note(run, i)))
            add_notice(designer->notices, (struct notice){.kind = NOTICE_REMARK, .text = weir_run_note(run, i).text});
    const struct weir_flow *flow = current_flow(designer);
    for (size_t i = 0; flow && i < flow->component_count; i++)
        if (flow->components[i].caution && !todo_of(&flow->components[i]))
            add_notice(designer->notices, (struct notice){.kind = NOTICE_REMARK,
                                                          .flow = designer->flow,
                                                          .component = flow->components[i].name,
                                                          .text = flow->components[i].caution});
}

void notices_update(struct designer *designer)
{
    struct notices *notices = designer->notices;
    if (!notices->stale)
        return;
    weir_arena_clear(&notices->arena);
    notices->items = NULL;
    notices->count = 0;
    notices->stale = false;
    struct weir_run *run = designer->runs->is_current && !is_running(designer) ? designer->runs->run : NULL;
    if (run)
        add_failure(designer, run);
    add_problems(designer, designer->workspace->plan, true);
    add_problems(designer, designer->workspace->plan, false);
    add_foreseen_failure(designer);
    add_todos(designer);
    add_findings(designer);
    add_remarks(designer, run);
    if (notices->cursor >= notices->count)
        notices->cursor = 0;
}

const struct notice *current_notice(const struct designer *designer)
{
    const struct notices *notices = designer->notices;
    if (designer->layout.focus == PANE_FINDINGS)
        return notices->count ? &notices->items[notices->cursor] : NULL;
    const struct weir_component *selected = flow_view_selected(&designer->view);
    const struct notice *first = NULL;
    WEIR_EACH (notice, notices->items, notices->count) {
        if (notice->remedy && selected && component_of(designer, notice) == selected)
            return notice;
        if (notice->remedy && !first)
            first = notice;
    }
    return first;
}

const char *needs_notice(const struct designer *designer)
{
    if (designer->notices->count)
        return NULL;
    return designer->doctor->examination ? "The flow is still being examined" : "There are no problems or findings";
}
