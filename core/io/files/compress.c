#include "io/files/compress.h"

#include "weir/files.h"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <zstd.h>

enum { ZSTD_LEVEL = 1, GZIP_LEVEL = 1 };

enum compression compression_of_path(const char *path)
{
    if (weir_path_has_extension(path, ".zst") || weir_path_has_extension(path, ".zstd"))
        return COMPRESS_ZSTD;
    return weir_path_has_extension(path, ".gz") ? COMPRESS_GZIP : COMPRESS_NONE;
}

static bool compress_zstd(struct span piece, struct weir_text *out)
{
    size_t room = ZSTD_compressBound(piece.length);
    ZSTD_CCtx *context =
        WEIR_RESERVE(out->memory, out->bytes, out->capacity, out->length + room) ? ZSTD_createCCtx() : NULL;
    if (!context)
        return false;
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, ZSTD_LEVEL);
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
    size_t length = ZSTD_compress2(context, out->bytes + out->length, room, piece.bytes, piece.length);
    ZSTD_freeCCtx(context);
    out->length += ZSTD_isError(length) ? 0 : length;
    return !ZSTD_isError(length);
}

/* Deflate blocks that are not final and end on a byte. */
static bool compress_gzip(struct span piece, struct weir_text *out)
{
    size_t room = piece.length + piece.length / 8 + ISAL_DEF_MAX_HDR_SIZE;
    if (!WEIR_RESERVE(out->memory, out->bytes, out->capacity, out->length + room))
        return false;
    struct isal_zstream *stream = weir_alloc(out->memory, sizeof *stream + ISAL_DEF_LVL1_DEFAULT);
    if (!stream)
        return false;
    isal_deflate_stateless_init(stream);
    stream->level = GZIP_LEVEL;
    stream->level_buf = (uint8_t *)(stream + 1);
    stream->level_buf_size = ISAL_DEF_LVL1_DEFAULT;
    stream->flush = FULL_FLUSH;
    stream->next_in = (uint8_t *)piece.bytes;
    stream->avail_in = (uint32_t)piece.length;
    stream->next_out = (uint8_t *)out->bytes + out->length;
    stream->avail_out = (uint32_t)room;
    bool fine = piece.length == 0 || isal_deflate_stateless(stream) == COMP_OK;
    out->length += room - stream->avail_out;
    weir_free(stream);
    return fine;
}

bool compress_piece(enum compression compression, struct span piece, struct weir_text *out)
{
    return (compression == COMPRESS_GZIP ? compress_gzip : compress_zstd)(piece, out);
}

struct span gzip_header(void)
{
    static const char deflate_with_no_name_or_time[] = {'\x1f', '\x8b', 8, 0, 0, 0, 0, 0, 0, '\xff'};
    return (struct span){deflate_with_no_name_or_time, sizeof deflate_with_no_name_or_time};
}

void gzip_sum_add(struct gzip_sum *sum, struct span piece)
{
    if (piece.length > 0)
        sum->check = crc32_gzip_refl(sum->check, (const unsigned char *)piece.bytes, piece.length);
    sum->length += (uint32_t)piece.length;
}

void gzip_append_trailer(struct weir_text *out, const struct gzip_sum *sum)
{
    static const char empty_final_block[] = {3, 0};
    weir_text_append(out, empty_final_block, sizeof empty_final_block);
    weir_text_append(out, (const char *)sum, sizeof *sum);
}
