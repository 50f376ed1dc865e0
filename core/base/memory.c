#include "base/block_pool.h"
#include "base/reserve.h"

#include <stdlib.h>
#include <string.h>

/* Stands before each block, and keeps it aligned to 16 bytes. */
struct header {
    struct weir_memory *account;
    size_t size;
};

#define MAX_BYTES (SIZE_MAX / 4)

struct weir_host *weir_host_create(void)
{
    struct weir_host *host = calloc(1, sizeof *host);
    if (!host)
        return NULL;
    host->memory.host = host;
    host->pool = block_pool_create();
    if (host->pool)
        return host;
    free(host);
    return NULL;
}

void weir_host_destroy(struct weir_host *host)
{
    if (!host)
        return;
    block_pool_destroy(host->pool);
    free(host);
}

struct weir_memory *weir_host_memory(struct weir_host *host)
{
    return &host->memory;
}

void memory_open_account(struct weir_memory *account, struct weir_memory *parent)
{
    *account = (struct weir_memory){.host = parent->host, .parent = parent};
}

/* False if a run now uses so much that budget_bears must be asked. */
static bool charge(struct weir_memory *account, size_t bytes)
{
    bool is_within = true;
    for (; account; account = account->parent) {
        uint64_t used = count_add(&account->used, bytes);
        count_raise(&account->peak, used);
        is_within &= !account->budget || used <= count_read(&account->budget->watched_from);
    }
    return is_within;
}

void memory_charge(struct weir_memory *account, size_t bytes)
{
    charge(account, bytes);
}

static struct header *header_of(const void *block)
{
    return (struct header *)block - 1;
}

void *weir_resize(struct weir_memory *memory, void *block, size_t bytes)
{
    struct weir_host *host = memory->host;
    if (bytes > MAX_BYTES || fault_strikes(&host->memory_faults))
        return NULL;
    size_t size = block_size_for(sizeof(struct header) + bytes + WEIR_BLOCK_SLACK);
    struct header old = block ? *header_of(block) : (struct header){0};
    struct header *header = NULL;
    charge(old.account, -old.size);
    if (charge(memory, size) || size <= old.size || budget_bears(memory, size - old.size))
        header = block ? block_resize(host->pool, header_of(block), old.size, size) : block_take(host->pool, size);
    if (!header) {
        charge(memory, -size);
        charge(old.account, old.size);
        return NULL;
    }
    *header = (struct header){.account = memory, .size = size};
    return header + 1;
}

void *memory_resize_block(void *block, size_t bytes)
{
    return weir_resize(header_of(block)->account, block, bytes);
}

size_t memory_block_size(const void *block)
{
    return header_of(block)->size;
}

void *weir_alloc(struct weir_memory *memory, size_t bytes)
{
    return weir_resize(memory, NULL, bytes);
}

void *weir_alloc_zeroed(struct weir_memory *memory, size_t count, size_t item_size)
{
    size_t bytes;
    void *block = __builtin_mul_overflow(count, item_size, &bytes) ? NULL : weir_alloc(memory, bytes);
    if (block && !block_comes_zeroed(memory_block_size(block)))
        memset(block, 0, bytes);
    return block;
}

void weir_free(void *block)
{
    if (!block)
        return;
    struct header header = *header_of(block);
    block_give_back(header.account->host->pool, header_of(block), header.size);
    memory_charge(header.account, -header.size);
}

char *weir_copy_text(struct weir_memory *memory, const char *text)
{
    size_t size = strlen(text) + 1;
    char *copy = weir_alloc(memory, size);
    return copy ? memcpy(copy, text, size) : NULL;
}

bool weir_reserve(struct weir_memory *memory, void *array_address, size_t *capacity, size_t needed, size_t item_size)
{
    if (needed <= *capacity)
        return true;
    size_t wanted = MAX(needed, *capacity + *capacity / 2 + 8), bytes;
    void *array;
    memcpy(&array, array_address, sizeof array);
    if (__builtin_mul_overflow(wanted, item_size, &bytes) || !(array = weir_resize(memory, array, bytes)))
        return false;
    memcpy(array_address, &array, sizeof array);
    *capacity = wanted;
    return true;
}
