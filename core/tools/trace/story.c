/* Puts what the probes saw into words, a step for each component that the row came to. */
#include "data/values/parse.h"
#include "plan/component.h"
#include "tools/trace/tracer.h"

enum { SHOWN_VALUES = 6 };

struct scene {
    struct tracer *tracer;
    const struct weir_component *component;
    const struct station *station;
    const struct probe *in, *out; /* of the first input and output that have the row; or NULL */
    size_t input, output;
    uint64_t rows_in, rows_out;
    struct weir_text text;
};

const char *weir_fate_name(enum weir_fate fate)
{
    static const char *const names[] = {"found",   "passed",     "changed",   "multiplied", "routed", "no match",
                                        "written", "lost sight", "not there", "dropped",    "fails"};
    return names[fate];
}

static void begin_sentence(struct scene *scene)
{
    weir_text_add(&scene->text, scene->text.length ? " " : "");
}

#define SAY(scene, ...) (begin_sentence(scene), weir_text_format(&(scene)->text, __VA_ARGS__))

static struct weir_label value_of(const struct weir_schema *schema, const char *column, const char *value)
{
    int found = weir_schema_find(schema, column);
    bool is_text = found < 0 || storage_of(schema->fields[found].type) == STORE_BYTES;
    return !value    ? weir_label_format("NULL")
           : is_text ? weir_excerpt(value, strlen(value))
                     : weir_label_format("%s", value);
}

static struct weir_label cell_of(const struct kept_row *row, const char *column)
{
    return value_of(&row->schema, column, kept_cell(row, column));
}

/* Id = 7, Name = "x" */
static const char *wanted_values(struct scene *scene, const struct probe *probe, const struct weir_schema *schema)
{
    const char *list = "";
    WEIR_EACH (wanted, probe->wanted, MIN(probe->count, SHOWN_VALUES))
        list = weir_format(&scene->tracer->arena, "%s%s%s = %s", list, *list ? ", " : "", wanted->column,
                           value_of(schema, wanted->column, wanted->value).text);
    return list;
}

static void tell_near_match(struct scene *scene, const struct probe *probe)
{
    WEIR_EACH (wanted, probe->wanted, probe->near.count ? probe->count : 0) {
        const char *near = kept_cell(&probe->near, wanted->column);
        int column = weir_schema_find(&probe->near.schema, wanted->column);
        if (near && strcmp(near, wanted->value) != 0 && probe->near.schema.fields[column].type.kind == WEIR_TEXT)
            SAY(scene, "It has %s = %s, which differs in %s.", wanted->column,
                cell_of(&probe->near, wanted->column).text,
                difference_between(&scene->tracer->arena, near, wanted->value));
    }
}

static enum weir_fate tell_start(struct scene *scene)
{
    size_t output = scene->out ? scene->output : 0;
    while (!scene->station->outputs[output])
        output++;
    const struct probe *probe = scene->station->outputs[output];
    const struct weir_schema *schema = &scene->component->outputs[output].schema;
    const char *key = wanted_values(scene, probe, schema);
    if (scene->out) {
        SAY(scene, "It gives %s with %s.", weir_counted_label(scene->rows_out, "row").text, key);
        if (scene->rows_out > 1)
            SAY(scene, "Values and reasons are those of the first.");
        return WEIR_ROW_READ;
    }
    SAY(scene, "It gives no row with %s.", key);
    tell_near_match(scene, probe);
    WEIR_EACH (wanted, probe->wanted, probe->count) {
        struct weir_type type = schema->fields[weir_schema_find(schema, wanted->column)].type;
        if (wanted->value && !value_parse(type, span_of(wanted->value), &(struct text_style){0}, &(struct value){0},
                                          &(struct weir_error){0}))
            SAY(scene, "%s is %s, and that value is not.", wanted->column, weir_type_label(type).text);
    }
    return WEIR_ROW_ABSENT;
}

static void tell_conditions(struct scene *scene)
{
    const struct kept_row *row = &scene->in->same;
    struct weir_expression_scope scope = plan_scope(scene->tracer->plan);
    scope.schema = &row->schema;
    scope.settings = scene->component->node;
    struct weir_mention *mentions;
    size_t count = weir_column_mentions(scene->component, scene->component->node, &scene->tracer->arena, &mentions);
    const struct weir_node *cases = weir_node_get(scene->component->node, "cases");
    bool is_met = false;
    for (const struct weir_node *each = cases->items; !is_met && each < cases->items + cases->count; each++) {
        struct weir_expression_result result = {0};
        bool is_sound = weir_expression_evaluate(scene->text.memory, &scope, each->text, row->cells, &result,
                                                 &(struct weir_expression_error){0});
        const char *outcome = !is_sound ? "an error" : result.is_null ? "NULL" : weir_text_string(&result.text);
        is_met = strcmp(outcome, "true") == 0;
        SAY(scene, "%s is %s", each->text, outcome);
        weir_text_free(&result.text);
        struct weir_schema told = {0};
        WEIR_EACH (mention, mentions, count) {
            if (mention->node != each || weir_schema_find(&row->schema, mention->name) < 0 ||
                weir_schema_find(&told, mention->name) >= 0)
                continue;
            weir_text_format(&scene->text, "%s %s = %s", told.count ? "," : ", as", mention->name,
                             cell_of(row, mention->name).text);
            schema_add(&scene->tracer->arena, &told, mention->name, TYPE_OF(WEIR_TEXT));
        }
        weir_text_add(&scene->text, ".");
    }
}

/* Gives whether the row has no match. */
static bool tell_partner(struct scene *scene)
{
    const struct probe *partner = scene->station->partner;
    struct settings settings = {scene->component->node, scene->component->type->properties, scene->tracer->plan};
    const struct weir_schema *other =
        scene->input ? weir_input_columns(scene->component, 0) : &scene->component->other_side;
    WEIR_EACH (wanted, partner->wanted, setting_bool(&settings, "nulls_equal") ? 0 : partner->count) {
        if (!wanted->value) {
            SAY(scene, "Its key for %s is NULL, which matches nothing.", wanted->column);
            return true;
        }
    }
    SAY(scene, "%s has %s with %s.", scene->station->partner_name,
        partner->same.count ? weir_counted_label(partner->same.count, "row").text : "no row",
        wanted_values(scene, partner, other));
    if (!partner->same.count)
        tell_near_match(scene, partner);
    return !partner->same.count;
}

/* Tells of the columns that it makes, and gives whether one that the row had has another value now. */
static bool tell_changes(struct scene *scene)
{
    const struct kept_row *before = &scene->in->same, *after = &scene->out->same;
    const struct component_plan *plan = scene->component->internal;
    size_t told = 0;
    bool has_changed = false;
    for (size_t i = 0; !scene->input && i < after->schema.count; i++) {
        const char *name = after->schema.fields[i].name, *old = kept_cell(before, name), *now = after->cells[i];
        bool is_old = weir_schema_find(&before->schema, name) >= 0;
        if ((weir_schema_find(&plan->linked, name) < 0 && !scene->component->type->runs_script) ||
            plan->def->traits.role == ROLE_PROJECTION || (is_old && (old && now ? strcmp(old, now) == 0 : old == now)))
            continue;
        has_changed |= is_old;
        if (told++ >= SHOWN_VALUES)
            continue;
        SAY(scene, "%s %s %s%s", name, is_old ? "was" : "=", cell_of(is_old ? before : after, name).text,
            is_old ? "" : ".");
        if (is_old)
            weir_text_format(&scene->text, ", and is now %s.", cell_of(after, name).text);
    }
    return has_changed;
}

static enum weir_fate tell_drop(struct scene *scene)
{
    const struct weir_component *component = scene->component;
    bool is_followed = false;
    for (size_t i = 0; i < component->output_count; i++)
        is_followed |= scene->station->outputs[i] && i != component->internal->error_output;
    if (!is_followed) {
        SAY(scene, "None of its values is passed on, so it cannot be followed from here.");
        return WEIR_ROW_LOST;
    }
    if (component->internal->def->traits.role == ROLE_SORT)
        SAY(scene, "An earlier row has the same keys, and unique is set.");
    else if (scene->station->partner && component->detail && component->internal->def->traits.inputs == INPUTS_JOINED)
        SAY(scene, "The %s join leaves it out.", component->detail);
    else
        SAY(scene, "No row with %s comes out.", wanted_values(scene, scene->in, &scene->in->same.schema));
    return WEIR_ROW_DROPPED;
}

/* What its leaving by that output means, where that says more than `fate`. */
static enum weir_fate tell_exit(struct scene *scene, enum weir_fate fate)
{
    const struct weir_component *component = scene->component;
    const struct weir_output *output = &component->outputs[scene->output];
    size_t active = 0, read = 0;
    WEIR_EACH (each, component->outputs, component->output_count) {
        active += each->active && (!each->redirected_by || each == output);
        read += each->reader_count;
    }
    if (scene->output == component->internal->error_output)
        SAY(scene, "It is a row error: %s.", cell_of(&scene->out->same, "ErrorMessage").text);
    struct settings settings = {component->node, component->type->properties, scene->tracer->plan};
    bool must_match = component->internal->def->traits.role == ROLE_LOOKUP &&
                      setting_is(&settings, "no_match", "fail") && component->internal->on_error == ON_ERROR_FAIL;
    if ((fate == WEIR_ROW_UNMATCHED && must_match) ||
        (scene->out->same.has_error && (!scene->in || !scene->in->same.has_error))) {
        SAY(scene, "That is a row error, so a run would fail here.");
        return WEIR_ROW_FAILS;
    }
    if (active < 2)
        return fate;
    bool is_dropped = read && !output->reader_count;
    SAY(scene, "It goes to %s%s.", output->name, is_dropped ? ", which nothing reads" : "");
    return is_dropped ? WEIR_ROW_DROPPED : fate == WEIR_ROW_PASSED ? WEIR_ROW_DIVERTED : fate;
}

static enum weir_fate tell_step(struct scene *scene)
{
    const struct weir_component *component = scene->component;
    if (scene->station->is_start) {
        enum weir_fate fate = tell_start(scene);
        return scene->out ? tell_exit(scene, fate) : fate;
    }
    if (!component->internal->runnable) {
        SAY(scene, "It cannot run yet, so the trace ends here.");
        return WEIR_ROW_LOST;
    }
    if (component->type->group == WEIR_DESTINATION) {
        SAY(scene, "A run would write %s to %s.", weir_counted_label(scene->rows_in, "row").text,
            component->detail ? component->detail : component->name);
        return WEIR_ROW_WRITTEN;
    }
    if (component->internal->def->traits.role == ROLE_SPLIT)
        tell_conditions(scene);
    bool is_unmatched = scene->station->partner && tell_partner(scene);
    if (!scene->out)
        return tell_drop(scene);
    bool has_changed = !is_unmatched && tell_changes(scene);
    if (scene->out->is_by_likeness && !scene->in->is_by_likeness)
        SAY(scene, "Its key ends here, so it is followed by %s%s.",
            wanted_values(scene, scene->out, &scene->out->same.schema),
            scene->out->count > SHOWN_VALUES ? " and more" : "");
    bool is_comparable =
        !scene->out->is_by_likeness || (scene->in->is_by_likeness && scene->in->count == scene->out->count);
    bool is_multiplied = is_comparable && scene->rows_out > scene->rows_in;
    if (is_comparable && scene->rows_out != scene->rows_in)
        SAY(scene, "Of %s it makes %s.", weir_counted_label(scene->rows_in, "row").text,
            weir_count_label(scene->rows_out).text);
    return tell_exit(scene, is_unmatched    ? WEIR_ROW_UNMATCHED
                            : is_multiplied ? WEIR_ROW_MULTIPLIED
                            : has_changed   ? WEIR_ROW_CHANGED
                                            : WEIR_ROW_PASSED);
}

static struct weir_trace_step step_at(struct scene *scene, struct weir_arena *arena)
{
    const struct weir_component *component = scene->component;
    bool *outputs = WEIR_ARENA_NEW(arena, bool, component->output_count);
    for (size_t i = 0; scene->in && i < component->input_count; i++) {
        const struct probe *probe = probe_on_input(scene->tracer, &component->inputs[i]);
        if (probe && (i == scene->input || component->internal->facts.aligns_inputs))
            scene->rows_in += probe->same.count;
    }
    for (size_t i = component->output_count; outputs && i--;) {
        const struct probe *probe = scene->station->outputs[i];
        if ((outputs[i] = probe && probe->same.count)) {
            scene->out = probe;
            scene->output = i;
            scene->rows_out += probe->same.count;
        }
    }
    enum weir_fate fate = tell_step(scene);
    return (struct weir_trace_step){weir_format(arena, "%s", component->name), fate,
                                    weir_text_keep(&scene->text, arena), outputs, component->output_count};
}

/* A row that is missing from only one of several sources is not missing. */
static int weight_of(enum weir_fate fate)
{
    return fate == WEIR_ROW_FAILS        ? 5
           : fate == WEIR_ROW_DROPPED    ? 4
           : fate == WEIR_ROW_UNMATCHED  ? 3
           : fate == WEIR_ROW_MULTIPLIED ? 2
                                         : fate != WEIR_ROW_ABSENT;
}

bool tell_story(struct tracer *tracer, struct weir_arena *arena, struct weir_trace *trace)
{
    *trace = (struct weir_trace){0};
    for (size_t rank = 0; rank < tracer->flow->component_count; rank++) {
        const struct weir_component *component = &tracer->flow->components[tracer->flow->upstream_first[rank]];
        struct scene scene = {tracer, component, &tracer->stations[component->index], .text.memory = arena->memory};
        scene.in = scene.station->is_start ? NULL : arrival_at(tracer, component, &scene.input);
        if (!scene.in && !scene.station->is_start)
            continue;
        if (!WEIR_ARENA_EXTEND(arena, trace->steps, trace->count))
            return false;
        trace->steps[trace->count] = step_at(&scene, arena);
        int weight = weight_of(trace->steps[trace->count].fate), best = weight_of(trace->steps[trace->telling].fate);
        if (weight > best || (weight == 1 && best == 1))
            trace->telling = trace->count;
        trace->count++;
    }
    return !arena->exhausted;
}
