/* The container of an .xls file, around records that a test has made. */
#pragma once

#include "base/host.h"
#include "data/values/value.h"

enum { MADE_SECTOR = 512, MAX_MADE_STREAM = 126 * MADE_SECTOR };

/* Sector 0 is the table of chains, 1 is the directory, and the stream follows. */
static inline void add_compound_file(struct weir_text *file, struct span stream)
{
    uint32_t size = (uint32_t)MAX(stream.length, 4096), none = UINT32_MAX;
    uint32_t header[MADE_SECTOR / 4] = {0xe011cfd0, 0xe11ab1a1, [7] = 9 << 16, [11] = 1, [12] = 1};
    uint32_t table[MADE_SECTOR / 4] = {none, none};
    uint32_t entries[4][32] = {{[19] = 1}, {'B' | 'o' << 16, 'o' | 'k' << 16, [17] = none, none, none, [29] = 2, size}};
    for (uint32_t sector = 2; sector < WEIR_COUNT(table); sector++)
        table[sector] = sector + 1;
    weir_text_append(file, (const char *)header, sizeof header);
    weir_text_append(file, (const char *)table, sizeof table);
    weir_text_append(file, (const char *)entries, sizeof entries);
    weir_text_append(file, stream.bytes, stream.length);
    for (size_t length = stream.length; length < size; length++)
        weir_text_append(file, "", 1);
}
