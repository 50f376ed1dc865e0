/* The zip archive that a workbook is, read through the file seam. It must not move while it is open. */
#pragma once

#include "base/file.h"

#include <zip.h>

struct archive {
    struct file *file;
    zip_t *zip;
    uint64_t position;
    struct weir_error read_error; /* why the file could not be read, if that is what went wrong */
    zip_error_t source_error;
};

/* Close it even if this fails. */
bool archive_open(struct archive *archive, struct weir_host *host, const char *path, struct weir_error *error);
void archive_close(struct archive *archive);
/* Fails with the file's own error, or else with "NAME is damaged: cause". */
bool archive_fail(const struct archive *archive, struct weir_error *error, const char *format, ...) WEIR_PRINTF(3, 4);

/* Whether a file starts as a zip archive does. */
bool starts_like_workbook(struct weir_host *host, const char *path);
