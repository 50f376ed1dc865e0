/* The same reference, loaded by several Lookups. */
#include "tools/doctor/examination.h"

#include "io/db/database.h"

enum { REFERENCE_WORTH_A_FINDING = 1000 };

static const char *const reference_keys[] = {"reference", "connection", "table", "query", "reference_columns"};

static bool has_own_full_cache(const struct weir_component *component)
{
    return has_role(component, ROLE_LOOKUP) && has_setting(component, "cache", "full") &&
           !weir_node_get(component->node, "as_of") && !has_setting(component, "no_match", "insert") &&
           (setting_of(component, "reference") || setting_of(component, "table") || setting_of(component, "query"));
}

/* Two sources that are set alike are one reference. */
static bool same_reference(const struct weir_component *left, const struct weir_component *right)
{
    if (left->input_count == 2 && right->input_count == 2) {
        const struct weir_input *first = &left->inputs[1], *second = &right->inputs[1];
        return first->output == second->output &&
               (first->from == second->from ||
                (!first->from->input_count && weir_values_equal(first->from->node, second->from->node)));
    }
    for (size_t i = 0; i < WEIR_COUNT(reference_keys); i++)
        if (!same_setting(left, right, reference_keys[i]))
            return false;
    return true;
}

static bool loads_the_same(const struct weir_component *left, const struct weir_component *right)
{
    if (!has_own_full_cache(right) || !same_reference(left, right))
        return false;
    const struct weir_node *first = weir_node_get(left->node, "keys"), *second = weir_node_get(right->node, "keys");
    for (size_t i = 0; i < first->count && first->count == second->count; i++)
        if (!weir_names_match(first->items[i].text, second->items[i].text))
            return false;
    return first->count == second->count;
}

static struct weir_label add_reference_source(struct trial_edit *edit, const struct weir_component *lookup)
{
    const char *table = weir_node_text(lookup->node, "table");
    struct weir_label source = edit_add(edit, "db_source", table ? table : "reference", NULL);
    for (const char *const *key = WEIR_PATH("connection", "table", "query"); *key; key++)
        edit_set(edit, source.text, *key, weir_node_get(lookup->node, *key));
    edit_set(edit, source.text, "columns", weir_node_get(lookup->node, "reference_columns"));
    return source;
}

static void point_at_cache(struct trial_edit *edit, const struct weir_component *lookup,
                           const struct weir_component *first, const char *cache)
{
    for (size_t i = 0; i < WEIR_COUNT(reference_keys); i++)
        edit_set(edit, lookup->name, reference_keys[i], NULL);
    edit_set(edit, lookup->name, "reference_order", NULL);
    edit_set_text(edit, lookup->name, "connection", cache);
    if (lookup->input_count == 2 && lookup->inputs[1].from != first->inputs[1].from &&
        weir_input_source(&lookup->inputs[1])->reader_count == 1)
        edit_remove(edit, lookup->inputs[1].from->name);
}

static const char *with_shared_cache(struct examination *exam, const struct weir_component *first)
{
    const struct weir_node *pairs = weir_node_get(first->node, "keys");
    struct weir_node *keys = weir_value_list(exam->arena);
    for (size_t i = 0; i < pairs->count; i++)
        weir_value_add_text(exam->arena, keys, NULL, pairs->items[i].text);

    struct trial_edit edit = edit_begin(exam);
    struct weir_label cache = {0};
    edit.sound = edit.sound && weir_edit_add_connection(edit.project, "cache", "shared", &cache, &edit.error);
    struct weir_label source = first->input_count == 2 ? weir_label_format("%s", first->inputs[1].written)
                                                       : add_reference_source(&edit, first);
    struct weir_label filler = edit_add(&edit, "cache_transform", "fill_cache", NULL);
    edit_set_text(&edit, filler.text, "input", source.text);
    edit_set_text(&edit, filler.text, "connection", cache.text);
    edit_set(&edit, filler.text, "keys", keys);
    WEIR_EACH (each, first, exam->flow->component_count - first->index)
        if (loads_the_same(first, each))
            point_at_cache(&edit, each, first, cache.text);
    return edit_finish(&edit);
}

/* A cache gives one key's rows as they arrived, and a Lookup of its own may have asked for another order. */
static bool keeps_its_matches(const struct examination *exam, const struct weir_component *lookup)
{
    const struct database_read *read = lookup->internal->facts.database_read;
    if (!read || has_setting(lookup, "duplicates", "error"))
        return true;
    return !read->order.count && (read->query || order_of_read(exam, read) == READ_AS_STORED);
}

/* A cache does not know that its column was a UUID, a real or a char(n). */
static bool may_compare_as_stored(const struct weir_component *lookup)
{
    const struct component_facts *facts = &lookup->internal->facts;
    WEIR_EACH (part, facts->match_keys->parts, facts->database_read ? facts->match_keys->count : 0)
        if (part->is_guid || part->is_single || part->key.nopad)
            return true;
    return false;
}

static const char *caveat_sharing(struct examination *exam, const struct weir_component *first, const char *shared)
{
    WEIR_EACH (each, exam->flow->components, exam->flow->component_count)
        if (loads_the_same(first, each) && !keeps_its_matches(exam, each))
            return SAY("if %s may get the rows of one key in another order", each->name);
    return may_compare_as_stored(first) ? "if each key is spelt exactly as the database gives it"
                                        : caveat_loading(exam, shared, first);
}

void find_repeated_reference(struct examination *exam, const struct weir_component *component)
{
    const struct weir_component_gauge *gauge = gauge_in(&exam->evidence, component);
    uint64_t rows = gauge->counters[WEIR_REFERENCE_ROWS];
    if (!has_own_full_cache(component) || (exam->evidence.complete && rows < REFERENCE_WORTH_A_FINDING))
        return;
    const struct weir_component *same = NULL;
    WEIR_EACH (each, exam->flow->components, exam->flow->component_count)
        if (!same && each != component && loads_the_same(component, each))
            same = each;
    if (!same || same < component)
        return;
    const char *size =
        rows ? SAY(" of %s rows (%s)", weir_count_label(rows).text, weir_size_label(gauge->peak_bytes).text) : "";
    add_finding(exam, "reference_loaded_twice", component, "%s and %s each load and index the same reference%s.",
                component->name, same->name, size);
    const char *shared = with_shared_cache(exam, component);
    if (shared &&
        offer_edit(exam, "load it once, into a cache that they share", shared, caveat_sharing(exam, component, shared)))
        note_for_ssis(exam, "SSIS fills a cache in an earlier data flow, and keeps one row for each key");
}
