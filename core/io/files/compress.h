/* gzip and zstd, written. Pieces are compressed apart, on any thread, and make one file when put end to end. */
#pragma once

#include "data/values/value.h"

enum compression { COMPRESS_NONE, COMPRESS_GZIP, COMPRESS_ZSTD };

/* By its extension. */
enum compression compression_of_path(const char *path);

/* Appends the piece, compressed. Nothing is kept between pieces, so a file that waits costs no memory. False when out
 * of memory. */
bool compress_piece(enum compression compression, struct span piece, struct weir_text *out);

/* gzip's pieces go in one member, since some readers stop at the end of the first. It has a header, and a trailer
 * that sums up all the pieces as they were before compression. */
struct gzip_sum {
    uint32_t check, length;
};

struct span gzip_header(void);
void gzip_sum_add(struct gzip_sum *sum, struct span piece);
void gzip_append_trailer(struct weir_text *out, const struct gzip_sum *sum);
