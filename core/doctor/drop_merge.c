/* Rewrites   Lookup -> match ----------------------> Merge
 *                   -> no_match -> Derived Column -> Merge
 * as         Lookup (ignoring misses) -> Derived Column (on the misses only) -> Select.
 *
 * A looked-up value may be NULL in a row that matched, so it cannot tell the misses. The reference's key can: it is
 * looked up as one more column, which the Select, under the Merge's name, drops again. */
#include "doctor/examination.h"

#include "weir/expression.h"

#include <string.h>

#define FOUND_KEY "FoundKey"

struct rejoin {
    const struct weir_component *lookup, *defaults;
};

static bool is_only_reader(const struct weir_input *input, const char *type, const char *output)
{
    const struct weir_output *source = weir_input_source(input);
    return is_type(input->from, type) && strcmp(source->name, output) == 0 && source->reader_count == 1 &&
           source->known;
}

static bool find_rejoin(const struct examination *exam, const struct weir_component *merge, struct rejoin *rejoin)
{
    for (size_t matched = 0; merge->input_count == 2 && matched < 2; matched++) {
        const struct weir_input *other = &merge->inputs[!matched];
        *rejoin = (struct rejoin){merge->inputs[matched].from, other->from};
        if (is_only_reader(&merge->inputs[matched], "lookup", "match") &&
            is_only_reader(other, "derived_column", "output") &&
            is_only_reader(other->from->inputs, "lookup", "no_match") && other->from->inputs[0].from == rejoin->lookup)
            return !setting_is(exam, rejoin->lookup, "nulls_equal", "true") && merge->outputs[0].known;
    }
    return false;
}

/* The key as the reference names it, without nocase or nopad after it. */
static const char *reference_key(const struct weir_component *lookup)
{
    const char *written = weir_node_get(lookup->node, "keys")->items[0].text;
    struct weir_label name = weir_label_format("%s", written);
    for (char *space; weir_schema_find(&lookup->other_side, name.text) < 0; *space = '\0')
        if (!(space = strrchr(name.text, ' ')))
            return written;
    return lookup->other_side.fields[weir_schema_find(&lookup->other_side, name.text)].name;
}

static const struct weir_node *columns_with_key(struct weir_arena *arena, const struct weir_component *lookup)
{
    const struct weir_node *picked = weir_node_get(lookup->node, "columns");
    const struct weir_schema *matched = &lookup->outputs[0].schema;
    struct weir_node *columns = weir_value_list(arena), *key = weir_value_map(arena);
    if (!picked || picked->is_null) {
        for (size_t i = weir_input_source(lookup->inputs)->schema.count; i < matched->count; i++)
            weir_value_add_text(arena, columns, NULL, matched->fields[i].name);
    } else if (picked->kind == WEIR_LIST) {
        columns = weir_value_copy(arena, picked);
    } else {
        weir_value_add(arena, columns, NULL, picked);
    }
    weir_value_add_text(arena, key, FOUND_KEY, reference_key(lookup));
    weir_value_add(arena, columns, NULL, key);
    return columns;
}

static const struct weir_node *defaults_for_misses(struct weir_arena *arena, const struct weir_component *defaults)
{
    const struct weir_node *old = weir_node_get(defaults->node, "columns");
    struct weir_node *columns = weir_value_map(arena);
    for (size_t i = 0; i < old->count; i++) {
        struct weir_text text = {.memory = arena->memory};
        weir_text_format(&text, "ISNULL(" FOUND_KEY ") ? (%s) : ", old->items[i].text);
        weir_expression_add_name(&text, old->items[i].key);
        const char *expression = weir_text_finish(&text, arena);
        if (expression)
            weir_value_add_text(arena, columns, old->items[i].key, expression);
    }
    return columns;
}

const char *without_the_merge(struct examination *exam, const struct weir_component *merge)
{
    struct rejoin rejoin;
    if (!find_rejoin(exam, merge, &rejoin))
        return NULL;
    struct weir_node *kept = weir_value_list(exam->arena);
    for (size_t i = 0; i < merge->outputs[0].schema.count; i++)
        weir_value_add_text(exam->arena, kept, NULL, merge->outputs[0].schema.fields[i].name);

    struct trial_edit edit = edit_begin(exam);
    edit_set_text(&edit, rejoin.lookup->name, "no_match", "ignore");
    edit_set(&edit, rejoin.lookup->name, "columns", columns_with_key(exam->arena, rejoin.lookup));
    edit_set_text(&edit, rejoin.defaults->name, "input", rejoin.lookup->name);
    edit_set(&edit, rejoin.defaults->name, "columns", defaults_for_misses(exam->arena, rejoin.defaults));
    edit_set(&edit, rejoin.defaults->name, "max_buffer_rows", NULL);
    edit_set(&edit, merge->name, "inputs", NULL);
    edit_set(&edit, merge->name, "fill_missing", NULL);
    edit_set_text(&edit, merge->name, "type", "select");
    edit_set_text(&edit, merge->name, "input", rejoin.defaults->name);
    edit_set(&edit, merge->name, "columns", kept);
    return edit_finish(&edit);
}
