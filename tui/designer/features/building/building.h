/* Adding, wiring and changing the components of a flow, and the tasks of a job. */
#pragma once

#include "designer/shell/shell.h"

/* The wire that is being drawn, while designer->is_wiring. */
struct wiring {
    size_t from, output, target;
};

/* Adds, selects and sets up a source for a file, given as the project would write it. */
bool add_source_for(struct designer *designer, const char *written);
/* Adds a row with this tag for each type that can be added here, which add_of_type accepts. */
enum { TAG_TYPE = 1 };
void list_types(struct designer *designer, struct dialog *dialog);
bool add_of_type(struct designer *designer, const struct subject *subject, const struct row *row);
/* Offers the wires of a component, or else of one output. A row's value is the reader, and its index the input. */
void offer_wires(struct designer *designer, const struct weir_component *from, const struct weir_output *output);
void edit_selection(struct designer *designer);
/* Opens a task's flow or job, and edits anything else. */
void open_selection(struct designer *designer);
/* Selects what an edit has added, and asks for what it needs. */
bool finish_adding(struct designer *designer, bool added, const struct weir_label *name);

/* The marked boxes, or else the selected one. A container, a folded group or a part stands for what is in it. */
struct edit_targets {
    const char **names;
    size_t count;
    const char *label;
};

struct edit_targets find_targets(struct designer *designer);
struct edit_targets group_targets(struct designer *designer, const struct graph_node *group);
/* Its name; or if it lies in a part, that of the part's use. */
const char *written_name(struct designer *designer, const struct weir_component *component);
/* The folded group that is selected, or NULL. */
const struct graph_node *selected_fold(const struct designer *designer);
/* Puts the marked boxes in a group, or offers what can be done with the selected one. */
void group_selection(struct designer *designer);
void open_group_menu(struct designer *designer);
void rename_group(struct designer *designer);
/* Of the selected wire of a job. */
void edit_task_wire(struct designer *designer);

/* Accepts at once the output that is plainly meant, or else asks. The row's `index` is the output. */
void choose_output(struct designer *designer, const struct weir_component *component, const char *title, bool for_wire,
                   accept_handler *accept);
void steer_wire(struct designer *designer, enum direction direction);
void cancel_wire(struct designer *designer);
void connect_output(struct designer *designer, size_t from, size_t output, size_t target);
void unwire_selection(struct designer *designer);
