/* A project file in memory. Any well-formed YAML opens, so that a half-built flow can be kept; plan.h judges it. */
#pragma once

#include "weir/document.h"

#define WEIR_FORMAT_VERSION 1

struct weir_project;

struct weir_project *weir_project_load(struct weir_host *host, const char *path, struct weir_error *error);
/* `path` need not exist: it names the project in messages, and relative paths start from its folder. */
struct weir_project *weir_project_from_text(struct weir_host *host, const char *path, const char *text,
                                            struct weir_error *error);
void weir_project_free(struct weir_project *project);

struct weir_host *weir_project_host(const struct weir_project *project);
const char *weir_project_path(const struct weir_project *project);
/* The text and nodes are valid until the project is next edited. */
const char *weir_project_text(const struct weir_project *project);
const struct weir_node *weir_project_root(const struct weir_project *project);

/* Replaces the whole text, as undo does. On failure the project is unchanged. */
bool weir_project_set_text(struct weir_project *project, const char *text, struct weir_error *error);
/* Fails if there is a file and its text is not `replaced`. NULL overwrites whatever is there. */
bool weir_project_save(const struct weir_project *project, const char *replaced, struct weir_error *error);
/* Fails if it spells out a password. No edit adds one, but a text editor can. */
bool weir_project_may_be_copied(const struct weir_project *project, struct weir_error *error);
