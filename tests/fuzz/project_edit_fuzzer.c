/* The input is a project's text, and after a NUL, three bytes for each edit: its kind and two components. An edit
 * that is refused must leave the text as it was, and one that is made must leave a project that can be read again. */
#include "base/host.h"
#include "weir/edit.h"
#include "weir/plan.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum edit {
    ADD,
    REMOVE,
    RENAME,
    SET,
    CLEAR,
    WIRE,
    UNWIRE,
    SWAP,
    SPLICE,
    DUPLICATE,
    PLACE,
    PARAMETER,
    RENAME_FLOW,
    EDIT_COUNT
};
enum { BYTES_PER_EDIT = 3, MAX_EDITS = 16 };

static const char *key_at(const struct weir_node *map, uint8_t choice)
{
    return map && map->kind == WEIR_MAP && map->count ? map->items[choice % map->count].key : "none";
}

static bool make_edit(struct weir_project *project, const uint8_t *choices, struct weir_error *error)
{
    const struct weir_node *flows = weir_node_get(weir_project_root(project), "flows");
    const char *flow = key_at(flows, choices[0] / EDIT_COUNT);
    const struct weir_node *components = weir_node_get(weir_node_get(flows, flow), "components");
    const char *one = key_at(components, choices[1]), *other = key_at(components, choices[2]);
    const char *property = key_at(weir_node_get(components, one), choices[2]);
    switch (choices[0] % EDIT_COUNT) {
    case ADD:
        return weir_edit_add_component(project, flow, "sort", other, one, NULL, error);
    case REMOVE:
        return weir_edit_remove_component(project, flow, one, choices[2] % 2, error);
    case RENAME:
        return weir_edit_rename_component(project, flow, one, property, error);
    case SET:
        return weir_edit_set_property_text(project, flow, one, property, choices[2] % 2 ? other : "a: [b\n# c", error);
    case CLEAR:
        return weir_edit_set_property(project, flow, one, property, NULL, error);
    case WIRE:
        return weir_edit_wire(project, flow, one, other, NULL, error);
    case UNWIRE:
        return weir_edit_unwire(project, flow, one, choices[2] % 2, error);
    case SWAP:
        return weir_edit_swap_inputs(project, flow, one, 0, 1, error);
    case SPLICE:
        return weir_edit_splice(project, flow, one, other, 0, error);
    case DUPLICATE:
        return weir_edit_duplicate(project, flow, &one, 1, NULL, error);
    case PLACE:
        return weir_edit_set_position(project, flow, one, (struct weir_position){choices[1], choices[2]}, error);
    case PARAMETER:
        return weir_edit_set_parameter(project, one, other, error);
    default:
        return weir_edit_rename_flow(project, flow, one, error);
    }
}

static void try_edit(struct weir_project *project, struct weir_arena *arena, const uint8_t *choices)
{
    struct weir_error error = {0};
    const char *before = weir_arena_text(arena, weir_project_text(project));
    if (!make_edit(project, choices, &error) && (!error.message[0] || strcmp(before, weir_project_text(project)) != 0))
        abort();
    struct weir_project *again =
        weir_project_from_text(weir_project_host(project), "p.yaml", weir_project_text(project), &error);
    if (!again || !weir_values_equal(weir_project_root(again), weir_project_root(project)))
        abort();
    weir_project_free(again);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct weir_host *host = weir_host_create();
    struct weir_arena arena = {.memory = &host->memory};
    struct weir_error error = {0};
    size_t length = strnlen((const char *)data, size);
    struct weir_project *project =
        weir_project_from_text(host, "p.yaml", weir_arena_copy(&arena, (const char *)data, length), &error);
    if (!project && !error.message[0])
        abort();
    for (size_t at = length + 1, count = 0; project && at + BYTES_PER_EDIT <= size && count < MAX_EDITS;
         at += BYTES_PER_EDIT, count++)
        try_edit(project, &arena, data + at);
    weir_plan_free(project ? weir_plan_check(project, NULL) : NULL);
    weir_project_free(project);
    weir_arena_clear(&arena);
    if (memory_used(&host->memory))
        abort();
    weir_host_destroy(host);
    return 0;
}
