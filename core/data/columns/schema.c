#include "data/columns/schema.h"

#include "base/folding.h"

#include <string.h>

/* Fewer columns are as quickly searched one by one. */
enum { MIN_INDEXED = 16 };

/* A hash table of the first `count` names. Schemas are copied by value and given other fields, so it says whose. */
struct weir_name_index {
    const struct weir_field *fields;
    size_t count, capacity;
    uint32_t slots[]; /* a column's number from 1 */
};

static uint32_t *find_slot(struct weir_name_index *index, const char *name)
{
    size_t mask = index->capacity - 1, place = name_hash(name) & mask;
    while (index->slots[place] && !weir_names_match(index->fields[index->slots[place] - 1].name, name))
        place = (place + 1) & mask;
    return &index->slots[place];
}

static struct weir_name_index *index_of(const struct weir_schema *schema)
{
    return schema->index && schema->index->fields == schema->fields ? schema->index : NULL;
}

bool weir_schema_index(struct weir_arena *arena, struct weir_schema *schema)
{
    if (schema->count < MIN_INDEXED)
        return true;
    struct weir_name_index *index = index_of(schema);
    if (!index || 2 * schema->count > index->capacity) {
        size_t capacity = MIN_INDEXED;
        while (capacity < 2 * schema->count)
            capacity *= 2;
        if (!(index = weir_arena_alloc(arena, 1, sizeof *index + capacity * sizeof *index->slots)))
            return false;
        *index = (struct weir_name_index){.fields = schema->fields, .capacity = capacity};
        schema->index = index;
    }
    for (; index->count < schema->count; index->count++) {
        uint32_t *slot = find_slot(index, schema->fields[index->count].name);
        if (!*slot)
            *slot = (uint32_t)index->count + 1;
    }
    return true;
}

bool schema_index_like(struct weir_arena *arena, struct weir_schema *copy, const struct weir_schema *original)
{
    const struct weir_name_index *index = index_of(original);
    if (index && index->count <= copy->count) {
        size_t size = sizeof *index + index->capacity * sizeof *index->slots;
        if (!(copy->index = weir_arena_alloc(arena, 1, size)))
            return false;
        memcpy(copy->index, index, size);
        copy->index->fields = copy->fields;
    }
    return weir_schema_index(arena, copy);
}

int weir_schema_find(const struct weir_schema *schema, const char *name)
{
    struct weir_name_index *index = index_of(schema);
    uint32_t number = index ? *find_slot(index, name) : 0;
    if (number)
        return number <= schema->count ? (int)number - 1 : -1;
    for (size_t i = index ? index->count : 0; i < schema->count; i++)
        if (weir_names_match(schema->fields[i].name, name))
            return (int)i;
    return -1;
}

bool weir_schemas_equal(const struct weir_schema *left, const struct weir_schema *right)
{
    if (left->count != right->count)
        return false;
    for (size_t i = 0; i < left->count; i++)
        if (strcmp(left->fields[i].name, right->fields[i].name) != 0 ||
            !weir_types_equal(left->fields[i].type, right->fields[i].type))
            return false;
    return true;
}
