/* Encodings other than UTF-8, by iconv's names. Reading goes through stream_add_decoding. */
#pragma once

#include "values/value.h"

#include <iconv.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Suggestions for forms; NULL-terminated. */
extern const char *const common_encodings[];

/* Gives iconv's name for what a user wrote, or NULL for UTF-8. False for an encoding that is not known.
 * UTF-16 and UTF-32 with no byte order are little-endian, and `*wants_mark` says that they begin with a mark. */
bool encoding_resolve(const char *written, const char **encoding, bool *wants_mark, struct weir_error *error);

/* False leaves `*converter` NULL. */
bool converter_open(iconv_t *converter, const char *to, const char *from, struct weir_error *error);
/* Accepts NULL. */
void converter_close(iconv_t converter);

/* Appends UTF-8 text in the converter's encoding. If it has no place for some character, `*stopped_at` is left
 * below the text's length. False when out of memory. */
bool encode_text(iconv_t converter, struct span text, struct weir_text *out, size_t *stopped_at);
