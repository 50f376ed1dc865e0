/* The open project: its plan, its earlier texts for undo, and whether it differs from the file on disk. */
#pragma once

#include "designer/model/recovery.h"
#include "weir/plan.h"

struct revision {
    char *text;
    struct weir_label change;          /* what made it: "Deleted sort" */
    struct weir_label flow, component; /* where that was done */
};

struct workspace {
    struct weir_host *host;
    const struct weir_check_options *check; /* or NULL; it outlives the workspace */
    struct weir_project *project;
    struct weir_plan *plan;
    bool named;      /* the user has chosen its file name */
    char *unchanged; /* the text that counts as having no edits */
    char *on_disk;   /* the file as it was last read or written; NULL if there was none */
    struct recovery recovery, offered;
    struct revision *revisions;
    size_t revision_count, revision_capacity, current;
    struct weir_plan **retired; /* so that names taken from a plan stay valid until workspace_free_old_plans */
    size_t retired_count, retired_capacity;
};

/* Opens the file, or a new project where there is none. */
struct workspace *workspace_open(struct weir_host *host, const struct weir_check_options *check, const char *path,
                                 struct weir_error *error);
/* A project that has no file yet; `path` is where it would go. A NULL text is an empty project. */
struct workspace *workspace_create(struct weir_host *host, const struct weir_check_options *check, const char *path,
                                   const char *text, struct weir_error *error);
void workspace_free(struct workspace *workspace);

/* Makes a revision of the edits since the last one, and checks the result. On failure they are dropped. */
bool workspace_commit(struct workspace *workspace, const char *change, const char *flow, const char *component);
void workspace_drop_edits(struct workspace *workspace);
/* Makes the last two revisions one. */
void workspace_merge_last(struct workspace *workspace);
/* Undoes or redoes as far as that revision. */
bool workspace_go_to_revision(struct workspace *workspace, size_t revision);
/* Checks again, as after a source file has changed. */
bool workspace_check(struct workspace *workspace);
void workspace_free_old_plans(struct workspace *workspace);

const char *workspace_path(const struct workspace *workspace);
bool workspace_is_edited(const struct workspace *workspace);
void workspace_count_as_unchanged(struct workspace *workspace);
/* Whether someone else has written the file since it was last read or written here. */
bool workspace_changed_on_disk(const struct workspace *workspace);
/* Takes the file's text as a new revision. */
bool workspace_reload(struct workspace *workspace, struct weir_error *error);
/* For edits that were not made to the file as it now is: it then counts as changed. */
void workspace_forget_disk(struct workspace *workspace);
/* Unless it `overwrites`, neither replaces a text that was not read or written here. */
bool workspace_save(struct workspace *workspace, bool overwrites, struct weir_error *error);
/* In another folder, relative paths are rewritten to name the same files, and undo starts afresh. */
bool workspace_save_as(struct workspace *workspace, const char *path, bool overwrites, struct weir_error *error);

/* Whole files of a project's size. */
bool load_text_file(struct weir_host *host, const char *path, struct weir_text *text, struct weir_error *error);
