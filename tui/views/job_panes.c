#include "views/job_panes.h"

#include "views/labels.h"
#include "views/nullable_text.h"

#include <string.h>

enum { LONGEST_VALUE = 200 };

void variables_write(struct pane_writer *writer, const struct weir_job_snapshot *job)
{
    WEIR_EACH (variable, job->variables, job->variable_count) {
        const char *value = variable->is_null ? "NULL" : *variable->value ? variable->value : "\"\"";
        weir_text_add_printable(&writer->value, value, strnlen(value, LONGEST_VALUE));
        pane_write_value(writer, variable->name, variable->is_null ? STYLE_NULL : STYLE_PLAIN);
    }
}

void log_write(struct pane_writer *writer, struct weir_run *run)
{
    struct weir_note note;
    for (size_t i = 0; (note = weir_run_note(run, i)).text; i++) {
        char clock[16] = "";
        struct tm local;
        if (localtime_r(&note.time.tv_sec, &local))
            strftime(clock, sizeof clock, "%H:%M:%S", &local);
        const char *task = note.place ? strchr(note.place, '/') : NULL;
        if (note.place)
            weir_text_format(&writer->value, "%s: ", task ? task + 1 : note.place);
        pane_write_entry(writer, clock, note.kind == WEIR_NOTE_FAILURE ? STYLE_ERROR : STYLE_PLAIN, note.text);
    }
}

void record_write(struct pane_writer *writer, const struct weir_recording *recording)
{
    const struct weir_job_snapshot *job = recording->job;
    pane_write_notice(writer, U'✗', STYLE_ERROR, STYLE_PLAIN, recording->summary.error);
    pane_write_entry(writer, "Environment", STYLE_PLAIN, recording->summary.environment);
    if (!job)
        return;
    if (job->task_count)
        pane_write_heading(writer, weir_counted_label(job->task_count, "task").text);
    WEIR_EACH (task, job->tasks, job->task_count) {
        bool is_own = same_text(task->job, job->job);
        struct weir_label name = weir_label_format("%s%s%s", is_own ? "" : task->job, is_own ? "" : "/", task->name);
        weir_text_add(&writer->value, task_figures_label(task).text);
        if (task->error && !strstr(text_or(recording->summary.error, ""), task->error))
            weir_text_format(&writer->value, "\n%s: %s", weir_counted_label(task->failures, "failure").text,
                             task->error);
        pane_write_value(writer, name.text, task_mark_of(task->state).style);
    }
    if (job->files_read)
        pane_write_heading(writer, weir_label_format("%s read", weir_counted_label(job->files_read, "file").text).text);
    WEIR_EACH (file, job->files, job->file_count)
        pane_write_notice(writer, ' ', STYLE_PLAIN, STYLE_PLAIN, file->path);
    if (job->files_read > job->file_count)
        pane_write_notice(
            writer, ' ', STYLE_DIM, STYLE_DIM,
            weir_label_format("and %s more", weir_count_label(job->files_read - job->file_count).text).text);
}
