#include "cli/commands.h"

#include <string.h>

struct weir_label option_usage(const struct command_option *option)
{
    struct weir_label letter = option->letter ? weir_label_format("-%c, ", option->letter) : (struct weir_label){0};
    return weir_label_format("%s--%s%s%s", letter.text, option->name, option->argument ? " " : "",
                             option->argument ? option->argument : "");
}

void describe_program(struct weir_text *text)
{
    weir_text_add(text, "weir designs and runs data flows.\n\n"
                        "Usage:\n"
                        "  weir [FILE...]       open the designer on a project, or on data files\n"
                        "  weir COMMAND ...\n\n"
                        "Commands:\n");
    for (const struct command *const *command = all_commands; *command; command++)
        weir_text_format(text, "  %-12s %s\n", (*command)->name, (*command)->summary);
    weir_text_add(text,
                  "\n`weir COMMAND --help` gives its options, with examples. `weir --version` gives the version.\n");
}

void describe_command(struct weir_text *text, const struct command *command)
{
    size_t count = command_option_count(command);
    weir_text_format(text, "Usage: weir %s%s %s\n\n%s\n", command->name, count ? " [OPTION...]" : "", command->operands,
                     command->summary);
    if (count)
        weir_text_add(text, "\nOptions:\n");
    int width = 0;
    for (size_t i = 0; i < count; i++) {
        int length = (int)strlen(option_usage(command->options[i]).text);
        width = length > width ? length : width;
    }
    for (size_t i = 0; i < count; i++)
        weir_text_format(text, "  %-*s  %s\n", width, option_usage(command->options[i]).text,
                         command->options[i]->help);
    weir_text_add(text, "\nExamples:\n");
    for (const char *line = command->examples; line && *line;) {
        size_t length = strcspn(line, "\n");
        weir_text_format(text, "  %.*s\n", (int)length, line);
        line += length + (line[length] == '\n');
    }
}
