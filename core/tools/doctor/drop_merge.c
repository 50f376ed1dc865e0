/* Rewrites   Lookup -> match ----------------------> Merge
 *                   -> no_match -> Derived Column -> Merge
 * as         Lookup (ignoring misses) -> Derived Column (on the misses only) -> Select.
 *
 * A looked-up value may be NULL in a row that matched, so it cannot tell the misses. The reference's key can: it is
 * looked up as one more column, which the Select, under the Merge's name, drops again. */
#include "tools/doctor/examination.h"

#include "weir/expression.h"

#include <string.h>

#define FOUND_KEY "FoundKey"

struct rejoin {
    const struct weir_input *matches;
    const struct weir_component *lookup;
    const struct weir_component *defaults;      /* a Derived Column that is all that lies before the Merge, or NULL */
    const struct weir_component *second_lookup; /* a Lookup that the misses pass, or NULL */
    size_t branch_length;                       /* how many components they pass, other than Selects */
};

static bool is_only_reader(const struct weir_input *input, enum component_role role, const char *output)
{
    const struct weir_output *source = weir_input_source(input);
    return has_role(input->from, role) && strcmp(source->name, output) == 0 && source->reader_count == 1;
}

/* An import puts Selects before a Merge, which SSIS does without. */
static const struct weir_input *before_selects(const struct weir_input *input)
{
    while (is_only_reader(input, ROLE_PROJECTION, "output"))
        input = input->from->inputs;
    return input;
}

/* Whether every miss, and nothing else, comes to this input. */
static bool follow_misses(const struct weir_input *input, struct rejoin *rejoin)
{
    const struct weir_input *at = before_selects(input);
    for (; at->from != rejoin->lookup; at = before_selects(at->from->inputs), rejoin->branch_length++) {
        if (!rejoin->second_lookup && is_only_reader(at, ROLE_LOOKUP, "match") &&
            has_setting(at->from, "no_match", "ignore"))
            rejoin->second_lookup = at->from;
        else if (!is_only_reader(at, ROLE_DERIVATION, "output"))
            return false;
        if (reader_count(at->from) > 1 || has_setting(at->from, "duplicates", "all"))
            return false;
    }
    if (has_role(input->from, ROLE_DERIVATION) && at == input->from->inputs)
        rejoin->defaults = input->from;
    return is_only_reader(at, ROLE_LOOKUP, "no_match");
}

static bool find_rejoin(const struct weir_component *merge, struct rejoin *rejoin)
{
    for (size_t matched = 0; has_role(merge, ROLE_MERGE) && merge->input_count == 2 && matched < 2; matched++) {
        const struct weir_input *matches = before_selects(&merge->inputs[matched]);
        *rejoin = (struct rejoin){.matches = matches, .lookup = matches->from};
        if (!is_only_reader(matches, ROLE_LOOKUP, "match") || weir_node_get(matches->from->node, "as_of") ||
            !follow_misses(&merge->inputs[!matched], rejoin))
            continue;
        if (matches != &merge->inputs[matched])
            rejoin->defaults = NULL;
        return true;
    }
    return false;
}

/* Where keys tie, the Merge puts one input's rows first, but a single path would keep them as they came. */
static bool may_tie(const struct weir_component *merge, const struct rejoin *rejoin)
{
    if (!merge->internal->runnable)
        return true;
    const struct weir_order order = {weir_input_source(rejoin->matches)->order.keys, merge->outputs[0].order.count};
    const struct key_spec *keys = rejoin->lookup->internal->facts.match_keys;
    WEIR_EACH (part, keys->parts, keys->count)
        if (!order_implies(&order, part->key))
            return !never_ties(rejoin->lookup->inputs, order.count);
    return false;
}

/* The key is NULL for a miss alone, unless NULL matches or an error is ignored. Two spellings of one key would make
 * equal rows differ. And ROWHASH() would take in the new columns. */
static bool key_tells_misses(const struct rejoin *rejoin)
{
    const struct key_spec *keys = rejoin->lookup->internal->facts.match_keys;
    const struct weir_node *columns = weir_node_get(rejoin->defaults->node, "columns");
    WEIR_EACH (column, columns->items, columns->count)
        if (strcasestr(column->text, "ROWHASH"))
            return false;
    WEIR_EACH (part, keys->parts, has_setting(rejoin->lookup, "duplicates", "error") ? keys->count : 0)
        if (part->key.nocase || part->key.nopad || part->peer.kind == WEIR_FLOAT)
            return false;
    return !has_setting(rejoin->lookup, "nulls_equal", "true") && !has_setting(rejoin->lookup, "on_error", "ignore");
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
        weir_value_add_text(arena, columns, old->items[i].key, weir_text_keep(&text, arena));
    }
    return columns;
}

static const char *without_the_merge(struct examination *exam, const struct weir_component *merge, struct rejoin rejoin)
{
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

bool offer_dropping_merge(struct examination *exam, const struct weir_component *merge)
{
    struct rejoin rejoin;
    if (!find_rejoin(merge, &rejoin))
        return false;
    const char *lookup = rejoin.lookup->name;
    bool ties = may_tie(merge, &rejoin);
    /* The Select names every column, so all of them must be known. */
    if (rejoin.defaults && !ties && exam->reaches_sources && key_tells_misses(&rejoin))
        offer_edit(
            exam, SAY("drop the Merge (in SSIS too): let %s ignore misses, and fill in the default afterwards", lookup),
            without_the_merge(exam, merge, rejoin), NULL);
    const char *then =
        rejoin.second_lookup
            ? SAY("Put the Lookup %s next on that path, also ignoring failure, and then a Derived Column that takes "
                  "its values where that key is NULL%s",
                  rejoin.second_lookup->name,
                  rejoin.branch_length > 1 ? ". Keep the branch's own Derived Columns around it, and "
                                             "have them change only those rows"
                                           : "")
            : "Put a Derived Column next on that path, which fills in the defaults where that key is NULL";
    ADVISE("in SSIS: set the Lookup %s to \"Ignore failure\", and have it return the reference's key too. %s. Then "
           "delete the Merge %s%s",
           lookup, then, merge->name, ties ? ", " TIES_MAY_MOVE : "");
    return true;
}
