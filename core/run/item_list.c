#include "run/item_list.h"

#include "base/host.h"

#define BLOCK_BYTES (64 * KILOBYTE)

static bool write_block(struct item_list *list, struct weir_error *error)
{
    size_t size = list->buffer.length;
    bool written = spill_file_append(&list->spill, &size, sizeof size, NULL, error) &&
                   spill_file_append(&list->spill, list->buffer.bytes, size, NULL, error);
    weir_text_truncate(&list->buffer, 0);
    return written;
}

bool item_list_add(struct item_list *list, struct span item, struct weir_error *error)
{
    if (list->buffer.length >= BLOCK_BYTES && !write_block(list, error))
        return false;
    weir_text_append(&list->buffer, (const char *)&item.length, sizeof item.length);
    weir_text_append(&list->buffer, item.bytes, item.length);
    list->count++;
    return !list->buffer.failed;
}

bool item_list_rewind(struct item_list *list, struct weir_error *error)
{
    bool is_spilled = spill_file_size(&list->spill) > 0;
    if (is_spilled && !list->next_block && list->buffer.length && !write_block(list, error))
        return false;
    list->next_block = 0;
    list->next_byte = 0;
    if (is_spilled)
        weir_text_truncate(&list->buffer, 0);
    return true;
}

/* The buffer has held each block before, so it has room. */
static bool read_block(struct item_list *list, struct weir_error *error)
{
    size_t size;
    if (!spill_file_read(&list->spill, &size, sizeof size, list->next_block, error) ||
        !spill_file_read(&list->spill, list->buffer.bytes, size, list->next_block + sizeof size, error))
        return false;
    list->next_block += sizeof size + size;
    list->buffer.length = size;
    list->next_byte = 0;
    return true;
}

bool item_list_next(struct item_list *list, struct span *item, struct weir_error *error)
{
    if (list->next_byte == list->buffer.length && !read_block(list, error))
        return false;
    memcpy(&item->length, list->buffer.bytes + list->next_byte, sizeof item->length);
    item->bytes = list->buffer.bytes + list->next_byte + sizeof item->length;
    list->next_byte += sizeof item->length + item->length;
    return true;
}

void item_list_free(struct item_list *list)
{
    weir_text_free(&list->buffer);
    spill_file_clear(&list->spill);
}
