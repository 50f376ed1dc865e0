#include "cli/command.h"

#include "weir/expression.h"

#include <stdio.h>
#include <string.h>

static void list_words(struct weir_text *out)
{
    struct weir_expression_word word;
    const char *group = "";
    for (size_t index = 0; weir_expression_word_at(index, &word); index++) {
        if (strcmp(group, word.group) != 0)
            weir_text_format(out, "%s%s\n", index ? "\n" : "", word.group);
        weir_text_format(out, "  %-38s %s\n", word.signature, word.help);
        group = word.group;
    }
}

static enum exit_status report_expression_error(struct weir_memory *memory, const char *expression,
                                                const struct weir_expression_error *error)
{
    struct weir_text spot = {.memory = memory};
    complain("%s", weir_error_text(&error->cause));
    if (error->cause.message[0] && expression[0])
        weir_expression_point(&spot, expression, error);
    fputs(weir_text_string(&spot), stderr);
    weir_text_free(&spot);
    return error->in_row || !error->cause.message[0] ? EXIT_FAILED : EXIT_WRONG_CALL;
}

static enum exit_status evaluate(struct invocation *call)
{
    if (option_value(call, "functions")) {
        list_words(&call->output);
        return print_output(call);
    }
    if (call->operand_count != 1)
        return REFUSE_CALL("eval takes one expression, in single quotes, as in: weir eval 'LEN(\"weir\") * 2'");
    const char *expression = call->operands[0];
    struct weir_memory *memory = weir_host_memory(call->host);
    struct weir_run_options options = {0};
    if (!invocation_run_options(call, &options))
        return EXIT_WRONG_CALL;
    struct weir_expression_scope scope = {.parameters = options.check.overrides,
                                          .parameter_count = options.check.override_count};
    struct weir_expression_result result;
    struct weir_expression_error error;
    if (!weir_expression_evaluate(memory, &scope, expression, NULL, &result, &error)) {
        weir_text_free(&result.text);
        return report_expression_error(memory, expression, &error);
    }
    if (option_value(call, "type"))
        weir_text_add(&call->output, weir_type_label(result.type).text);
    else if (result.is_null)
        weir_text_add(&call->output, "\\N");
    else
        weir_text_append(&call->output, weir_text_string(&result.text), result.text.length);
    weir_text_add(&call->output, "\n");
    call->output.failed |= result.text.failed;
    weir_text_free(&result.text);
    return print_output(call);
}

const struct command eval_command = {
    .name = "eval",
    .operands = "EXPRESSION",
    .max_operands = SIZE_MAX,
    .summary = "Print the value of an expression; NULL is \\N",
    .examples = "weir eval 'DATEADD(\"day\", -1, GETDATE())'\n"
                "weir eval --set day=2026-01-31 'DATEPART(\"weekday\", (DT_DBDATE)@[day])'\n"
                "weir eval -- '-7.5 / 2'",
    .options = OPTIONS(&set_option, OPTION(.name = "type", .help = "print the value's type instead"),
                       OPTION(.name = "functions", .help = "list the functions, casts and system variables")),
    .run = evaluate,
};
