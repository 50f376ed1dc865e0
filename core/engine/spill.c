#include "engine/spill.h"

#include "base/file.h"
#include "columns/batch_codec.h"
#include "engine/runtime.h"

#include <lz4.h>
#include <string.h>

/* Compressing costs more time than it saves while the system can cache the file, which is taken to be so until
 * the file is this many times the budget. */
enum { BUDGETS_BEFORE_COMPRESSING = 8 };
#define LEAST_DISCARDED_BLOCK (16 * KILOBYTE)
enum { LZ4_ACCELERATION = 4 };

/* Stands before each block. The sizes are equal if it is not compressed. */
struct block_head {
    uint32_t stored_size, size;
};

struct spill {
    struct step *step;
    struct file *file;
    shared_count end;
    uint64_t compressed_from;
};

struct spill *spill_create(struct step *step, struct weir_error *error)
{
    struct spill *spill = weir_alloc(step->buffers, sizeof *spill);
    if (!spill)
        return NULL;
    *spill = (struct spill){.step = step,
                            .compressed_from =
                                running(step)->execution->run->options.memory_budget * BUDGETS_BEFORE_COMPRESSING,
                            .file = file_create_spill(step->host, step->temp_dir, error)};
    if (spill->file)
        return spill;
    weir_free(spill);
    return NULL;
}

void spill_free(struct spill *spill)
{
    if (spill)
        file_close(spill->file);
    weir_free(spill);
}

static bool store(struct spill *spill, const void *bytes, struct block_head head, struct spill_block *block,
                  struct weir_error *error)
{
    uint64_t start = count_add(&spill->end, sizeof head + head.stored_size) - head.stored_size;
    *block = (struct spill_block){.offset = start, .stored_size = head.stored_size, .size = head.size};
    step_count_spilled(spill->step, head.stored_size);
    return file_write_at(spill->file, &head, sizeof head, start - sizeof head, error) &&
           file_write_at(spill->file, bytes, head.stored_size, start, error);
}

bool spill_write(struct spill *spill, const void *bytes, size_t size, struct spill_block *block,
                 struct weir_error *error)
{
    if (size > LZ4_MAX_INPUT_SIZE)
        return weir_fail(error, "a buffer of %s is too large to spill", weir_size_label(size).text);
    struct block_head head = {(uint32_t)size, (uint32_t)size};
    if (count_read(&spill->end) < spill->compressed_from)
        return store(spill, bytes, head, block, error);
    int room = (int)(size - size / 8) - 1;
    char *packed = weir_alloc(spill->step->buffers, size);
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
        return file_read_at(spill->file, bytes, block->size, block->offset, error);
    char *packed = weir_alloc(spill->step->buffers, block->stored_size);
    bool read = packed && file_read_at(spill->file, packed, block->stored_size, block->offset, error);
    if (read && LZ4_decompress_safe(packed, bytes, (int)block->stored_size, (int)block->size) != (int)block->size)
        read = weir_fail(error, "%s was damaged", file_name(spill->file));
    weir_free(packed);
    return read;
}

bool spill_next(struct spill *spill, struct spill_block *block, struct weir_error *error)
{
    struct block_head head;
    uint64_t start = block->offset + block->stored_size;
    if (!file_read_at(spill->file, &head, sizeof head, start, error))
        return false;
    *block = (struct spill_block){.offset = start + sizeof head, .stored_size = head.stored_size, .size = head.size};
    return true;
}

bool spill_write_batch(struct spill *spill, const struct batch *batch, struct spill_block *block,
                       struct weir_error *error)
{
    size_t size = batch_encoded_size(batch);
    char *bytes = weir_alloc(spill->step->buffers, size);
    if (!bytes)
        return false;
    batch_encode(batch, bytes);
    bool written = spill_write(spill, bytes, size, block, error);
    weir_free(bytes);
    return written;
}

struct batch *spill_read_batch(struct spill *spill, const struct spill_block *block, struct weir_error *error)
{
    char *bytes = weir_alloc(spill->step->buffers, block->size);
    struct batch *batch =
        bytes && spill_read(spill, block, bytes, error) ? batch_decode(spill->step->buffers, bytes) : NULL;
    weir_free(bytes);
    return batch;
}

void spill_discard(struct spill *spill, const struct spill_block *block)
{
    if (block->stored_size >= LEAST_DISCARDED_BLOCK)
        file_discard(spill->file, block->offset, block->stored_size);
}
