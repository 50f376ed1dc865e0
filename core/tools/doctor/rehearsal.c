/* A flow whose data is out of reach still has a shape, and how buffers move depends on little else. A rehearsal
 * keeps every component's name, wires and buffer settings, and gives each a stand-in of the same blocking class that
 * passes one generated column. The real scheduler then runs it. */
#include "tools/doctor/examination.h"

#include <inttypes.h>
#include <string.h>

enum { USUAL_ROWS = 1000 };

/* Stands in for the error output of a source, or of whatever else does not become a split. */
#define NO_ROWS "weir_no_rows"

/* All that is assumed of one component. */
static struct weir_assumption assumed(const struct examination *exam, const struct weir_component *component)
{
    struct weir_assumption all = {0};
    for (size_t i = 0; i < exam->options->assumption_count; i++) {
        const struct weir_assumption *one = &exam->options->assumptions[i];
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

/* Whether its stand-in is a split, with an output for each of its own. */
static bool is_split(const struct weir_component *component)
{
    return (component->input_count == 1 || is_type(component, "lookup")) && !blocks_in_ssis(component);
}

static void add_wire(struct weir_text *yaml, const struct weir_input *input)
{
    const char *name = input->from->name;
    if (is_split(input->from))
        weir_text_add_quoted(yaml, weir_label_format("%s.o%zu", name, input->output).text, '\'');
    else
        weir_text_add_quoted(yaml, strcmp(weir_input_source(input)->name, "error") == 0 ? NO_ROWS : name, '\'');
}

/* The misses go to the second output that is in use, and the other rows to the first. Without a number of them, a
 * Lookup has none, and a split deals its rows out evenly. Outputs for errors get none. */
static void add_split(const struct examination *exam, struct weir_text *yaml, const struct weir_component *component)
{
    uint64_t misses = misses_at(exam, component), gap = misses ? MAX(rows_at(exam, component) / misses, 1) : 0;
    bool deals = is_type(component, "conditional_split");
    size_t thin = deals ? 0 : 1, thick = deals ? component->output_count - 2 : 0;
    weir_text_add(yaml, "type: conditional_split, cases: {");
    for (size_t i = 0; i < component->output_count; i++) {
        weir_text_format(yaml, "%so%zu: ", i ? ", " : "", i);
        if (deals && !gap && i < thick)
            weir_text_format(yaml, "Id %% %zu == %zu", thick + 1, i);
        else if (gap && (i == thin || i == thick))
            weir_text_format(yaml, "Id %% %" PRIu64 " %s 0", gap, i == thin ? "==" : "!=");
        else
            weir_text_add(yaml, i == thick ? "Id > 0" : "Id < 0");
    }
    weir_text_add(yaml, "}");
}

static void add_stand_in(const struct examination *exam, struct weir_text *yaml, const struct weir_component *component)
{
    const struct weir_input *inputs = component->inputs;
    if (!component->input_count) {
        weir_text_format(yaml, "type: row_generator, rows: %" PRIu64, rows_at(exam, component));
    } else if (component->input_count == 1 || is_type(component, "lookup")) {
        if (blocks_in_ssis(component))
            weir_text_add(yaml, "type: sort, keys: [Id]");
        else if (component->output_count)
            add_split(exam, yaml, component);
        else
            weir_text_add(yaml, "type: row_count");
        weir_text_add(yaml, ", input: ");
        add_wire(yaml, inputs);
    } else if (is_type(component, "merge_join")) {
        weir_text_format(yaml, "type: merge_join, join: left, keys: {Id: Id}, max_buffers_per_input: %s, left: ",
                         setting_of(exam, component, "max_buffers_per_input"));
        add_wire(yaml, &inputs[0]);
        weir_text_add(yaml, ", right: ");
        add_wire(yaml, &inputs[1]);
    } else {
        weir_text_format(yaml, "type: %s, inputs: [", is_type(component, "merge") ? "merge" : "union_all");
        for (size_t i = 0; i < component->input_count; i++) {
            weir_text_add(yaml, i ? ", " : "");
            add_wire(yaml, &inputs[i]);
        }
        weir_text_add(yaml, "]");
    }
}

static void copy_setting(struct weir_text *yaml, const struct weir_node *node, const char *key, const char *before)
{
    const char *value = weir_node_text(node, key);
    if (value)
        weir_text_format(yaml, "%s%s: %s", before, key, value);
}

struct weir_project *rehearsal_of(struct examination *exam, const struct weir_project *project)
{
    struct weir_plan *plan = weir_plan_check(project, &exam->options->run.check);
    if (!plan)
        return NULL;
    const struct weir_flow *flow = plan->flows;
    struct weir_text yaml = {.memory = exam->arena->memory};
    weir_text_add(&yaml, "weir: 1\nflows:\n  ");
    weir_text_add_quoted(&yaml, flow->name, '\'');
    weir_text_add(&yaml, ":");
    copy_setting(&yaml, flow->node, "buffer_rows", "\n    ");
    weir_text_add(&yaml, "\n    components:\n      " NO_ROWS ": {type: row_generator, rows: 0}\n");
    WEIR_EACH (each, flow->components, flow->component_count) {
        weir_text_add(&yaml, "      ");
        weir_text_add_quoted(&yaml, each->name, '\'');
        weir_text_add(&yaml, ": {");
        add_stand_in(exam, &yaml, each);
        copy_setting(&yaml, each->node, "max_buffer_rows", ", ");
        weir_text_add(&yaml, "}\n");
    }
    struct weir_error ignored;
    struct weir_project *rehearsal =
        yaml.failed ? NULL : weir_project_from_text(weir_project_host(project), plan->path, yaml.bytes, &ignored);
    weir_text_free(&yaml);
    weir_plan_free(plan);
    return rehearsal;
}
