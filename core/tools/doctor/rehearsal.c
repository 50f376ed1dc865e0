/* A flow whose data is out of reach still has a shape, and how buffers move depends on little else. A rehearsal
 * keeps every component's name, wires and buffer settings, and gives each a stand-in of the same blocking class that
 * passes one generated column. The real scheduler then runs it. */
#include "tools/doctor/examination.h"

#include "project/value.h"

#include <inttypes.h>
#include <string.h>

enum { USUAL_ROWS = 1000 };

/* Stands in for the error output of a source, or of whatever else does not become a split. */
#define NO_ROWS "weir_no_rows"

/* All that is assumed of one component. */
static struct weir_assumption assumed(const struct examination *exam, const struct weir_component *component)
{
    struct weir_assumption all = {0};
    WEIR_EACH (one, exam->options->assumptions, exam->options->assumption_count) {
        if (strcmp(one->component, component->name) == 0)
            all = (struct weir_assumption){one->component, MAX(all.rows, one->rows), MAX(all.misses, one->misses),
                                           MAX(all.miss_rate, one->miss_rate)};
    }
    return all;
}

static uint64_t rows_at(const struct examination *exam, const struct weir_component *component)
{
    while (component->input_count)
        component = component->inputs[0].from;
    uint64_t rows = assumed(exam, component).rows;
    return rows ? rows : USUAL_ROWS;
}

static uint64_t misses_at(const struct examination *exam, const struct weir_component *component)
{
    struct weir_assumption given = assumed(exam, component);
    return given.miss_rate > 0 ? MAX((uint64_t)(given.miss_rate * (double)rows_at(exam, component) + 0.5), 1)
                               : given.misses;
}

static bool streams_one_input(const struct weir_component *component)
{
    return component->input_count == 1 || traits_of(component)->inputs == INPUTS_REFERENCE_FIRST;
}

/* As the stand-ins name it. That of a component which streams one input is a split, with an output for each. */
static const char *wire_of(struct examination *exam, const struct weir_input *input)
{
    if (streams_one_input(input->from) && !blocks_in_ssis(input->from))
        return SAY("%s.o%zu", input->from->name, input->output);
    return strcmp(weir_input_source(input)->name, "error") == 0 ? NO_ROWS : input->from->name;
}

/* The misses go to the second output that is in use, and the other rows to the first. Without a number of them, a
 * Lookup has none, and a split spreads its rows evenly. Outputs for errors get none. */
static struct weir_node *split_cases(struct examination *exam, const struct weir_component *component)
{
    uint64_t misses = misses_at(exam, component), gap = misses ? MAX(rows_at(exam, component) / misses, 1) : 0;
    bool spreads = has_role(component, ROLE_SPLIT);
    size_t thin = spreads ? 0 : 1, thick = spreads ? component->output_count - 2 : 0;
    struct weir_node *cases = weir_value_map(exam->arena);
    for (size_t i = 0; i < component->output_count; i++) {
        const char *condition = i == thick ? "Id > 0" : "Id < 0";
        if (spreads && !gap && i < thick)
            condition = SAY("Id %% %zu == %zu", thick + 1, i);
        else if (gap && (i == thin || i == thick))
            condition = SAY("Id %% %" PRIu64 " %s 0", gap, i == thin ? "==" : "!=");
        weir_value_add_text(exam->arena, cases, SAY("o%zu", i), condition);
    }
    return cases;
}

/* From keys and values in turn. A NULL value is left out. */
#define MAP_OF(arena, ...) map_of(arena, WEIR_PATH(__VA_ARGS__))

static struct weir_node *map_of(struct weir_arena *arena, const char *const *pairs)
{
    struct weir_node *map = weir_value_map(arena);
    for (; *pairs; pairs += 2)
        if (pairs[1])
            weir_value_add_text(arena, map, pairs[0], pairs[1]);
    return map;
}

static struct weir_node *stand_in_for(struct examination *exam, const struct weir_component *component)
{
    struct weir_arena *arena = exam->arena;
    const struct component_traits *traits = traits_of(component);
    if (!component->input_count)
        return MAP_OF(arena, "type", "row_generator", "rows", SAY("%" PRIu64, rows_at(exam, component)));
    const char *first = wire_of(exam, component->inputs);
    struct weir_node *node;
    if (streams_one_input(component)) {
        if (blocks_in_ssis(component))
            return MAP_OF(arena, "type", "sort", "input", first, "keys", "Id");
        if (!component->output_count)
            return MAP_OF(arena, "type", "row_count", "input", first);
        node = MAP_OF(arena, "type", "conditional_split", "input", first);
        weir_value_add(arena, node, "cases", split_cases(exam, component));
    } else if (traits->inputs == INPUTS_JOINED) {
        node = MAP_OF(arena, "type", "merge_join", "join", "left", "left", first, "right",
                      wire_of(exam, &component->inputs[1]), "max_buffers_per_input",
                      traits->throttle_key ? weir_node_text(component->node, traits->throttle_key) : NULL);
        weir_value_add(arena, node, "keys", MAP_OF(arena, "Id", "Id"));
    } else {
        struct weir_node *inputs = weir_value_list(arena);
        WEIR_EACH (input, component->inputs, component->input_count)
            weir_value_add_text(arena, inputs, NULL, wire_of(exam, input));
        node = MAP_OF(arena, "type", traits->inputs == INPUTS_MERGED ? "merge" : "union_all");
        weir_value_add(arena, node, "inputs", inputs);
    }
    return node;
}

const char *rehearsal_text(struct examination *exam, const char *project_text)
{
    struct weir_plan *plan = plan_of_text(exam, project_text);
    if (!plan)
        return NULL;
    const struct weir_flow *flow = plan->flows;
    struct weir_arena *arena = exam->arena;
    struct weir_node *root = MAP_OF(arena, "weir", "1");
    struct weir_node *settings = MAP_OF(arena, "buffer_rows", weir_node_text(flow->node, "buffer_rows"));
    settings = value_push(arena, value_section(arena, root, "flows"), flow->name, settings);
    struct weir_node *components = value_section(arena, settings, "components");
    value_push(arena, components, NO_ROWS, MAP_OF(arena, "type", "row_generator", "rows", "0"));
    WEIR_EACH (each, flow->components, flow->component_count) {
        struct weir_node *stand_in = value_push(arena, components, each->name, stand_in_for(exam, each));
        const char *limit = weir_node_text(each->node, "max_buffer_rows");
        if (limit)
            weir_value_add_text(arena, stand_in, "max_buffer_rows", limit);
    }
    struct weir_text yaml = {.memory = arena->memory};
    if (!arena->exhausted)
        weir_value_describe(&yaml, root);
    weir_plan_free(plan);
    const char *text = weir_text_finish(&yaml, arena);
    return arena->exhausted ? NULL : text;
}
