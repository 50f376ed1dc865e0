#include "base/file_alias.h"

#include "base/file_private.h"

struct weir_label file_alias(const struct file *file)
{
    return weir_label_format("/proc/self/fd/%d", file->descriptor);
}
