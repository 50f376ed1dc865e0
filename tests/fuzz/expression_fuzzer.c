/* Any text must compile and evaluate, or fail with a message and a spot inside it; and nothing may leak. */
#include "base/host.h"
#include "weir/expression.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct weir_field fields[] = {
        {"i", {.kind = WEIR_INT}},
        {"d", {.kind = WEIR_DECIMAL, .precision = 9, .scale = 2}},
        {"w", {.kind = WEIR_DECIMAL, .precision = 38, .scale = 10}},
        {"f", {.kind = WEIR_FLOAT}},
        {"t", {.kind = WEIR_TEXT}},
        {"b", {.kind = WEIR_BOOL}},
        {"y", {.kind = WEIR_BYTES}},
        {"s", {.kind = WEIR_TIMESTAMP}},
        {"n", {.kind = WEIR_INT}},
    };
    const char *const cells[WEIR_COUNT(fields)] = {
        "-7",   "19.99", "1234567890123456789012345678.5", "0.25", " Zoë, 12;3",
        "true", "00ff",  "2024-02-29 13:45:07.25"};
    const struct weir_expression_scope scope = {
        .schema = &(struct weir_schema){.fields = fields, .count = WEIR_COUNT(fields)},
        .parameters = &(struct weir_parameter){.name = "p", .value = "2026-01-31"},
        .parameter_count = 1};
    struct weir_host *host = weir_host_create();
    char *text = strndup((const char *)data, size);
    if (!host || !text)
        abort();
    struct weir_memory *memory = weir_host_memory(host);
    struct weir_expression_result result;
    struct weir_expression_error error;
    if (!weir_expression_evaluate(memory, &scope, text, cells, &result, &error)) {
        if (!error.cause.message[0] || error.offset + error.length > strlen(text))
            abort();
        weir_expression_point(&result.text, text, &error);
    }
    weir_text_free(&result.text);
    if (memory_used(memory))
        abort();
    free(text);
    weir_host_destroy(host);
    return 0;
}
