#include "base/host.h"
#include "data/columns/gather.h"
#include "data/hash/index_layout.h"

/* A key's rows are cut into entries of about this size, so that they can be paged. */
enum { PIECE_SIZE = 16 * 1024 };

/* The entries of a segment to be. */
struct entry_sorting {
    const char **entries; /* NULL once written */
    uint64_t *hashes;
    uint32_t *order;
    uint32_t count;
    enum rows_kept kept;
    bool is_plain;
    uint32_t widest_row;
};

static const char *entry_end(const char *bytes)
{
    struct index_entry entry = entry_at(bytes);
    return entry.rows + entry.size;
}

/* Lists the entries and their hashes, in one block that `entries` owns. */
static bool list_entries(struct entry_sorting *sorting, struct weir_memory *memory, const struct entry_spans *all)
{
    uint32_t count = 0;
    WEIR_EACH (span, all->spans, all->count) {
        for (const char *next = span->bytes; next < span->bytes + span->length; next = entry_end(next))
            count++;
    }
    sorting->entries = weir_alloc(memory, count * (sizeof(char *) + sizeof(uint64_t) + sizeof(uint32_t)));
    if (!sorting->entries)
        return false;
    sorting->hashes = (uint64_t *)(sorting->entries + count);
    sorting->order = (uint32_t *)(sorting->hashes + count);
    sorting->count = count;
    count = 0;
    WEIR_EACH (span, all->spans, all->count) {
        for (const char *next = span->bytes; next < span->bytes + span->length; next = entry_end(next)) {
            struct index_entry entry = entry_at(next);
            sorting->entries[count] = next;
            sorting->hashes[count++] = hash_key_hash(&entry.key);
        }
    }
    return true;
}

bool run_fill_from_entries(struct index_run *run, struct weir_memory *memory, const struct entry_spans *entries,
                           uint32_t mask)
{
    struct entry_sorting sorting = {0};
    char *out = run->bytes = weir_alloc(memory, entries->size);
    if (!out || !list_entries(&sorting, memory, entries))
        return false;
    hashes_partition(sorting.hashes, sorting.count, PARTITION_BITS, mask, run->starts, sorting.order);
    for (uint32_t part = 0, next = 0; part <= mask; part++) {
        for (uint32_t end = run->starts[part + 1]; next < end; next++) {
            const char *entry = sorting.entries[sorting.order[next]];
            out = mempcpy(out, entry, (size_t)(entry_end(entry) - entry));
        }
        run->starts[part + 1] = (uint32_t)(out - run->bytes);
    }
    weir_free(sorting.entries);
    return true;
}

/* Writes the rows that share a key with the one at `first`, among those of its bucket up to `end`. */
static char *write_key(struct entry_sorting *sorting, uint32_t first, uint32_t end, char *out)
{
    uint64_t hash = sorting->hashes[sorting->order[first]];
    const char *source = sorting->entries[sorting->order[first]];
    struct index_entry leader = entry_at(source);
    struct entry_header header = {leader.key, 1, leader.size};
    char *start = out;
    size_t size = (size_t)(leader.rows - source) + leader.size;
    copy_with_slack(out, source, size);
    out += size;
    sorting->widest_row = MAX(sorting->widest_row, leader.size);

    bool wants_more = sorting->kept != KEEP_FIRST;
    for (uint32_t i = first + 1; i < end; i++) {
        uint32_t number = sorting->order[i];
        if (sorting->hashes[number] != hash || !sorting->entries[number])
            continue;
        struct index_entry other = entry_at(sorting->entries[number]);
        if (!hash_keys_equal(&leader.key, &other.key))
            continue;
        sorting->entries[number] = NULL;
        if (!wants_more)
            continue;
        if (sorting->kept == KEEP_CONFLICT) {
            if (other.size == leader.size && memcmp(other.rows, leader.rows, leader.size) == 0)
                continue;
            wants_more = false;
        }
        /* Rows of no columns take no room, so their number is bounded too. */
        if (header.size + header.count >= PIECE_SIZE) {
            header.count = header.size = 0;
            start = out;
            out = entry_begin(out, header);
        }
        header.count++;
        header.size += other.size;
        memcpy(start, &header, sizeof header);
        memcpy(out, other.rows, other.size);
        out += other.size;
        sorting->is_plain = false;
    }
    return out;
}

/* The directory comes with each bucket's first place in the order, and leaves with its offset. */
static size_t write_buckets(struct entry_sorting *sorting, struct index_segment *segment, uint32_t buckets)
{
    char *out = segment->entries.bytes;
    for (uint32_t bucket = 0, next = 0; bucket < buckets; bucket++) {
        for (uint32_t end = segment->directory[bucket + 1]; next < end; next++) {
            if (sorting->entries[sorting->order[next]])
                out = write_key(sorting, next, end, out);
        }
        segment->directory[bucket + 1] = (uint32_t)(out - segment->entries.bytes);
    }
    return (size_t)(out - segment->entries.bytes);
}

bool segment_build(struct row_index *index, struct index_segment *segment, const struct entry_spans *entries,
                   size_t *used)
{
    struct weir_memory *memory = index->options.memory;
    struct entry_sorting sorting = {.kept = index->options.kept, .is_plain = true};
    if (!list_entries(&sorting, memory, entries))
        return false;
    uint32_t buckets = 2;
    for (segment->shift = 63; buckets < sorting.count + sorting.count / 2; buckets *= 2)
        segment->shift--;
    segment->directory = weir_alloc(memory, segment_directory_size(segment));
    bool ok = segment->directory;
    if (ok) {
        hashes_partition(sorting.hashes, sorting.count, segment->shift, buckets - 1, segment->directory, sorting.order);
        *used = write_buckets(&sorting, segment, buckets);
        count_raise(&index->widest_row, sorting.widest_row);
        if (!sorting.is_plain)
            index->is_plain = false;
    }
    weir_free(sorting.entries);
    return ok;
}

size_t segment_directory_size(const struct index_segment *segment)
{
    return (((size_t)1 << (64 - segment->shift)) + 1) * sizeof *segment->directory;
}

bool segment_coarsen(struct index_segment *segment, struct weir_memory *memory, size_t used, size_t bucket_size)
{
    unsigned bits = 64 - segment->shift, merged = 0;
    while (merged + 1 < bits && used >> (bits - merged) < bucket_size / 2)
        merged++;
    size_t buckets = (size_t)1 << (bits - merged);
    uint32_t *directory = weir_alloc(memory, (buckets + 1) * sizeof *directory);
    if (!directory)
        return false;
    for (size_t bucket = 0; bucket <= buckets; bucket++)
        directory[bucket] = segment->directory[bucket << merged];
    weir_free(segment->directory);
    segment->directory = directory;
    segment->shift += merged;
    return true;
}
