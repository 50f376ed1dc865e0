#include "data/json/json_text.h"
#include "formats/oracles.h"

#include <jansson.h>

static const char *compare_string(struct weir_memory *memory, struct span written, const json_t *expected)
{
    char *decoded = weir_alloc(memory, written.length);
    const char *end = json_unescape(decoded, (struct span){written.bytes + 1, written.length - 2});
    bool is_same = end && spans_match((struct span){decoded, (size_t)(end - decoded)},
                                      (struct span){json_string_value(expected), json_string_length(expected)});
    weir_free(decoded);
    return is_same ? NULL : "the string is decoded otherwise";
}

const char *check_json_text(struct weir_host *host, struct span text)
{
    struct weir_text copy = {.memory = weir_host_memory(host)}, compact = copy;
    weir_text_append(&copy, text.bytes, text.length);
    const size_t flags = JSON_DECODE_ANY | JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL;
    struct json_cursor cursor = {.at = copy.bytes, .end = copy.bytes + copy.length};
    json_error_t refusal;
    json_t *expected = json_loadb(copy.bytes, copy.length, flags, &refusal);
    bool is_valid = json_pass_value(&cursor) && json_pass_end(&cursor) && utf8_is_valid(copy.bytes, copy.length);
    const char *difference = NULL;
    if (expected && is_valid) {
        json_add_compact(&compact, (struct span){copy.bytes, copy.length});
        json_t *again = json_loadb(compact.bytes, compact.length, flags, NULL);
        difference = !json_equal(expected, again) ? "it changes when its spaces are dropped"
                     : json_is_string(expected)
                         ? compare_string(copy.memory, (struct span){compact.bytes, compact.length}, expected)
                         : NULL;
        json_decref(again);
    } else if (expected) {
        /* Jansson nests deeper, and passes over a NUL after a number. */
        difference = cursor.depth == JSON_MAX_DEPTH || memchr(copy.bytes, '\0', copy.length) ? NULL : "weir refuses it";
    } else if (is_valid) {
        /* Jansson also refuses valid JSON that it cannot hold. */
        enum json_error_code code = json_error_code(&refusal);
        bool is_unheld = code == json_error_numeric_overflow || code == json_error_null_byte_in_key ||
                         strstr(refusal.text, "invalid Unicode");
        difference = is_unheld ? NULL : "jansson refuses it";
    }
    json_decref(expected);
    weir_text_free(&copy);
    weir_text_free(&compact);
    return difference;
}
