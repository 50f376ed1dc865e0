#include "io/xlsx/shared_strings.h"

#include "base/characters.h"
#include "exec/machine.h"
#include "io/table/schema_cache.h"
#include "io/table/table_sample.h"

#include <inttypes.h>
#include <string.h>

#define WRITE_BYTES (64 * KILOBYTE)
/* A check or a proposal has no budget. */
#define MEMORY_OUTSIDE_A_RUN (4 * MEGABYTE)
#define LONGEST_OUTSIDE_A_RUN MEGABYTE

void string_element_start(struct string_reader *reader, struct xml_part *part, const char *name, struct weir_text *text)
{
    reader->is_phonetic |= strcmp(name, "rPh") == 0;
    if (strcmp(name, "t") == 0 && !reader->is_phonetic) {
        part->text = text;
        reader->run_start = text->length;
    }
}

void string_element_end(struct string_reader *reader, struct xml_part *part, const char *name)
{
    reader->is_phonetic &= strcmp(name, "rPh") != 0;
    if (part->text && strcmp(name, "t") == 0)
        xml_unescape(part->text, reader->run_start);
    part->text = NULL;
}

size_t row_max_text(const struct weir_memory *memory)
{
    return MIN(ROW_MAX_BYTES, memory_max_row_bytes(memory));
}

bool fail_long_text(const struct weir_memory *memory, size_t bytes, const char *what, struct weir_error *error)
{
    return bytes > ROW_MAX_BYTES
               ? weir_fail(error, "%s is longer than the limit of %s", what, weir_size_label(ROW_MAX_BYTES).text)
               : fail_large_row(memory, bytes, what, error);
}

static uint64_t store_size(const struct byte_store *store)
{
    return store->front.length + spill_file_size(&store->middle) + store->back.length;
}

static bool write_back(struct shared_strings *strings, struct byte_store *store, struct weir_error *error)
{
    if (!store->middle.target.host) {
        struct weir_host *host = store->back.memory->host;
        struct weir_run_options options = {.temp_dir = strings->temp_dir};
        machine_fill_defaults(host, &options);
        store->middle = spill_file_start(strings->op ? operator_spill_target(strings->op)
                                                     : (struct spill_target){.host = host, .folder = options.temp_dir});
    }
    if (!spill_file_append(&store->middle, store->back.bytes, store->back.length, NULL, error))
        return false;
    weir_text_truncate(&store->back, 0);
    return true;
}

/* What one call adds is never divided. */
static bool store_add(struct shared_strings *strings, struct byte_store *store, const void *bytes, size_t size,
                      struct weir_error *error)
{
    struct weir_text *text = strings->is_full ? &store->back : &store->front;
    weir_text_append(text, bytes, size);
    return !text->failed && (store->back.length < WRITE_BYTES || write_back(strings, store, error));
}

static bool store_read(const struct byte_store *store, uint64_t offset, void *bytes, size_t size,
                       struct weir_error *error)
{
    uint64_t back_from = store->front.length + spill_file_size(&store->middle);
    if (offset >= store->front.length && offset < back_from)
        return spill_file_read(&store->middle, bytes, size, offset - store->front.length, error);
    memcpy(bytes, offset < back_from ? store->front.bytes + offset : store->back.bytes + (offset - back_from), size);
    return true;
}

static void store_free(struct byte_store *store)
{
    weir_text_free(&store->front);
    weir_text_free(&store->back);
    spill_file_clear(&store->middle);
}

static bool on_start(struct xml_part *part, const char *name, const char **attributes)
{
    (void)attributes;
    struct shared_strings *strings = part->context;
    string_element_start(&strings->reader, part, name, &strings->reading);
    return true;
}

static bool on_end(struct xml_part *part, const char *name)
{
    struct shared_strings *strings = part->context;
    string_element_end(&strings->reader, part, name);
    if (strcmp(name, "si") != 0)
        return true;
    if (strings->op && part->dropped_bytes)
        return fail_long_text(strings->reading.memory, strings->reading.length + part->dropped_bytes, "a cell's text",
                              part->error) ||
               weir_fail_within(part->error, "%s", part->archive->path);
    uint64_t end = store_size(&strings->texts) + strings->reading.length;
    /* Half, since a text that grows may come to have room for as much again. */
    size_t room = strings->op ? operator_allowance(strings->op) / 2 : MEMORY_OUTSIDE_A_RUN;
    strings->is_full |= end + store_size(&strings->ends) > room;
    strings->count++;
    bool added =
        store_add(strings, &strings->ends, &end, sizeof end, part->error) &&
        store_add(strings, &strings->texts, weir_text_string(&strings->reading), strings->reading.length, part->error);
    weir_text_truncate(&strings->reading, 0);
    return added;
}

bool shared_strings_open(struct shared_strings *strings, struct archive *archive, const char *name,
                         struct weir_memory *memory, struct flow_operator *op, struct weir_error *error)
{
    struct byte_store empty = {.front.memory = memory, .back.memory = memory};
    *strings = (struct shared_strings){.part = {on_start, on_end, strings, .archive = archive, .has_ended = !name},
                                       .op = op,
                                       .reading.memory = memory,
                                       .texts = empty,
                                       .ends = empty};
    strings->part.max_text = op ? row_max_text(memory) : LONGEST_OUTSIDE_A_RUN;
    return !name || xml_part_open(&strings->part, archive, name, error);
}

static bool read_string(struct shared_strings *strings, uint64_t index, struct xml_part *reader, struct weir_text *text)
{
    struct weir_error *error = reader->error;
    while (index >= strings->count) {
        if (strings->part.has_ended)
            return archive_fail(strings->part.archive, error, "a cell names text %" PRIu64 " of %" PRIu64, index,
                                strings->count);
        if (strings->options && strings->options->cancel && *strings->options->cancel)
            return weir_fail(error, "the reading of %s was stopped", file_name(strings->part.archive->file));
        if (!xml_part_advance(&strings->part, error))
            return false;
    }
    uint64_t start = 0, end;
    if ((index && !store_read(&strings->ends, (index - 1) * sizeof start, &start, sizeof start, error)) ||
        !store_read(&strings->ends, index * sizeof end, &end, sizeof end, error))
        return false;
    size_t kept = MIN(end - start, reader->max_text - MIN(reader->max_text, text->length));
    /* One byte more shows whether the cut falls inside a character. */
    size_t size = MIN(end - start, kept + 1);
    if (!size)
        return true;
    if (!WEIR_RESERVE(text->memory, text->bytes, text->capacity, text->length + size + 1) ||
        !store_read(&strings->texts, start, text->bytes + text->length, size, error))
        return false;
    while (kept && kept < size && is_continuation(text->bytes[text->length + kept]))
        kept--;
    reader->dropped_bytes += end - start - kept;
    text->length += kept;
    text->bytes[text->length] = '\0';
    return true;
}

/* The texts at the top of a sheet may lie at the far end of the table, which then takes seconds to read. */
bool shared_strings_get(struct shared_strings *strings, uint64_t index, struct xml_part *reader, struct weir_text *text)
{
    struct weir_schema_cache *cache = strings->options ? strings->options->schemas : NULL;
    size_t start = text->length;
    if (!cache || reader->dropped_bytes || start >= LONGEST_OUTSIDE_A_RUN)
        return read_string(strings, index, reader, text);
    struct weir_label key =
        weir_label_format("xlsx %" PRIx32 " %" PRIx64 " %" PRIx64, strings->part.checksum, strings->part.size, index);
    if (schema_cache_get_bytes(cache, key.text, text))
        return !text->failed;
    if (!read_string(strings, index, reader, text))
        return false;
    if (!reader->dropped_bytes)
        schema_cache_put_bytes(cache, key.text, (struct span){weir_text_string(text) + start, text->length - start});
    return true;
}

void shared_strings_close(struct shared_strings *strings)
{
    xml_part_close(&strings->part);
    weir_text_free(&strings->reading);
    store_free(&strings->texts);
    store_free(&strings->ends);
}
