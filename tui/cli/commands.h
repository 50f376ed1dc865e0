/* Finding a command, reading its arguments, and describing it. */
#pragma once

#include "cli/command.h"

/* Made by the build from tui/cli/commands; NULL-terminated. */
extern const struct command *const all_commands[];

const struct command *command_find(const char *name);
size_t command_option_count(const struct command *command);

enum parsed { PARSED_CALL, PARSED_HELP, PARSED_WRONG };

/* Fills in the call's options and operands from the words after words[0]. It reports what is wrong itself. */
enum parsed invocation_parse(struct invocation *call, int count, char **words);

/* "-o, --output FILE" */
struct weir_label option_usage(const struct command_option *option);
/* The help, the manual page and shell completions, made from the commands' tables. */
void describe_program(struct weir_text *text);
void describe_command(struct weir_text *text, const struct command *command);
void generate_manual(struct weir_text *text);
void generate_bash_completion(struct weir_text *text);
void generate_zsh_completion(struct weir_text *text);
