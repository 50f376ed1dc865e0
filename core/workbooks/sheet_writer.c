/* In its constant-memory mode, libxlsxwriter prints each finished row to a stream, and copies those into the archive at
 * the end. It never checks that a write succeeded. So each batch's rows are caught in memory and passed on from here,
 * which is also where long floats get their digits; and the archive is read through once before it is trusted. */
#include "workbooks/sheet_writer.h"

#include "base/characters.h"
#include "base/file_alias.h"
#include "formats/table_sample.h"
#include "workbooks/serial_dates.h"
#include "workbooks/sheet_cells.h"
#include "workbooks/xml_part.h"

#include <errno.h>

#define COPY_BYTES (256 * KILOBYTE)
enum { NAME_MOST_CHARACTERS = 31 };

bool sheet_name_is_valid(const char *name)
{
    size_t length = strlen(name);
    for (const unsigned char *byte = (const unsigned char *)name; *byte; byte++)
        if (*byte < ' ' || strchr("[]:*?/\\", *byte))
            return false;
    return length && utf16_unit_count(name, length) <= NAME_MOST_CHARACTERS && name[0] != '\'' &&
           name[length - 1] != '\'' && strcasecmp(name, "History") != 0;
}

bool sheet_writer_open(struct sheet_writer *writer, struct weir_memory *memory, const struct weir_schema *schema,
                       const char *sheet_name, const char *temp_dir, struct weir_error *error)
{
    *writer = (struct sheet_writer){.schema = schema,
                                    .host = memory->host,
                                    .draft = file_create_spill(memory->host, temp_dir, error),
                                    .formats = weir_alloc(memory, 2 * schema->count * sizeof(lxw_format *)),
                                    .text.memory = memory,
                                    .long_floats.memory = memory};
    if (!writer->draft || !writer->formats)
        return false;
    lxw_workbook_options options = {.constant_memory = LXW_TRUE, .tmpdir = (char *)temp_dir};
    writer->workbook = workbook_new_opt(file_alias(writer->draft).text, &options);
    writer->sheet = writer->workbook ? workbook_add_worksheet(writer->workbook, sheet_name) : NULL;
    return writer->sheet ? sheet_format_columns(writer)
                         : weir_fail(error, "cannot begin a workbook in %s: %s", temp_dir, strerror(errno));
}

bool sheet_writer_add_header(struct sheet_writer *writer, struct weir_error *error)
{
    lxw_format *bold = workbook_add_format(writer->workbook);
    if (!bold)
        return false;
    format_set_bold(bold);
    worksheet_freeze_panes(writer->sheet, 1, 0);
    for (size_t column = 0; column < writer->schema->count; column++)
        if (!sheet_write_text(writer, column, span_of(writer->schema->fields[column].name), bold, error))
            return false;
    writer->rows++;
    return true;
}

static bool write_cells(struct sheet_writer *writer, const struct batch *batch, struct weir_error *error)
{
    for (uint32_t row = 0; row < batch->rows; row++, writer->rows++) {
        if (writer->rows == SHEET_MOST_ROWS)
            return weir_fail(error, "a sheet holds only %s rows; send fewer, or write CSV",
                             weir_count_label(SHEET_MOST_ROWS).text);
        for (size_t column = 0; column < batch->column_count; column++) {
            struct value value = column_get(&batch->columns[column], row);
            if (!sheet_write_value(writer, column, &value, error))
                return error->message[0] && weir_fail_within(error, "row %u, column %s", writer->rows + 1,
                                                             writer->schema->fields[column].name);
        }
    }
    return true;
}

static ssize_t catch_rows(void *xml, const char *bytes, size_t size)
{
    weir_text_append(xml, bytes, size);
    return (ssize_t)size;
}

/* Text cannot hold a stand-in, since its angle brackets are escaped. */
static bool pass_rows_on(const char *xml, const char *long_floats, FILE *stream, struct weir_error *error)
{
    bool written = true;
    for (size_t length; *long_floats; long_floats += length + 1) {
        const char *stand_in = strstr(xml, STAND_IN_XML);
        if (!stand_in)
            return weir_fail(error, "this version of libxlsxwriter cannot be made to write floats exactly");
        length = strcspn(long_floats, " ");
        written &= fprintf(stream, "%.*s<v>%.*s</v>", (int)(stand_in - xml), xml, (int)length, long_floats) >= 0;
        xml = stand_in + strlen(STAND_IN_XML);
    }
    return (written && fputs(xml, stream) >= 0 && fflush(stream) == 0) ||
           weir_fail(error, "cannot write a temporary file: %s", strerror(errno));
}

bool sheet_writer_add_rows(struct sheet_writer *writer, const struct batch *batch, struct weir_error *error)
{
    struct weir_text xml = {.memory = writer->text.memory};
    FILE *stream = writer->sheet->file, *catcher = fopencookie(&xml, "w", (cookie_io_functions_t){.write = catch_rows});
    if (!catcher)
        return false;
    writer->sheet->file = catcher;
    bool written = write_cells(writer, batch, error);
    lxw_worksheet_write_single_row(writer->sheet);
    writer->sheet->file = stream;
    written = fclose(catcher) == 0 && written && !xml.failed &&
              pass_rows_on(weir_text_string(&xml), weir_text_string(&writer->long_floats), stream, error);
    weir_text_truncate(&writer->long_floats, 0);
    weir_text_free(&xml);
    return written;
}

static bool is_whole(struct archive *archive, struct weir_error *error)
{
    for (zip_int64_t index = 0; index < zip_get_num_entries(archive->zip, 0); index++) {
        const char *name = zip_get_name(archive->zip, (zip_uint64_t)index, 0);
        if (!name || !xml_part_read(&(struct xml_part){0}, archive, name, error))
            return false;
    }
    return true;
}

static bool copy_file(struct file *from, struct file *to, struct weir_memory *memory, struct weir_error *error)
{
    char *bytes = weir_alloc(memory, COPY_BYTES);
    bool copied = bytes != NULL;
    for (uint64_t offset = 0; copied && offset < file_size(from); offset += COPY_BYTES) {
        size_t size = MIN(file_size(from) - offset, COPY_BYTES);
        copied = file_read_at(from, bytes, size, offset, error) && file_write(to, bytes, size, error);
    }
    weir_free(bytes);
    return copied;
}

bool sheet_writer_finish(struct sheet_writer *writer, struct file *file, struct weir_error *error)
{
    lxw_error outcome = workbook_close(writer->workbook);
    writer->workbook = NULL;
    if (outcome)
        return weir_fail(error, "%s Is the folder for temporary files full?", lxw_strerror(outcome));
    struct archive archive;
    bool fine =
        archive_open(&archive, writer->host, file_alias(writer->draft).text, error) && is_whole(&archive, error);
    if (!fine && error->message[0])
        weir_fail_within(error, "the folder for temporary files may be full");
    fine = fine && (!file || copy_file(archive.file, file, writer->text.memory, error));
    archive_close(&archive);
    return fine;
}

void sheet_writer_close(struct sheet_writer *writer)
{
    /* The library closes its stream only when it completes the workbook. */
    if (writer->workbook && writer->sheet) {
        (void)fclose(writer->sheet->optimize_tmpfile);
        writer->sheet->optimize_tmpfile = writer->sheet->file = NULL;
    }
    lxw_workbook_free(writer->workbook);
    file_close(writer->draft);
    weir_free(writer->formats);
    weir_text_free(&writer->text);
    weir_text_free(&writer->long_floats);
}
