#include "io/parquet/library.h"

#include "plan/component.h"

#include <dlfcn.h>
#include <pthread.h>

#define LIBRARY_BYTES (8 * MEGABYTE)
#define MIN_KEPT_BYTES (256 * KILOBYTE)

const struct parquet_module *parquet;
static struct weir_error load_error;

/* Arrow comes with its own OpenSSL, curl and libstdc++, under the same names as the system's. In one namespace
 * whichever was loaded first would have to serve both. */
static void load_module(void)
{
    void *handle = dlmopen(LM_ID_NEWLM, "libweir_parquet.so", RTLD_LAZY);
    void *symbol = handle ? dlsym(handle, "weir_parquet_module_1") : NULL;
    const struct parquet_module *(*entry)(void);
    memcpy(&entry, &symbol, sizeof entry);
    if (entry)
        parquet = entry();
    else
        weir_fail(&load_error,
                  "Parquet needs a module that is built with Apache Arrow; install micromamba and run scripts/start "
                  "in weir's source, or see docs/parquet.md (%s)",
                  dlerror());
}

bool parquet_load(struct weir_error *error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_module);
    return parquet || weir_fail(error, "%s", load_error.message);
}

bool check_parquet_library(struct check *check)
{
    static const char what[] = "the Parquet library";
    struct weir_error error = {0};
    if (!parquet_load(&error))
        return check_error(check, "path", &error);
    WEIR_EACH (other, check->flow->components, check->flow->component_count)
        if (other->internal && other->internal->fixed_for == what)
            return true;
    check_needs_memory(check, LIBRARY_BYTES, what);
    return true;
}

static void *allocate(struct parquet_port *calls, size_t bytes)
{
    struct library_port *port = (struct library_port *)calls;
    struct kept_blocks *kept = &port->kept;
    size_t outgrown = SIZE_MAX;
    for (size_t i = 0; i < kept->count; i++) {
        void *block = kept->blocks[i];
        size_t size = memory_block_size(block);
        if (size >= bytes + 2 * WEIR_BLOCK_SLACK && size <= 2 * bytes) {
            kept->blocks[i] = kept->blocks[--kept->count];
            return block;
        }
        outgrown = size <= 2 * bytes && size > bytes / 2 ? i : outgrown;
    }
    if (outgrown != SIZE_MAX) {
        weir_free(kept->blocks[outgrown]);
        kept->blocks[outgrown] = kept->blocks[--kept->count];
    }
    void *block = weir_alloc(port->memory, bytes);
    port->has_failed |= !block;
    return block;
}

static void release(struct parquet_port *calls, void *block)
{
    struct library_port *port = (struct library_port *)calls;
    struct kept_blocks *kept = &port->kept;
    if (port->keeps_blocks && kept->count < WEIR_COUNT(kept->blocks) && memory_block_size(block) >= MIN_KEPT_BYTES)
        kept->blocks[kept->count++] = block;
    else
        weir_free(block);
}

void kept_blocks_free(struct kept_blocks *kept)
{
    while (kept->count)
        weir_free(kept->blocks[--kept->count]);
}

static void fail(struct parquet_port *calls, const char *cause)
{
    struct library_port *port = (struct library_port *)calls;
    if (port->has_failed)
        return;
    struct weir_text shown = {.memory = port->memory};
    weir_text_add_printable(&shown, cause, strcspn(cause, "\n"));
    port->has_failed = port->is_library_at_fault = true;
    weir_fail(&port->error, "%s: %s", port->refusal, weir_text_string(&shown));
    weir_text_free(&shown);
}

static bool read_at(struct parquet_port *calls, void *bytes, size_t size, uint64_t offset)
{
    struct library_port *port = (struct library_port *)calls;
    if (offset > calls->file_size || size > calls->file_size - offset)
        fail(calls, "it points past its own end");
    port->has_failed = port->has_failed || !file_read_at(port->file, bytes, size, offset, &port->error);
    return !port->has_failed;
}

static bool write_bytes(struct parquet_port *calls, const void *bytes, size_t size)
{
    struct library_port *port = (struct library_port *)calls;
    if (!port->file)
        weir_text_append(&port->written, bytes, size);
    port->has_failed =
        port->has_failed || port->written.failed || (port->file && !file_write(port->file, bytes, size, &port->error));
    return !port->has_failed;
}

struct library_port library_port_start(struct weir_memory *memory, struct file *file, const char *refusal)
{
    return (struct library_port){.calls = {allocate, release, read_at, write_bytes, fail, file ? file_size(file) : 0},
                                 .memory = memory,
                                 .file = file,
                                 .written.memory = memory,
                                 .refusal = refusal};
}

bool fail_at_port(const struct library_port *port, const char *path, struct weir_error *error)
{
    *error = port->error;
    return port->is_library_at_fault && weir_fail_within(error, "%s", path);
}
