#include "cli/commands.h"

#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Beyond any letter. */
enum { FIRST_LONG_OPTION = 256 };

const struct command *command_find(const char *name)
{
    for (const struct command *const *command = all_commands; *command; command++)
        if (strcmp((*command)->name, name) == 0)
            return *command;
    return NULL;
}

size_t command_option_count(const struct command *command)
{
    size_t count = 0;
    while (command->options && command->options[count])
        count++;
    return count;
}

static int code_of(const struct command *command, size_t index)
{
    return command->options[index]->letter ? command->options[index]->letter : FIRST_LONG_OPTION + (int)index;
}

static const struct command_option *option_with_code(const struct command *command, int code)
{
    for (size_t i = 0; i < command_option_count(command); i++)
        if (code_of(command, i) == code)
            return command->options[i];
    return NULL;
}

static enum parsed refuse_option(const struct command *command, const char *word)
{
    const struct command_option *known = option_with_code(command, optopt);
    if (known) {
        complain("--%s %s%s", known->name, known->argument ? "needs a value: " : "takes no value",
                 known->argument ? known->argument : "");
        return PARSED_WRONG;
    }
    struct weir_label given =
        optopt ? weir_label_format("-%c", optopt) : weir_label_format("%.*s", (int)strcspn(word, "="), word);
    struct weir_spelling spelling = {.wanted = given.text + strspn(given.text, "-")};
    for (size_t i = 0; i < command_option_count(command); i++)
        weir_spelling_offer(&spelling, command->options[i]->name);
    if (spelling.best)
        complain("%s has no option %s; did you mean --%s?", command->name, given.text, spelling.best);
    else
        complain("%s has no option %s; see weir %s --help, or put -- before a word that starts with a dash",
                 command->name, given.text, command->name);
    return PARSED_WRONG;
}

enum parsed invocation_parse(struct invocation *call, int count, char **words)
{
    const struct command *command = call->command;
    size_t known = command_option_count(command);
    struct option *table = WEIR_ARENA_NEW(&call->arena, struct option, known + 2);
    char *letters = WEIR_ARENA_NEW(&call->arena, char, 2 * known + 2), *end = letters;
    if (!table || !letters)
        return PARSED_WRONG;
    for (size_t i = 0; i < known; i++) {
        const struct command_option *option = command->options[i];
        table[i] = (struct option){option->name, option->argument ? required_argument : no_argument, NULL,
                                   code_of(command, i)};
        if (option->letter)
            *end++ = option->letter;
        if (option->letter && option->argument)
            *end++ = ':';
    }
    table[known] = (struct option){"help", no_argument, NULL, 'h'};
    *end = 'h';

    opterr = optind = 0;
    for (int code; (code = getopt_long(count, words, letters, table, NULL)) != -1;) {
        if (code == 'h')
            return PARSED_HELP;
        if (code == '?')
            return refuse_option(command, words[optind - 1]);
        if (!WEIR_ARENA_EXTEND(&call->arena, call->options, call->option_count))
            return PARSED_WRONG;
        call->options[call->option_count++] =
            (struct given_option){option_with_code(command, code), optarg ? optarg : ""};
    }
    call->operands = words + optind;
    call->operand_count = (size_t)(count - optind);
    if (call->operand_count >= command->min_operands && call->operand_count <= command->max_operands)
        return PARSED_CALL;
    complain("usage: weir %s %s", command->name, command->operands);
    return PARSED_WRONG;
}

const char *option_value(const struct invocation *call, const char *name)
{
    for (size_t i = call->option_count; i--;)
        if (strcmp(call->options[i].option->name, name) == 0)
            return call->options[i].value;
    return NULL;
}

bool option_number(const struct invocation *call, const char *name, uint64_t min, uint64_t max, uint64_t *number)
{
    const char *text = option_value(call, name);
    if (!text)
        return true;
    errno = 0;
    *number = strtoull(text, NULL, 10);
    return (text[0] && !text[strspn(text, "0123456789")] && !errno && *number >= min && *number <= max) ||
           complain("--%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not \"%s\"", name, min, max, text);
}
