#include "cli/commands.h"

#include "weir/connections.h"
#include "weir/files.h"

#include <signal.h>
#include <string.h>

static enum exit_status print_help(struct invocation *call)
{
    if (call->command)
        describe_command(&call->output, call->command);
    else
        describe_program(&call->output);
    return print_output(call);
}

/* `weir rnu flow.yaml` should not open the designer on a new project named rnu. */
static bool is_mistyped_command(const char *word)
{
    if (strpbrk(word, "./") || word[0] == '-' || weir_file_exists(word))
        return false;
    struct weir_spelling spelling = {.wanted = word};
    for (const struct command *const *command = all_commands; *command; command++)
        weir_spelling_offer(&spelling, (*command)->name);
    complain("%s is neither a command nor a file%s", word,
             spelling.best ? weir_spelling_hint(&spelling).text
                           : "; see weir --help, or name a new project with .yaml at its end");
    return true;
}

static enum exit_status dispatch(struct invocation *call, int count, char **words)
{
    const char *first = count > 1 ? words[1] : NULL;
    if (first && strcmp(first, "--version") == 0) {
        weir_text_add(&call->output, "weir " WEIR_VERSION "\n");
        return print_output(call);
    }
    if (first && (strcmp(first, "--help") == 0 || strcmp(first, "-h") == 0 || strcmp(first, "help") == 0)) {
        call->command = count > 2 ? command_find(words[2]) : NULL;
        return print_help(call);
    }
    const struct command *named = first ? command_find(first) : NULL;
    call->command = named ? named : command_find("design");
    if (!call->command || (first && !named && is_mistyped_command(first)))
        return EXIT_WRONG_CALL;
    enum parsed parsed = named ? invocation_parse(call, count - 1, words + 1) : invocation_parse(call, count, words);
    if (parsed == PARSED_HELP)
        return print_help(call);
    return parsed == PARSED_CALL ? call->command->run(call) : EXIT_WRONG_CALL;
}

int main(int count, char **words)
{
    /* A write past the file-size limit then fails with a message, like any other. */
    signal(SIGXFSZ, SIG_IGN);
    weir_tune_sqlite();
    struct invocation call = {.host = weir_host_create()};
    if (!call.host)
        return (int)report_no_memory();
    call.arena.memory = call.output.memory = weir_host_memory(call.host);
    enum exit_status status = dispatch(&call, count, words);
    weir_plan_free(call.plan);
    weir_project_free(call.project);
    weir_text_free(&call.output);
    weir_arena_clear(&call.arena);
    weir_host_destroy(call.host);
    return (int)status;
}
