/* What commands write. Names and values come from files, so all of it is made safe for a terminal. */
#include "cli/command.h"

#include "weir/job.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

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

void report_note(const struct weir_note *note)
{
    char prefix[64] = "weir: ", message[4096];
    struct tm local;
    if (note->place && !isatty(STDERR_FILENO) && localtime_r(&note->time.tv_sec, &local))
        strftime(prefix, sizeof prefix, "%F %T weir: ", &local);
    snprintf(message, sizeof message, "%s%s%s%s", note->place ? note->place : "", note->place ? ": " : "",
             note->kind == WEIR_NOTE_FAILURE ? "failed: " : "", note->text);
    write_message(prefix, message);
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

/* The cause has been told by the task. False if the run is not that of a job which began. */
static bool report_job_ending(struct weir_run *run, enum weir_outcome outcome)
{
    struct weir_job_snapshot *job = weir_run_job_snapshot(run);
    bool is_job = job && job->job && job->job[0];
    struct weir_error ending;
    if (is_job && outcome == WEIR_CANCELLED)
        weir_fail(&ending, "interrupted; what was not yet committed was rolled back");
    else if (is_job && job->failed_task)
        weir_fail(&ending, "the job failed at %s", job->failed_task);
    else
        weir_fail(&ending, "the job failed: %s", weir_error_text(weir_run_error(run)));
    if (is_job)
        report_note(&(struct weir_note){.text = ending.message, .place = job->job, .time.tv_sec = time(NULL)});
    weir_job_snapshot_free(job);
    return is_job;
}

enum exit_status report_outcome(struct weir_host *host, struct weir_run *run)
{
    enum weir_outcome outcome = weir_run_wait(run, -1);
    if ((outcome == WEIR_FAILED || outcome == WEIR_CANCELLED) && report_job_ending(run, outcome))
        return outcome == WEIR_FAILED ? EXIT_FAILED : EXIT_INTERRUPTED;
    switch (outcome) {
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
