/* JSON's strings, and the steps of a path into it. */
#pragma once

#include "data/json/json_cursor.h"

/* Decodes the inside of a string that a cursor has passed, into no more bytes than it has, and gives their end.
 * NULL if it holds half of a surrogate pair, which is no character. */
char *json_unescape(char *out, struct span string);
bool fail_half_character(struct weir_error *error);
/* The key that the cursor has just passed, decoded into `room` if need be. Half a character stays as it was written. */
struct span json_key_text(const struct json_cursor *cursor, struct span key, struct weir_text *room);

/* Appends the text as a string, with its quotes. It must be followed by slack. */
void json_add_string(struct weir_text *out, struct span text);
/* Appends valid JSON without its white space. */
void json_add_compact(struct weir_text *out, struct span json);

/* Takes "/name" off a JSON Pointer (RFC 6901), and writes the name to `out`, which has room for all of the pointer. */
struct span json_pointer_step(const char **pointer, char *out);
/* The element that a step names; SIZE_MAX if it is no number. */
size_t json_step_index(struct span step);
