/* The input is an SSIS package. It is refused with a message, or gives a project that can be read. */
#include "base/host.h"
#include "weir/import.h"
#include "weir/project.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int file = memfd_create("package", 0);
    if (file < 0 || write(file, data, size) != (ssize_t)size)
        abort();
    struct weir_host *host = weir_host_create();
    struct weir_error error = {0};
    struct weir_text report = {.memory = &host->memory};
    struct weir_import *import = weir_import_package(host, weir_label_format("/proc/self/fd/%d", file).text, &error);
    struct weir_project *project = import ? weir_project_from_text(host, "imported.yaml", import->text, &error) : NULL;
    if (import ? !project : !error.message[0])
        abort();
    if (import)
        weir_import_describe(&report, import);
    weir_text_free(&report);
    weir_project_free(project);
    weir_import_free(import);
    if (memory_used(&host->memory))
        abort();
    weir_host_destroy(host);
    close(file);
    return 0;
}
