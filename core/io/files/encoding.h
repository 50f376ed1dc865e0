/* Encodings other than UTF-8, by iconv's names. Reading goes through stream_add_decoding. */
#pragma once

#include "data/values/value.h"

#include <iconv.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Suggestions for forms; NULL-terminated. */
extern const char *const common_encodings[];

/* Gives iconv's name for what a user wrote, or NULL for UTF-8. False for an encoding that is not known.
 * UTF-16 and UTF-32 with no byte order are little-endian, and `*wants_bom` says that they begin with a mark. */
bool encoding_resolve(const char *written, const char **encoding, bool *wants_bom, struct weir_error *error);

/* Writes UTF-8 text, in the encoding, to an empty `out`. If some character would not read back as it is,
 * `*stopped_at` is left at it, below the text's length. */
bool encode_text(const char *encoding, struct span text, struct weir_text *out, size_t *stopped_at,
                 struct weir_error *error);
