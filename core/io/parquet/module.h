/* What weir asks of Apache Arrow's library. module/ is the C++ behind it, built as a file of its own and loaded when a
 * flow first needs it. Rows cross as the structs of Arrow's C data interface.
 *
 * A call that fails gives false or NULL, and has told the port why. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The C data interface is a fixed ABI, which its users are meant to declare for themselves. */
#ifndef ARROW_C_DATA_INTERFACE
struct ArrowSchema {
    const char *format, *name, *metadata;
    int64_t flags, n_children;
    struct ArrowSchema **children, *dictionary;
    void (*release)(struct ArrowSchema *schema);
    void *private_data;
};

struct ArrowArray {
    int64_t length, null_count, offset, n_buffers, n_children;
    const void **buffers;
    struct ArrowArray **children, *dictionary;
    void (*release)(struct ArrowArray *array);
    void *private_data;
};
#endif

/* The library's way to memory and to one file. It outlives what is made with it, and serves one thread at a time. */
struct parquet_port {
    void *(*allocate)(struct parquet_port *port, size_t bytes);
    void (*release)(struct parquet_port *port, void *block);
    bool (*read_at)(struct parquet_port *port, void *bytes, size_t size, uint64_t offset);
    bool (*write)(struct parquet_port *port, const void *bytes, size_t size);
    void (*fail)(struct parquet_port *port, const char *cause);
    uint64_t file_size;
};

/* What Arrow's type for a stored column does not tell. */
enum parquet_leaf { LEAF_PLAIN, LEAF_INT96, LEAF_UUID, LEAF_ENUM, LEAF_INTERVAL };

struct parquet_extent {
    int64_t rows, bytes; /* as encoded, but not compressed */
};

/* Each of these handles is given back to `close`. */
struct parquet_handle;

struct parquet_module {
    /* A file's footer, which any thread may then use. `size` is that of the footer as stored. */
    struct parquet_handle *(*read_footer)(struct parquet_port *port, struct ArrowSchema *schema, int *groups,
                                          size_t *size);
    enum parquet_leaf (*leaf)(struct parquet_handle *footer, int leaf);
    bool (*measure)(struct parquet_port *port, struct parquet_handle *footer, int group, struct parquet_extent *extent);
    /* A cursor over some leaves of a row group. INT96 comes in milliseconds, or in nanoseconds that wrap around. */
    struct parquet_handle *(*open_group)(struct parquet_port *port, struct parquet_handle *footer, int group,
                                         const int *leaves, size_t count, bool in_nanoseconds);
    /* Gives just so many rows. Release them before the cursor is closed. */
    bool (*read_rows)(struct parquet_handle *cursor, int64_t rows, struct ArrowArray *batch);

    /* These take what they are given of the C data interface. `codec` is one of Arrow's names. */
    struct parquet_handle *(*open_writer)(struct parquet_port *port, struct ArrowSchema *schema, const char *codec);
    /* For any thread. Writes a file of one row group to the port, and gives its footer. */
    struct parquet_handle *(*encode_group)(struct parquet_port *port, struct parquet_handle *writer,
                                           struct ArrowArray *batches, size_t count, size_t *footer_size);
    /* Lists that row group in the writer's own footer, as lying `shift` bytes further on. */
    bool (*add_group)(struct parquet_port *port, struct parquet_handle *writer, struct parquet_handle *footer,
                      int64_t shift);
    bool (*write_footer)(struct parquet_port *port, struct parquet_handle *writer);

    void (*close)(struct parquet_handle *handle); /* accepts NULL */
};

/* The module's one symbol. Its number changes with this file. */
const struct parquet_module *weir_parquet_module_1(void);
