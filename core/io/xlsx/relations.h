/* The links from one part of a workbook to others. */
#pragma once

#include "io/xlsx/xml_part.h"

struct part_relation {
    const char *id, *type; /* only the last word of the type */
    const char *part;
};

struct relations {
    struct part_relation *items;
    size_t count;
    bool is_strict; /* Strict Open XML, which has namespaces of its own */
};

/* The part that lists them. `owner` is a part, or "" for the package. NULL when out of memory. */
const char *relations_part(const char *owner, struct weir_arena *arena);
/* Links that lead out of the file are left out. */
bool relations_read(struct relations *relations, struct archive *archive, const char *owner, struct weir_arena *arena,
                    struct weir_error *error);
/* The first of that type and id; either may be NULL for any. */
const struct part_relation *relation_find(const struct relations *relations, const char *type, const char *id);
const char *related_part(const struct relations *relations, const char *type);
