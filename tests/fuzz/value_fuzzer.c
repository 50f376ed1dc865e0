/* The first three bytes pick a type and a style; the rest is cells, a line each. */
#include "formats/oracles.h"

#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 3)
        return 0;
    struct weir_type type = {.kind = WEIR_INT + data[0] % (WEIR_BYTES - WEIR_INT)};
    if (type.kind == WEIR_DECIMAL) {
        type.precision = 1 + data[1] % WEIR_MAX_PRECISION;
        type.scale = (uint8_t)(data[0] / 7 % (type.precision + 1));
    }
    struct text_style style = {.decimal_mark = "\0.,"[data[2] % 3],
                               .comma_is_likely = data[2] & 0x10,
                               .dates = data[2] / 3 % 3,
                               .first_year = data[2] & 0x80 ? 1950 : 0};
    struct span cells = {(const char *)data + 3, size - 3};
    struct weir_host *host = weir_host_create();
    const char *difference =
        utf8_is_valid(cells.bytes, cells.length) != utf8_is_valid_portable(cells.bytes, cells.length)
            ? "the two UTF-8 checks differ"
            : check_typed_column(host, cells, type, style);
    if (difference) {
        fprintf(stderr, "%s\n", difference);
        abort();
    }
    weir_host_destroy(host);
    return 0;
}
