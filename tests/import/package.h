/* Builds small SSIS packages around the part that a test is about. A column's id is written as source[Name]. */
#pragma once

#include "support/testing.h"

struct package {
    struct fixture *fixture;
    bool uses_guids; /* classes go by GUID, as before 2014 */
    const char *managers, *components, *paths;
};

#define PROPERTY(name, value) "<property name='" name "'>" value "</property>"
#define USES(lineage, properties)                                                                                      \
    "<inputColumn refId='use " lineage "' lineageId='" lineage "'>" properties "</inputColumn>"
#define INPUT(id, columns) "<input refId='" id "'><inputColumns>" columns "</inputColumns></input>"
#define MAKES(output, name, type, properties)                                                                          \
    "<outputColumn refId='" output "[" name "]' name='" name "' dataType='" type "'>" properties "</outputColumn>"
#define OUTPUT(id, attributes, content) "<output refId='" id "' name='" id "' " attributes ">" content "</output>"
#define ERRORS(id, content)                                                                                            \
    OUTPUT(id, "isErrorOut='true'",                                                                                    \
           content "<outputColumn refId='" id "[Code]' name='Code' dataType='i4' specialFlags='1'/>"                   \
                   "<outputColumn refId='" id "[Column]' name='Column' dataType='i4' specialFlags='2'/>")
#define TASK(name, type, attributes, content)                                                                          \
    "<DTS:Executable DTS:refId='" name "' DTS:ObjectName='" name "' DTS:ExecutableType='" type "' " attributes         \
    ">" content "</DTS:Executable>"
#define ON_DATABASE "<connection connectionManagerID='{DB}'/>"

/* It has a SQL Server connection, {DB}, and the variable User::Limit. */
struct package new_package(struct fixture *fixture, bool uses_guids);
/* A Flat File Source on NAME.csv, which is written. `columns` is "Id:i4:1,Name:wstr", with any sort position last. */
void add_source(struct package *package, const char *name, const char *columns, const char *rows);
void add_component(struct package *package, const char *name, const char *class, const char *content);
void add_path(struct package *package, const char *output, const char *input);
/* A Flat File Destination on NAME.csv, with no header. `columns` is "a[Id],b[Name]". */
void add_sink(struct package *package, const char *name, const char *output, const char *columns);

/* The Data Flow task alone, to go among other tasks. */
const char *data_flow_xml(const struct package *package, const char *name);
/* Writes p.dtsx. With NULL, its only task is the data flow. */
void write_package(const struct package *package, const char *tasks);
/* Writes and imports it as p.yaml, on the SQLite file test.db, and gives the report. */
const char *import_package(const struct package *package, const char *tasks, int status);
/* Imports and runs it. */
void run_package(const struct package *package);
