#pragma once

#include "io/parquet/library.h"
#include "io/parquet/stored.h"
#include "io/table/file_reader.h"

struct parquet_source {
    struct file_source base;
    struct header_rules header;
    struct text_style style; /* of text that is declared as something else */
};

/* A file whose footer has been read. It must not move. */
struct parquet_file {
    struct file *file;
    struct parquet_handle *footer;
    struct weir_arena arena;
    struct stored_type root;
    struct weir_schema columns;
    int group_count;
    size_t reserved;

    /* In a run. */
    struct file_binding binding;
    bool *is_read; /* for each of its columns */
    size_t users;
};

/* Errors name the file. Close it even if this fails. */
bool parquet_file_open(struct parquet_file *file, struct weir_memory *memory, const char *path,
                       struct header_rules rules, struct weir_error *error);
void parquet_file_close(struct parquet_file *file);

/* Reads one row group, a slice at a time. Start one as {.file, .group, .port}; it must not move. */
struct group_reader {
    struct parquet_file *file;
    int group;
    struct library_port port;
    struct parquet_handle *cursors[2]; /* the second reads INT96 again */
    bool is_open;
};

/* False for a column of the source that nothing looks at, which is left NULL. */
bool column_is_decoded(const struct flow_operator *op, size_t column);
bool group_reader_next(struct group_reader *reader, const struct flow_operator *op, uint32_t rows,
                       struct row_block *block, struct weir_error *error);
void group_reader_close(struct group_reader *reader);
