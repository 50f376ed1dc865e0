/* What all sources share. weir reads every column under the name that the file or table has for it; SSIS may pass on
 * only some, under other names. */
#include "tools/import/conversion.h"

#include "tools/import/expression.h"

#include <string.h>

struct stream read_columns(struct conversion *conversion, struct emitted source, const struct xml *first_external,
                           const char *name_setting)
{
    struct name_table passed_on = columns_by_external(conversion, xml_child(output_at(conversion, 0), "outputColumn"),
                                                      first_external, name_setting);
    struct stream stream = {.from = source.name};
    XML_EACH (column, name_setting ? NULL : output_at(conversion, 0), "outputColumn")
        add_column(conversion, &stream, lineage_of(column), external_name(conversion, column), type_of(column));
    for (const struct xml *external = first_external; external; external = xml_next(external)) {
        const char *name = xml_setting(external, name_setting);
        const struct xml *column = name_table_get(&passed_on, name);
        add_column(conversion, &stream, column ? lineage_of(column) : "", name, type_of(column ? column : external));
        name_table_put(&passed_on, name, NULL);
    }
    if (!stream.count)
        give_up(conversion, "the package lists no columns for it");

    struct weir_node *columns = new_map(conversion);
    for (size_t i = 0; i < stream.count; i++)
        put_text(conversion->importer, columns, stream.columns[i].name, weir_type_label(stream.columns[i].type).text);
    set_value(conversion, source, "columns", columns);
    return stream;
}

/* A source of files can make a row error of a text that is too long. Where its on_error would do something else than
 * SSIS did, or it reads a table, the text is cut or checked afterwards. Gives the expressions for that. */
static struct weir_node *limit_lengths(struct conversion *conversion, struct emitted source, const struct stream *read,
                                       unsigned *handlings)
{
    struct importer *importer = conversion->importer;
    const char *type = weir_node_text(source.node, "type");
    bool reads_file = type && strcmp(type, "db_source") != 0,
         is_flat = strcmp(conversion->item->kind, "Flat File Source") == 0;
    struct weir_node *limits = new_map(conversion), *later = new_map(conversion);
    *handlings |= reads_file ? dispositions(conversion, "truncationRowDisposition") & REDIRECTS : 0;
    XML_EACH (xml, output_at(conversion, 0), "outputColumn") {
        const struct xml *external = element_with_id(conversion, xml_attribute(xml, "externalMetadataColumnId"));
        long length = number_in(xml_attribute(xml, "length")), room = number_in(xml_attribute(external, "length"));
        unsigned handling = disposition_of(xml, "truncationRowDisposition");
        const char *name = need_column(conversion, read, lineage_of(xml)).name;
        if (type_of(xml).kind != WEIR_TEXT || length <= 0 || !handling ||
            !(is_flat || length < room || (reads_file && handling != FAILS)))
            continue;
        if (reads_file && (handling == REDIRECTS || (handling == FAILS && *handlings <= FAILS)))
            put_format(importer, limits, name, "%ld", length);
        else if (handling == REDIRECTS || number_in(xml_attribute(xml, "sortKeyPosition")))
            DIFFERS(conversion, "Text that was too long for %s was cut or refused; weir passes it on whole.", name);
        else if (handling == IGNORES)
            put_format(importer, later, name, "LEFT(%s,%ld)", expression_name(importer, name), length);
        else
            put_format(importer, later, name, "(DT_WSTR,%ld)%s", length, expression_name(importer, name));
    }
    set_value(conversion, source, "max_lengths", limits);
    return later;
}

void finish_source(struct conversion *conversion, struct emitted source, const struct stream *read)
{
    const struct xml *output = output_at(conversion, 0);
    struct selection selection = {0};
    unsigned handlings = dispositions(conversion, "errorRowDisposition") & REDIRECTS;
    set_declared_order(conversion, source, output, read);
    XML_EACH (column, output, "outputColumn") {
        select_column(conversion, &selection, lineage_of(column), xml_attribute(column, "name"),
                      need_column(conversion, read, lineage_of(column)));
        handlings |= type_of(column).kind == WEIR_TEXT ? 0 : disposition_of(column, "errorRowDisposition");
    }
    struct stream limited =
        apply_expressions(conversion, "lengths", read, limit_lengths(conversion, source, read, &handlings));
    publish(conversion, output, apply_selection(conversion, "columns", &limited, &selection));
    set_row_errors(conversion, source, read, handlings);
}
