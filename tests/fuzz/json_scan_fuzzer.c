/* The input is JSON, or nearly. */
#include "formats/oracles.h"

#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct weir_host *host = weir_host_create();
    const char *difference = check_json_text(host, (struct span){(const char *)data, size});
    if (difference) {
        fprintf(stderr, "%s\n", difference);
        abort();
    }
    weir_host_destroy(host);
    return 0;
}
