/* Replaces a part of a workbook with a copy that handlers change as it streams by. */
#pragma once

#include "io/xlsx/xml_draft.h"

/* Set the first group of members. Each handler is optional, and is called before its tag is copied. */
struct xml_edit {
    void (*start)(struct xml_edit *edit, const char *name, const char **attributes);
    void (*end)(struct xml_edit *edit, const char *name);
    void *context;
    const char *stand_in; /* as for xml_part */
    const char *appended; /* XML to end the root element with; or NULL */

    /* For `start` to set: leave the element out, or give it this attribute. */
    bool drops;
    const char *attribute;
    struct weir_label value;
    /* For `end` to set: XML to follow the element. */
    const char *after;

    struct xml_part part;
    struct xml_draft *draft;
    unsigned dropped_depth;
    bool is_in_tag;
};

/* Adds XML before the tag. Its elements get the tag's prefix. */
void xml_edit_add(struct xml_edit *edit, const char *xml);
/* The draft and the arena are as for xml_draft_put. */
bool xml_edit_part(struct xml_edit *edit, struct archive *archive, const char *part, struct xml_draft *draft,
                   struct weir_arena *arena, struct weir_error *error);
