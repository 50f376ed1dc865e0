/* Reading and setting the property that a subject names, whether of a component, the flow or a connection. */
#pragma once

#include "designer/features/forms/forms.h"
#include "designer/model/entries.h"

/* NULL unless the subject is a component that still exists. */
const struct weir_component *subject_component(const struct designer *designer, const struct subject *subject);
const struct weir_node *subject_node(const struct designer *designer, const struct subject *subject);

const struct weir_node *field_value(const struct designer *designer, const struct subject *subject);
/* Its text, or else its default; NULL if it has neither. */
const char *field_text(const struct designer *designer, const struct subject *subject);
bool field_is_true(const struct designer *designer, const struct subject *subject);
struct entries field_entries(const struct designer *designer, const struct subject *subject, struct weir_arena *arena);
/* The first problem with it, or NULL. With no property, one of the component's that names none. */
const char *field_problem(const struct designer *designer, const struct subject *subject);
/* The columns that it may name. */
const struct weir_schema *field_columns(const struct designer *designer, const struct subject *subject);

/* As commit_edit, and then goes on with the subject's `then`. */
bool field_commit(struct designer *designer, const struct subject *subject, bool set, const char *verb);
/* Each makes one revision. NULL, or no entries, clears the property. */
bool field_set(struct designer *designer, const struct subject *subject, const struct weir_node *value);
bool field_set_text(struct designer *designer, const struct subject *subject, const char *text);
bool field_set_entries(struct designer *designer, const struct subject *subject, const struct entries *entries);
/* Likewise, where that renames a column of the component: what names it downstream follows, if it can. */
bool field_rename_column(struct designer *designer, const struct subject *subject, const struct entries *entries,
                         const char *old, const char *name);

/* Gives the entry that the subject names the row's value. */
bool set_entry_value(struct designer *designer, const struct subject *subject, const struct row *row);
/* Row handlers for a property that has entries. The row's `value` is the entry's name. */
void remove_entry(struct designer *designer, const struct subject *subject, const struct row *row);
void shift_entry(struct designer *designer, const struct subject *subject, const struct row *row);
/* A key's direction, nocase and nopad. */
void open_key_options(struct designer *designer, const struct subject *subject, const struct row *row);

/* Shows the problem of a dialog's field above its rows. */
void note_field_problem(const struct designer *designer, struct dialog *dialog);
