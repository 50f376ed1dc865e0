#include "workbooks/archive.h"

#include "base/host.h"

#include <stdio.h>
#include <string.h>

#define ZIP_SIGNATURE "PK\3\4"
#define OLD_OFFICE_SIGNATURE "\xd0\xcf\x11\xe0"
enum { SIGNATURE_BYTES = 4 };

static zip_int64_t read_source(struct archive *archive, void *bytes, zip_uint64_t wanted)
{
    size_t size = MIN(wanted, file_size(archive->file) - archive->position);
    if (!file_read_at(archive->file, bytes, size, archive->position, &archive->read_error)) {
        zip_error_set(&archive->source_error, ZIP_ER_READ, 0);
        return -1;
    }
    archive->position += size;
    return (zip_int64_t)size;
}

static zip_int64_t serve_source(void *context, void *data, zip_uint64_t length, zip_source_cmd_t command)
{
    struct archive *archive = context;
    zip_int64_t position;
    switch (command) {
    case ZIP_SOURCE_READ:
        return read_source(archive, data, length);
    case ZIP_SOURCE_SEEK:
        position = zip_source_seek_compute_offset(archive->position, file_size(archive->file), data, length,
                                                  &archive->source_error);
        archive->position = position < 0 ? archive->position : (uint64_t)position;
        return position < 0 ? -1 : 0;
    case ZIP_SOURCE_TELL:
        return (zip_int64_t)archive->position;
    case ZIP_SOURCE_STAT:
        ((zip_stat_t *)data)->size = file_size(archive->file);
        ((zip_stat_t *)data)->valid |= ZIP_STAT_SIZE;
        return sizeof(zip_stat_t);
    case ZIP_SOURCE_ERROR:
        return zip_error_to_data(&archive->source_error, data, length);
    case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_SEEKABLE;
    default:
        return 0;
    }
}

static bool read_signature(struct file *file, char signature[SIGNATURE_BYTES], struct weir_error *error)
{
    memset(signature, 0, SIGNATURE_BYTES);
    return file_read_at(file, signature, MIN(file_size(file), SIGNATURE_BYTES), 0, error);
}

static bool check_signature(struct file *file, struct weir_error *error)
{
    char signature[SIGNATURE_BYTES];
    if (!file_is_regular(file))
        return weir_fail(error, "%s is not a file, and a workbook cannot be read from a pipe", file_name(file));
    if (!read_signature(file, signature, error))
        return false;
    if (memcmp(signature, OLD_OFFICE_SIGNATURE, SIGNATURE_BYTES) == 0)
        return weir_fail(error, "%s is an old .xls workbook, or has a password; save it as .xlsx with none",
                         file_name(file));
    return memcmp(signature, ZIP_SIGNATURE, SIGNATURE_BYTES) == 0 ||
           weir_fail(error, "%s is not an Excel workbook; if it is text, read it with csv_source", file_name(file));
}

bool archive_open(struct archive *archive, struct weir_host *host, const char *path, struct weir_error *error)
{
    *archive = (struct archive){.file = file_open(host, path, error)};
    if (!archive->file || !check_signature(archive->file, error))
        return false;
    zip_error_t cause;
    zip_error_init(&cause);
    zip_source_t *source = zip_source_function_create(serve_source, archive, &cause);
    archive->zip = source ? zip_open_from_source(source, ZIP_RDONLY, &cause) : NULL;
    if (!archive->zip) {
        zip_source_free(source);
        archive_fail(archive, error, "%s", zip_error_strerror(&cause));
    }
    zip_error_fini(&cause);
    return archive->zip != NULL;
}

void archive_close(struct archive *archive)
{
    if (archive->zip)
        zip_discard(archive->zip);
    file_close(archive->file);
    *archive = (struct archive){0};
}

bool archive_fail(const struct archive *archive, struct weir_error *error, const char *format, ...)
{
    if (archive->read_error.message[0]) {
        *error = archive->read_error;
        return false;
    }
    char cause[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    return weir_fail(error, "%s is damaged or cut short: %s", file_name(archive->file), cause);
}

bool starts_like_workbook(struct weir_host *host, const char *path)
{
    struct weir_error ignored;
    char signature[SIGNATURE_BYTES];
    struct file *file = file_open(host, path, &ignored);
    bool is_zip =
        file && read_signature(file, signature, &ignored) && memcmp(signature, ZIP_SIGNATURE, SIGNATURE_BYTES) == 0;
    file_close(file);
    return is_zip;
}
