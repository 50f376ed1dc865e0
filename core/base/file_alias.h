#pragma once

#include "base/file.h"

/* A path that opens the same file while this one is open, even if it has no name: for a library that takes only paths.
 */
struct weir_label file_alias(const struct file *file);
