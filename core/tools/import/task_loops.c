/* For Loop and Foreach Loop containers. */
#include "tools/import/tasks.h"

#include "tools/import/expression.h"

#include <string.h>

static void set_assignment(struct task_import *task, const char *key, const char *setting)
{
    struct weir_node *assignments = weir_value_map(&task->importer->arena);
    import_assignment(&task->mention, xml_setting(task->xml, setting), assignments);
    put_value(task->importer, task->node, key, assignments);
}

void convert_for_loop(struct task_import *task)
{
    set_key(task, "type", "while");
    set_assignment(task, "start", "InitExpression");
    set_key(task, "condition", expression_for(&task->mention, xml_setting(task->xml, "EvalExpression"), NULL));
    set_assignment(task, "next", "AssignExpression");
    set_key(task, "max_turns", "1000000000");
    import_inner_tasks(task);
}

static const char *file_setting(const struct xml *enumerator, const char *name)
{
    XML_EACH_BELOW (property, enumerator, "FEFEProperty")
        if (*xml_attribute(property, name))
            return xml_attribute(property, name);
    return "";
}

/* Windows has only * and ?, and takes *.* for every file. */
static const char *as_pattern(struct importer *importer, const char *path)
{
    struct weir_text pattern = {.memory = importer->arena.memory};
    for (; *path; path++)
        weir_text_append(&pattern, *path == '[' ? "[[]" : path, *path == '[' ? strlen("[[]") : 1);
    if (pattern.length >= 3 && strcmp(weir_text_string(&pattern) + pattern.length - 3, "*.*") == 0)
        weir_text_truncate(&pattern, pattern.length - 2);
    return weir_text_keep(&pattern, &importer->arena);
}

/* Whether the folder is one variable, whose saved value ends in a slash. */
static bool ends_in_slash(struct importer *importer, const char *folder)
{
    const char *open = strrchr(folder, '{');
    if (open && folder[strlen(folder) - 1] == '}')
        folder = weir_parameter_written(weir_node_get(importer->parameters, text_before(importer, open + 1, "}")));
    return *folder && folder[strlen(folder) - 1] == '/';
}

/* Gives the part of a path that its variables take. */
static const char *list_files(struct task_import *task, const struct xml *enumerator)
{
    static const char *const parts[] = {"path", "name", "stem"};
    static const struct known_settings known = {"Folder|FileSpec|FileNameRetrievalType|Recurse", NULL};
    struct importer *importer = task->importer;
    const char *saved = with_slashes(importer, file_setting(enumerator, "Folder"));
    const char *folder =
        import_path(&task->mention, enumerator, "Directory",
                    weir_format(&importer->arena, "%s%s", saved, ends_in_slash(importer, saved) ? "" : "/"));
    const char *names = import_path(&task->mention, enumerator, "FileSpec", file_setting(enumerator, "FileSpec"));
    if (!*saved && strcmp(folder, "/") == 0)
        TASK_REMARK(task, NEEDS_PERSON, "It names no folder.");
    set_key(task, "files",
            as_pattern(importer, weir_format(&importer->arena, "%s%s%s", folder,
                                             ends_in_slash(importer, folder) ? "" : "/", *names ? names : "*")));
    set_key(task, "ignore_case", "true");
    set_key(task, "recursive", is_true(file_setting(enumerator, "Recurse")) ? "true" : NULL);
    XML_EACH_BELOW (property, enumerator, "FEFEProperty")
        account_for_settings(&task->mention, property, &known, 1);
    return parts[(size_t)number_in(file_setting(enumerator, "FileNameRetrievalType")) % WEIR_COUNT(parts)];
}

static struct variable *mapped_variable(struct task_import *task, const struct xml *mapping)
{
    return need_variable(&task->mention, xml_setting(mapping, "VariableName"));
}

static const char *item_value(struct task_import *task, const struct xml *value, long column)
{
    const char *text = xml_attribute(value, "Value");
    XML_EACH (mapping, task->xml, "ForEachVariableMapping") {
        const struct variable *variable = mapped_variable(task, mapping);
        if (variable && number_in(xml_setting(mapping, "ValueIndex")) == column && variable->is_used_as_path)
            return local_path(task->importer, plain_text(task->importer, text));
        if (variable && number_in(xml_setting(mapping, "ValueIndex")) == column)
            text = written_value(task->importer, variable->type, text);
    }
    return plain_text(task->importer, text);
}

/* Gives "item" unless they have several columns. */
static const char *list_items(struct task_import *task, const struct xml *enumerator)
{
    struct importer *importer = task->importer;
    struct weir_node *items = weir_value_list(&importer->arena);
    const char *delimiter = "|";
    bool has_columns = false;
    XML_EACH_BELOW (value, enumerator, "FEIEItemValue") {
        has_columns |= xml_next(value) != NULL;
        delimiter = strchr(xml_attribute(value, "Value"), '|') ? "\x1f" : delimiter;
    }
    XML_EACH_BELOW (item, enumerator, "FEIEItem") {
        struct weir_text text = {.memory = importer->arena.memory};
        long column = 0;
        XML_EACH (value, item, "FEIEItemValue") {
            weir_text_format(&text, "%s%s", column ? delimiter : "", item_value(task, value, column));
            column++;
        }
        put_text(importer, items, NULL, weir_text_keep(&text, &importer->arena));
    }
    value_put(&importer->arena, task->node, "items", items);
    set_key(task, "delimiter", has_columns ? delimiter : NULL);
    return has_columns ? NULL : "item";
}

void convert_foreach_loop(struct task_import *task)
{
    static const struct known_settings known = {"VariableName|ValueIndex", "DTSID|CreationName|ObjectName|Description"};
    struct importer *importer = task->importer;
    const struct xml *enumerator = xml_child(task->xml, "ForEachEnumerator");
    const struct xml *rows = xml_find(enumerator, enumerator, "FEEADO");
    const char *kind = class_word(importer, xml_setting(enumerator, "CreationName"), "."), *part = NULL;
    set_key(task, "type", "for_each");
    if (xml_find(enumerator, enumerator, "FEFEProperty"))
        part = list_files(task, enumerator);
    else if (strstr(kind, "Item") || xml_find(enumerator, enumerator, "FEIEItem"))
        part = list_items(task, enumerator);
    else if (rows && !strstr(xml_attribute(rows, "EnumType"), "EnumerateTables"))
        set_key(task, "rows", rows_name(&task->mention, xml_attribute(rows, "VarName")));
    else
        TASK_REMARK(task, NEEDS_PERSON, "weir has nothing like its %s; give it files, items or a query.",
                    *kind ? kind : "enumerator");
    struct weir_node *set = weir_value_map(&importer->arena);
    XML_EACH (mapping, task->xml, "ForEachVariableMapping") {
        struct variable *variable = mapped_variable(task, mapping);
        if (variable && part && strcmp(part, "path") == 0)
            variable->is_path = variable->is_whole_path = true;
        put_text(importer, set, set_variable(&task->mention, variable),
                 part ? part : weir_format(&importer->arena, "%ld", number_in(xml_setting(mapping, "ValueIndex")) + 1));
        account_for_settings(&task->mention, mapping, &known, 1);
    }
    put_value(importer, task->node, "set", set);
    account_for_settings(&task->mention, enumerator, &known, 1);
    remark_on_property_expressions(&task->mention, enumerator);
    import_inner_tasks(task);
}
