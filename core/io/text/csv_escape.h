/* Backslash escapes: reading them, and noticing them in a file that is read without. */
#pragma once

#include "io/text/csv_row.h"

/* Reads a field as it is written, with any quotes around it, into `room`, which is as long. Where backslashes escape
 * anywhere, \N alone is NULL, so every other field that is empty or has an escape comes back as quoted. */
struct table_field csv_unescape(const struct csv_dialect *dialect, struct table_field written, char *room);

/* The kind of escapes that would explain a row with a bad quote or the wrong number of fields, or ESCAPE_UNSET. */
enum escape_rule csv_escape_in_bad_row(const struct csv_dialect *dialect, const struct found_row *row);
/* Whether a field without quotes holds some, and has a backslash before each. */
bool field_escapes_quotes(const struct csv_dialect *dialect, struct table_field field);

/* Whether any field of the text could be \N. */
bool text_may_have_null_escape(struct span text);
