/* A package becomes a job, task for task. This file has what all tasks share: their precedence constraints, error
 * counts, transactions and event handlers. */
#include "tools/import/tasks.h"

#include "tools/import/expression.h"

#include <string.h>

/* A constraint's Value and EvalOp, an executable's TransactionOption, and its ForceExecutionResult. */
enum { ON_SUCCESS, ON_FAILURE, ON_COMPLETION };
enum { EXPRESSION_ONLY = 1, OUTCOME_ONLY, EXPRESSION_AND_OUTCOME, EXPRESSION_OR_OUTCOME };
#define NOT_SUPPORTED "0"
#define REQUIRED "2"
#define FORCED_SUCCESS "0"

static const struct known_settings executable_settings[] = {
    {"ObjectName|ExecutableType|Disabled|MaxErrorCount|TransactionOption|DisableEventHandlers|LocaleID|EventName|"
     "InitExpression|EvalExpression|AssignExpression|ForceExecutionResult=0|EnableConfig|SaveCheckpoints",
     "DTS|refId|DTSID|CreationName|Description|TaskContact|ThreadHint|DelayValidation|MaxConcurrent|"
     "MaxConcurrentExecutables|CreationDate|CreatorName|CreatorComputerName|LastModifiedProductVersion|PackageType|"
     "PackageFormatVersion|PackagePriorityClass|ProtectionLevel|VersionBuild|VersionGUID|VersionMajor|VersionMinor|"
     "VersionComments|SuppressConfigurationWarnings|CheckpointFileName|CheckpointUsage|CheckSignatureOnLoad|"
     "UpdateObjects|DumpOnError|DumpDescriptor|EnableDump|EventID|ExecutionLocation|ExecutionAddress|ForceExecValue|"
     "ExecValue|ForceExecutionResult=-1|ISOLevel=1048576|ISOLevel=4096|FailPackageOnFailure=0|FailParentOnFailure=0|"
     "FailPackageOnFailure=False|FailParentOnFailure=False|PackagePassword"},
    /* Only where the first error fails every container anyway. */
    {NULL, "FailPackageOnFailure|FailParentOnFailure"}};

static const struct known_settings constraint_settings = {
    "From|To|Value=0|Value=1|Value=2|EvalOp|Expression|LogicalAnd", "refId|DTSID|CreationName|ObjectName|Description"};

struct sibling {
    const struct xml *xml;
    const char *name;
    struct constraint *constraints; /* those that lead to it */
    size_t *successors, constraint_count, successor_count, waiting_for, branches;
    size_t assignments; /* the importer's, once it is imported */
};

struct constraint {
    const struct xml *xml;
    const struct sibling *from;
};

static struct weir_node *new_task(struct importer *importer, const char *type)
{
    struct weir_node *node = value_in_block_style(weir_value_map(&importer->arena));
    put_text(importer, node, "type", type);
    return node;
}

const char *new_task_name(struct importer *importer, const struct surroundings *around, const char *wanted,
                          const char *suffix)
{
    const char *name =
        unique_name(importer, around->names, weir_format(&importer->arena, "%s %s", wanted, suffix), "task");
    put_text(importer, around->names, name, "");
    return name;
}

static long max_errors_of(const struct xml *task)
{
    const char *saved = xml_setting(task, "MaxErrorCount");
    return *saved ? number_in(saved) : 1;
}

/* ---- One task */

static bool has_type(const struct task_import *task, const char *type)
{
    const char *own = weir_node_text(task->node, "type");
    return own && strcmp(own, type) == 0;
}

/* Puts the task in a group, which takes its name and so its wires. */
static void wrap(struct task_import *task, const char *key, const char *value)
{
    struct importer *importer = task->importer;
    struct weir_node *inner = task->node, *tasks = value_in_block_style(weir_value_map(&importer->arena));
    if (key)
        put_text(importer, inner, key, value);
    value_push(&importer->arena, tasks, new_task_name(importer, &task->around, task->name, "itself"), inner);
    task->node = new_task(importer, "group");
    if (task->around.counts_errors)
        set_key(task, "max_errors", weir_format(&importer->arena, "%ld", max_errors_of(task->xml)));
    put_value(importer, task->node, "tasks", tasks);
}

static void convert_kind(struct task_import *task, const struct task_kind *kind)
{
    const char *what = task->item->kind;
    if (kind) {
        task->data = *kind->tag ? xml_child(xml_child(task->xml, "ObjectData"), kind->tag) : NULL;
        kind->convert(task);
    } else {
        refuse(task, "weir has no such task");
    }
    if (!task->refusal) {
        if (kind && kind->settings.converted)
            account_for_settings(&task->mention, task->data, &kind->settings, 1);
        return;
    }
    TASK_REMARK(task, PLACEHOLDER, "It is a placeholder, as %s.", task->refusal);
    if (!has_type(task, "placeholder"))
        task->node = new_task(task->importer, "placeholder");
    set_key(task, "stands_for", what);
    if (!mentions_secret(&task->mention, xml_attribute(task->data, "SqlStatementSource")))
        set_key(task, "x-sql", with_line_feeds(task->importer, xml_attribute(task->data, "SqlStatementSource")));
}

/* weir's loops commit each turn, and SSIS's all their turns together. */
static void set_transaction(struct task_import *task)
{
    if (!weir_node_get(task->node, "tasks") && !has_type(task, "job"))
        return;
    if (!has_type(task, "group"))
        wrap(task, NULL, NULL);
    set_key(task, "transaction", "true");
    TASK_REMARK(task, DIFFERS, "Its transaction also covers files, which SSIS left as they were after a failure.");
}

static void convert_task(struct task_import *task, const struct task_kind *kind)
{
    struct importer *importer = task->importer;
    const char *transaction = xml_setting(task->xml, "TransactionOption");
    const char *disabling = take_expression(importer, task->xml, "Disable");
    bool starts_transaction = is_word(transaction, REQUIRED) && !task->around.is_in_transaction;
    if (is_word(transaction, NOT_SUPPORTED) && task->around.is_in_transaction)
        TASK_REMARK(task, NEEDS_PERSON, "It ran outside the transaction around it, and is now undone with it.");
    task->around.is_in_transaction |= starts_transaction;
    convert_kind(task, kind);
    if (starts_transaction)
        set_transaction(task);
    if (task->hides_failure)
        wrap(task, "may_fail", "true");
    if (is_word(xml_setting(task->xml, "ForceExecutionResult"), FORCED_SUCCESS)) {
        wrap(task, NULL, NULL);
        set_key(task, "max_errors", "0");
    } else if (max_errors_of(task->xml) != 1 && kind && *kind->tag) {
        TASK_REMARK(task, DIFFERS, "It allowed %ld errors of its own, and now fails at the first.",
                    max_errors_of(task->xml));
    }
    if (disabling)
        wrap(task, "when",
             weir_format(&importer->arena, "!(DT_BOOL)(%s)", expression_for(&task->mention, disabling, NULL)));
    else if (is_true(xml_setting(task->xml, "Disabled")))
        set_key(task, "enabled", "false");
    account_for_settings(&task->mention, task->xml, executable_settings, task->around.counts_errors ? 1 : 2);
    if (!task->refusal)
        remark_on_property_expressions(&task->mention, task->xml);
}

/* What never runs needs nobody. */
static void excuse_items(struct importer *importer, size_t first)
{
    for (size_t i = first; i < importer->item_count; i++) {
        struct weir_import_item *item = importer->items[i];
        if (item->job || item->flow)
            *item = (struct weir_import_item){item->package,
                                              item->job,
                                              item->flow,
                                              item->name,
                                              item->original,
                                              item->kind,
                                              .verdict = WEIR_IMPORT_MAPPED};
    }
}

/* Its node is NULL when out of memory. */
static struct task_import import_task(struct importer *importer, const struct xml *xml, const char *name,
                                      struct surroundings around)
{
    const struct task_kind *kind = task_kind_of(xml);
    const char *title = kind ? kind->title : class_word(importer, xml_setting(xml, "ExecutableType"), ".:");
    size_t first = importer->item_count;
    bool is_handler = strcmp(xml->tag, "EventHandler") == 0;
    struct weir_import_item *item = add_item(importer, xml_setting(xml, is_handler ? "EventName" : "ObjectName"),
                                             is_handler     ? "event handler"
                                             : !xml->parent ? "package"
                                             : *title       ? title
                                                            : "task");
    struct task_import task = {importer, {importer, xml, item}, xml, .name = name, .item = item, .around = around};
    if (!item || !(task.node = new_task(importer, "group")))
        return task;
    item->job = importer->current->job;
    convert_task(&task, kind);
    item->name = name;
    if (weir_node_get(task.node, "enabled"))
        excuse_items(importer, first);
    return task;
}

/* The wires stand after the type, and the tasks last. */
static void add_task(struct task_import *task, const struct weir_node *wires, struct weir_node *tasks)
{
    struct weir_arena *arena = &task->importer->arena;
    attach_remarks(task->importer, task->item, task->node);
    for (size_t i = 0; wires && i < wires->count; i++)
        value_insert(arena, task->node, i + 1, wires->items[i].key, &wires->items[i]);
    const struct weir_node *inner = weir_node_get(task->node, "tasks");
    if (inner)
        value_move(task->node, value_index(task->node, inner), task->node->count - 1);
    value_push(arena, tasks, task->name, task->node);
}

/* ---- Event handlers */

static bool handles_failure(const struct xml *handler)
{
    const char *event = xml_setting(handler, "EventName");
    return is_one_of(event, strlen(event), "OnError|OnTaskFailed");
}

static const struct xml *first_handler(const struct xml *task)
{
    bool are_off = is_true(xml_setting(task, "DisableEventHandlers")) || is_true(xml_setting(task, "Disabled"));
    return are_off ? NULL : xml_child(task, "EventHandler");
}

static bool keeps_errors_to_itself(const struct xml *task)
{
    for (const struct xml *handler = first_handler(task); handler; handler = xml_next(handler))
        XML_EACH (variable, is_word(xml_setting(handler, "EventName"), "OnError") ? handler : NULL, "Variable")
            if (is_word(xml_setting(variable, "ObjectName"), "Propagate"))
                return !is_true(xml_text(xml_child(variable, "VariableValue")));
    return false;
}

static void add_handlers(const struct task_import *owner, struct surroundings around, struct weir_node *tasks)
{
    struct importer *importer = owner->importer;
    for (const struct xml *xml = first_handler(owner->xml); xml; xml = xml_next(xml)) {
        if (!xml_child(xml, "Executable"))
            continue;
        const char *name = new_task_name(importer, &around, owner->name, xml_setting(xml, "EventName"));
        struct task_import handler = import_task(importer, xml, name, around);
        struct weir_node *wires = weir_value_map(&importer->arena);
        if (handles_failure(xml))
            put_format(importer, wires, "after", "%s.failed", owner->name);
        if (weir_node_get(handler.node, "enabled")) {
            /* It never ran. */
        } else if (!handles_failure(xml)) {
            set_key(&handler, "enabled", "false");
            TASK_REMARK(&handler, NEEDS_PERSON,
                        "weir has no such event, so its tasks are in a group that is disabled.");
        } else if (max_errors_of(owner->xml) != 1 && xml_child(owner->xml, "Executable")) {
            TASK_REMARK(&handler, NEEDS_PERSON,
                        "It ran for each error that its container put up with, and now runs only if that fails.");
        } else {
            TASK_REMARK(&handler, DIFFERS,
                        "It ran for each error message. It now runs once, after the failure, with the first.");
        }
        add_task(&handler, wires, tasks);
    }
}

/* ---- Precedence constraints */

struct wiring {
    struct task_import *container;
    struct weir_node *tasks, *wires;
    const struct sibling *to;
};

/* An empty group, straight after the task that it follows, tests a condition at the moment that SSIS did. */
static const char *add_gate(const struct wiring *wiring, const struct sibling *from, struct weir_node *gate)
{
    struct importer *importer = wiring->container->importer;
    const char *name = new_task_name(importer, &wiring->container->around, wiring->to->name, "if");
    const struct weir_node *before = from ? weir_node_get(wiring->tasks, from->name) : NULL;
    value_insert(&importer->arena, wiring->tasks,
                 before ? value_index(wiring->tasks, before) + 1 : wiring->tasks->count, name, gate);
    return name;
}

static void add_constraint(const struct wiring *wiring, const struct constraint *constraint, bool is_any,
                           struct weir_node *list)
{
    struct importer *importer = wiring->container->importer;
    const struct mention mention = {importer, constraint->xml, wiring->container->item};
    const char *from = constraint->from->name, *done = weir_format(&importer->arena, "%s.done", from);
    long test = number_in(xml_setting(constraint->xml, "EvalOp")),
         value = number_in(xml_setting(constraint->xml, "Value"));
    const char *wire = test == EXPRESSION_ONLY || value == ON_COMPLETION ? done
                       : value == ON_FAILURE ? weir_format(&importer->arena, "%s.failed", from)
                                             : from;
    account_for_settings(&mention, constraint->xml, &constraint_settings, 1);
    remark_on_property_expressions(&mention, constraint->xml);
    const char *condition = test && test != OUTCOME_ONLY
                                ? expression_for(&mention, xml_setting(constraint->xml, "Expression"), NULL)
                                : NULL;
    if (condition && (is_any || test == EXPRESSION_OR_OUTCOME || is_true(xml_setting(wiring->to->xml, "Disabled")) ||
                      constraint->from->assignments != importer->assignments)) {
        struct weir_node *gate = new_task(importer, "group"), *either = weir_value_list(&importer->arena);
        put_text(importer, gate, "after", test == EXPRESSION_OR_OUTCOME ? done : wire);
        put_text(importer, gate, "when", condition);
        put_text(importer, either, NULL, wire);
        put_text(importer, either, NULL, wire = add_gate(wiring, constraint->from, gate));
        if (test == EXPRESSION_OR_OUTCOME) {
            put_value(importer, gate = new_task(importer, "group"), "after_any", either);
            wire = add_gate(wiring, NULL, gate);
        }
    } else if (condition) {
        const char *earlier = weir_node_text(wiring->wires, "when");
        put_text(importer, wiring->wires, "when",
                 earlier ? weir_format(&importer->arena, "(%s) && (%s)", earlier, condition) : condition);
    }
    put_text(importer, list, NULL, wire);
}

static struct weir_node *wires_of(struct task_import *container, const struct sibling *to, struct weir_node *tasks)
{
    struct weir_arena *arena = &container->importer->arena;
    struct wiring wiring = {container, tasks, weir_value_map(arena), to};
    struct weir_node *list = weir_value_list(arena);
    bool is_any = false;
    WEIR_EACH (constraint, to->constraints, to->constraint_count)
        is_any |= to->constraint_count > 1 && !is_true(xml_setting(constraint->xml, "LogicalAnd"));
    WEIR_EACH (constraint, to->constraints, to->constraint_count)
        add_constraint(&wiring, constraint, is_any, list);
    if (list && list->count)
        value_insert(arena, wiring.wires, 0, is_any ? "after_any" : "after", list->count > 1 ? list : list->items);
    return wiring.wires;
}

/* Since 2012 a constraint names its ends by refId; before, it lists their ids. */
static const char *constraint_end(const struct xml *constraint, bool wants_start)
{
    XML_EACH (end, constraint, "Executable")
        if (is_true(xml_attribute(end, "IsFrom")) == wants_start)
            return xml_attribute(end, "IDREF");
    return xml_attribute(constraint, wants_start ? "From" : "To");
}

static void read_constraints(struct task_import *container, struct sibling *siblings, const struct name_table *by_id)
{
    struct weir_arena *arena = &container->importer->arena;
    XML_EACH (xml, container->xml, "PrecedenceConstraint") {
        struct sibling *from = name_table_get(by_id, constraint_end(xml, true));
        struct sibling *to = name_table_get(by_id, constraint_end(xml, false));
        if (!from || !to) {
            TASK_REMARK(container, NEEDS_PERSON, "One of its constraints joins a task that it does not hold.");
        } else if (WEIR_ARENA_EXTEND(arena, from->successors, from->successor_count) &&
                   WEIR_ARENA_EXTEND(arena, to->constraints, to->constraint_count)) {
            from->successors[from->successor_count++] = (size_t)(to - siblings);
            from->branches += number_in(xml_setting(xml, "Value")) != ON_FAILURE;
            to->constraints[to->constraint_count++] = (struct constraint){xml, from};
            to->waiting_for++;
        }
    }
}

/* ---- A container */

/* Imports a task, and then each successor that waited for nothing else, so that a chain stays together. */
static void import_chain(struct task_import *container, struct sibling *siblings, size_t *stack,
                         struct weir_node *tasks)
{
    struct importer *importer = container->importer;
    for (size_t height = 1; height > 0 && !importer->arena.exhausted;) {
        struct sibling *sibling = &siblings[stack[--height]];
        struct weir_node *wires = wires_of(container, sibling, tasks);
        struct task_import task = import_task(importer, sibling->xml, sibling->name, container->around);
        if (keeps_errors_to_itself(sibling->xml))
            set_key(&task, "may_fail", "true");
        sibling->assignments = importer->assignments;
        add_task(&task, wires, tasks);
        add_handlers(&task, container->around, tasks);
        sibling->waiting_for = SIZE_MAX;
        for (size_t i = sibling->successor_count; i-- > 0;)
            if (siblings[sibling->successors[i]].waiting_for != SIZE_MAX &&
                --siblings[sibling->successors[i]].waiting_for == 0)
                stack[height++] = sibling->successors[i];
    }
}

void import_inner_tasks(struct task_import *task)
{
    struct importer *importer = task->importer;
    size_t count = 0, room = xml_count(task->xml, "Executable"), roots = 0, branches = 0;
    struct sibling *siblings = WEIR_ARENA_NEW(&importer->arena, struct sibling, room);
    size_t *stack = WEIR_ARENA_NEW(&importer->arena, size_t, room);
    struct weir_node *tasks = value_in_block_style(weir_value_map(&importer->arena));
    struct name_table by_id = {.arena = &importer->arena};
    XML_EACH (xml, importer->arena.exhausted ? NULL : task->xml, "Executable") {
        siblings[count] =
            (struct sibling){xml, .name = new_task_name(importer, &task->around, xml_setting(xml, "ObjectName"), "")};
        name_table_put(&by_id, xml_setting(xml, "DTSID"), &siblings[count]);
        name_table_put(&by_id, xml_attribute(xml, "refId"), &siblings[count++]);
    }
    read_constraints(task, siblings, &by_id);
    /* Only constraints that form a ring leave any for the second pass. */
    for (size_t i = 0; i < 2 * count; i++) {
        if (i < count ? siblings[i].waiting_for == 0 : siblings[i - count].waiting_for != SIZE_MAX) {
            stack[0] = i % count;
            import_chain(task, siblings, stack, tasks);
            roots++;
        }
        branches = MAX(branches, siblings[i % count].branches);
    }
    /* In SSIS a failure stops no other branch. */
    if (task->around.counts_errors || roots > 1 || branches > 1)
        put_format(importer, task->node, "max_errors", "%ld", max_errors_of(task->xml));
    put_value(importer, task->node, "tasks", tasks);
}

/* ---- The package */

static void remark_on_package(struct importer *importer, const struct xml *package)
{
    XML_EACH (configuration, is_true(xml_setting(package, "EnableConfig")) ? package : NULL, "Configuration")
        remark(importer, add_item(importer, xml_setting(configuration, "ObjectName"), "configuration"),
               WEIR_IMPORT_NEEDS_PERSON,
               "It was not read, so the values saved in the package are used; give others with --env.");
    XML_EACH (provider, package, "LogProvider")
        remark(importer, add_item(importer, xml_setting(provider, "ObjectName"), "log provider"), WEIR_IMPORT_DIFFERS,
               "Nothing is written to it; a run has its own log and --report.");
    if (is_true(xml_setting(package, "SaveCheckpoints")))
        remark(importer, add_item(importer, xml_setting(package, "ObjectName"), "checkpoints"), WEIR_IMPORT_DIFFERS,
               "A run goes on from a failure only with --resume.");
}

void import_control_flow(struct importer *importer)
{
    const struct xml *package = importer->package;
    struct surroundings around = {.names = weir_value_map(&importer->arena),
                                  .counts_errors = max_errors_of(package) != 1};
    struct weir_node *job = value_in_block_style(weir_value_map(&importer->arena));
    struct weir_node *tasks = value_in_block_style(weir_value_map(&importer->arena));
    size_t count = 0;
    XML_EACH_BELOW (task, package, "Executable") {
        around.counts_errors |= (max_errors_of(task) != 1 && xml_child(task, "Executable")) ||
                                is_word(xml_setting(task, "ForceExecutionResult"), FORCED_SUCCESS);
        count += !*xml_attribute(task, "IDREF");
    }
    if (count > WEIR_MAX_COMPONENTS) {
        remark(importer, add_item(importer, importer->current->file, "package"), WEIR_IMPORT_NEEDS_PERSON,
               "It was left out, as it passes the limit of %d tasks.", WEIR_MAX_COMPONENTS);
        return;
    }
    struct task_import whole = import_task(importer, package, new_task_name(importer, &around, "package", ""), around);
    add_task(&whole, NULL, tasks);
    add_handlers(&whole, around, tasks);
    put_value(importer, job, "tasks", tasks);
    /* Without a handler, the job itself can stand for the package. */
    if (tasks && tasks->count == 1 && !weir_node_get(whole.node, "enabled")) {
        job = whole.node;
        value_remove_key(job, "type");
        value_remove_key(job, "todo");
        whole.item->job = NULL;
        whole.item->name = importer->current->job;
    }
    value_put(&importer->arena, importer->jobs, importer->current->job, job);
    remark_on_package(importer, package);
}

/* SSIS loads a package anew for each call, so its variables start afresh. */
void reset_variables_first(struct importer *importer, const struct package *package)
{
    struct weir_node *reset = new_task(importer, "set"),
                     *values = value_in_block_style(weir_value_map(&importer->arena));
    for (const struct variable *variable = package->latest_variable; variable; variable = variable->earlier)
        if (variable->is_set && *variable->name != '$' && !variable->is_secret)
            put_format(
                importer, values, variable->parameter, "%s%s", is_text_variable(variable) ? "" : variable->type->cast,
                text_literal(importer, variable->is_path ? with_slashes(importer, variable->value) : variable->value));
    struct weir_node *tasks = value_get(value_get(importer->jobs, package->job), "tasks");
    put_value(importer, reset, "set", values);
    if (tasks && values && values->count)
        value_insert(&importer->arena, tasks, 0, unique_name(importer, tasks, "reset variables", ""), reset);
}
