/* What the destinations of text files share. Buffers are formatted, encoded and compressed in process;
 * deliver checks their order and writes them. */
#pragma once

#include "data/columns/order_guard.h"
#include "io/files/compress.h"
#include "io/files/encoding.h"
#include "io/text/text_format.h"
#include "plan/component.h"

struct text_destination {
    /* The component sets these. When write_rows fails with a message, it is called again on single rows to find the
     * one at fault. */
    const void *style;
    bool (*write_rows)(struct weir_text *out, const struct batch *batch, const struct weir_schema *schema,
                       const void *style, struct span line_end, struct weir_error *error);
    struct span header, footer; /* may be empty */
    size_t separator_length;    /* of what each row begins with, and the file's first lacks; only for UTF-8 */

    const char *path, *encoding;
    struct span line_end;
    bool is_line_end_chosen, has_bom, has_decimal_comma, appends;
    enum compression compression;
    struct key_spec order;
};

struct text_writer {
    struct file *file; /* NULL in a dry run to a pipe */
    bool has_begun, has_rows;
    struct span line_end; /* that of a file that is appended to, or else the destination's */
    struct gzip_sum sum;
    struct order_guard guard;
};

struct text_piece {
    struct weir_text text, compressed;
    uint32_t disorder;
    uint32_t bad_row; /* the first that cannot be written, or NO_ROW; the work item's error then says why */
};

extern const struct weir_property written_decimal_mark_property;

/* Reads the settings that the two share. */
bool text_destination_check(struct check *check, struct text_destination *destination);

bool text_destination_open(struct flow_operator *op, struct weir_error *error);
bool text_destination_process(struct flow_operator *op, struct work *work);
bool text_destination_deliver(struct flow_operator *op, struct work *work);
void text_destination_release(struct flow_operator *op, struct work *work);
bool text_destination_prepare(struct flow_operator *op, struct weir_error *error);
struct file *text_destination_file(const struct flow_operator *op);
void text_destination_close(struct flow_operator *op);

#define TEXT_DESTINATION_HOOKS                                                                                         \
    .state_size = sizeof(struct text_writer), .work_size = sizeof(struct text_piece), .open = text_destination_open,   \
    .process = text_destination_process, .deliver = text_destination_deliver, .release = text_destination_release,     \
    .prepare = text_destination_prepare, .prepared_file = text_destination_file, .close = text_destination_close
