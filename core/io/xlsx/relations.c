#include "io/xlsx/relations.h"

#include <string.h>

enum { MAX_RELATIONS = 10000 };

struct relation_reader {
    struct relations *relations;
    const char *owner;
    struct weir_arena *arena;
};

/* Takes each . and .. out of a path. */
static const char *resolve_dots(char *path)
{
    char *out = path;
    for (const char *in = path; in && *in;) {
        size_t length = strcspn(in, "/"), taken = length + (in[length] == '/');
        if (length == 2 && in[0] == '.' && in[1] == '.') {
            for (out -= out > path; out > path && out[-1] != '/';)
                out--;
        } else if (length > 1 || (length == 1 && in[0] != '.')) {
            out = (char *)memmove(out, in, taken) + taken;
        }
        in += taken;
    }
    if (out)
        *out = '\0';
    return path;
}

static bool start_relation(struct xml_part *part, const char *name, const char **attributes)
{
    struct relation_reader *listing = part->context;
    struct relations *relations = listing->relations;
    struct weir_arena *arena = listing->arena;
    const char *type = attribute_value(attributes, "Type"), *target = attribute_value(attributes, "Target");
    if (strcmp(name, "Relationship") != 0 || strcmp(weir_path_base_name(type), "hyperlink") == 0 ||
        strcmp(attribute_value(attributes, "TargetMode"), "External") == 0)
        return true;
    if (!xml_part_has_room(part, relations->count, MAX_RELATIONS) ||
        !WEIR_ARENA_EXTEND(arena, relations->items, relations->count))
        return false;
    int folder_length = target[0] == '/' ? 0 : (int)(weir_path_base_name(listing->owner) - listing->owner);
    relations->is_strict |= weir_starts_with(type, "http://purl.oclc.org/");
    relations->items[relations->count++] = (struct part_relation){
        .id = weir_arena_format(arena, "%.100s", attribute_value(attributes, "Id")),
        .type = weir_arena_format(arena, "%.100s", weir_path_base_name(type)),
        .part = resolve_dots(weir_arena_format(arena, "%.*s%.500s", folder_length, listing->owner, target))};
    return !arena->exhausted;
}

const char *relations_part(const char *owner, struct weir_arena *arena)
{
    const char *base = weir_path_base_name(owner);
    return weir_arena_format(arena, "%.*s_rels/%s.rels", (int)(base - owner), owner, base);
}

bool relations_read(struct relations *relations, struct archive *archive, const char *owner, struct weir_arena *arena,
                    struct weir_error *error)
{
    *relations = (struct relations){0};
    struct xml_part part = {start_relation, .context = &(struct relation_reader){relations, owner, arena}};
    const char *name = relations_part(owner, arena);
    return name && (archive_find(archive, name) < 0 || xml_part_read(&part, archive, name, error));
}

const struct part_relation *relation_find(const struct relations *relations, const char *type, const char *id)
{
    WEIR_EACH (relation, relations->items, relations->count)
        if ((!id || strcmp(relation->id, id) == 0) && (!type || strcmp(relation->type, type) == 0))
            return relation;
    return NULL;
}

const char *related_part(const struct relations *relations, const char *type)
{
    const struct part_relation *relation = relation_find(relations, type, NULL);
    return relation ? relation->part : NULL;
}
