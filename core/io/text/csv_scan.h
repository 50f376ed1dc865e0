/* Finds the separators of regular CSV, 64 bytes at a time. In regular text every quote opens a field, closes it, or
 * is doubled inside it; the scan stops at the first that does not. */
#pragma once

#include "io/text/csv_row.h"

enum {
    FIRST_SCAN_STRIDE = 128, /* it then doubles: where odd rows are frequent, a scan soon stops */
    SCAN_STRIDE = 2048,
    SCAN_ROOM = SCAN_STRIDE + 64 /* for the edges, and for the row ends, that one stride may write */
};

struct csv_scan {
    const char *text; /* followed by WEIR_BLOCK_SLACK */
    size_t at, length, stride;
    char delimiter, quote;
    bool is_stopped; /* at the end, or at an irregular quote */
    bool has_doubled_quotes;
    /* Of the previous 64 bytes: those inside quotes, the separators, and the closing quotes. */
    uint64_t inside, separators, closing;
};

/* `at` is the start of a row, before the end of the text. The delimiter is one byte. */
struct csv_scan csv_scan_begin(const struct csv_dialect *dialect, struct span text, size_t at);

/* Scans one stride. Appends to `edges` the position after each separator, CR and LF each being one, and gives in
 * `row_ends` the index of each edge that follows a line end. Returns how many of those there are. */
size_t csv_scan_stride(struct csv_scan *scan, uint32_t *edges, size_t *edge_count, uint32_t *row_ends, bool vectors);

/* LF, CRLF and CR each count once, inside quotes too. */
size_t count_line_ends(struct span text, bool vectors);
