#include "components/sort/packing.h"

#include "components/sort/key_codec.h"
#include "components/sort/value_codec.h"

enum { CACHE_LINE = 64, PREFETCH_AHEAD = 24 };

struct strip {
    const struct batch *batch, *keys;
    uint32_t first, rows;
    unsigned number_length; /* of the batch's last row, and so never less than that of an earlier batch */
    uint8_t *widths;        /* for each column that is kept */
    size_t key_lengths[STRIP_ROWS], sizes[STRIP_ROWS];
};

static void measure_strip(const struct packed_layout *layout, struct strip *strip)
{
    memset(strip->key_lengths, 0, strip->rows * sizeof *strip->key_lengths);
    keys_measure(strip->keys, strip->first, strip->rows, strip->key_lengths);
    for (size_t row = 0; row < strip->rows; row++)
        strip->sizes[row] = sizeof(struct row_header) + strip->key_lengths[row] + 1 + strip->number_length;
    for (size_t kept = 0; kept < layout->column_count; kept++)
        strip->widths[kept] =
            values_measure(&strip->batch->columns[layout->columns[kept]], strip->first, strip->rows, strip->sizes);
    /* A row's first digit lies within it, and so is the same whenever it is read. */
    for (size_t row = 0; row < strip->rows; row++)
        strip->sizes[row] = MAX(strip->sizes[row], sizeof(struct row_header) + DIGIT_BYTES);
}

/* Shortens the strip to the rows that fit the slab, starting a new one if none do. */
static bool find_room(struct packing *packing, struct strip *strip, struct weir_error *error)
{
    struct slab *slab = *packing->slabs;
    if (strip->sizes[0] > MAX_ROW_BYTES)
        return weir_fail(error, "row %s takes %s, and a Sort takes at most %s; drop its largest columns first",
                         weir_count_label(packing->first_number + strip->first + 1).text,
                         weir_size_label(strip->sizes[0]).text, weir_size_label(MAX_ROW_BYTES).text);
    if (!slab || slab_room(slab) < strip->sizes[0] + sizeof(struct sort_entry)) {
        size_t size = MAX(packing->slab_size, slab_size_for(1, strip->sizes[0], packing->stride));
        slab = slab_create(packing->memory, size, packing->stride, NULL);
        if (!slab)
            return false;
        slab->next = *packing->slabs;
        *packing->slabs = slab;
    }
    uint32_t fitting = 0;
    for (size_t room = slab_room(slab);
         fitting < strip->rows && strip->sizes[fitting] + sizeof(struct sort_entry) <= room;)
        room -= strip->sizes[fitting++] + sizeof(struct sort_entry);
    strip->rows = fitting;
    return true;
}

static void write_strip(const struct packing *packing, const struct strip *strip, char *out)
{
    const struct packed_layout *layout = packing->layout;
    char *cursors[STRIP_ROWS], *row = out;
    uint32_t rows = strip->rows;
    for (size_t index = 0; index < rows; row += strip->sizes[index++])
        cursors[index] = row + sizeof(struct row_header);
    keys_encode(layout->spec, strip->keys, strip->first, rows, cursors);
    unsigned length = strip->number_length;
    for (uint64_t index = 0, first = packing->first_number + strip->first; index < rows; index++) {
        uint64_t number = htobe64(((uint64_t)length << 56) | (first + index) << (56 - 8 * length));
        memcpy(cursors[index], &number, sizeof number);
        cursors[index] += 1 + length;
    }
    for (size_t kept = 0; kept < layout->column_count; kept++)
        values_encode(&strip->batch->columns[layout->columns[kept]], strip->first, rows, strip->widths[kept], cursors);
    /* Headers come last, as each row may have scribbled on the next one's. */
    for (size_t index = 0; index < rows; out += strip->sizes[index++]) {
        struct row_header header = {(uint32_t)strip->sizes[index], (uint32_t)strip->key_lengths[index]};
        memcpy(out, &header, sizeof header);
    }
}

static void count_disorder(struct packing *packing, const struct sort_entry *entries, uint32_t count)
{
    uint64_t falls = packing->last_row && rows_compare(entries[0].row, packing->last_row) < 0;
    for (const struct sort_entry *entry = entries + 1; entry < entries + count; entry++) {
        falls += entry->digit < entry[-1].digit;
        if (entry->digit == entry[-1].digit)
            falls += rows_compare(entry->row, entry[-1].row) < 0;
    }
    packing->out_of_order += falls;
    packing->first_row = packing->first_row ? packing->first_row : entries[0].row;
    packing->last_row = entries[count - 1].row;
}

bool rows_pack(struct packing *packing, const struct batch *batch, struct weir_error *error)
{
    struct batch *keys = keys_extract(packing->memory, packing->layout->spec, batch);
    struct strip strip = {.batch = batch,
                          .keys = keys,
                          .number_length = significant_bytes(packing->first_number + batch->rows),
                          .widths = weir_alloc(packing->memory, packing->layout->column_count)};
    for (; keys && strip.widths && strip.first < batch->rows; strip.first += strip.rows) {
        strip.rows = MIN(batch->rows - strip.first, STRIP_ROWS);
        measure_strip(packing->layout, &strip);
        if (!find_room(packing, &strip, error))
            break;
        struct slab *slab = *packing->slabs;
        write_strip(packing, &strip, slab->free);
        slab_accept(slab, strip.rows);
        count_disorder(packing, slab->slice.entries, strip.rows);
    }
    weir_free(strip.widths);
    batch_free(keys);
    return strip.first == batch->rows;
}

static struct batch *create_columns(const struct packed_layout *layout, struct weir_memory *memory, uint32_t rows)
{
    struct batch *batch = batch_create(memory, layout->schema->count, rows);
    for (size_t column = 0, kept = 0; batch && column < batch->column_count; column++) {
        enum storage storage = storage_of(layout->schema->fields[column].type);
        bool is_kept = kept < layout->column_count && layout->columns[kept] == column;
        kept += is_kept;
        if (is_kept || layout_decodes(layout, column)
                ? !column_create(&batch->columns[column], memory, storage, rows, 0)
                : !column_create_null(&batch->columns[column], memory, storage, rows))
            return batch_abandon(batch);
    }
    return batch;
}

struct batch *rows_unpack(const struct packed_layout *layout, struct weir_memory *memory,
                          const struct sort_entry *entries, uint32_t count)
{
    struct batch *batch = create_columns(layout, memory, count);
    const char *cursors[STRIP_ROWS], *keys[STRIP_ROWS];
    for (uint32_t first = 0; batch && first < count; first += STRIP_ROWS) {
        uint32_t rows = MIN(count - first, STRIP_ROWS);
        for (uint32_t index = 0; index < rows; index++) {
            const char *row = entries[first + index].row;
            const char *ahead = entries[MIN(first + index + PREFETCH_AHEAD, count - 1)].row;
            __builtin_prefetch(ahead);
            __builtin_prefetch(ahead + CACHE_LINE);
            __builtin_prefetch(row + row_header(row).size - 1);
            cursors[index] = row_key(row) + row_full_key_length(row);
            keys[index] = row_key(row);
        }
        WEIR_EACH (part, layout->spec->parts, layout->decoded_keys)
            if (!keys_decode(part, &batch->columns[part->key.column], first, rows, keys))
                return batch_abandon(batch);
        for (size_t kept = 0; kept < layout->column_count; kept++)
            if (!values_decode(&batch->columns[layout->columns[kept]], first, rows, cursors))
                return batch_abandon(batch);
    }
    return batch;
}
