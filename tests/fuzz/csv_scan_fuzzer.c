/* The first byte picks the delimiter and the number of columns; the rest is CSV. */
#include "formats/oracles.h"

#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;
    struct weir_host *host = weir_host_create();
    const char *difference = check_csv_split(host, (struct span){(const char *)data + 1, size - 1},
                                             ",;\t|"[data[0] % 4], 1 + data[0] / 4 % 4);
    if (difference) {
        fprintf(stderr, "%s\n", difference);
        abort();
    }
    weir_host_destroy(host);
    return 0;
}
