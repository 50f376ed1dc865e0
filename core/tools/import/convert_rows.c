/* The components that work a row at a time. */
#include "tools/import/conversion.h"

#include "tools/import/expression.h"

#include <stdlib.h>
#include <string.h>

/* The expression for one new or replaced column. */
typedef const char *column_rule(struct conversion *conversion, const struct xml *column);

/* What a failure of the column does. A conversion to text can fail only by being too long. */
static unsigned handling_of(const struct conversion *conversion, const struct xml *column)
{
    unsigned errors = disposition_of(column, "errorRowDisposition"),
             truncation = disposition_of(column, "truncationRowDisposition");
    bool is_text = type_of(column).kind == WEIR_TEXT;
    if (is_text &&
        (truncation == REDIRECTS || (truncation == FAILS && strcmp(conversion->item->kind, "Data Conversion") == 0)))
        return truncation;
    errors = errors ? errors : disposition_of(output_at(conversion, 0), "errorRowDisposition");
    return errors ? errors : FAILS;
}

struct derivation {
    struct weir_node *by_handling[REDIRECTS + 1], *all;
    unsigned handlings, of_replaced;
};

static void add_derived(struct conversion *conversion, struct derivation *derivation, const struct xml *column,
                        const char *name, column_rule *rule)
{
    unsigned handling = handling_of(conversion, column);
    const char *expression = rule(conversion, column);
    if (!derivation->by_handling[handling])
        derivation->by_handling[handling] = value_in_block_style(new_map(conversion));
    put_text(conversion->importer, derivation->by_handling[handling], name, expression);
    put_text(conversion->importer, derivation->all, name, expression);
    derivation->handlings |= handling;
    derivation->of_replaced |= strcmp(column->tag, "inputColumn") == 0 ? handling : 0;
}

/* Columns that handle errors in different ways get a component for each. All must see the values as they arrived, so
 * that is done only if the last has every column that is replaced. */
static void derive_columns(struct conversion *conversion, column_rule *rule)
{
    const struct stream *input = &conversion->inputs[0].stream;
    struct stream output = stream_from(conversion, input, input->from, NULL);
    struct derivation derivation = {.all = value_in_block_style(new_map(conversion))};
    XML_EACH (column, conversion->inputs[0].xml, "inputColumn")
        if (is_word(xml_attribute(column, "usageType"), "readWrite"))
            add_derived(conversion, &derivation, column, need_column(conversion, input, lineage_of(column)).name, rule);
    XML_EACH (column, output_at(conversion, 0), "outputColumn")
        add_derived(conversion, &derivation, column, add_output_column(conversion, &output, column), rule);
    if (!derivation.handlings)
        publish_empty(conversion, error_output(conversion), input);

    bool is_parted = derivation.of_replaced <= (derivation.handlings & -derivation.handlings), is_first = true;
    for (unsigned handling = REDIRECTS; handling; handling >>= 1) {
        if (!(derivation.handlings & handling) || (!is_first && !is_parted))
            continue;
        const struct weir_node *columns = is_parted ? derivation.by_handling[handling] : derivation.all;
        struct emitted derived = emit(conversion, is_first ? NULL : "rest", "derived_column", &output);
        set_value(conversion, derived, "columns", columns);
        set_cast_locale(conversion, derived.node, columns);
        if (is_first)
            set_row_errors(conversion, derived, input, is_parted ? handling : derivation.handlings);
        else if (handling == IGNORES)
            set_text(conversion, derived, "on_error", "ignore");
        output.from = derived.name;
        is_first = false;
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
    if (is_stand_in(conversion, lineage))
        mark_stand_in(conversion, lineage_of(column));
    return need_column(conversion, &conversion->inputs[0].stream, *lineage ? lineage : lineage_of(column));
}

static const char *by_conversion(struct conversion *conversion, const struct xml *column)
{
    struct imported_column source = source_of(conversion, column, "SourceInputColumnLineageID");
    return cast_to_column(conversion, column_value(conversion, source.lineage, source.name), source.type, column);
}

/* It adds converted copies, where weir's Data Conversion works in place; so casts serve. */
void convert_data_conversion(struct conversion *conversion)
{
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
    enum { LOWER_CASE = 0x100, UPPER_CASE = 0x200, LINGUISTIC_CASING = 0x1000000 };
    long flags = number_in(xml_property(column, "MapFlags")) & ~(long)LINGUISTIC_CASING;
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
    return import_variables(&conversion->mention, weir_format(conversion->arena, "@[System::%s]", variables[item]),
                            false);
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
    set_cast_locale(conversion, split.node, cases);
    publish(conversion, otherwise, stream_from(conversion, input, split.name, "default"));
    handle_row_errors(conversion, split, input);
}

void convert_multicast(struct conversion *conversion)
{
    XML_EACH (output, conversion->xml, "output")
        publish(conversion, output, conversion->inputs[0].stream);
}

/* It dealt buffers to its outputs so as to use more threads, which weir does unasked. */
void convert_distributor(struct conversion *conversion)
{
    bool is_taken = false;
    XML_EACH (output, conversion->xml, "output") {
        if (is_taken)
            publish_empty(conversion, output, &conversion->inputs[0].stream);
        else
            publish(conversion, output, conversion->inputs[0].stream);
        is_taken |= is_wired(conversion, output);
    }
    DIFFERS(conversion, "All rows now go to its first output.");
}

void convert_row_count(struct conversion *conversion)
{
    struct emitted count = emit(conversion, NULL, "row_count", &conversion->inputs[0].stream);
    publish(conversion, output_at(conversion, 0),
            stream_from(conversion, &conversion->inputs[0].stream, count.name, NULL));
    const char *variable = xml_property(conversion->xml, "VariableName");
    if (*variable)
        set_text(conversion, count, "set",
                 set_variable(&conversion->mention, need_variable(&conversion->mention, variable)));
}

/* Its rows are those of an output that nothing reads, which the flow's task fetches. */
void convert_recordset(struct conversion *conversion)
{
    const struct wired_input *input = &conversion->inputs[0];
    struct selection selection = {0};
    XML_EACH (xml, input->xml, "inputColumn") {
        struct imported_column column = need_column(conversion, &input->stream, lineage_of(xml));
        select_column(conversion, &selection, "", column.name, column);
    }
    if (conversion->importer->recordset.name)
        give_up(conversion, "a flow hands on only one set of rows");
    const char *output = emit_selection(conversion, NULL, &input->stream, &selection).from;
    if (!conversion->refusal)
        conversion->importer->recordset =
            (struct recordset){rows_name(&conversion->mention, xml_property(conversion->xml, "VariableName")), output};
}
