/* One diagnosis under way. Evidence is gathered first; then each rule looks at the plan and the evidence, and adds
 * findings. Running out of memory is sticky, in the arena. */
#pragma once

#include "base/host.h"
#include "weir/doctor.h"
#include "weir/edit.h"

struct evidence {
    const struct weir_snapshot *gauges; /* NULL if there is none */
    struct weir_snapshot *owned;
    bool complete; /* the flow ran to its end */
    double scale;  /* how many times what was read there is in all, as far as that is known */
};

struct examination {
    struct weir_diagnosis *diagnosis;
    struct weir_arena *arena;
    const struct weir_project *project;
    const struct weir_doctor_options *options;
    const struct weir_plan *plan;
    const struct weir_flow *flow;
    enum weir_scheduler scheduler;
    bool may_try; /* a trial is wanted, and would touch nothing that it must not */
    struct evidence evidence;
};

#define SAY(...) weir_arena_format(exam->arena, __VA_ARGS__)

/* ---- Evidence */

void gather_evidence(struct examination *exam);
/* Runs the flow as `project_text` has it, for a bounded time, writing nothing. */
struct evidence run_trial(struct examination *exam, const char *project_text);
/* A flow of the same shape as the project's, with generated rows in the assumed numbers. NULL when out of memory. */
struct weir_project *rehearsal_of(struct examination *exam, const struct weir_project *project);

/* All zero where there is no evidence. */
const struct weir_component_gauge *gauge_in(const struct evidence *evidence, const struct weir_component *component);
const struct weir_wire_gauge *wire_in(const struct evidence *evidence, const struct weir_component *reader,
                                      size_t input);
/* "6.3 M", or "about 6.3 M" for an amount scaled up from part of the rows. */
struct weir_label projected_rows(const struct evidence *evidence, uint64_t rows);
struct weir_label projected_bytes(const struct evidence *evidence, uint64_t bytes);

/* ---- Findings and fixes */

/* The last one added takes the fixes that follow. */
void add_finding(struct examination *exam, const char *kind, const struct weir_component *component, const char *cause);
/* `project_text` is NULL for advice. */
void add_fix(struct examination *exam, const char *label, const char *project_text);
/* Adds a fix only if it could be made. */
void offer_edit(struct examination *exam, const char *label, const char *project_text);

/* A copy of the project that a fix is made on. After an edit fails, the later ones do nothing. */
struct trial_edit {
    struct examination *exam;
    struct weir_project *project;
    const char *flow;
    struct weir_error error;
    bool sound;
};

struct trial_edit edit_begin(struct examination *exam);
/* A NULL value clears the property. */
void edit_set(struct trial_edit *edit, const char *component, const char *key, const struct weir_node *value);
void edit_set_text(struct trial_edit *edit, const char *component, const char *key, const char *text);
/* Returns the name that it got. */
struct weir_label edit_add(struct trial_edit *edit, const char *type, const char *name, const char *after);
void edit_remove(struct trial_edit *edit, const char *component);
/* The edited text; or NULL unless it checks as well as before, and every destination gets the same columns. */
const char *edit_finish(struct trial_edit *edit);
/* The whole of a fix that changes one setting. */
const char *with_setting(struct examination *exam, const struct weir_component *component, const char *key,
                         const char *text);

/* NULL when out of memory, or if the text is not a project. */
struct weir_plan *plan_of_text(struct examination *exam, const char *project_text);

/* ---- Reading the plan */

bool is_type(const struct weir_component *component, const char *type);
/* Its setting, or the default. */
const char *setting_of(const struct examination *exam, const struct weir_component *component, const char *key);
bool setting_is(const struct examination *exam, const struct weir_component *component, const char *key,
                const char *value);
/* The statement for an index on the keys that also covers the other columns. */
const char *index_statement(struct examination *exam, const char *table, const struct weir_schema *schema,
                            const struct weir_order *keys);

/* ---- The rules, the gravest first. Each looks at one component. */

typedef void rule(struct examination *exam, const struct weir_component *component);

rule find_pile_up, find_join_throttle, find_lost_order, find_cache_trouble, find_row_multiplier, find_needless_sort,
    find_repeated_reference, find_pushdown, find_slowest;

/* The cure for a starved Merge that works in SSIS too: the edited text, or NULL if the flow has not that shape. */
const char *without_the_merge(struct examination *exam, const struct weir_component *merge);
