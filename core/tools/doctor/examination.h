/* One diagnosis under way. Evidence is gathered first; then each rule looks at the plan and the evidence, and adds
 * findings. Running out of memory is sticky, in the arena. */
#pragma once

#include "plan/component.h"
#include "weir/connections.h"
#include "weir/doctor.h"
#include "weir/edit.h"

struct run_evidence {
    const struct weir_snapshot *gauges; /* NULL if there is none */
    struct weir_snapshot *owned;
    bool complete; /* the flow ran to its end */
    double scale;  /* all the rows there are, divided by those that were read; 1 if that is not known */
};

struct examination {
    struct weir_diagnosis *diagnosis;
    struct weir_arena *arena;
    const struct weir_project *project;
    const struct weir_doctor_options *options;
    const struct weir_plan *plan;
    const struct weir_flow *flow;
    enum weir_scheduler scheduler; /* of the evidence */
    bool for_ssis;                 /* the fixes must hold in SSIS, or say that they do not */
    bool reaches_sources;          /* the plan has their own columns, and a trial would read their own rows */
    bool may_try;                  /* a trial is wanted, and would touch nothing that it must not */
    struct run_evidence evidence;
};

#define SAY(...) weir_format(exam->arena, __VA_ARGS__)

/* ---- Evidence */

void gather_evidence(struct examination *exam);
/* Runs the flow as `project_text` has it, for a bounded time, writing nothing. */
struct run_evidence run_trial(struct examination *exam, const char *project_text);
/* A flow of the same shape as the project's, with generated rows in the assumed numbers. NULL when out of memory. */
const char *rehearsal_text(struct examination *exam, const char *project_text);

/* All zero where there is no evidence. */
const struct weir_component_gauge *gauge_in(const struct run_evidence *evidence,
                                            const struct weir_component *component);
const struct weir_wire_gauge *wire_in(const struct run_evidence *evidence, const struct weir_component *reader,
                                      size_t input);
/* "6.3 M", or "about 6.3 M" for an amount scaled up from part of the rows. */
struct weir_label projected_rows(const struct run_evidence *evidence, uint64_t rows);
struct weir_label projected_bytes(const struct run_evidence *evidence, uint64_t bytes);

/* ---- Findings and fixes */

/* The last one added takes the fixes that follow. */
void add_finding(struct examination *exam, const char *kind, const struct weir_component *component, const char *format,
                 ...) WEIR_PRINTF(4, 5);
/* `project_text` is NULL for advice. */
void add_fix(struct examination *exam, const char *label, const char *project_text);
#define ADVISE(...) add_fix(exam, SAY(__VA_ARGS__), NULL)
/* Adds a fix only if it could be made, and gives whether it did. A `caveat` turns it into advice on that condition. */
bool offer_edit(struct examination *exam, const char *label, const char *project_text, const char *caveat);
/* If the fixes are for SSIS, adds to the last one how SSIS differs. */
void note_for_ssis(struct examination *exam, const char *note);

#define TIES_MAY_MOVE "if rows with equal keys may come in another order"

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
/* The edited text; or NULL unless it checks as well as before, and the other components can tell no change. */
const char *edit_finish(struct trial_edit *edit);
/* The whole of a fix that changes one setting. */
const char *with_setting(struct examination *exam, const struct weir_component *component, const char *key,
                         const char *text);

/* NULL when out of memory, or if the text is not a project. */
struct weir_project *project_of_text(const struct examination *exam, const char *text);
struct weir_plan *plan_of_text(struct examination *exam, const char *project_text);

/* ---- Reading the plan */

const struct component_traits *traits_of(const struct weir_component *component);
bool has_role(const struct weir_component *component, enum component_role role);
/* Its setting, or the default. */
const char *setting_of(const struct weir_component *component, const char *key);
bool has_setting(const struct weir_component *component, const char *key, const char *value);
bool same_setting(const struct weir_component *left, const struct weir_component *right, const char *key);
/* The `path` of a component's node, ready to open; or NULL. */
const char *path_of(const struct examination *exam, const struct weir_node *node);
bool reads_pipe(const struct examination *exam, const struct weir_component *component);
/* Of all its outputs. */
size_t reader_count(const struct weir_component *component);
/* Whether rows that are equal in the order's keys are equal in the other key too. */
bool order_implies(const struct weir_order *order, struct weir_key other);
/* Whether the reader could make up for the loss of an input's order, if its own then stays the same. */
bool can_restore_order(const struct weir_component *reader, const struct weir_order *given);
/* In SSIS, ordered input does not make an Aggregate stream. */
bool blocks_in_ssis(const struct weir_component *component);
/* Whether SSIS, too, would know that the input is ordered by its first keys. */
bool ssis_knows_order(const struct weir_input *input, size_t key_count);
/* NULL when out of memory. */
struct sessions *open_sessions(const struct examination *exam);
/* The statement for an index on the keys that also covers the other columns. */
const char *index_statement(struct examination *exam, const char *table, const struct weir_schema *schema,
                            const struct weir_order *keys);

/* ---- Proof */

/* Whether no two rows of the input can be equal in the first keys of its order. */
bool never_ties(const struct weir_input *input, size_t key_count);

enum read_order {
    READ_AS_STORED,    /* an SQLite table: the same each time, and that order breaks the ties of order_by */
    READ_IN_ANY_ORDER, /* a table on a server */
    READ_AS_A_QUERY    /* which may have an order of its own, and give other rows each time */
};

enum read_order order_of_read(const struct examination *exam, const struct database_read *read);

/* Each of these tries an edit on the real rows. It gives NULL if the trial proves it safe, and otherwise a caveat. */

/* Proves that the flow runs to its end, with the order that `source` now states. */
const char *caveat_running(struct examination *exam, const char *project_text, const struct weir_component *source);
/* Proves that too, and that no two rows are equal in the Sort's keys. It finishes the edit. */
const char *caveat_ties(struct examination *exam, struct trial_edit *edit, const struct weir_component *sort);
/* Proves that all of a reference in a database can be read, where the Lookup read only a part. */
const char *caveat_loading(struct examination *exam, const char *project_text, const struct weir_component *lookup);

/* ---- The rules, the most severe first. Each looks at one component. */

typedef void rule(struct examination *exam, const struct weir_component *component);

rule find_stall, find_join_throttle, find_lost_order, find_cache_trouble, find_row_multiplier, find_needless_sort,
    find_repeated_reference, find_pushdown, find_slowest;

/* Adds the fixes for a Merge that only rejoins a Lookup's misses. False if the flow has not that shape. */
bool offer_dropping_merge(struct examination *exam, const struct weir_component *merge);
/* Adds the fix that gives a Lookup this cache mode. `why` may be NULL. */
void offer_cache_mode(struct examination *exam, const struct weir_component *lookup, const char *mode, const char *why);
