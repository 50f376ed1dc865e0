/* An edit under way: a private copy of the project's tree to change at will, and then commit as one patch. */
#pragma once

#include "project/value.h"

struct draft {
    struct weir_project *project;
    struct weir_arena arena;
    struct weir_node *root;
    struct weir_error *error;
};

/* Every draft ends with draft_finish, even one that failed to begin:
 *     return draft_finish(&draft, draft_begin(&draft, project, error) && change(&draft)); */
bool draft_begin(struct draft *draft, struct weir_project *project, struct weir_error *error);
bool draft_finish(struct draft *draft, bool commit);

/* The map under `key`, made if need be; an error if something else is there. */
struct weir_node *draft_section(struct draft *draft, struct weir_node *map, const char *key);
/* The same at the top level, where the sections have a customary order. */
struct weir_node *draft_top_section(struct draft *draft, const char *key);
/* Removes the map under `key` if it has no entries left. */
void draft_drop_empty(struct weir_node *map, const char *key);
/* The entry of that name, or an error such as "there is no flow X". */
struct weir_node *draft_find(struct draft *draft, struct weir_node *map, const char *what, const char *name);
/* Gives an entry a key that none of its siblings has. */
bool draft_rename(struct draft *draft, struct weir_node *map, struct weir_node *entry, const char *key);
