/* The values of a Parquet column, as Arrow hands them over, and what they become in weir. */
#pragma once

#include "data/columns/column.h"
#include "io/parquet/module.h"

/* Code goes by their order: numbers, then times, then bytes, then what holds others. */
enum stored_shape {
    STORED_NULL,
    STORED_BOOL,
    STORED_SIGNED,
    STORED_UNSIGNED,
    STORED_FLOAT,
    STORED_DECIMAL,
    STORED_DATE,
    STORED_TIME,
    STORED_TIMESTAMP,
    STORED_TEXT,
    STORED_BYTES,
    STORED_UUID,
    STORED_INTERVAL,
    STORED_LIST,
    STORED_MAP,
    STORED_STRUCT
};

struct stored_type {
    const char *name;
    enum stored_shape shape;
    struct weir_type type;    /* that it is read as, unless another is declared */
    size_t width;             /* of a value, in bytes; 0 if it varies */
    unsigned scale;           /* digits after the point, of a decimal or of seconds */
    bool has_int96;           /* it, or something in it */
    int first_leaf, end_leaf; /* the file's columns that hold it */
    struct stored_type *children;
    size_t child_count;
};

struct stored_values {
    const struct stored_type *type;
    const struct ArrowArray *array;
    /* With INT96, the same values as nanoseconds that wrap around. Neither reading is exact alone. */
    const struct ArrowArray *nanoseconds;
};

/* `first_leaf` is set already. The error does not name the file. */
bool stored_type_read(struct stored_type *type, const struct ArrowSchema *schema, struct parquet_handle *footer,
                      struct weir_arena *arena, struct weir_error *error);

/* The fast way. It leaves `out` empty unless `type` holds every value as it is. False when out of memory. */
bool stored_to_column(struct column *out, struct weir_memory *memory, struct stored_values values,
                      struct weir_type type);
/* Appends any value exactly, or gives false for NULL. Bytes are not encoded, and nested values are JSON. */
bool stored_to_text(struct weir_text *text, struct stored_values values, int64_t row);
