/* gzip and zstd, read. A file may hold several members or frames end to end. */
#include "io/files/byte_stream.h"

#include "base/reserve.h"
#include "io/files/compress.h"

#include <isa-l/igzip_lib.h>
#include <string.h>
#include <zstd.h>

#define GZIP_MAGIC "\x1f\x8b"
#define ZSTD_MAGIC "\x28\xb5\x2f\xfd"
/* pzstd puts a skippable frame, of this kind and length, before each real one. */
#define PZSTD_MAGIC "\x50\x2a\x4d\x18"
#define PZSTD_LENGTH "\4\0\0\0"

#define HOLDS_AT(span, offset, literal)                                                                                \
    ((span).length >= (offset) + sizeof(literal) - 1 &&                                                                \
     memcmp((span).bytes + (offset), literal, sizeof(literal) - 1) == 0)

/* Shows whatever the stream below has, asking it for more only when it has nothing. */
static bool next_input(struct byte_stream *stream, struct span *input, struct weir_error *error)
{
    struct byte_stream *inner = stream->inner;
    return stream_peek(inner, inner->start < inner->end ? 1 : STREAM_STEP, input, error);
}

static bool fail_cut_short(const struct byte_stream *stream, struct weir_error *error)
{
    return weir_fail(error, "%s is cut short: its compressed data ends too soon", stream->name);
}

struct gzip_stream {
    struct byte_stream stream;
    bool is_bgzf; /* which ends with an empty member */
    struct inflate_state inflater;
};

static void begin_member(struct gzip_stream *gzip, struct span header)
{
    gzip->is_bgzf = HOLDS_AT(header, 3, "\4") && HOLDS_AT(header, 12, "BC\2\0");
    isal_inflate_init(&gzip->inflater);
    gzip->inflater.crc_flag = ISAL_GZIP;
}

static bool produce_from_gzip(struct byte_stream *stream, char *out, size_t size, size_t *got, struct weir_error *error)
{
    struct gzip_stream *gzip = (struct gzip_stream *)stream;
    struct inflate_state *inflater = &gzip->inflater;
    for (*got = 0; *got == 0;) {
        struct span input;
        if (!next_input(stream, &input, error))
            return false;
        if (inflater->block_state == ISAL_BLOCK_FINISH) {
            /* ISA-L misreads a header that comes in pieces. */
            if (!stream_peek(stream->inner, STREAM_STEP / 2, &input, error))
                return false;
            if (input.length == 0)
                return !gzip->is_bgzf || !inflater->total_out || fail_cut_short(stream, error);
            if (input.bytes[0] == '\0') { /* tapes and archives pad with zeros */
                stream_skip(stream->inner, 1);
                continue;
            }
            begin_member(gzip, input);
        }
        inflater->next_in = (uint8_t *)input.bytes;
        inflater->avail_in = (uint32_t)input.length;
        inflater->next_out = (uint8_t *)out;
        inflater->avail_out = (uint32_t)size;
        if (isal_inflate(inflater) != ISAL_DECOMP_OK)
            return weir_fail(error, "%s is damaged: it is not valid gzip data", stream->name);
        stream_skip(stream->inner, input.length - inflater->avail_in);
        *got = size - inflater->avail_out;
        if (input.length == 0 && *got == 0 && inflater->block_state != ISAL_BLOCK_FINISH)
            return fail_cut_short(stream, error);
    }
    return true;
}

static bool add_gzip(struct byte_stream **stream)
{
    struct gzip_stream *gzip = stream_add(stream, sizeof *gzip);
    if (!gzip)
        return false;
    gzip->stream.produce = produce_from_gzip;
    gzip->inflater.block_state = ISAL_BLOCK_FINISH;
    return true;
}

struct zstd_stream {
    struct byte_stream stream;
    ZSTD_DCtx *context;
    size_t reserved;
    bool is_between_frames, awaits_frame;
};

enum { LONGEST_FRAME_HEADER = 18, BLOCK_HEADER = 3, RLE_BLOCK = 1 };
#define SMALL_WINDOW (4 * MEGABYTE)

/* A frame that does not state its size gets its whole window, but uses only as much as its blocks fill. */
static size_t window_in_use(struct file *file, uint64_t frame, uint8_t descriptor, size_t window)
{
    bool states_size = descriptor >> 5;
    if (window <= SMALL_WINDOW || states_size || !file_is_regular(file))
        return window;
    size_t filled = SMALL_WINDOW / 4, dictionary_id = (1U << (descriptor & 3)) / 2;
    uint64_t place = frame + strlen(ZSTD_MAGIC) + 2 + dictionary_id;
    struct weir_error ignored; /* decoding will meet it too */
    for (uint32_t header = 0; !(header & 1) && filled < window; filled += ZSTD_BLOCKSIZE_MAX) {
        if (!file_read_at(file, &header, BLOCK_HEADER, place, &ignored))
            break;
        place += BLOCK_HEADER + ((header >> 1 & 3) == RLE_BLOCK ? 1 : header >> 3);
    }
    return MIN(filled, window);
}

/* Once the library has read a frame's header, and before it has filled the window. */
static bool reserve_window(struct zstd_stream *zstd, uint8_t descriptor, struct weir_error *error)
{
    struct byte_stream *stream = &zstd->stream;
    size_t bytes =
        window_in_use(stream->inner->file, stream->inner->position, descriptor, ZSTD_sizeof_DCtx(zstd->context));
    if (bytes <= zstd->reserved)
        return true;
    if (!memory_reserve(stream->memory, bytes - zstd->reserved, "its zstd window", error))
        return weir_fail_within(error, "%s", stream->name);
    stream->window_bytes = zstd->reserved = bytes;
    return true;
}

static void destroy_zstd(struct byte_stream *stream)
{
    struct zstd_stream *zstd = (struct zstd_stream *)stream;
    ZSTD_freeDCtx(zstd->context);
    memory_unreserve(stream->memory, zstd->reserved);
    zstd->context = NULL;
    zstd->reserved = 0;
}

static bool produce_from_zstd(struct byte_stream *stream, char *out, size_t size, size_t *got, struct weir_error *error)
{
    struct zstd_stream *zstd = (struct zstd_stream *)stream;
    for (*got = 0; *got == 0;) {
        struct span input;
        if (!next_input(stream, &input, error) ||
            (zstd->is_between_frames && !stream_peek(stream->inner, LONGEST_FRAME_HEADER, &input, error)))
            return false;
        if (input.length == 0 && zstd->is_between_frames && !zstd->awaits_frame) {
            destroy_zstd(stream); /* now, since the next file may open before this one is closed */
            return true;
        }
        ZSTD_inBuffer from = {input.bytes, input.length, 0};
        ZSTD_outBuffer to = {out, size, 0};
        size_t outcome = ZSTD_decompressStream(zstd->context, &to, &from);
        if (ZSTD_isError(outcome))
            return weir_fail(error, "cannot read %s as zstd data: %s", stream->name, ZSTD_getErrorName(outcome));
        if (zstd->is_between_frames) {
            zstd->awaits_frame = HOLDS_AT(input, 0, PZSTD_MAGIC PZSTD_LENGTH);
            if (input.length > strlen(ZSTD_MAGIC) && HOLDS_AT(input, 0, ZSTD_MAGIC) &&
                !reserve_window(zstd, (uint8_t)input.bytes[strlen(ZSTD_MAGIC)], error))
                return false;
        }
        stream_skip(stream->inner, from.pos);
        *got = to.pos;
        zstd->is_between_frames = outcome == 0;
        if (input.length == 0 && *got == 0 && !zstd->is_between_frames)
            return fail_cut_short(stream, error);
    }
    return true;
}

static bool add_zstd(struct byte_stream **stream)
{
    struct zstd_stream *zstd = stream_add(stream, sizeof *zstd);
    if (!zstd || !(zstd->context = ZSTD_createDCtx()))
        return false;
    zstd->stream.produce = produce_from_zstd;
    zstd->stream.destroy = destroy_zstd;
    zstd->is_between_frames = true;
    ZSTD_DCtx_setParameter(zstd->context, ZSTD_d_windowLogMax, ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
    return true;
}

/* Whether a whole file is only the start of a signature. "", "(" and "P*M" are text too, so there the name decides. */
static bool is_stub(struct span file, const char *name)
{
    bool is_text = file.length == 0 || (file.length == 1 && file.bytes[0] == ZSTD_MAGIC[0]) || file.bytes[0] == 'P';
    if (file.length >= strlen(ZSTD_MAGIC) || (is_text && compression_of_path(name) == COMPRESS_NONE))
        return false;
    return is_text || memcmp(file.bytes, GZIP_MAGIC, file.length) == 0 ||
           memcmp(file.bytes, ZSTD_MAGIC, file.length) == 0;
}

bool stream_add_decompression(struct byte_stream **stream, struct weir_error *error)
{
    struct span start;
    if (!stream_peek(*stream, strlen(ZSTD_MAGIC), &start, error))
        return false;
    if (HOLDS_AT(start, 0, GZIP_MAGIC))
        return add_gzip(stream);
    if (HOLDS_AT(start, 0, ZSTD_MAGIC) || HOLDS_AT(start, 0, PZSTD_MAGIC))
        return add_zstd(stream);
    return !is_stub(start, (*stream)->name) || fail_cut_short(*stream, error);
}
