/* The parts of a package around its components: connections, project files, old formats, and bad input. */
#include "import/package.h"
#include "support/folder.h"

#include "weir/edit.h"
#include "weir/files.h"
#include "weir/import.h"

#include <string.h>

/* clang-format off */

static struct package copying_package(void **state)
{
    struct package package = new_package(*state, false);
    add_source(&package, "a", "Id:i4", "1\n");
    add_sink(&package, "out", "a", "a[Id]");
    return package;
}

static const char *import_text_file(void **state, const char *settings, const char *columns, const char *content)
{
    struct package package = new_package(*state, false);
    const char *output;
    package.managers = weir_arena_format(&package.fixture->arena,
        "<ConnectionManager DTSID='{F}' CreationName='FLATFILE'><ObjectData><ConnectionManager ConnectionString='in.txt' %s>%s"
        "</ConnectionManager></ObjectData></ConnectionManager>", settings, columns);
    add_component(&package, "in", "FlatFileSource", "<connection connectionManagerID='{F}'/>"
        OUTPUT("a", "", MAKES("a", "Sum", "r8", "") MAKES("a", "Day", "dbDate", "")));
    add_sink(&package, "out", "a", "a[Sum],a[Day]");
    write_file("in.txt", content);
    import_package(&package, NULL, 0);
    return run_shell(*state, &output, "weir run p.yaml") == 0 ? read_file(*state, "out.csv") : output;
}

static void numbers_and_dates_are_read_by_the_locale_and_never_guessed(void **state)
{
    const char *columns = "<FlatFileColumn ObjectName='Sum' ColumnDelimiter='_x003B_'/><FlatFileColumn ObjectName='Day' ColumnDelimiter='_x000A_'/>";
    const char *const cases[][2] = {{"LocaleID='1033'", "1.234,2021-03-04\n"}, {"LocaleID='3082'", "1234,2021-04-03\n"},
                                    {"LocaleID='10250'", "1.234,2021-04-03\n"}, {"LocaleID='13321'", "1.234,2021-03-04\n"},
                                    {"LocaleID='1041'", "can be read two ways"}, {"LocaleID='8192'", "can be read two ways"}};
    for (size_t i = 0; i < WEIR_COUNT(cases); i++)
        assert_contains(import_text_file(state, cases[i][0], columns, "1.234;03/04/2021\n"), cases[i][1]);
}

static void a_fixed_width_header_is_one_row_wide(void **state)
{
    assert_string_equal(import_text_file(state, "Format='FixedWidth' ColumnNamesInFirstDataRow='True'",
                                         "<FlatFileColumn ObjectName='Sum' ColumnWidth='3'/><FlatFileColumn ObjectName='Day' ColumnWidth='10'/>",
                                         "SumDay       1.52021-03-042  2021-03-05"), "1.5,2021-03-04\n2,2021-03-05\n");
}

static void a_file_that_was_not_overwritten_is_added_to(void **state)
{
    struct package package = copying_package(state);
    const char *output;
    write_package(&package, NULL);
    write_file("out.csv", "0\n");
    assert_int_equal(run_shell(*state, &output, "sed -i \"s/'Overwrite'>true/'Overwrite'>false/\" p.dtsx && "
                                                "weir import p.dtsx -o p.yaml --folder . && weir run p.yaml"), 0);
    assert_string_equal(read_file(*state, "out.csv"), "0\n1\n");
}

static void a_secret_that_is_used_comes_from_the_environment(void **state)
{
    struct package package = new_package(*state, false);
    const char *output;
    add_source(&package, "a", "Id:i4", "1\n");
    add_component(&package, "add", "DerivedColumn", INPUT("d", "") OUTPUT("n", "", MAKES("n", "Key", "wstr", PROPERTY("Expression", "@[User::ApiToken]"))));
    add_path(&package, "a", "d");
    add_sink(&package, "out", "n", "n[Key]");
    import_package(&package, weir_arena_format(&package.fixture->arena, TASK("group", "STOCK:SEQUENCE", "",
        "<Variable Namespace='User' ObjectName='ApiToken'><VariableValue DataType='8'>hunter5</VariableValue></Variable>%s"),
        data_flow_xml(&package, "Flow")), 1);
    assert_contains(read_file(*state, "p.yaml"), "ApiToken: ${env:APITOKEN}");
    assert_int_equal(run_shell(*state, &output, "weir run p.yaml"), 2);
    assert_contains(output, "the environment variable APITOKEN is not set");
    assert_int_equal(run_shell(*state, &output, "weir run p.yaml --set ApiToken=given"), 0);
    assert_int_equal(run_shell(*state, &output, "export APITOKEN=found && weir run p.yaml"), 0);
    assert_string_equal(read_file(*state, "out.csv"), "found\n");
}

#define INTO(column) PROPERTY("OutputColumnLineageID", "#{m[" column "]}")

static void the_blowup_is_found_without_the_data(void **state)
{
    struct package package = new_package(*state, false), empty = package;
    const char *output;
    add_source(&package, "orders", "Id:i4:1,Who:i4", "");
    add_component(&package, "customer", "Lookup", ON_DATABASE PROPERTY("NoMatchBehavior", "1") PROPERTY("SqlCommand", "select * from People")
        PROPERTY("ReferenceMetadataXml", "&lt;m>&lt;referenceColumn name='No' dataType='DT_I4'/>&lt;referenceColumn name='Name' dataType='DT_WSTR'/>&lt;/m>")
        INPUT("in", USES("orders[Who]", PROPERTY("JoinToReferenceColumn", "No")))
        OUTPUT("l", "", MAKES("l", "Name", "wstr", PROPERTY("CopyFromReferenceColumn", "Name"))) OUTPUT("miss", "", ""));
    add_component(&package, "unknown", "DerivedColumn", INPUT("d", "") OUTPUT("u", "", MAKES("u", "Name", "wstr", PROPERTY("Expression", "\"?\""))));
    add_component(&package, "merged", "Merge",
        INPUT("1", USES("orders[Id]", INTO("Id")) USES("l[Name]", INTO("Name"))) INPUT("2", USES("orders[Id]", INTO("Id")) USES("u[Name]", INTO("Name")))
        OUTPUT("m", "isSorted='true'", MAKES("m", "Id", "i4", "") MAKES("m", "Name", "wstr", "")));
    add_path(&package, "orders", "in");
    add_path(&package, "miss", "d");
    add_path(&package, "l", "1");
    add_path(&package, "u", "2");
    add_sink(&package, "out", "m", "m[Id],m[Name]");
    import_package(&package, weir_arena_format(&package.fixture->arena, "%s%s", data_flow_xml(&empty, "Other"), data_flow_xml(&package, "Load")), 0);
    assert_int_equal(run_shell(*state, &output, "weir doctor p.yaml --trial 60 --threads 1 --rows orders=200000 --misses customer=0.05%%"), 0);
    assert_contains(output, "load: 1 finding");
    assert_contains(output, "merged holds 200 k rows");
    assert_contains(output, "That branch has had 100 rows");
    assert_contains(output, "in SSIS: set the Lookup customer to \"Ignore failure\"");
    assert_int_equal(run_shell(*state, &output, "weir doctor p.yaml --trial 60 --rows orders=200000 --misses customer=100000"), 0);
    assert_contains(output, "load: no findings");
}

static void a_loop_reads_each_file_by_its_settings(void **state)
{
    struct fixture *fixture = *state;
    struct package package = new_package(fixture, false);
    package.managers =
        "<ConnectionManager DTSID='{F}' CreationName='FLATFILE'>"
        "<PropertyExpression Name='ConnectionString'>@[User::File]</PropertyExpression><ObjectData>"
        "<ConnectionManager Format='Delimited' LocaleID='1031' TextQualifier='_x0022_' ColumnNamesInFirstDataRow='True' "
        "HeaderRowsToSkip='1'><FlatFileColumn ObjectName='Sum' ColumnDelimiter='_x003B_'/>"
        "<FlatFileColumn ObjectName='Rest' ColumnDelimiter='_x000D__x000A_'/></ConnectionManager></ObjectData></ConnectionManager>";
    add_component(&package, "in", "FlatFileSource", "<connection connectionManagerID='{F}'/>"
        OUTPUT("a", "errorRowDisposition='RedirectRow'", MAKES("a", "Rest", "str", "") MAKES("a", "Sum", "r8", ""))
        ERRORS("e", MAKES("e", "Zeile", "text", "")));
    add_component(&package, "name", "DerivedColumn", INPUT("d", "")
        OUTPUT("n", "", MAKES("n", "File", "wstr", PROPERTY("Expression", "[RIGHT](@[User::File],[FINDSTRING]([REVERSE](@[User::File]),\"\\\\\",1) - 1)"))));
    add_path(&package, "a", "d");
    add_sink(&package, "out", "n", "a[Sum],a[Rest],n[File]");
    add_sink(&package, "bad", "e", "e[Zeile]");
    write_file("x1.txt", "title\r\nother;names\r\n1,5;\"a;b\"\r\n;c;d\r\n");
    write_file("X2.TXT", "title\r\nother;names\r\nmany;e\r\n2;f\r\n");
    const char *output;
    import_package(&package, weir_arena_format(&fixture->arena, TASK("each", "STOCK:FOREACHLOOP", "",
        "<Variable Namespace='User' ObjectName='File'><VariableValue DataType='8'/></Variable>"
        "<ForEachEnumerator><FEFEProperty Folder='D:\\in'/><FEFEProperty FileSpec='x*.txt'/></ForEachEnumerator>%s"
        "<ForEachVariableMapping VariableName='User::File'/>"), data_flow_xml(&package, "Flow")), 0);
    assert_int_equal(run_shell(fixture, &output, "sed -i \"s/'Overwrite'>true/'Overwrite'>false/\" p.dtsx && "
                                                 "weir import p.dtsx -o p.yaml --force --folder . && weir run p.yaml"), 0);
    assert_string_equal(read_file(fixture, "data/out.csv"), "1.5,a;b,x1.txt\n0,c;d,x1.txt\n2,f,X2.TXT\n");
    assert_string_equal(read_file(fixture, "data/bad.csv"), "many;e\n");
}

#define OLD(name, value) "<DTS:Property DTS:Name='" name "'>" value "</DTS:Property>"
#define OLD_COLUMN(name, width, end)                                                                                   \
    "<DTS:FlatFileColumn>" OLD("ObjectName", name) OLD("ColumnWidth", width) OLD("MaximumWidth", "9")                  \
    OLD("ColumnDelimiter", end) "</DTS:FlatFileColumn>"
#define OLD_FILE(id, path, columns)                                                                                    \
    "<DTS:ConnectionManager>" OLD("DTSID", id) OLD("CreationName", "FLATFILE") "<DTS:ObjectData><DTS:ConnectionManager>" \
    OLD("Format", "RaggedRight") OLD("ConnectionString", path) OLD("Unicode", "0") columns                             \
    "</DTS:ConnectionManager></DTS:ObjectData></DTS:ConnectionManager>"

static void a_package_of_2008_goes_by_numbers(void **state)
{
    const char *output;
    write_file("in.txt", "007bond\n");
    write_file("p.dtsx", "<DTS:Executable>" OLD("PackageFormatVersion", "3")
        OLD_FILE("{A}", "in.txt", OLD_COLUMN("Id", "3", "") OLD_COLUMN("Name", "0", "_x000A_"))
        OLD_FILE("{B}", "out.txt", OLD_COLUMN("Next", "4", "") OLD_COLUMN("Name", "0", "_x000A_"))
        "<DTS:Executable DTS:ExecutableType='SSIS.Pipeline.2'>" OLD("ObjectName", "Old") OLD("Disabled", "0")
        "<DTS:ObjectData><pipeline defaultBufferMaxRows='500'><components>"
        "<component id='1' name='read' componentClassID='{1}'>" PROPERTY("RetainNulls", "false")
        "<connection connectionManagerID='{A}'/><output id='2' synchronousInputId='0'>"
        "<outputColumn id='3' lineageId='3' name='Id' dataType='i4'/><outputColumn id='4' lineageId='4' name='Name' dataType='str' length='2'/>"
        "</output></component>"
        "<component id='5' name='add' componentClassID='{2}'><input id='6'>"
        "<inputColumn id='15' lineageId='4' usageType='readWrite' truncationRowDisposition='IgnoreFailure'>" PROPERTY("Expression", "#4")
        "</inputColumn></input><output id='7' synchronousInputId='6'>"
        "<outputColumn id='8' lineageId='8' name='Next' dataType='i4'>" PROPERTY("Expression", "#3 + 1")
        PROPERTY("FriendlyExpression", "Id + 1") "</outputColumn></output></component>"
        "<component id='9' name='write' componentClassID='{3}'>" PROPERTY("Overwrite", "true")
        "<connection connectionManagerID='{B}'/><input id='10'><inputColumn id='11' name='' lineageId='8' externalMetadataColumnId='13'/>"
        "<inputColumn id='12' name='' lineageId='4' externalMetadataColumnId='14'/>"
        "<externalMetadataColumn id='13' name='Next'/><externalMetadataColumn id='14' name='Name'/></input></component>"
        "</components><paths><path startId='2' endId='6'/><path startId='7' endId='10'/></paths></pipeline>"
        "</DTS:ObjectData></DTS:Executable></DTS:Executable>");
    assert_int_equal(run_shell(*state, &output, "weir import p.dtsx -o p.yaml && weir run p.yaml"), 0);
    assert_string_equal(read_file(*state, "out.txt"), "8   bo\n");
    assert_contains(read_file(*state, "p.yaml"), "buffer_rows: 500");
}

static struct package scripted_package(void **state)
{
    struct package package = new_package(*state, false);
    add_source(&package, "a", "Id:i4", "1\n");
    add_component(&package, "script", "ManagedComponentHost", PROPERTY("UserComponentTypeName", "Microsoft.ScriptComponentHost")
        INPUT("in", "") OUTPUT("s", "synchronousInputId='in'", MAKES("s", "Valid", "bool", ""))
        OUTPUT("t", "", MAKES("t", "Rows", "i4", "")));
    add_component(&package, "load", "OLEDBDestination", ON_DATABASE PROPERTY("OpenRowset", "[sales].[Rows]")
        "<input refId='l'><inputColumn lineageId='t[Rows]' externalMetadataColumnId='x'/><externalMetadataColumn refId='x' name='N'/></input>");
    add_path(&package, "a", "in");
    add_path(&package, "t", "l");
    add_sink(&package, "out", "s", "a[Id],s[Valid]");
    return package;
}

#define PROJECT_PARAMETER(name, sensitive, value)                                                                      \
    "<SSIS:Parameter SSIS:Name='" name "'><SSIS:Properties><SSIS:Property SSIS:Name='Sensitive'>" sensitive            \
    "</SSIS:Property><SSIS:Property SSIS:Name='Value'>" value "</SSIS:Property></SSIS:Properties></SSIS:Parameter>"

/* clang-format on */

static void a_placeholder_checks_but_does_not_run(void **state)
{
    struct package package = scripted_package(state);
    const char *output;
    assert_contains(import_package(&package, NULL, 1), "script (Script Component): It is a placeholder");
    assert_int_equal(run_shell(*state, &output, "weir check p.yaml"), 0);
    assert_int_not_equal(run_shell(*state, &output, "weir run p.yaml"), 0);
    assert_contains(output, "cannot run");
    assert_false(weir_file_exists("out.csv"));
}

static void a_project_folder_shares_its_files_and_no_password(void **state)
{
    struct package package = scripted_package(state);
    const char *output;
    write_file("sales.conmgr", new_package(*state, false).managers);
    package.managers += strlen(new_package(*state, false).managers);
    write_package(&package, NULL);
    write_file("Project.params",
               "<SSIS:Parameters>" PROJECT_PARAMETER("Region", "0", "north") PROJECT_PARAMETER("Key", "1", "hunter3")
                   PROJECT_PARAMETER("Link", "0", "Server=x;Pwd=hunter4") "</SSIS:Parameters>");
    write_file("torn.dtsx", "<DTS:Executable>");
    assert_int_equal(run_shell(*state, &output, "cp p.dtsx q.DTSX && weir import . -o p.yaml"), 1);
    assert_contains(output, "torn.dtsx:1: the file is damaged");
    const char *project = read_file(*state, "p.yaml");
    assert_contains(project, "Region: north");
    assert_contains(project, "  q_flow:\n");
    assert_contains(
        project, "connections:\n  sales:\n    type: sqlserver\n    host: host\n    database: Sales\n    user: loader\n"
                 "    password: ${env:SALES_PASSWORD}\n\njobs:");
    assert_null(strstr(project, "hunter"));
    assert_null(strstr(output, "hunter"));
    assert_int_equal(run_shell(*state, &output, "weir check p.yaml"), 0);
    assert_int_equal(run_shell(*state, &output, "weir import p.dtsx -o p.yaml"), 2);
    assert_contains(output, "--force");
}

static void bad_packages_are_refused_clearly(void **state)
{
    struct fixture *fixture = *state;
    char *deep = weir_arena_alloc(&fixture->arena, 3001, 1);
    for (size_t i = 0; i < 3000; i++)
        deep[i] = "<a>"[i % 3];
    const char *const cases[][2] = {
        {"", "damaged"},
        {"<DTS:Executable>\n<a></b>", "p.dtsx:2: the file is damaged"},
        {"<html/>", "not an SSIS package"},
        {"<EncryptedData Salt='x'/>", "encrypted"},
        {"<!DOCTYPE a [<!ENTITY e SYSTEM 'p.dtsx'>]><a>&e;</a>", "DOCTYPE"},
        {deep, "limit of 200 levels"},
    };
    for (size_t i = 0; i < WEIR_COUNT(cases); i++) {
        const char *output;
        write_file("p.dtsx", cases[i][0]);
        assert_int_equal(run_shell(fixture, &output, "weir import p.dtsx -o p.yaml"), 2);
        assert_contains(output, cases[i][1]);
        assert_false(weir_file_exists("p.yaml"));
    }
}

static void a_failed_allocation_never_gives_half_a_project(void **state)
{
    struct fixture *fixture = *state;
    struct package package = scripted_package(state);
    struct weir_error error;
    write_package(&package, NULL);
    struct weir_import *whole = weir_import_package(fixture->host, "p.dtsx", &error);
    assert_non_null(whole);
    for (uint64_t count = 1, made = 1; count <= made; count++) {
        fixture->host->memory_faults = (struct fault_plan){.fail_at = count};
        struct weir_import *import = weir_import_package(fixture->host, "p.dtsx", &error);
        made = fixture->host->memory_faults.operations;
        fixture->host->memory_faults.fail_at = 0;
        if (import)
            assert_string_equal(import->text, whole->text);
        else
            assert_contains(weir_error_text(&error), "out of memory");
        weir_import_free(import);
    }
    weir_import_free(whole);
}

static void any_project_can_be_pointed_elsewhere(void **state)
{
    struct fixture *fixture = *state;
    struct weir_error error;
    struct weir_project *project = weir_project_from_text(
        fixture->host, "p.yaml",
        "parameters: {folder: 'C:\\v1.0', file: 'D:\\In\\Old\\a.csv', share: '\\\\host\\in\\'}\n"
        "connections: {a: {type: odbc}, b: {type: odbc}}\n"
        "flows:\n  f:\n    sql_before:\n      a: TRUNCATE TABLE [stage].[T]; SELECT '[dbo].x', t.[y] FROM dbo.t\n"
        "      b: TRUNCATE TABLE [stage].[T] SELECT [a]]b] FROM [dbo].t\n",
        &error);
    assert_false(weir_edit_point_connection(project, "b", "postgresql://me:secret@db/sales", &error));
    assert_true(weir_edit_point_connection(project, "b", "postgresql://db/sales", &error));
    assert_true(weir_edit_point_connection(project, NULL, "a.db", &error));
    assert_false(weir_edit_point_folder(project, "D:/I", "x", &error));
    assert_true(weir_edit_point_folder(project, "d:/in/", "new", &error));
    assert_true(weir_edit_point_folder(project, NULL, "data/", &error));
    assert_string_equal(
        weir_project_text(project),
        "parameters: {folder: 'data', file: 'new/Old/a.csv', share: 'data/'}\n"
        "connections: {a: {type: sqlite, path: a.db}, b: {type: postgres, url: \"postgresql://db/sales\"}}\n"
        "flows:\n  f:\n    sql_before:\n      a: DELETE FROM \"stage.T\"; SELECT '[dbo].x', t.[y] FROM t\n"
        "      b: TRUNCATE TABLE \"stage\".\"T\"; SELECT \"a]b\" FROM t\n");
    weir_project_free(project);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(numbers_and_dates_are_read_by_the_locale_and_never_guessed),
        FIXTURE_TEST(a_fixed_width_header_is_one_row_wide),
        FIXTURE_TEST(a_file_that_was_not_overwritten_is_added_to),
        FIXTURE_TEST(a_secret_that_is_used_comes_from_the_environment),
        FIXTURE_TEST(the_blowup_is_found_without_the_data),
        FIXTURE_TEST(a_loop_reads_each_file_by_its_settings),
        FIXTURE_TEST(a_package_of_2008_goes_by_numbers),
        FIXTURE_TEST(a_placeholder_checks_but_does_not_run),
        FIXTURE_TEST(a_project_folder_shares_its_files_and_no_password),
        FIXTURE_TEST(bad_packages_are_refused_clearly),
        FIXTURE_TEST(a_failed_allocation_never_gives_half_a_project),
        FIXTURE_TEST(any_project_can_be_pointed_elsewhere),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
