/* Properties that name columns. */
#include "data/columns/schema.h"
#include "plan/component.h"
#include "plan/request.h"

#include <string.h>

bool schema_add(struct weir_arena *arena, struct weir_schema *schema, const char *name, struct weir_type type)
{
    if (!WEIR_ARENA_EXTEND(arena, schema->fields, schema->count))
        return false;
    schema->fields[schema->count++] = (struct weir_field){name, type};
    return weir_schema_index(arena, schema);
}

bool schema_copy(struct weir_arena *arena, struct weir_schema *copy, const struct weir_schema *schema)
{
    size_t capacity = 1; /* as weir_arena_extend expects */
    while (capacity < schema->count)
        capacity *= 2;
    struct weir_schema made = {.fields = WEIR_ARENA_NEW(arena, struct weir_field, capacity), .count = schema->count};
    if (!made.fields)
        return false;
    if (made.count)
        memcpy(made.fields, schema->fields, made.count * sizeof *made.fields);
    bool indexed = schema_index_like(arena, &made, schema);
    *copy = made;
    return indexed;
}

bool check_add_column(struct check *check, const char *key, struct weir_schema *schema, const char *name,
                      struct weir_type type)
{
    if (weir_schema_find(schema, name) < 0)
        return schema_add(check->arena, schema, name, type);
    const struct weir_property *property = key ? weir_property_find(check->settings.properties, key) : NULL;
    if (property && property->kind == WEIR_PROPERTY_PICKS)
        return check_problem(check, key, "there would be two columns named %s; rename one, as %s: {%s2: %s}", name, key,
                             name, name);
    return check_problem(check, key, "there would be two columns named %s; choose another name", name);
}

bool check_column(struct check *check, const char *key, const struct weir_schema *schema, const char *name,
                  size_t *column)
{
    int found = weir_schema_find(schema, name);
    if (found >= 0) {
        *column = (size_t)found;
        return true;
    }
    struct weir_spelling spelling = {.wanted = name};
    struct weir_label names = {0};
    for (size_t i = 0; i < schema->count && check->component->problem_count < MAX_HINTED_PROBLEMS; i++) {
        weir_spelling_offer(&spelling, schema->fields[i].name);
        if (strlen(names.text) < sizeof names.text / 2)
            names = weir_label_format("%s%s %s", names.text, i ? "," : "; there are", schema->fields[i].name);
        else if (i + 1 == schema->count)
            names = weir_label_format("%s and more", names.text);
    }
    check_problem(check, key, "there is no column %s%s", name,
                  spelling.best ? weir_spelling_hint(&spelling).text : names.text);
    return check_problem_was(check, WEIR_ERROR_UNKNOWN_COLUMN);
}

static bool add_picks(struct check *check, const char *key, const struct weir_schema *schema,
                      const struct weir_node *node, const char *new_name, struct picks *picks)
{
    bool found = true;
    if (node->kind != WEIR_SCALAR) {
        for (size_t i = 0; i < node->count; i++)
            found &= add_picks(check, key, schema, &node->items[i], node->items[i].key, picks);
        return found;
    }
    size_t column = 0;
    if (!check_column(check, key, schema, node->text, &column) ||
        !WEIR_ARENA_EXTEND(check->arena, picks->columns, picks->count) ||
        !WEIR_ARENA_EXTEND(check->arena, picks->names, picks->count))
        return false;
    picks->columns[picks->count] = column;
    picks->names[picks->count++] = new_name ? new_name : node->text;
    return true;
}

bool check_picks(struct check *check, const char *key, const struct weir_schema *schema, struct picks *picks)
{
    const struct weir_node *node = setting_node(&check->settings, key);
    *picks = (struct picks){0};
    return !node || add_picks(check, key, schema, node, NULL, picks);
}

bool check_all_but_keys(struct check *check, const struct weir_schema *schema, const struct key_spec *keys,
                        struct picks *picks)
{
    *picks = (struct picks){.columns = WEIR_ARENA_NEW(check->arena, size_t, schema->count),
                            .names = WEIR_ARENA_NEW(check->arena, const char *, schema->count)};
    bool *is_key = WEIR_ARENA_NEW(check->arena, bool, schema->count);
    if (!picks->columns || !picks->names || !is_key)
        return false;
    WEIR_EACH (part, keys->parts, keys->count)
        is_key[part->key.column] = true;
    for (size_t column = 0; column < schema->count; column++) {
        if (is_key[column])
            continue;
        picks->columns[picks->count] = column;
        picks->names[picks->count++] = schema->fields[column].name;
    }
    return true;
}

bool check_column_types(struct check *check, const char *key, struct weir_schema *declared)
{
    size_t count;
    const struct weir_node *entries = setting_items(&check->settings, key, &count);
    bool valid = true;
    *declared = (struct weir_schema){0};
    WEIR_EACH (entry, entries, count) {
        struct weir_type type;
        struct weir_error error;
        if (!weir_type_parse(entry->text, &type, &error))
            valid = check_problem_at(check, key, entry, "%s: %s", entry->key, error.message);
        else if (weir_schema_find(declared, entry->key) >= 0)
            valid = check_problem_at(check, key, entry, "%s is listed twice; case and spaces do not tell columns apart",
                                     entry->key);
        else if (!schema_add(check->arena, declared, entry->key, type))
            return false;
    }
    return valid;
}

bool fail_undeclared_column(const char *name, struct weir_error *error)
{
    return weir_fail_setting(error, "columns",
                             "the column %s is not declared, and strict_columns is set; add it to columns",
                             weir_excerpt(name, strlen(name)).text);
}

bool check_strict_columns(struct check *check, const struct weir_schema *found, const struct weir_schema *declared)
{
    struct weir_schema indexed = *declared;
    struct weir_error error;
    if (!setting_bool(&check->settings, strict_columns_property.key))
        return true;
    if (!weir_schema_index(check->arena, &indexed))
        return false;
    WEIR_EACH (field, found->fields, found->count)
        if (weir_schema_find(&indexed, field->name) < 0)
            return fail_undeclared_column(field->name, &error) || check_error(check, "columns", &error);
    return true;
}

bool check_new_column(struct check *check, const char *key, struct weir_schema *schema, struct weir_type type)
{
    const char *name = setting_text(&check->settings, key);
    if (weir_schema_find(schema, name) >= 0)
        return check_problem(check, key, "there is already a column %s; set %s to another name", name, key);
    return schema_add(check->arena, schema, name, type) && check_link(check, name, 0, NO_COLUMN, false);
}
