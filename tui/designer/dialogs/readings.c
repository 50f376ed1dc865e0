/* A setting that a source's file leaves open, such as date_order. Its readings are the choices, and beside each stands
 * the first value of the file that they disagree on, as that choice would read it. */
#include "designer/dialogs/field.h"
#include "designer/edits/sources.h"
#include "weir/edit.h"
#include "weir/rows.h"

enum { SAMPLE_ROWS = 1000, MOST_READINGS = 12, LONGEST_SHOWN = 40 };

struct readings {
    const char *key;
    struct reading {
        const char *value;
        struct weir_rows *rows; /* NULL if the file cannot be read that way */
        const char *example;
    } items[MOST_READINGS];
    size_t count;
};

static struct weir_rows *read_with(struct job *job, const char *key, const char *value)
{
    struct weir_project *project = weir_project_from_text(job->host, weir_project_path(job->project),
                                                          weir_project_text(job->project), &job->error);
    struct weir_run_options options = {
        .check = {.flows = &job->flow, .flow_count = 1}, .preview = job->name, .preview_rows = SAMPLE_ROWS};
    struct weir_plan *plan = project ? weir_plan_check(project, &options.check) : NULL;
    const struct weir_flow *flow = plan ? weir_plan_flow(plan, job->flow) : NULL;
    const struct weir_component *source = flow ? weir_flow_component(flow, job->name) : NULL;
    struct site site = {project, plan, job->flow, &job->arena, &job->error};
    struct weir_run *run = source && choose_reading(&site, source, key, value)
                               ? run_to_end(project, &options, &job->abandoned, &job->error)
                               : NULL;
    struct weir_rows *rows = run ? weir_run_rows(run, weir_host_memory(job->host)) : NULL;
    weir_run_free(run);
    weir_plan_free(plan);
    weir_project_free(project);
    return rows;
}

/* Gives each reading that cell as its example, and says whether any two differ. */
static bool show_cell(struct readings *readings, size_t row, size_t column, struct weir_arena *arena)
{
    bool differ = false;
    WEIR_EACH (reading, readings->items, readings->count) {
        const struct weir_rows *rows = reading->rows;
        struct weir_text text = {.memory = arena->memory};
        if (rows && row < rows->count && column < rows->schema.count) {
            weir_text_format(&text, "%s: ", rows->schema.fields[column].name);
            if (weir_rows_cell(rows, row, column, LONGEST_SHOWN, &text) != WEIR_CELL_VALUE)
                weir_text_add(&text, "no value");
        }
        reading->example = words_from(arena, &text);
        differ |= !same_text(reading->example, readings->items[0].example);
    }
    return differ;
}

static bool show_first_difference(struct readings *readings, struct weir_arena *arena)
{
    const struct weir_rows *first = NULL;
    for (size_t i = 0; i < readings->count && !first; i++)
        first = readings->items[i].rows;
    for (size_t row = 0; first && row < first->count; row++)
        for (size_t column = 0; column < first->schema.count; column++)
            if (show_cell(readings, row, column, arena))
                return true;
    return false;
}

static bool compare_readings(struct job *job)
{
    struct readings *readings = job->result;
    for (size_t i = 0; i < readings->count && !atomic_load(&job->abandoned); i++)
        readings->items[i].rows = read_with(job, readings->key, readings->items[i].value);
    bool differ = show_first_difference(readings, &job->arena);
    for (size_t i = 0; i < readings->count; i++)
        weir_rows_free(readings->items[i].rows);
    return differ;
}

static struct job *comparison_of(const struct site *site, const char *source, const struct weir_proposed_setting *open)
{
    struct job *job = job_create(site->project, site->flow, source, compare_readings);
    struct readings *readings = job ? WEIR_ARENA_NEW(&job->arena, struct readings, 1) : NULL;
    if (!readings) {
        job_free(job);
        return NULL;
    }
    *readings = (struct readings){.key = words_copy(&job->arena, open->key)};
    for (; readings->count < open->count && readings->count < MOST_READINGS; readings->count++)
        readings->items[readings->count].value = words_copy(&job->arena, open->values[readings->count]);
    job->result = readings;
    return job;
}

static void add_examples(struct designer *designer, struct dialog *dialog)
{
    (void)designer;
    const struct readings *readings = dialog->spec.job->result;
    for (size_t i = 0; dialog->spec.job->succeeded && i < readings->count && i < dialog->list.count; i++)
        dialog->list.rows[i].cells[1] = words_copy(&dialog->list.arena, readings->items[i].example);
}

static bool take_reading(struct designer *designer, const struct subject *subject, const struct row *row)
{
    struct site site = edit_site(designer);
    const char *key = subject->property->key;
    const struct weir_component *source = subject_component(designer, subject);
    bool set = source ? choose_reading(&site, source, key, row->value)
                      : weir_fail(site.error, "%s is no longer there", subject->name);
    if (!commit(designer, set, "Set %s of %s", key, subject->name))
        return false;
    if (subject->then && !designer->dialog)
        subject->then(designer);
    return true;
}

bool offer_readings(struct designer *designer, struct dialog_spec spec)
{
    struct site site = edit_site(designer);
    struct weir_proposal proposal;
    if (!propose_for_source(&site, subject_component(designer, &spec.subject), &proposal))
        return false;
    const struct weir_proposed_setting *setting = open_setting(&proposal, spec.subject.property->key);
    bool offered = setting && !setting->is_list;
    if (offered) {
        spec.scope = SCOPE_MENU;
        spec.intro =
            words(site.arena, "%s\n\nIn this file: %s", spec.intro, text_or(setting->reason, "it is not plain"));
        spec.answer = take_reading;
        spec.job = comparison_of(&site, spec.subject.name, setting);
        spec.finished = add_examples;
        dialog_open(designer, spec);
        for (size_t i = 0; i < setting->count; i++)
            dialog_offer(designer, (struct row){.cells = {setting->values[i]}, .value = setting->values[i]});
    }
    weir_proposal_free(&proposal);
    return offered;
}
