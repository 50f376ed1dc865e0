/* File System, Execute Process and Send Mail tasks. */
#include "tools/import/tasks.h"

#include "project/windows_path.h"
#include "weir/files.h"

#include <string.h>

/* ---- File System */

struct operand {
    const char *path;
    bool is_folder; /* as far as the package tells */
};

/* `side` is Source or Destination. */
static struct operand operand_of(struct task_import *task, const char *side)
{
    enum { EXISTING_FOLDER = 2 };
    struct importer *importer = task->importer;
    const char *name = xml_attribute(task->data, weir_format(&importer->arena, "Task%sPath", side));
    if (!is_true(xml_attribute(task->data, weir_format(&importer->arena, "TaskIs%sVariable", side)))) {
        const struct manager *manager = need_manager(task, name);
        bool is_folder = manager && number_in(xml_setting(manager->settings, "FileUsageType")) >= EXISTING_FOLDER;
        if (xml_named(task->xml, "PropertyExpression", side))
            return (struct operand){import_path(&task->mention, task->xml, side, ""), is_folder};
        return (struct operand){manager_path(task, name), is_folder};
    }
    const struct variable *variable = need_variable(&task->mention, name);
    bool is_known = variable && *variable->value && !*variable->expression && !variable->is_set;
    return (struct operand){variable_path(&task->mention, name),
                            is_known && !strchr(weir_path_base_name(with_slashes(importer, variable->value)), '.')};
}

static const char *inside(struct importer *importer, const char *folder, const char *name)
{
    return weir_format(&importer->arena, "%s%s%s", folder, *weir_path_base_name(folder) ? "/" : "", name);
}

void convert_file_system(struct task_import *task)
{
    enum shape { OF_FILE, OF_FOLDER, OF_CONTENT, RENAMING };
    static const struct {
        const char *name, *action;
        enum shape shape;
    } operations[] = {{"CopyFile", "copy", OF_FILE},
                      {"MoveFile", "move", OF_FILE},
                      {"RenameFile", "move", RENAMING},
                      {"DeleteFile", "delete", OF_FILE},
                      {"CopyDirectory", "copy", OF_CONTENT},
                      {"MoveDirectory", "move", OF_FOLDER},
                      {"DeleteDirectory", "delete", OF_FOLDER},
                      {"DeleteDirectoryContent", "delete", OF_CONTENT},
                      {"CreateDirectory", "make_folder", OF_FOLDER}};
    struct importer *importer = task->importer;
    const char *name = xml_attribute(task->data, "TaskOperationType");
    size_t i = 0;
    while (*name && i < WEIR_COUNT(operations) && !is_word(name, operations[i].name))
        i++;
    if (i == WEIR_COUNT(operations)) {
        refuse(task, "weir has no %s", name);
        return;
    }
    const char *action = operations[i].action, *from = operand_of(task, "Source").path;
    enum shape shape = operations[i].shape;
    set_key(task, "type", "file");
    set_key(task, "action", action);
    set_key(task, is_word(action, "make_folder") ? "to" : "from",
            shape == OF_CONTENT ? inside(importer, from, "*") : from);
    if (!is_one_of(action, strlen(action), "copy|move"))
        return;
    struct operand to = operand_of(task, "Destination");
    bool goes_inside = shape == OF_CONTENT || (shape == OF_FILE && to.is_folder);
    set_key(task, "to", goes_inside ? inside(importer, to.path, "") : to.path);
    set_key(task, "to_may_be_folder", shape == OF_FILE && !goes_inside ? "true" : NULL);
    set_key(task, "overwrite", is_true(xml_attribute(task->data, "TaskOverwriteDestFile")) ? "true" : NULL);
    if (shape == OF_FOLDER)
        TASK_REMARK(task, DIFFERS, "The folder takes the destination's name; to move it into that, end `to` with /.");
}

/* ---- Execute Process */

static bool may_hold_several(struct importer *importer, const char *mention)
{
    const struct weir_node *entry = weir_node_get(importer->parameters, text_before(importer, mention + 2, "}"));
    const char *value = weir_node_get(entry, "expression") ? "" : weir_parameter_written(entry);
    return strpbrk(value, " \"") ||
           (weir_node_get(entry, "expression") && strstr(weir_node_text(entry, "expression"), "\\\""));
}

/* As a Windows program splits its command line. */
static void add_arguments(struct task_import *task, const char *line, struct weir_node *run)
{
    struct importer *importer = task->importer;
    while (*(line += strspn(line, " \t\r\n"))) {
        struct weir_text word = {.memory = importer->arena.memory};
        for (bool is_quoted = false; *line && (is_quoted || !strchr(" \t\r\n", *line)); line++) {
            if (!is_quoted && weir_starts_with(line, "${") && may_hold_several(importer, line))
                TASK_REMARK(task, NEEDS_PERSON, "%s} may hold several arguments, and is now passed as one.",
                            text_before(importer, line, "}"));
            if (*line == '"')
                is_quoted = !is_quoted;
            else
                weir_text_append(&word, line += !is_quoted && weir_starts_with(line, "\\\""), 1);
        }
        const char *text = weir_text_keep(&word, &importer->arena);
        put_text(importer, run, NULL, is_windows_path(text) || strstr(text, "}\\") ? local_path(importer, text) : text);
    }
}

void convert_execute_process(struct task_import *task)
{
    struct importer *importer = task->importer;
    const struct xml *data = task->data;
    struct weir_node *run = weir_value_list(&importer->arena), *set = weir_value_map(&importer->arena);
    const char *program = task_text(task, "Executable", "Executable"),
               *arguments = task_text(task, "Arguments", "Arguments");
    const char *input = xml_attribute(data, "StandardInputVariable"),
               *output = xml_attribute(data, "StandardOutputVariable");
    if (!*program || is_secret("", arguments))
        refuse(task, *program ? "its arguments hold a password" : "it names no program");
    put_text(importer, run, NULL, program);
    add_arguments(task, arguments, run);
    set_key(task, "type", "command");
    put_value(importer, task->node, "run", run);
    const char *folder = xml_attribute(data, "WorkingDirectory");
    set_key(task, "folder",
            import_path(&task->mention, task->xml, "WorkingDirectory",
                        *folder ? inside(importer, with_slashes(importer, folder), "") : ""));
    set_key(task, "input", *input ? variable_text(&task->mention, input) : NULL);
    if (*output)
        put_text(importer, set, set_variable(&task->mention, need_variable(&task->mention, output)), "output");
    put_value(importer, task->node, "set", set);
    if (number_in(xml_attribute(data, "SuccessValue")))
        set_key(task, "exit_codes", xml_attribute(data, "SuccessValue"));
    set_timeout(task);
    task->hides_failure = is_word(
        xml_either(data, "FailTaskIfReturnCodeIsNotSuccessValue", "FailTaskIfReturnCodeNotSuccessValue"), "False");
    TASK_REMARK(task, TO_SET_UP,
                "It ran a program on Windows; name one of this machine that takes the same arguments.");
}

/* ---- Send Mail */

/* A list that a variable holds is split by the run. */
static void set_list(struct task_import *task, const char *key, const char *text, const char *separators)
{
    struct importer *importer = task->importer;
    struct weir_node *list = weir_value_list(&importer->arena);
    if (strstr(text, "${") && strcmp(key, "attachments") != 0)
        set_key(task, "separators", ";|");
    while (*(text += strspn(text, " ;,|"))) {
        const char *item = text_before(importer, text, separators);
        put_text(importer, list, NULL, strcmp(key, "attachments") == 0 ? local_path(importer, item) : item);
        text += strcspn(text, separators);
    }
    put_value(importer, task->node, key, list);
}

void convert_send_mail(struct task_import *task)
{
    struct manager *manager = need_manager(task, xml_attribute(task->data, "SMTPServer"));
    const char *source = xml_attribute(task->data, "MessageSourceType");
    if (manager && !manager_is(manager, "SMTP"))
        refuse(task, "the connection manager of its mail server is missing");
    if (is_word(source, "FileConnection"))
        refuse(task, "its message is in a file");
    if (task->refusal)
        return;
    set_key(task, "type", "mail");
    set_key(task, "connection", use_connection(task->importer, manager));
    set_key(task, "from", task_text(task, "FromLine", "From"));
    set_list(task, "to", task_text(task, "ToLine", "To"), ";,");
    set_list(task, "cc", task_text(task, "CCLine", "CC"), ";,");
    set_list(task, "bcc", task_text(task, "BCCLine", "BCC"), ";,");
    put_text(task->importer, task->node, "subject", task_text(task, "Subject", "Subject"));
    set_key(
        task, "body",
        with_line_feeds(task->importer, is_word(source, "Variable")
                                            ? variable_text(&task->mention, xml_attribute(task->data, "MessageSource"))
                                            : task_text(task, "MessageSource", "MessageSource")));
    set_list(task, "attachments", task_text(task, "FileAttachments", "FileAttachments"), "|");
}
