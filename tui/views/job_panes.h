/* What a job's run has to say beyond its boxes. */
#pragma once

#include "views/monitor.h"
#include "widgets/pane_writer.h"

void variables_write(struct pane_writer *writer, const struct weir_job_snapshot *job);
/* The notes of a run, each after its time. */
void log_write(struct pane_writer *writer, struct weir_run *run);
/* What the history keeps besides gauges: the error, each task's outcome, and the files read. */
void record_write(struct pane_writer *writer, const struct weir_recording *recording);
