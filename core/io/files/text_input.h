/* A file as UTF-8 text: decompressed, decoded, and past its byte-order mark. */
#pragma once

#include "io/files/byte_stream.h"

struct text_input {
    struct file *file;
    struct byte_stream *raw, *text; /* the bottom and the top of the stack */
    const char *encoding;           /* what it is decoded from; NULL for UTF-8 */
};

/* `encoding` is from encoding_resolve; a byte-order mark overrules it. `cancel` may be NULL.
 * Close the input whatever happens. */
bool text_input_open(struct text_input *input, struct weir_memory *memory, const char *path, const char *encoding,
                     const atomic_bool *cancel, struct weir_error *error);
void text_input_close(struct text_input *input);

/* Whether the text is the file's own bytes, so that any part of it can be read at any time. */
static inline bool text_input_is_direct(const struct text_input *input)
{
    return input->text == input->raw && file_is_regular(input->file);
}
