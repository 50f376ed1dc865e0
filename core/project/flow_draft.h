/* One flow or job of a draft, seen through the catalog: its components, their properties, and the wires between them.
 */
#pragma once

#include "project/draft.h"
#include "weir/catalog.h"

struct flow_draft {
    struct draft draft;
    const char *name; /* as edit.h takes it */
    bool is_job;
    struct weir_node *node;
    struct weir_node *components; /* in a job, those beside the task that was last found: the ones it can be wired to */
};

/* Ends with draft_finish(&flow->draft, ...), like any draft. */
bool flow_draft_begin(struct flow_draft *flow, struct weir_project *project, const char *name,
                      struct weir_error *error);
struct weir_node *flow_component(struct flow_draft *flow, const char *name);
/* Makes `components` those of the flow or a container, and adds that map if need be. */
bool open_components(struct flow_draft *flow, struct weir_node *owner);
/* A map of the names that are in use, at any depth. */
struct weir_node *taken_names(struct flow_draft *flow);
/* Gives the new component, which goes into `components` at that index. */
struct weir_node *insert_component(struct flow_draft *flow, const char *type, const char *wanted, size_t index);
/* The first job gets a task for each flow, so that `weir run` goes on doing what it did. */
struct weir_node *add_job(struct draft *draft, const char *name);

/* ---- Names */

bool check_new_name(struct draft *draft, const char *name);
/* A plain name made from any text: "Load Sales (2)" gives load_sales_2. */
struct weir_label plain_name(const char *text, const char *default_name);
/* The name, with a number after it if the map has it already. */
struct weir_label free_name(const struct weir_node *map, const char *name);

/* ---- Properties */

/* NULL for an unknown type. */
const struct weir_component_type *component_type(const struct flow_draft *flow, const struct weir_node *component);
/* Never NULL: an unknown type has none. */
const struct weir_property *const *component_properties(const struct flow_draft *flow,
                                                        const struct weir_node *component);
/* Sets a property of a component, connection or flow, placing a new one by the order of the table. */
struct weir_node *put_property(struct weir_arena *arena, struct weir_node *owner,
                               const struct weir_property *const *properties, const char *key,
                               const struct weir_node *value);
/* For a property about to change in place. One that came from << moves below it, where it can override it. */
struct weir_node *own_property(struct weir_node *owner, const char *key);

/* ---- Wires */

struct draft_wire {
    struct weir_node *reader;
    const struct weir_property *property;
    size_t index; /* in the property's list */
    const char *from;
};

/* The table that holds its inputs. */
const struct weir_property *const *input_properties(const struct flow_draft *flow, const struct weir_node *reader);
/* False past the last input. */
bool wire_at(const struct flow_draft *flow, struct weir_node *reader, size_t input, struct draft_wire *wire);

struct wire_end {
    struct weir_node *component; /* NULL if there is none of that name */
    const char *output;          /* as written; NULL if left out */
};

struct wire_end wire_source(struct weir_node *components, const char *from);
/* The output's name, even if it was left out; NULL if the component has no outputs. */
const char *wire_output(const struct flow_draft *flow, struct wire_end end);
/* Whether the end is that component's output of that name. */
bool wire_comes_from(const struct flow_draft *flow, struct wire_end end, const struct weir_node *component,
                     const char *output);
/* "component" or "component.output". */
const char *wire_text(struct weir_arena *arena, const char *component, const char *output);
bool wire_repoint(struct weir_arena *arena, struct draft_wire wire, const char *from);
void wire_cut(struct draft_wire wire);
bool wire_add(struct flow_draft *flow, struct weir_node *reader, const char *key, const char *from);
/* Brings an output's `redirected_by` property in line with whether anything reads it. */
bool update_redirect(struct flow_draft *flow, const char *from);

/* ---- The canvas */

void canvas_forget(struct draft *draft, const char *flow, const char *component);
/* A NULL component renames the flow. */
bool canvas_rename(struct draft *draft, const char *flow, const char *component, const char *name);
