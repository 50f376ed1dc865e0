/* The dialogs that others open, by the file that holds them. */
#pragma once

#include "designer/designer.h"

/* ---- form.c */

void open_form(struct designer *designer, enum owner owner, const char *name);
void ask_new_name(struct designer *designer, enum owner owner, const char *name);

/* ---- property_editors.c */

/* Opens the editor that suits the kind of the subject's property. `intro` may be NULL, for the property's help. */
void edit_property(struct designer *designer, struct subject subject, const char *intro);

/* ---- pickers.c. A picker's `spec` needs only a subject, its words and an answer. */

/* Of the subject's component, from the side that subject.index gives. */
void pick_column(struct designer *designer, struct dialog_spec spec);
void pick_connection(struct designer *designer, struct dialog_spec spec);
/* Of the connection that subject.entry names. */
void pick_table(struct designer *designer, struct dialog_spec spec);
/* Wires what is picked to the subject's property. */
void pick_input(struct designer *designer, struct subject subject, const char *intro);

/* ---- file_picker.c */

/* The answer is a path as seen from `folder`. */
void pick_file(struct designer *designer, struct dialog_spec spec, const char *folder, enum file_purpose purpose);
/* The folder that a project's paths start from. */
const char *project_folder(struct designer *designer);
/* The folder, as the project writes it and with its slash, of the last file that the flow reads; or "". */
const char *usual_folder(struct designer *designer);

/* ---- checklist.c, entry_sheet.c, key_pairs.c, column_grid.c, expression_editor.c */

void open_checklist(struct designer *designer, struct subject subject);
void open_entry_sheet(struct designer *designer, struct subject subject, const char *intro);
void ask_new_entry(struct designer *designer, struct subject subject, const char *intro);
/* Gives the entry that the subject names the row's value. */
bool set_entry_value(struct designer *designer, const struct subject *subject, const struct row *row);
void pick_key_pair(struct designer *designer, struct subject subject, const char *intro);
/* Renames the columns that a join would add twice, and gives whether there were any. */
bool resolve_name_clash(struct designer *designer, const char *name, bool as_own_revision);
void open_column_grid(struct designer *designer, struct subject subject, const char *intro);
/* Lists the kinds of type before `end`. A decimal is offered with the digits of `present`, which may be NULL. */
void offer_types(struct dialog *dialog, const char *present, enum weir_kind end);
/* Of the entry that the subject names. */
void open_expression_editor(struct designer *designer, struct subject subject);

/* ---- guide.c */

void guide_start(struct designer *designer, const char *component);
/* For the sources that were added last: asks only what their files leave open. */
void guide_start_on_files(struct designer *designer, size_t count);
/* Asks the next question, or ends the guide. */
void guide_continue(struct designer *designer);

/* ---- connections.c, parameters.c, flows.c */

void open_connections(struct designer *designer);
/* The simplest first; NULL past the end. */
const struct weir_connection_type *offered_connection_type(size_t index);
/* Gives its name, or NULL. */
const char *add_connection(struct designer *designer, const struct weir_connection_type *type);
void set_up_connection(struct designer *designer, const char *name);
void test_connection(struct designer *designer, const char *connection);
void browse_tables(struct designer *designer, const char *connection);
void rebind_connection(struct designer *designer, const char *connection);
/* NULL stands for every ODBC connection. */
void repoint_connection(struct designer *designer, const char *connection);
void repoint_odbc_connections(struct designer *designer);
void open_parameters(struct designer *designer);
void open_flows(struct designer *designer);

/* ---- palette.c, start_screen.c, past_runs.c, assumptions.c */

void open_palette(struct designer *designer);
void open_help(struct designer *designer);
void open_start_screen(struct designer *designer);
void open_history(struct designer *designer);
void open_comparison(struct designer *designer);
void open_assumptions(struct designer *designer);
