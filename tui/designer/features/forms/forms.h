/* The forms of components, tasks, flows, jobs and connections, and an editor for each kind of property. */
#pragma once

#include "designer/shell/shell.h"

void open_form(struct designer *designer, enum owner owner, const char *name);
void ask_new_name(struct designer *designer, enum owner owner, const char *name);
/* Likewise, in a sheet of flows or connections. */
void rename_owner_row(struct designer *designer, const struct subject *subject, const struct row *row);
void swap_inputs_of(struct designer *designer, const char *name);

/* Opens the editor that suits the kind of the subject's property. `intro` may be NULL, for the property's help. */
void edit_property(struct designer *designer, struct subject subject, const char *intro);
/* `spec` needs a subject, a title, the initial text and `accept`. */
void open_expression_editor(struct designer *designer, struct dialog_spec spec);
/* The subject's property lists the functions. A row's item is a name for the result, or NULL. */
void pick_aggregate(struct designer *designer, struct dialog_spec spec);
void ask_new_entry(struct designer *designer, struct subject subject, const char *intro);
void open_column_grid(struct designer *designer, struct subject subject, const char *intro);
/* For subject.entry: a column of the subject's property, or a parameter if it has none. subject.answer is the declared
 * type, or NULL; a decimal is offered with its digits. */
void pick_type(struct designer *designer, struct subject subject, const char *current, accept_handler *accept);
/* Renames the columns that a join would add twice, and gives whether there were any. */
bool resolve_name_clash(struct designer *designer, const char *name, bool as_own_revision);
/* Declares the columns that a source has now, and reports what broke. False if the user must first say how its file is
 * to be read. */
bool refresh_columns(struct designer *designer, const struct weir_component *source);
/* The same list, where a source upstream has lost a column that it never declared. False if none has. */
bool offer_upstream_repairs(struct designer *designer, const struct weir_component *component);
/* Whether it has a table or query whose columns can be declared. */
bool reads_database(const struct weir_component *component);
bool is_dimension(const struct weir_component *component);
/* A destination's mapping, or the dimension wizard. */
bool has_table_page(const struct weir_component *component);
void open_table_page(struct designer *designer, const struct weir_component *component);

/* The simplest first; NULL past the end. */
const struct weir_connection_type *offered_connection_type(size_t index);
/* Gives its name, or NULL. */
const char *add_connection(struct designer *designer, const struct weir_connection_type *type);
void set_up_connection(struct designer *designer, const char *name);
/* NULL stands for every ODBC connection. */
void repoint_connection(struct designer *designer, const char *connection);
