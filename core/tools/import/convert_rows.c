/* The components that work a row at a time. */
#include "tools/import/conversion.h"

#include "tools/import/expression.h"
#include "tools/import/locales.h"

#include <stdlib.h>

/* The expression for one new or replaced column. */
typedef const char *column_rule(struct conversion *conversion, const struct xml *column);

static void derive_columns(struct conversion *conversion, column_rule *rule)
{
    const struct stream *input = &conversion->inputs[0].stream;
    struct stream output = stream_from(conversion, input, input->from, NULL);
    struct weir_node *columns = value_in_block_style(new_map(conversion));
    XML_EACH (column, conversion->inputs[0].xml, "inputColumn")
        if (is_word(xml_attribute(column, "usageType"), "readWrite"))
            put_text(conversion->importer, columns, need_column(conversion, input, lineage_of(column)).name,
                     rule(conversion, column));
    XML_EACH (column, output_at(conversion, 0), "outputColumn")
        put_text(conversion->importer, columns, add_output_column(conversion, &output, column),
                 rule(conversion, column));

    if (columns && columns->count) {
        struct emitted derived = emit(conversion, NULL, "derived_column", input);
        set_value(conversion, derived, "columns", columns);
        handle_row_errors(conversion, derived, input);
        output.from = derived.name;
    } else {
        publish_empty(conversion, error_output(conversion), input);
    }
    publish(conversion, output_at(conversion, 0), output);
}

static const char *by_expression(struct conversion *conversion, const struct xml *column)
{
    return import_expression(conversion, column, &conversion->inputs[0].stream);
}

void convert_derived_column(struct conversion *conversion)
{
    derive_columns(conversion, by_expression);
}

static struct imported_column source_of(struct conversion *conversion, const struct xml *column, const char *property)
{
    const char *lineage = id_property(conversion, column, property);
    return need_column(conversion, &conversion->inputs[0].stream, *lineage ? lineage : lineage_of(column));
}

static const char *by_conversion(struct conversion *conversion, const struct xml *column)
{
    struct imported_column source = source_of(conversion, column, "SourceInputColumnLineageID");
    const char *cast =
        fit_to_column(conversion, expression_name(conversion->importer, source.name), source.type, column);
    remark_on_casts(conversion, cast, 1U << source.type.kind);
    return cast;
}

/* Whether a cast would not read the text as the package's locale spells it. */
static bool reads_by_locale(struct conversion *conversion, const struct xml *column)
{
    enum weir_kind kind = type_of(column).kind;
    bool has_fraction = kind == WEIR_DECIMAL || kind == WEIR_FLOAT;
    return source_of(conversion, column, "SourceInputColumnLineageID").type.kind == WEIR_TEXT &&
           (kind == WEIR_DATE || kind == WEIR_TIMESTAMP || kind == WEIR_TIMESTAMPTZ ||
            (has_fraction && has_decimal_comma(locale_of(conversion->xml))));
}

static void convert_copies(struct conversion *conversion)
{
    struct importer *importer = conversion->importer;
    const struct stream *input = &conversion->inputs[0].stream;
    struct stream copied = stream_from(conversion, input, input->from, NULL), converted = {0};
    struct weir_node *copies = new_map(conversion), *types = new_map(conversion);
    XML_EACH (column, output_at(conversion, 0), "outputColumn") {
        struct imported_column source = source_of(conversion, column, "SourceInputColumnLineageID");
        const char *name = add_output_column(conversion, &copied, column);
        put_text(importer, copies, name, expression_name(importer, source.name));
        if (!weir_types_equal(source.type, type_of(column)))
            put_text(importer, types, name, weir_type_label(type_of(column)).text);
        add_output_column(conversion, &converted, column);
    }
    copied = apply_expressions(conversion, "copies", &copied, copies);
    struct emitted component = emit(conversion, NULL, "data_conversion", &copied);
    set_value(conversion, component, "columns", types);
    set_text_style(conversion, component, locale_of(conversion->xml), &converted);
    publish(conversion, output_at(conversion, 0), stream_from(conversion, &copied, component.name, NULL));
    for (size_t i = input->count; i < copied.count; i++)
        copied.columns[i].lineage = "";
    handle_row_errors(conversion, component, &copied);
}

/* It adds converted copies, where weir's Data Conversion works in place; so casts serve, unless the locale counts. */
void convert_data_conversion(struct conversion *conversion)
{
    XML_EACH (column, output_at(conversion, 0), "outputColumn") {
        if (reads_by_locale(conversion, column)) {
            convert_copies(conversion);
            return;
        }
    }
    derive_columns(conversion, by_conversion);
}

static const char *by_copying(struct conversion *conversion, const struct xml *column)
{
    return expression_name(conversion->importer, source_of(conversion, column, "copyColumnId").name);
}

void convert_copy_column(struct conversion *conversion)
{
    derive_columns(conversion, by_copying);
}

static const char *by_mapping(struct conversion *conversion, const struct xml *column)
{
    /* Packages hold the flags of Windows's LCMapString, not the numbers that SSIS's manual lists. */
    enum { LOWER_CASE = 0x100, UPPER_CASE = 0x200 };
    long flags = number_in(xml_property(column, "MapFlags"));
    if (flags != LOWER_CASE && flags != UPPER_CASE)
        give_up(conversion, "it does more than change case");
    const char *name = source_of(conversion, column, "InputColumnLineageId").name;
    return weir_format(conversion->arena, "%s(%s)", flags == LOWER_CASE ? "LOWER" : "UPPER",
                       expression_name(conversion->importer, name));
}

void convert_character_map(struct conversion *conversion)
{
    derive_columns(conversion, by_mapping);
}

static const char *by_audit_item(struct conversion *conversion, const struct xml *column)
{
    static const char *const variables[] = {
        "ExecutionInstanceGUID", "PackageID", "PackageName", "VersionGUID", "StartTime",
        "MachineName",           "UserName",  "TaskName",    "TaskID"};
    const char *saved = xml_property(column, "LineageItemSelected");
    size_t item = (size_t)number_in(saved);
    if (!*saved || item >= WEIR_COUNT(variables)) {
        give_up(conversion, "its column %s is of no known kind", xml_attribute(column, "name"));
        return "";
    }
    return system_variable_text(conversion, weir_format(conversion->arena, "System::%s", variables[item]));
}

void convert_audit(struct conversion *conversion)
{
    derive_columns(conversion, by_audit_item);
}

static int compare_cases(const void *left, const void *right)
{
    long difference = number_in(xml_property(*(const struct xml *const *)left, "EvaluationOrder")) -
                      number_in(xml_property(*(const struct xml *const *)right, "EvaluationOrder"));
    return (difference > 0) - (difference < 0);
}

void convert_conditional_split(struct conversion *conversion)
{
    struct importer *importer = conversion->importer;
    const struct stream *input = &conversion->inputs[0].stream;
    const struct xml **outputs = NULL, *otherwise = NULL;
    size_t count = 0;
    XML_EACH (output, conversion->xml, "output") {
        if (is_true(xml_property(output, "IsDefaultOut")))
            otherwise = output;
        else if (output != error_output(conversion) && WEIR_ARENA_EXTEND(conversion->arena, outputs, count))
            outputs[count++] = output;
    }
    if (!count) {
        publish(conversion, otherwise, *input);
        publish_empty(conversion, error_output(conversion), input);
        return;
    }
    qsort(outputs, count, sizeof *outputs, compare_cases);

    struct emitted split = emit(conversion, NULL, "conditional_split", input);
    struct weir_node *cases = value_in_block_style(new_map(conversion)), *taken = new_map(conversion);
    put_text(importer, taken, "default", "");
    put_text(importer, taken, "error", "");
    for (size_t i = 0; i < count; i++) {
        const char *name = unique_name(importer, taken, xml_attribute(outputs[i], "name"), "case");
        put_text(importer, taken, name, "");
        put_text(importer, cases, name, import_expression(conversion, outputs[i], input));
        publish(conversion, outputs[i], stream_from(conversion, input, split.name, name));
    }
    set_value(conversion, split, "cases", cases);
    set_text(conversion, split, "null_condition", "error");
    publish(conversion, otherwise, stream_from(conversion, input, split.name, "default"));
    handle_row_errors(conversion, split, input);
}

void convert_multicast(struct conversion *conversion)
{
    XML_EACH (output, conversion->xml, "output")
        publish(conversion, output, conversion->inputs[0].stream);
    remark(conversion->importer, conversion->item, WEIR_IMPORT_MAPPED, "Its readers now read %s directly.",
           conversion->inputs[0].stream.from);
}

void convert_row_count(struct conversion *conversion)
{
    struct emitted count = emit(conversion, NULL, "row_count", &conversion->inputs[0].stream);
    publish(conversion, output_at(conversion, 0),
            stream_from(conversion, &conversion->inputs[0].stream, count.name, NULL));
    DIFFERS(conversion, "The count goes to the run's report, not to %s.",
            xml_property(conversion->xml, "VariableName"));
}
