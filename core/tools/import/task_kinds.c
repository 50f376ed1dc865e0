/* Tells a task's kind, and converts the kinds that take only a few lines. */
#include "tools/import/tasks.h"

#include "project/flow_draft.h"
#include "tools/import/expression.h"
#include "weir/files.h"

#include <string.h>

void refuse(struct task_import *task, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!task->refusal)
        task->refusal = weir_vformat(&task->importer->arena, format, arguments);
    va_end(arguments);
}

void set_key(struct task_import *task, const char *key, const char *text)
{
    if (text && *text)
        put_text(task->importer, task->node, key, text);
}

void set_timeout(struct task_import *task)
{
    long seconds = number_in(xml_attribute(task->data, "TimeOut"));
    if (seconds > 0)
        put_format(task->importer, task->node, "timeout", "%lds", MIN(seconds, 1000000));
}

const char *task_text(struct task_import *task, const char *property, const char *attribute)
{
    const char *computed = computed_text(&task->mention, task->xml, property);
    return computed ? computed : plain_text(task->importer, xml_attribute(task->data, attribute));
}

struct manager *need_manager(struct task_import *task, const char *id)
{
    struct manager *manager = find_manager(task->importer, id, "");
    if (!manager)
        refuse(task, "it has no connection");
    return manager;
}

const char *manager_path(struct task_import *task, const char *id)
{
    const struct manager *manager = need_manager(task, id);
    if (manager && manager->xml)
        return import_path(&task->mention, manager->xml, "ConnectionString",
                           xml_setting(manager->settings, "ConnectionString"));
    refuse(task, "the connection manager of its file is missing");
    return "";
}

const char *rows_name(const struct mention *mention, const char *name)
{
    struct importer *importer = mention->importer;
    struct variable *variable = need_variable(mention, name);
    if (variable && !variable->rows) {
        const char *colon = strrchr(variable->name, ':');
        variable->rows = unique_name(importer, importer->row_sets, colon ? colon + 1 : variable->name, "rows");
        put_text(importer, importer->row_sets, variable->rows, "");
    }
    return variable ? variable->rows : "";
}

void convert_sequence(struct task_import *task)
{
    set_key(task, "type", "group");
    import_inner_tasks(task);
}

static void convert_data_flow(struct task_import *task)
{
    struct importer *importer = task->importer;
    struct weir_node *flow = value_in_block_style(weir_value_map(&importer->arena));
    const char *prefix = importer->package_count > 1 ? importer->current->job : "";
    const char *name = unique_name(importer, importer->flows,
                                   weir_format(&importer->arena, "%s %s", prefix, task->item->original), "flow");
    task->item->name = name;
    importer->recordset = (struct recordset){0};
    import_pipeline(importer, task->xml, task->item, flow);
    value_push(&importer->arena, importer->flows, name, flow);
    set_key(task, "type", importer->recordset.name ? "rows" : "flow");
    set_key(task, "flow", name);
    set_key(task, "output", importer->recordset.output);
    set_key(task, "as", importer->recordset.name);
}

/* One that assigns nothing only serves as a step to wire others to. */
static void convert_expression(struct task_import *task)
{
    struct weir_node *assignments = weir_value_map(&task->importer->arena);
    bool assigns = import_assignment(&task->mention, xml_attribute(task->data, "Expression"), assignments);
    set_key(task, "type", assigns ? "set" : "group");
    put_value(task->importer, task->node, "set", assignments);
}

static const char *child_text(const struct xml *parent, const char *tag)
{
    return xml_text(xml_child(parent, tag));
}

/* A parameter that the child lacks is reported only if it `must_fit`. */
static void set_call(struct task_import *task, struct weir_node *node, struct package *child, bool must_fit)
{
    struct importer *importer = task->importer;
    struct package *parent = importer->current;
    struct weir_node *with = weir_value_map(&importer->arena);
    XML_EACH (assignment, task->data, "ParameterAssignment") {
        const char *value =
            weir_format(&importer->arena, "@[%s]", child_text(assignment, "BindedVariableOrParameterName"));
        const char *name = child_text(assignment, "ParameterName");
        enter_package(importer, child);
        struct mention inside = {importer, child->xml, task->item};
        struct variable *parameter = (must_fit ? need_variable : find_variable)(
            &inside, weir_format(&importer->arena, "%s%s", strstr(name, "::") ? "" : "$Package::", name));
        name = set_variable(&inside, parameter);
        enter_package(importer, parent);
        if (parameter)
            put_text(importer, with, name, expression_for(&task->mention, value, parameter));
    }
    put_text(importer, node, "type", "job");
    put_text(importer, node, "job", child->job);
    put_value(importer, node, "with", with);
}

/* Where only the run knows the package, there is a task for each that it could be. */
static void call_by_name(struct task_import *task, const char *path)
{
    struct importer *importer = task->importer;
    struct weir_node *tasks = value_in_block_style(weir_value_map(&importer->arena));
    struct weir_node *unknown = value_in_block_style(weir_value_map(&importer->arena));
    struct weir_text others = {.memory = importer->arena.memory};
    const char *whole = text_before(importer, as_one_mention(&task->mention, path, "path") + 2, "}");
    const char *name = add_parameter(importer, weir_format(&importer->arena, "%s_package", task->name), "");
    declare_parameter(importer, name, "text", "expression",
                      weir_format(&importer->arena, "LOWER(REVERSE(TOKEN(REVERSE(@[%s]), \"/\\\\\", 1)))", whole));
    size_t place = 0;
    for (struct package *child; (child = call_next_package(importer, &place));) {
        struct weir_node *call = value_in_block_style(weir_value_map(&importer->arena));
        const char *file = text_literal(importer, child->file);
        set_call(task, call, child, false);
        put_format(importer, call, "when", "@[%s] == LOWER(%s)", name, file);
        put_value(importer, tasks, new_task_name(importer, &task->around, child->job, ""), call);
        weir_text_format(&others, "%s@[%s] != LOWER(%s)", others.length ? " && " : "", name, file);
    }
    if (!others.length)
        refuse(task, "only the run knows its package, and there is none beside this one");
    put_text(importer, unknown, "type", "fail");
    put_text(importer, unknown, "when", weir_text_keep(&others, &importer->arena));
    put_format(importer, unknown, "message", "the package ${%s} was not imported for this task", whole);
    put_value(importer, tasks, new_task_name(importer, &task->around, "unknown package", ""), unknown);
    put_value(importer, task->node, "tasks", tasks);
    TASK_REMARK(task, DIFFERS,
                "It can run only the packages beside this one that call no other, and fails on the rest.");
}

static void convert_execute_package(struct task_import *task)
{
    struct importer *importer = task->importer;
    const char *path = computed_text(&task->mention, task->xml, "PackageName");
    if (is_true(child_text(task->data, "UseProjectReference")) || !*child_text(task->data, "Connection")) {
        path = path ? path : child_text(task->data, "PackageName");
    } else {
        const struct manager *manager = need_manager(task, child_text(task->data, "Connection"));
        if (manager && !manager_is(manager, "FILE"))
            refuse(task, "its package %s is stored on a server", child_text(task->data, "PackageName"));
        path = manager ? computed_text(&task->mention, manager->xml, "ConnectionString") : "";
        path = path ? path : xml_setting(manager->settings, "ConnectionString");
    }
    const char *file = weir_path_base_name(with_slashes(importer, path));
    struct package *child = task->refusal || strstr(file, "${") ? NULL : call_package(importer, file);
    if (child)
        set_call(task, task->node, child, true);
    else if (!task->refusal && strstr(file, "${"))
        call_by_name(task, path);
    else
        refuse(task, "its package %s is not beside this one", file);
    for (const struct xml *setting = task->data->first_child; setting; setting = setting->next_sibling)
        if (!is_one_of(setting->tag, strlen(setting->tag),
                       "UseProjectReference|PackageName|Connection|ParameterAssignment|ExecuteOutOfProcess|PackageID|"
                       "VersionID|PackagePassword"))
            TASK_REMARK(task, NEEDS_PERSON, "Its setting %s was not converted.", setting->tag);
}

static const struct task_kind kinds[] = {
    {"Data Flow", "pipeline", convert_data_flow, {0}},
    {"Execute SQL",
     "SqlTaskData",
     convert_execute_sql,
     {"Connection|SqlStatementSource|SqlStmtSourceType|ResultType|IsStoredProc|TimeOut",
      "SQLTask|BypassPrepare|CodePage|TypeConversionMode"}},
    {"Expression", "ExpressionTask", convert_expression, {"Expression", NULL}},
    {"Execute Package", "ExecutePackageTask", convert_execute_package, {0}},
    {"File System",
     "FileSystemData",
     convert_file_system,
     {"TaskOperationType|TaskOverwriteDestFile|TaskSourcePath|TaskIsSourceVariable|TaskDestinationPath|"
      "TaskIsDestinationVariable",
      "TaskOperationName|TaskFileAttributes"}},
    {"Execute Process",
     "ExecuteProcessData",
     convert_execute_process,
     {"Executable|Arguments|WorkingDirectory|StandardInputVariable|StandardOutputVariable|SuccessValue|TimeOut|"
      "FailTaskIfReturnCodeIsNotSuccessValue|FailTaskIfReturnCodeNotSuccessValue|TerminateProcessAfterTimeOut=True|"
      "TerminateAfterTimeOut=True",
      "RequireFullFileName|WindowStyle"}},
    {"Send Mail",
     "SendMailTaskData",
     convert_send_mail,
     {"SMTPServer|From|To|CC|BCC|Subject|MessageSource|MessageSourceType|FileAttachments", "SendMailTask|Priority"}},
    {"Bulk Insert",
     "BulkInsertTaskData",
     convert_bulk_insert,
     {"SourceConnectionName|DestinationConnectionName|DestinationTableName|FieldTerminator|RowTerminator|CodePage|"
      "DataFileType|FirstRow|LastRow|MaximumErrors|CheckConstraints|FireTriggers|KeepIdentity|KeepNulls|TableLock|"
      "UseFormatFile|FormatFile",
      "BulkInsertTask|BatchSize|SortedData"}},
    {"Script Task",
     "ScriptProject",
     convert_script,
     {"Language|ReadOnlyVariables|ReadWriteVariables|EntryPoint",
      "Name|VSTAMajorVersion|VSTAMinorVersion|SaveBinaries"}},
};

const struct task_kind *task_kind_of(const struct xml *task)
{
    static const struct task_kind sequence = {"Sequence", "", convert_sequence, {0}},
                                  for_loop = {"For Loop", "", convert_for_loop, {0}},
                                  foreach_loop = {"Foreach Loop", "", convert_foreach_loop, {0}};
    const struct xml *data = xml_child(task, "ObjectData");
    const char *type = xml_setting(task, "ExecutableType");
    if (xml_child(task, "ForEachEnumerator") || strcasestr(type, "STOCK:FOREACHLOOP"))
        return &foreach_loop;
    if (*xml_setting(task, "EvalExpression") || strcasestr(type, "STOCK:FORLOOP"))
        return &for_loop;
    if (!task->parent || strcmp(task->tag, "EventHandler") == 0 || xml_child(task, "Executable") ||
        strcasestr(type, "STOCK:SEQUENCE"))
        return &sequence;
    /* A maintenance task saves its settings as Execute SQL does. */
    for (size_t i = 0; i < WEIR_COUNT(kinds) && !strstr(type, "Maintenance"); i++)
        if (xml_child(data, kinds[i].tag))
            return &kinds[i];
    return NULL;
}
