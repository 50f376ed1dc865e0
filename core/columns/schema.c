#include "weir/types.h"

#include <string.h>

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
