/* skip_last_rows for text. */
#pragma once

#include "io/files/byte_stream.h"

/* Puts a stream on top that lacks the last lines that are not empty. For text with no line ends, `row_width` is the
 * characters in a row; otherwise it is 0. */
bool stream_drop_last_rows(struct byte_stream **stream, size_t rows, size_t row_width);
