/* SSIS has two dispositions for each column; weir has one on_error for each component. */
#include "tools/import/conversion.h"

#include "tools/import/expression.h"

#include <string.h>

enum { ERROR_CODE = 1, ERROR_COLUMN = 2 };

unsigned disposition_of(const struct xml *holder, const char *attribute)
{
    const char *disposition = xml_attribute(holder, attribute);
    return is_word(disposition, "FailComponent")   ? FAILS
           : is_word(disposition, "IgnoreFailure") ? IGNORES
           : is_word(disposition, "RedirectRow")   ? REDIRECTS
                                                   : 0;
}

unsigned dispositions(const struct conversion *conversion, const char *attribute)
{
    static const char *const holders[] = {"input", "inputColumn", "output", "outputColumn"};
    unsigned found = 0;
    for (size_t i = 0; i < WEIR_COUNT(holders); i++)
        XML_EACH_BELOW (holder, conversion->part ? conversion->part : conversion->xml, holders[i])
            found |= disposition_of(holder, attribute);
    return found;
}

void mark_stand_in(struct conversion *conversion, const char *lineage)
{
    if (*lineage)
        name_table_put(&conversion->pipeline->stand_ins, lineage, lineage);
}

bool is_stand_in(const struct conversion *conversion, const char *lineage)
{
    return lineage && name_table_get(&conversion->pipeline->stand_ins, lineage);
}

void remark_on_stand_in(struct conversion *conversion, const char *column)
{
    remark(conversion->importer, conversion->item, WEIR_IMPORT_NEEDS_PERSON,
           "It decides by %s, which no longer holds SSIS's number for the cause or the column. Use ErrorMessage, or "
           "ErrorColumn, which holds the column's name.",
           column);
}

void publish_redirected(struct conversion *conversion, const struct xml *output, struct stream stream)
{
    if (is_wired(conversion, output))
        publish(conversion, output, stream);
    else
        emit(conversion, "dropped", "row_count", &stream);
}

void publish_empty(struct conversion *conversion, const struct xml *output, const struct stream *rows)
{
    if (!is_wired(conversion, output))
        return;
    struct emitted split = emit(conversion, "unused", "conditional_split", rows);
    struct weir_node *cases = new_map(conversion), *columns = new_map(conversion);
    put_text(conversion->importer, cases, "none", "FALSE");
    set_value(conversion, split, "cases", cases);
    struct stream stream = stream_from(conversion, rows, split.name, "none");
    XML_EACH (column, output, "outputColumn")
        put_format(conversion->importer, columns, add_output_column(conversion, &stream, column), "NULL%s",
                   cast_to(conversion->importer, column));
    publish(conversion, output, apply_expressions(conversion, "unused columns", &stream, columns));
}

/* A Flat File Source gives a bad row as one column, where weir gives its fields. */
static const char *joined_fields(struct importer *importer, struct emitted source)
{
    const struct weir_node *fields = weir_node_get(source.node, "columns");
    const char *delimiter = weir_node_text(source.node, "delimiter");
    struct weir_text text = {.memory = importer->arena.memory};
    for (size_t i = 0; fields && i < fields->count; i++) {
        if (i > 0)
            weir_text_format(&text, " + %s + ", text_literal(importer, delimiter ? delimiter : ""));
        weir_text_format(&text, "REPLACENULL(%s,\"\")", expression_name(importer, fields->items[i].key));
    }
    return weir_text_keep(&text, &importer->arena);
}

/* SSIS has a number for each cause, and weir a message; so each kind of component gives that of its commonest cause. */
static const char *usual_error_code(const struct conversion *conversion)
{
    static const char *const codes[][2] = {{"Lookup", "-1071607778"},
                                           {"Conditional Split", "-1071607764"},
                                           {"Derived Column", "-1073442716"},
                                           {"Data Conversion", "-1071607681"},
                                           {"Flat File Source", "-1071607676"}};
    for (size_t i = 0; i < WEIR_COUNT(codes); i++)
        if (strcmp(conversion->item->kind, codes[i][0]) == 0)
            return codes[i][1];
    return conversion->input_count ? "-1071607683" : "-1071607676";
}

bool add_error_number(struct conversion *conversion, struct stream *stream, const struct xml *column,
                      struct weir_node *expressions)
{
    long flags = number_in(xml_attribute(column, "specialFlags"));
    if (flags != ERROR_CODE && flags != ERROR_COLUMN)
        return false;
    const char *name = add_column(conversion, stream, lineage_of(column),
                                  flags == ERROR_CODE ? "ErrorCode" : "ErrorColumnId", type_of(column));
    put_text(conversion->importer, expressions, name, flags == ERROR_CODE ? usual_error_code(conversion) : "0");
    return true;
}

static struct stream error_stream(struct conversion *conversion, struct emitted component, const struct stream *rows,
                                  const struct xml *output)
{
    static const struct weir_type text = {.kind = WEIR_TEXT};
    struct stream stream = stream_from(conversion, rows, component.name, "error");
    for (size_t i = 0; !conversion->input_count && i < stream.count; i++)
        stream.columns[i] = (struct imported_column){"", stream.columns[i].name, text};
    add_column(conversion, &stream, "", "ErrorColumn", text);
    add_column(conversion, &stream, "", "ErrorMessage", text);

    struct weir_node *columns = new_map(conversion);
    XML_EACH (xml, is_wired(conversion, output) ? output : NULL, "outputColumn") {
        if (add_error_number(conversion, &stream, xml, columns)) {
            mark_stand_in(conversion, lineage_of(xml));
            continue;
        }
        const char *name = xml_attribute(xml, "name");
        struct imported_column *column = column_named(&stream, name);
        XML_EACH (original, column ? NULL : output_at(conversion, 0), "outputColumn")
            if (strcmp(xml_attribute(original, "name"), name) == 0)
                column = column_named(&stream, external_name(conversion, original));
        if (column) {
            column->lineage = lineage_of(xml);
            continue;
        }
        if (conversion->input_count) {
            give_up(conversion, "its error output adds the column %s, which weir's lacks", name);
            continue;
        }
        const char *row = joined_fields(conversion->importer, component);
        put_text(conversion->importer, columns, add_column(conversion, &stream, lineage_of(xml), name, text), row);
    }
    if (is_wired(conversion, output))
        DIFFERS(conversion, "On its error output, ErrorCode is always that of the commonest cause, and ErrorColumn's "
                            "id is 0. weir's ErrorMessage and ErrorColumn tell the cause.");
    return apply_expressions(conversion, "errors", &stream, columns);
}

void make_room_for_errors(struct conversion *conversion)
{
    unsigned found =
        dispositions(conversion, "errorRowDisposition") | dispositions(conversion, "truncationRowDisposition");
    if (conversion->input_count != 1 || !(found & REDIRECTS))
        return;
    struct stream *input = &conversion->inputs[0].stream;
    struct selection selection = {0};
    WEIR_EACH (column, input->columns, input->count) {
        bool is_in_the_way = is_one_of(column->name, strlen(column->name), "ErrorColumn|ErrorMessage");
        select_column(conversion, &selection, column->lineage,
                      weir_format(conversion->arena, "%s%s", is_in_the_way ? "Earlier" : "", column->name), *column);
    }
    *input = apply_selection(conversion, "input", input, &selection);
}

void handle_row_errors(struct conversion *conversion, struct emitted component, const struct stream *rows)
{
    set_row_errors(conversion, component, rows, dispositions(conversion, "errorRowDisposition"));
}

void set_row_errors(struct conversion *conversion, struct emitted component, const struct stream *rows,
                    unsigned handlings)
{
    const struct xml *output = error_output(conversion);
    const char *setting = handlings & REDIRECTS ? "redirect" : handlings == IGNORES ? "ignore" : "fail";
    if (handlings & (handlings - 1))
        DIFFERS(conversion, "Its columns handled errors in different ways; now on_error: %s holds for all.", setting);
    if (handlings & REDIRECTS || handlings == IGNORES)
        set_text(conversion, component, "on_error", setting);
    if (handlings > FAILS && weir_node_get(component.node, "date_order"))
        DIFFERS(conversion, "Windows swapped the day and the month of a date that did not fit the locale's order. Such "
                            "a date is now a row error; check date_order.");
    if (handlings & REDIRECTS)
        publish_redirected(conversion, output, error_stream(conversion, component, rows, output));
    else
        publish_empty(conversion, output, rows);
}
