/* Sources, and the settings and types that are proposed for them. */
#pragma once

#include "designer/model/entries.h"
#include "weir/propose.h"

/* Proposes for the file that `written` names, keeping to the settings of `component` unless that is NULL. */
bool propose_for_file(const struct edit_context *edit, const char *written, const struct weir_component *component,
                      struct weir_proposal *proposal);
/* Likewise for a source's own file. False, with no message and an empty proposal, if it is no such source or its
 * file cannot be read. */
bool propose_for_source(const struct edit_context *edit, const struct weir_component *source,
                        struct weir_proposal *proposal);
/* The setting with that key, if the user must choose it. */
const struct weir_proposed_setting *open_setting(const struct weir_proposal *proposal, const char *key);
/* Writes the proposed settings, except those that the user must choose. */
bool apply_proposed_settings(const struct edit_context *edit, const char *component,
                             const struct weir_proposal *proposal);

/* Declares the columns that the source has now, unless there are none. One that was declared already keeps its type and
 * spelling. `changes` gets "+ New (int)" and "- Gone", a line each. */
bool declare_columns(const struct edit_context *edit, const struct weir_component *source,
                     const struct weir_schema *columns, struct weir_text *changes);
/* Sets a setting that the file left open. What was proposed under another reading is proposed again: 1.234 is an int
 * or a decimal. A type that the user chose stays. */
bool choose_reading(const struct edit_context *edit, const struct weir_component *source, const char *key,
                    const char *value);
/* Makes rows of another part of a JSON or XML file, and proposes their columns afresh. Either may be NULL. */
bool choose_rows(const struct edit_context *edit, const struct weir_component *source, const char *rows,
                 const char *expand);
/* Points a source at another file, and writes down what is proposed for that. */
bool set_source_file(const struct edit_context *edit, const struct weir_component *source, const char *written);
/* Adds the source that suits the file, named after it. For a SQLite file it adds a connection too.
 * `after` is as for weir_edit_add_component. */
bool add_file_source(const struct edit_context *edit, const char *written, const char *after, struct weir_label *name);
/* `columns` are declared if the connection is on a server, which a check does not contact. */
bool add_table_source(const struct edit_context *edit, const char *connection, const char *table,
                      const struct weir_schema *columns, struct weir_label *name);
