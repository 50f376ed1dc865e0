#include "designer/features/findings/doctor.h"
#include "designer/features/findings/notices.h"
#include "designer/features/runs/runs.h"

#define SECONDS_BETWEEN_LIVE_EXAMINATIONS 0.5

struct examination_state {
    struct weir_doctor_options options;
    struct weir_snapshot *gauges;
    int64_t history_id;
    struct weir_diagnosis *diagnosis;
};

static void free_examination(void *result)
{
    struct examination_state *examination = result;
    weir_snapshot_free(examination->gauges);
    weir_diagnosis_free(examination->diagnosis);
}

static bool examine(struct background_work *work)
{
    struct examination_state *examination = work->result;
    struct weir_recording *past =
        examination->history_id ? weir_history_load(work->host, examination->history_id, &work->error) : NULL;
    examination->options.last_run = past ? sample_gauges(sample_latest(past)) : examination->gauges;
    examination->diagnosis = weir_diagnose(work->project, work->flow, &examination->options, &work->error);
    weir_recording_free(past);
    return examination->diagnosis != NULL;
}

static void give_last_run(struct designer *designer, struct examination_state *examination)
{
    struct runs *runs = designer->runs;
    const struct weir_recording *recording = monitor_sample(&runs->monitor, designer->flow).recording;
    if (!recording || !designer->runs->is_current)
        return;
    examination->options.last_scheduler = recording->summary.scheduler;
    examination->history_id = runs->run ? 0 : recording->summary.id;
    for (size_t i = runs->run ? weir_run_flow_count(runs->run) : 0; i-- > 0 && !examination->gauges;) {
        struct weir_snapshot *gauges = weir_run_snapshot(runs->run, i);
        if (gauges && !same_text(gauges->flow, designer->flow))
            weir_snapshot_free(gauges);
        else
            examination->gauges = gauges;
    }
}

static void give_assumptions(const struct designer *designer, struct background_work *work,
                             struct weir_doctor_options *options)
{
    const struct doctor *doctor = designer->doctor;
    struct weir_assumption *copies = WEIR_ARENA_NEW(&work->arena, struct weir_assumption, doctor->assumption_count);
    options->assumptions = copies;
    for (size_t i = 0; copies && i < doctor->assumption_count; i++) {
        struct weir_assumption assumption = doctor->assumptions[i];
        assumption.component = copy_or_null(&work->arena, assumption.component);
        if ((assumption.rows || assumption.misses) && component_named(designer, assumption.component))
            copies[options->assumption_count++] = assumption;
    }
}

static void start_examination(struct designer *designer)
{
    struct background_work *work = create_work(designer, NULL, examine);
    struct examination_state *examination = work ? WEIR_ARENA_NEW(&work->arena, struct examination_state, 1) : NULL;
    if (!examination) {
        background_free(work);
        return;
    }
    examination->options = (struct weir_doctor_options){
        .run = designer->run_options,
        .without_trial = is_running(designer) || !is_diagnosing(designer),
        .stop = &work->cancel,
    };
    examination->options.run.check.schemas = work->check.schemas;
    examination->options.run.check.cancel = work->check.cancel;
    examination->options.run.scheduler = designer->runs->scheduler;
    give_last_run(designer, examination);
    give_assumptions(designer, work, &examination->options);
    work->result = examination;
    work->free_result = free_examination;
    designer->doctor->examination = work;
    background_start(work);
}

static const struct weir_finding *gravest_finding(const struct doctor *doctor)
{
    const struct weir_diagnosis *diagnosis = doctor_diagnosis(doctor);
    return diagnosis && diagnosis->finding_count ? diagnosis->findings : NULL;
}

static void take_result(struct designer *designer)
{
    struct doctor *doctor = designer->doctor;
    bool had_findings = gravest_finding(doctor);
    background_free(doctor->diagnosis);
    doctor->diagnosis = doctor->examination;
    doctor->examination = NULL;
    designer->notices->stale = true;
    /* Someone who is watching a run to diagnose it is shown where the trouble is. */
    const struct weir_finding *finding = had_findings ? NULL : gravest_finding(doctor);
    bool is_watching =
        is_diagnosing(designer) && designer->runs->is_current && !designer->is_wiring && !designer->layout.drag;
    if (finding && finding->component && is_watching)
        canvas_select_name(&designer->view.canvas, finding->component);
}

void doctor_update(struct designer *designer)
{
    struct doctor *doctor = designer->doctor;
    /* A dialog may be showing a finding, which must stay as it is. */
    if (designer->dialog)
        return;
    if (doctor->examination && background_wait(doctor->examination, 0))
        take_result(designer);
    const struct weir_snapshot *live = sample_gauges(sample_latest(shown_sample(designer).recording));
    if (is_running(designer) && live && live->seconds >= doctor->live_seconds + SECONDS_BETWEEN_LIVE_EXAMINATIONS) {
        doctor->live_seconds = live->seconds;
        doctor->wanted = true;
    }
    const struct weir_flow *flow = current_flow(designer);
    if (!doctor->wanted || doctor->examination)
        return;
    doctor->wanted = false;
    if (flow && !flow->is_job && flow->component_count && (!flow->problem_count || doctor->assumption_count))
        start_examination(designer);
}

void doctor_forget(struct designer *designer)
{
    struct doctor *doctor = designer->doctor;
    abandon_work(designer, doctor->examination);
    abandon_work(designer, doctor->diagnosis);
    doctor->examination = doctor->diagnosis = NULL;
    doctor->live_seconds = 0;
    doctor->wanted = is_diagnosing(designer);
    designer->notices->stale = true;
}

void doctor_follow_change(struct designer *designer, enum designer_change change)
{
    struct doctor *doctor = designer->doctor;
    if (change == CHANGE_ARRANGEMENT) {
        doctor->wanted |= is_diagnosing(designer);
    } else if (change == CHANGE_RUN_ENDED) {
        enum weir_outcome outcome = weir_run_wait(designer->runs->run, 0);
        doctor->wanted = outcome == WEIR_SUCCEEDED || outcome == WEIR_CANCELLED;
    } else if (change != CHANGE_PLAN && change != CHANGE_ROWS && change != CHANGE_RUN_DROPPED) {
        doctor_forget(designer);
    }
    if (change == CHANGE_CLOSING) {
        weir_arena_clear(&doctor->arena);
        *doctor = (struct doctor){.arena = doctor->arena};
    }
}

const struct weir_diagnosis *doctor_diagnosis(const struct doctor *doctor)
{
    return doctor->diagnosis ? ((const struct examination_state *)doctor->diagnosis->result)->diagnosis : NULL;
}

struct weir_assumption *doctor_assumption(struct doctor *doctor, const char *component)
{
    for (size_t i = 0; i < doctor->assumption_count; i++)
        if (same_text(doctor->assumptions[i].component, component))
            return &doctor->assumptions[i];
    if (!WEIR_ARENA_EXTEND(&doctor->arena, doctor->assumptions, doctor->assumption_count))
        return NULL;
    doctor->assumptions[doctor->assumption_count] =
        (struct weir_assumption){.component = copy_or_null(&doctor->arena, component)};
    return &doctor->assumptions[doctor->assumption_count++];
}
