/* Feeds the readers that lie beneath a cache file's checksums, which a fuzzer would never get past. The input is a
 * description's length in one byte, the description, and then the blocks. */
#include "base/host.h"
#include "components/common/reference/cache_file.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Whatever is accepted must pack back to the same bytes. */
static void read_block(struct weir_memory *memory, const struct weir_schema *schema, struct span block, uint32_t rows)
{
    struct weir_error error = {0};
    char *bytes = memcpy(weir_alloc(memory, block.length), block.bytes, block.length);
    struct batch *batch = cache_block_decode((struct span){bytes, block.length}, rows, schema, memory, &error);
    struct column packed = {0};
    if (batch ? !batch_pack_rows(&packed, memory, batch) || column_byte_count(&packed) != block.length ||
                    memcmp(packed.bytes, bytes, block.length) != 0
              : !error.message[0])
        abort();
    column_release(&packed);
    batch_free(batch);
    weir_free(bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!size || data[0] >= size)
        return 0;
    struct weir_host *host = weir_host_create();
    struct weir_arena arena = {.memory = &host->memory};
    struct weir_error error = {0};
    struct cache_header header = {0};
    struct span description = {(const char *)data + 1, data[0]};
    struct span rest = {description.bytes + description.length, size - 1 - description.length};
    bool parsed = cache_description_parse(description, &arena, &header, &error);
    for (size_t i = 0; parsed && i < header.block_count; i++) {
        size_t length = MIN(header.blocks[i].size, rest.length);
        read_block(&host->memory, &header.layout.schema, (struct span){rest.bytes, length}, header.blocks[i].rows);
        rest = (struct span){rest.bytes + length, rest.length - length};
    }
    weir_arena_clear(&arena);
    if (memory_used(&host->memory))
        abort();
    weir_host_destroy(host);
    return 0;
}
