/* Each kind of component is imported and run, once with its class by name and once by GUID. */
#include "import/package.h"
#include "support/folder.h"

#include <string.h>

static bool uses_guids;

#define SYNCHRONOUS "synchronousInputId='in'"
#define EXPRESSION(text) PROPERTY("Expression", text) PROPERTY("FriendlyExpression", "")

static void assert_file(void **state, const char *path, const char *text)
{
    assert_string_equal(read_file(*state, path), text);
}

static const char *replaced(struct fixture *fixture, const char *text, const char *old, const char *new)
{
    const char *at = strstr(text, old);
    assert_non_null(at);
    return weir_arena_format(&fixture->arena, "%.*s%s%s", (int)(at - text), text, new, at + strlen(old));
}

/* clang-format off */

static void derived_column_adds_replaces_and_redirects(void **state)
{
    struct package package = new_package(*state, uses_guids);
    add_source(&package, "a", "Id:i4,Full Name:wstr", "4,Jos\xE9\n0,zero\n");
    add_component(&package, "Dériver", "DerivedColumn",
        INPUT("in", "<inputColumn lineageId='a[Full Name]' usageType='readWrite' cachedDataType='wstr' cachedLength='4' "
                    "truncationRowDisposition='IgnoreFailure'>" EXPRESSION("[UPPER](#{a[Full Name]}) + \"#1\"") "</inputColumn>")
        OUTPUT("d", SYNCHRONOUS " errorRowDisposition='RedirectRow'",
            MAKES("d", "ID", "cy", EXPRESSION("@[User::Limit] / #{a[Id]}"))
            MAKES("d", "Big", "bool", EXPRESSION("@[System::PackageName] == \"Load\"")))
        ERRORS("e", ""));
    add_path(&package, "a", "in");
    add_sink(&package, "out", "d", "a[Id],a[Full Name],d[ID],d[Big]");
    add_sink(&package, "bad", "e", "a[Full Name],e[Code],e[Column]");
    run_package(&package);
    assert_file(state, "out.csv", "4,JOS\xC9,2.0000,True\n");
    assert_file(state, "bad.csv", "zero,-1073442716,0\n");
}

static void conversions_and_copies_add_columns(void **state)
{
    struct package package = new_package(*state, uses_guids);
    add_source(&package, "a", "Day:str,Name:str", "3/4/2021,ann\n");
    add_component(&package, "convert", "DataConvert", INPUT("in", "")
        OUTPUT("c", SYNCHRONOUS, MAKES("c", "Day", "dbDate", PROPERTY("SourceInputColumnLineageID", "#{a[Day]}"))));
    add_component(&package, "copy", "CopyMap", INPUT("in2", "")
        OUTPUT("p", "", MAKES("p", "Copy", "str", PROPERTY("copyColumnId", "#{a[Name]}"))));
    add_component(&package, "map", "CharacterMap", INPUT("in3", "")
        OUTPUT("m", "", MAKES("m", "Loud", "str", PROPERTY("InputColumnLineageId", "#{p[Copy]}") PROPERTY("MapFlags", "512"))));
    add_component(&package, "audit", "Lineage", INPUT("in4", "")
        OUTPUT("u", "", MAKES("u", "Task", "wstr", PROPERTY("LineageItemSelected", "7"))));
    add_path(&package, "a", "in");
    add_path(&package, "c", "in2");
    add_path(&package, "p", "in3");
    add_path(&package, "m", "in4");
    add_sink(&package, "out", "u", "a[Day],c[Day],p[Copy],m[Loud],u[Task]");
    run_package(&package);
    assert_file(state, "out.csv", "3/4/2021,2021-03-04,ann,ANN,Flow\n");
}

#define NARROWS(output, name, source, type)                                                                            \
    "<outputColumn refId='" output "[" name "]' name='" name "' dataType='" type "' errorRowDisposition='RedirectRow'>" \
    PROPERTY("SourceInputColumnLineageID", "#{" source "}") "</outputColumn>"

static void an_overflow_is_redirected_twice_over(void **state)
{
    struct package package = new_package(*state, uses_guids);
    add_source(&package, "a", "Id:i4", "7\n300\n70000\n");
    add_component(&package, "byte", "DataConvert", INPUT("in", "") OUTPUT("b", SYNCHRONOUS, NARROWS("b", "N", "a[Id]", "ui1")) ERRORS("e", ""));
    add_component(&package, "word", "DataConvert", INPUT("in2", "") OUTPUT("w", "", NARROWS("w", "N", "a[Id]", "i2")) ERRORS("f", ""));
    add_path(&package, "a", "in");
    add_path(&package, "e", "in2");
    add_sink(&package, "bytes", "b", "b[N]");
    add_sink(&package, "words", "w", "w[N],e[Code]");
    add_sink(&package, "neither", "f", "a[Id],e[Column],f[Code]");
    run_package(&package);
    assert_file(state, "bytes.csv", "7\n");
    assert_file(state, "words.csv", "300,-1071607681\n");
    assert_file(state, "neither.csv", "70000,0,-1071607681\n");
}

static void a_cast_cuts_where_truncation_was_ignored(void **state)
{
    struct package package = new_package(*state, uses_guids);
    add_source(&package, "a", "Id:i4,Full (Name:wstr", "12345,annabel\n");
    add_component(&package, "cut", "DerivedColumn", INPUT("in", "") OUTPUT("d", SYNCHRONOUS,
        "<outputColumn refId='d[Short]' name='Short' dataType='wstr' length='40' truncationRowDisposition='IgnoreFailure'>"
        EXPRESSION("(DT_STR,3,1252)[UPPER]((DT_WSTR,4)#{a[Full (Name]} + \")\") + (DT_WSTR,2)(DT_I8)#{a[Id]} + (DT_WSTR,3)1.25 + "
                   "\"(DT_WSTR,1)\" + REPLACENULL(NULL(DT_WSTR,9),(DT_WSTR,1)@[User::Limit])") "</outputColumn>"));
    add_path(&package, "a", "in");
    add_sink(&package, "out", "d", "d[Short]");
    run_package(&package);
    assert_file(state, "out.csv", "ANN121.2(DT_WSTR,1)1\n");
}

static void a_character_map_changes_a_column_in_place(void **state)
{
    struct package package = new_package(*state, uses_guids);
    add_source(&package, "a", "First:str,Last:str", "Ann,Lee\n");
    add_component(&package, "map", "CharacterMap",
        INPUT("in", "<inputColumn lineageId='a[First]' usageType='readWrite'>" PROPERTY("MapFlags", "256") "</inputColumn>"
                    "<inputColumn lineageId='a[Last]' usageType='readWrite'>" PROPERTY("MapFlags", "512") "</inputColumn>")
        OUTPUT("m", SYNCHRONOUS, "") ERRORS("e", ""));
    add_path(&package, "a", "in");
    add_sink(&package, "out", "m", "a[First],a[Last]");
    run_package(&package);
    assert_file(state, "out.csv", "ann,LEE\n");
}

static void a_flat_file_keeps_its_spaces_and_empty_rows(void **state)
{
    struct package package = new_package(*state, uses_guids);
    add_source(&package, "a", "Id:i4,Name:str", "1, ann\n,\n2, bob\n");
    add_sink(&package, "out", "a", "a[Id],a[Name]");
    run_package(&package);
    assert_file(state, "out.csv", "1, ann\n,\n2, bob\n");
}

static void a_split_keeps_its_order_and_fails_on_null(void **state)
{
    struct package package = new_package(*state, uses_guids);
    const char *output;
    add_source(&package, "a", "Id:i4", "1\n5\n20\n");
    add_component(&package, "split", "ConditionalSplit", INPUT("in", "")
        OUTPUT("Default", SYNCHRONOUS, EXPRESSION("#{a[Id]} > 1") PROPERTY("EvaluationOrder", "1"))
        OUTPUT("huge", SYNCHRONOUS, EXPRESSION("#{a[Id]} > @Limit") PROPERTY("EvaluationOrder", "0"))
        OUTPUT("rest", SYNCHRONOUS, PROPERTY("IsDefaultOut", "true")) ERRORS("e", ""));
    add_component(&package, "both", "Multicast", INPUT("m", "")
        OUTPUT("m1", "synchronousInputId='m'", "") OUTPUT("m2", "synchronousInputId='m'", ""));
    add_component(&package, "count", "RowCount", PROPERTY("VariableName", "User::Limit") INPUT("c", "") OUTPUT("counted", "", ""));
    add_path(&package, "a", "in");
    add_path(&package, "rest", "m");
    add_path(&package, "m2", "c");
    add_sink(&package, "middle", "Default", "a[Id]");
    add_sink(&package, "one", "m1", "a[Id]");
    add_sink(&package, "two", "counted", "a[Id]");
    add_sink(&package, "never", "e", "a[Id],e[Code]");
    run_package(&package);
    assert_file(state, "middle.csv", "5\n");
    assert_file(state, "one.csv", "1\n");
    assert_file(state, "two.csv", "1\n");
    assert_file(state, "never.csv", "");
    assert_int_equal(run_shell(*state, &output, "sed -i 's/Id > 1/Id > NULL(DT_I4)/' p.yaml && weir run p.yaml"), 1);
}

static void a_sort_renames_and_drops_duplicates(void **state)
{
    struct package package = new_package(*state, uses_guids);
    add_source(&package, "a", "Id:i4,Name:wstr,Rest:wstr", "1,a,x\n2,B,x\n3,A,x\n");
    add_component(&package, "sort", "Sort", PROPERTY("EliminateDuplicates", "true")
        INPUT("in", USES("a[Name]", PROPERTY("NewSortKeyPosition", "-1") PROPERTY("NewComparisonFlags", "1")))
        OUTPUT("s", "", MAKES("s", "Name", "i4", PROPERTY("SortColumnId", "#{a[Id]}"))));
    add_path(&package, "a", "in");
    add_sink(&package, "out", "s", "s[Name]");
    run_package(&package);
    assert_file(state, "out.csv", "2\n1\n");
    assert_contains(read_file(*state, "p.yaml"), "Windows collation");
}

#define INTO(column) PROPERTY("OutputColumnLineageID", "#{m[" column "]}")
#define TWO_INPUTS                                                                                                     \
    INPUT("1", USES("a[Id]", INTO("Key")) USES("a[Name]", INTO("Name"))) INPUT("2", USES("b[No]", INTO("Key")))        \
    "<input refId='3' dangling='true'/>"
#define THREE_COLUMNS MAKES("m", "Key", "i4", "") MAKES("m", "Name", "wstr", "") MAKES("m", "None", "i4", "")

static void run_two_inputs(void **state, const char *class, const char *content, const char *columns)
{
    struct package package = new_package(*state, uses_guids);
    add_source(&package, "a", "Id:i4:1,Name:wstr", ",null\n1,one\n2,two\n");
    add_source(&package, "b", "No:i4:1,Name:wstr", ",nil\n2,deux\n3,trois\n");
    add_component(&package, "combine", class, content);
    add_path(&package, "a", "1");
    add_path(&package, "b", "2");
    add_sink(&package, "out", "m", columns);
    run_package(&package);
}

static void merge_takes_its_second_input_first(void **state)
{
    run_two_inputs(state, "Merge", TWO_INPUTS OUTPUT("m", "isSorted='true'", THREE_COLUMNS), "m[Key],m[Name],m[None]");
    assert_file(state, "out.csv", ",,\n,null,\n1,one,\n2,,\n2,two,\n3,,\n");
}

static void union_all_pairs_columns_by_lineage(void **state)
{
    run_two_inputs(state, "UnionAll", TWO_INPUTS OUTPUT("m", "", THREE_COLUMNS), "m[Key],m[Name]");
    const char *rows;
    assert_int_equal(run_shell(*state, &rows, "LC_ALL=C sort out.csv"), 0);
    assert_string_equal(rows, ",\n,null\n1,one\n2,\n2,two\n3,\n");
}

#define FROM(name, lineage) MAKES("m", name, "wstr", PROPERTY("InputColumnID", "#{use " lineage "}"))
#define JOIN(type)                                                                                                     \
    PROPERTY("JoinType", type) PROPERTY("NumKeyColumns", "1") PROPERTY("TreatNullsAsEqual", "true")                    \
    INPUT("1", USES("a[Id]", "") USES("a[Name]", "")) INPUT("2", USES("b[No]", "") USES("b[Name]", ""))                \
    OUTPUT("m", "", FROM("Id", "a[Id]") FROM("No", "b[No]") FROM("Name", "b[Name]"))

static void merge_join_matches_nulls_and_keeps_each_sides_key(void **state)
{
    run_two_inputs(state, "MergeJoin", JOIN("0"), "m[Id],m[No],m[Name]");
    assert_file(state, "out.csv", ",,nil\n1,,\n2,2,deux\n,3,trois\n");
    run_two_inputs(state, "MergeJoin", JOIN("1"), "m[Id],m[No],m[Name]");
    assert_file(state, "out.csv", ",,nil\n1,,\n2,2,deux\n");
    run_two_inputs(state, "MergeJoin", JOIN("2"), "m[Id],m[No],m[Name]");
    assert_file(state, "out.csv", ",,nil\n2,2,deux\n");
}

#define LOOKUP(settings, disposition)                                                                                  \
    settings PROPERTY("SqlCommand", "select * from [dbo].[Colours]")                                                   \
    PROPERTY("ReferenceMetadataXml", "&lt;m>&lt;referenceColumn name='Code' dataType='DT_WSTR'/>"                      \
                                     "&lt;referenceColumn name='Name' dataType='DT_WSTR'/>&lt;/m>")                    \
    INPUT("in", USES("a[Name]", PROPERTY("JoinToReferenceColumn", "Code")))                                            \
    OUTPUT("l", "errorRowDisposition='" disposition "'", MAKES("l", "Name", "wstr", PROPERTY("CopyFromReferenceColumn", "Name"))) \
    OUTPUT("miss", "", "") ERRORS("e", "")

static void run_lookup(void **state, const char *content, const char *other_output, const char *other_columns)
{
    struct package package = new_package(*state, uses_guids);
    add_source(&package, "a", "Id:i4,Name:wstr", "1,r\n2,R \n3,\n");
    add_component(&package, "lookup", "Lookup", content);
    add_path(&package, "a", "in");
    add_sink(&package, "out", "l", "a[Id],l[Name]");
    add_sink(&package, "other", other_output, other_columns);
    run_package(&package);
}

static void lookup_compares_as_its_cache_mode_did(void **state)
{
    sqlite_rows(*state, "test.db", "CREATE TABLE Colours (Code text, Name text);"
                     "INSERT INTO Colours VALUES ('r', 'red'), ('r', 'rose'), (NULL, 'none')");
    run_lookup(state, LOOKUP(ON_DATABASE PROPERTY("NoMatchBehavior", "1"), ""), "miss", "a[Id]");
    assert_file(state, "out.csv", "1,red\n3,none\n");
    assert_file(state, "other.csv", "2\n");
    run_lookup(state, LOOKUP(ON_DATABASE PROPERTY("CacheType", "1"), "RedirectRow"), "e", "a[Id],e[Code]");
    assert_file(state, "out.csv", "1,red\n2,red\n");
    assert_file(state, "other.csv", "3,-1071607778\n");
    run_lookup(state, LOOKUP(ON_DATABASE PROPERTY("CacheType", "2"), "IgnoreFailure"), "miss", "a[Id]");
    assert_file(state, "out.csv", "1,red\n2,red\n3,\n");
    assert_file(state, "other.csv", "");
}

#define FOR_EACH_KEY(query, more)                                                                                      \
    ON_DATABASE PROPERTY("CacheType", "1") PROPERTY("SqlCommandParam", "select * from (" query ") [refTable]\nwhere [refTable].[Code] = ?" more)

static void a_lookup_without_a_full_cache_goes_by_its_query_for_each_key(void **state)
{
    sqlite_rows(*state, "test.db", "CREATE TABLE Colours (Code text, Name text); INSERT INTO Colours VALUES ('r', 'red'), ('r', 'rose')");
    run_lookup(state, LOOKUP(FOR_EACH_KEY("select * from Colours where (Name > 'red)')", ""), "IgnoreFailure"), "miss", "a[Id]");
    assert_file(state, "out.csv", "1,rose\n2,rose\n3,\n");

    struct package package = new_package(*state, uses_guids);
    add_source(&package, "a", "Name:wstr", "r\n");
    add_component(&package, "lookup", "Lookup", LOOKUP(FOR_EACH_KEY("select * from Colours", " and [refTable].[Name] = 'rose'"), ""));
    add_path(&package, "a", "in");
    assert_contains(import_package(&package, NULL, 1), "more than equal keys");
    assert_contains(read_file(*state, "p.yaml"), "[refTable].[Name] = 'rose'");
}

static void an_unknown_setting_needs_a_person(void **state)
{
    struct package package = new_package(*state, uses_guids);
    add_source(&package, "a", "Name:wstr", "r\n");
    add_component(&package, "odd", "Lookup", LOOKUP(ON_DATABASE PROPERTY("Loosely", "0.8"), "' novel='yes"));
    add_path(&package, "a", "in");
    const char *report = import_package(&package, NULL, 1);
    assert_contains(report, "odd (Lookup): Its setting Loosely (\"0.8\") was not converted");
    assert_contains(report, "Its setting novel (\"yes\")");
}

static void a_cache_serves_a_lookup(void **state)
{
    struct package package = new_package(*state, uses_guids);
    package.managers = "<ConnectionManager DTSID='{C}' ObjectName='Known' CreationName='CACHE'><ObjectData><ConnectionManager>"
                       "<CacheColumn ObjectName='Code' IndexPosition='1'/><CacheColumn ObjectName='Name'/>"
                       "</ConnectionManager></ObjectData></ConnectionManager>";
    add_source(&package, "b", "K:wstr,V:wstr", "r,red\n");
    add_component(&package, "fill", "Cache", "<connection connectionManagerID='{C}'/>"
        INPUT("c", USES("b[K]", PROPERTY("CacheColumnName", "Code")) USES("b[V]", PROPERTY("CacheColumnName", "Name"))));
    add_source(&package, "a", "Name:wstr", "r\n");
    add_component(&package, "lookup", "Lookup", LOOKUP("<connection connectionManagerID='{C}'/>", ""));
    add_path(&package, "b", "c");
    add_path(&package, "a", "in");
    add_sink(&package, "out", "l", "l[Name]");
    run_package(&package);
    assert_file(state, "out.csv", "red\n");
}

#define TOTAL(name, type, function, of)                                                                                \
    MAKES("g", name, type, PROPERTY("AggregationType", function) PROPERTY("AggregationColumnId", "#{a[" of "]}"))

static void aggregate_gives_the_packages_types(void **state)
{
    struct package package = new_package(*state, uses_guids);
    add_source(&package, "a", "Shop:wstr,Sum:i4", "x,1\nx,2\nx,\n");
    add_component(&package, "group", "Aggregate", PROPERTY("AutoExtendFactor", "25") INPUT("in", "")
        OUTPUT("g", "", TOTAL("Shop", "i8", "4", "Sum") TOTAL("Key", "wstr", "0", "Shop") TOTAL("Rows", "ui8", "2", "")
                        TOTAL("Mean", "r8", "5", "Sum")));
    add_path(&package, "a", "in");
    add_sink(&package, "out", "g", "g[Key],g[Shop],g[Rows],g[Mean]");
    run_package(&package);
    assert_file(state, "out.csv", "x,3,3,1.5\n");
}

#define PIVOTED(name, source) MAKES("p", name, "i4", PROPERTY("SourceColumn", "#{a[" source "]}") PROPERTY("PivotKeyValue", name))
#define TURNED(source, target, label) USES("p[" source "]", PROPERTY("DestinationColumn", "#{u[" target "]}") PROPERTY("PivotKeyValue", label))

static void pivot_and_unpivot_undo_each_other(void **state)
{
    struct package package = new_package(*state, uses_guids);
    add_source(&package, "a", "Id:i4,Part:wstr,Sum:i4", "2,Q1,5\n1,Q2,7\n1,Q1,6\n");
    add_component(&package, "pivot", "Pivot",
        INPUT("in", USES("a[Id]", PROPERTY("PivotUsage", "1")) USES("a[Part]", PROPERTY("PivotUsage", "2"))
                    USES("a[Sum]", PROPERTY("PivotUsage", "3")))
        OUTPUT("p", "", PIVOTED("Q1", "Sum") PIVOTED("Who", "Id") PIVOTED("Q2", "Sum")));
    add_component(&package, "unpivot", "UnPivot",
        INPUT("in2", TURNED("Who", "Id", "") TURNED("Q1", "Sum", "1") TURNED("Q2", "Sum", "2"))
        OUTPUT("u", "", MAKES("u", "Id", "i4", "") MAKES("u", "Sum", "i4", "") MAKES("u", "Part", "i4", PROPERTY("PivotKey", "true"))));
    add_path(&package, "a", "in");
    add_path(&package, "p", "in2");
    add_sink(&package, "wide", "p", "p[Who],p[Q1],p[Q2]");
    add_sink(&package, "long", "u", "u[Id],u[Part],u[Sum]");
    run_package(&package);
    assert_file(state, "wide.csv", "1,6,7\n2,5,\n");
    assert_file(state, "long.csv", "1,1,6\n1,2,7\n2,1,5\n");
}

static void sampling_keeps_its_size(void **state)
{
    struct package package = new_package(*state, uses_guids);
    add_source(&package, "a", "Id:i4", "7\n7\n7\n");
    add_component(&package, "all", "PctSampling", PROPERTY("SamplingValue", "100") INPUT("in", "")
        OUTPUT("none", SYNCHRONOUS, PROPERTY("Selected", "false")) OUTPUT("all", SYNCHRONOUS, PROPERTY("Selected", "true")));
    add_component(&package, "two", "RowSampling", PROPERTY("SamplingValue", "2") INPUT("in2", "")
        OUTPUT("s", "", PROPERTY("Selected", "true") MAKES("s", "Id", "i4", PROPERTY("InputColumnLineageId", "#{a[Id]}"))));
    add_path(&package, "a", "in");
    add_path(&package, "all", "in2");
    add_sink(&package, "out", "s", "s[Id]");
    run_package(&package);
    assert_file(state, "out.csv", "7\n7\n");
}

static void term_lookup_reads_its_table(void **state)
{
    struct package package = new_package(*state, uses_guids);
    sqlite_rows(*state, "test.db", "CREATE TABLE Terms (Word text); INSERT INTO Terms VALUES ('bolt')");
    add_source(&package, "a", "Id:i4,Text:wstr", "1,a bolt and a bolt\n");
    add_component(&package, "terms", "TermLookup", ON_DATABASE PROPERTY("RefTermTable", "[dbo].[Terms]") PROPERTY("RefTermColumn", "Word")
        INPUT("in", USES("a[Id]", PROPERTY("InputColumnType", "0")) USES("a[Text]", PROPERTY("InputColumnType", "1")))
        OUTPUT("t", "", MAKES("t", "Begriff", "wstr", "") MAKES("t", "Anzahl", "i4", "")
                        MAKES("t", "Id", "i4", PROPERTY("CustomLineageID", "#{a[Id]}"))));
    add_path(&package, "a", "in");
    add_sink(&package, "out", "t", "t[Id],t[Begriff],t[Anzahl]");
    run_package(&package);
    assert_file(state, "out.csv", "1,bolt,2\n");
}

#define EXTERNAL(owner, name, type) "<externalMetadataColumn refId='" owner name "' name='" name "' dataType='" type "'/>"
#define MAPPED(lineage, external, properties)                                                                          \
    "<inputColumn lineageId='" lineage "' externalMetadataColumnId='" external "'>" properties "</inputColumn>"

static void a_dimension_is_kept_up_from_a_query(void **state)
{
    struct package package = new_package(*state, uses_guids);
    sqlite_rows(*state, "test.db", "CREATE TABLE \"stage.People\" (No int, Town text, Age int);"
                     "INSERT INTO \"stage.People\" VALUES (1, 'Oslo', 0), (2, 'Bern', 0), (3, 'Rome', 0), (11, 'Kyiv', 0);"
                     "CREATE TABLE Dim (Id int, City text CHECK (City <> 'Rome')); INSERT INTO Dim VALUES (1, 'Bonn')");
    add_component(&package, "people", "OLEDBSource", ON_DATABASE PROPERTY("AccessMode", "2") PROPERTY("SqlCommandVariable", "")
        PROPERTY("SqlCommand", "SELECT * FROM [stage].[People] -- all?\nWHERE No &lt; ? AND Town &lt;> '?'")
        PROPERTY("ParameterMapping", "\"Parameter0:Input\",{LIMIT};")
        OUTPUT("a", "", MAKES("a", "No", "i4", "") MAKES("a", "Town", "wstr", "") MAKES("a", "Age", "i4", "")
                        EXTERNAL("s", "No", "i4") EXTERNAL("s", "Town", "wstr") EXTERNAL("s", "Age", "i4")));
    add_component(&package, "scd", "SCD", ON_DATABASE PROPERTY("SqlCommand", "SELECT [Id], [City] FROM [dbo].[Dim]")
        PROPERTY("CurrentRowWhere", "") "<input refId='in'>" MAPPED("a[No]", "dId", PROPERTY("ColumnType", "1"))
        MAPPED("a[Town]", "dCity", PROPERTY("ColumnType", "2")) EXTERNAL("d", "Id", "i4") EXTERNAL("d", "City", "wstr") "</input>"
        OUTPUT("same", "", "") OUTPUT("new", "", "") OUTPUT("fixed", "", "") OUTPUT("changed", "", ""));
    add_component(&package, "update", "OLEDBCommand", ON_DATABASE PROPERTY("SqlCommand", "UPDATE [dbo].[Dim] SET [City] = ? WHERE Id = ?")
        "<input refId='u'>" MAPPED("a[No]", "pParam_1", "") MAPPED("a[Town]", "pParam_0", "")
        EXTERNAL("p", "Param_0", "wstr") EXTERNAL("p", "Param_1", "i4") "</input>");
    add_component(&package, "insert", "OLEDBDestination", ON_DATABASE PROPERTY("AccessMode", "3") PROPERTY("OpenRowset", "[dbo].[Dim]")
        "<input refId='i' errorRowDisposition='RedirectRow'>" MAPPED("a[No]", "tId", "") MAPPED("a[Town]", "tCity", "")
        EXTERNAL("t", "Id", "i4") EXTERNAL("t", "City", "wstr") "</input>" ERRORS("e", ""));
    add_path(&package, "a", "in");
    add_path(&package, "changed", "u");
    add_path(&package, "new", "i");
    add_sink(&package, "refused", "e", "a[Town],a[Age]");
    add_sink(&package, "after", "changed", "a[No]");
    run_package(&package);
    assert_file(state, "refused.csv", "Rome,0\n");
    assert_string_equal(sqlite_rows(*state, "test.db", "SELECT * FROM Dim ORDER BY Id"), "1|Oslo\n2|Bern\n");
}

#define BOOK(id, path)                                                                                                 \
    "<ConnectionManager DTSID='" id "' CreationName='EXCEL'><ObjectData><ConnectionManager ConnectionString='"         \
    "Provider=Microsoft.ACE.OLEDB.12.0;Data Source=C:\\" path ";Extended Properties=\"EXCEL 12.0 XML;HDR=YES\"'/>"     \
    "</ObjectData></ConnectionManager>"
#define WRITES_ID "<input refId='in'>" MAPPED("a[Id]", "tNo", "") EXTERNAL("t", "No", "i4") "</input>"
#define READS_NO OUTPUT("b", "", MAKES("b", "No", "i4", "") EXTERNAL("s", "No", "i4"))

/* Runs one package that writes a[Id] somewhere, and another that reads it back. */
static void write_and_read(void **state, const char *const writer[2], const char *const reader[2])
{
    struct package writing = new_package(*state, uses_guids), reading = writing;
    const char *output;
    reading.managers = writing.managers = weir_arena_format(&writing.fixture->arena,
        "%s" BOOK("{W}", "book.xlsx") BOOK("{R}", "book.xlsx"), writing.managers);
    add_source(&writing, "a", "Id:i4", "7\n");
    add_component(&writing, "write", writer[0], writer[1]);
    add_path(&writing, "a", "in");
    import_package(&writing, NULL, 0);
    assert_int_equal(run_shell(*state, &output, "weir run p.yaml"), 0);
    add_component(&reading, "read", reader[0], reader[1]);
    add_sink(&reading, "out", "b", "b[No]");
    run_package(&reading);
    assert_file(state, "out.csv", "7\n");
}

static void a_workbook_is_written_and_read_by_range(void **state)
{
    const char *writer[] = {"ExcelDestination",
        "<connection connectionManagerID='{W}'/>" PROPERTY("OpenRowset", "'My Rows$'") WRITES_ID};
    const char *reader[] = {"ExcelSource", "<connection connectionManagerID='{R}'/>" PROPERTY("AccessMode", "2")
        PROPERTY("SqlCommand", "SELECT [No] FROM `My Rows$A1:B` WHERE ([No] IS NOT NULL)") PROPERTY("SqlCommandVariable", "") READS_NO};
    write_and_read(state, writer, reader);
}

static void a_sheet_keeps_the_order_of_its_columns(void **state)
{
    struct package package = new_package(*state, uses_guids);
    package.managers = BOOK("{W}", "book.xls");
    add_source(&package, "a", "Id:i4,Name:wstr", "7,ann\n");
    add_component(&package, "write", "ExcelDestination", "<connection connectionManagerID='{W}'/>" PROPERTY("OpenRowset", "Rows")
        "<input refId='in'>" MAPPED("a[Id]", "tNo", "") MAPPED("a[Name]", "tWho", "") EXTERNAL("t", "Who", "nText") EXTERNAL("t", "No", "i4") "</input>");
    add_path(&package, "a", "in");
    assert_contains(import_package(&package, NULL, 0), "now an .xlsx file, not .xls");
    assert_contains(read_file(*state, "p.yaml"), "columns: [{Who: Name}, {No: Id}]");
}

static void an_error_output_with_a_strange_column_is_a_placeholder(void **state)
{
    struct package package = new_package(*state, uses_guids);
    add_source(&package, "a", "Id:i4", "7\n");
    add_component(&package, "write", "OLEDBDestination", ON_DATABASE PROPERTY("OpenRowset", "T")
        "<input refId='in' errorRowDisposition='RedirectRow'>" MAPPED("a[Id]", "tNo", "") EXTERNAL("t", "No", "i4") "</input>"
        ERRORS("e", MAKES("e", "Strange", "i4", "")));
    add_path(&package, "a", "in");
    add_sink(&package, "bad", "e", "e[Strange]");
    assert_contains(import_package(&package, NULL, 1), "adds the column Strange");
}

static const char *import_query(void **state, const char *query, int status)
{
    struct package package = new_package(*state, uses_guids);
    const char *output;
    add_component(&package, "read", "OLEDBSource", weir_arena_format(&package.fixture->arena,
        ON_DATABASE PROPERTY("AccessMode", "2") PROPERTY("SqlCommandVariable", "") PROPERTY("SqlCommand", "%s") READS_NO, query));
    add_sink(&package, "out", "b", "b[No]");
    import_package(&package, NULL, status);
    assert_int_equal(run_shell(*state, &output, "weir check p.yaml"), 0);
    return read_file(*state, "p.yaml");
}

static void a_source_only_reads_or_is_a_placeholder(void **state)
{
    assert_contains(import_query(state, "SET NOCOUNT ON\n;WITH t AS (SELECT 1 AS No) SELECT No FROM t", 0), "query: WITH t");
    assert_contains(import_query(state, "DELETE t SELECT No FROM u", 1), "x-sql: DELETE t");
}

static void ado_net_and_odbc_use_their_own_properties(void **state)
{
    const char *writer[] = {"ManagedComponentHost", ON_DATABASE PROPERTY("TableOrViewName", "\"dbo\".\"T\"")
        PROPERTY("UserComponentTypeName", "Microsoft.SqlServer.Dts.Pipeline.ADONETDestination, ADONETDest, Version=11.0") WRITES_ID};
    const char *reader[] = {"SSISODBCSrc", ON_DATABASE PROPERTY("FetchMethod", "1") PROPERTY("AccessMode", "1")
        PROPERTY("TableName", "Stale") PROPERTY("SqlCommand", "SELECT No FROM T") READS_NO};
    write_and_read(state, writer, reader);
}

#define CASTS(name, type, attributes, text)                                                                            \
    "<outputColumn refId='d[" name "]' name='" name "' dataType='" type "' " attributes ">" EXPRESSION(text) "</outputColumn>"

static void casts_go_by_the_locale(void **state)
{
    struct package package = new_package(*state, uses_guids);
    add_source(&package, "a", "Day:str,Amount:r8,Flag:bool", "3/4/21,1.5,1\n");
    add_component(&package, "derive", "DerivedColumn", INPUT("in", "") OUTPUT("d", SYNCHRONOUS,
        CASTS("On", "dbDate", "", "(DT_DBDATE)#{a[Day]}")
        CASTS("Text", "wstr", "", "( dt_wstr, 9 ) #{a[Amount]} + (DT_STR,5,1252)(#{a[Flag]} &amp;&amp; FALSE)")
        CASTS("Twice", "i4", "", "(DT_I4)((DT_NUMERIC,30,2)\"1.000,254999999999999\" * 100)")
        CASTS("Serial", "date", "", "(DT_DATE)(#{a[Amount]} + 36525)")));
    package.components = replaced(*state, package.components, "name='derive'", "name='derive' localeId='1031'");
    add_path(&package, "a", "in");
    add_sink(&package, "out", "d", "d[On]");
    add_sink(&package, "numbers", "d", "d[Twice],d[Serial]");
    add_sink(&package, "texts", "d", "d[Text]");
    package.managers = replaced(*state, package.managers, "DTS:ObjectName='d[Text]'", "DTS:ObjectName='D[TEXT]'");
    run_package(&package);
    assert_file(state, "out.csv", "2021-04-03\n");
    assert_file(state, "numbers.csv", "100025,2000-01-01 12:00:00\n");
    assert_file(state, "texts.csv", "1,5False\n");
}

static void a_guid_as_text_has_braces(void **state)
{
    struct package package = new_package(*state, uses_guids);
    add_source(&package, "a", "Id:guid", "0e984725-c51c-4bf4-9960-e1c80e27aba0\n");
    add_component(&package, "derive", "DerivedColumn", INPUT("in", "")
        OUTPUT("d", SYNCHRONOUS, CASTS("Start", "wstr", "", "[SUBSTRING]((DT_WSTR,38)#{a[Id]},2,8)")));
    add_path(&package, "a", "in");
    add_sink(&package, "out", "d", "a[Id],d[Start]");
    run_package(&package);
    assert_file(state, "out.csv", "{0E984725-C51C-4BF4-9960-E1C80E27ABA0},0E984725\n");
}

static void a_destination_converts_to_its_columns_types(void **state)
{
    struct package package = new_package(*state, uses_guids);
    sqlite_rows(*state, "test.db", "CREATE TABLE T (A decimal(19,4), B int, C date)");
    add_source(&package, "a", "A:wstr,B:r8,C:dbTimeStamp", "135.89815,2.6,2026-01-31 08:00\n");
    add_component(&package, "write", "OLEDBDestination", ON_DATABASE PROPERTY("OpenRowset", "T")
        "<input refId='in'>" MAPPED("a[A]", "tA", "") MAPPED("a[B]", "tB", "") MAPPED("a[C]", "tC", "")
        EXTERNAL("t", "A", "cy") EXTERNAL("t", "B", "i4") EXTERNAL("t", "C", "dbDate") "</input>");
    add_path(&package, "a", "in");
    run_package(&package);
    assert_contains(sqlite_rows(*state, "test.db", "SELECT A || ' ' || B || ' ' || C FROM T"), "135.8982 3 2026-01-31");
}

static void each_column_handles_errors_in_its_own_way(void **state)
{
    struct package package = new_package(*state, uses_guids);
    const char *output;
    add_source(&package, "a", "A:str,B:str,C:str", "1,x,3\nx,2,3\n");
    add_component(&package, "derive", "DerivedColumn", INPUT("in", "") OUTPUT("d", SYNCHRONOUS,
        CASTS("A", "i4", "errorRowDisposition='RedirectRow'", "(DT_I4)#{a[A]}")
        CASTS("B", "i4", "errorRowDisposition='IgnoreFailure'", "(DT_I4)#{a[B]}")
        CASTS("C", "i4", "errorRowDisposition='FailComponent'", "(DT_I4)#{a[C]}")) ERRORS("e", ""));
    add_path(&package, "a", "in");
    add_sink(&package, "out", "d", "d[A],d[B],d[C]");
    add_sink(&package, "bad", "e", "a[A]");
    run_package(&package);
    assert_file(state, "out.csv", "1,,3\n");
    assert_file(state, "bad.csv", "x\n");
    write_file("a.csv", "1,2,x\n");
    assert_int_equal(run_shell(*state, &output, "weir run p.yaml"), 1);
}

static void a_source_cuts_redirects_or_fails_on_long_text(void **state)
{
    struct package package = new_package(*state, uses_guids);
    const char *output;
    add_source(&package, "a", "Cut:str,Sent:str,Strict:str", "abc,de,f\na,bcd,e\n");
    package.components = replaced(*state, package.components, "name='Cut'", "name='Cut' length='2' truncationRowDisposition='IgnoreFailure'");
    package.components = replaced(*state, package.components, "name='Sent'", "name='Sent' length='2' truncationRowDisposition='RedirectRow'");
    package.components = replaced(*state, package.components, "name='Strict'", "name='Strict' length='2' truncationRowDisposition='FailComponent'");
    package.components = replaced(*state, package.components, "</output>", "</output>" ERRORS("e", MAKES("e", "Row", "text", "")));
    add_sink(&package, "out", "a", "a[Cut],a[Sent]");
    add_sink(&package, "bad", "e", "e[Code]");
    run_package(&package);
    assert_file(state, "out.csv", "ab,de\n");
    assert_file(state, "bad.csv", "-1071607676\n");
    write_file("a.csv", "a,b,cde\n");
    assert_int_equal(run_shell(*state, &output, "weir run p.yaml"), 1);
}

static void deciding_by_an_error_number_needs_a_person(void **state)
{
    struct package package = new_package(*state, uses_guids);
    add_source(&package, "a", "Id:i4", "7\n");
    add_component(&package, "byte", "DataConvert", INPUT("in", "") OUTPUT("b", SYNCHRONOUS, NARROWS("b", "N", "a[Id]", "ui1")) ERRORS("e", ""));
    add_component(&package, "copy", "CopyMap", INPUT("in2", "") OUTPUT("p", "", MAKES("p", "Why", "i4", PROPERTY("copyColumnId", "#{e[Code]}"))));
    add_component(&package, "derive", "DerivedColumn", INPUT("in3", "") OUTPUT("d", "", CASTS("Long", "bool", "", "#{p[Why]} == -1071607680")));
    add_path(&package, "a", "in");
    add_path(&package, "e", "in2");
    add_path(&package, "p", "in3");
    assert_contains(import_package(&package, NULL, 1), "derive (Derived Column): It decides by Why");
}

static void misses_may_end_in_a_bare_multicast(void **state)
{
    struct package package = new_package(*state, uses_guids);
    add_source(&package, "a", "Name:wstr", "r\n");
    add_component(&package, "lookup", "Lookup", LOOKUP(ON_DATABASE PROPERTY("NoMatchBehavior", "1"), ""));
    add_component(&package, "end", "Multicast", INPUT("in2", "") OUTPUT("m", SYNCHRONOUS, ""));
    add_path(&package, "a", "in");
    add_path(&package, "miss", "in2");
    import_package(&package, NULL, 0);
    assert_contains(read_file(*state, "p.yaml"), "input: lookup.no_match");
}

// NOLINTNEXTLINE(bugprone-macro-parentheses): the literals are joined
#define FUZZY(name, type, kind, properties) MAKES("f", name, type, PROPERTY("ColumnType", kind) properties)

static void a_fuzzy_lookup_scores_a_miss_as_zero(void **state)
{
    struct package package = new_package(*state, uses_guids);
    sqlite_rows(*state, "test.db", "CREATE TABLE People(No INT, Name TEXT); INSERT INTO People VALUES (5, 'John Smith')");
    add_source(&package, "a", "Name:wstr", "Jonh Smith\nZed\n");
    add_component(&package, "fuzzy", "FuzzyLookup", ON_DATABASE PROPERTY("MaxOutputMatchesPerInput", "1") PROPERTY("MinSimilarity", "0.5")
        "<property name='ReferenceTableName' state='escaped'>_x005B_dbo_x005D_._x005B_People_x005D_</property>"
        PROPERTY("ReferenceMetadataXml", "&lt;m>&lt;referenceColumn name='No' dataType='DT_I4'/>&lt;referenceColumn name='Name' dataType='DT_WSTR'/>&lt;/m>")
        INPUT("in", USES("a[Name]", PROPERTY("JoinToReferenceColumn", "Name") PROPERTY("JoinType", "2")))
        OUTPUT("f", "", FUZZY("Name", "wstr", "0", PROPERTY("SourceInputColumnLineageID", "#{a[Name]}"))
            FUZZY("No", "i4", "0", PROPERTY("CopyFromReferenceColumn", "No")) FUZZY("Score", "r4", "1", "") FUZZY("Sure", "r4", "2", "")
            FUZZY("Own", "r4", "3", PROPERTY("SourceInputColumnLineageID", "#{a[Name]}"))));
    add_path(&package, "a", "in");
    add_sink(&package, "out", "f", "f[Name],f[No],f[Score],f[Sure],f[Own]");
    run_package(&package);
    assert_file(state, "out.csv", "Jonh Smith,5,0.9,1,0.9\nZed,,0,0,0\n");
}

static void fuzzy_grouping_gives_keys_and_clean_values(void **state)
{
    struct package package = new_package(*state, uses_guids);
    add_source(&package, "a", "Name:wstr", "John Smith\nZed\nJonh Smith\n");
    add_component(&package, "fuzzy", "GroupDups", PROPERTY("MinSimilarity", "0.8")
        INPUT("in", USES("a[Name]", PROPERTY("ToBeCleaned", "true") PROPERTY("ExactFuzzy", "2")))
        OUTPUT("f", "", FUZZY("In", "i4", "1", "") FUZZY("Out", "i4", "2", "") FUZZY("Score", "r4", "3", "")
            FUZZY("Name", "wstr", "5", PROPERTY("InputID", "#{a[Name]}")) FUZZY("Clean", "wstr", "6", PROPERTY("InputID", "#{use a[Name]}"))));
    add_path(&package, "a", "in");
    add_sink(&package, "out", "f", "f[In],f[Out],f[Score],f[Name],f[Clean]");
    run_package(&package);
    assert_file(state, "out.csv", "1,1,1,John Smith,John Smith\n2,2,1,Zed,Zed\n3,1,0.9,Jonh Smith,John Smith\n");
}

static void a_raw_file_is_written_and_read(void **state)
{
    const char *writer[] = {"RawDestination", PROPERTY("FileName", "C:\\Data\\rows.raw") PROPERTY("WriteOption", "2") WRITES_ID};
    const char *reader[] = {"RawSource", PROPERTY("FileName", "C:\\Data\\rows.raw") READS_NO};
    write_and_read(state, writer, reader);
}

static void each_element_of_xml_has_its_rows_and_keys(void **state)
{
    struct package package = new_package(*state, uses_guids);
    write_file("in.xml", "<All><Order no='7'><Line>a</Line><Line>b</Line></Order><Order><No>8</No><Line>c</Line></Order></All>");
    add_component(&package, "xml", "ManagedComponentHost", PROPERTY("UserComponentTypeName", "Microsoft.XmlSourceAdapter")
        PROPERTY("XMLData", "C:\\Data\\in.xml")
        OUTPUT("Line", "", MAKES("l", "text", "wstr", "") MAKES("l", "Order_Id", "ui8", "")) ERRORS("e", "")
        OUTPUT("Order", "", MAKES("o", "Order_Id", "ui8", "") MAKES("o", "No", "i4", "")) ERRORS("f", ""));
    add_sink(&package, "lines", "Line", "l[Order_Id],l[text]");
    add_sink(&package, "orders", "Order", "o[Order_Id],o[No]");
    run_package(&package);
    assert_file(state, "lines.csv", "1,a\n1,b\n2,c\n");
    assert_file(state, "orders.csv", "1,7\n2,8\n");
}

static void files_are_imported_and_exported_for_each_row(void **state)
{
    struct package package = new_package(*state, uses_guids);
    write_file("one.bin", "\x01\xff");
    add_source(&package, "a", "From:str,To:str", "one.bin,two.bin\n");
    add_component(&package, "import", "Inserter", INPUT("in", USES("a[From]", PROPERTY("FileDataColumnID", "#{i[Data]}") PROPERTY("ExpectBOM", "false")))
        OUTPUT("i", SYNCHRONOUS, MAKES("i", "Data", "image", "")));
    add_component(&package, "export", "Extractor", INPUT("in2", USES("i[Data]", PROPERTY("FileDataColumnID", "0"))
        USES("a[To]", PROPERTY("FileDataColumnID", "#{i[Data]}") PROPERTY("AllowAppend", "true"))) OUTPUT("x", "", ""));
    add_path(&package, "a", "in");
    add_path(&package, "i", "in2");
    run_package(&package);
    assert_file(state, "two.bin", "\x01\xff");
}

#define GOES_TO(column, target, label) USES("a[" column "]", PROPERTY("DestinationColumn", "#{u[" target "]}") PROPERTY("PivotKeyValue", label))

static void an_unpivot_may_have_several_destinations(void **state)
{
    struct package package = new_package(*state, uses_guids);
    add_source(&package, "a", "Id:i4,N1:i4,P1:str,N2:i4,P2:str", "1,2,a,,b\n2,,,5,c\n");
    add_component(&package, "unpivot", "UnPivot",
        INPUT("in", GOES_TO("Id", "Id", "") GOES_TO("N1", "N", "1") GOES_TO("P1", "P", "1") GOES_TO("N2", "N", "2") GOES_TO("P2", "P", "2"))
        OUTPUT("u", "", MAKES("u", "Id", "i4", "") MAKES("u", "Key", "i4", PROPERTY("PivotKey", "true")) MAKES("u", "N", "i4", "") MAKES("u", "P", "str", "")));
    add_path(&package, "a", "in");
    add_sink(&package, "out", "u", "u[Id],u[Key],u[N],u[P]");
    run_package(&package);
    assert_file(state, "out.csv", "1,1,2,a\n1,2,,b\n2,2,5,c\n");
}

static void expressions_on_the_task_compute_a_query_and_a_header(void **state)
{
    struct package package = new_package(*state, uses_guids);
    const char *output;
    add_component(&package, "read", "SSISODBCSrc", ON_DATABASE PROPERTY("FetchMethod", "1") PROPERTY("AccessMode", "1")
        PROPERTY("SqlCommand", "SELECT 0 AS No") READS_NO);
    add_sink(&package, "out", "b", "b[No]");
    import_package(&package, replaced(*state, data_flow_xml(&package, "Flow"), "<DTS:ObjectData>",
        "<DTS:PropertyExpression DTS:Name='[read].[SqlCommand]'>\"SELECT \" + (DT_WSTR,9)(@Limit + 1) + \" AS no\"</DTS:PropertyExpression>"
        "<DTS:PropertyExpression DTS:Name='[out].[Header]'>\"Past \" + (DT_WSTR,9)@Limit</DTS:PropertyExpression><DTS:ObjectData>"), 0);
    sqlite_rows(*state, "test.db", "CREATE TABLE t(a)");
    run_shell(*state, &output, "weir run p.yaml");
    assert_file(state, "out.csv", "Past 10\n11\n");
}

static void a_script_shows_its_source_variables_and_columns(void **state)
{
    struct package package = new_package(*state, uses_guids);
    add_source(&package, "a", "Id:i4", "7\n");
    add_component(&package, "script", "ManagedComponentHost", PROPERTY("UserComponentTypeName", "Microsoft.ScriptComponentHost")
        PROPERTY("ScriptLanguage", "CSharp") PROPERTY("ReadOnlyVariables", "User::Limit")
        PROPERTY("SourceCode", "<arrayElements><arrayElement>Wrapper.cs</arrayElement><arrayElement>UTF8</arrayElement><arrayElement>generated</arrayElement>"
            "<arrayElement>main.cs</arrayElement><arrayElement>UTF8</arrayElement><arrayElement>Row.Big = Row.Id > 3;\npwd = \"hunter2\";</arrayElement></arrayElements>")
        INPUT("in", USES("a[Id]", "")) OUTPUT("s", SYNCHRONOUS, MAKES("s", "Big", "bool", "")));
    add_path(&package, "a", "in");
    import_package(&package, NULL, 1);
    const char *project = read_file(*state, "p.yaml");
    assert_contains(project, "uses: [Id]\n        reads: [Limit]");
    assert_contains(project, "Row.Big = Row.Id > 3;");
    assert_null(strstr(project, "hunter2"));
    assert_null(strstr(project, "generated"));
}

/* clang-format on */

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(derived_column_adds_replaces_and_redirects),
        FIXTURE_TEST(conversions_and_copies_add_columns),
        FIXTURE_TEST(an_overflow_is_redirected_twice_over),
        FIXTURE_TEST(a_cast_cuts_where_truncation_was_ignored),
        FIXTURE_TEST(a_character_map_changes_a_column_in_place),
        FIXTURE_TEST(a_flat_file_keeps_its_spaces_and_empty_rows),
        FIXTURE_TEST(a_split_keeps_its_order_and_fails_on_null),
        FIXTURE_TEST(a_sort_renames_and_drops_duplicates),
        FIXTURE_TEST(merge_takes_its_second_input_first),
        FIXTURE_TEST(union_all_pairs_columns_by_lineage),
        FIXTURE_TEST(merge_join_matches_nulls_and_keeps_each_sides_key),
        FIXTURE_TEST(lookup_compares_as_its_cache_mode_did),
        FIXTURE_TEST(a_lookup_without_a_full_cache_goes_by_its_query_for_each_key),
        FIXTURE_TEST(an_unknown_setting_needs_a_person),
        FIXTURE_TEST(a_cache_serves_a_lookup),
        FIXTURE_TEST(aggregate_gives_the_packages_types),
        FIXTURE_TEST(pivot_and_unpivot_undo_each_other),
        FIXTURE_TEST(sampling_keeps_its_size),
        FIXTURE_TEST(term_lookup_reads_its_table),
        FIXTURE_TEST(a_dimension_is_kept_up_from_a_query),
        FIXTURE_TEST(a_workbook_is_written_and_read_by_range),
        FIXTURE_TEST(a_sheet_keeps_the_order_of_its_columns),
        FIXTURE_TEST(an_error_output_with_a_strange_column_is_a_placeholder),
        FIXTURE_TEST(a_source_only_reads_or_is_a_placeholder),
        FIXTURE_TEST(ado_net_and_odbc_use_their_own_properties),
        FIXTURE_TEST(casts_go_by_the_locale),
        FIXTURE_TEST(a_guid_as_text_has_braces),
        FIXTURE_TEST(a_destination_converts_to_its_columns_types),
        FIXTURE_TEST(each_column_handles_errors_in_its_own_way),
        FIXTURE_TEST(a_source_cuts_redirects_or_fails_on_long_text),
        FIXTURE_TEST(deciding_by_an_error_number_needs_a_person),
        FIXTURE_TEST(misses_may_end_in_a_bare_multicast),
        FIXTURE_TEST(a_fuzzy_lookup_scores_a_miss_as_zero),
        FIXTURE_TEST(fuzzy_grouping_gives_keys_and_clean_values),
        FIXTURE_TEST(a_raw_file_is_written_and_read),
        FIXTURE_TEST(each_element_of_xml_has_its_rows_and_keys),
        FIXTURE_TEST(files_are_imported_and_exported_for_each_row),
        FIXTURE_TEST(an_unpivot_may_have_several_destinations),
        FIXTURE_TEST(expressions_on_the_task_compute_a_query_and_a_header),
        FIXTURE_TEST(a_script_shows_its_source_variables_and_columns),
    };
    int failures = cmocka_run_group_tests_name("classes by name", tests, NULL, NULL);
    uses_guids = true;
    return failures + cmocka_run_group_tests_name("classes by GUID", tests, NULL, NULL);
}
