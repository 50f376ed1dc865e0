/* OLE DB, ADO NET and ODBC components, which differ in little but the names of their properties. */
#include "tools/import/conversion.h"

#include "data/sql_text/sql_text.h"
#include "tools/import/expression.h"

#include <string.h>

/* OLE DB's AccessMode. */
enum { BY_TABLE, BY_TABLE_VARIABLE, BY_QUERY, BY_QUERY_VARIABLE, FAST_LOAD = BY_QUERY_VARIABLE, FAST_LOAD_BY_VARIABLE };

const char *saved_table(struct conversion *conversion)
{
    static const char *const properties[] = {"OpenRowset", "TableOrViewName", "TableName", "BulkInsertTableName"};
    long mode = number_in(xml_property(conversion->xml, "AccessMode"));
    const char *variable = xml_property(conversion->xml, "OpenRowsetVariable");
    if (*variable && (mode == BY_TABLE_VARIABLE || mode == FAST_LOAD_BY_VARIABLE))
        return variable_text(&conversion->mention, variable);
    for (size_t i = 0; i < WEIR_COUNT(properties); i++)
        if (*computed_property(conversion, properties[i]))
            return computed_property(conversion, properties[i]);
    return "";
}

const char *saved_query(struct conversion *conversion)
{
    const struct xml *xml = conversion->xml;
    long mode = number_in(xml_property(xml, "AccessMode"));
    bool is_odbc = xml_named(xml, "property", "FetchMethod") != NULL;
    if (mode == BY_QUERY_VARIABLE && !conversion->input_count)
        return variable_text(&conversion->mention, xml_property(xml, "SqlCommandVariable"));
    bool is_query = mode == BY_QUERY || (is_odbc && mode != BY_TABLE) || !*saved_table(conversion);
    return is_query ? computed_property(conversion, "SqlCommand") : "";
}

/* ParameterMapping is "Parameter0:Input",{variable's id};... in the order of the placeholders. */
static const char *bound_query(struct conversion *conversion, const char *query)
{
    struct importer *importer = conversion->importer;
    const char **names = NULL, *mapping = xml_property(conversion->xml, "ParameterMapping");
    const char *plain = import_sql(importer, query, NULL, 0);
    size_t count = 0;
    while (!plain && (mapping = strstr(mapping, "\",")) && WEIR_ARENA_EXTEND(conversion->arena, names, count)) {
        mapping += strlen("\",");
        struct variable *variable = find_variable(&conversion->mention, text_before(importer, mapping, ";"));
        names[count++] = variable ? use_parameter(&conversion->mention, variable) : NULL;
    }
    const char *bound = plain ? plain : import_sql(importer, query, names, count);
    if (!bound)
        give_up(conversion, "the parameters of its query are not all mapped to known variables");
    return bound ? bound : "";
}

const char *reading_query(struct conversion *conversion, const char *query)
{
    const char *select = lone_select(query);
    if (!*query)
        give_up(conversion, "it has no query");
    if (!select)
        give_up(conversion, "its SQL writes to a table, and a source only reads; move that part to sql_before");
    return select ? select : "";
}

static const char *table_of(struct conversion *conversion)
{
    const char *query = saved_query(conversion);
    const char *table = *query ? whole_table_of(conversion->importer, query)
                               : import_table_name(conversion->importer, saved_table(conversion));
    if (table && *table)
        return table;
    give_up(conversion, "it names no table");
    return "";
}

bool is_on_workbook(struct conversion *conversion)
{
    const struct manager *manager = conversion->manager;
    if (!manager)
        give_up(conversion, "it has no connection");
    return manager && (manager_is(manager, "EXCEL") ||
                       strcasestr(xml_setting(manager->settings, "ConnectionString"), "=\"Excel "));
}

void convert_database_source(struct conversion *conversion)
{
    if (is_on_workbook(conversion)) {
        convert_excel_source(conversion);
        return;
    }
    struct emitted source = emit(conversion, NULL, "db_source", NULL);
    const char *query = saved_query(conversion);
    set_connection(conversion, source);
    if (*query && !whole_table_of(conversion->importer, query))
        set_text(
            conversion, source, "query",
            as_one_mention(&conversion->mention, reading_query(conversion, bound_query(conversion, query)), "query"));
    else
        set_text(conversion, source, "table", table_of(conversion));
    struct stream read =
        read_columns(conversion, source, xml_child(output_at(conversion, 0), "externalMetadataColumn"), "name");
    finish_source(conversion, source, &read);
}

/* Whether it is a bulk load. Each kind of destination has its own words for the same choices. */
static bool read_bulk_choices(const struct xml *xml, bool choices[5])
{
    static const char *const options[] = {"FastLoadKeepIdentity", "FastLoadKeepNulls", "TABLOCK", "CHECK_CONSTRAINTS",
                                          "FIRE_TRIGGERS"};
    static const char *const properties[] = {"BulkInsertKeepIdentity", "BulkInsertKeepNulls", "BulkInsertTablock",
                                             "BulkInsertCheckConstraints", "BulkInsertFireTriggers"};
    long mode = number_in(xml_property(xml, "AccessMode"));
    for (size_t i = 0; i < WEIR_COUNT(options); i++)
        choices[i] = is_true(xml_property(xml, options[i])) ||
                     strcasestr(xml_property(xml, "FastLoadOptions"), options[i]) ||
                     is_true(xml_property(xml, properties[i]));
    return mode == FAST_LOAD || mode == FAST_LOAD_BY_VARIABLE || *xml_property(xml, "BulkInsertTableName") ||
           is_true(xml_property(xml, "UseBulkInsertWhenPossible"));
}

static void set_fast_load(struct conversion *conversion, struct emitted destination)
{
    static const char *const keys[] = {"keep_identity", "keep_nulls", "table_lock", "check_constraints",
                                       "fire_triggers"};
    bool choices[WEIR_COUNT(keys)];
    if (!conversion->manager || !read_bulk_choices(conversion->xml, choices))
        return;
    if (!is_for_sql_server(conversion->importer, conversion->manager)) {
        remark(conversion->importer, conversion->manager->item, WEIR_IMPORT_DIFFERS,
               "A fast load may have stored defaults for NULLs, and fired no triggers; weir stores NULLs, and fires "
               "them.");
        return;
    }
    for (size_t i = 0; i < WEIR_COUNT(keys); i++)
        if (choices[i] == (strcmp(keys[i], "table_lock") == 0))
            set_text(conversion, destination, keys[i], choices[i] ? "true" : "false");
    if (dispositions(conversion, "errorRowDisposition") > FAILS)
        DIFFERS(conversion,
                "When the server refused a row, SSIS gave up its whole batch; weir gives up that row alone.");
}

/* SSIS converts a value to its column's type, and rounds it, where weir stores only what fits. NULL if it does fit. */
static const char *fitted_value(struct conversion *conversion, struct imported_column column,
                                const struct xml *external)
{
    struct weir_type type = type_of(external);
    const char *name = expression_name(conversion->importer, column.name);
    bool is_exact = type.kind == WEIR_INT || type.kind == WEIR_DECIMAL;
    if (is_exact &&
        (column.type.kind == WEIR_FLOAT || (column.type.kind == WEIR_DECIMAL && column.type.scale > type.scale)))
        return weir_format(conversion->arena, "ROUND(%s,%d)", name, type.scale);
    bool is_read =
        column.type.kind == WEIR_TEXT && type.kind != WEIR_TEXT && type.kind != WEIR_BYTES && type.kind != WEIR_INT;
    if (is_read && dispositions(conversion, "errorRowDisposition") > FAILS) {
        DIFFERS(conversion,
                "Text that goes into a column of another type is no longer rounded, or read by the locale.");
        return NULL;
    }
    bool is_cut = column.type.kind == WEIR_TIMESTAMP && (type.kind == WEIR_DATE || type.kind == WEIR_TIME);
    return is_read || is_cut ? weir_format(conversion->arena, "%s%s", cast_to(conversion->importer, external), name)
                             : NULL;
}

/* The fitted values are new columns, which the selection then takes, so that a refused row keeps its own. */
static struct stream fit_to_table(struct conversion *conversion, struct selection *selection)
{
    const struct wired_input *input = &conversion->inputs[0];
    struct stream stream = stream_from(conversion, &input->stream, input->stream.from, NULL);
    struct weir_node *values = new_map(conversion);
    size_t index = 0;
    XML_EACH (xml, input->xml, "inputColumn") {
        const struct xml *external = element_with_id(conversion, xml_attribute(xml, "externalMetadataColumnId"));
        struct imported_column column = need_column(conversion, &input->stream, lineage_of(xml));
        const char *value =
            external && index < selection->wanted.count ? fitted_value(conversion, column, external) : NULL;
        if (value)
            put_text(conversion->importer, values,
                     selection->sources[index] = add_column(conversion, &stream, "", column.name, type_of(external)),
                     value);
        index += external != NULL;
    }
    if (values && values->count) {
        struct emitted derived = emit(conversion, "types", "derived_column", &stream);
        set_value(conversion, derived, "columns", values);
        set_cast_locale(conversion, derived.node, values);
        stream.from = derived.name;
    }
    return stream;
}

void convert_database_destination(struct conversion *conversion)
{
    if (is_on_workbook(conversion)) {
        convert_excel_destination(conversion);
        return;
    }
    struct selection selection = mapped_columns(conversion);
    struct stream stream = fit_to_table(conversion, &selection);
    struct emitted destination = emit(conversion, NULL, "db_destination", &stream);
    set_connection(conversion, destination);
    set_text(conversion, destination, "table", table_of(conversion));
    set_text(conversion, destination, "mode", "append");
    set_value(conversion, destination, "columns", selection_picks(conversion, &selection));
    set_fast_load(conversion, destination);
    handle_row_errors(conversion, destination, &stream);
}

void convert_command(struct conversion *conversion)
{
    const struct wired_input *input = &conversion->inputs[0];
    const char **names = NULL;
    size_t count = 0;
    XML_EACH (parameter, input->xml, "externalMetadataColumn") {
        if (is_word(xml_attribute(parameter, "name"), "@RETURN_VALUE"))
            continue;
        if (!WEIR_ARENA_EXTEND(conversion->arena, names, count))
            return;
        names[count++] = NULL;
        XML_EACH (column, input->xml, "inputColumn") {
            if (strcmp(xml_attribute(column, "externalMetadataColumnId"), id_of(parameter)) != 0)
                continue;
            names[count - 1] = need_column(conversion, &input->stream, lineage_of(column)).name;
            if (is_word(xml_attribute(column, "usageType"), "readWrite"))
                give_up(conversion, "its statement has an output parameter");
        }
    }
    const char *sql = import_sql(conversion->importer, xml_property(conversion->xml, "SqlCommand"), names, count);
    if (!sql || !*sql)
        give_up(conversion, "the parameters of its statement are not all mapped");
    struct emitted command = emit(conversion, NULL, "sql_command", &input->stream);
    set_connection(conversion, command);
    set_text(conversion, command, "sql", sql);
    publish(conversion, output_at(conversion, 0), stream_from(conversion, &input->stream, command.name, NULL));
    handle_row_errors(conversion, command, &input->stream);
}

static void set_dimension_columns(struct conversion *conversion, struct emitted dimension)
{
    enum { KEY = 1 };
    static const char *const roles[] = {NULL, "keys", "changing", "historical", "fixed"};
    const struct wired_input *input = &conversion->inputs[0];
    for (size_t role = KEY; role < WEIR_COUNT(roles); role++) {
        struct weir_node *columns = role == KEY ? new_map(conversion) : new_list(conversion);
        XML_EACH (xml, input->xml, "inputColumn") {
            if ((size_t)number_in(xml_property(xml, "ColumnType")) != role)
                continue;
            struct imported_column column = need_column(conversion, &input->stream, lineage_of(xml));
            if (role == KEY)
                put_format(conversion->importer, columns, column.name, "%s%s", external_name(conversion, xml),
                           column.type.kind == WEIR_TEXT ? " nocase nopad" : "");
            else
                add_pick(conversion, columns, external_name(conversion, xml), column.name);
        }
        set_value(conversion, dimension, roles[role], columns);
    }
    if (!weir_node_get(dimension.node, "keys"))
        give_up(conversion, "it has no business key");
    struct weir_node *declared = new_map(conversion);
    XML_EACH (column, input->xml, "externalMetadataColumn")
        put_text(conversion->importer, declared, xml_attribute(column, "name"), weir_type_label(type_of(column)).text);
    set_value(conversion, dimension, "reference_columns", declared);
}

/* The wizard's query lists the columns that it compares, and the conditions may name others: so the table is read. */
static const char *dimension_table(struct importer *importer, const char *query)
{
    for (const char *next = query; *next; next += sql_token_length(next))
        if (is_one_of(next, sql_token_length(next), "from"))
            return whole_table_of(importer, weir_format(&importer->arena, "select * %s", next));
    return NULL;
}

void convert_changing_dimension(struct conversion *conversion)
{
    static const char *const outputs[] = {"unchanged", "new", "fixed", "changing", "historical", "inferred"};
    const struct xml *xml = conversion->xml;
    const struct stream *input = &conversion->inputs[0].stream;
    const char *query = xml_property(xml, "SqlCommand"), *table = dimension_table(conversion->importer, query);
    struct emitted dimension = emit(conversion, NULL, "slowly_changing_dimension", input);
    set_connection(conversion, dimension);
    set_text(conversion, dimension, table ? "table" : "query", table ? table : query);
    set_dimension_columns(conversion, dimension);
    DIFFERS(conversion,
            "It compares with the table as it stood when the flow began, so a key that comes twice is an error.");
    if (is_word(xml_property(xml, "IncomingRowChangeType"), "0"))
        give_up(conversion, "it is not set to detect changes");
    if (is_true(xml_property(xml, "UpdateChangingAttributeHistory")))
        DIFFERS(conversion,
                "It also looked for changing attributes in outdated rows; weir compares with the current row alone.");
    if (*xml_property(xml, "CurrentRowWhere"))
        set_text(conversion, dimension, "current_where", xml_property(xml, "CurrentRowWhere"));
    if (is_true(xml_property(xml, "EnableInferredMember")) && *xml_property(xml, "InferredMemberIndicator"))
        set_text(conversion, dimension, "inferred", xml_property(xml, "InferredMemberIndicator"));
    for (size_t i = 0; i < WEIR_COUNT(outputs); i++) {
        struct stream stream = stream_from(conversion, input, dimension.name, outputs[i]);
        if (strcmp(outputs[i], "fixed") != 0) {
            publish(conversion, output_at(conversion, i), stream);
        } else if (is_true(xml_property(xml, "FailOnFixedAttributeChange")) ||
                   !weir_node_get(dimension.node, "fixed")) {
            publish_empty(conversion, output_at(conversion, i), input);
        } else {
            set_text(conversion, dimension, "on_fixed_change", "redirect");
            publish_redirected(conversion, output_at(conversion, i), stream);
        }
    }
    if (is_true(xml_property(xml, "FailOnLookupFailure"))) {
        struct stream fresh = stream_from(conversion, input, dimension.name, "new");
        set_text(conversion, emit(conversion, "none new", "row_count", &fresh), "at_most", "0");
    }
}
