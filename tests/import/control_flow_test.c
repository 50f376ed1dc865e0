/* Packages become jobs: each test imports one, and most then run it on SQLite. */
#include "import/package.h"
#include "support/folder.h"

#include "weir/files.h"
#include "weir/import.h"

#include <string.h>
#include <zip.h>

/* clang-format off */

#define DATA(name, attributes, data) TASK(name, "", attributes, "<ObjectData>" data "</ObjectData>")
#define SQL_DATA(settings, sql, bindings)                                                                              \
    "<SqlTaskData Connection='{DB}' " settings " SqlStatementSource='" sql "'>" bindings "</SqlTaskData>"
#define SQL(name, settings, sql, bindings) DATA(name, "", SQL_DATA(settings, sql, bindings))
#define BIND(name, variable, direction)                                                                                \
    "<ParameterBinding ParameterName='" name "' DtsVariableName='" variable "' ParameterDirection='" direction "'/>"
#define RESULT(name, variable) "<ResultBinding ResultName='" name "' DtsVariableName='" variable "'/>"
#define COMPUTES(property, expression) "<PropertyExpression Name='" property "'>" expression "</PropertyExpression>"
/* Adds the value of an expression to the table Log. */
#define LOG_WITH(name, attributes, content, expression)                                                                \
    TASK(name, "", attributes, content COMPUTES("SqlStatementSource", "\"INSERT INTO Log VALUES ('\" + " expression " + \"')\"") \
         "<ObjectData>" SQL_DATA("", "", "") "</ObjectData>")
#define LOG(name, expression) LOG_WITH(name, "", "", expression)
#define STEP(name) LOG(name, "\"" name "\"")
#define BAD(name, attributes, content) TASK(name, "", attributes, content "<ObjectData>" SQL_DATA("", "DELETE FROM Nothing", "") "</ObjectData>")
#define SET(name, assignment) DATA(name, "", "<ExpressionTask Expression='" assignment "'/>")
#define THEN(from, to, attributes) "<PrecedenceConstraint From='" from "' To='" to "' " attributes "/>"
#define IF(test, expression) "EvalOp='" test "' Expression='" expression "'"
#define VARIABLE(name, type, value, attributes)                                                                        \
    "<Variable Namespace='User' ObjectName='" name "' " attributes "><VariableValue DataType='" type "'>" value "</VariableValue></Variable>"
#define FOREACH(name, attributes, enumerator, content)                                                                 \
    TASK(name, "STOCK:FOREACHLOOP", attributes, "<ForEachEnumerator>" enumerator "</ForEachEnumerator>" content)
#define MAPS(index, variable) "<ForEachVariableMapping ValueIndex='" index "' VariableName='" variable "'/>"
#define ITEM(first, second) "<FEIEItem><FEIEItemValue Value='" first "'/><FEIEItemValue Value='" second "'/></FEIEItem>"
#define ON_ERROR(content) "<EventHandler EventName='OnError'>" content "</EventHandler>"
#define SCRIPT(name, settings, file, source)                                                                           \
    DATA(name, "", "<ScriptProject " settings "><ProjectItem Name='" file "'>" source "</ProjectItem></ScriptProject>")

/* Gives the rows of Log, on one line. */
static const char *run_imported(void **state, int status)
{
    const char *output;
    sqlite_rows(*state, "test.db", "CREATE TABLE IF NOT EXISTS Log (line text)");
    if (run_shell(*state, &output, "weir run p.yaml") != status)
        fail_msg("%s\n%s", output, read_file(*state, "p.yaml"));
    return sqlite_rows(*state, "test.db", "SELECT coalesce(group_concat(line, ' '), '') FROM Log");
}

static const char *log_of(void **state, int status, const char *tasks)
{
    struct package package = new_package(*state, false);
    import_package(&package, tasks, 0);
    return run_imported(state, status);
}

/* Imports it as it is, for SQL Server. */
static const char *project_of(void **state, const char *managers, const char *tasks, int status, const char **report)
{
    struct package package = new_package(*state, false);
    package.managers = weir_arena_format(&package.fixture->arena, "%s%s", package.managers, managers);
    write_package(&package, tasks);
    if (run_shell(*state, report, "weir import p.dtsx -o p.yaml --force") != status)
        fail_msg("%s", *report);
    return read_file(*state, "p.yaml");
}

static void a_failure_stops_only_what_waits_for_success(void **state)
{
    assert_string_equal(log_of(state, 1,
        STEP("last") BAD("bad", "", "") STEP("good") STEP("rescue") STEP("always") STEP("either") STEP("both") STEP("free")
        LOG_WITH("off", "Disabled='True'", "", "\"off\"")
        THEN("bad", "good", "") THEN("bad", "rescue", "Value='1'") THEN("bad", "always", "Value='2'")
        THEN("good", "either", "") THEN("rescue", "either", "")
        THEN("good", "both", "LogicalAnd='True'") THEN("rescue", "both", "LogicalAnd='True'")
        THEN("free", "off", "") THEN("off", "last", "")), "rescue either always free last\n");
}

static void a_condition_is_tested_when_the_task_before_it_ends(void **state)
{
    assert_string_equal(log_of(state, 0,
        STEP("start") SET("change", "@Limit = 20") STEP("not_20") STEP("was_10") STEP("or") STEP("hidden")
        LOG_WITH("off", "Disabled='True'", "", "\"off\"") LOG_WITH("maybe", "", COMPUTES("Disable", "@Limit == 20"), "\"maybe\"") STEP("end")
        THEN("start", "change", IF("3", "@[User::Limit] == 10")) THEN("start", "not_20", IF("3", "@Limit == 20"))
        THEN("start", "was_10", IF("1", "@Limit == 10")) THEN("was_10", "or", "Value='1' " IF("4", "@Limit == 20"))
        THEN("or", "off", IF("3", "FALSE")) THEN("off", "hidden", "") THEN("or", "maybe", "") THEN("maybe", "end", "")),
        "start was_10 or end\n");
}

static void errors_are_counted_and_handled(void **state)
{
    assert_string_equal(log_of(state, 1,
        FOREACH("each", "MaxErrorCount='2'", ITEM("a", "1") ITEM("b", "2") ITEM("c", "3"),
                VARIABLE("Name", "8", "", "") LOG("turn", "@Name + (DT_WSTR,4)@Limit") BAD("bad", "", "")
                MAPS("0", "User::Name") MAPS("1", "User::Limit"))
        BAD("quiet", "", ON_ERROR("<Variable Namespace='System' ObjectName='Propagate'><VariableValue>0</VariableValue></Variable>"
                                  STEP("own")))
        BAD("forced", "ForceExecutionResult='0'", "") STEP("after") THEN("forced", "after", "")
        ON_ERROR(LOG("tell", "@[System::PackageName] + \":\" + @[System::SourceName]"))),
        "a1 b2 own after Load:bad\n");
}

static void a_loop_that_is_a_transaction_keeps_no_turn(void **state)
{
    assert_string_equal(log_of(state, 1, STEP("before")
        TASK("count", "STOCK:FORLOOP", "TransactionOption='2' InitExpression='@Limit = 1' EvalExpression='@Limit &lt; 5' "
             "AssignExpression='@Limit = @Limit + 1'", STEP("turn") BAD("bad", "", "") THEN("turn", "bad", IF("3", "@Limit == 3")))
        LOG("after", "(DT_WSTR,4)@Limit") THEN("before", "count", "") THEN("count", "after", "Value='2'")), "before 3\n");
}

static void variables_keep_their_scope_and_expressions_follow_them(void **state)
{
    assert_string_equal(log_of(state, 0,
        VARIABLE("Twice", "3", "0", "EvaluateAsExpression='True' Expression='@Limit * 2'")
        VARIABLE("Insert", "8", "INSERT INTO Log VALUES (? || ?)", "") VARIABLE("Text", "8", "${x}", "")
        TASK("inner", "STOCK:SEQUENCE", "", VARIABLE("Limit", "3", "1", "") SET("set", "@Limit = 2.6")
             LOG("both", "(DT_WSTR,9)@Limit + (DT_WSTR,9)(@Twice + 1) + @Text") THEN("set", "both", ""))
        SQL("read", "ResultType='ResultSetType_SingleRow'", "SELECT 0, 7 UNION ALL SELECT 0, 8", RESULT("1", "User::Limit"))
        SQL("bound", "SqlStmtSourceType='Variable'", "User::Insert", BIND("1", "User::Twice", "Input") BIND("0", "System::TaskName", "Input"))
        THEN("inner", "read", "") THEN("read", "bound", "")), "321${x} bound14\n");
}

static void batches_and_statements_need_no_semicolons(void **state)
{
    assert_string_equal(log_of(state, 0, SQL("all", "",
        "CREATE TABLE [dbo].[t] (n int) -- go&#xD;&#xA;GO&#xD;&#xA;INSERT INTO t SELECT 1 UNION SELECT 2&#xA;go 2&#xA;"
        "BEGIN TRAN tidy&#xA;DELETE FROM t WHERE n IN (SELECT 1) -- all&#xA;INSERT INTO Log SELECT sum(n) FROM t&#xA;"
        "TRUNCATE TABLE t INSERT INTO Log SELECT count(*) FROM t COMMIT", "")), "4 0\n");
}

static void loops_go_through_a_result_and_a_recordset(void **state)
{
    struct package package = new_package(*state, false);
    add_source(&package, "a", "Id:i4,Name:wstr", "1,x\n2,y\n");
    add_component(&package, "count", "RowCount", PROPERTY("VariableName", "User::Limit") INPUT("c", "") OUTPUT("n", "", ""));
    add_component(&package, "keep", "RecordsetDestination", PROPERTY("VariableName", "User::Rows") INPUT("k", USES("a[Name]", "")));
    add_path(&package, "a", "c");
    add_path(&package, "n", "k");
    assert_int_equal(rename("a.csv", "A.CSV"), 0);
    import_package(&package, weir_arena_format(&package.fixture->arena,
        VARIABLE("Rows", "13", "", "") VARIABLE("Name", "8", "", "") "%s"
        FOREACH("first", "", "<FEEADO VarName='User::Rows'/>", LOG("one", "@Name") MAPS("0", "User::Name"))
        SQL("fetch", "ResultType='ResultSetType_Rowset'", "SELECT 0 AS n, line FROM Log", RESULT("0", "User::Rows"))
        SQL("clear", "", "DELETE FROM Log", "")
        FOREACH("second", "", "<FEEADO VarName='User::Rows'/>", LOG("two", "UPPER(@Name)") MAPS("1", "User::NAME"))
        THEN("Flow", "first", IF("3", "@Limit == 2")) THEN("first", "fetch", "") THEN("fetch", "clear", "") THEN("clear", "second", ""),
        data_flow_xml(&package, "Flow")), 0);
    assert_string_equal(run_imported(state, 0), "X Y\n");
}

#define FILES(name, operation, from, to)                                                                               \
    DATA(name, "", "<FileSystemData TaskOperationType='" operation "' TaskSourcePath='" from "' TaskIsSourceVariable='True' " \
                   "TaskDestinationPath='" to "' TaskIsDestinationVariable='True'/>")

static void files_go_to_folders_that_stay_apart(void **state)
{
    const char *output;
    run_shell(*state, &output, "mkdir temp && touch a.dat B.DAT temp/old");
    assert_string_equal(log_of(state, 0,
        VARIABLE("Temp", "8", "D:\\Temp", "") VARIABLE("Done", "8", "D:\\Done", "") VARIABLE("File", "8", "", "")
        VARIABLE("Copy", "8", "", "EvaluateAsExpression='True' Expression='@Temp + \"\\\\\" + TOKEN(@File, \"\\\\\", TOKENCOUNT(@File, \"\\\\\")) + \".bak\"'")
        FILES("empty", "DeleteDirectoryContent", "User::Temp", "")
        FOREACH("each", "", "<FEFEProperty Folder='D:\\In'/><FEFEProperty FileSpec='*.dat'/>",
                FILES("copy", "CopyFile", "User::File", "User::Copy") FILES("move", "MoveFile", "User::File", "User::Done")
                LOG("tell", "REPLACE(@File, \"D:\\\\In\\\\\", \"\")") MAPS("0", "User::File") THEN("copy", "move", ""))
        THEN("empty", "each", "")), "a.dat B.DAT\n");
    run_shell(*state, &output, "LC_ALL=C ls -d done/* temp/* | xargs");
    assert_string_equal(output, "done/B.DAT done/a.dat temp/B.DAT.bak temp/a.dat.bak\n");
}

static void two_databases_are_never_made_one(void **state)
{
    const char *output;
    project_of(state, "<ConnectionManager DTSID='{B}' ObjectName='Stage' CreationName='OLEDB'><ObjectData><ConnectionManager "
                      "ConnectionString='Data Source=host;Initial Catalog=Stage;Provider=SQLNCLI11.1'/></ObjectData></ConnectionManager>",
               STEP("one") DATA("two", "", "<SqlTaskData Connection='{B}' SqlStatementSource='DELETE FROM Log'/>"), 0, &output);
    assert_int_equal(run_shell(*state, &output, "weir import p.dtsx -o q.yaml --connection a.db"), 2);
    assert_contains(output, "sales and stage are different databases");
    assert_false(weir_file_exists("q.yaml"));
    assert_int_equal(run_shell(*state, &output, "weir import p.dtsx -o q.yaml --connection Stage=b.db --connection a.db"), 0);
    assert_contains(read_file(*state, "q.yaml"), "sales:\n    type: sqlite\n    path: a.db\n  stage:\n    type: sqlite\n    path: b.db\n");
}

#define CALLS(name, package, content)                                                                                  \
    DATA(name, "", "<ExecutePackageTask><PackageName>" package "</PackageName>" content "</ExecutePackageTask>")

static void an_ispac_runs_from_the_package_that_calls_the_others(void **state)
{
    struct package package = new_package(*state, false);
    const char *output;
    write_file("sales.conmgr", package.managers);
    write_file("Project.params", "<Parameters><Parameter Name='Mark'><Property Name='Value'>!</Property></Parameter></Parameters>");
    package.managers = "";
    write_package(&package, "<PackageParameter ObjectName='Step' DataType='3'><Property Name='ParameterValue'>1</Property></PackageParameter>"
                  SET("add", "@Limit = @Limit + @[$Package::Step]") LOG("tell", "(DT_WSTR,4)@Limit + @[$Project::Mark]") THEN("add", "tell", ""));
    assert_int_equal(rename("p.dtsx", "a%20child.dtsx"), 0);
    write_package(&package, CALLS("first", "A Child.dtsx", "<ParameterAssignment><ParameterName>Step</ParameterName>"
                  "<BindedVariableOrParameterName>User::Limit</BindedVariableOrParameterName></ParameterAssignment>")
                  TASK("second", "", "", COMPUTES("PackageName", "@Child") "<ObjectData><ExecutePackageTask/></ObjectData>")
                  VARIABLE("Child", "8", "C:\\Jobs\\A CHILD.dtsx", "") THEN("first", "second", ""));
    zip_t *zip = zip_open("all.ispac", ZIP_CREATE, NULL);
    for (const char *const *name = (const char *[]){"a%20child.dtsx", "p.dtsx", "sales.conmgr", "Project.params", NULL}; *name; name++)
        assert_true(zip_file_add(zip, *name, zip_source_file(zip, *name, 0, 0), 0) >= 0);
    assert_int_equal(zip_close(zip), 0);
    assert_int_equal(run_shell(*state, &output, "weir import all.ispac -o p.yaml --connection test.db"), 0);
    assert_string_equal(run_imported(state, 0), "20! 11!\n");
    assert_int_equal(run_shell(*state, &output, "weir run p.yaml --set Child=other.dtsx"), 1);
    assert_contains(output, "the package other.dtsx was not imported");
    assert_int_equal(run_shell(*state, &output, "weir import p.dtsx -o alone.yaml"), 1);
    assert_contains(output, "is not beside this one");
    assert_int_equal(run_shell(*state, &output, "cp p.dtsx text.ispac && weir import text.ispac -o text.yaml"), 2);
    assert_contains(output, "text.ispac is not a zip file");
}

#define SCRIPTS                                                                                                        \
    SCRIPT("sharp", "Language='CSharp'", "ScriptMain.cs", "public void Main() { // File.Delete(x);\n bool again = true;\n"       \
           "Dts.Events.FireInformation(0, \"me\", \"at \" + Dts.Variables[\"User::Limit\"].Value.ToString(), String.Empty, 0, ref again);\n" \
           "Dts.TaskResult = (int)ScriptResults.Success; }")                                                           \
    SCRIPT("basic", "Language='VisualBasic'", "ScriptMain.vb", "Sub Main()\n' note\nMsgBox(\"it's \" &amp; CStr(Dts.Variables(\"Limit\").Value))\nEnd Sub")
#define WORKING_SCRIPT                                                                                                 \
    SCRIPT("works", "Language='CSharp' ReadWriteVariables='User::Limit'", "ScriptMain.cs",                             \
           "void Main() {\nstring password = \"hunter6\";\nMessageBox.Show(Next()); }")

static void only_a_script_that_tells_of_things_becomes_a_log(void **state)
{
    const char *output;
    project_of(state, "", SCRIPTS TASK("old", "STOCK:SEQUENCE", "Disabled='True'", WORKING_SCRIPT SQL("open", "", "BEGIN TRAN", "")), 0, &output);
    assert_int_equal(run_shell(*state, &output, "weir run p.yaml"), 0);
    assert_contains(output, "at 10\n");
    assert_contains(output, "it's 10\n");
    const char *project = project_of(state, "", WORKING_SCRIPT, 1, &output);
    assert_contains(project, "writes: [Limit]");
    assert_contains(project, "MessageBox.Show(Next());");
    assert_null(strstr(project, "hunter"));
    assert_int_not_equal(run_shell(*state, &output, "weir check p.yaml"), 0);
}

#define OTHER_MANAGERS                                                                                                 \
    "<ConnectionManager DTSID='{N}' ObjectName='Net' CreationName='ADO.NET:System.Data.SqlClient.SqlConnection'>"      \
    COMPUTES("InitialCatalog", "\"Shop\" + (DT_WSTR,4)@Limit") "<ObjectData><ConnectionManager ConnectionString='Data Source=host'/>" \
    "</ObjectData></ConnectionManager><ConnectionManager DTSID='{M}' ObjectName='Post' CreationName='SMTP'><ObjectData>" \
    "<SmtpConnectionManager ConnectionString='SmtpServer=mail.invalid;EnableSsl=True'/></ObjectData></ConnectionManager>" \
    "<ConnectionManager DTSID='{F}' CreationName='FILE'><ObjectData><ConnectionManager ConnectionString='C:\\In\\a.txt'/></ObjectData></ConnectionManager>"
#define OTHER_TASKS                                                                                                    \
    VARIABLE("Team", "8", "a@example.com;b@example.com", "")                                                           \
    SQL("output", "TimeOut='5'", "dbo.Next ?, ? OUTPUT", BIND("0", "User::Team", "Input") BIND("1", "User::Limit", "Output")) \
    DATA("named", "", "<SqlTaskData Connection='{N}' IsStoredProc='True' SqlStatementSource='Close'>"                  \
         BIND("@who", "User::Team", "Input") BIND("@result", "User::Limit", "ReturnValue") "</SqlTaskData>")           \
    DATA("bulk", "", "<BulkInsertTaskData SourceConnectionName='{F}' DestinationConnectionName='{DB}' "                \
         "DestinationTableName='[dbo].[T]' FieldTerminator='Vertical Bar {|}' FirstRow='2'/>")                         \
    DATA("zip", "", "<ExecuteProcessData Executable='7z' Arguments='x \"C:\\In\\a b.zip\" -y' SuccessValue='1'/>")     \
    TASK("mail", "", "", COMPUTES("ToLine", "@Team") "<ObjectData><SendMailTaskData SMTPServer='{M}' From='me@example.com' " \
         "CC='c@example.com; d@example.com' Subject='Done'/></ObjectData>")

static void tasks_that_need_a_server_are_written_out(void **state)
{
    const char *output, *project = project_of(state, OTHER_MANAGERS, OTHER_TASKS, 0, &output);
    const char *const parts[] = {
        "DECLARE @output_2 int;\n          EXEC dbo.Next :Team, @output_2 OUTPUT\n          SELECT @output_2 AS [Limit]",
        "timeout: 5s", "DECLARE @who nvarchar(max) = :Team;", "EXEC @result = Close @who = @who", "database: Shop${Limit}",
        "BULK INSERT [dbo].[T] FROM '${bulk_file_quoted}'", "FIELDTERMINATOR = '|', ROWTERMINATOR = '\\n', FIRSTROW = 2",
        "run: [7z, x, \"${folder}/a b.zip\", -y]", "separators: ;|", "cc: [c@example.com, d@example.com]", "tls: starttls"};
    for (size_t i = 0; i < WEIR_COUNT(parts); i++)
        assert_contains(project, parts[i]);
    assert_int_equal(run_shell(*state, &output, "weir import p.dtsx -o q.yaml --connection sales=a.db --connection b.db"), 2);
    assert_contains(output, "net leads to another database whenever a task sets Limit");
}

static void what_is_not_converted_is_reported(void **state)
{
    const char *const cases[][2] = {
        {LOG_WITH("a", "Novel='1'", "", "\"a\""), "Novel"},
        {SQL("a", "Novel='1'", "SELECT 1", ""), "Novel"},
        {STEP("a") STEP("b") THEN("a", "b", "Novel='1'"), "Novel"},
        {VARIABLE("V", "8", "", "Novel='1'"), "Novel"},
        {LOG_WITH("a", "", COMPUTES("TimeOut", "1"), "\"a\""), "computed its TimeOut"},
        {TASK("a", "Microsoft.FtpTask", "", ""), "no such task"},
        {"<EventHandler EventName='OnWarning'>" STEP("a") "</EventHandler>", "no such event"},
        {LOG("a", "@[System::Novel]"), "System::Novel"},
        {VARIABLE("V", "8", "C:\\In\\a.csv", "") LOG("a", "SUBSTRING(@V, 7, 1)"), "counts characters"},
        {SQL("a", "", "BEGIN TRAN", ""), "BEGIN is refused"},
        {STEP("a") STEP("b") THEN("a", "b", "") THEN("b", "a", ""), "circle"},
        {CALLS("a", "p.dtsx", ""), "circle"}};
    for (size_t i = 0; i < WEIR_COUNT(cases); i++) {
        const char *output;
        project_of(state, "", cases[i][0], 1, &output);
        assert_contains(output, cases[i][1]);
    }
}

static void a_failed_allocation_never_gives_half_a_job(void **state)
{
    struct fixture *fixture = *state;
    const char *output, *whole = project_of(state, OTHER_MANAGERS, weir_arena_format(&fixture->arena, "%s%s", OTHER_TASKS,
        SCRIPTS FOREACH("each", "TransactionOption='2'", ITEM("1", "2"), STEP("a") MAPS("0", "Limit") ON_ERROR(STEP("b")))
        THEN("zip", "mail", IF("4", "@Limit == 1"))), 0, &output);
    for (uint64_t count = 1, made = 1; count <= made; count++) {
        fixture->host->memory_faults = (struct fault_plan){.fail_at = count};
        struct weir_import *import = weir_import_package(fixture->host, "p.dtsx", &(struct weir_error){0});
        made = fixture->host->memory_faults.operations;
        fixture->host->memory_faults.fail_at = 0;
        if (import)
            assert_string_equal(import->text, whole);
        weir_import_free(import);
    }
}

/* clang-format on */

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_failure_stops_only_what_waits_for_success),
        FIXTURE_TEST(a_condition_is_tested_when_the_task_before_it_ends),
        FIXTURE_TEST(errors_are_counted_and_handled),
        FIXTURE_TEST(a_loop_that_is_a_transaction_keeps_no_turn),
        FIXTURE_TEST(variables_keep_their_scope_and_expressions_follow_them),
        FIXTURE_TEST(batches_and_statements_need_no_semicolons),
        FIXTURE_TEST(loops_go_through_a_result_and_a_recordset),
        FIXTURE_TEST(files_go_to_folders_that_stay_apart),
        FIXTURE_TEST(two_databases_are_never_made_one),
        FIXTURE_TEST(an_ispac_runs_from_the_package_that_calls_the_others),
        FIXTURE_TEST(only_a_script_that_tells_of_things_becomes_a_log),
        FIXTURE_TEST(tasks_that_need_a_server_are_written_out),
        FIXTURE_TEST(what_is_not_converted_is_reported),
        FIXTURE_TEST(a_failed_allocation_never_gives_half_a_job),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
