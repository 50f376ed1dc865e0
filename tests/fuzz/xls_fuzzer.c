/* Reads every cell of an .xls file. An input that does not begin as one is taken for the records inside. */
#include "io/xlsx/sheet_reader.h"
#include "workbooks/made_xls.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct weir_host *host = weir_host_create();
    struct weir_text file = {.memory = &host->memory};
    if (size && data[0] == 0xd0)
        weir_text_append(&file, (const char *)data, size);
    else
        add_compound_file(&file, (struct span){(const char *)data, MIN(size, MAX_MADE_STREAM)});
    int descriptor = memfd_create("xls", 0);
    if (write(descriptor, file.bytes, file.length) < 0)
        abort();
    struct weir_label path = weir_label_format("/proc/self/fd/%d", descriptor);
    struct weir_error error = {0};
    struct workbook workbook;
    bool fine = workbook_read(&workbook, &host->memory, NULL, path.text, &error);
    for (size_t sheet = 0; fine && sheet < workbook.sheet_count; sheet++) {
        struct sheet_reader reader;
        char room[FORMAT_ROOM];
        fine = sheet_reader_open(&reader, &workbook, &workbook.sheets[sheet], (struct sheet_reading){0}, &error);
        while (fine && (fine = sheet_reader_next(&reader, &error)) && reader.has_row)
            WEIR_EACH (cell, reader.cells, reader.cell_count)
                sheet_cell_text(&reader, cell, TYPE_OF(WEIR_TEXT), 0, room);
        sheet_reader_close(&reader);
    }
    workbook_release(&workbook);
    weir_text_free(&file);
    close(descriptor);
    if (memory_used(&host->memory) || (!fine && !error.message[0]))
        abort();
    weir_host_destroy(host);
    return 0;
}
