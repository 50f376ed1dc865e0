/* What all sources share. weir reads every column under the name that the file or table has for it; SSIS may pass on
 * only some, under other names. */
#include "tools/import/conversion.h"

struct stream read_columns(struct conversion *conversion, struct emitted source, const struct xml *first_external,
                           const char *name_setting)
{
    struct name_table passed_on = {.arena = conversion->arena};
    struct stream stream = {.from = source.name};
    XML_EACH (column, output_at(conversion, 0), "outputColumn")
        name_table_put(&passed_on, external_name(conversion, column), column);
    for (const struct xml *external = first_external; external; external = xml_next(external)) {
        const char *name = xml_setting(external, name_setting);
        const struct xml *column = name_table_get(&passed_on, name);
        add_column(conversion, &stream, column ? lineage_of(column) : "", name, type_of(column ? column : external));
        name_table_put(&passed_on, name, NULL);
        if (is_word(xml_attribute(column, "dataType"), "dbTimeStampOffset"))
            DIFFERS(conversion, "%s had a time zone offset, which a timestamp does not keep.", name);
    }
    if (!stream.count)
        give_up(conversion, "the package lists no columns for it");

    struct weir_node *columns = new_map(conversion);
    for (size_t i = 0; i < stream.count; i++)
        put_text(conversion->importer, columns, stream.columns[i].name, weir_type_label(stream.columns[i].type).text);
    set_value(conversion, source, "columns", columns);
    return stream;
}

void finish_source(struct conversion *conversion, struct emitted source, const struct stream *read)
{
    const struct xml *output = output_at(conversion, 0);
    struct selection selection = {0};
    set_declared_order(conversion, source, output, read);
    XML_EACH (column, output, "outputColumn")
        select_column(conversion, &selection, lineage_of(column), xml_attribute(column, "name"),
                      need_column(conversion, read, lineage_of(column)));
    /* A column that stands for a loop's variable is no column of the package, but goes along. */
    WEIR_EACH (column, read->columns, read->count)
        if (*column->lineage && !element_with_id(conversion, column->lineage))
            select_column(conversion, &selection, column->lineage, column->name, *column);
    publish(conversion, output, apply_selection(conversion, "columns", read, &selection));
    handle_row_errors(conversion, source, read);
}
