/* Bytes in memory, or else at an offset in a file. */
#pragma once

#include "base/spill_file.h"
#include "data/values/value.h"

struct extent {
    char *bytes;
    struct file *file;
    uint64_t offset;
};

/* Puts the bytes on disk, and sets the extent's file and offset. */
bool extent_write(struct temp_file_set *temp_files, struct span bytes, struct extent *extent, struct weir_error *error);
