#include "support/testing.h"

#include <string.h>

static void *keep_copy(struct fixture *fixture, const void *items, size_t count, size_t size)
{
    void *copy = weir_arena_alloc(&fixture->arena, count, size);
    assert_non_null(copy);
    return copy ? memcpy(copy, items, count * size) : NULL;
}

static struct weir_snapshot *keep_gauges(struct fixture *fixture, const struct weir_snapshot *snapshot)
{
    struct weir_snapshot *kept = keep_copy(fixture, snapshot, 1, sizeof *snapshot);
    kept->flow = weir_arena_text(&fixture->arena, snapshot->flow);
    kept->components =
        keep_copy(fixture, snapshot->components, snapshot->component_count, sizeof *snapshot->components);
    kept->wires = keep_copy(fixture, snapshot->wires, snapshot->wire_count, sizeof *snapshot->wires);
    for (size_t i = 0; i < kept->component_count; i++)
        kept->components[i].name = weir_arena_text(&fixture->arena, kept->components[i].name);
    for (size_t i = 0; i < kept->wire_count; i++)
        kept->wires[i].output = weir_arena_text(&fixture->arena, kept->wires[i].output);
    return kept;
}

static const char *messages_of(struct fixture *fixture, struct weir_run *run, enum weir_outcome outcome)
{
    struct weir_text text = {.memory = fixture->memory};
    for (size_t i = 0; weir_run_note(run, i).text; i++)
        weir_text_format(&text, "%s\n", weir_run_note(run, i).text);
    const struct weir_plan *refusal = weir_run_refusal(run);
    for (size_t i = 0; refusal && i < refusal->problem_count; i++) {
        weir_problem_describe(&text, refusal, &refusal->problems[i]);
        weir_text_add(&text, "\n");
    }
    if (outcome == WEIR_FAILED)
        weir_text_format(&text, "%s\n", weir_error_text(weir_run_error(run)));
    return weir_text_finish(&text, &fixture->arena);
}

struct run_result run_project(struct fixture *fixture, const char *yaml, const struct weir_run_options *options)
{
    struct weir_error error = {0};
    struct weir_project *project = weir_project_from_text(fixture->host, "flow.yaml", yaml, &error);
    if (!project)
        return (struct run_result){WEIR_REFUSED, weir_arena_format(&fixture->arena, "%s\n", weir_error_text(&error)),
                                   NULL};
    struct weir_run *run = weir_run_start(project, options ? options : &(struct weir_run_options){0}, &error);
    assert_non_null(run);
    struct run_result result = {.outcome = weir_run_wait(run, -1)};
    result.messages = messages_of(fixture, run, result.outcome);
    struct weir_snapshot *snapshot = weir_run_snapshot(run, weir_run_flow_count(run) - 1);
    if (snapshot)
        result.gauges = keep_gauges(fixture, snapshot);
    weir_snapshot_free(snapshot);
    weir_run_free(run);
    weir_project_free(project);
    return result;
}

struct run_result run_successfully(struct fixture *fixture, const char *yaml, const struct weir_run_options *options)
{
    struct run_result result = run_project(fixture, yaml, options);
    if (result.outcome != WEIR_SUCCEEDED)
        fail_msg("%s\nin:\n%s", result.messages, yaml);
    return result;
}

const struct weir_component_gauge *gauge_of(const struct run_result *result, const char *component)
{
    for (size_t i = 0; result->gauges && i < result->gauges->component_count; i++)
        if (strcmp(result->gauges->components[i].name, component) == 0)
            return &result->gauges->components[i];
    fail_msg("%s has no gauge: %s", component, result->messages);
    return NULL;
}
