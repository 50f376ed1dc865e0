/* Script Tasks. One becomes a log task only if every statement of its Main is one of the few that are known here. */
#include "tools/import/tasks.h"

#include <ctype.h>
#include <string.h>

struct script {
    struct task_import *task;
    const char *at;
    bool is_basic;
    struct weir_text message;
};

/* Comments become blanks. */
static const char *without_comments(struct importer *importer, const char *source, bool is_basic)
{
    char *code = weir_arena_text(&importer->arena, source);
    for (char *at = code, *end; at && *at; at = end) {
        end = at + 1;
        if (*at == '"') {
            while (*end && !strchr("\"\n", *end))
                end += 1 + (!is_basic && *end == '\\' && end[1]);
            end += *end == '"';
        } else if (is_basic ? *at == '\'' : weir_starts_with(at, "//")) {
            memset(at, ' ', (size_t)((end = strchrnul(at, '\n')) - at));
        } else if (!is_basic && weir_starts_with(at, "/*") && strstr(at + 2, "*/")) {
            memset(at, ' ', (size_t)((end = strstr(at + 2, "*/") + 2) - at));
        }
    }
    return code ? code : "";
}

/* Moves past all of the words, which are parted by blanks, or not at all. */
static bool take(struct script *script, const char *words)
{
    const char *at = script->at;
    for (size_t length; *words; words += length + (words[length] == ' ')) {
        length = strcspn(words, " ");
        if (!take_word(&at, weir_label_format("%.*s", (int)length, words).text))
            return false;
    }
    script->at = at;
    return true;
}

/* A name, a number or a constant such as String.Empty. */
static bool take_name(struct script *script)
{
    const char *start = script->at += strspn(script->at, " \t\r\n");
    while (isalnum((unsigned char)*script->at) || (*script->at && strchr("_.-", *script->at)))
        script->at++;
    return script->at > start;
}

static const char *take_literal(struct script *script)
{
    struct importer *importer = script->task->importer;
    struct weir_text text = {.memory = importer->arena.memory};
    if (!take(script, "\""))
        return NULL;
    for (; *script->at && *script->at != '"'; script->at++) {
        bool is_escape = !script->is_basic && *script->at == '\\' && script->at[1];
        script->at += is_escape;
        weir_text_append(&text, is_escape && strchr("nrt", *script->at) ? " " : script->at, 1);
    }
    script->at += *script->at == '"';
    return weir_text_keep(&text, &importer->arena);
}

/* A literal, or a variable's value. */
static bool take_term(struct script *script, struct weir_text *text)
{
    const char *literal = take_literal(script);
    if (literal) {
        weir_text_add(text, plain_text(script->task->importer, literal));
        return true;
    }
    bool is_converted = take(script, "CStr (") || take(script, "Convert.ToString (");
    take(script, "( string )");
    const char *name =
        take(script, script->is_basic ? "Dts.Variables (" : "Dts.Variables [") ? take_literal(script) : NULL;
    if (!name || !take(script, script->is_basic ? ") .Value" : "] .Value") ||
        !find_variable(&script->task->mention, name))
        return false;
    if (take(script, ".ToString"))
        take(script, "( )");
    weir_text_add(text, variable_text(&script->task->mention, name));
    return !is_converted || take(script, ")");
}

static bool take_argument(struct script *script, bool is_message)
{
    struct weir_text ignored = {.memory = script->message.memory};
    const char *start = script->at;
    bool is_known;
    do
        is_known = take_term(script, is_message ? &script->message : &ignored);
    while (is_known && (take(script, "+") || take(script, "&")));
    weir_text_free(&ignored);
    if (is_known || is_message)
        return is_known;
    script->at = start;
    take(script, "ref");
    return take(script, "new byte [ 0 ]") || take_name(script);
}

static bool take_statement(struct script *script)
{
    static const struct {
        const char *call;
        unsigned message; /* which of its arguments */
    } calls[] = {{"MessageBox.Show (", 0},
                 {"System.Windows.Forms.MessageBox.Show (", 0},
                 {"MsgBox (", 0},
                 {"Console.WriteLine (", 0},
                 {"Dts.Log (", 0},
                 {"Dts.Events.FireInformation (", 2},
                 {"Dts.Events.FireWarning (", 2}};
    if (take(script, ";") || take(script, "Dts.TaskResult = ( int ) ScriptResults.Success") ||
        take(script, "Dts.TaskResult = ScriptResults.Success") || take(script, "Dts.TaskResult = Dts.Results.Success"))
        return true;
    if (take(script, script->is_basic ? "Dim" : "bool"))
        return take_name(script) && (!script->is_basic || take(script, "As Boolean")) &&
               (!take(script, "=") || take(script, "true") || take(script, "false"));
    for (size_t i = 0; i < WEIR_COUNT(calls); i++) {
        if (!take(script, calls[i].call))
            continue;
        weir_text_add(&script->message, script->message.length ? "; " : "");
        for (unsigned argument = 0; take_argument(script, argument == calls[i].message); argument++)
            if (!take(script, ","))
                return take(script, ")");
        return false;
    }
    return false;
}

/* NULL unless the script only tells of things. */
static const char *message_of(struct task_import *task, const char *source, bool is_basic)
{
    struct importer *importer = task->importer;
    const char *code = without_comments(importer, source, is_basic), *entry = xml_attribute(task->data, "EntryPoint");
    struct script script = {
        task, strstr(code, is_basic ? "Sub Main(" : "void Main("), is_basic, {.memory = importer->arena.memory}};
    bool is_known = script.at && (!*entry || is_word(entry, "Main")) &&
                    !strstr(code, is_basic ? "Sub New" : "ScriptMain(") &&
                    take(&script, is_basic ? "Sub Main ( )" : "void Main ( ) {");
    while (is_known && !take(&script, is_basic ? "End Sub" : "}"))
        is_known = take_statement(&script);
    const char *message = weir_text_keep(&script.message, &importer->arena);
    return is_known ? message : NULL;
}

const char *script_to_show(struct importer *importer, const char *source)
{
    struct weir_text shown = {.memory = importer->arena.memory};
    bool is_help = false, was_blank = true;
    for (const char *rest = with_line_feeds(importer, source); *rest; rest += *rest == '\n') {
        const char *line = text_before(importer, rest, "\n"), *words = line;
        size_t length = strlen(line);
        rest += strcspn(rest, "\n");
        bool is_directive = take_word(&words, "#");
        is_help |=
            is_directive && strcasestr(words, "region") && (strstr(words, "Help") || strstr(words, "ScriptResults"));
        while (length && strchr(" \t", line[length - 1]))
            length--;
        if (!is_help && strchr(line, '"') && is_secret(line, line))
            weir_text_add(&shown, "(a line that may hold a password)\n");
        else if (!is_help && (length || !was_blank))
            weir_text_format(&shown, "%.*s\n", (int)length, line);
        was_blank = is_help ? was_blank : !length;
        is_help &= !(is_directive && take_word(&words, "end"));
    }
    return weir_text_keep(&shown, &importer->arena);
}

void put_variables(const struct mention *mention, struct weir_node *node, const char *key, const char *names,
                   bool are_set)
{
    struct importer *importer = mention->importer;
    struct weir_node *list = weir_value_list(&importer->arena);
    for (; *(names += strspn(names, ", ")); names += strcspn(names, ",")) {
        struct variable *variable = need_variable(mention, text_before(importer, names, ","));
        if (variable && !variable->is_secret)
            put_text(importer, list, NULL, (are_set ? set_variable : use_parameter)(mention, variable));
    }
    put_value(importer, node, key, list);
}

void convert_script(struct task_import *task)
{
    const char *source = "";
    bool is_basic = strcasestr(xml_attribute(task->data, "Language"), "Basic");
    XML_EACH (item, task->data, "ProjectItem")
        if (strcasestr(xml_attribute(item, "Name"), is_basic ? "ScriptMain.vb" : "ScriptMain.cs"))
            source = xml_text(item);
    const char *message = message_of(task, source, is_basic);
    if (message) {
        set_key(task, "type", "log");
        set_key(task, "message", *message ? message : task->name);
        TASK_REMARK(task, MAPPED, "What its script showed or logged now goes to the run's log.");
        return;
    }
    refuse(task, "weir runs no %s", is_basic ? "Visual Basic" : "C#");
    set_key(task, "type", "placeholder");
    set_key(task, "stands_for", "Script Task");
    set_key(task, "language", is_basic ? "Visual Basic" : "C#");
    put_variables(&task->mention, task->node, "reads", xml_attribute(task->data, "ReadOnlyVariables"), false);
    put_variables(&task->mention, task->node, "writes", xml_attribute(task->data, "ReadWriteVariables"), true);
    set_key(task, "source", script_to_show(task->importer, source));
}
