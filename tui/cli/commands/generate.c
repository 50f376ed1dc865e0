#include "cli/commands.h"

#include <string.h>

static enum exit_status generate(struct invocation *call)
{
    static const struct {
        const char *name;
        void (*write)(struct weir_text *text);
    } makers[] = {{"man", generate_manual}, {"bash", generate_bash_completion}, {"zsh", generate_zsh_completion}};
    for (size_t i = 0; i < WEIR_COUNT(makers); i++) {
        if (strcmp(makers[i].name, call->operands[0]) != 0)
            continue;
        makers[i].write(&call->output);
        return print_output(call);
    }
    return REFUSE_CALL("generate takes %s, not \"%s\"", call->command->operands, call->operands[0]);
}

const struct command generate_command = {
    .name = "generate",
    .operands = "man|bash|zsh",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "Print the manual page, or a shell's completions",
    .examples = "weir generate man | man -l -\nsource <(weir generate bash)",
    .run = generate,
};
