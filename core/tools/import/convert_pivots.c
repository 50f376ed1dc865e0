#include "tools/import/conversion.h"

#include "tools/import/expression.h"

#include <string.h>

enum pivot_usage { CARRIED, SET_KEY, PIVOT_KEY, PIVOTED };

static long usage_of(const struct conversion *conversion, const char *lineage)
{
    XML_EACH (column, conversion->inputs[0].xml, "inputColumn")
        if (strcmp(lineage_of(column), lineage) == 0)
            return number_in(xml_property(column, "PivotUsage"));
    return CARRIED;
}

/* SSIS starts a row whenever the set key changes, sorted or not; weir's Pivot needs the order to be known. */
static struct emitted emit_pivot(struct conversion *conversion, struct stream *output)
{
    struct stream input = conversion->inputs[0].stream;
    struct weir_node *keys = new_list(conversion);
    const char *pivot_key = NULL;
    bool is_sorted = true;
    long position = 0;
    XML_EACH (xml, conversion->inputs[0].xml, "inputColumn") {
        struct imported_column column = need_column(conversion, &input, lineage_of(xml));
        long usage = number_in(xml_property(xml, "PivotUsage"));
        if (usage == PIVOT_KEY)
            pivot_key = column.name;
        if (usage != SET_KEY)
            continue;
        put_text(conversion->importer, keys, NULL, add_column(conversion, output, "", column.name, column.type));
        is_sorted &= number_in(xml_attribute(xml, "cachedSortKeyPosition")) == ++position;
    }
    if (!pivot_key)
        give_up(conversion, "it has no pivot key");
    if (!is_sorted) {
        struct emitted sort = emit(conversion, "sorted", "sort", &input);
        set_value(conversion, sort, "keys", keys);
        input.from = sort.name;
        DIFFERS(conversion,
                "Its input is now sorted first, so a set key whose rows lay apart gives one row, not several.");
    }
    struct emitted pivot = emit(conversion, NULL, "pivot", &input);
    set_value(conversion, pivot, "set_keys", keys);
    set_text(conversion, pivot, "pivot_key", pivot_key);
    return pivot;
}

void convert_pivot(struct conversion *conversion)
{
    struct importer *importer = conversion->importer;
    const struct stream *input = &conversion->inputs[0].stream;
    struct stream output = {.from = conversion->name};
    struct emitted pivot = emit_pivot(conversion, &output);
    struct weir_node *columns = new_map(conversion), *others = new_map(conversion), *carried = new_list(conversion);
    struct selection selection = {0};
    const char *value = NULL;
    XML_EACH (xml, output_at(conversion, 0), "outputColumn") {
        struct imported_column column = need_column(conversion, input, id_property(conversion, xml, "SourceColumn"));
        const char *name = xml_attribute(xml, "name"), *source = column.name;
        long usage = usage_of(conversion, column.lineage);
        if (usage != SET_KEY)
            column.name = add_column(conversion, &output, "", name, column.type);
        if (usage == PIVOTED) {
            value = value ? value : source;
            put_text(importer, columns, column.name, xml_property(xml, "PivotKeyValue"));
            if (strcmp(source, value) != 0)
                put_text(importer, others, column.name, source);
        } else if (usage != SET_KEY) {
            add_pick(conversion, carried, column.name, source);
        }
        select_column(conversion, &selection, lineage_of(xml), name, column);
    }
    if (!value)
        give_up(conversion, "it has no pivoted columns");
    set_text(conversion, pivot, "value", value);
    set_value(conversion, pivot, "columns", columns);
    set_value(conversion, pivot, "other_values", others);
    set_value(conversion, pivot, "carry", carried);
    if (is_true(xml_property(conversion->xml, "PassThroughUnmatchedPivotKeys")))
        set_text(conversion, pivot, "skip_unmatched", "true");
    publish(conversion, output_at(conversion, 0), apply_selection(conversion, "columns", &output, &selection));
    handle_row_errors(conversion, pivot, input);
}

/* The column that an input column's values go to; NULL for one that is not used. */
static const struct xml *destination_of(struct conversion *conversion, const struct xml *column)
{
    return element_with_id(conversion, id_property(conversion, column, "DestinationColumn"));
}

static bool is_pivoted(struct conversion *conversion, const struct xml *column)
{
    return *xml_property(column, "PivotKeyValue") && destination_of(conversion, column);
}

/* weir's Unpivot has one column of values. For several, it turns marks into rows, one for each key that has any value,
 * and expressions then pick the values by the key. */
static void unpivot_several(struct conversion *conversion, const struct xml *key)
{
    static const struct weir_type mark_type = {.kind = WEIR_BOOL};
    struct importer *importer = conversion->importer;
    const struct wired_input *input = &conversion->inputs[0];
    struct stream all = stream_from(conversion, &input->stream, input->stream.from, NULL);
    struct weir_node *tests = new_map(conversion), *marks = new_map(conversion), *labels = new_list(conversion),
                     *values = value_in_block_style(new_map(conversion));
    struct selection selection = {0};
    const char *key_name = add_output_column(conversion, &all, key);
    XML_EACH (target, output_at(conversion, 0), "outputColumn") {
        const char *choices = "";
        struct imported_column column = {"", key_name, type_of(target)};
        XML_EACH (xml, input->xml, "inputColumn") {
            if (destination_of(conversion, xml) != target)
                continue;
            column.name = need_column(conversion, &input->stream, lineage_of(xml)).name;
            const char *label = xml_property(xml, "PivotKeyValue"), *name = expression_name(importer, column.name);
            const char *test = weir_node_text(tests, label);
            if (!*label)
                continue;
            put_format(importer, tests, label, "%s%sISNULL(%s)", test ? test : "", test ? " && " : "", name);
            choices = weir_format(conversion->arena, "%s%s == %s ? %s : ", choices, expression_name(importer, key_name),
                                  text_literal(importer, label), name);
        }
        if (*choices)
            put_format(importer, values, column.name = add_output_column(conversion, &all, target), "%sNULL%s", choices,
                       cast_to(importer, target));
        select_column(conversion, &selection, lineage_of(target), xml_attribute(target, "name"), column);
    }
    for (size_t i = 0; tests && i < tests->count; i++) {
        const char *mark = add_column(conversion, &all, "", "Has", mark_type);
        put_format(importer, marks, mark, "%s ? NULL(DT_BOOL) : TRUE", tests->items[i].text);
        add_pick(conversion, labels, tests->items[i].key, mark);
    }
    if (type_of(key).kind != WEIR_TEXT)
        put_format(importer, values, key_name, "%s%s", cast_to(importer, key), expression_name(importer, key_name));
    all = apply_expressions(conversion, "marks", &all, marks);
    struct emitted unpivot = emit(conversion, NULL, "unpivot", &all);
    set_value(conversion, unpivot, "columns", labels);
    set_text(conversion, unpivot, "key_column", key_name);
    set_text(conversion, unpivot, "value_column", add_column(conversion, &all, "", "Has", mark_type));
    all.from = unpivot.name;
    all = apply_expressions(conversion, "values", &all, values);
    publish(conversion, output_at(conversion, 0), emit_selection(conversion, "columns", &all, &selection));
}

static void unpivot_one(struct conversion *conversion, const struct xml *key, const struct xml *value)
{
    struct importer *importer = conversion->importer;
    const struct stream *input = &conversion->inputs[0].stream;
    struct selection used = {0};
    struct stream output = {.from = conversion->name};
    struct weir_node *columns = new_list(conversion), *casts = new_map(conversion);
    XML_EACH (xml, conversion->inputs[0].xml, "inputColumn") {
        struct imported_column column = need_column(conversion, input, lineage_of(xml));
        const struct xml *target = destination_of(conversion, xml);
        const char *label = xml_property(xml, "PivotKeyValue");
        if (!target)
            continue;
        const char *name =
            select_column(conversion, &used, "", *label ? column.name : xml_attribute(target, "name"), column);
        if (*label)
            add_pick(conversion, columns, label, name);
        else
            add_column(conversion, &output, lineage_of(target), name, column.type);
    }
    struct stream narrowed = apply_selection(conversion, "columns", input, &used);
    struct emitted unpivot = emit(conversion, NULL, "unpivot", &narrowed);
    const char *key_name = add_output_column(conversion, &output, key);
    set_value(conversion, unpivot, "columns", columns);
    set_text(conversion, unpivot, "key_column", key_name);
    set_text(conversion, unpivot, "value_column", add_output_column(conversion, &output, value));
    if (type_of(key).kind != WEIR_TEXT)
        put_format(importer, casts, key_name, "%s%s", cast_to(importer, key), expression_name(importer, key_name));
    publish(conversion, output_at(conversion, 0), apply_expressions(conversion, "types", &output, casts));
}

void convert_unpivot(struct conversion *conversion)
{
    const struct xml *key = NULL, *value = NULL;
    bool has_several = false;
    XML_EACH (column, output_at(conversion, 0), "outputColumn")
        if (is_true(xml_property(column, "PivotKey")))
            key = column;
    XML_EACH (column, conversion->inputs[0].xml, "inputColumn") {
        has_several |= value && is_pivoted(conversion, column) && destination_of(conversion, column) != value;
        value = is_pivoted(conversion, column) ? destination_of(conversion, column) : value;
    }
    if (!key || !value)
        give_up(conversion, "it has no columns to turn into rows");
    else if (has_several)
        unpivot_several(conversion, key);
    else
        unpivot_one(conversion, key, value);
    publish_empty(conversion, error_output(conversion), &conversion->inputs[0].stream);
}
