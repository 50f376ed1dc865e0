/* Lays a package's tasks out in one line that respects its precedence constraints. Data flows become flows, and the
 * Execute SQL tasks between them become the SQL steps of the flow that follows, or at the end of a chain, of the flow
 * before. */
#include "tools/import/importer.h"

#include "base/host.h"

#include <limits.h>
#include <string.h>

struct task_walk {
    struct importer *importer;
    struct weir_node *waiting_sql; /* by connection */
    struct weir_import_item **waiting_items;
    size_t waiting_count;
    const char *last_flow;
};

/* What a task inherits from the containers around it and the constraints before it. */
struct task_context {
    const char *left_out_because; /* or NULL */
    bool is_disabled, in_loop;
};

struct task {
    const struct xml *xml;
    struct task_context context;
    const char *condition;
    bool follows_flow;
    size_t *successors, successor_count, waiting_for;
};

static const struct xml *task_data(const struct xml *task, const char *tag)
{
    return xml_child(xml_child(task, "ObjectData"), tag);
}

/* The semicolon between two tasks' SQL must not fall into a comment. */
static void add_sql(struct importer *importer, struct weir_node *steps, const char *connection, const char *sql)
{
    const char *earlier = weir_node_text(steps, connection);
    if (earlier && *earlier) {
        const char *end = strstr(earlier, "--") ? "\n;" : earlier[strlen(earlier) - 1] == ';' ? "" : ";";
        sql = weir_format(&importer->arena, "%s%s\n%s", earlier, end, sql);
    }
    put_text(importer, steps, connection, sql);
}

static void attach_sql(struct task_walk *walk, const char *flow_name, struct weir_node *flow, const char *key)
{
    struct importer *importer = walk->importer;
    if (!walk->waiting_count || !flow || !walk->waiting_sql)
        return;
    struct weir_node *steps = value_in_block_style(value_section(&importer->arena, flow, key));
    for (size_t i = 0; i < walk->waiting_sql->count; i++)
        add_sql(importer, steps, walk->waiting_sql->items[i].key, walk->waiting_sql->items[i].text);
    for (size_t i = 0; i < walk->waiting_count; i++)
        remark(importer, walk->waiting_items[i], WEIR_IMPORT_MAPPED, "It is in the %s of %s.", key, flow_name);
    walk->waiting_sql = weir_value_map(&importer->arena);
    walk->waiting_count = 0;
}

static void attach_to_last_flow(struct task_walk *walk)
{
    attach_sql(walk, walk->last_flow, value_get(walk->importer->flows, walk->last_flow), "sql_after");
}

static void import_flow(struct task_walk *walk, const struct task *task, struct weir_import_item *item)
{
    struct importer *importer = walk->importer;
    bool runs = !task->context.left_out_because;
    struct weir_node *section = runs ? importer->flows : importer->flows_left_out;
    struct weir_node *flow = value_in_block_style(weir_value_map(&importer->arena));
    item->name = unique_name(importer, section,
                             weir_format(&importer->arena, "%s%s", importer->flow_prefix, item->original), "flow");
    item->kind = "Data Flow";
    if (runs) {
        attach_sql(walk, item->name, flow, "sql_before");
        walk->last_flow = item->name;
    } else {
        remark(importer, item, WEIR_IMPORT_MAPPED, "It is kept under x-flows-left-out.");
    }
    struct variable *looped = importer->loop_variable;
    bool was_used = looped && looped->pattern_used;
    if (looped)
        looped->pattern_used = false;
    import_pipeline(importer, task->xml, item, flow);
    if (looped && !looped->pattern_used && runs)
        remark(importer, item, WEIR_IMPORT_NEEDS_PERSON,
               "It ran for each file of a loop without reading it, and now runs once.");
    if (looped)
        looped->pattern_used |= was_used;
    value_push(&importer->arena, section, item->name, flow);
}

/* NULL unless every parameter is an input whose value is known before the run. */
static const char *bound_statement(const struct mention *mention, const struct xml *data, const char *sql)
{
    struct importer *importer = mention->importer;
    size_t count = xml_count(data, "ParameterBinding");
    const char **names = WEIR_ARENA_NEW(&importer->arena, const char *, count);
    long first = LONG_MAX;
    XML_EACH (binding, data, "ParameterBinding")
        first = MIN(first, number_in(xml_attribute(binding, "ParameterName")));
    XML_EACH (binding, data, "ParameterBinding") {
        struct variable *variable = find_variable(mention, xml_attribute(binding, "DtsVariableName"));
        size_t position = (size_t)(number_in(xml_attribute(binding, "ParameterName")) - first);
        if (!names || !variable || variable->set_by || position >= count)
            return NULL;
        names[position] = use_parameter(mention, variable);
    }
    return import_sql(importer, sql, names, count);
}

static void import_sql_task(struct task_walk *walk, const struct task *task, struct weir_import_item *item)
{
    struct importer *importer = walk->importer;
    struct mention mention = {importer, task->xml, item};
    const struct xml *data = task_data(task->xml, "SqlTaskData");
    const char *source = xml_attribute(data, "SqlStmtSourceType"), *sql = xml_attribute(data, "SqlStatementSource");
    struct manager *manager = find_manager(importer, xml_attribute(data, "Connection"), "");
    item->kind = "Execute SQL";
    if (is_word(source, "Variable"))
        sql = use_saved_value(&mention, sql);

    const char *obstacle = NULL;
    if (xml_child(data, "ResultBinding"))
        obstacle = "it reads a result into variables";
    else if (task->condition)
        obstacle = "weir cannot test that condition";
    else if (is_word(source, "FileConnection"))
        obstacle = "its SQL is in a file";
    else if (!manager)
        obstacle = "it has no connection";
    else if (manager_is(manager, "EXCEL"))
        obstacle = "it works on a workbook";
    else if (!(sql = bound_statement(&mention, data, sql)))
        obstacle = "its parameters take values that only the run knows";
    else if (item->verdict == WEIR_IMPORT_NEEDS_PERSON || !*sql)
        obstacle = "its SQL is not known before the run";
    if (obstacle) {
        remark(importer, item, WEIR_IMPORT_NEEDS_PERSON, "It was left out, as %s.", obstacle);
        return;
    }

    if (task->context.in_loop)
        remark(importer, item, WEIR_IMPORT_NEEDS_PERSON, "It ran on each turn of a loop, and now runs once.");
    if (is_true(xml_attribute(data, "IsStoredProc")))
        sql = weir_format(&importer->arena, "EXEC %s", sql);
    const char *connection = use_connection(importer, manager);
    const struct weir_node *joined = weir_node_get(walk->waiting_sql, connection);
    if (joined && value_index(walk->waiting_sql, joined) + 1 < walk->waiting_sql->count)
        remark(importer, item, WEIR_IMPORT_NEEDS_PERSON,
               "It now runs with the earlier SQL on %s, ahead of the SQL on other connections that came between.",
               connection);
    add_sql(importer, walk->waiting_sql, connection, sql);
    if (WEIR_ARENA_EXTEND(&importer->arena, walk->waiting_items, walk->waiting_count))
        walk->waiting_items[walk->waiting_count++] = item;
}

static const char *enumerator_setting(const struct xml *enumerator, const char *name)
{
    XML_EACH_BELOW (property, enumerator, "FEFEProperty")
        if (*xml_attribute(property, name))
            return xml_attribute(property, name);
    return "";
}

/* Gives the loop's variable the pattern that stands for all of its values. NULL if it is no loop over files. */
static struct variable *open_file_loop(struct importer *importer, const struct xml *loop, struct weir_import_item *item)
{
    enum { WHOLE_PATH, NAME_AND_EXTENSION, NAME_ONLY };
    struct mention mention = {importer, loop, item};
    const struct xml *enumerator = xml_child(loop, "ForEachEnumerator");
    struct variable *variable =
        find_variable(&mention, xml_setting(xml_child(loop, "ForEachVariableMapping"), "VariableName"));
    if (!variable || !xml_find(enumerator, enumerator, "FEFEProperty"))
        return NULL;
    const char *files = import_path(&mention, enumerator, "FileSpec", enumerator_setting(enumerator, "FileSpec"));
    long form = number_in(enumerator_setting(enumerator, "FileNameRetrievalType"));
    if (!*files || strcmp(files, "*.*") == 0)
        files = "*";
    if (form == WHOLE_PATH) {
        const char *saved = enumerator_setting(enumerator, "Folder");
        bool has_slash = *saved && strchr("/\\", saved[strlen(saved) - 1]);
        const char *folder = import_path(&mention, enumerator, "Directory",
                                         weir_format(&importer->arena, "%s%s", saved, has_slash ? "" : "/"));
        files = weir_format(&importer->arena, "%s%s%s", folder, *folder && folder[strlen(folder) - 1] == '/' ? "" : "/",
                            files);
    } else if (form == NAME_ONLY && strrchr(files, '.')) {
        files = weir_format(&importer->arena, "%.*s", (int)(strrchr(files, '.') - files), files);
    }
    if (is_true(enumerator_setting(enumerator, "Recurse")))
        remark(importer, item, WEIR_IMPORT_NEEDS_PERSON, "It also went through subfolders, and the pattern does not.");
    variable->pattern = files;
    variable->pattern_used = false;
    return variable;
}

static void walk_container(struct task_walk *walk, const struct xml *container, struct task_context context);

static void import_container(struct task_walk *walk, const struct task *task, struct weir_import_item *item)
{
    struct importer *importer = walk->importer;
    struct task_context context = task->context;
    bool is_loop = xml_child(task->xml, "ForEachEnumerator") || *xml_setting(task->xml, "EvalExpression");
    struct variable *variable = is_loop ? open_file_loop(importer, task->xml, item) : NULL;
    item->kind = is_loop ? "Loop" : "Sequence";
    context.in_loop |= is_loop;
    struct variable *outer = importer->loop_variable;
    importer->loop_variable = variable ? variable : outer;
    walk_container(walk, task->xml, context);
    importer->loop_variable = outer;
    if (variable && variable->pattern_used)
        remark(importer, item, WEIR_IMPORT_DIFFERS,
               "It became the pattern %s: the files are read as one, so a sort, total or join spans them all.",
               variable->pattern);
    else if (is_loop && !context.left_out_because)
        remark(importer, item, WEIR_IMPORT_NEEDS_PERSON, "%s; what it holds runs once.",
               variable ? "No source reads the files that it names" : "weir has no such loop");
    if (variable)
        variable->pattern = NULL;
}

static void report_event_handlers(struct importer *importer, const struct xml *owner)
{
    XML_EACH (handler, owner, "EventHandler")
        if (xml_child(handler, "Executable"))
            remark(importer, add_item(importer, xml_setting(owner, "ObjectName"), "event handler"),
                   WEIR_IMPORT_NEEDS_PERSON, "Its %s handler was left out.", xml_setting(handler, "EventName"));
}

static void import_task(struct task_walk *walk, struct task *task)
{
    struct importer *importer = walk->importer;
    const char *kind = class_word(importer, xml_setting(task->xml, "ExecutableType"), ".:");
    struct weir_import_item *item = add_item(importer, xml_setting(task->xml, "ObjectName"), *kind ? kind : "task");
    if (!item)
        return;
    if (is_true(xml_setting(task->xml, "Disabled")))
        task->context = (struct task_context){.left_out_because = "it is disabled", .is_disabled = true};
    const char *left_out_because = task->context.left_out_because;
    if (left_out_because) {
        remark(importer, item, task->context.is_disabled ? WEIR_IMPORT_MAPPED : WEIR_IMPORT_NEEDS_PERSON,
               "It does not run, as %s.", left_out_because);
    } else {
        remark_on_property_expressions(&(struct mention){importer, task->xml, item}, task->xml, "");
        report_event_handlers(importer, task->xml);
        if (task->condition)
            remark(importer, item, WEIR_IMPORT_NEEDS_PERSON, "It ran only when %s.", task->condition);
    }

    if (task_data(task->xml, "pipeline"))
        import_flow(walk, task, item);
    else if (xml_child(task->xml, "Executable") || strstr(xml_setting(task->xml, "ExecutableType"), "STOCK:SEQUENCE"))
        import_container(walk, task, item);
    else if (task_data(task->xml, "SqlTaskData") && !left_out_because)
        import_sql_task(walk, task, item);
    else if (!left_out_because)
        remark(importer, item, WEIR_IMPORT_NEEDS_PERSON, "weir has no such task, so it was left out.");
}

/* Since 2012 a constraint names its ends by refId; before, it lists their ids. */
static const char *constraint_end(const struct xml *constraint, bool wants_start)
{
    XML_EACH (end, constraint, "Executable")
        if (is_true(xml_attribute(end, "IsFrom")) == wants_start)
            return xml_attribute(end, "IDREF");
    return xml_attribute(constraint, wants_start ? "From" : "To");
}

static void add_constraint(struct task_walk *walk, const struct xml *constraint, struct task *tasks,
                           const struct name_table *by_id)
{
    enum { ON_FAILURE = 1, EXPRESSION_ONLY = 1, OUTCOME_ONLY = 2 };
    struct task *from = name_table_get(by_id, constraint_end(constraint, true));
    struct task *to = name_table_get(by_id, constraint_end(constraint, false));
    if (!from || !to || !WEIR_ARENA_EXTEND(&walk->importer->arena, from->successors, from->successor_count))
        return;
    from->successors[from->successor_count++] = (size_t)(to - tasks);
    to->waiting_for++;
    long test = number_in(xml_setting(constraint, "EvalOp"));
    if (test && test != OUTCOME_ONLY)
        to->condition = xml_setting(constraint, "Expression");
    if (test != EXPRESSION_ONLY && number_in(xml_setting(constraint, "Value")) == ON_FAILURE &&
        !to->context.is_disabled)
        to->context.left_out_because = "it follows a failure";
}

/* Imports a task, and then each successor that waited for nothing else, so that a chain stays together. */
static void import_chain(struct task_walk *walk, struct task *tasks, size_t first, size_t *stack)
{
    size_t height = 0;
    for (stack[height++] = first; height > 0;) {
        struct task *task = &tasks[stack[--height]];
        task->waiting_for = SIZE_MAX;
        size_t flows_before = walk->importer->flows->count;
        import_task(walk, task);
        task->follows_flow |= walk->importer->flows->count > flows_before;
        if (task->follows_flow && !task->successor_count)
            attach_to_last_flow(walk);
        for (size_t i = task->successor_count; i-- > 0;) {
            struct task *next = &tasks[task->successors[i]];
            if (task->context.left_out_because && !task->context.is_disabled)
                next->context.left_out_because = task->context.left_out_because;
            next->follows_flow |= task->follows_flow;
            if (task->condition && !next->condition)
                next->condition = task->condition;
            if (next->waiting_for != SIZE_MAX && --next->waiting_for == 0)
                stack[height++] = task->successors[i];
        }
    }
}

static void walk_container(struct task_walk *walk, const struct xml *container, struct task_context context)
{
    struct weir_arena *arena = &walk->importer->arena;
    struct name_table by_id = {.arena = arena};
    size_t count = xml_count(container, "Executable"), index = 0;
    struct task *tasks = WEIR_ARENA_NEW(arena, struct task, count);
    size_t *stack = WEIR_ARENA_NEW(arena, size_t, count);
    if (!tasks || !stack)
        return;
    XML_EACH (child, container, "Executable") {
        tasks[index] = (struct task){.xml = child, .context = context};
        name_table_put(&by_id, xml_setting(child, "DTSID"), &tasks[index]);
        name_table_put(&by_id, xml_attribute(child, "refId"), &tasks[index++]);
    }
    XML_EACH (constraint, container, "PrecedenceConstraint")
        add_constraint(walk, constraint, tasks, &by_id);
    for (size_t i = 0; i < count; i++)
        if (tasks[i].waiting_for == 0)
            import_chain(walk, tasks, i, stack);
    /* Only constraints that form a ring leave any. */
    for (size_t i = 0; i < count; i++)
        if (tasks[i].waiting_for != SIZE_MAX)
            import_chain(walk, tasks, i, stack);
}

void import_control_flow(struct importer *importer)
{
    struct task_walk walk = {.importer = importer, .waiting_sql = weir_value_map(&importer->arena)};
    walk_container(&walk, importer->package, (struct task_context){0});
    attach_to_last_flow(&walk);
    for (size_t i = 0; i < walk.waiting_count; i++)
        remark(importer, walk.waiting_items[i], WEIR_IMPORT_NEEDS_PERSON,
               "It was left out, as it has no flow to go with.");
    report_event_handlers(importer, importer->package);
    XML_EACH (configuration, importer->package, "Configuration")
        remark(importer, add_item(importer, xml_setting(configuration, "ObjectName"), "configuration"),
               WEIR_IMPORT_NEEDS_PERSON, "It was not read; the values saved in the package are used.");
}
