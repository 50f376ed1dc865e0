/* The zip archive that a workbook is, read and written through base/file.h. It must not move while it is open. */
#pragma once

#include "base/file.h"

#include <zip.h>

/* Some bytes of a file, as libzip reads them. */
struct zip_window {
    struct archive *archive;
    struct file *file;
    uint64_t start, size, position;
};

struct archive {
    const char *path;
    struct file *file; /* NULL for a new one */
    zip_t *zip;
    bool is_old; /* it is no zip archive, but an old Office file; only `file` is open */
    struct zip_window old, saved;
    const _Atomic bool *stopping;
    struct weir_error file_error; /* why a file could not be read or written, if that is what went wrong */
    zip_error_t source_error;
};

/* `path` is borrowed. Close it even if these fail. */
bool archive_open(struct archive *archive, struct weir_host *host, const char *path, struct weir_error *error);
bool archive_open_empty(struct archive *archive, const char *path, struct weir_error *error);
void archive_close(struct archive *archive);
/* The part's index, or -1. */
zip_int64_t archive_find(const struct archive *archive, const char *part);
/* Fails with the file's own error, or else with "NAME is damaged: cause". */
bool archive_fail(const struct archive *archive, struct weir_error *error, const char *format, ...) WEIR_PRINTF(3, 4);

/* Adds or replaces a part, which can no longer be read. `bytes` is borrowed until the archive is closed. */
bool archive_put(struct archive *archive, const char *part, struct zip_window *bytes, struct weir_error *error);
/* Writes the archive with its changes to another file, and leaves its own as it was. Only closing may follow. */
bool archive_save(struct archive *archive, struct file *file, const _Atomic bool *stopping, struct weir_error *error);

/* Whether a file starts as a zip archive or an old Office file does. */
bool starts_like_workbook(struct weir_host *host, const char *path);
