/* Editing a project. An edit changes only the text that it must: comments, anchors, order and style survive.
 * Each call is all or nothing. One that succeeds ends the life of the project's nodes and text, but its own
 * arguments may point into them. To undo, keep weir_project_text and give it back to weir_project_set_text. */
#pragma once

#include "weir/project.h"

/* ---- Values. They live in the arena and copy their text. NULL means out of memory, and is accepted everywhere:
 * build freely, and test the arena's `exhausted` before the value is used. Any node of a project is a value too. */

struct weir_node *weir_value_text(struct weir_arena *arena, const char *text);
struct weir_node *weir_value_list(struct weir_arena *arena);
struct weir_node *weir_value_map(struct weir_arena *arena);
struct weir_node *weir_value_copy(struct weir_arena *arena, const struct weir_node *value);
/* Adds a copy of `item` to a list (`key` is NULL) or a map, where it replaces an entry with the same key. */
bool weir_value_add(struct weir_arena *arena, struct weir_node *collection, const char *key,
                    const struct weir_node *item);
bool weir_value_add_text(struct weir_arena *arena, struct weir_node *collection, const char *key, const char *text);
bool weir_values_equal(const struct weir_node *left, const struct weir_node *right);
/* Appends the value as YAML on one line: {a: int, b: "decimal(9,2)"}. */
void weir_value_describe(struct weir_text *text, const struct weir_node *value);

/* ---- Entries. A path is a NULL-terminated list of keys; in a list, the key is an index from "0". */

#define WEIR_PATH(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Makes missing maps on the way. A new entry goes last; in a list, its index is the list's length. */
bool weir_edit_set(struct weir_project *project, const char *const *path, const struct weir_node *value,
                   struct weir_error *error);
bool weir_edit_set_text(struct weir_project *project, const char *const *path, const char *text,
                        struct weir_error *error);
/* Removing what is not there succeeds. */
bool weir_edit_remove(struct weir_project *project, const char *const *path, struct weir_error *error);
/* `index` is where the entry ends up among its siblings. */
bool weir_edit_move(struct weir_project *project, const char *const *path, size_t index, struct weir_error *error);

/* ---- Flows and jobs. Wherever an edit takes a flow's name, WEIR_JOB_PREFIX and a job's name stand for that job, whose
 * components are its tasks. The prefix alone is the first job; a project without one gets one that runs its flows. */

#define WEIR_JOB_PREFIX "jobs."

/* Appends the text of a project with one empty flow. */
void weir_new_project_text(struct weir_text *text, const char *flow);
bool weir_edit_add_flow(struct weir_project *project, const char *flow, struct weir_error *error);
/* A project's first job gets a task for each flow, in order. */
bool weir_edit_add_job(struct weir_project *project, const char *job, struct weir_error *error);
/* Tasks that run it follow a new name, and keep it from being removed. */
bool weir_edit_rename_flow(struct weir_project *project, const char *flow, const char *name, struct weir_error *error);
bool weir_edit_remove_flow(struct weir_project *project, const char *flow, struct weir_error *error);
bool weir_edit_move_flow(struct weir_project *project, const char *flow, size_t index, struct weir_error *error);

/* ---- Components. Names come back in labels, so a new name is at most WEIR_MAX_NAME bytes long. */

#define WEIR_MAX_NAME 100

/* Names it after `wanted` (any text), or after its type if that is NULL, made unique: sort, sort_2. It goes below
 * the component `after`, or last if that is NULL. `name` may be NULL. */
bool weir_edit_add_component(struct weir_project *project, const char *flow, const char *type, const char *wanted,
                             const char *after, struct weir_label *name, struct weir_error *error);
/* With `heal`, the readers of its main output read its first input instead. Other readers are unwired. */
bool weir_edit_remove_component(struct weir_project *project, const char *flow, const char *component, bool heal,
                                struct weir_error *error);
bool weir_edit_rename_component(struct weir_project *project, const char *flow, const char *component, const char *name,
                                struct weir_error *error);
/* Sets a property of a component, or of the flow if `component` is NULL. A NULL value clears it. A new key takes its
 * place by the order of the property table. */
bool weir_edit_set_property(struct weir_project *project, const char *flow, const char *component, const char *key,
                            const struct weir_node *value, struct weir_error *error);
bool weir_edit_set_property_text(struct weir_project *project, const char *flow, const char *component, const char *key,
                                 const char *text, struct weir_error *error);
/* Renames a key of a `names_outputs` property, such as a split's case; its readers follow. */
bool weir_edit_rename_output(struct weir_project *project, const char *flow, const char *component, const char *output,
                             const char *name, struct weir_error *error);

/* ---- Wires. `from` is written as in the file: component, or component.output. An input is numbered as in
 * weir_component.inputs. Wiring an output that is `redirected_by` a property sets that property to redirect, and
 * unwiring its last reader clears it. A wire that would close a loop is refused. */

/* `property` is the input to fill, replacing its wire or adding to its list. NULL takes the first free one, or else
 * the only one. */
bool weir_edit_wire(struct weir_project *project, const char *flow, const char *from, const char *reader,
                    const char *property, struct weir_error *error);
bool weir_edit_unwire(struct weir_project *project, const char *flow, const char *reader, size_t input,
                      struct weir_error *error);
/* Puts `component` into the wire that feeds that input, and moves it above the reader in the file if it is below.
 * A task with no wire gets one from `component`. */
bool weir_edit_splice(struct weir_project *project, const char *flow, const char *component, const char *reader,
                      size_t input, struct weir_error *error);
/* Exchanges two inputs. If they are different properties, such as left and right, key pairs are flipped too,
 * and the choice of the other side's columns goes back to its default, which is all of them. */
bool weir_edit_swap_inputs(struct weir_project *project, const char *flow, const char *component, size_t first,
                           size_t second, struct weir_error *error);

/* ---- Containers. The tasks must be in the same container now, and the wires among them are kept. */

/* A NULL container is the job itself. Wires to and from other tasks are removed. */
bool weir_edit_move_tasks(struct weir_project *project, const char *job, const char *const *tasks, size_t count,
                          const char *container, struct weir_error *error);
/* Puts them in a new container of that type, which takes over their wires to and from other tasks. */
bool weir_edit_wrap_tasks(struct weir_project *project, const char *job, const char *const *tasks, size_t count,
                          const char *type, struct weir_label *name, struct weir_error *error);

/* ---- Parts. In a plan, a part's components are named use/component, and are in a group named after the use. */

/* In a plan's flow, the uses: each as it is written, with the part's own parameters under `defaults`. */
#define WEIR_PARTS_KEY "x-parts"

struct weir_flow;

/* Replaces a group by the use of a part, and appends the text that must be stored at `path`, beside the project. */
bool weir_edit_make_part(struct weir_project *project, const struct weir_flow *flow, const char *group,
                         const char *path, struct weir_text *text, struct weir_error *error);

/* ---- Copy and paste */

/* Appends the components as YAML. */
bool weir_copy_components(const struct weir_project *project, const char *flow, const char *const *components,
                          size_t count, struct weir_text *text, struct weir_error *error);
/* Adds copied components under free names. Wires among them are kept; a wire from elsewhere is kept if the flow has
 * that component. The new names are added to `names`, each followed by a newline, unless it is NULL. */
bool weir_edit_paste(struct weir_project *project, const char *flow, const char *text, struct weir_text *names,
                     struct weir_error *error);
bool weir_edit_duplicate(struct weir_project *project, const char *flow, const char *const *components, size_t count,
                         struct weir_text *names, struct weir_error *error);

/* ---- Connections and parameters. Their settings are edited by path. One that is in use cannot be removed. */

bool weir_edit_add_connection(struct weir_project *project, const char *type, const char *wanted,
                              struct weir_label *name, struct weir_error *error);
bool weir_edit_rename_connection(struct weir_project *project, const char *connection, const char *name,
                                 struct weir_error *error);
bool weir_edit_remove_connection(struct weir_project *project, const char *connection, struct weir_error *error);
/* Whatever uses `connection` uses `other` instead, and `connection` is removed. */
bool weir_edit_rebind_connection(struct weir_project *project, const char *connection, const char *other,
                                 struct weir_error *error);

/* Makes it a connection to `target`: a postgresql:// address, or else the path of an SQLite file. NULL stands for every
 * ODBC connection. Leaving ODBC, its SQL loses SQL Server's [brackets] and dbo., and for SQLite, TRUNCATE. */
bool weir_edit_point_connection(struct weir_project *project, const char *connection, const char *target,
                                struct weir_error *error);
/* In parameters and paths, puts `folder` in place of the Windows folder `from`, or of every one if that is NULL. */
bool weir_edit_point_folder(struct weir_project *project, const char *from, const char *folder,
                            struct weir_error *error);

/* Adds the parameter, or changes its value. */
bool weir_edit_set_parameter(struct weir_project *project, const char *parameter, const char *value,
                             struct weir_error *error);
/* A NULL type declares none. */
bool weir_edit_type_parameter(struct weir_project *project, const char *parameter, const char *type,
                              struct weir_error *error);
/* ${name} in paths, @[name] in expressions and :name in SQL follow. */
bool weir_edit_rename_parameter(struct weir_project *project, const char *parameter, const char *name,
                                struct weir_error *error);
bool weir_edit_remove_parameter(struct weir_project *project, const char *parameter, struct weir_error *error);

/* ---- Box positions, kept as canvas: {FLOW: {COMPONENT: [x, y]}} */

struct weir_position {
    int x, y;
};

/* False if the box has none. `root` is a project's or a plan's. */
bool weir_canvas_position(const struct weir_node *root, const char *flow, const char *component,
                          struct weir_position *position);
bool weir_edit_set_position(struct weir_project *project, const char *flow, const char *component,
                            struct weir_position position, struct weir_error *error);
/* A NULL component clears the whole flow's. */
bool weir_edit_clear_position(struct weir_project *project, const char *flow, const char *component,
                              struct weir_error *error);

/* ---- Showing an edit */

/* Appends a unified diff with three lines of context; nothing if the texts are the same. */
void weir_text_diff(struct weir_text *diff, const char *path, const char *before, const char *after);
