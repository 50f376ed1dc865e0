#include "run/runner.h"

#include "base/process.h"
#include "data/values/parse.h"
#include "io/db/secrets.h"

#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_LOGGED_LINES = 1000, MAX_SHOWN_BYTES = 500, MAX_VALUE_BYTES = 1 << 20 };

struct command_run {
    struct process process; /* first, so that it leads back here */
    struct attempt *attempt;
    struct weir_text output;
    bool keeps_output, is_logged;
    struct {
        char text[8 * MAX_SHOWN_BYTES];
        size_t length;
    } lines[2];
    uint64_t line_count;
    char complaint[MAX_SHOWN_BYTES + 1]; /* the last line on standard error */
};

static bool check_command(struct check *check)
{
    const struct settings *settings = &check->settings;
    struct weir_error error = {0};
    size_t count;
    const struct weir_node *items = setting_items(settings, "set", &count);
    WEIR_EACH (entry, items, count)
        if (text_as_choice(entry->text, CHOICES("output", "exit_code")) < 0)
            return check_problem_at(check, "set", entry, "%s can take output or exit_code, not %s", entry->key,
                                    entry->text);
    items = setting_items(settings, "exit_codes", &count);
    int64_t code;
    WEIR_EACH (item, items, count)
        if (!text_as_int(item->text, &code) || code < 0 || code > UINT8_MAX)
            return check_problem_at(check, "exit_codes", item, "an exit code is from 0 to 255, not %s", item->text);
    items = setting_items(settings, "environment", &count);
    WEIR_EACH (entry, items, count) {
        if (!entry->key[0] || strchr(entry->key, '='))
            return check_problem_at(check, "environment", entry, "\"%s\" cannot name a variable", entry->key);
        if (!plan_expand(check->plan, entry->text, EXPAND_MESSAGE, check->arena, &error))
            return check_error(check, "environment", &error);
    }
    items = setting_items(settings, "run", &count);
    if (count == 1 && strchr(items->text, ' ') && !strchr("/.$", items->text[0]))
        return check_problem(check, "run",
                             "there is no shell to split this; list each word, as in [gzip, \"${file}\"]");
    check->component->detail =
        count > 1 ? weir_format(check->arena, "%s %s%s", items[0].text, items[1].text, count > 2 ? " …" : "")
        : count   ? items->text
                  : NULL;
    for (const struct weir_component *task = check->component; task; task = task->parent)
        if (setting_bool(&(struct settings){.node = task->parent ? task->parent->node : check->flow->node},
                         "transaction"))
            check->component->caution =
                "a command is outside the transaction: it sees none of its changes, and is not undone";
    return true;
}

static void end_line(struct command_run *run, int stream)
{
    char *line = run->lines[stream].text;
    line[run->lines[stream].length] = '\0';
    run->lines[stream].length = 0;
    if (!line[0] || (++run->line_count > MAX_LOGGED_LINES && !stream))
        return;
    secrets_hide_values(&run->attempt->settings, line);
    if (stream)
        snprintf(run->complaint, sizeof run->complaint, "%s", line);
    if (run->is_logged && run->line_count <= MAX_LOGGED_LINES)
        attempt_note(run->attempt, WEIR_NOTE_LOG, "%.*s%s", MAX_SHOWN_BYTES, line,
                     strlen(line) > MAX_SHOWN_BYTES ? "..." : "");
}

static void take_output(struct process *process, int stream, const char *bytes, size_t length)
{
    struct command_run *run = (struct command_run *)process;
    if (!stream && run->keeps_output && run->output.length <= MAX_VALUE_BYTES)
        weir_text_append(&run->output, bytes, length);
    WEIR_EACH (byte, bytes, length) {
        if (*byte == '\n' || *byte == '\r')
            end_line(run, stream);
        else if (*byte && run->lines[stream].length + 1 < sizeof run->lines[stream].text)
            run->lines[stream].text[run->lines[stream].length++] = *byte;
    }
}

/* weir's own, but for those that the task gives. */
static const char **environment_of(struct attempt *attempt, struct weir_error *error)
{
    size_t given_count, count = 0;
    const struct weir_node *given = setting_items(&attempt->settings, "environment", &given_count);
    while (environ[count])
        count++;
    const char **all = WEIR_ARENA_NEW(&attempt->arena, const char *, count + given_count + 1), **next = all;
    for (char **entry = environ; all && *entry; entry++)
        if (!weir_node_get(given, weir_label_format("%.*s", (int)strcspn(*entry, "="), *entry).text))
            *next++ = *entry;
    WEIR_EACH (entry, given, all ? given_count : 0) {
        const char *value = plan_expand(attempt->settings.plan, entry->text, EXPAND_TEXT, &attempt->arena, error);
        if (!value || !(*next++ = weir_arena_format(&attempt->arena, "%s=%s", entry->key, value)))
            return NULL;
    }
    return all;
}

static bool describe_process(struct attempt *attempt, struct process *process, struct weir_error *error)
{
    const struct settings *settings = &attempt->settings;
    struct weir_arena *arena = &attempt->arena;
    const char *folder = setting_text(settings, "folder");
    size_t count;
    const struct weir_node *words = setting_items(settings, "run", &count);
    const char **arguments = WEIR_ARENA_NEW(arena, const char *, count + 1);
    for (size_t i = 0; i < count; i++)
        if (!arguments || !(arguments[i] = plan_expand(settings->plan, words[i].text, EXPAND_TEXT, arena, error)))
            return false;
    *process = (struct process){.arguments = arguments, .stopping = &attempt->stopping, .take_output = take_output};
    return (process->environment = environment_of(attempt, error)) &&
           (process->input = setting_expanded(settings, "input", arena, error)) &&
           (process->folder = weir_plan_resolve_path(settings->plan, folder ? folder : ".", arena, error));
}

static bool judge_status(const struct command_run *run, int status, struct weir_error *error)
{
    const char *program = run->process.arguments[0], *colon = run->complaint[0] ? ": " : "";
    if (!WIFEXITED(status))
        return weir_fail(error, "%s was ended by signal %d (%s)%s%s", program, WTERMSIG(status),
                         strsignal(WTERMSIG(status)), colon, run->complaint);
    size_t count;
    int64_t code;
    const struct weir_node *codes = setting_items(&run->attempt->settings, "exit_codes", &count);
    WEIR_EACH (item, codes, count)
        if (text_as_int(item->text, &code) && code == WEXITSTATUS(status))
            return true;
    return (!count && !WEXITSTATUS(status)) ||
           weir_fail(error, "%s exited with %d%s%s", program, WEXITSTATUS(status), colon, run->complaint);
}

static bool set_variables(struct command_run *run, int code, struct weir_error *error)
{
    struct weir_text *output = &run->output;
    if (output->length > MAX_VALUE_BYTES)
        return weir_fail(error, "its output is more than the %s that a variable takes",
                         weir_size_label(MAX_VALUE_BYTES).text);
    while (output->length && (output->bytes[output->length - 1] == '\n' || output->bytes[output->length - 1] == '\r'))
        weir_text_truncate(output, output->length - 1);
    const char *text = weir_text_string(output);
    if (output->length && (strlen(text) != output->length || !utf8_is_valid(text, output->length)))
        return weir_fail(error, "its output is not UTF-8 text, so no variable can take it");
    size_t count;
    const struct weir_node *entries = setting_items(&run->attempt->settings, "set", &count);
    WEIR_EACH (entry, entries, count)
        if (output->failed ||
            !attempt_set_output(run->attempt, entry->key,
                                strcasecmp(entry->text, "output") == 0 ? text : weir_label_format("%d", code).text,
                                error))
            return false;
    return true;
}

static bool run_command(struct attempt *attempt, struct weir_error *error)
{
    struct command_run run = {.attempt = attempt,
                              .output.memory = attempt->arena.memory,
                              .is_logged = setting_bool(&attempt->settings, "log")};
    size_t count;
    const struct weir_node *entries = setting_items(&attempt->settings, "set", &count);
    WEIR_EACH (entry, entries, count)
        run.keeps_output |= strcasecmp(entry->text, "output") == 0;
    int status = 0;
    bool ran = describe_process(attempt, &run.process, error) && process_run(&run.process, &status, error);
    end_line(&run, 0);
    end_line(&run, 1);
    if (run.is_logged && run.line_count > MAX_LOGGED_LINES)
        attempt_note(attempt, WEIR_NOTE_REMARK, "the log leaves out its last %s",
                     weir_counted_label(run.line_count - MAX_LOGGED_LINES, "line").text);
    bool succeeded = ran && judge_status(&run, status, error) && !attempt->stopping &&
                     set_variables(&run, WEXITSTATUS(status), error);
    weir_text_free(&run.output);
    secrets_hide_values(&attempt->settings, error->message);
    return succeeded;
}

const struct task_def command_task = {
    .type = TASK_TYPE(
            .name = "command", .title = "Command", .summary = "Runs a program, with no shell",
            .synonyms = "execute process, shell, exec, program",
            .manual =
                "Each item of `run` is one argument, whatever its value holds. See [Commands](jobs.md#commands).\n\n"
                "```yaml\n"
                "unpack: {type: command, run: [gzip, --decompress, --, \"inbox/${file}\"], timeout: 5m}\n"
                "```\n",
            .properties = PROPERTIES(PROPERTY(.key = "run", .kind = WEIR_PROPERTY_TEMPLATES, .required = true,
                                              .help = "The program, and then each of its arguments"),
                                     PROPERTY(.key = "set", .kind = WEIR_PROPERTY_VARIABLE_MAP,
                                              .choices = CHOICES("output", "exit_code"),
                                              .help = "Variables that take its `output` or its `exit_code`"),
                                     PROPERTY(.key = "folder", .kind = WEIR_PROPERTY_TEMPLATE,
                                              .help = "Where it works, if not in the project's folder"),
                                     PROPERTY(.key = "exit_codes", .kind = WEIR_PROPERTY_TEXTS,
                                              .help = "Those that mean success, if not just 0"),
                                     PROPERTY(.key = "environment", .kind = WEIR_PROPERTY_TEXT_MAP, .advanced = true,
                                              .help = "Environment variables to add to weir's own"),
                                     PROPERTY(.key = "input", .kind = WEIR_PROPERTY_TEMPLATE, .advanced = true,
                                              .help = "The text on its standard input"),
                                     PROPERTY(.key = "log", .kind = WEIR_PROPERTY_BOOL, .default_value = "true",
                                              .advanced = true, .help = "What it writes goes to the log"))),
    .check = check_command,
    .run = run_command,
    .cannot_be_undone = true,
};
