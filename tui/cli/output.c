/* What commands write. Names and values come from files, so all of it is made safe for a terminal. */
#include "cli/command.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

/* A message may run to several lines, as one that points at a spot in an expression does. */
static void write_message(const char *prefix, const char *message)
{
    char line[8192];
    size_t used = (size_t)snprintf(line, sizeof line, "%s", prefix);
    for (size_t left = strlen(message); left && used < sizeof line - sizeof(struct weir_shown);) {
        struct weir_shown shown = weir_show_character(message, left);
        used = (size_t)(stpcpy(line + used, *message == '\n' ? "\n" : shown.text) - line);
        message += shown.consumed;
        left -= shown.consumed;
    }
    fprintf(stderr, "%s\n", line);
}

bool complain(const char *format, ...)
{
    char message[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    write_message("weir: ", message);
    return false;
}

enum exit_status report_error(const struct weir_error *error, enum exit_status status)
{
    complain("%s", weir_error_text(error));
    return status;
}

enum exit_status report_no_memory(void)
{
    complain("out of memory");
    return EXIT_FAILED;
}

bool report_problems(struct weir_host *host, const struct weir_plan *plan)
{
    struct weir_text text = {.memory = weir_host_memory(host)};
    for (size_t i = 0; i < plan->problem_count; i++) {
        weir_text_truncate(&text, 0);
        weir_problem_describe(&text, plan, &plan->problems[i]);
        write_message("", weir_text_string(&text));
    }
    weir_text_free(&text);
    return !plan->problem_count;
}

enum exit_status report_outcome(struct weir_host *host, struct weir_run *run)
{
    switch (weir_run_wait(run, -1)) {
    case WEIR_REFUSED:
        if (!weir_run_refusal(run))
            return report_error(weir_run_error(run), EXIT_WRONG_CALL);
        report_problems(host, weir_run_refusal(run));
        return EXIT_WRONG_CALL;
    case WEIR_FAILED:
        return report_error(weir_run_error(run), EXIT_FAILED);
    case WEIR_PARTIAL:
        complain("the flow was committed only in part, as listed above: %s", weir_error_text(weir_run_error(run)));
        return EXIT_PARTIAL;
    case WEIR_CANCELLED:
        complain("interrupted; the flow was rolled back, and its destinations are as they were");
        return EXIT_INTERRUPTED;
    default:
        return EXIT_OK;
    }
}

enum exit_status print_output(struct invocation *call)
{
    struct weir_text *text = &call->output;
    if (text->failed)
        return report_no_memory();
    if (fwrite(weir_text_string(text), 1, text->length, stdout) != text->length || fflush(stdout) != 0) {
        complain("cannot write standard output: %s", strerror(errno));
        return EXIT_FAILED;
    }
    weir_text_truncate(text, 0);
    return EXIT_OK;
}
