#include "io/files/encoding.h"

#include "base/characters.h"
#include "io/files/byte_stream.h"

#include <errno.h>
#include <string.h>
#include <strings.h>

/* More than any one character takes, in any encoding. */
enum { CHARACTER_ROOM = 16 };

const char *const common_encodings[] = {"utf-8",        "windows-1252", "iso-8859-1", "utf-16",
                                        "windows-1250", "windows-1251", "macintosh",  "cp850",
                                        "cp932",        "gb18030",      NULL};

static bool converter_open(iconv_t *converter, const char *to, const char *from, struct weir_error *error)
{
    *converter = iconv_open(to, from);
    if ((intptr_t)*converter != -1)
        return true;
    *converter = NULL;
    return weir_fail_setting(error, "encoding", "the encoding %s is not known; `iconv -l` lists those that are",
                             strcmp(to, "UTF-8") == 0 ? from : to);
}

static void converter_close(iconv_t converter)
{
    if (converter)
        iconv_close(converter);
}

bool encoding_resolve(const char *written, const char **encoding, bool *wants_bom, struct weir_error *error)
{
    static const struct {
        const char *written, *encoding;
        bool wants_bom;
    } aliases[] = {{"", NULL, false},
                   {"utf-8", NULL, false},
                   {"utf8", NULL, false},
                   {"utf-8-sig", NULL, true},
                   {"utf-16", "UTF-16LE", true},
                   {"utf16", "UTF-16LE", true},
                   {"unicode", "UTF-16LE", true},
                   {"utf-32", "UTF-32LE", true},
                   {"utf32", "UTF-32LE", true},
                   {"utf-16-le", "UTF-16LE", false},
                   {"utf-16-be", "UTF-16BE", false},
                   {"latin-1", "ISO-8859-1", false}};
    *encoding = written;
    *wants_bom = false;
    for (size_t index = 0; index < WEIR_COUNT(aliases); index++) {
        if (strcasecmp(written, aliases[index].written) == 0) {
            *encoding = aliases[index].encoding;
            *wants_bom = aliases[index].wants_bom;
            return true;
        }
    }
    if (strchr(written, '/'))
        return weir_fail_setting(error, "encoding", "%s would drop or change characters; name the encoding alone",
                                 written);
    iconv_t converter;
    bool known = converter_open(&converter, "UTF-8", written, error);
    converter_close(converter);
    return known;
}

/* iconv succeeds even where it writes a look-alike, or nothing. Gives how much of `text` reads back the same. */
static size_t length_kept(iconv_t back, struct span encoded, struct span text)
{
    char *from = (char *)encoded.bytes;
    size_t left = encoded.length, same = 0;
    iconv(back, NULL, NULL, NULL, NULL);
    for (bool has_more = true; has_more;) {
        char decoded[16 * KILOBYTE], *to = decoded;
        size_t room = sizeof decoded - CHARACTER_ROOM;
        has_more = iconv(back, &from, &left, &to, &room) == (size_t)-1 && errno == E2BIG;
        room += CHARACTER_ROOM;
        if (!has_more)
            iconv(back, NULL, NULL, &to, &room);
        const char *at = decoded;
        for (; at < to && same < text.length && *at == text.bytes[same]; at++)
            same++;
        has_more &= at == to;
    }
    while (same > 0 && same < text.length && is_continuation(text.bytes[same]))
        same--;
    return same;
}

static bool convert_text(iconv_t converter, struct span *text, struct weir_text *out)
{
    char *from = (char *)text->bytes;
    size_t left = text->length;
    for (bool needs_room = true; needs_room;) {
        if (!WEIR_RESERVE(out->memory, out->bytes, out->capacity, out->length + 2 * left + 2 * CHARACTER_ROOM))
            return false;
        char *to = out->bytes + out->length;
        size_t room = out->capacity - out->length - CHARACTER_ROOM;
        needs_room = iconv(converter, &from, &left, &to, &room) == (size_t)-1 && errno == E2BIG;
        room += CHARACTER_ROOM;
        if (!needs_room)
            iconv(converter, NULL, NULL, &to, &room); /* each piece ends in the first shift state */
        out->length = (size_t)(to - out->bytes);
    }
    text->length -= left;
    return true;
}

/* The converters are not kept, since hundreds of files would each keep them for every thread. */
bool encode_text(const char *encoding, struct span text, struct weir_text *out, size_t *stopped_at,
                 struct weir_error *error)
{
    iconv_t forth = NULL, back = NULL;
    bool holds_all = strncasecmp(encoding, "UTF", strlen("UTF")) == 0;
    bool fine = converter_open(&forth, encoding, "UTF-8", error) &&
                (holds_all || converter_open(&back, "UTF-8", encoding, error)) && convert_text(forth, &text, out);
    *stopped_at = fine && back ? length_kept(back, (struct span){out->bytes, out->length}, text) : text.length;
    converter_close(forth);
    converter_close(back);
    return fine;
}

struct decoding_stream {
    struct byte_stream stream;
    iconv_t converter;
    size_t unit;          /* the bytes in a line end, and so how far to step over what cannot be read */
    bool passes_controls; /* Windows reads a byte that windows-1252 leaves unused as the control of that number */
    char decoded[4 * STREAM_STEP];
    size_t start, end;
};

static bool decode_more(struct decoding_stream *decoding, bool *ended, struct weir_error *error)
{
    struct byte_stream *inner = decoding->stream.inner;
    struct span input;
    if (!stream_peek(inner, STREAM_STEP, &input, error))
        return false;
    char *from = (char *)input.bytes, *to = decoding->decoded;
    size_t left = input.length, room = sizeof decoding->decoded;
    *ended = left == 0;
    if (*ended)
        iconv(decoding->converter, NULL, NULL, &to, &room);
    while (left > 0 && iconv(decoding->converter, &from, &left, &to, &room) == (size_t)-1) {
        if (errno == E2BIG || room == 0 || (errno == EINVAL && left < input.length))
            break;
        bool is_control = decoding->passes_controls && (uint8_t)*from < 0xA0;
        if (is_control && room < 2)
            break;
        to = is_control ? mempcpy(to, (char[]){'\xc2', *from}, 2) : mempcpy(to, "\xff", 1);
        room -= 1 + is_control;
        from += MIN(left, decoding->unit);
        left -= MIN(left, decoding->unit);
    }
    stream_skip(inner, input.length - left);
    decoding->start = 0;
    decoding->end = (size_t)(to - decoding->decoded);
    return true;
}

static bool produce_decoded(struct byte_stream *stream, char *out, size_t size, size_t *got, struct weir_error *error)
{
    struct decoding_stream *decoding = (struct decoding_stream *)stream;
    for (bool ended = false; decoding->start == decoding->end && !ended;)
        if (!decode_more(decoding, &ended, error))
            return false;
    *got = MIN(size, decoding->end - decoding->start);
    memcpy(out, decoding->decoded + decoding->start, *got);
    decoding->start += *got;
    return true;
}

static void destroy_decoding(struct byte_stream *stream)
{
    converter_close(((struct decoding_stream *)stream)->converter);
}

/* Four NUL bytes make four, two or one NUL characters. */
static size_t unit_of(iconv_t converter)
{
    char zeros[4] = {0}, decoded[CHARACTER_ROOM], *from = zeros, *to = decoded;
    size_t left = sizeof zeros, room = sizeof decoded;
    iconv(converter, &from, &left, &to, &room);
    iconv(converter, NULL, NULL, NULL, NULL);
    return to > decoded ? MAX(1, sizeof zeros / (size_t)(to - decoded)) : 1;
}

bool stream_add_decoding(struct byte_stream **stream, const char *encoding, struct weir_error *error)
{
    struct decoding_stream *decoding = stream_add(stream, sizeof *decoding);
    if (!decoding || !converter_open(&decoding->converter, "UTF-8", encoding, error))
        return false;
    decoding->passes_controls = strcasestr(encoding, "1252") != NULL;
    decoding->stream.produce = produce_decoded;
    decoding->stream.destroy = destroy_decoding;
    decoding->unit = unit_of(decoding->converter);
    return true;
}
