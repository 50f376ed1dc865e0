/* Converting the tasks of a package. A converter fills in the keys of its task's type; control_flow.c sees to what all
 * tasks have. One that cannot keep the meaning calls refuse and may carry on, and a placeholder takes its place. */
#pragma once

#include "base/host.h"
#include "tools/import/importer.h"
#include "weir/plan.h"

/* What holds for the tasks of a container. */
struct surroundings {
    struct weir_node *names; /* of the job's tasks, as a map */
    bool counts_errors;      /* some container of the package puts up with a failure */
    bool is_in_transaction;
};

struct task_import {
    struct importer *importer;
    struct mention mention;
    const struct xml *xml, *data; /* the second is what <ObjectData> holds */
    const char *name;
    struct weir_import_item *item;
    struct weir_node *node;
    struct surroundings around;
    const char *refusal;
    bool hides_failure; /* what follows it goes on as after a success, and no error is counted */
};

struct task_kind {
    const char *title;
    const char *tag; /* of its data */
    void (*convert)(struct task_import *task);
    struct known_settings settings; /* of its data */
};

/* NULL for one that weir lacks. */
const struct task_kind *task_kind_of(const struct xml *task);

void convert_sequence(struct task_import *task);
void convert_for_loop(struct task_import *task);
void convert_foreach_loop(struct task_import *task);
void convert_execute_sql(struct task_import *task);
void convert_bulk_insert(struct task_import *task);
void convert_file_system(struct task_import *task);
void convert_execute_process(struct task_import *task);
void convert_send_mail(struct task_import *task);
void convert_script(struct task_import *task);

/* One that the job does not have yet. */
const char *new_task_name(struct importer *importer, const struct surroundings *around, const char *wanted,
                          const char *suffix);
/* Gives the task those that it holds. */
void import_inner_tasks(struct task_import *task);

#define TASK_REMARK(task, verdict, ...) remark((task)->importer, (task)->item, WEIR_IMPORT_##verdict, __VA_ARGS__)
void refuse(struct task_import *task, const char *format, ...) WEIR_PRINTF(2, 3);
/* NULL and "" are left out. */
void set_key(struct task_import *task, const char *key, const char *text);
/* From the TimeOut of its data. */
void set_timeout(struct task_import *task);
/* What an expression computes for the property, or else the attribute of the task's data, with ${name} in it. */
const char *task_text(struct task_import *task, const char *property, const char *attribute);
/* Refuses if there is none. */
struct manager *need_manager(struct task_import *task, const char *id);
/* That of a connection manager for a file or a folder. */
const char *manager_path(struct task_import *task, const char *id);

/* A script's list of variables, as the parameters that stand for them. */
void put_variables(const struct mention *mention, struct weir_node *node, const char *key, const char *names,
                   bool are_set);
