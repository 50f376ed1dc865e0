/* Finding things in a plan. */
#include "plan/request.h"

#include <stdlib.h>
#include <string.h>

const struct weir_flow *weir_plan_flow(const struct weir_plan *plan, const char *name)
{
    for (size_t i = 0; i < plan->flow_count; i++)
        if (strcmp(plan->flows[i].name, name) == 0)
            return &plan->flows[i];
    return NULL;
}

static int compare_by_name(const void *left, const void *right)
{
    return strcmp((*(const struct weir_component *const *)left)->name,
                  (*(const struct weir_component *const *)right)->name);
}

bool flow_sort_names(struct weir_flow *flow, struct weir_arena *arena)
{
    flow->by_name = WEIR_ARENA_NEW(arena, const struct weir_component *, flow->component_count);
    if (!flow->by_name)
        return false;
    for (size_t i = 0; i < flow->component_count; i++)
        flow->by_name[i] = &flow->components[i];
    qsort(flow->by_name, flow->component_count, sizeof(const struct weir_component *), compare_by_name);
    return true;
}

static const struct weir_component *component_named(const struct weir_flow *flow, const char *name, size_t length)
{
    for (size_t low = 0, high = flow->component_count; low < high;) {
        size_t middle = (low + high) / 2;
        int order = strncmp(flow->by_name[middle]->name, name, length);
        if (order == 0 && !flow->by_name[middle]->name[length])
            return flow->by_name[middle];
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

const struct weir_component *weir_flow_component(const struct weir_flow *flow, const char *name)
{
    return component_named(flow, name, strlen(name));
}

const struct weir_output *weir_input_source(const struct weir_input *input)
{
    return input->from ? &input->from->outputs[input->output] : NULL;
}

/* Where outputs are named by the user, none is the main one. */
static bool has_main_output(const struct weir_component *component)
{
    for (const struct weir_property *const *property = component->type->properties; property && *property; property++)
        if ((*property)->names_outputs)
            return component->output_count == 1;
    return true;
}

static bool find_output(const struct weir_component *component, const char *name, size_t *output,
                        struct weir_error *error)
{
    if (!component->type)
        return weir_fail_setting(error, "type", "%s has no known type", component->name);
    if (name && strcmp(component->type->name, "part") == 0)
        return weir_fail_setting(error, "type", "the part %s has a problem, so its outputs are not known",
                                 component->name);
    if (!component->output_count)
        return weir_fail(error, "%s has no output", component->name);
    *output = 0;
    if (!name && has_main_output(component))
        return true;
    struct weir_label names = {0};
    for (; *output < component->output_count; ++*output) {
        const char *candidate = component->outputs[*output].name;
        if (name && strcmp(name, candidate) == 0)
            return true;
        if (strlen(names.text) < sizeof names.text - 1)
            names = weir_label_format("%s%s%s.%s", names.text, *output ? ", " : "", component->name, candidate);
    }
    if (name)
        return weir_fail(error, "%s has no output named %s; it has %s", component->name, name, names.text);
    return weir_fail(error, "say which output of %s: %s", component->name, names.text);
}

bool flow_find_rows(const struct weir_flow *flow, const char *name, const struct weir_component **component,
                    size_t *output, struct weir_error *error)
{
    if (name)
        return flow_find_output(flow, name, component, output, error);
    size_t count = *output = 0;
    WEIR_EACH (end, flow->components, flow->component_count) {
        if (end->output_count && end->outputs[0].active && !end->outputs[0].reader_count) {
            *component = end;
            count++;
        }
    }
    return count == 1 || weir_fail_setting(error, "output", "say which rows of %s to take, with output", flow->name);
}

bool flow_find_output(const struct weir_flow *flow, const char *name, const struct weir_component **component,
                      size_t *output, struct weir_error *error)
{
    size_t length = strcspn(name, ".");
    const struct weir_component *found = component_named(flow, name, length);
    if (found && !find_output(found, name[length] ? name + length + 1 : NULL, output, error))
        return false;
    *component = found;
    if (found)
        return true;
    struct weir_label wanted = weir_label_format("%.*s", (int)length, name);
    struct weir_spelling spelling = {.wanted = wanted.text};
    for (size_t i = 0; i < flow->component_count && flow->problem_count < MAX_HINTED_PROBLEMS; i++)
        weir_spelling_offer(&spelling, flow->components[i].name);
    return weir_fail(error, "there is no component named %s%s", wanted.text, weir_spelling_hint(&spelling).text);
}

const bool *weir_flow_upstream(const struct weir_flow *flow, const struct weir_component *component,
                               struct weir_arena *arena)
{
    bool *feeds = WEIR_ARENA_NEW(arena, bool, flow->component_count);
    if (!feeds)
        return NULL;
    feeds[component->index] = true;
    for (size_t place = flow->component_count; place--;) {
        const struct weir_component *reader = &flow->components[flow->upstream_first[place]];
        for (size_t i = 0; feeds[reader->index] && i < reader->input_count; i++)
            if (reader->inputs[i].from)
                feeds[reader->inputs[i].from->index] = true;
    }
    return feeds;
}
