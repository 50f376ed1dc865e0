/* The doctor, at work in the background on the current flow. */
#pragma once

#include "designer/shell/shell.h"
#include "weir/doctor.h"

struct doctor {
    struct background_work *examination; /* under way */
    struct background_work *diagnosis;   /* the last that succeeded, on the project as it is */
    bool wanted;                         /* another examination is due */
    double live_seconds;                 /* how far the live run had got when it was last examined */
    /* What the user says of data that is out of reach. */
    struct weir_arena arena;
    struct weir_assumption *assumptions;
    size_t assumption_count;
};

/* After each event: takes in a result, and starts what is due. */
void doctor_update(struct designer *designer);
/* Drops the findings, as after an edit. */
void doctor_forget(struct designer *designer);
void doctor_follow_change(struct designer *designer, enum designer_change change);
/* NULL if there is none. */
const struct weir_diagnosis *doctor_diagnosis(const struct doctor *doctor);

/* Adds one that assumes nothing, if there is none yet. NULL when out of memory. */
struct weir_assumption *doctor_assumption(struct doctor *doctor, const char *component);
/* Lets the user set them. */
void open_assumptions(struct designer *designer);
