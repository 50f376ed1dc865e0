#include "scene.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#define SAMPLES 30
#define ROWS_A_SAMPLE 210000
#define BUFFER_ROWS 10000

const char merge_flow[] =
    "weir: 1\n"
    "flows:\n"
    "  load:\n"
    "    components:\n"
    "      orders: {type: row_generator, id: OrderId, columns: {CustomerId: random 1 to 20}}\n"
    "      customers: {type: row_generator, rows: 19, columns: {Name: words 1 to 2}}\n"
    "      customer: {type: lookup, input: orders, reference: customers, keys: {CustomerId: Id}, columns: [Name],\n"
    "                 cache: partial, no_match: redirect}\n"
    "      unknown: {type: derived_column, input: customer.no_match, columns: {Name: '\"unknown\"'}}\n"
    "      merged: {type: merge, inputs: [customer.match, unknown]}\n"
    "      out: {type: csv_destination, input: merged, path: out.csv}\n";

int scene_set_up(void **state)
{
    struct scene *scene = calloc(1, sizeof *scene);
    void *fixture = NULL;
    if (!scene || fixture_set_up(&fixture)) {
        free(scene);
        return -1;
    }
    scene->fixture = fixture;
    scene->view.canvas.memory = scene->fixture->memory;
    setenv("TZ", "UTC", 1);
    tzset();
    setenv("XDG_STATE_HOME", scene->fixture->folder, 1);
    setenv("XDG_CONFIG_HOME", scene->fixture->folder, 1);
    *state = scene;
    return 0;
}

static void free_plan(struct scene *scene)
{
    weir_plan_free(scene->plan);
    if (scene->project)
        weir_project_free(scene->project);
}

int scene_tear_down(void **state)
{
    struct scene *scene = *state;
    void *fixture = scene->fixture;
    flow_view_free(&scene->view);
    surface_free(&scene->surface);
    free_plan(scene);
    free(scene);
    return fixture_tear_down(&fixture);
}

void scene_show(struct scene *scene, const char *yaml)
{
    struct weir_error error = {0};
    free_plan(scene);
    scene->project = weir_project_from_text(scene->fixture->host, "flow.yaml", yaml, &error);
    assert_string_equal(error.message, "");
    scene->plan = weir_plan_check(scene->project, NULL);
    assert_true(flow_view_show(&scene->view, scene->plan, &scene->plan->flows[0]));
}

size_t scene_index(const struct scene *scene, const char *component)
{
    const struct weir_component *found = weir_flow_component(scene->view.flow, component);
    assert_non_null(found);
    return found->index;
}

struct area scene_blank(struct scene *scene, int width, int height)
{
    assert_true(surface_resize(&scene->surface, scene->fixture->memory, width, height));
    return (struct area){0, 0, width, height};
}

const char *scene_text(struct scene *scene)
{
    struct weir_text text = {.memory = scene->fixture->memory};
    surface_dump(&scene->surface, &text);
    const char *copy = weir_arena_text(&scene->fixture->arena, weir_text_string(&text));
    weir_text_free(&text);
    return copy;
}

void assert_screen(struct scene *scene, const char *name)
{
    assert_screen_text(scene, name, scene_text(scene));
}

void assert_screen_text(struct scene *scene, const char *name, const char *text)
{
    const char *path = weir_arena_format(&scene->fixture->arena, WEIR_SOURCE_DIR "/tests/views/screens/%s.txt", name);
    if (getenv("WEIR_UPDATE_SCREENS"))
        write_file(path, text);
    else if (strcmp(text, read_file(scene->fixture, path)) != 0)
        fail_msg("the screen differs from %s:\n%s", path, text);
}

static struct weir_snapshot *idle_sample(struct scene *scene)
{
    struct weir_arena *arena = &scene->fixture->arena;
    const struct weir_flow *flow = scene->view.flow;
    struct weir_snapshot *sample = WEIR_ARENA_NEW(arena, struct weir_snapshot, 1);
    sample->components = WEIR_ARENA_NEW(arena, struct weir_component_gauge, flow->component_count);
    sample->component_count = flow->component_count;
    for (size_t i = 0; i < flow->component_count; i++) {
        const struct weir_component *component = &flow->components[i];
        sample->components[i].name = weir_arena_text(arena, component->name);
        sample->components[i].type = component->type->name;
        for (size_t j = 0; j < component->input_count; j++) {
            const struct weir_input *input = &component->inputs[j];
            assert_true(WEIR_ARENA_EXTEND(arena, sample->wires, sample->wire_count));
            sample->wires[sample->wire_count++] =
                (struct weir_wire_gauge){.from = input->from->index,
                                         .to = i,
                                         .input = j,
                                         .buffer_rows = BUFFER_ROWS,
                                         .output = weir_arena_text(arena, weir_input_source(input)->name)};
        }
    }
    return sample;
}

static void fill_sample(struct weir_snapshot *sample, uint64_t rows, bool blows_up)
{
    enum { ORDERS, CUSTOMERS, CUSTOMER, UNKNOWN, MERGED, OUT };
    enum { FROM_ORDERS, FROM_CUSTOMERS, NO_MATCH, MATCH, FROM_UNKNOWN, FROM_MERGED };
    struct weir_component_gauge *gauges = sample->components;
    struct weir_wire_gauge *wires = sample->wires;
    uint64_t misses = rows / 15291;
    gauges[ORDERS].rows_out = wires[FROM_ORDERS].rows = gauges[CUSTOMER].rows_in = gauges[CUSTOMER].rows_out = rows;
    gauges[ORDERS].counters[WEIR_SOURCE_DONE] = rows;
    gauges[ORDERS].counters[WEIR_SOURCE_TOTAL] = 10000000;
    gauges[ORDERS].bytes = MEGABYTE;
    gauges[CUSTOMERS].activity = WEIR_FINISHED;
    gauges[CUSTOMERS].rows_out = wires[FROM_CUSTOMERS].rows = 19;
    gauges[CUSTOMER].bytes = 25 * MEGABYTE;
    gauges[CUSTOMER].counters[WEIR_CACHE_HITS] = 97;
    gauges[CUSTOMER].counters[WEIR_CACHE_MISSES] = gauges[CUSTOMER].counters[WEIR_QUERIES] = 3;
    wires[FROM_ORDERS].queued_buffers = 1;
    wires[NO_MATCH].rows = misses;
    wires[MATCH].rows = rows - misses;
    if (blows_up) {
        wires[NO_MATCH].partial_rows = misses;
        gauges[MERGED].held_rows = wires[MATCH].queued_rows = rows - misses;
        wires[MATCH].queued_buffers = rows / BUFFER_ROWS;
        gauges[MERGED].bytes = rows * 26;
        gauges[UNKNOWN].activity = gauges[MERGED].activity = gauges[OUT].activity = WEIR_STARVED;
        gauges[UNKNOWN].waits_on = NO_MATCH;
        gauges[MERGED].waits_on = FROM_UNKNOWN;
        gauges[OUT].waits_on = FROM_MERGED;
    } else {
        gauges[UNKNOWN].rows_in = gauges[UNKNOWN].rows_out = wires[FROM_UNKNOWN].rows = misses;
        gauges[MERGED].rows_out = wires[FROM_MERGED].rows = gauges[OUT].rows_in = rows;
        gauges[MERGED].held_rows = BUFFER_ROWS;
        gauges[MERGED].bytes = MEGABYTE;
    }
    for (size_t i = 0; i < sample->component_count; i++) {
        gauges[i].peak_bytes = gauges[i].bytes;
        gauges[i].peak_held_rows = gauges[i].held_rows;
        sample->peak_bytes = sample->bytes += gauges[i].bytes;
    }
    sample->budget = 256 * MEGABYTE;
}

struct weir_recording *made_up_run(struct scene *scene, enum weir_scheduler scheduler)
{
    struct weir_recording *recording = WEIR_ARENA_NEW(&scene->fixture->arena, struct weir_recording, 1);
    struct weir_snapshot *sample = NULL;
    for (size_t i = 1; i <= SAMPLES; i++) {
        sample = recording->samples[recording->sample_count++] = idle_sample(scene);
        sample->seconds = (double)i / 10;
        fill_sample(sample, i * ROWS_A_SAMPLE, scheduler == WEIR_SCHEDULER_SSIS);
    }
    recording->arena.memory = scene->fixture->memory;
    recording->summary = (struct weir_run_summary){.project = "/data/orders.yaml",
                                                   .flow = "load",
                                                   .started = 1769846400,
                                                   .scheduler = scheduler,
                                                   .mode = WEIR_DRY_RUN,
                                                   .seconds = sample->seconds,
                                                   .rows_read = SAMPLES * ROWS_A_SAMPLE,
                                                   .peak_bytes = sample->peak_bytes,
                                                   .budget = sample->budget};
    return recording;
}
