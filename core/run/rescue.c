/* keep_on_failure. Such a destination writes in its unit like any other, and its rows also wait on disk. If the unit is
 * undone, a flow of just that destination writes them again. */
#include "run/job_state.h"

#include "base/file.h"
#include "data/columns/batch_codec.h"
#include "plan/sessions.h"
#include "project/project_document.h"
#include "weir/edit.h"

struct saved_batch {
    struct spill_extent extent;
    size_t size;
};

struct saved_rows {
    struct rescue rescue; /* first, so that it leads back here */
    struct component_def source;
    struct row_collector collector;
    struct weir_run *run;
    struct weir_project *project;
    struct weir_check_options options;
    const struct weir_plan *plan; /* with the variables as they stood */
    const struct weir_node *flow;
    const char *place, *name;
    struct weir_schema schema;
    struct weir_arena arena;
    struct spill_file *file;
    struct saved_batch *batches;
    size_t count;
    uint64_t rows;
};

#define SOURCE_NAME "(rows)"

static bool save_batch(void *context, const struct batch *batch, struct weir_error *error)
{
    struct saved_rows *saved = context;
    struct saved_batch block = {.size = batch_encoded_size(batch)};
    char *bytes = weir_alloc(&saved->run->buffers, block.size);
    if (bytes)
        batch_encode(batch, bytes);
    bool is_saved = bytes && WEIR_ARENA_EXTEND(&saved->arena, saved->batches, saved->count) &&
                    spill_file_append(saved->file, bytes, block.size, &block.extent, error);
    weir_free(bytes);
    if (is_saved)
        saved->batches[saved->count++] = block;
    saved->rows += batch->rows;
    return is_saved;
}

static const struct saved_rows *saved_rows_of(const struct weir_component *source)
{
    return (const void *)((const char *)source->internal->def - offsetof(struct saved_rows, source));
}

static bool check_source(struct check *check)
{
    check_set_output(check, 0, &saved_rows_of(check->component)->schema, NULL);
    return true;
}

static enum dispatch read_batch(struct flow_operator *op, struct work *work)
{
    const struct saved_rows *saved = saved_rows_of(op->component);
    if (work->sequence == saved->count)
        return DISPATCH_DONE;
    const struct saved_batch *block = &saved->batches[work->sequence];
    char *bytes = weir_alloc(op->buffers, block->size);
    bool read = bytes && file_read_at(block->extent.file, bytes, block->size, block->extent.offset, &work->error) &&
                work_emit(work, 0, batch_decode(op->buffers, bytes));
    weir_free(bytes);
    return read ? DISPATCH_WORK : DISPATCH_FAILED;
}

static const struct component_def saved_source = {
    .type = {.name = SOURCE_NAME,
             .group = WEIR_SOURCE,
             .properties = PROPERTIES(&on_error_property),
             .outputs = OUTPUTS(MAIN_OUTPUT)},
    .check = check_source,
    .dispatch = read_batch,
};

static void run_flow(struct saved_rows *saved, struct attempt *attempt)
{
    struct check_request request = {.options = saved->options,
                                    .sessions = attempt->sessions,
                                    .stopping = &attempt->stopping,
                                    .temp_dir = saved->run->options.temp_dir,
                                    .facts = saved->plan->facts,
                                    .variables = saved->plan->parameters,
                                    .flow = saved->flow,
                                    .stand_in = &saved->source,
                                    .about_to_run = true};
    struct weir_plan *plan = plan_check(saved->project, &request);
    struct weir_error error = {0};
    if (plan && plan->problem_count) {
        weir_fail(&error, "%s", plan->problems[0].message);
        weir_plan_free(plan);
        plan = NULL;
    }
    struct execution *execution = plan ? execution_create(attempt, plan) : NULL;
    if (!execution) {
        attempt_stop(attempt, WEIR_FAILED, NULL, &error);
        return;
    }
    execution_run(execution);
    execution_end(execution);
    execution_free(execution);
}

static void write_again(struct rescue *rescue, struct units *units, struct unit *parent)
{
    struct saved_rows *saved = (struct saved_rows *)rescue;
    struct attempt attempt = {.run = saved->run, .parent = &saved->run->whole, .place = saved->place};
    struct weir_error error = {0};
    attempt_open(&attempt);
    bool is_wanted = !attempt.stopping;
    struct weir_plan *plan = plan_check(saved->project, &(struct check_request){.options = saved->options,
                                                                                .facts = saved->plan->facts,
                                                                                .variables = saved->plan->parameters,
                                                                                .without_flows = true});
    attempt.unit = plan && is_wanted ? unit_begin(units, parent) : NULL;
    attempt.settings.plan = plan;
    if (attempt.unit && (attempt.sessions = unit_enter(attempt.unit, plan, &attempt.stopping, &error)))
        run_flow(saved, &attempt);
    else
        attempt_stop(&attempt, WEIR_FAILED, NULL, &error);
    enum weir_outcome outcome = WEIR_FAILED;
    if (attempt_begin_commit(&attempt))
        outcome = unit_commit(attempt.unit, &error);
    else if (attempt.unit)
        unit_undo(attempt.unit, true);
    if (outcome == WEIR_PARTIAL)
        attempt_stop_run(&attempt, &error);
    /* Inside a transaction, that has the last word. */
    if (outcome == WEIR_SUCCEEDED && !parent)
        attempt_note(&attempt, WEIR_NOTE_REMARK, "%s: kept %s", saved->name,
                     weir_counted_label(saved->rows, "row").text);
    else if (outcome != WEIR_SUCCEEDED && is_wanted)
        attempt_note(&attempt, WEIR_NOTE_REMARK, "%s: could not keep its rows: %s", saved->name,
                     weir_error_text(attempt.stopping ? &attempt.error : &error));
    attempt_close(&attempt);
    weir_plan_free(plan);
}

static void release(struct rescue *rescue)
{
    struct saved_rows *saved = (struct saved_rows *)rescue;
    WEIR_EACH (block, saved->batches, saved->count)
        file_discard(block->extent.file, block->extent.offset, block->size);
    if (saved->project)
        weir_project_free(saved->project);
    weir_arena_clear(&saved->arena);
    weir_free(saved);
}

/* Rows that the destination refuses need somewhere to go. */
static const struct weir_node *flow_of(const struct weir_component *destination, struct weir_arena *arena)
{
    struct weir_node *flow = weir_value_map(arena), *components = weir_value_map(arena),
                     *source = weir_value_map(arena), *counter = weir_value_map(arena),
                     *copy = weir_value_copy(arena, destination->node), *named = weir_value_map(arena);
    weir_value_add_text(arena, source, "type", SOURCE_NAME);
    weir_value_add_text(arena, copy, "input", SOURCE_NAME);
    weir_value_add(arena, components, SOURCE_NAME, source);
    weir_value_add(arena, components, destination->name, copy);
    if (destination->internal->on_error == ON_ERROR_REDIRECT) {
        weir_value_add_text(arena, counter, "type", "row_count");
        weir_value_add_text(arena, counter, "input", weir_format(arena, "%s.error", destination->name));
        weir_value_add(arena, components, "(refused)", counter);
    }
    weir_value_add(arena, flow, "components", components);
    weir_value_add(arena, named, "", flow);
    return arena->exhausted ? NULL : named->items;
}

static struct saved_rows *start_saving(struct attempt *attempt, const struct weir_component *destination)
{
    struct weir_memory *memory = &attempt->run->memory;
    struct saved_rows *saved = weir_alloc(memory, sizeof *saved);
    if (!saved)
        return NULL;
    *saved = (struct saved_rows){.rescue = {.write = write_again, .release = release},
                                 .source = saved_source,
                                 .collector = {.take = save_batch, .context = saved},
                                 .run = attempt->run,
                                 .project = project_copy(attempt->job->state->project),
                                 .options.environment = attempt->job->state->options.environment,
                                 .arena.memory = memory,
                                 .file = unit_rescue_file(attempt->unit)};
    struct weir_arena *arena = &saved->arena;
    saved->plan = plan_copy_variables(attempt->settings.plan, arena);
    saved->flow = flow_of(destination, arena);
    saved->name = weir_arena_text(arena, destination->name);
    saved->place = attempt->place ? weir_arena_text(arena, attempt->place) : NULL;
    schema_copy(arena, &saved->schema, &weir_input_source(&destination->inputs[0])->schema);
    WEIR_EACH (field, saved->schema.fields, arena->exhausted ? 0 : saved->schema.count)
        field->name = weir_arena_text(arena, field->name);
    if (saved->project && !arena->exhausted)
        return saved;
    release(&saved->rescue);
    return NULL;
}

bool component_keeps_on_failure(const struct weir_component *component)
{
    return setting_bool(&(struct settings){component->node, component->type->properties, NULL},
                        keep_on_failure_property.key);
}

/* What a stream was given cannot be undone, so it only has to get all of its rows. */
static bool writes_to_stream(struct attempt *attempt, const struct weir_component *destination)
{
    struct settings settings = {destination->node, destination->type->properties, attempt->settings.plan};
    const char *path = setting_path(&settings, "path", &attempt->arena, &(struct weir_error){0});
    return path && *path && path_is_stream(path);
}

void run_with_rescue(struct attempt *attempt, struct execution *execution)
{
    struct rescue *first = NULL, **last = &first;
    const struct weir_flow *flow = execution->flow;
    WEIR_EACH (component, flow->components, attempt->run->options.mode == WEIR_INSPECT ? 0 : flow->component_count) {
        if (!component_keeps_on_failure(component))
            continue;
        struct saved_rows *saved = NULL;
        if (!writes_to_stream(attempt, component) && !(saved = start_saving(attempt, component)))
            attempt_stop(attempt, WEIR_FAILED, NULL, NULL);
        execution_salvage(execution, component, saved ? &saved->collector : NULL);
        if (saved)
            last = &(*last = &saved->rescue)->next;
    }
    bool has_all_rows = execution_run(execution);
    for (struct rescue *rescue = first, *next; rescue; rescue = next) {
        next = rescue->next;
        if (has_all_rows)
            unit_add_rescue(attempt->unit, rescue);
        else
            release(rescue);
    }
}
