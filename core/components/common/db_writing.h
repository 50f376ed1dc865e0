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

struct writing_work {
    struct database_load load;
    struct row_errors errors;
    uint32_t disorder;
};

bool writing_open(struct flow_operator *op, struct weir_error *error);
bool writing_process(struct flow_operator *op, struct work *work);
/* Stores the work item's rows and applies on_error. `passed` is NULL, or as the result of row_errors_apply. */
bool writing_store(struct flow_operator *op, struct work *work, struct batch **passed);
void writing_release(struct flow_operator *op, struct work *work);
bool writing_prepare(struct flow_operator *op, struct weir_error *error);
void writing_close(struct flow_operator *op);

/* The part of a component_def that they share. */
#define WRITING_PHASES                                                                                                 \
    .state_size = sizeof(struct writing_state), .work_size = sizeof(struct writing_work), .open = writing_open,        \
    .process = writing_process, .release = writing_release, .prepare = writing_prepare, .close = writing_close

struct translation;
void db_destination_to_sql(struct translation *translation);
