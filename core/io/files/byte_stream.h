/* Bytes that are read in order, with a look ahead. Streams stack: a file, perhaps decompressed, perhaps decoded. */
#pragma once

#include "base/file.h"
#include "base/host.h"
#include "data/values/value.h"

struct byte_stream {
    /* Makes some more bytes; none only at the end. */
    bool (*produce)(struct byte_stream *stream, char *out, size_t size, size_t *got, struct weir_error *error);
    void (*destroy)(struct byte_stream *stream); /* optional */
    struct byte_stream *inner;
    struct file *file; /* at the bottom; borrowed */
    const char *name;
    struct weir_memory *memory;
    uint64_t position;   /* bytes read or skipped */
    size_t window_bytes; /* the most that a decompressor, here or below, has reserved */

    char *ahead;
    size_t start, end, capacity;
    bool ended;
};

/* How much a stream asks of the one below it at a time. */
#define STREAM_STEP (64 * KILOBYTE)

/* Borrows the file. */
struct byte_stream *stream_from_file(struct weir_memory *memory, struct file *file);
/* These put another stream on top of `*stream`. Whatever happens, `*stream` is still the one to close. */
/* This one only if the file's stream begins as gzip or zstd does. */
bool stream_add_decompression(struct byte_stream **stream, struct weir_error *error);
/* Gives UTF-8. What is not valid in `encoding` becomes a byte that is not valid in UTF-8 either. */
bool stream_add_decoding(struct byte_stream **stream, const char *encoding, struct weir_error *error);
/* For those: `size` zeroed bytes that begin with the new stream. */
void *stream_add(struct byte_stream **stream, size_t size);
/* Accepts NULL. */
void stream_close(struct byte_stream *stream);

/* Shows at least `wanted` bytes, or all that are left. They are followed by WEIR_BLOCK_SLACK that may be read. */
bool stream_peek(struct byte_stream *stream, size_t wanted, struct span *ahead, struct weir_error *error);
/* Passes over bytes that stream_peek has shown. */
void stream_skip(struct byte_stream *stream, size_t count);
/* `*got` is less than `size` only at the end. */
bool stream_read(struct byte_stream *stream, char *out, size_t size, size_t *got, struct weir_error *error);
