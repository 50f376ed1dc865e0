#include "data/hash/extent.h"

bool extent_write(struct temp_file_set *temp_files, struct span bytes, struct extent *extent, struct weir_error *error)
{
    struct temp_file *temp_file = temp_files_enter(temp_files, error);
    if (!temp_file)
        return false;
    extent->file = temp_file->file;
    extent->offset = temp_file->size;
    bool written = temp_file_append(temp_file, bytes.bytes, bytes.length, error);
    temp_file_leave(temp_file);
    return written;
}
