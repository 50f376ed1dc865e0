/* gzip and zstd, read. A file may hold several members or frames end to end. */
#include "formats/byte_stream.h"

#include <isa-l/igzip_lib.h>
#include <zstd.h>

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
    struct inflate_state inflater;
};

static void begin_member(struct inflate_state *inflater)
{
    isal_inflate_init(inflater);
    inflater->crc_flag = ISAL_GZIP;
}

static bool produce_from_gzip(struct byte_stream *stream, char *out, size_t size, size_t *got, struct weir_error *error)
{
    struct inflate_state *inflater = &((struct gzip_stream *)stream)->inflater;
    for (*got = 0; *got == 0;) {
        struct span input;
        if (!next_input(stream, &input, error))
            return false;
        if (inflater->block_state == ISAL_BLOCK_FINISH) {
            /* ISA-L misreads a header that comes in pieces. */
            if (!stream_peek(stream->inner, STREAM_STEP / 2, &input, error))
                return false;
            if (input.length == 0)
                return true;
            if (input.bytes[0] == '\0') { /* tapes and archives pad with zeros */
                stream_skip(stream->inner, 1);
                continue;
            }
            begin_member(inflater);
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

bool stream_add_gzip(struct byte_stream **stream)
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
    bool is_between_frames;
};

static bool produce_from_zstd(struct byte_stream *stream, char *out, size_t size, size_t *got, struct weir_error *error)
{
    struct zstd_stream *zstd = (struct zstd_stream *)stream;
    for (*got = 0; *got == 0;) {
        struct span input;
        if (!next_input(stream, &input, error))
            return false;
        if (input.length == 0 && zstd->is_between_frames)
            return true;
        ZSTD_inBuffer from = {input.bytes, input.length, 0};
        ZSTD_outBuffer to = {out, size, 0};
        size_t outcome = ZSTD_decompressStream(zstd->context, &to, &from);
        if (ZSTD_isError(outcome))
            return weir_fail(error, "cannot read %s as zstd data: %s", stream->name, ZSTD_getErrorName(outcome));
        stream_skip(stream->inner, from.pos);
        *got = to.pos;
        zstd->is_between_frames = outcome == 0;
        if (input.length == 0 && *got == 0 && !zstd->is_between_frames)
            return fail_cut_short(stream, error);
    }
    return true;
}

static void destroy_zstd(struct byte_stream *stream)
{
    ZSTD_freeDCtx(((struct zstd_stream *)stream)->context);
}

bool stream_add_zstd(struct byte_stream **stream)
{
    struct zstd_stream *zstd = stream_add(stream, sizeof *zstd);
    if (!zstd)
        return false;
    zstd->stream.produce = produce_from_zstd;
    zstd->stream.destroy = destroy_zstd;
    zstd->context = ZSTD_createDCtx();
    return zstd->context != NULL;
}
