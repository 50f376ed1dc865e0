/* MD5 and SHA256, through Nettle; and NEWID. */
#include "data/expr/kernels.h"

#include "data/values/format.h"

#include <nettle/md5.h>
#include <nettle/nettle-meta.h>
#include <nettle/sha2.h>
#include <stdlib.h>

enum { UUID_BYTES = 16, UUID_LENGTH = 36 };

static void write_digest(struct text_result *writer, const struct vector *arguments, uint32_t row)
{
    const struct nettle_hash *hash = writer->call->expr->op == OP_MD5 ? &nettle_md5 : &nettle_sha256;
    union {
        struct md5_ctx md5;
        struct sha256_ctx sha256;
    } state;
    uint8_t digest[SHA256_DIGEST_SIZE];
    struct span bytes = vector_span(arguments, row);
    hash->init(&state);
    hash->update(&state, bytes.length, (const uint8_t *)bytes.bytes);
    hash->digest(&state, hash->digest_size, digest);
    if (writer_reserve(writer, 2 * (size_t)hash->digest_size))
        writer->at = hex_format(writer->at, (struct span){(const char *)digest, hash->digest_size});
}

bool kernel_digest(struct call *call)
{
    return write_each_row(call, write_digest);
}

/* Each row gets its own, so it is never worked out beforehand. */
struct expr *bind_new_id(struct compiler *compiler, struct expr *model)
{
    model->reads_row = true;
    return expr_finish(compiler, model);
}

/* Version 4 of RFC 9562. */
static void write_new_id(struct text_result *writer, const struct vector *arguments, uint32_t row)
{
    (void)arguments;
    static const uint8_t groups[] = {4, 2, 2, 2, 6};
    char *random = (char *)writer->call->scratch + (size_t)row * UUID_BYTES;
    random[6] = (char)((random[6] & 0x0f) | 0x40);
    random[8] = (char)((random[8] & 0x3f) | 0x80);
    if (!writer_reserve(writer, UUID_LENGTH))
        return;
    for (size_t group = 0; group < WEIR_COUNT(groups); random += groups[group++]) {
        if (group)
            *writer->at++ = '-';
        writer->at = hex_format(writer->at, (struct span){random, groups[group]});
    }
}

bool kernel_new_id(struct call *call)
{
    size_t size = (size_t)call->rows * UUID_BYTES;
    if (!(call->scratch = weir_alloc(call->evaluation->memory, size)))
        return false;
    arc4random_buf(call->scratch, size);
    return write_each_row(call, write_new_id);
}
