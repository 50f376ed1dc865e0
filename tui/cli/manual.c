#include "cli/commands.h"

#include <string.h>

/* Adds the text as lines that troff prints as they are. */
static void add_lines(struct weir_text *text, const char *lines)
{
    weir_text_add(text, "\\&");
    for (; *lines; lines++) {
        const char *escaped = *lines == '-'    ? "\\-"
                              : *lines == '\\' ? "\\e"
                              : *lines == '\'' ? "\\(aq"
                              : *lines == '\n' ? "\n\\&"
                                               : NULL;
        weir_text_append(text, escaped ? escaped : lines, escaped ? strlen(escaped) : 1);
    }
    weir_text_add(text, "\n");
}

static void add_command(struct weir_text *text, const struct command *command)
{
    weir_text_format(text, ".SS weir %s %s\n", command->name, command->operands);
    add_lines(text, command->summary);
    for (size_t i = 0; i < command_option_count(command); i++) {
        weir_text_add(text, ".TP\n.B ");
        add_lines(text, option_usage(command->options[i]).text);
        add_lines(text, command->options[i]->help);
    }
    weir_text_add(text, ".PP\n.RS\n.EX\n");
    add_lines(text, command->examples);
    weir_text_add(text, ".EE\n.RE\n");
}

void generate_manual(struct weir_text *text)
{
    weir_text_add(text, ".TH WEIR 1 \"\" \"weir " WEIR_VERSION "\"\n"
                        ".SH NAME\nweir \\- design and run data flows\n"
                        ".SH SYNOPSIS\n.B weir\n[FILE...]\n.br\n.B weir\nCOMMAND [OPTION...] ...\n"
                        ".SH DESCRIPTION\n"
                        "weir is a terminal designer and engine for data flows in the manner of SSIS.\n"
                        "With no command it opens the designer, where ? lists the keys.\n"
                        "A project is a YAML file, and each flow in it commits all of its destinations or none.\n"
                        ".SH COMMANDS\n");
    for (const struct command *const *command = all_commands; *command; command++)
        add_command(text, *command);
    weir_text_add(text, ".SH EXIT STATUS\n"
                        "0 on success, 1 when a run fails, 2 for a wrong call or a flow that fails its check,\n"
                        "3 when a commit fails partway, and 130 when interrupted.\n"
                        ".SH ENVIRONMENT\n"
                        ".TP\n.B TMPDIR\nWhere rows spill; /var/tmp if it is not set.\n"
                        ".TP\n.B XDG_STATE_HOME\nHolds the run history and unsaved edits, in weir/.\n"
                        ".TP\n.B XDG_CONFIG_HOME\nHolds the user's keys, themes and pane arrangements, in weir/.\n"
                        ".TP\n.B WEIR_HISTORY\nWhen off, runs are not recorded.\n"
                        ".TP\n.B NO_COLOR\nThe designer uses no colour.\n"
                        ".SH SEE ALSO\n"
                        "The manual is installed in share/doc/weir, and the samples in share/weir/samples.\n");
}
