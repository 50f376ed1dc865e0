#include "base/host.h"
#include "data/hash/index_layout.h"

enum {
    PREFETCH_GROUP = 64,
    WINDOW_SIZE = 4096, /* the most that is read of a bucket on disk at once, unless a key is longer */
    CACHE_LINE = 64,
    MAX_PREFETCHED = 8 * CACHE_LINE /* of one bucket */
};

static inline const struct index_segment *first_segment(struct partitions partitions, uint64_t hash)
{
    const struct index_segment *segment = &partitions.segments[hash & partitions.mask];
    return segment->part_mask ? &segment->next[hash >> PARTITION_BITS & segment->part_mask] : segment;
}

/* Brings in the directories of a group of keys, and then their entries, so that the cache misses overlap.
 * Inlined, or GCC finds that a call has no effect, and drops it. */
ALWAYS_INLINE void prefetch(struct partitions partitions, const uint64_t *hashes, uint32_t first, uint32_t end)
{
    for (uint32_t i = first; i < end; i++) {
        const struct index_segment *segment = first_segment(partitions, hashes[i]);
        if (segment->directory)
            __builtin_prefetch(&segment->directory[hashes[i] >> segment->shift]);
    }
    for (uint32_t i = first; i < end; i++) {
        const struct index_segment *segment = first_segment(partitions, hashes[i]);
        if (segment->entries.bytes) {
            const uint32_t *bucket = &segment->directory[hashes[i] >> segment->shift];
            for (uint32_t at = bucket[0], last = MIN(bucket[1], at + MAX_PREFETCHED); at < last; at += CACHE_LINE)
                __builtin_prefetch(segment->entries.bytes + at);
        }
    }
}

/* A key whose bucket has entries. */
struct candidate {
    const char *next, *end;
    uint32_t key;
};

/* The same for a plain index, and it leaves out the empty buckets, with no branch to guess wrong. */
static inline uint32_t list_candidates(struct partitions partitions, const uint64_t *hashes, uint32_t first,
                                       uint32_t end, struct candidate *candidates)
{
    static const uint32_t empty_bucket[2];
    const uint32_t *buckets[PREFETCH_GROUP];
    const char *entries[PREFETCH_GROUP];
    for (uint32_t i = 0; i < end - first; i++) {
        const struct index_segment *segment = first_segment(partitions, hashes[first + i]);
        buckets[i] = segment->directory ? &segment->directory[hashes[first + i] >> segment->shift] : empty_bucket;
        entries[i] = segment->directory ? segment->entries.bytes : "";
        __builtin_prefetch(buckets[i]);
    }
    uint32_t count = 0;
    for (uint32_t i = 0; i < end - first; i++) {
        candidates[count] = (struct candidate){entries[i] + buckets[i][0], entries[i] + buckets[i][1], first + i};
        count += buckets[i][0] != buckets[i][1];
    }
    for (uint32_t i = 0; i < count; i++) {
        __builtin_prefetch(candidates[i].next);
        __builtin_prefetch(candidates[i].next + CACHE_LINE - 1);
    }
    return count;
}

static inline const char *find_row(struct candidate candidate, const struct hash_key *key)
{
    do {
        struct index_entry entry = entry_at(candidate.next);
        if (hash_keys_equal(key, &entry.key))
            return entry.rows;
        candidate.next = entry.rows + entry.size;
    } while (candidate.next < candidate.end);
    return NULL;
}

bool row_index_is_plain(const struct row_index *index, size_t widest_row)
{
    return index->is_plain && count_read(&index->widest_row) <= widest_row;
}

void row_index_find_plain(const struct row_index *index, const struct key_list *keys, const char **found)
{
    const struct key_list list = *keys;
    memset(found, 0, list.count * sizeof *found);
    for (uint32_t first = 0; first < list.count; first += PREFETCH_GROUP) {
        struct candidate candidates[PREFETCH_GROUP];
        uint32_t count = list_candidates((struct partitions){index->partitions, index->partition_mask}, list.hashes,
                                         first, MIN(first + PREFETCH_GROUP, list.count), candidates);
        for (uint32_t i = 0; i < count; i++)
            found[candidates[i].key] = find_row(candidates[i], &list.keys[candidates[i].key]);
    }
}

struct index_search {
    const struct hash_key *key;
    struct piece **last; /* where the next piece found is linked */
    struct byte_heap *heap;
    struct file *file;
    char *window;
    size_t window_capacity;
    struct weir_error *error;
};

static bool add_piece(struct index_search *search, struct piece piece)
{
    struct piece *copy = byte_heap_alloc(search->heap, sizeof *copy);
    if (!copy)
        return false;
    *copy = piece;
    *search->last = copy;
    search->last = &copy->next;
    return true;
}

static bool search_memory(struct index_search *search, const char *next, const char *end)
{
    while (next < end) {
        struct index_entry entry = entry_at(next);
        if (hash_keys_equal(search->key, &entry.key) &&
            !add_piece(search, (struct piece){.count = entry.count, .size = entry.size, .rows = entry.rows}))
            return false;
        next = entry.rows + entry.size;
    }
    return true;
}

static bool add_piece_from_disk(struct index_search *search, struct index_entry entry, uint64_t rows_offset,
                                bool is_in_window)
{
    struct piece piece = {.count = entry.count, .size = entry.size, .file = search->file, .offset = rows_offset};
    if (is_in_window && entry.size <= SMALL_PIECE_SIZE) {
        char *copy = byte_heap_alloc(search->heap, entry.size);
        if (!copy)
            return false;
        piece.rows = memcpy(copy, entry.rows, entry.size);
    }
    return add_piece(search, piece);
}

static bool search_disk(struct index_search *search, uint64_t offset, uint64_t end)
{
    /* An entry that holds the key starts with this many bytes. */
    size_t lead = sizeof(struct entry_header) + hash_key_long_size(search->key);
    if (!WEIR_RESERVE(search->heap->memory, search->window, search->window_capacity, lead + WINDOW_SIZE))
        return false;
    while (offset + lead <= end) {
        size_t size = MIN(end - offset, lead + WINDOW_SIZE), at = 0;
        if (!file_read_at(search->file, search->window, size, offset, search->error))
            return false;
        while (at + lead <= size) {
            struct entry_header header;
            memcpy(&header, search->window + at, sizeof header);
            size_t rows_at = at + sizeof header + hash_key_long_size(&header.key);
            if (header.key.tail == search->key->tail) {
                struct index_entry entry = entry_at(search->window + at);
                if (hash_keys_equal(search->key, &entry.key) &&
                    !add_piece_from_disk(search, entry, offset + rows_at, rows_at + entry.size <= size))
                    return false;
            }
            at = rows_at + header.size;
        }
        offset += at;
    }
    return true;
}

static bool search_segments(struct index_search *search, const struct index_segment *segment, uint64_t hash)
{
    for (; segment && segment->directory; segment = segment->next) {
        const uint32_t *bucket = &segment->directory[hash >> segment->shift];
        const struct spill_extent *entries = &segment->entries;
        search->file = entries->file;
        bool ok = entries->bytes ? search_memory(search, entries->bytes + bucket[0], entries->bytes + bucket[1])
                                 : search_disk(search, entries->offset + bucket[0], entries->offset + bucket[1]);
        if (!ok)
            return false;
    }
    return true;
}

bool partitions_find(struct partitions partitions, const struct key_list *keys, struct byte_heap *heap,
                     struct piece **found, struct weir_error *error)
{
    struct index_search search = {.heap = heap, .error = error};
    bool ok = true;
    for (uint32_t i = 0; ok && i < keys->count; i++) {
        if (i % PREFETCH_GROUP == 0)
            prefetch(partitions, keys->hashes, i, MIN(i + PREFETCH_GROUP, keys->count));
        found[i] = NULL;
        search.key = &keys->keys[i];
        search.last = &found[i];
        ok = search_segments(&search, first_segment(partitions, keys->hashes[i]), keys->hashes[i]);
    }
    weir_free(search.window);
    return ok;
}

bool row_index_find(const struct row_index *index, const struct key_list *keys, struct byte_heap *heap,
                    struct piece **found, struct weir_error *error)
{
    return partitions_find((struct partitions){index->partitions, index->partition_mask}, keys, heap, found, error);
}

const char *piece_rows(const struct piece *piece, struct byte_heap *heap, struct weir_error *error)
{
    if (piece->rows)
        return piece->rows;
    char *rows = byte_heap_alloc(heap, piece->size);
    return rows && file_read_at(piece->file, rows, piece->size, piece->offset, error) ? rows : NULL;
}

const char *pieces_first_row(const struct piece *first, const struct row_shape *shape, const bool *compared,
                             struct byte_heap *heap, bool *conflict, struct weir_error *error)
{
    struct byte_heap for_others = {.memory = heap->memory};
    const char *leader = piece_rows(first, heap, error), *row = leader;
    *conflict = false;
    for (const struct piece *piece = first; row && piece && !*conflict; piece = piece->next) {
        row = piece == first ? leader : piece_rows(piece, &for_others, error);
        for (uint32_t i = 0; row && i < piece->count && !*conflict; i++, row = row_end(shape, row))
            *conflict = row != leader && rows_differ(shape, compared, leader, row);
        byte_heap_clear(&for_others);
    }
    return row ? leader : NULL;
}
