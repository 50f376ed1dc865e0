#include "designer/model/steps.h"
#include "views/nullable_text.h"

#include <string.h>

struct row_step step_of_type(struct weir_arena *arena, const char *type, const char *name)
{
    return (struct row_step){.type = type, .name = name, .settings = weir_value_map(arena), .arena = arena};
}

struct entries step_entries(const struct row_step *step, const char *key)
{
    const struct weir_property *property = weir_property_find(weir_component_type_find(step->type)->properties, key);
    return entries_read(step->arena, property->kind, weir_node_get(step->settings, key));
}

void step_put(struct row_step *step, const char *key, struct property_entry entry)
{
    struct entries entries = step_entries(step, key);
    if (!entries_find(&entries, entry.name))
        entries_add(&entries, entry);
    weir_value_add(step->arena, step->settings, key, entries_value(&entries));
}

void steps_add(struct row_steps *steps, const struct row_step *step)
{
    struct row_step copy = *step;
    copy.arena = &steps->arena;
    copy.name = copy_or_null(copy.arena, step->name);
    copy.label = copy_or_null(copy.arena, step->label);
    copy.settings = weir_value_copy(copy.arena, step->settings);
    steps->arena.exhausted |= step->arena->exhausted;
    if (!steps->arena.exhausted && WEIR_ARENA_EXTEND(copy.arena, steps->items, steps->count))
        steps->items[steps->count++] = copy;
}

void steps_clear(struct row_steps *steps)
{
    weir_arena_clear(&steps->arena);
    *steps = (struct row_steps){.arena.memory = steps->arena.memory};
}

bool step_is_replaced(const struct row_steps *steps, const struct row_step *step)
{
    return step + 1 < steps->items + steps->count && step[1].replaces_last;
}

bool steps_build(const struct edit_context *edit, const struct row_steps *steps, const char *reader, size_t input,
                 struct weir_label *last)
{
    WEIR_EACH (step, steps->items, steps->count) {
        if (step_is_replaced(steps, step))
            continue;
        struct weir_label name, from = *last,
                                above = weir_label_format("%.*s", (int)strcspn(from.text, "."), from.text);
        if (!weir_edit_add_component(edit->project, edit->flow, step->type, step->name, above.text, &name, edit->error))
            return false;
        WEIR_EACH (setting, step->settings->items, step->settings->count)
            if (!weir_edit_set_property(edit->project, edit->flow, name.text, setting->key, setting, edit->error))
                return false;
        *last = weir_label_format("%s%s", name.text, text_or(step->output, ""));
        if (reader ? !weir_edit_splice(edit->project, edit->flow, last->text, reader, input, edit->error)
                   : !weir_edit_wire(edit->project, edit->flow, from.text, name.text, NULL, edit->error))
            return false;
    }
    return !steps->arena.exhausted;
}
