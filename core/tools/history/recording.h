/* What the recorder and the history file share. */
#pragma once

#include "weir/history.h"

/* Takes the sample over, and brings the summary up to date. `interval` starts at 0, and grows as it is thinned. */
void recording_add_sample(struct weir_recording *recording, double *interval, struct weir_snapshot *sample);

/* A recording's samples as bytes, and back. Decoding checks all that it reads, and fills the recording's arena. */
void samples_encode(struct weir_text *bytes, const struct weir_recording *recording);
bool samples_decode(struct weir_recording *recording, const uint8_t *bytes, size_t length);
/* Likewise its tasks and files, but never its variables. */
void job_encode(struct weir_text *bytes, struct weir_job_snapshot *job);
bool job_decode(struct weir_recording *recording, const uint8_t *bytes, size_t length);

/* Adds them all or none, and gives each its number. */
bool history_add(struct weir_memory *memory, struct weir_recording *recordings, size_t count, struct weir_error *error);

/* The path by which the history knows a project; NULL when out of memory. */
const char *history_project_path(struct weir_arena *arena, const char *path);
