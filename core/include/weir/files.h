/* Reading and writing small files whole. */
#pragma once

#include "weir/text.h"

/* Appends the file to `content`. One longer than `limit` bytes is refused. */
bool weir_file_load(struct weir_host *host, const char *path, size_t limit, struct weir_text *content,
                    struct weir_error *error);
/* Replaces the file atomically and durably. It keeps its permissions, and a symbolic link is followed. */
bool weir_file_store(struct weir_host *host, const char *path, const char *bytes, size_t length,
                     struct weir_error *error);
/* The same, but only in place of the text `expected`, or of no file. */
bool weir_file_update(struct weir_host *host, const char *path, const char *expected, const char *bytes, size_t length,
                      struct weir_error *error);
bool weir_file_can_be_stored(struct weir_host *host, const char *path, struct weir_error *error);
bool weir_file_exists(const char *path);
/* What follows the last slash. */
const char *weir_path_base_name(const char *path);
/* `extension` is written with its dot, and matches in any case. */
bool weir_path_has_extension(const char *path, const char *extension);
/* Appends the path of `name` in weir's folder under $XDG_STATE_HOME, making that folder, private, if need be. */
bool weir_state_path(const char *name, struct weir_text *path, struct weir_error *error);
