#include "cli/watch.h"

#include "cli/command.h"
#include "views/labels.h"
#include "views/run_sample.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { TICK_MILLISECONDS = 50, TICKS_PER_DRAWING = 4, BAR_CELLS = 16 };

#define CLEAR_LINE "\r\033[K"

static volatile sig_atomic_t interrupted;

static void note_interrupt(int number)
{
    (void)number;
    interrupted = 1;
}

void catch_interrupts(void)
{
    struct sigaction action = {.sa_handler = note_interrupt}, old;
    for (const int *number = (const int[]){SIGTERM, SIGHUP, SIGINT, 0}; *number; number++) {
        action.sa_flags = *number == SIGINT ? (int)SA_RESETHAND : 0;
        /* Under nohup a hang-up stays ignored. */
        if (sigaction(*number, NULL, &old) == 0 && (old.sa_handler != SIG_IGN || *number != SIGHUP))
            sigaction(*number, &action, NULL);
    }
}

struct watch {
    struct weir_run *run;
    size_t flows_shown;
};

/* Under the lock of standard error, since notes come from the run's threads. */
static bool line_drawn;

static void clear_line(void)
{
    if (line_drawn)
        fputs(CLEAR_LINE, stderr);
    line_drawn = false;
}

void print_note(void *context, const struct weir_note *note)
{
    (void)context;
    flockfile(stderr);
    clear_line();
    report_note(note);
    funlockfile(stderr);
}

static void draw_line(const char *line)
{
    struct winsize window;
    int width = ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col ? window.ws_col : 80;
    fputs(CLEAR_LINE, stderr);
    for (struct weir_shown shown;
         *line && (width -= text_width((shown = weir_show_character(line, strlen(line))).text)) > 0;
         line += shown.consumed)
        fputs(shown.text, stderr);
    line_drawn = true;
}

static void draw_progress(const char *place, const struct weir_snapshot *gauges)
{
    struct weir_totals totals = weir_snapshot_totals(gauges);
    struct weir_label bar = {0}, spilled = {0};
    if (totals.done >= 0)
        bar = weir_label_format("[%-*.*s] %3d%%  ", BAR_CELLS, (int)(totals.done * BAR_CELLS), "################",
                                (int)(totals.done * 100));
    if (totals.spilled_bytes)
        spilled = weir_label_format("  spilled %s", weir_size_label(totals.spilled_bytes).text);
    char line[512];
    snprintf(line, sizeof line, "%s%s%d:%02d  %s read  %s/s  %s written  mem %s of %s%s", place, bar.text,
             (int)gauges->seconds / 60, (int)gauges->seconds % 60, weir_short_count_label(totals.rows_read).text,
             weir_short_count_label((uint64_t)((double)totals.rows_read / gauges->seconds)).text,
             weir_short_count_label(totals.rows_written).text, weir_size_label(gauges->bytes).text,
             weir_size_label(gauges->budget).text, spilled.text);
    draw_line(line);
}

static void report_flow(const struct weir_snapshot *gauges)
{
    struct weir_totals totals = weir_snapshot_totals(gauges);
    clear_line();
    complain("%s: %s rows read and %s written in %.2f s, with %s of memory at most", gauges->flow,
             weir_count_label(totals.rows_read).text, weir_count_label(totals.rows_written).text, gauges->seconds,
             weir_size_label(gauges->peak_bytes).text);
}

/* A flow has succeeded once another has begun, or the run has. */
static void show_flows(struct watch *watch, enum weir_outcome outcome)
{
    size_t begun = weir_run_flow_count(watch->run);
    for (size_t flow = watch->flows_shown; flow < begun; flow++) {
        struct weir_snapshot *gauges = weir_run_snapshot(watch->run, flow);
        bool succeeded = flow + 1 < begun || outcome == WEIR_SUCCEEDED || outcome == WEIR_REFUSED;
        flockfile(stderr);
        if (gauges && succeeded)
            report_flow(gauges);
        else if (gauges && outcome == WEIR_RUNNING)
            draw_progress("", gauges);
        funlockfile(stderr);
        watch->flows_shown += succeeded;
        weir_snapshot_free(gauges);
    }
}

/* The tasks that are running, and the progress of a flow among them. */
static void draw_tasks(const struct weir_recorder *recorder, const struct weir_job_snapshot *job)
{
    struct weir_label place = {0};
    WEIR_EACH (task, job->tasks, job->task_count)
        if (task->state == WEIR_TASK_RUNNING)
            place = weir_label_format("%s%s%s%s  ", place.text, task->name, task->turn ? " " : "",
                                      task->turn ? task_turn_label(task).text : "");
    const struct weir_recording *flow;
    for (size_t i = 0; (flow = weir_recorder_flow(recorder, i)) && flow->summary.outcome != WEIR_RUNNING; i++)
        continue;
    if (flow)
        draw_progress(place.text, sample_gauges(sample_latest(flow)));
    else
        draw_line(weir_label_format("%s%s", place.text, clock_label(job->seconds).text).text);
}

static void show_tasks(const struct weir_recorder *recorder, const struct weir_job_snapshot *job,
                       enum weir_outcome outcome)
{
    flockfile(stderr);
    if (outcome == WEIR_RUNNING)
        draw_tasks(recorder, job);
    else
        clear_line();
    for (size_t i = 0; outcome != WEIR_RUNNING && i < job->task_count; i++)
        complain("%s/%s: %s", job->tasks[i].job, job->tasks[i].name, task_figures_label(&job->tasks[i]).text);
    funlockfile(stderr);
}

void watch_run(struct weir_run *run, struct weir_recorder *recorder, bool shows_progress)
{
    struct watch watch = {.run = run};
    enum weir_outcome outcome = WEIR_RUNNING;
    for (unsigned tick = 1; outcome == WEIR_RUNNING; tick++) {
        outcome = weir_run_wait(run, TICK_MILLISECONDS);
        if (interrupted)
            weir_run_cancel(run);
        weir_recorder_sample(recorder, run);
        const struct weir_recording *job = weir_recorder_job(recorder);
        if (!shows_progress || (outcome == WEIR_RUNNING && tick % TICKS_PER_DRAWING != 0))
            continue;
        if (job && *job->job->job)
            show_tasks(recorder, job->job, outcome);
        else
            show_flows(&watch, outcome);
    }
    clear_line();
}
