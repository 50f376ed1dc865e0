#include "cli/commands.h"

#include <string.h>

/* An argument written as a|b lists its choices. */
static void add_choices(struct weir_text *text, const char *argument)
{
    for (; *argument; argument++)
        weir_text_append(text, *argument == '|' ? " " : argument, 1);
}

static void add_bash_command(struct weir_text *text, const struct command *command)
{
    weir_text_format(text, "    %s:-*) words='--help", command->name);
    for (size_t i = 0; i < command_option_count(command); i++)
        weir_text_format(text, " --%s", command->options[i]->name);
    weir_text_add(text, "' ;;\n");
    for (size_t i = 0; i < command_option_count(command); i++) {
        const struct command_option *option = command->options[i];
        if (!option->argument || !strchr(option->argument, '|'))
            continue;
        weir_text_format(text, "    %s:*:--%s) words='", command->name, option->name);
        add_choices(text, option->argument);
        weir_text_add(text, "' ;;\n");
    }
}

void generate_bash_completion(struct weir_text *text)
{
    weir_text_add(text, "_weir() {\n    local words=\n    case ${COMP_WORDS[1]}:$2:$3 in\n");
    for (const struct command *const *command = all_commands; *command; command++)
        add_bash_command(text, *command);
    weir_text_add(text, "    esac\n    ((COMP_CWORD == 1)) && words='--help --version");
    for (const struct command *const *command = all_commands; *command; command++)
        weir_text_format(text, " %s", (*command)->name);
    weir_text_add(
        text,
        "'\n    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$2\")\n}\ncomplete -o default -F _weir weir\n");
}

/* For the inside of single quotes, where _arguments gives brackets and colons a meaning. */
static void add_zsh_help(struct weir_text *text, const char *help)
{
    for (; *help; help++) {
        weir_text_add(text, *help == '\'' ? "'\\'" : strchr("[]:\\", *help) ? "\\" : "");
        weir_text_append(text, help, 1);
    }
}

static void add_zsh_option(struct weir_text *text, const struct command_option *option)
{
    const char *argument = option->argument;
    weir_text_format(text, " \\\n    '*--%s%s[", option->name, argument ? "=" : "");
    add_zsh_help(text, option->help);
    weir_text_add(text, "]");
    if (argument && strchr(argument, '|')) {
        weir_text_add(text, ":choice:(");
        add_choices(text, argument);
        weir_text_add(text, ")");
    } else if (argument) {
        weir_text_format(text, ":%s:%s", argument,
                         strcmp(argument, "FILE") == 0  ? "_files"
                         : strcmp(argument, "DIR") == 0 ? "_files -/"
                                                        : " ");
    }
    weir_text_add(text, "'");
}

void generate_zsh_completion(struct weir_text *text)
{
    weir_text_add(text, "#compdef weir\nlocal -a subcommands=(\n");
    for (const struct command *const *command = all_commands; *command; command++) {
        weir_text_format(text, "  '%s:", (*command)->name);
        add_zsh_help(text, (*command)->summary);
        weir_text_add(text, "'\n");
    }
    weir_text_add(text, ")\nif ((CURRENT == 2)); then\n  _describe command subcommands\n  _files\n  return\nfi\n"
                        "shift words\n((CURRENT--))\ncase $words[1] in\n");
    for (const struct command *const *command = all_commands; *command; command++) {
        weir_text_format(text, "  %s) _arguments '*:file:_files'", (*command)->name);
        for (size_t i = 0; i < command_option_count(*command); i++)
            add_zsh_option(text, (*command)->options[i]);
        weir_text_add(text, " ;;\n");
    }
    weir_text_add(text, "  *) _files ;;\nesac\n");
}
