#include "io/xlsx/compound_file.h"

#include "base/reserve.h"

#include <string.h>

/* Places in the header, and in an entry of the directory. */
enum { HEADER_BYTES = 512, SHIFT_AT = 30, TABLE_COUNT_AT = 44, DIRECTORY_AT = 48, SMALL_TABLE_AT = 60 };
enum { MORE_LISTS_AT = 68, LIST_AT = 76 };
enum { ENTRY_BYTES = 128, LEFT_AT = 68, RIGHT_AT = 72, CHILD_AT = 76, START_AT = 116, SIZE_AT = 120 };
/* A stream below this size lies in small sectors, inside the root's stream. */
enum { SMALL_STREAM_BYTES = 4096, SMALL_SECTOR_BYTES = 64 };

struct compound_file {
    struct archive *archive;
    struct weir_arena scratch;
    struct weir_error *error;
    size_t sector_bytes;
    uint32_t *next; /* for each sector; cleared once it is read, so that no chain can loop */
    size_t sector_count;
};

static bool fail_broken(const struct compound_file *file)
{
    return archive_fail(file->archive, file->error, "its sectors do not join up");
}

static bool read_sectors(struct compound_file *file, uint32_t first, void *out, size_t size)
{
    uint64_t offset = (first + UINT64_C(1)) * file->sector_bytes;
    return offset + size > file_size(file->archive->file)
               ? fail_broken(file)
               : file_read_at(file->archive->file, out, size, offset, file->error);
}

static bool read_table(struct compound_file *file, const uint8_t *header)
{
    size_t per_sector = file->sector_bytes / sizeof *file->next;
    size_t count = MIN(little_endian(header + TABLE_COUNT_AT, 4),
                       file_size(file->archive->file) / file->sector_bytes / per_sector + 1);
    uint8_t *list = weir_arena_alloc(&file->scratch, 1, file->sector_bytes);
    file->sector_count = count * per_sector;
    if (!list || !(file->next = WEIR_ARENA_NEW(&file->scratch, uint32_t, file->sector_count)))
        return false;
    const uint8_t *at = header + LIST_AT, *end = header + HEADER_BYTES, *more = header + MORE_LISTS_AT;
    for (size_t index = 0; index < count; index++, at += 4) {
        if (at == end) {
            if (!read_sectors(file, little_endian(more, 4), list, file->sector_bytes))
                return false;
            at = list;
            more = end = list + file->sector_bytes - 4;
        }
        if (!read_sectors(file, little_endian(at, 4), file->next + index * per_sector, file->sector_bytes))
            return false;
    }
    return true;
}

/* For a chain whose size is not stated. */
static size_t chain_bytes(const struct compound_file *file, uint32_t sector)
{
    size_t count = 0;
    for (; sector < file->sector_count && count < file->sector_count; sector = file->next[sector])
        count++;
    return count * file->sector_bytes;
}

static uint8_t *read_chain(struct compound_file *file, uint32_t sector, size_t size, struct weir_arena *arena)
{
    uint8_t *bytes =
        size <= file_size(file->archive->file) || fail_broken(file) ? weir_arena_alloc(arena, 1, size) : NULL;
    for (size_t done = 0, run; bytes && done < size; done += run) {
        uint32_t first = sector;
        for (run = 0; done + run < size && sector == first + run / file->sector_bytes; run += file->sector_bytes) {
            if (sector >= file->sector_count)
                return fail_broken(file), NULL;
            uint32_t next = file->next[sector];
            file->next[sector] = UINT32_MAX;
            sector = next;
        }
        if (!read_sectors(file, first, bytes + done, MIN(run, size - done)))
            return NULL;
    }
    return bytes;
}

static uint8_t *read_small_chain(struct compound_file *file, const uint8_t *header, const uint8_t *root,
                                 uint32_t sector, size_t size, struct weir_arena *arena)
{
    uint32_t table_start = little_endian(header + SMALL_TABLE_AT, 4);
    size_t table_size = chain_bytes(file, table_start), pool_size = little_endian(root + SIZE_AT, 4);
    uint8_t *table = read_chain(file, table_start, table_size, &file->scratch);
    uint8_t *pool = table ? read_chain(file, little_endian(root + START_AT, 4), pool_size, &file->scratch) : NULL;
    uint8_t *bytes = pool ? weir_arena_alloc(arena, 1, size) : NULL;
    for (size_t done = 0; bytes && done < size; done += SMALL_SECTOR_BYTES) {
        size_t length = MIN(size - done, SMALL_SECTOR_BYTES), start = (size_t)sector * SMALL_SECTOR_BYTES;
        if (sector >= table_size / 4 || start + length > pool_size)
            return fail_broken(file), NULL;
        memcpy(bytes + done, pool + start, length);
        uint8_t *next = table + 4 * (size_t)sector;
        sector = little_endian(next, 4);
        memset(next, UINT8_MAX, 4);
    }
    return bytes;
}

static bool entry_is_named(const uint8_t *entry, const char *name)
{
    for (; (little_endian(entry, 2) | ' ') == (uint32_t)(*name | ' '); entry += 2)
        if (!*name++)
            return true;
    return false;
}

/* Only among the root's own entries: a workbook that is embedded in this one has the same name. */
static const uint8_t *find_entry(const uint8_t *directory, size_t count, uint32_t *queue, const char *name)
{
    queue[0] = little_endian(directory + CHILD_AT, 4);
    for (size_t taken = 0, added = 1; taken < added && added <= 2 * count; taken++) {
        if (queue[taken] >= count)
            continue;
        const uint8_t *entry = directory + (size_t)queue[taken] * ENTRY_BYTES;
        if (entry_is_named(entry, name))
            return entry;
        queue[added++] = little_endian(entry + LEFT_AT, 4);
        queue[added++] = little_endian(entry + RIGHT_AT, 4);
    }
    return NULL;
}

static bool read_workbook(struct compound_file *file, struct weir_arena *arena, const uint8_t **bytes, size_t *size)
{
    uint8_t header[HEADER_BYTES] = {0};
    if (!file_read_at(file->archive->file, header, MIN(sizeof header, file_size(file->archive->file)), 0, file->error))
        return false;
    uint32_t shift = little_endian(header + SHIFT_AT, 2), start = little_endian(header + DIRECTORY_AT, 4);
    if (shift != 9 && shift != 12)
        return fail_broken(file);
    file->sector_bytes = (size_t)1 << shift;
    if (!read_table(file, header))
        return false;
    size_t count = chain_bytes(file, start) / ENTRY_BYTES;
    const uint8_t *directory =
        count || fail_broken(file) ? read_chain(file, start, count * ENTRY_BYTES, &file->scratch) : NULL;
    uint32_t *queue = directory ? WEIR_ARENA_NEW(&file->scratch, uint32_t, 2 * count + 2) : NULL;
    if (!queue)
        return false;
    const uint8_t *entry = find_entry(directory, count, queue, "Workbook");
    if (!entry && !(entry = find_entry(directory, count, queue, "Book")))
        return weir_fail(file->error,
                         find_entry(directory, count, queue, "EncryptedPackage")
                             ? "%s has a password; save it with none"
                             : "%s is an Office file, but not a workbook",
                         file->archive->path);
    start = little_endian(entry + START_AT, 4);
    *size = little_endian(entry + SIZE_AT, 4);
    if (*size > file_size(file->archive->file))
        return fail_broken(file);
    if (*size > memory_reservable(arena->memory) / 2)
        return fail_lacking_memory(arena->memory, 2 * *size, weir_path_base_name(file->archive->path), file->error);
    *bytes = *size < SMALL_STREAM_BYTES ? read_small_chain(file, header, directory, start, *size, arena)
                                        : read_chain(file, start, *size, arena);
    return *bytes != NULL;
}

bool compound_read_workbook(struct archive *archive, struct weir_arena *arena, const uint8_t **bytes, size_t *size,
                            struct weir_error *error)
{
    struct compound_file file = {archive, {.memory = arena->memory}, .error = error};
    bool fine = read_workbook(&file, arena, bytes, size);
    weir_arena_clear(&file.scratch);
    return fine;
}
