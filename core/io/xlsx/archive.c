#include "io/xlsx/archive.h"

#include "base/host.h"

#include <stdio.h>
#include <string.h>

#define ZIP_SIGNATURE "PK\3\4"
#define OLD_OFFICE_SIGNATURE "\xd0\xcf\x11\xe0"
enum { HEAD_BYTES = 2048, DEFLATE_LEVEL = 3 };

static zip_int64_t fail_source(struct archive *archive)
{
    zip_error_set(&archive->source_error, ZIP_ER_READ, 0);
    return -1;
}

static zip_int64_t read_window(struct zip_window *window, void *bytes, zip_uint64_t wanted)
{
    size_t size = MIN(wanted, window->size - window->position);
    if (size &&
        !file_read_at(window->file, bytes, size, window->start + window->position, &window->archive->file_error))
        return fail_source(window->archive);
    window->position += size;
    return (zip_int64_t)size;
}

static zip_int64_t write_saved(struct archive *archive, const void *bytes, zip_uint64_t size)
{
    struct zip_window *saved = &archive->saved;
    if (*archive->stopping ? !weir_fail(&archive->file_error, "cancelled")
                           : !file_write_at(saved->file, bytes, size, saved->position, &archive->file_error))
        return fail_source(archive);
    saved->position += size;
    saved->size = MAX(saved->size, saved->position);
    return (zip_int64_t)size;
}

static zip_int64_t seek_window(struct zip_window *window, void *data, zip_uint64_t length)
{
    zip_int64_t position =
        zip_source_seek_compute_offset(window->position, window->size, data, length, &window->archive->source_error);
    if (position < 0)
        return -1;
    window->position = (uint64_t)position;
    return 0;
}

static zip_int64_t serve_window(void *context, void *data, zip_uint64_t length, zip_source_cmd_t command)
{
    struct zip_window *window = context;
    struct archive *archive = window->archive;
    switch (command) {
    case ZIP_SOURCE_READ:
        return read_window(window, data, length);
    case ZIP_SOURCE_SEEK:
        return seek_window(window, data, length);
    case ZIP_SOURCE_TELL:
        return (zip_int64_t)window->position;
    case ZIP_SOURCE_WRITE:
        return write_saved(archive, data, length);
    case ZIP_SOURCE_SEEK_WRITE:
        return seek_window(&archive->saved, data, length);
    case ZIP_SOURCE_TELL_WRITE:
        return (zip_int64_t)archive->saved.position;
    case ZIP_SOURCE_STAT:
        ((zip_stat_t *)data)->size = window->size;
        ((zip_stat_t *)data)->valid |= ZIP_STAT_SIZE;
        return sizeof(zip_stat_t);
    case ZIP_SOURCE_ERROR:
        return zip_error_to_data(&archive->source_error, data, length);
    case ZIP_SOURCE_SUPPORTS:
        return window == &archive->old ? ZIP_SOURCE_SUPPORTS_WRITABLE : ZIP_SOURCE_SUPPORTS_READABLE;
    default:
        return 0;
    }
}

static bool check_signature(struct file *file, bool *is_old, struct weir_error *error)
{
    char head[HEAD_BYTES + 1] = {0};
    if (!file_is_regular(file))
        return weir_fail(error, "%s is not a file, and a workbook cannot be read from a pipe", file_name(file));
    if (!file_read_at(file, head, MIN(file_size(file), HEAD_BYTES), 0, error))
        return false;
    *is_old = weir_starts_with(head, OLD_OFFICE_SIGNATURE);
    if (*is_old || weir_starts_with(head, ZIP_SIGNATURE))
        return true;
    /* Many programs export such files under the name .xls, since Excel opens them. */
    const char *what = head[0] == '\t' && head[1] <= '\b' && head[2] && !head[3]
                           ? "a bare sheet of an early Excel; save it as .xlsx"
                       : strstr(head, "<?mso-application") || strstr(head, "<Workbook")
                           ? "an XML spreadsheet, not a workbook; open it in a spreadsheet and save it as .xlsx"
                       : strcasestr(head, "<html") || strcasestr(head, "<table") || strstr(head, "MIME-Version:")
                           ? "a web page (HTML), not a workbook; open it in a spreadsheet and save it as .xlsx"
                           : "not an Excel workbook; if it is text, read it with csv_source";
    return weir_fail(error, "%s is %s", file_name(file), what);
}

static bool open_zip(struct archive *archive, int flags, struct weir_error *error)
{
    archive->old = (struct zip_window){archive, archive->file, .size = archive->file ? file_size(archive->file) : 0};
    zip_error_t cause;
    zip_error_init(&cause);
    zip_source_t *source = zip_source_function_create(serve_window, &archive->old, &cause);
    archive->zip = source ? zip_open_from_source(source, flags, &cause) : NULL;
    if (!archive->zip) {
        zip_source_free(source);
        archive_fail(archive, error, "%s", zip_error_strerror(&cause));
    }
    zip_error_fini(&cause);
    return archive->zip != NULL;
}

bool archive_open(struct archive *archive, struct weir_host *host, const char *path, struct weir_error *error)
{
    *archive = (struct archive){.path = path, .file = file_open(host, path, error)};
    return archive->file && check_signature(archive->file, &archive->is_old, error) &&
           (archive->is_old || open_zip(archive, 0, error));
}

bool archive_open_empty(struct archive *archive, const char *path, struct weir_error *error)
{
    *archive = (struct archive){.path = path};
    return open_zip(archive, ZIP_CREATE | ZIP_TRUNCATE, error);
}

void archive_close(struct archive *archive)
{
    if (archive->zip)
        zip_discard(archive->zip);
    file_close(archive->file);
    *archive = (struct archive){0};
}

zip_int64_t archive_find(const struct archive *archive, const char *part)
{
    /* Only the exact name is hashed. */
    zip_int64_t index = zip_name_locate(archive->zip, part, 0);
    return index >= 0 ? index : zip_name_locate(archive->zip, part, ZIP_FL_NOCASE);
}

bool archive_fail(const struct archive *archive, struct weir_error *error, const char *format, ...)
{
    if (archive->file_error.message[0]) {
        *error = archive->file_error;
        return false;
    }
    char cause[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    return weir_fail(error, "%s is damaged or cut short: %s", archive->path, cause);
}

static bool fail_to_write(const struct archive *archive, struct weir_error *error)
{
    *error = archive->file_error;
    return !error->message[0] && weir_fail(error, "cannot write %s: %s", archive->path, zip_strerror(archive->zip));
}

bool archive_put(struct archive *archive, const char *part, struct zip_window *bytes, struct weir_error *error)
{
    bytes->archive = archive;
    zip_source_t *source = zip_source_function(archive->zip, serve_window, bytes);
    zip_int64_t index = archive_find(archive, part);
    if (source && index < 0)
        index = zip_file_add(archive->zip, part, source, 0);
    else if (!source || zip_file_replace(archive->zip, (zip_uint64_t)index, source, 0) != 0)
        index = -1;
    if (index < 0)
        zip_source_free(source);
    return (index >= 0 &&
            zip_set_file_compression(archive->zip, (zip_uint64_t)index, ZIP_CM_DEFLATE, DEFLATE_LEVEL) == 0) ||
           fail_to_write(archive, error);
}

bool archive_save(struct archive *archive, struct file *file, const _Atomic bool *stopping, struct weir_error *error)
{
    archive->saved = (struct zip_window){.archive = archive, .file = file};
    archive->stopping = stopping;
    if (zip_close(archive->zip) != 0)
        return fail_to_write(archive, error);
    archive->zip = NULL;
    return true;
}

bool starts_like_workbook(struct weir_host *host, const char *path)
{
    struct weir_error ignored;
    struct file *file = file_open(host, path, &ignored);
    bool is_old, is_workbook = file && check_signature(file, &is_old, &ignored);
    file_close(file);
    return is_workbook;
}
