#include "components/sort/sort_stage.h"

#include "components/sort/sorter.h"

extern const struct component_def sort_component;

bool stage_sort(struct check *check, struct weir_input *rows, const struct weir_order *order)
{
    struct sort_config *config = WEIR_ARENA_NEW(check->arena, struct sort_config, 1);
    struct weir_component *stage = config ? check_add_stage(check, &sort_component, config, rows, 1) : NULL;
    if (!stage)
        return false;
    stage->outputs->order = *order;
    *rows = stage_output(stage);
    return key_spec_create(&config->spec, check->arena, &stage->outputs->schema, order->keys, order->count);
}

bool stage_in_order(struct check *check, struct weir_input *rows, const struct weir_order *order)
{
    if (order_starts_with(&weir_input_source(rows)->order, order))
        return true;
    check->component->blocking = WEIR_BLOCKING;
    return stage_sort(check, rows, order);
}
