/* Decides where each component runs: in SQL if all its inputs do, on one connection, and it translates faithfully. */
#include "pushdown/placement.h"

#include <string.h>

void translation_focus(struct translation *translation, const struct weir_component *component)
{
    translation->component = component;
    translation->part = &translation->parts[component->index];
    translation->settings = (struct settings){component->node, component->type->properties, translation->plan};
    translation->guards = (struct sql_list){0};
    if (translation->part->is_pushed)
        translation->dialect = translation->part->dialect;
}

static bool has_reader(const struct translation *translation, const struct weir_component *component, size_t output,
                       bool is_pushed)
{
    const struct weir_flow *flow = translation->flow;
    WEIR_EACH (reader, flow->components, flow->component_count)
        WEIR_EACH (input, reader->inputs, reader->input_count)
            if (input->from == component && input->output == output &&
                translation->parts[reader->index].is_pushed == is_pushed)
                return true;
    return false;
}

bool output_leaves_sql(const struct translation *translation, const struct weir_component *component, size_t output)
{
    return translation->parts[component->index].is_pushed && has_reader(translation, component, output, false);
}

/* Takes the connection from the inputs. False, perhaps with a reason, if they do not all come from one. */
static bool follow_inputs(struct translation *translation)
{
    const struct weir_component *component = translation->component;
    struct sql_part *part = translation->part;
    const struct weir_input *from_engine = NULL;
    bool has_pushed_input = false;
    WEIR_EACH (input, component->inputs, component->input_count) {
        if (!input_relation(translation, input)) {
            from_engine = input;
            continue;
        }
        const struct sql_part *upstream = &translation->parts[input->from->index];
        if (part->connection && strcmp(part->connection, upstream->connection) != 0)
            sql_refuse(translation, "its inputs come from two connections, %s and %s", part->connection,
                       upstream->connection);
        part->connection = upstream->connection;
        translation->dialect = upstream->dialect;
        has_pushed_input = true;
    }
    part->follows_engine = from_engine != NULL;
    if (from_engine && has_pushed_input)
        sql_refuse(translation, "its input %s runs in the engine",
                   from_engine->from ? from_engine->from->name : from_engine->written);
    return !from_engine && !part->reason;
}

static bool is_sound(const struct weir_component *component)
{
    for (size_t output = 0; output < component->output_count; output++)
        if (component->outputs[output].active && !component->outputs[output].known)
            return false;
    return component->type && !component->problem_count && component->internal->runnable;
}

static void translate_component(struct translation *translation)
{
    const struct weir_component *component = translation->component;
    struct sql_part *part = translation->part;
    bool on_spark = reads_files(translation);
    /* What Spark makes is written by the engine, whatever the destination. */
    if (!follow_inputs(translation) || (on_spark && component->type->group == WEIR_DESTINATION))
        return;
    part->outputs = WEIR_ARENA_NEW(translation->arena, const struct relation *, component->output_count + 1);
    if (!part->outputs)
        return;
    if (translation->vetoes && translation->vetoes[component->index])
        part->reason = translation->vetoes[component->index];
    else if (component->internal->def->to_sql)
        component->internal->def->to_sql(translation);
    else if (on_spark || component->type->group == WEIR_TRANSFORMATION)
        sql_refuse(translation, "a %s has no form in SQL", component->type->title);
    if (part->checks.count && component->internal->on_error != ON_ERROR_FAIL)
        sql_refuse(translation, "SQL cannot redirect or ignore a row error");
    for (size_t output = 0; part->outputs[0] && output < component->output_count; output++)
        if (component->outputs[output].active && !part->outputs[output])
            sql_refuse(translation, "SQL has no %s output", component->outputs[output].name);
    part->is_pushed = !part->reason && (part->outputs[0] || part->table);
    part->dialect = translation->dialect;
}

bool translate_flow(struct translation *translation)
{
    const struct weir_flow *flow = translation->flow;
    translation->relation_count = translation->hidden_count = 0;
    translation->relation_names = NULL;
    translation->parts = WEIR_ARENA_NEW(translation->arena, struct sql_part, flow->component_count + 1);
    for (size_t rank = 0; rank < flow->component_count && !translation->arena->exhausted; rank++) {
        const struct weir_component *component = &flow->components[flow->upstream_first[rank]];
        if (!is_sound(component))
            continue;
        translation_focus(translation, component);
        translate_component(translation);
    }
    /* A source by itself is better read as it is. */
    for (size_t index = 0; index < flow->component_count && !translation->arena->exhausted; index++) {
        const struct weir_component *component = &flow->components[index];
        if (!component->input_count && !translation->has_fixed_dialect && !has_reader(translation, component, 0, true))
            translation->parts[index].is_pushed = false;
    }
    return !translation->arena->exhausted;
}

struct weir_place *weir_pushdown_places(struct weir_arena *arena, const struct weir_plan *plan,
                                        const struct weir_flow *flow)
{
    struct weir_arena scratch = {.memory = arena->memory};
    struct translation translation = {.arena = &scratch, .plan = plan, .flow = flow};
    struct weir_place *places =
        translate_flow(&translation) ? WEIR_ARENA_NEW(arena, struct weir_place, flow->component_count + 1) : NULL;
    for (size_t index = 0; places && index < flow->component_count; index++) {
        const struct sql_part *part = &translation.parts[index];
        if (part->is_pushed)
            places[index].connection = weir_arena_text(arena, part->connection);
        else if (part->reason)
            places[index].reason = weir_arena_text(arena, part->reason);
    }
    weir_arena_clear(&scratch);
    return arena->exhausted ? NULL : places;
}

bool weir_flow_wants_pushdown(const struct weir_flow *flow)
{
    return setting_bool(&(struct settings){.node = flow->node, .properties = weir_flow_properties}, "pushdown");
}
