#include "io/text/csv_scan.h"

#include "io/table/byte_masks.h"

struct csv_scan csv_scan_begin(const struct csv_dialect *dialect, struct span text, size_t at)
{
    return (struct csv_scan){.text = text.bytes,
                             .at = at,
                             .length = text.length,
                             .stride = FIRST_SCAN_STRIDE,
                             .delimiter = dialect->delimiter[0],
                             .quote = dialect->quote,
                             .separators = UINT64_C(1) << 63};
}

/* A stride goes through three short loops. One long one is slower, as each stage waits for the one before. */
struct stride {
    size_t count;
    struct byte_masks masks[SCAN_STRIDE / 64];
    uint64_t separators[SCAN_STRIDE / 64];
};

ALWAYS_INLINE void find_masks(struct stride *stride, const struct csv_scan *scan, bool vectors)
{
    stride->count = (MIN(scan->stride, scan->length - scan->at) + 63) / 64;
    for (size_t index = 0, at = scan->at; index < stride->count; index++, at += 64) {
        struct byte_masks masks = masks_at(scan->text + at, scan->delimiter, scan->quote, vectors);
        if (UNLIKELY(scan->length - at < 64)) {
            masks.delimiters &= low_bits(scan->length - at);
            masks.line_ends &= low_bits(scan->length - at);
        }
        stride->masks[index] = masks;
    }
}

/* Keeps the separators that are outside quotes, up to the first irregular byte. */
ALWAYS_INLINE void find_separators(struct stride *stride, struct csv_scan *scan, bool vectors)
{
    uint64_t inside = scan->inside, separators = scan->separators, closing = scan->closing, doubled = 0;
    for (size_t index = 0; index < stride->count; index++) {
        struct byte_masks masks = stride->masks[index];
        uint64_t quotes = masks.quotes & ~masks.line_ends; /* which leaves none, for NO_QUOTE */
        uint64_t after_separator = separators >> 63, after_closing = closing >> 63;
        inside = running_parity(quotes, vectors) ^ -(inside >> 63);
        uint64_t opening = quotes & inside;
        closing = quotes & ~inside;
        separators = (masks.delimiters | masks.line_ends) & ~inside;
        after_separator += 2 * separators;
        after_closing += 2 * closing;
        doubled |= opening & after_closing;
        stride->separators[index] = separators;
        uint64_t irregular = (opening & ~(after_separator | after_closing)) | (after_closing & ~(separators | opening));
        if (UNLIKELY(irregular)) {
            stride->separators[index] &= ~irregular & (irregular - 1);
            stride->count = index + 1;
            scan->is_stopped = true;
        }
    }
    scan->has_doubled_quotes |= doubled != 0;
    scan->inside = inside;
    scan->separators = separators;
    scan->closing = closing;
}

/* These two write a fixed number whatever the count, since a loop's end would often be mispredicted. */
ALWAYS_INLINE void write_edges(uint32_t *edges, uint64_t separators, uint32_t base, bool vectors)
{
    do {
#pragma GCC unroll 8
        for (size_t index = 0; index < 8; index++) {
            uint32_t edge = base + lowest_bit(separators, vectors);
            __asm__("" : "+r"(edge)); /* packing these into a vector, as compilers like to, is slower */
            edges[index] = edge;
            separators &= separators - 1;
        }
        edges += 8;
    } while (separators);
}

ALWAYS_INLINE void write_row_ends(uint32_t *row_ends, uint64_t line_ends, uint64_t separators, size_t first_edge)
{
    do {
        for (size_t index = 0; index < 2; index++) {
            uint64_t before = (line_ends - 1) & ~line_ends;
            row_ends[index] = (uint32_t)first_edge + (uint32_t)__builtin_popcountll(separators & before);
            line_ends &= line_ends - 1;
        }
        row_ends += 2;
    } while (line_ends);
}

ALWAYS_INLINE size_t scan_stride(struct csv_scan *scan, uint32_t *edges, size_t *edge_count, uint32_t *row_ends,
                                 bool vectors)
{
    struct stride stride;
    find_masks(&stride, scan, vectors);
    find_separators(&stride, scan, vectors);
    size_t count = *edge_count, row_count = 0;
    for (size_t index = 0; index < stride.count; index++, scan->at += 64) {
        uint64_t separators = stride.separators[index], line_ends = separators & stride.masks[index].line_ends;
        write_edges(edges + count, separators, (uint32_t)scan->at + 1, vectors);
        write_row_ends(row_ends + row_count, line_ends, separators, count);
        count += (size_t)__builtin_popcountll(separators);
        row_count += (size_t)__builtin_popcountll(line_ends);
    }
    scan->is_stopped |= scan->at >= scan->length;
    scan->stride = MIN(2 * scan->stride, SCAN_STRIDE);
    *edge_count = count;
    return row_count;
}

AVX2_CODE static size_t scan_stride_avx2(struct csv_scan *scan, uint32_t *edges, size_t *edge_count, uint32_t *row_ends)
{
    return scan_stride(scan, edges, edge_count, row_ends, true);
}

size_t csv_scan_stride(struct csv_scan *scan, uint32_t *edges, size_t *edge_count, uint32_t *row_ends, bool vectors)
{
    return vectors ? scan_stride_avx2(scan, edges, edge_count, row_ends)
                   : scan_stride(scan, edges, edge_count, row_ends, false);
}

ALWAYS_INLINE size_t count_lines(struct span text, bool vectors)
{
    size_t count = 0;
    uint64_t after_return = 0;
    for (size_t at = 0; at < text.length; at += 64) {
        struct byte_masks masks = masks_at(text.bytes + at, '\n', '\r', vectors);
        uint64_t line_feeds = masks.delimiters, returns = masks.quotes;
        uint64_t ends = returns | (line_feeds & ~(returns << 1 | after_return));
        count +=
            (size_t)__builtin_popcountll(UNLIKELY(text.length - at < 64) ? ends & low_bits(text.length - at) : ends);
        after_return = returns >> 63;
    }
    return count;
}

AVX2_CODE static size_t count_lines_avx2(struct span text)
{
    return count_lines(text, true);
}

size_t count_line_ends(struct span text, bool vectors)
{
    return vectors ? count_lines_avx2(text) : count_lines(text, false);
}
