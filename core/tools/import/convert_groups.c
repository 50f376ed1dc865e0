/* The components that change the number of rows. */
#include "tools/import/conversion.h"

#include "tools/import/expression.h"

#include <string.h>

enum aggregation { GROUP_BY, COUNT, COUNT_ALL, COUNT_DISTINCT, SUM, AVERAGE, MINIMUM, MAXIMUM, AGGREGATION_COUNT };

static struct weir_type aggregate_type(enum aggregation aggregation, struct weir_type source)
{
    enum { AVERAGE_SCALE = 6 };
    if (aggregation <= COUNT_DISTINCT)
        return (struct weir_type){.kind = WEIR_INT};
    if (aggregation == AVERAGE && source.kind != WEIR_FLOAT)
        return (struct weir_type){.kind = WEIR_DECIMAL,
                                  .precision = WEIR_MAX_PRECISION,
                                  .scale = source.scale > AVERAGE_SCALE ? source.scale : AVERAGE_SCALE};
    if (aggregation == SUM && source.kind == WEIR_DECIMAL)
        source.precision = WEIR_MAX_PRECISION;
    return source;
}

static void convert_grouping(struct conversion *conversion, const struct xml *output, const char *role)
{
    static const char *const functions[] = {"", "count", "count", "count_distinct", "sum", "avg", "min", "max"};
    struct importer *importer = conversion->importer;
    const struct stream *input = &conversion->inputs[0].stream;
    struct emitted aggregate = emit(conversion, role, "aggregate", input);
    struct weir_node *keys = new_list(conversion), *columns = new_map(conversion), *casts = new_map(conversion);
    struct stream grouped = {.from = aggregate.name};
    struct selection selection = {0};
    XML_EACH (xml, output, "outputColumn") {
        if (number_in(xml_property(xml, "AggregationType")) != GROUP_BY)
            continue;
        struct imported_column key =
            need_column(conversion, input, id_property(conversion, xml, "AggregationColumnId"));
        const char *words =
            comparison_words(conversion, key.type, number_in(xml_property(xml, "AggregationComparisonFlags")));
        if (!find_column(&grouped, key.lineage)) {
            put_format(importer, keys, NULL, "%s%s", key.name, words);
            add_column(conversion, &grouped, key.lineage, key.name, key.type);
        }
        select_column(conversion, &selection, lineage_of(xml), xml_attribute(xml, "name"), key);
    }
    XML_EACH (xml, output, "outputColumn") {
        size_t aggregation = (size_t)number_in(xml_property(xml, "AggregationType"));
        if (aggregation == GROUP_BY || aggregation >= AGGREGATION_COUNT)
            continue;
        struct imported_column source = {.name = "*"};
        if (aggregation != COUNT_ALL)
            source = need_column(conversion, input, id_property(conversion, xml, "AggregationColumnId"));
        if (aggregation == COUNT_DISTINCT && source.type.kind == WEIR_TEXT &&
            is_true(xml_property(xml, "AggregationComparisonFlags")))
            DIFFERS(conversion, "%s now counts texts that differ in any way, case included.",
                    xml_attribute(xml, "name"));
        struct imported_column result = {.type = type_of(xml)};
        result.name = add_output_column(conversion, &grouped, xml);
        put_format(importer, columns, result.name, "%s(%s)", functions[aggregation], source.name);
        if (!weir_types_equal(aggregate_type((enum aggregation)aggregation, source.type), result.type))
            put_text(
                importer, casts, result.name,
                weir_format(conversion->arena, "%s%s", cast_to(importer, xml), expression_name(importer, result.name)));
        select_column(conversion, &selection, lineage_of(xml), xml_attribute(xml, "name"), result);
    }
    if (!grouped.count)
        give_up(conversion, "it has no output columns");
    set_value(conversion, aggregate, "group_by", keys);
    set_value(conversion, aggregate, "columns", columns);
    grouped = apply_expressions(conversion, "types", &grouped, casts);
    publish(conversion, output, apply_selection(conversion, "columns", &grouped, &selection));
}

/* Each output has a grouping of its own. */
void convert_aggregate(struct conversion *conversion)
{
    const struct xml *output;
    for (size_t i = 0; (output = output_at(conversion, i)); i++)
        if (i == 0 || is_wired(conversion, output))
            convert_grouping(conversion, output, i ? xml_attribute(output, "name") : NULL);
}

void convert_sampling(struct conversion *conversion)
{
    const struct stream *input = &conversion->inputs[0].stream;
    bool counts_rows = strcmp(conversion->item->kind, "Row Sampling") == 0;
    struct emitted sampling = emit(conversion, NULL, counts_rows ? "row_sampling" : "percentage_sampling", input);
    set_text(conversion, sampling, counts_rows ? "rows" : "percent", xml_property(conversion->xml, "SamplingValue"));
    if (number_in(xml_property(conversion->xml, "SamplingSeed")) > 0)
        set_text(conversion, sampling, "seed", xml_property(conversion->xml, "SamplingSeed"));
    DIFFERS(conversion, "It picks other rows than SSIS would, and the same ones on every run.");

    /* Row Sampling lists its columns anew, under the names that they had. */
    XML_EACH (output, conversion->xml, "output") {
        const char *selected = xml_property(output, "Selected");
        bool is_selected = *selected ? is_true(selected) : output == output_at(conversion, 0);
        struct stream stream = stream_from(conversion, input, sampling.name, is_selected ? "selected" : "unselected");
        XML_EACH (column, output, "outputColumn") {
            struct imported_column *source =
                find_column(&stream, id_property(conversion, column, "InputColumnLineageId"));
            if (source || (source = column_named(&stream, xml_attribute(column, "name"))))
                source->lineage = lineage_of(column);
        }
        publish(conversion, output, stream);
    }
}
