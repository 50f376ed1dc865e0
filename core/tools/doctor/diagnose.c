#include "tools/doctor/examination.h"

#include <string.h>

void add_finding(struct examination *exam, const char *kind, const struct weir_component *component, const char *format,
                 ...)
{
    struct weir_diagnosis *diagnosis = exam->diagnosis;
    va_list arguments;
    va_start(arguments, format);
    if (WEIR_ARENA_EXTEND(exam->arena, diagnosis->findings, diagnosis->finding_count))
        diagnosis->findings[diagnosis->finding_count++] =
            (struct weir_finding){.kind = kind,
                                  .component = weir_arena_text(exam->arena, component->name),
                                  .line = component->node->line,
                                  .cause = weir_vformat(exam->arena, format, arguments)};
    va_end(arguments);
}

void add_fix(struct examination *exam, const char *label, const char *project_text)
{
    if (exam->arena->exhausted)
        return;
    struct weir_finding *finding = &exam->diagnosis->findings[exam->diagnosis->finding_count - 1];
    if (WEIR_ARENA_EXTEND(exam->arena, finding->fixes, finding->fix_count))
        finding->fixes[finding->fix_count++] = (struct weir_fix){label, project_text};
}

bool offer_edit(struct examination *exam, const char *label, const char *project_text, const char *caveat)
{
    if (project_text)
        add_fix(exam, caveat ? SAY("%s, %s", label, caveat) : label, caveat ? NULL : project_text);
    return project_text != NULL;
}

void note_for_ssis(struct examination *exam, const char *note)
{
    if (!exam->for_ssis || exam->arena->exhausted)
        return;
    struct weir_finding *finding = &exam->diagnosis->findings[exam->diagnosis->finding_count - 1];
    struct weir_fix *fix = &finding->fixes[finding->fix_count - 1];
    fix->label = SAY("%s (%s)", fix->label, note);
}

static void apply_rules(struct examination *exam)
{
    static rule *const rules[] = {find_stall,          find_join_throttle, find_lost_order,         find_cache_trouble,
                                  find_row_multiplier, find_needless_sort, find_repeated_reference, find_pushdown,
                                  find_slowest};
    /* Generated rows tell how buffers move, and nothing about the data. */
    enum { RULES_FOR_A_REHEARSAL = 2 };
    size_t count = exam->options->assumption_count ? RULES_FOR_A_REHEARSAL : WEIR_COUNT(rules);
    for (size_t i = 0; i < count; i++)
        for (size_t place = 0; place < exam->flow->component_count && !exam->arena->exhausted; place++)
            rules[i](exam, &exam->flow->components[exam->flow->upstream_first[place]]);
}

static bool is_wired(const struct weir_flow *flow)
{
    WEIR_EACH (each, flow->components, flow->component_count)
        for (size_t i = 0; i <= each->input_count; i++)
            if (!each->type || (i < each->input_count && !each->inputs[i].from))
                return false;
    return true;
}

static bool can_be_examined(const struct examination *exam, struct weir_error *error)
{
    const struct weir_doctor_options *options = exam->options;
    for (size_t i = 0; exam->flow && i < options->assumption_count; i++)
        if (!weir_flow_component(exam->flow, options->assumptions[i].component))
            return weir_fail(error, "the flow %s has no component named %s", exam->flow->name,
                             options->assumptions[i].component);
    for (size_t i = 0; exam->flow && options->assumption_count && i < exam->flow->component_count; i++) {
        const struct weir_component *each = &exam->flow->components[i];
        if (each->type && each->input_count > 1 && !traits_of(each)->inputs)
            return weir_fail(error, "%s cannot be rehearsed, as a %s does not say how it takes its inputs", each->name,
                             each->type->title);
    }
    /* A rehearsal needs only the flow's shape. */
    if (exam->flow && (!exam->plan->problem_count || (options->assumption_count && is_wired(exam->flow))))
        return true;
    struct weir_text text = {.memory = exam->arena->memory};
    weir_problem_describe(&text, exam->plan, exam->plan->problems);
    return weir_fail(error, "%s", weir_text_keep(&text, exam->arena));
}

struct weir_diagnosis *weir_diagnose(const struct weir_project *project, const char *flow,
                                     const struct weir_doctor_options *options, struct weir_error *error)
{
    struct weir_memory *memory = weir_host_memory(weir_project_host(project));
    struct weir_doctor_options own = *options;
    own.run.check.flows = &flow;
    own.run.check.flow_count = 1;
    struct weir_plan *plan = weir_plan_check(project, &own.run.check);
    struct weir_diagnosis *diagnosis = plan ? weir_alloc_zeroed(memory, 1, sizeof *diagnosis) : NULL;
    bool diagnosed = false;
    if (diagnosis) {
        diagnosis->arena.memory = memory;
        diagnosis->project_text = weir_arena_text(&diagnosis->arena, weir_project_text(project));
        struct examination exam = {.diagnosis = diagnosis,
                                   .arena = &diagnosis->arena,
                                   .project = project,
                                   .options = &own,
                                   .plan = plan,
                                   .flow = weir_plan_flow(plan, flow)};
        if (diagnosis->project_text && can_be_examined(&exam, error)) {
            gather_evidence(&exam);
            apply_rules(&exam);
            weir_snapshot_free(exam.evidence.owned);
            diagnosed = !diagnosis->arena.exhausted;
        }
    }
    weir_plan_free(plan);
    if (diagnosed)
        return diagnosis;
    weir_diagnosis_free(diagnosis);
    return NULL;
}

void weir_diagnosis_free(struct weir_diagnosis *diagnosis)
{
    if (diagnosis)
        weir_arena_clear(&diagnosis->arena);
    weir_free(diagnosis);
}

bool weir_fix_apply(const struct weir_diagnosis *diagnosis, const struct weir_fix *fix, struct weir_project *project,
                    struct weir_error *error)
{
    if (!fix->project_text)
        return weir_fail(error, "this one is for you to do: %s", fix->label);
    if (strcmp(diagnosis->project_text, weir_project_text(project)) != 0)
        return weir_fail(error, "the project has changed since this finding; diagnose it again");
    return weir_project_set_text(project, fix->project_text, error);
}
