/* The container of old Office files: a small file system of chained sectors ([MS-CFB]). */
#pragma once

#include "io/xlsx/archive.h"

static inline uint32_t little_endian(const uint8_t *bytes, size_t count)
{
    uint32_t number = 0;
    while (count--)
        number = number << 8 | bytes[count];
    return number;
}

/* Reads the workbook's stream whole, into the arena. The budget must bear twice that, for what indexes it. */
bool compound_read_workbook(struct archive *archive, struct weir_arena *arena, const uint8_t **bytes, size_t *size,
                            struct weir_error *error);
