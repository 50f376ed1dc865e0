/* Order that is lost though it is wanted, and order that is made though it was there. */
#include "tools/doctor/examination.h"

#include "io/db/database.h"

/* A few rows may well be in order by chance, and cost nothing to sort. */
enum { ROWS_WORTH_A_FINDING = 1000, ROWS_WORTH_AN_INDEX = 100000 };

static bool arrives_as_wanted(struct examination *exam, const struct weir_component *reader)
{
    const struct weir_output *path = weir_input_source(reader->inputs);
    if (has_role(reader, ROLE_SORT))
        return reader->outputs[0].known && order_starts_with(&path->order, &reader->outputs[0].order);
    size_t count;
    const struct weir_node *wanted = setting_items(&(struct settings){.node = reader->node}, "order", &count);
    for (size_t i = 0; i < count && count <= path->order.count; i++) {
        struct weir_text key = {.memory = exam->arena->memory};
        weir_order_describe(&key, &(struct weir_order){&path->order.keys[i], 1}, &path->schema);
        if (!weir_names_match(weir_text_keep(&key, exam->arena), wanted[i].text))
            return false;
    }
    return count <= path->order.count;
}

/* A reader that lacks the order it wants now, and would have it in the other flow. */
static const struct weir_component *gains_order(struct examination *exam, const struct weir_flow *other)
{
    for (size_t i = 0; i < exam->flow->component_count; i++) {
        const struct weir_component *reader = &exam->flow->components[i];
        if (reader->input_count && !arrives_as_wanted(exam, reader) && arrives_as_wanted(exam, &other->components[i]))
            return reader;
    }
    return NULL;
}

/* Whether the order of the union's rows matters to nothing but the reader. */
static bool leads_only_to(const struct weir_component *union_all, const struct weir_component *reader)
{
    for (const struct weir_component *at = reader->inputs[0].from; reader_count(at) == 1; at = at->inputs[0].from) {
        if (at == union_all)
            return true;
        if (!traits_of(at)->is_row_by_row || traits_of(at)->is_order_sensitive ||
            writes_to_database(traits_of(at), at->node))
            break;
    }
    return false;
}

static const char *caveat_merging(struct examination *exam, const struct weir_component *union_all,
                                  const struct weir_component *reader)
{
    /* Where a destination wants the order, the flow fails as it is. */
    if (!has_role(reader, ROLE_SORT))
        return NULL;
    if (!leads_only_to(union_all, reader))
        return "if its rows may come in another order";
    struct trial_edit unchanged = edit_begin(exam);
    return caveat_ties(exam, &unchanged, reader);
}

void find_lost_order(struct examination *exam, const struct weir_component *component)
{
    const char *merged = has_role(component, ROLE_UNION) ? with_setting(exam, component, "type", "merge") : NULL;
    struct weir_plan *plan = merged ? plan_of_text(exam, merged) : NULL;
    const struct weir_component *reader = plan ? gains_order(exam, plan->flows) : NULL;
    for (size_t i = 0; reader && exam->for_ssis && i < component->input_count; i++)
        if (!ssis_knows_order(&component->inputs[i], plan->flows->components[component->index].outputs[0].order.count))
            reader = NULL;
    weir_plan_free(plan);
    if (!reader)
        return;
    add_finding(exam, "lost_order", component, "the inputs of %s are in order, and Union All loses it. %s %s.",
                component->name, reader->name,
                has_role(reader, ROLE_SORT) ? "then holds every row to restore it"
                                            : "wants that order, and fails without it");
    offer_edit(exam, SAY("make %s a Merge, which keeps the order", component->name), merged,
               caveat_merging(exam, component, reader));
    if (component->input_count > 2)
        note_for_ssis(exam, "a Merge in SSIS takes two inputs, so chain several");
}

static const char *describe_cost(struct examination *exam, const struct weir_component *sort)
{
    const struct weir_component_gauge *gauge = gauge_in(&exam->evidence, sort);
    if (!gauge->rows_in)
        return "every row";
    return SAY("%s rows (%s)", projected_rows(&exam->evidence, gauge->rows_in).text,
               projected_bytes(&exam->evidence, gauge->peak_bytes + gauge->spilled_bytes).text);
}

static const char *with_declared_order(struct examination *exam, const struct weir_component *sort,
                                       const struct weir_component *source)
{
    const struct weir_output *sorted = &sort->outputs[0];
    struct weir_node *positions = weir_value_map(exam->arena);
    for (size_t i = 0; i < sorted->order.count; i++) {
        const struct weir_key *key = &sorted->order.keys[i];
        weir_value_add_text(exam->arena, positions, sorted->schema.fields[key->column].name,
                            SAY("%s%zu%s%s", key->descending ? "-" : "", i + 1, key->nocase ? " nocase" : "",
                                key->nopad ? " nopad" : ""));
    }
    struct trial_edit edit = edit_begin(exam);
    edit_set_text(&edit, source->name, "is_sorted", "true");
    edit_set(&edit, source->name, "sort_key_position", positions);
    edit_remove(&edit, sort->name);
    return edit_finish(&edit);
}

static void report_sorted_data(struct examination *exam, const struct weir_component *sort,
                               const struct weir_component *source)
{
    bool keeps_its_order = order_starts_with(&sort->outputs[0].order, &source->outputs[0].order);
    const char *declared = keeps_its_order ? with_declared_order(exam, sort, source) : NULL;
    if (!declared)
        return;
    add_finding(exam, "needless_sort", sort,
                "%s holds %s, but all %s that were read from %s came in that order already.", sort->name,
                describe_cost(exam, sort), weir_count_label(gauge_in(&exam->evidence, sort)->rows_in).text,
                source->name);
    offer_edit(exam, SAY("mark %s as sorted, which every run verifies, and remove %s", source->name, sort->name),
               declared, caveat_running(exam, declared, source));
    note_for_ssis(exam, "SSIS does not verify IsSorted, and orders text by its locale");
}

/* The keys that the source already asks for go last, so that they still break the Sort's ties. */
static struct trial_edit ask_for_order(struct examination *exam, const struct weir_component *sort,
                                       const struct weir_component *source)
{
    const struct weir_order *sorted = &sort->outputs[0].order, *asked = &source->outputs[0].order;
    struct weir_node *keys = weir_value_list(exam->arena);
    size_t count;
    const struct weir_node *items = setting_items(&(struct settings){.node = sort->node}, "keys", &count);
    for (size_t i = 0; i < count; i++)
        weir_value_add_text(exam->arena, keys, NULL, items[i].text);
    items = setting_items(&(struct settings){.node = source->node}, "order_by", &count);
    for (size_t i = 0; i < count; i++)
        if (!order_implies(sorted, asked->keys[i]))
            weir_value_add_text(exam->arena, keys, NULL, items[i].text);
    struct trial_edit edit = edit_begin(exam);
    edit_set(&edit, source->name, "order_by", keys);
    return edit;
}

/* SQLite keeps a table's ties as they are stored. But it may hold one instant in several spellings, and one decimal
 * as several floats. */
static bool keeps_ties(const struct weir_output *sorted, enum read_order order)
{
    WEIR_EACH (key, sorted->order.keys, sorted->order.count) {
        enum weir_kind kind = sorted->schema.fields[key->column].type.kind;
        if (kind != WEIR_TEXT && kind != WEIR_INT && kind != WEIR_FLOAT)
            return false;
    }
    return order == READ_AS_STORED;
}

static const char *caveat_database_sort(struct examination *exam, const struct weir_component *sort,
                                        const struct weir_component *source, const char *unsorted)
{
    enum read_order order = order_of_read(exam, source->internal->facts.database_read);
    if (order == READ_AS_A_QUERY || reader_count(source) > 1)
        return TIES_MAY_MOVE;
    if (keeps_ties(&sort->outputs[0], order))
        return caveat_running(exam, unsorted, source);
    struct trial_edit edit = ask_for_order(exam, sort, source);
    return caveat_ties(exam, &edit, sort);
}

static void report_database_sort(struct examination *exam, const struct weir_component *sort,
                                 const struct weir_component *source)
{
    const char *table = setting_of(source, "table");
    struct trial_edit edit = ask_for_order(exam, sort, source);
    edit_remove(&edit, sort->name);
    const char *unsorted = edit_finish(&edit);
    if (!unsorted)
        return;
    add_finding(exam, "sort_in_database", sort,
                "%s holds %s before it gives one, and the database behind %s could give them in order.", sort->name,
                describe_cost(exam, sort), source->name);
    offer_edit(exam, SAY("have %s ask for that order with ORDER BY, and remove %s", source->name, sort->name), unsorted,
               caveat_database_sort(exam, sort, source, unsorted));
    note_for_ssis(exam, "in SSIS, also set IsSorted and SortKeyPosition, and see that text sorts as SSIS compares it");
    if (table)
        ADVISE("then spare the database the sort, with a covering index: %s",
               index_statement(exam, table, &sort->outputs[0].schema, &sort->outputs[0].order));
}

/* After a write to a database, a Sort also makes what follows wait until every statement has run. */
static bool follows_writes(struct examination *exam, const struct weir_component *sort)
{
    const bool *feeds = weir_flow_upstream(exam->flow, sort, exam->arena);
    WEIR_EACH (each, exam->flow->components, exam->flow->component_count)
        if (!feeds || (feeds[each->index] && writes_to_database(traits_of(each), each->node)))
            return true;
    return false;
}

static void report_known_order(struct examination *exam, const struct weir_component *sort)
{
    if (follows_writes(exam, sort) || (exam->for_ssis && !ssis_knows_order(sort->inputs, sort->outputs[0].order.count)))
        return;
    add_finding(exam, "needless_sort", sort, "%s holds %s, though %s has already put them in that order.", sort->name,
                describe_cost(exam, sort), weir_input_source(sort->inputs)->ordered_by);
    struct trial_edit edit = edit_begin(exam);
    edit_remove(&edit, sort->name);
    if (!offer_edit(exam, SAY("remove %s", sort->name), edit_finish(&edit), NULL))
        ADVISE("remove %s, if a later Merge or Aggregate may order its rows by more keys", sort->name);
}

/* A Sort whose only reader would sort in the same way. */
static bool report_sorting_reader(struct examination *exam, const struct weir_component *sort)
{
    const struct weir_component *reader = NULL;
    WEIR_EACH (each, exam->flow->components, exam->flow->component_count)
        WEIR_EACH (input, each->inputs, each->input_count)
            reader = input->from == sort ? each : reader;
    if (!reader || reader_count(sort) != 1 || !can_restore_order(reader, &sort->outputs[0].order) ||
        follows_writes(exam, sort))
        return false;
    struct trial_edit edit = edit_begin(exam);
    edit_remove(&edit, sort->name);
    const char *unsorted = edit_finish(&edit);
    if (!unsorted)
        return false;
    add_finding(exam, "needless_sort", sort, "%s holds %s, though %s sorts what it needs by itself.", sort->name,
                describe_cost(exam, sort), reader->name);
    return offer_edit(exam, SAY("remove %s", sort->name), unsorted, NULL);
}

void find_needless_sort(struct examination *exam, const struct weir_component *component)
{
    if (!has_role(component, ROLE_SORT) || has_setting(component, "unique", "true") || !component->outputs[0].known)
        return;
    if (arrives_as_wanted(exam, component)) {
        report_known_order(exam, component);
        return;
    }
    const struct weir_component *source = component->inputs[0].from;
    const struct weir_component_gauge *gauge = gauge_in(&exam->evidence, component);
    bool came_in_order =
        !source->input_count && gauge->rows_in >= ROWS_WORTH_A_FINDING && !gauge->counters[WEIR_ROWS_OUT_OF_ORDER];
    if (!came_in_order && report_sorting_reader(exam, component))
        return;
    if (source->input_count || component->inputs[0].output)
        return;
    /* A table that happens to come in order need not do so tomorrow. Asking for an order would change it for other
     * readers. */
    if (has_role(source, ROLE_DATABASE_SCAN)) {
        if (source->outputs[0].reader_count == 1 &&
            (double)gauge->rows_in * exam->evidence.scale >=
                (gauge->counters[WEIR_ROWS_OUT_OF_ORDER] ? ROWS_WORTH_AN_INDEX : ROWS_WORTH_A_FINDING))
            report_database_sort(exam, component, source);
    } else if (came_in_order) {
        report_sorted_data(exam, component, source);
    }
}
