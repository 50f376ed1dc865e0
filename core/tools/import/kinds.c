/* Tells a component's kind. Its class has a name in newer packages and a GUID that changes with each release in older
 * ones; there its properties tell, since they are the same in every release and language. */
#include "tools/import/conversion.h"

#include <string.h>

#define TABLE_OR_QUERY                                                                                                 \
    "AccessMode|OpenRowset|OpenRowsetVariable|SqlCommand|SqlCommandVariable|ParameterMapping|TableOrViewName|"         \
    "TableName"
#define FAST_LOAD "|FastLoadKeepIdentity|FastLoadKeepNulls|FastLoadOptions|UseBulkInsertWhenPossible"
/* weir sets no time limit, fetches and commits in its own way, and takes text as Unicode. */
#define OF_DRIVERS                                                                                                     \
    "CommandTimeout|StatementTimeout|Timeout|DefaultCodePage|AlwaysUseDefaultCodePage|BatchSize|TransactionSize|"      \
    "FastLoadMaxInsertCommitSize|MaxInsertCommitSize|LobChunkSize|FetchMethod|InsertMethod|BindCharColumnsAs|"         \
    "BindNumericAs|"                                                                                                   \
    "ExposeCharColumnsAsUnicode|AllowImplicitStringConversion|DBParamInfoFlags"
/* They are covered by the remark that scores differ. */
#define OF_FUZZY_SEARCH                                                                                                \
    "Delimiters|Exhaustive|MaxMemoryUsage|FuzzyComparisonFlags|FuzzyComparisonFlagsEx|"                                \
    "LeadingTrailingNumeralsSignificant|"                                                                              \
    "MatchIndexOptions|MatchIndexName|DropExistingMatchIndex|CopyReferenceTable|WarmCaches"

/* Where one kind has another's sign too, it comes first. */
// clang-format off
static const struct component_kind kinds[] = {
    {"Flat File Source", "FlatFileSource", "RetainNulls", 0, convert_flat_file_source, true,
     {"RetainNulls|FileNameColumnName", "FastParse|UseBinaryFormat=false"}},
    {"Flat File Destination", "FlatFileDestination", "Overwrite", 1, convert_flat_file_destination, true,
     {"Overwrite|Header|EscapeQualifier", NULL}},
    {"Fuzzy Lookup", "FuzzyLookup|BestMatch", "MaxOutputMatchesPerInput", 1, convert_fuzzy_lookup, true,
     {"ReferenceTableName|ReferenceMetadataXml|MaxOutputMatchesPerInput|MinSimilarity|JoinToReferenceColumn|JoinType|"
      "ColumnType|CopyFromReferenceColumn|SourceInputColumnLineageID", OF_FUZZY_SEARCH}},
    {"Fuzzy Grouping", "FuzzyGrouping|GroupDups", "ToBeCleaned", 1, convert_fuzzy_grouping, false,
     {"MinSimilarity|ToBeCleaned|ExactFuzzy|ColumnType|InputID", OF_FUZZY_SEARCH}},
    {"Lookup", "Lookup", "ReferenceMetadataXml", 1, convert_lookup, true,
     {"SqlCommand|SqlCommandParam|ConnectionType|CacheType|NoMatchBehavior|MaxMemoryUsage64|ReferenceMetadataXml|"
      "TreatDuplicateKeysAsError|JoinToReferenceColumn|CopyFromReferenceColumn",
      "MaxMemoryUsage|NoMatchCachePercentage|ParameterMap|" OF_DRIVERS}},
    {"Slowly Changing Dimension", "SCD", "CurrentRowWhere", 1, convert_changing_dimension, false,
     {"SqlCommand|CurrentRowWhere|EnableInferredMember|InferredMemberIndicator|FailOnFixedAttributeChange|"
      "FailOnLookupFailure|IncomingRowChangeType|UpdateChangingAttributeHistory|ColumnType", OF_DRIVERS}},
    {"OLE DB Source", "OLEDBSource", "SqlCommandVariable", 0, convert_database_source, false,
     {TABLE_OR_QUERY, OF_DRIVERS}},
    {"OLE DB Destination", "OLEDBDestination", "OpenRowset", 1, convert_database_destination, false,
     {TABLE_OR_QUERY FAST_LOAD, OF_DRIVERS}},
    {"SQL Server Destination", "SQLServerDestination", "BulkInsertTableName", 1, convert_database_destination, false,
     {"BulkInsertTableName|BulkInsertKeepIdentity|BulkInsertKeepNulls|BulkInsertTablock|BulkInsertCheckConstraints|"
      "BulkInsertFireTriggers",
      "BulkInsertOrder|BulkInsertFirstRow=-1|BulkInsertLastRow=-1|BulkInsertMaxErrors=-1|BulkInsertFirstRow=0|"
      "BulkInsertLastRow=0|BulkInsertMaxErrors=0|" OF_DRIVERS}},
    {"ODBC Destination", "SSISODBCDst|ODBCDestination", "InsertMethod", 1, convert_database_destination, false,
     {TABLE_OR_QUERY, OF_DRIVERS}},
    {"ODBC Source", "SSISODBCSrc|ODBCSource", "FetchMethod", 0, convert_database_source, false,
     {TABLE_OR_QUERY, OF_DRIVERS}},
    {"OLE DB Command", "OLEDBCommand", "SqlCommand", 1, convert_command, false, {"SqlCommand", OF_DRIVERS}},
    {"ADO NET Source", "DataReaderSourceAdapter|ADONETSource", NULL, 0, convert_database_source, false,
     {TABLE_OR_QUERY, OF_DRIVERS}},
    {"ADO NET Destination", "ADONETDestination", NULL, 1, convert_database_destination, false,
     {TABLE_OR_QUERY FAST_LOAD, OF_DRIVERS}},
    {"Excel Source", "ExcelSource", NULL, 0, convert_excel_source, true, {TABLE_OR_QUERY, OF_DRIVERS}},
    {"Excel Destination", "ExcelDestination", NULL, 1, convert_excel_destination, true,
     {TABLE_OR_QUERY, OF_DRIVERS FAST_LOAD}},
    {"Raw File Source", "RawSource|RawFileSource", "FileName", 0, convert_raw_source, false,
     {"AccessMode|FileName|FileNameVariable", NULL}},
    {"Raw File Destination", "RawDestination|RawFileDestination", "WriteOption", 1, convert_raw_destination, false,
     {"AccessMode|FileName|FileNameVariable|WriteOption", "ForceTruncate"}},
    {"XML Source", "XmlSourceAdapter|XMLSource", NULL, 0, convert_xml_source, false,
     {"AccessMode|XMLData|XMLDataVariable|RowsetID", "XMLSchemaDefinition|UseInlineSchema|XMLIntegerMapping|CLRType"}},
    {"Import Column", "Inserter|ImportColumn", "ExpectBOM", 1, convert_import_column, false,
     {"FileDataColumnID", "ExpectBOM"}},
    {"Export Column", "Extractor|ExportColumn", "AllowAppend", 1, convert_export_column, false,
     {"FileDataColumnID|AllowAppend|ForceTruncate|WriteBOM", NULL}},
    {"Cache Transform", "Cache", "CacheColumnName", 1, convert_cache_transform, true,
     {"CacheColumnName", "TreatDuplicateKeysAsError=false"}},
    {"Sort", "Sort", "EliminateDuplicates", 1, convert_sort, false,
     {"EliminateDuplicates|NewSortKeyPosition|NewComparisonFlags|SortColumnId", "MaximumThreads"}},
    {"Merge Join", "MergeJoin", "NumKeyColumns", 2, convert_merge_join, false,
     {"JoinType|NumKeyColumns|TreatNullsAsEqual|MaxBuffersPerInput|InputColumnID", NULL}},
    {"Union All", "UnionAll", "OutputColumnLineageID", 1, convert_union_all, false, {"OutputColumnLineageID", NULL}},
    {"Merge", "Merge", NULL, 2, convert_merge, false, {"OutputColumnLineageID", "MaxBuffersPerInput"}},
    {"Conditional Split", "ConditionalSplit", "IsDefaultOut", 1, convert_conditional_split, false,
     {"Expression|FriendlyExpression|EvaluationOrder|IsDefaultOut", NULL}},
    {"Derived Column", "DerivedColumn", "FriendlyExpression", 1, convert_derived_column, false,
     {"Expression|FriendlyExpression", NULL}},
    {"Character Map", "CharacterMap", "MapFlags", 1, convert_character_map, false,
     {"MapFlags|InputColumnLineageId", NULL}},
    {"Data Conversion", "DataConvert", "SourceInputColumnLineageID", 1, convert_data_conversion, false,
     {"SourceInputColumnLineageID", "FastParse"}},
    {"Copy Column", "CopyMap", "copyColumnId", 1, convert_copy_column, false, {"copyColumnId", NULL}},
    {"Audit", "Lineage|Audit", "LineageItemSelected", 1, convert_audit, false, {"LineageItemSelected", NULL}},
    {"Aggregate", "Aggregate", "AutoExtendFactor", 1, convert_aggregate, false,
     {"AggregationType|AggregationColumnId|AggregationComparisonFlags",
      "AutoExtendFactor|Keys|KeyScale|CountDistinctKeys|CountDistinctScale|IsBig"}},
    {"Row Count", "RowCount", "VariableName", 1, convert_row_count, false, {"VariableName", NULL}},
    {"Recordset Destination", "RecordsetDestination", NULL, 1, convert_recordset, false, {"VariableName", NULL}},
    {"Percentage Sampling", "PctSampling", "SamplingValue", 1, convert_sampling, false,
     {"SamplingValue|SamplingSeed|Selected", NULL}},
    {"Row Sampling", "RowSampling", NULL, 1, convert_sampling, false,
     {"SamplingValue|SamplingSeed|Selected|InputColumnLineageId", NULL}},
    {"Pivot", "Pivot", "PivotUsage", 1, convert_pivot, false,
     {"PassThroughUnmatchedPivotKeys|PivotUsage|PivotKeyValue|SourceColumn", NULL}},
    {"Unpivot", "UnPivot", "DestinationColumn", 1, convert_unpivot, false,
     {"DestinationColumn|PivotKeyValue|PivotKey", NULL}},
    {"Term Lookup", "TermLookup", "RefTermTable", 1, convert_term_lookup, true,
     {"RefTermTable|RefTermColumn|IsCaseSensitive|InputColumnType|CustomLineageID", NULL}},
    {"Balanced Data Distributor", "BalancedDataDistributor|BDD", NULL, 1, convert_distributor, false, {NULL, NULL}},
    {"Multicast", "Multicast", NULL, 1, convert_multicast, false, {NULL, NULL}},
};
// clang-format on

/* The attributes of any component, input, output, column or connection. */
static const struct known_settings common_settings = {
    "refId|id|name|lineageId|dataType|length|precision|scale|codePage|externalMetadataColumnId|errorRowDisposition|"
    "truncationRowDisposition|cachedDataType|cachedLength|cachedPrecision|cachedScale|usageType|specialFlags|isSorted|"
    "sortKeyPosition|cachedSortKeyPosition|comparisonFlags|isErrorOut|synchronousInputId|exclusionGroup|"
    "componentClassID|"
    "UserComponentTypeName|localeId|connectionManagerID|connectionManagerRefId",
    "errorOrTruncationOperation|cachedName|cachedCodepage|cachedComparisonFlags|description|contactInfo|version|"
    "pipelineVersion|usesDispositions|validateExternalMetadata|hasSideEffects|dangling|deleteOutputOnPathDetached|"
    "mappedColumnId"};

void account_for_component(struct conversion *conversion, const struct component_kind *kind)
{
    static const char *const tags[] = {"connection", "input",        "inputColumn",
                                       "output",     "outputColumn", "externalMetadataColumn"};
    const struct known_settings known[] = {common_settings, kind->properties};
    account_for_settings(&conversion->mention, conversion->xml, known, WEIR_COUNT(known));
    for (size_t i = 0; i < WEIR_COUNT(tags); i++)
        XML_EACH_BELOW (element, conversion->xml, tags[i])
            account_for_settings(&conversion->mention, element, known, WEIR_COUNT(known));
}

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
    for (size_t i = 0; i < WEIR_COUNT(kinds); i++) {
        const struct component_kind *kind = &kinds[i];
        if (!kind->sign || !has_property(component, kind->sign) ||
            (kind->min_inputs > 0) != !!xml_child(component, "input"))
            continue;
        if (kind->convert == convert_union_all && is_true(xml_attribute(output, "isSorted")))
            return kind_of_class("Merge");
        if (kind->convert == convert_sampling && !is_synchronous(output))
            return kind_of_class("RowSampling");
        return kind->convert == convert_row_count && !output ? kind_of_class("RecordsetDestination") : kind;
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
