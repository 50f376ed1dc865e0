/* What several rules ask of the plan. */
#include "doctor/examination.h"

#include "plan/settings.h"

#include <string.h>
#include <strings.h>

bool is_type(const struct weir_component *component, const char *type)
{
    return strcmp(component->type->name, type) == 0;
}

const char *setting_of(const struct examination *exam, const struct weir_component *component, const char *key)
{
    return setting_text(&(struct settings){component->node, component->type->properties, exam->plan}, key);
}

bool setting_is(const struct examination *exam, const struct weir_component *component, const char *key,
                const char *value)
{
    const char *text = setting_of(exam, component, key);
    bool given, wanted;
    if (text_as_bool(value, &wanted) && text_as_bool(text, &given))
        return given == wanted;
    return text && strcasecmp(text, value) == 0;
}

static bool is_key(const struct weir_order *keys, size_t column)
{
    for (size_t i = 0; i < keys->count; i++)
        if (keys->keys[i].column == column)
            return true;
    return false;
}

const char *index_statement(struct examination *exam, const char *table, const struct weir_schema *schema,
                            const struct weir_order *keys)
{
    struct weir_text sql = {.memory = exam->arena->memory};
    weir_text_add(&sql, "CREATE INDEX ");
    weir_text_add_quoted(&sql, weir_label_format("%s_by_%s", table, schema->fields[keys->keys[0].column].name).text,
                         '"');
    weir_text_add(&sql, " ON ");
    weir_text_add_quoted(&sql, table, '"');
    for (size_t i = 0; i < keys->count; i++) {
        weir_text_add(&sql, i ? ", " : " (");
        weir_text_add_quoted(&sql, schema->fields[keys->keys[i].column].name, '"');
        weir_text_add(&sql, keys->keys[i].descending ? " DESC" : "");
    }
    for (size_t column = 0; column < schema->count; column++) {
        if (is_key(keys, column))
            continue;
        weir_text_add(&sql, ", ");
        weir_text_add_quoted(&sql, schema->fields[column].name, '"');
    }
    weir_text_add(&sql, ")");
    return weir_text_finish(&sql, exam->arena);
}
