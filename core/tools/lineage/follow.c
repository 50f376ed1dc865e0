/* Marks the columns that one is made from, and those that are made from it. */
#include "weir/lineage.h"

#include <string.h>

static bool has_column(const struct weir_passage *passage, size_t output, size_t column)
{
    WEIR_EACH (each, passage->columns, passage->count)
        if (each->output == output && each->column == column)
            return true;
    return false;
}

static void mark(struct weir_passage *passages, struct weir_column column, struct weir_arena *arena)
{
    struct weir_passage *passage = &passages[column.component->index];
    if (!has_column(passage, column.output, column.column) &&
        WEIR_ARENA_EXTEND(arena, passage->columns, passage->count))
        passage->columns[passage->count++] = column;
}

static void mark_origins(struct weir_passage *passages, const struct weir_component *component,
                         struct weir_arena *arena)
{
    struct weir_passage *passage = &passages[component->index];
    WEIR_EACH (column, passage->columns, passage->count) {
        struct weir_origin *origins;
        size_t count = weir_column_origins(*column, arena, &origins);
        passage->is_origin |= !count || origins->input == WEIR_OWN_TABLE;
        WEIR_EACH (origin, origins, count) {
            const struct weir_input *input = origin->input == WEIR_OWN_TABLE ? NULL : &component->inputs[origin->input];
            if (input)
                mark(passages, (struct weir_column){input->from, input->output, origin->column}, arena);
        }
    }
}

static const char *list_uses(const struct weir_passage *passages, const struct weir_component *component,
                             struct weir_arena *arena)
{
    struct weir_arena scratch = {.memory = arena->memory};
    struct weir_mention *mentions;
    const struct weir_property *last = NULL;
    const char *uses = NULL;
    size_t count = weir_column_mentions(component, component->node, &scratch, &mentions);
    WEIR_EACH (mention, mentions, count) {
        const struct weir_input *input =
            mention->input < component->input_count ? &component->inputs[mention->input] : NULL;
        int column = input ? weir_schema_find(weir_input_columns(component, mention->input), mention->name) : -1;
        if (column < 0 || mention->property == last ||
            !has_column(&passages[input->from->index], input->output, (size_t)column))
            continue;
        last = mention->property;
        uses = uses ? weir_format(arena, "%s, %s", uses, last->key) : last->key;
    }
    arena->exhausted |= scratch.exhausted;
    weir_arena_clear(&scratch);
    return uses;
}

static void mark_heirs(struct weir_passage *passages, const struct weir_component *component, struct weir_arena *arena)
{
    struct weir_passage *passage = &passages[component->index];
    for (size_t number = 0; number < component->input_count; number++) {
        const struct weir_input *input = &component->inputs[number];
        const struct weir_passage *before = input->from ? &passages[input->from->index] : &(struct weir_passage){0};
        WEIR_EACH (column, before->columns, before->count) {
            passage->is_reached |= column->output == input->output;
            for (size_t output = 0; column->output == input->output && output < component->output_count; output++) {
                struct weir_origin *heirs = NULL;
                size_t count = component->outputs[output].known && component->outputs[output].active
                                   ? weir_column_heirs(component, number, column->column, output, arena, &heirs)
                                   : 0;
                WEIR_EACH (heir, heirs, count)
                    mark(passages, (struct weir_column){component, output, heir->column}, arena);
            }
        }
    }
    if (passage->is_reached)
        passage->uses = list_uses(passages, component, arena);
}

const struct weir_passage *weir_follow_column(const struct weir_flow *flow, struct weir_column column,
                                              struct weir_arena *arena)
{
    struct weir_passage *passages = WEIR_ARENA_NEW(arena, struct weir_passage, flow->component_count);
    if (!passages)
        return NULL;
    /* Its other outputs have the same column. */
    for (size_t output = 0; output < column.component->output_count; output++) {
        const struct weir_output *other = &column.component->outputs[output];
        int same = other->known && other->active ? weir_schema_find(&other->schema, weir_column_name(column)) : -1;
        if (same >= 0)
            mark(passages, (struct weir_column){column.component, output, (size_t)same}, arena);
    }
    size_t start = 0;
    while (flow->upstream_first[start] != column.component->index)
        start++;
    /* Downstream first, or all that is made from its origins would be marked too. */
    for (size_t rank = start + 1; rank < flow->component_count; rank++)
        mark_heirs(passages, &flow->components[flow->upstream_first[rank]], arena);
    for (size_t rank = start + 1; rank--;)
        mark_origins(passages, &flow->components[flow->upstream_first[rank]], arena);
    return arena->exhausted ? NULL : passages;
}
