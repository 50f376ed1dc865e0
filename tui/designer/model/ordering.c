#include "designer/model/ordering.h"

bool lacks_order(const struct weir_input *input)
{
    return input->lacks_order.count && weir_input_source(input);
}

size_t unordered_input_count(const struct weir_component *component)
{
    size_t count = 0;
    for (size_t i = 0; component && i < component->input_count; i++)
        count += lacks_order(&component->inputs[i]);
    return count;
}

static struct entries wanted_keys(struct weir_arena *arena, enum weir_property_kind kind,
                                  const struct weir_input *input)
{
    struct entries keys = {.kind = kind, .arena = arena};
    const struct weir_field *fields = weir_input_source(input)->schema.fields;
    WEIR_EACH (key, input->lacks_order.keys, input->lacks_order.count)
        entries_add(&keys,
                    (struct property_entry){fields[key->column].name, NULL, key->descending, key->nocase, key->nopad});
    return keys;
}

bool insert_sort(const struct edit_context *edit, const struct weir_component *reader, size_t input)
{
    const struct weir_component *from = reader->inputs[input].from;
    struct entries keys = wanted_keys(edit->arena, WEIR_PROPERTY_KEYS, &reader->inputs[input]);
    struct weir_label name;
    return weir_edit_add_component(edit->project, edit->flow, "sort", weir_format(edit->arena, "sort_%s", from->name),
                                   from->name, &name, edit->error) &&
           weir_edit_splice(edit->project, edit->flow, name.text, reader->name, input, edit->error) &&
           entries_write(edit, name.text, "keys", &keys);
}

const struct weir_component *source_to_claim(const struct weir_input *input)
{
    const struct weir_component *source = input->from;
    while (source && source->input_count && source->blocking == WEIR_STREAMING)
        source = source->inputs[0].from;
    if (!source || !source->output_count || !is_source(source) ||
        !property_of_kind(source, WEIR_PROPERTY_KEY_POSITIONS))
        return NULL;
    /* Another reader may rely on an order that it claims already. */
    if (source->outputs[0].order.count)
        return NULL;
    const struct weir_field *fields = weir_input_source(input)->schema.fields;
    for (size_t i = 0; i < input->lacks_order.count; i++)
        if (weir_schema_find(&source->outputs[0].schema, fields[input->lacks_order.keys[i].column].name) < 0)
            return NULL;
    return source;
}

bool claim_order(const struct edit_context *edit, const struct weir_component *source, const struct entries *keys)
{
    return weir_edit_set_property_text(edit->project, edit->flow, source->name, "is_sorted",
                                       keys->count ? "true" : NULL, edit->error) &&
           entries_write(edit, source->name, property_of_kind(source, WEIR_PROPERTY_KEY_POSITIONS)->key, keys);
}

bool claim_wanted_order(const struct edit_context *edit, const struct weir_input *input)
{
    struct entries keys = wanted_keys(edit->arena, WEIR_PROPERTY_KEY_POSITIONS, input);
    return claim_order(edit, source_to_claim(input), &keys);
}

/* A flow of the source alone, since the rest of its own may be half built. */
static bool add_reading_flow(struct weir_project *project, const char *flow, const char *source, const char *name,
                             struct weir_error *error)
{
    struct weir_text copy = {.memory = weir_host_memory(weir_project_host(project))};
    struct weir_label counter;
    bool added = weir_copy_components(project, flow, &source, 1, &copy, error) &&
                 weir_edit_add_flow(project, name, error) &&
                 weir_edit_paste(project, name, weir_text_string(&copy), NULL, error) &&
                 weir_edit_set_property(project, name, source, "on_error", NULL, error) &&
                 weir_edit_add_component(project, name, "row_count", NULL, NULL, &counter, error) &&
                 weir_edit_wire(project, name, source, counter.text, NULL, error);
    weir_text_free(&copy);
    return added;
}

bool verify_source(struct background_work *work)
{
    struct weir_label name = weir_label_format("verify_%s", work->name);

    if (!add_reading_flow(work->project, work->flow, work->name, name.text, &work->error))
        return false;
    struct weir_run *run = background_run(work, name.text, (struct weir_run_options){.mode = WEIR_INSPECT});
    weir_run_free(run);
    return run != NULL;
}
