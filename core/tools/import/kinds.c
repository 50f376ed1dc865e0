/* Tells a component's kind. Its class has a name in newer packages and a GUID that changes with each release in older
 * ones; there its properties tell, since they are the same in every release and language. */
#include "tools/import/conversion.h"

#include <string.h>

/* Where one kind has another's sign too, it comes first. */
static const struct component_kind kinds[] = {
    {"Flat File Source", "FlatFileSource", "RetainNulls", 0, convert_flat_file_source},
    {"Flat File Destination", "FlatFileDestination", "Overwrite", 1, convert_flat_file_destination},
    {"Lookup", "Lookup", "ReferenceMetadataXml", 1, convert_lookup},
    {"Slowly Changing Dimension", "SCD", "CurrentRowWhere", 1, convert_changing_dimension},
    {"OLE DB Source", "OLEDBSource", "SqlCommandVariable", 0, convert_database_source},
    {"OLE DB Destination", "OLEDBDestination", "OpenRowset", 1, convert_database_destination},
    {"SQL Server Destination", "SQLServerDestination", "BulkInsertTableName", 1, convert_database_destination},
    {"ODBC Destination", "SSISODBCDst|ODBCDestination", "InsertMethod", 1, convert_database_destination},
    {"ODBC Source", "SSISODBCSrc|ODBCSource", "FetchMethod", 0, convert_database_source},
    {"OLE DB Command", "OLEDBCommand", "SqlCommand", 1, convert_command},
    {"ADO NET Source", "DataReaderSourceAdapter|ADONETSource", NULL, 0, convert_database_source},
    {"ADO NET Destination", "ADONETDestination", NULL, 1, convert_database_destination},
    {"Excel Source", "ExcelSource", NULL, 0, convert_excel_source},
    {"Excel Destination", "ExcelDestination", NULL, 1, convert_excel_destination},
    {"Cache Transform", "Cache", "CacheColumnName", 1, convert_cache_transform},
    {"Sort", "Sort", "EliminateDuplicates", 1, convert_sort},
    {"Merge Join", "MergeJoin", "NumKeyColumns", 2, convert_merge_join},
    {"Union All", "UnionAll", "OutputColumnLineageID", 1, convert_union_all},
    {"Merge", "Merge", NULL, 2, convert_merge},
    {"Conditional Split", "ConditionalSplit", "IsDefaultOut", 1, convert_conditional_split},
    {"Derived Column", "DerivedColumn", "FriendlyExpression", 1, convert_derived_column},
    {"Character Map", "CharacterMap", "MapFlags", 1, convert_character_map},
    {"Data Conversion", "DataConvert", "SourceInputColumnLineageID", 1, convert_data_conversion},
    {"Copy Column", "CopyMap", "copyColumnId", 1, convert_copy_column},
    {"Audit", "Lineage|Audit", "LineageItemSelected", 1, convert_audit},
    {"Aggregate", "Aggregate", "AutoExtendFactor", 1, convert_aggregate},
    {"Row Count", "RowCount", "VariableName", 1, convert_row_count},
    {"Percentage Sampling", "PctSampling", "SamplingValue", 1, convert_sampling},
    {"Row Sampling", "RowSampling", NULL, 1, convert_sampling},
    {"Pivot", "Pivot", "PivotUsage", 1, convert_pivot},
    {"Unpivot", "UnPivot", "DestinationColumn", 1, convert_unpivot},
    {"Term Lookup", "TermLookup", "RefTermTable", 1, convert_term_lookup},
    {"Multicast", "Multicast", NULL, 1, convert_multicast},
};

/* The last word of "DTSTransform.Sort.3" or "Microsoft.X.ADONETDestination, Assembly, Version=1". */
static const char *class_word(const char *class, size_t *length)
{
    size_t end = strcspn(class, ",");
    while (end && strchr("0123456789.", class[end - 1]))
        end--;
    size_t start = end;
    while (start && class[start - 1] != '.')
        start--;
    *length = end - start;
    return class + start;
}

static const struct component_kind *kind_of_class(const char *class)
{
    size_t length;
    const char *word = class_word(class, &length);
    for (size_t i = 0; i < WEIR_COUNT(kinds); i++)
        if (is_one_of(word, length, kinds[i].classes))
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

const struct component_kind *component_kind_of(const struct xml *component)
{
    const char *class = class_of(component), *contact = xml_attribute(component, "contactInfo");
    if (*class == '{')
        return !*contact || strstr(contact, "Microsoft") || strstr(contact, "Attunity") ? kind_by_signs(component)
                                                                                        : NULL;
    bool is_stock = strncmp(class, "DTS", 3) == 0 || strncmp(class, "Attunity.", 9) == 0 ||
                    (strncmp(class, "Microsoft.", 10) == 0 && !strstr(class, ".Samples."));
    return is_stock ? kind_of_class(class) : NULL;
}

const char *unknown_kind_title(struct importer *importer, const struct xml *component)
{
    const char *class = class_of(component), *contact = xml_attribute(component, "contactInfo");
    size_t length;
    if (strstr(class, "ScriptComponent"))
        return "Script Component";
    /* Microsoft's contact information starts with a title, or with a whole sentence. */
    bool has_title = strchr(contact, ';') && strcspn(contact, ";") == strcspn(contact, ".;");
    if (has_title && (*class == '{' || strstr(contact, ";Microsoft")))
        return weir_format(&importer->arena, "%.*s", (int)strcspn(contact, ";"), contact);
    const char *word = class_word(class, &length);
    return length ? weir_format(&importer->arena, "%.*s", (int)length, word) : "unknown component";
}
