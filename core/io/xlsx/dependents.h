/* What in a workbook rests on some of its sheets, directly or through other sheets, names and tables.
 * It goes by whole sheets, so it may find too much, but never too little. */
#pragma once

#include "base/name_table.h"
#include "io/xlsx/workbook.h"

/* A sheet, a defined name or a table. */
struct referent {
    const char *name;
    struct referent **users, *next_in_queue;
    size_t user_count;
    bool is_stale;
    bool is_lost; /* a table of a replaced sheet */
};

struct dependents {
    struct workbook *workbook;
    struct weir_arena arena;
    struct name_table referents;
    struct referent replaced; /* stands for every sheet that is replaced, and for any that cannot be told */
    struct weir_text key;
    uint8_t *used_strings; /* a bit for each shared string that a kept sheet has */
    size_t used_string_bytes;
};

/* Finds what rests on the sheets that are changed. Reads all but those of them that are replaced. Fails if a formula
 * names a table of one of those. Free it even so. */
bool dependents_find(struct dependents *found, struct workbook *workbook, const bool *is_replaced,
                     const bool *is_changed, struct weir_error *error);
/* NULL if the workbook has none of that name. Running out of memory shows in found->key. */
struct referent *dependents_get(struct dependents *found, struct span name, bool is_sheet);
bool dependents_use_string(const struct dependents *found, uint64_t index);
bool fail_lost_table(const struct workbook *workbook, const char *table, const char *user, struct weir_error *error);
void dependents_free(struct dependents *found);
