#include "import/package.h"

#include <string.h>

#define APPEND(package, part, format, ...)                                                                             \
    ((package)->part = weir_arena_format(&(package)->fixture->arena, "%s" format, (package)->part, __VA_ARGS__))

struct package new_package(struct fixture *fixture, bool uses_guids)
{
    return (struct package){
        fixture, uses_guids,
        "<DTS:ConnectionManager DTS:DTSID='{DB}' DTS:ObjectName='HOST.Sales' DTS:CreationName='OLEDB'><DTS:ObjectData>"
        "<DTS:ConnectionManager DTS:ConnectionString='Data Source=host;Initial Catalog=Sales;Provider=SQLNCLI11.1;"
        "User ID=loader;Password=\"hunter;2\"'/></DTS:ObjectData></DTS:ConnectionManager>",
        "", ""};
}

static void add_file_manager(struct package *package, const char *name, const char *columns)
{
    APPEND(package, managers,
           "<DTS:ConnectionManager DTS:DTSID='{%s}' DTS:ObjectName='%s' DTS:CreationName='FLATFILE'><DTS:ObjectData>"
           "<DTS:ConnectionManager DTS:Format='Delimited' DTS:CodePage='1252' DTS:TextQualifier='_x003C_none_x003E_' "
           "DTS:ConnectionString='C:\\Data\\%s.csv'><DTS:FlatFileColumns>",
           name, name, name);
    for (const char *column = columns; *column; column += *column == ',') {
        int length = (int)strcspn(column, ":,"), whole = (int)strcspn(column, ",");
        APPEND(package, managers, "<DTS:FlatFileColumn DTS:ObjectName='%.*s' DTS:ColumnDelimiter='%s'/>", length,
               column, column[whole] ? "_x002C_" : "_x000A_");
        column += whole;
    }
    APPEND(package, managers, "%s",
           "</DTS:FlatFileColumns></DTS:ConnectionManager></DTS:ObjectData></DTS:ConnectionManager>");
}

void add_component(struct package *package, const char *name, const char *class, const char *content)
{
    APPEND(package, components, "<component refId='component %s' name='%s' componentClassID='%s%s'>%s</component>\n",
           name, name, package->uses_guids ? "{0}" : "Microsoft.", package->uses_guids ? "" : class, content);
}

void add_path(struct package *package, const char *output, const char *input)
{
    APPEND(package, paths, "<path startId='%s' endId='%s'/>", output, input);
}

void add_source(struct package *package, const char *name, const char *columns, const char *rows)
{
    struct weir_arena *arena = &package->fixture->arena;
    const char *listed = "";
    char *rest = weir_arena_text(arena, columns);
    for (char *fields; (fields = strsep(&rest, ","));) {
        const char *column = strsep(&fields, ":"), *type = strsep(&fields, ":");
        listed =
            weir_arena_format(arena, "%s<outputColumn refId='%s[%s]' name='%s' dataType='%s' sortKeyPosition='%s'/>",
                              listed, name, column, column, type, fields ? fields : "0");
    }
    write_file(weir_arena_format(arena, "%s.csv", name), rows);
    add_file_manager(package, name, columns);
    add_component(package, name, "FlatFileSource",
                  weir_arena_format(arena,
                                    PROPERTY("RetainNulls", "true") "<connection connectionManagerID='{%s}'/>"
                                                                    "<output refId='%s' isSorted='true'>%s</output>",
                                    name, name, listed));
}

void add_sink(struct package *package, const char *name, const char *output, const char *columns)
{
    struct weir_arena *arena = &package->fixture->arena;
    const char *listed = "";
    char *rest = weir_arena_text(arena, columns);
    for (const char *column; (column = strsep(&rest, ","));)
        listed = weir_arena_format(arena, "%s<inputColumn name='%s' lineageId='%s'/>", listed, column, column);
    add_file_manager(package, name, columns);
    add_component(package, name, "FlatFileDestination",
                  weir_arena_format(arena,
                                    PROPERTY("Overwrite", "true") "<connection connectionManagerID='{%s}'/>"
                                                                  "<input refId='into %s'>%s</input>",
                                    name, name, listed));
    add_path(package, output, weir_arena_format(arena, "into %s", name));
}

const char *data_flow_xml(const struct package *package, const char *name)
{
    return weir_arena_format(
        &package->fixture->arena,
        "<DTS:Executable DTS:refId='%s' DTS:ObjectName='%s' DTS:ExecutableType='Microsoft.Pipeline'>"
        "<DTS:ObjectData><pipeline><components>\n%s</components><paths>%s</paths></pipeline>"
        "</DTS:ObjectData></DTS:Executable>",
        name, name, package->components, package->paths);
}

void write_package(const struct package *package, const char *tasks)
{
    write_file("p.dtsx",
               weir_arena_format(&package->fixture->arena,
                                 "\xEF\xBB\xBF<?xml version='1.0'?>\n"
                                 "<DTS:Executable xmlns:DTS='www.microsoft.com/SqlServer/Dts' DTS:ObjectName='Load'>"
                                 "<DTS:ConnectionManagers>%s</DTS:ConnectionManagers><DTS:Variables>"
                                 "<DTS:Variable DTS:Namespace='User' DTS:ObjectName='Limit' DTS:DTSID='{LIMIT}'>"
                                 "<DTS:VariableValue DTS:DataType='3'>10</DTS:VariableValue></DTS:Variable>"
                                 "</DTS:Variables>%s</DTS:Executable>",
                                 package->managers, tasks ? tasks : data_flow_xml(package, "Flow")));
}

const char *import_package(const struct package *package, const char *tasks, int status)
{
    const char *report;
    write_package(package, tasks);
    if (run_shell(package->fixture, &report, "weir import p.dtsx -o p.yaml --force --folder . --connection test.db") !=
        status)
        fail_msg("the import should exit with %d:\n%s", status, report);
    return report;
}

void run_package(const struct package *package)
{
    const char *output;
    import_package(package, NULL, 0);
    if (run_shell(package->fixture, &output, "weir run p.yaml") != 0)
        fail_msg("%s\n%s", output, read_file(package->fixture, "p.yaml"));
}
