/* A text source's files, in order. Reading a file's head costs as much as reading all of a small one, so work items
 * open small files ahead of their turn. */
#pragma once

#include "io/table/file_reader.h"
#include "io/text/text_table.h"

/* One of the files, shared by the reader and the blocks that were cut from it. */
struct reading_file {
    size_t index; /* among the source's files */
    struct text_table *table;
    struct file_binding binding;
    atomic_uint users;
    atomic_bool is_ready; /* it has been opened, or has failed to */
    bool has_failed;
    struct weir_error error; /* told when its turn comes, so that earlier files fail first */
};

enum { MAX_FILES_AHEAD = 16 };

/* All zero to begin with. For dispatch only. */
struct file_queue {
    size_t taken, asked; /* counts of the source's files */
    struct reading_file *ahead[MAX_FILES_AHEAD];
};

/* Whether a work item should open another file now. */
bool file_queue_has_room(const struct flow_operator *op, const struct file_queue *queue);
/* Queues the next file, which is not open yet. NULL when out of memory. */
struct reading_file *file_queue_ask(const struct flow_operator *op, struct file_queue *queue);
/* DISPATCH_WORK gives the next file, open; DISPATCH_WAIT is until the work item that opens it is delivered. */
enum dispatch file_queue_take(const struct flow_operator *op, struct file_queue *queue, struct reading_file **file,
                              struct weir_error *error);
void file_queue_free(struct file_queue *queue);

void reading_file_open(const struct flow_operator *op, struct reading_file *file);
/* Accepts NULL. */
void reading_file_leave(struct reading_file *file);
