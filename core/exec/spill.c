#include "exec/spill.h"

#include "data/columns/batch_codec.h"
#include "exec/machine.h"
#include "plan/operator.h"

#include <lz4.h>

/* Compressing costs more time than it saves while the system only caches what is written. By default Linux starts
 * on the disk at a tenth of its memory. */
enum { CACHED_PART_OF_MEMORY = 10 };
#define MIN_DISCARDED_BLOCK (16 * KILOBYTE)
enum { LZ4_ACCELERATION = 4 };

/* Stands before each block. The sizes are equal if it is not compressed. */
struct block_head {
    uint32_t stored_size, size;
};

struct spill {
    struct flow_operator *op;
    shared_count written;
    uint64_t compressed_from;
    struct spill_file file;
};

struct spill *spill_create(struct flow_operator *op)
{
    struct spill *spill = weir_alloc(op->buffers, sizeof *spill);
    if (spill)
        *spill = (struct spill){.op = op,
                                .compressed_from = machine_memory(op->host) / CACHED_PART_OF_MEMORY,
                                .file = spill_file_start(operator_spill_target(op))};
    return spill;
}

void spill_free(struct spill *spill)
{
    if (spill)
        spill_file_clear(&spill->file);
    weir_free(spill);
}

static struct file *file_of(const struct spill *spill, const struct spill_block *block)
{
    return spill->file.stripes[block->place % MAX_STRIPES].file;
}

static uint64_t offset_of(const struct spill_block *block)
{
    return block->place / MAX_STRIPES;
}

static bool store(struct spill *spill, const void *bytes, struct block_head head, struct spill_block *block,
                  struct weir_error *error)
{
    count_add(&spill->written, head.stored_size);
    *block = (struct spill_block){.stored_size = head.stored_size, .size = head.size};
    return spill_file_append_block(&spill->file, &head, sizeof head, bytes, head.stored_size, &block->place, error);
}

bool spill_write(struct spill *spill, const void *bytes, size_t size, struct spill_block *block,
                 struct weir_error *error)
{
    if (size > LZ4_MAX_INPUT_SIZE)
        return weir_fail(error, "a buffer of %s is too large to spill", weir_size_label(size).text);
    struct block_head head = {(uint32_t)size, (uint32_t)size};
    if (count_read(&spill->written) < spill->compressed_from)
        return store(spill, bytes, head, block, error);
    int room = (int)(size - size / 8) - 1;
    char *packed = weir_alloc(spill->op->buffers, size);
    if (!packed)
        return false;
    int packed_size = room > 0 ? LZ4_compress_fast(bytes, packed, (int)size, room, LZ4_ACCELERATION) : 0;
    if (packed_size)
        head.stored_size = (uint32_t)packed_size;
    bool stored = store(spill, packed_size ? packed : bytes, head, block, error);
    weir_free(packed);
    return stored;
}

bool spill_read(struct spill *spill, const struct spill_block *block, void *bytes, struct weir_error *error)
{
    if (block->stored_size == block->size)
        return file_read_at(file_of(spill, block), bytes, block->size, offset_of(block), error);
    char *packed = weir_alloc(spill->op->buffers, block->stored_size);
    bool read = packed && file_read_at(file_of(spill, block), packed, block->stored_size, offset_of(block), error);
    if (read && LZ4_decompress_safe(packed, bytes, (int)block->stored_size, (int)block->size) != (int)block->size)
        read = weir_fail(error, "%s was damaged", file_name(file_of(spill, block)));
    weir_free(packed);
    return read;
}

bool spill_next(struct spill *spill, struct spill_block *block, struct weir_error *error)
{
    struct block_head head;
    uint64_t start = offset_of(block) + block->stored_size;
    if (!file_read_at(file_of(spill, block), &head, sizeof head, start, error))
        return false;
    *block = (struct spill_block){(start + sizeof head) * MAX_STRIPES, head.stored_size, head.size};
    return true;
}

bool spill_write_batch(struct spill *spill, const struct batch *batch, struct spill_block *block,
                       struct weir_error *error)
{
    size_t size = batch_encoded_size(batch);
    char *bytes = weir_alloc(spill->op->buffers, size);
    if (!bytes)
        return false;
    batch_encode(batch, bytes);
    bool written = spill_write(spill, bytes, size, block, error);
    weir_free(bytes);
    return written;
}

struct batch *spill_read_batch(struct spill *spill, const struct spill_block *block, struct weir_error *error)
{
    char *bytes = weir_alloc(spill->op->buffers, block->size);
    struct batch *batch =
        bytes && spill_read(spill, block, bytes, error) ? batch_decode(spill->op->buffers, bytes) : NULL;
    weir_free(bytes);
    return batch;
}

void spill_discard(struct spill *spill, const struct spill_block *block)
{
    if (block->stored_size >= MIN_DISCARDED_BLOCK)
        file_discard(file_of(spill, block), offset_of(block), block->stored_size);
}
