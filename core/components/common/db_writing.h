/* The phases that db_destination and sql_command share. */
#pragma once

#include "data/columns/order_guard.h"
#include "io/db/database.h"

struct writing_config {
    struct database_write write;
    size_t *columns;       /* of the input, one for each of write.schema; NULL if they are the same */
    struct key_spec order; /* that the rows must arrive in */
};

struct writing_state {
    struct database_writer *writer; /* NULL under WEIR_INSPECT */
    struct order_guard guard;
};

struct writing_task {
    struct database_load load;
    struct row_errors errors;
    uint32_t disorder;
};

bool writing_open(struct step *step, struct weir_error *error);
bool writing_work(struct step *step, struct task *task);
/* Stores the task's rows and applies on_error. `passed` is NULL, or holds the rows to pass on: see row_errors_settle.
 */
bool writing_store(struct step *step, struct task *task, struct batch **passed);
void writing_release(struct step *step, struct task *task);
bool writing_prepare(struct step *step, struct weir_error *error);
void writing_close(struct step *step);

/* The part of a component_def that they share. */
#define WRITING_PHASES                                                                                                 \
    .state_size = sizeof(struct writing_state), .task_size = sizeof(struct writing_task), .open = writing_open,        \
    .work = writing_work, .release = writing_release, .prepare = writing_prepare, .close = writing_close
