/* Order that is lost though it is wanted, and order that is made though it was there. */
#include "doctor/examination.h"

#include "plan/check.h"

/* A few rows may well be in order by chance, and cost nothing to sort. */
enum { ROWS_WORTH_A_FINDING = 1000, ROWS_WORTH_AN_INDEX = 100000 };

static bool arrives_as_wanted(struct examination *exam, const struct weir_component *reader)
{
    const struct weir_output *path = weir_input_source(reader->inputs);
    if (is_type(reader, "sort"))
        return reader->outputs[0].known && order_starts_with(&path->order, &reader->outputs[0].order);
    size_t count;
    const struct weir_node *wanted = setting_items(&(struct settings){.node = reader->node}, "order", &count);
    for (size_t i = 0; i < count && count <= path->order.count; i++) {
        struct weir_text key = {.memory = exam->arena->memory};
        weir_order_describe(&key, &(struct weir_order){&path->order.keys[i], 1}, &path->schema);
        bool same = weir_names_match(weir_text_string(&key), wanted[i].text);
        weir_text_free(&key);
        if (!same)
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

void find_lost_order(struct examination *exam, const struct weir_component *component)
{
    const char *merged = is_type(component, "union_all") ? with_setting(exam, component, "type", "merge") : NULL;
    struct weir_plan *plan = merged ? plan_of_text(exam, merged) : NULL;
    const struct weir_component *reader = plan ? gains_order(exam, plan->flows) : NULL;
    weir_plan_free(plan);
    if (!reader)
        return;
    add_finding(exam, "lost_order", component,
                SAY("the inputs of %s are in order, and Union All loses it. %s", component->name,
                    is_type(reader, "sort")
                        ? weir_label_format("%s then holds every row to restore it.", reader->name).text
                        : weir_label_format("%s wants that order, and fails without it.", reader->name).text));
    add_fix(exam, SAY("make %s a Merge, which keeps the order", component->name), merged);
}

static const char *describe_cost(struct examination *exam, const struct weir_component *sort)
{
    const struct weir_component_gauge *gauge = gauge_in(&exam->evidence, sort);
    if (!gauge->rows_in)
        return "every row";
    const char *cost = SAY("%s rows (%s)", projected_rows(&exam->evidence, gauge->rows_in).text,
                           projected_bytes(&exam->evidence, gauge->peak_bytes + gauge->spilled_bytes).text);
    return cost ? cost : "";
}

static const char *with_claimed_order(struct examination *exam, const struct weir_component *sort,
                                      const struct weir_component *source)
{
    const struct weir_output *sorted = &sort->outputs[0];
    struct weir_node *positions = weir_value_map(exam->arena);
    for (size_t i = 0; i < sorted->order.count; i++) {
        const struct weir_key *key = &sorted->order.keys[i];
        weir_value_add_text(exam->arena, positions, sorted->schema.fields[key->column].name,
                            weir_label_format("%s%zu%s%s", key->descending ? "-" : "", i + 1,
                                              key->nocase ? " nocase" : "", key->nopad ? " nopad" : "")
                                .text);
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
    const char *claimed = with_claimed_order(exam, sort, source);
    if (!claimed)
        return;
    add_finding(exam, "needless_sort", sort,
                SAY("%s holds %s, but all %s that were read from %s came in that order already.", sort->name,
                    describe_cost(exam, sort), weir_count_label(gauge_in(&exam->evidence, sort)->rows_in).text,
                    source->name));
    add_fix(exam, SAY("mark %s as sorted, which every run verifies, and remove %s", source->name, sort->name), claimed);
}

static void report_database_sort(struct examination *exam, const struct weir_component *sort,
                                 const struct weir_component *source)
{
    const char *table = setting_of(exam, source, "table");
    add_finding(exam, "sort_in_database", sort,
                SAY("%s holds %s before it gives one, and the database behind %s could give them in order.", sort->name,
                    describe_cost(exam, sort), source->name));
    struct trial_edit edit = edit_begin(exam);
    edit_set(&edit, source->name, "order_by", weir_node_get(sort->node, "keys"));
    edit_remove(&edit, sort->name);
    offer_edit(exam, SAY("have %s ask for that order with ORDER BY, and remove %s", source->name, sort->name),
               edit_finish(&edit));
    const char *index = table ? index_statement(exam, table, &sort->outputs[0].schema, &sort->outputs[0].order) : NULL;
    if (index)
        add_fix(exam, SAY("then spare the database the sort, with a covering index: %s", index), NULL);
}

void find_needless_sort(struct examination *exam, const struct weir_component *component)
{
    if (!is_type(component, "sort") || setting_is(exam, component, "unique", "true") || !component->outputs[0].known)
        return;
    const struct weir_output *input = weir_input_source(component->inputs);
    if (arrives_as_wanted(exam, component)) {
        add_finding(exam, "needless_sort", component,
                    SAY("%s holds %s, though %s has already put them in that order.", component->name,
                        describe_cost(exam, component), input->ordered_by));
        struct trial_edit edit = edit_begin(exam);
        edit_remove(&edit, component->name);
        offer_edit(exam, SAY("remove %s", component->name), edit_finish(&edit));
        return;
    }
    const struct weir_component *source = component->inputs[0].from;
    const struct weir_component_gauge *gauge = gauge_in(&exam->evidence, component);
    if (source->input_count || component->inputs[0].output)
        return;
    /* A table that happens to come in order need not do so tomorrow. Asking for an order would change it for other
     * readers. */
    if (is_type(source, "db_source")) {
        if (input->reader_count == 1 &&
            (double)gauge->rows_in * exam->evidence.scale >=
                (gauge->counters[WEIR_ROWS_OUT_OF_ORDER] ? ROWS_WORTH_AN_INDEX : ROWS_WORTH_A_FINDING))
            report_database_sort(exam, component, source);
    } else if (gauge->rows_in >= ROWS_WORTH_A_FINDING && !gauge->counters[WEIR_ROWS_OUT_OF_ORDER]) {
        report_sorted_data(exam, component, source);
    }
}
