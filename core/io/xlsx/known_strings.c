#include "io/xlsx/known_strings.h"

#include "base/host.h"
#include "base/name_table.h"
#include "weir/workbooks.h"

#include <inttypes.h>
#include <pthread.h>

/* Past this, it starts afresh. */
#define MAX_KNOWN_BYTES (32 * MEGABYTE)

struct known_strings {
    pthread_mutex_t lock;
    struct weir_memory memory;
    struct weir_arena arena;
    struct name_table texts;
    atomic_bool stops_reading;
};

bool weir_workbooks_remember(struct weir_host *host)
{
    struct known_strings *known = host->known_strings = weir_alloc(&host->memory, sizeof *known);
    if (!known)
        return false;
    *known = (struct known_strings){
        .lock = PTHREAD_MUTEX_INITIALIZER, .arena.memory = &known->memory, .texts.arena = &known->arena};
    memory_open_account(&known->memory, &host->memory);
    return true;
}

void weir_workbooks_forget(struct weir_host *host)
{
    if (host->known_strings)
        weir_arena_clear(&host->known_strings->arena);
    weir_free(host->known_strings);
    host->known_strings = NULL;
}

void weir_workbooks_stop_reading(struct weir_host *host, bool stops)
{
    if (host->known_strings)
        host->known_strings->stops_reading = stops;
}

static struct known_strings *known_to(const struct shared_strings *table)
{
    return table->op ? NULL : table->reading.memory->host->known_strings;
}

/* A table is told by what it holds, so one that has been saved again is read again. */
static struct weir_label key_of(const struct shared_strings *table, uint64_t index)
{
    return weir_label_format("%" PRIx32 " %" PRIx64 " %" PRIx64, table->part.checksum, table->part.size, index);
}

bool known_strings_find(const struct shared_strings *table, uint64_t index, struct weir_text *text)
{
    struct known_strings *known = known_to(table);
    if (!known)
        return false;
    pthread_mutex_lock(&known->lock);
    const struct span *found = name_table_get(&known->texts, key_of(table, index).text);
    if (found)
        weir_text_append(text, found->bytes, found->length);
    pthread_mutex_unlock(&known->lock);
    return found != NULL;
}

void known_strings_add(const struct shared_strings *table, uint64_t index, struct span text)
{
    struct known_strings *known = known_to(table);
    if (!known)
        return;
    pthread_mutex_lock(&known->lock);
    if (memory_used(&known->memory) > MAX_KNOWN_BYTES) {
        weir_arena_clear(&known->arena);
        known->texts = (struct name_table){.arena = &known->arena};
    }
    struct span *copy = WEIR_ARENA_NEW(&known->arena, struct span, 1);
    const char *key = weir_arena_text(&known->arena, key_of(table, index).text);
    const char *bytes = weir_arena_copy(&known->arena, text.bytes, text.length);
    if (copy && key && bytes) {
        *copy = (struct span){bytes, text.length};
        name_table_put(&known->texts, key, copy);
    }
    pthread_mutex_unlock(&known->lock);
}

bool known_strings_stop_reading(const struct shared_strings *table)
{
    return known_to(table) && known_to(table)->stops_reading;
}
