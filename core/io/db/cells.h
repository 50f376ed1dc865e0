/* What a chunk holds, whatever the database: row after row, each a 32-bit size and then its cells.
 * A cell is a tag, followed by 8 bytes for a number, or by a 32-bit length and that many bytes.
 *
 * Only one thread at a time can talk to a database. So a driver does no more than copy cells, and all parsing,
 * checking and formatting happens in parallel on either side of it. */
#pragma once

#include "io/db/database.h"

#include <string.h>

enum cell_tag { TAG_NULL, TAG_INTEGER, TAG_REAL, TAG_TEXT, TAG_BLOB };

struct cell {
    enum cell_tag tag;
    union {
        int64_t integer;
        double real;
        struct span span;
    };
};

enum { ROW_HEADER = sizeof(uint32_t), CELL_ROOM = 1 + sizeof(int64_t) /* for any cell, its bytes aside */ };

/* Makes room for `more` bytes after the chunk's size. */
static inline bool chunk_reserve(struct database_chunk *chunk, struct weir_memory *memory, size_t more)
{
    return chunk->size + more <= chunk->capacity ||
           WEIR_RESERVE(memory, chunk->bytes, chunk->capacity, chunk->size + more);
}

static inline bool chunk_append(struct database_chunk *chunk, struct weir_memory *memory, const void *bytes,
                                size_t size)
{
    if (!size)
        return true;
    if (!chunk_reserve(chunk, memory, size))
        return false;
    memcpy(chunk->bytes + chunk->size, bytes, size);
    chunk->size += size;
    return true;
}

/* A row is begun, given its cells, and ended with the size that the chunk had before it. */
static inline bool chunk_begin_row(struct database_chunk *chunk, struct weir_memory *memory)
{
    if (!chunk_reserve(chunk, memory, ROW_HEADER))
        return false;
    chunk->size += ROW_HEADER;
    return true;
}

static inline void chunk_end_row(struct database_chunk *chunk, size_t start)
{
    uint32_t size = (uint32_t)(chunk->size - start);
    memcpy(chunk->bytes + start, &size, sizeof size);
    chunk->rows++;
}

static inline bool chunk_add_cell(struct database_chunk *chunk, struct weir_memory *memory, struct cell cell)
{
    uint32_t length = cell.tag >= TAG_TEXT ? (uint32_t)cell.span.length : 0;
    if (!chunk_reserve(chunk, memory, CELL_ROOM + (size_t)length))
        return false;
    char *at = chunk->bytes + chunk->size;
    *at++ = (char)cell.tag;
    if (cell.tag >= TAG_TEXT) {
        memcpy(at, &length, sizeof length);
        if (length)
            memcpy(at + sizeof length, cell.span.bytes, length);
        at += sizeof length + length;
    } else if (cell.tag != TAG_NULL) {
        memcpy(at, &cell.integer, sizeof cell.integer);
        at += sizeof cell.integer;
    }
    chunk->size = (size_t)(at - chunk->bytes);
    return true;
}

/* With its header. */
static inline uint32_t row_size(const char *row)
{
    uint32_t size;
    memcpy(&size, row, sizeof size);
    return size;
}

/* Moves `*at` past the cell. */
static inline struct cell cell_read(const char **at)
{
    const char *bytes = *at;
    struct cell cell = {.tag = (enum cell_tag)bytes[0]};
    bytes++;
    if (cell.tag >= TAG_TEXT) {
        uint32_t length;
        memcpy(&length, bytes, sizeof length);
        cell.span = (struct span){bytes + sizeof length, length};
        bytes += sizeof length + length;
    } else if (cell.tag != TAG_NULL) {
        memcpy(&cell.integer, bytes, sizeof cell.integer);
        bytes += sizeof cell.integer;
    }
    *at = bytes;
    return cell;
}

static inline struct cell text_cell(const char *text)
{
    return (struct cell){.tag = TAG_TEXT, .span = {text, strlen(text)}};
}
