/* SQLite reads a whole row into memory before weir can see how large it is. Its own limit on memory is one for the
 * whole process, behind a lock that every allocation takes. So its allocator is wrapped, to count for each thread. */
#include "io/db/sqlite/sqlite.h"

static sqlite3_mem_methods usual;
static _Thread_local struct sqlite_meter *meter_in_use;

void sqlite_size_meter(struct sqlite_meter *meter, size_t page_bytes, size_t max_row_bytes)
{
    const size_t working_bytes = 8 * MEGABYTE;
    meter->max_row_bytes = MIN(max_row_bytes, SIZE_MAX / 8);
    meter->room = (int64_t)(page_bytes + working_bytes + 2 * meter->max_row_bytes);
}

void sqlite_use_meter(struct sqlite_meter *meter)
{
    meter_in_use = meter;
}

/* `block` may be NULL. */
static bool may_grow(void *block, int size)
{
    struct sqlite_meter *meter = meter_in_use;
    int64_t more = size - (block ? usual.xSize(block) : 0);
    if (more > 0 && meter->held + more > meter->room) {
        meter->refused = MAX((size_t)size, meter->max_row_bytes + (size_t)(meter->held + more - meter->room));
        return false;
    }
    meter->held += more;
    return true;
}

static void *allocate(int size)
{
    return !meter_in_use || may_grow(NULL, size) ? usual.xMalloc(size) : NULL;
}

static void *resize(void *block, int size)
{
    return !meter_in_use || may_grow(block, size) ? usual.xRealloc(block, size) : NULL;
}

static void release(void *block)
{
    if (meter_in_use)
        may_grow(block, 0);
    usual.xFree(block);
}

void weir_tune_sqlite(void)
{
    if (usual.xMalloc || sqlite3_config(SQLITE_CONFIG_GETMALLOC, &usual) != SQLITE_OK)
        return;
    sqlite3_mem_methods metered = usual;
    metered.xMalloc = allocate;
    metered.xRealloc = resize;
    metered.xFree = release;
    sqlite3_config(SQLITE_CONFIG_MALLOC, &metered);
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
}
