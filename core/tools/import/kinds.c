/* Tells a component's kind. Its class has a name in newer packages and a GUID that changes with each release in older
 * ones; there its properties tell, since they are the same in every release and language. */
#include "tools/import/conversion.h"

#include <string.h>

/* Where one kind has another's sign too, it comes first. */
static const struct component_kind kinds[] = {
    {"Flat File Source", "FlatFileSource", "RetainNulls", 0, convert_flat_file_source, true},
    {"Flat File Destination", "FlatFileDestination", "Overwrite", 1, convert_flat_file_destination, true},
    {"Lookup", "Lookup", "ReferenceMetadataXml", 1, convert_lookup, true},
    {"Slowly Changing Dimension", "SCD", "CurrentRowWhere", 1, convert_changing_dimension, false},
    {"OLE DB Source", "OLEDBSource", "SqlCommandVariable", 0, convert_database_source, false},
    {"OLE DB Destination", "OLEDBDestination", "OpenRowset", 1, convert_database_destination, false},
    {"SQL Server Destination", "SQLServerDestination", "BulkInsertTableName", 1, convert_database_destination, false},
    {"ODBC Destination", "SSISODBCDst|ODBCDestination", "InsertMethod", 1, convert_database_destination, false},
    {"ODBC Source", "SSISODBCSrc|ODBCSource", "FetchMethod", 0, convert_database_source, false},
    {"OLE DB Command", "OLEDBCommand", "SqlCommand", 1, convert_command, false},
    {"ADO NET Source", "DataReaderSourceAdapter|ADONETSource", NULL, 0, convert_database_source, false},
    {"ADO NET Destination", "ADONETDestination", NULL, 1, convert_database_destination, false},
    {"Excel Source", "ExcelSource", NULL, 0, convert_excel_source, true},
    {"Excel Destination", "ExcelDestination", NULL, 1, convert_excel_destination, true},
    {"Cache Transform", "Cache", "CacheColumnName", 1, convert_cache_transform, true},
    {"Sort", "Sort", "EliminateDuplicates", 1, convert_sort, false},
    {"Merge Join", "MergeJoin", "NumKeyColumns", 2, convert_merge_join, false},
    {"Union All", "UnionAll", "OutputColumnLineageID", 1, convert_union_all, false},
    {"Merge", "Merge", NULL, 2, convert_merge, false},
    {"Conditional Split", "ConditionalSplit", "IsDefaultOut", 1, convert_conditional_split, false},
    {"Derived Column", "DerivedColumn", "FriendlyExpression", 1, convert_derived_column, false},
    {"Character Map", "CharacterMap", "MapFlags", 1, convert_character_map, false},
    {"Data Conversion", "DataConvert", "SourceInputColumnLineageID", 1, convert_data_conversion, false},
    {"Copy Column", "CopyMap", "copyColumnId", 1, convert_copy_column, false},
    {"Audit", "Lineage|Audit", "LineageItemSelected", 1, convert_audit, false},
    {"Aggregate", "Aggregate", "AutoExtendFactor", 1, convert_aggregate, false},
    {"Row Count", "RowCount", "VariableName", 1, convert_row_count, false},
    {"Percentage Sampling", "PctSampling", "SamplingValue", 1, convert_sampling, false},
    {"Row Sampling", "RowSampling", NULL, 1, convert_sampling, false},
    {"Pivot", "Pivot", "PivotUsage", 1, convert_pivot, false},
    {"Unpivot", "UnPivot", "DestinationColumn", 1, convert_unpivot, false},
    {"Term Lookup", "TermLookup", "RefTermTable", 1, convert_term_lookup, true},
    {"Multicast", "Multicast", NULL, 1, convert_multicast, false},
};

const char *class_word(struct importer *importer, const char *class, const char *separators)
{
    size_t end = strcspn(class, ",");
    while (end && strchr("0123456789.", class[end - 1]))
        end--;
    size_t start = end;
    while (start && !strchr(separators, class[start - 1]))
        start--;
    return weir_format(&importer->arena, "%.*s", (int)(end - start), class + start);
}

static const struct component_kind *kind_of_class(const char *word)
{
    for (size_t i = 0; i < WEIR_COUNT(kinds); i++)
        if (is_one_of(word, strlen(word), kinds[i].classes))
            return &kinds[i];
    return NULL;
}

static bool has_property(const struct xml *component, const char *name)
{
    XML_EACH_BELOW (property, component, "property")
        if (is_word(xml_attribute(property, "name"), name))
            return true;
    return false;
}

static bool is_synchronous(const struct xml *output)
{
    const char *input = xml_attribute(output, "synchronousInputId");
    return *input && strcmp(input, "0") != 0;
}

static bool only_fans_out(const struct xml *component)
{
    const struct xml *output = xml_child(component, "output");
    return !xml_find(component, component, "property") && !xml_find(component, component, "outputColumn") &&
           is_synchronous(output) && !is_true(xml_attribute(output, "exclusionGroup"));
}

static const struct component_kind *kind_by_signs(const struct xml *component)
{
    const struct xml *output = xml_child(component, "output");
    if (has_property(component, "MinSimilarity")) /* a Fuzzy Lookup has a Lookup's sign too */
        return NULL;
    for (size_t i = 0; i < WEIR_COUNT(kinds); i++) {
        const struct component_kind *kind = &kinds[i];
        if (!kind->sign || !has_property(component, kind->sign) ||
            (kind->min_inputs > 0) != !!xml_child(component, "input"))
            continue;
        if (kind->convert == convert_union_all && is_true(xml_attribute(output, "isSorted")))
            return kind_of_class("Merge");
        if (kind->convert == convert_sampling && !is_synchronous(output))
            return kind_of_class("RowSampling");
        return kind->convert == convert_row_count && !output ? NULL : kind;
    }
    return only_fans_out(component) ? kind_of_class("Multicast") : NULL;
}

static const char *class_of(const struct xml *component)
{
    const char *managed = xml_property(component, "UserComponentTypeName");
    return *managed ? managed : xml_attribute(component, "componentClassID");
}

const struct component_kind *component_kind_of(struct importer *importer, const struct xml *component)
{
    const char *class = class_of(component), *contact = xml_attribute(component, "contactInfo");
    if (*class == '{')
        return !*contact || strstr(contact, "Microsoft") || strstr(contact, "Attunity") ? kind_by_signs(component)
                                                                                        : NULL;
    bool is_built_in = strncmp(class, "DTS", 3) == 0 || strncmp(class, "Attunity.", 9) == 0 ||
                       (strncmp(class, "Microsoft.", 10) == 0 && !strstr(class, ".Samples."));
    return is_built_in ? kind_of_class(class_word(importer, class, ".")) : NULL;
}

const char *unknown_kind_title(struct importer *importer, const struct xml *component)
{
    const char *class = class_of(component), *contact = xml_attribute(component, "contactInfo");
    if (strstr(class, "ScriptComponent"))
        return "Script Component";
    /* Microsoft's contact information starts with a title, or with a whole sentence. */
    bool has_title = strchr(contact, ';') && strcspn(contact, ";") == strcspn(contact, ".;");
    if (has_title && (*class == '{' || strstr(contact, ";Microsoft")))
        return text_before(importer, contact, ";");
    const char *word = class_word(importer, class, ".");
    return *word ? word : "unknown component";
}
