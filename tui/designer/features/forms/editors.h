/* What the files of this folder open for one another. */
#pragma once

#include "designer/features/forms/field.h"

/* A picker's `spec` needs only a subject, a title and `accept`. */

/* Of the subject's component, from the side that subject.index gives. */
void pick_column(struct designer *designer, struct dialog_spec spec);
void pick_connection(struct designer *designer, struct dialog_spec spec);
/* Of the connection that subject.entry names. */
void pick_table(struct designer *designer, struct dialog_spec spec);
/* Wires what is picked to the subject's property. */
void pick_input(struct designer *designer, struct subject subject, const char *intro);

void open_checklist(struct designer *designer, struct subject subject);
void open_entry_sheet(struct designer *designer, struct subject subject, const char *intro);
void pick_key_pair(struct designer *designer, struct subject subject, const char *intro);
/* Both offer to make what is typed, if it is new. */
void pick_variable(struct designer *designer, struct dialog_spec spec);
void pick_flow(struct designer *designer, struct dialog_spec spec);
/* For text that may mention variables. */
void open_text_editor(struct designer *designer, struct dialog_spec spec);
/* For a property in Lua or SQL. */
void open_code_editor(struct designer *designer, struct dialog_spec spec);
/* Where a source's file reads more than one way, asks which. False if it does not. */
bool offer_readings(struct designer *designer, struct dialog_spec spec);

/* Declares the columns that were found, and shows what has changed. */
void declare_and_report(struct designer *designer, const struct weir_component *source,
                        const struct weir_schema *columns);
/* Where the flow names columns that the source no longer has, lists what broke. False if it names none. */
bool offer_repairs(struct designer *designer, const struct weir_component *source, const struct weir_schema *found);
/* A check contacts no server, so the columns of a table or query on one are written down. `next` is edited after that,
 * if it has a property. False if the component reads no server. */
bool fetch_server_columns(struct designer *designer, const struct weir_component *component, struct subject next);

void test_connection(struct designer *designer, const char *connection);
void browse_tables(struct designer *designer, const char *connection);
void rebind_connection(struct designer *designer, const char *connection);
